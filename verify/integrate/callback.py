"""The NumPy side of an integral: runs the quadrature, and passes its error to whoever asked."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from verify.evaluate.arithmetic import Floats
from verify.evaluate.closure import Batched, widen
from verify.evaluate.notices import Notice, Unconverged, notice, running
from verify.evaluate.protocols import Meter
from verify.evaluate.xla import float64_scope
from verify.integrate.integrand import EPS, ERROR, SIZE, TAIL, VALUE, Sample
from verify.integrate.plane import Function, quadrature

_WORST_ERROR = 1e-8
_REMEMBERED = 16


@dataclass
class _Outer:
    """An integral that is running, as the integrals in its integrand see it."""

    meter: Meter
    errors: list[float] = field(default_factory=list)  # relative, one for each batch of them
    failure: str | None = None


_outer: ContextVar[_Outer | None] = ContextVar("outer", default=None)


class Callback:
    """Maps limits, modes, parameters and their held copies to log Z and the integrals.

    Under vmap every argument has more leading axes, of length one where it is not mapped.
    """

    def __init__(
        self, function: Callable[..., Any], examples: Sequence[Any], weighted: bool
    ) -> None:
        self._batched, self._weighted = Batched(function, examples), weighted
        self._dtype = examples[0].dtype
        self._recent: dict[Any, tuple[Sample, _Outer]] = {}
        self._shapes = [example.shape for example in examples[1:]]

    def __call__(
        self, limits: Sequence[Sequence[Any]], modes: Any, parameters: Any, held: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        ends = np.stack(np.broadcast_arrays(*(end for pair in limits for end in pair)), -1)
        ends = ends.reshape(*ends.shape[:-1], -1, 2).swapaxes(-1, -2)
        arrays = [widen(argument) for argument in (ends, modes, *parameters, *held)]
        depth = arrays[0].ndim - 2
        batch = np.broadcast_shapes(*(array.shape[:depth] for array in arrays))
        arithmetic, outer = running.get(), _outer.get()
        meter = outer.meter if outer else arithmetic.meter if arithmetic else Meter()

        with float64_scope():
            sample, own = self._remembered(arrays, batch, meter)
            layers = sample.layers
            results, errors = self._normalised(sample)
            failed, failure = self._failures(layers, own)
            results[failed] = np.nan

            if outer:
                # It may lie where the outer integrand has no mass, so that one must decide.
                outer.failure = outer.failure or failure
                relative = (layers[ERROR] / layers[SIZE])[~failed[-layers.shape[1] :]]
                outer.errors += [np.median(relative[relative > 0])] if (relative > 0).any() else []
            elif arithmetic and failure:
                raise Unconverged(failure)
            elif arithmetic:
                if np.isnan(results).any():
                    notice(Notice.VAGUE)
                # What is lost in its own error reads as zero, lest it pass for a tiny value.
                lost = np.where(np.abs(results) <= errors, results, 0)
                results = arithmetic.uncertain(results - lost, np.nan_to_num(errors) + abs(lost))
            results = results.T.reshape(*batch, -1).astype(np.float64 if outer else self._dtype)
        return results[..., 0], results[..., 1:]

    def _remembered(
        self, arrays: list[np.ndarray], batch: tuple[int, ...], meter: Meter
    ) -> tuple[Sample, _Outer]:
        """Every difference quotient asks again for the value at its centre."""
        key = tuple((array.shape, array.tobytes()) for array in arrays)
        found = self._recent.pop(key, None)
        if found is None:
            own = _Outer(meter)
            # Poles and ties in the far tails of an integrand are not the judge's business.
            tokens = _outer.set(own), running.set(None)
            try:
                sample = self._integrate(arrays, batch, meter)
            finally:
                _outer.reset(tokens[0])
                running.reset(tokens[1])
            inherited = np.median(own.errors) if own.errors else 0
            sample.layers[ERROR] += sample.layers[SIZE] * inherited
            found = sample, own
        self._recent = dict([*self._recent.items(), (key, found)][-_REMEMBERED:])
        return found

    def _integrate(self, arrays: list[np.ndarray], batch: tuple[int, ...], meter: Meter) -> Sample:
        def by_row(array: np.ndarray) -> np.ndarray:
            shape = array.shape[len(batch) :]
            return np.broadcast_to(array, batch + shape).reshape(math.prod(batch), *shape)

        count = len(self._shapes)
        given, kept = arrays[2 : 2 + count], arrays[2 + count :]
        mapped = [array.size > math.prod(s) for array, s in zip(given, self._shapes, strict=True)]
        moved = not all(np.array_equal(*pair) for pair in zip(given, kept, strict=True))
        parameters, held = (
            [
                by_row(array) if moves else array.reshape(shape)
                for array, moves, shape in zip(source, mapped, self._shapes, strict=True)
            ]
            for source in (given, kept)
        )

        def run(rows: np.ndarray, x: np.ndarray, arithmetic: Floats) -> list[np.ndarray]:
            def at(source: list[np.ndarray]) -> list[np.ndarray]:
                return [x, *(p[rows] if m else p for p, m in zip(source, mapped, strict=True))]

            centre = at(held) if moved else None
            return self._batched.run(at(parameters), (True, *mapped), arithmetic, centre)

        limits = by_row(arrays[0]).swapaxes(0, 1)
        # An integral changes sign with the order of its limits, but a density has no such order.
        signs = np.where(limits[0] == limits[1], 0, np.sign(limits[1] - limits[0]))
        sign = np.where((signs > 0).all(1), 1, np.nan) if self._weighted else signs.prod(1)
        limits = np.where(np.abs(sign)[:, None] == 1, np.sort(limits, 0), [[[0.0]], [[1.0]]])
        sample = quadrature(Function(run, self._weighted, meter), limits, by_row(arrays[1]))
        sample.layers[VALUE] *= sign
        sample.layers[..., sign == 0] = 0
        return sample

    def _normalised(self, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
        """Log Z above the integrals, and their errors. With no weight, log Z is just zero."""
        value, error = sample.layers[VALUE], sample.layers[ERROR]
        if not self._weighted:
            scale, zeros = np.exp(sample.log_weight), np.zeros_like(value[:1])
            return np.vstack([zeros, value * scale]), np.vstack([zeros, error * scale])
        results = value / value[0]
        errors = (error + np.abs(results) * error[0]) / value[0]
        results[0] = sample.log_weight + np.log(value[0])
        errors[0] = error[0] / value[0] + EPS * np.abs(results[0])
        return results, errors

    def _failures(self, layers: np.ndarray, own: _Outer) -> tuple[np.ndarray, str | None]:
        """Which results cannot be trusted, and why."""
        value, size, error, tail = layers[VALUE], layers[SIZE], layers[ERROR], layers[TAIL]
        undefined = np.isnan(value)
        bad = ~(error <= _WORST_ERROR * size) & ~undefined
        empty = self._weighted & (value[0] == 0)
        failure = None
        if (bad & ~(tail < error / 2)).any():
            failure = (
                "the integral diverges or decays too slowly: its integrand overflows, or still "
                "has mass at an end of the range"
            )
        elif bad.any():
            failure = (
                f"the integral did not converge: its relative error is about "
                f"{(error / size)[bad].max():.0e}. The integrand may have a pole, oscillate fast "
                "or lose its digits to rounding"
            )
        elif empty.any():
            failure = (
                "the integral did not converge: the density is zero wherever it was tried. "
                "Pass a point of its support in modes="
            )
        elif undefined.any():
            failure = own.failure
        if self._weighted:
            return bad | bad[0] | empty, failure
        return np.vstack([np.zeros_like(bad[:1]), bad]), failure
