"""TeX's tokens, each with its place in the note."""

from __future__ import annotations

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from verify.problems import MOST_TOKENS, Unreadable


class Token(NamedTuple):
    text: str
    start: int
    end: int

    def respelled(self, text: str) -> Token:
        return Token(text, self.start, self.end)


OPENERS = frozenset({"(", "[", "{", r"\{", r"\langle", r"\lfloor", r"\lceil"})
CLOSERS = frozenset({")", "]", "}", r"\}", r"\rangle", r"\rfloor", r"\rceil"})

_WIDE = "|".join(  # gaps that are typed in place of a \quad
    (
        r"(?:(?:\\[ ;]|~) *){3,}",
        r"\\hspace\*?\{(?:[\d.]+ ?(?:cm|in)|[1-9][\d.]* ?em|\d\d+ ?(?:pt|mm))\}",
        r"(?:\\[ ;,:]|~)(?= *\\?[A-Za-z]+ *\\in\b)",  # before a range
        r"(?:\\[ ;]|~)(?= *\(\d+(?:\.\d+)?\)\s*$)",  # before the number of the equation
    )
)
_TOKEN = re.compile(
    rf"(?P<wide>{_WIDE})|"
    r"\\(?:begin|end)\s*\{[A-Za-z*]+\}|\\[A-Za-z]+|\\.|&(?:amp|lt|gt|nbsp);|<br\s*/?>|%.*|\S"
)
_DOUBLED = re.compile(r"\\\\(?=[A-Za-z{}|,;!])")
# The one backslash that Markdown has left of the two between aligned rows.
_HALVED_BREAK = re.compile(r"(& ?=(?:[^&\\]|\\\S)*+)\\\s(?=(?:[^&\\]|\\\S)*+& ?=)")
_SINGLE_COMMAND = re.compile(r"(?<!\\)\\[A-Za-z]")
_SYMBOLS = dict(
    pair.split(" ", 1)
    for pair in (
        *("− -", "– -", "× \\times", "· \\cdot", "⋅ \\cdot", "∙ \\cdot", "∗ *", "÷ /", "≤ \\le"),
        *("≥ \\ge", "≠ \\ne", "≈ \\approx", "∈ \\in", "∑ \\sum", "∏ \\prod", "∫ \\int", "’ '"),
        *("∂ \\partial", "∇ \\nabla", "∞ \\infty", "⊙ \\odot", "∘ \\circ", "⊤ \\top", "′ '"),
        *(
            "… \\dots",
            "⋯ \\dots",
            "‖ \\|",
            "∥ \\|",
            "∣ |",
            "→ \\to",
            "⇒ \\implies",
            "⇔ \\iff",
            "√ \\sqrt",
            "° \\degree",
        ),
        *("。 .", "、 ,", "ℝ \\R", "ℓ \\ell", "∝ \\propto", "∼ \\sim", "≔ :=", "【 [", "】 ]"),
        *("± \\pm", "∓ \\mp", "⊗ \\otimes", "∩ \\cap", "∪ \\cup", "≡ \\equiv", "⟹ \\implies"),
        *(
            "⌊ \\lfloor",
            "⌋ \\rfloor",
            "⌈ \\lceil",
            "⌉ \\rceil",
            "⟨ \\langle",
            "⟩ \\rangle",
            "∬ \\iint",
        ),
        *("\\_ _", "\\* *", "<br> \\,"),
    )
)


def tokenise(text: str, start: int = 0, end: int | None = None) -> list[Token]:
    end = len(text) if end is None else end
    piece = text[start:end]
    # Markdown halves backslashes, so authors double them: all of them, or just before braces.
    if not _SINGLE_COMMAND.search(piece) and re.search(r"\\\\[A-Za-z]{3}", piece):
        piece = _DOUBLED.sub(r" \\", piece)
    elif re.search(r"(?<!\\)\\\\\}", piece):
        piece = re.sub(r"\\\\(?=[{}])", r" \\", piece)
    if r"\\" not in piece:
        piece = _HALVED_BREAK.sub(r"\1\\\\", piece)
    tokens = []
    for match in _TOKEN.finditer(piece):
        parts = [r"\quad"] if match["wide"] else _plain(match[0])
        tokens += [Token(part, start + match.start(), start + match.end()) for part in parts]
        if len(tokens) > MOST_TOKENS:
            raise Unreadable(f"this formula is past the limit of {MOST_TOKENS:,} tokens", start)
    return tokens


def _plain(text: str) -> Sequence[str]:
    """The ASCII tokens that a character, as people type or paste it, stands for."""
    if text in _SYMBOLS:
        return [_SYMBOLS[text]]
    if text[0] == "&" and len(text) > 1:
        return html.unescape(text).split()
    if text[0] == "%" or text.startswith("<br") or not text.lstrip("\\").strip():
        return [text] if text == "\\\\" else []
    if len(text) > 1 or text.isascii():
        return ["".join(text.split())]
    if unicodedata.category(text) == "Cf":
        return []
    plain, form = unicodedata.normalize("NFKC", text), unicodedata.decomposition(text)
    if form.startswith(("<super>", "<sub>")):
        return ["^" if form.startswith("<super>") else "_", plain]
    words = unicodedata.name(plain[0], "").replace("LAMDA", "LAMBDA").split()
    if len(words) == 4 and words[0] == "GREEK":
        return ["\\" + (words[3].title() if words[1] == "CAPITAL" else words[3].lower())]
    return [plain] if len(plain) == 1 else [text]


def step(token: Token) -> int:
    """How a token changes the depth of brackets."""
    if token.text in OPENERS or token.text.startswith(r"\begin{"):
        return 1
    return -1 if token.text in CLOSERS or token.text.startswith(r"\end{") else 0


def outside_brackets(tokens: Iterable[Token]) -> Iterator[tuple[int, Token]]:
    depth = 0
    for i, token in enumerate(tokens):
        change = step(token)
        depth = max(depth + change, 0)
        if not depth and not change:
            yield i, token


def split(tokens: Sequence[Token], *separators: str) -> list[list[Token]]:
    cuts = [i for i, token in outside_brackets(tokens) if token.text in separators]
    ends = zip([-1, *cuts], [*cuts, len(tokens)], strict=True)
    return [list(tokens[a + 1 : b]) for a, b in ends]


def closing(tokens: Sequence[Token], at: int) -> int:
    """The position of the partner of the opener at `at`. Braces ignore the brackets they cross."""
    braces, depth = tokens[at].text == "{", 0
    for i in range(at, len(tokens)):
        if braces == (tokens[i].text in ("{", "}")):
            depth += step(tokens[i])
            if not depth:
                return i
    raise Unreadable(f"this `{tokens[at].text}` is never closed", tokens[at].start)


def argument(tokens: Sequence[Token], at: int) -> tuple[list[Token], int]:
    """The argument of the command just before `at`, and the position after it."""
    if at >= len(tokens) or tokens[at].text == "}":
        raise Unreadable(
            f"an argument is missing after `{tokens[at - 1].text}`", tokens[at - 1].start
        )
    if tokens[at].text != "{":
        return [tokens[at]], at + 1
    end = closing(tokens, at)
    return list(tokens[at + 1 : end]), end + 1


def text_at(tokens: Sequence[Token], at: int) -> str:
    return tokens[at].text if 0 <= at < len(tokens) else ""


def spelled(tokens: Iterable[Token]) -> str:
    return "".join(token.text for token in tokens)


def spaced(tokens: Iterable[Token]) -> str:
    return " ".join(token.text for token in tokens)


def past_indices(tokens: Sequence[Token], at: int) -> int:
    """The position after the subscripts and bracketed superscripts that start at `at`."""
    while True:
        above = text_at(tokens, at) == "^" and spelled(tokens[at + 1 : at + 3]) in ("{(", "{[")
        if not (above or text_at(tokens, at) == "_") or at + 1 == len(tokens):
            return at
        try:
            at = argument(tokens, at + 1)[1]
        except Unreadable:
            return at
