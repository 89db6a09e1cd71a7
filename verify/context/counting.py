"""Which letters are indices, over what they run, and which letters are sizes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from verify.context.mentions import Mention
from verify.context.outline import Outline
from verify.context.sizes import ONE, Range, Size, size_name, size_of
from verify.conventions.letters import Custom, is_a, looks_like
from verify.conventions.phrases import Trait
from verify.problems import Unreadable
from verify.syntax.lexicon import IDENTITIES, ONES
from verify.syntax.limits import LIMIT
from verify.syntax.tree import (
    MINUS_ONE,
    ZERO,
    Add,
    Derivative,
    Infinity,
    Node,
    Number,
    Over,
    Power,
    Product,
    Run,
    Set,
    Symbol,
)
from verify.syntax.trees import (
    bound_by,
    is_constant,
    is_plain,
    is_relation,
    name_of,
    subscripts_of,
    whole_number,
)

_LAST_EXCEPTION = 2


class _Counts(NamedTuple):
    at: int
    values: Range | None  # None for a sum with no limits
    declared: bool = False


class Counting:
    """A use of a letter is seen in its own section, and in later ones until another hides it."""

    def __init__(
        self,
        outline: Outline,
        mentions: Sequence[Mention],
        trees: Sequence[Node],
        heads: Sequence[tuple[Symbol, Node]],
    ) -> None:
        self._outline = outline
        self._counts: dict[str, list[_Counts]] = defaultdict(list)
        self._sizes: dict[str, list[int]] = defaultdict(list)
        self._values: dict[str, list[tuple[int, bool]]] = defaultdict(list)  # and if it is an array
        self._in_comments: set[int] = {m.at for m in mentions if m.in_comment}
        self._seen: dict[int, frozenset[str]] = {}
        # Names that stand somewhere with a subscript such as n + 1.
        self.shifted = {
            symbol.name
            for tree in trees
            for symbol in tree.find(Symbol)
            if any(isinstance(index, Add | Product) for index in subscripts_of(symbol))
        }
        named = (head for head, _ in heads if not _is_a_later_member(head))
        introduced = {*named, *(m.symbol for m in mentions)}
        # Names that stand somewhere with a subscript with which nothing introduces them.
        self.substituted = {
            symbol.name
            for tree in trees
            for symbol in tree.find(Symbol)
            if len(symbol.indices) == 1 and symbol not in introduced
        }
        for mention in mentions:
            if mention.symbol:
                self._note(mention, mention.symbol)
        for head, body in heads:
            if is_plain(head) and not is_constant(body):
                self._values[head.name].append((head.start, True))
        limits = [
            (node.start, *pair) for tree in trees for node in tree.walk() for pair in _limits(node)
        ]
        limits += _last_steps(trees)
        self._by_members = {
            name_of(variable)
            for tree in trees
            for node in tree.find(Derivative)
            for variable in node.variables
            if subscripts_of(variable)
        }
        for tree in trees:
            sums = (node for node in tree.find(Over) if node.operator != LIMIT)
            bound = {
                symbol.name
                for node in sums
                for symbol in bound_by(node)
                if node.operator in ("sum", "prod")
                or is_a(symbol.name, Custom.MAY_COUNT)
                or not looks_like(symbol.name, Custom.PARAMETER)
            }
            for name in bound:
                self._counts[name].append(_Counts(tree.start, None))
        stepped = {
            (s.name, i) for _, body in heads for s in body.find(Symbol) for i in subscripts_of(s)
        }
        for head, _ in heads:  # h_t is defined, and h_{t-1} is used to define something
            for step in filter(is_plain, subscripts_of(head)[:1]):
                if (head.name, Add((step, MINUS_ONE))) in stepped:
                    self._counts[step.name].append(_Counts(head.start, None))
        for at, _, span in limits:
            for name in span.last.names:
                if not self._is_index(name, at) and not self._is_array(name, at):
                    self._sizes[name].append(at)
        for at, letter, span in limits:
            if (
                letter
                and not span.first.parts
                and all(n in self.sizes(at) for n in span.last.names)
            ):
                self._counts[letter].append(_Counts(at, span))
        self._seen.clear()

    def _note(self, mention: Mention, symbol: Symbol) -> None:
        space, at = mention.space, mention.at
        ends = (space.values.first, space.values.last) if space.values else ()
        axes = [axis for part in (space, *(space.parameters or ())) for axis in part.shape or ()]
        for name in (name for size in (*axes, *ends) for name in size.names):
            self._sizes[name].append(at)
        whole = Trait.WHOLE in space.traits and not space.rank and not space.values
        if (
            whole
            and (space.least_whole or 0) >= 1
            and not (symbol.indices or mention.space.high.value < 1e9)
        ):
            self._sizes[size_name(symbol)].append(at)
        elif is_plain(symbol) and space.is_index:
            self._counts[symbol.name].append(_Counts(at, space.values, True))
        elif is_plain(symbol) and (space.rank is not None or space.is_narrow) and not whole:
            self._values[symbol.name].append((at, bool(space.rank)))

    def is_seen(self, place: int, at: int) -> bool:
        return place < self._outline.end(at) or place in self._in_comments

    def _latest(self, places: Sequence[int], at: int) -> int:
        """The section of the last of the places that is seen from here, or -1."""
        here = self._outline.section(at)
        seen = (self._outline.section(p) for p in places if self.is_seen(p, at))
        return max((section if section <= here else 0 for section in seen), default=-1)

    def _is_array(self, name: str, at: int) -> bool:
        here = self._outline.section(at)
        return any(array and self._outline.section(p) == here for p, array in self._values[name])

    def _is_index(self, name: str, at: int) -> bool:
        counts = self._counts.get(name, ())
        valued = self._latest([p for p, _ in self._values.get(name, ())], at)
        declared = self._latest([c.at for c in counts if c.declared], at)
        counted = self._latest([c.at for c in counts], at)
        sized = self._latest(self._sizes.get(name, ()), at)
        return counted >= max(sized, 0) and (counted > valued or declared >= valued >= 0)

    def is_unrolled(self, name: str) -> bool:
        """Whether x_{t+1} = ... is a layer of a network, and no single step of an algorithm."""
        return bool(self._by_members & self.shifted) or name in self._by_members

    def is_index(self, node: Node, at: int) -> bool:
        return is_plain(node) and self._is_index(node.name, at)

    def ever_counts(self, node: Node, at: int) -> bool:
        """A family may be declared sections before anything sums over its index."""
        if not is_plain(node) or node.name not in self._counts:
            return False
        valued = self._latest([p for p, _ in self._values.get(node.name, ())], at)
        return valued < 0 or self._is_index(node.name, at)

    def sizes(self, at: int) -> frozenset[str]:
        section = self._outline.section(at)
        if section not in self._seen:
            self._seen[section] = frozenset(
                name
                for name, places in self._sizes.items()
                if self._latest(places, at)
                >= max(self._latest([p for p, _ in self._values.get(name, ())], at), 0)
                and self._latest(places, at)
                >= self._latest([c.at for c in self._counts.get(name, ()) if c.declared], at)
            )
        return self._seen[section]

    def sized_since(self, name: str, place: int, at: int) -> bool:
        """Whether a section after `place` has made a size of the name."""
        return self._latest(self._sizes.get(name, ()), at) > self._outline.section(place)

    def range_of(self, letter: str, near: int, at: int) -> Range:
        """That which is declared, or else summed over, nearest to a place."""
        known = [c for c in self._counts.get(letter, ()) if c.values and self.is_seen(c.at, at)]
        section = self._outline.section(near)

        def distance(counts: _Counts) -> tuple[bool, bool, int]:
            apart = (
                self._outline.section(counts.at) != section and counts.at not in self._in_comments
            )
            return (
                (apart and not counts.declared) or counts.at > self._outline.end(near),
                not counts.declared,
                abs(counts.at - near),
            )

        nearest = min(known, key=distance, default=None)
        return nearest.values if nearest and nearest.values else Range(ONE, unbounded(letter))

    def starts_at_zero(self, index: Node, at: int) -> bool:
        section = self._outline.section(at)
        counts = [
            c for c in self._counts.get(name_of(index), ()) if c.values and self.is_seen(c.at, at)
        ]
        near = [c for c in counts if self._outline.section(c.at) == section] or counts[-1:]
        return index == ZERO or any(c.values and c.values.first == Size() for c in near)


def _is_a_later_member(head: Symbol) -> bool:
    """S_{10} = 55 works out a formula for S_n. The first members may be exceptions to it."""
    return any((whole_number(index) or 0) > _LAST_EXCEPTION for index in head.indices)


def unbounded(letter: str) -> Size:
    """The last value of an index for which the note gives none."""
    return Size.named(f"{letter}_max")


def is_unbounded(size: str) -> bool:
    return size.endswith("_max")


def _last_steps(trees: Sequence[Node]) -> list[tuple[int, str, Range]]:
    """Beside a^{(l)} and a^{(l-1)}, a^{(L)} says that l runs up to L."""
    pairs = [(s, i) for tree in trees for s in tree.find(Symbol) for i in subscripts_of(s)[:1]]
    steps = {name_of(index.terms[0]) for _, index in pairs if isinstance(index, Add)}
    stepped = {s.name: index.name for s, index in pairs if is_plain(index) and index.name in steps}
    return [
        (symbol.start, stepped[symbol.name], Range(ONE, Size.named(index.name)))
        for symbol, index in pairs
        if symbol.name in stepped and is_plain(index) and is_a(index.name, Custom.DEPTH)
        if index.name not in steps
    ]


def _limits(node: Node) -> Iterator[tuple[str, Range]]:
    """The ranges that a node's own limits spell out. With no letter, a size is all they give."""
    with suppress(Unreadable):
        match node:
            case Over(upper=upper) if upper and not isinstance(upper, Infinity):
                starts = [limit.operands[1] for limit in node.limits if is_relation(limit, "=")]
                first = size_of(starts[0]) if starts and isinstance(starts[0], Number) else ONE
                letters = [symbol.name for symbol in bound_by(node)[:2]] or [""]
                yield from ((letter, Range(first, size_of(upper))) for letter in letters)
            case Run(_, counter, start, last):
                first = size_of(start) if isinstance(start, Number) else ONE
                yield counter.name, Range(first, size_of(last))
            case Symbol(name, [size]) if name in (*IDENTITIES[:3], ONES[0]):
                yield "", Range(ONE, size_of(size))
            case Power(Symbol(r"\mathbb{R}") | Set(), size):
                yield "", Range(ONE, size_of(size))
