"""The judge of claims that two values are equal: screen, settle what is left, and audit."""

from __future__ import annotations

import math
import statistics
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import numpy as np

from verify.claim import Claim, Derivative, Point
from verify.engine.advice import random_function
from verify.engine.bands import near_boundaries
from verify.engine.directions import UNPLACED, Sweep
from verify.engine.findings import AGREES, Finding, Judge, Outcome
from verify.engine.hidden import at_constants, in_narrow_features, ties
from verify.engine.instance import Instance
from verify.engine.points import GENTLE_STYLES, STYLES, Style
from verify.engine.reading import MOST_EXACT_WORK, exact_work
from verify.engine.screen import Screening, agrees_by_differences, screen, shaken
from verify.engine.settle import Entry, Settlement, Settler
from verify.errors import InvalidClaim
from verify.evaluate.arithmetic import Floats, unit_roundoff
from verify.evaluate.balls import has_zero, to_floats
from verify.evaluate.derivatives import DerivativeSide
from verify.evaluate.notices import Unconverged
from verify.evaluate.program import Step
from verify.evaluate.sides import FormulaSide
from verify.report_data import Counterexample

_SETTLED_ENTRIES = 4  # of a derivative at one point, since each costs runs of f
_AUDITED_ENTRIES = 12
_AUDITED_SHAPES = 2
_AUDITED_TIES = 6
_MANY_ENTRIES = 100  # of a derivative, past which a few random ones say too little
_LARGE_POINT = 2000  # entries of the user's own point, past which it gets only a few neighbours
_LARGE_BUDGET = 2e6  # of work, where even the smallest sizes are large
_QUADRATURE_BUDGET = 2.5e6  # 300 points on a line, and about 60 on a plane
_MOST_SHOWN = 2000  # entries of a counterexample that are all settled
_SECOND_OPINIONS = 6  # on points that agree within a rounding error that swamps them


class ValueJudge(Judge):
    def __init__(self, claim: Claim) -> None:
        super().__init__(claim)
        self._scales: list[float] = []
        self._typical = 0.0
        self._audits: Counter[Instance] = Counter()
        self._ties: set[frozenset[Step]] = set()  # those audited
        self._screened = False  # whether floats alone could settle some ordinary point
        self._second_opinions = 0
        self._roughness: set[tuple[float, str]] = set()  # the noisier function at each of the sizes
        self._settles_everything = self._saw_nonzero = self._checked_functions = False
        self._unplaced = self._swept = self._paced = False
        entries = sum(math.prod(d.shape) for d in claim.inputs.values() if claim.around_examples)
        self._large = entries > _LARGE_POINT
        if self._large:
            self.wanted_points, self.fewest_points, self.points_a_visit = 3, 2, 2
            self.budget, self.shrinks_values = 1e9, False

    def styles(self, instance: Instance) -> tuple[Style, ...]:
        return GENTLE_STYLES if _integrates(instance) else STYLES

    def pace(self, smallest: Instance) -> None:
        if not self.claim.around_examples and smallest.large:
            smallest.require_time()
            self._paced = True
            self.budget, self.wanted_points = _LARGE_BUDGET, 2 * self.fewest_points
        elif not self.claim.around_examples and _integrates(smallest):
            self.budget, self.overdraft = _QUADRATURE_BUDGET, 16

    def judge(self, instance: Instance, point: Point, *, ordinary: bool = False) -> Finding:
        if not instance.same_shape:
            return Finding(Outcome.DIFFERS, "shape")
        if not self._checked_functions:
            self._check_functions(instance, point)
        self.referee.see(instance, point)
        seen = self.screen(instance, point)
        self._saw_nonzero |= seen.scale > 0 and bool(np.any(seen.claimed))
        if ordinary and seen.expected is not None and not (seen.suspicion > 0).all():
            self._observe(float(np.abs(seen.expected[seen.suspicion == 0]).max()))
        audit = self._wants_audit(instance, ordinary, len(seen.claimed))
        many = _AUDITED_ENTRIES if self._large else _MANY_ENTRIES
        if isinstance(instance.expected, DerivativeSide) and len(seen.claimed) > many:
            trusted = seen.expected is not None and not self._settles_everything
            if self._large or not trusted:
                finding = self._sweep(instance, point, seen, trusted, ordinary)
                if self._large or finding.outcome is Outcome.DIFFERS:
                    return finding
        if not (audit or ordinary or (seen.suspicion > 1).any()):
            audit = self._meets_new_tie(instance, point)
        if not audit and self._screen_suffices(instance, seen):
            finding = AGREES
            self._screened |= ordinary
        elif not audit and self._differences_suffice(instance, point, seen):
            finding = AGREES
        elif not (audit or ordinary) and self._too_dear_to_settle(instance, seen):
            finding = Finding(Outcome.UNDECIDED)
        else:
            finding = self._settle(instance, point, seen, audit, ordinary)
        if ordinary and finding.outcome is Outcome.AGREES:
            self._compare_off_domain(instance, point)
            if (seen.suspicion > 1).any():
                self.referee.see_overruled(instance, point)
        return finding

    def still_fails(self, instance: Instance, point: Point) -> Finding:
        if not instance.same_shape:
            return Finding(Outcome.DIFFERS, "shape")
        seen = self.screen(instance, point)
        if not self._settles_everything and not (seen.suspicion > 1).any():
            return AGREES
        found = self.settler(instance).settle(point, self._entries(instance, point, seen, False))
        return Finding(found.outcome, found.cause, found)

    def further_points(self, instances: list[Instance]) -> Iterator[tuple[Instance, Point]]:
        second = instances[min(1, len(instances) - 1)]
        yield from ((second, point) for point in near_boundaries(second))
        if self.styles(second) is not STYLES:
            return
        for instance in instances[:2]:
            limit = instance.meter.work + self.budget / 10
            for point in chain(in_narrow_features(instance), at_constants(instance)):
                if instance.meter.work > limit:
                    break
                yield instance, point

    def screen(self, instance: Instance, point: Point) -> Screening:
        return screen(instance, point)

    def settler(self, instance: Instance) -> Settler:
        return Settler(instance, self._typical)

    def doubt(self) -> str | None:
        if self._unplaced:
            return f"{UNPLACED}. Check it on smaller arrays, where each entry can be settled."
        if not self._roughness or min(self._roughness)[0] < 1e-4 or self._screened:
            return None
        return f"{self._lost_digits()}. Write it with jax.numpy, so that it can be run exactly."

    def conclude(self) -> None:
        if self._roughness and max(self._roughness)[0] > 1e-9:
            self.warnings["rough"] = f"{self._lost_digits()}, so a smaller mistake would not show"
        if isinstance(self.claim.expected, Derivative) and not self._saw_nonzero:
            self.warnings["zero"] = (
                "the check saw only zero gradients, which says little. "
                f"Does {self.claim.expected.f.name} depend on {', '.join(self.claim.expected.wrt)}?"
            )

    def counterexample(self, instance: Instance, point: Point, finding: Finding) -> Counterexample:
        inputs, sizes = instance.named(point), dict(instance.sizes)
        written = instance.floats(instance.as_written, point)[0]
        assert written is not None
        if finding.cause == "shape":
            return self._shape_counterexample(instance, point, written)
        found: Settlement = finding.evidence
        self.method = "exact" if found.exact else "measured noise"
        seen, every = self.screen(instance, point), np.arange(len(written))
        cheap = exact_work(instance.expected, len(every)) < MOST_EXACT_WORK
        if len(every) <= 64 or (cheap and len(every) <= _MOST_SHOWN):
            whole = self.settler(instance).compare(point, every, found.level)
            found = (
                whole if (whole.outcome, whole.cause) == (Outcome.DIFFERS, found.cause) else found
            )
        rounded = np.full(len(every), np.nan) if seen.expected is None else seen.expected
        expected = _patched(rounded, found.entries, found.expected.values)
        claimed = _patched(written, found.entries, found.claimed.values)
        differs = (seen.suspicion > 1e3) & (seen.expected is not None)
        differs[found.entries] = [
            s not in (Entry.SAME, Entry.OPEN, Entry.NEITHER) for s in found.states
        ]
        remarks = []
        if instance.claimed is not instance.as_written:
            claimed = written
            remarks.append("Both are compared along the domain, where the expected one lies.")
        if any(block.dtype.kind in "biu" for block in instance.as_written.blocks):
            remarks.append(
                f"{self.claim.claimed.name} returns dtype {instance.as_written.blocks[0].dtype}."
            )
        if found.cause == "value" and (expected == claimed)[differs].all():
            gap = found.gaps()[found.wrong][0]
            remarks.append(f"They differ by {gap.str(3, radius=False)}, which floats cannot show.")
        wanted, given, marks = (instance.shaped(flat) for flat in (expected, claimed, differs))
        return Counterexample(sizes, inputs, wanted, given, marks, " ".join(remarks) or None)

    def _shape_counterexample(
        self, instance: Instance, point: Point, written: np.ndarray
    ) -> Counterexample:
        expected = instance.floats(instance.expected, point)[0]
        if expected is None:
            every = np.arange(sum(block.size for block in instance.expected.blocks))
            expected = instance.expected.quotient(point, Floats(instance.meter), 1e-8, every)
        pairs = zip(instance.expected.blocks, instance.as_written.blocks, strict=True)
        wanted, given = next((a, b) for a, b in pairs if a.shape != b.shape)
        return Counterexample(
            dict(instance.sizes),
            instance.named(point),
            instance.shaped(expected),
            instance.shaped(written, instance.as_written.blocks),
            remark=f"The shapes differ: {wanted.shape} is expected, and {given.shape} is claimed.",
        )

    def _sweep(
        self, instance: Instance, point: Point, seen: Screening, trusted: bool, ordinary: bool
    ) -> Finding:
        sweep = Sweep(instance, point, seen, self.settler(instance))
        first = not self._swept
        self._swept = True
        finding = sweep.against_autodiff() if seen.expected is not None else AGREES
        if not trusted and finding.outcome is not Outcome.DIFFERS:
            finding = sweep.along_directions(by_leaf=first or not self._large)
            if sweep.blur > 0.01 and ordinary:
                self.warnings["blur"] = (
                    f"with so many entries, a mistake in just one would not show unless it were "
                    f"over {sweep.blur:.0%} of a typical entry"
                )
        elif first and finding.outcome is Outcome.AGREES:
            audit = sweep.along_directions(by_leaf=False)
            finding = audit if audit.outcome is Outcome.DIFFERS else finding
        self._unplaced |= finding.cause == UNPLACED and ordinary
        self._screened |= trusted
        if not sweep.exact:
            self.method = "measured noise"
            sides = (instance.expected, instance.claimed)
            self._roughness.add(max((side.roughness or 0, side.name) for side in sides))
        return finding

    def _observe(self, scale: float) -> None:
        if scale > 0 and len(self._scales) < 32:
            self._scales.append(scale)
            self._typical = statistics.median_low(self._scales)

    def _wants_audit(self, instance: Instance, ordinary: bool, entries: int) -> bool:
        """An ordinary point and the special one after it, at the first and smallest sizes."""
        if not entries:
            return False
        if self._settles_everything:
            return True
        if instance not in self._audits and (len(self._audits) >= _AUDITED_SHAPES or not ordinary):
            return False
        self._audits[instance] += 1
        if self._audits[instance] == 1 and instance.expected.order:
            # Where someone attached a derivative rule, autodiff and the claim may share a mistake.
            plain = instance.expected.plain
            own_rule = plain is not None and plain.has_own_rule
            self._settles_everything = own_rule or self.claim.distrust_autodiff
        return self._audits[instance] <= 2

    def _meets_new_tie(self, instance: Instance, point: Point) -> bool:
        """Kinks can cancel, and then autodiff and the claim may share a wrong convention."""
        side = instance.expected
        if instance not in self._audits or not side.order or len(self._ties) >= _AUDITED_TIES:
            return False
        program = side.of_point
        if program is None or not (program.branches and side.blocks[0].size):
            return False
        before, tied = len(self._ties), ties(instance, program, point)
        if tied:
            self._ties.add(tied)
        return len(self._ties) > before

    def _too_dear_to_settle(self, instance: Instance, seen: Screening) -> bool:
        """Large arrays often overflow. Only a few such points are settled, but every plain gap."""
        plain_gap = ((seen.suspicion > 1) & np.isfinite(seen.suspicion)).any()
        return self._paced and instance.meter.work > self.budget / 4 and not plain_gap

    def _screen_suffices(self, instance: Instance, seen: Screening) -> bool:
        if not seen.suspicion.any():
            return True
        if (seen.suspicion > 1).any():
            return False
        noise = seen.noise[seen.suspicion > 0].max()
        if noise <= 1e-9 * seen.scale:
            return True
        programs = [side.fast for side in (instance.expected, instance.as_written) if side.fast]
        narrow = any(unit_roundoff(program) > 1e-8 for program in programs)
        if noise > (1e-4 if narrow else 1e-9) * (max(seen.scale, self._typical) or 1):
            return False
        self._second_opinions += 1
        return self._second_opinions > _SECOND_OPINIONS

    def _differences_suffice(self, instance: Instance, point: Point, seen: Screening) -> bool:
        if seen.expected is not None or instance.expected.order != 1 or not self._roughness:
            return False
        entries = self._entries(instance, point, seen, False)
        with suppress(Unconverged):  # a step may leave the region where an integral exists
            return agrees_by_differences(instance, point, seen.claimed, entries, self._typical)
        return False

    def _entries(
        self, instance: Instance, point: Point, seen: Screening, audit: bool
    ) -> np.ndarray:
        """Which entries to settle: the most suspect first, and among equals a random few."""
        count = len(seen.claimed)
        if not isinstance(instance.expected, DerivativeSide) or instance.expected.kind == "jvp":
            most = 512
        else:
            most = _AUDITED_ENTRIES if audit or seen.expected is None else _SETTLED_ENTRIES
        shuffled = instance.rng(5, int(instance.meter.work)).permutation(count)
        ranked = shuffled[np.argsort(-seen.suspicion[shuffled], kind="stable")][:most]
        suspects = ranked[seen.suspicion[ranked] > 0]
        return np.sort(ranked if audit or not suspects.size else suspects)

    def _settle(
        self, instance: Instance, point: Point, seen: Screening, audit: bool, ordinary: bool
    ) -> Finding:
        found = self.settler(instance).settle(point, self._entries(instance, point, seen, audit))
        if found.outcome in (Outcome.AGREES, Outcome.DIFFERS) and not found.exact:
            self.method = "measured noise"
            sides = (instance.expected, instance.claimed)
            self._roughness.add(max((side.roughness or 0, side.name) for side in sides))
        if found.outcome is Outcome.DIFFERS:
            self._settles_everything |= not (seen.suspicion > 1).any()
        if found.outcome is Outcome.AGREES:
            if ordinary and seen.suspicion.all():  # the screen took no measure of this point
                self._observe(float(max(found.expected.sizes(), default=0)))
            self._warn_of_floats(instance, point, seen, found)
        elif found.outcome is Outcome.UNDEFINED and found.cause and not instance.on_edge(point):
            side = instance.claimed if found.cause == "claimed" else instance.expected
            self.warnings.setdefault(
                "undefined",
                f"{side.name} has no value at {instance.describe(point)}, where the other side "
                "has one. Such points were passed over.",
            )
        elif found.outcome is Outcome.UNDECIDED and not found.exact:
            if not np.isfinite(seen.claimed).all() and found.expected.exact:
                self._warn(
                    instance, point, "overflow", f"{instance.claimed.name} overflows in float64"
                )
            if audit and not seen.suspicion.any():
                return AGREES
        return Finding(found.outcome, found.cause, found)

    def _warn_of_floats(
        self, instance: Instance, point: Point, seen: Screening, found: Settlement
    ) -> None:
        """The sides agree as real numbers, so any gap in floats is a finding about the code."""
        truth = to_floats(found.expected.values)
        if self.claim.on_paper or not found.expected.exact or not np.isfinite(truth).all():
            return
        size = max(np.abs(truth).max(), np.abs(seen.claimed[seen.suspicion == 0]).max(initial=0))
        size = size if size > max(1e-300, 1e6 * found.expected.step) else self._typical or np.inf
        for side, values in ((instance.claimed, seen.claimed), (instance.expected, seen.expected)):
            if (
                values is None
                or (error := np.abs(values[found.entries] - truth).max()) <= 1e-3 * size
            ):
                continue
            if isinstance(side, FormulaSide) or side is instance.claimed:
                fault = "loses its digits" if np.isfinite(error) else "overflows or gives NaN"
                self._warn(instance, point, fault, f"{side.name} is right, but {fault} in float64")
            elif not np.isfinite(error):
                self._warn(instance, point, "nan", f"autodiff of {side.name} is NaN or infinite")
            else:
                run = instance.floats(side, point)[1]
                again = [shaken(instance, side, point, run, salt) for salt in (1, 2, 3)]
                noise = np.abs(np.array(again) - values)[:, found.entries].max()
                if error > 1e3 * noise:
                    self._warn(instance, point, "wrong", f"autodiff of {side.name} is wrong")

    def _lost_digits(self) -> str:
        noise, name = max(self._roughness)
        return f"{name} cannot be traced and keeps only about {-math.log10(noise):.0f} digits"

    def _warn(self, instance: Instance, point: Point, topic: str, sentence: str) -> None:
        if topic not in self.warnings:
            self.warnings[topic] = f"{sentence} at {instance.describe(point)}"

    def _compare_off_domain(self, instance: Instance, point: Point) -> None:
        if instance.claimed is instance.as_written or "domain" in self.warnings:
            return
        if len(self._scales) > 8:
            return
        free = instance.expected.value(point, Floats(instance.meter))
        written = instance.floats(instance.as_written, point)[0]
        if free is not None and np.abs(free - written).max() > 1e-6 * np.abs(free).max():
            self.warnings["domain"] = (
                f"{self.claim.claimed.name} is right only along the constrained domain. With the "
                "entries varying freely, as in jax.grad, the derivative is different."
            )

    def _check_functions(self, instance: Instance, point: Point) -> None:
        """Once: each function must give the same value twice, and in full precision."""
        self._checked_functions = True
        if self.claim.on_paper:
            return
        wanted = self.claim.expected
        for formula, count in (
            (self.claim.claimed, None),
            (wanted.f if isinstance(wanted, Derivative) else wanted, len(instance.inputs)),
        ):
            samples = [sample[:count] for sample in instance.samples]
            first, second = (FormulaSide(formula, instance.sizes, samples) for _ in range(2))
            runs = [side.value(samples[0], Floats(instance.meter)) for side in (first, second)]
            if not np.allclose(runs[0], runs[1], rtol=1e-9, atol=0, equal_nan=True):
                raise InvalidClaim(random_function(formula.name))
            for block in first.blocks:
                if block.dtype.kind in "fV" and block.dtype.itemsize < 8:
                    self.warnings["dtype"] = (
                        f"{formula.name} returns dtype {block.dtype} for float64 inputs, "
                        "so its result keeps fewer digits than it could"
                    )


def _patched(rounded: np.ndarray, entries: np.ndarray, balls: np.ndarray) -> np.ndarray:
    """Float values, with settled ones in their places and a quotient's leftovers cleared."""
    settled = to_floats(balls)
    values = rounded.astype(np.result_type(rounded, settled))
    vanishing = np.array([ball.is_finite() and has_zero(ball) for ball in balls])
    vanishing |= (rounded[entries] == 0) & (np.abs(settled) < 1e-25)
    values[entries] = np.where(vanishing, 0, settled)
    return values


def _integrates(instance: Instance) -> bool:
    programs = [side.fast for side in (instance.expected, instance.as_written) if side.fast]
    return any(step.name == "pure_callback" for p in programs for step in p.all_steps())
