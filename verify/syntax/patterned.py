"""Matrices whose dots repeat an entry: diagonal ones, and vectors of ones."""

from __future__ import annotations

from collections.abc import Sequence

from verify.syntax.cursor import Cursor
from verify.syntax.ellipsis import expand
from verify.syntax.lexicon import IDENTITIES, ONES
from verify.syntax.tokens import Token, spelled
from verify.syntax.tree import ONE, Apply, Column, Dots, Node, Symbol, Transpose
from verify.syntax.trees import product_of

_DOTS = r"\dots"


def patterned(cursor: Cursor, cells: Sequence[Sequence[list[Token]]]) -> Node | None:
    texts = [list(map(spelled, row)) for row in cells]
    shown = {text for row in texts for text in row}
    if _DOTS not in shown:
        return None
    tokens = [token for row in cells for cell in row for token in cell]
    place = Dots(start=tokens[0].start, end=tokens[-1].end)
    if shown == {"1", _DOTS} and 1 in (len(cells), max(map(len, cells))):
        ones = Symbol(ONES[0]).at(place)
        return Transpose(ones).at(place) if len(cells) == 1 else ones
    if not _is_diagonal(texts):
        return None
    entries = [cursor.whole(row[at]) for at, row in enumerate(cells)]
    if len(values := {entry for entry in entries if not isinstance(entry, Dots)}) > 1:
        return Apply("diag", (Column(tuple(expand(entries))).at(place),))
    identity = Symbol(IDENTITIES[2]).at(place)
    return identity if values == {ONE} else product_of([*values, identity])


def _is_diagonal(texts: Sequence[Sequence[str]]) -> bool:
    if len(texts) < 3 or any(not at < len(row) <= len(texts) for at, row in enumerate(texts)):
        return False
    on = [row[at] for at, row in enumerate(texts)]
    off = {text for at, row in enumerate(texts) for text in (*row[:at], *row[at + 1 :])}
    has_ends = _DOTS not in (on[0], on[-1])
    return all(on) and _DOTS in on and has_ends and off <= {"", "0", _DOTS}
