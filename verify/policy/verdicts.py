"""The verdict on one link: the report on its first reading, weighed against the others."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain

from verify.conventions.phrases import SYMMETRY
from verify.engine.instance import Sides
from verify.errors import InvalidClaim
from verify.evaluate.functions import UsersError
from verify.policy.alternative import Alternative
from verify.policy.angles import other_angles
from verify.policy.arithmetic import is_arithmetic
from verify.policy.asides import said_beside, said_by_a_broken_chain, said_in_passing
from verify.policy.backward import (
    as_total,
    immediate_derivatives,
    other_layouts,
    unknown_losses,
    without_a_path,
)
from verify.policy.bases import other_bases
from verify.policy.boolean import as_boolean
from verify.policy.chance import other_laws
from verify.policy.circumstances import (
    larger_sizes,
    later_formulas,
    moving_names,
    possible_facts,
    traits_said_elsewhere,
    unread_conditions,
    unread_redefinitions,
    unsure_premises,
)
from verify.policy.emptiness import empty_reason
from verify.policy.equations import as_an_equation
from verify.policy.existence import where_defined
from verify.policy.hedges import hedged
from verify.policy.memory import holds, search
from verify.policy.misreadings import never_right
from verify.policy.narrowings import (
    also_narrowed,
    known_signs,
    missing_definitions,
    narrowings,
    ordered_limits,
    other_shapes,
    unsaid_ranges,
)
from verify.policy.notations import other_notations
from verify.policy.note import Note, PlacedLink
from verify.policy.probes import plainly_fails, sides_equal_to
from verify.policy.relations import other_constants, other_hypotheses, renamed_constants
from verify.policy.rereadings import rereadings
from verify.policy.results import LinkResult, undecided
from verify.policy.rounding import is_nearly_right, is_rounded, shows_its_digits
from verify.policy.solving import attained, on_solutions
from verify.policy.strictness import as_equality, meeting_point
from verify.policy.typography import said_by_typing
from verify.policy.wider_objects import too_narrow
from verify.problems import Unreadable
from verify.report import Report
from verify.report_data import Diagnosis
from verify.syntax.printing import latex
from verify.syntax.tree import ZERO, Transpose
from verify.syntax.trees import is_zero, name_of
from verify.terms.links import Link
from verify.worlds.claims import along_domain
from verify.worlds.examples import at_one_index, axes_of, in_own_symbols


def check_link(note: Note, placed: PlacedLink, sides: Sides) -> LinkResult:
    return result_of(note, placed, _report(note, placed, sides))


def proof_of(note: Note, placed: PlacedLink) -> LinkResult | None:
    """As `check_link`, but no time is spent on why a link does not hold."""
    report = _report(note, placed, Sides(), explains=False)
    return result_of(note, placed, report) if report.verdict == "holds" else None


def first_verdict(note: Note, placed: PlacedLink) -> str:
    """On the link as it is written, before any sign is asked of a refutation."""
    return _report(note, placed, Sides()).verdict


def result_of(note: Note, placed: PlacedLink, report: Report) -> LinkResult:
    link = placed.link
    whole = report.counterexample and in_own_symbols(link, report.counterexample)
    axes = axes_of(link, whole) if whole else ()
    left, right = link.nodes
    return LinkResult(
        note.source.place(placed.at),
        placed.at,
        replace(report, counterexample=whole and at_one_index(whole, axes)),
        ((left.start, left.end), (right.start, right.end)),
        (latex(left), latex(right)),
        bool(placed.wrong),
        tuple(placed.guesses),
        whole,
        axes,
    )


def _alternatives(note: Note, placed: PlacedLink) -> Iterator[Alternative]:
    """Those whose advice is most telling come first."""
    link = placed.link
    yield from rereadings(link)
    # Whoever tries a root in an equation may well come to 3 + 1 = 0.
    may_lean = not is_arithmetic(note, placed) or any(map(is_zero, link.nodes))
    yield from possible_facts(note, placed) if may_lean else ()
    yield from unread_conditions(note, placed) if may_lean or link.sizes else ()
    yield from unread_redefinitions(note, placed)
    yield from later_formulas(note, placed)
    yield from larger_sizes(link)
    yield from other_laws(note, placed)
    yield from other_notations(link)
    yield from other_bases(note, placed)
    yield from other_angles(link)
    yield from as_boolean(link)
    yield from other_constants(link)
    yield from renamed_constants(link)
    yield from other_hypotheses(note, placed)
    yield from unknown_losses(link)
    yield from other_layouts(link)
    yield from immediate_derivatives(link)
    yield from moving_names(note, placed)
    yield from other_shapes(link, _is_about_matrices(note, placed))
    # The matrix of an inner product that the note defines is symmetric, as a rule.
    is_symmetric = _speaks_of_symmetry(note, placed.at) or placed.parsed.has_own_signs
    yield from narrowings(link, is_symmetric)
    yield from (both for other in rereadings(link) for both in also_narrowed(other, is_symmetric))
    yield from traits_said_elsewhere(note, placed)
    yield from ordered_limits(link)
    yield from known_signs(link)
    yield from unsaid_ranges(link, note.options.seed)
    yield from missing_definitions(link, note.options.seed)
    yield from said_in_passing(placed)
    yield from said_by_typing(note, placed)
    yield from hedged(note, placed)
    yield from said_beside(note, placed)
    yield from said_by_a_broken_chain(note, placed)
    yield from as_an_equation(note, placed)
    yield from never_right(note, placed)


def _speaks_of_symmetry(note: Note, at: int) -> bool:
    section = note.reading.contents.document.prose[
        note.reading.context.outline.start(at) : at + 400
    ]
    before = note.source.text[max(at - 600, 0) : at]  # which an excerpt may lack
    words = (section + before).lower()
    return any(word in words for word in SYMMETRY)


def _is_about_matrices(note: Note, placed: PlacedLink) -> bool:
    outline, names = note.reading.context.outline, {v.name for v in placed.link.variables}
    near = (
        s
        for s, _ in note.statements.values()
        if outline.section(s.at) == outline.section(placed.at)
    )
    turned = (
        node for statement in near for side in statement.sides for node in side.find(Transpose)
    )
    return outline.speaks_of_matrices(placed.at) or any(
        name_of(node.base) in names for node in turned
    )


def _withheld(note: Note, placed: PlacedLink, alternatives: Iterator[Alternative]) -> str | None:
    """The advice of the first alternative that does not fail. A `wrong` marker leaves none."""
    for alternative in () if placed.wrong else alternatives:
        try:
            holding = not alternative.link or _excuses(alternative.link(), note.options.seed)
        except Unreadable:
            holding = None
        if holding and alternative.condition and _makes_both_zero(alternative, note.options.seed):
            continue
        if holding is not False and (advice := _withheld(note, placed, iter(alternative.milder))):
            return advice
        if holding:
            return alternative.advice
    return None


def _makes_both_zero(narrower: Alternative, seed: int) -> bool:
    """Nobody rewrites y (1 - y) w as y (y - 1) w who knows y to be 0 or 1."""
    link = narrower.link and narrower.link()
    if not link or link.sign != "=" or not all(side.children for side in link.nodes):
        return False
    if not all(sides_equal_to(0, link, seed)):
        return False
    return link_holds(link.with_sides(link.nodes[0], ZERO), seed)


def _excuses(link: Link, seed: int) -> bool:
    """An optimum cannot be sought on every domain, so there it is enough not to be refuted."""
    if not link.attained_in:
        is_close = shows_its_digits(link) or is_rounded(link) or is_nearly_right(link)
        return is_close or link_holds(link, seed)
    with suppress(InvalidClaim):
        return holds(link, seed) and attained(link, search(link, seed)[0]).verdict != "refuted"
    return False


def may_hold_otherwise(note: Note, placed: PlacedLink) -> bool:
    """Whether some other reading could excuse a near miss."""
    return bool(
        _withheld(note, placed, (a for a in _alternatives(note, placed) if not a.is_remote))
    )


def is_ambiguous(note: Note, placed: PlacedLink) -> bool:
    """Whether its truth turns on how its notation is read, which no fewer facts can settle."""
    return bool(_withheld(note, placed, chain(rereadings(placed.link), other_layouts(placed.link))))


def link_holds(link: Link, seed: int) -> bool:
    """A gradient on a constrained domain may be right freely, or only along the domain."""
    change, defined = along_domain(link), where_defined(link) or link
    if plainly_fails(defined, seed):
        return False
    try:
        if link.attained_in:
            return attained(defined, search(defined, seed)[0]).verdict == "holds"
        # As written first, since the verdict on it will ask for that search.
        if holds(link, seed) or holds(defined, seed):
            return True
        return bool(change and holds(defined, seed, change))
    except InvalidClaim:
        return False


def _with_missing_path(link: Link, report: Report) -> Report:
    for name, shorter in without_a_path(link):
        if link_holds(shorter, report.seed):
            message = f"The right-hand side lacks the path through {name}."
            return replace(report, diagnosis=Diagnosis(["missing-term"], message))
    return report


def _where_sides_meet(note: Note, placed: PlacedLink, link: Link, report: Report) -> Report | None:
    """What becomes of the report that a bound holds, if it is strict and they do."""
    equal = as_equality(link)
    if equal and equal.same_shape and link_holds(equal, report.seed):
        reason = "the sides are equal, and the bound is strict."
    elif point := meeting_point(link, report.seed):
        if placed.wrong or note.declares(link):  # words such as "distinct" may go unread
            why = Diagnosis(["other"], "The sides are equal here, and the bound is strict.")
            return replace(report, verdict="refuted", counterexample=point, diagnosis=why)
        at = ", ".join(f"{name} = {value:g}" for name, value in point.inputs.items())
        reason = f"the bound is strict, but the sides are equal at {at}. Say if that is left out."
    else:
        return None
    return replace(report, verdict="inconclusive", reason=reason, warnings=[])


def _unless_unsure(note: Note, placed: PlacedLink, solved: Report) -> Report:
    """A step that does not follow as it was read may follow under another reading."""
    is_doubted = solved.verdict == "refuted" and not placed.wrong
    is_doubted &= not note.is_hard_to_follow or note.declares(placed.link)  # or it is withheld
    for other in unsure_premises(note, placed) if is_doubted else ():
        with suppress(Unreadable):
            again = other.link and on_solutions(note, replace(placed, link=other.link()))
            if not other.link or (again and again.verdict != "refuted"):
                return undecided(solved, other.advice)
    return solved


def _report(note: Note, placed: PlacedLink, sides: Sides, explains: bool = True) -> Report:
    link, seed = placed.link, note.options.seed
    try:
        report, explain = search(link, seed, sides)
        if report.verdict == "refuted" and shows_its_digits(link):
            said = [] if link.is_approximate else ["this holds to the digits shown"]
            return replace(
                report, verdict="holds", counterexample=None, diagnosis=None, warnings=said
            )
        if report.verdict == "refuted" and (total := as_total(link)) and link_holds(total, seed):
            link = total
            report, explain = search(link, seed, sides)
        if report.verdict == "refuted" and (defined := where_defined(link)):
            link = defined
            report, explain = search(link, seed, sides)
        if report.verdict == "refuted" and (change := along_domain(link)):
            along, _ = search(link, seed, change=change)
            warning = "this is right only along the constrained domain"
            if along.verdict != "refuted":
                report = replace(along, warnings=[*along.warnings, warning])
        if report.verdict == "refuted" and (solved := on_solutions(note, placed)):
            return _unless_unsure(note, placed, solved) if explains else solved
        if link.attained_in:
            report = attained(link, explain() if report.verdict == "refuted" else report)
            explain = partial(replace, report)
        if report.verdict != "holds" and not explains:
            return report
        if report.verdict == "holds":
            if met := _where_sides_meet(note, placed, link, report):
                return met
            reason = empty_reason(link, seed) or too_narrow(note, placed)
        else:
            others = (
                _alternatives(note, placed) if report.verdict == "refuted" else rereadings(link)
            )
            reason = _withheld(note, placed, others)
        if reason:
            report = replace(report, verdict="inconclusive", reason=reason, warnings=[])
        elif report.verdict == "refuted":
            report = _with_missing_path(link, explain())
    except (InvalidClaim, Unreadable, UsersError) as error:
        cause = error.args[0] if isinstance(error, UsersError) else error
        return Report(
            "inconclusive", link.statement, seed=seed, reason=f"it cannot be evaluated: {cause}"
        )
    return report
