"""How to check a note."""

from __future__ import annotations

from dataclasses import dataclass

Lines = tuple[int, int]


@dataclass(frozen=True)
class Options:
    seed: int = 0
    infer: bool = True
    lines: Lines | None = None
    share: tuple[int, int] = (0, 1)  # which of how many workers checks, when one note has several
