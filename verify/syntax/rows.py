"""The rows of a formula, each joined to those that continue it, and the remarks beside them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from verify.conventions.letters import Custom, is_a
from verify.conventions.words import Cue, cue_before, is_cue, opens_with, plain_words
from verify.problems import Unreadable
from verify.syntax.lexicon import (
    ARROWS,
    COMPARISONS,
    IMPLICATIONS,
    JOINTS,
    NEGATIONS,
    RELATIONS,
    SIGNS,
    is_name,
    is_prose,
    word_of,
)
from verify.syntax.tokens import (
    Token,
    argument,
    closing,
    outside_brackets,
    spelled,
    split,
    step,
    text_at,
)

CONTINUES = SIGNS | JOINTS.keys() | RELATIONS | {"/"}
_GAPS = ("&", r"\quad")
_LABEL = re.compile(r"\((\d{1,2}|[a-h]|[ivx]{2,4})\)|\[\d{1,2}\]|\d{1,2}[.:]")


@dataclass
class WholeRow:
    tokens: list[Token]
    remarks: list[list[Token]] = field(default_factory=list)
    column: int | None = None  # of the first relation in its last line


def is_condition(lead: str) -> bool:
    words = plain_words(lead)
    ends_so = cue_before(words, len(words), Cue.CONDITIONAL)
    return opens_with(lead, Cue.CONDITIONAL, Cue.RANGING) or bool(ends_so)


def relations_in(tokens: Sequence[Token]) -> list[Token]:
    return [token for _, token in outside_brackets(tokens) if token.text in RELATIONS]


def as_condition(lead: str, piece: list[Token], follows: bool) -> list[Token] | None:
    """The condition that a piece puts on the statements in its row, if it is one."""
    bracketed = spelled(piece[:1]) + spelled(piece[-1:]) == "()" and not relations_in(piece)
    if follows and bracketed and relations_in(piece[1:-1]):
        return piece[1:-1]
    relations = {token.text for token in relations_in(piece)}
    if not relations:
        return None
    if lead.endswith("unless") and len(signs := relations_in(piece)) == 1:
        return [t.respelled(NEGATIONS.get(t.text, t.text)) if t in signs else t for t in piece]
    brief = len(piece) <= 7 and (is_name(piece[0].text) or piece[0].text.isdigit())
    middle = split(piece, *COMPARISONS)[1:-1]
    brief |= len(middle) == 1 == len(middle[0]) and is_name(middle[0][0].text)  # a range
    two_letters = (
        len(piece) == 3 and is_a(piece[0].text, Custom.COMPARED_INDEX) and relations == {"="}
    )
    beside = follows and brief and (relations <= COMPARISONS or two_letters)
    return piece if beside or is_condition(lead) else None


def trimmed(piece: Sequence[Token]) -> list[Token]:
    kept = [token for token in piece if token.text != r"\quad"]
    while kept and kept[-1].text in (".", ",", ";", ":", "?"):
        kept.pop()
    return kept


def opened(tokens: list[Token]) -> list[Token]:
    """Open the braces and tables that only lay out whole statements."""
    out: list[Token] = []
    at = 0
    while at < len(tokens):
        text = tokens[at].text
        if step(tokens[at]) <= 0:
            out.append(tokens[at])
            at += 1
            continue
        try:
            end = closing(tokens, at)
        except Unreadable:
            return out + tokens[at:]
        before = text_at(out, len(out) - 1)
        starts_row = before in ("", r"\\", "&", *IMPLICATIONS) or is_prose(before)
        table = text in (r"\begin{cases}", r"\begin{array}", r"\begin{matrix}") and starts_row
        inside = tokens[argument(tokens, at + 1)[1] if text == r"\begin{array}" else at + 1 : end]
        script = before in ("_", "^", "}") or text_at(tokens, end + 1) == "^"
        script |= _may_take_an_argument(before)
        whole = text == "(" and not out and not trimmed(tokens[end + 1 :])
        table &= not _has_values_first(inside)
        lays_out = table or whole or (text == "{" and not script)
        doubled = text_at(inside, 0) == "{" and closing(inside, 0) == len(inside) - 1
        if lays_out and (relations_in(inside) or (doubled and not whole)):
            tokens, at = [*inside, *tokens[end + 1 :]], 0
            continue
        out += tokens[at : end + 1]
        at = end + 1
    return out


def _may_take_an_argument(text: str) -> bool:
    """As \\frac does, or a macro that we do not know, with or without a star."""
    is_command = text.startswith("\\") and text[1:].isalpha() and not is_name(text)
    return text == "*" or (is_command and text not in {*CONTINUES, *ARROWS, *_GAPS})


def _has_values_first(table: list[Token]) -> bool:
    """In `0 & x < 0` the relation is a condition, and the table one value."""
    rows = [cells for row in split(table, r"\\") if len(cells := split(row, "&")) == 2]
    return len(rows) > 1 and all(
        value and not relations_in(value) and text_at(rest, 0) not in CONTINUES
        for value, rest in rows
    )


def rows_of(tokens: list[Token]) -> list[WholeRow]:
    rows: list[WholeRow] = []
    for raw in split(tokens, r"\\"):
        cells = split(_without_label(raw), "&")
        row, remark = _joined(cells)
        while row and row[0].text == r"\quad":
            row.pop(0)
        if row and is_remark(row) and not relations_in(row) and (rows or is_prose(row[0].text)):
            row, remark = [], row + remark
        column = _column_of_relation(cells)
        if row and row[0].text in RELATIONS and len(cells) > 1:
            _resume(rows, column)
        if row and rows and rows[-1].tokens and _continues(rows[-1].tokens, row, not cells[0]):
            kept, beside = _without_remark(rows[-1].tokens)
            rows[-1] = WholeRow(kept + row, [*rows[-1].remarks, beside], column)
        elif row or (remark and not rows):
            rows.append(WholeRow(row, column=column))
        if remark:
            rows[-1].remarks.append(remark)
    return rows


def _without_label(row: list[Token]) -> list[Token]:
    """A row may open with its number, as in `(2) \\quad a = b`. Its cell stays, empty."""
    start = next((at for at, token in enumerate(row) if token.text not in _GAPS), 0)
    gaps = (at for at in range(start + 1, len(row)) if _ends_a_label(row[at - 1], row[at]))
    end = next(gaps, 0)
    after = next((token.text for token in row[end:] if token.text not in _GAPS), "=")
    opening = spelled(row[start:end])
    is_label = _LABEL.fullmatch(opening) and opening != "0." and after not in CONTINUES
    return row[:start] + row[end:] if is_label else row


def _ends_a_label(last: Token, following: Token) -> bool:
    gap = following.start - last.end
    is_typed_as_text = (last.text == ")" and gap > 1) or (last.text == "." and gap > 0)
    return following.text in _GAPS or is_typed_as_text


def _column_of_relation(cells: list[list[Token]]) -> int | None:
    return next((at for at, cell in enumerate(cells) if relations_in(cell)), None)


def _resume(rows: list[WholeRow], column: int | None) -> None:
    """A chain goes on below a side calculation that is set further to the right. Put it last."""
    if not rows or column is None or (rows[-1].column or 0) <= column:
        return
    level = [at for at, row in enumerate(rows) if row.column == column]
    if level or not relations_in(rows[0].tokens):
        rows.append(rows.pop(level[-1] if level else 0))


def _joined(cells: list[list[Token]]) -> tuple[list[Token], list[Token]]:
    """The cells of a row as one stretch, and those at its end that only remark on it."""
    row = list(cells[0])
    for at, (before, cell) in enumerate(pairwise(cells), 1):
        apart = cell and relations_in(row) and row[-1].text not in CONTINUES
        if apart and cell[0].text not in CONTINUES:
            words = word_of(cell[0].text) if is_prose(cell[0].text) else ""
            wordy = not relations_in(cell) and any(is_prose(token.text) for token in cell)
            wordy |= any(token.text == r"\perp" for _, token in outside_brackets(cell))
            is_a_value = cell[0].text.isdigit() and not any(map(relations_in, cells[at:]))
            remark = words or wordy or is_a_value
            remark = remark or (not before and (is_remark(cell) or not relations_in(cell)))
            if remark and not (is_condition(words) or is_cue(words, Cue.CONNECTING)):
                return row, [token for later in cells[at:] for token in later]
            row.append(cell[0].respelled(r"\quad"))
        row += cell
    return row, []


def _continues(before: list[Token], row: list[Token], aligned: bool) -> bool:
    if row[0].text == "-" and relations_in(row) and not aligned:
        return before[-1].text in CONTINUES
    return row[0].text in CONTINUES or before[-1].text in CONTINUES


def _without_remark(row: list[Token]) -> tuple[list[Token], list[Token]]:
    """A row that the next one continues, and the reason that was given beside it."""
    seen = False
    for i, token in outside_or_opening(row):
        seen |= token.text in RELATIONS
        rest = row[i + (token.text == r"\quad") :]
        bracketed_reason = token.text == r"\quad" and as_condition(r"\quad", trimmed(rest), True)
        opens_remark = is_prose(token.text) or opens_a_remark(row, i)
        if seen and (
            opens_remark or bracketed_reason or (token.text == r"\quad" and is_remark(rest))
        ):
            return trimmed(row[:i]), row[i:]
    return row if row[-1].text in CONTINUES else trimmed(row), []


def opens_a_remark(row: Sequence[Token], at: int) -> bool:
    """Words in brackets, but not those of P(\\text{heads}) or of 2 (\\text{Var}[X] + 1)."""
    if row[at].text != "(" or (
        at and is_name(row[at - 1].text) and row[at - 1].end == row[at].start
    ):
        return False
    first = text_at(row, at + 1)
    return is_prose(first) or (bool(word_of(first)) and is_remark(trimmed(row[at:])))


def outside_or_opening(tokens: Sequence[Token]) -> Iterator[tuple[int, Token]]:
    depth = 0
    for i, token in enumerate(tokens):
        if not depth:
            yield i, token
        depth += step(token)


def is_remark(tokens: Sequence[Token]) -> bool:
    """Whether a stretch beside a formula is a label or a reason, and no mathematics."""
    text = spelled(tokens)
    numbered = re.fullmatch(r"(\\dots)*[(\[][\d.*a-z-]{0,8}[)\]]", text) and re.search(
        r"[\d*]", text
    )
    lone_word = re.fullmatch(r"\(?(\\operatorname\{\w+\})+\)?", text)
    # The words of \text{$X, Y$ independent} start where their command does.
    opening = [*tokens[:2], *(token for token in tokens if token.start < tokens[0].start)]
    return bool(not text or numbered or lone_word or any(is_prose(t.text) for t in opening))
