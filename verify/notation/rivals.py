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
from verify.notation.syntax.tree import NONE, Node, bound_by, free_symbols
from verify.notation.syntax.vocabulary import built_in_function

Rereading = Callable[[Node], Node | None]


def rivals(link: Link) -> Iterator[tuple[str, Link]]:
    """The link under each other reading, after a sentence that says what to write for it."""
    used = link.chain.resolver.used_in_order
    trees = [*link.nodes, *(definition.body for definition in used)]
    for reread in _rereadings(link):
        found = (new for tree in trees for node in tree.walk() if (new := reread(node)))
        if first := next(found, None):
            with suppress(Unreadable):
                advice = f"it holds only if {latex(first)} is meant. If so, write that."
                yield advice, _reread(link, used, reread)
    yield from _as_antiderivative(link)


def _rereadings(link: Link) -> Iterator[Rereading]:
    yield from (_power_inside, _factors_inside, _divisor_inside, _short_slash, _entry_of_inverse)
    yield from (_short_product, _moment_of_power, _standard_deviation)
    yield from (_short_function, _score_times, _tight_entrywise, _row_as_column)
    yield lambda node: _short_derivative(node, stated=node is link.nodes[0])
    if link.nodes[0].kind == "add":
        yield lambda node: _long_derivative(node) if node is link.nodes[0] else None
    vectors = {part.op for side in link.sides for part in side.walk() if len(part.shape) == 1}
    yield from [_squared_norm] * ("whole_power" in vectors)
    yield from [_upper_index] * ("power" in vectors)
    yield from [_entrywise_dot] * bool(vectors)


def _as_antiderivative(link: Link) -> Iterator[tuple[str, Link]]:
    """An integral with no limits covers its variable's domain, where a calculus book's does not."""
    for integral, other in (link.nodes, link.nodes[::-1]):
        if integral.kind == "integral" and not integral[2] and integral[1] in free_symbols(other):
            nodes = Node("derivative", r"\partial", (other, integral[1])), integral[0]
            written = " = ".join(map(latex, nodes))
            advice = f"it is right as an antiderivative. To have that checked, write {written}"
            with suppress(Unreadable):
                yield advice, Chain(link.chain.meanings, nodes, link.chain.conditions).link(0)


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
            return _product_of(factors, node.text[:i])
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


def _product_of(factors: Sequence[Node], marks: str) -> Node:
    return Node("product", marks, tuple(factors)) if marks else factors[0]


def _ending_at(operator: Node, count: int) -> Node:
    """The operator on the first `count` factors of its body, times the others."""
    body = operator[0]
    inside = _product_of(body.children[:count], body.text[: count - 1])
    closed = replace(operator, children=(inside, *operator.children[1:]), bracketed=True)
    return _product_of((closed, *body.children[count:]), body.text[count - 1 :])


def _short_product(node: Node) -> Node | None:
    """\\prod_i p(x_i | t) p(t)"""
    whole = _inner_products_ended(node)
    return _ended_with_its_index(whole) if whole else None


def _inner_products_ended(node: Node) -> Node | None:
    """They end first, which leaves their later factors in this product's reach."""
    if node.kind != "over" or node.text != r"\prod" or node[0].bracketed:
        return None

    def ended(inner: Node) -> Node | None:
        whole = _inner_products_ended(inner)
        return (_ended_with_its_index(whole) or whole) if whole else None

    return node.with_children(node[0].rewritten(ended), *node.children[1:])


def _ended_with_its_index(node: Node) -> Node | None:
    body, indices = node[0], set(bound_by(node))
    if body.kind == "fraction" and body.end == body[1].end:  # written with a slash
        apart = indices and indices.isdisjoint(free_symbols(body[1]))
        above = node.with_children(body[0], *node.children[1:])
        return body.with_children(above, body[1]) if apart else None
    factors = body.children if body.kind == "product" else ()
    using = [i for i, factor in enumerate(factors) if indices.intersection(free_symbols(factor))]
    return _ending_at(node, using[-1] + 1) if using and using[-1] + 1 < len(factors) else None


def _short_derivative(node: Node, stated: bool) -> Node | None:
    """\\frac{d}{dx} [u] v. As a whole left side, that is rather a forgotten product rule."""
    body = node[0] if node.kind == "derivative" else NONE
    if body.kind != "product" or body.bracketed or not (body.doubt or body[0].bracketed):
        return None
    later = [i for i, factor in enumerate(body.children) if i and factor.kind == "derivative"]
    joints = [i + 1 for i, mark in enumerate(body.text) if mark != " "]
    return None if stated and not later else _ending_at(node, min([*later, *joints], default=1))


def _short_function(node: Node) -> Node | None:
    """\\log p(x) r(x)"""
    several = node.kind == "apply" and node.doubt and node[0].kind == "product"
    return _ending_at(node, 1) if several and node[0][0].kind == "call" else None


def _score_times(node: Node) -> Node | None:
    """\\nabla \\log p(x) r(x), where r is neither in the logarithm nor differentiated."""
    body = _short_function(node[0]) if node.kind == "derivative" else None
    return _ending_at(node.with_children(body, *node.children[1:]), 1) if body else None


def _long_derivative(node: Node) -> Node | None:
    """\\nabla_w \\frac12 w^2 + bw"""
    first, *later = node.children
    others = any(part.kind == "derivative" for term in later for part in term.walk())
    if first.kind != "derivative" or first.bracketed or first[0].bracketed or others:
        return None
    in_front = all(variable.start < first[0].start for variable in first.children[1:])
    whole = node.with_children(first[0], *later)
    return first.with_children(whole, *first.children[1:]) if in_front else None


def _moment_of_power(node: Node) -> Node | None:
    """\\mathbb{E}(x - m)^2"""
    mean = node[0] if node.kind == "power" else NONE
    if mean.kind == "expectation" and not mean.bracketed and mean[0].kind == "add":
        return mean.with_children(node.with_children(mean[0], node[1]), mean[1])
    return None


def _standard_deviation(node: Node) -> Node | None:
    """\\mathcal{N}(\\mu, \\sigma)"""
    normal = node.kind == "call" and built_in_function(node[0]) == "normal"
    if normal and node[-1].kind == "symbol" and node[-1].text == r"\sigma":
        variance = Node("power", "", (node[-1], Node("number", "2")))
        return node.with_children(*node.children[:-1], variance)
    return None


def _tight_entrywise(node: Node) -> Node | None:
    """W^T a \\odot b"""
    at = node.text.find(" o") + 1 if node.kind == "product" else 0
    if not at:
        return None
    pair = Node("product", "o", node.children[at : at + 2], bracketed=True)
    factors = (*node.children[:at], pair, *node.children[at + 2 :])
    return _product_of(factors, node.text[:at] + node.text[at + 1 :])


def _entrywise_dot(node: Node) -> Node | None:
    """a \\cdot b"""
    dotted = node.kind == "product" and "." in node.text
    return replace(node, text=node.text.replace(".", "o")) if dotted else None


def _row_as_column(node: Node) -> Node | None:
    """W_{k,:}"""
    is_row = node.kind == "symbol" and len(node.children) == 2 and node[1].text == ":"
    return node.with_children(node[0]) if is_row else None


def _upper_index(node: Node) -> Node | None:
    """x^i"""
    raised = node.kind == "power" and node[0].kind == "symbol" and node[1].is_plain_symbol
    return node[0].with_children(node[1], *node[0].children) if raised else None
