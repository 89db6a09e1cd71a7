"""Search the sizes and points of a claim for one at which it fails."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from verify.claim import Claim, Example, Point
from verify.engine import shrink
from verify.engine.advice import TROUBLE, require_repeatable, sizes_that_work
from verify.engine.findings import Finding, Judge, Outcome
from verify.engine.growth import Growth
from verify.engine.instance import Instance, Sides
from verify.engine.points import GENTLE_STYLES, ORDINARY, Style, point_key
from verify.engine.settle import Settlement
from verify.engine.shrink import Failure
from verify.engine.sizes import WANTED_SHAPES, choose_sizes, combinations, covering
from verify.engine.smallest import shrink_sizes
from verify.errors import InvalidClaim
from verify.evaluate.functions import UsersError
from verify.evaluate.notices import Endless, Unconverged
from verify.evaluate.protocols import Meter
from verify.evaluate.xla import float64_scope
from verify.report_data import BATCH, Selector, is_named
from verify.shapes import Sizes, without_spare_axes

_OVERDRAWN = 4  # times as many sizes are drawn, where an input has no values at some
_MOST_VISITS = 120  # beyond the first to each shape
_MOST_EXCLUDED = 100  # points, of 20 draws each, before the first that meets the conditions
_HEAD_START = 8e6  # of work, for a claim on paper
_MOST_UNCONVERGED = 6  # ordinary points
_LARGE_COMBINATIONS = 4  # of choices that get large shapes, or as many as show every value
_SPECIAL_AT_LARGE = tuple(style for style in GENTLE_STYLES if not style.ordinary)
_PLAIN_GAP = 100  # times the measured noise, for a difference at a large size to count
_PAST_FAILURE = 2  # how far a diagnosis may look beyond a large counterexample
_PASSED_OVER = (
    "a point that you gave could not be judged, and was passed over. It may lie on a kink, have "
    "no value, or fail `where`."
)


class Search:
    def __init__(self, claim: Claim, judge: Judge, sides: Sides) -> None:
        self.claim, self.judge, self.meter, self._sides = claim, judge, Meter(), sides
        self.outcomes: Counter[Outcome] = Counter()
        self.ordinary_outcomes: Counter[Outcome] = Counter()
        self.unjudged: dict[Outcome, tuple[Instance, Point, str]] = {}  # the first of each kind
        self.tried: list[Instance] = []
        self.judged: set[Instance] = set()
        self.exhausted = False  # whether the points tried are all there are
        self._instances: dict[tuple[int, ...], Instance] = {}
        self._seen: set[tuple[Instance, int]] = set()
        self._drawn = 0

    @property
    def points(self) -> int:
        return self.outcomes[Outcome.AGREES] + self.outcomes[Outcome.DIFFERS]

    @property
    def largest(self) -> dict[str, int]:
        """How far each of the user's sizes was judged."""
        if self.claim.on_paper or not self.judged:
            return {}
        names = (name for name in self.claim.sizes if is_named(name) or name == BATCH)
        return {name: max(instance.sizes[name] for instance in self.judged) for name in names}

    def instance(self, sizes: Sizes) -> Instance:
        sizes = without_spare_axes(sizes)
        key = tuple(sizes[name] for name in self.claim.sizes)
        if key not in self._instances:
            ordered = dict(zip(self.claim.sizes, key, strict=True))
            self._instances[key] = Instance(self.claim, ordered, self.meter, self._sides)
        return self._instances[key]

    def find(self) -> Failure | None:
        claim = self.claim
        try:
            failure = self._find_at_usual_sizes()
        except UsersError as error:
            if not claim.on_paper and (advice := sizes_that_work(claim, self.instance)):
                error.args[0].add_note(advice)
            raise
        # A sample or an optimum at large sizes costs too much, and proves too little.
        if claim.on_paper or claim.estimator or claim.maximise:
            return failure
        if not failure and claim.growing and self.points and not self.judge.doubt():
            failure = self._find_at_large_sizes()
        if failure:
            self._require_repeatable(failure.instance)
        return failure

    def _require_repeatable(self, failing: Instance) -> None:
        """Draws of a few entries may well coincide, so a larger shape is looked at too."""
        tops = {name: high for name, (_, high) in self.claim.sizes.items()}
        roomy = {
            name: tops[name] if name in self.claim.growing else n
            for name, n in failing.sizes.items()
        }
        instance = failing
        if sum(roomy.values()) > sum(failing.sizes.values()) and self.claim.exists_at(roomy):
            with suppress(*TROUBLE):
                instance = self.instance(roomy)
        require_repeatable(self.claim, [instance])

    def _find_at_large_sizes(self) -> Failure | None:
        """Only a difference matters here. What cannot be judged at large sizes casts no doubt."""
        claim, usual = self.claim, self.judge
        values = [high for name, (_, high) in claim.sizes.items() if isinstance(name, Selector)]
        self.judge = usual.fork()
        for picks in combinations(claim.sizes, claim.seed)[: max([_LARGE_COMBINATIONS, *values])]:
            growth, limit = Growth(claim, self.instance, picks), self.meter.work + usual.budget / 2
            for instance in growth.instances():
                try:
                    if failure := self._try_large(instance):
                        return failure
                except UsersError as error:
                    growth.record(error, instance.sizes)
                except InvalidClaim:  # past a limit that holds only for the sizes asked for
                    continue
                if self.meter.work > limit:
                    break
            if growth.error:
                usual.warnings.setdefault("large", growth.error)
        self.judge = usual
        return None

    def _try_large(self, instance: Instance) -> Failure | None:
        rng = instance.rng(8)
        special = _SPECIAL_AT_LARGE[len(self.tried) % len(_SPECIAL_AT_LARGE)]
        # One draw of a mask, a key or a label may miss the entry at fault.
        discrete = not all(domain.continuous for domain in instance.domains)
        for style in (ORDINARY, special, ORDINARY, ORDINARY) if discrete else (ORDINARY, special):
            point = self._draw(instance, style, rng)
            if (instance, point_key(point)) in self._seen:
                continue
            self._seen.add((instance, point_key(point)))
            finding = self._finding(instance, point, style.ordinary)
            if finding.outcome is Outcome.DIFFERS and _is_marginal(finding):
                continue
            if finding.outcome in (Outcome.AGREES, Outcome.DIFFERS):
                self.outcomes[finding.outcome] += 1
                if instance not in self.judged:
                    self.tried.append(instance)
                    self.judged.add(instance)
            if finding.outcome is Outcome.DIFFERS:
                return Failure(instance, point, finding)
        return None

    def _find_at_usual_sizes(self) -> Failure | None:
        for instance, point, ordinary in self._candidates():
            if (instance, point_key(point)) in self._seen:
                continue
            self._seen.add((instance, point_key(point)))
            self.meter.most = self._affordable()
            finding = self._finding(instance, point, ordinary)
            self.meter.most = math.inf
            self.outcomes[finding.outcome] += 1
            self.ordinary_outcomes[finding.outcome] += ordinary
            if finding.outcome in (Outcome.AGREES, Outcome.DIFFERS):
                self.judged.add(instance)
            else:
                self.unjudged.setdefault(finding.outcome, (instance, point, finding.cause))
            if finding.outcome is Outcome.DIFFERS:
                return Failure(instance, point, finding)
            if self.claim.on_paper and (self._diverges() or self.meter.work > self._affordable()):
                break
        return None

    def _affordable(self) -> float:
        """A note has many links, so one that is too slow ever to hold is given up early."""
        judge = self.judge
        pace = judge.overdraft * judge.budget / judge.fewest_points
        return _HEAD_START + pace * self.points if self.claim.on_paper else math.inf

    def _diverges(self) -> bool:
        """The claim can then no longer hold, and each such point is dear."""
        failed = self.ordinary_outcomes[Outcome.UNCONVERGED]
        return failed >= max(_MOST_UNCONVERGED, self.ordinary_outcomes.total() / 4)

    def shrink(self, failure: Failure) -> Failure:
        if self.claim.around_examples:
            small = self.judge.shrinks_values and not self.claim.maximise
            return shrink.shrink_values(failure, self.recheck) if small else failure
        failures = {failure.instance: failure}

        def fails(sizes: Sizes) -> bool:
            with float64_scope():  # Hypothesis may call from another thread
                if not self.claim.exists_at(sizes):
                    return False
                # Code may refuse a size that the search never asked of it.
                with suppress(UsersError):
                    instance = self.instance(sizes)
                    for point in self._smaller_points(instance, list(failures.values())[-1]):
                        finding = self.recheck(instance, point)
                        if finding.outcome is Outcome.DIFFERS:
                            failures[instance] = Failure(instance, point, finding)
                            return True
            return False

        if self.judge.shrinks_sizes:
            smallest = shrink_sizes(self.claim.sizes, failure.instance.sizes, fails)
            failure = failures[self.instance(smallest)]
        self._centre_on(failure.instance.sizes)
        return shrink.shrink_values(failure, self.recheck) if self.judge.shrinks_values else failure

    def _centre_on(self, sizes: Sizes) -> None:
        """A diagnosis keeps the counterexample's choices and batch axes, and covers its sizes."""
        ranges = dict(self.claim.sizes)
        for name, size in sizes.items():
            if isinstance(name, Selector) or name == BATCH:
                ranges[name] = size, size
            elif name in self.claim.growing and size > ranges[name][1]:
                ranges[name] = ranges[name][0], size + _PAST_FAILURE
        if ranges != self.claim.sizes:
            self.claim = replace(self.claim, sizes=ranges)

    def recheck(self, instance: Instance, point: Point) -> Finding:
        """Judge a point without counting it."""
        return self._finding(instance, point, None)

    def _finding(self, instance: Instance, point: Point, ordinary: bool | None) -> Finding:
        if not instance.allows(point):
            return Finding(Outcome.EXCLUDED)
        try:
            if ordinary is None:
                return self.judge.still_fails(instance, point)
            return self.judge.judge(instance, point, ordinary=ordinary)
        except Unconverged as trouble:
            return Finding(Outcome.UNCONVERGED, str(trouble))
        except Endless as trouble:
            return Finding(Outcome.UNDECIDED, str(trouble))

    def _smaller_points(self, instance: Instance, failure: Failure) -> Iterator[Point]:
        rng, styles = instance.rng(6), self.judge.styles(instance)
        limit = self.meter.work + self.judge.budget / 10
        yield instance.draw(ORDINARY, rng)
        yield from shrink.crops(failure, instance)
        for style in styles:
            if self.meter.work > limit:
                return
            yield instance.draw(style, rng)

    def _candidates(self) -> Iterator[tuple[Instance, Point, bool]]:
        claim, judge = self.claim, self.judge
        for example in claim.examples:
            instance = self.instance(example.sizes)
            judged = self.points
            point = self._given(instance, example, instance.rng(7))
            repeated = (instance, point_key(point)) in self._seen
            yield instance, point, claim.around_examples
            if self.points == judged and not repeated:
                judge.warnings.setdefault("given", _PASSED_OVER)
        most = WANTED_SHAPES // 2 if claim.slow_to_trace else WANTED_SHAPES
        plan = self._sizes(most)
        judge.pace(self.instance(plan[0]))
        share = judge.budget / len(plan)
        for sizes in (*plan, *filter(claim.exists_at, covering(claim.sizes, claim.seed))):
            if (instance := self.instance(sizes)) not in self.tried:
                yield from self._visit(instance, 0, share)
        # Shapes where nothing could be judged do not count, so others take their place.
        if len(self.judged) < len(self.tried):
            for sizes in self._sizes(2 * most)[len(plan) :]:
                wanted = 0 < len(self.judged) < most and self.meter.work < judge.budget
                if wanted and self.instance(sizes) not in self.tried:
                    yield from self._visit(self.instance(sizes), 0, share)
        useful = [instance for instance in self.tried if instance in self.judged] or self.tried
        barren = 0
        for visit in range(1, _MOST_VISITS):
            enough = judge.wanted_points if self.meter.work < judge.budget else judge.fewest_points
            if self.points >= enough or self.meter.work > judge.overdraft * judge.budget:
                break
            if not self.points and self._hopeless():
                break
            before = len(self._seen)
            yield from self._visit(useful[-(visit % len(useful))], visit, share / 8)
            barren = barren + 1 if len(self._seen) == before else 0
            if barren >= 3 * len(useful):
                self.exhausted = True
                break
        if not claim.around_examples and self.points:
            yield from ((*found, False) for found in judge.further_points(useful))

    def _sizes(self, wanted: int) -> list[Sizes]:
        claim = self.claim
        found = choose_sizes(claim.sizes, wanted, claim.seed)
        if not all(map(claim.exists_at, found)):
            more = choose_sizes(claim.sizes, _OVERDRAWN * wanted, claim.seed)
            found = list(filter(claim.exists_at, more))[:wanted]
        if not found:
            raise InvalidClaim("no array has the stated properties at any of these sizes")
        return found

    def _hopeless(self) -> bool:
        tried = self.outcomes.total() - self.outcomes[Outcome.EXCLUDED]
        if not tried and self.outcomes[Outcome.EXCLUDED] >= _MOST_EXCLUDED:
            return True
        return tried >= self.judge.wanted_points or self.meter.work > self.judge.budget

    def _visit(
        self, instance: Instance, visit: int, work: float
    ) -> Iterator[tuple[Instance, Point, bool]]:
        if not visit:
            self.tried.append(instance)
        rng, styles = instance.rng(8, visit), self.judge.styles(instance)
        limit, excluded = self.meter.work + work, self.outcomes[Outcome.EXCLUDED]
        for count in range(self.judge.points_a_visit):
            is_barred = self.claim.on_paper and self.outcomes[Outcome.EXCLUDED] - excluded == count
            if count >= 2 and (is_barred or self.meter.work > limit):
                return
            if count == 0 or self.claim.around_examples:
                style = ORDINARY
            else:
                self._drawn += 1
                style = styles[self._drawn % len(styles)]
            yield instance, self._draw(instance, style, rng), style.ordinary

    def _draw(self, instance: Instance, style: Style, rng: np.random.Generator) -> Point:
        for _ in range(20):
            point = instance.draw(style, rng)
            if instance.allows(point):
                break
        return point

    def _given(self, instance: Instance, example: Example, rng: np.random.Generator) -> Point:
        drawn = instance.named(instance.draw(ORDINARY, rng))
        return tuple(example.values.get(name, value) for name, value in drawn.items())


def _is_marginal(finding: Finding) -> bool:
    """Whether a gap is barely above measured noise, which long sums make easy to underrate."""
    found = finding.evidence
    if not isinstance(found, Settlement) or found.exact or found.cause != "value":
        return False
    gaps = (abs(gap) for gap in found.gaps()[found.wrong])
    return not any(gap.mid() > _PLAIN_GAP * gap.rad() for gap in gaps)
