"""Quadrature in one or two dimensions. A plane is a line whose integrand is an integral."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from verify.evaluate.arithmetic import Floats, Shaken
from verify.evaluate.closure import Signals
from verify.evaluate.notices import Unconverged
from verify.evaluate.protocols import Meter
from verify.integrate.hill import integrate_hill
from verify.integrate.integrand import Sample, Signs
from verify.integrate.landmarks import find_landmarks
from verify.integrate.line import Line

_ROWS_AT_ONCE = 512
_MOST_POINTS = 20_000_000
_CALL_WORK = 250  # the bookkeeping around one evaluation, in the meter's units


@dataclass
class Function:
    """`run(rows, x, arithmetic)` gives the log weight, the components and any signals."""

    run: Callable[[np.ndarray, np.ndarray, Floats], Sequence[np.ndarray]]
    weighted: bool
    meter: Meter
    points: int = 0

    def __call__(self, rows: np.ndarray, x: np.ndarray, arithmetic: Floats) -> Sequence[np.ndarray]:
        results = self.run(rows, x, arithmetic)
        self.points += len(x)
        self.meter.work += _CALL_WORK + len(x) * (2 + len(results[1])) / 40
        if self.meter.work > self.meter.most:
            raise Unconverged("the integral did not converge within the work allowed")
        return results


def quadrature(function: Function, limits: np.ndarray, modes: np.ndarray) -> Sample:
    """`limits` is shaped (2, rows, dimensions), and `modes` (rows, any, dimensions)."""
    count, dimensions = limits.shape[1:]

    def some(rows: np.ndarray) -> Sample:
        function.points = 0
        if dimensions == 2 and not modes.size:

            def probe(x: np.ndarray) -> Sequence[np.ndarray]:
                return function(np.repeat(rows, len(x)), x, Signals(function.meter))

            if quick := integrate_hill(probe, limits[:, rows[0]], function.weighted):
                return quick
        if dimensions == 1:
            integrand: _Slices | _Marginal = _Slices(function, rows, None)
        else:
            integrand = _Marginal(function, rows, limits[:, rows, 1], modes[rows, :, 1])
        before = function.meter.work
        sample = Line(integrand, limits[:, rows, 0], modes[rows, :, 0]).integrate()
        if dimensions == 2:
            # Its batches are long, and those cost about half of what the meter assumes.
            function.meter.work = (before + function.meter.work) / 2
        return sample

    step = _ROWS_AT_ONCE if dimensions == 1 else 1
    return _joined([some(rows) for rows in _batches(count, step)])


class _Slices:
    """The function along its last coordinate, with any first one fixed in each row."""

    def __init__(self, function: Function, rows: np.ndarray, first: np.ndarray | None) -> None:
        self._function, self._rows, self._first = function, rows, first
        self.thorough = first is None and len(rows) <= 32
        self.weighted = function.weighted

    def signs(self, rows: np.ndarray, x: np.ndarray) -> Signs:
        log_weight, values, exponents, switches = self._at(rows, x, Signals(self._function.meter))
        whole = log_weight + np.log(np.abs(values).sum(0))
        return Signs(np.vstack([log_weight, whole, exponents]), switches)

    def exact(self, rows: np.ndarray, x: np.ndarray) -> Sample:
        log_weight, values = self._at(rows, x, Floats(self._function.meter))
        return Sample(log_weight, values[None])

    rough = exact

    def shaken(self, rows: np.ndarray, x: np.ndarray) -> Sample:
        log_weight, values = self._at(rows, x, Shaken(self._function.meter, salt=1))
        return Sample(log_weight, values[None])

    def exhausted(self) -> bool:
        return self._function.points > _MOST_POINTS

    def _at(self, rows: np.ndarray, x: np.ndarray, arithmetic: Floats) -> Sequence[np.ndarray]:
        points = x[:, None] if self._first is None else np.stack([self._first[rows], x], 1)
        return self._function(self._rows[rows], points, arithmetic)


class _Marginal:
    """The integral over the second coordinate, as a function of the first."""

    thorough = False

    def __init__(
        self, function: Function, rows: np.ndarray, limits: np.ndarray, modes: np.ndarray
    ) -> None:
        self._function, self._rows, self._limits, self._modes = function, rows, limits, modes
        self.weighted = function.weighted

    def signs(self, rows: np.ndarray, x: np.ndarray) -> Signs:
        slices = _Slices(self._function, self._rows[rows], x)
        low, high = self._limits[:, rows]
        return find_landmarks(slices, low, high, self._modes[rows]).profile

    def rough(self, rows: np.ndarray, x: np.ndarray) -> Sample:
        return self._in_batches(Line.rough, rows, x)

    def exact(self, rows: np.ndarray, x: np.ndarray) -> Sample:
        return self._in_batches(Line.integrate, rows, x)

    def shaken(self, rows: np.ndarray, x: np.ndarray) -> None:
        return None

    def exhausted(self) -> bool:
        return self._function.points > _MOST_POINTS

    def _in_batches(
        self, method: Callable[[Line], Sample], rows: np.ndarray, x: np.ndarray
    ) -> Sample:
        def line(rows: np.ndarray, x: np.ndarray) -> Line:
            slices = _Slices(self._function, self._rows[rows], x)
            return Line(slices, self._limits[:, rows], self._modes[rows])

        return _joined([method(line(rows[i], x[i])) for i in _batches(len(x), _ROWS_AT_ONCE)])


def _batches(count: int, step: int) -> list[np.ndarray]:
    return [np.arange(start, min(start + step, count)) for start in range(0, count, step)]


def _joined(samples: list[Sample]) -> Sample:
    log_weights = np.concatenate([sample.log_weight for sample in samples])
    return Sample(log_weights, np.concatenate([sample.layers for sample in samples], -1))
