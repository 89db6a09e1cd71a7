"""The one form that every doubt takes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from verify.terms.links import Link


@dataclass(frozen=True)
class Alternative:
    """Another reading of a link, which its author may have meant.

    A refutation stands only if every alternative fails too. One with no `link` cannot be tried,
    and so cannot fail.
    """

    advice: str
    link: Callable[[], Link] | None = None  # may raise `Unreadable`, if it makes no sense
    is_remote: bool = False  # a fact that we could not use, which would hardly explain a near miss
    condition: str = ""  # what its advice supposes, if that can be joined to another's
    milder: Sequence[Alternative] = ()  # they ask for less, and so fail if this one does
