"""Every relation sign of a note ends somewhere. This finds those that no other part has taken."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from verify.context.entries import Contents, Mark
from verify.problems import Unreadable
from verify.syntax.lexicon import RELATIONS
from verify.syntax.reasons import NO_EQUALITY, Skip, Skipped
from verify.syntax.tokens import Token, closing, text_at

_LOST = "this `=` belongs to no statement. Give it a side on each hand, in a formula of its own"


def unaccounted(contents: Contents, taken: Collection[int]) -> Iterator[Skipped | Unreadable]:
    """`taken` are the offsets of the signs that are links, definitions, facts or skips."""
    statements = [entry.statement for entry in contents.entries if entry.passage.kind != "comment"]
    for statement in statements:
        for sign in (sign for sign in statement.relations if sign.start not in taken):
            yield Skipped(sign.start, NO_EQUALITY.get(sign.text, Skip.NO_CLAIM))
        for sign in (sign for tokens in statement.conditions for sign in _signs(tokens)):
            if sign.start not in taken:
                yield Skipped(sign.start, Skip.CONDITION)
        if problem := statement.problem:  # a bracket that never closes hides the signs after it
            hidden = (t for t in _signs(statement.tokens) if t not in statement.relations)
            yield from (_lost(t, problem, contents) for t in hidden if t.start not in taken)
    kept = {
        token.start
        for entry in contents.entries
        for tokens in (entry.statement.tokens, *entry.statement.conditions)
        for token in tokens
    }
    for sign in (sign for tokens in contents.formulas.values() for sign in _signs(tokens)):
        if sign.start not in kept and sign.start not in contents.signs_in_labels:
            yield _lost(sign, Unreadable(_LOST, sign.start), contents)
    yield from (Skipped(at, Skip.REMARK) for at in contents.signs_in_labels if at not in kept)


def _signs(tokens: Sequence[Token]) -> Iterator[Token]:
    """Less those of scripts, as in a sum's limits, which are part of their formula."""
    script_end = 0
    for at, token in enumerate(tokens):
        if at < script_end:
            continue
        if token.text in ("_", "^") and text_at(tokens, at + 1) == "{":
            with suppress(Unreadable):
                script_end = closing(tokens, at + 1)
        elif token.text in RELATIONS:
            yield token


def _lost(sign: Token, problem: Unreadable, contents: Contents) -> Skipped | Unreadable:
    if contents.marked(Mark.SKIP, sign.start):
        return Skipped(sign.start, Skip.MARKED)
    return problem if sign.text == "=" else Skipped(sign.start, Skip.REMARK)
