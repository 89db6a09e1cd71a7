"""Rules against XLA on generated equations. Set VERIFY_EQUATIONS to draw more of each family."""

import os
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from verify.evaluate.arithmetic import Balls, Floats
from verify.evaluate.balls import precision, to_floats
from verify.evaluate.program import Program
from verify.evaluate.protocols import Meter
from verify.evaluate.xla import float64_scope, quick_options

COUNT = int(os.environ.get("VERIFY_EQUATIONS", 5))
MODES = ("clip", "fill")


class Draw:
    """Operands and parameters. Entries are halves, so that sums are exact and ties are common."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def flag(self):
        return self.pick(False, True)

    def whole(self, low, high, count=None):
        found = self.rng.integers(low, high + 1, count).tolist()
        return found if count is None else tuple(found)

    def shape(self, rank=None):
        return tuple(self.pick(0, 1, 2, 2, 3, 3, 4, 4) for _ in range(rank or self.whole(1, 3)))

    def dtype(self, kinds="fffiu"):
        names = {"f": "float64", "i": "int32", "u": "uint8", "b": "bool", "c": "complex128"}
        return np.dtype(names[self.pick(*kinds)])

    def array(self, shape, dtype, infinite=True):
        if dtype.kind == "c":
            return np.asarray(self.whole_array(shape) / 2 + 0.5j * self.whole_array(shape))
        if dtype.kind != "f":
            return np.asarray(self.whole_array(shape) * self.whole_array(shape)).astype(dtype)
        values = self.whole_array(shape) / 2
        far = (self.rng.random(shape) < 0.15) & (infinite and self.flag())
        return np.where(far, np.copysign(np.inf, values), values)

    def whole_array(self, shape):
        return self.rng.integers(-5, 6, shape)

    def axes(self, rank):
        return tuple(axis for axis in range(rank) if self.flag())


def arithmetic(d):
    shape, dtype = d.shape(), d.dtype()
    names = ["add", "sub", "mul", "div", "rem", "max", "min", "lt", "ge", "eq"]
    x, y = d.array(shape, dtype), d.array(d.pick(shape, ()), dtype)
    return (lambda x, y: [getattr(lax, name)(x, y) for name in names]), x, y


def entrywise(d):
    dtype, power, method = d.dtype("ffi"), d.whole(0, 4), lax.RoundingMethod(d.whole(0, 1))
    functions = [lax.neg, lax.abs, lax.sign, lax.square, partial(lax.integer_pow, y=power)]
    if dtype.kind == "f":
        functions += [lax.floor, lax.ceil, partial(lax.round, rounding_method=method)]
    return (lambda x: [f(x) for f in functions]), d.array(d.shape(), dtype)


def conversion(d):
    to = d.dtype("fiubc")
    return (lambda x: lax.convert_element_type(x, to)), d.array(d.shape(), d.dtype("fffiub"))


def on_branch_cuts(d):
    names = ["asin", "acos", "atan", "asinh", "acosh", "atanh", "log", "sqrt", "log1p"]
    line = np.array([-2.5, -0.5, 0.25, 1.5])
    z = d.pick(line + 0j, line * 1j + 0, line + 0.5j)
    return getattr(lax, d.pick(*names)), z


def reduction(d):
    x = d.array(d.shape(), d.dtype())
    axes = d.axes(x.ndim)
    functions = [lax.reduce_sum, lax.reduce_prod, lax.reduce_max, lax.reduce_min]
    return (lambda x: [f(x, axes) for f in functions]), x


def cumulative(d):
    x = d.array(d.shape(), d.dtype())
    functions = [lax.cumsum, lax.cumprod, lax.cummax, lax.cummin]
    functions += [lax.cumlogsumexp] if x.dtype.kind == "f" else []
    return partial(d.pick(*functions), axis=d.whole(0, x.ndim - 1), reverse=d.flag()), x


def ordering(d):
    x = d.array((*d.shape(1), d.whole(1, 4)), d.dtype())
    y, axis, keys, k = d.array(x.shape, d.dtype("fic")), d.whole(0, 1), d.whole(1, 2), d.whole(0, 1)

    def ordered(x, y):
        found = lax.argmax(x, 1, np.int32), lax.argmin(x, 1, np.int64)
        return lax.sort((y, x), axis, num_keys=keys), lax.top_k(x, x.shape[1] - k), found

    return ordered, x, y


def rearranging(d):
    x = d.array(d.shape(), d.dtype("ffibc"))
    order, axes = tuple(d.rng.permutation(x.ndim).tolist()), d.axes(x.ndim)
    starts, strides = [d.whole(0, n) for n in x.shape], d.whole(1, 3, x.ndim)
    config = [(d.whole(-min(n, 1), 2), d.whole(0, 2), d.whole(0, 2)) for n in x.shape]
    config = [(high, low, gap) if d.flag() else (low, high, gap) for low, high, gap in config]
    return lambda x: (
        lax.reshape(x, (x.size,), order),
        lax.rev(lax.transpose(x, order), axes),
        lax.slice(x, starts, x.shape, strides),
        lax.pad(x, np.ones((), x.dtype), config),
        lax.concatenate([x[:0], x, x[1:]], 0),
        lax.broadcast_in_dim(x, (2, *x.shape), range(1, x.ndim + 1)),
    ), x


def dynamic_windows(d):
    x = d.array(d.shape(), d.dtype())
    update = d.array([d.whole(0, n) for n in x.shape], x.dtype)

    def both(x, update, starts):
        window = lax.dynamic_slice(x, list(starts), update.shape)
        return window, lax.dynamic_update_slice(x, update, list(starts))

    return both, x, update, d.whole_array(x.ndim)


def _index(d):
    return d.pick(
        lambda k: slice(None), lambda k: ..., lambda k: k, lambda k: (slice(None), k),
        lambda k: (k, k), lambda k: (k, slice(1, None)), lambda k: slice(None, None, 2),
    )  # fmt: skip


def gathering(d):
    x, index, mode = d.array(d.whole(1, 4, 2), d.dtype("ffiubc")), _index(d), d.pick(*MODES)
    return (lambda x, k: x.at[index(k)].get(mode=mode)), x, d.whole_array(d.shape(d.whole(1, 2)))


def scattering(d):
    x, index, mode = d.array(d.whole(1, 4, 2), d.dtype()), _index(d), d.pick(*MODES)
    how = d.pick("set", "add", "subtract", "multiply", "max", "min")

    def scatter(x, k, update):
        return getattr(x.at[index(k)], how)(update, mode=mode)

    return scatter, x, d.whole_array(d.shape(1)), d.array((), x.dtype)


def product(d):
    (batch, rows, inner), dtype = d.shape(3), d.dtype("ffiuc")
    x, y = d.array((inner, batch, rows), dtype, False), d.array((batch, 2, inner), dtype, False)
    wider = d.pick(None, np.int64) if dtype.kind in "iu" else None
    numbers = (((0,), (2,)), ((1,), (0,)))
    return partial(lax.dot_general, dimension_numbers=numbers, preferred_element_type=wider), x, y


def pooling(d):
    x = d.array(d.shape(2), d.dtype())
    real = x.dtype.kind == "f"
    low, high = (-np.inf, np.inf) if real else (np.iinfo(x.dtype).min, np.iinfo(x.dtype).max)
    start, combine = d.pick((0, lax.add), (low, lax.max), (high, lax.min))
    window, strides, gaps, holes = (d.whole(1, most, 2) for most in (3, 2, 2, 2))
    options = (window, strides, [d.whole(0, 2, 2), d.whole(0, 2, 2)], gaps, holes)
    return (lambda x: lax.reduce_window(x, x.dtype.type(start), combine, *options)), x


def convolution(d):
    dtype, (features, batches) = d.dtype("fffu"), d.pick((1, 1), (2, 1), (1, 2))
    x = d.array((2, 2 * features, d.whole(1, 5)), dtype, False)
    kernel = d.array((2, 2, d.whole(1, 3)), dtype, False)
    return partial(
        lax.conv_general_dilated,
        window_strides=d.whole(1, 2, 1),
        padding=[(d.whole(-1, 2), d.whole(0, 2))],
        lhs_dilation=d.whole(1, 2, 1),
        rhs_dilation=d.whole(1, 2, 1),
        feature_group_count=features,
        batch_group_count=batches,
        preferred_element_type=np.uint32 if dtype.kind == "u" else None,
    ), x, kernel  # fmt: skip


def fourier(d):
    z, length = d.array((*d.shape(1), d.whole(2, 4)), d.dtype("c")), d.whole(1, 5)
    transform = d.pick(jnp.fft.fft, jnp.fft.ifft, lambda z, n: jnp.fft.rfft(z.real, n))
    return (lambda z: (transform(z, length), jnp.fft.irfft(z, length + 1))), z


def factorising(d):
    a = d.rng.normal(size=d.shape(3))
    square, full, lower = d.rng.normal(size=a.shape[:2] + a.shape[1:2]), d.flag(), d.flag()
    options = {name: d.flag() for name in ("lower", "transpose_a", "unit_diagonal")}
    return (
        d.pick(
            lambda a, s: lax.linalg.lu(a),
            lambda a, s: lax.linalg.qr(a, full_matrices=full),
            lambda a, s: lax.linalg.svd(a, full_matrices=full, compute_uv=False),
            lambda a, s: lax.linalg.eigh(s, lower=lower, symmetrize_input=False)[1],
            lambda a, s: lax.linalg.triangular_solve(s, a, left_side=True, **options),
            lambda a, s: jnp.linalg.solve(s, a),
        ),
        a,
        square,
    )


def scanning(d):
    x, options = d.array(d.shape(2), d.dtype()), {"reverse": d.flag(), "unroll": d.whole(1, 2)}

    def scan(x, scale):
        return lax.scan(lambda c, row: (c * scale + row, (c, row)), x.sum(0, x.dtype), x, **options)

    return scan, x, d.array((), x.dtype, False)


FAMILIES = [
    arithmetic, entrywise, conversion, on_branch_cuts, reduction, cumulative, ordering, rearranging,
    dynamic_windows, gathering, scattering, product, pooling, convolution, fourier, factorising,
    scanning,
]  # fmt: skip


def run(program, args, arithmetic):
    with precision(200):
        return map(to_floats, program.run(list(map(arithmetic.lift, args)), arithmetic))


@pytest.mark.parametrize("family", FAMILIES)
def test_rules_match_xla_on_generated_equations(family):
    cases = [family(Draw(seed)) for seed in range(COUNT)]
    operands = [case[1:] for case in cases]
    together = jax.jit(lambda xs: [case[0](*x) for case, x in zip(cases, xs, strict=True)])
    with float64_scope():
        wanted = together.lower(operands).compile(quick_options())(operands)
        for seed, (function, *args) in enumerate(cases):
            program, theirs = Program.trace(function, *args), jax.tree.leaves(wanted[seed])
            for way in (Floats(Meter()), Balls(Meter(), 200)):
                for ours, their in zip(run(program, args, way), theirs, strict=True):
                    where = f"seed {seed}, {type(way).__name__}, {args}\n{program.closed}"
                    assert ours.shape == their.shape, where
                    np.testing.assert_allclose(ours, their, 1e-9, 1e-12, err_msg=where)
