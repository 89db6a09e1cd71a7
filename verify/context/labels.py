"""The labels and numbers of a note's equations, and the words that cite them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from verify.context.parsed import Parsed
from verify.syntax.tree import Node

# As LaTeX, MathJax, MyST, Quarto and Sphinx write them.
_INSIDE = re.compile(
    r"\\(?:label|tag\*?) ?(?:\{|(?=\d))((?<=\{)[^{}]+|\d+)|^[ \t]*:(?:label|name):[ \t]*(\S+)", re.M
)
_AFTER = re.compile(r"[ \t]*(?:\(([^()\s]+)\)|\{#([^{}\s]+)\})")
_CITED = re.compile(
    r"\\[a-zA-Z]*ref\{([^{}]+)\}|(?:\{eq\}|:eq:)`([^`]+)`|@(eq-[\w-]+)"
    r"|(?<![\w^_{])\((\d[\w.]{0,6})\)|\b[Ee]q(?:uation|n?\.)?s? (\d+(?:\.\d+)?)"
)


def labels(text: str, statements: Sequence[Parsed]) -> Iterator[tuple[str, Parsed, Node]]:
    """A label means the last side of the row that it stands in, or of the whole formula."""
    for passage in dict.fromkeys(statement.entry.passage for statement in statements):
        own = [(s, side) for s in statements if s.entry.passage is passage for side in s.sides[1:]]
        if after := _AFTER.match(text, passage.outer[1]):
            yield after[1] or after[2], *own[-1]
        for found in _INSIDE.finditer(text, *passage.outer):
            row_end = text.find("\\\\", found.end(), passage.end)
            whole = found[2] or row_end < 0 or found.start() < own[0][0].start
            rows = [pair for pair in own if whole or pair[1].start < row_end]
            yield found[1] or found[2], *(rows or own)[-1]


def cited_in(text: str) -> set[str]:
    return {name for found in _CITED.finditer(text) for name in found.groups() if name}
