"""The claims that a custom derivative rule makes, in JAX or in PyTorch."""

from __future__ import annotations

import sys
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import numpy as np

from verify.arguments import Layout, name_of
from verify.claim import Claim, Derivative, Formula, Point
from verify.door.claims import Function, Options, claim_of, derivative_claim
from verify.door.from_torch import function_class, original, signature_of
from verify.door.rules import Doubt, NoReference, Rule, jax_rule
from verify.engine.run import run, search
from verify.errors import InvalidClaim
from verify.evaluate.program import Program
from verify.evaluate.xla import float64_scope
from verify.report import Report
from verify.shapes import Sizes


def _callable_of(function: Any) -> tuple[Function, str]:
    """What to call, and its name. A torch Function is called through `apply`."""
    if owner := function_class(function):
        return owner.apply, owner.__name__
    return original(function), name_of(getattr(function, "func", function), "the function")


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

    def derivative(kind: Any, part: Function, words: str, of: Function | None = None) -> Claim:
        f, written = named(of or rule.smooth, name), named(part, "rule")
        claim = derivative_claim(kind, f, written, layout, names, options, listed=True)
        statement = f"the rule of {name} {words} in {', '.join(names)}"
        if rule.reference and not of:
            plain, count = named(partial(rule.reference, kind), "autograd"), len(layout.leaves)
            blocks = layout.formula(plain, name, vector=lambda _, values: values[count:])
            assert isinstance(claim.expected, Derivative)
            expected = replace(claim.expected, autodiff=partial(_blocks, blocks))
            return replace(claim, statement=statement, expected=expected)
        return replace(claim, statement=statement, distrust_autodiff=True)

    value, forward = (
        layout.formula(named(part, title), name)
        for part, title in ((rule.value, name), (rule.forward, "rule"))
    )
    statement = f"the rule of {name} gives the same value as {name} itself"
    claims = [claim_of(statement, value, forward, layout, options)]
    if rule.pullback:
        claims.append(derivative("vjp", rule.pullback, "gives its pullback"))
    if rule.pushforward:
        claims.append(derivative("jvp", rule.pushforward, "gives its pushforward"))
    statement = f"the rule of {name} gives its value, and its derivative in {', '.join(names)}"
    report = _in_turn(claims, statement)
    for doubt in rule.doubts():
        if report.verdict == "refuted":
            break
        if doubt.equals:
            sides = named(doubt.equals, "the cotangent"), named(doubt.claimed, "rule")
            before, after = (layout.formula(side, side.__name__) for side in sides)
            claim = claim_of(f"the rule of {name} {doubt.words}", before, after, layout, options)
        else:
            claim = derivative("vjp", doubt.claimed, doubt.words, doubt.of)
        report = _weighed(report, doubt, claim)
    return _explained(report, function)


def _blocks(reference: Formula, sizes: Sizes, point: Point) -> list[np.ndarray] | None:
    try:
        return reference.function(sizes, *point)
    except NoReference:
        return None


def _weighed(report: Report, doubt: Doubt, claim: Claim) -> Report:
    """The report so far, or that of a further claim which does not hold."""
    found, explained = search(claim)
    if found.verdict == "holds":
        return report
    if found.verdict == "inconclusive" and not doubt.of:
        return found if report.verdict == "holds" else report
    if found.verdict == "inconclusive" or not doubt.binding:
        state = "false" if found.verdict == "refuted" else "undecided"
        warning = f"it is {state} that {claim.statement}. {doubt.advice}".rstrip(". ")
        return replace(report, warnings=[*report.warnings, warning])
    found = explained()
    assert found.counterexample
    remark = " ".join(filter(None, (found.counterexample.remark, doubt.advice))) or None
    return replace(found, counterexample=replace(found.counterexample, remark=remark))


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
    imaginary = any(np.iscomplexobj(value) for value in example.inputs.values())
    if function_class(function) and imaginary and "pullback" in report.statement:
        remarks.append("In torch's convention, the cotangent and both sides are conjugated.")
    remark = " ".join(filter(None, (example.remark, *remarks[:2]))) or None
    return replace(report, counterexample=replace(example, remark=remark))


def _rule(
    call: Function, name: str, layout: Layout, order: list[str], varied: list[int], options: Options
) -> Rule:
    if function_class(call):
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


def _torch() -> Any:
    from verify.door import torch_rules

    return torch_rules
