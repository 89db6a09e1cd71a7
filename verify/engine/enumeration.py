"""The judge of estimators by summing over every outcome of their discrete choices."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from verify.claim import Claim, Point
from verify.engine.estimator import Bias, EstimatorJudge
from verify.engine.findings import AGREES, Finding, Outcome
from verify.engine.instance import Instance
from verify.errors import InvalidClaim
from verify.evaluate.arithmetic import Floats, Shaken
from verify.evaluate.choices import NotEnumerable
from verify.evaluate.draws import key_of
from verify.evaluate.outcomes import Enumeration
from verify.render.values import describe_sizes


class EnumerationJudge(EstimatorJudge):
    wanted_points, fewest_points, points_a_visit = 100, 6, 8
    budget = 4e6

    def __init__(self, claim: Claim) -> None:
        super().__init__(claim)
        self._enumerations: dict[Instance, Enumeration] = {}

    def compare(self, instance: Instance, point: Point, target: np.ndarray, first: bool) -> Finding:
        mean, magnitude = self._moments(instance, point, Floats(instance.meter))
        if not np.isfinite(mean).all():
            cause = f"{self.name} is NaN or infinite for some outcomes"
            return self.object_to(instance, point, cause, "Without exact=True, one is examined.")
        radius = self.rounding(instance, point, magnitude)
        if (np.abs(mean - target) <= radius).all():
            return AGREES
        for salt in (1, 2, 3):
            # Equal numbers must be disturbed alike, or histories would no longer merge.
            other, _ = self._moments(instance, point, Shaken(instance.meter, salt, by_value=True))
            radius += 8 * np.nan_to_num(np.abs(other - mean), nan=np.inf)
        # Equal numbers also cancel alike, so an entry that should vanish shows no noise.
        radius += 1e-14 * max(np.abs(values).max(initial=0) for values in (magnitude, *point))
        bias = Bias(target, mean, radius, "That is a sum over all of its outcomes.")
        if (np.abs(mean - target) > 4 * radius).any():
            return Finding(Outcome.DIFFERS, "bias", bias)
        if radius.max() > 1e-4 * (max(magnitude.max(), np.abs(target).max()) or 1):
            return Finding(Outcome.UNDECIDED)
        return AGREES

    def measure(self, instance: Instance, point: Point) -> tuple[np.ndarray, np.ndarray]:
        mean, magnitude = self._moments(instance, point, Floats(instance.meter))
        return mean, self.rounding(instance, point, magnitude)

    def _moments(self, instance: Instance, point: Point, run: Floats) -> tuple[np.ndarray, ...]:
        with self._refusing(instance), run.active():
            if instance not in self._enumerations:
                self._enumerations[instance] = Enumeration(self.draw(instance), key_of(0, 0), point)
            return self._enumerations[instance].moments(point, run)

    @contextmanager
    def _refusing(self, instance: Instance) -> Iterator[None]:
        try:
            yield
        except NotEnumerable as reason:
            at = f" at {describe_sizes(instance.sizes)}" if instance.sizes else ""
            raise InvalidClaim(
                f"exact=True cannot sum over the outcomes of {self.name}{at}: it {reason}. It "
                "follows bernoulli, categorical, choice, permutation, rademacher and randint, at "
                "small sizes. Leave exact=True out to test by sampling."
            ) from None
