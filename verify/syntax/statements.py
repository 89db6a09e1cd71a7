"""Split a formula into statements, and each statement into sides with relations between them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise

from verify.conventions.letters import Custom, is_a
from verify.conventions.words import Cue, cue_before, is_cue, opens_with, plain_words
from verify.problems import MOST_NESTING, MOST_ROWS, Unreadable
from verify.syntax.lexicon import (
    ARROWS,
    COMPARISONS,
    JOINTS,
    RELATIONS,
    SIGNS,
    is_name,
    is_prose,
    word_of,
)
from verify.syntax.reasons import Skip
from verify.syntax.spelling import is_remark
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

_CONTINUES = SIGNS | JOINTS.keys() | RELATIONS | {"/"}


@dataclass
class Statement:
    tokens: list[Token]
    conditions: list[list[Token]] = field(default_factory=list)  # as in "..., \quad i \ne j"
    no_claim: Skip | None = None
    follows: bool = False  # its row opens with a plain arrow
    explains: bool = False  # it follows "where"
    problem: Unreadable | None = None  # which spoils its last side

    @cached_property
    def sides(self) -> list[list[Token]]:
        return split(self.tokens, *RELATIONS)

    @cached_property
    def relations(self) -> list[Token]:
        return _relations(self.tokens)

    def continued(self, by: Statement) -> Statement:
        return replace(
            self,
            tokens=self.tokens + by.tokens,
            conditions=self.conditions + by.conditions,
            problem=self.problem or by.problem,
        )


def statements(tokens: Sequence[Token]) -> list[Statement]:
    """The statements of one formula. The first may open with `=`, to continue a chain."""
    _refuse_past_limits(tokens)
    found: list[Statement] = []
    implied = False
    for row in _rows(_unwrapped(list(tokens))):
        made, conditions = list[Statement](), list[list[Token]]()
        follows = row[0].text == r"\to"
        for lead, piece in _pieces(row[follows:]):
            arrow = any(token.text in ARROWS for _, token in outside_brackets(piece))
            if lead == r"\implies" or (arrow and not _declares_function(piece)):
                for statement in (made or found)[-1:] if lead == r"\implies" else ():
                    statement.no_claim = Skip.IMPLICATION
                implied = True
            if not _trimmed(piece):
                continue
            statement = Statement(_trimmed(piece), follows=follows, problem=_unbalanced(piece))
            statement.explains = opens_with(lead, Cue.EXPLAINING)
            if implied:
                update = any(token.text == r"\gets" for token in piece)
                statement.no_claim, implied = Skip.UPDATE if update else Skip.IMPLICATION, False
            elif opens_with(lead, Cue.CONSTRAINING) or spelled(piece[:4]) == "s.t.":
                statement.no_claim = Skip.CONSTRAINT
            elif made and _is_reason(lead):
                continue
            elif condition := _as_condition(lead, statement.tokens, bool(made)):
                conditions.append(condition)
                continue
            made.append(statement)
        for statement in made:
            statement.conditions = conditions
            if found and not statement.relations and not statement.problem and len(made) == 1:
                found[-1].problem = found[-1].problem or Unreadable(
                    "this row has no `=`, and no operator joins it to the row before",
                    statement.tokens[0].start,
                )
        found += made or [Statement(condition) for condition in conditions]
    return found


def _refuse_past_limits(tokens: Sequence[Token]) -> None:
    depths = accumulate({"{": 1, "}": -1}.get(token.text, 0) for token in tokens)
    for token, depth in zip(tokens, depths, strict=True):
        if depth > MOST_NESTING:
            raise Unreadable(f"this nests past the limit of {MOST_NESTING} levels", token.start)
    if sum(token.text == r"\\" for token in tokens) > MOST_ROWS:
        raise Unreadable(f"this formula is past the limit of {MOST_ROWS} rows", tokens[0].start)


def _is_reason(lead: str) -> bool:
    """Whether words explain the statement before them, so that what they quote is no claim."""
    words = plain_words(lead)
    sentence = len(lead.split()) > 2 and not _is_condition(lead)
    connects = cue_before(words, len(words), Cue.CONNECTING)
    return opens_with(lead, Cue.REASONING, Cue.CHOOSING) or (sentence and not connects)


def _is_condition(lead: str) -> bool:
    words = plain_words(lead)
    ends_so = cue_before(words, len(words), Cue.CONDITIONAL)
    return opens_with(lead, Cue.CONDITIONAL, Cue.RANGING) or bool(ends_so)


def _relations(tokens: Sequence[Token]) -> list[Token]:
    return [token for _, token in outside_brackets(tokens) if token.text in RELATIONS]


def _unwrapped(tokens: list[Token]) -> list[Token]:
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
        starts_row = before in ("", r"\\", "&", r"\implies") or is_prose(before)
        table = text in (r"\begin{cases}", r"\begin{array}", r"\begin{matrix}") and starts_row
        inside = tokens[argument(tokens, at + 1)[1] if text == r"\begin{array}" else at + 1 : end]
        script = before in ("_", "^", r"\frac", r"\sqrt", "}") or text_at(tokens, end + 1) == "^"
        lays_out = table or (text == "{" and not script)
        doubled = text_at(inside, 0) == "{" and closing(inside, 0) == len(inside) - 1
        if lays_out and (_relations(inside) or doubled):
            tokens, at = [*inside, *tokens[end + 1 :]], 0
            continue
        out += tokens[at : end + 1]
        at = end + 1
    return out


def _rows(tokens: list[Token]) -> list[list[Token]]:
    """Rows, without their remarks, and with each that continues a statement joined to it."""
    rows: list[list[Token]] = []
    for raw in split(tokens, r"\\"):
        cells = split(raw, "&")
        row = list(cells[0])
        for before, cell in pairwise(cells):
            apart = cell and _relations(row) and row[-1].text not in _CONTINUES
            if apart and cell[0].text not in _CONTINUES:
                words = word_of(cell[0].text) if is_prose(cell[0].text) else ""
                wordy = not _relations(cell) and any(is_prose(token.text) for token in cell)
                remark = (
                    words or wordy or (not before and (is_remark(cell) or not _relations(cell)))
                )
                if remark and not (_is_condition(words) or is_cue(words, Cue.CONNECTING)):
                    break
                row.append(cell[0].respelled(r"\quad"))
            row += cell
        while row and row[0].text == r"\quad":
            row.pop(0)
        if not row or (is_remark(row) and not _relations(row) and (rows or is_prose(row[0].text))):
            continue
        if rows and _continues(rows[-1], row, aligned=not cells[0]):
            rows[-1] = _without_remark(rows[-1]) + row
        else:
            rows.append(row)
    return rows


def _continues(before: list[Token], row: list[Token], aligned: bool) -> bool:
    if row[0].text == "-" and _relations(row) and not aligned:
        return before[-1].text in _CONTINUES
    return row[0].text in _CONTINUES or before[-1].text in _CONTINUES


def _without_remark(row: list[Token]) -> list[Token]:
    """A row that the next one continues, less the reason that was given beside it."""
    seen = False
    for i, token in _outside_or_opening(row):
        seen |= token.text in RELATIONS
        rest = row[i + (token.text == r"\quad") :]
        bracketed_reason = token.text == r"\quad" and _as_condition(r"\quad", _trimmed(rest), True)
        opens_remark = is_prose(token.text) or (token.text == "(" and is_remark(rest[:2]))
        if seen and (
            opens_remark or bracketed_reason or (token.text == r"\quad" and is_remark(rest))
        ):
            return _trimmed(row[:i])
    return row if row[-1].text in _CONTINUES else _trimmed(row)


def _outside_or_opening(tokens: Sequence[Token]) -> Iterator[tuple[int, Token]]:
    depth = 0
    for i, token in enumerate(tokens):
        if not depth:
            yield i, token
        depth += step(token)


def _pieces(row: list[Token]) -> Iterator[tuple[str, list[Token]]]:
    """Each piece of a row, with the word or the mark that leads to it."""
    lead, start, related = "", 0, False
    for i, token in _outside_or_opening(row):
        text = token.text
        if i < start:
            continue
        if text == "(" and is_prose(text_at(row, i + 1)) and not _unbalanced(row[i:]):
            end = closing(row, i)
            yield lead, row[start:i]
            if _is_condition(word_of(row[i + 1].text)):
                yield "if", row[i + 2 : end]
            lead, start, related = "", end + 1, False
        elif is_prose(text) or text == r"\implies" or _separates(row, i, related):
            piece = row[start:i]
            if piece and not (lead and is_remark(piece)):
                yield lead, piece
            keeps = not piece and lead not in ("", ",", ";", ":", ".", r"\quad")
            new = word_of(text) if is_prose(text) else text
            lead = lead + new * is_prose(text) if keeps and text != r"\implies" else new
            start, related = i + 1, False
        else:
            related |= text in RELATIONS
    if lead == r"\implies" or not (lead and is_remark(row[start:])):
        yield lead, row[start:]


def _separates(row: list[Token], i: int, related: bool) -> bool:
    text, before, after = row[i].text, text_at(row, i - 1), text_at(row, i + 1)
    if text == r"\quad":
        rest = _up_to(row[i + 1 :], r"\quad")
        if before in _CONTINUES or (
            after in _CONTINUES and not (after == "-" and _relations(rest))
        ):
            return False
        new = _relations(rest) or is_remark(rest) or _as_condition(text, _trimmed(rest), True)
        return bool(new and related) or not before or before in ",;:." or is_prose(before)
    if text == ":":
        return related
    if text == ".":
        touches = i + 1 < len(row) and row[i].end == row[i + 1].start and after != r"\quad"
        return (
            related
            and not touches
            and not after.isdigit()
            and spelled(row[max(i - 3, 0) : i]) != "s.t"
        )
    if text not in (",", ";") or not related:
        return False
    element = _up_to(row[i + 1 :], ",", ";", r"\quad")
    listed = r"\dots" in (before, after) or (element and spelled(element).lstrip("-").isdigit())
    touching = i + 1 < len(row) and row[i].end == row[i + 1].start
    in_a_number = touching and before.isdigit() and after.isdigit() and not _relations(element)
    return not (listed or in_a_number)


def _up_to(tokens: list[Token], *separators: str) -> list[Token]:
    cuts = (i for i, token in outside_brackets(tokens) if token.text in separators)
    return tokens[: next(cuts, len(tokens))]


def _as_condition(lead: str, piece: list[Token], follows: bool) -> list[Token] | None:
    """The condition that a piece puts on the statements in its row, if it is one."""
    bracketed = spelled(piece[:1]) + spelled(piece[-1:]) == "()" and not _relations(piece)
    if follows and bracketed and _relations(piece[1:-1]):
        return piece[1:-1]
    relations = {token.text for token in _relations(piece)}
    if not relations:
        return None
    brief = len(piece) <= 7 and (is_name(piece[0].text) or piece[0].text.isdigit())
    two_letters = (
        len(piece) == 3 and is_a(piece[0].text, Custom.COMPARED_INDEX) and relations == {"="}
    )
    beside = follows and brief and (relations <= COMPARISONS or two_letters)
    return piece if beside or _is_condition(lead) else None


def _declares_function(piece: list[Token]) -> bool:
    return [t.text for _, t in outside_brackets(piece) if t.text in (":", r"\to")] == [":", r"\to"]


def _trimmed(piece: Sequence[Token]) -> list[Token]:
    kept = [token for token in piece if token.text != r"\quad"]
    while kept and kept[-1].text in (".", ",", ";", ":", "?"):
        kept.pop()
    return kept


def _unbalanced(piece: Sequence[Token]) -> Unreadable | None:
    for braces in (True, False):
        opened: list[Token] = []
        for token in (t for t in piece if (t.text in ("{", "}")) == braces):
            if step(token) > 0:
                opened.append(token)
            elif step(token) < 0 and not opened:
                return Unreadable(f"this `{token.text}` closes nothing", token.start)
            elif step(token) < 0:
                opened.pop()
        if opened:
            return Unreadable(f"this `{opened[-1].text}` is never closed", opened[-1].start)
    return None
