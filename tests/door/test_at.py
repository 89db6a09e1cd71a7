import json

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import verify
from verify import Inconclusive, InvalidClaim, Positive, Real, Refuted, Simplex, check_gradient


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape).astype(np.float32)


def loss(params, X, y):
    logits = jnp.tanh(X @ params["w"]) @ params["v"] + params["b"]
    return -jnp.mean(jax.nn.log_softmax(logits)[jnp.arange(len(y)), y])


def backprop(params, X, y):
    hidden = jnp.tanh(X @ params["w"])
    error = (jax.nn.softmax(hidden @ params["v"] + params["b"]) - jax.nn.one_hot(y, 3)) / len(y)
    through = (error @ params["v"].T) * (1 - hidden**2)
    return {"w": X.T @ through, "v": hidden.T @ error, "b": error.sum(0)}


def one_entry_off(params, X, y):
    gradient = backprop(params, X, y)
    return gradient | {"w": gradient["w"].at[1, 2].multiply(1.01)}


def network(width):
    params = {"w": normal(width, width) / width, "v": normal(width, 3) / width, "b": jnp.zeros(3)}
    return {"params": params, "X": normal(4, width), "y": jnp.array([0, 1, 2, 0])}


@pytest.mark.parametrize("width", [4, 300])
def test_one_wrong_entry_of_a_float32_network_is_found_and_its_leaf_named(width):
    assert check_gradient(loss, backprop, at=network(width)).warnings == []
    with pytest.raises(Refuted, match=r'claimed for params\["w"\]') as failure:
        check_gradient(loss, one_entry_off, at=network(width))
    example = failure.value.report.counterexample
    assert np.argwhere(example.differs['params["w"]']).tolist() == [[1, 2]]
    assert example.inputs["y"].tolist() == [0, 1, 2, 0]
    assert "your own point" in example.remark


def test_a_million_untraced_parameters_take_a_few_gradients():
    calls = []

    def gradient(x):
        calls.append(None)
        return 2 * np.asarray(x)

    check_gradient(lambda x: np.square(x).sum(), gradient, at={"x": normal(10**6)})
    assert len(calls) < 20


def stepped_at(index, factor):
    def gradient(x):
        return np.cos(x) * np.where(np.arange(len(x)) == index, factor, 1)

    return gradient


@pytest.mark.parametrize(
    "where", [{"at": {"x": normal(20_000)}}, {"inputs": {"x": Real(900)}}], ids=["at", "inputs"]
)
def test_bisection_finds_the_one_wrong_entry_of_an_untraced_gradient(where):
    with pytest.raises(Refuted, match=r"claimed\[777\]"):
        check_gradient(lambda x: np.sin(x).sum(), stepped_at(777, 1.01), **where)


@pytest.mark.parametrize("entry", [3, 20, 40, 60])
def test_one_wrong_entry_of_a_short_untraced_gradient_is_found_on_large_data(entry):
    def gradient(w, X):
        return np.cos(X @ w) @ X * (np.arange(80) != entry)

    at = {"w": normal(80) / 9, "X": normal(100, 80)}
    with pytest.raises(Refuted, match=rf"claimed\[{entry}\]"):
        check_gradient(lambda w, X: np.sin(X @ w).sum(), gradient, at=at)


def test_large_positive_inputs_are_not_stepped_through_zero():
    x = np.random.default_rng(0).uniform(0, 1, 5000) ** 3
    check_gradient(lambda x: np.sum(x * np.log(x)), lambda x: np.log(x) + 1, at={"x": x})
    with pytest.raises(Refuted):
        check_gradient(lambda x: np.sum(x * np.log(x)), np.log, at={"x": x})


def waves(w, x):
    return jnp.sin(w * x)


def spoilt(function):
    return lambda *args: function(*args) * 1.001


@pytest.mark.parametrize("length", [3, 3000])
@pytest.mark.parametrize(
    ("check", "f", "claim"),
    [
        (verify.check_jacobian, waves, lambda w, x: x * jnp.cos(w * x)),
        (verify.check_jvp, waves, lambda w, x, v: v * x * jnp.cos(w * x)),
        (verify.check_vjp, waves, lambda w, x, g: g @ (x * jnp.cos(w * x))),
        (verify.check_hessian, lambda w, x: waves(w, x).sum(), lambda w, x: -(x**2) @ waves(w, x)),
        (verify.check_equal, waves, lambda w, x: -waves(-w, x)),
    ],
)
def test_every_kind_of_value_is_checked_at_a_point(check, f, claim, length):
    at = {"w": 0.7, "x": normal(length)}
    assert check(f, claim, at=at).verdict == "holds"
    with pytest.raises(Refuted):
        check(f, spoilt(claim), at=at)


def test_chains_maximisers_and_estimators_are_checked_at_a_point():
    def bowl(w, c):
        return -((w - c) ** 2)

    def draw(key, w, c):
        return w + c * jax.random.bernoulli(key)

    at = {"w": 1.0, "c": 0.4}
    verify.check_steps([bowl, lambda w, c: bowl(c, w)], at=at)
    verify.check_argmax(bowl, lambda w, c: 2 * bowl(w, c), at=at)
    verify.check_estimator(lambda w, c: w + c / 2, draw, at=at, exact=True)
    with pytest.raises(Refuted):
        verify.check_steps([bowl, spoilt(bowl)], at=at)
    with pytest.raises(Refuted):
        verify.check_argmax(bowl, lambda w, c: bowl(w, 2 * c), at=at)
    with pytest.raises(Refuted):
        verify.check_estimator(lambda w, c: w + c, draw, at=at, exact=True)


@pytest.mark.parametrize(
    ("claim", "at", "moved"),
    [
        (lambda w, decay: decay * w, {"w": np.zeros(2), "decay": 0.5}, "w"),
        (lambda w, decay: 2 * w, {"w": [1.0, 2.0], "decay": 1.0}, "decay"),
        (lambda w, decay: 0 * w, {"w": [1.0, 2.0], "decay": 0.0}, "decay"),
    ],
)
def test_a_mistake_that_the_point_hides_is_found_beside_it(claim, at, moved):
    with pytest.raises(Refuted) as failure:
        check_gradient(lambda w, decay: decay * w @ w, claim, at=at)
    assert f"beside your point, with {moved} moved" in failure.value.report.counterexample.remark


def cross_entropy(z, y):
    return -(y * jax.nn.log_softmax(z)).sum()


ROOT = normal(3, 3)
RELYING = {
    "on the simplex": (
        cross_entropy,
        lambda z, y: jax.nn.softmax(z) - y,
        {"z": normal(2, 3), "y": jax.nn.softmax(normal(2, 3) + 1)},
    ),
    "as it is": (
        lambda z, y: ((y * z - 1) ** 2).sum(),
        lambda z, y: 2 * (z - y),
        {"z": normal(3), "y": [1.0, -1.0, 1.0]},
    ),
    "symmetric": (
        lambda S: jnp.linalg.slogdet(S)[1],
        jnp.linalg.inv,
        {"S": ROOT @ ROOT.T + np.eye(3, dtype=np.float32)},
    ),
    "orthonormal": (
        lambda x, Q: jnp.sum((Q @ x) ** 2),
        lambda x, Q: 2 * x,
        {"x": normal(3), "Q": np.linalg.qr(ROOT)[0]},
    ),
    "triangular": (
        lambda x, L: x * jnp.linalg.det(L),
        lambda x, L: jnp.diag(L).prod(),
        {"x": 2.0, "L": np.tril(ROOT)},
    ),
}


@pytest.mark.parametrize("pattern", RELYING)
def test_a_claim_may_rely_on_a_pattern_of_the_point_and_the_report_says_so(pattern):
    f, claim, at = RELYING[pattern]
    assert check_gradient(f, claim, at=at).warnings[-1].endswith(f"stays {pattern}")
    with pytest.raises(Refuted):
        check_gradient(f, spoilt(claim), at=at)


def test_a_gradient_that_is_right_only_along_a_simplex_needs_the_domain_declared():
    claim = (lambda p: p @ jnp.log(p), jnp.log)
    at = {"p": np.float32([0.2, 0.3, 0.5])}
    with pytest.raises(Inconclusive, match="Real or Simplex"):
        check_gradient(*claim, at=at)
    check_gradient(*claim, {"p": Simplex("K")}, at=at)
    with pytest.raises(Refuted):
        check_gradient(*claim, {"p": Positive("K")}, at=at)


def test_what_is_not_a_float_array_is_passed_as_it_is():
    def f(state, power, mask, name):
        assert (type(power), name, mask.dtype) == (int, "cube", bool)
        return (state["w"] ** power * mask).sum() * state["step"]

    def gradient(state, power, mask, name):
        return {"w": power * state["w"] ** (power - 1) * mask * state["step"], "step": None}

    state = {"w": jnp.array([-1, 2], jnp.bfloat16), "step": jnp.array(2)}
    at = {"state": state, "power": 3, "mask": np.array([True, False]), "name": "cube"}
    assert check_gradient(f, gradient, at=at).verdict == "holds"


def test_a_point_on_a_kink_is_not_passed_over_in_silence():
    report = check_gradient(lambda w: jnp.abs(w).sum(), jnp.sign, at={"w": [0.0, 1.0]})
    assert "a point that you gave could not be judged" in report.warnings[0]


def test_a_report_from_a_point_replays():
    with pytest.raises(Refuted) as failure:
        check_gradient(loss, one_entry_off, at=network(4))
    saved = json.loads(json.dumps(failure.value.report.to_dict()))
    check_gradient(loss, backprop, at=network(4), examples=[saved])
    with pytest.raises(Refuted):
        check_gradient(loss, one_entry_off, at=network(4), examples=[saved])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Say what to check on"),
        ({"at": np.ones(2)}, "at must be a dict"),
        ({"at": {"w": [1, 2]}}, "holds no finite floats"),
        ({"at": {"w": [1.0, np.nan]}}, "holds no finite floats"),
        ({"at": {"w": [1.0]}, "sizes": {"N": 2}}, "leave out `sizes`"),
        ({"at": {"w": [-1.0]}, "inputs": {"w": Positive("N")}}, "is not in Positive"),
        ({"at": {"w": [1.0]}, "inputs": {"W": Real("N")}}, "no array named W"),
        ({"inputs": {"w": np.ones(2)}}, "move all the values to at="),
    ],
)
def test_a_malformed_point_is_refused(options, message):
    with pytest.raises(InvalidClaim, match=message):
        check_gradient(lambda w: w @ w, lambda w: 2 * w, **options)
