"""The statements of a note in order, each with the markers and the prose that bear on it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from verify.documents.passages import Passage, find_passages
from verify.documents.source import INFERRED, Source
from verify.notation.problems import Unreadable, limit
from verify.notation.syntax.lexicon import RELATIONS
from verify.notation.syntax.macros import Macros
from verify.notation.syntax.spelling import respell
from verify.notation.syntax.statements import Statement, statements
from verify.notation.syntax.tokens import Token, tokenise

_SUPPOSING = re.compile(
    r"(\b(when(ever)?|if|unless|suppos(e|ing)|assum(e|ing)|provided|such that|subject to|s\.t\.|"
    r"constraint|condition|solv(e|ing)|case)( that| where| of)?|"
    r"当|若|如果|假设|约束)[\s,:：]*$",
    re.IGNORECASE,
)
_SETTING = re.compile(
    r"(\b(for|at|set(ting)?|with|and|or|tak(e|ing))|令|取|在|或|满足|使得)\s*$", re.IGNORECASE
)
_MARKER = re.compile(
    r"(skip|wrong)(?:\s+lines?\s+(\d{1,9})(?:\s*-\s*(\d{1,9}))?)?\s*([:(].*)?", re.IGNORECASE
)
_LAYOUT = re.compile(r"layout\s*[:：]\s*(numerator|denominator)\s*", re.IGNORECASE)


@dataclass
class Entry:
    statement: Statement
    passage: Passage
    supposed: bool = False  # the prose says "when" or "if" just before it
    setting: bool = False  # the prose says "for" or "at"


@dataclass
class Marker:
    kind: str  # "skip", "wrong" or "assume"
    at: int
    condition: list[Token] = field(default_factory=list)
    span: tuple[int, int] | None = None  # of what it marks

    def covers(self, at: int) -> bool:
        return self.span is not None and self.span[0] <= at <= self.span[1]


@dataclass
class Contents:
    passages: list[Passage]
    text: str  # of the note, as it is tokenised
    inferred_until: int = -1  # the offset at which inferred declarations end
    macros: Macros = field(default_factory=Macros)
    entries: list[Entry] = field(default_factory=list)
    markers: list[Marker] = field(default_factory=list)
    resets: list[int] = field(default_factory=list)
    layouts: list[tuple[int, bool]] = field(default_factory=list)  # whether it is the numerator's
    skipped: list[tuple[int, str]] = field(default_factory=list)
    problems: list[Unreadable] = field(default_factory=list)

    def skips(self, at: int) -> bool:
        return any(marker.kind == "skip" and marker.covers(at) for marker in self.markers)

    def tokens(self, start: int, end: int) -> list[Token]:
        return respell(self.macros.expand(tokenise(self.text, start, end)))


def contents_of(source: Source) -> Contents:
    contents = Contents(*find_passages(source))
    if source.segments and source.segments[0].place.path == INFERRED:
        contents.inferred_until = source.segments[0].end
    before: Passage | None = None
    for passage in contents.passages:
        if passage.kind == "indented":
            contents.skipped.append(
                (passage.start, "indented so far that Markdown shows it as code")
            )
            continue
        try:
            if passage.kind == "unclosed":
                # An environment's opener is part of its content, and ends at its brace.
                start, end = passage.outer[0], max(passage.outer[1], passage.end)
                opener = source.text[start : end if end > start else source.text.find("}", end) + 1]
                raise Unreadable(f"this `{opener}` is never closed", passage.start)
            if passage.kind != "comment" or not _directive(contents, source, passage):
                _add_statements(contents, passage, before)
        except Unreadable as problem:
            has_claim = passage.kind != "inline" or "=" in source.text[passage.start : passage.end]
            _attach_markers(contents, source, passage, False)
            if has_claim and not contents.skips(passage.start):
                contents.problems.append(problem)
        _attach_markers(contents, source, passage, passage.kind == "inline")
        limit("markers", len(contents.markers), passage.start)
        before = passage if passage.kind in ("display", "inline") else before
    for marker in (marker for marker in contents.markers if not marker.span):
        contents.problems.append(Unreadable(f"no display follows this `{marker.kind}`", marker.at))
    return contents


def _directive(contents: Contents, source: Source, passage: Passage) -> bool:
    line = contents.text[passage.start : passage.end].strip()
    if found := _MARKER.fullmatch(line):
        span = (
            _span_of_lines(source, int(found[2]), int(found[3] or found[2])) if found[2] else None
        )
        contents.markers.append(Marker(found[1].lower(), passage.start, span=span))
    elif found := _LAYOUT.fullmatch(line):
        contents.layouts.append((passage.start, found[1].lower() == "numerator"))
    elif line.lower() == "reset":
        contents.resets.append(passage.start)
    elif found := re.match(r"assume\b:?", line, re.IGNORECASE):
        condition = contents.tokens(passage.start + found.end(), passage.end)
        contents.markers.append(Marker("assume", passage.start, condition))
    else:
        return False
    return True


def _span_of_lines(source: Source, first: int, last: int) -> tuple[int, int] | None:
    offsets = [
        segment.start + found.start()
        for segment in source.segments
        if segment.place.path == source.path
        for i, found in enumerate(re.finditer("(?m)^", source.text[segment.start : segment.end]))
        if first <= segment.place.line + i <= last
    ]
    return (offsets[0], source.line_span(offsets[-1])[1]) if offsets else None


def _attach_markers(contents: Contents, source: Source, passage: Passage, inline: bool) -> None:
    """A marker is for the next display, or for a formula that opens the very next line."""
    if passage.kind in ("comment", "macro"):
        return
    line = source.line_span(passage.outer[0])
    for marker in (marker for marker in contents.markers if not marker.span):
        if passage.kind != "inline":
            marker.span = passage.outer
        elif inline and source.text.count("\n", marker.at, passage.start) <= 1:
            last = contents.entries[-1] if contents.entries else None
            is_claim = (
                last
                and last.statement.tokens[-1].start >= passage.start
                and len(last.statement.tokens) > 5
            )
            later = any(
                p.kind == "display" and line[0] <= p.outer[0] <= line[1] for p in contents.passages
            )
            if (
                is_claim
                and last
                and "=" in {t.text for t in last.statement.relations}
                and not later
            ):
                marker.span = passage.outer[0], line[1]


def _add_statements(contents: Contents, passage: Passage, before: Passage | None) -> None:
    tokens = contents.tokens(passage.start, passage.end)
    prose = contents.text[
        max(passage.outer[0] - 40, before.outer[1] if before else 0) : passage.outer[0]
    ]
    gap = contents.text[before.outer[1] : passage.outer[0]] if before else "no formula"
    touching = not re.search(r"\w", re.sub(r"<!--.*?-->|%.*|</?\w+\s*/?>|&\w+;", "", gap[:400]))
    if before and gap.strip() == "=":
        at = before.outer[1] + gap.index("=")
        contents.skipped.append((at, "this `=` stands outside the formulas that it joins"))
    for i, statement in enumerate(statements(tokens)):
        opener = statement.tokens[0].text
        continues = opener in RELATIONS or (opener == "+" and touching)
        if not i and continues and (chain := _chain_before(contents, passage, touching)):
            chain.statement = chain.statement.continued(statement)
            continue
        in_prose = passage.kind == "inline"
        joined = bool(
            in_prose and contents.entries and re.fullmatch(r"\s*(,|and|or|且|和|或|，)\s*", gap)
        )
        supposed = in_prose and bool(
            _SUPPOSING.search(prose) or (joined and contents.entries[-1].supposed)
        )
        contents.entries.append(
            Entry(statement, passage, supposed, in_prose and bool(_SETTING.search(prose)))
        )


def _chain_before(contents: Contents, passage: Passage, touching: bool) -> Entry | None:
    earlier = [entry for entry in contents.entries[-60:] if entry.passage.kind != "comment"]
    if not touching:
        earlier = [
            entry
            for entry in earlier
            if entry.passage.kind == "display"
            or (passage.kind == "inline" and entry.statement.relations)
        ]
    return earlier[-1] if earlier else None
