"""Beside E(X - EX), an E with no bracket takes a mean too."""

from __future__ import annotations

import re

from verify.context.entries import Entry
from verify.syntax.tokens import spelled

_BARE, _CALLED = re.compile(r"(?<![A-Za-z])E[XYZ]"), re.compile(r"E[(\[]\(?[XYZ]")


def with_bare_means(entry: Entry) -> Entry:
    tokens = entry.statement.tokens
    if not (_BARE.search(text := spelled(tokens)) and _CALLED.search(text)):
        return entry
    return entry.with_tokens([t.respelled(r"\mathbb{E}") if t.text == "E" else t for t in tokens])
