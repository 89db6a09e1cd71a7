"""A link that one small slip keeps from being an identity is no condition and no example."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from verify.context.facts import Span
from verify.context.overloads import is_density
from verify.policy.account import resting_on
from verify.policy.corroboration import calls_for_a_sign, is_a_doubtful_miss, is_telling
from verify.policy.intent import may_be_meant
from verify.policy.memory import search
from verify.policy.note import AnyLink, Note, PlacedLink
from verify.policy.parts import Miss
from verify.policy.premises import Premise
from verify.policy.repair import Search, repaired
from verify.policy.results import LinkResult
from verify.policy.verdicts import may_hold_otherwise, result_of
from verify.problems import contained
from verify.syntax.printing import latex
from verify.syntax.tree import Add, Call
from verify.syntax.trees import as_name, free_names, is_constant, is_unparsed
from verify.terms.fingerprints import fingerprint
from verify.terms.links import Link

_MOST_READINGS = 4
_FEWEST_TERMS = 3  # of a side. A shorter one is a slip away from too much
Candidate = tuple[Note, AnyLink, Miss]


def slips_in(
    candidates: Sequence[Candidate], is_unfit: Callable[[Span], bool]
) -> Iterator[tuple[Note, LinkResult]]:
    """Each refutation, with the note or excerpt in which it was found."""
    for note, link, miss in islice(candidates, _MOST_READINGS):
        found = None
        with contained(link.at, []):
            found = _refutation(note, link, miss)
        if found and not any(is_unfit(premise.used) for premise in miss.premises):
            yield note, found


def near_misses(candidates: Sequence[Candidate]) -> Iterator[Candidate]:
    """Those whose sides are long enough, and in nearly the same symbols."""
    seen = set()
    for note, link, miss in candidates:
        own = miss.link
        lonely = sum(map(own.is_on_one_side, own.inputs))
        long = all(len(list(side.walk())) >= _FEWEST_TERMS for side in own.sides)
        parsed = not any(map(is_unparsed, link.written))
        named = all(_is_put_in_everywhere(premise, own) for premise in miss.premises)
        shared = lonely <= (0 if miss.premises or _puts_in_numbers(own) else 1)
        is_near = own.sign == "=" and own.same_shape and long and shared and parsed and named
        if is_near and fingerprint(own) not in seen:
            seen.add(fingerprint(own))
            yield note, link, miss


def _puts_in_numbers(link: Link) -> bool:
    """A sum such as 4 - 2 + 2 appears. Then a symbol that is gone had a value."""
    left, right = ({add for add in side.find(Add) if not free_names(add)} for side in link.nodes)
    return bool(right and not left)


def _is_put_in_everywhere(premise: Premise, link: Link) -> bool:
    """A formula that is put in at some places only explains nothing."""
    if not isinstance(left := premise.left, Call):
        return bool(as_name(left))
    stays = any(call.function == left.function for side in link.nodes for call in side.find(Call))
    return not stays or is_density(left.function.name) or left.function in premise.right.walk()


def _refutation(note: Note, link: AnyLink, miss: Miss) -> LinkResult | None:
    place = link.at, link.parsed, link.statement, link.position
    placed = PlacedLink(*place, None, miss.link, has_premises=bool(miss.premises))
    is_wary = calls_for_a_sign(note, link)
    quotes_in_passing = any(link.parsed.is_inline or is_constant(p.right) for p in miss.premises)
    if is_wary and quotes_in_passing:
        return None
    searches = (Search(note, link.parsed, link.position, miss.link, s, miss.read) for s in (1, 0))
    if not (repair := next(filter(None, (s.first(only_slips=True) for s in searches)), None)):
        return None
    if is_wary and is_a_doubtful_miss(note, placed):  # only now, since it checks other links
        return None
    report, explain = search(miss.link, note.options.seed)
    if report.verdict != "refuted" or may_hold_otherwise(note, placed):
        return None
    found = result_of(note, placed, explain())
    left, right = link.written
    warnings = list(dict.fromkeys(resting_on(p.span, note.source) for p in miss.premises))
    report = replace(
        found.report, statement=f"{latex(left)} = {latex(right)}", warnings=warnings, diagnosis=None
    )
    if miss.skeletons:
        if example := report.counterexample:
            inputs = {miss.skeletons.spelled(name): value for name, value in example.inputs.items()}
            report = replace(report, counterexample=replace(example, inputs=inputs))
        found = replace(found, assuming=(), whole=None, axes=())
    spans = (left.start, left.end), (right.start, right.end)
    found = replace(found, report=report, spans=spans, readings=(latex(left), latex(right)))
    found = repaired(found, *repair).with_warning(miss.legend)
    is_weak = repair[1].hides_a_name or may_be_meant(note, placed, found)
    is_weak |= is_wary and not is_telling(note, placed, repair[1])
    return None if is_weak else found
