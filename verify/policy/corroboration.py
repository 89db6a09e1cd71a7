"""In a long document, sides that differ are not yet a mistake.

Such a text reuses its letters, works examples and states constraints, and much of that is lost on
us. So a refutation there needs a second sign that the link was read as its author means it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from verify.context.facts import Definition, Open
from verify.conventions.phrases import Trait
from verify.policy.account import cited
from verify.policy.appeals import appeal
from verify.policy.arithmetic import is_arithmetic
from verify.policy.equations import is_a_constraint, is_being_solved, may_be_solved_for
from verify.policy.intent import SHARP, may_be_meant
from verify.policy.note import AnyLink, Note, PlacedLink
from verify.policy.probes import sides_that_ignore
from verify.policy.reasons import unread_reason
from verify.policy.results import Fit, LinkResult, Repair, undecided
from verify.policy.rounding import is_nearly_right
from verify.policy.semblance import (
    has_needless_brackets,
    is_a_bare_relation,
    is_a_name,
    is_random,
    may_be_misread,
    puts_in_a_law,
    tests_a_guess,
)
from verify.policy.short_notes import needs_no_sign
from verify.policy.slightness import is_too_slight
from verify.policy.steps import (
    comes_right_again,
    has_an_operator,
    is_among_failures,
    is_among_steps,
    is_called_a_rewriting,
    is_said_in_passing,
    leans,
    quotes,
    works_out,
    works_out_an_operator,
)
from verify.policy.structures import speaks_of_other_algebra
from verify.syntax.lexicon import BOUNDS
from verify.syntax.tree import (
    Add,
    Derivative,
    Product,
    Symbol,
)
from verify.terms.links import Link
from verify.terms.operations import Input

_PARTLY = {"some-inputs", "some-entries"}  # it may be meant only where it is right
_A_REMARK = 2  # displays, in which a text says what the symbols of a formula are
_REASON = (
    "the sides differ, but nothing shows that this is a slip, and no example, condition or new "
    "use of a letter. To have it refuted, declare its symbols in a `verify` comment, or pass "
    "--no-infer."
)
_UNREAD = (
    "the sides differ, but this may rest on {}, which was not understood. Say it in a formula, or "
    "declare the symbols in a `verify` comment."
)
_TITLE = re.compile(r"\\\\[\s&]*\\text\w*\s*\{\s*[^\s(a-z][^{}]*\}[\s&\\]*\Z")
_OF_A_DOMAIN = "one side has no value at some points, but its domain is a guess. Declare it."
_OF_DIGITS = "the sides differ only slightly, and may rest on digits that are not shown."
_OF_A_NAME = "the sides differ, but only one depends on {}, whose formula may be missing."
_OF_A_START = "the sides differ, but this may not go on from the last display. Repeat its start."
_OF_A_LAW = "the sides differ, but this may put in values of a law that was not read."


def weighed(note: Note, placed: PlacedLink, found: LinkResult) -> LinkResult:
    """The refutation, or in its place the reason to doubt it."""
    if not note.options.infer or note.declares(placed.link):
        return found
    if not (reason := next(_doubts(note, placed, found), None)):
        return found
    report = undecided(found.report, reason)
    return replace(found, report=report, whole=None, axes=(), repair=None)


def _doubts(note: Note, placed: PlacedLink, found: LinkResult) -> Iterator[str]:
    are_real = all(Trait.REAL in variable.space.traits for variable in placed.link.variables)
    if _lacks_a_value(found) and placed.guesses and not (are_real or found.repair):
        yield _OF_A_DOMAIN
    if note.is_hard_to_follow and is_nearly_right(placed.link):
        yield _OF_DIGITS
    if not _is_borne_out(note, placed, found):
        words = None if note.is_hard_to_follow else unread_reason(note, placed)
        yield _UNREAD.format(cited(words, note.source)) if words else _REASON
    if _may_use_a_fact(note, placed, found.repair) and (words := appeal(note, placed)):
        yield _UNREAD.format(cited(words, note.source))
    if not found.repair:
        yield from _doubts_with_no_repair(note, placed)


def _may_use_a_fact(note: Note, placed: PlacedLink, repair: Repair | None) -> bool:
    """No fact changes a sign, an index or a factor of 2, or bears on arithmetic and derivatives."""
    is_a_slip = repair is not None and (
        repair.fit in (Fit.SHARP, Fit.FINE) or (repair.fit, repair.kind) == (Fit.CLOSE, "scale")
    )
    differentiates = isinstance(placed.link.nodes[0], Derivative)
    return not (is_a_slip or differentiates or is_arithmetic(note, placed))


def _is_borne_out(note: Note, placed: PlacedLink, found: LinkResult) -> bool:
    is_slight = not note.is_bare and is_too_slight(note, placed, found.repair)
    if not calls_for_a_sign(note, placed) and needs_no_sign(note, placed, found, is_slight):
        return True
    return not is_slight and _has_a_sign(note, placed, found)


def _doubts_with_no_repair(note: Note, placed: PlacedLink) -> Iterator[str]:
    seed = note.options.seed
    if puts_in_a_law(placed, seed):
        yield _OF_A_LAW
    is_a_row = len(placed.parsed.signs) == 1 and placed.guesses and is_among_failures(note, placed)
    if is_a_row or may_be_solved_for(placed) or is_being_solved(note, placed):
        yield "the sides differ, but this may be an equation to solve."
    if (placed.guesses and _runs_across_words(note, placed)) or _follows_a_title(note, placed):
        yield _OF_A_START
    if not note.is_bare and is_a_constraint(placed):
        yield "the sides differ, but this may be a constraint, or follow from one."
    if name := _moves_one_side(placed.link, seed):
        yield _OF_A_NAME.format(name)


def calls_for_a_sign(note: Note, link: AnyLink) -> bool:
    if note.is_hard_to_follow or speaks_of_other_algebra(note.source, link.at):
        return True
    is_free = note.options.infer and not link.statement.equations  # or the words pose those
    return is_free and unread_reason(note, link) is not None


def _moves_one_side(link: Link, seed: int) -> str | None:
    """As "a constant" does that is really a normaliser."""
    named = (t for t in link.inputs if isinstance(t.op, Input) and not t.range)
    constants = (
        t
        for t in named
        if t.variable and t.variable.open and Trait.CONSTANT in t.variable.space.traits
    )
    return next((t.label for t in constants if sum(sides_that_ignore(link, t, seed)) == 1), None)


def _lacks_a_value(found: LinkResult) -> bool:
    return bool(found.report.diagnosis and "non-finite" in found.report.diagnosis.kinds)


def _has_a_sign(note: Note, placed: PlacedLink, found: LinkResult) -> bool:
    link, report = placed.link, found.report
    left, right = link.nodes
    kinds = set(report.diagnosis.kinds if report.diagnosis else ())
    if _may_be_misread(note, placed) or may_be_meant(note, placed, found):
        return False
    if tests_a_guess(link) and (not found.repair or found.repair.fit is Fit.LOOSE):
        return False
    if found.repair and _fits_by_chance(placed, found.repair):
        return False
    if report.method == "solving":
        return False  # the equations that were solved may be another example's
    is_closed = is_arithmetic(note, placed) and not (is_a_name(left) or _lacks_a_value(found))
    is_closed &= not (isinstance(right, Symbol) and link.sizes)  # the n that it was to come to
    if link.sign in BOUNDS:  # it rests, as a rule, on all that the text has supposed
        return is_closed and not (link.sizes or placed.parsed.is_inline)
    is_bare = is_a_bare_relation(placed) and (placed.parsed.is_inline or not link.definitions)
    # A name that a repair removes may well be equal to what takes its place.
    mended = found.repair is not None and not is_bare and is_telling(note, placed, found.repair)
    if found.repair and not link.same_shape:
        mended &= found.repair.kind != "other"
    both_worked = link.same_shape and not (is_a_name(left) or is_a_name(right))
    if placed.parsed.is_inline:
        is_in_numbers = is_closed and link.sign == "=" and not link.sizes
        return is_in_numbers or (both_worked and mended and _stands_alone(placed))
    if _runs_across_words(note, placed) or speaks_of_other_algebra(note.source, placed.at):
        return mended
    if mended or (is_closed and (not link.sizes or is_among_steps(note, placed))):
        return True
    if not link.same_shape or is_a_name(left) or kinds & _PARTLY or _brings_in_a_constant(link):
        return False
    if link.sign != "=" or not all(note.is_near(d, placed.at) for d in link.definitions):
        return False
    # A symbol that appears or vanishes has, as a rule, been put in from somewhere else.
    lonely = [t for t in link.inputs if isinstance(t.op, Input) and link.is_on_one_side(t)]
    # Any two numbers differ by a factor.
    is_sharp = bool(kinds & SHARP and link.inputs) and both_worked and not is_bare
    if is_sharp and not (lonely or (found.repair and found.repair.fit is Fit.LOOSE)):
        return "scale" not in kinds or has_an_operator(link) or is_among_steps(note, placed)
    is_plain = is_closed or (isinstance(left, Derivative) and not is_random(link))
    # With no repair, whatever the link takes from elsewhere is likelier to be at fault.
    is_a_step = bool(found.repair) or not (lonely or link.definitions or is_random(link))
    return works_out_an_operator(link) and (
        is_plain or (is_a_step and is_among_steps(note, placed))
    )


def _fits_by_chance(placed: PlacedLink, repair: Repair) -> bool:
    """Where a step needs some factor or formula, one from outside its display may be stale."""
    return leans(placed) and repair.fit is Fit.LOOSE and not works_out(placed.link)


def is_telling(note: Note, placed: PlacedLink, repair: Repair) -> bool:
    """The more easily a repair fits by chance, the more surely its link must be a step."""
    guesses_arrays = any(v.rank and v.open & Open.SHAPE for v in placed.link.variables)
    if repair.hides_a_name or (repair.fit is Fit.LOOSE and guesses_arrays):
        return False
    if _fits_by_chance(placed, repair):
        return False
    is_sharp = repair.fit is Fit.SHARP or (repair.fit is Fit.FINE and not quotes(placed))
    if is_sharp and not is_said_in_passing(placed):
        return True
    if speaks_of_other_algebra(note.source, placed.at):
        return False
    if repair.fit is Fit.LOOSE:  # a step that uses a constraint or a law drops a term too
        return not is_random(placed.link) and comes_right_again(note, placed)
    calculates = works_out if quotes(placed) else has_an_operator
    is_a_step = calculates(placed.link) or is_called_a_rewriting(placed)
    return is_a_step or is_among_steps(note, placed)


def _runs_across_words(note: Note, placed: PlacedLink) -> bool:
    """A display that opens with = may go on from another than the last."""
    left, right = placed.written
    return bool(re.search(r"\w", note.reading.contents.document.prose[left.end : right.start]))


def _follows_a_title(note: Note, placed: PlacedLink) -> bool:
    """A row of words before the sign may be the left side of a new chain."""
    between = note.source.text[placed.written[0].end : placed.at]
    return bool(_TITLE.search(between))


def _brings_in_a_constant(link: Link) -> bool:
    """The K of y' = K y is whatever makes it true."""
    right = link.nodes[1]
    outermost = right.children if isinstance(right, Add | Product) else ()
    names = {part.name for part in outermost if isinstance(part, Symbol)}
    new = (term.variable for term in link.inputs if term not in link.sides[0])
    return any(variable.name in names for variable in new if variable)


def _stands_alone(placed: PlacedLink) -> bool:
    """A sentence runs through cases, so the last formula for a name may be that of another."""
    return not (placed.parsed.is_inline and placed.link.definitions) or works_out(placed.link)


def may_be_no_step(note: Note, link: AnyLink) -> bool:
    """Then a near miss shows nothing."""
    if has_needless_brackets(note, link) and not note.is_bare:
        return True
    return calls_for_a_sign(note, link) and (is_a_bare_relation(link) or _is_a_consequence(link))


def _is_a_consequence(link: AnyLink) -> bool:
    """A lone equation after an arrow follows from the one before, and is meant as no identity."""
    is_lone = len(link.parsed.signs) == 1 and not isinstance(link.written[0], Derivative)
    return is_lone and link.parsed.entry.statement.is_implied and not link.parsed.head


def is_a_doubtful_miss(note: Note, placed: PlacedLink) -> bool:
    link = placed.link
    describes = placed.parsed.is_inline and is_a_name(link.nodes[0]) and not link.definitions
    return describes or _may_be_misread(note, placed) or not _stands_alone(placed)


def _may_be_misread(note: Note, placed: PlacedLink) -> bool:
    """A law from another section, or a formula from a later one, may be another example's."""
    link, is_law = placed.link, placed.link.chain.meanings.chance.usage.is_law
    if any(d.left == link.nodes[0] and d.span[0] > placed.at for d in link.definitions):
        return True  # the name gets its first value here, and another later
    if any(_is_solved_later(note, placed, definition) for definition in link.definitions):
        return True
    local = (d for d in link.definitions if is_law(d.left) or d.span[0] > placed.at)
    is_far = not all(note.is_near(d, placed.at) for d in local)
    return is_far or may_be_misread(note, placed) or is_among_failures(note, placed)


def _is_solved_later(note: Note, placed: PlacedLink, definition: Definition) -> bool:
    """A formula that comes several displays on may solve the link, and be the slip itself."""
    after = range(placed.parsed.entry.passage.end, definition.span[0])
    passages = note.reading.contents.document.passages
    return sum(p.kind == "display" and p.start in after for p in passages) > _A_REMARK
