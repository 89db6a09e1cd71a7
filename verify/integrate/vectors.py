"""Lists of real or complex arrays, as one real vector and back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp


def to_vector(arrays: Sequence[Any]) -> Any:
    parts = [
        jnp.ravel(part).astype(float)
        for array in map(jnp.asarray, arrays)
        for part in ((array.real, array.imag) if jnp.iscomplexobj(array) else (array,))
    ]
    return jnp.concatenate(parts) if parts else jnp.zeros(0)


def from_vector(vector: Any, like: Sequence[Any]) -> list[Any]:
    """Arrays with the shapes of `like`, and its dtypes where those are inexact."""
    arrays, start = [], 0
    for example in like:
        parts = []
        for _ in range(1 + jnp.issubdtype(example.dtype, jnp.complexfloating)):
            stop = start + math.prod(example.shape)
            parts.append(vector[start:stop].reshape(example.shape))
            start = stop
        array = parts[0] if len(parts) == 1 else jax.lax.complex(*parts)
        arrays.append(
            array.astype(example.dtype) if jnp.issubdtype(example.dtype, jnp.inexact) else array
        )
    return arrays
