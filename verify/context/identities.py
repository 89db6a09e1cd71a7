"""In Chinese, German and Russian books, the identity matrix is E."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from verify.context.entries import Entry
from verify.conventions.letters import Custom, is_a, looks_like
from verify.syntax.lexicon import IDENTITIES, SIGNS, without_bold
from verify.syntax.tokens import Token, text_at

_OF_MATRICES = re.compile("矩阵|方阵|可逆|матриц|Einheitsmatrix")
_OF_ERRORS = re.compile("误差矩阵|扰动|摄动|возмущ|Störung")
_AFTER_ANOTHER = ("(", "[", "_")  # a mean, or an elementary matrix


def with_identities(entries: Sequence[Entry], prose: str, described: Iterable[str]) -> list[Entry]:
    """If E is added to a capital, and I never is."""
    is_own = any(looks_like(name, Custom.UNIT_MATRIX) for name in described)
    if is_own or not _OF_MATRICES.search(prose) or _OF_ERRORS.search(prose):
        return list(entries)
    formulas = [entry.statement.tokens for entry in entries]
    added = {without_bold(name) for tokens in formulas for name in _added_to_capitals(tokens)}
    has_formula = any(map(_defines_it, formulas))
    is_added = any(is_a(name, Custom.UNIT_MATRIX) for name in added)
    if has_formula or not is_added or added.intersection(IDENTITIES):
        return list(entries)
    return [entry.with_tokens(_respelled(entry.statement.tokens)) for entry in entries]


def _defines_it(tokens: Sequence[Token]) -> bool:
    places = [at for at in range(len(tokens)) if _is_bare(tokens, at)]
    return places == [0] and text_at(tokens, 1) == "="


def _respelled(tokens: Sequence[Token]) -> list[Token]:
    return [t.respelled("I") if _is_bare(tokens, at) else t for at, t in enumerate(tokens)]


def _is_bare(tokens: Sequence[Token], at: int) -> bool:
    is_letter = is_a(without_bold(tokens[at].text), Custom.UNIT_MATRIX)
    return is_letter and text_at(tokens, at + 1) not in _AFTER_ANOTHER


def _added_to_capitals(tokens: Sequence[Token]) -> Iterator[str]:
    for at in (at for at in range(1, len(tokens) - 1) if tokens[at].text in SIGNS):
        pair = tokens[at - 1].text, tokens[at + 1].text
        is_called = text_at(tokens, at + 2) in _AFTER_ANOTHER
        if all(looks_like(name, Custom.MATRIX) for name in pair) and not is_called:
            yield from pair
