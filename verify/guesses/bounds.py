"""What a variable must be for the logarithms, roots and densities of a statement to exist."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from verify.context.facts import Open, Origin, Variable
from verify.context.overloads import is_density
from verify.context.sizes import ONE, Size
from verify.context.spaces import Bound, Space
from verify.conventions.laws import Law, Support
from verify.conventions.letters import Custom, is_a, looks_like
from verify.conventions.phrases import Trait
from verify.terms.graph import Term
from verify.terms.operations import (
    Average,
    Decimal,
    Entry,
    Entrywise,
    Input,
    LogDensity,
    MatrixPower,
    Named,
    Op,
    WholePower,
)

_POSITIVE, _DEFINITE, _BINARY = (
    Space.of(t) for t in (Trait.POSITIVE, Trait.DEFINITE, Trait.BINARY)
)
_UNIT = Space(low=Bound(0), high=Bound(1))
_COUNT = Space.of(Trait.WHOLE, Trait.NON_NEGATIVE)
_FROM_ONE = Space.of(Trait.WHOLE, Trait.POSITIVE)
_SUPPORTS = {
    Support.UNIT: _UNIT,
    Support.BINARY: _BINARY,
    Support.COUNT: _COUNT,
    Support.TRIALS: _COUNT,
    Support.FROM_ONE: _FROM_ONE,
    Support.SIMPLEX: Space.of(Trait.SUMS_TO_ONE, Trait.POSITIVE),
}
_SHALLOW = 14  # deeper terms are not searched


def bounded(terms: Sequence[Term]) -> dict[Variable, Variable]:
    """Each variable that needs a narrower domain than the note gives it, with that domain."""
    needs: dict[Variable, Space] = {}
    for variable, space in _all_needs(terms):
        if needs.get(variable, _POSITIVE) == _POSITIVE:
            needs[variable] = space
    return {
        variable: replace(
            variable,
            space=variable.space.narrowed(space).completed(),
            open=variable.open | Open.BOUNDS,
        )
        for variable, space in needs.items()
        if is_open(variable) and (space != _DEFINITE or variable.space.rank == 2)
    }


def is_open(variable: Variable) -> bool:
    """ "A vector" may be a positive one, but "a real vector" is not."""
    space = variable.space
    in_words = all(fact.origin is not Origin.WRITTEN for fact in variable.facts)
    says_real = space.traits & {Trait.REAL, Trait.GENERAL}
    unsaid = Open.DOMAIN in variable.open or (in_words and not says_real and not space.is_narrow)
    return unsaid and not space.is_discrete


def _all_needs(terms: Sequence[Term]) -> Iterator[tuple[Variable, Space]]:
    exponents = {_variable(term.args[1]) for term in terms if term.op is Op.POWER}
    ends = (end for term in terms if term.op is Op.INTEGRAL for end in term.args[2:])
    over_a_period = any(map(_is_a_multiple_of_pi, ends))
    for term in terms:
        match term.op:
            case Entrywise("log" | "sqrt"):
                yield from _needs(term.args[0], False)
            case Entrywise("floor" | "ceil"):
                yield from _counts_in(term.args[0])
            case Entrywise("sin" | "cos") if _is_a_multiple_of_pi(term.args[0]) or over_a_period:
                yield from _counts_in(term.args[0])
            case Op.LOG_NORMAL:
                yield from _needs(term.args[1], bool(term.args[1].shape))
            case LogDensity(law) | Average(law):
                yield from _of_a_law(law, term)
            case Op.SYMMETRIC_POWER | Op.CHOLESKY:
                yield from _needs(term.args[0], True)
            case Op.EIGENVALUES if matrix := _variable(term.args[0]):
                yield matrix, Space.of(Trait.SYMMETRIC)
            case Op.POWER if term.args[0].whole == Size(-1):
                yield from _counts_in(term.args[1])
            case Op.POWER:
                if not term.args[1].range:
                    yield from _needs(term.args[0], False)
                outcome = _complement(term.args[1])
                if outcome and outcome in exponents and looks_like(outcome.name, Custom.OUTCOME):
                    yield outcome, _BINARY
            case MatrixPower() if (matrix := _variable(term.args[0])) and looks_like(
                matrix.name, Custom.COVARIANCE
            ):
                yield matrix, _DEFINITE
            case Input(variable) if (
                is_a(variable.name, Custom.DEVIATION) and not variable.space.shape
            ):
                yield variable, _POSITIVE
            case Named(function=function) if function and is_density(function.name):
                yield function, _POSITIVE


def _counts_in(term: Term) -> Iterator[tuple[Variable, Space]]:
    variables = (part.variable for part in term.walk() if not part.shape)
    return ((v, _FROM_ONE) for v in variables if v and is_a(v.name, Custom.COMPARED_INDEX))


def _is_a_multiple_of_pi(term: Term) -> bool:
    return any(t.op == Decimal(math.pi) for t in term.walk())


def _of_a_law(law: Law, term: Term) -> Iterator[tuple[Variable, Space]]:
    values = (term.args[0], *term.args[-len(law.parameters) :])
    for support, value in zip((law.support, *law.parameters), values, strict=True):
        if support is Support.POSITIVE:
            yield from _needs(value, len(value.shape) > max(len(term.args[0].shape), 1))
        elif support in _SUPPORTS and (variable := _variable(value)):
            yield variable, _SUPPORTS[support]


def _needs(term: Term, of_matrix: bool) -> Iterator[tuple[Variable, Space]]:
    if variable := _complement(term):
        yield variable, _UNIT
    match term.op:
        case Input(variable):
            yield variable, _DEFINITE if of_matrix else _POSITIVE
        case Named(function=function) if function:
            yield function, _POSITIVE
        case _ if term.depth >= _SHALLOW:
            return
        case WholePower(exponent) if exponent.constant % 2 == 0:
            return
        case Op.MULTIPLY | Op.DIVIDE if term.args[0] is not term.args[1]:
            for factor in term.args:
                yield from _needs(factor, of_matrix and bool(factor.shape))
        case Op.SAME | Op.OUTCOME | Op.POWER | Op.DET | Named() | Entry() | WholePower():
            yield from _needs(term.args[0], of_matrix or term.op is Op.DET)


def _variable(term: Term) -> Variable | None:
    while isinstance(term.op, Named | Entry) or term.op in (Op.SAME, Op.OUTCOME):
        term = term.args[0]
    return term.op.variable if isinstance(term.op, Input) else None


def _complement(term: Term) -> Variable | None:
    """The x of 1 - x, or the f of 1 - f(x)."""
    if term.op is not Op.ADD or len(term.args) != 2 or term.args[0].whole != ONE:
        return None
    if term.args[1].op is not Op.NEGATE:
        return None
    less = term.args[1].args[0]
    return less.op.function if isinstance(less.op, Named) and less.op.function else _variable(less)
