"""One formula of a note as MathML, with a mark on each `=` and nothing that the note can abuse."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape, unescape
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from verify.syntax.lexicon import BOUNDS, SYNONYMS
from verify.syntax.tokens import Token, argument, closing, step, text_at

_LEAVES = ("mi", "mn", "mo", "mtext")
_ELEMENTS = {
    *_LEAVES,
    *("mrow", "mspace", "mfrac", "msqrt", "mroot", "mstyle", "mpadded", "mphantom", "msub", "msup"),
    *("msubsup", "munder", "mover", "munderover", "mtable", "mtr", "mtd"),
}
_WORD, _LENGTH = r"[a-z]{1,8}", r"\d(\.\d{1,4})?(em|ex|pt|px)?"
_ATTRIBUTES = {
    **dict.fromkeys(("stretchy", "fence", "form", "accent", "accentunder", "largeop"), _WORD),
    **dict.fromkeys(("movablelimits", "displaystyle", "columnalign", "symmetric"), _WORD),
    **dict.fromkeys(("width", "lspace", "rspace", "minsize", "maxsize", "linethickness"), _LENGTH),
    "mathvariant": "normal",
    "scriptlevel": "[012]",
}
_ALPHABETS = {
    "bold": "BOLD",
    "bold-italic": "BOLD ITALIC",
    "script": "SCRIPT",
    "fraktur": "FRAKTUR",
    "double-struck": "DOUBLE-STRUCK",
    "sans-serif": "SANS-SERIF",
    "monospace": "MONOSPACE",
}
_LAYOUT = re.compile(r"\\(begin|end)\{((?:fl)?align|eqnarray|gather|multline|split)(ed|at)?\*?\}")
_WRAPPER = re.compile(r"\\(begin|end)\{(equation|displaymath)\*?\}|\\nonumber|\\notag")
# Commands that the checker reads, and the typesetter does not know.
_SPELLINGS = {
    r"\R": r"\mathbb{R}",
    r"\mathds": r"\mathbb",
    r"\mathbbm": r"\mathbb",
    r"\tr": r"\operatorname{tr}",
    r"\Tr": r"\operatorname{Tr}",
    r"\diag": r"\operatorname{diag}",
}
# Whatever they do in the author's renderer, here they are only text.
_ACTIVE = frozenset({r"\href", r"\url", r"\style", r"\class", r"\cssId", r"\includegraphics"})
# A private-use character stands for each mark while the formula is typeset.
_FIRST_STAND_IN = 0xF0000
_STAND_INS = re.compile("[\U000f0000-\U0010ffff]")


@dataclass(frozen=True)
class Mark:
    state: str  # a class of the style sheet
    sign: str
    title: str


class _Untypeset(Exception):
    """The formula has something that we would show wrongly."""


def equals_signs(tokens: Sequence[Token]) -> Iterator[Token]:
    """Those outside all brackets, which join the sides of a statement."""
    depth = 0
    for token in tokens:
        if not (_LAYOUT.fullmatch(token.text) or _WRAPPER.fullmatch(token.text)):
            depth += step(token)
        if SYNONYMS.get(token.text, token.text) in ("=", r"\propto", *BOUNDS) and depth <= 0:
            yield token


def typeset(tokens: Sequence[Token], marks: Mapping[int, Mark], display: bool) -> str | None:
    """`marks` are by offset. None if the formula cannot be typeset with every mark in place."""
    if any(token.text in _ACTIVE for token in tokens):
        return None
    try:
        tree = convert_to_element(
            _latex(tokens, list(marks)), display="block" if display else "inline"
        )
        pending = {chr(_FIRST_STAND_IN + i): mark for i, mark in enumerate(marks.values())}
        body = "".join(_written(child, pending) for child in tree)
    except Exception:
        # The library raises many types, with no common base. The page then shows the source.
        return None
    return None if pending else f"<math{' display=block' * display}>{body}</math>"


def as_source(text: str, start: int, end: int, marks: Mapping[int, Mark]) -> str:
    parts, at = [], start
    for offset, mark in sorted(marks.items()):
        if at <= offset < end:
            parts += [
                escape(text[at:offset]),
                f"<span {_attributes(mark)}>{escape(text[offset])}<sup>{mark.sign}</sup></span>",
            ]
            at = offset + 1
    return f'<code class="source">{"".join(parts)}{escape(text[at:end])}</code>'


def _attributes(mark: Mark) -> str:
    title = escape(mark.title)
    return f'class="link {mark.state}" title="{title}" aria-label="equals, {title}"'


def _latex(tokens: Sequence[Token], offsets: list[int]) -> str:
    stand_ins = {}
    for number, offset in enumerate(offsets):
        # The relation may be dressed, as in \overset{(a)}{=}.
        signs = (
            i for i, t in enumerate(tokens) if t.start >= offset and t.text in ("=", r"\equiv")
        )
        if (found := next(signs, None)) is None or found in stand_ins:
            raise _Untypeset
        stand_ins[found] = chr(_FIRST_STAND_IN + number)
    parts, at, depth, loose = [], 0, 0, False
    while at < len(tokens):
        token, text = tokens[at], _STAND_INS.sub("?", tokens[at].text)
        text, at = stand_ins.get(at, _SPELLINGS.get(text, text)), at + 1
        if layout := _LAYOUT.fullmatch(text):
            text = rf"\{layout[1]}{{align*}}"
            at = argument(tokens, at)[1] if layout[3] == "at" and layout[1] == "begin" else at
        elif _WRAPPER.fullmatch(text):
            continue
        elif text == r"\label":
            at = argument(tokens, at)[1]
            continue
        elif text == "\\\\" and text_at(tokens, at) == "[" and tokens[at].start == token.end:
            at = closing(tokens, at) + 1
        depth += text.startswith((r"\begin{", "{")) - text.startswith((r"\end{", "}"))
        loose |= not depth and text in ("&", "\\\\")
        following = tokens[at] if at < len(tokens) else token
        joins = text[0] == "\\" and text[-1].isalpha() and following.text[0].isalpha()
        parts.append(f"{text} " if following.start > token.end or joins else text)
    if depth:
        raise _Untypeset
    return rf"\begin{{align*}}{''.join(parts)}\end{{align*}}" if loose else "".join(parts)


def _written(element: Element, marks: dict[str, Mark]) -> str:
    """Only elements and attributes on our lists are written, and all text is escaped."""
    tag = element.tag if element.tag in _ELEMENTS else "mrow"
    if element.text in marks:
        mark = marks.pop(element.text)
        return f"<mover {_attributes(mark)}><mo>=</mo><mtext>{mark.sign}</mtext></mover>"
    # The library leaves its own character references in the text, beside the note's raw text.
    text = re.sub(r"&#x[0-9A-Fa-f]{1,6};", lambda found: unescape(found[0]), element.text or "")
    if tag in ("mi", "mo") and re.match(r"\\[A-Za-z]|&$", text):
        raise _Untypeset
    if alphabet := _ALPHABETS.get(element.get("mathvariant", "")):
        text = "".join(_in_alphabet(character, alphabet) for character in text)
    kept = {
        name: value
        for name, value in element.attrib.items()
        if name in _ATTRIBUTES and re.fullmatch(_ATTRIBUTES[name], value)
    }
    if tag == "mi" and len(text) > 1:
        tag, kept = "mo", {"lspace": "0.15em", "rspace": "0.15em"}  # log, exp: words need room
    if tag == "mo" and text in ("|", "‖", "⟨", "⟩", "⌊", "⌋", "⌈", "⌉"):
        kept.setdefault("stretchy", "false")  # only \left and \right stretch in TeX
    attributes = "".join(f' {name}="{value}"' for name, value in kept.items())
    inside = escape(text) if tag in _LEAVES else ""
    return f"<{tag}{attributes}>{inside}{''.join(_written(c, marks) for c in element)}</{tag}>"


def _in_alphabet(character: str, alphabet: str) -> str:
    """Browsers ignore `mathvariant`, so a bold or script letter must be a character of its own."""
    name = re.sub(r"LATIN |GREEK |LETTER ", "", unicodedata.name(character, ""))
    for wanted in (
        f"MATHEMATICAL {alphabet} {name}",
        f"{alphabet} {name}",
        f"MATHEMATICAL BOLD {name}",
    ):
        try:
            return unicodedata.lookup(wanted)
        except KeyError:
            continue
    return character
