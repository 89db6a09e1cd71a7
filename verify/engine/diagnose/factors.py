"""A wrong sign, or a factor too many or too few: of a number, of sizes or of inputs."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain, combinations
from typing import Any

import numpy as np

from verify.claim import Derivative
from verify.domains import Labels
from verify.engine.diagnose import words
from verify.engine.diagnose.evidence import Evidence
from verify.engine.diagnose.probe import Sample, placed
from verify.engine.diagnose.words import Clause, Product
from verify.shapes import Sizes

Quantity = Callable[[Sample], Any]
_MOST_PAIRS = 1600

_ENTRYWISE: dict[str, Callable[[np.ndarray], Any]] = {
    "{}": lambda x: x,
    "{}^2": np.square,
    "sqrt({})": np.sqrt,
    "exp({})": np.exp,
    "1 - {}": lambda x: 1 - x,
    "ln({})": np.log,
    "|{}|": np.abs,
}
_OF_ARRAYS: dict[str, Callable[[np.ndarray], Any]] = {
    "sum({})": np.sum,
    "||{}||": lambda x: np.linalg.norm(x.ravel()),
    "||{}||^2": lambda x: np.sum(np.abs(x) ** 2),
    "det({})": lambda x: np.linalg.det(x) if x.ndim == 2 and len(x) == x.shape[1] else np.nan,
}


@dataclass(frozen=True)
class Monomial:
    negative: bool
    number: Product
    sizes: Product
    inputs: Product
    value: Quantity

    @property
    def magnitude(self) -> Product:
        return self.number * self.sizes * self.inputs

    def __str__(self) -> str:
        return ("-" if self.negative else "") + str(self.magnitude)


def _have_ratio(evidence: Evidence) -> bool:
    """Not if a side is mere rounding, which is any multiple of the other that one likes."""
    return any(
        (np.fmin(np.abs(s.expected), np.abs(s.claimed)) > 1e4 * s.slack)[s.plainly_differs].any()
        for s in evidence.telling
    )


def named_factor(evidence: Evidence) -> Clause | None:
    if not _have_ratio(evidence):
        return None
    found = monomial(evidence, lambda s: s.claimed, lambda s: s.expected)
    if found is None:
        return _plain_number(evidence)
    kinds = (("sign",) if found.negative else ()) + (("scale",) if found.magnitude else ())
    parts = ["has the wrong sign"] if found.negative else []
    parts += [by_how_much(evidence, found)] if found.magnitude else []
    return Clause(kinds, " and ".join(parts))


def by_how_much(evidence: Evidence, ratio: Monomial) -> str:
    factor = ratio.magnitude
    if ratio.inputs:
        if ratio.inputs.above:
            return f"has an extra factor of {factor}{_change_of_variable(evidence, factor)}"
        return f"lacks a factor of {factor.inverse}{_change_of_variable(evidence, factor)}"
    sizes = np.abs([ratio.value(sample) for sample in evidence.samples])
    if ((sizes >= 1).all() and factor.above) or (
        ratio.sizes.above and not ratio.sizes.below and not factor.below
    ):
        return f"is too large by a factor of {factor}"
    if (sizes <= 1).all() and factor.below:
        return f"is too small by a factor of {factor.inverse}"
    if not factor.above:
        return f"lacks a factor of {factor.inverse}"
    return f"has an extra factor of {factor}"


def _change_of_variable(evidence: Evidence, factor: Product) -> str:
    wanted = evidence.probe.claim.expected
    if not isinstance(wanted, Derivative) or wanted.kind == "hessian":
        return ""
    for name in wanted.wrt:
        if factor == Product((name,)):
            return f", as the derivative in log({name}) would"
        if factor == Product((), (f"exp({name})",)):
            return f", as the derivative in exp({name}) would"
    return ""


def _plain_number(evidence: Evidence) -> Clause | None:
    ratio = _ratio(evidence.telling[0], evidence.telling[0].claimed, evidence.telling[0].expected)
    if not ratio or not evidence.confirms(lambda s: s.fits(s.claimed, ratio * s.expected, ratio)):
        return None
    if isinstance(ratio, complex):
        return Clause(("scale",), f"has an extra factor of {np.round(ratio, 6) + 0:.6g}")
    size, way = max(abs(ratio), 1 / abs(ratio)), "large" if abs(ratio) > 1 else "small"
    text = f"is too {way} by a factor of {size:.6g}"
    if size < 1.001:
        if ratio < 0:
            return None  # so faint a factor cannot be measured beside so large a gap
        text = f"is too {way} by a constant fraction, {size - 1:.2g} of its value"
    if ratio < 0:
        return Clause(("sign", "scale"), f"has the wrong sign and {text}")
    return Clause(("scale",), text)


def unnamed_factor(evidence: Evidence) -> Clause | None:
    """Entries share a factor that we cannot spell. It takes several entries to show that."""
    if not _have_ratio(evidence):
        return None
    rank = len(evidence.axes or ())
    for axis in (None, *(range(rank) if rank > 1 else ())):
        over = tuple(a for a in range(rank) if a != axis) if axis is not None else None
        ratio = partial(_shared_ratio, over=over)
        shown = sum((s.plainly_differs.sum(over) > 1).any() and _varies(s) for s in evidence.fresh)
        if shown < 2 or not evidence.confirms(
            lambda s, ratio=ratio: s.fits(s.claimed, ratio(s) * s.expected, ratio(s))  # type: ignore[misc]
        ):
            continue
        if any((ratio(s) == 0)[s.differs].any() for s in evidence.samples):
            return None
        names = [words.input_name(evidence, i) for i in evidence.depends_on(ratio)]
        claim = evidence.probe.claim
        where = "in every entry"
        if axis is not None:
            index = words.free_index(claim, axis)
            where = (
                f"for each {index}" if index else f"in each {words.slice_noun(claim, axis, rank)}"
            )
        on = words.listed(names) or "the sizes alone"
        return Clause(("scale",), f"is off by one factor {where}, which depends on {on}")
    return None


def _varies(sample: Sample) -> bool:
    sizes = np.abs(sample.expected[sample.plainly_differs])
    return bool(sizes.max() > 1.01 * sizes.min())


def _shared_ratio(sample: Sample, over: tuple[int, ...] | None) -> np.ndarray:
    expected, claimed = (np.where(sample.known, v, 0) for v in (sample.expected, sample.claimed))
    weight = np.sum(np.abs(expected) ** 2, over, keepdims=True)
    ratio = np.sum(claimed * expected.conj(), over, keepdims=True) / weight
    return np.broadcast_to(np.where(weight > 0, ratio, 1), expected.shape)


def monomial(evidence: Evidence, target: Quantity, base: Quantity) -> Monomial | None:
    """A product m of a number, sizes and inputs such that target = m base at every sample."""
    if not evidence.enough:
        return None
    for inputs, of_inputs in _input_factors(evidence):
        ratios: dict[tuple[int, ...], tuple[Sizes, float]] = {}
        for sample in evidence.telling:
            wanted, scaled = target(sample), base(sample) * of_inputs(sample)
            if sample is evidence.survey[0] and ratios and not np.isfinite(scaled).all():
                continue
            ratio = _ratio(sample, wanted, scaled)
            if not isinstance(ratio, float) or not ratio:
                break
            sizes = sample.instance.sizes
            ratio = ratios.setdefault(tuple(sizes.values()), (sizes, ratio))[1]
            error = np.abs(wanted - ratio * scaled)[sample.plainly_differs]
            if not (error <= 1e-3 * np.abs(wanted)[sample.plainly_differs]).all():
                break
        else:
            for found in _with_sizes(list(ratios.values()), inputs, of_inputs):
                if evidence.confirms(partial(_explains, found, target, base)):
                    return found
    return None


def _explains(found: Monomial, target: Quantity, base: Quantity, sample: Sample) -> bool:
    # Dividing by a factor that is zero here is a different matter from the one at hand.
    factor = np.broadcast_to(found.value(sample), sample.gap.shape)
    sample = sample.within(~np.isinf(factor))
    return sample.fits(target(sample), factor * base(sample), factor)


def _with_sizes(
    ratios: list[tuple[Sizes, float]], inputs: Product, of_inputs: Quantity
) -> Iterator[Monomial]:
    for spelled, of_sizes in _size_factors(ratios[0][0]):
        numbers = [np.float64(ratio) / of_sizes(sizes) for sizes, ratio in ratios]
        if not all(abs(number - numbers[0]) < 1e-4 * abs(numbers[0]) for number in numbers):
            continue
        for number, text in words.simple_numbers(abs(numbers[0])):
            signed = math.copysign(number, numbers[0])
            value = partial(_value, signed, of_sizes, of_inputs)
            yield Monomial(signed < 0, text, spelled, inputs, value)


def _value(number: float, of_sizes: Callable[[Sizes], Any], of_inputs: Quantity, at: Sample) -> Any:
    return number * of_sizes(at.instance.sizes) * of_inputs(at)


def _ratio(sample: Sample, target: np.ndarray, base: Any) -> float | complex | None:
    """At the entry that rounding disturbs least."""
    clarity = np.where(sample.plainly_differs, np.abs(sample.gap) / sample.slack, 0)
    best = np.unravel_index(clarity.argmax(), clarity.shape)
    ratio = complex(np.asarray(target)[best] / np.broadcast_to(base, clarity.shape)[best])
    if not np.isfinite(ratio):
        return None
    return ratio.real if abs(ratio.imag) <= 1e-9 * abs(ratio) else ratio


def _size_factors(sizes: Sizes) -> Iterator[tuple[Product, Callable[[Sizes], Any]]]:
    plain = {name: lambda s, n=name: s[n] for name in sizes}
    shifted: dict[str, Any] = {}
    rare: dict[str, Any] = {}
    for name in sizes:
        shifted[f"{name} - 1"] = lambda s, n=name: s[n] - 1
        shifted[f"{name} + 1"] = lambda s, n=name: s[n] + 1
        rare[f"sqrt({name})"] = lambda s, n=name: math.sqrt(s[n])
        rare[f"{name}^2"] = lambda s, n=name: s[n] ** 2
    for a, b in combinations(sizes, 2):
        rare[f"min({a}, {b})"] = lambda s, a=a, b=b: min(s[a], s[b])
        rare[f"max({a}, {b})"] = lambda s, a=a, b=b: max(s[a], s[b])
    return _products(plain | shifted | rare, plain | shifted | rare)


def _input_factors(evidence: Evidence) -> Iterator[tuple[Product, Quantity]]:
    plain: dict[Any, Quantity] = {}
    others: dict[Any, Quantity] = {}
    instance, rank = evidence.instances[0], len(evidence.axes or ())
    for i, (name, domain) in enumerate(zip(instance.names, instance.domains, strict=True)):
        if isinstance(domain, Labels):
            continue
        placements = list(evidence.placements(i))
        for axes in placements:
            kept = [axis for axis in axes if axis is not None]
            shown = name if kept == sorted(kept) else f"{name}^T"
            if len(placements) > 1 and len(kept) < rank:
                shown += words.lying_along(evidence.probe.claim, kept, rank)
            for form, function in _ENTRYWISE.items():
                (plain if form == "{}" else others)[form.format(shown), axes] = (
                    lambda s, i=i, a=axes, f=function: f(placed(s.point[i], a, rank))  # type: ignore[misc]
                )
        for form, function in _OF_ARRAYS.items() if domain.shape else ():
            others[form.format(name), ()] = lambda s, i=i, f=function: f(s.point[i])  # type: ignore[misc]
    return _products(plain | others, plain)


def _products(
    singles: Mapping[Any, Callable[[Any], Any]], paired: Mapping[Any, Callable[[Any], Any]]
) -> Iterator[tuple[Product, Callable[[Any], Any]]]:
    """No factor, one, and then two, each above or below the line."""

    def powers(factors: Mapping[Any, Any]) -> list[tuple[Any, Product, Any, int]]:
        return [
            (key, Product((name,)) if power > 0 else Product((), (name,)), function, power)
            for key, function in factors.items()
            for name in [key if isinstance(key, str) else key[0]]
            for power in (1, -1)
        ]

    def value(chosen: Any, at: Any) -> Any:
        return math.prod((np.asarray(f(at)) * 1.0) ** power for _, _, f, power in chosen)

    pairs = [pair for pair in combinations(powers(paired), 2) if pair[0][0] != pair[1][0]]
    for chosen in chain([()], ((one,) for one in powers(singles)), pairs[:_MOST_PAIRS]):
        spelled = math.prod((factor[1] for factor in chosen), start=Product())
        yield spelled, partial(value, chosen)
