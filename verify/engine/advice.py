"""Faults of the user's functions that are not wrong maths. Advice is tried before it is given."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from verify.claim import Claim, Derivative, Point
from verify.engine.instance import Instance
from verify.engine.sizes import WANTED_SHAPES, Ranges, choose_sizes
from verify.errors import InvalidClaim
from verify.evaluate.arithmetic import Floats
from verify.evaluate.functions import UsersError
from verify.evaluate.notices import Endless, Unconverged
from verify.evaluate.protocols import Meter
from verify.evaluate.sides import FormulaSide
from verify.report_data import BATCH, is_named
from verify.shapes import Sizes

TROUBLE = (InvalidClaim, UsersError, Unconverged, Endless)
_CALLS = 3  # at each shape, to see whether a function is random
_SAME = 1e-9  # threads may add in another order on each call


def sizes_that_work(claim: Claim, instance: Callable[[Sizes], Instance]) -> str | None:
    """Advice to raise the least sizes, if both sides then run at every shape to be tried."""

    def runs(sizes: Sizes) -> bool:
        try:
            return not claim.exists_at(sizes) or bool(instance(sizes).written_sides)
        except TROUBLE:
            return False

    largest = {name: high for name, (_, high) in claim.sizes.items()}
    if not runs(largest):
        return None
    raised = {}
    for name, (low, high) in claim.sizes.items():
        least = next(size for size in range(low, high + 1) if runs(largest | {name: size}))
        if least > low and (is_named(name) or name == BATCH):
            raised[name] = least, high
    ranges: Ranges = {**claim.sizes, **raised}
    if not raised or not all(map(runs, choose_sizes(ranges, WANTED_SHAPES, claim.seed))):
        return None
    needs = " and ".join(
        "more batch axes" if name == BATCH else f"{name} above {low - 1}"
        for name, (low, _) in raised.items()
    )
    given = ", ".join(f'"{name}": {ends}' for name, ends in raised.items())
    return f"If it needs {needs}, pass sizes={{{given}}}."


def require_repeatable(claim: Claim, instances: Sequence[Instance]) -> None:
    """Refuse a side that is random. Tracing freezes one draw of it, so it is traced anew."""
    wanted = claim.expected
    for formula, count in (
        (claim.claimed, None),
        (wanted.f if isinstance(wanted, Derivative) else wanted, len(claim.inputs)),
    ):
        for instance in instances:
            samples: list[Point] = [sample[:count] for sample in instance.samples]
            values = []
            with suppress(*TROUBLE):
                for _ in range(_CALLS):
                    run, side = Floats(Meter()), FormulaSide(formula, instance.sizes, samples)
                    with run.active():
                        values.append(side.value(samples[0], run))
            if not all(_same(values[0], value) for value in values[1:]):
                raise InvalidClaim(random_function(formula.name))


def random_function(name: str) -> str:
    return (
        f"{name} returns a different value on each call with the same inputs, so it is random or "
        "keeps state. Draw from a key that is an input, with the domain Key(), or seed a new "
        "generator in each call. To check the mean of its draws, use check_estimator."
    )


def _same(one: np.ndarray, other: np.ndarray) -> bool:
    scale = np.abs(one[np.isfinite(one)]).max(initial=0)
    return one.shape == other.shape and np.allclose(one, other, 0, _SAME * scale, equal_nan=True)
