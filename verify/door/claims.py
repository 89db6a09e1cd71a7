"""Claims made of the user's functions, and the options that every check takes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict

import jax

from verify.arguments import Layout, SizeRanges, checked_seed
from verify.claim import Claim, Derivative, DerivativeKind, Formula
from verify.door.examples import example_of
from verify.door.from_torch import autodiff_of, in_jaxs_convention
from verify.errors import InvalidClaim
from verify.report_data import is_named
from verify.shapes import Sizes

Function = Callable[..., Any]

_NOUNS = {
    "gradient": "gradient",
    "jacobian": "Jacobian",
    "hessian": "Hessian",
    "vjp": "pullback",
    "jvp": "pushforward",
}


class Options(TypedDict, total=False):
    """What every check takes by keyword."""

    at: Mapping[str, Any] | None
    sizes: SizeRanges | None
    seed: int
    examples: Sequence[Any]
    where: Function | None


def require_known(options: Options) -> None:
    for name in options.keys() - Options.__optional_keys__:
        hint = " There is no tolerance to tune: rounding is allowed for." * ("tol" in name)
        known = ", ".join(sorted(Options.__optional_keys__))
        raise TypeError(f"unexpected keyword argument {name!r}; a check takes {known}.{hint}")


def claim_of(
    statement: str,
    expected: Formula | Derivative,
    claimed: Formula,
    layout: Layout,
    options: Options,
    **more: Any,
) -> Claim:
    ranges, where = layout.ranges(options.get("sizes")), options.get("where")
    given = options.get("examples") or ()
    if not isinstance(given, list | tuple):
        raise InvalidClaim("examples must be a list, as in examples=[{'x': [1.0, 2.0]}].")
    examples = [example_of(example, layout, ranges) for example in given]
    if layout.centre:
        first = {name: low for name, (low, _) in ranges.items()}
        examples.append(replace(layout.centre, sizes=first))
    chosen = [value for selector in layout.selectors for value in selector.values]
    return Claim(
        statement,
        expected,
        claimed,
        layout.leaves,
        ranges,
        checked_seed(options.get("seed", 0)),
        examples=tuple(examples),
        around_examples=layout.centre is not None,
        where=None if where is None else layout.formula(where, "where").function,
        hidden=frozenset(name for name in ranges if not is_named(name)),
        growing=layout.growing(options.get("sizes")),
        plain_values=(*layout.constants.values(), *chosen),
        **more,
    )


def derivative_claim(
    kind: DerivativeKind,
    f: Function,
    claim: Function,
    layout: Layout,
    names: tuple[str, ...],
    options: Options,
    *,
    listed: bool,
) -> Claim:
    """If `wrt` was `listed`, tangents and results have an item for each of its `names`."""
    count = len(layout.leaves)
    structures: dict[tuple[int, ...], Any] = {}  # of what f returns, at each of the sizes
    plain = layout.formula(f, "f")

    def recorded(sizes: Sizes, *values: Any) -> Any:
        result = plain.function(sizes, *values)
        structures[tuple(sizes.values())] = jax.tree.structure(result)
        return result

    def tangent(sizes: Sizes, values: Sequence[Any]) -> Any:
        parts = tuple(layout.rebuild(values[count:], names, sizes).values())
        return parts if listed else parts[0]

    def cotangent(sizes: Sizes, values: Sequence[Any]) -> Any:
        return jax.tree.unflatten(structures[tuple(sizes.values())], values[count:])

    if kind in ("gradient", "vjp"):
        claim = in_jaxs_convention(f, claim, takes_cotangent=kind == "vjp")
    written = layout.formula(claim, "claim", vector={"jvp": tangent, "vjp": cotangent}.get(kind))

    def in_order(sizes: Sizes, *values: Any) -> Any:
        result = written.function(sizes, *values)
        if listed and isinstance(result, dict) and set(result) == set(names):
            result = [result[name] for name in names]
        if kind not in ("gradient", "vjp"):
            return result
        if not listed:
            return layout.matched(names[0], result, written.name)
        if isinstance(result, list | tuple) and len(result) == len(names):
            return [layout.matched(*pair, written.name) for pair in zip(names, result, strict=True)]
        return result

    wrt = layout.leaves_of(names)
    autodiff = autodiff_of(f, plain, kind, [list(layout.leaves).index(leaf) for leaf in wrt], count)
    derivative = Derivative(kind, Formula(plain.name, recorded), wrt, autodiff)
    statement = f"{written.name} is the {_NOUNS[kind]} of {plain.name} in {', '.join(names)}"
    return claim_of(statement, derivative, Formula(written.name, in_order), layout, options)
