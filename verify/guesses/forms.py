"""The forms that an unknown may take, how usual each is, and the variable that it then becomes."""

from __future__ import annotations

from dataclasses import replace
from enum import Enum

from verify.context.facts import Open, Variable
from verify.context.sizes import ONE, Range, Size
from verify.context.spaces import NUMBER, Space
from verify.conventions.letters import Custom, is_a, looks_like
from verify.conventions.phrases import Trait
from verify.guesses.unknowns import Serves, Unknown
from verify.syntax.printing import latex
from verify.syntax.tree import Node, Symbol, Upper

COUNTER = Symbol(r"\iota")
_A_RANK_OFF = 0.7  # against 1 to 4 for a use that is odd
_LOWER_CASE_MATRIX = 9  # times as unusual
_SQUARE = {Trait.SQUARE, Trait.ORTHOGONAL, Trait.INVERTIBLE, Trait.COVARIANCE}
_OF_VECTORS = {Trait.UNIT, Trait.ONE_HOT, Trait.SUMS_TO_ONE, Trait.SUMS_TO_ZERO}


class Form(Enum):
    """Of the unknown as it is written with the fewest indices.

    A function's is of its gradient, so one that gives vectors has the form of a matrix.
    """

    NUMBER = 0, False
    COLUMN = 1, False
    ROW = 1, True
    MATRIX = 2, False

    @property
    def rank(self) -> int:
        return self.value[0]


def preferences(unknown: Unknown, earlier: Form | None, with_rows: bool) -> dict[Form, float]:
    """What each form costs before any formula is seen. `earlier` is what the last section chose."""
    described = unknown.described
    if described and described.space.is_function:
        gives_vectors = unknown.as_vector or r"\mathbf" in unknown.symbol.name
        takes_vectors = {Form.COLUMN: 0.0, Form.NUMBER: 0.5}
        return takes_vectors | ({Form.MATRIX: -0.3} if gives_vectors else {})
    fewest, name = 0 if described else min(unknown.counts), unknown.symbol.name
    least, most = max(unknown.counts) - fewest, 2 if fewest < 2 else 0
    capital, traits = (
        looks_like(name, Custom.MATRIX),
        described.space.traits if described else frozenset(),
    )
    usual = 0
    if r"\mathbf" in name or r"\vec" in name:
        usual = 2 if capital else 1
    elif capital and unknown.is_block:
        usual = 2
    elif capital and (
        traits & _SQUARE or (unknown.in_matrix_algebra and not is_a(name, Custom.NUMBER))
    ):
        usual = (
            2
            if not (fewest or (described and described.ranges))
            or traits & _SQUARE
            or is_a(name, Custom.COVARIANCE)
            else 0
        )
    spread = bool(traits & (_OF_VECTORS | {Trait.ORTHONORMAL, Trait.ORTHOGONAL})) and not (
        described and described.ranges
    )
    usual = max(usual, int(unknown.as_vector or spread), earlier.rank if earlier else 0)
    if described and described.space.rank is not None:
        usual = least = most = described.space.rank
    elif Serves.AS_LABEL in unknown.serves:
        most = least
    is_row = Trait.ROW in traits
    return {
        form: _A_RANK_OFF
        * abs(form.rank - usual)
        * (_LOWER_CASE_MATRIX if form.rank > 1 and not capital else 1)
        + (form is Form.ROW) / 10
        for form in Form
        if min(least, 2) <= form.rank <= max(most, min(least, 2))
        and not (form is Form.ROW and not (with_rows or is_row))
        and not (form is Form.COLUMN and is_row)
    }


def with_form(unknown: Unknown, form: Form) -> Variable:
    """Its sizes are new, and still unknown."""
    space = Space(
        tuple(Size.unknown() for _ in range(form.rank)),
        frozenset({Trait.ROW} if form is Form.ROW else ()),
    )
    if Serves.AS_LABEL in unknown.serves:
        space = replace(space, values=Range(ONE, Size.unknown()))
    elif Serves.AS_STATE in unknown.serves:
        space = replace(space, values=Range(Size(0), ONE))
    if not (described := unknown.described):
        return _undescribed(unknown, space)
    if described.space.is_function:
        given = (Size.unknown(),) if form is Form.MATRIX else ()
        space = Space(given, parameters=(NUMBER,) if form is Form.NUMBER else None)
    elif form is Form.MATRIX and described.space.traits & _SQUARE:
        space = replace(space, shape=(Size.unknown(),) * 2)
    return fitted(described, space)


def fitted(described: Variable, guess: Space) -> Variable:
    """The variable, with the guess in place of what its words leave open."""
    own = described.space
    space = replace(
        own,
        shape=guess.shape,
        traits=own.traits | guess.traits & {Trait.ROW},
        values=own.values or guess.values,
        parameters=guess.parameters,
    )
    guessed = Open.SIZES if guess.shape else Open.NOTHING
    guessed |= Open.RANK if own.rank is None else Open.NOTHING
    return replace(described, space=space.completed(), open=described.open | guessed)


def _undescribed(unknown: Unknown, space: Space) -> Variable:
    fewest, symbol, shape = min(unknown.counts), unknown.symbol, space.shape or ()
    everything = Open.SHAPE | Open.DOMAIN | Open.VALUE
    if fewest == 0 and len(shape) == 1 and unknown.from_zero:
        fewest, space = 1, replace(space, shape=())
    if fewest != 1:
        space = replace(space, shape=(*(Size.unknown() for _ in range(fewest)), *shape))
        return Variable(
            symbol=symbol, pattern=tuple(map(latex, symbol.indices)), space=space, open=everything
        )
    index: Node = Upper(COUNTER) if unknown.above else COUNTER
    indices = sorted([*symbol.indices, index], key=lambda part: not isinstance(part, Upper))
    return Variable(
        symbol=replace(symbol, indices=tuple(indices)),
        pattern=tuple(None if part is index else latex(part) for part in indices),
        space=space,
        ranges=(Range(Size(int(not unknown.from_zero)), Size.unknown()),),
        open=everything,
        has_namesake=unknown.has_namesake,
    )
