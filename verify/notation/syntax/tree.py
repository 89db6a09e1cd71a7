"""The tree of a formula: what was written, before any name is looked up."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

# For each kind: what `text` holds; what the children are.
Kind = Literal[
    "none",  # a part that was left out
    "number",  # the digits
    "symbol",  # the name; its indices, those written above first
    "upper",  # ; an index written above, as in x^{(i)}
    "call",  # the bracket and the separators; the symbol, then the arguments
    "apply",  # the built-in function; its arguments
    "add",  # ; the terms
    "negate",  # ; the term
    "product",  # a mark for each joint: space, ".", "*" or "o"; the factors
    "fraction",  # ; numerator, denominator
    "power",  # ; base, exponent
    "transpose",  # how it was written, if that could be a power; the base
    "index",  # ; the base, then the indices
    "bars",  # ; the inside
    "norm",  # its subscript; the inside
    "over",  # the operator, such as \sum; body, lower limits, upper limit
    "integral",  # ; body, variable, lower limit, upper limit
    "expectation",  # "E" or "Var"; body, laws
    "derivative",  # \partial or \nabla; body, then each variable
    "differential",  # ; the body
    "at",  # "(" or nothing; body, then a call of each function in it, or else the values of names
    "relation",  # the relations, with spaces between; the operands
    "all",  # ; conditions
    "any",  # ; conditions
    "indicator",  # ; the condition
    "cases",  # ; value, condition, value, condition...
    "row",  # ; the entries
    "column",  # ; the rows
    "run",  # ; an entry that repeats along a row or column, its first index, its last
    "set",  # ; the members
    "dots",
]


@dataclass(frozen=True)
class Node:
    kind: Kind
    text: str = ""
    children: tuple[Node, ...] = ()
    start: int = field(default=0, compare=False)
    end: int = field(default=0, compare=False)
    bracketed: bool = field(default=False, compare=False)  # the span then includes the brackets
    doubt: str = field(default="", compare=False)  # how it was read, where authors differ

    def __getitem__(self, position: int) -> Node:
        return self.children[position]

    def __bool__(self) -> bool:
        return self.kind != "none"

    @property
    def is_plain_symbol(self) -> bool:
        return self.kind == "symbol" and not self.children

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()

    def with_children(self, *children: Node) -> Node:
        return replace(self, children=children)

    def rewritten(self, change: Callable[[Node], Node | None]) -> Node:
        """The tree with each node replaced for which `change` gives one."""
        changed = change(self)
        if changed is not None:
            return changed
        return self.with_children(*(child.rewritten(change) for child in self.children))


NONE = Node("none")


def bare_call(symbol: Node) -> Node:
    """A function's name by itself, which takes the current values of its parameters."""
    return Node("call", "(", (symbol,), symbol.start, symbol.end)


def unwrapped(index: Node) -> Node:
    return index[0] if index.kind == "upper" else index


def subscripts_of(node: Node) -> list[Node]:
    if node.kind not in ("symbol", "index"):
        return []
    return [unwrapped(index) for index in node.children[node.kind == "index" :]]


def members(node: Node) -> tuple[Node, ...]:
    """The parts of a list of limits or conditions."""
    return node.children if node.kind in ("all", "row") else (node,) if node else ()


def bound_by(node: Node) -> list[Node]:
    """The symbols that an operator binds in its body."""
    if node.kind == "integral":
        return [node[1]]
    if node.kind == "expectation":
        laws = members(node[1])
        named = [n for law in laws if law.kind == "relation" for n in members(law[0])]
        return named or [x for law in laws if law.kind == "call" for x in random_arguments(law)]
    if node.kind not in ("over", "run"):
        return []
    found: list[Node] = []
    for limit in members(node[1]):
        operands = limit.children if limit.kind == "relation" else (limit,)
        if len(operands) > 2:  # 1 \le i < j \le n
            found += [symbol for symbol in operands[1:-1] if symbol.kind == "symbol"]
        elif operands[0].kind == "symbol" and operands[0] not in found:
            if found and operands[0].children and len(operands) > 1:
                continue  # the y_i of \sum_{i: y_i = k}
            found.append(operands[0])
    return found


def random_arguments(density: Node) -> tuple[Node, ...]:
    """The arguments of a call that stand left of any bar or semicolon."""
    separators = density.text[1:]
    return density.children[1 : 2 + len(separators) - len(separators.lstrip(","))]


def free_symbols(node: Node, bound: frozenset[str] = frozenset()) -> Iterator[Node]:
    """Each symbol, the names of calls and indices among them, that no operator above it binds."""
    if node.kind == "symbol" and not (node.text in bound and not node.children):
        yield node
    inner = bound | {symbol.text for symbol in bound_by(node) if not symbol.children}
    for child in node.children:
        yield from free_symbols(child, inner)


def free_values(node: Node, bound: frozenset[str] = frozenset()) -> Iterator[Node]:
    """The free symbols, less the lone letters of subscripts, which are indices or labels."""
    letters = {id(i) for part in node.walk() for i in subscripts_of(part) if i.is_plain_symbol}
    return (symbol for symbol in free_symbols(node, bound) if id(symbol) not in letters)


def free_names(node: Node) -> set[str]:
    return {symbol.text for symbol in free_symbols(node)}
