"""What judging one point comes to, and what every kind of judge offers the search."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from typing import Any, Self

from verify.claim import Claim, Point
from verify.engine.instance import Instance
from verify.engine.points import STYLES, Style
from verify.engine.referee import Referee
from verify.report_data import Counterexample


class Outcome(Enum):
    AGREES = "agrees"
    DIFFERS = "differs"
    UNDEFINED = "undefined"  # there is nothing to compare with
    KINK = "kink"  # no derivative here, or a tie that decides nothing
    UNDECIDED = "undecided"  # rounding, or the budget, left it open
    UNCONVERGED = "unconverged"
    EXCLUDED = "excluded"  # by `where`


@dataclass(frozen=True)
class Finding:
    outcome: Outcome
    cause: str = ""  # why a point was not judged, or the kind of difference
    evidence: Any = None  # the judge's own, for writing the counterexample


AGREES = Finding(Outcome.AGREES)
_BUDGET_ON_PAPER = 2.5e6  # a note has many links, and one with a joint law has dear points


class Judge:
    wanted_points = 300
    fewest_points = 30  # for a claim to hold, unless they are all there are
    points_a_visit = 16
    budget = 10e6  # of work, after which the search stops once it has the fewest points
    overdraft = 4.0  # times the budget, after which it stops even without them
    shrinks_sizes = shrinks_values = True

    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        if claim.on_paper and self.budget > _BUDGET_ON_PAPER:
            self.overdraft *= self.budget / _BUDGET_ON_PAPER
            self.budget = _BUDGET_ON_PAPER
        self.method = "exact"
        self.referee = Referee(claim)
        self.warnings: dict[str, str] = {}  # one sentence for each topic

    def fork(self) -> Self:
        """A judge that knows what this one has learnt, and whose doubts stay its own."""
        forked = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, list | dict | set):
                setattr(forked, name, copy.copy(value))
        return forked

    def styles(self, instance: Instance) -> tuple[Style, ...]:
        return STYLES

    def prepare(self, instance: Instance) -> Any:
        """Trace what judging needs, which refuses arrays past the memory limit."""
        return instance.expected, instance.as_written

    def pace(self, smallest: Instance) -> None:
        """Fit the budget to the least that a point can cost, or refuse the claim."""

    def judge(self, instance: Instance, point: Point, *, ordinary: bool = False) -> Finding:
        raise NotImplementedError

    def still_fails(self, instance: Instance, point: Point) -> Finding:
        """Judge a candidate for a smaller counterexample."""
        return self.judge(instance, point)

    def further_points(self, instances: list[Instance]) -> Iterator[tuple[Instance, Point]]:
        """Points worth trying once the drawn ones have all agreed."""
        return iter(())

    def counterexample(self, instance: Instance, point: Point, finding: Finding) -> Counterexample:
        raise NotImplementedError

    def doubt(self) -> str | None:
        """Why the claim should not be said to hold, although no point refuted it."""
        return None

    def conclude(self) -> None:
        """Add the warnings that belong to a claim that holds as a whole."""
