"""Every rule, in floats and in balls, against XLA."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.ad_checkpoint import checkpoint_name
from jax.scipy import linalg, special

from verify.evaluate.arithmetic import Balls, Floats
from verify.evaluate.balls import precision, to_floats
from verify.evaluate.program import Program
from verify.evaluate.protocols import Meter
from verify.evaluate.rules import RULES
from verify.evaluate.xla import float64_scope, quick_options

rng = np.random.default_rng(0)
AWKWARD = np.array(
    [0.0, -0.0, 1, -1, 0.5, -0.5, 2.5, -2.5, 3.5, 7, -7, 1e-3, 40, np.inf, -np.inf, np.nan]
)
LEFT, RIGHT = (grid.ravel() for grid in np.meshgrid(AWKWARD, AWKWARD))
FINITE = np.isfinite(LEFT) & np.isfinite(RIGHT)
INTEGERS = np.array([-7, -2, -1, 0, 1, 2, 7])
WHOLE_LEFT, WHOLE_RIGHT = (grid.ravel() for grid in np.meshgrid(INTEGERS, INTEGERS))
POSITIVE = np.array([1e-3, 0.5, 1, 2.5, 9, 40])
UNIT = np.array([1e-3, 0.1, 0.3, 0.5, 0.9, 0.999])
CUBE, WIDE, SQUARE = rng.normal(size=(2, 3, 4)), rng.normal(size=(3, 4)), rng.normal(size=(4, 4))
STACK = rng.normal(size=(2, 4, 4))
DEFINITE = STACK @ STACK.mT + np.eye(4)
TIED = np.array([[1.0, 3, 3, -2], [0, 0, 0, 0], [2, -1, 2, -1]])
COMPLEX = SQUARE + 1j * STACK[0]
OUTSIDE = np.array([0, 2, 2, -1, 7, -9])

UNARY = """exp exp2 expm1 log log1p sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh sqrt
rsqrt cbrt logistic neg square abs sign floor ceil round is_finite erf erfc erf_inv bessel_i0e
bessel_i1e"""
BINARY = "add sub mul div max min eq ne lt le gt ge"

CASES = {
    **{name: (getattr(lax, name), AWKWARD) for name in UNARY.split()},
    **{name: (getattr(lax, name), LEFT, RIGHT) for name in BINARY.split()},
    **{n: (getattr(lax, n), LEFT[FINITE], RIGHT[FINITE]) for n in ("pow", "rem")},
    **{
        f"integer {name}": (getattr(lax, name), WHOLE_LEFT, WHOLE_RIGHT)
        for name in ("div", "rem", "max", "bitwise_and", "bitwise_or", "bitwise_xor")
    },
    "atan2": (lax.atan2, WIDE, TIED),
    "not": (lambda x: (~x, ~(x > 0)), INTEGERS),
    "round to even": (jnp.round, AWKWARD),
    "integer powers": (lambda x: [x**k for k in (-3, 0, 2, 5)], AWKWARD[2:]),
    "power with an integer exponent": (lambda x, k: lax.pow(x, k), POSITIVE, INTEGERS[:6]),
    "gamma functions": (lambda x: (lax.lgamma(x - 2.2), lax.digamma(x - 2.2)), POSITIVE),
    "poles of gamma": (lambda x: (lax.lgamma(x), lax.digamma(x - 1)), np.array([0.0, -1])),
    "polygamma": (lambda x: [lax.polygamma(k, x) for k in (0.0, 1.0, 2.0)], POSITIVE),
    "normal law": (lambda p: (special.ndtr(5 * p - 3), special.ndtri(p)), UNIT),
    "gamma": (special.gamma, POSITIVE - 2.2),
    "polynomial": (lambda x, c: (jnp.polyval(c, x), jnp.polyval(c[:1], x)), WIDE, UNIT),
    "zeta": (lambda x: lax.zeta(x + 1.5, x), POSITIVE),
    "incomplete gamma": (lambda a, x: (lax.igamma(a, x), lax.igammac(a, x)), POSITIVE, UNIT),
    "incomplete beta": (lax.betainc, POSITIVE, POSITIVE[::-1], UNIT),
    "clamp": (lambda x: lax.clamp(-1.0, x, 2.5), AWKWARD),
    "conversions": (lambda x: [x.astype(t) for t in (int, bool, jnp.int32)], AWKWARD),
    "complex parts": (lambda z: (z.real, z.imag, z.conj(), abs(z), jnp.sign(z)), COMPLEX),
    "complex functions": (lambda z: (jnp.exp(z), jnp.log(z), z**3, z / z.T, jnp.sqrt(z)), COMPLEX),
    "making complex": (lambda x: (lax.complex(x, x.T), x.astype(complex)), SQUARE),
    "reductions": (lambda x: [f(x, (0, 2)) for f in (jnp.sum, jnp.prod, jnp.max, jnp.min)], CUBE),
    "reductions with NaN": (lambda x: (x.max(), x.min(), x.argmax(), x.argmin()), AWKWARD),
    "logical reductions": (lambda x: ((x > 0).all(0), (x > 0).any(1), (x > 0).sum()), TIED),
    "empty arrays": (lambda x: (x[:0].sum(0), x[:, :0] @ x.T[:0], jnp.vstack([x[:0], x])), WIDE),
    "ties": (lambda x: (x.argmax(1), x.argmin(0), jnp.argsort(x), *lax.top_k(x, 3)), TIED),
    "sorting with NaN": (jnp.sort, AWKWARD),
    "searching": (
        lambda x: [jnp.searchsorted(jnp.sort(x[0]), x, side) for side in ("left", "right")],
        TIED,
    ),
    "cumulative": (
        lambda x: [
            f(x, 1, reverse)
            for f in (lax.cumsum, lax.cumprod, lax.cummax, lax.cummin, lax.cumlogsumexp)
            for reverse in (False, True)
        ],
        CUBE,
    ),
    "rearranging": (
        lambda x: (
            lax.reshape(x, (4, 6), (2, 0, 1)),
            x[:1].squeeze(0).T[::-1, 1::2],
            jnp.tile(x, (2, 1, 1)),
            jnp.stack(jnp.unstack(x), 1),
            jnp.concatenate(jnp.split(x, [1], 2)[::-1], 2),
            jnp.copy(jax.device_put(x)),
            checkpoint_name(x, "kept"),
        ),
        CUBE,
    ),
    "padding": (lambda x: lax.pad(x, 9.0, [(1, -1, 1), (-2, 2, 2)]), WIDE),
    "selecting": (lambda k, x: lax.select_n(k % 3, x, 2 * x, -x), np.arange(6), POSITIVE),
    "diagonals": (lambda x: (jnp.diag(x), jnp.diag(x[0]), jnp.tril(x)), SQUARE),
    "windows out of range": (
        lambda x, k: (
            lax.dynamic_slice(x, (k, k), (2, 2)),
            lax.dynamic_update_slice(x, x[:2, :2], (k, -k)),
        ),
        WIDE,
        np.array(9),
    ),
    "gathering": (
        lambda x, k: (
            x[k], x[:, k], x[k, :, k], jnp.take(x, k, 2), jax.vmap(lambda r, i: r[i])(x, k[:2])
        ),
        CUBE,
        OUTSIDE,
    ),
    "scattering": (
        lambda x, k, u: (
            *(getattr(x.at[k, 1], how)(u) for how in ("add", "subtract", "multiply", "max", "min")),
            x.at[k[:2]].set(x[1:]),
            x.at[:, k].add(u, mode="clip"),
            jax.vmap(lambda row, i: row.at[i].add(1.0))(x, k[2:5]),
        ),
        WIDE,
        OUTSIDE,
        POSITIVE,
    ),
    "products": (lambda x, y: (jnp.einsum("bij,bjk->kib", x, y), x[0] @ y[1, 0]), CUBE, STACK),
    "convolution": (
        jax.value_and_grad(
            lambda x, k: jnp.sum(
                lax.conv_general_dilated(x, k, (2,), [(1, 2)], (2,), (2,), feature_group_count=2)
                ** 2
            ),
            (0, 1),
        ),
        STACK,
        rng.normal(size=(6, 2, 2)),
    ),
    "pooling": (
        lambda x: [
            lax.reduce_window(x, start, combine, (2, 2), (1, 2), "SAME")
            for start, combine in ((0.0, lax.add), (-np.inf, lax.max), (np.inf, lax.min))
        ],
        WIDE,
    ),
    "fourier": (lambda z: (jnp.fft.fft(z), jnp.fft.ifft2(z[:3]), jnp.fft.rfft2(z.real)), COMPLEX),
    "real inverse fourier": (lambda z: (jnp.fft.irfft(z, 5), jnp.fft.irfft2(z[:3])), COMPLEX),
    "lu": (lax.linalg.lu, STACK),
    "lu of a wide matrix": (lax.linalg.lu, WIDE),
    "pivots": (lambda a: lax.linalg.lu_pivots_to_permutation(lax.linalg.lu(a)[1], 4), STACK),
    "inverse": (
        lambda a: (jnp.linalg.inv(a), jnp.linalg.solve(a, a.mT), *jnp.linalg.slogdet(a)), STACK
    ),
    "complex inverse": (lambda a: (jnp.linalg.inv(a), jnp.linalg.det(a)), COMPLEX),
    "singular determinant": (jnp.linalg.det, np.ones((4, 4))),
    "triangular systems": (
        lambda a, b: [
            lax.linalg.triangular_solve(
                a, b, left_side=k & 1 > 0, lower=k & 2 > 0, transpose_a=k & 4 > 0,
                conjugate_a=k & 8 > 0, unit_diagonal=k % 3 == 0,
            )
            for k in range(16)
        ],
        COMPLEX,
        COMPLEX.T,
    ),
    "cholesky": (jnp.linalg.cholesky, DEFINITE),
    "cholesky of an indefinite matrix": (jnp.linalg.cholesky, -np.eye(2)),
    "eigh": (jnp.linalg.eigh, DEFINITE),
    "eigh with repeated values": (jnp.linalg.eigvalsh, np.ones((3, 3))),
    "svd": (lambda a: (*jnp.linalg.svd(a, False), *jnp.linalg.svd(a.T)), WIDE),
    "singular values of low rank": (jnp.linalg.svdvals, np.ones((3, 2))),
    "qr": (lambda a: (*jnp.linalg.qr(a), *jnp.linalg.qr(a.T, "complete")), WIDE),
    "scan": (
        jax.value_and_grad(lambda x: lax.scan(lambda c, r: (jnp.sin(c * r), c), x[0], x)[1].sum()),
        WIDE,
    ),
    "filler for an untaken branch": (jax.grad(lambda x: jnp.diag(x) @ x[0]), SQUARE),
    "cond": (lambda x: [lax.switch(k, [jnp.sin, jnp.cos], x) for k in (x > 0).sum(1)], WIDE),
    "while": (jax.vmap(lambda x: lax.while_loop(lambda y: y < 5, lambda y: 2 * y, x)), POSITIVE),
    "calls": (jax.grad(lambda x: jax.checkpoint(jax.nn.logsumexp)(jax.nn.relu(x))), WIDE),
    "random numbers": (lambda x: x * jax.random.uniform(jax.random.key(0), x.shape), WIDE),
}  # fmt: skip
if hasattr(lax, "fmuladd"):
    CASES["multiply and add"] = (lax.fmuladd, WIDE, TIED, WIDE)
FLOATS_ONLY = {
    "no rule": (lambda x: jnp.nextafter(x, 1.0), POSITIVE),
    "unknown parameter": (lambda a: linalg.qr(a, pivoting=True), SQUARE),
    "callback": (lambda x: jax.pure_callback(np.cumsum, x, x), POSITIVE),
    "singular inverse": (lambda a: jnp.isfinite(jnp.linalg.inv(a)), np.ones((2, 2))),
    "spectrum of NaN": (lambda a: (jnp.linalg.eigvalsh(a), jnp.linalg.svdvals(a)), SQUARE * np.nan),
    "huge conversions": (lambda x: x.astype(jnp.int32), np.array([1e30, -1e30])),
    "float32 steps": (lambda x: x.astype(jnp.float32) / 3 + x, POSITIVE),
}


def by_xla(function, *args):
    return jax.tree.leaves(jax.jit(function).lower(*args).compile(quick_options())(*args))


def in_balls(function, *args):
    arithmetic = Balls(Meter(), 200)
    with precision(200):
        results = Program.trace(function, *args).run(list(map(arithmetic.lift, args)), arithmetic)
        return [to_floats(result) for result in results]


@pytest.mark.parametrize("name", CASES | FLOATS_ONLY)
def test_a_float_rule_matches_xla(name):
    function, *args = (CASES | FLOATS_ONLY)[name]
    with float64_scope():
        found = Program.trace(function, *args).run(args, Floats(Meter()))
        for ours, theirs in zip(found, by_xla(function, *args), strict=True):
            tolerance = 1e-7 if name == "float32 steps" else 1e-11
            np.testing.assert_allclose(ours, np.asarray(theirs), tolerance, 1e-14, strict=True)


@pytest.mark.parametrize("name", CASES)
def test_a_ball_rule_matches_xla(name):
    function, *args = CASES[name]
    if name in ("div", "pow", "rsqrt"):  # the reals have no negative zero
        args = [arg + 0.0 for arg in args]
    with float64_scope():
        for ours, theirs in zip(in_balls(function, *args), by_xla(function, *args), strict=True):
            np.testing.assert_allclose(ours, np.asarray(theirs), 1e-11, 1e-14)


def test_every_rule_has_a_case():
    with float64_scope():
        programs = [Program.trace(*case) for case in (CASES | FLOATS_ONLY).values()]
    exercised = {step.name for program in programs for step in program.all_steps()}
    in_some_releases = "empty2 fmuladd le_to lt_to polynomial stack stage tile unstack"
    assert set(RULES) - exercised <= set(in_some_releases.split())


@pytest.mark.parametrize(
    ("approximate", "true", "x"),
    [
        (special.log_ndtr, lambda x: jnp.log(special.erfc(-x / 2**0.5) / 2), -20.5),
        (
            lambda x: special.betaln(x, 9.0),
            lambda x: lax.lgamma(x) + lax.lgamma(9.0) - lax.lgamma(x + 9),
            7.5,
        ),
        (lambda x: linalg.expm(x * jnp.ones((1, 1))), jnp.exp, 10.5),
    ],
)
def test_balls_use_the_function_that_jax_approximates(approximate, true, x):
    with float64_scope():
        (found,), (wanted,) = in_balls(approximate, np.array(x)), in_balls(true, np.array(x))
    np.testing.assert_allclose(found, wanted, 1e-15)
