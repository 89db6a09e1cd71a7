"""An equation that is no identity may be the one before it, rearranged."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from verify.context.facts import NOWHERE, Bearing, Equation, Origin, Scope, Span, UnreadCondition
from verify.context.meanings import Meanings
from verify.context.parsed import Parsed
from verify.conventions.words import Cue, has_cue
from verify.errors import InvalidClaim
from verify.guesses.guesser import Guesser
from verify.policy.account import resting_on
from verify.policy.faithfulness import is_faithful
from verify.policy.notations import other_notations
from verify.policy.note import AnyLink, Note, PlacedLink
from verify.policy.premises import to_be_proved
from verify.policy.probes import plainly_fails
from verify.policy.results import LinkResult
from verify.policy.solving import on_solutions
from verify.policy.verdicts import result_of
from verify.problems import contained
from verify.syntax.trees import free_values, is_unparsed
from verify.terms.links import Chain

_FEWEST_INPUTS = 3  # for a refutation. Unrelated equations seldom share so many, and no others


def by_rearranging(
    note: Note, link: AnyLink, whole: Meanings, is_unfit: Callable[[Span], bool]
) -> LinkResult | None:
    before = _equation_before(note, link)
    if not before or not (placed := _beside(note, link, before, whole)):
        return None
    own, (equation,) = placed.link, placed.statement.equations
    with contained(link.at, []), suppress(InvalidClaim):
        premise = Chain(own.chain.meanings, equation.sides).link(0)
        ours, theirs = ({term.label for term in each.inputs} for each in (own, premise))
        if not (ours <= theirs and plainly_fails(premise, note.options.seed)):
            return None
        report = on_solutions(note, placed)
        announced = has_cue(link.parsed.clause.before, Cue.REARRANGING)
        may_fail = announced and ours == theirs and len(ours) >= _FEWEST_INPUTS
        may_fail &= not any(variable.space.is_function for variable in own.variables)
        # With arrays, it may fail only for want of a word such as "symmetric".
        example = report and report.counterexample
        may_fail &= bool(example and set(example.sizes.values()) <= {1})
        if may_fail and report and report.verdict == "refuted":
            may_fail = not _has_unread_traits(note, link) and not any(other_notations(own))
        decided = report and report.verdict in ("holds", "refuted" if may_fail else None)
        if report and decided and not is_unfit(equation.span):
            warning = resting_on(equation.span, note.source)
            return result_of(note, placed, replace(report, warnings=[warning]))
    return None


def _has_unread_traits(note: Note, link: AnyLink) -> bool:
    """Such as an "orthogonal" with no clear subject, earlier in its section."""
    context = note.reading.context
    facts = context.in_force(UnreadCondition, link.at)
    if before := _equation_before(note, link):
        facts += context.in_force(UnreadCondition, before.start)
    return any(fact.bearing is Bearing.TRAITS for fact in facts)


def _equation_before(note: Note, link: AnyLink) -> Parsed | None:
    """The last one on display. One with the same sides is no reason."""
    own, outline = link.parsed, note.reading.context.outline
    earlier = (s for s in reversed(note.reading.statements) if s.start < own.start)
    found = next((s for s in earlier if not (s.is_inline or s.entry.statement.is_aside)), None)
    if not found or own.is_inline or link.position or link.statement.equations:
        return None
    ends = found.sides[0], found.sides[-1]
    is_near = outline.section(found.start) == outline.section(own.start)
    is_near &= found.entry.span not in set(to_be_proved(note, link))
    is_new = set(ends) != set(link.written) and not any(map(is_unparsed, (*ends, *link.written)))
    return found if is_near and is_new and {*found.signs, own.signs[0]} == {"="} else None


def _beside(note: Note, link: AnyLink, before: Parsed, whole: Meanings) -> PlacedLink | None:
    """The link, with shapes that suit both equations."""
    equation = Equation(
        span=before.entry.span,
        origin=Origin.WRITTEN,
        scope=Scope(NOWHERE),
        sides=(before.sides[0], before.sides[-1]),
        unknowns=frozenset([symbol.name for symbol in free_values(link.written[0])][-1:]),
    )
    own = replace(link.statement, sides=link.written, positions=(0,), equations=[equation])
    with contained(link.at, []):
        guessed = Guesser(note.reading.context, [own], hasty=True).meanings(own)
        read = note.chain(own, guessed, ("=",), link.parsed).link(0)
        if is_faithful(read, whole, note.options.seed):
            return PlacedLink(link.at, link.parsed, own, 0, None, read)
    return None
