"""Find the mathematics in a note: displays, inline formulas, macros and our comments."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from verify import problems
from verify.source import markdown, rst
from verify.source.files import Segment, Source
from verify.source.markup_scanner import MarkupScanner
from verify.source.scanner import defines, learn
from verify.source.spans import (
    RELATION,
    Heading,
    Layout,
    Passage,
    Span,
    Syntax,
    blanked,
    comment_lines,
)
from verify.source.tex_scanner import TexScanner
from verify.syntax.macros import Macros
from verify.syntax.tokens import Token, spaced, tokenise

__all__ = ["Document", "Heading", "Passage", "defines", "find_passages", "has_mathematics"]

_NO_PROSE = re.compile(
    r"\\(?:label|\w*ref|cite\w*|usepackage|documentclass|begin|end)\*?"
    r"(?:\[[^\]\n]{0,200}\])?\{[^{}]*\}"
    r"|\\(?!item\b)[A-Za-z]+|</?[A-Za-z][^<>\n]*>|(?<=\])\([^()\s]*\)|&\w+;"
    r"|\{ ?[#.][A-Za-z][^{}\n]*\}|^[ \t]*(?:!!!|\?\?\?\+?)",
    re.MULTILINE,
)
_OPTION = re.compile(r"^[ \t>]*:[a-z-]+:.*$", re.MULTILINE)
_QUOTE = re.compile(r"(?<=\n)[ \t]*(?:>[ \t]?)+")
_QUOTED_LINE = re.compile(r"[ \t]{0,40}(?:(?:[-*+]|\d{1,3}[.)]) +)?>")


@dataclass(frozen=True)
class Document:
    """Both texts have the offsets of the source."""

    source: Source
    passages: list[Passage]
    maths: str  # the text, with what interrupts its formulas blanked out
    prose: str  # the text, with all but its prose blanked out
    headings: list[Heading]

    def expanded(self, passage: Passage, macros: Macros, start: int | None = None) -> list[Token]:
        """The tokens of a passage, with the macros in force there written out."""
        macros.move_to(passage.outer[0])
        tokens = tokenise(self.maths, passage.start if start is None else start, passage.end)
        return macros.expand(tokens, passage.until)

    def macros(self) -> Macros:
        """For a file beside the note: those in force at the first formula, and any later ones."""
        macros, first = Macros(), None
        for passage in self.passages:
            if defines(self.maths, passage):
                learn(macros, self.maths, passage)
            elif first is None and passage.kind in ("display", "inline"):
                first = macros.copy()
        first = first or Macros()
        first.supply(macros)
        return first


def find_passages(source: Source) -> Document:
    passages, hidden, headings = list[Passage](), list[Span](), list[Heading]()
    macros = Macros()
    for syntax, span in _runs(source.segments):
        if syntax == "declarations":
            for line in comment_lines(source.text, *span):
                learn(macros, source.text, line)
                passages.append(line)
            hidden.append(span)
        else:
            layout = _layout(source, syntax, span)
            is_tex = syntax in ("tex", "package")
            scanner = (TexScanner if is_tex else MarkupScanner)(source, span, macros)
            scanner.scan(layout)
            if syntax == "package":
                passages += [p for p in scanner.passages if p.kind in ("macro", "comment")]
                hidden.append(span)
            else:
                passages += scanner.passages
                hidden += scanner.hidden
                headings += _in_prose(layout.headings, scanner.hidden, is_tex)
        problems.limit("formulas", len(passages), span[0])
    prose = blanked(source.shown, [*hidden, *(passage.outer for passage in passages)])
    prose = _NO_PROSE.sub(lambda found: " " * len(found[0]), prose)
    maths = blanked(source.shown, _interruptions(source, passages))
    return Document(source, passages, maths, prose, headings)


def has_mathematics(source: Source) -> bool:
    """Whether any formula has a relation sign, or any spot could not be read."""
    try:
        document = find_passages(source)
    except problems.TooLong:
        return True
    macros = Macros()
    return bool(source.problems) or any(_relates(document, p, macros) for p in document.passages)


def _relates(document: Document, passage: Passage, macros: Macros) -> bool:
    if passage.kind in ("unclosed", "indented"):
        return passage.kind == "unclosed"
    try:
        text = spaced(document.expanded(passage, macros))
    except (problems.Unreadable, RecursionError):
        return passage.kind != "macro"
    return passage.kind != "comment" and bool(RELATION.search(text) or re.search("[<>]", text))


def _runs(segments: list[Segment]) -> Iterator[tuple[Syntax, Span]]:
    """A file and those that it includes read as one text. Cells and docstrings stand alone."""

    def key(segment: Segment) -> tuple[Syntax, int]:
        stands_alone = segment.place.cell or segment.syntax == "docstring"
        return segment.syntax, segment.start if stands_alone else -1

    for (syntax, _), group in groupby(segments, key):
        run = list(group)
        yield syntax, (run[0].start, run[-1].end)


def _layout(source: Source, syntax: Syntax, span: Span) -> Layout:
    if syntax == "markdown":
        return markdown.layout(source.shown, *span)
    if syntax == "rst":
        return rst.layout(source.shown, *span)
    if syntax == "docstring":
        # Each is a section, and its own headings, such as "Parameters" and "Notes", are not.
        return Layout(rst.layout(source.shown, *span).blocks, [Heading(span[0], span[0], 1)])
    return Layout()


def _in_prose(headings: list[Heading], hidden: list[Span], is_tex: bool) -> Iterator[Heading]:
    """A line of `=` within a display underlines nothing, and a comment has no headings."""
    spans, end = sorted(hidden), 0
    for heading in sorted(headings, key=lambda heading: heading.start):
        first = bisect_right(spans, (heading.start, 0)) - 1
        last = bisect_right(spans, (heading.end, 0)) - 1
        starts_inside = first >= 0 and spans[first][1] > heading.start
        ends_inside = last >= 0 and spans[last][1] > heading.end + 1
        if heading.start >= end and (is_tex or not (starts_inside or ends_inside)):
            end = heading.end
            yield heading


def _interruptions(source: Source, passages: list[Passage]) -> Iterator[Span]:
    """The options of a directive, and the marks of a quotation, within formulas."""
    for passage in passages:
        is_quoted = _QUOTED_LINE.match(source.text, source.line_span(passage.outer[0])[0])
        for pattern in (_OPTION, _QUOTE) if is_quoted else (_OPTION,):
            for found in pattern.finditer(source.shown, passage.start, passage.end):
                yield found.span()
