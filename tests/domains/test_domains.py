"""Each domain draws members, keeps them, and is no narrower than its name."""

import jax.numpy as jnp
import numpy as np
import pytest

from verify import Refuted, check_equal
from verify import domains as d


def close(a, b):
    return np.allclose(a, b, rtol=0, atol=1e-9 * max(1, np.abs(a).max()))


def eye(x):
    return np.eye(x.shape[-1])


def rank(x):
    return np.linalg.matrix_rank(x)


def svd(x):
    return np.linalg.svdvals(x)[::-1]


HALF_OPEN = d.ClosedInterval("N", low=0.0, high=0.3, closed=(False, True))
MEMBERS = [
    (HALF_OPEN, lambda x: ((x > 0) & (x <= 0.3)).all()),
    (d.NonZero("N"), lambda x: x.any()),
    (d.ClosedSimplex("M N"), lambda x: (x >= 0).all() and (x.sum(-1) == 1).all()),
    (d.Summing("M N", total=1.0), lambda x: close(x, x - (x.sum(-1, keepdims=True) - 1))),
    (d.UnitVector("M N"), lambda x: close((x * x).sum(-1), 1)),
    (d.Permutation("N N"), lambda x: close(x @ x.T, eye(x)) and np.isin(x, (0, 1)).all()),
    (
        d.PositiveSemidefinite("N N"),
        lambda x: (x == x.T).all() and close(np.linalg.eigvalsh(x), svd(x)),
    ),
    (d.BoundedSymmetric("N N", entries=d.Positive()), lambda x: ((x == x.T) & (x > 0)).all()),
    (d.SkewSymmetric("N N"), lambda x: (x == -x.T).all()),
    (
        d.Triangular("N N", diagonal=d.Positive(), lower=True),
        lambda x: (x == np.tril(x)).all() and (np.diag(x) > 0).all(),
    ),
    (d.Triangular("N N", diagonal=d.Real(), lower=False), lambda x: (x == x * eye(x)).all()),
    (d.FullRank("N M"), lambda x: rank(x) == min(x.shape)),
    (d.IndependentColumns("M N"), lambda x: rank(x) == x.shape[1]),
    (d.Orthonormal("M N"), lambda x: close(x.T @ x, eye(x))),
    (d.Transposed(d.Orthonormal("M N")), lambda x: close(x @ x.T, eye(x.T))),
    (d.Rotation("N N"), lambda x: close(x.T @ x, eye(x)) and np.linalg.det(x) > 0),
    (d.Idempotent("N N", symmetric=False), lambda x: close(x @ x, x)),
    (d.Idempotent("N N", symmetric=True), lambda x: close(x @ x, x) and (x == x.T).all()),
]


@pytest.mark.parametrize(("domain", "is_member"), MEMBERS, ids=[repr(m[0]) for m in MEMBERS])
def test_any_array_is_coerced_to_a_member_that_then_stays_as_it_is(domain, is_member):
    rng = np.random.default_rng(0)
    for m, n in [(1, 1), (2, 2), (4, 3)]:
        sized = domain.at({"M": m, "N": n})
        noise = rng.standard_normal((3, *sized.shape))
        raws = [0 * noise[0], 0 * noise[0] + 1, np.round(noise[0]), noise[1] / 1e3, noise[2] * 1e3]
        for member in [sized.draw(rng), *map(sized.coerce, raws)]:
            assert member.shape == sized.shape
            assert is_member(member)
            assert close(sized.coerce(member), member)


def test_a_wide_matrix_cannot_have_independent_columns():
    for domain in (d.IndependentColumns("M N"), d.Orthonormal("M N")):
        assert domain.at({"M": 3, "N": 2}).exists
        assert not domain.at({"M": 2, "N": 3}).exists
        assert not d.Transposed(domain).at({"M": 2, "N": 3}).exists


@pytest.mark.parametrize(
    ("domain", "side", "right", "wrong"),
    [
        (HALF_OPEN, lambda x: 1.0 * (x <= 0.3), jnp.sign, lambda x: 1.0 * (x < 0.3)),
        (d.ClosedSimplex("N"), jnp.sign, jnp.ceil, jnp.ones_like),
        (d.UnitVector("N"), lambda x: x * (x @ x), lambda x: x, lambda x: x * (x @ x + 1e-9)),
        (d.Orthonormal("M N"), lambda x: x @ x.T @ x, lambda x: x, lambda x: x * (1 + 1e-9)),
        (d.Idempotent("N N", symmetric=False), lambda x: x @ x, lambda x: x, lambda x: x.T),
    ],
    ids=lambda value: type(value).__name__ if isinstance(value, d.Domain) else "",
)
def test_a_claim_is_settled_on_true_members(domain, side, right, wrong):
    check_equal(side, right, {"x": domain})
    with pytest.raises(Refuted):
        check_equal(side, wrong, {"x": domain})
