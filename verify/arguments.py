"""Validate the arguments of a check, and turn the user's functions into formulas."""

from __future__ import annotations

import difflib
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from numbers import Integral, Number
from typing import Any

import jax
import numpy as np

from verify.claim import DEFAULT_SIZES, Example, Formula
from verify.domains import Domain, Labels
from verify.errors import InvalidClaim
from verify.render.values import describe_sizes
from verify.report import Report
from verify.shapes import Axis, Sizes, length, size_names

Inputs = Mapping[str, Any]  # each a domain, or a pytree of domains
SizeRanges = Mapping[str, int | tuple[int, int]]
Names = str | Sequence[str]


@dataclass(frozen=True)
class Layout:
    """The user's inputs, flattened to named leaves."""

    leaves: dict[str, Domain]
    trees: dict[str, Any]  # the structure of each input
    members: dict[str, tuple[str, ...]]  # the leaves of each input, constants included
    constants: dict[str, Any] = field(default_factory=dict)  # leaves that are passed as they are
    centre: Example | None = None  # the user's own point, if the domains lie around it

    @classmethod
    def of(cls, inputs: Inputs) -> Layout:
        if not isinstance(inputs, Mapping):
            raise InvalidClaim(
                f'inputs must be a dict of domains, such as {{"x": Real("N")}}, not {inputs!r:.60}.'
            )
        layout = cls({}, {}, {})
        for name, tree in inputs.items():
            found, layout.trees[name] = leaves_by_name(name, tree)
            for leaf, domain in found.items():
                if not isinstance(domain, Domain):
                    mend = _how_to_mend(name, domain)
                    raise InvalidClaim(f"inputs: {leaf} is {domain!r:.60}, not a domain. {mend}")
            if not found:
                raise InvalidClaim(f"inputs: {name} is {tree!r}, which holds no domain.")
            layout.leaves.update(found)
            layout.members[name] = tuple(found)
        return layout

    def rebuild(self, values: Sequence[Any], names: Iterable[str] | None = None) -> dict[str, Any]:
        """The inputs as the user's pytrees, from their leaves in order."""
        remaining = iter(values)

        def value(leaf: str) -> Any:
            if leaf in self.constants:
                return self.constants[leaf]
            return self.leaves[leaf].presented(next(remaining))

        return {
            name: jax.tree.unflatten(self.trees[name], map(value, self.members[name]))
            for name in names or self.trees
        }

    def matched(self, name: str, result: Any, author: str) -> Any:
        """A derivative in one input. JAX sorts a dict, so position alone could pair it wrongly."""
        members = self.members[name]
        if len(members) == 1:
            return result
        found, wanted = leaves_by_name(name, result)[0], self.leaves_of([name])
        if found.keys() >= set(wanted) and found.keys() <= set(members):
            return result if tuple(found) == wanted else [found[leaf] for leaf in wanted]
        if any('["' in leaf for leaf in (*wanted, *found)):
            paths = ", ".join(leaf.removeprefix(name) or "one array" for leaf in found)
            raise InvalidClaim(
                f"{author} must return a pytree like {name}, with the leaves "
                f"{', '.join(leaf.removeprefix(name) for leaf in wanted):.200}, but it returns "
                f"{paths:.200}."
            )
        return result

    def formula(
        self,
        function: Callable[..., Any],
        role: str,
        *,
        before: Sequence[str] = (),
        vector: Callable[[Sizes, Sequence[Any]], Any] | None = None,
    ) -> Formula:
        """`before` names leading arguments; `vector` builds a last one from a whole point."""
        order = self.order(function, role, before, vector is not None)
        lead, count = len(before), len(self.leaves)

        def call(sizes: Sizes, *values: Any) -> Any:
            inputs = self.rebuild(values[lead : lead + count])
            last = [vector(sizes, values)] if vector else []
            return function(*values[:lead], *(inputs[name] for name in order), *last)

        return Formula(name_of(function, role), call)

    def wrt(self, wrt: Names | None, *, continuous: bool = True) -> tuple[str, ...]:
        """The names of the inputs to differentiate in."""
        if not self.trees:
            raise InvalidClaim("inputs is empty, so there is nothing to differentiate in.")
        given = list(self.trees)[:1] if wrt is None else wrt
        names = tuple(given) if isinstance(given, list | tuple) else (given,)
        if not names or len(set(names)) < len(names):
            raise InvalidClaim(f"wrt={wrt!r} must name one or more inputs, each once.")
        for name in names:
            if name not in self.trees:
                raise InvalidClaim(f"wrt={name!r} is not an input. {choices(name, self.trees)}")
            leaves = self.leaves_of([name])
            discrete = [leaf for leaf in leaves if not self.leaves[leaf].continuous]
            if self.centre and len(discrete) == len(leaves) and (continuous or not leaves):
                raise InvalidClaim(
                    f"There is no derivative in {name}, which holds no finite floats. Give it as "
                    "floats, such as 2.0 for 2, or name another input with wrt=."
                )
            if continuous and discrete and not self.centre:
                raise InvalidClaim(
                    f"There is no derivative in {discrete[0]}, a discrete input of "
                    f"{self.leaves[discrete[0]]!r}. Name a continuous input with wrt=."
                )
        return names

    def leaves_of(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(leaf for name in names for leaf in self.members[name] if leaf in self.leaves)

    def ranges(self, sizes: SizeRanges | None) -> dict[str, tuple[int, int]]:
        names = (name for domain in self.leaves.values() for name in domain.size_names())
        ranges = dict.fromkeys(names, DEFAULT_SIZES)
        if not isinstance(sizes, Mapping | None):
            raise InvalidClaim(
                f'sizes must be a dict, such as {{"N": (2, 5)}}, but it is {sizes!r}.'
            )
        for name, given in (sizes or {}).items():
            if name not in ranges:
                raise InvalidClaim(f"sizes: no input has a size {name!r}. {choices(name, ranges)}")
            ranges[name] = _range(name, given)
        for leaf, domain in self.leaves.items():
            for axis in domain.axes():
                _make_room(leaf, axis, ranges)
        return ranges

    def example(self, given: Any, ranges: Mapping[str, tuple[int, int]]) -> Example:
        """A point from a dict of inputs, a report, or a report saved with `to_dict`."""
        given = given.to_dict() if isinstance(given, Report) else given
        sizes: Sizes = {name: low for name, (low, high) in ranges.items() if low == high}
        if isinstance(given, Mapping) and {"format", "verdict", "counterexample"} <= given.keys():
            if not given["counterexample"]:
                raise InvalidClaim("examples: this report has no counterexample to replay.")
            sizes, given = dict(given["counterexample"]["sizes"]), given["counterexample"]["inputs"]
        if not isinstance(given, Mapping):
            raise InvalidClaim(
                f"examples: each must be a dict of inputs or a report, not {given!r:.60}."
            )
        flat = dict(given)
        for name in self.trees.keys() & given.keys():
            try:
                parts = self.trees[name].flatten_up_to(flat.pop(name))
            except (TypeError, ValueError):
                leaves = ", ".join(self.members[name])
                raise InvalidClaim(f"examples: {name} must be a pytree of {leaves}.") from None
            flat.update(zip(self.members[name], parts, strict=True))
        values = {name: self._value(name, flat) for name in self.leaves}
        sizes = self._sizes_of(values, sizes, ranges)
        for name, domain in self.leaves.items():
            concrete = domain.at(sizes)
            if values[name].shape != concrete.shape or not concrete.contains(values[name]):
                raise InvalidClaim(
                    f"examples: the value of {name} is not in {domain!r} at {sizes}."
                )
            values[name] = np.asarray(concrete.coerce(values[name]), domain.dtype)
        for name in (name for name in flat if name not in values | self.constants):
            if not name.startswith(("tangent", "cotangent")):
                raise InvalidClaim(f"examples: {name!r} is not an input. {choices(name, values)}")
            vector = np.asarray(flat[name]).astype(complex)
            values[name] = vector if vector.imag.any() else vector.real
        return Example(sizes, values)

    def _value(self, name: str, flat: Mapping[str, Any]) -> np.ndarray:
        if name not in flat:
            raise InvalidClaim(f"examples: one gives no value for the input {name}.")
        try:
            return np.array(flat[name], np.result_type(self.leaves[name].dtype, float))
        except (TypeError, ValueError):
            raise InvalidClaim(
                f"examples: the value of {name} is not an array of numbers."
            ) from None

    def _sizes_of(
        self, values: Mapping[str, np.ndarray], known: Sizes, ranges: Mapping[str, tuple[int, int]]
    ) -> Sizes:
        sizes = dict(known)
        axes = [
            pair
            for name, domain in self.leaves.items()
            for pair in zip(domain.shape, values[name].shape, strict=False)
        ]
        sizes |= {axis: found for axis, found in axes if axis in ranges}
        for name, domain in self.leaves.items():
            if isinstance(domain, Labels) and domain.classes in ranges:
                least = max(int(values[name].max()) + 1, ranges[domain.classes][0])
                sizes.setdefault(domain.classes, least)
        for name in (name for name in ranges if name not in sizes):
            # It stands only inside arithmetic, as in "N+1".
            others = {other: sizes.get(other, ranges[other][0]) for other in ranges}
            fitting = (
                size
                for size in range(1, 2 + 2 * max(found for _, found in axes))
                if all(length(a, others | {name: size}) == n for a, n in axes if name in str(a))
            )
            sizes[name] = next(fitting, ranges[name][0])
        return {name: sizes[name] for name in ranges}

    def order(
        self,
        function: Callable[..., Any],
        role: str,
        before: Sequence[str] = (),
        vector: bool = False,
    ) -> list[str]:
        """The names of the inputs, in the order in which the function takes them."""
        if not callable(function):
            raise InvalidClaim(f"{role} must be a function, but it is {function!r:.60}.")
        names, expected = list(self.trees), [*before, *self.trees, *["vector"] * vector]
        try:
            signature = inspect.signature(function)
        except (TypeError, ValueError):
            return names
        try:
            signature.bind(*expected)
        except TypeError:
            raise InvalidClaim(
                f"{name_of(function, role)} takes the parameters {_plain(signature)}, but it is "
                f"called with {len(expected)} positional arguments: ({', '.join(expected)}). "
                "Give it one parameter for each."
            ) from None
        own = list(signature.parameters)[len(before) : len(before) + len(names)]
        return own if set(own) == set(names) else names


def leaves_by_name(
    name: str, tree: Any, is_leaf: Callable[[Any], bool] | None = None
) -> tuple[dict[str, Any], Any]:
    paths, structure = jax.tree.flatten_with_path(tree, is_leaf)
    names = [f"{name}{jax.tree_util.keystr(path)}".replace("'", '"') for path, _ in paths]
    return dict(zip(names, (leaf for _, leaf in paths), strict=True)), structure


def name_of(function: Callable[..., Any], role: str) -> str:
    name = getattr(function, "__name__", "")
    return name if name.isidentifier() else role


def checked_seed(seed: object) -> int:
    if not isinstance(seed, Integral):
        raise InvalidClaim(f"seed must be an integer, but it is {seed!r}.")
    return int(seed)


def _how_to_mend(name: str, given: Any) -> str:
    if isinstance(given, type) and issubclass(given, Domain):
        return f"Call it: {given.__name__}()."
    if isinstance(given, Number) or hasattr(given, "shape"):
        return f'Use one such as Real("N"), or pass it as at={{"{name}": ...}}.'
    return 'Use one such as Real("N").'


def _make_room(leaf: str, axis: Axis, ranges: dict[str, tuple[int, int]]) -> None:
    """Raise the least sizes until an axis such as "N-1" always has an entry."""
    names = list(dict.fromkeys(size_names(axis)))
    while True:
        corners = [
            dict(zip(names, ends, strict=True)) for ends in product(*(ranges[n] for n in names))
        ]
        short = [corner for corner in corners if length(axis, corner) < 1]
        if not short:
            return
        name = names[0]
        low, high = ranges[name]
        if len(names) > 1 or short[-1][name] == high:
            raise InvalidClaim(
                f"The axis {axis} of {leaf} would have no entries at {describe_sizes(short[-1])}. "
                'Narrow `sizes`, or write the shapes with sums, as in "M+K" and "M".'
            )
        ranges[name] = low + 1, high


def _range(name: str, given: Any) -> tuple[int, int]:
    ends = tuple(given) if isinstance(given, list | tuple) else (given, given)
    if len(ends) != 2 or not all(isinstance(end, Integral) for end in ends):
        raise InvalidClaim(
            f"sizes: {name} is {given!r}. Give an integer, or an inclusive range such as (2, 5)."
        )
    if ends[0] > ends[1]:
        raise InvalidClaim(f"sizes: the range {given!r} of {name} is empty. Write (low, high).")
    if ends[0] < 1:
        raise InvalidClaim(f"sizes: {name} is {given!r}, but sizes start at 1.")
    return int(ends[0]), int(ends[1])


def choices(name: object, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(str(name), list(known), 1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    return f"The choices are: {', '.join(known) or 'none'}.{guess}"


def _plain(signature: inspect.Signature) -> str:
    return f"({', '.join(signature.parameters)})"
