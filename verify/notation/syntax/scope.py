"""How far a sum runs: over later terms for as long as they use its index."""

from __future__ import annotations

from dataclasses import replace

from verify.notation.syntax.tree import Node, bound_by, free_names


def extend_sums(terms: list[Node]) -> list[Node]:
    done: list[tuple[Node, set[str]]] = []  # the later terms, last first
    for term in reversed(terms):
        extended = _extended(term, done) if done else term
        done.append((extended, free_names(extended) if len(terms) > 1 else set()))
    return [term for term, _ in reversed(done)]


def _extended(node: Node, later: list[tuple[Node, set[str]]]) -> Node:
    """The node with the open sums at its right end extended, by terms taken from `later`."""
    position = {"negate": 0, "product": len(node.children) - 1, "over": 0, "derivative": 0}.get(
        node.kind
    )
    if position is None or node.bracketed or node[position].end < node.end:
        return node
    inner, taken = _extended(node[position], later), 0
    if node.kind == "over":
        indices = {symbol.text for symbol in bound_by(node)}
        using = [i for i, (_, names) in enumerate(later) if names & indices]
        whole_side = node.text in (r"\argmax", r"\argmin")
        taken = len(later) if whole_side else len(later) - min(using, default=len(later))
    if taken:
        terms = (inner, *(later.pop()[0] for _ in range(taken)))
        inner = Node("add", "", terms, inner.start, terms[-1].end)
    children = (*node.children[:position], inner, *node.children[position + 1 :])
    return replace(node, children=children, end=max(node.end, inner.end))
