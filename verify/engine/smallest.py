"""Shrinks the sizes of a counterexample. Only this file drives Hypothesis."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from random import Random
from typing import Any

from hypothesis import Phase, Verbosity, currently_in_test_context, find, settings
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample

from verify.engine.sizes import Ranges
from verify.shapes import Sizes

# The explicit parent keeps the user's loaded profile out.
_SETTINGS = settings(
    settings.get_profile("default"),
    database=None,
    deadline=None,
    max_examples=400,
    phases=[Phase.generate, Phase.shrink],
    verbosity=Verbosity.quiet,
)
# Hypothesis seeds the global random generators, and restores them afterwards.
_one_at_a_time = threading.RLock()


def shrink_sizes(ranges: Ranges, known: Sizes, fails: Callable[[Sizes], bool]) -> Sizes:
    """The smallest sizes found that fail, none of them above those known to."""
    lows, start = [low for low, _ in ranges.values()], tuple(known[name] for name in ranges)
    outcomes = {start: True}

    def failing(sizes: tuple[int, ...]) -> bool:
        if sizes not in outcomes:
            outcomes[sizes] = fails(dict(zip(ranges, sizes, strict=True)))
        return outcomes[sizes]

    # Most draws land on the known sizes, which gives the shrinker its start.
    axes = [
        st.integers(low, top + 12 * (top - low)).map(partial(min, top))
        for low, top in zip(lows, start, strict=True)
    ]
    if start != tuple(lows):
        _find(st.tuples(*axes), failing)
    best = min((sizes for sizes in outcomes if outcomes[sizes]), key=lambda s: (sum(s), s))
    return dict(zip(ranges, best, strict=True))


def _find(strategy: st.SearchStrategy[Any], condition: Callable[[Any], bool]) -> None:
    errors: list[Exception] = []

    class Failed(BaseException):
        """Carries an error past Hypothesis, which would otherwise shrink it."""

    def guarded(value: Any) -> bool:
        try:
            return condition(value)
        except Exception as error:
            errors.append(error)
            raise Failed from None

    def search() -> None:
        with _one_at_a_time, suppress(NoSuchExample, Failed):
            find(strategy, guarded, settings=_SETTINGS, random=Random(0))

    if currently_in_test_context():
        # Hypothesis refuses to nest inside the user's own @given test, but only on its thread.
        with ThreadPoolExecutor(1) as pool:
            pool.submit(search).result()
    else:
        search()
    if errors:
        raise errors[0]
