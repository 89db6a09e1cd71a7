"""Expand `a_1 + \\dots + a_n` and `(x_1, \\dots, x_n)` into the pattern that they stand for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from verify.problems import Unreadable
from verify.syntax.tree import (
    MINUS_ONE,
    ZERO,
    Add,
    Dots,
    Negate,
    Node,
    Number,
    Product,
    Row,
    Run,
    Symbol,
)
from verify.syntax.trees import whole_number

_LATEST_START = 2  # of a count, of which only the first and the last number are shown
_Ends = list[tuple[Node, Node]]


def expand(entries: Sequence[Node], gather: Callable[[Run], Node] | None = None) -> list[Node]:
    """The entries, with each ellipsis and the neighbours that follow its pattern made one.

    `gather` sums or multiplies a run. Its counter may then fall, as in n (n - 1) ... 1.
    """
    try:
        return _expand(entries, gather or (lambda run: run))
    except Unreadable as problem:
        if gather is None:
            raise
        if _may_fall_faster(entries):
            raise
        try:
            return _expand(entries[::-1], gather)[::-1]
        except Unreadable:
            raise problem from None


def _expand(entries: Sequence[Node], gather: Callable[[Run], Node]) -> list[Node]:
    entries = list(entries)
    while (at := next((i for i, e in enumerate(entries) if _is_dots(e)), None)) is not None:
        dots = entries[at]
        if not 0 < at < len(entries) - 1:
            raise Unreadable(
                "an ellipsis needs an entry before it and a last one after", dots.start
            )
        first, last = at - 1, at + 1
        counter = _fresh(entries)
        ends: _Ends = []
        template = _generalise(entries[first], entries[last], counter, ends)
        if template is None or len(set(ends)) != 1:
            raise Unreadable(
                "the entries around this ellipsis do not differ in just one counter", dots.start
            )
        (start, high), low = ends[0], whole_number(ends[0][0])
        while (
            low is not None
            and first
            and (earlier := _counter_in(entries[first - 1], template, counter))
        ):
            if earlier != Number(str(low - 1)):
                raise Unreadable("the counter of this ellipsis does not step by one", dots.start)
            first, low, start = first - 1, low - 1, earlier
        later = _counter_in(entries[last + 1], template, counter) if entries[last + 1 :] else None
        if later and high == Add((later, MINUS_ONE)):
            last, high = last + 1, later
        elif (after := whole_number(later)) and (end := whole_number(high)) and after > end + 1:
            raise Unreadable("the counter of this ellipsis does not step by one", dots.start)
        if _may_be_data(template, counter, low, high, has_a_step=last - first > 2):
            raise Unreadable("the numbers around this ellipsis may be data", dots.start)
        made = gather(Run(template, counter, start, high))
        edges = (entries[first], entries[last])
        entries[first : last + 1] = [
            replace(made, start=min(e.start for e in edges), end=max(e.end for e in edges))
        ]
    return entries


def _may_be_data(
    template: Node, counter: Symbol, low: int | None, high: Node, has_a_step: bool
) -> bool:
    """(65 - 64.4)^2 + \\dots + (58 - 64.4)^2 does not count from one to the other."""
    end = whole_number(high)
    if low is None or end is None or set(template.find(Symbol)) != {counter}:
        return False
    return end < low or (low > _LATEST_START and not has_a_step)


def _may_fall_faster(entries: Sequence[Node]) -> bool:
    """The terms of 2n + n + \\dots + 1 are halved."""
    return any(
        _is_dots(dots) and isinstance(first, Product) and second in first.factors
        for first, second, dots in zip(entries, entries[1:], entries[2:], strict=False)
    )


def _is_dots(entry: Node) -> bool:
    inside = entry.entries if isinstance(entry, Row) else (entry,)
    return all(isinstance(part, Dots) for part in inside)


def _fresh(entries: Sequence[Node]) -> Symbol:
    used = {symbol.name for entry in entries for symbol in entry.find(Symbol)}
    name = r"\iota"
    while name in used:
        name += "'"
    return Symbol(name).at(entries[0])


def _counter_in(entry: Node, template: Node, counter: Symbol) -> Node | None:
    ends: _Ends = []
    if _generalise(template, entry, counter, ends) is None or len(set(ends)) != 1:
        return None
    return ends[0][1] if ends[0][0] == counter else None


def _generalise(a: Node, b: Node, counter: Symbol, ends: _Ends) -> Node | None:
    """The tree that both fit, with the counter where they differ. `ends` gets the differences."""
    if a == b:
        return a
    if isinstance(a, Number) or a == counter:
        ends.append((a, b))
        return counter
    if stepped := _from_one_base(a, b, counter, ends):
        return stepped
    if isinstance(a, Symbol) and isinstance(b, Symbol) and len(a.indices) != len(b.indices):
        a, b = _digits_apart(a), _digits_apart(b)
    if a.mapped(lambda _: ZERO) != b.mapped(lambda _: ZERO):
        return None
    pairs = zip(a.children, b.children, strict=True)
    children = [_generalise(x, y, counter, ends) for x, y in pairs]
    known = iter([child for child in children if child])
    return None if None in children else a.mapped(lambda _: next(known))


def _from_one_base(a: Node, b: Node, counter: Symbol, ends: _Ends) -> Node | None:
    """n - 2 and n - k + 1, whose counter runs from 2 to k - 1."""
    if not isinstance(a, Add) or not isinstance(b, Add):
        return None
    *base, step = a.terms
    rest, falls = b.terms[len(base) :], isinstance(step, Negate)
    first = step.operand if isinstance(step, Negate) else step
    if (
        b.terms[: len(base)] != tuple(base)
        or not rest
        or not (isinstance(first, Number) or first == counter)
    ):
        return None
    if falls:
        rest = tuple(t.operand if isinstance(t, Negate) else Negate(t) for t in rest)
    ends.append((first, rest[0] if len(rest) == 1 else Add(rest)))
    return replace(a, terms=(*base, Negate(counter) if falls else counter))


def _digits_apart(symbol: Symbol) -> Symbol:
    """x_{11}, beside x_{1n}, has two indices."""
    indices = [
        part
        for index in symbol.indices
        for part in (map(Number, index.digits) if isinstance(index, Number) else [index])
    ]
    return replace(symbol, indices=tuple(indices))
