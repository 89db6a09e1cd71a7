"""An integral or a series that diverges for some values is meant for the others."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from verify.context.facts import Open
from verify.context.spaces import Bound, Space
from verify.conventions.phrases import Trait
from verify.errors import InvalidClaim
from verify.evaluate.functions import UsersError
from verify.policy.memory import search
from verify.policy.narrowings import narrowed, suits
from verify.policy.note import Note, PlacedLink
from verify.problems import Unreadable
from verify.syntax.tree import Between, Infinity, Integral, Node, Over
from verify.syntax.trees import free_names

_BESIDE = 40  # characters to each side of a formula
_RATES = Space.of(Trait.POSITIVE)
_RATIOS = Space(low=Bound(-1), high=Bound(1))


def where_it_converges(note: Note, placed: PlacedLink) -> Iterator[PlacedLink]:
    """With its undeclared numbers narrowed, if no point at all has told the sides apart."""
    link = placed.link
    endless = [node for side in link.nodes for node in side.walk() if _is_endless(node)]
    names = {name for node in endless for name in free_names(node)}
    guessed = [v for v in link.variables if Open.DOMAIN in v.open and not v.rank]
    space = _RATIOS if all(isinstance(node, Over) for node in endless) else _RATES
    open_ones = (v for v in guessed if v.name in names and not _is_for_all(note, placed, v.name))
    spaces = {v: space for v in open_ones if suits(link, v, space)}
    with suppress(InvalidClaim, UsersError, Unreadable):
        if spaces and search(link, note.options.seed)[0].verdict == "inconclusive":
            yield replace(placed, link=narrowed(link, spaces))


def _is_for_all(note: Note, placed: PlacedLink, name: str) -> bool:
    """Its sentence claims it for every value of the name, and sets no bound."""
    start, end = placed.parsed.entry.passage.outer
    said = rf"(\\forall|for (all|any|every)\b)[\s$}}]*{re.escape(name)}\s*(\$|\\[])]|[,.:])"
    text = note.source.text[max(start - _BESIDE, 0) : end + _BESIDE]
    return bool(re.search(said, text, re.I))


def _is_endless(node: Node) -> bool:
    if isinstance(node, Over):
        return isinstance(node.upper, Infinity)
    return isinstance(node, Integral | Between) and isinstance(node.high, Infinity)
