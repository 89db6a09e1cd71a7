"""In a long document, sides that differ are not yet a mistake.

Such a text reuses its letters, works examples and states constraints, and much of that is lost on
us. So a refutation there needs a second sign that the link was read as its author means it.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from verify.context.facts import Definition, Fact, Origin
from verify.conventions.words import Cue, has_cue
from verify.policy.emptiness import empty_reason
from verify.policy.note import AnyLink, Note, PlacedLink
from verify.policy.results import LinkResult
from verify.policy.semblance import (
    has_needless_brackets,
    is_a_bare_relation,
    is_random,
    may_be_misread,
)
from verify.policy.verdicts import link_holds
from verify.problems import Unreadable
from verify.syntax.lexicon import BOUNDS
from verify.syntax.tree import (
    Add,
    Apply,
    Bars,
    Call,
    Derivative,
    Index,
    Integral,
    Node,
    Norm,
    Over,
    Power,
    Product,
    Symbol,
)
from verify.terms.graph import Term
from verify.terms.links import Link
from verify.terms.operations import Input, Slope

_SHORT = 30  # formulas, inline ones among them
_SHARP = {"scale", "sign"}  # diagnoses that sides with nothing to do with each other seldom get
_PARTLY = {"some-inputs", "some-entries"}  # it may be meant only where it is right
_UNMEANT = {"sign", "transpose"}  # nobody varies an example so
_REASON = (
    "the sides differ, but nothing shows that this is a slip, and no example, condition or new "
    "use of a letter. To have it refuted, declare its symbols in a `verify` comment, or pass "
    "--no-infer."
)


def weighed(note: Note, placed: PlacedLink, found: LinkResult) -> LinkResult:
    """The refutation, or in its place the reason to doubt it."""
    if not _needs_a_sign(note, placed.link) or _has_a_sign(note, placed, found):
        return found
    report = replace(
        found.report, verdict="inconclusive", reason=_REASON, counterexample=None, diagnosis=None
    )
    return replace(found, report=report, whole=None, axes=(), repair=None)


def is_long(note: Note) -> bool:
    return note.options.infer and len(note.reading.contents.formulas) > _SHORT


def _needs_a_sign(note: Note, link: Link) -> bool:
    if not is_long(note):
        return False
    comments = [p for p in note.reading.contents.document.passages if p.kind == "comment"]
    return not link.variables or not all(
        any(p.start <= fact.span[0] < p.end for fact in variable.facts for p in comments)
        for variable in link.variables
    )


def _has_a_sign(note: Note, placed: PlacedLink, found: LinkResult) -> bool:
    link, report = placed.link, found.report
    left, right = link.nodes
    kinds = set(report.diagnosis.kinds if report.diagnosis else ())
    if "non-finite" in kinds and placed.guesses:
        return False  # a guessed domain is probably too wide
    if may_be_misread(note, placed) or may_give_a_new_meaning(note, placed, found):
        return False
    if report.method == "solving":
        return link.same_shape and placed.parsed.entry.statement.is_implied and bool(kinds & _SHARP)
    is_closed = link.same_shape and not (link.inputs or link.definitions or is_random(link))
    is_closed &= not (_is_a_name(left) or "non-finite" in kinds)
    if link.sign in BOUNDS:  # it rests, as a rule, on all that the text has supposed
        return is_closed and not (link.sizes or placed.parsed.is_inline)
    is_bare = is_a_bare_relation(placed) and (placed.parsed.is_inline or not link.definitions)
    # A name that a repair removes may well be equal to what takes its place.
    mended = found.repair is not None and not (is_bare or found.repair.loses_a_name)
    if found.repair and not link.same_shape:
        mended &= found.repair.kind != "other"
    both_worked = link.same_shape and not (_is_a_name(left) or _is_a_name(right))
    if placed.parsed.is_inline:
        is_arithmetic = is_closed and link.sign == "=" and not link.sizes
        return is_arithmetic or (both_worked and mended and _stands_alone(placed))
    if is_closed or mended:
        return True
    if not link.same_shape or _is_a_name(left) or kinds & _PARTLY or _brings_in_a_constant(link):
        return False
    near = all(_is_near(note, definition, placed.at) for definition in link.definitions)
    is_sharp = bool(kinds & _SHARP) and both_worked and not is_bare
    if link.sign == "=" and near and (is_sharp or _works_out_an_operator(link)):
        return True
    # A symbol that appears or vanishes has, as a rule, been put in from somewhere else.
    named = (t for t in link.inputs if isinstance(t.op, Input) or _is_of_a_function(t))
    lonely = any(map(link.is_on_one_side, named))
    return not lonely and _a_neighbour_holds(note, placed)


def _is_of_a_function(weights: Term) -> bool:
    return bool(weights.variable and weights.variable.space.is_function)


def _works_out_an_operator(link: Link) -> bool:
    """In the symbols that it acts on. A sum that equals b is an equation, or names b."""
    shares = not link.inputs or not all(map(link.is_on_one_side, link.inputs))
    return shares and isinstance(link.nodes[0], Derivative | Integral | Over)


def _brings_in_a_constant(link: Link) -> bool:
    """The K of y' = K y is whatever makes it true."""
    right = link.nodes[1]
    outermost = right.children if isinstance(right, Add | Product) else ()
    names = {part.name for part in outermost if isinstance(part, Symbol)}
    new = (term.variable for term in link.inputs if term not in link.sides[0])
    return any(variable.name in names for variable in new if variable)


def _stands_alone(placed: PlacedLink) -> bool:
    """A sentence runs through cases, so the last formula for a name may be that of another."""
    link = placed.link
    differentiates = any(isinstance(term.op, Slope) for term in link.sides[0].walk())
    leans = placed.parsed.is_inline and link.definitions
    return not leans or differentiates or _works_out_an_operator(link)


def may_be_no_step(note: Note, link: AnyLink) -> bool:
    """Then a near miss shows nothing."""
    return is_long(note) and (has_needless_brackets(note, link) or is_a_bare_relation(link))


def is_a_doubtful_miss(note: Note, placed: PlacedLink) -> bool:
    return may_be_misread(note, placed) or not _stands_alone(placed)


def may_give_a_new_meaning(note: Note, placed: PlacedLink, found: LinkResult) -> bool:
    """Whether a second formula for a name may be another example, which differs just a little."""
    name, parsed = placed.written[0], placed.parsed
    own = name.function if isinstance(name, Call) else name
    old = placed.statement.meanings.named(own.name) if isinstance(own, Symbol) else ()
    definitions = [meaning for meaning in old if isinstance(meaning, Definition)]
    if placed.position or not definitions or not is_long(note):
        return False
    if placed.statement.meanings.chance.usage.is_law(name):
        return False
    if not any(_is_near(note, definition, placed.at) for definition in definitions):
        return True
    rewrites = has_cue(parsed.clause.before, Cue.REWRITING, Cue.CONCLUDING)
    return not (rewrites or (found.repair and found.repair.kind in _UNMEANT))


def _is_a_name(side: Node) -> bool:
    """What an author may well be defining, or giving a value: x, f(x), |S|, log p(x)."""
    if isinstance(side, Index | Bars | Norm):
        return _is_a_name(side.children[0])
    if isinstance(side, Power):
        return isinstance(side.base, Symbol)
    if isinstance(side, Apply):
        return all(isinstance(argument, Call) for argument in side.children)
    return isinstance(side, Symbol | Call) or not side.children


def _is_near(note: Note, fact: Fact, at: int) -> bool:
    outline, start = note.reading.context.outline, fact.span[0]
    same = outline.section(start) == outline.section(at)
    return same or outline.is_notation(start) or fact.origin is not Origin.WRITTEN


def _a_neighbour_holds(note: Note, placed: PlacedLink) -> bool:
    """Then the side that they share is understood, and the chain is a calculation."""
    link = placed.link
    for position in {link.position - 1, link.position + 1} & set(placed.statement.positions):
        with suppress(Unreadable):
            other = link.chain.link(position)
            if other.same_shape and link_holds(other, note.options.seed):
                return not empty_reason(other)
    return False
