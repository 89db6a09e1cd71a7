"""Classical inequalities with sharp constants: each should hold, and fail if made 1% too good."""

import argparse
import time

import jax.numpy as jnp
from jax.nn import logsumexp, sigmoid, softmax, softplus
from jax.numpy import exp, log, sqrt
from jax.numpy.linalg import norm

import verify
from verify import Interval, Positive, PositiveDefinite, Real, Simplex

TOO_GOOD = 0.99  # multiplies the larger side

X, XY = {"x": Real("N")}, {"x": Real("N"), "y": Real("N")}
PQ = {"p": Simplex("N"), "q": Simplex("N")}
T, ST, AB = {"t": Real()}, {"s": Real(), "t": Real()}, {"a": Positive(), "b": Positive()}
POSITIVE, DEFINITE = {"x": Positive("N")}, {"A": PositiveDefinite("N N")}


def kl(p, q):
    return p @ log(p / q)


def p_norm(x, p):
    return jnp.sum(jnp.abs(x) ** p) ** (1 / p)


def kantorovich(p, x):
    return (x.max() + x.min()) ** 2 / (4 * x.max() * x.min())


# The smaller side, the larger side, and the inputs.
INEQUALITIES = {
    "Cauchy-Schwarz": (lambda x, y: x @ y, lambda x, y: norm(x) * norm(y), XY),
    "triangle": (lambda x, y: norm(x + y), lambda x, y: norm(x) + norm(y), XY),
    "Young": (lambda a, b: a * b, lambda a, b: a**3 / 3 + b**1.5 / 1.5, AB),
    "Hölder": (lambda x, y: x @ y, lambda x, y: p_norm(x, 3) * p_norm(y, 1.5), XY),
    "Minkowski": (lambda x, y: p_norm(x + y, 3), lambda x, y: p_norm(x, 3) + p_norm(y, 3), XY),
    "Pinsker": (lambda p, q: norm(p - q, 1) ** 2, lambda p, q: 2 * kl(p, q), PQ),
    "Hellinger and total variation": (
        lambda p, q: jnp.sum((sqrt(p) - sqrt(q)) ** 2),
        lambda p, q: norm(p - q, 1),
        PQ,
    ),
    "KL and chi-squared": (kl, lambda p, q: log(jnp.sum(p**2 / q)), PQ),
    "Gibbs": (lambda p, q: -p @ log(p), lambda p, q: -p @ log(q), PQ),
    "largest entropy": (lambda p: -p @ log(p), lambda p: log(len(p)), {"p": Simplex("N")}),
    "log-sum-exp": (lambda x: logsumexp(x) - x.max(), lambda x: log(len(x)), X),
    "softmax is 1/2-Lipschitz": (
        lambda x, y: norm(softmax(x) - softmax(y)),
        lambda x, y: norm(x - y) / 2,
        XY,
    ),
    "sigmoid is 1/4-Lipschitz": (
        lambda s, t: abs(sigmoid(s) - sigmoid(t)),
        lambda s, t: abs(s - t) / 4,
        ST,
    ),
    "softplus is 1/4-smooth": (
        lambda s, t: softplus(t) - softplus(s) - sigmoid(s) * (t - s),
        lambda s, t: (t - s) ** 2 / 8,
        ST,
    ),
    "AM-GM": (lambda x: exp(log(x).mean()), lambda x: x.mean(), POSITIVE),
    "logarithmic mean": (
        lambda a, b: sqrt(a * b) * abs(log(a / b)),
        lambda a, b: abs(a - b),
        AB,
    ),
    "1-norm and 2-norm": (lambda x: norm(x, 1), lambda x: sqrt(len(x)) * norm(x), X),
    "Hoeffding's lemma": (
        lambda p, t: log(1 - p + p * exp(t)) - p * t,
        lambda p, t: t**2 / 8,
        {"p": Interval(low=0, high=1), "t": Real()},
    ),
    "Bernoulli": (
        lambda t: 1 + 5 * t,
        lambda t: (1 + t) ** 5,
        {"t": Interval(low=-1, high=float("inf"))},
    ),
    "Jordan": (lambda t: 2 * t / jnp.pi, jnp.sin, {"t": Interval(low=0, high=jnp.pi / 2)}),
    "cosine": (lambda t: 1 - jnp.cos(t), lambda t: t**2 / 2, T),
    "Nesbitt": (lambda x: 1.5, lambda x: jnp.sum(x / (x.sum() - x)), {"x": Positive("3")}),
    "Popoviciu": (
        lambda p, x: p @ (x - p @ x) ** 2,
        lambda p, x: (x.max() - x.min()) ** 2 / 4,
        {"p": Simplex("N"), "x": Real("N")},
    ),
    "Samuelson": (
        lambda x: (x[0] - x.mean()) ** 2,
        lambda x: (len(x) - 1) * x.var(),
        X,
    ),
    "Kantorovich": (
        lambda p, x: (p @ x) * (p @ (1 / x)),
        kantorovich,
        {"p": Simplex("N"), "x": Positive("N")},
    ),
    "discrete Wirtinger": (
        lambda x: 4 * jnp.sin(jnp.pi / len(x)) ** 2 * jnp.sum((x - x.mean()) ** 2),
        lambda x: jnp.sum((x - jnp.roll(x, 1)) ** 2),
        {"x": Real("6")},
    ),
    "Hadamard": (jnp.linalg.det, lambda A: jnp.prod(jnp.diag(A)), DEFINITE),
    "trace and determinant": (
        lambda A: jnp.linalg.slogdet(A)[1] + len(A),
        jnp.trace,
        DEFINITE,
    ),
    "Rayleigh": (
        lambda A, x: x @ A @ x,
        lambda A, x: jnp.linalg.eigvalsh(A)[-1] * (x @ x),
        {"A": PositiveDefinite("3 3"), "x": Real("3")},
    ),
    "Böttcher-Wenzel": (
        lambda A, B: jnp.sum((A @ B - B @ A) ** 2),
        lambda A, B: 2 * jnp.sum(A**2) * jnp.sum(B**2),
        {"A": Real("N N"), "B": Real("N N")},
    ),
}


def report_of(name, factor=1, seed=0):
    smaller, larger, inputs = INEQUALITIES[name]
    try:
        return verify.check_at_most(smaller, lambda *x: factor * larger(*x), inputs, seed=seed)
    except (verify.Refuted, verify.Inconclusive) as error:
        return error.report


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    held, refuted, seconds = 0, 0, []
    for name in INEQUALITIES:
        start = time.process_time()
        right = report_of(name, seed=seed)
        seconds.append(time.process_time() - start)
        wrong = report_of(name, TOO_GOOD, seed)
        held += right.verdict == "holds"
        refuted += wrong.verdict == "refuted"
        why = wrong.diagnosis.message if wrong.diagnosis else ""
        print(
            f"{name:30} {right.verdict} in {seconds[-1]:.1f} s, {wrong.verdict}. {why}", flush=True
        )
    count, median = len(INEQUALITIES), sorted(seconds)[len(seconds) // 2]
    print(f"{held} of {count} hold, and {refuted} are refuted when 1% too good.")
    print(f"CPU seconds for one that is right: median {median:.1f}, most {max(seconds):.1f}.")


if __name__ == "__main__":
    main()
