"""Count how often check_estimator refutes, with and without a planted bias.

python -m benchmarks.estimators --seeds 40
"""

from __future__ import annotations

import argparse
import math
from collections import Counter
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import random

import verify

# A draw with mean zero, and its standard deviation, which is the unit of the bias.
LAWS: dict[str, tuple[Callable[[Any], Any], float]] = {
    "normal": (random.normal, 1.0),
    "coin, p = 0.001": (lambda key: random.bernoulli(key, 1e-3) - 1e-3, math.sqrt(1e-3 * 0.999)),
    "lognormal, sigma 2": (
        lambda key: jnp.exp(2 * random.normal(key) - 2) - 1,
        math.sqrt(math.expm1(4)),
    ),
    "Pareto 1.2": (lambda key: random.pareto(key, 1.2) - 6, math.inf),
    "coin, p = 1e-9": (lambda key: random.bernoulli(key, 1e-9) / 1e-9 - 1, math.inf),
}
BIASES = (0.0, 0.012, 0.023)


def verdict(draw: Callable[[Any], Any], target: float, seed: int) -> str:
    """With no inputs there is one point, so the bias has only one chance to show."""
    try:
        return verify.check_estimator(lambda: target, draw, {}, seed=seed).verdict
    except (verify.Refuted, verify.Inconclusive) as failure:
        return failure.report.verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=40)
    seeds = range(parser.parse_args().seeds)
    print("| Draw | Bias, in standard deviations | Holds | Inconclusive | Refuted |")
    print("|---|---|---|---|---|")
    for name, (draw, deviation) in LAWS.items():
        for bias in BIASES if math.isfinite(deviation) else BIASES[:1]:
            tally = Counter(verdict(draw, bias and bias * deviation, seed) for seed in seeds)
            counts = " | ".join(str(tally[kind]) for kind in ("holds", "inconclusive", "refuted"))
            print(f"| {name} | {bias:g} | {counts} |", flush=True)


if __name__ == "__main__":
    main()
