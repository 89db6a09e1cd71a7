"""A claim at fixed sizes: concrete domains, and both sides ready to evaluate."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from verify.claim import Claim, Derivative, Formula, Point
from verify.domains import Complex, Directions, Domain, Real
from verify.engine.limits import LARGE_ENTRIES, LARGE_WORK, MOST_USUAL_WORK, Limits
from verify.engine.points import ORDINARY, Style, draw_point, point_key
from verify.errors import InvalidClaim
from verify.evaluate.arithmetic import Arithmetic, Floats
from verify.evaluate.balls import to_balls
from verify.evaluate.constants import written_numbers
from verify.evaluate.cost import PRODUCTS_A_UNIT
from verify.evaluate.derivatives import DerivativeSide
from verify.evaluate.functions import Block, prepare
from verify.evaluate.program import Program
from verify.evaluate.protocols import Meter
from verify.evaluate.sides import FormulaSide, Side, unflatten
from verify.render.values import describe_sizes, named
from verify.report_data import Value
from verify.shapes import Sizes

_HANDLED_A_UNIT = 40  # entries that are drawn, or compared, in a unit of work
_INPUT_ARRAYS = 2  # all inputs together may be as large as this many arrays at the limit
_QUOTIENT_RUNS = 8  # of a derivative for each point, since settling a large one takes hundreds
_MOST_REMEMBERED = 4096  # entries of a value


class Sides:
    """Formulas traced so far, so that the links of a chain share them."""

    def __init__(self) -> None:
        self._known: dict[tuple[Formula, tuple[Any, ...]], FormulaSide] = {}

    def get(self, formula: Formula, sizes: Sizes, points: Sequence[Point]) -> FormulaSide:
        key = (formula, (*sizes.items(), *(value.shape for value in points[0])))
        if key not in self._known:
            self._known[key] = FormulaSide(formula, sizes, points)
        return self._known[key]

    def keep_only(self, formula: Formula) -> None:
        """Only the trace is kept, so that no link's verdict can depend on another's search."""
        self._known = {key: side for key, side in self._known.items() if key[0] is formula}
        for side in self._known.values():
            side.forget()


class Instance:
    def __init__(self, claim: Claim, sizes: Sizes, meter: Meter, sides: Sides) -> None:
        self.claim, self.sizes, self.meter, self._sides = claim, sizes, meter, sides
        self.inputs = {name: domain.at(sizes) for name, domain in claim.inputs.items()}
        self._limits = Limits(claim, sizes)
        for name, domain in self.inputs.items():
            self._limits.require_room(f"The input {name}", math.prod(domain.shape))
        self.entries = sum(math.prod(domain.shape) for domain in self.inputs.values())
        self.cubic_operations = sum(domain.cubic_operations() for domain in self.inputs.values())
        self._drawing = self.entries / _HANDLED_A_UNIT + self.cubic_operations / PRODUCTS_A_UNIT
        self._limits.require_room_in_all("The inputs", self.entries, _INPUT_ARRAYS)
        self._limits.require_time("Drawing the inputs", self._drawing)
        vector = self._vector()
        self.names = [*self.inputs, *vector]
        self.domains: list[Domain] = [*self.inputs.values(), *vector.values()]

    def rng(self, *purpose: int) -> Generator:
        """Derived from the seed and the sizes alone, so that the order of tests cannot matter."""
        return np.random.default_rng([self.claim.seed % 2**64, *self.sizes.values(), *purpose])

    def draw(self, style: Style, rng: Generator) -> Point:
        landmarks = () if style.ordinary or style.gentle else self.landmarks
        if self.entries > LARGE_ENTRIES:
            self.meter.work += self._drawing
        return draw_point(self.domains, style, rng, landmarks)

    def allows(self, point: Point) -> bool:
        if self.claim.where is None:
            return True
        inputs = [np.array(value) for value in point[: len(self.inputs)]]
        return bool(np.all(self.claim.where(self.sizes, *inputs)))

    def on_edge(self, point: Point) -> bool:
        return any(domain.on_edge(x) for domain, x in zip(self.domains, point, strict=True))

    def named(self, point: Point) -> dict[str, np.ndarray]:
        return dict(zip(self.names, point, strict=True))

    def describe(self, point: Point) -> str:
        """For a message. A claim with no inputs has only its sizes to show."""
        shown = {n: v for n, v in self.named(point).items() if n not in self.claim.hidden}
        return named(shown) or describe_sizes(self.sizes) or "its only point"

    def require_time(self) -> None:
        """Refuse sizes at which a search could not afford the points that a verdict needs."""
        self._limits.require_time("Each point", self._work, MOST_USUAL_WORK)

    @cached_property
    def large(self) -> bool:
        """Whether its arrays are so large that what is optional must be kept short."""
        return self.entries + self._results > LARGE_ENTRIES or self._work > LARGE_WORK

    @property
    def _results(self) -> int:
        return sum(block.size for block in self.expected.blocks)

    @property
    def _work(self) -> float:
        """Of drawing a point and comparing the sides there."""
        many = self.entries + self._results > LARGE_ENTRIES
        runs = sum(
            side.fast.array_work * (_QUOTIENT_RUNS if side.order and many else 1)
            for side in self.written_sides
            if side.fast
        )
        return self._drawing + runs + self._results / _HANDLED_A_UNIT

    @cached_property
    def samples(self) -> list[Point]:
        """Ordinary points, to find out with what a function can be called."""
        return self._samples(self.domains)

    @cached_property
    def expected(self) -> Side:
        wanted = self.claim.expected
        if isinstance(wanted, Formula):
            return self._fits(self._sides.get(wanted, self.sizes, self.samples))
        return self._fits(DerivativeSide(wanted, self.inputs, self.sizes, self.samples))

    @cached_property
    def as_written(self) -> Side:
        return self._fits(self._sides.get(self.claim.claimed, self.sizes, self.samples))

    @cached_property
    def claimed(self) -> Side:
        """The claimed side, as it is compared."""
        if isinstance(self.expected, DerivativeSide) and self.expected.constrained:
            return _AlongDomain(self.as_written, self.expected)
        return self.as_written

    @cached_property
    def same_shape(self) -> bool:
        expected, claimed = self.expected.blocks, self.as_written.blocks
        if [b.shape for b in expected] == [b.shape for b in claimed]:
            return True
        # A list of numbers or of rows stands for one array.
        for one, many in ((expected, claimed), (claimed, expected)):
            listed = all(re.fullmatch(r"(\[\d+\])+", block.path) for block in many)
            if len(one) == 1 and listed and len({block.shape for block in many}) == 1:
                nesting = tuple(int(i) + 1 for i in many[-1].path.strip("[]").split("]["))
                if one[0].shape == nesting + many[0].shape:
                    return True
        if len(expected) == len(claimed):
            return False
        raise InvalidClaim(
            f"{self.claim.claimed.name} returns {_arrays(claimed)}, but the claim is about "
            f"{_arrays(expected)}. Return one for each, in the same order."
        )

    @cached_property
    def landmarks(self) -> list[float]:
        found: set[float] = set()
        for side in self.written_sides:
            if side.fast:
                found.update(v.item() for v in side.fast.real_literals if v.size == 1)
            else:
                found.update(written_numbers(self._formula_of(side).function))
        return sorted(value for value in set(map(abs, found)) if 1e-10 < value < 1e4 and value != 1)

    @cached_property
    def remote_constants(self) -> list[float]:
        """The author's guards and limits, such as 1e-12, where floats alone need not be trusted."""
        found: set[float] = set()
        for side in self.written_sides:
            if side.fast is None or side.fast.branching_loops or side.fast.approximated:
                return []
            # A huge number that nothing is compared with is a mask, and stands for infinity.
            guards = [v for v in side.fast.own_literals if v.size == 1 and abs(v) < 1]
            found.update(abs(v.item()) for v in (*guards, *side.fast.thresholds) if v.size == 1)
        return sorted(value for value in found if 1e-40 < value < 1e-8 or 1e3 < value < 1e13)

    @property
    def written_sides(self) -> tuple[Side, Side]:
        return self.expected, self.as_written

    def floats(self, side: Side, point: Point) -> tuple[np.ndarray | None, Floats]:
        """A side's value in plain floats, with the run that gave it."""
        key = point_key(point)
        if key not in side.remembered:
            run = Floats(self.meter)
            with run.active():
                value = side.value(point, run)
            if value is not None and isinstance(side, DerivativeSide):
                value = side.along_domain(value)
            if value is not None and value.size > _MOST_REMEMBERED:
                self.meter.work += value.size / _HANDLED_A_UNIT
                return value, run
            side.remembered[key] = value, run
        return side.remembered[key]

    def shaped(self, flat: np.ndarray, blocks: list[Block] | None = None) -> Value:
        blocks = blocks or self.expected.blocks
        parts = unflatten(flat, blocks)
        return (
            parts[0] if len(parts) == 1 else {b.path: p for b, p in zip(blocks, parts, strict=True)}
        )

    def _formula_of(self, side: Side) -> Formula:
        wanted = self.claim.expected if side is self.expected else self.claim.claimed
        return wanted.f if isinstance(wanted, Derivative) else wanted

    def _samples(self, domains: Sequence[Domain]) -> list[Point]:
        given = [example for example in self.claim.examples if example.sizes == self.sizes]
        rng = self.rng()
        points = [draw_point(domains, ORDINARY, rng)]
        if given:
            points.insert(0, (*given[0].values.values(), *points[0][len(given[0].values) :]))
        # Code that checks its arguments may well insist on positive ones.
        small = [
            np.asarray(d.coerce(np.abs(x) % 1)) for d, x in zip(domains, points[-1], strict=True)
        ]
        return [point[: len(domains)] for point in (*points, tuple(small))]

    def _vector(self) -> dict[str, Domain]:
        wanted = self.claim.expected
        if not isinstance(wanted, Derivative) or wanted.kind not in ("vjp", "jvp"):
            return {}
        if wanted.kind == "jvp":
            along = {name: self.inputs[name] for name in wanted.wrt}
            return {
                "tangent" + (f" of {name}" if len(along) > 1 else ""): (
                    _free(domain.shape, np.dtype(domain.dtype))
                    if domain.flat
                    else Directions(domain)
                )
                for name, domain in along.items()
            }
        blocks = prepare(wanted.f, self.sizes, self._samples(list(self.inputs.values()))).blocks
        return {f"cotangent{block.path}": _free(block.shape, block.dtype) for block in blocks}

    def _fits(self, side: Side) -> Side:
        self._limits.require_room("The result", sum(block.size for block in side.blocks))
        if side.fast:
            self._limits.require_runnable(side.name, side.fast)
        return side


class _AlongDomain(Side):
    """A claimed derivative, less the part that no change inside the domain can see."""

    def __init__(self, side: Side, derivative: DerivativeSide) -> None:
        super().__init__()
        self._side, self._project = side, derivative.along_domain
        self.name, self.blocks, self.order, self.fast = side.name, side.blocks, 0, side.fast

    def value(self, point: Point, arithmetic: Arithmetic) -> np.ndarray:
        flat = self._side.value(point, arithmetic)
        assert flat is not None
        return self._project(to_balls(flat) if arithmetic.exact else flat)

    def quotient(
        self, point: Point, arithmetic: Arithmetic, step: Any, entries: np.ndarray
    ) -> np.ndarray:
        return self.value(point, arithmetic)[entries]

    def outputs(self, point: Point, arithmetic: Arithmetic) -> np.ndarray:
        return self._side.outputs(point, arithmetic)

    @property
    def plain(self) -> Program | None:
        return self.fast


def _free(shape: tuple[int, ...], dtype: np.dtype) -> Domain:
    domain = Complex() if dtype.kind == "c" else Real()
    domain.shape = shape  # which, unlike a user's, may have an empty axis
    return domain


def _arrays(blocks: list[Block]) -> str:
    if len(blocks) == 1:
        return "one array"
    return f"{len(blocks)} arrays ({', '.join(block.path for block in blocks[:6])})"
