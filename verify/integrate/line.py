"""Adaptive quadrature along a line, for many rows at once."""

from __future__ import annotations

import numpy as np

from verify.integrate.ends import cut_ends, integrate_ends
from verify.integrate.integrand import (
    EPS,
    ERROR,
    SIZE,
    TAIL,
    VALUE,
    Integrand,
    Sample,
    finite_or,
    reduce_by_row,
    sum_by_row,
)
from verify.integrate.landmarks import find_landmarks
from verify.integrate.panels import CHILDREN, NODES, WEIGHTS, Panels, lay_panels, rule_error

_TOLERANCE = 1e-14  # for one panel, relative to the size of its row
_NEGLIGIBLE = 1e-21
_REAL_MASS = 1e-10  # beside this much, a value that is not finite spoils the integral
_REMOTE = 1e12  # trouble this far out is put down to a heavy tail
_MOST_ROUNDS = 64
_MOST_PANELS = 512  # of one row in one round
_MOST_VALUES = 1 << 23  # in one round
_PROBES = np.array([0, 0.4871, 1])


class Line:
    """Integrals between `limits`, shaped (2, rows). Making one finds where their mass lies."""

    def __init__(self, integrand: Integrand, limits: np.ndarray, modes: np.ndarray) -> None:
        self._integrand, self._limits, self._count = integrand, limits, limits.shape[1]
        landmarks = find_landmarks(integrand, limits[0], limits[1], modes)
        self._cuts = cut_ends(integrand, limits)
        self._panels = panels = lay_panels(limits, self._cuts, landmarks.rows, landmarks.places)

        x, slope = panels.nodes(_PROBES)
        rows = np.repeat(panels.rows, len(_PROBES))
        sample = integrand.rough(rows, x.ravel())
        masses = finite_or(sample.log_weight + np.log(slope.ravel()), -np.inf)
        self._top = self._largest(masses, rows, -np.inf)
        self._shift = finite_or(self._top, 0)
        self._probes = self._on_panels(sample, rows, slope)[0]
        self._magnitudes = finite_or(np.abs(self._probes), 0)
        # The median of three, since one probe may sit on a spike that holds no mass.
        typical = np.sort(self._magnitudes, -1)[..., 1]
        self._scale = self._largest(typical, panels.rows, 0)

    def rough(self) -> Sample:
        """The order of magnitude of each integral."""
        sizes = self._sum(self._magnitudes.max(-1, initial=0), self._panels.rows)
        return Sample(self._shift, np.where(self._all_undefined(), np.nan, sizes)[None])

    def integrate(self) -> Sample:
        panels = self._panels
        matters = self._magnitudes > _NEGLIGIBLE * self._scale[:, panels.rows, None]
        total = self._ends(matters.any(0))
        # There is no use in refining what diverges. Weights that large have overflowed on the way.
        rough = self.rough().layers[VALUE]
        hopeless = (total[TAIL] > 1e3 * rough).any(0) | (self._shift > 1e15)
        total[SIZE:, :, hopeless] = 1 + finite_or(rough[:, hopeless], 0)
        holes = self._holes_between_probes()
        self._refine(panels[matters.any((0, 2)) & ~hopeless[panels.rows]], total, holes)

        total[ERROR] += total[SIZE] * np.minimum(EPS * (4 + np.abs(self._shift)), 0.5)
        total[ERROR] += holes.sum(0)
        total[TAIL] += holes[1]
        undefined = (holes[0] > _REAL_MASS * total[SIZE]) | self._all_undefined()
        total[VALUE, undefined] = np.nan
        return Sample(self._shift, total)

    def _refine(self, panels: Panels, total: np.ndarray, holes: np.ndarray) -> None:
        """Split panels until each is accurate or cannot be bettered, and add them to `total`."""
        parents = None
        lost = np.zeros_like(total[SIZE])
        for depth in range(_MOST_ROUNDS):
            if not panels.rows.size:
                break
            x, slope = panels.nodes(NODES)
            rows = np.repeat(panels.rows, len(NODES))
            values = self._on_panels(self._integrand.exact(rows, x.ravel()), rows, slope)
            exposed = None
            if not np.isfinite(values.sum()):
                exposed = self._exposure(values[VALUE]) * float(CHILDREN) ** depth
                values = np.where(np.isfinite(values[VALUE]), finite_or(values, 1e100), 0)
            parts = np.zeros((4, *values.shape[1:3]))
            parts[: len(values)] = values @ WEIGHTS
            if len(values) == 1:
                parts[SIZE] = np.abs(values[VALUE]) @ WEIGHTS
            error = rule_error(values[VALUE])
            size = total[SIZE] + self._sum(parts[SIZE], panels.rows)
            if depth == 1 and (self._sum(error, panels.rows) > 1e-3 * size).any():
                lost = self._lost_to_rounding(panels, values[VALUE])

            rounding = 2 * EPS * np.abs(self._shift[panels.rows]) * parts[SIZE] + parts[ERROR]
            wanting = error > _TOLERANCE * (size + lost / EPS)[:, panels.rows] + rounding
            # No splitting mends the error of inner integrals.
            inherited = total[ERROR] + self._sum(parts[ERROR], panels.rows)
            wanting &= (inherited < 1e-3 * size)[:, panels.rows]
            if parents is not None:
                wanting &= ~_is_noise(error, parts[SIZE], parents)
            split = wanting.any(0) & panels.divisible() & self._affordable(panels, values, depth)
            # Nodes are rounded to floats, which matters to a panel that is narrow for its place.
            blur = EPS / 8 * np.abs(panels.start) / (panels.stop - panels.start)
            parts[ERROR] += error + blur * parts[SIZE]
            remote = np.abs(panels.start - panels.origin) > _REMOTE
            parts[TAIL] = np.where(remote, parts[ERROR], parts[TAIL])
            total += self._sum(parts * ~split, panels.rows)
            if exposed is not None:
                holes += self._sum(np.where(split, 0, exposed), panels.rows)
            panels, parents = panels[split].split(), error[:, split]
        total[ERROR] += lost
        total[SIZE] += lost / EPS

    def _affordable(self, panels: Panels, values: np.ndarray, depth: int) -> np.ndarray:
        spent = self._integrand.exhausted() or values.size > _MOST_VALUES
        crowded = np.bincount(panels.rows)[panels.rows] > _MOST_PANELS
        return ~(crowded | spent | (depth == _MOST_ROUNDS - 1))

    def _lost_to_rounding(self, panels: Panels, values: np.ndarray) -> np.ndarray:
        """The rounding error of components that cancel to nothing else, and zero for the rest."""
        x, slope = panels.nodes(NODES)
        rows = np.repeat(panels.rows, len(NODES))
        sample = self._integrand.shaken(rows, x.ravel())
        if sample is None:
            return np.zeros((len(values), self._count))
        change = finite_or(self._on_panels(sample, rows, slope)[VALUE] - values, 0)
        noise, size = self._sum(np.abs([change, values]) @ WEIGHTS, panels.rows)
        return np.where(noise > size / 2, noise, 0)

    def _ends(self, matters: np.ndarray) -> np.ndarray:
        """The layers of what lies beyond the cuts."""
        panels = self._panels
        wanted = np.zeros(self._limits.shape, bool)
        for side, edges in enumerate((panels.start, panels.stop)):
            outermost = (edges == self._cuts[side, panels.rows]) & matters[:, -side]
            wanted[side, panels.rows[outermost]] = True
        wanted &= self._cuts != self._limits
        if not wanted.any():
            return np.zeros((4, *self._scale.shape))
        rows, layers = integrate_ends(self._integrand, self._limits, wanted, self._shift)
        return self._sum(layers, rows)

    def _holes_between_probes(self) -> np.ndarray:
        """The mass beside NaN, and beside infinity, where panels meet or are too small to tell."""
        probes, panels = self._probes, self._panels
        if np.isfinite(probes.sum()):
            return np.zeros((2, *self._scale.shape))
        x, slope = panels.nodes(_PROBES)
        rows, x = np.repeat(panels.rows, len(_PROBES)), x.ravel()
        heights = (probes / slope).reshape(len(probes), -1)
        # A hole takes the mass that the height beside it would have had, had it gone on a while.
        extent = self._sum(~np.isfinite(probes[..., 1]) * (panels.stop - panels.start), panels.rows)
        room = np.minimum(np.abs(self._limits[:, rows] - x).min(0), np.maximum(np.abs(x), 1))
        span = np.minimum(extent[:, rows], room)[:, 1:]
        close = (rows[:-1] == rows[1:]) & (np.diff(x) < 1e-3 * span)
        exposed = self._exposure(np.stack([heights[:, :-1], heights[:, 1:]], -1))
        holes = self._sum(np.where(close, exposed * span, 0), rows[1:])
        if self._integrand.weighted:
            holes[0] += self._sum((np.isnan(probes) * self._magnitudes[0])[..., 1], panels.rows)
        return holes

    @staticmethod
    def _exposure(values: np.ndarray) -> np.ndarray:
        """The largest value next to a NaN, and next to an infinity, along the last axis."""
        sizes = finite_or(np.abs(values), 0)
        holes = np.stack([np.isnan(values), np.isinf(values)])
        return (holes[..., 1:] * sizes[..., :-1] + holes[..., :-1] * sizes[..., 1:]).max(-1)

    def _all_undefined(self) -> np.ndarray:
        """Components with no mass, which are not simply zero with 0 * inf in their tails."""
        rows = self._panels.rows
        finite = self._largest(np.isfinite(self._probes).mean(-1), rows, 0)
        if self._integrand.weighted:
            broken = self._largest(np.isnan(self._probes[0]).mean(-1), rows, 0) > 0
            return (finite == 0) | (broken & (self._top == -np.inf))
        return finite == 0

    def _on_panels(self, sample: Sample, rows: np.ndarray, slope: np.ndarray) -> np.ndarray:
        layers = sample.scaled(self._shift[rows])
        return layers.reshape(*layers.shape[:2], *slope.shape) * slope

    def _sum(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return sum_by_row(values, rows, self._count)

    def _largest(self, values: np.ndarray, rows: np.ndarray, empty: float) -> np.ndarray:
        return reduce_by_row(np.maximum, values, rows, self._count, empty)


def _is_noise(error: np.ndarray, size: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """Splitting leaves a kink in one child and shrinks a smooth error, but shares noise out."""
    families = error.reshape(*parents.shape, CHILDREN)
    shared = (families > parents[..., None] / (8 * CHILDREN)).sum(-1) >= CHILDREN - 1
    return np.repeat(shared, CHILDREN, -1) & (error < 1e-7 * size)
