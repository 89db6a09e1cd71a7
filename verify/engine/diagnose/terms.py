"""A mistake in one part of a formula, found by changing one operand of one step as it runs.

Values alone cannot tell a missing term from an extra one. The side that holds the term can.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from verify.engine.diagnose import words
from verify.engine.diagnose.evidence import Evidence
from verify.engine.diagnose.factors import by_how_much, monomial
from verify.engine.diagnose.probe import Probe, Sample, with_input
from verify.engine.diagnose.words import Clause
from verify.evaluate.arithmetic import Floats
from verify.evaluate.program import Step, is_real
from verify.evaluate.protocols import Meter
from verify.evaluate.sides import Side

_SUMS = ("add", "add_any", "sub")
_PRODUCTS = ("mul", "div", "dot_general")
_MOST_SITES = 60


@dataclass(frozen=True)
class Edit:
    claimed: bool  # which side it is made in
    steps: tuple[str, ...]
    change: Callable[[np.ndarray], np.ndarray]


Site = tuple[int, int]  # which of the edit's steps, and which operand


class _Edited(Floats):
    def __init__(self, meter: Meter, step: Step, operand: int, edit: Edit) -> None:
        super().__init__(meter)
        self._step, self._operand, self._change = step, operand, edit.change

    def apply(self, step: Step, operands: list[Any]) -> Any:
        if step is self._step:
            old = np.asarray(operands[self._operand])
            operands[self._operand] = np.asarray(self._change(old), old.dtype)
        return super().apply(step, operands)


class _Editor:
    def __init__(self, probe: Probe, edit: Edit) -> None:
        self._probe, self.edit = probe, edit
        self.site: Site | None = None  # the last that worked, and so the first to try

    def sites(self, sample: Sample) -> list[Site]:
        count = min(len(self._steps(sample)), _MOST_SITES)
        every = [(i, operand) for i in range(count) for operand in (1, 0)]
        return sorted(every, key=lambda site: site != self.site)

    def value(self, sample: Sample, site: Site) -> np.ndarray | None:
        step = self._steps(sample)[site[0]]
        arithmetic = _Edited(sample.instance.meter, step, site[1], self.edit)
        value = self._probe.run(sample.instance, self._side(sample), sample.point, arithmetic)
        # An edit that only steers around a wrong branch mends nothing.
        plain = sample.instance.floats(self._side(sample), sample.point)[1]
        return value if all(map(np.array_equal, plain.decisions, arithmetic.decisions)) else None

    def mends(self, sample: Sample) -> bool:
        """Each shape has a program of its own, so the site may have to be found again."""
        if not sample.wrong and self.site not in self.sites(sample):
            return True
        target = sample.expected if self.edit.claimed else sample.claimed
        for site in self.sites(sample):
            if sample.fits(self.value(sample, site), target, 10):
                self.site = site if sample.tells else self.site
                return True
        return False

    def _side(self, sample: Sample) -> Side:
        return sample.instance.claimed if self.edit.claimed else sample.instance.expected

    def _steps(self, sample: Sample) -> list[Step]:
        program = self._side(sample).fast
        if program is None or not (self.edit.claimed or self._probe.trusts_autodiff):
            return []
        steps = (s for s in program.all_steps() if s.name in self.edit.steps)
        # From the end, where the terms that the author sees are put together.
        return [s for s in steps if len(s.inputs) == 2 and is_real(s.dtypes[0])][::-1]


def _found(evidence: Evidence, steps: tuple[str, ...], change: Any, *, claimed: bool) -> bool:
    return evidence.confirms(_Editor(evidence.probe, Edit(claimed, steps, change)).mends)


def wrong_term(evidence: Evidence) -> Clause | None:
    if _found(evidence, _SUMS, np.zeros_like, claimed=True):
        return _term(evidence, "extra-term", "has an extra term", lambda s: -s.gap)
    # Never on the expected side: autodiff writes 2 w as w + w, and w - w is a missing term.
    if _found(evidence, _SUMS, np.negative, claimed=True):
        return Clause(("sign",), f"has the wrong sign on one term{_difference(evidence)}")
    # Before a missing term, for the same reason.
    if scaled := _scaled_term(evidence):
        return scaled
    if evidence.confirms(lambda s: s.fits(s.expected, 0 * s.gap)):
        return Clause(("extra-term",), "should be zero everywhere")
    if _found(evidence, (*_SUMS, "mul"), np.zeros_like, claimed=False):
        return _term(evidence, "missing-term", "lacks a term", lambda s: s.gap)
    return None


def wrong_operand(evidence: Evidence) -> Clause | None:
    def transposed(x: np.ndarray) -> np.ndarray:
        return x.mT if x.ndim >= 2 and x.shape[-1] == x.shape[-2] else x

    point, steps = evidence.telling[0].point, (*_PRODUCTS, *_SUMS)
    square = any(
        len(axes) >= 2 and axes[-1] == axes[-2]
        for axes in (evidence.axes or [], *map(evidence.input_axes, range(len(point))))
    )
    if square and _found(evidence, steps, transposed, claimed=True):
        return Clause(("transpose",), "needs one of the matrices in it transposed")
    if any(map(np.iscomplexobj, point)) and _found(evidence, steps, np.conj, claimed=True):
        return Clause(("other",), "needs one of its parts conjugated")
    if _found(evidence, ("mul",), np.negative, claimed=True):
        return Clause(("sign",), f"has one wrong sign inside it{_difference(evidence)}")
    if _found(evidence, ("mul", "div"), np.ones_like, claimed=True):
        return Clause(("scale",), "has a factor too many in one of its products")
    if _found(evidence, ("mul", "div"), np.ones_like, claimed=False):
        return Clause(("scale",), "lacks a factor in one of its products")
    return None


def loose_term(evidence: Evidence) -> Clause | None:
    """Neither formula shows the term, but the difference is simple."""
    if term := monomial(evidence, lambda s: s.gap, lambda s: 1.0):
        return Clause(("missing-term",), f"lacks a term equal to {term}")
    return None


def ignored_input(evidence: Evidence) -> Clause | None:
    """One side changes with an input, and the other does not."""
    wanted = evidence.depends_on(lambda sample: sample.expected)
    given = evidence.depends_on(lambda sample: sample.claimed)
    for extra, lonely in ((False, set(wanted) - set(given)), (True, set(given) - set(wanted))):
        if not lonely:
            continue
        names = words.listed([words.input_name(evidence, i) for i in sorted(lonely)])
        apart = lonely.issuperset(evidence.depends_on(lambda sample: sample.gap))
        if apart or all(_is_affine(evidence, i) for i in lonely):
            if extra:
                return Clause(("extra-term",), f"has an extra term in {names}, which plays no part")
            return Clause(("missing-term",), f"lacks a term in {names}, which it ignores")
        text = (
            f"depends on {names}, and should not" if extra else f"ignores {names}, and should not"
        )
        return Clause(("other",), text)
    return None


def _is_affine(evidence: Evidence, position: int) -> bool:
    """Whether an input enters the gap as a term of its own."""
    probe = evidence.probe
    for sample in evidence.spread:
        far = probe.redrawn(sample.instance, sample.point, position)
        if far[position].dtype.kind == "i":
            return False
        halfway = with_input(far, position, (far[position] + sample.point[position]) / 2)
        end, middle = (probe.sample(sample.instance, point) for point in (far, halfway))
        if not (end and middle and sample.fits(end.gap + sample.gap, 2 * middle.gap, 100)):
            return False
    return True


def _term(evidence: Evidence, kind: str, text: str, value: Callable[[Sample], Any]) -> Clause:
    if term := monomial(evidence, value, lambda s: 1.0):
        return Clause((kind,), f"{text} equal to {term}")
    return Clause((kind,), text + _difference(evidence))


def _difference(evidence: Evidence) -> str:
    positions = evidence.depends_on(lambda sample: sample.gap)
    names = words.listed([words.input_name(evidence, i) for i in positions])
    if len(positions) == len(evidence.survey[0].point):
        return f" (the difference depends on {names})" if len(positions) > 1 else ""
    return f" (the difference depends only on {names or 'the sizes'})"


def _scaled_term(evidence: Evidence) -> Clause | None:
    """One term of the claimed side is a multiple of what it should be."""
    for site, own in islice(_parallel_terms(evidence), 6):
        pairs = {}
        for sample in evidence.samples:
            if (term := own(sample, site)) is not None:
                pairs[sample] = replace(sample, claimed=term, expected=term + sample.gap)
        if any(sample.wrong and sample not in pairs for sample in evidence.samples):
            continue
        survey, fresh = (
            [pairs[s] for s in group if s in pairs] for group in (evidence.survey, evidence.fresh)
        )
        alone = Evidence(evidence.probe, survey, fresh)
        if ratio := monomial(alone, lambda s: s.claimed, lambda s: s.expected):
            kinds = ("sign",) * ratio.negative + ("scale",)
            sign = "has the wrong sign and " if ratio.negative else ""
            return Clause(kinds, f"has one term that {sign}{by_how_much(alone, ratio)}")
    for factor, way in ((0.5, "large"), (2.0, "small")):
        if _found(evidence, _SUMS, partial(np.multiply, factor), claimed=True):
            return Clause(("scale",), f"has one term that is too {way} by a factor of 2")
    return None


def _parallel_terms(evidence: Evidence) -> Iterator[tuple[Site, Callable[..., np.ndarray | None]]]:
    """Each term of the claimed side that is in proportion to the gap, with its contribution."""
    editor = _Editor(evidence.probe, Edit(True, _SUMS, np.zeros_like))

    def contribution(sample: Sample, site: Site) -> np.ndarray | None:
        without = editor.value(sample, site) if site in editor.sites(sample) else None
        return None if without is None else np.asarray(sample.claimed - without)

    first = evidence.telling[0]
    for site in editor.sites(first):
        if (term := contribution(first, site)) is not None:
            ratios = (first.gap / term)[first.plainly_differs]
            if np.isfinite(ratios).all() and np.allclose(ratios, ratios[0], 1e-4, 0):
                yield site, contribution
