"""The judge of estimators by sampling: screen cheaply, then confirm suspects on fresh keys."""

from __future__ import annotations

import math
from collections import Counter

import numpy as np

from verify.claim import Claim, Formula, Point
from verify.engine.estimator import Bias, EstimatorJudge
from verify.engine.findings import AGREES, Finding, Outcome
from verify.engine.instance import Instance
from verify.engine.reading import read
from verify.errors import InvalidClaim
from verify.evaluate.draws import Sampler, Summary, key_of
from verify.evaluate.notices import Notice
from verify.evaluate.sides import FormulaSide
from verify.render.values import count, number

FALSE_ALARMS = 1e-6  # the chance that one check refutes an unbiased estimator
_SCREEN = 2**16
_LOOKS = (2**16, 2**18, 2**20, 2**22)  # how many fresh draws a retest has at each look
_SUSPECT = 3.5  # standard errors
_SEEN = _SUSPECT + 2.33  # a shift that the screen finds 99 times in 100
_UNSEEN = 4  # outcomes are assumed to span at most this many times the widest range seen
_SHRINKS = 24  # tries at each shape
_ADVICE = "Declare bounds= on the draws, pass exact=True, or narrow the domains."


class SamplingJudge(EstimatorJudge):
    wanted_points, fewest_points, points_a_visit = 40, 6, 4
    budget = 5e6

    def __init__(self, claim: Claim) -> None:
        super().__init__(claim)
        self.method = "sampling"
        self._samplers: dict[Instance, Sampler] = {}
        self._seed = int(np.random.default_rng([claim.seed % 2**64, 21]).integers(2**32))
        self._retests = self._passed_over = 0
        self._shrinks: Counter[Instance] = Counter()
        self._visible: list[float] = []  # at each point, a bias that would show in any entry

    def compare(self, instance: Instance, point: Point, target: np.ndarray, first: bool) -> Finding:
        self._shrinks[instance] += not first
        if self._shrinks[instance] > _SHRINKS:
            return Finding(Outcome.UNDECIDED)
        seed = self._fresh()
        seen = self._sample(instance, point, seed, range(_SCREEN))
        if seen.broken is not None:
            return self._not_finite(instance, point, target, seed, seen)
        magnitude = np.maximum(seen.high, -seen.low)
        # An entry that should vanish holds the rounding of the inputs or of its neighbours.
        floor = 1e-14 * max(np.abs(values).max(initial=0) for values in (magnitude, *point))
        rounding = self.rounding(instance, point, magnitude) + floor
        if first:
            suspects = ~_settled(seen, target, rounding, _SUSPECT)
        else:
            suspects = np.abs(seen.mean - target) > 8 * seen.error + rounding
        if suspects.any():
            return self._retest(instance, point, target, rounding, suspects, first)
        self._record(instance, point, seen)
        return AGREES

    def measure(self, instance: Instance, point: Point) -> tuple[np.ndarray, np.ndarray]:
        seen = self._sample(instance, point, self._fresh(), range(2 * _SCREEN))
        return seen.mean, seen.error

    def conclude(self) -> None:
        unseen = (
            "" if self.estimator.bounds else ", unless it came from events too rare to be drawn"
        )
        self.warnings["power"] = (
            f"a small bias cannot be ruled out by sampling. One of {_SEEN / _SCREEN**0.5:.2g} "
            f"standard deviations of a draw would very likely have been seen: "
            f"{number(np.median(self._visible), 2)} at a typical point{unseen}."
        )
        if self._passed_over:
            self.warnings["rare"] = (
                f"rare events decide the mean at {count(self._passed_over, 'point')}, which "
                "could not be judged"
            )

    def _retest(
        self,
        instance: Instance,
        point: Point,
        target: np.ndarray,
        rounding: np.ndarray,
        suspects: np.ndarray,
        first: bool,
    ) -> Finding:
        # The shares 1/(j (j + 1)) sum to one, however many retests there are.
        self._retests += 1
        share = FALSE_ALARMS / (self._retests * (self._retests + 1))
        level, seed = share / (len(_LOOKS) * suspects.sum()), self._fresh()
        seen = self._sample(instance, point, seed, range(_LOOKS[0]))
        for draws in _LOOKS if first else _LOOKS[:2]:
            if draws > seen.count:
                seen += self._sample(instance, point, seed, range(seen.count, draws))
            if seen.broken is not None:
                return self._not_finite(instance, point, target, seed, seen)
            radius = bernstein(seen, self._span(instance, point, seen), level) + rounding
            constant = seen.high - seen.low <= rounding
            # Without bounds, what looks constant may be a rare event away from its true mean.
            guess = (constant | (seen.dominance > 0.5)) & (self.estimator.bounds is None)
            radius = np.where(suspects & ~guess, radius, np.inf)
            bias = Bias(target, seen.mean, radius, self._basis(seen))
            if bias.certain.any():
                return Finding(Outcome.DIFFERS, "bias", bias)
            within = 3 if draws < _LOOKS[-1] else 4.5
            unsettled = suspects & ~_settled(seen, target, rounding, within)
            if draws > _LOOKS[0] and not unsettled.any():
                self._record(instance, point, seen)
                return AGREES
        gaps = np.abs(seen.mean - target) - rounding
        glaring = unsettled & (gaps > 6 * seen.error)
        # A gap that a few more events of the size seen would close is no sign of bias.
        small = gaps < 30 * self._span(instance, point, seen) / seen.count
        if (glaring & ~constant & (seen.dominance < 0.01)).any():
            cause = (
                f"the mean of {self.name} is off target, but by less than a rare event could mend"
            )
        elif (glaring & constant).any() and not (small[glaring].all() and not constant.all()):
            cause = f"{self.name} is constant and off target, which a rare event could explain"
        elif (glaring & ~small).any():
            cause = f"the mean of {self.name} is off target, but rests on a few rare draws"
        else:
            self._passed_over += 1
            return Finding(Outcome.UNDECIDED, f"the mean of {self.name} rests on rare events")
        return self.object_to(instance, point, cause, _ADVICE)

    def _not_finite(
        self, instance: Instance, point: Point, target: np.ndarray, seed: int, seen: Summary
    ) -> Finding:
        """Refute only if the draw has no value as a real number either."""
        draw, which = self.estimator.draw.function, seen.broken
        one = Formula(self.name, lambda sizes, *point: draw(sizes, key_of(seed, which), *point))
        side = FormulaSide(one, instance.sizes, [point])
        found = read(instance, side, point, np.arange(sum(b.size for b in side.blocks)), 0)
        undefined = not all(value.is_finite() for value in found.values)
        if found.exact and undefined and Notice.VAGUE not in found.notices:
            basis = f"{self.name} is NaN or infinite for some keys, in exact arithmetic too."
            return Finding(
                Outcome.DIFFERS, "non-finite", Bias(target, seen.mean, target * 0, basis)
            )
        cause = f"{self.name} overflows or gives NaN in float64 for some keys"
        return self.object_to(instance, point, cause, "Work in logs, or narrow the domains.")

    def _fresh(self) -> int:
        self._seed = (self._seed + 1) % 2**32
        return self._seed

    def _sample(self, instance: Instance, point: Point, seed: int, numbers: range) -> Summary:
        if instance not in self._samplers:
            single = instance.as_written.fast
            assert single is not None
            self._samplers[instance] = Sampler(self.draw(instance), single, instance.meter)
        seen = self._samplers[instance].sample(seed, numbers, point)
        if self.estimator.bounds:
            low, high = self._bounds(instance, point)
            least, most = seen.low.min(), seen.high.max()
            slack = 1e-9 * max(abs(low), abs(high))
            if least < low - slack or most > high + slack:
                at = f" at {instance.describe(point)}" if point else ""
                raise InvalidClaim(
                    f"bounds are ({number(low)}, {number(high)}), but {self.name} drew "
                    f"{number(least if least < low - slack else most)}{at}. Widen them."
                )
        return seen

    def _bounds(self, instance: Instance, point: Point) -> tuple[float, float]:
        assert self.estimator.bounds is not None
        return self.estimator.bounds(instance.sizes, *map(np.array, point))

    def _span(self, instance: Instance, point: Point, seen: Summary) -> float:
        """The length of an interval that holds every outcome of any one entry."""
        if self.estimator.bounds:
            low, high = self._bounds(instance, point)
            return high - low
        # An entry's own range is tiny where it saturates, so take the widest, and at least one.
        return _UNSEEN * max(float((seen.high - seen.low).max()), 1.0)

    def _record(self, instance: Instance, point: Point, seen: Summary) -> None:
        unseen = bernstein(seen, self._span(instance, point, seen), FALSE_ALARMS)
        confirmed = unseen.max(initial=0) * seen.count / _LOOKS[-1]
        self._visible.append(max(_SEEN * seen.deviation.max(initial=0) / _SCREEN**0.5, confirmed))

    def _basis(self, seen: Summary) -> str:
        proviso = (
            "given the declared bounds"
            if self.estimator.bounds
            else f"assuming that outcomes not yet drawn span at most {_UNSEEN} times the range seen"
        )
        return f"That rests on {seen.count:,} fresh draws, and errs once in a million, {proviso}."


def bernstein(seen: Summary, span: float, level: float) -> np.ndarray:
    """The mean is this near the truth but for a chance `level`, if the draws lie within `span`.

    This is the empirical Bernstein bound of Maurer and Pontil, taken on both sides.
    """
    log = math.log(4 / level)
    return seen.error * math.sqrt(2 * log) + 7 * span * log / (3 * (seen.count - 1))


def _settled(seen: Summary, target: np.ndarray, rounding: np.ndarray, errors: float) -> np.ndarray:
    """Entries on target, by a standard error that does not rest on one draw."""
    near = np.abs(seen.mean - target) <= errors * seen.error + rounding
    return near & ((seen.dominance <= 0.5) | (seen.high - seen.low <= rounding))
