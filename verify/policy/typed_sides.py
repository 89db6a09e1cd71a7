"""A side as its author typed it, and changes to that text which keep the rest of its spelling."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from verify.policy.results import Fit
from verify.syntax.tree import (
    Add,
    Applied,
    Apply,
    Call,
    Cases,
    Derivative,
    Evaluated,
    Expectation,
    Fraction,
    Index,
    Integral,
    Negate,
    Node,
    Over,
    Power,
    Relation,
    Symbol,
)

Change = tuple[int, int, str]  # the text between two offsets, and what replaces it

SIGNED = Add | Negate  # these need brackets to stand as a factor


@dataclass(frozen=True)
class Edit:
    kind: str  # of the mistake that it mends
    words: str
    changes: tuple[Change, ...]
    fit: Fit = Fit.CLOSE

    def applied(self, text: str, start: int, end: int) -> str:
        """The edited text between two offsets."""
        pieces = []
        for first, last, new in sorted(self.changes):
            pieces += [text[start:first], new]
            start = max(start, last)
        return "".join(pieces) + text[start:end]


class TypedSide:
    def __init__(self, text: str, tree: Node) -> None:
        self.text, self.tree = text, tree
        self._parents: dict[int, Node] = {}
        self.nodes = list(self._values(tree))
        self.terms = [node for node in self.nodes if self.is_term(node)]

    def parent(self, node: Node) -> Node | None:
        return self._parents.get(id(node))

    def _values(self, node: Node) -> Iterator[Node]:
        """The nodes that stand for values, and not for limits, names or variables."""
        if node.start < node.end:
            yield node
        first_only = isinstance(
            node, Over | Integral | Expectation | Derivative | Index | Evaluated | Applied
        )
        inside = (
            () if isinstance(node, Symbol) else node.children[:1] if first_only else node.children
        )
        for child in node.arguments if isinstance(node, Call) else inside:
            self._parents[id(child)] = node
            yield from self._values(child)

    def is_term(self, node: Node) -> bool:
        parent = self.parent(node)
        if isinstance(node, Negate | Relation):
            return False
        return (
            parent is None
            or isinstance(parent, SIGNED | Apply | Call | Cases | Integral)
            or (isinstance(parent, Power) and node is parent.children[1])
        )

    def source(self, node: Node) -> str:
        return self.text[node.start : node.end]

    def tight(self, node: Node) -> str:
        """Its text, in brackets unless it can stand as a factor."""
        loose = isinstance(node, SIGNED) and not node.bracketed
        return f"({self.source(node)})" if loose else self.source(node)

    def put(self, node: Node, new: str) -> tuple[Change, ...]:
        before = self.text[: node.start].rstrip()[-1:]
        if "^" in new and self.text[node.end :].lstrip("} ").startswith("^"):
            new = f"({new})"  # TeX allows no second superscript
        parent, after = self.parent(node), self.text[node.end :].lstrip()[:1]
        is_a_half = isinstance(parent, Fraction) and not parent.slash
        is_bare = before in ("^", "_") or (is_a_half and before != "{" and after != "}")
        needs_braces = is_bare and len(new) > 1 and not new.startswith("{")
        return ((node.start, node.end, f"{{{new}}}" if needs_braces else new),)

    def inside(self, node: Node, new: str) -> tuple[Change, ...]:
        """As `put`, but a node that had brackets of its own keeps some."""
        source = self.source(node)
        if node.bracketed and node is not self.tree and not isinstance(self.parent(node), SIGNED):
            inner = source[1:-1] if source[0] in "({" and not isinstance(node, SIGNED) else source
            new = new.replace(source, inner)
            new = f"{{{new}}}" if source[0] == "{" else f"({new})"
        return self.put(node, new)

    def lies_in(self, node: Node, *kinds: type[Node]) -> bool:
        parent = self.parent(node)
        return parent is not None and (isinstance(parent, kinds) or self.lies_in(parent, *kinds))
