"""Why a bound fails: its sign is reversed, or its larger side lacks a factor."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import jax

from verify.claim import Claim, Formula, Order
from verify.engine.bounds import BoundJudge, shapes_to_climb
from verify.engine.climb import Climb, Measure
from verify.engine.diagnose.probe import TROUBLE
from verify.engine.findings import Outcome
from verify.engine.instance import Instance
from verify.engine.search import Search
from verify.engine.shrink import Failure
from verify.report_data import Diagnosis, is_named
from verify.shapes import Sizes

Factor = Callable[[Sizes], float]

_WORK_A_SHAPE = 4e5
_MOST_STARTS = 4
_LARGEST_FACTOR = 100  # past it, the ratio of the sides is taken to have no bound
_DIGITS = 4  # of a constant
_SPARE = 1.02  # on a constant, since a climb may stop short of the summit
_REACHED = 0.9  # of a factor, for it to be the one that is needed
_ROUNDING = 1e-7  # of a ratio
_MOST_TRIALS = 2  # of factors, since each is a whole search


def diagnose_bound(
    search: Search, failure: Failure, holds: Callable[[Claim], bool]
) -> Diagnosis | None:
    """Each diagnosis is a mended claim, and is given only if that claim `holds`."""
    claim = search.claim
    if failure.finding.cause != "value":
        return None
    at_most = claim.order is Order.AT_MOST
    larger = claim.claimed if at_most else claim.expected
    assert isinstance(larger, Formula)
    try:
        if holds(replace(claim, order=Order.AT_LEAST if at_most else Order.AT_MOST)):
            return Diagnosis(["sign"], "The inequality is reversed: it holds the other way round.")
        if claim.around_examples:
            return None
        for _, (words, factor) in zip(range(_MOST_TRIALS), _factors(search, failure), strict=False):
            scaled = _scaled(larger, factor)
            mended = replace(claim, claimed=scaled) if at_most else replace(claim, expected=scaled)
            if holds(mended):
                side = ("the right side" if at_most else "the left side") if claim.on_paper else ""
                message = f"The bound holds with {side or larger.name} multiplied by {words}."
                return Diagnosis(["scale"], message)
    except TROUBLE:
        pass
    return None


def _factors(search: Search, failure: Failure) -> Iterator[tuple[str, Factor]]:
    """The factors that fit the largest ratio of the sides at each of a few shapes."""
    claim = search.claim
    tops = {name: high for name, (_, high) in claim.sizes.items()}
    ladder = [
        {name: min(max(size, claim.sizes[name][0]), high) for name, high in tops.items()}
        for size in (2, 3, 5)
    ]
    others = [search.instance(sizes) for sizes in ladder if claim.exists_at(sizes)]
    shapes = shapes_to_climb(list(dict.fromkeys([failure.instance, *others])))
    ratios = {instance: _largest_ratio(search, instance, failure) for instance in shapes}
    if not ratios or not 1 < (peak := max(ratios.values())) < _LARGEST_FACTOR:
        return
    if len(shapes) == 1 or peak <= _SPARE * max(ratios[instance] for instance in shapes[:-1]):
        for ratio in (peak * (1 - _ROUNDING), peak * _SPARE):
            unit = 10.0 ** (math.floor(math.log10(max(ratio, 1))) + 1 - _DIGITS)
            constant = math.ceil(ratio / unit) * unit
            yield f"about {constant:.{_DIGITS}g}", lambda _, c=constant: c  # type: ignore[misc]
        return
    for name in (name for name in tops if is_named(name) and name not in claim.hidden):
        for words, power in ((f"the square root of {name}", 0.5), (name, 1)):
            shares = [ratio / instance.sizes[name] ** power for instance, ratio in ratios.items()]
            if max(shares) <= 1 + _ROUNDING and shares[-1] >= _REACHED:
                yield words, lambda sizes, n=name, p=power: sizes[n] ** p  # type: ignore[misc]


def _largest_ratio(search: Search, instance: Instance, failure: Failure) -> float:
    """Of the smaller side to the larger, as far as climbing finds, and at least 1."""
    judge, gap = search.judge, 0.0
    assert isinstance(judge, BoundJudge)
    limit = instance.meter.work + _WORK_A_SHAPE
    starts = chain([failure.point] if instance is failure.instance else [], judge.starts(instance))
    for _, start in zip(range(_MOST_STARTS), starts, strict=False):
        path = []
        for foothold in Climb(instance, start, Measure.RELATIVE, judge.reach(instance)).footholds():
            path.append(foothold)
            if instance.meter.work > limit:
                break
        # Where both sides vanish, the last steps may have climbed nothing but rounding.
        for foothold in reversed([foothold for foothold in path if foothold.relative > gap]):
            finding = search.recheck(instance, foothold.point)
            if finding.outcome is Outcome.DIFFERS:
                gap = max(gap, judge.settled_gap(finding))
                break
        if instance.meter.work > limit:
            break
    return (1 + gap) / (1 - gap) if gap < 1 else math.inf


def _scaled(formula: Formula, factor: Factor) -> Formula:
    def scaled(sizes: Sizes, *point: Any) -> Any:
        return jax.tree.map(lambda part: factor(sizes) * part, formula.function(sizes, *point))

    return replace(formula, function=scaled)
