"""After "[x] is the greatest integer", square brackets round down. Braces may give the rest."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import NamedTuple

from verify.context.entries import Contents
from verify.problems import Unreadable
from verify.syntax.lexicon import RELATIONS
from verify.syntax.tokens import Token, closing, outside_brackets, text_at

_BESIDE = 120  # characters between the words and the brackets that they explain
_BEFORE, _AFTER = 400, 3000  # how far they reach. A trailing "where" explains the formula before
_TAKES_A_BRACKET = re.compile(r"[A-Z_^]|\\(sqrt|math|operatorname).*")
_INSIDE = "#"
_FLOOR = (r"\lfloor", _INSIDE, r"\rfloor")


class _Part(NamedTuple):
    words: re.Pattern[str]
    opener: str
    meaning: Sequence[str]


_PARTS = (
    _Part(
        re.compile(
            r"(greatest|largest) integer|(integer|integral|whole) part|floor (function|of)"
            r"|取整|整数部分|最大整数",
            re.I,
        ),
        "[",
        _FLOOR,
    ),
    _Part(re.compile(r"fractional part|小数部分", re.I), r"\{", ("(", _INSIDE, "-", *_FLOOR, ")")),
)


def spell_out_parts(contents: Contents) -> None:
    for part in _PARTS:
        if places := list(_explained_at(part, contents)):
            contents.respell(partial(_respelled, part, places))


def _explained_at(part: _Part, contents: Contents) -> Iterator[int]:
    """The words alone are not enough, since the note may write the floor with its own sign."""
    for said in part.words.finditer(contents.document.prose):
        near = range(said.start() - _BESIDE, said.end() + _BESIDE)
        formulas = (tokens for p, tokens in contents.formulas.items() if p.start in near)
        if any(_pairs(part, tokens).get(0) in (1, 2) for tokens in formulas):
            yield said.start()


def _pairs(part: _Part, tokens: Sequence[Token]) -> dict[int, int]:
    """Not those of a list, a condition, a subscript, a mean or limits, nor one around another."""
    found = {}
    for at in (at for at, token in enumerate(tokens) if token.text == part.opener):
        with suppress(Unreadable):
            end = closing(tokens, at)
            inside = {token.text for _, token in outside_brackets(tokens[at + 1 : end])}
            is_taken = bool(at and _TAKES_A_BRACKET.fullmatch(tokens[at - 1].text))
            is_taken |= any(token.text == part.opener for token in tokens[at + 1 : end])
            if not (is_taken or inside & {",", *RELATIONS} or text_at(tokens, end + 1) == "_"):
                found[at] = end
    return found


def _respelled(part: _Part, places: Sequence[int], tokens: Sequence[Token]) -> list[Token]:
    is_near = tokens and any(-_BEFORE < tokens[0].start - at < _AFTER for at in places)
    pairs = _pairs(part, tokens) if is_near else {}
    spelled = list(tokens)
    for at, end in sorted(pairs.items(), reverse=True):
        inside, first = tokens[at + 1 : end], part.meaning.index(_INSIDE)
        spelled[at : end + 1] = chain.from_iterable(
            inside if text == _INSIDE else [tokens[at if i < first else end].respelled(text)]
            for i, text in enumerate(part.meaning)
        )
    return spelled
