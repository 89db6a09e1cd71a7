import jax.numpy as jnp
import pytest

from verify import Real, Refuted, check_gradient


def test_a_list_of_numbers_stands_for_a_vector_even_of_one_entry():
    def f(x):
        return jnp.sum(x**2)

    assert check_gradient(f, lambda x: [2 * v for v in x], {"x": Real("N")}).shapes >= 6
    with pytest.raises(Refuted) as failure:
        check_gradient(f, lambda x: [3 * v for v in x], {"x": Real("N")})
    assert failure.value.report.counterexample.differs.all()
