"""The Python door: each check validates its arguments, builds a claim and runs it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from itertools import pairwise
from typing import Any, ParamSpec, Unpack

import jax
import numpy as np

from verify.arguments import Inputs, Layout, Names, how_to_vary, name_of
from verify.claim import DerivativeKind, Estimator, Formula, Order
from verify.door import custom
from verify.door.at import Centre
from verify.door.claims import Function, Options, claim_of, derivative_claim, require_known
from verify.door.examples import in_users_terms
from verify.door.hints import completed
from verify.engine.run import run, run_chain
from verify.errors import Inconclusive, InvalidClaim, Refuted
from verify.evaluate.functions import UsersError
from verify.report import Report

Varied = tuple[str, ...]  # the inputs to differentiate or maximise in
P = ParamSpec("P")


def _door(check: Callable[P, Report]) -> Callable[P, Report]:
    """Raise every failure from here, so that no traceback leads through the engine."""

    @wraps(check)
    def checked(*args: P.args, **options: P.kwargs) -> Report:
        __tracebackhide__ = True
        failure: BaseException
        try:
            report = in_users_terms(check(*args, **options))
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
    inputs: Inputs | None = None,
    *,
    wrt: Names | None = None,
    **options: Unpack[Options],
) -> Report:
    """`claim(*inputs)` is the gradient of the scalar `f` in `wrt`, shaped like that input."""
    return _derivative("gradient", f, claim, inputs, wrt, options)


@_door
def check_jacobian(
    f: Function,
    claim: Function,
    inputs: Inputs | None = None,
    *,
    wrt: Names | None = None,
    **options: Unpack[Options],
) -> Report:
    """`claim(*inputs)` is the Jacobian of `f` in `wrt`, shaped output + input."""
    return _derivative("jacobian", f, claim, inputs, wrt, options)


@_door
def check_hessian(
    f: Function,
    claim: Function,
    inputs: Inputs | None = None,
    *,
    wrt: Names | None = None,
    **options: Unpack[Options],
) -> Report:
    """`claim(*inputs)` is the Hessian of the scalar `f` in `wrt`, shaped input + input."""
    return _derivative("hessian", f, claim, inputs, wrt, options)


@_door
def check_vjp(
    f: Function,
    claim: Function,
    inputs: Inputs | None = None,
    *,
    wrt: Names | None = None,
    **options: Unpack[Options],
) -> Report:
    """`claim(*inputs, cotangent)` pulls a cotangent shaped like `f` back to `wrt`."""
    return _derivative("vjp", f, claim, inputs, wrt, options)


@_door
def check_jvp(
    f: Function,
    claim: Function,
    inputs: Inputs | None = None,
    *,
    wrt: Names | None = None,
    **options: Unpack[Options],
) -> Report:
    """`claim(*inputs, tangent)` pushes a tangent shaped like `wrt` forward through `f`."""
    return _derivative("jvp", f, claim, inputs, wrt, options)


@_door
def check_equal(
    left: Function, right: Function, inputs: Inputs | None = None, **options: Unpack[Options]
) -> Report:
    """`left(*inputs)` equals `right(*inputs)`, in shape and in every entry."""

    def check(layout: Layout, _: Varied) -> Report:
        first, second = layout.formula(left, "left"), layout.formula(right, "right")
        return run(claim_of(f"{second.name} equals {first.name}", first, second, layout, options))

    return _over(inputs, [left, right], options, check)


@_door
def check_at_most(
    left: Function, right: Function, inputs: Inputs | None = None, **options: Unpack[Options]
) -> Report:
    """`left(*inputs) <= right(*inputs)` in every entry. Both are real, and of one shape."""

    def check(layout: Layout, _: Varied) -> Report:
        first, second = layout.formula(left, "left"), layout.formula(right, "right")
        statement = f"{first.name} is at most {second.name}"
        return run(claim_of(statement, first, second, layout, options, order=Order.AT_MOST))

    return _over(inputs, [left, right], options, check)


@_door
def check_steps(
    steps: Sequence[Function] | Mapping[str, Function],
    inputs: Inputs | None = None,
    **options: Unpack[Options],
) -> Report:
    """Each function in a list, or in a dict by label, equals the one before it."""
    if not isinstance(steps, Mapping | list | tuple) or len(steps) < 2:
        raise InvalidClaim("steps must be a list, or a dict by label, of at least two functions.")
    labels = list(steps) if isinstance(steps, Mapping) else [""] * len(steps)
    functions = list(steps.values() if isinstance(steps, Mapping) else steps)

    def check(layout: Layout, _: Varied) -> Report:
        formulas = []
        for i, step in enumerate(functions):
            label = labels[i] or name_of(step, "")
            name = f"step {i} ({label})" if label else f"step {i}"
            formulas.append(Formula(name, layout.formula(step, name).function))
        links = [
            claim_of(f"{after.name} equals {before.name}", before, after, layout, options)
            for before, after in pairwise(formulas)
        ]
        return run_chain(links, f"each of {len(formulas)} steps equals the one before it")

    return _over(inputs, functions, options, check)


@_door
def check_argmax(
    f: Function,
    g: Function,
    inputs: Inputs | None = None,
    *,
    wrt: Names | None = None,
    **options: Unpack[Options],
) -> Report:
    """The scalars `f` and `g` have the same maximisers in `wrt`, whatever the other inputs."""

    def check(layout: Layout, names: Varied) -> Report:
        first, second = layout.formula(f, "f"), layout.formula(g, "g")
        statement = f"{first.name} and {second.name} have the same maximisers in {', '.join(names)}"
        leaves = layout.leaves_of(names)
        return run(claim_of(statement, first, second, layout, options, maximise=leaves))

    def varied(layout: Layout) -> Varied:
        return layout.wrt(wrt, continuous=False)

    return _over(inputs, [f, g], options, check, varied, maximises=True)


@_door
def check_estimator(
    target: Function,
    draw: Function,
    inputs: Inputs | None = None,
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

    def check(layout: Layout, _: Varied) -> Report:
        wanted = layout.formula(target, "target")
        random = layout.formula(draw, "draw", before=["key"])
        one = Formula(random.name, lambda sizes, *x: random.function(sizes, jax.random.key(0), *x))
        estimator = Estimator(random, None if bounds is None else _bounds(bounds, layout), exact)
        statement = f"{random.name} is an unbiased estimator of {wanted.name}"
        return run(claim_of(statement, wanted, one, layout, options, estimator=estimator))

    return _over(inputs, [target], options, check)


@_door
def check_custom_rule(
    function: Any,
    inputs: Inputs | None = None,
    *,
    wrt: Names | None = None,
    **options: Unpack[Options],
) -> Report:
    """The rule attached to `function` gives its value, and its derivative in `wrt`.

    `function` is a `jax.custom_vjp`, a `jax.custom_jvp` or a `torch.autograd.Function`, or calls
    one. By default `wrt` is every continuous input that is not among its `nondiff_argnums`.
    """

    def check(layout: Layout, names: Varied) -> Report:
        return custom.check_rule(function, layout, names, options)

    def varied(layout: Layout) -> Varied:
        return layout.wrt(custom.differentiable(function, layout) if wrt is None else wrt)

    return _over(inputs, [custom.signature_of(function)], options, check, varied)


def _derivative(
    kind: DerivativeKind,
    f: Function,
    claim: Function,
    inputs: Inputs | None,
    wrt: Names | None,
    options: Options,
) -> Report:
    def check(layout: Layout, names: Varied) -> Report:
        listed = isinstance(wrt, list | tuple)
        return run(derivative_claim(kind, f, claim, layout, names, options, listed=listed))

    annotated = [f] if kind in ("vjp", "jvp") else [f, claim]
    return _over(inputs, annotated, options, check, lambda layout: layout.wrt(wrt))


def _over(
    inputs: Inputs | None,
    annotated: Sequence[Function],
    options: Options,
    check: Callable[[Layout, Varied], Report],
    varied: Callable[[Layout], Varied] = lambda _: (),
    *,
    maximises: bool = False,
) -> Report:
    """Run a check over the domains, however they were given."""
    require_known(options)
    if options.get("at") is None:
        layout = Layout.of(completed(inputs, annotated))
        if layout.constants and not layout.leaves and not layout.selectors:
            name, value = next(iter(layout.constants.items()))
            mend = how_to_vary(name, value)
            raise InvalidClaim(f"inputs: {name} is {value!r:.60}, not a domain. {mend}")
        return check(layout, varied(layout))
    if options.get("sizes"):
        raise InvalidClaim("`at` fixes every shape, so leave out `sizes`.")
    centre = Centre(options["at"], inputs)
    names = varied(centre.names)
    return centre.check(names, lambda layout: check(layout, names), maximises=maximises)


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
