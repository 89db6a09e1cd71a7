"""The points that a check would try, as a Hypothesis strategy."""

from __future__ import annotations

from typing import Any

import numpy as np
from hypothesis import strategies as st

from verify.arguments import Inputs, Layout, SizeRanges
from verify.engine.points import INTEGERS, STYLES, draw_point

_STYLES = (INTEGERS, *STYLES)  # Hypothesis shrinks towards the first


def points(inputs: Inputs, *, sizes: SizeRanges | None = None) -> st.SearchStrategy[dict[str, Any]]:
    """Dicts of NumPy arrays by name, one member of each domain, with the sizes consistent."""
    layout = Layout.of(inputs)
    ranges = layout.ranges(sizes)

    def point(chosen: dict[str, int], style: int, seed: int) -> dict[str, Any]:
        domains = [domain.at(chosen) for domain in layout.leaves.values()]
        drawn = draw_point(domains, _STYLES[style], np.random.default_rng(seed))
        return layout.rebuild(drawn, sizes=chosen)

    return st.builds(
        point,
        st.fixed_dictionaries({name: st.integers(*ends) for name, ends in ranges.items()}),
        st.integers(0, len(_STYLES) - 1),
        st.integers(0, 2**32 - 1),
    )
