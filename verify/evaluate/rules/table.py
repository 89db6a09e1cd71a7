"""The table of primitives: one entry says how to compute one in floats and in balls."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any, Literal, TypeVar

import numpy as np

Function = Callable[..., Any]
F = TypeVar("F", bound=Function)


class Kind(Enum):
    MOVES = auto()  # rearranges or selects entries, without rounding
    ROUNDS = auto()
    DECIDES = auto()  # turns real numbers into a discrete outcome
    NESTS = auto()  # takes the arithmetic as its first argument, to run programs with


@dataclass(frozen=True)
class Rule:
    """Both functions take the operands, then by keyword those parameters that they name.

    Beside the equation's own there are `avals`, of its results, and `site`, which identifies it.
    """

    floats: Function
    balls: Function | None
    kind: Kind
    branch: Function | None = None  # operands -> on which side of a kink each entry lies
    ignores: tuple[str, ...] = ()  # parameters that do not change the result
    accepts: Callable[[dict[str, Any]], bool] | None = None  # whether it knows these parameters

    @cached_property
    def parameters(self) -> dict[str, inspect.Parameter]:
        if isinstance(self.floats, np.ufunc):
            return {}
        found = inspect.signature(self.floats).parameters.values()
        return {p.name: p for p in found if p.kind is p.KEYWORD_ONLY}

    @cached_property
    def required(self) -> set[str]:
        return {name for name, p in self.parameters.items() if p.default is p.empty}


RULES: dict[str, Rule] = {}


def rule(
    *names: str,
    kind: Kind = Kind.ROUNDS,
    balls: Function | Literal["same"] | None = "same",
    branch: Function | None = None,
    ignores: tuple[str, ...] = (),
    accepts: Callable[[dict[str, Any]], bool] | None = None,
) -> Callable[[F], F]:
    """Enter a float rule. Most serve for balls too, since NumPy can hold those as objects."""

    def enter(floats: F) -> F:
        entry = Rule(floats, floats if balls == "same" else balls, kind, branch, ignores, accepts)
        RULES.update(dict.fromkeys(names, entry))
        return floats

    return enter
