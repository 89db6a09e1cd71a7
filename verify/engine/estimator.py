"""What the judges of estimators share: the target, the draw as one vector, and the report."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
import numpy as np

from verify.claim import Claim, Point
from verify.engine.findings import Finding, Judge, Outcome
from verify.engine.instance import Instance, Sides
from verify.engine.points import ORDINARY, Style
from verify.errors import InvalidClaim
from verify.evaluate.arithmetic import Floats, Shaken
from verify.evaluate.functions import arrays_of
from verify.evaluate.notices import Unconverged
from verify.render.values import number
from verify.report_data import Counterexample, Diagnosis, is_named

_PROBES = 4  # points of each shape at which a factor must explain the bias


@dataclass(frozen=True)
class Bias:
    """The mean of the draws less the target lies within `radius` of `mean - target`."""

    target: np.ndarray
    mean: np.ndarray
    radius: np.ndarray
    basis: str  # how the interval was had, and what it assumes

    @property
    def certain(self) -> np.ndarray:
        return np.abs(self.mean - self.target) > self.radius


class EstimatorJudge(Judge):
    """Complex values are judged as their real parts followed by their imaginary parts."""

    def __init__(self, claim: Claim) -> None:
        super().__init__(claim)
        assert claim.estimator is not None
        self.estimator, self.name = claim.estimator, claim.claimed.name
        self._failed = False
        self._doubt: str | None = None

    def compare(self, instance: Instance, point: Point, target: np.ndarray, first: bool) -> Finding:
        """Judge a point. If it is not the `first` failure, only a plain bias need be found."""
        raise NotImplementedError

    def measure(self, instance: Instance, point: Point) -> tuple[np.ndarray, np.ndarray]:
        """The mean of the draws, and about how far off that may be."""
        raise NotImplementedError

    def styles(self, instance: Instance) -> tuple[Style, ...]:
        # At extreme inputs a right estimator rests on events too rare to be drawn.
        return (ORDINARY,)

    def judge(self, instance: Instance, point: Point, *, ordinary: bool = False) -> Finding:
        if not instance.same_shape:
            return Finding(Outcome.DIFFERS, "shape")
        if instance.as_written.fast is None:
            raise InvalidClaim(
                f"{self.name} cannot be traced by JAX, so it cannot be drawn millions of times. "
                "Write it with jax.numpy and jax.random, and with jnp.where in place of `if`."
            )
        target = self.target(instance, point)
        if not np.isfinite(target).all():
            return Finding(Outcome.UNDEFINED)
        finding = self.compare(instance, point, target, not self._failed)
        self._failed |= finding.outcome is Outcome.DIFFERS
        return finding

    def doubt(self) -> str | None:
        return self._doubt

    def object_to(self, instance: Instance, point: Point, cause: str, advice: str) -> Finding:
        """Leave a point open in a way that forbids the claim to hold."""
        at = f", at {instance.describe(point)}" if point else ""
        self._doubt = self._doubt or f"{cause}{at}. {advice}"
        return Finding(Outcome.UNDECIDED, cause)

    def draw(self, instance: Instance) -> Callable[..., Any]:
        """`(key, *point)` to one real vector."""
        parts = (jnp.real, jnp.imag) if _is_complex(instance) else (jnp.real,)

        def vector(key: Any, *point: Any) -> Any:
            result = self.estimator.draw.function(instance.sizes, key, *point)
            flat = jnp.concatenate(
                [jnp.ravel(leaf) * 1.0 for leaf in arrays_of(self.name, result)[0]]
            )
            return jnp.concatenate([part(flat) for part in parts]).astype(float)

        return vector

    def target(self, instance: Instance, point: Point) -> np.ndarray:
        value = instance.floats(instance.expected, point)[0]
        assert value is not None
        return _as_reals(instance, value)

    def rounding(self, instance: Instance, point: Point, magnitude: np.ndarray) -> np.ndarray:
        """How far rounding alone may part the target from a mean of draws of this magnitude."""
        target, plain = self.target(instance, point), instance.floats(instance.expected, point)[1]
        noise = np.zeros(len(target))
        for salt in (1, 2):
            run = Shaken(instance.meter, salt, plain.decisions)
            with run.active():
                value = instance.expected.value(tuple(map(run.lift, point)), run)
            assert value is not None
            noise = np.fmax(noise, np.abs(_as_reals(instance, value) - target))
        sides = (instance.expected, instance.as_written)
        narrow = any(b.dtype in (np.float32, np.complex64) for s in sides for b in s.blocks)
        share = 1e-6 if narrow or any(s.fast and s.fast.approximated for s in sides) else 1e-12
        return 16 * noise + share * np.maximum(magnitude, np.abs(target))

    def counterexample(self, instance: Instance, point: Point, finding: Finding) -> Counterexample:
        sizes, inputs = dict(instance.sizes), instance.named(point)
        expected = _shaped(instance, self.target(instance, point))
        if finding.cause == "shape":
            drawn = instance.as_written.value(point, Floats(instance.meter))
            assert drawn is not None
            claimed = instance.shaped(drawn, instance.as_written.blocks)
            return Counterexample(sizes, inputs, expected, claimed, remark="Claimed is one draw.")
        bias: Bias = finding.evidence
        marks = bias.certain | ~np.isfinite(bias.mean)
        differs = instance.shaped(marks.reshape(1 + _is_complex(instance), -1).any(0))
        remark = "Claimed is the mean of the draws."
        return Counterexample(
            sizes, inputs, expected, _shaped(instance, bias.mean), differs, remark
        )

    def diagnosis(self, instance: Instance, finding: Finding) -> Diagnosis:
        if finding.cause == "shape":
            pairs = zip(instance.expected.blocks, instance.as_written.blocks, strict=False)
            wanted, given = next((a.shape, b.shape) for a, b in pairs if a.shape != b.shape)
            message = f"The target has shape {wanted}, but a draw has shape {given}."
            return Diagnosis(["shape"], message)
        bias: Bias = finding.evidence
        if finding.cause == "non-finite":
            return Diagnosis(["non-finite"], f"The draws have no mean: {bias.basis}")
        gaps = bias.mean - bias.target
        worst = int(np.where(bias.certain, np.abs(gaps) / (bias.radius + 1e-300), 0).argmax())
        gap, radius = gaps[worst], bias.radius[worst]
        digits = int(np.clip(np.log10(abs(gap) / (radius + 1e-300)) + 2, 3, 6))
        interval = f"[{number(gap - radius, digits)}, {number(gap + radius, digits)}]"
        if radius < 1e-6 * abs(gap):
            interval = f"{number(radius, 1)} of that"
        size = f"is biased by {number(gap, digits)}{_entry(instance, worst)}"
        message = f"{self.name} {size}, and the true bias is within {interval}. {bias.basis}"
        kind, words = self._factor(instance)
        return Diagnosis(["bias", *kind], f"{message} {words}".strip())

    def _factor(self, smallest: Instance) -> tuple[list[str], str]:
        """A sign or a factor, if at each shape one number takes the target to the mean."""
        factors = {}
        ranges = self.claim.sizes
        named = list(filter(is_named, smallest.sizes))
        larger = {**smallest.sizes, **{n: min(smallest.sizes[n] + 1, ranges[n][1]) for n in named}}
        same = larger == smallest.sizes
        others = [] if same else [Instance(self.claim, larger, smallest.meter, Sides())]
        for instance in [smallest, *others]:
            rng = instance.rng(22)
            points = [instance.draw(ORDINARY, rng) for _ in range(_PROBES)]
            try:
                rows = [
                    (self.target(instance, point), *self.measure(instance, point))
                    for point in points
                    if instance.allows(point) and instance.same_shape
                ]
            except (InvalidClaim, Unconverged):
                return [], ""
            if len(rows) < 2 or not (
                found := _common_factor(*map(np.hstack, zip(*rows, strict=True)))
            ):
                return [], ""
            factors[instance] = found

        def fits(guess: Callable[[Instance], float]) -> bool:
            return all(abs(c - guess(at)) <= error for at, (c, error) in factors.items())

        if fits(lambda _: -1):
            return ["sign"], "Its mean is the target with the opposite sign."
        for name in named:
            for words, guess in _size_factors(name).items():
                if fits(guess):
                    return ["scale"], f"Its mean is {words} times the target."
        factor = factors[smallest][0]
        here = "" if max(abs(c - factor) - 2 * e for c, e in factors.values()) <= 0 else " here"
        return ["scale"], f"Its mean is about {number(factor, 2)} times the target{here}."


def _size_factors(name: str) -> dict[str, Callable[[Instance], float]]:
    return {
        name: lambda at: at.sizes[name],
        f"1/{name}": lambda at: 1 / at.sizes[name],
        f"({name} - 1)/{name}": lambda at: 1 - 1 / at.sizes[name],
        f"{name}/({name} - 1)": lambda at: at.sizes[name] / max(at.sizes[name] - 1, 1e-9),
    }


def _common_factor(
    target: np.ndarray, mean: np.ndarray, error: np.ndarray
) -> tuple[float, float] | None:
    """The factor and its margin, if it explains far more than the noise could hide."""
    error = error + 1e-9 * np.abs(target).max()
    x, y = target / error, mean / error
    factor, margin = x @ y / (x @ x), 4 / np.sqrt(x @ x)
    # Targets that are all alike could not tell a factor from an added constant.
    varied = np.linalg.norm((target - np.median(target)) / error) * abs(1 - factor) > 10
    fits = np.abs(y - factor * x).max() < 4 and min(abs(1 - factor), abs(factor)) > 4 * margin
    return (float(factor), float(margin)) if fits and varied else None


def _is_complex(instance: Instance) -> bool:
    sides = (instance.expected, instance.as_written)
    return any(block.dtype.kind == "c" for side in sides for block in side.blocks)


def _as_reals(instance: Instance, flat: np.ndarray) -> np.ndarray:
    return np.concatenate([flat.real, flat.imag]) if _is_complex(instance) else flat


def _shaped(instance: Instance, reals: np.ndarray) -> Any:
    return instance.shaped([1, 1j] @ reals.reshape(2, -1) if _is_complex(instance) else reals)


def _entry(instance: Instance, position: int) -> str:
    blocks = instance.expected.blocks
    part, position = divmod(position, sum(block.size for block in blocks))
    for block in blocks:
        if position < block.size:
            break
        position -= block.size
    index = [int(i) for i in np.unravel_index(position, block.shape)] if block.size > 1 else ""
    where = f" in entry {block.path}{index}" if block.path or index else ""
    return where + (f" in the {('real', 'imaginary')[part]} part" if _is_complex(instance) else "")
