"""Search for a small edit of a refuted side under which its link passes a full check."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from verify.context.parsed import Parsed
from verify.context.reading import Reading
from verify.policy.edits import Edit, Editor, atoms_of
from verify.policy.emptiness import empty_reason
from verify.policy.memory import remembered
from verify.policy.note import Note, PlacedLink
from verify.policy.probes import MOST_WORK, Probes
from verify.policy.results import LinkResult, Repair
from verify.policy.verdicts import link_holds
from verify.problems import Unreadable
from verify.report_data import Diagnosis
from verify.syntax.parser import parse
from verify.syntax.spelling import respell
from verify.syntax.statements import statements
from verify.syntax.tokens import Token, tokenise
from verify.syntax.tree import Derivative, Node
from verify.terms.links import Link

_MOST_EDITS = 1500
_MOST_FULL_CHECKS = 4


def with_repair(note: Note, placed: PlacedLink, found: LinkResult) -> LinkResult:
    if not (repair := _Search(note, placed, found.report.seed).first()):
        return found
    edit, mended = repair
    words = " ".join(edit.words.split())
    diagnosis = found.report.diagnosis or Diagnosis([edit.kind], f"{words}.")
    report = replace(found.report, diagnosis=replace(diagnosis, repair=mended.latex))
    return replace(found, report=report, repair=mended)


class _Search:
    def __init__(self, note: Note, placed: PlacedLink, seed: int) -> None:
        self._reading, self._placed, self._link, self._seed = (
            note.reading,
            placed,
            placed.link,
            seed,
        )
        self._text = note.reading.contents.document.maths
        sides = placed.parsed.entry.statement.sides
        self._span = span_of(self._text, sides[placed.link.position + 1])
        self._sizes = [name for name in placed.link.sizes if name in self._text]
        self._probes = Probes(placed.link, seed)
        self._full_checks = 0

    def first(self) -> tuple[Edit, Repair] | None:
        source = self._text[slice(*self._span)]
        if self._tree(source) != self._link.nodes[1]:
            return None  # its text cannot be told apart from what surrounds it
        parts = [*self._link.nodes, *(d.body for d in self._link.definitions)]
        written = tuple(self._text[part.start : part.end] for part in parts)
        question = "repair", self._seed, source, written, tuple(self._sizes)
        found = remembered(question, self._link, lambda: self._mending(source))
        # A macro in it may have changed since.
        return (found[0], Repair(self._span, found[1])) if found and self._holds(found[1]) else None

    def _mending(self, source: str) -> tuple[Edit, str] | None:
        seen = {source}
        most_checks = 1 if self._probes.large else _MOST_FULL_CHECKS
        for edit, text in islice(self._candidates(), _MOST_EDITS):
            if self._probes.work > MOST_WORK or self._full_checks >= most_checks:
                break
            if text not in seen and self._mends(text):
                return edit, text
            seen.add(text)
        return None

    def _candidates(self) -> Iterator[tuple[Edit, str]]:
        definitions = [d for d in self._link.definitions if d.body.start < d.body.end]
        atoms = atoms_of(self._text, [*self._link.nodes, *(d.body for d in definitions)])
        nearly: list[tuple[Edit, str]] = []
        for edit in Editor(self._text, self._link.nodes[1], atoms, self._sizes).edits():
            text = tidy(edit.applied(self._text, *self._span))
            self._probes.proportional = False
            yield edit, text
            if self._probes.proportional:
                nearly.append((edit, text))
        for edit, text in nearly[:4]:
            tree = self._tree(text)
            for second in Editor(text, tree, (), self._sizes).whole_side() if tree else ():
                both = Edit(edit.kind, f"{edit.words}, and so is a constant factor", ())
                yield both, tidy(second.applied(text, 0, len(text)))

    def _tree(self, text: str) -> Node | None:
        return tree_of(text, self._reading, self._placed.parsed)

    def _edited(self, text: str) -> Link | None:
        tree = self._tree(text)
        if tree is None or tree in self._link.nodes:  # copying the other side mends nothing
            return None
        try:
            return self._link.with_sides(self._link.nodes[0], tree)
        except Unreadable:
            return None

    def _mends(self, text: str) -> bool:
        self._probes.work += len(text)
        if not (link := self._edited(text)) or not self._probes.agree(link):
            return False
        self._full_checks += 1
        return self._holds(text)

    def _holds(self, text: str) -> bool:
        link = self._edited(text)
        return link is not None and link_holds(link, self._seed) and not empty_reason(link)


def tree_of(text: str, reading: Reading, beside: Parsed) -> Node | None:
    try:
        return parsed_beside(text, reading, beside)
    except Unreadable:
        return None


def parsed_beside(text: str, reading: Reading, beside: Parsed) -> Node:
    """How an expression would be read as a side of this statement."""
    found = statements(respell(reading.contents.macros.expand(tokenise(text))))
    if found and found[0].problem:
        raise found[0].problem
    if len(found) != 1 or found[0].relations:
        raise Unreadable("one expression is needed here, with no relation sign", 0)
    tree = parse(reading.spell_out(found[0].tokens), beside.vocabulary)
    local: dict[Node, Node] = {
        replace(node, holding=None): node for side in beside.sides for node in side.find(Derivative)
    }
    return tree.rewritten(lambda node: local[node].at(node) if node in local else None)


def span_of(text: str, tokens: Sequence[Token]) -> tuple[int, int]:
    """With any closing braces that their text needs."""
    start, end = tokens[0].start, max(token.end for token in tokens)
    bare = re.sub(r"\\.", "", text[start:end])
    while bare.count("{") > bare.count("}") and text[end:].lstrip().startswith("}"):
        end, bare = text.index("}", end) + 1, bare + "}"
    return start, end


def tidy(text: str) -> str:
    return re.sub(r"(?<![\\\n ]) {2,}", " ", text).strip()
