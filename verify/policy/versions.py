"""Words that show a second formula for a name to be another version, and no step from the first."""

from __future__ import annotations

import re

from verify.context.facts import Definition
from verify.context.parsed import Parsed
from verify.conventions.words import Cue, has_cue, opens_with, plain_words
from verify.policy.note import Note, PlacedLink
from verify.source.passages import Passage
from verify.syntax.tree import Call, Symbol
from verify.syntax.trees import free_names, is_plain, name_of

_LONGEST_LABEL = 4  # words
_A_REMARK = 30  # characters, in which a "where" names its symbol
_LABEL = re.compile(r".*[:：]\W*|.*\*\*|\W*[a-h]\)")
_JOINING = {"and", "or", "while", "whereas", "或"}


def first_formulas(placed: PlacedLink) -> list[Definition]:
    """Those of the name with which the link opens its chain."""
    left = placed.written[0]
    old = placed.statement.meanings.named(
        name_of(left.function if isinstance(left, Call) else left)
    )
    return [] if placed.position else [known for known in old if isinstance(known, Definition)]


def is_another_version(note: Note, placed: PlacedLink) -> bool:
    parsed = placed.parsed
    if parsed.head and not placed.position and has_cue(parsed.clause.before, Cue.ALTERING):
        return True
    if _starts_another_calculation(note, placed) or _is_of_another_member(placed):
        return True
    starts = [old.span[0] for old in first_formulas(placed) if old.span[0] < placed.at]
    passages = note.reading.contents.document.passages
    first = next((p for p in passages if starts and p.covers(max(starts))), None)
    if first is None or first == parsed.entry.passage:
        return False
    return _brings_in_a_symbol(note, placed, first) or _is_listed_with(note, placed, first)


def _starts_another_calculation(note: Note, placed: PlacedLink) -> bool:
    """After a row has worked a name out to a number, the next row works out another value."""
    rows = (note.reading.origins.get(old) for old in first_formulas(placed))
    return any(
        row
        and row.entry.passage is placed.parsed.entry.passage
        and _is_worked_out(row)
        and _is_worked_out(placed.parsed)
        for row in rows
    )


def _is_of_another_member(placed: PlacedLink) -> bool:
    """A formula for J_i, after one for J_j, may be for an i that is no such j."""
    left, before = placed.written[0], placed.parsed.clause.before
    is_led = has_cue(before[-_LONGEST_LABEL:], Cue.REWRITING, Cue.RECASTING)
    letters = set(filter(is_plain, left.indices)) if isinstance(left, Symbol) else set()
    slots = (set(old.slots) for old in first_formulas(placed))
    return not is_led and any(own and letters and own.isdisjoint(letters) for own in slots)


def _is_worked_out(row: Parsed) -> bool:
    return len(row.sides) > 2 and all(free_names(side) <= {r"\pi", "e"} for side in row.sides[1:])


def _brings_in_a_symbol(note: Note, placed: PlacedLink, first: Passage) -> bool:
    """As "with a temperature T" does, if the second formula has T and all that the first has."""
    link, own = placed.link, placed.parsed.entry.passage
    is_explained = opens_with(note.source.text[own.outer[1] :][:_A_REMARK], Cue.EXPLAINING)
    between = range(first.end, own.outer[1] + _A_REMARK * is_explained)
    said = {
        token.text
        for passage, tokens in note.reading.contents.formulas.items()
        if passage.kind == "inline" and passage.start in between and passage is not own
        for token in tokens
    }
    left, right = link.sides
    new = {t.variable.name for t in link.inputs if t.variable and t not in left}
    new |= {index.label for index in link.indices if index not in left}
    return all(term in right for term in link.inputs) and bool(new & said)


def _is_listed_with(note: Note, placed: PlacedLink, first: Passage) -> bool:
    """A mere "or" joins them, or they have labels of one pattern, as "Growth:" and "Decay:"."""
    second = placed.parsed.entry.passage
    if plain_words(note.source.text[first.outer[1] : second.outer[0]]) in ([w] for w in _JOINING):
        return True
    leads = [_lead_of(note, passage) for passage in (first, second)]
    one, other = ([w for w in plain_words(lead) if w not in _JOINING] for lead in leads)
    if one == other or not 0 < len(one) == len(other) <= _LONGEST_LABEL:
        return False
    is_parallel = all(map(_LABEL.fullmatch, leads)) or (one[0], one[-1]) == (other[0], other[-1])
    return is_parallel and not has_cue(other, Cue.REWRITING, Cue.CONCLUDING, Cue.RECASTING)


def _lead_of(note: Note, passage: Passage) -> str:
    """The last line of words before it."""
    ends = (other.outer[1] for other in note.reading.contents.document.passages)
    start = max((end for end in ends if end <= passage.outer[0]), default=0)
    return note.source.text[start : passage.outer[0]].strip().rpartition("\n")[2]
