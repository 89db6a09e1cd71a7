"""Right under a condition that the domain does not impose: A symmetric, rows that sum to one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np

from verify.claim import Point
from verify.domains import Binary, Labels
from verify.engine.diagnose import words
from verify.engine.diagnose.evidence import WIDE, Evidence
from verify.engine.diagnose.probe import member, with_input
from verify.engine.diagnose.words import Clause
from verify.engine.instance import Instance
from verify.engine.points import ORDINARY, STYLES

Impose = Callable[[Point], np.ndarray]
Condition = tuple[str, int, Impose]  # in words; the input that it changes; its new value


def right_if_structured(evidence: Evidence) -> Clause | None:
    found = _first_met(evidence, _structures(evidence))
    symmetric = found is not None and found.endswith("symmetric")
    kinds = ("some-inputs", "transpose") if symmetric else ("some-inputs",)
    return Clause(kinds, f"is right when {found}, but not in general") if found else None


def right_at_a_value(evidence: Evidence) -> Clause | None:
    found = _first_met(evidence, _values(evidence))
    return Clause(("some-inputs",), f"is right when {found}, but not in general") if found else None


def _first_met(evidence: Evidence, conditions: Iterator[Condition]) -> str | None:
    if evidence.probe.local or not evidence.enough:
        return None
    return next((text for text, *change in conditions if _suffices(evidence, *change)), None)  # type: ignore[arg-type]


def _suffices(evidence: Evidence, position: int, impose: Impose) -> bool:
    probe = evidence.probe

    def imposed(instance: Instance, point: Point) -> Point | None:
        value = member(instance.domains[position], impose(point))
        return None if value is None else with_input(point, position, value)

    styles = (ORDINARY, *WIDE) if probe.styles(evidence.instances[0]) is STYLES else (ORDINARY,)
    trials = [(s.instance, s.point) for s in evidence.spread]
    shown = 0
    for turn in range(len(trials) + 12):
        if turn < len(trials):
            instance, point = trials[turn]
        else:
            instance = trials[turn % len(trials)][0]
            point = probe.draw(instance, styles[turn % len(styles)])
        changed = imposed(instance, point)
        if changed is None:
            return False  # the domain leaves little or no room for the condition
        sample = probe.sample(instance, changed)
        if not sample:
            continue
        if sample.wrong or (turn < len(trials) and not sample.known.all()):
            return False
        # A condition that makes both sides vanish explains nothing.
        shown += bool(sample.agrees_on_something.any())
    return shown >= 8


def _structures(evidence: Evidence) -> Iterator[Condition]:
    for i, domain in enumerate(evidence.instances[0].domains):
        name, axes = words.input_name(evidence, i), evidence.input_axes(i)
        forms: dict[str, Callable[[np.ndarray], np.ndarray]] = {}
        if isinstance(domain, Labels):
            continue
        if domain.dtype is np.complex128:
            forms[f"{name} is real"] = lambda x: x.real + 0j
        if len(axes) >= 2 and axes[-1] == axes[-2] and domain.continuous:
            forms[f"{name} is symmetric"] = lambda x: (x + x.mT) / 2
            forms[f"{name} is orthogonal"] = lambda x: np.linalg.qr(x)[0]
            forms[f"{name} is diagonal"] = lambda x: x * np.eye(x.shape[-1])
        whole = name if len(axes) == 1 else f"each row of {name}"
        if axes and isinstance(domain, Binary):
            forms[f"{whole} sums to one"] = lambda x: np.eye(x.shape[-1])[x.argmax(-1)]
        elif axes and domain.continuous:
            forms[f"{whole} sums to one"] = lambda x: x / x.sum(-1, keepdims=True)
            forms[f"{whole} sums to zero"] = lambda x: x - x.mean(-1, keepdims=True)
            forms[f"{whole} has length one"] = lambda x: x / np.linalg.norm(x, 2, -1, keepdims=True)
            if len(axes) == 2:
                forms[f"each column of {name} sums to one"] = lambda x: x / x.sum(0)
                forms[f"each column of {name} sums to zero"] = lambda x: x - x.mean(0)
        for text, form in forms.items():
            yield text, i, lambda point, i=i, form=form: form(point[i])  # type: ignore[misc]


def _values(evidence: Evidence) -> Iterator[Condition]:
    domains = evidence.instances[0].domains
    for i, domain in enumerate(domains):
        name = words.input_name(evidence, i)
        if domain.continuous:
            yield f"{name} is positive", i, lambda point, i=i: np.abs(point[i])  # type: ignore[misc]
            if len(domains) > 1 and domain.contains(np.zeros(domain.shape)):
                yield f"{name} is 0 or 1", i, lambda point, i=i: 1.0 * (point[i].real > 0)  # type: ignore[misc]
    for i, domain in enumerate(domains) if len(domains) > 1 else ():
        name = words.input_name(evidence, i)
        # The variable of a derivative is not a setting that its author could have had in mind.
        varies = name in getattr(evidence.probe.claim.expected, "wrt", ())
        # An array of zeros hides nearly any mistake.
        settings = (1,) if domain.shape else (1, 0)
        for value in settings if not (varies or isinstance(domain, Labels)) else ():
            yield f"{name} is {value}", i, lambda p, i=i, v=value: np.full_like(p[i], v)  # type: ignore[misc]
    for i, j in combinations(range(min(len(evidence.probe.claim.inputs), 8)), 2):
        if all(instance.domains[i] == instance.domains[j] for instance in evidence.instances):
            names = (words.input_name(evidence, k) for k in (i, j))
            yield " equals ".join(names), j, lambda point, i=i: point[i]  # type: ignore[misc]
