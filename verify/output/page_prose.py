"""The prose of a note as HTML. No word of the note ever becomes a tag or an attribute."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from html import escape
from textwrap import dedent
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from verify.source import rst
from verify.source.files import Source
from verify.source.groups import URL, VERB
from verify.source.markdown import MOST_DEPTH, Content, content_of, dialects
from verify.source.spans import Syntax

Hold = Callable[[str], str]  # keeps finished HTML aside, and gives the text that stands for it

_CODE_OR_COMMENT = re.compile(
    r"^ {0,3}(?P<fence>`{3,}|~{3,})(?s:.*?)(?:^ {0,3}(?P=fence)|\Z)"
    r"|(?<!`)(?P<ticks>`+)[^`\n]+(?P=ticks)"
    r"|<!--(?P<comment>(?s:.*?))(?:-->|(?P<unclosed>\Z))",
    re.MULTILINE,
)
_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n(?:[ \t-].*\n)*)+---\n")
_DIRECTIVE = re.compile(r"[\s%]*verify\b", re.IGNORECASE)
_VERBATIM_OR_COMMENT = re.compile(
    r"\\begin\{(?P<name>verbatim|lstlisting|minted|tikzpicture)\*?\}(?P<code>(?s:.*?))"
    rf"(?:\\end\{{(?P=name)\*?\}}|\Z)|(?P<literal>{URL}|{VERB})|\\.|%(?P<comment>.*)"
)
_LITERAL = re.compile(
    rf"(?P<kept>%.*|{URL}|{VERB}|\\begin\{{(?P<name>verbatim|lstlisting|minted)\*?\}}"
    r"(?s:.*?)(?:\\end\{(?P=name)\*?\}|\Z))|\\."
)
_MARKS_OF_A_TITLE = re.compile(r"^[!?=+]+|<[^<>]*>|[{}\"]|(?<=\{)\.")
_RULES_OF_A_HEADING = re.compile(r"(?m)^[ \t]*([^\w\s])\1{2,}[ \t]*$\n?")
_HEADINGS = {"title": 1, "chapter": 1, "section": 2, "subsection": 3, "subsubsection": 4}
_STYLES = {"emph": "em", "textit": "em", "textbf": "b", "paragraph": "b", "texttt": "code"}
_SILENT = re.compile(
    r"\\(?:label|vspace|hspace|bibliographystyle)\*?\{[^{}]*\}"
    r"|\\(?:maketitle|noindent|centering|newpage|tableofcontents|(?:small|med|big)skip)\b"
)
_LISTS = ("itemize", "enumerate", "description", "center", "document")


def rendered(text: str, syntax: Syntax, hold: Hold) -> str:
    match syntax:
        case "tex":
            return tex(text, hold)
        case "markdown" | "html":
            return markdown(text, hold)
        case "rst" | "docstring":
            return markdown(_rst_as_markdown(text, hold), hold)
        case "declarations":
            return f'<code class="directive">{escape(text)}</code>'
        case "package":
            return ""


def without_unset_text(source: Source) -> str:
    """The text less what TeX skips. Code and comments stay, for `tex` to deal with."""
    parts, at = [], 0
    for segment in source.segments:
        if segment.syntax == "tex":
            for found in _LITERAL.finditer(source.text, segment.start, segment.end):
                parts += [source.shown[at : found.start()], found["kept"] or ""]
                at = found.end() if found["kept"] else found.start()
    return "".join(parts) + source.shown[at:]


def markdown(text: str, hold: Hold) -> str:
    def aside(found: re.Match[str]) -> str:
        if found["comment"] is None or found["unclosed"] is not None:
            return found[0]
        return _directive(found["comment"], hold)

    return _blocks(_CODE_OR_COMMENT.sub(aside, _FRONT_MATTER.sub("", text)), 0)


def _blocks(text: str, depth: int) -> str:
    def nested(_: Any, tokens: Sequence[Token], at: int, *rest: Any) -> str:
        token = tokens[at]
        is_prose = token.type == "container" or content_of(token) is Content.PROSE
        if not is_prose or depth >= MOST_DEPTH:
            return _code(_, tokens, at)
        title = " ".join(_MARKS_OF_A_TITLE.sub(" ", token.info).split())
        heading = f'<div class="paragraph"><b>{escape(title)}</b></div>' if title else ""
        return f"<blockquote>{heading}{_blocks(dedent(token.content), depth + 1)}</blockquote>\n"

    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.use(dialects)
    containers = dict.fromkeys(("fence", "colon_fence", "container"), nested)
    for name, rule in (_RULES | containers).items():
        parser.add_render_rule(name, rule)
    return str(parser.render(text))


def _rst_as_markdown(text: str, hold: Hold) -> str:
    """Headings, code and directives are rewritten. Inline markup is near enough as it is."""
    layout, parts, at = rst.layout(text, 0, len(text)), [], 0
    edits = [
        (h.start, h.end, f"\n{'#' * h.level} {_RULES_OF_A_HEADING.sub('', text[h.start : h.end])}")
        for h in layout.headings
    ]
    for block in layout.blocks:
        content = dedent(text[block.start : block.end]).strip("\n")
        if directive := re.fullmatch(r"\.\. +([\w:-]+?) ?::", content):
            edits.append((block.start, block.end, f"**{directive[1].capitalize()}.**"))
        elif content.startswith("..") and "::" not in content.partition("\n")[0]:
            edits.append((block.start, block.end, _directive(content[2:], hold) + "\n"))
        elif content.strip():
            edits.append((block.start, block.end, f"\n{hold(f'<pre>{escape(content)}</pre>')}\n"))
    for start, end, replacement in sorted(edits):
        parts += [text[at:start], replacement]
        at = end
    return re.sub(r"(?m)^[ \t]+", "", "".join(parts) + text[at:])


def _directive(comment: str, hold: Hold) -> str:
    """Our own comments bear on the verdicts, so they are shown. Other comments are not."""
    if not _DIRECTIVE.match(comment):
        return ""
    return hold(f'<code class="directive">{escape(comment.strip())}</code>')


def _fixed(html: str) -> Callable[..., str]:
    return lambda _, tokens, at, *rest: "" if tokens[at].hidden else html


def _code(_: Any, tokens: Sequence[Token], at: int, *rest: Any) -> str:
    return f"<pre>{escape(tokens[at].content)}</pre>\n"


def _image(_: Any, tokens: Sequence[Token], at: int, *rest: Any) -> str:
    return f'<span class="aside">[image: {escape(tokens[at].content)}]</span>'


_RULES = {
    # A <p> could not hold the findings that follow a display.
    "paragraph_open": _fixed('<div class="paragraph">'),
    "paragraph_close": _fixed("</div>\n"),
    "link_open": _fixed("<u>"),
    "link_close": _fixed("</u>"),
    "code_block": _code,
    "image": _image,
}


def tex(text: str, hold: Hold) -> str:
    """Headings, emphasis, lists and theorems. Any other command is left as its source."""

    def aside(found: re.Match[str]) -> str:
        if found["literal"]:
            return hold(f"<code>{escape(found[0])}</code>")
        if found["name"]:
            return hold(f"<pre>{escape(found['code'].strip())}</pre>")
        return found[0] if found["comment"] is None else _directive(found["comment"], hold)

    def command(found: re.Match[str]) -> str:
        name, content = found[1], found[2]
        if name in _HEADINGS:
            return f"\n\n<h{_HEADINGS[name]}>{content}</h{_HEADINGS[name]}>\n\n"
        if name in _STYLES:
            return f"<{_STYLES[name]}>{content}</{_STYLES[name]}>"
        if name == "begin" and content not in _LISTS:
            return f"\n\n<b>{content.rstrip('*').capitalize()}.</b> "
        if name in ("begin", "end"):
            return "\n\n"
        return f"[{content}]" if re.fullmatch(r"(eq|c|C|auto)?ref|cite[pt]?", name) else found[0]

    text = _VERBATIM_OR_COMMENT.sub(aside, text).partition(r"\end{document}")[0]
    preamble, begins, body = text.partition(r"\begin{document}")
    if begins:
        text = "".join(re.findall(r"\\title\{[^{}]*\}", preamble)) + body
    html = _SILENT.sub("", escape(text, quote=False))
    for _ in range(3):  # from the inside out
        html = re.sub(r"\\([A-Za-z]+)\*?\{([^{}]*)\}", command, html)
    html = re.sub(r"\\item\b", "\n\n•", html)
    html = re.sub(r"\\([%$#_{}]|&amp;)", r"\1", html).replace("~", "\u00a0").replace("\\\\", "<br>")
    for typed, meant in (("---", "—"), ("--", "–"), ("``", "“"), ("''", "”")):
        html = html.replace(typed, meant)
    paragraphs = filter(str.strip, re.split(r"\n\s*\n", html))
    return "".join(f'<div class="paragraph">{paragraph}</div>\n' for paragraph in paragraphs)
