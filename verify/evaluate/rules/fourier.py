"""Discrete Fourier transforms over the trailing axes."""

from __future__ import annotations

import numpy as np
from flint import acb, fmpq
from jax.lax import FftType

from verify.evaluate.balls import each
from verify.evaluate.rules.structure import Axes
from verify.evaluate.rules.table import rule


def _transform_balls(x: np.ndarray, *, fft_type: FftType, fft_lengths: Axes) -> np.ndarray:
    inverse = fft_type in (FftType.IFFT, FftType.IRFFT)
    for axis, n in enumerate(fft_lengths, -len(fft_lengths)):
        roots = np.array([acb(fmpq(2 * k if inverse else -2 * k, n)).exp_pi_i() for k in range(n)])
        matrix = roots[np.outer(np.arange(n), np.arange(n)) % n]
        if axis == -1 and fft_type == FftType.RFFT:
            matrix = matrix[:, : n // 2 + 1]
        if axis == -1 and fft_type == FftType.IRFFT:
            # Each frequency stands for its mirror image too, unless it is its own.
            counts = [1 if 2 * k in (0, n) else 2 for k in range(n // 2 + 1)]
            matrix = matrix[: len(counts)] * np.array(counts, object)[:, None]
        x = np.moveaxis(np.moveaxis(x, axis, -1) @ (matrix / n if inverse else matrix), -1, axis)
    return each(lambda z: z.real, x) if fft_type == FftType.IRFFT else x


@rule("fft", balls=_transform_balls)
def transform(x: np.ndarray, *, fft_type: FftType, fft_lengths: Axes) -> np.ndarray:
    function = getattr(np.fft, f"{FftType(fft_type).name.lower()}n")
    return function(x, fft_lengths, range(-len(fft_lengths), 0))
