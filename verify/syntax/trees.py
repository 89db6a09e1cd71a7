"""Questions about trees, and small ways to build them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeGuard

from verify.syntax.lexicon import SPAN
from verify.syntax.tree import (
    ZERO,
    Add,
    AllOf,
    Apply,
    Call,
    Expectation,
    Fraction,
    Index,
    Integral,
    Joint,
    Negate,
    Node,
    Number,
    Over,
    Power,
    Product,
    Relation,
    Row,
    Run,
    Symbol,
    Unparsed,
    Upper,
    once_a_node,
)


def is_plain(node: Node | None) -> TypeGuard[Symbol]:
    """Whether it is a name with no indices."""
    return isinstance(node, Symbol) and not node.indices


def name_of(node: Node | None) -> str:
    return node.name if isinstance(node, Symbol) else ""


def whole_number(node: Node | None) -> int | None:
    return int(node.digits) if isinstance(node, Number) and node.digits.isdigit() else None


def is_constant(node: Node) -> bool:
    numerals = all(isinstance(part, Number | Negate | Fraction | Power) for part in node.walk())
    return numerals or name_of(node) == r"\vec{0}"


def is_unparsed(node: Node) -> bool:
    return any(node.find(Unparsed))


def is_zero(node: Node) -> bool:
    return node == ZERO or name_of(node) == r"\vec{0}"


def is_relation(node: Node, *signs: str) -> TypeGuard[Relation]:
    return isinstance(node, Relation) and node.sign in signs


def equation(left: Node, right: Node) -> Relation:
    return Relation(("=",), (left, right), start=left.start, end=max(left.end, right.end))


def product_of(factors: Sequence[Node], joints: Sequence[Joint] | None = None) -> Node:
    if len(factors) == 1:
        return factors[0]
    joined = tuple(joints or [Joint.NONE] * (len(factors) - 1))
    return Product(tuple(factors), joined, start=factors[0].start, end=factors[-1].end)


def bare_call(symbol: Symbol) -> Call:
    return Call(symbol).at(symbol)


def unprimed(symbol: Symbol) -> Symbol:
    return replace(symbol, name=symbol.name.rstrip("'"))


def as_name(node: Node) -> Symbol | None:
    """A symbol, with any whole power made part of its name, as in `\\sigma^2`."""
    match node:
        case Power(Symbol(bracketed=False) as base, Number(digits)) if digits.isdigit():
            return replace(base, name=f"{base.name}^{{{digits}}}")
        case Power(Symbol(bracketed=False) as base, Negate(Number(digits))) if digits.isdigit():
            return replace(base, name=f"{base.name}^{{-{digits}}}")
    return node if isinstance(node, Symbol) else None


def unwrapped(index: Node) -> Node:
    return index.index if isinstance(index, Upper) else index


def is_written_above(symbol: Symbol) -> bool:
    return any(isinstance(index, Upper) for index in symbol.indices)


def subscripts_of(node: Node) -> list[Node]:
    return list(map(unwrapped, node.indices)) if isinstance(node, Symbol | Index) else []


def members(node: Node) -> tuple[Node, ...]:
    """The parts of a list of limits or conditions."""
    return node.children if isinstance(node, AllOf | Row) else (node,)


def bound_by(node: Node) -> list[Symbol]:
    """The symbols that an operator binds in its body."""
    found: list[Node] = []
    match node:
        case Integral():
            found = [node.variable]
        case Run():
            found = [node.counter]
        case Expectation(laws=laws):
            found = [
                x for law in laws if isinstance(law, Relation) for x in members(law.operands[0])
            ]
            found = found or [x for a in laws if isinstance(a, Call) for x in random_arguments(a)]
        case Over():
            for limit in node.limits:
                operands = limit.operands if isinstance(limit, Relation) else (limit,)
                if len(operands) > 2:  # 1 \le i < j \le n
                    found += operands[1:-1]
                elif found and subscripts_of(operands[0]) and len(operands) > 1:
                    continue  # the y_i of \sum_{i: y_i = k}
                elif operands[0] not in found:
                    found.append(operands[0])
    return [symbol for symbol in found if isinstance(symbol, Symbol)]


def random_arguments(density: Call) -> tuple[Node, ...]:
    """The arguments of a call that stand left of any bar or semicolon."""
    separators = density.separators
    return density.arguments[: 1 + len(separators) - len(separators.lstrip(","))]


def free_symbols(node: Node, bound: frozenset[str] = frozenset()) -> Iterator[Symbol]:
    """Each symbol, the names of calls and indices among them, that no operator above it binds."""
    return (symbol for symbol in _unbound(node) if symbol.indices or symbol.name not in bound)


@once_a_node
def _unbound(node: Node) -> tuple[Symbol, ...]:
    bound = frozenset(symbol.name for symbol in bound_by(node) if not symbol.indices)
    below = [symbol for child in node.children for symbol in free_symbols(child, bound)]
    return (node, *below) if isinstance(node, Symbol) else tuple(below)


def free_values(node: Node, bound: frozenset[str] = frozenset()) -> Iterator[Symbol]:
    """The free symbols, less the lone letters of subscripts, which are indices or labels."""
    letters = {id(i) for part in node.walk() for i in subscripts_of(part) if is_plain(i)}
    return (symbol for symbol in free_symbols(node, bound) if id(symbol) not in letters)


def free_names(node: Node) -> set[str]:
    return {symbol.name for symbol in free_symbols(node)}


def ends_in(node: Node) -> tuple[Node, ...]:
    """The two ends of a subscript such as 1:t. Nothing, if it is another."""
    return node.arguments if isinstance(node, Apply) and node.function == SPAN else ()


def shifted(index: Node) -> tuple[str, int] | None:
    """The letter and the number of a subscript such as t - 1. A numeral has no letter."""
    letters, total = list[str](), 0
    for term in index.terms if isinstance(index, Add) else (index,):
        number = whole_number(term.operand if isinstance(term, Negate) else term)
        if number is not None:
            total += -number if isinstance(term, Negate) else number
        elif is_plain(term) and not letters:
            letters.append(term.name)
        else:
            return None
    return "".join(letters), total


def exponents_in(node: Node) -> list[Node]:
    """Those of e."""
    calls = [call.children[0] for call in node.find(Apply) if call.function == "exp"]
    return calls + [power.exponent for power in node.find(Power) if name_of(power.base) == "e"]
