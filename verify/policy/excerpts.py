"""A link as it reads in smaller and smaller stretches of its note."""

from __future__ import annotations

from collections.abc import Iterator

from verify.context.excerpts import spans_around
from verify.context.facts import Span
from verify.context.reading import read_excerpt
from verify.policy.note import AnyLink, Note
from verify.syntax.tree import Call


class Excerpts:
    """They lack what was said elsewhere, and so also what has gone stale or was misread there."""

    def __init__(self, note: Note) -> None:
        self._whole, self._notes = note, dict[Span, Note]()

    def of(self, link: AnyLink) -> Iterator[tuple[Note, AnyLink]]:
        reading = self._whole.reading
        for span in spans_around(link.parsed.entry, reading.contents, reading.context.outline):
            if span not in self._notes:
                shorter = read_excerpt(reading, span)
                self._notes[span] = Note(shorter, self._whole.options, self._whole)
            note = self._notes[span]
            for own in note.links_where(link.at.__eq__):
                if _called(link) <= _called(own):  # else f(a + b) would be f a + f b
                    yield note, own

    def remark_on(self, note: Note) -> str:
        """What a verdict must say of the excerpt that gave it. Nothing, for the whole note."""
        source = self._whole.source
        for start, end in (span for span, own in self._notes.items() if own is note):
            start += len(text := source.text[start:end]) - len(text.lstrip())
            return f"the note was read only from line {source.place(start).line} on for this link"
        return ""


def _called(link: AnyLink) -> set[str]:
    return {call.function.name for side in link.written for call in side.find(Call)}
