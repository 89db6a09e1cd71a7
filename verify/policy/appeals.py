"""A step that appeals to a fact from outside it, such as a lemma or a constraint.

A term that such a step drops or replaces may be just what the fact is used for.
"""

from __future__ import annotations

import re

from verify.context.facts import Span
from verify.context.labels import cited_in
from verify.conventions.words import Cue, cue_at, words_in
from verify.policy.note import Note, PlacedLink
from verify.policy.reasons import leading_words
from verify.syntax.tree import Derivative
from verify.syntax.trees import free_names

_A_REMARK = 120  # characters after a display
_RECENT = 6  # statements
_VALUED = re.compile(r"\\cancelto\b|\}\s*[_^]\s*\{?\s*(=|\\to\b)|\\underbrace\b.*\}_\{?[01]\b")
_MARKED = re.compile(r"\\(overset|stackrel|underset)\b")
_ROW_END = re.compile(r"\\\\|\\end\b|$")


def appeal(note: Note, placed: PlacedLink) -> Span | None:
    """The words or the mark that make it."""
    document, (left, right) = note.reading.contents.document, placed.written
    text, passage = document.source.text, placed.parsed.entry.passage
    if _MARKED.search(text, left.end, placed.at):
        return left.end, right.start
    if _VALUED.search(text, passage.start if not placed.position else _sign(placed), placed.at):
        return left.start, left.end
    row_end = _ROW_END.search(text, right.end, passage.end)
    row = right.end, row_end.start() if row_end else passage.end
    if r"\text" in text[slice(*row)] and cited_in(text[slice(*row)]):
        return row
    start, end = leading_words(note, placed)
    if not placed.link.definitions and len(placed.parsed.signs) <= 2 and cited_in(text[start:end]):
        return start, end
    after = passage.outer[1], passage.outer[1] + _A_REMARK
    said = _said(document.prose, start, end) or _said(text, *row) or _said(document.prose, *after)
    return said or _equation_used(note, placed, range(*after)) or _equation_put_in(note, placed)


def _equation_used(note: Note, placed: PlacedLink, after: range) -> Span | None:
    """As in "here we used x + y = 1"."""
    unknown = {variable.name for variable in placed.link.variables}
    for parsed in note.reading.statements:
        if parsed.start in after and parsed.is_inline and parsed.clause.says(Cue.USING):
            names = {name for side in parsed.sides for name in free_names(side)}
            if names and names <= unknown:
                return parsed.entry.span
    return None


def _equation_put_in(note: Note, placed: PlacedLink) -> Span | None:
    """A derivative that a recent equation gives is gone from the link's right side."""
    left, right = placed.written
    gone = set(left.find(Derivative)) - set(right.find(Derivative)) - {left}
    earlier = [parsed for parsed in note.reading.statements if parsed.start < placed.parsed.start]
    giving = (parsed for parsed in earlier[-_RECENT:] if not gone.isdisjoint(parsed.sides))
    return next((parsed.entry.span for parsed in giving), None)


def _sign(placed: PlacedLink) -> int:
    """Where the one before it stands."""
    return placed.parsed.relations[placed.position - 1].start


def _said(text: str, start: int, end: int) -> Span | None:
    words = words_in(text, start, end)
    texts = [word for word, _, _ in words]
    for at, (_, first, _) in enumerate(words):
        if length := cue_at(texts, at, Cue.APPEALING):
            return first, words[at + length - 1][2]
    return None
