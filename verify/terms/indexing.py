"""Subscripts: each index takes its range from its axes, and must stay inside them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from verify.claim import MOST_COUNT
from verify.context.sizes import Range, Size
from verify.problems import Misfit, Unreadable
from verify.syntax.printing import latex
from verify.syntax.tree import Node
from verify.terms.graph import Graph, Term
from verify.terms.operations import Compare, Entry, Op


def open_range() -> Range:
    return Range(Size.unknown(), Size.unknown())


class Indexing:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._pending: list[tuple[Term, Range, Node]] = []
        self._compared: list[tuple[Range, Range]] = []
        self.open: set[Term] = set()  # indices that no declaration or limit gave a range
        self.least: dict[str, int] = {}  # x_2 needs its axis to have two entries
        self.inside: dict[Term, Term] = {}  # x_{i+1} holds the free index i back from its end

    def new_index(self, name: str, declared: Range | None) -> Term:
        index = self._graph.bound(name, range=declared or open_range())
        self.open |= set() if declared else {index}
        return index

    def is_known(self, span: Range) -> bool:
        return all(self._graph.sizes.resolve(end).is_known for end in (span.first, span.last))

    def entry(self, array: Term, indices: Sequence[tuple[Term | None, Node]]) -> Term:
        """An index of None keeps its whole axis."""
        if len(indices) > len(array.shape):
            raise Misfit(
                f"this has {len(indices)} subscript{'s' * (len(indices) > 1)}, but is "
                f"{self._graph.describe(array)}"
            )
        axis = 0
        for index, node in indices:
            if index is None:
                axis += 1
                continue
            starts = (*array.starts, *[1] * len(array.shape))[: len(array.shape)]
            self.fit(index, Range(Size(starts[axis]), array.shape[axis] + (starts[axis] - 1)), node)
            shape = array.shape[:axis] + array.shape[axis + 1 :]
            array = self._graph.make(
                Entry(axis, starts[axis]),
                array,
                index,
                shape=shape,
                range=array.range,
                starts=starts[:axis] + starts[axis + 1 :],
            )
        return array

    def compared(self, a: Term, b: Term) -> None:
        if a.range and b.range and not (a.whole or b.whole):
            self._compared.append((a.range, b.range))

    def fit(self, index: Term, axis: Range, node: Node) -> None:
        if not index.range or index.shape:
            raise Unreadable(f"the subscript {latex(node)} is not a whole number", node.start)
        sizes = self._graph.sizes
        if index in self.open:
            same = sizes.agree(index.range.first, axis.first)
            if not (same and sizes.agree(index.range.last, axis.last)):
                raise Unreadable(
                    f"{latex(node)} runs {self._words(index.range)} on one axis, and "
                    f"{self._words(axis)} here",
                    node.start,
                )
            return
        spans_axis = index.op is not Op.ADD and (not index.whole or index.whole.parts)
        if spans_axis and not sizes.resolve(axis.last - index.range.last).is_known:
            sizes.reach(axis.last, index.range.last)
        self._pending.append((index, axis, node))

    def settle(self, free: Iterable[Term]) -> None:
        """Check the subscripts seen so far, now that the ranges are as known as they will be."""
        sizes, pending, self._pending = self._graph.sizes, self._pending, []
        for a, b in self._compared:
            if not (self.is_known(a) and self.is_known(b)):
                sizes.agree(a.first, b.first)
                sizes.agree(a.last, b.last)
        free_bits = sum(index.bit for index in free)
        for index, axis, node in pending:
            assert index.range
            margins = (index.range.first - axis.first, axis.last - index.range.last)
            if not index.unbound & free_bits:
                sizes.lengthen(axis.last, index.range.last)
            if all(self.allows(sizes.resolve(margin)) for margin in margins):
                continue
            unsure = [m for m in map(sizes.resolve, margins) if not self.allows(m)]
            if all(any(k > 0 for _, k in margin.parts) for margin in unsure):
                # a_i is among a_0, ..., a_n only for those sizes at which i is at most n.
                whole = self._graph.whole
                tests = (self._graph.make(Compare(r"\le"), whole(0), whole(m)) for m in unsure)
                if index.whole or index.op is Op.ADD:
                    self.inside[index] = self._graph.make(Op.ALL, *tests)
                    continue
            # The steps of a recurrence may start later than the index that counts them.
            may_leave = index.op is Op.ADD or self.allows(sizes.resolve(margins[1]))
            if not may_leave or not index.unbound or index.unbound & ~free_bits:
                if sizes.resolve(index.range.last).constant >= MOST_COUNT // 2:
                    raise Unreadable("the terms of this series have no formula", node.start)
                runs = "is" if index.whole else "runs"
                raise Unreadable(
                    f"the subscript {latex(node)} {runs} {self._words(index.range)}, but its axis "
                    f"runs {self._words(axis)}",
                    node.start,
                )
            make, ends = (
                self._graph.make,
                (self._graph.whole(axis.first), self._graph.whole(axis.last)),
            )
            low, high = (
                make(Compare(r"\le"), ends[0], index),
                make(Compare(r"\le"), index, ends[1]),
            )
            self.inside[index] = make(Op.ALL, low, high)

    def take_back(self, member: Term) -> bool:
        """Whether some subscript in a member of a family leaves its axis, as t - 1 may at t = 1."""
        resolve = self._graph.sizes.resolve
        own = [entry for entry in self._pending if entry[0].op is Op.ADD and member in entry[0]]
        margins = (
            resolve(margin)
            for index, axis, _ in own
            if index.range
            for margin in (index.range.first - axis.first, axis.last - index.range.last)
        )
        leaves = any(not margin.parts and margin.constant < 0 for margin in margins)
        if leaves:
            self._pending = [entry for entry in self._pending if entry not in own]
        return leaves

    def allows(self, margin: Size) -> bool:
        """Whether the margin is never negative, or is not from some size on."""
        if not margin.is_known:
            return True
        if any(factor < 0 for _, factor in margin.parts):
            return False
        short = -margin.at(dict.fromkeys(margin.names, 1))
        if short > 0 and margin.parts and short < 16:
            name = margin.names[0]
            self.least[name] = max(self.least.get(name, 1), 1 + short)
            return True
        return short <= 0

    def _words(self, span: Range) -> str:
        first, last = (self._graph.sizes.resolve(end) for end in (span.first, span.last))
        return str(first) if first == last else f"from {first} to {last}"
