"""The verdict on a link that is no identity, but may follow from the equations before it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from verify.context.facts import Open
from verify.conventions.letters import Custom, looks_like
from verify.policy.memory import trials
from verify.policy.note import Note, PlacedLink
from verify.problems import Unreadable
from verify.report import Report
from verify.report_data import Diagnosis
from verify.syntax.tree import Add, Derivative
from verify.syntax.trees import as_name, is_relation, is_zero, name_of
from verify.terms.links import Chain, Link
from verify.terms.operations import Input, Slope
from verify.worlds.claims import claim_of
from verify.worlds.limits import asymptotics_of
from verify.worlds.solutions import Found, Trial, can_be_solved_for

_FEWEST = 4  # trials behind a verdict


def on_solutions(note: Note, placed: PlacedLink) -> Report | None:
    """None if no equation bears on the link."""
    link, seed = placed.link, note.options.seed
    left = link.nodes[0]
    # Any multiple of a gradient is zero where the gradient is, so that would excuse a slip.
    if link.sign != "=" or link.maximise or (isinstance(left, Derivative) and left.order == 1):
        return None
    if asymptotics_of(link):  # its sides have no values to solve with
        return None
    equations, named = _equations(placed)
    own = {term.label for term in link.inputs}
    if not any(own & {term.label for term in equation.inputs} for equation in equations):
        return None
    if len(equations) == 1 and link.position and _has_a_spare_unknown(equations[0], link):
        return None
    if _may_be_differentiated(link, equations):
        reason = "it is no identity, and may differentiate or integrate an equation before it."
        return Report("inconclusive", link.statement, seed=seed, reason=reason)
    for chosen, unknowns in _attempts(link, equations, named, seed):
        found = trials(link, chosen, unknowns, seed)
        if sum(trial.found is not Found.NO_SOLUTION for trial in found) >= max(
            _FEWEST, len(found) / 3
        ):
            report = _weighed(link, chosen, found, seed)
            if report.verdict == "holds" and _holds_as_zero(link, chosen, unknowns, seed):
                reason = "both sides are zero on the solutions that were found."
                return replace(report, verdict="inconclusive", reason=reason)
            if report.verdict == "holds" and placed.parsed.entry.statement.is_equivalent:
                return _with_converse(link, chosen[-1], unknowns, report)
            return report
    reason = (
        "it is no identity, and no solution was found of the equations that it may follow from."
    )
    return Report("inconclusive", link.statement, seed=seed, reason=reason)


def _holds_as_zero(link: Link, equations: list[Link], unknowns: set[str], seed: int) -> bool:
    """Any two homogeneous recurrences agree where the sequence is zero."""
    left, right = link.nodes
    if any(map(is_zero, link.chain.nodes)):
        return False
    with suppress(Unreadable):
        doubled = link.with_sides(left, Add((right, right)).at(right))
        found = {trial.found for trial in trials(doubled, equations, unknowns, seed)}
        return found - {Found.NO_SOLUTION} == {Found.ALL}
    return False


def _has_a_spare_unknown(equation: Link, link: Link) -> bool:
    """Once its solution is put in, an equation in numbers ties none of the other symbols."""
    are_numbers = not equation.indices and not any(term.shape for term in equation.inputs)
    spare = {term.label for term in equation.inputs} - {term.label for term in link.inputs}
    return are_numbers and bool(spare) and not any(map(link.is_on_one_side, link.inputs))


def _may_be_differentiated(link: Link, equations: list[Link]) -> bool:
    """An equation in an unknown function, solved at one point, says nothing of its slope."""
    functions = {v.name for e in equations for v in e.variables if v.space.is_function}
    slopes = [any(isinstance(t.op, Slope) for t in own.terms) for own in (link, *equations)]
    return slopes[0] != any(slopes[1:]) and any(v.name in functions for v in link.variables)


def _with_converse(link: Link, premise: Link, unknowns: set[str], report: Report) -> Report:
    found = trials(premise, [link], unknowns, report.seed)
    if sum(trial.found in (Found.SOME, Found.NONE) for trial in found) < 2:
        return report
    reason = (
        f"it follows from {premise.statement}, but has other solutions too. Write \\Rightarrow."
    )
    return replace(report, verdict="inconclusive", reason=reason)


def _equations(placed: PlacedLink) -> tuple[list[Link], set[str]]:
    """Those being solved, and the conditions that could not be put in. With their unknowns."""
    chain, found, named = placed.link.chain, [], set[str]()
    ties = [c.relation for c in chain.imposed.failed if is_relation(c.relation, "=")]
    imposed = [c for c in chain.conditions if c not in chain.imposed.failed]
    for sides in (*(tie.children for tie in ties), *(e.sides for e in placed.statement.equations)):
        with suppress(Unreadable):
            equation = Chain(chain.meanings, sides, imposed).link(0)
            found += [equation] if equation.same_shape and not asymptotics_of(equation) else []
    named.update(*(equation.unknowns for equation in placed.statement.equations))
    return found, named


def _attempts(
    link: Link, equations: list[Link], named: set[str], seed: int
) -> Iterator[tuple[list[Link], set[str]]]:
    """The fewest unknowns first: with many, a wrong step is true of some solutions."""
    seen = []
    for chosen in (equations, equations[-1:]):
        free = {
            term.label: term.variable
            for equation in chosen
            for term in equation.inputs
            if isinstance(term.op, Input) and term.variable
            if can_be_solved_for(claim_of(equation, seed).inputs[term.label])
        }
        stated = {label for label, v in free.items() if v.name.partition("^")[0] in named}
        solved = {label for label, v in free.items() if v.name == name_of(as_name(link.nodes[0]))}
        # With a w, the w_0 is given.
        stated, solved = ({n for n in own if free[n].name == n} or own for own in (stated, solved))
        multipliers = {label for label, v in free.items() if looks_like(v.name, Custom.MULTIPLIER)}
        for unknowns in (
            stated or solved,
            stated | solved,
            stated | solved | multipliers,
            set(free),
        ):
            if unknowns and (len(chosen), unknowns) not in seen:
                seen.append((len(chosen), unknowns))
                yield chosen, unknowns


def _weighed(link: Link, equations: list[Link], found: list[Trial], seed: int) -> Report:
    counts = Counter(trial.found for trial in found)
    points, premises = (
        len(found) - counts[Found.NO_SOLUTION],
        " and ".join(e.statement for e in equations),
    )
    report = Report("holds", link.statement, 0, points, seed, method="solving")
    if counts[Found.ALL] == points:
        return report
    known = {term.label for equation in equations for term in equation.inputs}
    lonely = (t.variable for t in link.inputs if link.is_on_one_side(t) and t.label not in known)
    strangers = [v.label for v in lonely if v and Open.VALUE in v.open]
    if strangers:
        reason = (
            f"it does not follow from {premises}, but a definition of {strangers[0]} may be "
            f"missing."
        )
    elif counts[Found.NONE] < 2:
        reason = f"it is true of some solutions of {premises}, and not of all. Say which is meant."
    else:
        example = next(trial.example for trial in found if trial.found is Found.NONE)
        assert example
        own = {t.label: example.inputs[t.label] for t in link.inputs}
        example = replace(example, inputs=own, remark=f"These values solve {premises}.")
        diagnosis = Diagnosis(
            ["other"], "No solution of the equations before it satisfies this step."
        )
        return replace(report, verdict="refuted", counterexample=example, diagnosis=diagnosis)
    return replace(report, verdict="inconclusive", reason=reason)


def attained(link: Link, bounded: Report) -> Report:
    """The verdict on a closed form for a min or max, from the report on it as a bound."""
    names, seed = [term.label for term in link.attained_in], bounded.seed
    if bounded.verdict == "refuted":
        message = "The objective goes beyond the optimum that is claimed."
        return replace(bounded, diagnosis=Diagnosis(["other"], message))
    if bounded.verdict != "holds":
        return bounded
    domains = claim_of(link, seed).inputs
    can_be_sought = all(can_be_solved_for(domains[name]) for name in names)
    found = trials(link, [], names, seed) if can_be_sought else []
    counts = Counter(trial.found for trial in found)
    if counts[Found.NONE] >= max(_FEWEST, len(found) / 2):
        example = next(trial.example for trial in found if trial.example)
        example = replace(example, remark=f"This is the best {' and '.join(names)} that was found.")
        diagnosis = Diagnosis(["other"], "The closed form is a bound that is never reached.")
        return replace(bounded, verdict="refuted", counterexample=example, diagnosis=diagnosis)
    if counts[Found.ALL] >= max(_FEWEST, 0.8 * len(found)) and not counts[Found.NONE]:
        return bounded
    reason = "the closed form is a bound, but no point was found that reaches it."
    return replace(bounded, verdict="inconclusive", reason=reason)
