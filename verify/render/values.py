"""Numbers and arrays as text."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from verify.report_data import BATCH, Selector, batch_axes, is_named

MOST_SHOWN = 64  # entries of one array


def number(value: Any, digits: int = 6) -> str:
    if np.iscomplexobj(value):
        return f"{value.real + 0.0:.{digits}g}{value.imag + 0.0:+.{digits}g}j"
    return f"{value + 0.0:.{digits}g}"


def array(values: np.ndarray, digits: int = 6, marked: np.ndarray | None = None) -> str:
    """Nested lists on one line. A star follows each marked entry."""
    values = np.asarray(values)
    if values.size > MOST_SHOWN:
        return f"an array of shape {values.shape}"
    if values.ndim == 0:
        return number(values[()], digits) + ("*" if marked is not None and marked else "")
    rows = (
        array(row, digits, None if marked is None else marked[i]) for i, row in enumerate(values)
    )
    return f"[{', '.join(rows)}]"


def rows(values: np.ndarray, digits: int = 6, marked: np.ndarray | None = None) -> list[str]:
    """One line if that is short, else a line for each row."""
    line = array(values, digits, marked)
    if len(line) <= 72 or np.ndim(values) < 2:
        return [line]
    lines = [
        array(row, digits, None if marked is None else marked[i]) for i, row in enumerate(values)
    ]
    last = len(lines) - 1
    return [f"{' ' if i else '['}{row}{']' if i == last else ','}" for i, row in enumerate(lines)]


def named(values: Mapping[str, np.ndarray], digits: int = 4) -> str:
    return ", ".join(f"{name} = {array(value, digits)}" for name, value in values.items())


def digits_to_tell_apart(one: np.ndarray, other: np.ndarray, differs: np.ndarray) -> int:
    pairs = list(zip(one[differs][:MOST_SHOWN], other[differs][:MOST_SHOWN], strict=True))
    apart = (d for d in range(4, 16) if all(number(a, d) != number(b, d) for a, b in pairs))
    return next(apart, 15) + 2


def count(amount: int, noun: str) -> str:
    return f"{amount} {noun}{'' if amount == 1 else 's'}"


def describe_sizes(sizes: Mapping[str, int]) -> str:
    parts = []
    for name, size in sizes.items():
        if isinstance(name, Selector):
            parts.append(f"{name.leaf}={name.picked(sizes)!r:.60}")
        elif is_named(name):
            parts.append(f"{name}={size}")
        elif name == BATCH and size and sizes.keys() >= set(batch_axes(size)):
            parts.append(f"batch shape {tuple(sizes[axis] for axis in batch_axes(size))}")
        elif name == BATCH:
            parts.append("1 batch axis" if size == 1 else f"{size} batch axes")
    return ", ".join(parts)
