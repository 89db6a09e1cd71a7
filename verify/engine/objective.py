"""An objective as a function of free real coordinates, for SciPy to maximise."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from scipy import optimize

from verify.claim import Derivative, Formula, Point
from verify.domains import (
    Complex,
    Domain,
    Interval,
    Labels,
    OneHot,
    Positive,
    PositiveDefinite,
    Real,
    Simplex,
    Symmetric,
)
from verify.engine.instance import Instance
from verify.errors import InvalidClaim
from verify.evaluate.arithmetic import Floats
from verify.evaluate.derivatives import DerivativeSide
from verify.evaluate.notices import Unconverged
from verify.evaluate.sides import FormulaSide
from verify.shapes import Sizes

MOST_STATES = 4096


class Chart:
    """A map from one free vector onto the domains of the inputs to maximise in."""

    def __init__(self, instance: Instance, names: Sequence[str]) -> None:
        self.positions = [instance.names.index(name) for name in names]
        self._domains = [instance.domains[i] for i in self.positions]
        self._lengths = [math.prod(d.shape) * (1 + isinstance(d, Complex)) for d in self._domains]
        self.size = sum(self._lengths)
        discrete = [not domain.continuous for domain in self._domains]
        if any(discrete) and not all(discrete):
            raise InvalidClaim("wrt mixes discrete and continuous inputs. Maximise in one kind.")
        self.states = self._states() if all(discrete) else None

    def values(self, u: Any) -> list[Any]:
        xp = jnp if isinstance(u, jax.Array) else np
        parts = xp.split(u, np.cumsum(self._lengths)[:-1])
        return [_member(xp, *pair) for pair in zip(self._domains, parts, strict=True)]

    def _states(self) -> list[np.ndarray]:
        choices: list[Any] = []
        for domain, length in zip(self._domains, self._lengths, strict=True):
            if isinstance(domain, OneHot):
                choices += [np.eye(domain.shape[-1])] * (length // domain.shape[-1])
            else:
                levels = np.arange(domain.classes) if isinstance(domain, Labels) else [-1.0, 1.0]
                choices += [np.reshape(levels, (-1, 1))] * length
        if math.prod(map(len, choices)) > MOST_STATES:
            raise InvalidClaim(f"wrt has more than {MOST_STATES} states to compare. Lower `sizes`.")
        return [np.concatenate(state) for state in itertools.product(*choices)]


def _member(xp: Any, domain: Domain, u: Any) -> Any:
    if isinstance(domain, Complex):
        return (u[::2] + 1j * u[1::2]).reshape(domain.shape)
    u = u.reshape(domain.shape)
    if not domain.continuous:
        return np.asarray(domain.coerce(u))
    if isinstance(domain, Positive):
        return xp.exp(u)
    if isinstance(domain, Interval):
        if math.isfinite(domain.high - domain.low):
            return domain.low + (domain.high - domain.low) / (1 + xp.exp(-u))
        if math.isfinite(domain.low) or math.isfinite(domain.high):
            return domain.low + xp.exp(u) if math.isfinite(domain.low) else domain.high - xp.exp(u)
    if isinstance(domain, Simplex):
        weights = xp.exp(u - u[..., :1])
        return weights / weights.sum(-1, keepdims=True)
    if isinstance(domain, PositiveDefinite):
        root = xp.tril(u, -1) + xp.exp(u) * np.eye(domain.shape[-1])
        return root @ root.mT
    return (u + u.mT) / 2 if isinstance(domain, Symmetric) else u


class Objective:
    def __init__(self, formula: Formula, instance: Instance, chart: Chart) -> None:
        def placed(u: Any, point: Sequence[Any]) -> list[Any]:
            inputs = list(point)
            for position, value in zip(chart.positions, chart.values(u), strict=True):
                inputs[position] = value
            return inputs

        def charted(sizes: Sizes, u: Any, *point: Any) -> Any:
            return formula.function(sizes, *placed(u, point))

        self.meter, self._placed = instance.meter, placed
        self._plain = FormulaSide(formula, instance.sizes, instance.samples)
        if [block.shape for block in self._plain.blocks] != [()]:
            raise InvalidClaim(
                f"check_argmax needs scalars, but {formula.name} returns shape "
                f"{self._plain.blocks[0].shape}. Sum the output."
            )
        self._program = None
        if chart.states is None and self._plain.fast:
            gradient = Derivative("gradient", Formula(formula.name, charted), ("",))
            samples = [(np.zeros(chart.size), *sample) for sample in instance.samples]
            domains = {"": Real(chart.size), **instance.inputs}
            self._program = DerivativeSide(gradient, domains, instance.sizes, samples).fast

    def at(self, point: Point) -> Slice:
        return Slice(self, point)

    def evaluate(self, u: np.ndarray, point: Point, with_gradient: bool) -> tuple[float, Any]:
        run = Floats(self.meter)
        self.meter.work += 100  # the optimiser's own
        try:
            with run.active():
                if self._program:
                    value, gradient = self._program.run([u, *point], run)
                    return float(value), gradient
                inputs = tuple(map(np.asarray, self._placed(u, point)))
                value = self._plain.value(inputs, run)[0]
        except Unconverged:
            return math.nan, u * math.nan
        if not with_gradient:
            return float(value), None
        steps = 1e-6 * np.eye(len(u))
        ends = [[self.evaluate(u + s * e, point, False)[0] for s in (1, -1)] for e in steps]
        return float(value), -np.diff(ends)[:, 0] / 2e-6


class Slice:
    """An objective with the other inputs fixed."""

    def __init__(self, objective: Objective, point: Point) -> None:
        self._objective, self._point = objective, point
        self._known: dict[bytes, tuple[float, Any]] = {}

    def value(self, u: np.ndarray) -> float:
        return self._evaluate(u, False)[0]

    def gradient(self, u: np.ndarray) -> np.ndarray:
        return self._evaluate(u, True)[1]

    def defined(self, u: np.ndarray) -> bool:
        return math.isfinite(self.value(u)) and bool(np.isfinite(self.gradient(u)).all())

    def height(self, u: np.ndarray) -> float:
        return -math.inf if math.isnan(self.value(u)) else self.value(u)

    def clearly_above(self, u: np.ndarray, other: np.ndarray) -> bool:
        return self.height(u) > self.height(other) + 1e-10 * abs(self.value(u))

    def climb(self, start: np.ndarray, far: float) -> np.ndarray:
        # A small positive objective, such as a likelihood, is far easier to climb in logs.
        logs = 0 < self.value(start) < 1e-2

        def descent(u: np.ndarray) -> tuple[float, np.ndarray]:
            if not self.defined(u) or (logs and self.value(u) <= 0):
                return 1e300, np.zeros_like(u)
            value, gradient = self._evaluate(u, True)
            return (-math.log(value), -gradient / value) if logs else (-value, -gradient)

        options = {"maxiter": 150, "ftol": 1e-15, "gtol": 1e-11}
        bounds = [(-far, far)] * len(start)
        found = optimize.minimize(
            descent, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
        return found.x if self.height(found.x) >= self.height(start) else start

    def _evaluate(self, u: np.ndarray, with_gradient: bool) -> tuple[float, Any]:
        key = u.tobytes()
        if key not in self._known or (with_gradient and self._known[key][1] is None):
            self._known[key] = self._objective.evaluate(u, self._point, with_gradient)
        return self._known[key]
