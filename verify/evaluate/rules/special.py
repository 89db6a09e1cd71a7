"""Special functions."""

from __future__ import annotations

from typing import Any

import numpy as np
from flint import acb, acb_mat, arb, arb_mat
from scipy import special

from verify.evaluate.balls import Ball, each, like_floats
from verify.evaluate.rules.elementwise import smooth
from verify.evaluate.rules.table import Function


def _log_gamma(x: Ball) -> Ball:
    return x.lgamma() if x > 0 else abs(x.gamma()).log()


def _digamma(x: np.ndarray) -> np.ndarray:
    return np.where(x == 0, np.nan, special.digamma(x))


def _polygamma(order: np.ndarray, x: np.ndarray) -> np.ndarray:
    higher = (-1.0) ** (order + 1) * special.gamma(order + 1) * special.zeta(order + 1, x)
    return np.where(order == 0, _digamma(x), higher)


smooth("erf", special.erf, "erf")
smooth("erfc", special.erfc, "erfc")
smooth("erf_inv", special.erfinv, "erfinv")
smooth("lgamma", lambda x: np.where(np.isinf(x), np.inf, special.gammaln(x)), _log_gamma)
smooth("digamma", _digamma, "digamma")
smooth("polygamma", _polygamma, lambda order, x: acb(x).polygamma(acb(order)).real)
smooth("zeta", special.zeta, lambda s, a: acb(s).zeta(acb(a)).real)
smooth("bessel_i0e", special.i0e, lambda x: x.bessel_i(0) * (-abs(x)).exp())
smooth("bessel_i1e", special.i1e, lambda x: x.bessel_i(1) * (-abs(x)).exp())
smooth("igamma", special.gammainc, lambda a, x: x.gamma_lower(a, regularized=1))
smooth("igammac", special.gammaincc, lambda a, x: x.gamma_upper(a, regularized=1))
smooth(
    "regularized_incomplete_beta",
    special.betainc,
    lambda a, b, x: x.beta_lower(a, b, regularized=1),
)


# XLA sums these by series or continued fractions, which keep fewer digits than SciPy does.
SERIES = frozenset(
    {"erf_inv", "lgamma", "digamma", "polygamma", "zeta", "igamma", "igammac"}
    | {"regularized_incomplete_beta"}
)


def _normal_quantile(p: Ball) -> Ball:
    return -arb(2).sqrt() * (2 * p).erfcinv()


def _log_beta(a: Ball, b: Ball) -> Ball:
    return _log_gamma(a) + _log_gamma(b) - _log_gamma(a + b)


def _log_normal_cdf(x: Ball) -> Ball:
    tail = (abs(x) / arb(2).sqrt()).erfc() / 2
    if x > 0 or x < 0:
        return (-tail).log1p() if x > 0 else tail.log()
    return ((-x / arb(2).sqrt()).erfc() / 2).log()


def _matrix_exponential(a: np.ndarray) -> np.ndarray:
    if a.ndim > 2:
        return np.stack([_matrix_exponential(matrix) for matrix in a])
    matrix = acb_mat if isinstance(a.flat[0], acb) else arb_mat
    return np.array(matrix(a.tolist()).exp().tolist(), dtype=object)


def _entrywise(function: Function) -> Function:
    def apply(*arrays: Any) -> np.ndarray:
        return each(function, *arrays)

    return apply


# Functions that JAX approximates by a series or a rational function. Where a call keeps the
# plain signature, balls use the true function (arity, rule); otherwise the program is marked
# as approximate.
APPROXIMATED: dict[str, tuple[int, Function | None]] = {
    "log_ndtr": (1, _entrywise(_log_normal_cdf)),
    "_betaln": (2, _entrywise(_log_beta)),
    "ndtr": (1, _entrywise(like_floats(lambda x: (-x / arb(2).sqrt()).erfc() / 2, special.ndtr))),
    "_ndtri": (1, _entrywise(like_floats(_normal_quantile, special.ndtri))),
    "gamma_real": (1, _entrywise(like_floats(arb.gamma, special.gamma))),
    "expm": (1, _matrix_exponential),
    "expi": (1, _entrywise(arb.ei)),
    "expn": (2, _entrywise(lambda n, x: x.expint(n))),
    "zeta": (2, _entrywise(lambda s, a: acb(s).zeta(acb(a)).real)),
    "_erfcx": (1, _entrywise(lambda x: (x * x).exp() * x.erfc())),
    "_dawsn": (1, _entrywise(lambda x: (-x * x).exp() * x.erfi() * arb.pi().sqrt() / 2)),
    **dict.fromkeys(
        ("_wofz", "sici", "fresnel", "hyp1f1", "hyp2f1", "bessel_jn", "expm_frechet"), (0, None)
    ),
}
