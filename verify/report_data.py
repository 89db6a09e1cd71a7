"""What a check found. Plain data: NumPy arrays, never JAX ones."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

Verdict = Literal["holds", "refuted", "inconclusive"]
Value = np.ndarray | dict[str, np.ndarray]  # a pytree is a dict of its leaves, by path

FORMAT = 1
BATCH = "..."  # leads a shape, and names the size that counts its batch axes


class Selector(str):
    """The name of a size that picks one of an input's values, counting from 1.

    Python values are fixed while a function is traced, as shapes are, so both are searched alike.
    """

    leaf: str
    values: tuple[Any, ...]

    @classmethod
    def of(cls, leaf: str, values: tuple[Any, ...]) -> Selector:
        selector = cls(f"the choice of {leaf}")
        selector.leaf, selector.values = leaf, values
        return selector

    def picked(self, sizes: Mapping[str, int]) -> Any:
        return self.values[sizes.get(self, 1) - 1]


def is_named(size: str) -> bool:
    """Whether a size is the length of an axis that the user named."""
    return not isinstance(size, Selector) and not size.startswith(BATCH)


def batch_axes(count: int) -> list[str]:
    """The names of the sizes that give the lengths of the batch axes."""
    return [f"{BATCH}{axis}" for axis in range(1, count + 1)]


def saved_choice(value: Any) -> Any:
    """A chosen value as strict JSON: itself if it can be, else its repr."""
    finite = isinstance(value, float) and math.isfinite(value)
    return value if finite or isinstance(value, str | int | None) else repr(value)


@dataclass(frozen=True, eq=False)
class Counterexample:
    sizes: dict[str, int]
    inputs: dict[str, np.ndarray]
    expected: Value
    claimed: Value
    differs: Value | None = None  # which entries; None where the shapes differ
    remark: str | None = None
    choices: dict[str, Any] = field(default_factory=dict)  # the value of each Choice

    def to_dict(self) -> dict[str, Any]:
        fields = ("sizes", "inputs", "expected", "claimed")
        saved = {name: _json(getattr(self, name)) for name in fields}
        if self.choices:
            saved["choices"] = {name: saved_choice(value) for name, value in self.choices.items()}
        return saved


@dataclass(frozen=True)
class Diagnosis:
    kinds: list[str]
    message: str
    repair: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return {"kinds": list(self.kinds), "message": self.message, "repair": self.repair}


@dataclass(frozen=True, eq=False, repr=False)
class ReportData:
    verdict: Verdict
    statement: str  # what was claimed, in words
    shapes: int = 0
    points: int = 0
    seed: int = 0
    method: str = "exact"  # or "measured noise", "optimisation", "sampling"
    reason: str | None = None
    warnings: list[str] = field(default_factory=list)
    step: int | None = None
    counterexample: Counterexample | None = None
    diagnosis: Diagnosis | None = None
    format: int = FORMAT
    largest: dict[str, int] = field(default_factory=dict)  # of each size that was judged

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON. Numbers that JSON lacks are strings: "nan", "-inf", "1+2j"."""
        plain = ("format", "verdict", "statement", "shapes", "points", "seed", "method", "reason")
        return {name: getattr(self, name) for name in plain} | {
            "largest": dict(self.largest),
            "warnings": list(self.warnings),
            "step": self.step,
            "counterexample": self.counterexample and self.counterexample.to_dict(),
            "diagnosis": self.diagnosis and self.diagnosis.to_dict(),
        }


def _json(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return _json(value.tolist())
    if isinstance(value, Mapping):
        return {key: _json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_json(item) for item in value]
    if isinstance(value, complex) or (isinstance(value, float) and not math.isfinite(value)):
        return str(value).strip("()")
    return value
