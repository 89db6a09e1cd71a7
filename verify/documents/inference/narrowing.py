"""The usual conditions that an author leaves unsaid, each as a claim on a narrower domain."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import jax.numpy as jnp
import numpy as np

from verify import domains
from verify.claim import Claim, Formula
from verify.domains import Domain
from verify.shapes import Sizes

Narrowed = Iterator[tuple[str, Claim]]  # the condition in words, and the claim under it


class _Projection(domains.Symmetric):
    def coerce(self, raw: np.ndarray) -> np.ndarray:
        return (raw > 0) * np.eye(self.shape[-1])


_Kinds = dict[str, tuple[int, int, type[Domain]]]  # the least and greatest rank of each
_CONTINUOUS: _Kinds = {
    "is symmetric": (2, 3, domains.Symmetric),
    "is positive definite": (2, 3, domains.PositiveDefinite),
    "is positive": (0, 3, domains.Positive),
    "sums to one": (1, 2, domains.Simplex),
}
_DISCRETE: _Kinds = {
    "is a projection": (2, 2, _Projection),
    "is 0 or 1": (0, 3, domains.Binary),
    "is -1 or 1": (0, 1, domains.Spins),
    "is one-hot": (1, 2, domains.OneHot),
}


def narrowings(claim: Claim, names: list[str]) -> Narrowed:
    """Weaker conditions come first: a one-hot vector also has length one, and sums to one."""
    for words, kind in _CONTINUOUS.items():
        changed = _changes(claim, names, *kind)
        yield from _one_by_one(claim, changed, words)
        if len(changed) > 1:
            yield f"each of {', '.join(changed)} {words}", _with(claim, changed)
    yield from _normalised(claim, names)
    for words, kind in _DISCRETE.items():
        yield from _one_by_one(claim, _changes(claim, names, *kind), words)
    positive = _changes(claim, names, *_CONTINUOUS["is positive"])
    positive |= _changes(claim, names, *_CONTINUOUS["is positive definite"])
    if len({type(domain) for domain in positive.values()}) > 1:
        yield "every matrix is positive definite and all else positive", _with(claim, positive)
    for name in names:
        if type(claim.inputs[name]) in (domains.Real, domains.Positive):
            unit = domains.Interval(claim.inputs[name].shape, low=0.0, high=1.0)
            yield f"{name} lies between 0 and 1", _with(claim, {name: unit})


def _changes(
    claim: Claim, names: list[str], least: int, most: int, kind: type[Domain]
) -> dict[str, Domain]:
    return {
        name: kind(domain.shape)
        for name in names
        if type(domain := claim.inputs[name]) in {domains.Real, domains.Positive, domains.Interval}
        and type(domain) is not kind
        and least <= len(domain.shape) <= most
        and (least < 2 or len(set(domain.shape[-2:])) == 1)
    }


def _with(claim: Claim, changed: dict[str, Domain]) -> Claim:
    return replace(claim, inputs={**claim.inputs, **changed})


def _one_by_one(claim: Claim, changed: dict[str, Domain], words: str) -> Narrowed:
    for name, domain in changed.items():
        yield f"{name} {words}", _with(claim, {name: domain})


def _normalised(claim: Claim, names: list[str]) -> Narrowed:
    for name in names:
        shape = claim.inputs[name].shape
        if type(claim.inputs[name]) is not domains.Real:
            continue
        if len(shape) == 1:
            yield f"{name} has length one", _through(claim, name, lambda x: x / jnp.sqrt(x @ x))
        if len(shape) == 2 and all(size in claim.sizes for size in shape):
            orthonormal = _through(claim, name, lambda matrix: jnp.linalg.qr(matrix)[0])
            rows, columns = shape
            if rows != columns:
                tall = {**claim.sizes, rows: (4, 4), columns: (3, 3)}
                yield f"{name} has orthonormal columns", replace(orthonormal, sizes=tall)
            square = {**claim.sizes, rows: (3, 3), columns: (3, 3)}
            yield f"{name} is orthogonal", replace(orthonormal, sizes=square)


def _through(claim: Claim, name: str, change: Callable[[Any], Any]) -> Claim:
    """Hardly any float vector has length one exactly, so the sides normalise their own input."""
    position = list(claim.inputs).index(name)

    def changed(side: Formula) -> Formula:
        def function(sizes: Sizes, *point: Any) -> Any:
            before, value, after = point[:position], point[position], point[position + 1 :]
            return side.function(sizes, *before, change(value), *after)

        return replace(side, function=function)

    assert isinstance(claim.expected, Formula)
    return replace(claim, expected=changed(claim.expected), claimed=changed(claim.claimed))
