"""Put the links of a note to the engine, and say what its reports mean for the note."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from verify.documents.inference.caution import inferred_in, reason_for_caution
from verify.documents.note import Note, PlacedLink
from verify.documents.results import LinkResult
from verify.documents.roles import is_constant
from verify.engine.instance import Sides
from verify.engine.run import holds, run
from verify.errors import InvalidClaim
from verify.evaluate.functions import UsersError
from verify.notation import inputs
from verify.notation.links import Link
from verify.notation.meaning.built_in import Weights
from verify.notation.meaning.meanings import Variable
from verify.notation.problems import Unreadable
from verify.notation.rivals import rivals
from verify.notation.syntax.parser import parse_condition
from verify.notation.syntax.printing import latex
from verify.notation.syntax.tree import Node
from verify.report import Report
from verify.report_data import Counterexample

_NEARBY = (300, 60)  # characters before and after a formula, in which a condition may govern it
_SOLVING = "if this is an equation to solve, and no identity, put <!-- verify: skip --> above it"
_CONDITION = "if this is a condition, and no identity, put <!-- verify: skip --> on the line above"


def _is_rounded(link: Link, report: Report) -> bool:
    """As in \\ln 2 = 0.693"""
    example, numbers = report.counterexample, [node.text for node in link.nodes[1].walk()]
    places = [len(text.partition(".")[2]) for text in numbers if "." in text]
    if link.variables or not places or example is None or example.differs is None:
        return False
    gap = np.abs(np.asarray(example.expected) - np.asarray(example.claimed))
    return bool(gap.max() < 10.0 ** -min(places))


def _is_fixed(side: Node) -> bool:
    return is_constant(side) or side.text in ("I", r"\mathbf{I}")


def judge(link: Link, seed: int, sides: Sides | None = None) -> Report:
    """A gradient on a constrained domain may be right freely, or only along the domain."""
    try:
        report = run(link.claim(seed), sides)
        if report.verdict == "refuted" and link.along_domain:
            along = run(link.claim(seed, link.along_domain))
            warning = "this is right only along the constrained domain"
            if along.verdict != "refuted":
                return replace(along, warnings=[*along.warnings, warning])
    except (InvalidClaim, UsersError) as error:
        cause = error.args[0] if isinstance(error, UsersError) else error
        statement = " = ".join(map(latex, link.nodes))
        return Report(
            "inconclusive", statement, seed=seed, reason=f"it cannot be evaluated: {cause}"
        )
    return report


def check_link(note: Note, placed: PlacedLink, seed: int, sides: Sides) -> LinkResult:
    link = placed.link
    report = judge(link, seed, sides)
    if report.verdict != "holds" and not placed.wrong:
        if advice := next((a for a, rival in rivals(link) if holds(rival.claim(seed))), None):
            report = undecided(replace(report, warnings=[]), advice)
        elif report.verdict == "refuted":
            report = _second_thoughts(note, placed, report)
    if report.verdict == "inconclusive" and (head := placed.statement.head):
        # Later uses of the name may mean the other end of this chain.
        name = head[0] if head.kind == "call" else head
        note.suspects.setdefault(name.text, f"the meaning of {latex(name)} is in doubt above")
    whole = report.counterexample and _in_own_symbols(link, report.counterexample)
    axes = _axes(link, whole) if whole else ()
    left, right = link.nodes
    names = [getattr(term.data, "function", term.data).label for term in inferred_in(link)]
    names += [d.label for d in link.chain.resolver.used]
    return LinkResult(
        note.source.place(placed.at),
        placed.at,
        replace(report, counterexample=whole and _at_one_index(whole, axes)),
        ((left.start, left.end), (right.start, right.end)),
        (latex(left), latex(right)),
        bool(placed.wrong),
        tuple(line for name, line in (note.inferred or {}).items() if name in names),
        whole,
        axes,
    )


def undecided(report: Report, reason: str) -> Report:
    return replace(
        report, verdict="inconclusive", reason=reason, counterexample=None, diagnosis=None
    )


def _second_thoughts(note: Note, placed: PlacedLink, report: Report) -> Report:
    """A refutation names whatever else, in the way the note was read, could explain it."""
    link, resolver = placed.link, placed.link.chain.resolver
    if obstacles := link.remarks(resolver.obstacles):
        return undecided(report, f"the sides differ, but {obstacles[0]}.")
    if _is_rounded(link, report):
        return undecided(report, r"the sides agree only to the digits shown. Write \approx.")
    hints = [*placed.statement.hints] if not placed.position else []
    hints += [_SOLVING] if any(node.text in ("0", r"\vec{0}") for node in link.nodes) else []
    in_prose = placed.statement.entry.passage.kind == "inline"
    if in_prose and not hints and _is_fixed(link.nodes[1]):
        hints.append(_CONDITION)
    hints += [f"here {doubt}" for doubt in link.remarks(resolver.doubts)]
    for condition in _nearby_conditions(note, placed):
        try:
            narrowed = link.assuming(condition)
        except Unreadable:
            continue
        if holds(narrowed.claim(report.seed)):
            said = latex(condition)
            hints.insert(
                0,
                f"it holds where {said}, which the text mentions. If that is meant, put "
                f"<!-- verify: assume {said} --> above it",
            )
            break
    if note.inferred and (reason := reason_for_caution(note, placed, hints, report.seed)):
        return undecided(report, reason)
    return replace(report, warnings=[*report.warnings, *hints])


def _nearby_conditions(note: Note, placed: PlacedLink) -> Iterator[Node]:
    start, end = placed.statement.entry.passage.outer
    near = [
        c
        for c in note.reading.conditions
        if start - _NEARBY[0] <= c[0].start <= max(end, placed.at) + _NEARBY[1]
    ]
    for tokens in near[::-1][:3]:
        try:
            yield parse_condition(tokens, placed.statement.vocabulary)
        except Unreadable:
            continue


def _in_own_symbols(link: Link, example: Counterexample) -> Counterexample:
    """Whole numbers as the note counts them, and sizes under its names."""
    unifier = link.chain.resolver.graph.sizes
    sizes = {name: example.sizes[inputs.identifier(name)] for name in link.sizes}
    values = dict(example.inputs)
    remarks = [example.remark] if example.remark else []
    for term in link.variables:
        if term.range and isinstance(term.data, Variable):
            values[term.data.label] = values[term.data.label] + unifier.resolve(
                term.range.first
            ).at(sizes)
        if isinstance(term.data, Weights) and term.data.role == "heights":
            function = term.data.function
            shape = "exp(w - |first argument|^2)" if function.space.low == 0 else "w"
            remarks.append(
                f"{function.label} is {shape}, where "
                "w = heights . sin(phases + frequencies . arguments)."
            )
    return replace(example, sizes=sizes, inputs=values, remark=" ".join(remarks) or None)


def _axes(link: Link, example: Counterexample) -> tuple[tuple[str, int], ...]:
    unifier = link.chain.resolver.graph.sizes
    return tuple(
        (i.data[0], unifier.resolve(i.range.first).at(example.sizes))
        for i in link.indices
        if i.range
    )


def _at_one_index(example: Counterexample, axes: tuple[tuple[str, int], ...]) -> Counterexample:
    """The first values of the free indices at which the sides differ, as inputs like any other."""
    if not axes or isinstance(example.expected, dict) or isinstance(example.claimed, dict):
        return example
    differs = example.differs if isinstance(example.differs, np.ndarray) else None
    found = np.argwhere(False if differs is None else differs)
    at = tuple(found[0][: len(axes)]) if len(found) else (0,) * len(axes)
    indices = {name: np.asarray(first + i) for (name, first), i in zip(axes, at, strict=True)}
    return replace(
        example,
        inputs=example.inputs | indices,
        expected=np.asarray(example.expected[at]),
        claimed=np.asarray(example.claimed[at]),
        differs=None if differs is None else np.asarray(differs[at]),
    )
