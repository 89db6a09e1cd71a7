"""Finding the modes, kinks and jumps of an integrand, so that panels can break there."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from verify.integrate.integrand import EPS, Integrand, Signs, finite_or

_FAR = np.array([17.0, 21, 26, 32, 40, 52, 70, 100, 140, 199])
_DISTANCES = {
    thorough: 2.0 ** np.concatenate([-_FAR[::-1], np.arange(-reach, 14, step) + 0.03, _FAR])
    for thorough, reach, step in ((True, 14, 1 / 6), (False, 8, 1))
}
_MOST_PER_SIGNAL = 24
_DROP = 2.0  # a mode is resolved once three samples lie within this of its top
_ZOOM = np.linspace(0, 1, 34)
_LADDER = np.array([3, 9, 40, *8.0 ** np.arange(3, 12)])  # breaks around a mode, in its widths
_AROUND_SECANT = np.array([-3e-2, -1e-3, -1e-6, -1e-11, 0, 1e-11, 1e-6, 1e-3, 3e-2])
_SECTIONS = np.linspace(0, 1, 9)


@dataclass(frozen=True)
class Landmarks:
    rows: np.ndarray
    places: np.ndarray
    profile: Signs  # for each row, the extremes of the signals: the signs of an outer integral


def find_landmarks(
    integrand: Integrand, low: np.ndarray, high: np.ndarray, modes: np.ndarray
) -> Landmarks:
    """Scan each row from `low` to `high`. `modes`, shaped (rows, any), are the user's hints."""
    x = _scan_points(low, high, modes, integrand.thorough)
    absent = np.isnan(x)
    every_row = np.repeat(np.arange(len(x)), x.shape[1])
    signs = integrand.signs(every_row, np.where(absent, x[:, :1], x).ravel())
    heights = np.where(absent, -np.inf, finite_or(signs.heights, -np.inf).reshape(-1, *x.shape))
    switches = np.where(absent, np.nan, signs.switches.reshape(-1, *x.shape))

    tops = heights.max(-1)
    extremes = np.stack([np.fmin.reduce(switches, -1), np.fmax.reduce(switches, -1)])
    found = [
        (np.repeat(np.arange(len(x)), modes.shape[1]), modes.ravel()),
        *_peaks(integrand, x, heights, tops),
        *_roots(integrand, x, switches, extremes),
    ]
    rows, places = map(np.concatenate, zip(*found, strict=True))
    return Landmarks(rows, places, Signs(tops, extremes.reshape(-1, len(x))))


def _scan_points(
    low: np.ndarray, high: np.ndarray, modes: np.ndarray, thorough: bool
) -> np.ndarray:
    """Sorted points in each row, geometric toward zero and the ends, and padded with NaN."""
    distances = _DISTANCES[thorough]
    low, high = low[:, None], high[:, None]
    count = 128 if thorough else 16
    spacing = (high - low) / count
    straddles = (low < 0) & (high > 0)
    parts = [modes]
    if np.isfinite(spacing).any():
        parts.append(low + spacing * (np.arange(count) + 0.47))
    if straddles.any():
        both = np.concatenate([-distances, [0], distances])
        parts.append(np.where(straddles & (np.abs(both) < spacing), both, np.nan))
    for end, inward in ((low, 1), (high, -1)):
        if np.isfinite(end).any():
            reach = np.minimum(spacing / 3, np.where(straddles, np.abs(end) / 2, np.inf))
            useful = (distances < reach) & (distances > 64 * EPS * np.abs(end))
            parts.append(np.where(useful, end + inward * distances, np.nan))
    x = np.concatenate(parts, 1)
    x = np.sort(np.where((low < x) & (x < high), x, np.nan), 1)
    return x[:, : max(3, np.isfinite(x).sum(1).max())]


def _peaks(
    integrand: Integrand, x: np.ndarray, heights: np.ndarray, tops: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    """A break at each local maximum, and a ladder of them around a sharp one. Raises `tops`."""
    left, middle, right = heights[..., :-2], heights[..., 1:-1], heights[..., 2:]
    prominent = middle - np.minimum(left, right) > 1e-9 * (1 + np.abs(middle))
    is_peak = (middle > left) & (middle >= right) & prominent & np.isfinite(x[:, 2:])
    signal, rows, index = _best_few(is_peak, middle)
    best = middle[signal, rows, index]
    sharp = best - np.minimum(left[signal, rows, index], right[signal, rows, index]) > _DROP
    # A broad maximum of a single term is no news if the scan shows the whole to be smooth.
    broad = ~sharp & (signal < 2)
    found = [(rows[broad], x[rows, index + 1][broad])]

    signal, rows, index, best = signal[sharp], rows[sharp], index[sharp], best[sharp]
    start, centre, stop = (x[rows, index + k] for k in range(3))
    reach = stop - start
    while rows.size:
        each = np.arange(len(rows))
        # The best point so far stays among the samples, lest a mode narrower than them be lost.
        grid = start[:, None] + (stop - start)[:, None] * _ZOOM
        nearest = np.abs(grid[:, 1:-1] - centre[:, None]).argmin(1) + 1
        grid[each, nearest] = centre
        signs = integrand.signs(np.repeat(rows, len(_ZOOM)), grid.ravel())
        values = finite_or(signs.heights.reshape(-1, *grid.shape)[signal, each], -np.inf)
        top = values[:, 1:-1].argmax(1) + 1
        best, spacing = values[each, top], (stop - start) * _ZOOM[1]
        start, centre, stop = (grid[each, top + k] for k in (-1, 0, 1))
        near = (values >= (best - _DROP - 1e-9 * np.abs(best))[:, None]).sum(1)
        done = (near >= 3) | ~(spacing > 4 * EPS * np.abs(centre) + 1e-70)
        if done.any():
            np.maximum.at(tops, (signal[done], rows[done]), best[done])
            rungs = (spacing * near / 4)[done, None] * _LADDER
            rungs[rungs > 2 * reach[done, None]] = np.nan
            ladder = centre[done, None] + np.hstack([-rungs, np.zeros((len(rungs), 1)), rungs])
            found.append((np.repeat(rows[done], ladder.shape[1]), ladder.ravel()))
            state = (signal, rows, start, centre, stop, reach)
            signal, rows, start, centre, stop, reach = (part[~done] for part in state)
    return found


def _roots(
    integrand: Integrand, x: np.ndarray, switches: np.ndarray, extremes: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Where the switches change sign, to the last bit. Widens `extremes`."""
    if not len(switches):
        return []
    before, after = switches[..., :-1], switches[..., 1:]
    crosses = (np.sign(before) != np.sign(after)) & np.isfinite(before - after)
    signal, rows, index = _best_few(crosses, np.broadcast_to(-np.abs(x[:, 1:]), crosses.shape))
    ends = np.stack([x[rows, index], x[rows, index + 1]])
    values = np.stack([before[signal, rows, index], after[signal, rows, index]])
    brackets = [(signal, rows, ends, values), *_dips(integrand, x, switches, extremes)]
    signal, rows, ends, values = (np.concatenate(p, -1) for p in zip(*brackets, strict=True))

    found = []
    for remaining in reversed(range(24)):
        width = ends[1] - ends[0]
        secant = ends[0] + width * finite_or(values[0] / (values[0] - values[1]), 0.5)
        secant = np.where(values[1] == 0, ends[1], secant)
        done = (values == 0).any(0) | (width <= 2 * EPS * np.abs(secant)) | (not remaining)
        found.append((rows[done], secant[done]))
        if done.all():
            break
        state = (signal, rows, ends, values, width, secant)
        signal, rows, ends, values, width, secant = (part[..., ~done] for part in state)
        guesses = [
            secant[:, None] + width[:, None] * _AROUND_SECANT,
            secant[:, None] * (1 + EPS * np.array([-1, 1])),
            ends[0][:, None] + width[:, None] * _SECTIONS,
        ]
        grid = np.sort(np.clip(np.hstack(guesses), *ends[..., None]), 1)
        each = np.arange(len(rows))
        signs = integrand.signs(np.repeat(rows, grid.shape[1]), grid.ravel())
        seen = signs.switches.reshape(-1, *grid.shape)[signal, each]
        changed = np.sign(seen[:, 1:]) != np.sign(values[0])[:, None]
        changed[:, -1] = True
        pair = changed.argmax(1) + np.arange(2)[:, None]
        ends, values = grid[each, pair], seen[each, pair]
    return found


def _dips(
    integrand: Integrand, x: np.ndarray, switches: np.ndarray, extremes: np.ndarray
) -> list[tuple[np.ndarray, ...]]:
    """Brackets for two roots between the same scan points, as (x - c)**2 < r**2 has."""
    gaps = np.abs(switches)
    left, middle, right = gaps[..., :-2], gaps[..., 1:-1], gaps[..., 2:]
    one_sign = (switches[..., :-2] * switches[..., 1:-1] > 0) & (
        switches[..., 2:] * switches[..., 1:-1] > 0
    )
    dips = one_sign & (middle < left * (1 - 1e-9)) & (middle <= right)
    signal, rows, index = _best_few(dips, -middle)
    if not rows.size:
        return []
    three = index + np.arange(3)[:, None]
    places, values = x[rows, three], switches[signal, rows, three]
    slopes = np.diff(values, axis=0) / np.diff(places, axis=0)
    middles = (places[:-1] + places[1:]) / 2
    vertex = middles[0] + (middles[1] - middles[0]) * slopes[0] / (slopes[0] - slopes[1])
    vertex = np.where(np.isfinite(vertex), vertex, places[1])
    depth = integrand.signs(rows, vertex).switches[signal, np.arange(len(rows))]
    np.fmin.at(extremes[0], (signal, rows), depth)
    np.fmax.at(extremes[1], (signal, rows), depth)
    crossed = depth * values[1] < 0
    halves = (
        (signal, rows, np.stack([places[0], vertex]), np.stack([values[0], depth])),
        (signal, rows, np.stack([vertex, places[2]]), np.stack([depth, values[2]])),
    )
    return [tuple(part[..., crossed] for part in half) for half in halves]


def _best_few(chosen: np.ndarray, merit: np.ndarray) -> tuple[np.ndarray, ...]:
    """The indices of `chosen`, thinned by merit: what oscillates has no end of landmarks."""
    if chosen.sum(-1).max(initial=0) > _MOST_PER_SIGNAL:
        rank = np.argsort(np.argsort(np.where(chosen, -merit, np.inf), -1), -1)
        chosen = chosen & (rank < _MOST_PER_SIGNAL)
    return np.nonzero(chosen)
