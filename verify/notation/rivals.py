"""Other readings of notation that is ambiguous on paper.

None can make a link hold. If a failing link holds under one, we cannot tell what its author meant.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from verify.notation.links import Chain, Link
from verify.notation.meaning.meanings import Definition
from verify.notation.problems import Unreadable
from verify.notation.syntax.printing import latex
from verify.notation.syntax.tree import Node, free_symbols

Rereading = Callable[[Node], Node | None]


def rivals(link: Link) -> Iterator[tuple[str, Link]]:
    """The link under each other reading, with a phrase that says what to write for it."""
    parts = [part for side in link.sides for part in side.walk()]
    rereadings = [_power_inside, _factors_inside, _divisor_inside, _short_slash, _entry_of_inverse]
    if any(part.op == "whole_power" and len(part.shape) == 1 for part in parts):
        rereadings.append(_squared_norm)
    used = sorted(link.chain.resolver.used, key=lambda definition: definition.symbol.start)
    trees = [*link.nodes, *(definition.body for definition in used)]
    for reread in rereadings:
        found = (new for tree in trees for node in tree.walk() if (new := reread(node)))
        if first := next(found, None):
            with suppress(Unreadable):
                yield latex(first), _reread(link, used, reread)


def as_antiderivative(link: Link) -> tuple[str, Link] | None:
    """An integral with no limits covers its variable's domain, where a calculus book's does not."""
    for integral, other in (link.nodes, link.nodes[::-1]):
        if integral.kind == "integral" and not integral[2] and integral[1] in free_symbols(other):
            nodes = Node("derivative", r"\partial", (other, integral[1])), integral[0]
            with suppress(Unreadable):
                chain = Chain(link.chain.meanings, nodes, link.chain.conditions)
                return " = ".join(map(latex, nodes)), chain.link(0)
    return None


def _reread(link: Link, used: Sequence[Definition], reread: Rereading) -> Link:
    meanings = link.chain.meanings
    changed = {old: replace(old, body=old.body.rewritten(reread)) for old in used}
    by_name = {
        name: [changed.get(m, m) if isinstance(m, Definition) else m for m in options]
        for name, options in meanings.by_name.items()
    }
    nodes = [node.rewritten(reread) for node in link.nodes]
    return Chain(replace(meanings, by_name=by_name), nodes, link.chain.conditions).link(0)


def _is_open(node: Node, *functions: str) -> bool:
    return node.kind == "apply" and node.text in functions and not node.bracketed


def _power_inside(node: Node) -> Node | None:
    """\\log(a + b)^n"""
    if node.kind == "power" and _is_open(node[0], "log") and node[0].doubt:
        return node[0].with_children(node.with_children(node[0][0], node[1]))
    return None


def _factors_inside(node: Node) -> Node | None:
    """\\operatorname{tr}(A - B)^T (A - B)"""
    for i, factor in enumerate(node.children[:-1] if node.kind == "product" else ()):
        function = factor[0] if factor.kind == "transpose" else factor
        if _is_open(function, "tr") and not node.text[i:].strip():
            first = function[0] if function is factor else factor.with_children(function[0])
            inside = Node("product", node.text[i:], (first, *node.children[i + 1 :]))
            factors = (*node.children[:i], function.with_children(inside))
            return Node("product", node.text[:i], factors) if i else factors[0]
    return None


def _divisor_inside(node: Node) -> Node | None:
    """\\log a / b"""
    if node.kind == "fraction" and _is_open(node[0], "log") and node[0].doubt:
        return node[0].with_children(node.with_children(node[0][0], node[1]))
    return None


def _short_slash(node: Node) -> Node | None:
    """1/2x"""
    if node.kind == "fraction" and node.doubt and node[1].kind == "product":
        first = Node("fraction", "", (node[0], node[1][0]))
        return None if node[1].bracketed else node[1].with_children(first, *node[1].children[1:])
    return None


def _entry_of_inverse(node: Node) -> Node | None:
    """S_{ij}^{-1}"""
    inverted = node.kind == "power" and node[1] == Node("negate", "", (Node("number", "1"),))
    if inverted and node[0].kind == "symbol" and len(node[0].children) == 2:
        inverse = node.with_children(node[0].with_children(), node[1])
        return None if node[0].bracketed else Node("index", "", (inverse, *node[0].children))
    return None


def _squared_norm(node: Node) -> Node | None:
    """(Xw - y)^2"""
    if node.kind == "power" and node[1].text == "2" and node[0].kind != "norm":
        return node.with_children(Node("norm", "", (node[0],)), node[1])
    return None
