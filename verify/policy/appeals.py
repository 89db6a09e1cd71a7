"""A step that appeals to a fact from outside it, such as a lemma or a constraint.

A term that such a step drops or replaces may be just what the fact is used for.
"""

from __future__ import annotations

import re

from verify.context.facts import Span
from verify.context.labels import cited_in
from verify.conventions.phrases import KINDS
from verify.conventions.words import Cue, cue_at, words_in
from verify.policy.note import Note, PlacedLink
from verify.policy.reasons import leading_words
from verify.syntax.tree import Derivative
from verify.syntax.trees import free_names

_A_REMARK = 120  # characters after a display
_A_PAIR = 2  # of links. In a longer chain, a citation may be for any step
_FULL_STOP = re.compile(r"\w\s*[.。](?!\w)")
_VALUED = re.compile(r"\\cancelto\b|\}\s*[_^]\s*\{?\s*(=|\\to\b)|\\underbrace\b.*\}_\{?[01]\b")
_MARKED = re.compile(r"\\(overset|stackrel|underset)\b")
_ROW_END = re.compile(r"\\\\|\\end\b|$")


def appeal(note: Note, placed: PlacedLink) -> Span | None:
    """The equation, the mark or the words that make it."""
    after = _remark_after(note, placed)
    given = _equation_used(note, placed, range(*after)) or _equation_put_in(note, placed)
    if given or (_rests_on_what_was_read(placed) and not note.is_hard_to_follow):
        return given
    return _mark(note, placed) or _words(note, placed, after)


def _mark(note: Note, placed: PlacedLink) -> Span | None:
    """On its sign, or under a part of its left side."""
    text, parsed, (left, right) = note.source.text, placed.parsed, placed.written
    if _MARKED.search(text, left.end, placed.at):
        return left.end, right.start
    starts = [parsed.entry.passage.start, *(sign.start for sign in parsed.relations)]
    is_valued = _VALUED.search(text, starts[placed.position], placed.at)
    return (left.start, left.end) if is_valued else None


def _words(note: Note, placed: PlacedLink, after: Span) -> Span | None:
    text, prose = note.source.text, note.reading.contents.document.prose
    start, end = placed.written[1].end, placed.parsed.entry.passage.end
    row = start, found.start() if (found := _ROW_END.search(text, start, end)) else end
    if r"\text" in text[slice(*row)] and cited_in(text[slice(*row)]):
        return row
    before = leading_words(note, placed)
    is_short = not placed.link.definitions and len(placed.parsed.signs) <= _A_PAIR
    if is_short and cited_in(text[slice(*before)]):
        return before
    return _said(prose, *before) or _said(text, *row) or _said(prose, *after)


def _rests_on_what_was_read(placed: PlacedLink) -> bool:
    """Then "the constraint" of a short note is, as a rule, that one."""
    link, statement = placed.link, placed.statement
    is_narrowed = any(v.space.traits - KINDS for v in link.variables if not v.space.is_index)
    return bool(link.definitions or statement.equations or statement.conditions or is_narrowed)


def _remark_after(note: Note, placed: PlacedLink) -> Span:
    """The words up to the next full stop, unless they lead to another display."""
    document, start = note.reading.contents.document, placed.parsed.entry.passage.outer[1]
    stop = _FULL_STOP.search(document.prose, start, start + _A_REMARK)
    end = stop.end() if stop else start + _A_REMARK
    leads_on = any(p.kind == "display" and start <= p.start < end for p in document.passages)
    return start, start if leads_on else end


def _equation_used(note: Note, placed: PlacedLink, after: range) -> Span | None:
    """As in "here we used x + y = 1"."""
    unknown = {variable.name for variable in placed.link.variables}
    for parsed in note.reading.statements:
        is_an_equation = parsed.is_inline and parsed.signs == ("=",)
        if parsed.start in after and is_an_equation and parsed.clause.says(Cue.USING):
            names = {name for side in parsed.sides for name in free_names(side)}
            if names and names <= unknown:
                return parsed.entry.span
    return None


def _equation_put_in(note: Note, placed: PlacedLink) -> Span | None:
    """A derivative that a recent equation gives is gone from the link's right side."""
    left, right = placed.written
    gone = set(left.find(Derivative)) - set(right.find(Derivative)) - {left}
    giving = (parsed for parsed in note.recent(placed) if not gone.isdisjoint(parsed.sides))
    return next((parsed.entry.span for parsed in giving), None)


def _said(text: str, start: int, end: int) -> Span | None:
    words = words_in(text, start, end)
    texts = [word for word, _, _ in words]
    for at, (_, first, _) in enumerate(words):
        if length := cue_at(texts, at, Cue.APPEALING):
            return first, words[at + length - 1][2]
    return None
