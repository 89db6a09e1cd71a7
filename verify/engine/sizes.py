"""Which sizes to try."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from random import Random

from verify.report_data import BATCH, Selector
from verify.shapes import Sizes

Ranges = Mapping[str, tuple[int, int]]
_Bounds = tuple[tuple[int, int], ...]

WANTED_SHAPES = 20
_MOST_COMBINATIONS = 32  # of choices; past this, they are sampled
_SKEW = 1.5  # toward small sizes, which are cheaper and show as much


def choose_sizes(ranges: Ranges, wanted: int, seed: int) -> list[Sizes]:
    """Distinct sizes: the openings, then random ones up to the number wanted."""
    bounds, rng = tuple(ranges.values()), Random(seed)
    chosen = dict.fromkeys(_openings(bounds))
    if math.prod(high - low + 1 for low, high in bounds) <= wanted:
        chosen |= dict.fromkeys(itertools.product(*(range(low, high + 1) for low, high in bounds)))
    else:
        while len(chosen) < wanted:
            drawn = (low + int((high - low + 1) * rng.random() ** _SKEW) for low, high in bounds)
            chosen[tuple(drawn)] = None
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
    wishes += [[size] * count for size in (4, 5, 6)]
    # Blocked code goes wrong where a block is just full, or just over.
    blocks = [size for size in (8, 9, 16, 17, 32, 33, 64, 65) if size < max(highs, default=0)]
    wishes += [[size] * count for size in blocks[-4:]]
    return [
        tuple(min(max(size, low), high) for size, (low, high) in zip(wish, bounds, strict=True))
        for wish in wishes
    ]
