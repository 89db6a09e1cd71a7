"""Which sizes to try, and how to shrink them. Only this file drives Hypothesis."""

from __future__ import annotations

import itertools
import math
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache, partial
from random import Random
from typing import Any

from hypothesis import Phase, Verbosity, currently_in_test_context, find, settings
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample

from verify.report_data import BATCH, Selector
from verify.shapes import Sizes

Ranges = Mapping[str, tuple[int, int]]
_Bounds = tuple[tuple[int, int], ...]

WANTED_SHAPES = 20
_MOST_COMBINATIONS = 32  # of choices; past this, they are sampled

# The explicit parent keeps the user's loaded profile out.
_SETTINGS = settings(
    settings.get_profile("default"),
    database=None,
    deadline=None,
    max_examples=400,
    phases=[Phase.generate, Phase.shrink],
    verbosity=Verbosity.quiet,
)
# Hypothesis seeds the global random generators, and restores them afterwards.
_one_at_a_time = threading.RLock()


def choose_sizes(ranges: Ranges, wanted: int, seed: int) -> list[Sizes]:
    """Distinct sizes: the openings, then random ones up to the number wanted."""
    chosen = _choose(tuple(ranges.values()), wanted, seed)
    return [dict(zip(ranges, sizes, strict=True)) for sizes in chosen]


def combinations(ranges: Ranges, seed: int, *, batch: bool = False) -> list[Sizes]:
    """Picks of the choices, and with `batch` of the number of batch axes.

    The first of them show every value of each. The rest are all the others, or a sample.
    """
    names = [name for name in ranges if isinstance(name, Selector) or (batch and name == BATCH)]
    values = [range(ranges[name][0], ranges[name][1] + 1) for name in names]
    longest = max(map(len, values), default=1)
    found = [tuple(each[i % len(each)] for each in values) for i in range(longest)]
    if math.prod(map(len, values)) <= _MOST_COMBINATIONS:
        found += itertools.product(*values)
    else:
        rng = Random(seed)
        found += [tuple(map(rng.choice, values)) for _ in range(_MOST_COMBINATIONS)]
    return [dict(zip(names, picks, strict=True)) for picks in dict.fromkeys(found)]


def covering(ranges: Ranges, seed: int) -> list[Sizes]:
    """Each combination of choices and batch axes, with the other sizes distinct and above 1."""
    distinct = {
        name: min(max(2 + (i + 1) % 3, low), high)
        for i, (name, (low, high)) in enumerate(ranges.items())
    }
    return [distinct | dict(picks) for picks in combinations(ranges, seed, batch=True) if picks]


def shrink_sizes(ranges: Ranges, known: Sizes, fails: Callable[[Sizes], bool]) -> Sizes:
    """The smallest sizes found that fail, none of them above those known to."""
    lows, start = [low for low, _ in ranges.values()], tuple(known[name] for name in ranges)
    outcomes = {start: True}

    def failing(sizes: tuple[int, ...]) -> bool:
        if sizes not in outcomes:
            outcomes[sizes] = fails(dict(zip(ranges, sizes, strict=True)))
        return outcomes[sizes]

    # Most draws land on the known sizes, which gives the shrinker its start.
    axes = [
        st.integers(low, top + 12 * (top - low)).map(partial(min, top))
        for low, top in zip(lows, start, strict=True)
    ]
    if start != tuple(lows):
        _find(st.tuples(*axes), failing, 0)
    best = min((sizes for sizes in outcomes if outcomes[sizes]), key=lambda s: (sum(s), s))
    return dict(zip(ranges, best, strict=True))


@lru_cache(maxsize=64)
def _choose(bounds: _Bounds, wanted: int, seed: int) -> tuple[tuple[int, ...], ...]:
    chosen = dict.fromkeys(_openings(bounds))
    if math.prod(high - low + 1 for low, high in bounds) <= wanted:
        every = itertools.product(*(range(low, high + 1) for low, high in bounds))
        return tuple(chosen | dict.fromkeys(every))

    class Enough(BaseException):
        """Stops Hypothesis at once, before it starts to shrink."""

    def collect(sizes: tuple[int, ...]) -> bool:
        if len(chosen) >= wanted:
            raise Enough
        chosen[sizes] = None
        return False

    with suppress(Enough):
        _find(st.tuples(*(st.integers(low, high) for low, high in bounds)), collect, seed)
    return tuple(chosen)


def _openings(bounds: _Bounds) -> list[tuple[int, ...]]:
    """Equal, all distinct, each size least in turn, tall and wide, largest, and whole blocks."""
    count = len(bounds)
    distinct = [2 + i % 5 for i in range(count)]
    highs = [high for _, high in bounds]
    wishes = [[1] * count, [2] * count, distinct, distinct[::-1], [3] * count]
    for i in range(count):
        wishes.append([1 if j == i else size for j, size in enumerate(distinct)])
        wishes.append([highs[j] if j == i else 2 for j in range(count)])
    wishes.append(highs)
    wishes += [[size] * count for size in (4, 5)]
    # Blocked code goes wrong where a block is just full, or just over.
    blocks = [size for size in (8, 9, 16, 17, 32, 33, 64, 65) if size < max(highs, default=0)]
    wishes += [[size] * count for size in blocks[-4:]]
    return [
        tuple(min(max(size, low), high) for size, (low, high) in zip(wish, bounds, strict=True))
        for wish in wishes
    ]


def _find(strategy: st.SearchStrategy[Any], condition: Callable[[Any], bool], seed: int) -> None:
    errors: list[Exception] = []

    class Failed(BaseException):
        """Carries an error past Hypothesis, which would otherwise shrink it."""

    def guarded(value: Any) -> bool:
        try:
            return condition(value)
        except Exception as error:
            errors.append(error)
            raise Failed from None

    def search() -> None:
        with _one_at_a_time, suppress(NoSuchExample, Failed):
            find(strategy, guarded, settings=_SETTINGS, random=Random(seed))

    if currently_in_test_context():
        # Hypothesis refuses to nest inside the user's own @given test, but only on its thread.
        with ThreadPoolExecutor(1) as pool:
            pool.submit(search).result()
    else:
        search()
    if errors:
        raise errors[0]
