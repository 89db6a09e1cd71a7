"""The blocks of Markdown and its dialects: which lines are code, a display or a heading."""

from __future__ import annotations

import re
from bisect import bisect_left
from enum import Enum, auto
from functools import cache
from textwrap import dedent

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin

from verify.source import rst
from verify.source.spans import RELATION, Block, Heading, Layout, Passage, line_starts, unread

MOST_DEPTH = 12  # of containers within containers
FRONT_MATTER = re.compile(r"---[ \t]*\n(?=[\w-]+:)(?:.*\n){1,200}?(?:---|\.\.\.)[ \t]*$", re.M)

_ELEMENTS = "details|summary|div|center|section|blockquote|figure|aside|table|td|li|dd|p"
# A MkDocs admonition or tab, or an HTML element. Its indented body is no code.
_CONTAINER = re.compile(rf"(?:!!!|\?\?\?\+?) *\w|===[!+]* +[\"']|<(?:{_ELEMENTS})\b")
_TAG = re.compile(r"<(/?)(?:details|div|center|section|blockquote|figure|aside|table|Tabs)\b")
_MATH = re.compile(r"(?:math|katex|\{\.?math\b[^{}]*\})(?=\s|$)", re.IGNORECASE)
_DIRECTIVE = re.compile(r"\{=?([\w:-]+)|(?:ad-|admonish)")
_ENGINES = (
    "r python julia ojs bash sh zsh sql js javascript css rcpp stan c cpp cc fortran go haskell "
    "node octave matlab perl ruby sas scala stata dot tikz asy verbatim cat embed comment"
)
_CODE_DIRECTIVES = rst.CODE_DIRECTIVES | set(_ENGINES.split())
_OPTION = re.compile(r"[ \t>]*(?::[\w-]+:(?:\s|$)|#\|)")
_NEVER_SHOWN = re.compile(r"\{ *\.(?:content-)?hidden *\}|(?:content-)?hidden")
_CAPTION = re.compile(r"(?:#\| *|, *|:)(?:[a-z]+[-.])?(?:sub)?cap(?:tion)? *[:=]")
_FORMULA = re.compile(r"\$\$[^$]+\$\$|\$[^\s$][^$\n]*\$|\\\[[^\[]+\\\]|\\begin\{(?:align|eq)[^}]*")


class Content(Enum):
    CODE = auto()
    MATH = auto()
    PROSE = auto()
    RST = auto()


def content_of(fence: Token) -> Content:
    info = fence.info.strip()
    directive = _DIRECTIVE.match(info)
    name = (directive[1] or "").lower() if directive else ""
    if _MATH.match(info):
        return Content.PROSE if fence.content.lstrip().startswith(("$", r"\[")) else Content.MATH
    if name in _CODE_DIRECTIVES or _NEVER_SHOWN.fullmatch(info):
        return Content.CODE
    if name == "eval-rst" or info == "eval_rst":
        return Content.RST
    return Content.PROSE if directive or fence.type == "colon_fence" else Content.CODE


def _container(state: StateBlock, first: int, limit: int, silent: bool) -> bool:
    """The admonition plugin knows no tabs, and takes what follows two blank lines for code."""
    start = state.bMarks[first] + state.tShift[first]
    if state.is_code_block(first) or not _CONTAINER.match(state.src, start, state.eMarks[first]):
        return False
    end = first + 1
    while end < limit and (state.isEmpty(end) or state.sCount[end] > state.sCount[first]):
        if silent and not state.isEmpty(end):
            return True
        end += 1
    if silent or state.skipEmptyLines(first + 1) >= end:
        return False
    token = state.push("container", "", 0)
    token.info, token.map = state.src[start : state.eMarks[first]], [first, end]
    token.content = dedent(state.getLines(first + 1, end, state.sCount[first] + 1, True))
    state.line = end
    return True


def dialects(parser: MarkdownIt) -> None:
    """A plugin for the blocks of MyST, Quarto, Pandoc and MkDocs."""
    parser.use(colon_fence_plugin).use(deflist_plugin)
    parser.block.ruler.before("fence", "container", _container, {"alt": ["paragraph"]})


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).use(dialects)
    return parser.use(footnote_plugin, inline=False, move_to_end=False).disable("inline")


def layout(text: str, start: int, end: int) -> Layout:
    reader, front = _Reader(text, start, end), FRONT_MATTER.match(text, start, end)
    skipped = front.end() if front else start
    reader.read(text[skipped:end], text.count("\n", start, skipped), 0)
    found = reader.layout()
    comments = re.compile(r"(?m)^ *#.*\n").finditer(text, start, skipped)
    found.blocks[:0] = [Block(*comment.span()) for comment in comments]
    return found


def holds_a_claim(text: str) -> bool:
    return any(RELATION.search(found[0]) for found in _FORMULA.finditer(text))


class _Reader:
    """The parser gives lines and no offsets, and the body of a container keeps its lines."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self._text, self._lines, self._found = text, line_starts(text, start, end), Layout()
        self._tags, self._open = [start - 1], [0]  # how many elements are open after each tag
        for tag in _TAG.finditer(text, start, end):
            self._tags.append(tag.start())
            self._open.append(max(self._open[-1] + (-1 if tag[1] else 1), 0))
        self._has_odd_fence = False

    def layout(self) -> Layout:
        if self._has_odd_fence:
            self._found.blocks = [self._doubted(block) for block in self._found.blocks]
        return self._found

    def _doubted(self, block: Block) -> Block:
        """With one fence missing, any of the others may be paired with the wrong partner."""
        if block.passages or not holds_a_claim(self._text[block.start : block.end]):
            return block
        fault = "a fence is never closed, so this block may be prose and not code"
        return Block(block.start, block.end, (unread(block.start, block.start, fault),))

    def _at(self, line: int) -> int:
        return self._lines[min(line, len(self._lines) - 1)]

    def _hide(self, first: int, end: int, *passages: Passage) -> None:
        self._found.blocks.append(Block(self._at(first), self._at(end), passages))

    def read(self, text: str, line: int, depth: int) -> None:
        if depth > MOST_DEPTH:
            fault = f"these blocks nest past the limit of {MOST_DEPTH} levels"
            self._hide(line, line, unread(self._at(line) - 1, self._at(line) - 1, fault))
            return
        for token in _parser().parse(text):
            if not token.map:
                continue
            first, end = line + token.map[0], line + token.map[1]
            if token.type == "heading_open":
                level = int(token.tag[1])
                self._found.headings.append(Heading(self._at(first), self._at(end) - 1, level))
            elif token.type == "container":
                self.read(token.content, first + 1, depth + 1)
            elif token.type == "code_block":
                self._indented(token.content, first, end, depth)
            elif token.type in ("fence", "colon_fence"):
                self._fence(token, first, end, depth)

    def _indented(self, content: str, first: int, end: int, depth: int) -> None:
        start = self._at(first)
        if self._open[bisect_left(self._tags, start) - 1]:
            self.read(dedent(content), first, depth + 1)
            return
        is_listed = content.lstrip().startswith("$$") or holds_a_claim(content)
        listed = (Passage("indented", start, start, (start, start)),) if is_listed else ()
        self._found.blocks.append(Block(start, self._at(end), listed, is_indented=True))

    def _fence(self, token: Token, first: int, end: int, depth: int) -> None:
        content, lines = content_of(token), token.content.splitlines(keepends=True)
        last = first + 1 + token.content.count("\n") + (token.content[-1:] not in "\n")
        reopened = re.search(rf"(?m)^ {{0,3}}{re.escape(token.markup)} ?[\w{{]", token.content)
        # Colon fences of one length nest, and then the parser gives the closer to the outer one.
        is_open = last >= end and not (depth and token.type == "colon_fence")
        if content in (Content.CODE, Content.MATH) and (is_open or reopened):
            self._unclosed(token, content, first, end, depth)
        elif content is Content.CODE:
            self._code(first, end)
        elif content is Content.MATH:
            self._display(token, first, last, end)
        elif content is Content.RST:
            inner = rst.layout(self._text, self._at(first + 1), self._at(last) - 1)
            self._hide(first, first + 1)
            self._found.blocks += inner.blocks
            self._hide(last, end)
        else:
            # A title may hold a formula, so only the fence and the directive's name are markup.
            start = self._text.find(token.markup, self._at(first))
            head = re.compile(r"[`~:]+ *(?:\{[\w:=-]+\}|math\b)?").match(self._text, start)
            self._found.blocks.append(Block(self._at(first), head.end() if head else start))
            options = next((i for i, line in enumerate(lines) if not _OPTION.match(line)), 0)
            if options and not RELATION.search("".join(lines[:options])):
                self._hide(first + 1, first + 1 + options)
            self.read(dedent(token.content), first + 1, depth + 1)
            self._hide(last, end)

    def _code(self, first: int, end: int) -> None:
        """The caption among a chunk's options is shown, though its code is not mathematics."""
        start = self._at(first)
        for line in range(first, end - 1):
            text = self._text[self._at(line) : self._at(line + 1)]
            if line > first and not _OPTION.match(text):
                break
            if (caption := _CAPTION.search(text)) and holds_a_claim(text):
                self._found.blocks.append(Block(start, self._at(line) + caption.end()))
                start = self._at(line + 1)
        self._found.blocks.append(Block(start, self._at(end)))

    def _unclosed(self, token: Token, content: Content, first: int, end: int, depth: int) -> None:
        """What follows a fence that is never closed was meant as prose."""
        start = self._at(first)
        self._has_odd_fence |= not token.info.strip()
        if content is Content.MATH:
            self._hide(first, first + 1, unread(start, start, "this fence is never closed"))
        else:
            self._hide(first, first + 1)
        self.read(self._inner(token, first, end), first + 1, depth + 1)

    def _inner(self, token: Token, first: int, end: int) -> str:
        """The content, with the closer that belongs to a later fence."""
        has_closer = first + 1 + token.content.count("\n") < end and token.content.endswith("\n")
        return token.content + (token.markup if has_closer else "")

    def _display(self, token: Token, first: int, last: int, end: int) -> None:
        info, start = token.info.strip(), self._at(first + 1)
        head = _MATH.match(info)
        argument = info[head.end() :].strip() if head and info.startswith("{math}") else ""
        if argument:
            start = self._text.rfind(argument, self._at(first), start)
        elif options := FRONT_MATTER.match(self._text, start, self._at(last)):
            start = options.end()
        outer, stop = (self._at(first), self._at(end) - 1), max(self._at(last) - 1, start)
        if info.startswith("{math}"):
            self._hide(first, end, *rst.displays(self._text, start, stop, outer))
        else:
            self._hide(first, end, Passage("display", start, stop, outer))
