"""Alternatives in the guesses: the usual conditions and shapes that an author leaves unsaid."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product

from verify.context.counting import is_unbounded
from verify.context.facts import END, Condition, Open, Origin, Property, Scope, Variable
from verify.context.sizes import Size
from verify.context.spaces import Bound, Space
from verify.conventions.letters import Custom, is_a, looks_like, marks_a_solution
from verify.conventions.phrases import Trait
from verify.policy.alternative import Alternative
from verify.policy.memory import holds
from verify.policy.probes import ignores
from verify.problems import Unreadable
from verify.syntax.lexicon import BOUNDS, bold
from verify.syntax.printing import latex
from verify.syntax.tree import (
    MINUS_ONE,
    ONE,
    Add,
    AllOf,
    Apply,
    Bars,
    Column,
    Integral,
    Joint,
    Negate,
    Node,
    Norm,
    Over,
    Power,
    Product,
    Relation,
    Symbol,
    Transpose,
)
from verify.syntax.trees import equation, free_names, free_symbols, is_plain
from verify.terms import slopes
from verify.terms.graph import Term
from verify.terms.links import Link
from verify.terms.operations import Across, Compare, Op, Slope, WholePower
from verify.terms.ranges import sizes_in

T = Trait
_POSITIVE, _DEFINITE = Space.of(T.POSITIVE), Space.of(T.DEFINITE)
# Weaker conditions come first: a one-hot vector also has length one, and sums to one.
_USUAL = {
    "is symmetric": Space.of(T.SYMMETRIC),
    "is positive definite": _DEFINITE,
    "is positive": _POSITIVE,
    "sums to one": Space.of(T.SUMS_TO_ONE, T.POSITIVE),
    "has length one": Space.of(T.UNIT),
    "is an orthonormal family": Space.of(T.ORTHONORMAL),
    "has orthonormal columns": Space.of(T.ORTHONORMAL_COLUMNS),
    "is orthogonal": Space.of(T.ORTHOGONAL, T.SQUARE),
    "is a projection": Space.of(T.IDEMPOTENT, T.SYMMETRIC),
    "is 0 or 1": Space.of(T.BINARY),
    "is -1 or 1": Space.of(T.SPIN),
    "is one-hot": Space.of(T.ONE_HOT),
    "lies between 0 and 1": Space(low=Bound(0), high=Bound(1)),
}


def narrowed(link: Link, spaces: Mapping[Variable, Space]) -> Link:
    new = [replace(v, space=v.space.narrowed(space).completed()) for v, space in spaces.items()]
    return link.under(link.chain.meanings.changed(new, spaces))


def suits(link: Link, variable: Variable, space: Space) -> bool:
    """Whether a variable of its shape could be narrowed so."""
    own, shape = (
        variable.space,
        [link.graph.sizes.resolve(size) for size in variable.space.shape or ()],
    )
    if own.is_function or own.is_discrete or own.narrowed(space) == own:
        return False
    if any(isinstance(f, Property) and f.denied & space.traits for f in variable.facts):
        return False
    if T.SQUARE in space.traits:
        squared = T.ORTHOGONAL in space.traits and Open.SIZES in variable.open
        return len(shape) == 2 and (squared or shape[0] == shape[1])
    if T.ORTHONORMAL in space.traits and variable.ranges:
        return len(shape) == len(variable.ranges) == 1
    if space.traits & {T.MATRIX, T.ORTHOGONAL, T.ORTHONORMAL, T.INVERTIBLE}:
        return len(shape) == 2
    if T.UNIT in space.traits:
        return len(shape) == 1
    return bool(variable.rank) or not space.traits & {T.SUMS_TO_ONE, T.SUMS_TO_ZERO, T.ONE_HOT}


def ordered_limits(link: Link) -> Iterator[Alternative]:
    """Whoever integrates from a to b has a below b."""
    for integral in (node for side in link.nodes for node in side.find(Integral)):
        if (low := integral.low) and (high := integral.high) and is_plain(low) and is_plain(high):
            relation = Relation((r"\le",), (low, high)).at(integral)
            span, scope = (integral.start, integral.end), Scope(range(END))
            order = Condition(span=span, origin=Origin.GUESSED, scope=scope, relation=relation)
            yield _holds_if(latex(relation), partial(link.assuming, order))


def known_signs(link: Link) -> Iterator[Alternative]:
    """Whoever drops the bars of |b - a| knows which is the larger."""
    left, right = link.nodes
    is_guessed = any(Open.DOMAIN in variable.open for variable in link.variables)
    if link.sign != "=" or not is_guessed or any(right.find(Bars)):
        return
    for bars in (found for found in left.find(Bars) if isinstance(found.inside, Add)):
        for sign, value in ((r"\ge", bars.inside), (r"\le", Negate(bars.inside).at(bars))):
            dropped: dict[Node, Node] = {bars: replace(value, bracketed=True)}
            without = partial(link.with_sides, left.rewritten(dropped.get), right)
            yield _holds_if(f"{latex(bars.inside)} {sign} 0", without)


def unsaid_ranges(link: Link, seed: int) -> Iterator[Alternative]:
    """An objective may pass its optimum only outside the range that its author has in mind."""
    guessed = [t.label for t in link.attained_in if t.variable and Open.VALUE in t.variable.open]
    if guessed and not holds(link, seed):
        yield Alternative(f"the sides differ, but the range of {guessed[0]} is a guess. Give it.")


def missing_definitions(link: Link, seed: int) -> Iterator[Alternative]:
    """A guessed symbol that stands on one side only is probably short for a formula."""
    setting = link.chain.resolver.setting
    written = {link.chain.meanings.meaning(s) for node in link.nodes for s in free_symbols(node)}
    lonely = [
        term.variable.label
        for term in link.inputs
        if term.variable
        and Open.VALUE in term.variable.open
        and not setting.speaks_for(term.variable)
        and not _only_shifts(link, term)
        and (not setting.spellings or term.variable in written)
        and (
            (term.variable.space.is_function and not setting.spellings)
            or marks_a_solution(term.variable.name)
            or (
                link.sign == "=" and link.is_on_one_side(term) and not _is_used_up(link, term, seed)
            )
            or (link.sign in BOUNDS and term in link.sides[1] and term not in link.sides[0])
        )
    ]
    if names := " or ".join(list(dict.fromkeys(lonely))[:4]):
        yield Alternative(
            f"the sides differ, but a definition of {names} is probably missing. Give it, or say "
            f"that the symbol is arbitrary.",
            is_remote=True,
        )


def _is_used_up(link: Link, term: Term, seed: int) -> bool:
    """The y of the Hessian of |Xw - y|^2 drops out, so no value of it could mend the link."""
    # But the y of d/dx (x^2 + y^2) may be gone only for want of its formula.
    under = [t for t in link.terms if isinstance(t.op, Slope) and term in t.args[0]]
    is_lost = under and all(t.args[1].root is not term and slopes.order(t) == 1 for t in under)
    may_switch = any(isinstance(t.op, Compare) and term in t for t in link.terms)
    return not (term.range or is_lost or may_switch) and ignores(link, term, seed)


def _only_shifts(link: Link, term: Term) -> bool:
    """A constant of integration is gone from the derivative, whatever it stands for."""
    users = [t for t in link.terms if term in t.args]
    sums = [t.args[0] for t in link.terms if isinstance(t.op, Slope) and t.args[1] is not term]
    return bool(users) and all(t.op is Op.ADD and t in sums for t in users)


def narrowings(link: Link, speaks_of_symmetry: bool) -> Iterator[Alternative]:
    guessed = [v for v in link.variables if Open.DOMAIN in v.open]
    # To narrow what an optimum runs over changes the claim, and does not merely weaken it.
    optimised = {term.variable for term in (*link.attained_in, *link.maximise)}
    if len(given := [v for v in guessed if v not in optimised]) < len(guessed):
        yield from _narrowings_of(given, link, speaks_of_symmetry)
    yield from _narrowings_of(guessed, link, speaks_of_symmetry)
    # Conditions on a name that the link lacks may be stale, and leave no point to narrow to.
    if guessed and any(all(t not in side for side in link.sides) for t in link.inputs):
        written = [c for c in link.chain.conditions if c.origin is Origin.WRITTEN]
        with suppress(Unreadable):
            free = replace(link.chain, conditions=written).link(link.position)
            own = [v for v in free.variables if Open.DOMAIN in v.open]
            yield from _narrowings_of(own, free, speaks_of_symmetry)


def also_narrowed(other: Alternative, speaks_of_symmetry: bool) -> Iterator[Alternative]:
    """Another reading may need a usual condition too."""
    with suppress(Unreadable):
        if link := other.link and other.link():
            counted = (_holds_if(supposed, read) for supposed, read in with_counts(link))
            for narrower in (*narrowings(link, speaks_of_symmetry), *counted):
                yield Alternative(f"if {narrower.condition}, {other.advice}", narrower.link)


def _holds_if(
    condition: str, link: Callable[[], Link], milder: Sequence[Alternative] = ()
) -> Alternative:
    advice = f"it holds if {condition}. Say so if that is meant."
    return Alternative(advice, link, condition=condition, milder=milder)


def _narrowings_of(
    guessed: list[Variable], link: Link, speaks_of_symmetry: bool
) -> Iterator[Alternative]:
    for words, space in _USUAL.items():
        suited = [
            v
            for v in guessed
            if suits(link, v, space) and _makes_sense(link, v, space, speaks_of_symmetry)
        ]
        singles = [
            _holds_if(f"{variable.label} {words}", partial(narrowed, link, {variable: space}))
            for variable in suited
        ]
        if len(suited) > 1:
            each = ", ".join(variable.label for variable in suited)
            together = partial(narrowed, link, dict.fromkeys(suited, space))
            yield _holds_if(f"each of {each} {words}", together, singles)
        else:
            yield from singles
    both = {
        v: _DEFINITE if suits(link, v, _DEFINITE) else _POSITIVE
        for v in guessed
        if suits(link, v, _POSITIVE)
    }
    if len(set(both.values())) > 1 and speaks_of_symmetry:
        supposed = "every matrix is positive definite and all else positive"
        yield _holds_if(supposed, partial(narrowed, link, both))


def _makes_sense(link: Link, variable: Variable, space: Space, speaks_of_symmetry: bool) -> bool:
    if space.traits & {T.UNIT, T.ONE_HOT, T.SUMS_TO_ONE} and _is_measured(link, variable, space):
        return False
    if space.traits & {T.ORTHONORMAL_COLUMNS, T.ORTHOGONAL} and _keeps_its_gram(link, variable):
        return False
    if space.traits & {T.BINARY, T.SPIN, T.ONE_HOT}:
        # An outcome is never differentiated by, nor the base of a series.
        varied = [t.args[1] for t in link.terms if isinstance(t.op, Slope)]
        varied += [
            t.args[0].root
            for t in link.terms
            if t.op is Op.POWER or (isinstance(t.op, WholePower) and t.op.exponent != Size(2))
        ]
        return looks_like(variable.name, Custom.OUTCOME) and not any(
            t.variable is variable for t in varied
        )
    if space == _USUAL["has length one"]:  # nobody differentiates a length that is fixed
        varies = any(isinstance(t.op, Slope) and t.args[1].variable is variable for t in link.terms)
        return not (varies and any(t.op is Op.NORM for t in link.terms))
    if T.ORTHONORMAL in space.traits:
        return len(variable.ranges) == 1
    if T.IDEMPOTENT in space.traits:
        return is_a(variable.name, Custom.PROJECTION) or _is_square_on_the_left(link, variable)
    if T.SYMMETRIC in space.traits:
        usual = speaks_of_symmetry or looks_like(variable.name, Custom.COVARIANCE)
        return usual or _is_square_on_the_left(link, variable)
    return True


def _is_measured(link: Link, variable: Variable, space: Space) -> bool:
    """Nobody divides by a length or a total on both sides, who knows it to be 1."""

    def measures(term: Term) -> bool:
        if term.op is not Op.NORM and term.op != Across("sum"):
            return False
        inside = term.args[term.op is not Op.NORM]
        is_square = isinstance(inside.op, WholePower) and inside.op.exponent == Size(2)
        of_squares = is_square or term.op is Op.NORM
        fits = T.ONE_HOT in space.traits or of_squares == (T.UNIT in space.traits)
        return fits and (inside.args[0] if is_square else inside).root.variable is variable

    def divides(side: Term) -> bool:
        below = (term.args[1] for term in side.walk() if term.op is Op.DIVIDE)
        return any(measures(part) for divisor in below for part in divisor.walk())

    return all(map(divides, link.sides))


def _keeps_its_gram(link: Link, variable: Variable) -> bool:
    """Nor does anybody invert X^T X on both sides, who knows it to be I."""

    def inverts_it(power: Power) -> bool:
        is_gram = isinstance(power.base, Product) and free_names(power.base) == {variable.name}
        return is_gram and power.exponent == MINUS_ONE

    return all(any(map(inverts_it, side.find(Power))) for side in link.nodes)


def _is_square_on_the_left(link: Link, variable: Variable) -> bool:
    """Else only the right side made it square, as a lost transpose would."""
    if Open.SIZES not in variable.open:
        return True
    guessed = [v for v in link.variables if Open.SIZES in v.open and not v.space.is_function]
    loose = {
        v: replace(
            v, space=replace(v.space, shape=tuple(Size.unknown() for _ in v.space.shape or ()))
        )
        for v in guessed
    }
    chain = replace(link.chain, meanings=link.chain.meanings.changed(loose.values(), loose))
    try:
        chain.term(link.position)
    except Unreadable:
        return True
    return len(set(map(chain.resolver.graph.sizes.resolve, loose[variable].space.shape or ()))) == 1


def other_shapes(link: Link, of_matrices: bool) -> Iterator[Alternative]:
    """`of_matrices` says that the link's section speaks of them, or transposes its symbols."""
    ranked = [v for v in link.variables if Open.RANK in v.open]
    sized = [
        v
        for v in link.variables
        if v.open & Open.SHAPE or any(is_unbounded(str(r.last)) for r in v.ranges)
    ]
    if not (sized or any(map(is_unbounded, link.sizes))):
        return
    if not link.same_shape:
        left, right = map(link.graph.describe, link.sides)
        if ranked or (
            len(link.sides[0].shape) == len(link.sides[1].shape)
            and link.sides[0].lie == link.sides[1].lie
        ):
            yield Alternative(
                f"under the guessed shapes one side is {left} and the other {right}. Declare the "
                f"shapes."
            )
        return
    for supposed, read in with_counts(link):
        yield Alternative(f"it holds if {supposed}. Declare the shapes.", read)
    left_sizes, right_sizes = (_sizes_of(link, side) for side in link.sides)
    if any(variable.rank for variable in ranked) and (new := sorted(right_sizes - left_sizes)):
        yield Alternative(
            f"the sides differ, but only one has the size {new[0]}. Declare the shapes."
        )
    for term in link.terms:
        base = (
            term.args[0].variable
            if isinstance(term.op, WholePower) and term.shape and term.op.exponent.constant < 0
            else None
        )
        if base in ranked:
            yield Alternative(
                f"the sides differ, but {base.label} is inverted here and was taken for a vector. "
                f"Declare its shape."
            )
    yield from _fewer_axes(link, ranked, of_matrices)


def _sizes_of(link: Link, side: Term) -> set[str]:
    sizes = (link.graph.sizes.resolve(size) for term in side.walk() for size in sizes_in(term))
    return {name for size in sizes for name in size.names}


def _where(link: Link, **sizes: Node) -> Link:
    meanings = replace(
        link.chain.meanings, sizes=dict.fromkeys(link.sizes, 1) | dict(link.chain.meanings.sizes)
    )
    relation = AllOf(tuple(equation(Symbol(name), value) for name, value in sizes.items()))
    condition = Condition(
        span=(0, 0), origin=Origin.WRITTEN, scope=Scope(range(END)), relation=relation
    )
    return link.under(meanings).assuming(condition)


def with_counts(link: Link, surely: bool = False) -> Iterator[tuple[str, Callable[[], Link]]]:
    """The m of 1/m may count the terms of a sum that has no limits.

    It surely does if the note says nothing of m, and there is nothing else to count.
    """
    shapes = (size for term in link.inputs for size in term.shape)
    axes = {name for size in shapes for name in link.graph.sizes.resolve(size).names}
    axes |= set(filter(is_unbounded, link.sizes))
    unsaid = Open.VALUE if surely else Open.RANK
    free = (v for v in link.variables if unsaid in v.open and not v.rank)
    letters = [v.label for v in free if is_a(v.label, Custom.SIZE)]
    letters += [] if surely else sorted(link.sizes.keys() - axes)
    for letter, size in product(letters, sorted(axes)) if len(axes) == 1 or not surely else ():
        yield f"{letter} is the size {size}", partial(_where, link, **{letter: Symbol(size)})


def _fewer_axes(link: Link, ranked: list[Variable], of_matrices: bool) -> Iterator[Alternative]:
    """A capital letter may be a random vector, and a bold one a number."""
    shapes = {
        v: [link.graph.sizes.resolve(size) for size in v.space.shape or ()] for v in link.variables
    }
    for size in link.sizes:
        users = [v for v, shape in shapes.items() if Size.named(size) in shape]
        if users and all(
            v in ranked and len(shapes[v]) == 2 and shapes[v][0] != Size.named(size) for v in users
        ):
            names = " and ".join(v.label for v in users)
            yield Alternative(
                f"it holds if {names} have one column. Declare the shapes.",
                partial(_where, link, **{size: ONE}),
            )
    trees = (*link.nodes, *(definition.body for definition in link.definitions))
    shows_arrays = of_matrices or any(
        isinstance(node, Transpose | Over | Norm)
        or (isinstance(node, Apply) and node.function in ("tr", "det", "diag"))
        or (isinstance(node, Column) and any(p.exponent == MINUS_ONE for p in node.find(Power)))
        or (isinstance(node, Product) and Joint.KRONECKER in node.joints)
        or (isinstance(node, Symbol) and (node.indices or node.name == bold(node.name)))
        for tree in trees
        for node in tree.walk()
    )
    arrays = [v for v in link.variables if v.rank]
    if arrays and link.sizes and not shows_arrays and all(v in ranked for v in arrays):
        advice = (
            "it holds for numbers, and nothing shows that arrays are meant. Declare the shapes."
        )
        yield Alternative(advice, partial(_where, link, **dict.fromkeys(link.sizes, ONE)))
