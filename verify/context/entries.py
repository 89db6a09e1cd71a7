"""The statements of a note in order, and the markers among them."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property

from verify.context.facts import END, Jacobians, Layout, Origin, Scope, Span
from verify.context.spoken import spoken_sign
from verify.conventions.words import Cue, cue_before, plain_words
from verify.problems import Unreadable, contained, limit
from verify.source.passages import Document, Passage, defines
from verify.syntax.labels import labelled, signs_in_labels
from verify.syntax.lexicon import JOINTS, RELATIONS, is_prose
from verify.syntax.macros import Macros
from verify.syntax.reasons import Skip, Skipped
from verify.syntax.spelling import respell
from verify.syntax.statements import Statement, statements
from verify.syntax.tokens import Token

_MARKER = re.compile(
    r"(skip|wrong)(?:\s+lines?\s+(\d{1,9})(?:\s*-\s*(\d{1,9}))?)?\s*([:(].*)?", re.IGNORECASE
)
_LAYOUT = re.compile(r"layout\s*[:：]\s*(numerator|denominator|mixed)\s*", re.IGNORECASE)
_NO_NAMES = (Cue.CONCLUDING, Cue.CONTINUING, Cue.PREPOSITION, Cue.JOINING, Cue.FILLER)
_MOST_IN_A_LEAD = 6  # words, as in "and so the last line is", past which they have a subject
_A_CUE = 20  # characters
_MOST_BETWEEN = 60  # statements between a chain and the formula that continues it
Speller = Callable[[Sequence[Token]], list[Token]]


@dataclass(frozen=True, eq=False)
class Entry:
    statement: Statement
    passage: Passage
    spellers: tuple[Speller, ...] = ()  # which an edit of it must go through too

    @property
    def start(self) -> int:
        return self.statement.tokens[0].start

    def with_tokens(self, tokens: list[Token]) -> Entry:
        if tokens == self.statement.tokens:
            return self
        return replace(self, statement=replace(self.statement, tokens=tokens))

    def respelled(self, speller: Speller) -> Entry:
        changed = self.with_tokens(speller(self.statement.tokens))
        return replace(changed, spellers=(*self.spellers, speller))

    @property
    def span(self) -> Span:
        return self.start, max(token.end for token in self.statement.tokens)


class Mark(Enum):
    SKIP = "skip"
    WRONG = "wrong"
    ASSUME = "assume"


@dataclass(frozen=True, eq=False)
class Marker:
    kind: Mark
    at: int
    condition: tuple[Token, ...] = ()
    covers: range = range(0)


@dataclass
class Contents:
    document: Document
    macros: Macros = field(default_factory=Macros)
    entries: list[Entry] = field(default_factory=list)
    formulas: dict[Passage, list[Token]] = field(default_factory=dict)
    markers: list[Marker] = field(default_factory=list)
    signs_in_labels: list[int] = field(default_factory=list)
    assumed: dict[str, int] = field(default_factory=dict)  # with the offset of each
    resets: list[int] = field(default_factory=list)
    layouts: list[Layout] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    problems: list[Unreadable] = field(default_factory=list)

    def marked(self, kind: Mark, at: int) -> list[Marker]:
        return [marker for marker in self.markers if marker.kind is kind and at in marker.covers]

    def respell(self, spelled: Speller) -> None:
        """For notation of the whole note, which its excerpts must keep."""
        self.entries = [e.with_tokens(spelled(e.statement.tokens)) for e in self.entries]
        self.formulas = {passage: spelled(tokens) for passage, tokens in self.formulas.items()}


def contents_of(document: Document) -> Contents:
    return _Collector(document).contents()


class _Collector:
    def __init__(self, document: Document) -> None:
        self._document, self._source, self._found = document, document.source, Contents(document)
        self._waiting: list[Marker] = []  # for the display that they mark
        self._before: Passage | None = None  # the last formula
        self._displays = [p.outer[0] for p in document.passages if p.kind == "display"]

    def contents(self) -> Contents:
        found = self._found
        for passage in self._document.passages:
            if passage.kind == "indented":
                found.skipped.append(Skipped(passage.start, Skip.INDENTED))
                continue
            problems: list[Unreadable] = []
            with contained(passage.start, problems):
                self._read(passage)
            self._attach_markers(passage)
            claims = (
                passage.kind != "inline" or "=" in self._source.text[passage.start : passage.end]
            )
            if problems and claims and not found.marked(Mark.SKIP, passage.start):
                found.problems += problems
            limit("markers", len(found.markers) + len(self._waiting), passage.start)
            self._before = passage if passage.kind in ("display", "inline") else self._before
        for marker in self._waiting:
            found.problems.append(
                Unreadable(f"no display follows this `{marker.kind.value}`", marker.at)
            )
        return found

    def _expanded(self, passage: Passage, start: int | None = None) -> list[Token]:
        is_beside = self._source.segment(passage.start).syntax == "declarations"
        uses_later = is_beside and not defines(self._document.maths, passage)
        macros = self._macros_beside if uses_later else self._found.macros
        return self._document.expanded(passage, macros, start)

    @cached_property
    def _macros_beside(self) -> Macros:
        return self._document.macros()

    def _read(self, passage: Passage) -> None:
        if passage.kind == "unclosed":
            raise Unreadable(passage.fault, passage.start)
        if passage.kind != "comment" or not self._directive(passage):
            self._add_statements(passage)

    def _directive(self, passage: Passage) -> bool:
        line, at = self._document.maths[passage.start : passage.end].strip(), passage.start
        if found := _MARKER.fullmatch(line):
            marker = Marker(Mark(found[1].lower()), at)
            if found[2]:
                lines = self._lines(int(found[2]), int(found[3] or found[2]), at)
                self._found.markers.append(replace(marker, covers=lines))
            else:
                self._waiting.append(marker)
        elif found := _LAYOUT.fullmatch(line):
            jacobians, scope = Jacobians[found[1].upper()], Scope(range(at, END))
            self._found.layouts.append(
                Layout(span=passage.outer, origin=Origin.WRITTEN, scope=scope, jacobians=jacobians)
            )
        elif line.lower() == "reset":
            self._found.resets.append(at)
        elif found := re.match(r"assume\b:?", line, re.IGNORECASE):
            condition = respell(self._expanded(passage, at + found.end()))
            self._waiting.append(Marker(Mark.ASSUME, at, tuple(condition)))
        else:
            return False
        return True

    def _lines(self, first: int, last: int, at: int) -> range:
        source = self._source
        offsets = [
            segment.start + found.start()
            for segment in source.segments
            if segment.place.path == source.path
            for i, found in enumerate(
                re.finditer("(?m)^", source.text[segment.start : segment.end])
            )
            if first <= segment.place.line + i <= last
        ]
        lines = range(offsets[0], source.line_span(offsets[-1])[1] + 1) if offsets else range(0)
        passages = self._document.passages
        if not any(p.outer[0] < lines.stop and lines.start < p.outer[1] for p in passages):
            where = f"line {first}" if first == last else f"lines {first}-{last}"
            raise Unreadable(f"the note has no formula on {where}. Has it changed since?", at)
        return lines

    def _attach_markers(self, passage: Passage) -> None:
        """A marker is for the next display, or for a formula that opens the very next line."""
        if passage.kind in ("comment", "macro"):
            return
        for marker in list(self._waiting):
            end = passage.outer[1]
            if passage.kind == "inline":
                end = self._source.line_span(passage.outer[0])[1]
                if self._source.text.count("\n", marker.at, passage.start) > 1:
                    continue
                later = bisect_left(self._displays, end) > bisect_left(
                    self._displays, passage.start
                )
                if later or not self._is_claim(passage):
                    continue
            self._waiting.remove(marker)
            self._found.markers.append(replace(marker, covers=range(passage.outer[0], end + 1)))

    def _is_claim(self, passage: Passage) -> bool:
        """Whether an inline formula is more than a setting such as x = 0."""
        last = self._found.entries[-1].statement if self._found.entries else None
        if not last or last.tokens[-1].start < passage.start:
            return False
        return len(last.tokens) > 5 and any(token.text == "=" for token in last.relations)

    def _add_statements(self, passage: Passage) -> None:
        found, before = self._found, self._before
        expanded = self._expanded(passage)
        tokens = found.formulas[passage] = respell(expanded)
        found.signs_in_labels += signs_in_labels(expanded, tokens)
        gap = self._document.prose[before.outer[1] : passage.outer[0]] if before else "no formula"
        touching = not re.search(r"\w", gap)
        if before and tokens and (gap.strip() == "=" or gap.strip(" ") == "+"):
            sign = before.outer[1] + gap.index(gap.strip())  # $a$ + $b$ = $c$
            tokens = [Token(gap.strip(), sign, sign + 1), *tokens]
        elif before and (
            word := spoken_sign(
                self._document, (before, passage), (found.formulas.get(before, []), tokens)
            )
        ):
            tokens, gap, touching = [word, *tokens], "", True
        is_named = passage.kind == "inline" and _name_a_side(gap)
        for i, statement in enumerate([*statements(tokens), *labelled(expanded)]):
            opener = statement.tokens[0].text
            adds = opener == "+" and touching and not statement.is_implied
            continues = not i and (opener in RELATIONS or adds)
            if before and before.kind == passage.kind == "inline" and not (i or gap.strip(" ")):
                continues |= self._is_one_side(before, statement)
            elif before and before.kind == passage.kind == "display" and not (i or gap.strip()):
                continues |= self._ends_in_an_operator(before)
            is_another_cell = "|" in gap and ("\n" in gap or statement.relations)
            is_next = not i and touching and not is_another_cell
            continues |= is_next and self._waits_for_a_side(before)
            has_more = len(statement.relations) > 1
            if continues and (is_named or statement.after_a_name):
                found.signs_in_labels.append(statement.tokens[0].start)
                if has_more:
                    found.entries.append(
                        Entry(statement, passage).with_tokens(statement.tokens[1:])
                    )
            elif continues and (at := self._chain_before(passage, touching)) is not None:
                chain = found.entries[at]
                found.entries[at] = replace(chain, statement=chain.statement.continued(statement))
            else:
                found.entries.append(Entry(statement, passage))

    def _waits_for_a_side(self, before: Passage | None) -> bool:
        """Not so in `y = \\text{the response}`, whose words are its side."""
        last = self._found.entries[-1] if self._found.entries else None
        if not (last and last.passage is before and last.statement.tokens[-1].text == "="):
            return False
        sign = last.statement.tokens[-1]
        later = (token for token in self._found.formulas[before] if token.start > sign.start)
        return not any(is_prose(token.text) for token in later)

    def _is_one_side(self, before: Passage, statement: Statement) -> bool:
        """Whether a statement goes on from an inline formula that its author closed too early."""
        opener = statement.tokens[0].text
        is_a_matrix = opener.startswith(r"\begin") and "matrix" in opener
        is_open = self._ends_in_an_operator(before)
        return is_open or opener in JOINTS or (is_a_matrix and not statement.relations)

    def _ends_in_an_operator(self, passage: Passage) -> bool:
        tokens = self._found.formulas.get(passage)
        return bool(tokens and tokens[-1].text in ("+", "-", *JOINTS))

    def _is_supposed(self, passage: Passage) -> bool:
        """As a substitution is, between two displays of one chain."""
        start = passage.outer[0]
        words = plain_words(self._document.prose[max(start - _A_CUE, 0) : start])
        cues = Cue.INTRODUCING, Cue.SUBSTITUTING, Cue.CHOOSING
        has_a_chain = any(entry.passage.kind == "display" for entry in self._found.entries[-3:])
        return has_a_chain and bool(cue_before(words, len(words), *cues))

    def _chain_before(self, passage: Passage, touching: bool) -> int | None:
        entries = self._found.entries
        for at in reversed(range(max(len(entries) - _MOST_BETWEEN, 0), len(entries))):
            kind, statement = entries[at].passage.kind, entries[at].statement
            related = statement.relations and statement.sides[0]
            ends_a_sentence = kind == "inline" and self._is_supposed(entries[at].passage)
            is_next = touching and not (ends_a_sentence and passage.kind == "display")
            if (
                kind != "comment"
                and not statement.is_aside
                and (is_next or kind == "display" or (passage.kind == "inline" and related))
            ):
                return at
        return None


def _name_a_side(gap: str) -> bool:
    """The words are the left side in "the numerator $= 0$", but not in "which is $= 0$"."""
    words = plain_words(gap)
    if words and cue_before(words, len(words), Cue.COPULA):
        return len(plain_words(gap.rpartition(". ")[2])) > _MOST_IN_A_LEAD
    return bool(words) and not cue_before(words, len(words), *_NO_NAMES)
