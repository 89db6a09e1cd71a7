"""What a rule may ask of the arithmetic that runs it, and of a program that it holds."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np


@dataclass
class Meter:
    """Work done, counted from the programs that ran. A unit is about a microsecond on a laptop."""

    work: float = 0.0
    most: float = math.inf  # past which an integral gives up


class Runner(Protocol):
    """An `Arithmetic`, as the layers below it see one."""

    meter: Meter
    notices: set[Any]

    def start(self, program: Any) -> list[Any]: ...
    def apply(self, step: Any, operands: list[Any]) -> Any: ...
    def held(self, site: object, value: np.ndarray) -> np.ndarray: ...
    def uncertain(self, value: np.ndarray, error: np.ndarray) -> np.ndarray: ...
    def in_floats(self) -> Runner: ...


class Runnable(Protocol):
    """A `Program`, as the rules see one."""

    results: list[int]

    @property
    def branching_loops(self) -> set[str]: ...

    def run(self, args: Sequence[Any], arithmetic: Runner) -> list[Any]: ...
