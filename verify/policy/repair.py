"""Search for a small edit of a refuted side under which its link passes a full check."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from verify.context.parsed import Parsed
from verify.context.reading import Reading
from verify.errors import InvalidClaim
from verify.evaluate.protocols import Meter
from verify.policy.edits import Edit, Editor, atoms_of
from verify.policy.emptiness import empty_reason
from verify.policy.memory import remembered
from verify.policy.note import Note, PlacedLink
from verify.policy.results import LinkResult, Repair
from verify.policy.verdicts import link_holds
from verify.problems import Unreadable
from verify.report_data import Diagnosis
from verify.syntax.parser import parse
from verify.syntax.spelling import respell
from verify.syntax.statements import statements
from verify.syntax.tokens import Token, tokenise
from verify.syntax.tree import Derivative, Node
from verify.terms.graph import Term
from verify.terms.links import Link
from verify.worlds.claims import along_domain, claim_of, is_large, quick_value, traced_value
from verify.worlds.frames import Frame
from verify.worlds.inputs import identifier
from verify.worlds.rules import evaluate

# Characters read and terms evaluated, so that a slow machine finds the same repair.
_MOST_WORK = 600_000
_MOST_EDITS = 1500
_MOST_FULL_CHECKS = 4
# What a large link is charged, so that its search takes a second or two and one full check.
_WORK_A_TRACE = 4000
_WORK_A_UNIT = 0.5  # of the engine's work
_ENTRIES_A_WORK = 50  # of a value, which is compared several ways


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
        self._probes = _Probes(placed.link, seed)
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
            if self._probes.work > _MOST_WORK or self._full_checks >= most_checks:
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


class _Probes:
    """A quick comparison in floats, at one ordinary point."""

    def __init__(self, link: Link, seed: int) -> None:
        self.work, self.proportional = 0, False
        self._link, self._left = link, dict[tuple[object, ...], np.ndarray]()
        claim, rng = claim_of(link, seed), np.random.default_rng(seed % 2**32)
        # The dimension of an integral, which stops at 2, stays at 1.
        self._sizes = {
            name: low if high == 2 else min(max(2 + i % 2, low), high)
            for i, (name, (low, high)) in enumerate(claim.sizes.items())
        }
        if not claim.exists_at(self._sizes):
            self._sizes = {
                name: min(max(3, low), high) for name, (low, high) in claim.sizes.items()
            }
        self.large = is_large(link, self._sizes)
        self._point = {
            name: np.asarray(d.at(self._sizes).draw(rng)) for name, d in claim.inputs.items()
        }

    def agree(self, link: Link) -> bool:
        labels = [term.label for term in link.inputs]
        known = (
            set(labels) <= self._point.keys()
            and {identifier(n) for n in link.sizes} <= self._sizes.keys()
        )
        indices = {index.label for index in self._link.indices}
        if not known or any(index.label not in indices for index in link.indices):
            return False
        point = [self._point[label] for label in labels]
        try:
            if link.maximise:
                return self._same_peak(link, point)
            right = self._value(link, 1, point)
            key = (*(index.label for index in link.indices), right.shape)
            if key not in self._left:
                self._left[key] = self._value(link, 0, point)
        except (InvalidClaim, ArithmeticError, np.linalg.LinAlgError):
            return False
        left = self._left[key]
        if left.shape != right.shape:
            return False
        pairs = [(left, right)]
        if change := along_domain(link):
            pairs.append((change(left), change(right)))
        with np.errstate(all="ignore"):
            ratios = (left / right)[np.abs(left) > 1e-6]
            self.proportional = (
                ratios.size > 1
                and _close(ratios, ratios.flat[0])
                and bool(np.isfinite(ratios).all())
            )
            return any(_close(a, b) for a, b in pairs)

    def _value(self, link: Link, side: int, point: list[np.ndarray]) -> np.ndarray:
        if not self.large:
            return quick_value(link, link.compared[side], self._sizes, point, self._counted)
        meter = Meter()
        self.work += _WORK_A_TRACE
        value = traced_value(link, link.compared[side], self._sizes, point, meter)
        self.work += int(_WORK_A_UNIT * meter.work) + value.size // _ENTRIES_A_WORK
        return value

    def _counted(self, frame: Frame, term: Term) -> object:
        self.work += 1
        if self.work > _MOST_WORK:
            raise InvalidClaim("the search for a repair has spent its budget")
        return evaluate(frame, term)

    def _same_peak(self, link: Link, point: list[np.ndarray]) -> bool:
        """Objectives with the same maximisers are, as a rule, linear functions of one another."""
        moved = [
            [
                x * scale if term in link.maximise else x
                for term, x in zip(link.inputs, point, strict=True)
            ]
            for scale in (1, 0.5, 0.8)
        ]
        if () not in self._left:
            self._left[()] = np.diff([self._value(link, 0, at) for at in moved])
        left, right = self._left[()], np.diff([self._value(link, 1, at) for at in moved])
        with np.errstate(all="ignore"):
            return _close(left[0] / right[0], left[1] / right[1]) and bool(left[0] * right[0] > 0)


def _close(a: np.ndarray, b: np.ndarray) -> bool:
    return bool(
        np.allclose(a, b, rtol=1e-4, atol=1e-6 * max(1.0, np.abs(a).max(initial=0)))
    ) and math.isfinite(np.sum(a))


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
