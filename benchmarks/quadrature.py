"""Compare log Z with closed forms, on densities with random parameters.

python -m benchmarks.quadrature --count 100
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from scipy.special import betaln, gammaln

from verify import Interval, Positive, Real, log_partition
from verify.evaluate.arithmetic import Floats
from verify.evaluate.notices import Unconverged
from verify.evaluate.program import Program
from verify.evaluate.protocols import Meter
from verify.evaluate.xla import float64_scope

LOG_TAU = np.log(2 * np.pi)


def ridge(x: Any, a: Any, b: Any) -> Any:
    return -((x[0] - a) ** 2 + ((x[1] - a * x[0]) / b) ** 2) / 2


def pair(x: Any, a: Any, b: Any) -> Any:
    return jnp.logaddexp(-jnp.sum(x**2) / 2, -jnp.sum(((x - a) / b) ** 2) / 2)


# The log density, its domain, log Z, and the ranges from which a and b are drawn log-uniformly.
FAMILIES: dict[str, tuple[Callable[..., Any], Any, Callable[..., Any], Any]] = {
    "Gaussian, narrow and distant": (
        lambda x, a, b: -(((x - a) / b) ** 2) / 2, Real(),
        lambda a, b: LOG_TAU / 2 + np.log(b), [(0.1, 1e3), (1e-2, 1e3)],
    ),
    "Two Gaussians": (
        pair, Real(), lambda a, b: LOG_TAU / 2 + np.log1p(b), [(1, 100), (1e-3, 10)],
    ),
    "Student, from 0.1 degrees of freedom": (
        lambda x, a, b: -(a + 1) / 2 * jnp.log1p((x - b) ** 2), Real(),
        lambda a, b: betaln(0.5, a / 2), [(0.1, 30), (0.1, 100)],
    ),
    "Laplace": (
        lambda x, a, b: -jnp.abs(x - a) / b, Real(),
        lambda a, b: np.log(2 * b), [(0.1, 100), (1e-2, 100)],
    ),
    "Gamma, from shape 0.05": (
        lambda x, a, b: (a - 1) * jnp.log(x) - b * x, Positive(),
        lambda a, b: gammaln(a) - a * np.log(b), [(0.05, 100), (1e-2, 100)],
    ),
    "Beta, from shape 0.1": (
        lambda x, a, b: (a - 1) * jnp.log(x) + (b - 1) * jnp.log1p(-x), Interval(low=0, high=1),
        betaln, [(0.1, 50), (0.1, 50)],
    ),
    "Plane: correlated Gaussian": (
        ridge, Real(2), lambda a, b: LOG_TAU + np.log(b), [(0.1, 10), (1e-2, 10)],
    ),
    "Plane: Student": (
        lambda x, a, b: -(1 + a) * jnp.log1p(jnp.sum((x - b) ** 2)), Real(2),
        lambda a, b: np.log(np.pi / a), [(0.5, 30), (0.1, 10)],
    ),
    "Plane: two Gaussians": (
        pair, Real(2), lambda a, b: LOG_TAU + np.log1p(b**2), [(1, 30), (0.03, 3)],
    ),
}  # fmt: skip


class Listening(Floats):
    """Keeps the error estimate that the judge would get."""

    def uncertain(self, value: np.ndarray, error: np.ndarray) -> np.ndarray:
        self.error = float(error.max())
        return value


def row(name: str, count: int) -> str:
    log_density, over, truth, ranges = FAMILIES[name]
    drawn = np.exp(np.random.default_rng(0).uniform(*np.log(ranges).T, (count, 2)))
    program = Program.trace(
        lambda a, b: log_partition(lambda x: log_density(x, a, b), over), *drawn[0]
    )
    errors, estimates, seconds = [], [], []
    for a, b in drawn:
        run, start = Listening(Meter()), time.perf_counter()
        try:
            with run.active():
                (value,) = program.run([np.asarray(a), np.asarray(b)], run)
        except Unconverged:
            continue
        seconds.append(time.perf_counter() - start)
        errors.append(abs(value - truth(a, b)))
        estimates.append(run.error)
    unnoticed = np.greater(errors, 10 * np.array(estimates) + 1e-13).sum()
    figures = f"{max(errors):.0e} | {unnoticed} | {1e3 * np.median(seconds):.0f}"
    return f"| {name} | {count - len(errors)} | {figures} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100)
    count = parser.parse_args().count
    print("| Density | Refused | Worst error | Over 10 times its estimate | Median ms |")
    print("|---|---|---|---|---|")
    with float64_scope():
        for name in FAMILIES:
            print(row(name, count), flush=True)


if __name__ == "__main__":
    main()
