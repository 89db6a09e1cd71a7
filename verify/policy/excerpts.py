"""A link as it reads in smaller and smaller stretches of its note."""

from __future__ import annotations

from collections.abc import Iterator

from verify.context.excerpts import excerpt, spans_around
from verify.context.facts import Span
from verify.context.reading import read
from verify.policy.note import AnyLink, Note


class Excerpts:
    """They lack what was said elsewhere, and so also what has gone stale or was misread there."""

    def __init__(self, note: Note) -> None:
        self._whole, self._notes = note, dict[Span, Note]()

    def of(self, link: AnyLink) -> Iterator[tuple[Note, AnyLink]]:
        reading = self._whole.reading
        for span in spans_around(link.parsed.entry, reading.contents, reading.context.outline):
            if span not in self._notes:
                shorter = read(excerpt(reading.contents, span), infer=True)
                self._notes[span] = Note(shorter, self._whole.options)
            note = self._notes[span]
            yield from ((note, own) for own in note.links_where(link.at.__eq__))
