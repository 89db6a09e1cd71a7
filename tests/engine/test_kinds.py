"""Each kind of check, input and control flow, with a right claim and a wrong twin."""

import jax
import jax.numpy as jnp
import pytest
from jax import lax
from jax.scipy import special

from tests.engine.support import Twins
from verify import (
    Complex,
    Interval,
    Invertible,
    Labels,
    Positive,
    PositiveDefinite,
    Real,
    Simplex,
    Symmetric,
    check_equal,
    check_gradient,
    check_hessian,
    check_jacobian,
    check_jvp,
    check_vjp,
)

la = jnp.linalg
DEFINITE, INVERTIBLE = {"s": PositiveDefinite("N N")}, {"a": Invertible("N N")}


def newton_root(a):
    return lax.while_loop(lambda r: abs(r * r - a) > 1e-13 * a, lambda r: (r + a / r) / 2, a + 1)


def projector(s, which):
    vector = la.eigh(s)[1][:, which]
    return jnp.outer(vector, vector)


def polar_factor(a):
    u, _, vt = la.svd(a, full_matrices=False)
    return u @ vt


def cholesky_jvp(s, ds, diagonal):
    factor = la.cholesky(s)
    inner = la.solve(factor, la.solve(factor, ds).T)
    return factor @ (jnp.tril(inner, -1) + diagonal * jnp.diag(jnp.diag(inner)))


KINDS = {
    "gradient": Twins(check_gradient, lambda x: x @ x, lambda x: 2 * x, lambda x: x),
    "jacobian": Twins(
        check_jacobian,
        lambda x: jnp.cumsum(x),
        lambda x: jnp.tri(len(x)),
        lambda x: jnp.tri(len(x)).T,
    ),
    "hessian": Twins(
        check_hessian, lambda x: jnp.sum(x**3), lambda x: jnp.diag(6 * x), lambda x: jnp.diag(3 * x)
    ),
    "vjp": Twins(
        check_vjp,
        lambda x: jnp.cumsum(x),
        lambda x, g: jnp.cumsum(g[::-1])[::-1],
        lambda x, g: jnp.cumsum(g),
    ),
    "jvp": Twins(check_jvp, jnp.sin, lambda x, dx: jnp.cos(x) * dx, lambda x, dx: jnp.cos(x)),
    "equal": Twins(check_equal, lambda x: jnp.sqrt(x * x), jnp.abs, lambda x: x),
    "shapes do not broadcast": Twins(
        check_gradient, lambda x: x.sum(), lambda x: jnp.ones_like(x), lambda x: jnp.ones(1)
    ),
    "several inputs": Twins(
        check_gradient,
        lambda x, y: (x * x) @ y,
        lambda x, y: (2 * x * y, x * x),
        lambda x, y: (2 * x * y, x * y),
        {"x": Real("N"), "y": Real("N")},
        {"wrt": ("x", "y")},
    ),
    "complex gradient": Twins(
        check_gradient,
        lambda z: jnp.sum(abs(z) ** 2),
        lambda z: 2 * z.conj(),
        lambda z: 2 * z,
        {"z": Complex("N")},
    ),
    "complex pullback": Twins(
        check_vjp,
        jnp.exp,
        lambda z, g: g * jnp.exp(z),
        lambda z, g: g * jnp.exp(z).conj(),
        {"z": Complex("N")},
    ),
    "symmetric": Twins(
        check_gradient,
        lambda s, a: jnp.sum(s * a),
        lambda s, a: (a + a.T) / 2,
        lambda s, a: a + a.T - jnp.diag(jnp.diag(a)),
        {"s": Symmetric("N N"), "a": Real("N N")},
    ),
    "positive definite": Twins(
        check_gradient,
        lambda s: la.slogdet(s)[1],
        la.inv,
        lambda s: 1 / jnp.diag(s) * jnp.eye(len(s)),
        DEFINITE,
    ),
    "simplex": Twins(
        check_gradient,
        lambda p: p @ jnp.log(p),
        jnp.log,
        lambda p: p * jnp.log(p),
        {"p": Simplex("N")},
    ),
    "scan": Twins(
        check_gradient,
        lambda x: lax.scan(lambda c, v: (2 * c + v, None), 0.0, x)[0],
        lambda x: 2.0 ** jnp.arange(len(x))[::-1],
        lambda x: 2.0 ** jnp.arange(len(x)),
    ),
    "cond": Twins(
        check_gradient,
        lambda x: lax.cond(x > 1, jnp.log, lambda x: x - 1, x),
        lambda x: 1 / jnp.maximum(x, 1),
        lambda x: 1 / jnp.maximum(abs(x), 1),
        {"x": Real()},
    ),
    "while_loop": Twins(
        check_gradient,
        newton_root,
        lambda a: 0.5 / jnp.sqrt(a),
        lambda a: 0.5001 / jnp.sqrt(a),
        {"a": Interval(low=0.1, high=10)},
    ),
    "solve": Twins(
        check_vjp,
        lambda b, a: la.solve(a, b),
        lambda b, a, g: la.solve(a.T, g),
        lambda b, a, g: la.solve(a, g),
        {"b": Real("N"), **INVERTIBLE},
    ),
    "inv": Twins(
        check_jvp,
        la.inv,
        lambda a, da: -la.inv(a) @ da @ la.inv(a),
        lambda a, da: -la.inv(a @ a) @ da,
        INVERTIBLE,
    ),
    "det": Twins(
        check_gradient,
        la.det,
        lambda a: la.det(a) * la.inv(a).T,
        lambda a: la.det(a) * la.inv(a),
        INVERTIBLE,
    ),
    "cholesky": Twins(
        check_jvp,
        lambda s: la.cholesky(s),
        lambda s, ds: cholesky_jvp(s, ds, 0.5),
        lambda s, ds: cholesky_jvp(s, ds, 1),
        DEFINITE,
    ),
    "eigh": Twins(
        check_gradient,
        lambda s: la.eigvalsh(s)[-1],
        lambda s: projector(s, -1),
        lambda s: projector(s, 0),
        {"s": Symmetric("N N")},
    ),
    "svd": Twins(
        check_gradient,
        lambda a: la.svdvals(a).sum(),
        polar_factor,
        lambda a: a / la.norm(a),
        {"a": Real("3 N")},
    ),
    "qr": Twins(
        check_gradient,
        lambda a: jnp.log(abs(jnp.diag(la.qr(a)[1]))).sum(),
        lambda a: la.inv(a).T,
        la.inv,
        INVERTIBLE,
    ),
    "fft of a signal with a large offset": Twins(
        check_gradient,
        lambda x: jnp.sum(abs(jnp.fft.fft(x + 1e8)[1:]) ** 2),
        lambda x: 2 * len(x) * (x - x.mean()),
        lambda x: 2.000000002 * len(x) * (x - x.mean()),
    ),
    "special functions": Twins(
        check_gradient,
        lambda x: special.betaln(x, 9.0),
        lambda x: special.digamma(x) - special.digamma(x + 9),
        lambda x: jnp.log(x / (x + 9)),
        {"x": Positive()},
    ),
    "repeated indices": Twins(
        check_vjp,
        lambda x, i: x[i],
        lambda x, i, g: jnp.zeros_like(x).at[i].add(g),
        lambda x, i, g: jnp.zeros_like(x).at[i].set(g),
        {"x": Real("N"), "i": Labels("2", classes="N")},
    ),
    "stop_gradient": Twins(
        check_gradient,
        lambda x: x @ lax.stop_gradient(jax.nn.sigmoid(x)),
        jax.nn.sigmoid,
        lambda x: jax.nn.sigmoid(x) * (1 + x * jax.nn.sigmoid(-x)),
    ),
}


@pytest.mark.parametrize("name", KINDS)
def test_the_right_claim_holds_and_its_twin_is_refuted(name):
    KINDS[name].assert_told_apart()
