"""Rules for JAX primitives. Importing a module enters its rules in the table."""

from verify.evaluate.rules import (
    contraction,
    control,
    elementwise,
    fourier,
    indexing,
    linalg,
    ordering,
    special,
    structure,
)
from verify.evaluate.rules.table import RULES, Kind, Rule

__all__ = [
    "RULES",
    "Kind",
    "Rule",
    "contraction",
    "control",
    "elementwise",
    "fourier",
    "indexing",
    "linalg",
    "ordering",
    "special",
    "structure",
]
