"""A check at the user's own point and around it."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from numbers import Number
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from verify.arguments import Inputs, Layout, choices, leaves_by_name
from verify.claim import Example
from verify.domains import Complex, Domain, Key, Labels, Real, Symmetric
from verify.door.near import Fixed, Near, Pattern, pattern_of
from verify.errors import InvalidClaim
from verify.report import Report
from verify.shapes import spelled_out


class Centre:
    """The arrays given as `at`, with the domains declared for any of them."""

    def __init__(self, at: Any, inputs: Inputs | None) -> None:
        if not isinstance(at, Mapping) or not at or not all(isinstance(k, str) for k in at):
            raise InvalidClaim(
                f'at must be a dict of values by name, such as {{"x": x}}, not {at!r:.60}.'
            )
        self._values: dict[str, np.ndarray] = {}
        self._bare = Layout({}, {}, {})
        for name, tree in at.items():
            found, self._bare.trees[name] = leaves_by_name(name, tree, _is_list_of_numbers)
            self._bare.members[name] = tuple(found)
            for leaf, value in found.items():
                if (array := _array(value)) is None:
                    self._bare.constants[leaf] = value
                else:
                    self._values[leaf] = array
        self._declared: dict[str, Domain] = {}
        declared = Layout.of({} if inputs is None else inputs)
        for leaf, domain in declared.leaves.items():
            if not (isinstance(domain, Key) and leaf in self._bare.members):
                self._declare(leaf, domain)
        for name in (name for name in declared.trees if not declared.leaves_of([name])):
            if name in at:
                raise InvalidClaim(f"{name} has a value in both `at` and `inputs`. Keep one.")
            self._bare.trees[name], self._bare.members[name] = (
                declared.trees[name],
                declared.members[name],
            )
            self._bare.constants.update({n: declared.constants[n] for n in declared.members[name]})

    @property
    def names(self) -> Layout:
        """A layout that is good for finding out what `wrt` names."""
        return self._layout((), {}, False, False)

    def check(
        self, varied: Iterable[str], run: Callable[[Layout], Report], *, maximises: bool = False
    ) -> Report:
        """Move every array freely. If that fails, see whether the claim needs their patterns."""
        leaves = [leaf for name in varied for leaf in self._bare.members[name]]
        layout = self._layout(leaves, {}, False, maximises)
        free = run(layout)
        if free.verdict == "holds":
            return free
        patterns = self._patterns(leaves, maximises)
        if not patterns:
            return _located(free, layout)
        layout = self._layout(leaves, patterns, False, maximises)
        kept = run(layout)
        if kept.verdict == "holds":
            if free.verdict == "inconclusive":
                return _warned(kept, f"it could be judged only while {_staying(patterns)}")
            return _warned(kept, f"it is right only while {_staying(patterns)}")
        curved = {leaf: p for leaf, p in patterns.items() if p.domain and leaf in leaves}
        if kept.verdict == "refuted" and curved:
            along = run(self._layout(leaves, patterns, True, maximises))
            if along.verdict != "refuted":
                return self._along(along, curved)
        return _located(kept, layout)

    def _along(self, report: Report, curved: Mapping[str, Pattern]) -> Report:
        """The claim is wrong if the entries are free, and we were not told whether they are."""
        for leaf, pattern in curved.items():
            x = self._values[leaf]
            assert pattern.domain is not None
            # A full symmetric matrix is no accident. The identity, or [0.3, 0.7], may well be.
            if pattern.domain is not Symmetric or np.ptp(x) == 0 or not np.tril(x, -1).any():
                reason = (
                    f"the claim is wrong if the entries of {leaf} vary freely, but not if it stays "
                    f"{pattern.words}. Say which is meant: give it the domain Real or "
                    f"{pattern.domain.__name__} in `inputs`, beside `at`."
                )
                return replace(report, verdict="inconclusive", reason=reason, warnings=[])
        return _warned(report, f"it is right only while {_staying(curved)}")

    def _patterns(self, varied: list[str], maximises: bool) -> dict[str, Pattern]:
        found = {
            leaf: pattern_of(x, varied=leaf in varied)
            for leaf, x in self._values.items()
            if _can_move(x) and leaf not in self._declared and not (maximises and leaf in varied)
        }
        return {leaf: pattern for leaf, pattern in found.items() if pattern}

    def _layout(
        self, varied: Iterable[str], patterns: Mapping[str, Pattern], along: bool, maximises: bool
    ) -> Layout:
        leaves: dict[str, Domain] = {}
        constants = dict(self._bare.constants)
        for leaf, x in self._values.items():
            within = self._declared.get(leaf) or (Complex if x.dtype.kind == "c" else Real)(x.shape)
            if leaf in varied and x.dtype.kind in "fc" and not _can_move(x):
                raise InvalidClaim(f"at: {leaf} holds NaN or infinity, so it cannot be varied.")
            if maximises and leaf in varied and (_can_move(x) or leaf in self._declared):
                leaves[leaf] = within
            elif _can_move(x) and within.continuous:
                pattern = patterns.get(leaf)
                if along and pattern and pattern.domain and leaf in varied:
                    within = pattern.domain(x.shape)
                leaves[leaf] = Near(x, within, pattern.keep if pattern else None, leaf in varied)
            elif leaf in varied and leaf not in self._bare.trees:
                constants[leaf] = x  # a counter among the parameters, say
            else:
                leaves[leaf] = Fixed(x)
        values = {leaf: getattr(d, "centre", self._values[leaf]) for leaf, d in leaves.items()}
        return replace(self._bare, leaves=leaves, constants=constants, centre=Example({}, values))

    def _declare(self, leaf: str, domain: Domain) -> None:
        if leaf not in self._values:
            raise InvalidClaim(
                f"inputs: `at` has no array named {leaf}. {choices(leaf, self._values)}"
            )
        x = self._values[leaf]
        concrete = copy.copy(domain)
        concrete.shape = x.shape
        if isinstance(concrete, Labels) and isinstance(concrete.classes, str):
            concrete.classes = max(int(x.max()) + 1, 1)
        lengths: dict[Any, int] = {}
        axes = spelled_out(domain.shape, x.ndim - len(domain.shape) + 1)
        fits = len(axes) == x.ndim and all(
            n == (axis if isinstance(axis, int) else lengths.setdefault(axis, n))
            for axis, n in zip(axes, x.shape, strict=True)
        )
        if domain.continuous:
            x = x.astype(np.result_type(x, domain.dtype))
        inside = fits and np.isfinite(x).all()
        if not (inside and np.abs(concrete.coerce(1.0 * x) - x).max() <= 1e-5 * np.abs(x).max()):
            raise InvalidClaim(
                f"at: the value of {leaf}, of shape {x.shape}, is not in {domain!r}."
            )
        self._declared[leaf] = concrete
        self._values[leaf] = np.asarray(concrete.coerce(x)) if domain.continuous else x


def _is_list_of_numbers(value: Any) -> bool:
    if not isinstance(value, list) or not value:
        return False
    if all(isinstance(item, Number) for item in value):
        return True
    return all(map(_is_list_of_numbers, value)) and len({np.shape(item) for item in value}) == 1


def _array(value: Any) -> np.ndarray | None:
    """A copy in full precision. None for what is passed as it is: a Python int, a key, a string."""
    if hasattr(value, "detach"):  # a torch tensor
        value = value.detach().cpu()
        value = (value.double() if value.is_floating_point() else value.resolve_conj()).numpy()
    if not isinstance(value, float | complex | list | np.ndarray | np.generic | jax.Array):
        return None
    if isinstance(value, jax.Array) and jnp.issubdtype(value.dtype, jax.dtypes.prng_key):
        return None
    array = np.array(value)
    if array.size and jnp.issubdtype(array.dtype, jnp.inexact):
        return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)
    return array if array.size and array.dtype.kind in "biu" else None


def _can_move(x: np.ndarray) -> bool:
    return x.dtype.kind in "fc" and bool(np.isfinite(x).all())


def _staying(patterns: Mapping[str, Pattern]) -> str:
    return " and ".join(f"{leaf} stays {pattern.words}" for leaf, pattern in patterns.items())


def _warned(report: Report, sentence: str) -> Report:
    return replace(report, warnings=[*report.warnings, sentence])


def _located(report: Report, layout: Layout) -> Report:
    """Say whether the counterexample is the given point, or only lies beside it."""
    example = report.counterexample
    if example is None:
        return report
    moved = ", ".join(
        leaf
        for leaf, domain in layout.leaves.items()
        if isinstance(domain, Near) and not np.array_equal(example.inputs[leaf], domain.centre)
    )
    where = (
        f"This is beside your point, with {moved} moved. If the claim needs an input to stay as "
        "it is, close over it, or give its domain in `inputs`."
        if moved
        else "This is your own point."
    )
    remark = " ".join(filter(None, (example.remark, where)))
    return replace(report, counterexample=replace(example, remark=remark))
