"""A link that is read with fewer facts must be no emptier than the author's."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations

from verify.context.facts import Definition, Open, Variable
from verify.context.meanings import Meanings
from verify.context.spaces import NO_HIGH, NO_LOW
from verify.conventions.letters import Custom, is_a, looks_like
from verify.conventions.phrases import Trait
from verify.policy.emptiness import empty_reason
from verify.policy.verdicts import link_holds
from verify.problems import Unreadable
from verify.syntax.lexicon import word_of
from verify.syntax.limits import LIMIT
from verify.syntax.tree import (
    MINUS_ONE,
    ONE,
    Add,
    Apply,
    Call,
    Infinity,
    Integral,
    Negate,
    Node,
    Number,
    Over,
    Power,
    Product,
    Symbol,
    Transpose,
)
from verify.syntax.trees import bound_by, free_names, is_constant, is_zero, name_of, product_of
from verify.terms.links import Link
from verify.terms.thresholds import largest_threshold

_NEARBY = 400  # characters


def is_faithful(link: Link, whole: Meanings, seed: int) -> bool:
    """`whole` are the meanings that the whole note gives it."""
    strict = link.sign in ("<", ">")
    if not link.same_shape or strict or link.attained_in or empty_reason(link, seed):
        return False
    # A k(a) = 1 may be one case, which says nothing of k(b).
    cases = {d.symbol: d.parameters for d in link.definitions if d.head and is_constant(d.body)}
    calls = (call for side in link.nodes for call in side.find(Call))
    one_case = any(cases.get(call.function, call.arguments) != call.arguments for call in calls)
    narrowings = (_flattens_arrays, _squares_a_matrix, _drops_a_sign)
    return not (one_case or any(narrows(link, whole) for narrows in narrowings))


def _just_described(link: Link, whole: Meanings, names: Iterable[str]) -> Iterator[Variable]:
    """What was said further back may be stale."""
    at = link.nodes[0].start
    variables = (m for name in names for m in whole.named(name) if isinstance(m, Variable))
    return (v for v in variables if any(abs(at - fact.span[0]) < _NEARBY for fact in v.facts))


def _drops_a_sign(link: Link, whole: Meanings) -> bool:
    """Whoever calls x real, or not zero, means the negative ones too."""
    names = (v.name for v in link.variables if Open.BOUNDS in v.open)
    spaces = (variable.space for variable in _just_described(link, whole, names))
    return any(s.low == NO_LOW and s.traits & {Trait.REAL, Trait.NONZERO} for s in spaces)


def _squares_a_matrix(link: Link, whole: Meanings) -> bool:
    """What was just called n by p has no inverse."""
    resolve = link.graph.sizes.resolve
    matrices = (v for v in link.variables if v.space.rank == 2)
    names = [v.name for v in matrices if len(set(map(resolve, v.space.shape or ()))) == 1]
    return any(
        len(set(v.space.shape or ())) == 2 and Open.SIZES not in v.open
        for v in _just_described(link, whole, names)
    )


def can_fail(link: Link, seed: int) -> bool:
    """Whether a slip would show. None does where a stale p = 0 makes both sides zero."""
    left, right = link.nodes
    with suppress(Unreadable):
        if link.sign == "=":
            more = ONE if is_zero(left) or is_zero(right) else right
            return not link_holds(link.with_sides(left, Add((right, more)).at(right)), seed)
    return True


def narrows_a_bound_name(part: Link, sides: Sequence[Node]) -> bool:
    """Taken out of its integral, an x must still run over all that the limits give it."""
    free = {name for side in part.nodes for name in free_names(side)}
    conditioned = {name for fact in part.chain.conditions for name in free_names(fact.relation)}
    for operator in (node for side in sides for node in side.walk()):
        for symbol in (s for s in bound_by(operator) if s.name in free):
            found = part.chain.meanings.meaning(symbol)
            is_endless = isinstance(operator, Over) and isinstance(operator.upper, Infinity)
            if isinstance(found, Definition) or (is_endless and largest_threshold(part.nodes) > 1):
                return True
            if isinstance(operator, Integral) and operator.low and isinstance(found, Variable):
                space, from_zero = found.space, is_zero(operator.low)
                covers = space.low == NO_LOW or (from_zero and space.low.value == 0)
                covers &= space.high == NO_HIGH or (operator.high == ONE and space.high.value == 1)
                if not covers or space.is_discrete or symbol.name in conditioned:
                    return True
    return False


def needs_every_fact(sides: Sequence[Node], whole: Meanings) -> bool:
    """With fewer, a complex number would be real, and the size of x no longer the n of a limit."""
    named = whole.reached(*sides)
    spaces = [m.space for m in named if isinstance(m, Variable)]
    limits = (node for side in sides for node in side.find(Over) if node.operator == LIMIT)
    growing = {symbol.name for limit in limits for symbol in bound_by(limit)}
    sizes = {name for space in spaces for size in space.shape or () for name in size.names}
    return bool(growing & sizes) or any(Trait.COMPLEX in space.traits for space in spaces)


def _flattens_arrays(link: Link, whole: Meanings) -> bool:
    """Numbers commute and equal their transposes, which would hide a slip with arrays."""
    meanings = link.chain.meanings

    def is_a_number(symbol: Symbol) -> bool:
        found = meanings.meaning(symbol)
        if not isinstance(found, Variable) or found.space.is_function:
            return False
        given = found.takes(symbol) or []
        axes = len(given[0].digits) if given and isinstance(given[0], Number) else 0
        return max(len(given), axes) >= found.rank

    def may_be_an_array(name: str) -> bool:
        declared = (m.space.rank for m in whole.named(name) if isinstance(m, Variable))
        return any(declared) or (
            looks_like(name, Custom.MATRIX)
            and not (is_a(name, Custom.NUMBER) or looks_like(name, Custom.DENSITY))
        )

    numbers = set(filter(is_a_number, (s for node in link.nodes for s in node.find(Symbol))))
    bases = (turned.base for node in link.nodes for turned in node.find(Transpose))
    terms = (term for base in bases for term in (base.terms if isinstance(base, Add) else [base]))
    factors = [{s for s in _summands(term) if isinstance(s, Symbol)} for term in terms]
    # The c of (a - c b)^T only scales an array.
    turned = {s for own in factors for s in own if own <= numbers or may_be_an_array(s.name)}
    whole_and_bold = (r"\mathbf" in s.name and all(map(_is_label, s.indices)) for s in numbers)
    if numbers & turned or any(whole_and_bold):
        return True
    declared = (m for s in numbers for m in whole.named(s.name) if isinstance(m, Variable))
    matrices = {m.name for m in declared if m.space.rank == 2}
    if any(matrices & free_names(part) for node in link.nodes for part in _under_functions(node)):
        return True
    blocks = {symbol for symbol in numbers if symbol.name in matrices}
    met = {pair for node in link.nodes for pair in _orders(_squared_out(node), blocks)}
    if any((b, a) in met for a, b in met):
        return True
    doubtful = {symbol for symbol in numbers if may_be_an_array(symbol.name)}
    left, right = (_orders(node, doubtful) for node in link.nodes)
    powers = (power for node in link.nodes for power in node.find(Power))
    inverted = {s for p in powers if p.exponent == MINUS_ONE for s in p.base.find(Symbol)}
    if any(inverted.intersection(pair) for pair in left | right):  # an inverse turns an order
        return True
    return any((b, a) in right - left for a, b in left) or any(
        (b, a) in left - right for a, b in right
    )


def _squared_out(side: Node) -> Node:
    """Each power as a product, which shows the orders in which its factors meet."""

    def product(node: Node) -> Node | None:
        is_a_power = isinstance(node, Power) and node.exponent != MINUS_ONE
        return product_of([_squared_out(node.children[0])] * 2) if is_a_power else None

    return side.rewritten(product)


def _under_functions(side: Node) -> Iterator[Node]:
    """Exponents, and the arguments of functions whose laws fail for matrices."""
    yield from (power.exponent for power in side.find(Power))
    yield from (found for found in side.find(Apply) if found.function in ("exp", "log", "sqrt"))


def _is_label(index: Node) -> bool:
    return bool(word_of(name_of(index)))


def _summands(node: Node) -> list[Node]:
    if isinstance(node, Add | Product | Negate | Power | Transpose):
        parts = node.children if isinstance(node, Add | Product) else node.children[:1]
        return [summand for part in parts for summand in _summands(part)]
    return [node]


def _orders(side: Node, symbols: Collection[Node]) -> set[tuple[Node, Node]]:
    """Which of the symbols is multiplied by which, from the left."""
    return {
        (a, b)
        for product in side.find(Product)
        for first, second in combinations(product.factors, 2)
        for a in _summands(first)
        for b in _summands(second)
        if a != b and a in symbols and b in symbols
    }
