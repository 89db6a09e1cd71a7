"""The variables that `over=` names: checked at the door, then laid out as coordinates."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from verify.domains import Binary, Domain, Interval, Labels, OneHot, Positive, Real, Spins
from verify.errors import InvalidClaim
from verify.integrate.states import count_states

_MOST_STATES = 2**24


class Variables:
    def __init__(self, over: Any) -> None:
        self.domains: list[Domain]
        self.domains, self._structure = jax.tree.flatten(over)
        if not self.domains:
            raise InvalidClaim(f"over={over!r} holds no domain. Pass one, as in over=Real().")
        for domain in self.domains:
            _require_usable(domain)
        self.discrete = [domain for domain in self.domains if not domain.continuous]
        self.continuous = [domain for domain in self.domains if domain.continuous]
        self.dimensions = sum(math.prod(domain.shape) for domain in self.continuous)
        if self.dimensions > 2:
            raise InvalidClaim(
                f"over={over!r} has {self.dimensions} real dimensions, but quadrature stops at 2. "
                "Fix the size at 1 or 2, or integrate the others out by hand."
            )
        if (count := count_states(self.discrete)) > _MOST_STATES:
            raise InvalidClaim(
                f"over={over!r} has 2^{math.log2(count):.4g} states, but exact sums stop at 2^24. "
                "Use smaller sizes, or sum some variables out by hand."
            )

    def assemble(self, states: Sequence[Any], point: Any) -> Any:
        """The user's x, from the discrete variables' values and the real coordinates."""
        leaves, discrete, start = [], iter(states), 0
        for domain in self.domains:
            if domain.continuous:
                stop = start + math.prod(domain.shape)
                leaves.append(point[start:stop].reshape(domain.shape))
                start = stop
            else:
                leaves.append(next(discrete))
        return jax.tree.unflatten(self._structure, leaves)

    def limits(self) -> list[tuple[Any, Any]]:
        """The low and the high limit of each real coordinate."""
        pairs: list[tuple[Any, Any]] = []
        for domain in self.continuous:
            ends = (0.0 if isinstance(domain, Positive) else -np.inf, np.inf)
            if isinstance(domain, Interval):
                ends = (domain.low, domain.high)
            low, high = (_entries(end, domain.shape) for end in ends)
            pairs += zip(low, high, strict=True)
        return pairs

    def modes(self, modes: Any) -> Any:
        """The user's modes, shaped (any, dimensions)."""
        if modes is None:
            return np.zeros((0, self.dimensions), jnp.result_type(float))
        if not self.dimensions:
            raise InvalidClaim("modes= is for integrals, but every variable here is discrete.")
        advice = (
            f"modes= must list points with {self.dimensions} real coordinate(s) each, as in "
            f"modes={[0.0, 7.0] if self.dimensions == 1 else [(0.0, 0.0), (7.0, 1.0)]}."
        )
        listed = modes if isinstance(modes, list | tuple) else [modes]
        try:
            parts = [jnp.asarray(jax.tree.leaves(mode), float) for mode in listed]
        except (TypeError, ValueError) as error:
            raise InvalidClaim(advice) from error
        flat = jnp.concatenate([jnp.zeros(0), *(part.ravel() for part in parts)])
        if flat.size % max(self.dimensions, 1):
            raise InvalidClaim(advice)
        return flat.reshape(flat.size // self.dimensions, self.dimensions)


def _entries(end: Any, shape: tuple[int, ...]) -> list[Any]:
    library: Any = jnp if isinstance(end, jax.Array) else np
    entries = library.broadcast_to(library.asarray(end, jnp.result_type(float)), shape).ravel()
    return list(entries)


def _require_usable(domain: Any) -> None:
    if not isinstance(domain, Binary | Spins | Labels | OneHot | Real | Positive | Interval):
        raise InvalidClaim(
            f"Cannot sum or integrate over {domain!r}. Pass an instance of Binary, Spins, Labels, "
            "OneHot, Real, Positive or Interval, as in over=Real()."
        )
    if names := domain.size_names():
        raise InvalidClaim(
            f"over={domain!r} has the size name {names[0]}, which means nothing inside a function. "
            "Take the size from an input, as in over=Binary(field.shape)."
        )
    if isinstance(domain, Interval):
        for end in (domain.low, domain.high):
            if np.shape(end) not in ((), domain.shape, (1,) * len(domain.shape)):
                raise InvalidClaim(
                    f"An Interval of shape {domain.shape} has a limit of shape {np.shape(end)}. "
                    "Give it the shape of its limits, as in Interval(2, low=low, high=high)."
                )
