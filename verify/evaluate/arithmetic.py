"""The arithmetics that a program can run in: floats, floats with shaken rounding, and balls."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import jax
import numpy as np

from verify.evaluate.balls import to_balls, to_floats
from verify.evaluate.notices import NoExactRule, Notice, running
from verify.evaluate.program import Program, Step, is_real
from verify.evaluate.protocols import Meter
from verify.evaluate.rules import Kind

_SHAKE = 2.0  # in units of the last place
_NOISE = np.random.default_rng(0).uniform(0.5, 1, 1 << 14) * np.random.default_rng(1).choice(
    (-_SHAKE, _SHAKE), 1 << 14
)
_DOUBLE_FACTORS = 1 + np.finfo(np.float64).eps * _NOISE


class Arithmetic:
    """One evaluation of one side, which may take several runs."""

    exact = False

    def __init__(self, meter: Meter) -> None:
        self.meter = meter
        self.notices: set[Notice] = set()
        self._held: dict[tuple[object, int], np.ndarray] | None = None
        self._visits: Counter[object] = Counter()

    def start(self, program: Program) -> list[Any]:
        """The slots of a new run, with the literals filled in."""
        raise NotImplementedError

    def apply(self, step: Step, operands: list[Any]) -> Any:
        raise NotImplementedError

    def lift(self, values: np.ndarray) -> np.ndarray:
        """An input, as this arithmetic holds it."""
        return values

    def in_floats(self) -> Floats:
        return Floats(self.meter)

    def uncertain(self, value: np.ndarray, error: np.ndarray) -> np.ndarray:
        """A value that a numerical method gave, to within `error`."""
        return value

    @contextmanager
    def active(self) -> Iterator[None]:
        token = running.set(self)
        try:
            yield
        finally:
            running.reset(token)

    def hold(self, *, centre: bool) -> None:
        """Begin a run of a difference quotient: stop_gradient keeps its values from the centre."""
        self._visits.clear()
        if centre:
            self._held = {}

    def held(self, site: object, value: np.ndarray) -> np.ndarray:
        if self._held is None:
            return value
        self._visits[site] += 1
        return self._held.setdefault((site, self._visits[site]), value)


class Floats(Arithmetic):
    def __init__(self, meter: Meter) -> None:
        super().__init__(meter)
        self.decisions: list[Any] = []

    def start(self, program: Program) -> list[Any]:
        self.meter.work += program.work
        return program.literals.copy()

    def apply(self, step: Step, operands: list[Any]) -> Any:
        kind = step.kind
        result = step.floats(self, *operands) if kind is Kind.NESTS else step.floats(*operands)
        if step.multiple:
            return [_cast(part, dtype) for part, dtype in zip(result, step.dtypes, strict=False)]
        result = _cast(result, step.dtypes[0])
        if kind is Kind.DECIDES:
            self.decisions.append(result)
        return result


class Watching(Floats):
    """Floats that record on which side of every kink a run passes."""

    def __init__(self, meter: Meter) -> None:
        super().__init__(meter)
        self.branches: dict[Step, np.ndarray] = {}

    def apply(self, step: Step, operands: list[Any]) -> Any:
        if step.branch and not step.constant and step not in self.branches:
            self.branches[step] = np.ravel(step.branch(*operands))
        return super().apply(step, operands)


class Shaken(Floats):
    """Floats whose every rounding is disturbed, to measure how much rounding matters.

    It repeats the `decisions` of a plain run, so that it takes the same branches. With
    `by_value`, equal numbers are disturbed alike, and so a true 0/0 stays one.
    """

    def __init__(
        self, meter: Meter, salt: int, decisions: Sequence[Any] = (), *, by_value: bool = False
    ) -> None:
        super().__init__(meter)
        self._script = iter(decisions)
        self._cursor = salt * 2749
        self._by_value = by_value

    def start(self, program: Program) -> list[Any]:
        values = super().start(program)
        for slot, error in _inexact_literals(program):
            values[slot] = (values[slot] * (1 + error * self._noise(values[slot]))).astype(
                values[slot].dtype
            )
        return values

    def lift(self, values: np.ndarray) -> np.ndarray:
        if not is_real(values.dtype):
            return values
        return np.where(values == np.round(values), values, self.shake(values))

    def apply(self, step: Step, operands: list[Any]) -> Any:
        result = super().apply(step, operands)
        if step.kind is Kind.ROUNDS:
            return [self.shake(part) for part in result] if step.multiple else self.shake(result)
        return next(self._script, result) if step.kind is Kind.DECIDES else result

    def uncertain(self, value: np.ndarray, error: np.ndarray) -> np.ndarray:
        return (value + error * self._noise(value) / _SHAKE).astype(value.dtype)

    def shake(self, values: np.ndarray) -> np.ndarray:
        if values.dtype == np.float64 and not self._by_value:
            return np.asarray(values * self._draw(_DOUBLE_FACTORS, values))
        if not is_real(values.dtype):
            return values
        error = jax.dtypes.finfo(values.dtype).eps * self._noise(values)
        return np.asarray(values * (1 + error), values.dtype)

    def _noise(self, like: np.ndarray) -> np.ndarray:
        if self._by_value:
            return _noise_by_value(like, self._cursor) * _SHAKE
        return self._draw(_NOISE, like)

    def _draw(self, pool: np.ndarray, like: np.ndarray) -> np.ndarray:
        # Slicing a pool is many times quicker than asking a generator at every step.
        size, half = like.size, len(pool) // 2
        start = self._cursor = (self._cursor + size) % half
        if size > half:
            return np.resize(pool[start:], like.shape)
        return pool[start : start + size].reshape(like.shape)


class Balls(Arithmetic):
    """Real numbers, enclosed in balls. A nonzero `nudge` moves each inexact literal by an ulp."""

    exact = True

    def __init__(self, meter: Meter, bits: int, nudge: int = 0) -> None:
        super().__init__(meter)
        self._weight = 1 + (bits / 1000) ** 1.5
        self._nudge = nudge
        self._literals: dict[Program, list[Any]] = {}

    def start(self, program: Program) -> list[Any]:
        self.meter.work += 8 * len(program.steps) + program.entries * self._weight
        if program not in self._literals:
            self._literals[program] = [self.literal(value) for value in program.literals]
        return self._literals[program].copy()

    def lift(self, values: np.ndarray) -> np.ndarray:
        return to_balls(values) if is_real(values.dtype) else values

    def apply(self, step: Step, operands: list[Any]) -> Any:
        if step.kind is Kind.NESTS and step.balls:
            result = step.balls(self, *operands)
        elif step.reads_reals and step.balls and all(operand.size for operand in operands):
            result = step.balls(*operands)
        else:
            result = self._without_rule(step, operands)
        if step.multiple:
            return [
                self._typed(part, dtype) for part, dtype in zip(result, step.dtypes, strict=False)
            ]
        return self._typed(result, step.dtypes[0])

    def _without_rule(self, step: Step, operands: list[Any]) -> Any:
        if step.name == "pure_callback":  # even a constant integral has more error than rounding
            raise NoExactRule(step.name)
        if step.reads_reals and step.balls and any(x.dtype == object and x.size for x in operands):
            # Some operand is empty. Only a sum over nothing needs more than the ball rule.
            if step.kind is Kind.MOVES or step.name.startswith("scatter"):
                return step.balls(*operands)
        elif step.reads_reals and not step.balls and not step.constant:
            raise NoExactRule(step.name)
        floats = [
            to_floats(x).astype(atom.aval.dtype) if x.dtype == object else x  # type: ignore[attr-defined]
            for x, atom in zip(operands, step.equation.invars, strict=True)
        ]
        result = self.in_floats().apply(step, floats)
        if not step.reads_reals:
            return result
        if not step.balls:
            self.notices.add(Notice.ROUNDED)
        return [self.literal(part) for part in result] if step.multiple else self.literal(result)

    def _typed(self, value: Any, dtype: Any) -> Any:
        return to_balls(value) if is_real(dtype) else _cast(value, dtype)

    def literal(self, value: Any) -> Any:
        if not isinstance(value, np.ndarray) or not is_real(value.dtype):
            return value
        if not self._nudge:
            return to_balls(value)
        shift = literal_error(value) * _noise_by_value(value, self._nudge) * np.nan_to_num(value)
        return np.asarray(to_balls(value) + to_balls(shift), dtype=object)


def literal_error(values: np.ndarray) -> np.ndarray:
    """How far, relatively, each literal may be from the number that its author meant."""
    if values.dtype.kind == "c":
        return np.maximum(literal_error(values.real), literal_error(values.imag))
    wide = np.nan_to_num(values.astype(np.float64), posinf=0, neginf=0)
    fraction = np.frexp(wide)[0]

    def fits(bits: int) -> np.ndarray:
        return np.mod(np.ldexp(fraction, bits), 1) == 0

    own = float(jax.dtypes.finfo(values.dtype).eps)
    whole = (wide == np.round(wide)) & (np.abs(wide) * own < 2)
    # A float32 constant is often widened before we see it, but its short fraction gives it away.
    error = np.where(fits(24), max(own, 2.0**-23), own)
    return np.where(whole | fits(12 if own < 1e-4 else 4), 0.0, error)


def _inexact_literals(program: Program) -> list[tuple[int, np.ndarray]]:
    if program.inexact_literals is None:
        errors = (
            (slot, literal_error(value))
            for slot, value in enumerate(program.literals)
            if isinstance(value, np.ndarray) and is_real(value.dtype) and not _is_whole(value)
        )
        program.inexact_literals = [(slot, error) for slot, error in errors if error.any()]
    return program.inexact_literals


def _is_whole(value: np.ndarray) -> bool:
    scalar = value.ndim == 0 and value.dtype == np.float64
    return bool(scalar and abs(value) < 1e15 and value % 1 == 0)


def has_inexact_literals(program: Program | None) -> bool:
    return program is not None and any(map(_inexact_literals, program.programs()))


def unit_roundoff(program: Program) -> float:
    """That of the narrowest float in the program: a float64 result may hide float32 steps."""
    dtypes = {d for step in program.all_steps() for d in step.dtypes if is_real(d)}
    errors = [e.max() for p in program.programs() for _, e in _inexact_literals(p)]
    return max([2.0**-52, *errors, *(float(jax.dtypes.finfo(d).eps) for d in dtypes)])


def _noise_by_value(values: np.ndarray, salt: int) -> np.ndarray:
    """Numbers of size 1/2 to 1 that depend only on the magnitudes given."""
    bits = np.abs(values).astype(np.float64).view(np.uint64)
    places = (bits % np.uint64(1_000_003) + np.uint64(1)) * np.uint64(2 * salt + 7919)
    return _NOISE[(places + np.uint64(salt)) % np.uint64(len(_NOISE) - 3)] / _SHAKE


def _cast(value: Any, dtype: Any) -> Any:
    return value if dtype is None else np.asarray(value, dtype)
