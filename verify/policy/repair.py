"""Search for a small edit of a refuted side under which its link passes a full check."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from verify.context.parsed import Parsed
from verify.context.reading import Reading
from verify.policy.edits import Editor, atoms_of
from verify.policy.emptiness import empty_reason
from verify.policy.faithfulness import can_fail
from verify.policy.memory import remembered
from verify.policy.note import Note, PlacedLink
from verify.policy.plausibility import is_circular, is_contrived
from verify.policy.probes import MOST_WORK, Probes
from verify.policy.results import Fit, LinkResult, Repair
from verify.policy.typed_sides import Edit
from verify.policy.verdicts import link_holds
from verify.problems import Unreadable
from verify.report_data import Diagnosis
from verify.syntax.lexicon import UP_TO_A_CONSTANT
from verify.syntax.parser import parse
from verify.syntax.spelling import respell
from verify.syntax.statements import statements
from verify.syntax.tokens import Token, tokenise
from verify.syntax.tree import Call, Derivative, Joint, Node, Number, Product, Symbol
from verify.terms.links import Link

_MOST_EDITS = 1500
_MOST_FULL_CHECKS = 4
_WORK_FOR_SLIPS = 60_000  # since they are sought in links that are, as a rule, not wrong


def with_repair(note: Note, placed: PlacedLink, found: LinkResult) -> LinkResult:
    repair = Search(note, placed.parsed, placed.position, placed.link).first()
    if repair and placed.link.sign == UP_TO_A_CONSTANT:  # the engine saw only two gaps
        found = replace(found, report=replace(found.report, diagnosis=None))
    return repaired(found, *repair) if repair else found


def repaired(found: LinkResult, edit: Edit, mended: Repair) -> LinkResult:
    words = " ".join(edit.words.split())
    diagnosis = found.report.diagnosis or Diagnosis([edit.kind], f"{words}.")
    report = replace(found.report, diagnosis=replace(diagnosis, repair=mended.latex))
    return replace(found, report=report, repair=mended)


class Search:
    """`link` is how the one at `position` is read, and `read` makes a written side one of its."""

    def __init__(
        self,
        note: Note,
        parsed: Parsed,
        position: int,
        link: Link,
        side: int = 1,
        read: Callable[[Node], Node] = lambda side: side,
    ) -> None:
        self._reading, self._parsed, self._link = note.reading, parsed, link
        self._seed, self._side, self._read = note.options.seed, side, read
        self._text = note.reading.contents.document.maths
        self._written = parsed.sides[position : position + 2]
        self._span = span_of(self._text, parsed.entry.statement.sides[position + side])
        if link.sign == UP_TO_A_CONSTANT:  # its text ends in a constant that its tree lacks
            self._span = self._span[0], self._written[side].end
        self._sizes = [name for name in link.sizes if name in self._text]
        self._probes = Probes(link, self._seed)
        self._full_checks = 0

    def first(self, only_slips: bool = False) -> tuple[Edit, Repair] | None:
        source = self._text[slice(*self._span)]
        tree = self._tree(source)
        if tree is None or self._read(tree) != self._link.nodes[self._side]:
            return None  # its text cannot be told apart from what surrounds it
        parts = [*self._written, *(d.body for d in self._link.definitions)]
        written = tuple(self._text[part.start : part.end] for part in parts)
        question = "repair", self._seed, source, written, tuple(self._sizes), only_slips
        found = remembered(question, self._link, lambda: self._mending(source, only_slips))
        mended = self._edited(found[1]) if found else None
        if not (found and mended and self._holds(mended)):  # a macro in it may have changed since
            return None
        edit, text = found
        kept = {term.label for term in mended.inputs}
        lost = any(term.label not in kept for term in self._link.inputs)
        # An index that only the right side has is some particular one, unless the repair drops it.
        left, right = self._link.sides
        new = {i.label for i in self._link.indices if i in right and i not in left}
        lost |= any(index.label in new for index in mended.indices)
        # Any number can be mended into a formula, as the 12 of x^2 = 12 can.
        before, after = (own.nodes[self._side] for own in (self._link, mended))
        lost |= not any(before.find(Symbol)) and any(after.find(Symbol))
        lost |= is_circular(before, after, self._link.nodes[1 - self._side])
        lost |= not _values_called(self._link) <= _values_called(mended)
        # Some edit or other turns one number into another.
        by_chance = not any(before.find(Symbol)) or is_contrived(before, after)
        return edit, Repair(self._span, text, edit.kind, lost, Fit.LOOSE if by_chance else edit.fit)

    def _mending(self, source: str, only_slips: bool) -> tuple[Edit, str] | None:
        seen = {source}
        self._probes.most_work = _WORK_FOR_SLIPS if only_slips else MOST_WORK
        self._probes.move_to_a_value(1 - self._side)
        most_checks = 1 if self._probes.large else _MOST_FULL_CHECKS
        for edit, text in islice(self._candidates(only_slips), _MOST_EDITS):
            if self._probes.work > self._probes.most_work or self._full_checks >= most_checks:
                break
            if text not in seen and self._mends(text):
                return edit, text
            seen.add(text)
        return None

    def _candidates(self, only_slips: bool) -> Iterator[tuple[Edit, str]]:
        definitions = [d for d in self._link.definitions if d.body.start < d.body.end]
        atoms = atoms_of(self._text, [*self._written, *(d.body for d in definitions)])
        nearly: list[tuple[Edit, str]] = []
        editor = Editor(self._text, self._written[self._side], atoms, self._sizes)
        for edit in editor.slips() if only_slips else editor.edits():
            text = tidy(edit.applied(self._text, *self._span))
            self._probes.proportional = False
            yield edit, text
            if self._probes.proportional and not only_slips:
                nearly.append((edit, text))
        for edit, text in nearly[:4]:
            tree = self._tree(text)
            for second in Editor(text, tree, (), self._sizes).whole_side() if tree else ():
                both = Edit(edit.kind, f"{edit.words}, and so is a constant factor", (), Fit.LOOSE)
                yield both, tidy(second.applied(text, 0, len(text)))

    def _tree(self, text: str) -> Node | None:
        return tree_of(text, self._reading, self._parsed)

    def _edited(self, text: str) -> Link | None:
        tree = self._tree(text)
        if tree is None or _without_dots(tree) in map(_without_dots, self._written):
            return None  # copying the other side mends nothing
        try:
            sides = list(self._link.nodes)
            sides[self._side] = self._read(tree)
            copies_a_premise = sides[0] == sides[1]
            return None if copies_a_premise else self._link.with_sides(*sides)
        except Unreadable:
            return None

    def _mends(self, text: str) -> bool:
        self._probes.work += len(text)
        if not (link := self._edited(text)) or not self._probes.agree(link, self._side):
            return False
        self._full_checks += 1
        return self._holds(link)

    def _holds(self, link: Link) -> bool:
        seed = self._seed
        return link_holds(link, seed) and not empty_reason(link, seed) and can_fail(link, seed)


def _values_called(link: Link) -> set[Node]:
    """Each of f(1) and f(2) may be an unknown of its own."""
    calls = (call for side in link.nodes for call in side.find(Call))
    return {call for call in calls if all(isinstance(a, Number) for a in call.arguments)}


def _without_dots(tree: Node) -> Node:
    if not isinstance(tree, Product):
        return tree
    return replace(tree, joints=tuple(Joint.NONE if j is Joint.DOT else j for j in tree.joints))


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
    tokens = found[0].tokens
    for spelled in beside.entry.spellers:
        tokens = spelled(tokens)
    tree = parse(tokens, beside.vocabulary)
    for reread in beside.rereadings:
        tree = reread(tree)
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
