"""A definition whose sign is a word, as in "let $u$ be $x^2 + 1$" and "write $r$ for $y - Xw$"."""

from __future__ import annotations

import re
from collections.abc import Sequence

from verify.context.names import head_of
from verify.source.passages import Document, Passage
from verify.syntax.lexicon import RELATIONS
from verify.syntax.statements import Statement
from verify.syntax.tokens import Token, outside_brackets

_BETWEEN = re.compile(r"\s*(be|denote|stand for|equal|as|for)\s*")
_LEADS = {"as": "define", "for": "write"}  # any other follows "let"
_ENDS_THERE = re.compile(r"\s*([.,;:]|and\b|where\b|$)")
_CALCULATES = {"+", "-", "/", r"\frac", r"\sqrt", r"\sum", r"\exp", r"\log", r"\ln"}
_NO_FORMULA = {*RELATIONS, ",", r"\in", r"\times", r"\dots"}
_REACH = 12  # characters


def spoken_sign(
    document: Document, passages: tuple[Passage, Passage], sides: Sequence[list[Token]]
) -> Token | None:
    """The `=` that the words between a name and a formula stand for."""
    (before, after), (name, formula), prose = passages, sides, document.prose
    between = _BETWEEN.fullmatch(prose, before.outer[1], after.outer[0])
    if not (between and name and formula and before.kind == after.kind == "inline"):
        return None
    lead = prose[max(before.outer[0] - _REACH, 0) : before.outer[0]].lower().split()[-1:]
    texts = {token.text for _, token in outside_brackets(formula)}
    if lead != [_LEADS.get(between[1], "let")] or not _ENDS_THERE.match(prose, after.outer[1]):
        return None
    sign = Token("=", *between.span(1))
    is_a_formula = texts & _CALCULATES and not texts & _NO_FORMULA
    is_a_name = not any(token.text in RELATIONS for token in name)
    statement = Statement([*name, sign, *formula])
    return sign if is_a_formula and is_a_name and head_of(statement, (), ()) else None
