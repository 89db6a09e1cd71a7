"""Reading and writing at computed indices."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from jax.lax import GatherScatterMode

from verify.evaluate.balls import to_balls
from verify.evaluate.rules.ordering import LARGER, SMALLER
from verify.evaluate.rules.structure import Axes
from verify.evaluate.rules.table import Function, Kind, rule

_HINTS = ("unique_indices", "indices_are_sorted")


def _window(shape: Axes, starts: tuple[np.ndarray, ...], sizes: Axes) -> tuple[Any, ...]:
    # XLA moves a window back inside the array.
    firsts = [
        min(max(int(s), 0), n - size) for s, n, size in zip(starts, shape, sizes, strict=True)
    ]
    return (*(slice(first, first + size) for first, size in zip(firsts, sizes, strict=True)), ...)


@rule("dynamic_slice", kind=Kind.MOVES)
def dynamic_slice(x: np.ndarray, *starts: np.ndarray, slice_sizes: Axes) -> np.ndarray:
    return x[_window(x.shape, starts, slice_sizes)]


@rule("dynamic_update_slice", kind=Kind.MOVES)
def dynamic_update_slice(x: np.ndarray, update: np.ndarray, *starts: np.ndarray) -> np.ndarray:
    result = x.copy()
    result[_window(x.shape, starts, update.shape)] = update
    return result


class _Plan(NamedTuple):
    """Where windows lie in the flattened operand: `offsets` plus each window's start."""

    offsets: np.ndarray
    limits: np.ndarray
    strides: np.ndarray
    start_shape: Axes

    def locate(self, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The position of every entry, and whether its window was inside before clamping."""
        clamped = np.minimum(np.maximum(indices.astype(np.int64), 0), self.limits)
        inside = (clamped == indices).all(-1).reshape(self.start_shape)
        return self.offsets + (clamped @ self.strides).reshape(self.start_shape), inside


@lru_cache(maxsize=512)
def _plan(shape: Axes, indices_shape: Axes, numbers: Any, window: Axes) -> _Plan:
    # Gathers and scatters list the same five things, under different names.
    window_axes, dropped, indexed, batched, indices_batched = numbers
    strides = np.cumprod((1, *shape[:0:-1]))[::-1]
    rank = len(window_axes) + len(indices_shape) - 1
    start_axes = [axis for axis in range(rank) if axis not in window_axes]
    kept = [axis for axis in range(len(shape)) if axis not in (*dropped, *batched)]
    walks = [(to, window[axis], axis) for to, axis in zip(window_axes, kept, strict=True)]
    walks += [
        (start_axes[at], indices_shape[at], axis)
        for at, axis in zip(indices_batched, batched, strict=True)
    ]
    offsets = np.zeros((1,) * rank, np.int64)
    for to, count, axis in walks:
        along = [count if other == to else 1 for other in range(rank)]
        offsets = offsets + (np.arange(count) * strides[axis]).reshape(along)
    lengths = dict(zip(start_axes, indices_shape[:-1], strict=True))
    return _Plan(
        offsets,
        np.array([shape[axis] - window[axis] for axis in indexed], np.int64),
        strides[list(indexed)],
        tuple(lengths.get(axis, 1) for axis in range(rank)),
    )


@rule("gather", kind=Kind.MOVES, ignores=_HINTS)
def gather(
    x: np.ndarray,
    indices: np.ndarray,
    *,
    dimension_numbers: Any,
    slice_sizes: Axes,
    mode: GatherScatterMode,
    fill_value: Any,
) -> np.ndarray:
    places, inside = _plan(x.shape, indices.shape, dimension_numbers, slice_sizes).locate(indices)
    values = x.ravel()[places]
    if mode != GatherScatterMode.FILL_OR_DROP or inside.all():
        return values
    filler = to_balls(float(fill_value)) if x.dtype == object else np.asarray(fill_value, x.dtype)
    return np.where(inside, values, filler)


def _scatter(combine: np.ufunc | None) -> Function:
    def scatter(
        x: np.ndarray,
        indices: np.ndarray,
        updates: np.ndarray,
        *,
        dimension_numbers: Any,
        mode: GatherScatterMode,
    ) -> np.ndarray:
        window_axes, dropped, _, batched, _ = dimension_numbers
        lengths = iter(updates.shape[axis] for axis in window_axes)
        window = tuple(1 if a in (*dropped, *batched) else next(lengths) for a in range(x.ndim))
        places, inside = _plan(x.shape, indices.shape, dimension_numbers, window).locate(indices)
        if mode != GatherScatterMode.CLIP and not inside.all():
            kept = np.broadcast_to(inside, places.shape)
            places, updates = places[kept], updates[kept]
        places, updates = places.ravel(), updates.ravel()
        result = x.flatten()
        if combine is None:
            result[places] = updates
        else:
            combine.at(result, places, updates)
        return result.reshape(x.shape)

    return scatter


_UPDATE = (*_HINTS, "update_consts")
rule("scatter", kind=Kind.MOVES, ignores=_UPDATE)(_scatter(None))
for _name, _floats, _balls in (
    ("add", np.add, np.add),
    ("sub", np.subtract, np.subtract),
    ("mul", np.multiply, np.multiply),
    ("max", np.maximum, LARGER),
    ("min", np.minimum, SMALLER),
):
    rule(f"scatter-{_name}", balls=_scatter(_balls), ignores=(*_UPDATE, "update_jaxpr"))(
        _scatter(_floats)
    )
