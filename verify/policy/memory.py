"""Every search that the policy asks of the engine, remembered by what its link resolves to.

The policy itself is cheap and always runs afresh, so no change in the words can be missed.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Sequence
from functools import cache, partial
from typing import Any, TypeVar

from cachetools import LRUCache

from verify.engine import run
from verify.engine.instance import Sides
from verify.evaluate.functions import UsersError
from verify.report import Report
from verify.terms.fingerprints import fingerprint
from verify.terms.links import Link
from verify.worlds import solutions
from verify.worlds.claims import Change, claim_of

T = TypeVar("T")
_answers: LRUCache[Hashable, Any] = LRUCache(4096)


def remembered(question: Hashable, link: Link, answer: Callable[[], T]) -> T:
    key = question, fingerprint(link)
    if key not in _answers:
        _answers[key] = answer()
    return _answers[key]


def forget() -> None:
    _answers.clear()


def holds(link: Link, seed: int, change: Change | None = None) -> bool:
    try:
        return search(link, seed, change=change)[0].verdict == "holds"
    except UsersError:
        return False


def search(
    link: Link, seed: int, sides: Sides | None = None, change: Change | None = None
) -> tuple[Report, Callable[[], Report]]:
    """As `run.search`. Only reports are kept, since a search holds on to all its traces."""

    @cache
    def searched() -> tuple[Report, Callable[[], Report]]:
        found = run.search(claim := claim_of(link, seed, change), sides)
        if sides:
            sides.keep_only(claim.claimed)
        return found

    report = remembered(("search", seed, _spelled(change)), link, lambda: searched()[0])
    if report.verdict != "refuted":
        return report, lambda: report
    return report, partial(
        remembered, ("explain", seed, _spelled(change)), link, lambda: searched()[1]()
    )


def trials(
    link: Link, equations: Sequence[Link], unknowns: Collection[str], seed: int
) -> list[solutions.Trial]:
    question = "trials", seed, tuple(map(fingerprint, equations)), frozenset(unknowns)
    return remembered(
        question, link, lambda: list(solutions.trials(link, equations, unknowns, seed))
    )


def _spelled(change: Change | None) -> Hashable:
    return (change.func, repr(change.args)) if isinstance(change, partial) else change
