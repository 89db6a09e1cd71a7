"""Everyday gradients, written once for JAX and for PyTorch, each with a wrong twin."""

from collections.abc import Callable
from dataclasses import dataclass

from verify import OneHot, PositiveDefinite, Real


@dataclass(frozen=True)
class Workload:
    """The functions take the array library first, and the gradient is in the first input."""

    loss: Callable
    gradient: Callable
    mistake: Callable
    inputs: dict


def softmax(xp, scores):
    powers = xp.exp(scores - xp.amax(scores, 1)[:, None])
    return powers / powers.sum(1)[:, None]


def classifier(xp, W, X, Y):
    scores = X @ W.T
    top = xp.amax(scores, 1)
    return (top + xp.log(xp.exp(scores - top[:, None]).sum(1)) - (Y * scores).sum(1)).mean()


def network_gradient(xp, A, B, X, T, power=2):
    hidden = xp.tanh(X @ A)
    return 2 * X.T @ ((hidden @ B - T) @ B.T * (1 - hidden**power))


def covariance_gradient(xp, S, X):
    precision = xp.linalg.inv(S)
    return len(X) * precision - precision @ X.T @ X @ precision


def attention_gradient(xp, Q, K, V, G, coupling=1):
    weights, pull = softmax(xp, Q @ K.T), G @ V.T
    return (weights * (pull - coupling * (weights * pull).sum(1)[:, None])) @ K


WORKLOADS = {
    "softmax": Workload(
        classifier,
        lambda xp, W, X, Y: (softmax(xp, X @ W.T) - Y).T @ X / len(X),
        lambda xp, W, X, Y: (Y * (softmax(xp, X @ W.T) - 1)).T @ X / len(X),
        {"W": Real("K D"), "X": Real("N D"), "Y": OneHot("N K")},
    ),
    "network": Workload(
        lambda xp, A, B, X, T: ((xp.tanh(X @ A) @ B - T) ** 2).sum(),
        network_gradient,
        lambda *inputs: network_gradient(*inputs, power=1),
        {"A": Real("D H"), "B": Real("H K"), "X": Real("N D"), "T": Real("N K")},
    ),
    "covariance": Workload(
        lambda xp, S, X: len(X) * xp.linalg.slogdet(S)[1] + (X.T * xp.linalg.solve(S, X.T)).sum(),
        covariance_gradient,
        lambda xp, S, X: covariance_gradient(xp, S, X) - (len(X) - 1) * xp.linalg.inv(S),
        {"S": PositiveDefinite("D D"), "X": Real("N D")},
    ),
    "attention": Workload(
        lambda xp, Q, K, V, G: (G * (softmax(xp, Q @ K.T) @ V)).sum(),
        attention_gradient,
        lambda *inputs: attention_gradient(*inputs, coupling=0),
        {"Q": Real("N D"), "K": Real("M D"), "V": Real("M E"), "G": Real("N E")},
    ),
}
