"""In a note whose every \\delta stands before a name, \\delta A is one name: a change in A."""

from __future__ import annotations

from collections.abc import Sequence

from verify.context.entries import Contents
from verify.syntax.lexicon import VARIATION, is_name
from verify.syntax.tokens import Token, text_at


def join_variations(contents: Contents) -> None:
    """A subscript makes it Kronecker's, which may stand beside them."""
    following = [
        text_at(tokens, at + 1)
        for tokens in contents.formulas.values()
        for at, token in enumerate(tokens)
        if token.text == r"\delta" and text_at(tokens, at + 1) not in ("_", "^")
    ]
    if len(following) > 1 and all(map(is_name, following)):
        contents.entries = [e.with_tokens(_joined(e.statement.tokens)) for e in contents.entries]
        contents.formulas = {key: _joined(tokens) for key, tokens in contents.formulas.items()}


def _joined(tokens: Sequence[Token]) -> list[Token]:
    out: list[Token] = []
    for token in tokens:
        if out and out[-1].text == r"\delta" and is_name(token.text):
            out[-1] = Token(VARIATION + token.text, out[-1].start, token.end)
        else:
            out.append(token)
    return out
