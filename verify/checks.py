"""The Python door: each check validates its arguments, builds a claim and runs it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from itertools import pairwise
from typing import Any, ParamSpec, TypedDict, Unpack

import jax
import numpy as np

from verify.arguments import Inputs, Layout, Names, SizeRanges, checked_seed, name_of
from verify.claim import Claim, Derivative, DerivativeKind, Estimator, Formula
from verify.engine.run import run, run_chain
from verify.errors import Inconclusive, InvalidClaim, Refuted
from verify.evaluate.functions import UsersError
from verify.report import Report
from verify.shapes import Sizes

Function = Callable[..., Any]
P = ParamSpec("P")

_NOUNS = {
    "gradient": "gradient",
    "jacobian": "Jacobian",
    "hessian": "Hessian",
    "vjp": "pullback",
    "jvp": "pushforward",
}


class Options(TypedDict, total=False):
    """What every check takes by keyword."""

    sizes: SizeRanges | None
    seed: int
    examples: Sequence[Any]
    where: Function | None


def _door(check: Callable[P, Report]) -> Callable[P, Report]:
    """Raise every failure from here, so that no traceback leads through the engine."""

    @wraps(check)
    def checked(*args: P.args, **options: P.kwargs) -> Report:
        __tracebackhide__ = True
        failure: BaseException
        try:
            report = check(*args, **options)
        except InvalidClaim as error:
            failure = error.with_traceback(None)
        except UsersError as carrier:
            failure = carrier.args[0]
        else:
            if report.verdict == "holds":
                return report
            failure = Refuted(report) if report.verdict == "refuted" else Inconclusive(report)
        raise failure

    return checked


@_door
def check_gradient(
    f: Function,
    claim: Function,
    inputs: Inputs,
    *,
    wrt: Names | None = None,
    **options: Unpack[Options],
) -> Report:
    """`claim(*inputs)` is the gradient of the scalar `f` in `wrt`, shaped like that input."""
    return run(_derivative_claim("gradient", f, claim, inputs, wrt, options))


@_door
def check_jacobian(
    f: Function,
    claim: Function,
    inputs: Inputs,
    *,
    wrt: Names | None = None,
    **options: Unpack[Options],
) -> Report:
    """`claim(*inputs)` is the Jacobian of `f` in `wrt`, shaped output + input."""
    return run(_derivative_claim("jacobian", f, claim, inputs, wrt, options))


@_door
def check_hessian(
    f: Function,
    claim: Function,
    inputs: Inputs,
    *,
    wrt: Names | None = None,
    **options: Unpack[Options],
) -> Report:
    """`claim(*inputs)` is the Hessian of the scalar `f` in `wrt`, shaped input + input."""
    return run(_derivative_claim("hessian", f, claim, inputs, wrt, options))


@_door
def check_vjp(
    f: Function,
    claim: Function,
    inputs: Inputs,
    *,
    wrt: Names | None = None,
    **options: Unpack[Options],
) -> Report:
    """`claim(*inputs, cotangent)` pulls a cotangent shaped like `f` back to `wrt`."""
    return run(_derivative_claim("vjp", f, claim, inputs, wrt, options))


@_door
def check_jvp(
    f: Function,
    claim: Function,
    inputs: Inputs,
    *,
    wrt: Names | None = None,
    **options: Unpack[Options],
) -> Report:
    """`claim(*inputs, tangent)` pushes a tangent shaped like `wrt` forward through `f`."""
    return run(_derivative_claim("jvp", f, claim, inputs, wrt, options))


@_door
def check_equal(
    left: Function, right: Function, inputs: Inputs, **options: Unpack[Options]
) -> Report:
    """`left(*inputs)` equals `right(*inputs)`, in shape and in every entry."""
    layout = Layout.of(inputs)
    first, second = layout.formula(left, "left"), layout.formula(right, "right")
    return run(_claim(f"{second.name} equals {first.name}", first, second, layout, options))


@_door
def check_steps(
    steps: Sequence[Function] | Mapping[str, Function], inputs: Inputs, **options: Unpack[Options]
) -> Report:
    """Each function in a list, or in a dict by label, equals the one before it."""
    if not isinstance(steps, Mapping | list | tuple) or len(steps) < 2:
        raise InvalidClaim("steps must be a list, or a dict by label, of at least two functions.")
    layout, formulas = Layout.of(inputs), []
    labels = list(steps) if isinstance(steps, Mapping) else [""] * len(steps)
    for i, step in enumerate(steps.values() if isinstance(steps, Mapping) else steps):
        label = labels[i] or name_of(step, "")
        name = f"step {i} ({label})" if label else f"step {i}"
        formulas.append(Formula(name, layout.formula(step, name).function))
    links = [
        _claim(f"{after.name} equals {before.name}", before, after, layout, options)
        for before, after in pairwise(formulas)
    ]
    return run_chain(links, f"each of {len(formulas)} steps equals the one before it")


@_door
def check_argmax(
    f: Function,
    g: Function,
    inputs: Inputs,
    *,
    wrt: Names | None = None,
    **options: Unpack[Options],
) -> Report:
    """The scalars `f` and `g` have the same maximisers in `wrt`, whatever the other inputs."""
    layout = Layout.of(inputs)
    names = layout.wrt(wrt, continuous=False)
    first, second = layout.formula(f, "f"), layout.formula(g, "g")
    statement = f"{first.name} and {second.name} have the same maximisers in {', '.join(names)}"
    return run(_claim(statement, first, second, layout, options, maximise=layout.leaves_of(names)))


@_door
def check_estimator(
    target: Function,
    draw: Function,
    inputs: Inputs,
    *,
    bounds: tuple[float, float] | Function | None = None,
    exact: bool = False,
    **options: Unpack[Options],
) -> Report:
    """The mean of `draw(key, *inputs)` over random keys is `target(*inputs)`.

    `bounds` is `(low, high)` for every entry of every draw, or a function of the inputs that gives
    them. It makes the false-alarm rate of 1e-6 a theorem. `exact` sums over the outcomes of the
    draw's discrete choices, in place of sampling.
    """
    if not isinstance(exact, bool):
        raise InvalidClaim(f"exact must be True or False, but it is {exact!r:.60}.")
    layout = Layout.of(inputs)
    wanted, random = layout.formula(target, "target"), layout.formula(draw, "draw", before=["key"])
    one = Formula(random.name, lambda sizes, *x: random.function(sizes, jax.random.key(0), *x))
    estimator = Estimator(random, None if bounds is None else _bounds(bounds, layout), exact)
    statement = f"{random.name} is an unbiased estimator of {wanted.name}"
    return run(_claim(statement, wanted, one, layout, options, estimator=estimator))


def _bounds(bounds: Any, layout: Layout) -> Callable[..., tuple[float, float]]:
    def checked(pair: Any) -> tuple[float, float]:
        try:
            low, high = pair
            low, high = float(np.min(low)), float(np.max(high))
        except (TypeError, ValueError):
            low = high = np.nan
        if not -np.inf < low <= high < np.inf:
            raise InvalidClaim(
                f"bounds must be finite numbers (low, high), or a function of the inputs that "
                f"returns them, but it gives {pair!r:.60}."
            )
        return low, high

    if callable(bounds):
        function = layout.formula(bounds, "bounds").function
        return lambda *args: checked(function(*args))
    fixed = checked(bounds)
    return lambda *_: fixed


def _derivative_claim(
    kind: DerivativeKind,
    f: Function,
    claim: Function,
    inputs: Inputs,
    wrt: Names | None,
    options: Options,
) -> Claim:
    layout = Layout.of(inputs)
    names, count = layout.wrt(wrt), len(layout.leaves)
    structures: dict[tuple[int, ...], Any] = {}  # of what f returns, at each of the sizes
    plain = layout.formula(f, "f")

    def recorded(sizes: Sizes, *values: Any) -> Any:
        result = plain.function(sizes, *values)
        structures[tuple(sizes.values())] = jax.tree.structure(result)
        return result

    def tangent(sizes: Sizes, values: Sequence[Any]) -> Any:
        parts = tuple(layout.rebuild(values[count:], names).values())
        return parts if isinstance(wrt, list | tuple) else parts[0]

    def cotangent(sizes: Sizes, values: Sequence[Any]) -> Any:
        return jax.tree.unflatten(structures[tuple(sizes.values())], values[count:])

    written = layout.formula(claim, "claim", vector={"jvp": tangent, "vjp": cotangent}.get(kind))

    def in_order(sizes: Sizes, *values: Any) -> Any:
        result = written.function(sizes, *values)
        by_name = (
            isinstance(wrt, list | tuple) and isinstance(result, dict) and set(result) == set(names)
        )
        return [result[name] for name in names] if by_name else result

    derivative = Derivative(kind, Formula(plain.name, recorded), layout.leaves_of(names))
    statement = f"{written.name} is the {_NOUNS[kind]} of {plain.name} in {', '.join(names)}"
    return _claim(statement, derivative, Formula(written.name, in_order), layout, options)


def _claim(
    statement: str,
    expected: Formula | Derivative,
    claimed: Formula,
    layout: Layout,
    options: Options,
    **more: Any,
) -> Claim:
    for name in options.keys() - Options.__optional_keys__:
        hint = " There is no tolerance to tune: rounding is allowed for." * ("tol" in name)
        known = ", ".join(sorted(Options.__optional_keys__))
        raise TypeError(f"unexpected keyword argument {name!r}; a check takes {known}.{hint}")
    ranges, where = layout.ranges(options.get("sizes")), options.get("where")
    given = options.get("examples") or ()
    if not isinstance(given, list | tuple):
        raise InvalidClaim("examples must be a list, as in examples=[{'x': [1.0, 2.0]}].")
    return Claim(
        statement,
        expected,
        claimed,
        layout.leaves,
        ranges,
        checked_seed(options.get("seed", 0)),
        examples=tuple(layout.example(example, ranges) for example in given),
        where=None if where is None else layout.formula(where, "where").function,
        **more,
    )
