"""The claims that a custom derivative rule makes, in JAX or in PyTorch."""

from __future__ import annotations

import sys
from dataclasses import replace
from typing import Any

import jax
import numpy as np

from verify.arguments import Layout, name_of
from verify.claim import Claim
from verify.door.claims import Function, Options, claim_of, derivative_claim
from verify.door.rules import Rule, jax_rule
from verify.engine.run import run
from verify.errors import InvalidClaim
from verify.evaluate.program import Program
from verify.evaluate.xla import float64_scope
from verify.report import Report


def _callable_of(function: Any) -> tuple[Function, str]:
    """What to call, and its name. A torch Function is called through `apply`."""
    owner = getattr(function, "__self__", function)
    if _is_torch_class(owner):
        return owner.apply, owner.__name__
    return function, name_of(getattr(function, "func", function), "the function")


def signature_of(function: Any) -> Function:
    """A function with the same parameters as the call."""
    owner = getattr(function, "__self__", function)
    if not _is_torch_class(owner):
        return function
    takes_context = owner.setup_context is sys.modules["torch"].autograd.Function.setup_context
    return owner.forward.__get__(owner) if takes_context else owner.forward


def differentiable(function: Any, layout: Layout) -> list[str]:
    """Every continuous input that the rule does not set aside."""
    order = layout.order(signature_of(function), "function")
    aside = getattr(function, "nondiff_argnums", ())
    names = [
        name
        for i, name in enumerate(order)
        if i not in aside
        and (leaves := layout.leaves_of([name]))
        and all(layout.leaves[leaf].continuous for leaf in leaves)
    ]
    if not names:
        raise InvalidClaim("No input is continuous, so there is nothing to differentiate in.")
    return names


def check_rule(function: Any, layout: Layout, names: tuple[str, ...], options: Options) -> Report:
    """First the value that the rule returns, and then its derivatives."""
    call, name = _callable_of(function)
    order = layout.order(signature_of(function), "function")
    rule = _rule(call, name, layout, order, [order.index(n) for n in names], options)

    def named(part: Function, title: str) -> Function:
        def in_order(*args: Any) -> Any:
            inputs = dict(zip(layout.trees, args, strict=False))
            return part(*(inputs[n] for n in order), *args[len(order) :])

        in_order.__name__ = title
        return in_order

    def derivative(kind: Any, part: Function, words: str) -> Claim:
        f, written = named(rule.smooth, name), named(part, "rule")
        claim = derivative_claim(kind, f, written, layout, names, options, listed=True)
        statement = f"the rule of {name} gives its {words} in {', '.join(names)}"
        return replace(claim, statement=statement, distrust_autodiff=True)

    value, forward = (
        layout.formula(named(part, title), name)
        for part, title in ((rule.value, name), (rule.forward, "rule"))
    )
    statement = f"the rule of {name} gives the same value as {name} itself"
    claims = [claim_of(statement, value, forward, layout, options)]
    if rule.pullback:
        claims.append(derivative("vjp", rule.pullback, "pullback"))
    if rule.pushforward:
        claims.append(derivative("jvp", rule.pushforward, "pushforward"))
    statement = f"the rule of {name} gives its value, and its derivative in {', '.join(names)}"
    report = _in_turn(claims, statement)
    if report.verdict == "holds" and rule.pullback_singly and rule.selective():
        alone = run(derivative("vjp", rule.pullback_singly, "pullback, for each input alone,"))
        report = report if alone.verdict == "holds" else alone
    return _explained(report, function)


def _in_turn(claims: list[Claim], statement: str) -> Report:
    """The first refuted claim, else the first inconclusive one, else the weakest evidence."""
    reports = []
    for claim in claims:
        reports.append(run(claim))
        if reports[-1].verdict == "refuted":
            return reports[-1]
    warnings = list(dict.fromkeys(warning for report in reports for warning in report.warnings))
    weakest = min(reports, key=lambda r: (r.verdict == "holds", r.method == "exact", r.points))
    statement = statement if weakest.verdict == "holds" else weakest.statement
    return replace(weakest, statement=statement, warnings=warnings)


def _explained(report: Report, function: Any) -> Report:
    example, remarks = report.counterexample, []
    if example is None:
        return report
    if isinstance(example.claimed, dict) and isinstance(example.differs, dict):
        for leaf, marks in example.differs.items():
            if leaf in example.inputs and marks.any() and not example.claimed[leaf].any():
                remarks.append(f"If {leaf} is meant to have no gradient, name the others in wrt=.")
    torch_class = _is_torch_class(getattr(function, "__self__", function))
    imaginary = any(np.iscomplexobj(value) for value in example.inputs.values())
    if torch_class and imaginary and "pullback" in report.statement:
        remarks.append("In torch's convention, the cotangent and both sides are conjugated.")
    remark = " ".join(filter(None, (example.remark, *remarks[:2]))) or None
    return replace(report, counterexample=replace(example, remark=remark))


def _rule(
    call: Function, name: str, layout: Layout, order: list[str], varied: list[int], options: Options
) -> Rule:
    if _is_torch_class(getattr(call, "__self__", None)):
        return _torch().torch_rule(call, varied)
    if isinstance(call, jax.custom_vjp | jax.custom_jvp):
        if not (call.bwd if isinstance(call, jax.custom_vjp) else call.jvp):
            raise InvalidClaim(f"{name} has no rule yet. Attach one with defvjp or defjvp.")
        return jax_rule(call, varied, reverse=isinstance(call, jax.custom_vjp))

    def arguments(*values: Any) -> list[Any]:
        inputs = layout.rebuild(values)
        return [inputs[n] for n in order]

    ranges = layout.ranges(options.get("sizes"))
    sizes = {size: min(max(2, low), high) for size, (low, high) in ranges.items()}
    rng = np.random.default_rng(0)
    point = [np.asarray(domain.at(sizes).draw(rng)) for domain in layout.leaves.values()]
    try:
        with float64_scope():
            kinds = Program.trace(lambda *values: call(*arguments(*values)), *point).rule_kinds
    except Exception:
        kinds = None  # torch, or Python that branches on values, or a fault that will come again
    in_torch = None
    if not kinds and "torch" in sys.modules:
        in_torch = _torch().calls_a_function(call, arguments(*point), varied)
    if in_torch:
        return _torch().torch_rule(call, varied)
    if kinds is None and in_torch is None:
        return jax_rule(call, varied, reverse=True)
    if not kinds:
        raise InvalidClaim(
            f"{name} has no custom rule: it is not a jax.custom_vjp, a jax.custom_jvp or a "
            "torch.autograd.Function, and it calls none. To check a derivative that is written "
            "as a function of its own, use check_vjp or check_gradient."
        )
    return jax_rule(call, varied, reverse="custom_vjp_call" in kinds)


def _is_torch_class(owner: Any) -> bool:
    torch = sys.modules.get("torch")
    return bool(torch and isinstance(owner, type) and issubclass(owner, torch.autograd.Function))


def _torch() -> Any:
    from verify.door import torch_rules

    return torch_rules
