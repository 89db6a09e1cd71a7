"""An objective as a function of free real coordinates, for SciPy to maximise."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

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
from verify.evaluate.arithmetic import Floats, Shaken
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
        self._lengths = [_coordinates(domain) for domain in self._domains]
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
            raise InvalidClaim(
                f"there are more than {MOST_STATES} states to compare. Use smaller sizes."
            )
        return [np.concatenate(state) for state in itertools.product(*choices)]


def _coordinates(domain: Domain) -> int:
    """No more than the domain has freedoms, so that an isolated maximiser stays isolated."""
    entries = math.prod(domain.shape)
    if isinstance(domain, Simplex):
        return entries - entries // domain.shape[-1]
    if isinstance(domain, Symmetric | PositiveDefinite):
        return (entries + entries // domain.shape[-1]) // 2
    return entries * (1 + isinstance(domain, Complex))


def _member(xp: Any, domain: Domain, u: Any) -> Any:
    if isinstance(domain, Simplex):
        *rows, size = domain.shape
        weights = xp.exp(u.reshape(*rows, size - 1) @ np.eye(size - 1, size, 1))
        return weights / weights.sum(-1, keepdims=True)
    if isinstance(domain, Symmetric | PositiveDefinite):
        *rows, size, _ = domain.shape
        places = np.eye(size * size)[np.flatnonzero(np.tri(size))]
        lower = (u.reshape(*rows, -1) @ places).reshape(domain.shape)
        if not isinstance(domain, PositiveDefinite):
            return lower + xp.tril(lower, -1).mT
        root = xp.tril(lower, -1) + xp.exp(lower * np.eye(size)) * np.eye(size)
        return root @ root.mT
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
    return u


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
        if chart.states is None and chart.size and self._plain.fast:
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
        if not with_gradient or not len(u):
            return float(value), None if len(u) else u
        steps = 1e-6 * np.eye(len(u))
        ends = [[self.evaluate(u + s * e, point, False)[0] for s in (1, -1)] for e in steps]
        return float(value), -np.diff(ends)[:, 0] / 2e-6

    def noise(self, u: np.ndarray, point: Point) -> float:
        """How far other rounding moves the value."""
        inputs, plain = tuple(map(np.asarray, self._placed(u, point))), Floats(self.meter)

        def value(run: Floats) -> float:
            with run.active():
                return float(self._plain.value(tuple(map(run.lift, inputs)), run)[0])

        try:
            centre = value(plain)
            others = [value(Shaken(self.meter, salt, plain.decisions)) for salt in (1, 2, 3)]
        except Unconverged:
            return math.inf
        return float(np.nan_to_num(np.abs(np.subtract(others, centre)).max(), nan=math.inf))

    def underflows(self, u: np.ndarray, point: Point) -> bool:
        seen: list[object] = []
        with np.errstate(under="call", call=lambda *what: seen.append(what)):
            self.evaluate(u, point, False)
        return bool(seen)


class Slice:
    """An objective with the other inputs fixed."""

    def __init__(self, objective: Objective, point: Point) -> None:
        self._objective, self._point = objective, point
        self._known: dict[bytes, tuple[float, Any]] = {}
        self._noises: dict[bytes, float] = {}

    def value(self, u: np.ndarray) -> float:
        return self._evaluate(u, False)[0]

    def gradient(self, u: np.ndarray) -> np.ndarray:
        return self._evaluate(u, True)[1]

    def defined(self, u: np.ndarray) -> bool:
        return math.isfinite(self.value(u)) and bool(np.isfinite(self.gradient(u)).all())

    def height(self, u: np.ndarray) -> float:
        return -math.inf if math.isnan(self.value(u)) else self.value(u)

    def noise(self, u: np.ndarray) -> float:
        """A generous bound on the rounding error of the value."""
        key = u.tobytes()
        if key not in self._noises:
            self._noises[key] = 16 * self._objective.noise(u, self._point)
        return self._noises[key]

    def swamped(self, u: np.ndarray) -> bool:
        return self.noise(u) > 1e-4 * abs(self.value(u))

    def saturates(self, u: np.ndarray) -> bool:
        """Whether the objective may be level here in floats alone."""
        if self.value(u) == 0:
            return self._objective.underflows(u, self._point)
        return self.swamped(u)

    def clearly_above(self, u: np.ndarray, other: np.ndarray) -> bool:
        return self.height(u) > self.height(other) + 1e-11 * abs(self.value(u))

    def certainly_above(self, u: np.ndarray, other: np.ndarray) -> bool:
        """Whether the lead also exceeds the measured rounding, which cancellation can swell."""
        if not self.clearly_above(u, other):
            return False
        lead = self.height(u) - self.height(other)
        return lead == math.inf or lead > self.noise(u) + self.noise(other)

    def _evaluate(self, u: np.ndarray, with_gradient: bool) -> tuple[float, Any]:
        key = u.tobytes()
        if key not in self._known or (with_gradient and self._known[key][1] is None):
            self._known[key] = self._objective.evaluate(u, self._point, with_gradient)
        return self._known[key]
