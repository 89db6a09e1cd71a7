"""The facts that a note may state of its random variables."""

from __future__ import annotations

from dataclasses import dataclass

from verify.context.facts import Fact
from verify.syntax.tree import Call, Moment, Node


@dataclass(frozen=True, eq=False, kw_only=True)
class Stated(Fact):
    variables: tuple[Node, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class Drawn(Stated):
    """They are random, and each has this law, if one is given."""

    law: Node | None = None
    given: tuple[Node, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class HasMoment(Stated):
    moment: Moment
    value: Node
    given: tuple[Node, ...] = ()
    central: bool = True  # else it is the mean of the square


@dataclass(frozen=True, eq=False, kw_only=True)
class Independent(Stated):
    """Of the others. With no others: of one another, or if there is one, of everything."""

    others: tuple[Node, ...] = ()
    given: tuple[Node, ...] = ()
    identical: bool = False
    only_uncorrelated: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Factorised(Stated):
    """The variables of each of these conditionals depend on its conditions alone."""

    factors: tuple[Call, ...]
