"""Find the mathematics in Markdown and TeX: displays, inline formulas, macros and our comments."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from markdown_it import MarkdownIt

from verify import problems
from verify.source.files import Segment, Source
from verify.syntax.macros import DEFINERS

Kind = Literal["display", "inline", "comment", "macro", "unclosed", "indented"]

_ENVIRONMENTS = (
    r"(?:equation|(?:fl)?align(?:ed|at)?|eqnarray|gather(?:ed)?|multline|split|displaymath)\*?"
)
_SHARED = (
    rf"(?P<environment>\\begin\s*\{{(?P<name>{_ENVIRONMENTS})\}})|(?P<dollars>\$\$?)"
    rf"|(?P<macro>(?:{'|'.join(map(re.escape, DEFINERS))})(?![A-Za-z]))"
)
_OPENERS = {
    "markdown": re.compile(
        r"""(?P<mathjax><script\s+type=["']math/tex[^>]{0,40}>)|"""
        rf"(?P<comment><!--)|(?P<code>`+)|(?P<verbatim><(?P<tag>pre|code|script|style)\b)|{_SHARED}"
        r"|(?P<bracket>\\\\?[(\[])|\\[^A-Za-z]|(?P<command>\\[A-Za-z]+)"
    ),
    "tex": re.compile(
        r"(?P<comment>%)|(?P<verbatim>\\begin\{(?P<tag>verbatim|lstlisting|minted|comment|tikzpicture)\*?\})"
        rf"|\\verb\*?(?P<mark>[^A-Za-z]).*?(?P=mark)|{_SHARED}"
        r"|(?P<bracket>\\[(\[])|\\[^A-Za-z]|(?P<command>\\[A-Za-z]+)"
    ),
}
_DIRECTIVE = re.compile(r"[\s%]*verify\b[ \t]*[:：]?", re.IGNORECASE)
_PROSE = re.compile(r"(?<![\\\w{])[A-Za-z]{3,}[ ,.]|[\u4e00-\u9fff]")
_BLANK_LINE = re.compile(r"\n[ \t>]*\n")
_HEADING = re.compile(r"\n\s*\n#{1,6} ")
_LEVELS = {"chapter": 1, "section": 2, "subsection": 3, "subsubsection": 4, "paragraph": 5}
_HEADINGS = re.compile(
    rf"\\(?P<tex>{'|'.join(_LEVELS)})\*?\{{[^{{}}]*\}}|^(?P<hashes>#{{1,6}}) .*"
    r"|^\w.*\n(?P<rule>={3,}|-{3,})[ \t]*$",
    re.MULTILINE,
)
_NO_PROSE = re.compile(
    r"\\(?:label|\w*ref|cite\w*|usepackage|documentclass|begin|end)\*?(?:\[[^\]\n]*\])?\{[^{}]*\}"
    r"|\\(?!item\b)[A-Za-z]+|</?[A-Za-z][^<>\n]*>|(?<=\])\([^()\s]*\)|&\w+;"
)
_MACRO_HEAD = re.compile(r"\*?\s*(\{\s*)?(\\[A-Za-z@]+|\\.)(?(1)\s*\})(\s*\[[^\]\n]*\]|#\d)*\s*")


@dataclass(frozen=True)
class Passage:
    kind: Kind
    start: int  # of its content
    end: int
    outer: tuple[int, int]  # with its delimiters


@dataclass(frozen=True)
class Heading:
    start: int
    end: int
    level: int


@dataclass(frozen=True)
class Document:
    """Both texts have the offsets of the source."""

    source: Source
    passages: list[Passage]
    maths: str  # the text, with what interrupts its formulas blanked out
    prose: str  # the text, with all but its prose blanked out
    headings: list[Heading]


def find_passages(source: Source) -> Document:
    hidden: list[tuple[int, int]] = []
    passages: list[Passage] = []
    aliases: dict[str, str] = {}  # macros that open or close a display
    for segment in source.segments:
        if segment.syntax == "declarations":
            passages += _lines(source.text, segment.start, segment.end)
            hidden.append((segment.start, segment.end))
        else:
            passages += _Scanner(source.text, segment, aliases, hidden).passages()
        problems.limit("formulas", len(passages), segment.start)
    text = list(source.text)
    for passage in passages:
        line = source.text[source.line_span(passage.outer[0])[0] : passage.outer[0]]
        marks = [r"^[ \t]*:[a-z]+:.*$"]  # a MyST option
        marks += [r"(?<=\n)[ \t]*(>[ \t]?)+"] * line.lstrip().startswith(">")
        for found in re.compile("|".join(marks), re.MULTILINE).finditer(
            source.text, passage.start, passage.end
        ):
            text[found.start() : found.end()] = " " * len(found[0])
    prose = list(source.text)
    for start, end in (*hidden, *(passage.outer for passage in passages)):
        prose[start:end] = " " * len(prose[start:end])
    headings = _headings(source, "".join(prose))
    for found in _NO_PROSE.finditer("".join(prose)):
        prose[found.start() : found.end()] = " " * len(found[0])
    return Document(source, passages, "".join(text), "".join(prose), headings)


def has_mathematics(source: Source) -> bool:
    """Whether any formula has a relation sign, or any spot could not be read."""
    return bool(source.problems) or any(
        p.kind == "unclosed" or (p.kind != "macro" and "=" in source.text[p.start : p.end])
        for p in find_passages(source).passages
    )


def _headings(source: Source, prose: str) -> list[Heading]:
    found = []
    for match in _HEADINGS.finditer(prose):
        if source.segment(match.start()).syntax == ("tex" if match["tex"] else "markdown"):
            rule = 2 if "-" in (match["rule"] or "") else 1
            level = _LEVELS.get(match["tex"]) or len(match["hashes"] or "") or rule
            found.append(Heading(match.start(), match.end(), level))
    return found


def _lines(text: str, start: int, end: int) -> Iterator[Passage]:
    for line in re.compile(r"[^\s$>][^\n$]*").finditer(text, start, end):
        if not line[0].startswith(("#", "%")):
            yield Passage("comment", line.start(), line.end(), line.span())


class _Scanner:
    def __init__(
        self, text: str, segment: Segment, aliases: dict[str, str], hidden: list[tuple[int, int]]
    ) -> None:
        self._hidden = hidden
        self._text, self._segment, self._aliases = text, segment, aliases
        self._is_markdown = segment.syntax == "markdown"
        self._found: list[Passage] = []
        self._absent: set[tuple[str, int]] = set()

    def passages(self) -> list[Passage]:
        at = self._segment.start
        blocks = self._code_blocks() if self._is_markdown else []
        for start, end, info in blocks:
            if info is None and at > start:
                continue  # the indented lines of a display
            fences = (a for a, _, other in blocks if other is not None and a >= start)
            at = self._scan(
                at, start, start if info is not None else next(fences, self._segment.end)
            )
            if at <= start:
                if info is not None and re.match(r"\{?math\}?(\s|$)", info):
                    inner = self._text.find("\n", start) + 1
                    last = self._text.rfind("\n", inner, end - 1)
                    self._found.append(
                        Passage("display", inner, max(last, inner), (start, end - 1))
                    )
                elif info is None and self._text[start:end].lstrip().startswith("$$"):
                    self._found.append(Passage("indented", start, start, (start, start)))
                self._hidden.append((start, end))
                at = end
        self._scan(at, self._segment.end, self._segment.end)
        return self._found

    def _code_blocks(self) -> list[tuple[int, int, str | None]]:
        """Each with the info string of its fence, or None if it is indented."""
        start, text = self._segment.start, self._text[self._segment.start : self._segment.end]
        lines = [
            start,
            *(start + found.end() for found in re.finditer("\n", text)),
            self._segment.end + 1,
        ]
        return [
            (
                lines[token.map[0]],
                lines[token.map[1]],
                token.info.strip() if token.type == "fence" else None,
            )
            for token in MarkdownIt().disable("inline").parse(text)
            if token.type in ("fence", "code_block")
            and token.map
            # MyST writes its admonitions and proofs as fences, and they hold prose.
            and not re.match(
                r"\{(note|admonition|tip|important|warning|prf:\w+|hint)\}", token.info.strip()
            )
        ]

    def _scan(self, at: int, stop: int, limit: int) -> int:
        """Take what opens before `stop` and closes before `limit`."""
        while found := _OPENERS[self._segment.syntax].search(self._text, at, stop):
            at = self._take(found, limit) or found.end()
            if at > found.end():
                self._hidden.append((found.start(), at))
            problems.limit("formulas", len(self._found), found.start())
        return at

    def _take(self, found: re.Match[str], limit: int) -> int | None:
        text, start, after = self._text, found.start(), found.end()
        opener = self._aliases.get(found[0], found[0])
        if found["comment"]:
            end = self._find("-->" if self._is_markdown else "\n", after, self._segment.end + 1)
            directive = _DIRECTIVE.match(text, after)
            if directive and end < 0:
                self._found.append(Passage("unclosed", start, after, (start, after)))
            elif directive and directive.end() <= end:
                self._found += _lines(text, directive.end(), end)
            return end if end > 0 else None
        if self._is_markdown and found["mathjax"]:
            return self._display(start, after, "</script>", limit, "display" not in opener)
        if found["verbatim"]:
            closer = f"</{found['tag']}>" if self._is_markdown else rf"\end{{{found['tag']}"
            return max(self._find(closer, after, limit), after)
        if self._is_markdown and found["code"]:
            closing = re.compile(rf"(?<!`){found[0]}(?!`)").search(
                text, after, self._paragraph_end(after, limit)
            )
            if closing and text.endswith("{math}", 0, start):
                self._found.append(
                    Passage("inline", after, closing.start(), (start - 6, closing.end()))
                )
            return closing.end() if closing and len(found[0]) < 3 else None
        if found["macro"]:
            return self._macro(start, after, limit)
        if opener == "$":
            return self._inline(start, after, limit)
        if named := re.fullmatch(rf"\\begin\s*\{{({_ENVIRONMENTS})\}}", opener):
            return self._display(
                start, start if opener == found[0] else after, rf"\end{{{named[1]}}}", limit
            )
        if opener == "$$" or (
            opener[-1] in "([" and opener[0] == "\\" and (found["bracket"] or found["command"])
        ):
            closer = opener.translate(str.maketrans("([", ")]"))
            return self._display(start, after, closer, limit, closer.endswith(")"))
        return None

    def _find(self, closer: str, at: int, limit: int) -> int:
        """The scan only moves on, so a closer that is missing once need not be sought again."""
        found = -1 if (closer, limit) in self._absent else self._text.find(closer, at, limit)
        if found < 0:
            self._absent.add((closer, limit))
        return found

    def _paragraph_end(self, at: int, limit: int) -> int:
        blank = _BLANK_LINE.search(self._text, at, min(limit, at + 4000))
        return blank.start() if blank else min(limit, at + 4000)

    def _inline(self, start: int, after: int, limit: int) -> int | None:
        text = self._text
        closing = re.compile(r"(?<!\\)\$").search(text, after, self._paragraph_end(after, limit))
        if not closing:
            return None
        content, end = text[after : closing.start()], closing.end()
        lopsided = content[-1:].isspace() and not content[:1].isspace()
        price = content.lstrip()[:1].isdigit() and not re.search(r"[\\=^_]", content)
        starts_price = text[end : end + 1].isdigit() and (price or lopsided)
        follows_number = text[start - 1 : start].isdigit() and _PROSE.search(content)
        amount = content[:1].isdigit() and lopsided and _PROSE.search(content)
        if (
            starts_price
            or follows_number
            or amount
            or (price and (lopsided or _PROSE.search(content)))
        ):
            return None
        quoted = int(len(content) > 1 and content[0] == content[-1] == "`")
        self._found.append(
            Passage("inline", after + quoted, closing.start() - quoted, (start, end))
        )
        return end

    def _display(
        self, start: int, after: int, closer: str, limit: int, inline: bool = False
    ) -> int | None:
        text = self._text
        closers = [closer, *(name for name, meaning in self._aliases.items() if meaning == closer)]
        pattern = "|".join(re.escape(c) + "(?![A-Za-z])" * c[-1].isalpha() for c in closers)
        limit = self._paragraph_end(after, limit) if inline else min(limit, after + 100_000)
        closing = re.compile(pattern).search(text, after, limit)
        if not closing or (closer == "$$" and _swallows_prose(text[after : closing.start()])):
            escaped_bracket = self._is_markdown and closer[-1] in ")]"
            if not escaped_bracket or "=" in text[after : self._paragraph_end(after, limit)]:
                self._found.append(Passage("unclosed", start, after, (start, after)))
            return None
        line = (
            text[text.rfind("\n", 0, start) + 1 : start],
            text[closing.end() : text.find("\n", closing.end())],
        )
        in_sentence = "\n" not in text[after : closing.start()] and all(
            _PROSE.search(part + " ") for part in line
        )
        end = closing.end() if after == start else closing.start()
        kind: Kind = "inline" if inline or (in_sentence and self._is_markdown) else "display"
        self._found.append(Passage(kind, after, end, (start, closing.end())))
        return closing.end()

    def _macro(self, start: int, after: int, limit: int) -> int | None:
        head = _MACRO_HEAD.match(self._text, after, limit)
        if not head:
            return None
        end = self._group_end(head.end(), limit)
        if end and self._text.startswith(r"\DeclarePaired", start):
            end = self._group_end(end, limit)
        if not end:
            self._found.append(Passage("unclosed", head.end(), head.end() + 1, (start, after)))
            return None
        body = self._text[head.end() + 1 : end - 1].strip()
        if re.fullmatch(rf"\\(begin|end)\{{{_ENVIRONMENTS}\}}|\\[\[\]]", body):
            self._aliases[head[2]] = body
        self._found.append(Passage("macro", start, end, (start, end)))
        return end

    def _group_end(self, at: int, limit: int) -> int | None:
        if self._text[at : at + 1] != "{":
            token = re.compile(r"\s*(\\[A-Za-z]+|\\?.)").match(self._text, at, limit)
            return token.end() if token else None
        depth = 0
        for found in re.compile(r"\\.|[{}]").finditer(self._text, at, min(limit, at + 5000)):
            depth += {"{": 1, "}": -1}.get(found[0], 0)
            if not depth:
                return found.end()
        return None


def _swallows_prose(content: str) -> bool:
    """Whether the next `$$` must open another display, so that this one was never closed."""
    bare = re.sub(r"\\(text|mbox|mathrm|label|tag)\w*\s*\{[^{}]*\}|%.*", "", content)
    paragraph = re.search(r"\n[ \t]*\n[^\n\\=&^_{}]*?(?<![\\\w])[A-Za-z]{2,} [A-Za-z]{2,}", bare)
    return bool(_HEADING.search(bare) or paragraph)
