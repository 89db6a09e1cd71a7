"""Primitives that rearrange entries."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from verify.evaluate.rules.table import Kind, rule

Axes = tuple[int, ...]


@rule("copy", "name", "stage", kind=Kind.MOVES, ignores=("name",))
def identity(x: np.ndarray) -> np.ndarray:
    return x


@rule("device_put", kind=Kind.MOVES, ignores=("devices", "srcs", "copy_semantics"))
def identities(*operands: np.ndarray) -> list[np.ndarray]:
    return list(operands)


@rule("iota", kind=Kind.MOVES)
def iota(*, dtype: Any, shape: Axes, dimension: int) -> np.ndarray:
    counts = np.arange(shape[dimension]).astype(dtype)
    return broadcast(counts, shape=shape, broadcast_dimensions=(dimension,))


@rule("empty2", kind=Kind.MOVES, ignores=("memory_space",))
def empty(*, dtype: Any, shape: Axes = ()) -> np.ndarray:
    return np.zeros(shape, dtype)


@rule("broadcast_in_dim", kind=Kind.MOVES)
def broadcast(x: np.ndarray, *, shape: Axes, broadcast_dimensions: Axes) -> np.ndarray:
    # Filling an array is quicker than np.broadcast_to at these sizes.
    result = np.empty(shape, x.dtype)
    result[...] = x.reshape(_spread(x.shape, len(shape), broadcast_dimensions))
    return result


@lru_cache(maxsize=4096)
def _spread(shape: Axes, rank: int, axes: Axes) -> Axes:
    lengths = dict(zip(axes, shape, strict=True))
    return tuple(lengths.get(axis, 1) for axis in range(rank))


@rule("reshape", kind=Kind.MOVES)
def reshape(x: np.ndarray, *, new_sizes: Axes, dimensions: Axes | None) -> np.ndarray:
    return (x if dimensions is None else x.transpose(dimensions)).reshape(new_sizes)


@rule("squeeze", kind=Kind.MOVES)
def squeeze(x: np.ndarray, *, dimensions: Axes) -> np.ndarray:
    return x.squeeze(dimensions)


@rule("transpose", kind=Kind.MOVES)
def transpose(x: np.ndarray, *, permutation: Axes) -> np.ndarray:
    return x.transpose(permutation)


@rule("rev", kind=Kind.MOVES)
def reverse(x: np.ndarray, *, dimensions: Axes) -> np.ndarray:
    return np.flip(x, dimensions)


@rule("concatenate", kind=Kind.MOVES)
def concatenate(*operands: np.ndarray, dimension: int) -> np.ndarray:
    return np.concatenate(operands, dimension)


@rule("stack", kind=Kind.MOVES)
def stack(*operands: np.ndarray, axis: int) -> np.ndarray:
    return np.stack(operands, axis)


@rule("unstack", kind=Kind.MOVES)
def unstack(x: np.ndarray, *, axis: int) -> list[np.ndarray]:
    return list(np.moveaxis(x, axis, 0))


@rule("split", kind=Kind.MOVES)
def split(x: np.ndarray, *, sizes: Axes, axis: int) -> list[np.ndarray]:
    return np.split(x, np.cumsum(sizes[:-1], dtype=int), axis)


@rule("tile", kind=Kind.MOVES)
def tile(x: np.ndarray, *, reps: Axes) -> np.ndarray:
    return np.tile(x, reps)


@rule("slice", kind=Kind.MOVES)
def static_slice(
    x: np.ndarray, *, start_indices: Axes, limit_indices: Axes, strides: Axes | None
) -> np.ndarray:
    return x[tuple(map(slice, start_indices, limit_indices, strides or (1,) * x.ndim))]


@rule("pad", kind=Kind.MOVES)
def pad(x: np.ndarray, filler: np.ndarray, *, padding_config: tuple[Axes, ...]) -> np.ndarray:
    shape, place, keep = [], [], []
    for size, (low, high, interior) in zip(x.shape, padding_config, strict=True):
        start, span = max(low, 0), max(size + (size - 1) * interior, 0)
        shape.append(start + span + max(high, 0))
        place.append(slice(start, start + span, interior + 1))
        keep.append(slice(max(-low, 0), shape[-1] + min(high, 0)))  # negative padding cuts
    result = np.empty(shape, x.dtype)
    result[...] = filler
    inside: Any = (*place, ...)
    result[inside] = x
    return result[tuple(keep)]


@rule("select_n", kind=Kind.MOVES)
def select(which: np.ndarray, *cases: np.ndarray) -> np.ndarray:
    if which.dtype == np.bool_:
        return np.where(which, cases[-1], cases[0])
    return np.choose(which, cases, mode="clip")
