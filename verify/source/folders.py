"""How far from a note its surroundings may be sought."""

from __future__ import annotations

import os
from pathlib import Path


def upwards(folder: Path) -> list[Path]:
    """This folder and those above it, as far as the repository's root or else the working one."""
    start = Path(os.path.abspath(folder))
    chain = [start, *start.parents]
    tops = [above for above in chain if os.path.exists(above / ".git")]
    tops += [above for above in chain if above == Path.cwd()]
    chain = chain[: chain.index(tops[0]) + 1] if tops else [start]
    return chain if folder.is_absolute() else [Path(os.path.relpath(above)) for above in chain]
