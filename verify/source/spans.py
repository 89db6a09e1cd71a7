"""The stretches of a note's text that the finders pass to one another."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from verify.syntax.macros import FOREVER

Span = tuple[int, int]
Kind = Literal["display", "inline", "comment", "macro", "unclosed", "indented"]
# "html" is prose with MathJax's delimiters and no blocks of code. A "package" only defines macros.
Syntax = Literal["markdown", "html", "rst", "docstring", "tex", "package", "declarations"]

RELATION = re.compile(
    r"[=＝≤≥≠≈≡∝≔]|\\(?:[lg]eq?(?:slant)?|neq?|lt|gt|approx|equiv|propto|succ(?:eq)?|prec(?:eq)?"
    r"|coloneqq?|triangleq|doteq|xlongequal)(?![A-Za-z])"
)
DIRECTIVE = re.compile(r"[ \t\n%]{0,80}verify\b[ \t]*[:：]?", re.IGNORECASE)
WORDS = re.compile(r"(?<![\\\w{])[A-Za-z]{3,}[ ,.]|[\u4e00-\u9fff]")


@dataclass(frozen=True)
class Passage:
    kind: Kind
    start: int  # of its content
    end: int
    outer: Span  # with its delimiters
    until: int = FOREVER  # the offset at which the macros that it defines lapse
    fault: str = ""  # why an "unclosed" passage cannot be read

    def covers(self, at: int) -> bool:
        return self.start <= at < self.end


@dataclass(frozen=True)
class Heading:
    start: int
    end: int
    level: int


@dataclass(frozen=True)
class Block:
    """Whole lines that are no prose: code or markup, or the formulas and comments listed."""

    start: int
    end: int
    passages: tuple[Passage, ...] = ()
    is_indented: bool = False  # so it may be only the middle of a display


@dataclass
class Layout:
    blocks: list[Block] = field(default_factory=list)
    headings: list[Heading] = field(default_factory=list)


def unread(start: int, end: int, fault: str) -> Passage:
    return Passage("unclosed", start, end, (start, end), fault=fault)


def comment_lines(text: str, start: int, end: int) -> Iterator[Passage]:
    """Each declaration or marker of one of our comments."""
    for line in re.compile(r"[^\s$>][^\n$]*").finditer(text, start, end):
        if not line[0].startswith(("#", "%")):
            yield Passage("comment", line.start(), line.end(), line.span())


def blanked(text: str, spans: Iterable[Span], keep_lines: bool = False) -> str:
    parts, at = [], 0
    for start, end in sorted(spans):
        start, end = max(start, at), min(end, len(text))
        if start < end:
            lines = text[start:end].split("\n") if keep_lines else [text[start:end]]
            parts += [text[at:start], "\n".join(" " * len(line) for line in lines)]
            at = end
    return "".join(parts) + text[at:]


def line_starts(text: str, start: int, end: int) -> list[int]:
    """The offset of each line, and one for the line after the last."""
    breaks = re.compile("\n").finditer(text, start, end)
    return [start, *(found.end() for found in breaks), end + 1]


class Lookahead:
    """Searches for a scan that only moves on. Each is remembered, so the scan stays linear."""

    def __init__(self, text: str, end: int) -> None:
        self._text, self._end = text, end
        self._last: dict[str, tuple[int, re.Match[str] | None]] = {}

    def search(self, pattern: str, at: int, limit: int = FOREVER) -> re.Match[str] | None:
        since, found = self._last.get(pattern, (FOREVER, None))
        if at < since or (found and found.start() < at):
            found = re.compile(pattern).search(self._text, at, self._end)
            self._last[pattern] = at, found
        return found if found and found.end() <= limit else None
