"""How to check a note."""

from __future__ import annotations

from dataclasses import dataclass

Lines = tuple[int, int]


@dataclass(frozen=True)
class Options:
    seed: int = 0
    infer: bool = True
    lines: Lines | None = None
