import jax.numpy as jnp
import numpy as np
import pytest

from verify import (
    Binary,
    Interval,
    InvalidClaim,
    Labels,
    Real,
    Simplex,
    expectation,
    log_partition,
)
from verify.integrate import integral, total


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: log_partition(jnp.sum, Binary("D")), r"size name D.*field\.shape"),
        (lambda: log_partition(jnp.sum, Labels(classes="K")), "size name K"),
        (lambda: log_partition(jnp.sum, Real(3)), "3 real dimensions"),
        (lambda: log_partition(sum, (Real(2), Real())), "3 real dimensions"),
        (lambda: log_partition(sum, (Binary(20), Binary(5))), r"2\^25 states"),
        (lambda: log_partition(jnp.sum, Simplex(2)), "Cannot sum or integrate over Simplex"),
        (lambda: log_partition(jnp.sum, Real), "Pass an instance"),
        (lambda: log_partition(jnp.sum, ()), "holds no domain"),
        (lambda: log_partition(jnp.abs, Real(2)), r"scalar, but returns shape \(2,\)"),
        (lambda: log_partition(jnp.abs, Binary(3)), r"scalar, but returns shape \(3,\)"),
        (lambda: log_partition(lambda x: None, Real()), "returned NoneType"),
        (lambda: log_partition(lambda x: 1j * x, Real()), "complex"),
        (lambda: log_partition(1.0, Real()), "must be a function"),
        (lambda: expectation(lambda x: None, jnp.sum, Binary()), "`return` missing"),
        (lambda: log_partition(jnp.sum, Real(2), modes=[1, 2, 3]), "2 real coordinate"),
        (lambda: log_partition(jnp.sum, Binary(), modes=[1]), "every variable here is discrete"),
        (lambda: log_partition(jnp.sum, Interval(low=np.zeros(2), high=1)), "limit of shape"),
        (lambda: integral(jnp.sum, Binary()), "is discrete"),
        (lambda: total(jnp.sum, Real()), "is continuous"),
    ],
)
def test_a_malformed_call_is_refused_with_its_mend(call, message):
    with pytest.raises(InvalidClaim, match=message):
        call()
