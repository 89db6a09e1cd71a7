"""Gives each link of a note its result: whole if it can be decided so, and else from its parts."""

from __future__ import annotations

from dataclasses import replace

from verify.engine.instance import Sides
from verify.policy.corroboration import is_long, weighed
from verify.policy.mismatches import refutation
from verify.policy.note import AnyLink, Note, PlacedLink
from verify.policy.parts import in_general
from verify.policy.repair import with_repair
from verify.policy.results import LinkResult
from verify.policy.verdicts import check_link
from verify.problems import contained, our_fault
from verify.report import Report


class Checker:
    def __init__(self, note: Note) -> None:
        self._note, self._sides = note, Sides()
        self._broken = {link.at: link for link in note.broken}

    def result(self, link: AnyLink) -> LinkResult | None:
        """None for a link that stays unread."""
        note = self._note
        found = _checked(note, link, self._sides) if isinstance(link, PlacedLink) else None
        if found and found.report.verdict != "inconclusive":
            return found
        position = link.link.position if isinstance(link, PlacedLink) else link.position
        with contained(link.at, []):
            if link.at in self._broken and not (link.parsed.is_inline and is_long(note)):
                return refutation(note, self._broken[link.at])
            return in_general(note, link.parsed, link.statement, position) or found
        return found


def _checked(note: Note, placed: PlacedLink, sides: Sides) -> LinkResult:
    """An error of ours makes this one link inconclusive, and costs no other."""
    try:
        found = check_link(note, placed, sides)
        return weighed(note, placed, _repaired(note, placed, found)) if found.fails else found
    except Exception as error:
        report = Report(
            "inconclusive", placed.link.statement, seed=note.options.seed, reason=our_fault(error)
        )
        return LinkResult(note.source.place(placed.at), placed.at, report, wrong=bool(placed.wrong))


def _repaired(note: Note, placed: PlacedLink, found: LinkResult) -> LinkResult:
    if placed.link.sign != "=" or found.report.method == "solving":
        return found
    try:
        return with_repair(note, placed, found)
    except Exception as error:
        warnings = [*found.report.warnings, f"no repair was sought: {our_fault(error)}"]
        return replace(found, report=replace(found.report, warnings=warnings))
