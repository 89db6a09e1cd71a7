"""The prose of a note as HTML. No word of the note ever becomes a tag or an attribute."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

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
    r"(?:\\end\{(?P=name)\*?\}|\Z)|\\.|%(?P<comment>.*)"
)
_HEADINGS = {"title": 1, "chapter": 1, "section": 2, "subsection": 3, "subsubsection": 4}
_STYLES = {"emph": "em", "textit": "em", "textbf": "b", "paragraph": "b", "texttt": "code"}
_SILENT = re.compile(
    r"\\(?:label|vspace|hspace|bibliographystyle)\*?\{[^{}]*\}"
    r"|\\(?:maketitle|noindent|centering|newpage|tableofcontents|(?:small|med|big)skip)\b"
)
_LISTS = ("itemize", "enumerate", "description", "center", "document")


def markdown(text: str, hold: Hold) -> str:
    def aside(found: re.Match[str]) -> str:
        if found["comment"] is None or found["unclosed"] is not None:
            return found[0]
        return _directive(found["comment"], hold)

    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    for name, rule in _RULES.items():
        parser.add_render_rule(name, rule)
    return str(parser.render(_CODE_OR_COMMENT.sub(aside, _FRONT_MATTER.sub("", text))))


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
    "fence": _code,
    "code_block": _code,
    "image": _image,
}


def tex(text: str, hold: Hold) -> str:
    """Headings, emphasis, lists and theorems. Any other command is left as its source."""

    def aside(found: re.Match[str]) -> str:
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
