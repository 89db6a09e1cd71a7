"""Split a formula into statements, and each statement into sides with relations between them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate

from verify.conventions.words import Cue, cue_before, opens_with, plain_words
from verify.problems import MOST_NESTING, MOST_ROWS, Unreadable
from verify.syntax.lexicon import (
    ARROWS,
    IMPLICATIONS,
    RELATIONS,
    SIGNS,
    is_prose,
    word_of,
)
from verify.syntax.reasons import Skip
from verify.syntax.rows import (
    CONTINUES,
    as_condition,
    is_condition,
    is_remark,
    opened,
    opens_a_remark,
    outside_or_opening,
    relations_in,
    rows_of,
    trimmed,
)
from verify.syntax.tokens import (
    Token,
    closing,
    outside_brackets,
    spelled,
    split,
    step,
    text_at,
)


@dataclass
class Statement:
    tokens: list[Token]
    conditions: list[list[Token]] = field(default_factory=list)  # as in "..., \quad i \ne j"
    no_claim: Skip | None = None
    follows: bool = False  # its row opens with a plain arrow
    explains: bool = False  # it follows "where"
    implies: bool = False  # an arrow follows it
    is_implied: bool = False
    is_equivalent: bool = False  # the arrow before it points both ways
    is_aside: bool = False  # it stands beside a step, or under a brace
    after_a_name: bool = False  # words such as \text{mean height} stand before it
    problem: Unreadable | None = None  # which spoils its last side

    @cached_property
    def sides(self) -> list[list[Token]]:
        return split(self.tokens, *RELATIONS)

    @cached_property
    def relations(self) -> list[Token]:
        return relations_in(self.tokens)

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
    asides: list[Statement] = []
    implied = ""  # the arrow before the next statement
    is_bound = False  # by an "s.t." that stands apart, and governs all that follows
    for whole in rows_of(opened(list(tokens))):
        row, made, conditions = whole.tokens, list[Statement](), list[list[Token]]()
        follows, remarks = text_at(row, 0) == r"\to", list(whole.remarks)
        for lead, piece in _pieces(row[follows:], remarks):
            arrow = any(token.text in ARROWS for _, token in outside_brackets(piece))
            if lead in IMPLICATIONS or (arrow and not _declares_function(piece)):
                for statement in (made or found)[-1:] if lead in IMPLICATIONS else ():
                    statement.implies = True
                    statement.no_claim = (
                        Skip.IMPLICATION if lead == r"\impliedby" else statement.no_claim
                    )
                implied = lead if lead in IMPLICATIONS else r"\implies"
            if not trimmed(piece) or spelled(piece) == "s.t.":
                is_bound |= bool(trimmed(piece))
                continue
            statement = Statement(trimmed(piece), follows=follows, problem=_unbalanced(piece))
            statement.explains = opens_with(lead, Cue.EXPLAINING)
            statement.after_a_name = lead[:1].isalpha() and not opens_with(lead, *Cue)
            if implied:
                update = any(token.text == r"\gets" for token in piece)
                other = Skip.UPDATE if update else Skip.IMPLICATION
                statement.no_claim = other if arrow or implied == r"\impliedby" else None
                statement.is_equivalent = implied == r"\iff"
                statement.is_implied, implied = True, ""
            elif is_bound or opens_with(lead, Cue.CONSTRAINING) or spelled(piece[:4]) == "s.t.":
                statement.no_claim = Skip.CONSTRAINT
            elif made and _is_reason(lead, piece):
                remarks.append([piece[0].respelled(rf"\text{{{lead}}}"), *piece])
                continue
            elif condition := as_condition(lead, statement.tokens, bool(made)):
                conditions.append(condition)
                continue
            made.append(statement)
        for remark in remarks:
            quoted, imposed = quoted_in(remark)
            asides += quoted
            conditions += imposed
        for statement in made:
            statement.conditions = conditions
            if found and not statement.relations and not statement.problem and len(made) == 1:
                found[-1].problem = found[-1].problem or Unreadable(
                    "this row has no `=`, and no operator joins it to the row before",
                    statement.tokens[0].start,
                )
        found += made or [Statement(condition) for condition in conditions]
    return found + asides


def quoted_in(remark: list[Token]) -> tuple[list[Statement], list[list[Token]]]:
    """The statements that a remark quotes, and the conditions that it imposes."""
    remark = trimmed(remark)
    if text_at(remark, 0) in ("(", "[") and not relations_in(remark):
        remark = remark[1:-1]
    quoted, conditions = [], []
    for lead, piece in _pieces(remark, []):
        piece = trimmed(piece)
        signs = {token.text for token in relations_in(piece)}
        if not signs or piece[0].text in signs or piece[-1].text in signs:
            continue
        if is_condition(lead) or (not lead and as_condition(lead, piece, follows=True)):
            conditions.append(piece)
        else:
            names = opens_with(lead, Cue.EXPLAINING, Cue.CHOOSING, Cue.INTRODUCING)
            quoted.append(
                Statement(piece, explains=names, is_aside=True, problem=_unbalanced(piece))
            )
    return quoted, conditions


def _refuse_past_limits(tokens: Sequence[Token]) -> None:
    depths = accumulate({"{": 1, "}": -1}.get(token.text, 0) for token in tokens)
    for token, depth in zip(tokens, depths, strict=True):
        if depth > MOST_NESTING:
            raise Unreadable(f"this nests past the limit of {MOST_NESTING} levels", token.start)
    if sum(token.text == r"\\" for token in tokens) > MOST_ROWS:
        raise Unreadable(f"this formula is past the limit of {MOST_ROWS} rows", tokens[0].start)


def _is_reason(lead: str, piece: list[Token]) -> bool:
    """Whether words remark on the statement before them, and do not lead to the next."""
    words = plain_words(lead)
    sentence = len(lead.split()) > 2 and not is_condition(lead)
    leads_on = cue_before(words, len(words), Cue.CONNECTING, Cue.CONCLUDING, Cue.REWRITING)
    return opens_with(lead, Cue.REASONING, Cue.CHOOSING) or (
        sentence and not (leads_on and relations_in(piece))
    )


def _pieces(row: list[Token], remarks: list[list[Token]]) -> Iterator[tuple[str, list[Token]]]:
    """Each piece of a row, with the word or the mark that leads to it. Adds to the remarks."""
    lead, start, related = "", 0, False
    for i, token in outside_or_opening(row):
        text = token.text
        if i < start:
            continue
        if opens_a_remark(row, i) and is_prose(text_at(row, i + 1)) and not _unbalanced(row[i:]):
            end = closing(row, i)
            if text_at(row, end + 1) in SIGNS and related:
                continue  # the side goes on, and these words may be a factor in it
            yield lead, row[start:i]
            if is_condition(word_of(row[i + 1].text)):
                yield "if", row[i + 2 : end]
            else:
                remarks.append(row[i + 1 : end])
            lead, start, related = "", end + 1, False
        elif is_prose(text) or text in IMPLICATIONS or _separates(row, i, related):
            piece = row[start:i]
            if piece and not (lead and is_remark(piece)):
                yield lead, piece
            keeps = not piece and lead not in ("", ",", ";", ":", ".", r"\quad")
            new = word_of(text) if is_prose(text) else text
            lead = _extended(lead, text) if keeps and text not in IMPLICATIONS else new
            start, related = i + 1, False
        else:
            related |= text in RELATIONS
    if lead in IMPLICATIONS or not (lead and is_remark(row[start:])):
        yield lead, row[start:]


def _extended(lead: str, text: str) -> str:
    return f"{lead} {word_of(text)}" if is_prose(text) else lead


def _separates(row: list[Token], i: int, related: bool) -> bool:
    text, before, after = row[i].text, text_at(row, i - 1), text_at(row, i + 1)
    if text == r"\quad":
        rest = _up_to(row[i + 1 :], r"\quad")
        if before in CONTINUES or (
            after in CONTINUES and not (after == "-" and relations_in(rest))
        ):
            return False
        new = relations_in(rest) or is_remark(rest) or as_condition(text, trimmed(rest), True)
        return bool(new and related) or not before or before in ",;:." or is_prose(before)
    if text == ":":  # between numbers it is a ratio, a quotient or a range
        return related and not (after.isdigit() and (before.isdigit() or before == ")"))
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
    in_a_number = touching and before.isdigit() and after.isdigit() and not relations_in(element)
    return not (listed or in_a_number)


def _up_to(tokens: list[Token], *separators: str) -> list[Token]:
    cuts = (i for i, token in outside_brackets(tokens) if token.text in separators)
    return tokens[: next(cuts, len(tokens))]


def _declares_function(piece: list[Token]) -> bool:
    return [t.text for _, t in outside_brackets(piece) if t.text in (":", r"\to")] == [":", r"\to"]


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
