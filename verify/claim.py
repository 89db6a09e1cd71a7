"""A claim: two sides that should be equal on a domain. Both doors hand one to the engine."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal

import numpy as np

from verify.domains import Domain
from verify.shapes import Sizes

Point = tuple[np.ndarray, ...]  # one value for each input, in order
DerivativeKind = Literal["gradient", "jacobian", "hessian", "vjp", "jvp"]
# The blocks of a derivative at a point, or None where they are not to be trusted.
Autodiff = Callable[[Sizes, Point], list[np.ndarray] | None]

DEFAULT_SIZES = (1, 6)
DEFAULT_BATCH_AXES = (0, 3)
BATCH_LENGTHS = (1, 3)

# At each stage on the way to a limit: the terms of a sum, and log2 of a variable that grows.
COUNTS = (4, 8, 16, 32, 64, 128, 256, 512)
OCTAVES = (4, 6, 8, 10, 20, 40, 70, 100)
ROUTES = 3  # through the stages, which differ in parity and in the side that they come from
MOST_COUNT = COUNTS[-1] + ROUTES


class Order(Enum):
    """How the expected side stands to the claimed one, entry by entry."""

    EQUAL = "="
    AT_MOST = "<="
    AT_LEAST = ">="


_REFUSALS = 4


@dataclass(frozen=True, eq=False)
class Formula:
    """`function(sizes, *point)`, with the name by which the user knows it."""

    name: str
    function: Callable[..., Any]
    depth: int = 0  # how deeply calls of `evaluate.derivative` nest inside it
    traced: list[bool] = field(default_factory=list, compare=False)  # at each of the sizes so far

    @property
    def is_opaque(self) -> bool:
        """Whether JAX has refused it so often that another try, which is slow, is not worth it."""
        return len(self.traced) >= _REFUSALS and not any(self.traced)


@dataclass(frozen=True, eq=False)
class Derivative:
    """A derivative of `f` in the inputs named by `wrt`."""

    kind: DerivativeKind
    f: Formula
    wrt: tuple[str, ...]
    autodiff: Autodiff | None = None  # from another library, for an f that JAX cannot trace


@dataclass(frozen=True, eq=False)
class Estimator:
    """The claimed side is the mean of `draw(sizes, key, *point)` over keys."""

    draw: Formula
    bounds: Callable[..., tuple[float, float]] | None = None  # (sizes, *point): of every entry
    exact: bool = False  # sum over its discrete choices, in place of sampling


@dataclass(frozen=True)
class Asymptotics:
    """The first axis of each side runs over layers, routes and stages. A pair is for the sides."""

    counted: bool  # the terms of some sum grow in number
    far: tuple[bool, bool]  # a variable goes many orders toward its limit
    remainders: tuple[bool, bool]
    little: tuple[bool, bool]  # they are o(.) and not O(.)
    dots: bool  # some are written as dots

    @property
    def layers(self) -> int:
        """The values without the remainders, and then with them."""
        return 2 if any(self.remainders) else 1


@dataclass(frozen=True)
class Example:
    sizes: Sizes
    values: Mapping[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Claim:
    """`claimed` equals `expected` for all inputs and sizes.

    For a pullback or pushforward, the vector follows the inputs in each point.
    """

    statement: str
    expected: Formula | Derivative
    claimed: Formula
    inputs: Mapping[str, Domain]
    sizes: Mapping[str, tuple[int, int]]  # inclusive ranges
    seed: int = 0
    maximise: tuple[str, ...] = ()  # compare the maximisers in these inputs, not the values
    examples: tuple[Example, ...] = ()  # points to try first
    around_examples: bool = False  # the last is the user's point, and the domains lie around it
    distrust_autodiff: bool = False  # the claimed side is autodiff itself
    where: Callable[..., Any] | None = None  # (sizes, *point): is the point in the domain?
    estimator: Estimator | None = None  # if given, `claimed` is one of its draws
    slow_to_trace: bool = False  # so half as many shapes are tried
    on_paper: bool = False  # from a note, whose author cancels and inverts freely
    hidden: frozenset[str] = frozenset()  # inputs that mean nothing to the user
    # Names for the leading axes of both sides, which run over the free indices of a note.
    indices: Mapping[str, str | int] = field(default_factory=dict)
    growing: tuple[str, ...] = ()  # sizes that nobody bounded, which may go past their ranges
    plain_values: tuple[Any, ...] = ()  # passed to both sides; their integers may be block sizes
    order: Order = Order.EQUAL  # any other makes it a bound, between two formulas of one shape
    asymptotics: Asymptotics | None = None  # compare the sides in a limit

    def exists_at(self, sizes: Sizes) -> bool:
        """Whether every input has values there, as a tall matrix has not where it is wide."""
        return all(domain.at(sizes).exists for domain in self.inputs.values())
