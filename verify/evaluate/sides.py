"""One side of a claim at fixed sizes. Its value is a flat vector, laid out as `blocks`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from verify.claim import Formula, Point
from verify.evaluate.arithmetic import Arithmetic
from verify.evaluate.balls import to_balls
from verify.evaluate.functions import Block, Opaque, Traced, prepare
from verify.evaluate.marked import as_quotients
from verify.evaluate.program import Program
from verify.shapes import Sizes

_DEAR = 200_000  # operations in a run, past which a derivative is not stepped entry by entry


class Side:
    name: str
    blocks: list[Block]
    order: int  # how many derivatives deep it is
    fast: Program | None  # what `value` runs, if it is traced

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self.remembered: dict[int, Any] = {}  # plain float values, by point
        self.beyond_balls = False  # whether it met a primitive with no exact rule
        self.roughness: float | None = None  # of its outputs, relative to them, once measured
        self.usual_size = 0.0  # of its outputs at ordinary points, measured with the roughness

    def value(self, point: Point, arithmetic: Arithmetic) -> np.ndarray | None:
        """The value, with any derivatives by autodiff; None if autodiff cannot give it."""
        raise NotImplementedError

    def quotient(
        self, point: Point, arithmetic: Arithmetic, step: Any, entries: np.ndarray
    ) -> np.ndarray:
        """Some entries of the value, with any derivatives as one-sided difference quotients."""
        raise NotImplementedError

    @property
    def plain(self) -> Program | None:
        """What `quotient` runs, if it is traced."""
        raise NotImplementedError

    def outputs(self, point: Point, arithmetic: Arithmetic) -> np.ndarray:
        """What the user's function itself returns."""
        raise NotImplementedError

    @property
    def of_point(self) -> Program | None:
        """The shortest program that takes a point, and no step."""
        return self.plain

    def runs(self, entries: np.ndarray) -> int:
        """How many times `quotient` runs it."""
        return 1


class FormulaSide(Side):
    def __init__(self, formula: Formula, sizes: Sizes, points: Sequence[Point]) -> None:
        super().__init__()
        self._formula, self._sizes = formula, sizes
        # Tracing needs only the shapes, and these take no memory.
        self._point = [np.broadcast_to(x.dtype.type(0), x.shape) for x in points[0]]
        self._function = prepare(formula, sizes, points)
        self.name, self.order = formula.name, formula.depth
        self.blocks, self.fast = self._function.blocks, self._function.program

    def value(self, point: Point, arithmetic: Arithmetic) -> np.ndarray:
        return flatten(self._function.run(point, arithmetic))

    outputs = value

    def quotient(
        self, point: Point, arithmetic: Arithmetic, step: Any, entries: np.ndarray
    ) -> np.ndarray:
        if not self.order:
            return self.value(point, arithmetic)[entries]
        return flatten(self._stepped.run([np.asarray(step), *point], arithmetic))[entries]

    @property
    def plain(self) -> Program | None:
        return self._stepped.program if self.order else self.fast

    @property
    def of_point(self) -> Program | None:
        return self.fast

    @cached_property
    def _stepped(self) -> Traced | Opaque:
        by_entry = self.fast is None or self.fast.total_entries <= _DEAR

        def stepped(step: Any, *args: Any) -> Any:
            with as_quotients(step, by_entry=by_entry):
                return self._formula.function(self._sizes, *args)

        return Traced(self.name, stepped, [np.ones(()), *self._point])


def flatten(arrays: Sequence[np.ndarray]) -> np.ndarray:
    if len(arrays) > 1 and any(a.dtype == object for a in arrays):
        arrays = [to_balls(a) for a in arrays]  # an integer result may sit among real ones
    flat = arrays[0].ravel() if len(arrays) == 1 else np.concatenate([a.ravel() for a in arrays])
    if flat.dtype in (np.float64, object):
        return flat
    return flat.astype(np.complex128 if flat.dtype.kind == "c" else np.float64)


def unflatten(flat: np.ndarray, blocks: Sequence[Block]) -> list[np.ndarray]:
    ends = np.cumsum([block.size for block in blocks])
    return [flat[end - b.size : end].reshape(b.shape) for b, end in zip(blocks, ends, strict=True)]
