"""Gives each link of a note its result: whole if it can be decided so, and else from its parts."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from verify.context.facts import Open, Span
from verify.engine.instance import Sides
from verify.policy.attempts import Attempts
from verify.policy.cases import is_of_another_case
from verify.policy.corroboration import weighed
from verify.policy.excerpts import Excerpts
from verify.policy.faithfulness import needs_every_fact
from verify.policy.mismatches import refutation
from verify.policy.note import AnyLink, Note, PlacedLink
from verify.policy.parts import Prover
from verify.policy.repair import with_repair
from verify.policy.results import LinkResult
from verify.policy.verdicts import check_link
from verify.problems import contained, our_fault
from verify.report import Report
from verify.syntax.lexicon import UP_TO_A_CONSTANT

Judge = Callable[[AnyLink], LinkResult | None]


class Checker:
    def __init__(self, note: Note) -> None:
        self._note, self._sides, self._excerpts = note, Sides(), Excerpts(note)
        self._premises: dict[AnyLink, LinkResult | None] = {}

    def result(self, link: AnyLink) -> LinkResult | None:
        """None for a link that stays unread."""
        return self._result(link, self._by_itself)

    def _by_itself(self, link: AnyLink) -> LinkResult | None:
        """What it rests on is not followed further, since that may rest on it in turn."""
        if link not in self._premises:
            self._premises[link] = self._result(link, self._as_written)
        return self._premises[link]

    def _result(self, link: AnyLink, judge: Judge) -> LinkResult | None:
        """`judge` gives the verdict on an equation that the link would rest on."""
        if link.parsed.has_own_signs:
            return self._as_written(link)
        if found := self._proved(link, Prover.under_the_integral):
            return found
        found = self._as_written(link)
        if found and found.fails and (self._note.is_hard_to_follow or _is_a_guess(link, found)):
            # What is true in general fails only under formulas that were misread.
            return self._proved(link, Prover.in_general) or found
        is_final = found and found.report.verdict != "inconclusive"
        if not is_final and self._note.options.infer and not link.wrong:
            with contained(link.at, []):
                is_unfit = partial(self._is_unfit, judge, link.at)
                attempts = Attempts(self._note, link, self._excerpts, is_unfit)
                return attempts.first() or found
        return found

    def _proved(
        self, link: AnyLink, way: Callable[[Prover], LinkResult | None]
    ) -> LinkResult | None:
        whole, sides = link.statement.meanings, link.written
        if self._note.options.infer and not (link.wrong or needs_every_fact(sides, whole)):
            with contained(link.at, []):
                return way(Prover(self._note, link, whole))
        return None

    def _as_written(self, link: AnyLink) -> LinkResult | None:
        note = self._note
        if isinstance(link, PlacedLink):
            return _checked(note, link, self._sides)
        with contained(link.at, []):
            if link.broken and not (link.parsed.is_inline and note.is_hard_to_follow):
                return refutation(note, link, link.broken)
        return None

    def _is_unfit(self, judge: Judge, at: int, span: Span) -> bool:
        """Whether the link at this offset may not rest on that equation."""
        if is_of_another_case(self._note.reading, span, at):
            return True
        links = self._note.links_where(range(*span).__contains__)
        return any(found.fails for found in map(judge, links) if found)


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
    is_exact = placed.link.sign in ("=", UP_TO_A_CONSTANT) and not placed.link.is_approximate
    if not is_exact or found.report.method == "solving":
        return found
    try:
        return with_repair(note, placed, found)
    except Exception as error:
        return found.with_warning(f"no repair was sought: {our_fault(error)}")


def _is_a_guess(link: AnyLink, found: LinkResult) -> bool:
    """No slip explains it, and only guesses make arrays of its symbols."""
    arrays = [v for v in link.link.variables if v.rank] if isinstance(link, PlacedLink) else []
    return bool(arrays) and not found.repair and all(Open.RANK in v.open for v in arrays)
