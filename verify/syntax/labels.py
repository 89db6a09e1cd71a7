"""Formulas that stand in a label: under a brace, or between dollars in a tag or an intertext."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile

from verify.syntax.lexicon import IDENTITIES, ONES, RELATIONS, SYNONYMS, is_name, is_prose
from verify.syntax.rows import relations_in, trimmed
from verify.syntax.spelling import respell, script_at
from verify.syntax.statements import Statement, quoted_in
from verify.syntax.tokens import Token, argument, text_at

_BRACES = {r"\underbrace": "_", r"\overbrace": "^"}
_WITH_TEXT = (r"\intertext", r"\shortintertext", r"\tag", r"\footnote")
_EQUALS = ("=", ":=")


def labelled(tokens: Sequence[Token]) -> Iterator[Statement]:
    """`tokens` are as TeX has them, before `respell` drops the labels."""
    for at, token in enumerate(tokens):
        if token.text in _BRACES:
            inside, end = argument(tokens, at + 1)
            if text_at(tokens, end) == _BRACES[token.text]:
                yield from _under_a_brace(respell(inside), respell(script_at(tokens, end + 1)[0]))
        elif token.text in _WITH_TEXT:
            text = argument(tokens, at + 1 + (text_at(tokens, at + 1) == "*"))[0]
            dollars = [i for i, part in enumerate(text) if part.text == "$"]
            for start, end in zip(dollars[::2], dollars[1::2], strict=False):
                yield from quoted_in(respell(text[start + 1 : end]))[0]


def _under_a_brace(inside: list[Token], label: list[Token]) -> Iterator[Statement]:
    if text_at(label, 0) not in _EQUALS or relations_in(inside):
        yield from quoted_in(label)[0]
        return
    # Words may follow the value, as in "= 0 by symmetry".
    value = trimmed(list(takewhile(lambda token: not is_prose(token.text), label[1:])))
    if not value or not inside:
        return
    names = len(value) <= 1 or (value[1].text in ("_", "^", "(") and not relations_in(value))
    if names and is_name(value[0].text) and value[0].text not in (*IDENTITIES, *ONES):
        yield Statement([*value, label[0], *inside], explains=True, is_aside=True)
    else:
        yield Statement([*inside, label[0], *value], is_aside=True)


def signs_in_labels(written: Sequence[Token], respelled: Sequence[Token]) -> list[int]:
    """The offsets of the relation signs that `respell` dropped, or left inside words."""
    kept = {at for t in respelled if not is_prose(t.text) for at in range(t.start, t.end)}
    signs = (t for t in written if SYNONYMS.get(t.text, t.text) in RELATIONS)
    return [token.start for token in signs if token.start not in kept]
