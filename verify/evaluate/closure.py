"""A function of one point, parted from what it closes over, and run on many points in NumPy."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from verify.evaluate.arithmetic import Floats, Meter
from verify.evaluate.program import Program, Step

# Primes, so that the axis over points can be told from the user's own axes.
_SHORT, _LONG = 509, 4093
_MOST_SIGNALS = 48
_MOST_ENTRIES = 20_000_000  # in all the steps of one run, to bound its memory
_COMPARISONS = frozenset({"lt", "le", "gt", "ge", "max", "min"})
_KINKS = frozenset({"abs", "sign"})
_WIDER: dict[Any, np.dtype] = {
    np.dtype(np.float32): np.dtype(np.float64),
    np.dtype(np.complex64): np.dtype(np.complex128),
}


def convert(function: Callable[[Any], Any], example: Any) -> tuple[Callable[..., Any], list[Any]]:
    """`closed` and `captured`, such that `closed(x, *captured)` is `function(x)`."""
    traced, shapes = jax.make_jaxpr(lambda x: function(x), return_shape=True)(example)
    jaxpr, structure = traced.jaxpr, jax.tree.structure(shapes)

    def closed(x: Any, *captured: Any) -> Any:
        return structure.unflatten(jax.core.eval_jaxpr(jaxpr, captured, x))

    return closed, list(traced.consts)


def widen(values: Any) -> np.ndarray:
    values = np.asarray(values)
    return values.astype(_WIDER.get(values.dtype, values.dtype), copy=False)


class Batched:
    """Runs `function(x, *args)` in float64, whatever the width that it was traced in."""

    def __init__(self, function: Callable[..., Any], examples: Sequence[Any]) -> None:
        self._function, self._examples = function, examples
        self._x64 = bool(jax.config.jax_enable_x64)  # type: ignore[attr-defined]
        self._programs: dict[tuple[int, tuple[bool, ...]], Program] = {}

    def run(
        self,
        args: Sequence[np.ndarray],
        mapped: tuple[bool, ...],
        arithmetic: Floats,
        held: Sequence[np.ndarray] | None = None,
    ) -> list[np.ndarray]:
        """The results, then any signals, with the points along the last axis.

        The `mapped` arguments have the points along their first axis. What passes through
        stop_gradient is computed from `held`, if that is given.
        """
        count = len(args[0])
        short = self._program(_SHORT, mapped) if count <= 6 * _SHORT else None
        program = short or self._program(_LONG, mapped)
        if program.total_entries > _MOST_ENTRIES:
            program = short = self._program(_SHORT, mapped)
        size, chunks = _SHORT if short else _LONG, []

        def chunk(source: Sequence[np.ndarray], start: int) -> list[np.ndarray]:
            places: Any = slice(start, start + size)
            if start + size > count:
                places = np.minimum(np.arange(start, start + size), count - 1)
            return [x[places] if moves else x for x, moves in zip(source, mapped, strict=True)]

        holds = held is not None and any(s.name == "stop_gradient" for s in program.all_steps())
        for start in range(0, count, size):
            results = program.run(chunk(args, start), arithmetic)
            if holds and held is not None:
                moved = _run_holding(program, chunk(held, start), chunk(args, start), arithmetic)
                # Far out, logsumexp overflows if the maximum that it subtracts is held.
                pairs = zip(moved, results, strict=True)
                results = [np.where(np.isfinite(new), new, old) for new, old in pairs]
            chunks.append(
                results + (arithmetic.collect(size) if type(arithmetic) is Signals else [])
            )
        if len(chunks) == 1:
            return [part[..., :count] for part in chunks[0]]
        return [np.concatenate(parts, -1)[..., :count] for parts in zip(*chunks, strict=True)]

    def _program(self, size: int, mapped: tuple[bool, ...]) -> Program:
        if (size, mapped) not in self._programs:
            examples = [
                jax.ShapeDtypeStruct((size,) * moves + x.shape, x.dtype, weak_type=x.weak_type)
                for x, moves in zip(self._examples, mapped, strict=True)
            ]
            axes = tuple(0 if moves else None for moves in mapped)
            with jax.enable_x64(self._x64):
                program = Program.trace(jax.vmap(self._function, axes, -1), *examples)
            self._programs[size, mapped] = program if self._x64 else _widened(program)
        return self._programs[size, mapped]


class Signals(Floats):
    """Floats that keep what shows where a function has structure, even where it underflows.

    An exponent is largest where its term has a mode. A switch changes sign at a kink or a jump.
    """

    def __init__(self, meter: Meter) -> None:
        super().__init__(meter)
        self._exponents: list[np.ndarray] = []
        self._switches: list[np.ndarray] = []
        self._depth = 0

    def apply(self, step: Step, operands: list[Any]) -> Any:
        if step.reads_reals and not self._depth:
            if step.name == "exp":
                self._exponents.append(operands[0].real)
            elif step.name in _KINKS:
                self._switches.append(operands[0].real)
            elif step.name in _COMPARISONS:
                self._switches.append(np.real(operands[0] - operands[1]))
        # Loops and branches may run differently for each chunk, so they give no signals.
        self._depth += 1
        result = super().apply(step, operands)
        self._depth -= 1
        return result

    def collect(self, size: int) -> list[np.ndarray]:
        """The exponents and the switches of the last run, each shaped (signals, points)."""
        found = []
        for seen in (self._exponents, self._switches):
            rows = [
                x.swapaxes(x.shape.index(size), -1).reshape(-1, size)
                for x in seen
                if size in x.shape
            ]
            found.append(np.concatenate([np.empty((0, size)), *rows])[:_MOST_SIGNALS])
            seen.clear()
        return found


def _run_holding(
    program: Program, centre: list[np.ndarray], args: list[np.ndarray], outer: Floats
) -> list[np.ndarray]:
    arithmetic = outer.in_floats()
    arithmetic.hold(centre=True)
    program.run(centre, arithmetic)
    arithmetic.hold(centre=False)
    return program.run(args, arithmetic)


def _widened(program: Program) -> Program:
    for part in program.programs():
        part.literals = [widen(x) if isinstance(x, np.ndarray) else x for x in part.literals]
        for step in part.steps:
            step.dtypes = [_WIDER.get(dtype, dtype) for dtype in step.dtypes]
    return program
