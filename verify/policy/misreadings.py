"""Notation that fails wherever a note works it out. Then it has another meaning there."""

from __future__ import annotations

from collections.abc import Iterator

from verify.policy.alternative import Alternative
from verify.policy.note import Note, PlacedLink
from verify.policy.probes import plainly_fails
from verify.syntax.tree import Apply, Bars, Joint, Node, Norm, Product

_FEWEST_OTHERS = 2  # statements. One other may repeat the same slip
_SIGNS = (Joint.ENTRYWISE, Joint.KRONECKER, Joint.OVER)


def never_right(note: Note, placed: PlacedLink) -> Iterator[Alternative]:
    for notation in sorted(_lost_between(*placed.written)) if note.is_hard_to_follow else ():
        uses = _links_that_work_out(note, notation)
        others = {use.parsed.start for use in uses} - {placed.parsed.start}
        seed = note.options.seed
        if len(others) >= _FEWEST_OTHERS and all(plainly_fails(use.link, seed) for use in uses):
            advice = f"the sides differ wherever {notation} is worked out, so it may be misread."
            yield Alternative(advice)


def _links_that_work_out(note: Note, notation: str) -> list[PlacedLink]:
    signs = {
        parsed.relations[position].start
        for parsed in note.reading.statements
        for position in range(len(parsed.signs))
        if notation in _lost_between(*parsed.sides[position : position + 2])
    }
    links = note.links_where(signs.__contains__)
    return [link for link in links if isinstance(link, PlacedLink) and link.link.sign == "="]


def _lost_between(left: Node, right: Node) -> set[str]:
    return set(_notations(left)) - set(_notations(right))


def _notations(side: Node) -> Iterator[str]:
    """Those that authors give meanings of their own."""
    for node in side.walk():
        match node:
            case Product(_, joints):
                yield from (joint.value.strip() for joint in joints if joint in _SIGNS)
            case Apply("inner"):
                yield r"\langle \cdot, \cdot \rangle"
            case Apply("binom" | "mod" | "floor" | "ceil" as name):
                yield name
            case Norm():
                yield r"\|\cdot\|"
            case Bars():
                yield r"|\cdot|"
