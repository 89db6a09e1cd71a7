"""A link as a claim for the engine."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np

from verify import domains
from verify.claim import Asymptotics, Claim, Formula, Order
from verify.context.sizes import Unifier
from verify.conventions.phrases import Trait
from verify.engine.limits import MOST_USUAL_WORK, Limits
from verify.errors import InvalidClaim
from verify.evaluate.arithmetic import Floats
from verify.evaluate.program import Program
from verify.evaluate.protocols import Meter
from verify.evaluate.xla import float64_scope
from verify.shapes import Sizes
from verify.syntax.printing import latex
from verify.terms import slopes
from verify.terms.graph import Term
from verify.terms.links import Link
from verify.terms.operations import Across, Bound, Entry, Slope, Weights
from verify.worlds.backends import JAX, NUMPY, Backend
from verify.worlds.frames import Frame, Rule
from verify.worlds.inputs import domain_of, identifier
from verify.worlds.limits import asymptotics_of, staged
from verify.worlds.rules import evaluate

Change = Callable[[Any], Any]
_MANY_TERMS = 30
_ORDERS = dict.fromkeys(("<", r"\le", r"\prec", r"\preceq"), Order.AT_MOST)
_ORDERS |= dict.fromkeys((">", r"\ge", r"\succ", r"\succeq"), Order.AT_LEAST)
_LONGEST_NAME = 69  # of a side, in a message
_LONGEST_QUICK = 32  # axis or range, past which loops in Python are no longer quick
_MOST_QUICK_ENTRIES = 2000
_MOST_QUICK_SUMS = 3
# The search for a maximiser can stay inside these.
_CLIMBED = domains.Real | domains.Positive | domains.Interval | domains.Simplex | domains.Symmetric


@dataclass(frozen=True)
class _Point:
    """What gives the terms of a link their values."""

    unifier: Unifier
    inputs: tuple[Term, ...]
    sizes: tuple[str, ...]

    def frame(
        self, backend: Backend, sizes: Sizes, point: Sequence[Any], rule: Rule = evaluate
    ) -> Frame:
        own = {name: sizes[identifier(name)] for name in self.sizes}
        given = {
            term: value + first
            if term.range and (first := self.unifier.resolve(term.range.first).at(own))
            else value
            for term, value in zip(self.inputs, point, strict=True)
        }
        return Frame(rule, backend, self.unifier, own, given)


def _point_of(link: Link) -> _Point:
    return _Point(link.graph.sizes, link.inputs, tuple(link.sizes))


def claim_of(link: Link, seed: int, change: Change | None = None) -> Claim:
    """`change` is applied to the values of both sides."""
    unifier, point = link.graph.sizes, _point_of(link)
    inputs = {term.label: domain_of(term, unifier) for term in link.inputs}
    if len(inputs) < len(link.inputs):
        (name, _), *_ = Counter(term.label for term in link.inputs).most_common()
        raise InvalidClaim(f"{name} has two meanings here. Give one of them another letter")
    for name in (term.label for term in link.maximise):
        if inputs[name].continuous and not isinstance(inputs[name], _CLIMBED):
            raise InvalidClaim(f"a maximiser cannot be sought in the set that {name} lies in")
    plan = asymptotics_of(link)
    left, right = (
        _formula(point, side, f"the side {latex(node)}"[:_LONGEST_NAME], change, plan)
        for side, node in zip(link.compared, link.nodes, strict=True)
    )
    return Claim(
        link.statement,
        left,
        right,
        inputs,
        {identifier(name): span for name, span in link.sizes.items()},
        seed,
        maximise=tuple(term.label for term in link.maximise),
        where=_Test(point, link.where) if link.where else None,
        slow_to_trace=len(link.terms) > _MANY_TERMS and any(map(slopes.order, link.sides)),
        order=_ORDERS.get(link.sign, Order.EQUAL),
        on_paper=True,
        asymptotics=plan,
        hidden=frozenset(term.label for term in link.inputs if isinstance(term.op, Weights)),
        indices={i.label: unifier.resolve(i.range.first).constant for i in link.indices if i.range},
    )


@lru_cache(maxsize=4)
def _formula(
    point: _Point, side: Term, name: str, change: Change | None, plan: Asymptotics | None = None
) -> Formula:
    """Cached, so that the next link of a chain finds this side already traced."""

    def function(sizes: Sizes, *values: Any) -> Any:
        if plan:
            rows = staged(point.frame(JAX, sizes, values), side, plan)
            return JAX.each(change, rows) if change else rows
        value = JAX.xp.asarray(point.frame(JAX, sizes, values).real(side))
        return change(value) if change else value

    return Formula(name, function, slopes.order(side))


class _Test:
    """Whether a point meets a link's conditions. Python's loops are too slow for nested sums."""

    def __init__(self, point: _Point, where: Term) -> None:
        self._point, self._where = point, where
        self._is_nested = sum(isinstance(t.op, Across) for t in where.walk()) > _MOST_QUICK_SUMS
        self._programs: dict[tuple[int, ...], Program] = {}

    def __call__(self, sizes: Sizes, *values: Any) -> Any:
        with np.errstate(all="ignore"):
            if not self._is_nested:
                try:
                    return self._point.frame(NUMPY, sizes, values).value(self._where)
                except np.linalg.LinAlgError:
                    return False
            with (run := Floats(Meter())).active():
                return self._program(sizes, values).run(list(map(np.asarray, values)), run)[0]

    def _program(self, sizes: Sizes, values: Sequence[Any]) -> Program:
        def test(*point: Any) -> Any:
            return JAX.xp.asarray(self._point.frame(JAX, sizes, point).value(self._where))

        if (key := tuple(sizes.values())) not in self._programs:
            with float64_scope():
                self._programs[key] = Program.trace(test, *values)
        return self._programs[key]


def quick_frame(link: Link, sizes: Sizes, point: Sequence[Any], rule: Rule = evaluate) -> Frame:
    """For values in plain floats, with derivatives by central differences."""
    return _point_of(link).frame(NUMPY, sizes, point, rule)


def quick_value(
    link: Link, term: Term, sizes: Sizes, point: Sequence[Any], rule: Rule = evaluate
) -> np.ndarray:
    if rule is evaluate and is_large(link, sizes):
        return traced_value(link, term, sizes, point, Meter())
    with np.errstate(all="ignore"):
        return np.asarray(quick_frame(link, sizes, point, rule).real(term), float)


def is_large(link: Link, sizes: Sizes) -> bool:
    """Whether some array or index is too large for a quick frame, which has no limits."""
    frame = quick_frame(link, sizes, [0] * len(link.inputs))
    for term in link.terms:
        shape = frame.shape(term)
        if max(shape, default=0) > _LONGEST_QUICK or math.prod(shape) > _MOST_QUICK_ENTRIES:
            return True
        bound = term.range if isinstance(term.op, Bound) else None
        if bound and frame.size(bound.last) - frame.size(bound.first) > _LONGEST_QUICK:
            return True
    return False


def traced_value(
    link: Link, term: Term, sizes: Sizes, point: Sequence[Any], meter: Meter
) -> np.ndarray:
    """`quick_value` for a large link: by autodiff, and refused if it is past the limits."""
    formula, limits = _formula(_point_of(link), term, "it", None), Limits(claim_of(link, 0), sizes)
    with float64_scope():
        program = Program.trace(partial(formula.function, sizes), *point)
        limits.require_runnable("a side", program)
        limits.require_time("A side", program.array_work, MOST_USUAL_WORK)
        with (run := Floats(meter)).active():
            return np.asarray(program.run([np.asarray(x) for x in point], run)[0], float)


def along_domain(link: Link) -> Change | None:
    """If a side is a gradient on a constrained domain, the part that the domain can see."""
    if not link.same_shape or link.maximise or link.sign != "=":
        return None
    rank, count = len(link.sides[0].shape), len(link.indices)
    for target in (term.args[1] for term in link.terms if isinstance(term.op, Slope)):
        traits = target.variable.space.traits if target.variable else frozenset()
        own = [
            link.indices.index(term.args[1])
            for term in link.terms
            if isinstance(term.op, Entry)
            and term.args[1] in link.indices
            and term.root.args[1:] == (target,)
        ]
        axes = list(range(count, count + rank)) or list(dict.fromkeys(own))
        lengths = [*(link.compared[0].shape[axis] for axis in axes), *target.shape[-1:]]
        if len(set(map(link.graph.sizes.resolve, lengths))) > 1:
            continue
        if Trait.SYMMETRIC in traits and Trait.DIAGONAL not in traits and len(axes) == 2:
            return partial(_symmetric_part, axes)
        if Trait.SUMS_TO_ONE in traits and len(axes) == 1 and link.sides[0].lie != "row":
            return partial(_centred, axes[0])
    return None


def _symmetric_part(axes: Sequence[int], value: Any) -> Any:
    return (value + value.swapaxes(*axes)) / 2


def _centred(axis: int, value: Any) -> Any:
    return value - value.mean(axis, keepdims=True)
