"""Judge an equality on the solutions of some equations, which are found numerically."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from itertools import cycle, islice
from typing import Any

import numpy as np
import scipy
from numpy.random import Generator

from verify import domains
from verify.claim import Claim, Formula
from verify.domains import Domain
from verify.engine.sizes import choose_sizes
from verify.evaluate.arithmetic import Floats
from verify.evaluate.notices import Unconverged
from verify.evaluate.program import Program
from verify.evaluate.protocols import Meter
from verify.evaluate.xla import float64_scope
from verify.report_data import Counterexample
from verify.shapes import Sizes
from verify.terms.links import Link
from verify.worlds.claims import claim_of

_SHAPES, _POINTS, _STARTS = 5, 3, 3  # points for each shape, and starts for each point
_LARGEST = 3  # of a size
_SOLVED, _AGREES, _DIFFERS = 1e-10, 1e-6, 1e-3  # gaps, relative to the sides
_FARTHEST = 1e3  # a solution beyond this has run off to infinity
_MOST_RUNS = 400  # of the equations, in one solve
_MOST_WORK = 6e5  # at one shape
_MOST_SOUGHT = 500  # numbers, since the Jacobian holds their square
Values = dict[str, np.ndarray]


class Found(Enum):
    ALL = auto()  # of the solutions that were found satisfy the link
    SOME = auto()
    NONE = auto()
    NO_SOLUTION = auto()


@dataclass(frozen=True)
class Trial:
    found: Found
    example: Counterexample | None = None  # a solution that does not satisfy the link


def trials(
    link: Link, equations: Sequence[Link], unknowns: Collection[str], seed: int
) -> Iterator[Trial]:
    """At a few values of the given symbols. `unknowns` are labels of inputs.

    With no equations, the link is a bound, and the unknowns are to close its gap.
    """
    claims = [claim_of(own, seed) for own in (link, *equations)]
    spans = _common_spans(claims)
    rng = np.random.default_rng([seed % 2**32, len(equations)])
    seen: Counter[Found] = Counter()
    with float64_scope(), np.errstate(all="ignore"):
        for sizes in islice(cycle(choose_sizes(spans, _SHAPES, seed)), _SHAPES):
            if equations and _is_settled(seen):
                return
            if all(claim.exists_at(sizes) for claim in claims) and _fit_together(claims, sizes):
                system = _System(claims, sizes, unknowns, rng)
                if system.entries_sought > _MOST_SOUGHT:
                    continue
                trial = system.trial if equations else system.attainment
                found = list(filter(None, (trial() for _ in range(_POINTS))))
                seen.update(own.found for own in found)
                yield from found


def _common_spans(claims: Sequence[Claim]) -> dict[str, tuple[int, int]]:
    spans: dict[str, tuple[int, int]] = {}
    for name, (low, high) in (span for claim in claims for span in claim.sizes.items()):
        least, most = spans.get(name, (low, _LARGEST))
        spans[name] = max(low, least), max(low, least, min(high, most))
    return spans


def _fit_together(claims: Sequence[Claim], sizes: Sizes) -> bool:
    """Each has fitted the open sizes of its inputs by itself."""
    shapes = {(name, d.at(sizes).shape) for claim in claims for name, d in claim.inputs.items()}
    return len(shapes) == len(dict(shapes))


def _is_settled(seen: Counter[Found]) -> bool:
    """Only a link that holds needs every trial, and those that fail are the dearest."""
    unsolved = seen[Found.NO_SOLUTION]
    return seen[Found.NONE] > _POINTS or unsolved == seen.total() >= 3 * _POINTS


def can_be_solved_for(domain: Domain) -> bool:
    plain = type(domain) in (domains.Real, domains.NonZero, domains.Positive)
    return plain or isinstance(
        domain, domains.Interval | domains.Simplex | domains.PositiveDefinite
    )


class _System:
    def __init__(
        self, claims: Sequence[Claim], sizes: Sizes, unknowns: Collection[str], rng: Generator
    ) -> None:
        self._claims, self._sizes, self._rng = claims, sizes, rng
        self._domains = {n: d.at(sizes) for claim in claims for n, d in claim.inputs.items()}
        self._unknowns = [name for name in self._domains if name in unknowns]
        self.entries_sought = sum(math.prod(self._domains[name].shape) for name in self._unknowns)
        self._programs, self._meter = list(map(self._traced, claims)), Meter()

    def _traced(self, claim: Claim) -> Program:
        def sides(*point: Any) -> list[Any]:
            assert isinstance(claim.expected, Formula)
            return [f.function(self._sizes, *point) for f in (claim.expected, claim.claimed)]

        return Program.trace(sides, *(self._draw(name) for name in claim.inputs))

    def _draw(self, name: str) -> np.ndarray:
        return np.asarray(self._domains[name].draw(self._rng))

    def _sides(self, number: int, values: Values) -> list[np.ndarray]:
        with (run := Floats(self._meter)).active():
            point = [values[name] for name in self._claims[number].inputs]
            return [np.asarray(side, float) for side in self._programs[number].run(point, run)]

    def _gap(self, number: int, values: Values) -> float:
        left, right = self._sides(number, values)
        scale = 1 + max(np.abs(side).max(initial=0) for side in (left, right))
        return np.abs(left - right).max(initial=0) / scale if left.shape == right.shape else np.inf

    def _allows(self, values: Values) -> bool:
        tests = (c.where(self._sizes, *map(values.get, c.inputs)) for c in self._claims if c.where)
        return all(map(np.all, tests))

    def trial(self) -> Trial | None:
        given, premises = (
            {name: self._draw(name) for name in self._domains},
            range(1, len(self._claims)),
        )
        solved = filter(None, (self._solution(given, premises) for _ in range(3 * _STARTS)))
        solutions = list(islice(solved, _STARTS))
        gaps = [(gap, s) for s in solutions if not np.isnan(gap := self._gap(0, s))]
        if not gaps:
            return Trial(Found.NO_SOLUTION)
        gap, worst = max(gaps, key=lambda pair: pair[0])
        if gap < _AGREES:
            return Trial(Found.ALL)
        if gap < _DIFFERS or not self._is_steady(worst):
            return None  # the equations or the link are ill-conditioned here
        left, right = self._sides(0, worst)
        example = Counterexample(dict(self._sizes), worst, left, right)
        every = range(len(self._claims))
        some = min(gap for gap, _ in gaps) < _DIFFERS or (
            np.isfinite(gap) and any(self._solution(given, every) for _ in range(2 * _STARTS))
        )
        if not some and self._meter.work > _MOST_WORK:
            return None  # one that satisfies the link may have been missed
        return Trial(Found.SOME if some else Found.NONE, example)

    def _is_steady(self, values: Values) -> bool:
        """The inverse of a singular matrix is rounding error, which a tiny nudge changes."""
        nudged = {
            name: x * (1 + _SOLVED * self._rng.standard_normal(x.shape)) if x.dtype == float else x
            for name, x in values.items()
        }
        pairs = zip(self._sides(0, values), self._sides(0, nudged), strict=True)
        return all(np.allclose(a, b, rtol=_AGREES, atol=_AGREES) for a, b in pairs)

    def attainment(self) -> Trial | None:
        given = {name: self._draw(name) for name in self._domains}

        def gap(raw: np.ndarray) -> float:
            distance = np.abs(np.subtract(*self._sides(0, self._values(given, raw))))
            return float(np.nan_to_num(distance, nan=_FARTHEST**2).max())

        ends = []
        for _ in range(2 * _STARTS):
            fit = scipy.optimize.minimize(
                gap, self._start(), method="BFGS", jac="3-point", tol=1e-9
            )
            best = self._values(given, fit.x)
            if not self._allows(best):
                return None
            if self._gap(0, best) < _AGREES:
                return Trial(Found.ALL)
            ends.append(fit.fun)
        # Starts that end apart have met local optima, and say nothing of the true one.
        if self._gap(0, best) < _DIFFERS or np.ptp(ends) > _AGREES * min(ends):
            return Trial(Found.NO_SOLUTION)
        left, right = self._sides(0, best)
        return Trial(Found.NONE, Counterexample(dict(self._sizes), best, left, right))

    def _start(self) -> np.ndarray:
        return self._rng.standard_normal(self.entries_sought)

    def _values(self, given: Values, raw: np.ndarray) -> Values:
        shapes = [self._domains[name].shape for name in self._unknowns]
        ends = np.cumsum([math.prod(shape) for shape in shapes])
        parts = zip(self._unknowns, np.split(raw, ends[:-1]), shapes, strict=True)
        return given | {n: _member(self._domains[n], x.reshape(shape)) for n, x, shape in parts}

    def _solution(self, given: Values, numbers: Sequence[int]) -> Values | None:
        values = partial(self._values, given)

        def residual(raw: np.ndarray) -> np.ndarray:
            if self._meter.work > _MOST_WORK:  # one solve of an integral could take minutes
                raise Unconverged("no solution was found within the work allowed")
            gaps = [np.subtract(*self._sides(number, values(raw))).ravel() for number in numbers]
            # Levenberg-Marquardt needs as many residuals as unknowns.
            return np.nan_to_num(np.concatenate([*gaps, np.zeros(len(raw))]), nan=_FARTHEST**2)

        tolerances = dict.fromkeys(("xtol", "ftol", "gtol"), 1e-15)
        try:
            fit = scipy.optimize.least_squares(
                residual, self._start(), method="lm", max_nfev=_MOST_RUNS, **tolerances
            )
        except Unconverged:
            return None
        found = values(fit.x)
        solved = all(self._gap(number, found) < _SOLVED for number in numbers)
        # Where the equations only fade away, a step changes nothing, and there is no root.
        flat = np.abs(fit.jac).max(initial=0) < _AGREES
        near = all(np.abs(found[name]).max() < _FARTHEST for name in self._unknowns)
        return found if solved and near and not flat and self._allows(found) else None


def _member(domain: Domain, raw: np.ndarray) -> np.ndarray:
    """A smooth map from all arrays on to the inside of a domain."""
    if isinstance(domain, domains.Simplex):
        return np.asarray(scipy.special.softmax(raw, -1))
    if isinstance(domain, domains.PositiveDefinite):
        return raw @ raw.mT
    if isinstance(domain, domains.Positive):
        return np.asarray(np.exp(raw))
    if not isinstance(domain, domains.Interval):
        return raw
    if np.isinf(domain.high) or np.isinf(domain.low):
        return np.asarray(
            domain.high - np.exp(raw) if np.isinf(domain.low) else domain.low + np.exp(raw)
        )
    return np.asarray(domain.low + (domain.high - domain.low) * scipy.special.expit(raw))
