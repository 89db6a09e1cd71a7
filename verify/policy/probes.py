"""Quick comparisons in floats, which spare most full checks that would fail."""

from __future__ import annotations

import math
from contextlib import suppress

import numpy as np

from verify.errors import InvalidClaim
from verify.evaluate.notices import Unconverged
from verify.evaluate.protocols import Meter
from verify.policy.memory import remembered
from verify.terms import slopes
from verify.terms.graph import Term
from verify.terms.links import Link
from verify.terms.relations import LOOSE
from verify.worlds.claims import (
    along_domain,
    claim_of,
    is_large,
    quick_frame,
    quick_value,
    traced_value,
)
from verify.worlds.frames import Frame
from verify.worlds.inputs import identifier
from verify.worlds.limits import asymptotics_of
from verify.worlds.rules import evaluate

MOST_WORK = 600_000  # characters read and terms evaluated, so that a slow machine does the same
_TROUBLE = (InvalidClaim, Unconverged, ArithmeticError, ValueError, TypeError)
_REDRAWS = 6  # since a sign or an indicator may stay the same by chance
_MOST_MOVES = 16
_WORK_FOR_A_GLANCE = 10_000  # past which a full check is as quick
# What a large link is charged, so that its search takes a second or two and one full check.
_WORK_A_TRACE = 4000
_WORK_A_UNIT = 0.5  # of the engine's work
_ENTRIES_A_WORK = 50  # of a value, which is compared several ways


def plainly_fails(link: Link, seed: int) -> bool:
    """Whether the sides of an equation are finite and far apart at one ordinary point."""
    if not _equates_values(link) or asymptotics_of(link):
        return False
    if max(map(slopes.order, link.compared)) > 2:  # its differences would be lost to rounding
        return False
    return remembered(("probe", seed), link, lambda: _is_far_apart(link, seed))


def has_values(link: Link, seed: int) -> bool:
    """Not if ordinary points show none. Agreement at a few special ones is then no proof."""
    if not _equates_values(link):
        return True
    with suppress(*_TROUBLE):
        probes = Probes(link, seed, _WORK_FOR_A_GLANCE)
        probes.move_to_a_value(0)
        return bool(np.isfinite(probes.values()[0]).any())
    return True


def _equates_values(link: Link) -> bool:
    return link.sign == "=" and not (link.maximise or link.attained_in or link.where)


def sides_equal_to(number: float, link: Link, seed: int) -> list[bool]:
    """Which of the two have that value at an ordinary point, if that is quickly seen."""
    with suppress(*_TROUBLE):
        values = Probes(link, seed, _WORK_FOR_A_GLANCE).values()
        return [bool(np.allclose(value, number, atol=1e-9)) for value in values]
    return [False, False]


def ignores(link: Link, term: Term, seed: int) -> bool:
    """Whether both sides stay as they are when this input changes, if that is quickly seen."""
    return all(sides_that_ignore(link, term, seed))


def sides_that_ignore(link: Link, term: Term, seed: int) -> list[bool]:
    with suppress(*_TROUBLE):
        probes = Probes(link, seed, _WORK_FOR_A_GLANCE)
        first, stay = probes.values(), [True, True]
        for _ in range(_REDRAWS):
            pairs = zip(first, probes.redrawn(term), stay, strict=True)
            stay = [so_far and _close(a, b) for a, b, so_far in pairs]
            if not any(stay):
                break
        return stay
    return [False, False]


def _is_far_apart(link: Link, seed: int) -> bool:
    with suppress(*_TROUBLE):
        left, right = Probes(link, seed, _WORK_FOR_A_GLANCE).values()
        if change := along_domain(link):
            left, right = change(left), change(right)
        is_finite = np.isfinite(left).all() and np.isfinite(right).all()
        return bool(is_finite) and not np.allclose(left, right, 1e-2, 1e-3)
    return False


class Probes:
    """A quick comparison in floats, at one ordinary point."""

    def __init__(self, link: Link, seed: int, most_work: int = MOST_WORK) -> None:
        self.work, self.most_work, self.proportional = 0, most_work, False
        self._link, self._left = link, dict[tuple[object, ...], np.ndarray]()
        claim, self._rng = claim_of(link, seed), np.random.default_rng(seed % 2**32)
        self._domains = claim.inputs
        # The dimension of an integral, which stops at 2, stays at 1.
        self._sizes = {
            name: low if high == 2 else min(max(2 + i % 2, low), high)
            for i, (name, (low, high)) in enumerate(claim.sizes.items())
        }
        if not claim.exists_at(self._sizes):
            self._sizes = {
                name: min(max(3, low), high) for name, (low, high) in claim.sizes.items()
            }
        self.large = is_large(link, self._sizes)
        self._point = {name: self._draw(name) for name in claim.inputs}
        self._shapes = self._shapes_in(link)

    def _shapes_in(self, link: Link) -> dict[str, tuple[int, ...]]:
        frame = quick_frame(link, self._sizes, [0] * len(link.inputs))
        return {term.label: frame.shape(term) for term in link.inputs}

    def redrawn(self, term: Term) -> list[np.ndarray]:
        """The values, once this input is drawn anew."""
        self._point[term.label] = self._draw(term.label)
        return self.values()

    def move_to_a_value(self, side: int) -> None:
        """To a point where that side has one. A guessed domain often takes in log(-1)."""
        sides = (0, 1) if self._link.sign in LOOSE else (side,)
        for _ in range(0 if self.large else _MOST_MOVES):
            with suppress(*_TROUBLE):
                point = [self._point[term.label] for term in self._link.inputs]
                if all(np.isfinite(self._value(self._link, s, point)).all() for s in sides):
                    return
            self._point = {name: self._draw(name) for name in self._point}

    def _draw(self, name: str) -> np.ndarray:
        return np.asarray(self._domains[name].at(self._sizes).draw(self._rng))

    def values(self) -> list[np.ndarray]:
        point = [self._point[term.label] for term in self._link.inputs]
        return [self._value(self._link, side, point) for side in (0, 1)]

    def agree(self, link: Link, edited: int) -> bool:
        """`link` is the probed one, with the side numbered `edited` changed."""
        labels = [term.label for term in link.inputs]
        known = (
            set(labels) <= self._point.keys()
            and {identifier(n) for n in link.sizes} <= self._sizes.keys()
        )
        indices = {index.label for index in self._link.indices}
        if not known or any(index.label not in indices for index in link.indices):
            return False
        point = [self._point[label] for label in labels]
        # An edit can tie two sizes, and the point then has arrays of other shapes.
        if not self._shapes_in(link).items() <= self._shapes.items():
            return False
        try:
            if link.maximise:
                return self._same_peak(link, point)
            right = self._value(link, edited, point)
            key = (*(index.label for index in link.indices), right.shape)
            if key not in self._left or link.sign in LOOSE:  # which compares the gap with itself
                self._left[key] = self._value(link, 1 - edited, point)
        except (InvalidClaim, ArithmeticError, np.linalg.LinAlgError):
            return False
        left = self._left[key]
        if left.shape != right.shape:
            return False
        pairs = [(left, right)]
        if change := along_domain(link):
            pairs.append((change(left), change(right)))
        with np.errstate(all="ignore"):
            ratios = (left / right)[np.abs(left) > 1e-6]
            self.proportional = (
                ratios.size > 1
                and _close(ratios, ratios.flat[0])
                and bool(np.isfinite(ratios).all())
            )
            return any(_close(a, b) for a, b in pairs)

    def _value(self, link: Link, side: int, point: list[np.ndarray]) -> np.ndarray:
        if not self.large:
            return quick_value(link, link.compared[side], self._sizes, point, self._counted)
        meter = Meter()
        self.work += _WORK_A_TRACE
        value = traced_value(link, link.compared[side], self._sizes, point, meter)
        self.work += int(_WORK_A_UNIT * meter.work) + value.size // _ENTRIES_A_WORK
        return value

    def _counted(self, frame: Frame, term: Term) -> object:
        self.work += 1
        if self.work > self.most_work:
            raise InvalidClaim("the search for a repair has spent its budget")
        return evaluate(frame, term)

    def _same_peak(self, link: Link, point: list[np.ndarray]) -> bool:
        """Objectives with the same maximisers are, as a rule, linear functions of one another."""
        moved = [
            [
                x * scale if term in link.maximise else x
                for term, x in zip(link.inputs, point, strict=True)
            ]
            for scale in (1, 0.5, 0.8)
        ]
        if () not in self._left:
            self._left[()] = np.diff([self._value(link, 0, at) for at in moved])
        left, right = self._left[()], np.diff([self._value(link, 1, at) for at in moved])
        with np.errstate(all="ignore"):
            return _close(left[0] / right[0], left[1] / right[1]) and bool(left[0] * right[0] > 0)


def _close(a: np.ndarray, b: np.ndarray) -> bool:
    scale = np.abs(a).max(initial=1.0)
    return math.isfinite(scale) and bool(np.allclose(a, b, rtol=1e-4, atol=1e-6 * scale))
