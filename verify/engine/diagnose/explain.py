"""Try each kind of mistake, the most telling first, and put what is confirmed in one sentence."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from verify.engine.diagnose import words
from verify.engine.diagnose.conditions import right_at_a_value, right_if_structured
from verify.engine.diagnose.entries import some_entries
from verify.engine.diagnose.evidence import Evidence, gather, shapes_to_try
from verify.engine.diagnose.extents import right_at_one, some_sizes
from verify.engine.diagnose.factors import named_factor, unnamed_factor
from verify.engine.diagnose.layout import misused_input, rearranged, wrong_shape
from verify.engine.diagnose.probe import TROUBLE, Probe, Spent
from verify.engine.diagnose.regions import Region, Regions
from verify.engine.diagnose.summands import lost_summands
from verify.engine.diagnose.terms import ignored_input, loose_term, wrong_operand, wrong_term
from verify.engine.diagnose.words import Clause
from verify.engine.instance import Instance
from verify.engine.search import Search
from verify.engine.shrink import Failure
from verify.report_data import Diagnosis

MOST_KINDS = 2

Finder = Callable[[Evidence], Clause | None]


def diagnose(search: Search, failure: Failure) -> Diagnosis | None:
    try:
        probe = Probe(search, failure)
        clauses = _clauses(probe)
    except (Spent, *TROUBLE):
        return None
    kinds: dict[str, None] = {}
    texts: list[str] = []
    for clause in clauses:
        if any(name in clause.text for name in search.claim.hidden):
            continue
        if not texts or len({*kinds, clause.kinds[0]}) <= MOST_KINDS:
            kinds |= dict.fromkeys(clause.kinds)
            texts.append(clause.text)
    if not texts:
        return None
    joint = ", and the whole " if ": " in texts[0] else "; it "
    message = f"{words.subject(probe.claim, probe.paths or ())} {joint.join(texts)}."
    return Diagnosis(list(kinds)[:MOST_KINDS], message)


def _clauses(probe: Probe) -> list[Clause]:
    surveyed, unseen = shapes_to_try(probe)
    instances = [*surveyed, *unseen]
    if misshapen := [instance for instance in instances if not instance.same_shape]:
        return _of_shapes(probe, [misshapen[0], *(i for i in instances if i is not misshapen[0])])
    _choose_arrays(probe, instances)
    evidence = gather(probe, surveyed, unseen)
    if evidence is None:
        return []
    if probe.failure.finding.cause in ("claimed", "expected"):
        return _of_undefined(evidence)
    clauses = _of_values(evidence) if evidence.survey[0].wrong else []
    if probe.paths and len(clauses) < 2:
        rest = "is the only part that is wrong" if len(probe.paths) == 1 else None
        clauses += [Clause(("some-entries",), rest)] if rest else []
    return clauses


def _of_shapes(probe: Probe, instances: list[Instance]) -> list[Clause]:
    expected, claimed = (side.blocks for side in instances[0].written_sides)
    if len(expected) > 1:
        pairs = zip(expected, claimed, strict=True)
        probe.paths = [next(one.path for one, other in pairs if one.shape != other.shape)]
    clause = wrong_shape(probe, instances)
    return [clause] if clause else []


def _choose_arrays(probe: Probe, instances: list[Instance]) -> None:
    """Of a result with several arrays, look only at those that are wrong."""
    paths = [block.path for block in instances[0].expected.blocks]
    if len(paths) == 1 or any([b.path for b in i.expected.blocks] != paths for i in instances):
        return
    trials = [(instances[0], probe.failure.point), *((i, probe.draw(i)) for i in 2 * instances)]
    wrong: set[str] = set()
    for instance, point in trials:
        if sample := probe.sample(instance, point):
            flags = sample.differs | (~sample.known & (point is probe.failure.point))
            ends = np.cumsum([block.size for block in instance.expected.blocks])
            parts = zip(paths, np.split(flags, ends[:-1]), strict=True)
            wrong |= {path for path, part in parts if part.any()}
    if 0 < len(wrong) < len(paths):
        probe.paths = [path for path in paths if path in wrong]


def _of_undefined(evidence: Evidence) -> list[Clause]:
    claim, region = evidence.probe.claim, _region(evidence)
    other, lacks = (
        words.other_side(claim),
        "has no value" if claim.on_paper else "is NaN or infinite",
    )
    if evidence.probe.failure.finding.cause == "expected":
        somewhere = f"is defined at points where {other} is not"
        bounded = f"{somewhere}, and those lie"
    else:
        somewhere, bounded = f"{lacks} at a point where {other} is finite", lacks
    if region and region.text:
        return [Clause(("non-finite", "some-inputs"), f"{bounded} only where {region.text}")]
    return [Clause(("non-finite",), somewhere)]


def _of_values(evidence: Evidence) -> list[Clause]:
    side = evidence.probe.failure.instance.expected
    flat = not any(np.any(sample.expected) for sample in evidence.samples)
    if flat and side.order and side.plain and side.plain.branching_loops:
        return []  # a solver such as bisection is a staircase, and its slope of zero is no guide
    if whole := _first(evidence, _is_zero, named_factor, rearranged, misused_input):
        return [whole]
    entries = _first(evidence, some_entries)
    sizes = _first(evidence, some_sizes, always=True)
    region = None if entries or sizes else _region(evidence)
    where = entries or sizes
    if region and region.text:
        evidence = evidence.with_fresh(region.samples)
        where = Clause(("some-inputs",), f"is wrong only where {region.text}")
    if entries and sizes:
        return [entries, sizes]
    if where and (there := _first(evidence.where_wrong(), _vanishes, named_factor)):
        return [Clause(where.kinds + there.kinds, f"{where.text}, and there it {there.text}")]
    what = _first(evidence, wrong_term, lost_summands)
    if where:
        return [what, where] if what else [where]
    if region:
        somewhere = Clause(("some-inputs",), "is right at some points and wrong at others")
        return [what, somewhere] if what else [somewhere]
    what = what or _first(evidence, loose_term, wrong_operand, unnamed_factor, ignored_input)
    finders = [right_if_structured, *([] if what else [right_at_a_value]), right_at_one]
    return [clause for clause in (what, _first(evidence, *finders)) if clause]


def _is_zero(evidence: Evidence) -> Clause | None:
    zero = evidence.confirms(lambda s: s.fits(s.claimed, 0 * s.gap))
    return Clause(("missing-term",), "is zero everywhere") if zero else None


def _vanishes(evidence: Evidence) -> Clause | None:
    if _is_zero(evidence):
        return Clause(("missing-term",), "is zero")
    if evidence.confirms(lambda s: s.fits(s.expected, 0 * s.gap)):
        return Clause(("extra-term",), "should be zero")
    return None


def _first(evidence: Evidence, *finders: Finder, always: bool = False) -> Clause | None:
    """Running out of budget loses only what was not yet confirmed."""
    try:
        found = (finder(evidence) for finder in finders if always or evidence.enough)
        return next(filter(None, found), None)
    except Spent:
        return None


def _region(evidence: Evidence) -> Region | None:
    try:
        return Regions(evidence).find()
    except Spent:
        return None
