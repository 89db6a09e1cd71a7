"""Panels: the pieces of a line that one Gauss-Lobatto rule each is applied to."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre

from verify.integrate.integrand import EPS

# The rule includes its ends. An open one is blind to a jump beyond its outermost node.
_COUNT = 24
_ROOTS = np.concatenate([[-1], legendre.Legendre.basis(_COUNT - 1).deriv().roots().real, [1]])
NODES = (_ROOTS + 1) / 2
_TO_LEGENDRE = np.linalg.inv(legendre.legvander(_ROOTS, _COUNT - 1))
WEIGHTS = _TO_LEGENDRE[0]
_SPECTRUM = _TO_LEGENDRE[[-12, -11, -10, -3, -2, -1]].T / 3

# Uneven, so that no cut falls on a round number, where a formula may be 0/0.
_CUTS = np.array([0, 0.23719, 0.49133, 0.75871, 1])
CHILDREN = len(_CUTS) - 1

_OUTWARD = 2.0 ** np.array([0, 2, 4, 6, 9, 14, 24, 40, 70, 120])
_INWARD = 2.0 ** -np.array([3, 11, 24, 44, 70, 110, 160])


@dataclass(frozen=True)
class Panels:
    """Sorted by row, then by place. One that spans many scales is uniform in log |x - origin|."""

    rows: np.ndarray
    start: np.ndarray
    stop: np.ndarray
    origin: np.ndarray

    def __getitem__(self, chosen: np.ndarray) -> Panels:
        return Panels(self.rows[chosen], self.start[chosen], self.stop[chosen], self.origin[chosen])

    def nodes(self, fractions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Points at fractions from 0 to 1 of each panel, and dx / d fraction there."""
        x, slope = self._map(fractions)
        # The ends step just inside, to be on this panel's side of a jump.
        for column, end, inward in ((0, self.start, 1), (-1, self.stop, -1)):
            step = 2 * EPS * np.maximum(np.abs(end), slope[:, column] / 16)
            x[:, column] = end + inward * np.minimum(step, (self.stop - self.start) / 2)
        return x, slope

    def split(self) -> Panels:
        cuts = self._map(_CUTS)[0]
        cuts[:, 0], cuts[:, -1] = self.start, self.stop
        rows, origin = np.repeat(self.rows, CHILDREN), np.repeat(self.origin, CHILDREN)
        return Panels(rows, cuts[:, :-1].ravel(), cuts[:, 1:].ravel(), origin)

    def divisible(self) -> np.ndarray:
        return self.stop - self.start > 32 * EPS * np.abs(self.start)

    def _map(self, fractions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        width = (self.stop - self.start)[:, None]
        x = self.start[:, None] + width * fractions
        slope = np.repeat(width, len(fractions), 1)
        growth = np.log((self.stop - self.origin) / (self.start - self.origin))
        wide = np.flatnonzero(np.isfinite(growth) & (np.abs(growth) > 1.5))
        if wide.size:
            growth, origin = growth[wide, None], self.origin[wide, None]
            distance = (self.start[wide, None] - origin) * np.exp(growth * fractions)
            x[wide], slope[wide] = origin + distance, distance * growth
        return x, slope


def lay_panels(
    limits: np.ndarray, cuts: np.ndarray, rows: np.ndarray, places: np.ndarray
) -> Panels:
    """Cover each row between its `cuts`, breaking at `places` and at a fixed ladder of scales.

    `limits` are the true ends and `cuts` finite ones at or inside them, both shaped (2, rows).
    """
    low, high = limits[..., None]
    straddles = (low < 0) & (high > 0)
    unit = np.minimum(high - low, 8)
    ladder = [cuts.T, (low + high) / 2]
    if straddles.any():
        ladder.append(np.where(straddles, np.concatenate([-_OUTWARD, [0], _OUTWARD]), np.nan))
    for end, inward in ((low, 1), (high, -1)):
        if np.isfinite(end).any():
            outward = np.broadcast_to(_OUTWARD[1:], (len(end), len(_OUTWARD) - 1))
            distances = np.hstack([unit * _INWARD, outward])
            reach = np.where(straddles, np.abs(end), (high - low) / 2)
            useful = (distances < reach) & (distances > 64 * EPS * np.abs(end))
            ladder.append(np.where(useful, end + inward * distances, np.nan))
    fixed = np.hstack(ladder)
    rows = np.concatenate([np.repeat(np.arange(len(fixed)), fixed.shape[1]), rows])
    places = np.concatenate([fixed.ravel(), places])
    inside = (cuts[0, rows] <= places) & (places <= cuts[1, rows])
    rows, places = rows[inside], places[inside]
    order = np.lexsort((places, rows))
    rows, places = rows[order], places[order]

    start, stop = places[:-1], places[1:]
    real = (rows[:-1] == rows[1:]) & (stop - start > 4 * EPS * np.abs(start))
    rows, start, stop = rows[1:][real], start[real], stop[real]
    origins = np.vstack([limits, np.where(straddles[:, 0], 0, np.inf)])[:, rows]
    nearest = np.minimum(np.abs(origins - start), np.abs(origins - stop)).argmin(0)
    return Panels(rows, start, stop, origins[nearest, np.arange(len(rows))])


def rule_error(values: np.ndarray) -> np.ndarray:
    """The error of the rule on values at `NODES`, from how their Legendre series decays."""
    spectrum = np.abs(values.reshape(-1, _COUNT) @ _SPECTRUM).T.reshape(6, *values.shape[:-1])
    middle, last = spectrum[:3].sum(0), spectrum[3:].sum(0)
    # The rule is exact to twice the degree that the nodes show, so a series that is falling
    # fast has fallen much further by then. That of a kink or a jump hardly falls.
    return last * np.fmin(1, 10 * last / middle)
