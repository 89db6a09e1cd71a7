"""Small changes: \\delta A as one name, and dX in a note where d is also a size."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from verify.context.entries import Contents, Entry
from verify.context.sentences import Sentence
from verify.conventions.words import Cue, has_cue
from verify.syntax.lexicon import VARIATION, is_name
from verify.syntax.tokens import Token, text_at


def join_variations(contents: Contents) -> None:
    """If every \\delta stands before a name. One with a subscript is Kronecker's."""
    following = [
        text_at(tokens, at + 1)
        for tokens in contents.formulas.values()
        for at, token in enumerate(tokens)
        if token.text == r"\delta" and text_at(tokens, at + 1) not in ("_", "^")
    ]
    if len(following) > 1 and all(map(is_name, following)):
        contents.respell(_joined)


def _joined(tokens: Sequence[Token]) -> list[Token]:
    out: list[Token] = []
    for token in tokens:
        if out and out[-1].text == r"\delta" and is_name(token.text):
            out[-1] = Token(VARIATION + token.text, out[-1].start, token.end)
        else:
            out.append(token)
    return out


def with_differentials(entries: Sequence[Entry], sentences: Sequence[Sentence]) -> list[Entry]:
    """If the words speak of them, each d before a name is one in a chain for dL."""
    if not any(has_cue(sentence.texts, Cue.DIFFERENTIAL) for sentence in sentences):
        return list(entries)

    def marked(tokens: Sequence[Token]) -> list[Token]:
        touching = {a for a, b in pairwise(tokens) if a.text == "d" and _is_touched(a, b)}
        opens = tokens[0] in touching and text_at(tokens, 2) == "="
        return [t.respelled(r"\dd") if opens and t in touching else t for t in tokens]

    return [entry.with_tokens(marked(entry.statement.tokens)) for entry in entries]


def _is_touched(letter: Token, following: Token) -> bool:
    return is_name(following.text) and letter.end == following.start
