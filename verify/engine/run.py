"""Run a claim, and weigh what the search found into a report."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from verify.claim import Claim, Derivative, Order
from verify.engine.argmax import ArgmaxJudge
from verify.engine.asymptotics import AsymptoticJudge
from verify.engine.bounds import BoundJudge
from verify.engine.diagnose.bounds import diagnose_bound
from verify.engine.diagnose.explain import diagnose
from verify.engine.enumeration import EnumerationJudge
from verify.engine.estimator import EstimatorJudge
from verify.engine.findings import Judge, Outcome
from verify.engine.instance import Sides
from verify.engine.limits import LARGE_ENTRIES
from verify.engine.remedies import Obstacle, remedy
from verify.engine.sampling import SamplingJudge
from verify.engine.search import Search
from verify.engine.shrink import Failure
from verify.engine.values import ValueJudge
from verify.errors import InvalidClaim
from verify.evaluate.equations import left_to_xla
from verify.evaluate.functions import UsersError
from verify.evaluate.xla import float64_scope
from verify.render.values import count
from verify.report import Report
from verify.report_data import Diagnosis, Verdict

_OVERRULED = (
    "JAX and verify's interpreter disagree on {}. JAX was believed, and the verdict rests on "
    "its values"
)


def run(claim: Claim, sides: Sides | None = None) -> Report:
    return search(claim, sides)[1]()


def search(claim: Claim, sides: Sides | None = None) -> tuple[Report, Callable[[], Report]]:
    """The verdict, and a way to add the counterexample and the diagnosis, which cost more.

    Where JAX parts from a rule of the interpreter, the search begins again without that rule.
    """
    overruled: set[str] = set()
    while True:
        with float64_scope(), left_to_xla(overruled):
            judge = _judge(claim)
            found = Search(claim, judge, sides if sides and not overruled else Sides())
            with judge.referee.watching():
                _require_room(found)
                failure = found.find()
            shapes, points = len(found.judged), found.points
            if claim.on_paper:
                break
            if failure:
                failure = found.shrink(failure)
                wrong = judge.referee.at_counterexample(failure.instance, failure.point)
            else:
                wrong = judge.referee.over_search(found.tried)
        if wrong <= overruled:
            break
        overruled |= wrong
    warnings = [_OVERRULED.format(", ".join(sorted(overruled)))] if overruled else []
    report = Report("holds", claim.statement, shapes, points, claim.seed, warnings=warnings)
    report = replace(report, largest=found.largest)
    if failure:
        report = replace(report, verdict="refuted")
        return report, partial(_explained, report, found, failure, overruled)
    with float64_scope():
        report = _weighed(report, found)
    return report, lambda: report


def _weighed(report: Report, found: Search) -> Report:
    """The report of a search that found no counterexample."""
    judge = found.judge
    reason = judge.doubt() or _reason_to_doubt(found)
    if not reason:
        judge.conclude()
    warnings = [*report.warnings, *judge.warnings.values(), *([] if reason else _gaps(found))]
    verdict: Verdict = "inconclusive" if reason else "holds"
    return replace(report, verdict=verdict, method=judge.method, reason=reason, warnings=warnings)


def _explained(report: Report, found: Search, failure: Failure, overruled: set[str]) -> Report:
    with float64_scope(), left_to_xla(overruled):
        if found.claim.on_paper:  # a counterexample in code was shrunk before JAX saw it
            failure = found.shrink(failure)
        example = found.judge.counterexample(failure.instance, failure.point, failure.finding)
        report = replace(report, method=found.judge.method, counterexample=example)
        return replace(report, diagnosis=_diagnosis(found, failure))


def holds(claim: Claim) -> bool:
    """Whether `run` would say so. A failure is neither shrunk nor explained, so this is quick."""
    with float64_scope():
        search = Search(claim, _judge(claim), Sides())
        try:
            return not (search.find() or search.judge.doubt() or _reason_to_doubt(search))
        except (InvalidClaim, UsersError):
            return False


def run_chain(links: Sequence[Claim], statement: str) -> Report:
    """The first refuted link, else the first inconclusive one, else the weakest evidence."""
    sides, reports = Sides(), []
    for step, link in enumerate(links, 1):
        reports.append(replace(run(link, sides), step=step))
        if reports[-1].verdict == "refuted":
            return reports[-1]
        sides.keep_only(link.claimed)
    warnings = list(dict.fromkeys(warning for report in reports for warning in report.warnings))
    for report in reports:
        if report.verdict == "inconclusive":
            return replace(report, warnings=warnings)
    weakest = min(reports, key=lambda report: (report.method == "exact", report.points))
    shapes, points = min(r.shapes for r in reports), min(r.points for r in reports)
    largest = {name: min(r.largest[name] for r in reports) for name in weakest.largest}
    weakest = replace(weakest, largest=largest)
    return replace(
        weakest, statement=statement, step=None, warnings=warnings, shapes=shapes, points=points
    )


def _diagnosis(search: Search, failure: Failure) -> Diagnosis | None:
    if isinstance(search.judge, EstimatorJudge):
        return search.judge.diagnosis(failure.instance, failure.finding)
    if isinstance(search.judge, BoundJudge):
        return diagnose_bound(search, failure, holds)
    return diagnose(search, failure) if isinstance(search.judge, ValueJudge) else None


def _judge(claim: Claim) -> Judge:
    if claim.asymptotics:
        return AsymptoticJudge(claim)
    if claim.estimator:
        return EnumerationJudge(claim) if claim.estimator.exact else SamplingJudge(claim)
    if claim.order is not Order.EQUAL:
        return BoundJudge(claim)
    return ArgmaxJudge(claim) if claim.maximise else ValueJudge(claim)


def _require_room(search: Search) -> None:
    """Refuse sizes past the memory limit before any work is done on small ones."""
    largest = {name: high for name, (_, high) in search.claim.sizes.items()}
    if max(largest.values(), default=0) > 8 and search.claim.exists_at(largest):
        search.judge.prepare(search.instance(largest))


def _reason_to_doubt(search: Search) -> str | None:
    tried, ordinary = search.outcomes.total(), search.ordinary_outcomes
    if ordinary[Outcome.UNCONVERGED] > 0.05 * ordinary.total():
        instance, point, cause = search.unjudged[Outcome.UNCONVERGED]
        at = f", at {instance.describe(point)}" if point else ""
        return f"{cause}{at}. {remedy(Obstacle.UNCONVERGED, search.claim)}"
    fewest = search.judge.fewest_points
    few_shapes = 3 * len(search.judged) <= len(search.tried) - 1
    if search.exhausted:
        fewest = min(fewest, max(1, (tried - search.outcomes[Outcome.EXCLUDED]) // 2))
    open_points = ordinary[Outcome.UNDECIDED] > ordinary[Outcome.AGREES]
    # A random point is almost never on a kink, so there many differences were wrongly excused.
    open_points |= search.claim.on_paper and ordinary[Outcome.KINK] > ordinary.total() / 4
    if search.points >= fewest and not few_shapes and not open_points:
        return None
    judged = (
        f"only {search.points} of {count(tried, 'point')}, in {len(search.judged)} of "
        f"{count(len(search.tried), 'shape')}, could be judged"
    )
    if not search.unjudged:
        return f"{judged} within the budget of work. {remedy(Obstacle.TOO_LARGE, search.claim)}"
    outcome = max(search.unjudged, key=search.outcomes.__getitem__)
    return f"{judged}. {_advice(search, outcome)}"


def _advice(search: Search, outcome: Outcome) -> str:
    instance, point, cause = search.unjudged[outcome]
    wanted = search.claim.expected
    subject = wanted.f.name if isinstance(wanted, Derivative) else "A side"
    such = f"at most points, such as {instance.describe(point)}" if point else "here"
    match outcome:
        case Outcome.UNDEFINED:
            lacks = "has no value" if search.claim.on_paper else "is NaN or infinite"
            return f"{subject} {lacks} {such}. {remedy(Obstacle.UNDEFINED, search.claim)}"
        case Outcome.KINK:
            return f"{subject} has a kink or a tie {such}. {remedy(Obstacle.KINK, search.claim)}"
        case Outcome.EXCLUDED:
            return remedy(Obstacle.EXCLUDED, search.claim)
    cause = cause[:1].upper() + cause[1:] or "Rounding or overflow hides the answer"
    large = instance.entries > LARGE_ENTRIES and not search.claim.around_examples
    obstacle = Obstacle.TOO_LARGE if large else Obstacle.ROUNDING
    return f"{cause} {such}. {remedy(obstacle, search.claim)}"


def _gaps(search: Search) -> list[str]:
    """What a claim that holds has left unseen."""
    ordinary, gaps = search.ordinary_outcomes, []
    if (
        ordinary[Outcome.UNDEFINED] > ordinary.total() / 5
        and "undefined" not in search.judge.warnings
    ):
        instance, point, _ = search.unjudged[Outcome.UNDEFINED]
        gaps.append(
            f"there is no value to compare with on part of the domain, such as at "
            f"{instance.describe(point)}. Such points were passed over."
        )
    if (
        search.outcomes[Outcome.EXCLUDED] > search.outcomes.total() / 4
        and not search.claim.on_paper
    ):
        gaps.append(
            "the condition `where` rejects most points, so the search saw little of the domain"
        )
    return gaps
