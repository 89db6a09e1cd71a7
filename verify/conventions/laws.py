"""The laws that have names, one row for each."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any


class Support(Enum):
    REAL = auto()
    POSITIVE = auto()
    UNIT = auto()  # between 0 and 1
    BETWEEN = auto()  # its two parameters
    BINARY = auto()
    COUNT = auto()  # 0, 1, 2 and so on
    FROM_ONE = auto()
    TRIALS = auto()  # from 0 to its first parameter
    CLASSES = auto()  # one for each entry of its parameter
    SIMPLEX = auto()
    POINTS = auto()  # its first and third parameters


@dataclass(frozen=True, eq=False)
class Law:
    """`log_density` takes `scipy.stats` or its JAX twin, and `moment` the power to average."""

    name: str
    spellings: str  # in lower case. A single letter or a command counts only after \\sim
    support: Support
    parameters: tuple[Support, ...]
    log_density: Callable[..., Any]
    moment: Callable[..., Any] | None = None
    has_rate: bool = False  # as its last parameter, where other authors put the scale

    @property
    def is_discrete(self) -> bool:
        return self.support in _DISCRETE


def _stepped(x: Any, count: int, step: int = 1) -> Any:
    return math.prod((x + step * k for k in range(count)), start=1.0)


def _from_falling(power: int, falling: Callable[[int], Any]) -> Any:
    """The mean of X^power, from those of X (X - 1) ... (X - k + 1), by Stirling's numbers."""

    def stirling(k: int) -> int:
        onto = sum((-1) ** (k - i) * math.comb(k, i) * i**power for i in range(k + 1))
        return int(onto) // math.factorial(k)

    return sum(stirling(k) * falling(k) for k in range(1, power + 1))


def _around(power: int, centre: Any, even: Callable[[int], Any]) -> Any:
    """The mean of X^power for a symmetric law, from its even central moments."""
    halves = range(0, power + 1, 2)
    return sum(math.comb(power, k) * centre ** (power - k) * even(k) for k in halves)


S = Support
_DISCRETE = (S.BINARY, S.COUNT, S.FROM_ONE, S.TRIALS, S.CLASSES)
LAWS = (
    NORMAL := Law(
        "normal",
        r"normal gaussian gauss norm mvn n \mathcal{n}",
        S.REAL,
        (S.REAL, S.POSITIVE),
        lambda stats, x, mean, variance: stats.norm.logpdf(x, mean, variance**0.5),
        lambda j, mean, v: _around(j, mean, lambda k: _stepped(1, k // 2, 2) * v ** (k // 2)),
    ),
    Law(
        "Bernoulli",
        "bernoulli bern ber",
        S.BINARY,
        (S.UNIT,),
        lambda stats, x, p: stats.bernoulli.logpmf(x, p),
    ),
    Law(
        "twopoint",
        "twopoint",
        S.POINTS,
        (S.REAL, S.UNIT, S.REAL, S.UNIT),
        lambda stats, x, a, p, b, q: stats.bernoulli.logpmf(1, p * (x == a) + q * (x == b)),
        lambda j, a, p, b, q: p * a**j + q * b**j,
    ),
    Law(
        "categorical",
        "categorical cat",
        S.CLASSES,
        (S.SIMPLEX,),
        lambda stats, x, p: stats.bernoulli.logpmf(1, p[x - 1]),
    ),
    Law(
        "binomial",
        "binomial binom bin b",
        S.TRIALS,
        (S.FROM_ONE, S.UNIT),
        lambda stats, x, n, p: stats.binom.logpmf(x, n, p),
    ),
    Law(
        "Poisson",
        "poisson poiss pois poi po",
        S.COUNT,
        (S.POSITIVE,),
        lambda stats, x, rate: stats.poisson.logpmf(x, rate),
        lambda j, rate: _from_falling(j, lambda k: rate**k),
    ),
    Law(
        "geometric",
        "geometric geom geo",
        S.FROM_ONE,
        (S.UNIT,),
        lambda stats, x, p: stats.geom.logpmf(x, p),
        lambda j, p: _from_falling(j, lambda k: math.factorial(k) * (1 - p) ** (k - 1) / p**k),
    ),
    Law(
        "uniform",
        r"uniform unif uni u \mathcal{u}",
        S.BETWEEN,
        (S.REAL, S.REAL),
        lambda stats, x, low, high: stats.uniform.logpdf(x, low, high - low),
        lambda j, low, high: sum(low**k * high ** (j - k) for k in range(j + 1)) / (j + 1),
    ),
    Law(
        "exponential",
        "exponential expo expon exp",
        S.POSITIVE,
        (S.POSITIVE,),
        lambda stats, x, rate: stats.expon.logpdf(x, 0, 1 / rate),
        lambda j, rate: math.factorial(j) / rate**j,
        has_rate=True,
    ),
    Law(
        "gamma",
        r"gamma gam ga \gamma",
        S.POSITIVE,
        (S.POSITIVE, S.POSITIVE),
        lambda stats, x, shape, rate: stats.gamma.logpdf(x, shape, 0, 1 / rate),
        lambda j, shape, rate: _stepped(shape, j) / rate**j,
        has_rate=True,
    ),
    BETA := Law(
        "beta",
        "beta bet be",
        S.UNIT,
        (S.POSITIVE, S.POSITIVE),
        lambda stats, x, a, b: stats.beta.logpdf(x, a, b),
        lambda j, a, b: _stepped(a, j) / _stepped(a + b, j),
    ),
    Law(
        "Dirichlet",
        "dirichlet dir",
        S.SIMPLEX,
        (S.POSITIVE,),
        lambda stats, x, counts: stats.dirichlet.logpdf(x, counts),
    ),
    Law(
        "Laplace",
        "laplace lap",
        S.REAL,
        (S.REAL, S.POSITIVE),
        lambda stats, x, centre, scale: stats.laplace.logpdf(x, centre, scale),
        lambda j, centre, scale: _around(j, centre, lambda k: math.factorial(k) * scale**k),
    ),
)
SPELLED = {spelling: law for law in LAWS for spelling in law.spellings.split()}
