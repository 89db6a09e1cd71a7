"""The formulas, code and comments within the prose of Markdown, HTML and reStructuredText."""

from __future__ import annotations

import re
from dataclasses import replace

from verify.source.markdown import holds_a_claim
from verify.source.scanner import COMMAND, SHARED, Scanner
from verify.source.spans import (
    DIRECTIVE,
    RELATION,
    Heading,
    Kind,
    Layout,
    Passage,
    comment_lines,
    unread,
)

_OPENERS = (
    r"""(?P<mathjax><script\s[^<>]{0,80}?type=["']math/tex[^<>]{0,40}>)|(?P<comment><!--)"""
    r"|(?P<foreign>\\f[\[$]|(?<=\| )\.\. math::)"
    r"|(?P<aside>(?<!\S)%%(?=\s))|(?P<remark>(?<=\n)%)|"
    r"(?P<unused>(?<=\n)\[[^\]\n]{0,20}\]: *(?:#|<>) "
    r".*)|(?P<code>`+)|<(?P<tag>pre|code|script|style)(?=[\s>])"
    r"|\{%-? *(?P<liquid>highlight|comment|math|katex)\b[^{}\n]{0,80}%\}"
    r"""|<(?P<element>d-math|math|(?:span|div)(?=\s+class=["'](?:math|arithmatex)\b))"""
    r"(?:\s[^<>]{0,200})?>"
    r"|\{\{[<%] *(?P<shortcode>katex)[^{}\n]{0,40}\}\}"
    r"|(?P<picture>latex\.codecogs\.com/[\w.]+\?|render/math\?math=|/equation\?tex=)"
    r"(?P<encoded>[^\s\"$]*)"
    rf"|<h(?P<level>[1-6])\b|{SHARED}|(?P<bracket>\\\\?[(\[])|{COMMAND}"
)
_ROLE = re.compile(r"(?:\{(?:math|raw-latex)\}|:(?:math|m|raw-latex):)\Z")
# Only in MyST is a line that opens with % a comment.
_MYST = re.compile(
    r"format_name: myst|\{math\}|^\([\w:-]+\)=$|^(?:```|:::)+\{(?:note|code-cell|admonition|prf:)",
    re.M,
)
_NEXT_BLOCK = r"\n[ \t>]*(?:[-*+] |\d{1,3}[.)] |#{1,6} |\|)"
_TEX_QUOTE = re.compile(r"[^`$\n]{1,60}?\w'")


class MarkupScanner(Scanner):
    openers = re.compile(_OPENERS)

    def scan(self, layout: Layout) -> None:
        self._headings = layout.headings
        default_role = re.compile(r"\.\. default-role:: *math\b").search(self._text, *self._span)
        self._mathematics_from = default_role.end() if default_role else self._span[1]
        self._is_myst = bool(_MYST.search(self._text, *self._span))
        super().scan(layout)

    def _take(self, found: re.Match[str], limit: int) -> int | None:
        start, after = found.span()
        if found["comment"]:
            return self._comment(start, after)
        if found["aside"]:  # a comment of Obsidian's
            closer = self._ahead.search(r"(?<=\s)%%(?!\S)", after, limit)
            return closer.end() if closer else None
        if found["foreign"]:
            fault = "formulas in Doxygen's markup, or in a cell of a grid table, are not read"
            return self._add(unread(start, after, fault))
        if found["unused"]:  # [//]: # (a link that nothing uses, as a comment)
            return after
        if found["remark"]:
            line_end = self._ahead.search("\n", after) if self._is_myst else None
            return line_end.start() if line_end else None
        if found["code"]:
            return self._code(found, limit)
        if found["mathjax"]:
            kind: Kind = "display" if "display" in found[0] else "inline"
            return self._delimited(found, "</script>", limit, kind)
        if found["tag"]:
            closer = self._ahead.search(f"</{found['tag']}>", after)
            again = self._ahead.search(rf"<{found['tag']}[\s>]", after)
            return closer.end() if closer and not (again and again.end() < closer.end()) else None
        if found["liquid"] or found["shortcode"] or found["element"]:
            return self._wrapped(found, limit)
        if found["picture"] and re.search("=|%3D", found["encoded"]):
            self._add(unread(start, after, "this formula is a picture. Write it between `$` signs"))
        elif found["level"] and (closer := self._ahead.search(r"</h\d>|\n", after, limit)):
            self._headings.append(Heading(start, closer.end(), int(found["level"])))
        return super()._take(found, limit)

    def _comment(self, start: int, after: int) -> int | None:
        closer, ours = self._ahead.search("-->", after), DIRECTIVE.match(self._text, after)
        if not closer:
            if ours:
                self._never_closed(start, after)
            return None
        if ours and ours.end() <= closer.start():
            for line in comment_lines(self._text, ours.end(), closer.start()):
                self._add(line)
        return closer.end()

    def _wrapped(self, found: re.Match[str], limit: int) -> int | None:
        """A Liquid tag, a Hugo shortcode or an HTML element, with its closer."""
        start, after = found.span()
        if found["liquid"]:
            pattern = rf"\{{%-? *end{found['liquid']} *-?%\}}"
        else:
            pattern = (
                f"</{found['element']}>" if found["element"] else r"\{\{[<%] */katex *[>%]\}\}"
            )
        closer = self._ahead.search(pattern, after)
        if not closer or found["liquid"] in ("highlight", "comment"):
            return closer.end() if closer else None
        if self._ahead.search(r"\$|(?<!\\)\\[(\[]|<(?:span|script)", after, closer.start()):
            return None  # it holds its own delimiters
        if self._ahead.search("<m[ino]>", after, closer.start()):
            if self._ahead.search(rf">\s*(?:{RELATION.pattern})", after, closer.start()):
                fault = "this formula is MathML. Write it in LaTeX"
                self._add(replace(unread(start, after, fault), outer=(start, closer.end())))
            return closer.end()
        is_display = re.search("<div|block|display|\n", self._text[start : closer.start()])
        outer = start, closer.end()
        return self._add(
            Passage("display" if is_display else "inline", after, closer.start(), outer)
        )

    def _code(self, found: re.Match[str], limit: int) -> int | None:
        text, (start, after) = self._text, found.span()
        if len(found[0]) > 2:
            return None
        limit = self._paragraph_end(after, limit)
        closer = self._ahead.search(rf"(?<!`){found[0]}(?!`)", after, limit)
        role = _ROLE.search(text, max(start - 12, 0), start)
        if not closer:
            if role:
                self._never_closed(role.start(), after)
            return None
        content, end = text[after : closer.start()], closer.end()
        if role and "raw" in role[0]:
            return None  # it holds its own delimiters
        if role:
            return self._add(Passage("inline", after, closer.start(), (role.start(), end)))
        if text.startswith(":math:", end):
            return self._add(Passage("inline", after, closer.start(), (start, end + len(":math:"))))
        is_plain = found[0] == "`" and text[start - 1] != ":" and text[end : end + 1] not in "_:"
        if is_plain and start >= self._mathematics_from:
            return self._add(Passage("inline", after, closer.start(), (start, end)))
        return None if self._is_stray_tick(content, end) else end

    def _is_stray_tick(self, content: str, end: int) -> bool:
        """Whether the second backtick opens something, and the formula between them is prose."""
        if content.endswith((":math:", "{math}")):
            return True
        if not holds_a_claim(content) and not re.search(r"\\\(.{0,200}=", content):
            return False
        opens = self._text[end : end + 1].isalnum() or (content[-1] == " " and content[0] != " ")
        return opens or bool(_TEX_QUOTE.match(content) or re.search(_NEXT_BLOCK, content))
