"""Many draws of a random estimator at once, compiled by XLA, and summarised as they come."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from verify.evaluate.program import Program
from verify.evaluate.protocols import Meter

_MOST_AT_ONCE = 2**14
_MOST_ENTRIES = 2**22  # in one array, over all the draws of a batch


@dataclass(frozen=True)
class Summary:
    """Of each entry of the draws."""

    count: int
    mean: np.ndarray
    squares: np.ndarray  # the sum of squared deviations from the mean
    low: np.ndarray
    high: np.ndarray
    broken: int | None = None  # the number of the first draw that is NaN or infinite

    def __add__(self, other: Summary) -> Summary:
        count, step = self.count + other.count, other.mean - self.mean
        return Summary(
            count,
            self.mean + step * (other.count / count),
            self.squares + other.squares + step**2 * (self.count * other.count / count),
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
            other.broken if self.broken is None else self.broken,
        )

    @property
    def deviation(self) -> np.ndarray:
        return np.sqrt(self.squares / (self.count - 1))

    @property
    def error(self) -> np.ndarray:
        """The standard error of the mean."""
        return self.deviation / np.sqrt(self.count)

    @property
    def dominance(self) -> np.ndarray:
        """The share of the variance that comes from the farthest draw."""
        farthest = np.maximum(self.high - self.mean, self.mean - self.low)
        return np.where(self.high > self.low, farthest**2 / self.squares, 0)


class Sampler:
    """`draw(key, *point)` gives a real vector. `single`, one draw's program, tells its cost."""

    def __init__(self, draw: Callable[..., Any], single: Program, meter: Meter) -> None:
        room = max(_MOST_ENTRIES // max(single.largest, 1), 2)
        self._size = size = min(_MOST_AT_ONCE, 1 << room.bit_length() - 1)
        self._meter, self._work = meter, 300 + size * (0.2 + single.total_entries / 200)

        def batch(seed: Any, start: Any, *point: Any) -> Any:
            numbers = start + jnp.arange(size, dtype=np.uint32)
            return jax.vmap(lambda n: draw(key_of(seed, n), *point), out_axes=-1)(numbers)

        self._batch = jax.jit(batch)

    def sample(self, seed: int, numbers: range, point: Sequence[np.ndarray]) -> Summary:
        """The draws with these numbers. Another seed gives independent ones."""
        starts = numbers[:: self._size]
        parts = [self._summary(np.uint32(seed), np.uint32(start), point) for start in starts]
        return sum(parts[1:], parts[0])

    def _summary(self, seed: np.uint32, start: np.uint32, point: Sequence[np.ndarray]) -> Summary:
        self._meter.work += self._work
        draws = np.asarray(self._batch(seed, start, *point))
        mean, broken = draws.mean(1), None
        if not np.isfinite(mean).all():
            broken = int(start) + int(np.isfinite(draws).all(0).argmin())
        centred = draws - mean[:, None]
        squares = np.einsum("ij,ij->i", centred, centred)
        return Summary(self._size, mean, squares, draws.min(1), draws.max(1), broken)


def key_of(seed: Any, number: Any) -> Any:
    """Threefry is a cipher, so distinct keys give independent streams without being hashed."""
    words = jnp.stack([jnp.asarray(word, np.uint32) for word in (seed, number)])
    return jax.random.wrap_key_data(words, impl="threefry2x32")
