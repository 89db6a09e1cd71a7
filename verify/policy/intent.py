"""Ways in which an author may make two sides differ on purpose."""

from __future__ import annotations

import re

from verify.policy.note import Note, PlacedLink
from verify.policy.reasons import is_in_another_language
from verify.policy.results import LinkResult
from verify.policy.steps import is_called_a_rewriting
from verify.policy.versions import first_formulas
from verify.syntax.tree import Derivative, Number
from verify.syntax.trees import is_zero

SHARP = {"scale", "sign"}  # diagnoses that sides with nothing to do with each other seldom get
_UNMEANT = {"sign", "transpose"}  # nobody varies an example so
_A_SENTENCE = 200  # characters
_VERB, _NOUN = "(drop|ignor|omit|absorb|discard|disregard)", "(constant|factor|coefficient)"
_DROPPED = re.compile(
    rf"\b({_VERB}[^.]{{0,30}}{_NOUN}|{_NOUN}[^.]{{0,40}}{_VERB})"
    r"|(省略|忽略|去掉|略去).{0,8}(常数|系数)|(常数|系数).{0,12}(省略|忽略|去掉|略去)",
    re.I,
)


def may_be_meant(note: Note, placed: PlacedLink, found: LinkResult) -> bool:
    is_new = not note.is_bare and may_give_a_new_meaning(note, placed, found)
    return is_new or _drops_a_factor(note, placed, found) or _divides_through(placed, found)


def _drops_a_factor(note: Note, placed: PlacedLink, found: LinkResult) -> bool:
    """The sentence before it or after it says that constants do not matter."""
    start, end = placed.parsed.entry.passage.outer
    is_said = _DROPPED.search(note.source.text, max(start - _A_SENTENCE, 0), end + _A_SENTENCE)
    return bool(is_said and found.report.diagnosis and "scale" in found.report.diagnosis.kinds)


def _divides_through(placed: PlacedLink, found: LinkResult) -> bool:
    """A chain that starts or ends with zero is an equation, whose constant factors are idle."""
    sides, diagnosis = placed.parsed.sides, found.report.diagnosis
    is_equation = (is_zero(sides[0]) or is_zero(sides[-1])) and bool(placed.link.inputs)
    is_rewritten = not any(is_zero(s) or any(s.find(Derivative)) for s in placed.written)
    return is_equation and is_rewritten and bool(diagnosis and SHARP.issuperset(diagnosis.kinds))


def may_give_a_new_meaning(note: Note, placed: PlacedLink, found: LinkResult) -> bool:
    """Whether a second formula for a name may be another example, which differs just a little."""
    definitions = first_formulas(placed)
    if not definitions:
        return False
    if any(map(placed.statement.meanings.chance.usage.is_law, placed.written[1].walk())):
        return False
    if is_in_another_language(note, placed):
        return True
    if not any(note.is_near(definition, placed.at) for definition in definitions):
        return True
    if all(
        isinstance(body, Number) for body in (placed.written[1], *(d.body for d in definitions))
    ):
        return True  # nobody rewrites a 1 as a 2
    return not (is_called_a_rewriting(placed) or (found.repair and found.repair.kind in _UNMEANT))
