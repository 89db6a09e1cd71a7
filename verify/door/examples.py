"""Points that the user gives as `examples`, and counterexamples in the form that replays."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import jax
import numpy as np

from verify.arguments import Layout, choices
from verify.claim import Example
from verify.domains import Choice, Key, Labels
from verify.errors import InvalidClaim
from verify.render.values import describe_sizes
from verify.report import Report
from verify.report_data import BATCH, Selector, is_named, saved_choice
from verify.shapes import Sizes, is_batched, length, spelled_out

Ranges = Mapping[str, tuple[int, int]]


def example_of(given: Any, layout: Layout, ranges: Ranges) -> Example:
    """A point from a dict of inputs, a report, or a report saved with `to_dict`."""
    given = given.to_dict() if isinstance(given, Report) else given
    sizes: Sizes = {name: low for name, (low, high) in ranges.items() if low == high}
    if isinstance(given, Mapping) and {"format", "verdict", "counterexample"} <= given.keys():
        if not (saved := given["counterexample"]):
            raise InvalidClaim("examples: this report has no counterexample to replay.")
        sizes, given = dict(saved["sizes"]), {**saved["inputs"], **saved.get("choices", {})}
    if not isinstance(given, Mapping):
        raise InvalidClaim(
            f"examples: each must be a dict of inputs or a report, not {given!r:.60}."
        )
    flat = dict(given)
    for name in layout.trees.keys() & given.keys():
        try:
            parts = layout.trees[name].flatten_up_to(flat.pop(name))
        except (TypeError, ValueError):
            leaves = ", ".join(layout.members[name])
            raise InvalidClaim(f"examples: {name} must be a pytree of {leaves}.") from None
        flat.update(zip(layout.members[name], parts, strict=True))
    values = {name: _value(layout, name, flat) for name in layout.leaves}
    picks: Sizes = {selector: _position(selector, flat) for selector in layout.selectors}
    sizes = _sizes_of(layout, values, {**sizes, **picks}, ranges)
    for name, domain in layout.leaves.items():
        concrete = domain.at(sizes)
        if values[name].shape != concrete.shape or not concrete.contains(values[name]):
            at = f" at {describe_sizes(sizes)}" if sizes else ""
            raise InvalidClaim(f"examples: the value of {name} is not in {domain!r}{at}.")
        values[name] = np.asarray(concrete.coerce(values[name]), domain.dtype)
    for name in (name for name in flat if name not in values | layout.constants):
        if not name.startswith(("tangent", "cotangent")):
            raise InvalidClaim(f"examples: {name!r} is not an input. {choices(name, values)}")
        vector = np.asarray(flat[name]).astype(complex)
        values[name] = vector if vector.imag.any() else vector.real
    return Example(sizes, values)


def in_users_terms(report: Report) -> Report:
    """The report with the counterexample's choices as values, and only sizes that can be given."""
    example = report.counterexample
    if example is None:
        return report
    sizes = {name: size for name, size in example.sizes.items() if is_named(name) or name == BATCH}
    picked = {n.leaf: n.picked(example.sizes) for n in example.sizes if isinstance(n, Selector)}
    return replace(report, counterexample=replace(example, sizes=sizes, choices=picked))


def _value(layout: Layout, name: str, flat: Mapping[str, Any]) -> np.ndarray:
    if name not in flat:
        raise InvalidClaim(f"examples: one gives no value for the input {name}.")
    value, domain = flat[name], layout.leaves[name]
    if isinstance(domain, Key) and isinstance(value, jax.Array) and value.dtype.itemsize != 4:
        value = _seed(name, value)
    try:
        return np.array(value, np.result_type(domain.dtype, float))
    except (TypeError, ValueError):
        raise InvalidClaim(f"examples: the value of {name} is not an array of numbers.") from None


def _seed(name: str, key: jax.Array) -> Any:
    if not jax.dtypes.issubdtype(key.dtype, jax.dtypes.prng_key):
        return key
    *high, low = np.asarray(jax.random.key_data(key)).ravel()
    if any(high):
        raise InvalidClaim(f"examples: give {name} as jax.random.key(seed), or as the seed itself.")
    return low


def _position(selector: Selector, flat: Mapping[str, Any]) -> int:
    if selector.leaf not in flat:
        raise InvalidClaim(f"examples: one gives no value for the input {selector.leaf}.")
    given = flat[selector.leaf]
    for position, value in enumerate(selector.values, 1):
        if value is given or repr(saved_choice(value)) == repr(saved_choice(given)):
            return position
    raise InvalidClaim(
        f"examples: the value of {selector.leaf} is not in {Choice(*selector.values)!r:.200}."
    )


def _sizes_of(
    layout: Layout, values: Mapping[str, np.ndarray], known: Sizes, ranges: Ranges
) -> Sizes:
    sizes = dict(known)
    for name, domain in layout.leaves.items():
        if is_batched(domain.shape):
            sizes[BATCH] = max(values[name].ndim - len(domain.shape) + 1, 0)
            if sizes[BATCH] > ranges[BATCH][1]:
                raise InvalidClaim(
                    f"examples: {name} has {sizes[BATCH]} batch axes. Allow as many, with "
                    f'sizes={{"{BATCH}": ({ranges[BATCH][0]}, {sizes[BATCH]})}}.'
                )
    axes = [
        pair
        for name, domain in layout.leaves.items()
        for pair in zip(
            spelled_out(domain.shape, sizes.get(BATCH, 0)), values[name].shape, strict=False
        )
    ]
    sizes |= {axis: found for axis, found in axes if isinstance(axis, str) and axis in ranges}
    for name, domain in layout.leaves.items():
        if isinstance(domain, Labels) and domain.classes in ranges:
            least = max(int(values[name].max()) + 1, ranges[domain.classes][0])
            sizes.setdefault(domain.classes, least)
    for name in (name for name in ranges if name not in sizes and is_named(name)):
        # It stands only inside arithmetic, as in "N+1".
        others = {other: sizes.get(other, ranges[other][0]) for other in ranges}
        fitting = (
            size
            for size in range(1, 2 + 2 * max(found for _, found in axes))
            if all(length(a, others | {name: size}) == n for a, n in axes if name in str(a))
        )
        sizes[name] = next(fitting, ranges[name][0])
    return {name: sizes.get(name, low) for name, (low, _) in ranges.items()}
