"""The formulas, headings and `verify` comments of TeX."""

from __future__ import annotations

import re

from verify.source.scanner import COMMAND, SHARED, Scanner
from verify.source.spans import (
    DIRECTIVE,
    Heading,
    Layout,
    Passage,
    blanked,
    comment_lines,
    unread,
)

_LEVELS = {r"\part": 1, r"\chapter": 1, r"\section": 2, r"\subsection": 3, r"\subsubsection": 4}
_LEVELS |= {r"\paragraph": 5, r"\subparagraph": 6}
_PICTURES = ("tikzpicture", "pgfpicture", "circuitikz")
# A label such as y = x^2 names a curve. An operation on the left makes it a claim.
_LABELLED_CLAIM = re.compile(r"(?>[^=]*?(?:[+^]|\w *-|\\(?:frac|nabla|sum|int)))[^=]*+=")
_OUTSIDE_FORMULAS = re.compile(
    r"& *=|(?<!\\)\^[^\n=]{0,80}=|=[^\n=]{0,80}(?:(?<!\\)\^|\\frac\b)"
    r"|\\b(e|eq[an]?|ea|a|al)\b[^=]{0,200}=(?s:.){0,200}?\\e\1\b"  # as \beq and \eeq
)


class TexScanner(Scanner):
    openers = re.compile(rf"(?P<comment>%.*)|{SHARED}|(?P<bracket>\\[(\[])|{COMMAND}")
    is_tex = True

    def scan(self, layout: Layout) -> None:
        self._headings, self._picture_end = layout.headings, 0
        self._pictures: list[tuple[int, int]] = []
        super().scan(layout)
        self.hidden += self._pictures
        self._report_bare_formulas()

    def _take(self, found: re.Match[str], limit: int) -> int | None:
        start, after = found.span()
        if found["comment"]:
            if ours := DIRECTIVE.match(self._text, start, after):
                for line in comment_lines(self._text, ours.end(), after):
                    self._add(line)
            return after
        if found[0] == "$" and self._text.endswith((">{", "<{"), 0, start):
            return self._column(start, limit)
        if found[0] in _LEVELS:
            title = self._groups.argument(self._groups.past_options(after))
            if title and self._text[title[0]] == "{":
                self._headings.append(Heading(start, title[1], _LEVELS[found[0]]))
        elif found["name"] in _PICTURES and (closer := self._groups.closer(start)):
            self._picture_end = max(self._picture_end, closer[1])
            self._pictures.append((start, closer[1]))
        return super()._take(found, limit)

    def _column(self, dollar: int, limit: int) -> int:
        """A `$` in the preamble of a table makes a formula of each cell in a column."""
        end = self._ahead.search(r"\\end\b", dollar, limit)
        if self._text[dollar - 2] == ">" and end and self._ahead.search("=", dollar, end.start()):
            fault = "a column of formulas is not read. Write each equation between `$` signs"
            self._add(unread(dollar, dollar + 1, fault))
        return dollar + 1

    def _add(self, passage: Passage) -> int:
        is_label = passage.kind == "inline" and passage.start < self._picture_end
        if is_label and not _LABELLED_CLAIM.match(self._text, passage.start, passage.end):
            return passage.outer[1]
        return super()._add(passage)

    def _report_bare_formulas(self) -> None:
        """TeX sets `^` and `\\frac` only in a formula, so some unknown command must open one."""
        start, end = self._span
        if any(passage.kind == "unclosed" for passage in self.passages):
            return
        rest = blanked(self._text[start:end], ((a - start, b - start) for a, b in self.hidden))
        fault = "this looks like a formula, but verify knows no delimiter around it"
        for found in _OUTSIDE_FORMULAS.finditer(rest, max(rest.find(r"\begin{document}"), 0)):
            if (
                not found[0].startswith("&")
                or rest[found.end() : found.end() + 20].strip()[:1] != "&"
            ):
                self._add(unread(start + found.start(), start + found.end(), fault))
        self.passages.sort(key=lambda passage: passage.outer[0])
