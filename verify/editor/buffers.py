"""What is known of one version of a buffer, and where each thing stands in it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from lsprotocol import types
from pygls.workspace import PositionCodec

from verify.policy.checking import completed
from verify.policy.note import Note
from verify.policy.results import LinkResult, NoteResult
from verify.source.files import Place


@dataclass
class Buffer:
    uri: str
    version: int | None
    text: str  # with \n at the end of each line
    codec: PositionCodec
    note: Note | None
    opened: NoteResult  # with no verdicts
    found: dict[int, LinkResult] = field(default_factory=dict)
    waiting: frozenset[int] = frozenset()  # the links that are still to be checked

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def result(self) -> NoteResult:
        """So far. A `wrong` marker is answered only when all its links have been."""
        if not self.note:
            return self.opened
        result = completed(self.note, self.opened, dict(self.found))
        if self.waiting:
            result.claims = [link for link in result.claims if link.at in self.found]
        return result

    def owns(self, place: Place) -> bool:
        return place.path == self.opened.path

    def position(self, place: Place) -> types.Position:
        line = min(place.line, len(self.lines)) - 1
        column = min(place.column - 1, len(self.lines[line]))
        return types.Position(line, self.codec.client_num_units(self.lines[line][:column]))

    def range(self, start: int, end: int) -> types.Range:
        assert self.opened.source
        return types.Range(*(self.position(self.opened.source.place(at)) for at in (start, end)))

    def links_in(self, asked: types.Range) -> Iterator[LinkResult]:
        """Those with a side there. First the one whose sign is nearest before its start."""
        own = (link for link in list(self.found.values()) if link.spans and self.owns(link.place))
        for link in sorted(own, key=lambda link: self._distance(link, asked.start)):
            assert link.spans
            extent = self.range(link.spans[0][0], link.spans[1][1])
            if extent.start <= asked.end and asked.start <= extent.end:
                yield link

    def _distance(self, link: LinkResult, cursor: types.Position) -> tuple[bool, int]:
        after = self.position(link.place) > cursor
        return after, link.at if after else -link.at


@dataclass(frozen=True)
class Change:
    """The lines at the top and at the bottom that two versions share."""

    top: int
    bottom: int
    before: int  # the number of lines
    after: int

    @classmethod
    def between(cls, old: list[str], new: list[str]) -> Change:
        top = _shared(old, new)
        return cls(top, _shared(old[top:][::-1], new[top:][::-1]), len(old), len(new))

    def moved(self, line: int) -> int | None:
        """Where a line has gone, counting from 0. None if it was edited."""
        if line < self.top:
            return line
        return line + self.after - self.before if line >= self.before - self.bottom else None

    def distance(self, line: int) -> int:
        return max(self.top - line, line - (self.after - self.bottom - 1), 0)


def _shared(one: list[str], other: list[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))
