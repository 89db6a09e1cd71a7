"""Checks that cannot be traced whole: NumPy code, and integrals.

With the folder of another checkout as its argument, it times that one too.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from scipy import special

import verify
from verify import Interval, Positive, Real


def numpy_regression():
    def loss(w, X, y):
        return np.mean((np.asarray(X) @ np.asarray(w) - np.asarray(y)) ** 2)

    inputs = {"w": Real("D"), "X": Real("N D"), "y": Real("N")}
    verify.check_gradient(loss, lambda w, X, y: 2 * X.T @ (X @ w - y) / len(y), inputs)


def scipy_softmax():
    def jacobian(x):
        p = jax.nn.softmax(x)
        return jnp.diag(p) - jnp.outer(p, p)

    verify.check_jacobian(lambda x: special.softmax(np.asarray(x)), jacobian, {"x": Real("N")})


def partition(log_density, inputs, over=None):
    over = over or Real()

    def log_z(a, b):
        return verify.log_partition(lambda x: log_density(x, a, b), over=over)

    def mean_score(a, b):
        score = jax.grad(log_density, 1)
        return verify.expectation(
            lambda x: score(x, a, b), lambda x: log_density(x, a, b), over=over
        )

    verify.check_gradient(log_z, mean_score, inputs)


def gaussian_integral():
    partition(lambda x, s, m: -(((x - m) / s) ** 2) / 2, {"a": Positive(), "b": Real()})


def double_well_integral():
    partition(lambda x, d, t: t * x - d * (x**2 - 1) ** 2, {"a": Positive(), "b": Real()})


def plane_integral():
    def log_density(x, a, b):
        return b * x[0] * x[1] - a * jnp.sum(x**4)

    inputs = {"a": Interval(low=0.5, high=2), "b": Interval(low=-2, high=2)}
    partition(log_density, inputs, Real(2))


CHECKS = [numpy_regression, scipy_softmax, gaussian_integral, double_well_integral, plane_integral]


def seconds_here():
    verify.check_gradient(lambda x: x @ x, lambda x: 2 * x, {"x": Real("7")})  # to warm up
    for check in CHECKS:
        start = time.perf_counter()
        check()
        yield time.perf_counter() - start


def seconds_in(checkout):
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    command = [sys.executable, __file__, "--here"]
    return json.loads(subprocess.check_output(command, env=environment))


def main():
    if sys.argv[1:] == ["--here"]:
        print(json.dumps(list(seconds_here())))
        return
    columns = [seconds_in(checkout) for checkout in (Path(__file__).parents[1], *sys.argv[1:])]
    for check, (ours, *others) in zip(CHECKS, zip(*columns, strict=True), strict=True):
        beside = "".join(f", beside {other:.1f} s: {other / ours:.1f} times" for other in others)
        print(f"{check.__name__}: {ours:.1f} s{beside}")


if __name__ == "__main__":
    main()
