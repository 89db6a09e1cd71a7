"""Beside E(X - EX), an E with no bracket takes a mean too."""

from __future__ import annotations

import re

from verify.context.entries import Entry
from verify.context.randomness.names import after_scripts
from verify.syntax.tokens import Token, spelled, text_at

_BARE, _CALLED = re.compile(r"(?<![A-W])E[XYZ]"), re.compile(r"E[(\[]\(?[XYZ]")


def with_bare_means(entry: Entry) -> Entry:
    tokens = entry.statement.tokens
    if not (_BARE.search(text := spelled(tokens)) and _CALLED.search(text)):
        return entry
    out: list[Token] = []
    closes_at = -1
    for at, token in enumerate(tokens):
        if at and tokens[at - 1].text == "E" and token.text in "XYZ":
            out.append(token.respelled("("))
            closes_at = at
            while text_at(tokens, closes_at) in ("X", "Y", "Z"):
                closes_at = after_scripts(tokens, closes_at + 1)
        out += [token, token.respelled(")")] if at + 1 == closes_at else [token]
    return entry.with_tokens(out)
