"""Delimiters that do not show which they are: a bar, two bars, or a brace with no partner."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from verify.conventions.letters import Custom, is_a
from verify.problems import Unreadable
from verify.syntax.tokens import (
    Token,
    argument,
    closing,
    outside_brackets,
    step,
    text_at,
)


def with_bars_as_meant(tokens: list[Token]) -> list[Token]:
    return _doubled_bars(_conditioning_bars(tokens))


def _conditioning_bars(tokens: list[Token]) -> list[Token]:
    """The lone bar of p(x \\| y) was escaped, lest Markdown take it for a table."""
    for at, name in enumerate(tokens):
        if is_a(name.text, Custom.DENSITY) and text_at(tokens, at + 1) == "(":
            with suppress(Unreadable):
                inside = tokens[at + 2 : closing(tokens, at + 1)]
                bars = [at + 2 + i for i, t in outside_brackets(inside) if t.text == r"\|"]
                if len(bars) == 1:
                    tokens[bars[0]] = tokens[bars[0]].respelled("|")
    return tokens


def _doubled_bars(tokens: Sequence[Token]) -> list[Token]:
    """Read `||x||` as a norm, but `|a||b|` as two absolute values."""
    out: list[Token] = []
    open_bars, at = [False], 0
    while at < len(tokens):
        token = tokens[at]
        at += 1
        if token.text == r"\right.":
            _close_lone_brace(out, token)
            continue
        if token.text == "|" and text_at(tokens, at) == "|" and not open_bars[-1]:
            token, at = Token(r"\|", token.start, tokens[at].end), at + 1
        elif token.text == "|":
            open_bars[-1] = not open_bars[-1]
        elif step(token) > 0:
            open_bars.append(False)
        elif step(token) < 0 and len(open_bars) > 1:
            open_bars.pop()
        out.append(token)
    return out


def _close_lone_brace(out: list[Token], end: Token) -> None:
    """`\\left\\{ \\begin{array} ... \\right.` is another way to write cases."""
    depth = 0
    for i in reversed(range(len(out))):
        depth += step(out[i])
        if depth == 1:
            inside = out[i + 1 :]
            if out[i].text != r"\{" or not any(token.text == r"\\" for token in inside):
                return
            if inside[0].text.startswith(r"\begin{"):
                skip = argument(inside, 1)[1] if inside[0].text == r"\begin{array}" else 1
                inside = inside[skip:-1]
            out[i:] = [out[i].respelled(r"\begin{cases}"), *inside, end.respelled(r"\end{cases}")]
            return
