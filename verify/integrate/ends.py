"""The ends of a line: power laws are followed beyond the last float, and divergence is found.

Between 1 - 1e-16 and 1 there is no float, but there is 1e-8 of the mass of Beta(1/2, 1/2).
So a strip at the end is integrated in octaves, on nodes that floats hold exactly, and the
octaves beyond it are summed as the series that these begin.
"""

from __future__ import annotations

import numpy as np
from numpy.polynomial import legendre

from verify.integrate.integrand import ERROR, SIZE, TAIL, VALUE, Integrand, finite_or

_FARTHEST = 2.0**200
_OCTAVES = 24
_FIRST = 256  # the strip starts this many floats from a finite end
_NODES = np.round(_FIRST * (legendre.leggauss(16)[0] + 3) / 2) / _FIRST  # in an octave, 1 to 2
_WEIGHTS = np.linalg.inv(legendre.legvander(2 * _NODES - 3, len(_NODES) - 1))[0]
_SCALES = 2.0 ** np.arange(_OCTAVES)
_INWARD = np.array([[1.0], [-1.0]])


def cut_ends(integrand: Integrand, limits: np.ndarray) -> np.ndarray:
    """Where panels stop: short of an infinite or singular end, else at it. Shaped (2, rows)."""
    cuts = np.clip(limits, -_FARTHEST, _FARTHEST)
    nearest = _nearest(limits)
    strip = nearest * 2.0**_OCTAVES
    side, rows = np.nonzero(np.isfinite(limits) & (4 * strip < limits[1] - limits[0]))
    if rows.size:
        end, inward = limits[side, rows], _INWARD[side, 0]
        x = end + inward * nearest[side, rows] * np.array([[1], [2.0**8], [2.0**16]])
        sample = integrand.rough(np.tile(rows, 3), x.ravel())
        heights = (sample.log_weight + np.log(np.abs(sample.layers[VALUE]))).reshape(-1, *x.shape)
        rises = -np.diff(heights, axis=1)
        # A steep but smooth integrand rises too, though by much less in the nearer step.
        singular = ((rises[:, 0] > 0.02) & (rises[:, 0] > rises[:, 1] / 4)).any(0)
        cuts[side, rows] = np.where(singular, end + inward * strip[side, rows], end)
    return cuts


def integrate_ends(
    integrand: Integrand, limits: np.ndarray, wanted: np.ndarray, shift: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the `wanted` ends, and the layers of the integrals from their cuts outward."""
    rows, side = np.nonzero(wanted.T)
    end, inward = limits[side, rows, None], _INWARD[side]
    bounded = np.isfinite(end)
    # Octaves are ordered toward the end.
    scales = np.where(bounded, _nearest(end) * _SCALES[::-1], _FARTHEST * _SCALES)
    distances = scales[..., None] * _NODES
    x = (
        np.where(bounded, end, 0)[..., None]
        + np.where(bounded, inward, -inward)[..., None] * distances
    )
    every_row = np.repeat(rows, x[0].size)
    layers = integrand.exact(every_row, x.ravel()).scaled(shift[every_row])
    octaves = layers.reshape(*layers.shape[:2], *x.shape) @ _WEIGHTS * scales
    terms = octaves.reshape(*octaves.shape[:-1], -1, 2).sum(-1)
    sizes = terms[SIZE] if len(terms) > 1 else np.abs(terms[VALUE])

    beyond, doubt = _sum_beyond(terms[VALUE])
    negligible = sizes[..., -1] <= 1e-17 * sizes.sum(-1)
    decays = sizes[..., -1] < (1 - 1e-4) * sizes[..., -2]
    trusted = decays & np.isfinite(doubt) & ~negligible
    result = np.zeros((4, *beyond.shape))
    result[VALUE] = terms[VALUE].sum(-1) + np.where(trusted, beyond, 0)
    result[SIZE] = sizes.sum(-1) + np.where(trusted, np.abs(beyond), 0)
    # What does not decay may be of any size, however small the part that was seen.
    endless = np.where(negligible, 0, np.where(decays, 1e4, 1e100) * sizes[..., -1])
    result[ERROR:] = np.where(trusted, doubt, endless) + 1e-13 * result[SIZE]
    if len(terms) > 1:
        result[ERROR:] += terms[ERROR:].sum(-1)
    broken = ~np.isfinite(result).all(0)
    result[:, broken] = 0
    result[ERROR, broken] = result[TAIL, broken] = 1e100
    return rows, result


def _nearest(end: np.ndarray) -> np.ndarray:
    return _FIRST * np.maximum(np.spacing(np.abs(end)), 2.0**-240)


def _sum_beyond(terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rest of a series and its error, by Wynn's epsilon algorithm.

    Column 2k is exact for a power law times a polynomial of degree k - 1 in the logarithm,
    which is what derivatives in the exponent give.
    """
    scale = np.abs(terms[..., -1:])
    # Partial sums, less the last of them, so that small terms keep their digits.
    column = -np.cumsum((terms / scale)[..., ::-1], -1)[..., ::-1]
    column = np.concatenate([column, np.zeros_like(scale)], -1)
    previous = np.zeros_like(column)
    best, doubt = np.zeros(terms.shape[:-1]), np.full(terms.shape[:-1], np.inf)
    for order in range(1, 9):
        gaps = np.diff(column, axis=-1)
        previous, column = column, previous[..., 1 : gaps.shape[-1] + 1] + 1 / gaps
        if order % 2 == 0:
            spread = finite_or(4 * np.abs(column[..., -3:] - column[..., -1:]).max(-1), np.inf)
            best, doubt = np.where(spread < doubt, column[..., -1], best), np.minimum(spread, doubt)
    return best * scale[..., 0], doubt * scale[..., 0]
