r"""Formulas that declare, such as `W \in \mathbb{R}^{K \times D}`, `a > 0` and `A = A^\top`."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from verify.context.names import names_in
from verify.context.sets import constant, function_space, listed, set_of, size_in
from verify.context.sizes import Range, Size, size_of
from verify.context.spaces import NO_HIGH, NO_LOW, Bound, Space
from verify.conventions.phrases import Trait
from verify.problems import Unreadable
from verify.syntax.lexicon import COMPARISONS, IDENTITIES, MOMENTS, ONES, RELATIONS, is_name
from verify.syntax.parser import parse
from verify.syntax.tokens import Token, outside_brackets, spelled, split, text_at
from verify.syntax.tree import (
    MINUS_ONE,
    ONE,
    ZERO,
    Negate,
    Node,
    Norm,
    Number,
    Over,
    Power,
    Product,
    Symbol,
    Transpose,
    Upper,
)
from verify.syntax.trees import bound_by, name_of, product_of, subscripts_of, unwrapped
from verify.syntax.vocabulary import Vocabulary

_FLIPPED = {"<": ">", ">": "<", r"\le": r"\ge", r"\ge": r"\le"}
_ZEROS = ("0", r"\mathbf{0}", r"\vec{0}")


@dataclass(frozen=True)
class Declared:
    symbol: Symbol
    space: Space
    denied: frozenset[Trait] = frozenset()


def declared_by(tokens: Sequence[Token], letters: Collection[str] = ()) -> list[Declared] | None:
    """None if the statement is no declaration. Raises if it is a broken one.

    `letters` have a meaning of their own, so that a run of them is a product and no name.
    """
    relations = [token.text for _, token in outside_brackets(tokens) if token.text in RELATIONS]
    parts, at = split(tokens, *RELATIONS), tokens[0].start
    if len(halves := split(tokens, ":")) == 2 and len(ends := split(halves[1], r"\to")) == 2:
        names, space = halves[0], function_space(ends[0], ends[1], at)
    elif relations == [r"\in"]:
        names, space = _without_entries(parts[0]), set_of(parts[1], at)
    elif relations == ["="] and len(values := split(parts[1], ",", r"\dots")) > 1:
        if not spelled(values[0]).isdigit():
            return None
        names, space = parts[0], listed(parts[1], at)
    elif relations == ["="] and spelled(parts[1]) == r"\pm1":
        names, space = parts[0], Space.of(Trait.SPIN)
    elif relations in ([r"\succ"], [r"\succeq"]) and spelled(parts[1]) in _ZEROS:
        trait = Trait.DEFINITE if relations == [r"\succ"] else Trait.SEMIDEFINITE
        names, space = parts[0], Space.of(trait)
    elif relations == [r"\ne"] and spelled(parts[1]) in _ZEROS:
        names, space = parts[0], Space.of(Trait.NONZERO)
    elif relations and set(relations) <= COMPARISONS - {r"\ne"} and len(relations) <= 2:
        if not (found := _bounded(parts, relations)):
            return None
        names, space = found
        if function := _called_at_letters(names):
            names, space = (
                function,
                replace(space, traits=space.traits | {Trait.FUNCTION}, shape=None),
            )
    else:
        return None
    return named(names, space, letters)


def _called_at_letters(tokens: list[Token]) -> list[Token]:
    """The r of r(s, a)."""
    inside = [token.text for token in tokens[2:-1]]
    is_call = text_at(tokens, 1) == "(" and tokens[-1].text == ")" and bool(inside)
    letters = all(map(is_name, inside[::2])) and set(inside[1::2]) <= {","}
    return tokens[:1] if is_call and letters and tokens[0].text not in MOMENTS else []


def named(tokens: Sequence[Token], space: Space, letters: Collection[str]) -> list[Declared] | None:
    """Each name of a list such as `a, b` or `x_1, \\dots, x_N`, in one space."""
    symbols = names_in(tokens, letters)
    if symbols and any(token.text == r"\dots" for token in tokens):
        return _family(symbols, space)
    return [Declared(symbol, space) for symbol in symbols] or None


def _without_entries(tokens: list[Token]) -> list[Token]:
    """The x of `\\{x_i\\}_{i=1}^N \\in`."""
    closers = [i for i, token in enumerate(tokens) if token.text == r"\}"]
    return tokens[1 : closers[0]] if closers and tokens[0].text == r"\{" else tokens


def _family(ends: list[Symbol], space: Space) -> list[Declared] | None:
    if len(ends) < 2 or len(ends[0].indices) != len(ends[-1].indices):
        return None
    pairs = list(zip(ends[0].indices, ends[-1].indices, strict=True))
    counting = [i for i, (first, last) in enumerate(pairs) if first != last]
    if len(counting) != 1 or ends[0].name != ends[-1].name:
        return None
    first, last = pairs[counting[0]]
    counter = Symbol(rf"\iota{ends[0].name}{len(pairs)}").at(first)
    indices = list(ends[0].indices)
    indices[counting[0]] = Upper(counter) if isinstance(first, Upper) else counter
    counted = Space((), values=Range(size_of(unwrapped(first)), size_of(unwrapped(last))))
    return [Declared(counter, counted), Declared(replace(ends[0], indices=tuple(indices)), space)]


def is_counter(symbol: Symbol) -> bool:
    """Whether it is our own name for the index of `x_1, \\dots, x_N`."""
    return symbol.name.startswith(r"\iota") and symbol.name[-1].isdigit()


def _bounded(parts: list[list[Token]], relations: list[str]) -> tuple[list[Token], Space] | None:
    """`x > 0`, `0 < p < 1`, `|r| < 1` and `1 \\le i \\le N`."""
    at = 1 if constant(parts[0]) is not None else 0
    names, low, high = parts[at], NO_LOW, NO_HIGH
    if len(parts) - at > 2 or not names:
        return None
    if relations == [r"\le"] * 2 and spelled(parts[0]).isdigit() and constant(parts[2]) is None:
        last = size_in(parts[2], names[0].start)
        return names, Space((), values=Range(Size(int(spelled(parts[0]))), last))
    sides = [(_FLIPPED[relations[0]], parts[0])] if at else []
    sides += [(relations[at], parts[at + 1])] if len(parts) > at + 1 else []
    for relation, tokens in sides:
        if (value := constant(tokens)) is None:
            return None
        bound = Bound(value, relation in (r"\le", r"\ge"))
        low, high = (bound, high) if relation in (">", r"\ge") else (low, bound)
    if names[0].text in ("|", r"\lvert") and 0 < high.value < math.inf:
        names, low = names[1:-1], replace(high, value=-high.value)
    return (names, Space(low=low, high=high)) if low.value < high.value else None


def constraint_in(tokens: Sequence[Token]) -> Declared | None:
    """What an equation such as `Q^T Q = I` says of its one name, if it is meant as a condition."""
    relations = {token.text for _, token in outside_brackets(tokens) if token.text in RELATIONS}
    if relations not in ({"="}, {r"\ne"}) or len(tokens) > 60:
        return None
    try:
        sides = [_plain(parse(side, Vocabulary())) for side in split(tokens, *RELATIONS)]
    except Unreadable:
        return None
    found = [_constraint(a, b) or _constraint(b, a) for a in sides[:-1] for b in sides[-1:]]
    known = [pair for pair in found if pair]
    if not known or len(known) < len(found) or len({symbol for symbol, _ in known}) > 1:
        return None
    symbol, traits = known[0][0], frozenset(trait for _, trait in known)
    if relations == {"="}:
        return Declared(symbol, Space.of(*traits))
    return Declared(symbol, Space(), traits) if Trait.SYMMETRIC in traits else None


def _plain(node: Node) -> Node:
    """With one spelling of each transpose and product."""
    node = node.mapped(_plain)
    if isinstance(node, Transpose):
        return replace(node, plain=False)
    return product_of(node.factors) if isinstance(node, Product) else node


def _constraint(left: Node, right: Node) -> tuple[Symbol, Trait] | None:
    unit = name_of(right) in IDENTITIES
    total = Trait.SUMS_TO_ONE if right == ONE else Trait.SUMS_TO_ZERO if right == ZERO else None
    match left:
        case Transpose(Symbol() as x) if right == x:
            return x, Trait.SYMMETRIC
        case Transpose(Symbol() as x) if right == Negate(x):
            return x, Trait.SKEW
        case Negate(Transpose(Symbol() as x)) if right == x:
            return x, Trait.SKEW
        case Transpose(Symbol() as x) if right == Power(x, MINUS_ONE):
            return x, Trait.ORTHOGONAL
        case Power(Symbol() as x, Number("2")) if right == x:
            return x, Trait.IDEMPOTENT
        case Norm(Symbol() as x, "" | "2") | Power(Norm(Symbol() as x, "" | "2")) if right == ONE:
            return x, Trait.UNIT
        case Product([Transpose(Symbol() as x), other]) if other == x and (unit or right == ONE):
            return x, Trait.ORTHONORMAL_COLUMNS if unit else Trait.UNIT
        case Product([Symbol() as x, Transpose(other)]) if other == x and unit:
            return x, Trait.ORTHONORMAL_ROWS
        case Product([Transpose(Symbol(name)), Symbol() as x]) if name in ONES and total:
            return x, total
        case Product([Symbol() as x, Symbol(name)]) if name in ONES and name_of(right) in ONES:
            return x, Trait.SUMS_TO_ONE
        case Over("sum", Symbol() as x) if total and len(bound := bound_by(left)) <= 1:
            return _summed(x, bound, total)
    return None


def _summed(entry: Symbol, bound: list[Symbol], total: Trait) -> tuple[Symbol, Trait] | None:
    indices = subscripts_of(entry)
    if indices and (not bound or indices[-1] == bound[0]):
        return entry, total
    if len(indices) == 2 and bound and indices[0] == bound[0]:
        one = total is Trait.SUMS_TO_ONE
        return entry, Trait.COLUMNS_SUM_TO_ONE if one else Trait.COLUMNS_SUM_TO_ZERO
    return None
