"""When sides that differ are a mistake in a short note, with no further sign.

A short note may be a derivation, which says what its symbols are and can be followed. But it may
as well be one page among many, and state a law or an exercise whose setting is on another.
"""

from __future__ import annotations

from collections import Counter

from verify.context.clauses import Stance
from verify.context.facts import Open
from verify.policy.intent import may_give_a_new_meaning
from verify.policy.note import AnyLink, Note, PlacedLink
from verify.policy.probes import ignores
from verify.policy.results import Fit, LinkResult
from verify.policy.semblance import (
    has_needless_brackets,
    is_a_bare_relation,
    is_a_name,
    is_random,
    may_be_misread,
)
from verify.policy.steps import has_an_operator, quotes, works_out
from verify.policy.verdicts import first_verdict
from verify.policy.versions import first_formulas
from verify.problems import contained
from verify.syntax.lexicon import BOUNDS
from verify.syntax.tree import Differential
from verify.terms.links import Link
from verify.terms.operations import Weights

_HELD_FOR_EACH_LOST = 2  # links
_A_PAIR = 2  # of bounds, which may be an upper and a lower one


def needs_no_sign(note: Note, placed: PlacedLink, found: LinkResult, is_slight: bool) -> bool:
    if not (found.repair or note.is_brief):
        return False
    if note.is_bare:
        return True
    if has_needless_brackets(note, placed) or _is_a_bound_being_solved(note, placed):
        return False
    if placed.parsed.is_inline and first_formulas(placed) and not works_out(placed.link):
        return False  # a sentence may give the name another example's value
    is_close = found.repair is not None and found.repair.fit is not Fit.LOOSE
    is_close = is_close and not may_give_a_new_meaning(note, placed, found)
    speaks_for_itself = not is_slight and (is_close or _is_like_an_identity(note, placed, found))
    if speaks_for_itself and not may_be_misread(note, placed):
        return True
    return _may_be_a_step(note, placed, found) and _is_in_a_derivation(note, placed)


def _is_a_bound_being_solved(note: Note, placed: PlacedLink) -> bool:
    """It is one of several lone bounds, row under row."""
    rows = (placed, *note.others_in_display(placed))
    lone = [row for row in rows if len(row.parsed.signs) == 1 and row.link.sign in BOUNDS]
    return placed in lone and len(lone) > _A_PAIR


def _is_like_an_identity(note: Note, placed: PlacedLink, found: LinkResult) -> bool:
    """It rewrites a formula in the same symbols. A bound may be meant wherever it holds."""
    link, diagnosis = placed.link, found.report.diagnosis
    is_reversed = diagnosis is not None and "sign" in diagnosis.kinds
    if link.sign != "=" and not is_reversed:
        return False
    if found.report.method == "solving" or not link.same_shape:
        return False
    if quotes(placed) or is_a_name(link.nodes[0]) or is_a_bare_relation(placed):
        return False
    return _turns_on_the_same_symbols(link, note.options.seed)


def _turns_on_the_same_symbols(link: Link, seed: int) -> bool:
    if any(any(side.find(Differential)) for side in link.nodes):
        return False  # dx may be a small step, whose square is not zero
    lonely = (t for t in link.inputs if link.is_on_one_side(t) and t not in link.attained_in)
    has_a_lone_index = any(map(link.is_on_one_side, link.indices))
    return not has_a_lone_index and all(ignores(link, term, seed) for term in lonely)


def _may_be_a_step(note: Note, placed: PlacedLink, found: LinkResult) -> bool:
    """Not a lone equation between free symbols, nor shapes that differ where none was stated."""
    link = placed.link
    if not link.same_shape:
        return any(v.rank and Open.RANK not in v.open for v in link.variables)
    if link.definitions or found.report.method == "solving" or has_an_operator(link):
        return True
    if len(placed.parsed.signs) > 1 or is_random(link):
        return True
    return bool(link.inputs) and _turns_on_the_same_symbols(link, note.options.seed)


def _is_in_a_derivation(note: Note, placed: PlacedLink) -> bool:
    """The note describes all symbols of a display, or most and loses few other links on us."""
    link, variables = placed.link, placed.link.variables
    are_described = all(v.facts and not v.open & (Open.RANK | Open.VALUE) for v in variables)
    if variables and are_described and not placed.parsed.is_inline:
        return True
    if not (_is_introduced(note, placed) or has_an_operator(link) or placed.position):
        return False
    is_determined = _is_determined(link, note.options.seed)
    unknown = sum(Open.VALUE in variable.open for variable in variables)
    if not is_determined and unknown and 2 * unknown >= len(variables):
        return False
    others = (other for other in note.links_where(lambda _: True) if other.at != placed.at)
    verdicts = Counter(_verdict(note, other) for other in others)
    lost = verdicts["inconclusive"] + len(note.reading.problems)
    if not (lost or verdicts["holds"]):
        is_a_second_formula = placed.parsed.head is not None and first_formulas(placed)
        are_mentioned = all(variable.facts for variable in variables)
        return are_mentioned or (is_determined and not is_a_second_formula)
    return verdicts["holds"] > _HELD_FOR_EACH_LOST * lost


def _is_introduced(note: Note, placed: PlacedLink) -> bool:
    """The note puts one of its symbols forward. A page of formulas to look up only lists them."""
    link, is_second = placed.link, bool(first_formulas(placed))
    origins = filter(None, map(note.reading.origins.get, link.definitions))
    is_named = any(not is_second or old.clause.stance is not Stance.MENTIONED for old in origins)
    return is_named or is_random(link) or any(variable.facts for variable in link.variables)


def _is_determined(link: Link, seed: int) -> bool:
    """By the formulas of its names, or by a named law, whose parameters need no other words."""
    if is_random(link):
        return not any(isinstance(term.op, Weights) for term in link.inputs)
    return bool(link.definitions) and _turns_on_the_same_symbols(link, seed)


def _verdict(note: Note, link: AnyLink) -> str:
    if not isinstance(link, PlacedLink):
        return "refuted" if link.broken else "inconclusive"
    with contained(link.at, []):  # its own check reports the fault
        return first_verdict(note, link)
    return "inconclusive"
