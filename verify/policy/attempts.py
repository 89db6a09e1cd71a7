"""The other ways to a verdict on a link that its whole note leaves undecided, the surest first."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from verify.context.facts import Definition, Span
from verify.policy.account import resting_on
from verify.policy.cases import is_of_another_case
from verify.policy.circumstances import under_its_last_formula
from verify.policy.convergence import where_it_converges
from verify.policy.corroboration import may_be_no_step
from verify.policy.customs import customs
from verify.policy.excerpts import Excerpts
from verify.policy.faithfulness import can_fail, is_faithful, needs_every_fact
from verify.policy.narrowings import with_counts
from verify.policy.note import AnyLink, Note, PlacedLink
from verify.policy.parts import Miss, Prover
from verify.policy.rearranging import by_rearranging
from verify.policy.results import LinkResult
from verify.policy.slips import Candidate, near_misses, slips_in
from verify.policy.verdicts import is_ambiguous, link_holds, may_hold_otherwise, proof_of
from verify.policy.wider_objects import too_narrow
from verify.problems import Unreadable
from verify.syntax.tree import Over

Found = tuple[Note, LinkResult | None]  # with the note or excerpt in which it was found


class Attempts:
    """`is_unfit` is asked of each equation that a verdict would rest on."""

    def __init__(
        self, note: Note, link: AnyLink, excerpts: Excerpts, is_unfit: Callable[[Span], bool]
    ) -> None:
        self._note, self._link, self._whole = note, link, link.statement.meanings
        self._excerpts, self._is_unfit = excerpts, is_unfit
        self._readings = [(note, link)]
        self._misses: list[Candidate] = []

    def first(self) -> LinkResult | None:
        for note, found in self._proofs_then_refutations() if self._may_be_tried() else ():
            if found:
                return found.with_warning(self._excerpts.remark_on(note))
        return None

    def _may_be_tried(self) -> bool:
        note, link = self._note, self._link
        if needs_every_fact(link.written, self._whole):
            return False
        if isinstance(link, PlacedLink):
            return not (is_ambiguous(note, link) or too_narrow(note, link))
        return not link.broken or note.is_hard_to_follow

    def _proofs_then_refutations(self) -> Iterator[Found]:
        yield from self._proofs()
        note, link = self._note, self._link
        rearranged = partial(by_rearranging, whole=self._whole, is_unfit=self._is_unfit)
        steps = ((source, rearranged(source, own)) for source, own in self._readings)
        source, step = next((pair for pair in steps if pair[1]), (note, None))
        if step and not step.fails:
            yield source, step
        near = [] if may_be_no_step(note, link) else list(near_misses(self._misses))
        if near and not (isinstance(link, PlacedLink) and may_hold_otherwise(note, link)):
            yield from slips_in(near, self._is_unfit)
        yield source, step

    def _proofs(self) -> Iterator[Found]:
        note, link = self._note, self._link
        for narrower in where_it_converges(note, link) if isinstance(link, PlacedLink) else ():
            yield note, _if_it_holds(note, narrower)
        if isinstance(link, PlacedLink):
            yield from self._by_custom(link)
        provers = {(note, link): (prover := Prover(note, link, self._whole))}
        yield note, prover.in_general()
        if isinstance(link, PlacedLink):
            self._misses.append((note, link, Miss(link.link)))
        for shorter, own in self._excerpts.of(link):
            if self._defines_by_another_case(own):
                continue
            self._readings.append((shorter, own))
            if isinstance(own, PlacedLink) and is_faithful(
                own.link, self._whole, note.options.seed
            ):
                yield shorter, _if_it_holds(shorter, own)
                self._misses.append((shorter, own, Miss(own.link)))
        for shorter, own in self._readings[1:][-1:]:
            provers[shorter, own] = Prover(shorter, own, self._whole)
            yield shorter, provers[shorter, own].in_general()
        for source, own in self._readings:
            if isinstance(own, PlacedLink):
                yield source, _by_its_last_formula(source, own, self._is_unfit)
        yield note, prover.by_substitution(self._is_unfit)
        self._misses += [(*reading, miss) for reading, p in provers.items() for miss in p.misses]

    def _by_custom(self, placed: PlacedLink) -> Iterator[Found]:
        note, link = self._note, placed.link
        has_bare_sum = any(not over.upper for side in link.nodes for over in side.find(Over))
        for supposed, counted in with_counts(link, surely=True) if has_bare_sum else ():
            with suppress(Unreadable):
                yield note, _if_it_holds(note, replace(placed, link=counted()), supposed)
        for custom in customs(link):
            with suppress(Unreadable):
                own = custom.of(link)
                yield note, _if_it_holds(note, replace(placed, link=own), custom.supposed)
                self._misses.append((note, placed, Miss(own, custom.read)))

    def _defines_by_another_case(self, own: AnyLink) -> bool:
        """In an excerpt, the S = x^2 that was found for c = 0 looks like the definition of S."""
        meanings, reading = own.statement.meanings, self._note.reading
        named = meanings.reached(*own.written)
        new = (m for m in named if isinstance(m, Definition) and not self._is_known(m))
        return any(is_of_another_case(reading, found.span, own.at) for found in new)

    def _is_known(self, definition: Definition) -> bool:
        known = self._whole.named(definition.name)
        return any(isinstance(m, Definition) and m.span == definition.span for m in known)


def _if_it_holds(note: Note, placed: PlacedLink, supposed: str = "") -> LinkResult | None:
    if not (placed.statement.equations or link_holds(placed.link, note.options.seed)):
        return None
    if not ((found := proof_of(note, placed)) and can_fail(placed.link, note.options.seed)):
        return None
    return found.with_warning(supposed and f"this holds if {supposed}")


def _by_its_last_formula(
    note: Note, placed: PlacedLink, is_unfit: Callable[[Span], bool]
) -> LinkResult | None:
    for fact, link in under_its_last_formula(note, placed):
        is_sound = is_faithful(link, placed.statement.meanings, note.options.seed)
        found = _if_it_holds(note, replace(placed, link=link)) if is_sound else None
        if found and not is_unfit(fact.span):
            return found.with_warning(resting_on(fact.span, note.source))
    return None
