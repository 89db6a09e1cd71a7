"""Expand `a_1 + \\dots + a_n` and `(x_1, \\dots, x_n)` into the pattern that they stand for."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from verify.notation.problems import Unreadable
from verify.notation.syntax.tree import Node, free_names

# (the entry, the counter's first value as a relation, its last value) -> the node for them all
Gather = Callable[[Node, Node, Node], Node]


def expand(entries: Sequence[Node], gather: Gather) -> list[Node]:
    """The entries, with each ellipsis and the neighbours that follow its pattern made one."""
    entries = list(entries)
    while (at := next((i for i, e in enumerate(entries) if _is_dots(e)), None)) is not None:
        dots = entries[at]
        if not 0 < at < len(entries) - 1:
            raise Unreadable(
                "an ellipsis needs an entry before it and a last one after", dots.start
            )
        first, last = at - 1, at + 1
        counter = _fresh(entries)
        ends: list[tuple[Node, Node]] = []
        template = _generalise(entries[first], entries[last], counter, ends)
        if template is None or len(set(ends)) != 1 or not ends[0][0].text.isdigit():
            raise Unreadable(
                "the entries around this ellipsis do not differ in just one counter", dots.start
            )
        low, high = int(ends[0][0].text), ends[0][1]
        while first and (earlier := _counter_in(entries[first - 1], template, counter)):
            if earlier != Node("number", str(low - 1)):
                raise Unreadable("the counter of this ellipsis does not step by one", dots.start)
            first, low = first - 1, low - 1
        if last + 1 < len(entries) and (later := _counter_in(entries[last + 1], template, counter)):
            one = Node("negate", "", (Node("number", "1"),))
            if high == Node("add", "", (later, one)):
                last, high = last + 1, later
        start = Node("relation", "=", (counter, Node("number", str(low))), dots.start, dots.end)
        made = gather(template, start, high)
        span = entries[first].start, entries[last].end
        entries[first : last + 1] = [Node(made.kind, made.text, made.children, *span)]
    return entries


def _is_dots(entry: Node) -> bool:
    inside = entry.children if entry.kind == "row" else ()
    return entry.kind == "dots" or (bool(inside) and all(e.kind == "dots" for e in inside))


def _fresh(entries: Sequence[Node]) -> Node:
    used = {node.text for entry in entries for node in entry.walk()}
    name = r"\iota"
    while name in used | free_names(entries[0]):
        name += "'"
    return Node("symbol", name, (), entries[0].start, entries[0].end)


def _counter_in(entry: Node, template: Node, counter: Node) -> Node | None:
    ends: list[tuple[Node, Node]] = []
    if _generalise(template, entry, counter, ends) is None or len(set(ends)) != 1:
        return None
    return ends[0][1] if ends[0][0] == counter else None


def _generalise(a: Node, b: Node, counter: Node, ends: list[tuple[Node, Node]]) -> Node | None:
    """The tree that both fit, with the counter where they differ. `ends` gets the differences."""
    if a == b:
        return a
    if a.kind == "number" or a == counter:
        ends.append((a, b))
        return counter
    if a.kind == b.kind == "symbol" and len(a.children) != len(b.children):
        a, b = _digits_apart(a), _digits_apart(b)
    if a.kind == b.kind == "run" and a[1] == b[1] and a[2] == b[2]:
        inner = _generalise(a[0], b[0], counter, ends)
        return inner and a.with_children(inner, a[1], a[2])
    if (a.kind, a.text, len(a.children)) != (b.kind, b.text, len(b.children)):
        return None
    children = [
        _generalise(x, y, counter, ends) for x, y in zip(a.children, b.children, strict=True)
    ]
    known = [child for child in children if child is not None]
    return a.with_children(*known) if len(known) == len(children) else None


def _digits_apart(symbol: Node) -> Node:
    """x_{11}, beside x_{1n}, has two indices."""
    indices = [
        part
        for index in symbol.children
        for part in ([Node("number", d) for d in index.text] if index.text.isdigit() else [index])
    ]
    return symbol.with_children(*indices)
