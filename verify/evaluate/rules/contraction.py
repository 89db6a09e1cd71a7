"""Sums and products over axes and windows."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from verify.evaluate.balls import Ball, to_balls
from verify.evaluate.rules.ordering import LARGER, SMALLER, extreme, running
from verify.evaluate.rules.structure import Axes, pad
from verify.evaluate.rules.table import Function, Kind, rule


def _over_axes(operation: np.ufunc) -> Function:
    def reduce(x: np.ndarray, *, axes: Axes) -> np.ndarray:
        return operation.reduce(x, axes)

    return reduce


def _log_add_exp(x: Ball, y: Ball) -> Ball:
    if x.is_finite() and y.is_finite():
        return (x.exp() + y.exp()).log()
    return LARGER(x, y)


rule("reduce_sum")(_over_axes(np.add))
rule("reduce_prod")(_over_axes(np.multiply))
rule("reduce_and", kind=Kind.MOVES)(_over_axes(np.bitwise_and))
rule("reduce_or", kind=Kind.MOVES)(_over_axes(np.bitwise_or))
rule("cumsum")(running(np.add))
rule("cumprod")(running(np.multiply))
rule("cumlogsumexp", balls=running(np.frompyfunc(_log_add_exp, 2, 1)))(running(np.logaddexp))


def _widened(x: np.ndarray, y: np.ndarray, preferred: Any) -> tuple[np.ndarray, np.ndarray]:
    """The factors of a product, such that it is summed in the preferred dtype."""
    if object in (x.dtype, y.dtype):
        return to_balls(x), to_balls(y)
    if preferred is not None and preferred != x.dtype:
        return x.astype(np.result_type(x, preferred)), y
    return x, y


@rule("dot_general", ignores=("precision",))
def dot(
    x: np.ndarray, y: np.ndarray, *, dimension_numbers: Any, preferred_element_type: Any
) -> np.ndarray:
    x_order, x_shape, y_order, y_shape, shape = _as_matmul(x.shape, y.shape, dimension_numbers)
    x, y = _widened(x, y, preferred_element_type)
    product = x.transpose(x_order).reshape(x_shape) @ y.transpose(y_order).reshape(y_shape)
    return product.reshape(shape)


@lru_cache(maxsize=4096)
def _as_matmul(x: Axes, y: Axes, numbers: Any) -> tuple[Axes, ...]:
    (x_summed, y_summed), (x_batch, y_batch) = numbers
    x_free = tuple(a for a in range(len(x)) if a not in (*x_summed, *x_batch))
    y_free = tuple(a for a in range(len(y)) if a not in (*y_summed, *y_batch))
    batch, inner = [x[a] for a in x_batch], math.prod(x[a] for a in x_summed)
    rows, columns = [x[a] for a in x_free], [y[a] for a in y_free]
    return (
        (*x_batch, *x_free, *x_summed),
        (math.prod(batch), math.prod(rows), inner),
        (*y_batch, *y_summed, *y_free),
        (math.prod(batch), inner, math.prod(columns)),
        (*batch, *rows, *columns),
    )


def _windows(
    x: np.ndarray, filler: float, sizes: Axes, strides: Axes, padding: Any, gaps: Axes, holes: Axes
) -> np.ndarray:
    """Every window over the trailing axes: shaped leading + positions + window."""
    leading = x.ndim - len(sizes)
    config = [(0, 0, 0)] * leading + [(*p, gap - 1) for p, gap in zip(padding, gaps, strict=True)]
    fill = to_balls(filler) if x.dtype == object else extreme(filler, x.dtype)
    padded = pad(x, fill, padding_config=tuple(config))
    spans = [(size - 1) * hole + 1 for size, hole in zip(sizes, holes, strict=True)]
    views = sliding_window_view(padded, spans, tuple(range(leading, x.ndim)))
    strided: Any = (..., *(slice(None, None, step) for step in (*strides, *holes)))
    return views[strided]


def _pooling(operation: np.ufunc, filler: float) -> Function:
    def pool(
        x: np.ndarray,
        *,
        window_dimensions: Axes,
        window_strides: Axes,
        padding: Any,
        base_dilation: Axes,
        window_dilation: Axes,
    ) -> np.ndarray:
        views = _windows(
            x, filler, window_dimensions, window_strides, padding, base_dilation, window_dilation
        )
        return operation.reduce(views.reshape(*views.shape[: x.ndim], -1), -1)

    return pool


rule("reduce_window_sum")(_pooling(np.add, 0.0))
rule("reduce_window_max", balls=_pooling(LARGER, -np.inf))(_pooling(np.maximum, -np.inf))
rule("reduce_window_min", balls=_pooling(SMALLER, np.inf))(_pooling(np.minimum, np.inf))


@rule("conv_general_dilated", ignores=("precision",))
def convolve(
    x: np.ndarray,
    kernel: np.ndarray,
    *,
    window_strides: Axes,
    padding: Any,
    lhs_dilation: Axes,
    rhs_dilation: Axes,
    dimension_numbers: Any,
    feature_group_count: int,
    batch_group_count: int,
    preferred_element_type: Any,
) -> np.ndarray:
    x, kernel = _widened(x, kernel, preferred_element_type)
    x_order, kernel_order, result_order = dimension_numbers
    x, kernel = x.transpose(x_order), kernel.transpose(kernel_order)
    views = _windows(x, 0.0, kernel.shape[2:], window_strides, padding, lhs_dilation, rhs_dilation)
    groups = feature_group_count * batch_group_count
    summed = ([1, *range(x.ndim, views.ndim)], list(range(1, kernel.ndim)))
    parts = zip(
        np.split(views, groups, axis=int(batch_group_count == 1)),
        np.split(kernel, groups),
        strict=True,
    )
    result = np.concatenate([np.tensordot(view, part, summed) for view, part in parts], -1)
    return np.moveaxis(result, -1, 1).transpose(np.argsort(result_order))
