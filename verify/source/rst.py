"""The blocks of reStructuredText, as Sphinx reads it. Docstrings also have Markdown's fences."""

from __future__ import annotations

import re
from collections.abc import Iterator

from verify.source.spans import (
    DIRECTIVE,
    RELATION,
    Block,
    Heading,
    Layout,
    Passage,
    Span,
    comment_lines,
    line_starts,
    unread,
)

_CODE_DIRECTIVES = (
    "code code-block code-cell sourcecode literalinclude highlight doctest testcode testoutput "
    "testsetup testcleanup ipython plot jupyter-execute graphviz digraph mermaid toctree "
    "autosummary include bibliography raw-cell"
)
CODE_DIRECTIVES = frozenset(_CODE_DIRECTIVES.split())

_MARKUP = re.compile(
    r"(?P<lead>[ \t]*(?:(?:[-*+|]|#\.|\d{1,3}[.)]|:[\w ]{1,40}:) +)?)\.\."
    r"(?: +(?P<substitution>\|[^|]+\| +)?(?P<name>[\w:.+-]+?) ?::(?= |$)|(?= |$))"
)
_RULE = re.compile(r"([=\-~^\"'`#*+_:.])\1{2,}")
_FENCE = re.compile(r"[ \t]*(```+)[ \t]*([\w{}]*)[ \t]*")
_GAP = re.compile(r"\n(?:[ \t>]*\n)+")
_ONLY_OPTIONS = re.compile(r"(?:[ \t>]*:[\w-]+:.*|\s)*+")


def displays(text: str, start: int, end: int, outer: Span) -> Iterator[Passage]:
    """The formulas of a math directive, which blank lines part."""
    gaps = [] if text.find(r"\begin", start, end) >= 0 else list(_GAP.finditer(text, start, end))
    edges = zip([start, *(g.end() for g in gaps)], [*(g.start() for g in gaps), end], strict=True)
    spans = [(a, b) for a, b in edges if not _ONLY_OPTIONS.fullmatch(text, a, b)]
    for i, (a, b) in enumerate(spans):
        yield Passage(
            "display", a, b, (a if i else outer[0], b if spans[i + 1 : i + 2] else outer[1])
        )


def layout(text: str, start: int, end: int) -> Layout:
    return _Reader(text, start, end).layout()


class _Reader:
    def __init__(self, text: str, start: int, end: int) -> None:
        self._text, self._starts = text, line_starts(text, start, end)
        self._lines = text[start:end].split("\n")
        self._found = Layout()
        self._styles: list[tuple[str, bool]] = []  # of headings, in the order of their levels
        # The first line of a docstring is indented by its quotes, so the others give its margin.
        self._margin = min(map(_indent, filter(str.strip, self._lines[1:])), default=0)

    def layout(self) -> Layout:
        at = 0
        while at < len(self._lines):
            at = self._read(at)
        return self._found

    def _line(self, at: int) -> str:
        return self._lines[at].rstrip() if 0 <= at < len(self._lines) else ""

    def _span(self, first: int, end: int) -> Span:
        return self._starts[first], self._starts[end] - 1

    def _hide(self, first: int, end: int, *passages: Passage) -> int:
        self._found.blocks.append(Block(self._starts[first], self._starts[end], passages))
        return end

    def _body_end(self, first: int, indent: int) -> int:
        """The line after the last of those that are indented under this one."""
        end, indent = first + 1, indent if first else min(indent, self._margin)
        for at in range(first + 1, len(self._lines)):
            if line := self._line(at):
                if _indent(line) <= indent:
                    break
                end = at + 1
        return end

    def _read(self, at: int) -> int:
        line = self._line(at)
        if markup := _MARKUP.match(line):
            return self._markup(at, markup)
        if line.lstrip().startswith(">>>"):
            blanks = (i for i in range(at, len(self._lines)) if not self._line(i))
            return self._hide(at, next(blanks, len(self._lines)))
        rule = _RULE.fullmatch(self._line(at + 1).strip())
        if rule and line and len(rule[0]) >= min(len(line.strip()), 4) and not self._is_code(at):
            return self._heading(at, rule[1])
        if fence := _FENCE.fullmatch(line):
            return self._fence(at, fence)
        if line.endswith("::") and not self._line(at + 1):
            text = re.match(r"[ \t]*(?:(?:[-*+]|#\.|\d{1,3}[.)]) +)?", line)
            end = self._body_end(at, len(text[0].expandtabs()) if text else 0)
            return self._hide(at + 1, end)
        return at + 1

    def _is_code(self, at: int) -> bool:
        """Whether the rule under this line opens a fence."""
        rule = self._line(at + 1).strip()
        return rule == "```" and len(self._line(at).strip()) > len(rule)

    def _heading(self, at: int, character: str) -> int:
        has_overline = self._line(at - 1) == self._line(at + 1)
        if (character, has_overline) not in self._styles:
            self._styles.append((character, has_overline))
        level = min(self._styles.index((character, has_overline)) + 1, 6)
        self._found.headings.append(Heading(*self._span(at - has_overline, at + 2), level))
        return at + 2

    def _fence(self, at: int, fence: re.Match[str]) -> int:
        later = range(at + 1, len(self._lines))
        last = next((i for i in later if _FENCE.fullmatch(self._lines[i])), None)
        if last is None or self._lines[last].strip() != fence[1]:
            return at + 1
        if fence[2].strip("{}") != "math":
            return self._hide(at, last + 1)
        start, end = self._span(at + 1, last)
        display = Passage("display", start, max(start, end), self._span(at, last + 1))
        return self._hide(at, last + 1, display)

    def _markup(self, at: int, markup: re.Match[str]) -> int:
        name, after = (markup["name"] or "").lower(), self._starts[at] + markup.end()
        rest = self._lines[at][markup.end() :].strip()
        is_prose = name not in ("", "math", *CODE_DIRECTIVES) or (not name and rest[:1] == "[")
        if is_prose or (not name and not rest and not self._line(at + 1)):
            self._found.blocks.append(Block(self._starts[at], after))
            return at + 1
        end = self._body_end(at, len(markup["lead"].expandtabs()))
        outer = (self._starts[at] + len(markup["lead"]), self._starts[end] - 1)
        if name == "math":
            found = list(displays(self._text, after, outer[1], outer))
            if not found:
                found = [unread(*outer, "this `math` directive is empty. Indent its formula")]
            return self._hide(at, end, *found)
        if not name and (ours := DIRECTIVE.match(self._text, after, outer[1])):
            return self._hide(at, end, *comment_lines(self._text, ours.end(), outer[1]))
        if not name and re.match(r"math\b", rest) and RELATION.search(self._text, *outer):
            fault = "this is a comment. For a formula, write `.. math::` and then a space"
            return self._hide(at, end, unread(*outer, fault))
        return self._hide(at, end)


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs())
