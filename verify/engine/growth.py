"""Which large shapes to try. Sizes grow in steps, and each cost is foreseen before it is paid.

Tracing can itself exhaust time or memory, as where Python lists 2^N states. So a cost is taken to
grow exponentially until it has been seen to grow like a power.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from verify.claim import DEFAULT_SIZES, Claim, Point
from verify.engine.block_sizes import block_sizes
from verify.engine.instance import Instance
from verify.errors import InvalidClaim
from verify.evaluate.arithmetic import Floats
from verify.evaluate.functions import UsersError
from verify.evaluate.notices import Endless, Unconverged
from verify.evaluate.protocols import Meter
from verify.evaluate.sides import Side
from verify.render.values import describe_sizes
from verify.report_data import BATCH, is_named
from verify.shapes import Sizes, length

# For every power of two up to 128, these hold a multiple of it, and one more and one less.
_AROUND_POWERS = (9, 16, 33, 63, 128, 129)
_STAGGERED = (9, 63)  # here the sizes differ from one another, so that no two can be confused
_MOST_BLOCKS = 6
_SHORT = 2  # each other size, while one grows alone
_EARLIER = 0.7  # a rate of growth is measured from a size at most this share of the last
_POWER_FROM, _HIGHEST_POWER = 30, 4.5  # by this size, any exponential has outgrown this power
_STEPS_FOR_POWERS, _STEPS_FOR_BLOCKS = 3000, 12_000  # traced in all, at large shapes
_OVERFLOW = 100  # an exponent past every limit
_SLOW_CALL = 0.01  # seconds for a call of untraced code, the only sign of its cost


class Cost(NamedTuple):
    steps: float  # equations traced
    largest: float  # entries of one array
    operations: float  # in one run of both sides


_WORTH_TRACING = Cost(4000, 2**20, 1e9)
_WORTH_RUNNING = Cost(math.inf, 2**18, 4e6)
# Past this, one size grows at a time, so that a difference can still be settled exactly.
_WORTH_RUNNING_TOGETHER = Cost(math.inf, 2**16, 4e5)

History = dict[int, Cost]  # by the size that grows


class Growth:
    """Yields instances at large sizes, from the cheapest up, for one value of each choice."""

    def __init__(self, claim: Claim, instance: Callable[[Sizes], Instance], picks: Sizes) -> None:
        self._claim, self._instance, self._picks = claim, instance, picks
        self._blocks = _around(block_sizes(claim)[:_MOST_BLOCKS])
        self._steps = 0.0
        self._untraced: list[int] = []  # the positions of the sides whose cost no program shows
        self.error: str | None = None  # the first that the user's code raised

    def instances(self) -> Iterator[Instance]:
        names, together = self._claim.growing, History()
        targets = sorted({*_AROUND_POWERS, *self._blocks})
        reached: set[int] = set()
        for size, instance in self._climb(names, targets, together):
            reached.add(size)
            yield instance
        if len(names) == 1:
            return
        # The last size also gives the tall and the wide shapes, which equal sizes never are.
        left = [size for size in targets if size not in reached]
        if _power(together):
            left = sorted({*(size for size in left if size in self._blocks), _AROUND_POWERS[-1]})
        top = max(reached, default=0)
        for name in names:
            last = top
            for size, instance in self._climb([name], left or [_AROUND_POWERS[-1]], {}, together):
                last = max(last, size)
                yield instance
            # A leap to the last size may be too dear, as for a factorisation, and less may not.
            if _power(together) and not self._untraced and last < _AROUND_POWERS[-2]:
                between = [size for size in _AROUND_POWERS[:-2] if size > last]
                yield from (found for _, found in self._climb([name], between, {}, together))

    def _climb(
        self,
        names: Sequence[str],
        targets: Sequence[int],
        history: History,
        bound: History | None = None,
    ) -> Iterator[tuple[int, Instance]]:
        """Grow these sizes together. `bound` holds the costs of growing all of them."""
        bound = bound if bound and _power(bound) and not self._untraced else None
        if not bound:
            for size in (_SHORT, DEFAULT_SIZES[1] - 2, DEFAULT_SIZES[1]):
                self._measure(self._sizes(names, size), size, history, small=True)
        ceiling = _WORTH_RUNNING if len(names) == 1 else _WORTH_RUNNING_TOGETHER
        for size, wanted in self._rungs(targets, bool(bound)):
            foreseen = _foreseen(history, size) if len(history) > 1 or not bound else None
            if bound and not (foreseen and _power(history)):
                # Arrays have no size until they are run, so only the steps need to be bounded.
                foreseen = Cost(_by_power(bound, size).steps, 0, 0)
            if foreseen is None or _exceeds(foreseen, _WORTH_TRACING):
                return
            if len(names) > 1 and _power(history) and _exceeds(foreseen, ceiling):
                return
            needed = size <= max(self._blocks, default=0)
            if self._steps > (_STEPS_FOR_BLOCKS if needed else _STEPS_FOR_POWERS):
                return
            sizes = self._sizes(names, size)
            if not self._exists(sizes):
                continue
            if self._untraced and not self._is_quick(sizes):
                return
            if wanted and (instance := self._measure(sizes, size, history)):
                self._steps += history[size].steps
                if _exceeds(history[size], ceiling):
                    return
                yield size, instance

    def _rungs(self, targets: Sequence[int], leap: bool) -> Iterator[tuple[int, bool]]:
        """The targets, with sizes between them. Those that are not wanted are only timed."""
        last = DEFAULT_SIZES[1]
        for target in targets:
            while self._untraced and (last := last + _stride(last)) < target:
                yield last, False
            while not self._untraced and not leap and (last := 2 * last + 1) < target - 1:
                yield last, True
            yield target, True
            last = target

    def _sizes(self, names: Sequence[str], size: int) -> Sizes:
        sizes = {}
        for name, (low, high) in self._claim.sizes.items():
            if name in names:
                offset = names.index(name) % 3 if size in _STAGGERED else 0
                sizes[name] = max(low, size + offset)
            elif name == BATCH:
                sizes[name] = min(max(low, 1), high)
            elif is_named(name) or name.startswith(BATCH):
                sizes[name] = min(max(low, _SHORT), high)
            else:
                sizes[name] = self._picks[name]
        return sizes

    def _exists(self, sizes: Sizes) -> bool:
        axes = (axis for domain in self._claim.inputs.values() for axis in domain.axes())
        return all(length(axis, sizes) > 0 or axis == BATCH for axis in axes) and (
            self._claim.exists_at(sizes)
        )

    def _measure(
        self, sizes: Sizes, size: int, history: History, *, small: bool = False
    ) -> Instance | None:
        """Trace both sides, and record what they cost. None if they cannot be evaluated here."""
        if not self._exists(sizes):
            return None
        try:
            instance = self._instance(sizes)
            sides = instance.written_sides
            _ = instance.same_shape
        except (InvalidClaim, Unconverged, Endless):
            return None
        except UsersError as error:
            self.record(error, sizes)
            return None
        if small:
            hidden = {i for i, side in enumerate(sides) if _hides_its_cost(side)}
            self._untraced = sorted({*self._untraced, *hidden})
        programs = [side.fast for side in sides if side.fast]
        results = sum(block.size for block in instance.expected.blocks)
        history[size] = Cost(
            1 + sum(1 for program in programs for _ in program.all_steps()),
            max(1, instance.entries, results, *(program.largest for program in programs)),
            1 + instance.cubic_operations + sum(program.total_entries for program in programs),
        )
        return instance

    def record(self, error: UsersError, sizes: Sizes) -> None:
        self.error = self.error or (
            f"your code raised {error.args[0]!r:.120} at {describe_sizes(sizes)}, which was passed "
            "over. If it is not meant for such sizes, bound them with `sizes`."
        )

    def _is_quick(self, sizes: Sizes) -> bool:
        try:
            instance = self._instance(sizes)
            point = instance.samples[0]
            for position in self._untraced:
                side = instance.as_written if position else instance.expected
                # A second call, in case the first compiled something or was interrupted.
                if all(_seconds(side, point) > _SLOW_CALL for _ in range(2)):
                    return False
        except (InvalidClaim, Unconverged, Endless):
            return False
        except UsersError as error:
            self.record(error, sizes)
            return False
        return True


def _seconds(side: Side, point: Point) -> float:
    run, start = Floats(Meter()), time.perf_counter()
    with run.active():
        side.outputs(point, run)
    return time.perf_counter() - start


def _hides_its_cost(side: Side) -> bool:
    return side.fast is None or any(s.name == "pure_callback" for s in side.fast.all_steps())


def _stride(size: int) -> int:
    """How far untraced code may grow unseen. Even 2^N or N! then costs little more than before."""
    return max(2, size // 6) if size < _POWER_FROM else size // 3


def _around(blocks: Sequence[int]) -> set[int]:
    """A block nearly full, full and just over; then two whole blocks, and a third begun."""
    sizes = {size for k in blocks for size in (k - 1, k, k + 1, 2 * k, 2 * k + 1)}
    return {size for size in sizes if size > DEFAULT_SIZES[1]}


def _exceeds(cost: Cost, limit: Cost) -> bool:
    return any(part > most for part, most in zip(cost, limit, strict=True))


def _span(history: History) -> tuple[int, int]:
    """The last size, after one far enough below it to show a rate."""
    last = max(history)
    return max((size for size in history if size <= _EARLIER * last), default=min(history)), last


def _rates(history: History) -> list[float]:
    """The log of the factor by which each part of the cost grew over that span."""
    early, last = _span(history)
    pairs = zip(history[early], history[last], strict=True)
    return [max(0.0, math.log(after / before)) for before, after in pairs]


def _power(history: History) -> bool:
    """Whether the cost has been seen to grow no faster than a power of the size."""
    if len(history) < 2 or max(history) < _POWER_FROM:
        return False
    early, last = _span(history)
    return max(_rates(history)) <= _HIGHEST_POWER * math.log(last / early)


def _foreseen(history: History, size: int) -> Cost | None:
    if len(history) < 2:
        return None
    if _power(history):
        return _by_power(history, size)
    early, last = _span(history)
    return _extended(history, (size - last) / (last - early))


def _by_power(history: History, size: int) -> Cost:
    early, last = _span(history)
    return _extended(history, math.log(size / last) / math.log(last / early))


def _extended(history: History, spans: float) -> Cost:
    """The last cost, grown at the same rate over this many more spans."""
    pairs = zip(history[max(history)], _rates(history), strict=True)
    return Cost(*(part * math.exp(min(rate * spans, _OVERFLOW)) for part, rate in pairs))
