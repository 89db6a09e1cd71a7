"""Judge a derivative with too many entries to settle one by one.

A random weighted sum of all its entries is one directional derivative of f. If the claim gets that
sum wrong, bisection finds an entry at fault. Only settling that entry refutes the claim.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import Generator

from verify.claim import Point
from verify.domains import leeway
from verify.engine.findings import AGREES, Finding, Outcome
from verify.engine.instance import Instance
from verify.engine.reading import read_quantity
from verify.engine.screen import Screening
from verify.engine.settle import Settler
from verify.evaluate.arithmetic import Floats
from verify.evaluate.balls import to_floats
from verify.evaluate.derivatives import DerivativeSide
from verify.evaluate.functions import Block

Weights = list[np.ndarray]  # of the rows, and of the columns

_GROUPS = 4  # of leaves, each with a direction of its own, so that a large leaf hides no other
_ROUNDING = 1e-6  # of a sum: a gap under this is excused if no entry bears it out
_COARSEST = 1e-4  # of a sum: the widest error bar that may count as agreement
UNPLACED = "the claim disagrees with f along a random direction, but no single entry shows it"


class Sweep:
    """One point of one instance."""

    def __init__(self, instance: Instance, point: Point, seen: Screening, settler: Settler) -> None:
        assert isinstance(instance.expected, DerivativeSide)
        self._instance, self._side, self._point = instance, instance.expected, point
        self._seen, self._settler = seen, settler
        self.exact = True
        self.blur = 0.0  # the widest error bar, in typical entries

    def against_autodiff(self) -> Finding:
        """Settle the entries that are furthest from autodiff, if rounding cannot explain them."""
        seen = self._seen
        assert seen.expected is not None
        finite = np.isfinite(seen.claimed) & np.isfinite(seen.expected)
        if not np.isfinite(seen.expected).all():
            return self.along_directions(by_leaf=True)
        sizes = np.abs(seen.expected)
        ends = np.cumsum([block.size for block in self._side.blocks])[:-1]
        usual = [np.full(part.size, part.mean()) for part in np.split(sizes, ends) if part.size]
        with np.errstate(all="ignore"):
            gaps = np.abs(seen.claimed - seen.expected) / (sizes + np.concatenate(usual) + 1e-300)
        gaps = np.where(finite, np.where(seen.suspicion > 1, gaps, 0), np.inf)
        absolute = np.where(gaps > 1e-9, np.nan_to_num(np.abs(seen.claimed - seen.expected)), 0)
        finding = AGREES
        for entry in dict.fromkeys((int(absolute.argmax()), int(gaps.argmax()))):
            if gaps[entry] <= 1e-9:
                continue
            found = self._settle(entry)
            if found.outcome is Outcome.DIFFERS:
                return found
            if found.outcome is not Outcome.AGREES:
                finding = found
            elif gaps[entry] > _ROUNDING and seen.suspicion[entry] > 1e3:
                # To side with the claim against autodiff, the quotient must tell them apart.
                blurred = found.evidence.expected.values[0].contains(seen.expected[entry].item())
                finding = Finding(Outcome.UNDECIDED, UNPLACED) if blurred else finding
        return finding

    def along_directions(self, *, by_leaf: bool) -> Finding:
        lacking = np.flatnonzero(~np.isfinite(self._seen.claimed))
        if lacking.size:
            found = self._settle(int(lacking[0]))
            return Finding(Outcome.UNDECIDED) if found.outcome is Outcome.AGREES else found
        finding = AGREES
        for weights in self._weights(by_leaf):
            found = self._compare(weights)
            if found.outcome is Outcome.DIFFERS:
                return found
            if found.outcome is not Outcome.AGREES and finding.cause != UNPLACED:
                finding = found
        return finding

    def _compare(self, weights: Weights) -> Finding:
        quantity = partial(self._side.weighted, rows=weights[0], columns=weights[1])
        terms = self._terms(weights)
        size = float(np.linalg.norm(terms))
        reading = read_quantity(self._instance, self._side, quantity, 4, self._point, 0)
        self.exact &= reading.exact
        (ball,), spread = reading.values, float(to_floats(reading.spread)[0])
        if not ball.is_finite():
            return Finding(Outcome.UNDEFINED)
        truth, radius = float(ball.mid()), float(ball.rad())
        size = max(size, abs(truth))
        if spread > _ROUNDING * size and spread > 1e-15:
            return Finding(Outcome.KINK)
        gap = abs(terms.sum() - truth)
        if gap <= 4 * (radius + spread) + 1e-11 * size:
            if radius > _COARSEST * size and radius > 1e-9:
                return Finding(Outcome.UNDECIDED)
            if size:
                self.blur = max(self.blur, 4 * radius * np.count_nonzero(terms) ** 0.5 / size)
            return AGREES
        for step in (2.0**-10, 2.0**-20):
            found = self._settle(self._culprit(weights, step))
            if found.outcome is Outcome.DIFFERS:
                return found
        if found.outcome is not Outcome.AGREES:
            return found
        return AGREES if gap <= _ROUNDING * size else Finding(Outcome.UNDECIDED, UNPLACED)

    def _terms(self, weights: Weights) -> np.ndarray:
        rows, columns = self._side.rows_and_columns
        return (self._seen.claimed * weights[0][rows] * weights[1][columns]).real

    def _culprit(self, weights: Weights, step: float) -> int:
        """Keep the half of the columns, and then of the rows, on which the claim is further out."""
        weights, step = list(weights), step ** (1 / self._side.order)
        for axis in (1, 0):
            while len(live := np.flatnonzero(weights[axis])) > 1:
                first = np.arange(len(weights[axis])) < live[len(live) // 2]
                halves = [list(weights), list(weights)]
                halves[0][axis], halves[1][axis] = weights[axis] * first, weights[axis] * ~first
                weights = max(halves, key=lambda half: self._gap(half, step))
        rows, columns = self._side.rows_and_columns
        return int(((weights[0][rows] != 0) & (weights[1][columns] != 0)).argmax())

    def _gap(self, weights: Weights, step: float) -> float:
        def central(h: float) -> float:
            pair = (
                self._side.weighted(self._point, Floats(self._instance.meter), t, *weights)[0]
                for t in (h, -h)
            )
            return sum(pair) / 2

        slope = central(step) if step < 1e-5 else (4 * central(step / 2) - central(step)) / 3
        return float(np.nan_to_num(abs(slope - self._terms(weights).sum())))

    def _settle(self, entry: int) -> Finding:
        found = self._settler.settle(self._point, np.array([entry]))
        self.exact &= found.exact
        return Finding(found.outcome, found.cause, found)

    def _weights(self, by_leaf: bool) -> Iterator[Weights]:
        rng = self._instance.rng(12, int(self._instance.meter.work))
        rows, columns = (
            [self._random(block, rng) for block in blocks] for blocks in self._side.factors()
        )
        groups = min(len(columns), _GROUPS) if by_leaf else 1
        # Leaves whose claimed derivatives are alike in size go together.
        ends = np.cumsum([len(part) for part in columns])
        leaves = np.searchsorted(ends, self._side.rows_and_columns[1], side="right")
        heft = np.bincount(leaves, np.abs(self._seen.claimed) ** 2, len(columns))
        for group in np.array_split(np.argsort(heft), groups):
            chosen = [part * (i in group) for i, part in enumerate(columns)]
            yield [np.concatenate(rows), np.concatenate(chosen)]

    def _random(self, block: Block, rng: Generator) -> np.ndarray:
        parts = rng.uniform(0.5, 1, (2, block.size)) * rng.choice([-1, 1], (2, block.size))
        weights = parts[0] + 1j * parts[1] if block.dtype.kind == "c" else parts[0]
        if block.path not in self._instance.inputs:
            return weights
        x = self._point[self._instance.names.index(block.path)]
        largest = max(1, *(np.abs(self._point[i]).max() for i in self._side.wrt))
        # Steps are chosen for the largest input, and must not take a positive one through zero.
        scale = leeway(x).ravel() if x.dtype.kind == "f" and (x > 0).all() else np.abs(x).max() or 1
        return weights * scale / largest
