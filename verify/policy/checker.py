"""Gives each link of a note its result: whole if it can be decided so, and else from its parts."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from verify.context.facts import Span
from verify.engine.instance import Sides
from verify.policy.account import resting_on
from verify.policy.circumstances import under_its_last_formula
from verify.policy.corroboration import is_long, weighed
from verify.policy.excerpts import Excerpts
from verify.policy.faithfulness import is_faithful, needs_every_fact
from verify.policy.mismatches import refutation
from verify.policy.note import AnyLink, Note, PlacedLink
from verify.policy.parts import Miss, Prover
from verify.policy.rearranging import by_rearranging
from verify.policy.repair import with_repair
from verify.policy.results import LinkResult
from verify.policy.slips import Candidate, slip_in
from verify.policy.verdicts import check_link, is_ambiguous, link_holds, may_hold_otherwise
from verify.problems import contained, our_fault
from verify.report import Report


class Checker:
    def __init__(self, note: Note) -> None:
        self._note, self._sides, self._excerpts = note, Sides(), Excerpts(note)

    def result(self, link: AnyLink) -> LinkResult | None:
        """None for a link that stays unread."""
        found = self._as_written(link)
        is_final = found and found.report.verdict != "inconclusive"
        if not is_final and self._note.options.infer and not link.wrong:
            with contained(link.at, []):
                return next(filter(None, self._attempts(link)), found)
        return found

    def _as_written(self, link: AnyLink) -> LinkResult | None:
        note = self._note
        if isinstance(link, PlacedLink):
            return _checked(note, link, self._sides)
        with contained(link.at, []):
            if link.broken and not (link.parsed.is_inline and is_long(note)):
                return refutation(note, link, link.broken)
        return None

    def _attempts(self, link: AnyLink) -> Iterator[LinkResult | None]:
        note, whole = self._note, link.statement.meanings
        if needs_every_fact(link.written, whole) or (
            is_ambiguous(note, link)
            if isinstance(link, PlacedLink)
            else link.broken and not is_long(note)
        ):
            return
        provers = [(note, link, Prover(note, link, whole))]
        yield provers[0][2].in_general()
        candidates: list[Candidate] = []
        candidates += [(note, link, _as_a_miss(link))] if isinstance(link, PlacedLink) else []
        readings = [(note, link)]
        for shorter, own in self._excerpts.of(link):
            readings.append((shorter, own))
            if isinstance(own, PlacedLink) and is_faithful(own.link, whole):
                yield self._if_it_holds(shorter, own)
                candidates.append((shorter, own, _as_a_miss(own)))
            provers[1:] = [(shorter, own, Prover(shorter, own, whole))]
        yield from (prover.in_general() for _, _, prover in provers[1:])
        for shorter, own in readings:
            yield self._by_its_last_formula(shorter, own) if isinstance(own, PlacedLink) else None
        yield provers[0][2].by_substitution(self._is_refuted)
        candidates += [(n, own, miss) for n, own, prover in provers for miss in prover.misses]
        rearranged = (by_rearranging(n, own, whole, self._is_refuted) for n, own in readings)
        step = next(filter(None, rearranged), None)
        if step and not step.fails:
            yield step
        if not (isinstance(link, PlacedLink) and may_hold_otherwise(note, link)):
            yield slip_in(candidates, self._is_refuted) or step

    def _if_it_holds(self, note: Note, placed: PlacedLink) -> LinkResult | None:
        seed = note.options.seed
        if not (placed.statement.equations or link_holds(placed.link, seed)):
            return None
        found = check_link(note, placed, self._sides)
        return found if found.report.verdict == "holds" else None

    def _by_its_last_formula(self, note: Note, placed: PlacedLink) -> LinkResult | None:
        for fact, link in under_its_last_formula(note, placed):
            is_sound = is_faithful(link, placed.statement.meanings)
            if is_sound and (found := self._if_it_holds(note, replace(placed, link=link))):
                warnings = [resting_on(fact.span, note.source), *found.report.warnings]
                return replace(found, report=replace(found.report, warnings=warnings))
        return None

    def _is_refuted(self, span: Span) -> bool:
        links = self._note.links_where(range(*span).__contains__)
        return any(found.fails for found in map(self._as_written, links) if found)


def _as_a_miss(placed: PlacedLink) -> Miss:
    return Miss(placed.link, lambda side: side)


def _checked(note: Note, placed: PlacedLink, sides: Sides) -> LinkResult:
    """An error of ours makes this one link inconclusive, and costs no other."""
    try:
        found = check_link(note, placed, sides)
        return weighed(note, placed, _repaired(note, placed, found)) if found.fails else found
    except Exception as error:
        report = Report(
            "inconclusive", placed.link.statement, seed=note.options.seed, reason=our_fault(error)
        )
        return LinkResult(note.source.place(placed.at), placed.at, report, wrong=bool(placed.wrong))


def _repaired(note: Note, placed: PlacedLink, found: LinkResult) -> LinkResult:
    if placed.link.sign != "=" or found.report.method == "solving":
        return found
    try:
        return with_repair(note, placed, found)
    except Exception as error:
        warnings = [*found.report.warnings, f"no repair was sought: {our_fault(error)}"]
        return replace(found, report=replace(found.report, warnings=warnings))
