"""A stretch of a note, to be read as if the rest were not there."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from verify.context.entries import Contents, Entry
from verify.context.facts import Span
from verify.context.outline import Outline
from verify.source.passages import Passage
from verify.source.spans import blanked


def spans_around(entry: Entry, contents: Contents, outline: Outline) -> Iterator[Span]:
    """Its section; the words on each side of it, with the display before and without; it alone."""
    document = contents.document
    own = [p.outer for p in document.passages if _overlaps(p, entry.span)]
    alone = own[0][0], own[-1][1]
    section = outline.start(alone[0]), min(outline.end(alone[1]), len(document.prose))
    displays = [p.outer for p in document.passages if p.kind == "display"]
    starts = [max(end, section[0]) for end in (0, 0, *(e for _, e in displays if e <= alone[0]))]
    end = min([section[1], *(start for start, _ in displays if start >= alone[1])])
    seen = [len(contents.formulas)]
    for span in (section, (starts[-2], end), (starts[-1], end), alone):
        if (count := sum(_overlaps(passage, span) for passage in contents.formulas)) not in seen:
            seen.append(count)
            yield span


def excerpt(contents: Contents, span: Span) -> Contents:
    """What the author wrote for us, in comments and markers, holds in every excerpt."""
    document, (start, end) = contents.document, span

    def is_kept(passage: Passage) -> bool:
        return passage.kind == "comment" or _overlaps(passage, span)

    shorter = replace(
        document,
        passages=list(filter(is_kept, document.passages)),
        prose=blanked(document.prose, [(0, start), (end, len(document.prose))]),
        headings=[h for h in document.headings if start <= h.start and h.end <= end],
    )
    return replace(
        contents,
        document=shorter,
        entries=[entry for entry in contents.entries if is_kept(entry.passage)],
        formulas={p: tokens for p, tokens in contents.formulas.items() if is_kept(p)},
        skipped=[],
        problems=[],
    )


def _overlaps(passage: Passage, span: Span) -> bool:
    return passage.outer[0] < span[1] and span[0] < passage.outer[1]
