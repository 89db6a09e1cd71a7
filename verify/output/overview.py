"""What matters most in a long document: the surest refutations, and the causes that block most."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from verify.policy.results import LinkResult, NoteResult, Remark

_LONG = 20  # links
_MOST_LISTED = 12  # lines
_MANY = 3  # links that share a cause


@dataclass(frozen=True)
class Cause:
    remark: Remark  # at its first place
    links: Sequence[int]  # the offset of each =
    is_unread: bool

    @property
    def is_common(self) -> bool:
        return len(self.links) >= _MANY


def link_count(result: NoteResult) -> int:
    """A spot that could not be read may hold a link, and so counts as one."""
    return len(result.claims) + max(len(result.unread_links), len(result.unread))


def is_long(result: NoteResult) -> bool:
    return link_count(result) > _LONG


def doubtfulness(link: LinkResult) -> tuple[bool, bool, bool]:
    """A small edit that mends a link is the best sign that it was read as meant."""
    explained = link.report.diagnosis and link.report.diagnosis.kinds != ["other"]
    return not link.repair, bool(link.assuming), not explained


def refutations(results: Sequence[NoteResult]) -> list[tuple[NoteResult, LinkResult]]:
    """The surest first."""
    found = [(result, link) for result in results for link in result.claims if link.fails]
    return sorted(found, key=lambda pair: doubtfulness(pair[1]))


def common_causes(result: NoteResult) -> list[Cause]:
    """Those that block the most links first."""
    blocked: dict[tuple[str, bool], dict[int, Remark]] = defaultdict(dict)
    for at, remark in result.unread_links.items():
        blocked[remark.message, True][at] = remark
    for link in result.claims:
        if link.report.verdict == "inconclusive" and link.report.reason and not link.wrong:
            remark = Remark(link.place, link.report.reason, link.at)
            blocked[remark.message, False][link.at] = remark
    causes = [Cause(own[min(own)], sorted(own), unread) for (_, unread), own in blocked.items()]
    return sorted((c for c in causes if c.is_common), key=lambda cause: -len(cause.links))


def reach(result: NoteResult, cause: Cause) -> str:
    assert result.source
    places = map(result.source.place, cause.links)
    lines = list({str(place).removeprefix(f"{cause.remark.place.path}:"): None for place in places})
    listed = ", ".join(lines[:_MOST_LISTED]) + (", ..." if len(lines) > _MOST_LISTED else "")
    return f"This blocks {len(cause.links)} links, on line{'s' * (len(lines) > 1)} {listed}."
