"""A link that cannot be decided whole may still hold as a case of something more general.

Only the parts that differ are compared, names may lose their formulas, and an equation that stands
nearby may be put in. What fails under such a reading refutes nothing by itself, and is kept as a
`Miss`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from verify.context.chance.notation import as_moment
from verify.context.facts import Span
from verify.context.meanings import Meanings
from verify.errors import InvalidClaim
from verify.evaluate.functions import UsersError
from verify.guesses.guesser import Guesser
from verify.guesses.unknowns import Statement
from verify.policy.account import resting_on
from verify.policy.faithfulness import can_fail, is_faithful, narrows_a_bound_name
from verify.policy.generalising import with_fewer_formulas
from verify.policy.memory import holds, search
from verify.policy.note import AnyLink, Note, guesses_in
from verify.policy.premises import Premise, Substitution, premises
from verify.policy.probes import has_values, plainly_fails
from verify.policy.results import LinkResult
from verify.policy.stand_ins import stand_ins
from verify.policy.stand_ins.case import StandIn
from verify.problems import contained
from verify.report import Report
from verify.syntax.differences import (
    Pair,
    differing_parts,
    innermost_parts,
    without_shared_summands,
)
from verify.syntax.lexicon import BOUNDS
from verify.syntax.printing import latex
from verify.syntax.skeletons import Skeletons
from verify.syntax.tree import Expectation, Integral, Node, Number, Symbol
from verify.syntax.trees import is_constant, is_unparsed
from verify.syntax.vocabulary import Vocabulary
from verify.terms.links import Link

_MOST_TRIES = 10  # for one pair of sides
_MOST_NODES = 2500  # in all the pairs of sides that are tried in one way
_MOST_SUBSTITUTIONS = 5
_ARBITRARY = "this is true of any quantities, and so nothing was checked of what they stand for"
_AS_WRITTEN = Substitution(())
Proof = list[tuple[Link, Report]]


@dataclass(frozen=True)
class Miss:
    """A reading of a whole link under which its sides differ."""

    link: Link
    read: Callable[[Node], Node] = _AS_WRITTEN  # from a side as it is written
    premises: Sequence[Premise] = ()
    skeletons: Skeletons | None = None
    legend: str = ""


class Prover:
    """`whole` are the link's meanings in the whole note, of which this one may be an excerpt."""

    def __init__(self, note: Note, link: AnyLink, whole: Meanings) -> None:
        self.misses: list[Miss] = []
        self._note, self._link, self._whole = note, link, whole
        self._sides = link.written
        self._sign, self._tries = link.parsed.signs[link.position], 0
        self._put, self._size = _AS_WRITTEN, 0

    def in_general(self) -> LinkResult | None:
        left, right = self._sides
        proof = self._proof(left, right) if left != right else []
        return self._result(proof, []) if proof else None

    def under_the_integral(self) -> LinkResult | None:
        """A step that stays under one integral sign needs no quadrature."""
        left, right = self._sides
        pairs = differing_parts(left, right) if isinstance(left, Integral) else []
        if self._sign != "=" or len(pairs) != 1 or any(map(is_unparsed, self._sides)):
            return None
        proof = self._checked(replace(self._link.statement, sides=pairs[0]), None)
        return self._result(proof, []) if proof else None

    def by_substitution(self, is_unfit: Callable[[Span], bool]) -> LinkResult | None:
        """`is_unfit` is asked of each equation that a proof quotes."""
        self._size = 0
        for put in islice(self._substitutions(), _MOST_SUBSTITUTIONS):
            (left, right), used = map(put, self._sides), put.premises
            self._put, self._tries = put, _MOST_TRIES // 2
            same = left == right and self._sign == "="
            proof = [] if left == right else self._proof(left, right)
            if (same or proof) and not any(is_unfit(premise.used) for premise in used):
                return self._result(proof, used)
        return None

    def _substitutions(self) -> Iterator[Substitution]:
        """Each premise alone, and all together. Last, each from right to left."""
        first, second = self._sides
        # To repeat a claim does not prove it.
        found = [
            premise
            for premise in premises(self._note, self._link)
            if not (premise.is_claimed and {premise.left, premise.right} == {first, second})
        ]
        seen, together = [innermost_parts(first, second)], _AS_WRITTEN
        for premise in found:
            longer = Substitution((*together.premises, premise))
            if any(longer(side) != together(side) for side in self._sides):
                together = longer
        alone = [Substitution((p,)) for p in found if not is_constant(p.left)]
        alone = [put for put in alone if (put(first), put(second)) != self._sides]
        alone = [own for put in alone for own in (put, *self._continued(put, found))]
        turned = [Substitution((p.turned(),)) for p in found if p.can_be_turned]
        for put in (*alone[:3], together, *alone[3:], *turned):
            # What stands alike on both sides need not be replaced.
            if (parts := innermost_parts(put(first), put(second))) not in seen:
                seen.append(parts)
                yield put

    def _continued(self, put: Substitution, found: Sequence[Premise]) -> list[Substitution]:
        """With the nearest formula for a name that it brings in, and that the link lacks."""
        before = {node for side in self._sides for node in side.walk()}
        brought = {node for side in self._sides for node in put(side).walk()} - before
        return [Substitution((*put.premises, p)) for p in found if p.left in brought][:1]

    def _proof(self, left: Node, right: Node) -> Proof:
        """The links that hold and make these sides so related. The smallest are tried first."""
        rest = without_shared_summands(left, right) if self._sign in BOUNDS else None
        pairs = differing_parts(left, right) if self._sign == "=" else [rest] if rest else []
        found: Proof = []
        for a, b in pairs:
            if not (own := self._proof(a, b) if a != b else []):
                break
            found += own
        else:
            if found:
                return found
        return self._directly((left, right))

    def _directly(self, sides: Pair) -> Proof:
        if all(isinstance(side, Symbol | Number) for side in sides):
            return []
        meanings = self._link.statement.meanings
        # Quadrature is dear, and a skeleton needs none.
        dear = any(isinstance(n, Integral | Expectation) for side in sides for n in side.walk())
        steps = [self._with_fewer_formulas, self._as_skeletons]
        for step in (self._by_stand_ins, *(reversed(steps) if dear else steps)):
            with contained(sides[0].start, []):
                if found := step(sides, meanings):
                    return found
        return []

    def _with_fewer_formulas(self, sides: Pair, meanings: Meanings) -> Proof:
        for own in () if any(map(is_unparsed, sides)) else with_fewer_formulas(sides, meanings):
            statement = replace(self._link.statement, sides=own[0], meanings=own[1])
            if self._tries < _MOST_TRIES and (found := self._checked(statement, None)):
                return found
        return []

    def _by_stand_ins(self, sides: Pair, meanings: Meanings) -> Proof:
        cases = stand_ins(sides, meanings)
        found: Proof = []
        for case in cases:
            read = tuple(map(case.custom.read, sides))
            statement = replace(self._link.statement, sides=read, meanings=case.meanings)
            if not (found := self._checked(statement, None, case, not found)):
                return []
        notes = [f"this holds if {case.custom.supposed}" for case in cases[:1]]
        return self._as_said_of(sides, found, notes)

    def _as_said_of(self, sides: Pair, proof: Proof, notes: list[str]) -> Proof:
        said = f" {self._sign} ".join(map(latex, sides))
        return [(link, replace(report, statement=said, warnings=notes)) for link, report in proof]

    def _as_skeletons(self, sides: Pair, meanings: Meanings) -> Proof:
        if self._sign not in ("=", *BOUNDS):
            return []
        skeletons = Skeletons(sides, meanings.reach, as_moment, meanings.chance.usage.is_law)
        bare = Meanings(lambda _: (), Vocabulary())
        statement = Statement(
            list(map(skeletons.of, sides)), (0,), bare, (), self._link.statement.at
        )
        return self._as_said_of(sides, self._checked(statement, skeletons), [_ARBITRARY])

    def _checked(
        self,
        statement: Statement,
        skeletons: Skeletons | None,
        case: StandIn | None = None,
        may_be_a_slip: bool = True,
    ) -> Proof:
        note, seed, put = self._note, self._note.options.seed, self._put
        own = replace(
            statement, positions=(0,), equations=(), around=() if skeletons else self._sides
        )

        reread, legend = (case.custom.read, case.legend) if case else (_AS_WRITTEN, "")

        def read(side: Node) -> Node:
            return skeletons.of(put(side)) if skeletons else reread(put(side))

        self._size += sum(1 for side in own.sides for _ in side.walk())
        if self._size > _MOST_NODES:
            return []
        with contained(own.at, []), suppress(InvalidClaim, UsersError):
            guessed = Guesser(note.reading.context, [own], hasty=True).meanings(own)
            link = note.chain(own, guessed, (self._sign,), self._link.parsed).link(0)
            self._tries += 1
            is_sound = is_faithful(link, self._whole, self._note.options.seed)
            if not is_sound or narrows_a_bound_name(link, self._sides):
                return []
            if not plainly_fails(link, seed) and has_values(link, seed) and holds(link, seed):
                return [(link, search(link, seed)[0])] if can_fail(link, seed) else []
            if may_be_a_slip and link.nodes == tuple(map(read, self._sides)):
                self.misses.append(Miss(link, read, put.premises, skeletons, legend))
        return []

    def _result(self, proof: Proof, used: Sequence[Premise]) -> LinkResult:
        (left, right), note = self._sides, self._note
        written = f"{latex(left)} {self._sign} {latex(right)}"
        unsearched = Report("holds", written, seed=note.options.seed, method="substitution")
        report = proof[0][1] if proof else unsearched
        warnings = list(dict.fromkeys(resting_on(premise.span, note.source) for premise in used))
        warnings += dict.fromkeys(warning for _, own in proof for warning in own.warnings)
        compared = "; ".join(own.statement for _, own in proof) or written
        named = (link for link, own in proof if _ARBITRARY not in own.warnings)
        return LinkResult(
            note.source.place(self._link.at),
            self._link.at,
            replace(report, statement=compared, warnings=warnings),
            ((left.start, left.end), (right.start, right.end)),
            (latex(left), latex(right)),
            assuming=tuple(dict.fromkeys(guess for link in named for guess in guesses_in(link))),
        )
