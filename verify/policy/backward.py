"""Alternatives and diagnoses that belong to backward passes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from verify.context.facts import Definition, Jacobians, Open
from verify.policy.alternative import Alternative
from verify.problems import Unreadable
from verify.syntax.tree import Derivative, Holding, Node, Symbol
from verify.syntax.trees import subscripts_of
from verify.terms.links import Link
from verify.terms.operations import Named, Slope

_MOST_PATHS = 6


def other_layouts(link: Link) -> Iterator[Alternative]:
    """Only where the note has not said which it uses."""
    meanings = link.chain.meanings
    if meanings.jacobians is not None:
        return
    guessed = any(variable.open & Open.SHAPE for variable in link.variables)
    gradients = any(isinstance(term.op, Slope) and term.shape for term in link.terms)
    options = [Jacobians.MIXED] if link.chain.resolver.has_jacobians else []
    if options or (guessed and gradients and not link.same_shape):
        options.append(Jacobians.NUMERATOR)
    for layout in options:
        marker = f"<!-- verify: layout: {layout.name.lower()} -->"
        advice = (
            f"it holds in the layout with {layout.value}. If that is meant, put {marker} above."
        )
        yield Alternative(advice, partial(link.under, replace(meanings, jacobians=layout)))


def unknown_losses(link: Link) -> Iterator[Alternative]:
    losses = [variable for variable in link.variables if Open.LOSS in variable.open]
    if len(losses) > 1:
        yield Alternative("the sides differ, but two losses have no formula. Say how they relate.")
    # A side with no gradient in it must have used a formula.
    weights = [t for t in link.inputs if t.variable and Open.FORMULA in t.variable.open]
    if not all(term in side for term in weights for side in link.sides):
        yield Alternative(
            "the sides differ, but the loss has no formula, and one side seems to use one. Give "
            "it, or say that the loss is arbitrary."
        )


def immediate_derivatives(link: Link) -> Iterator[Alternative]:
    """In a sum over steps, the derivative of a state by a shared weight may skip earlier steps."""
    for term in link.terms:
        shared = isinstance(term.op, Slope) and term.args[0].root.nudges and term.args[1].variable
        if shared and not isinstance(link.nodes[1], Derivative) and term in link.sides[1]:
            yield Alternative(
                "the sides differ, but the derivative of a state by a weight is read through every "
                "earlier step, and may be meant through one only."
            )
            return


def as_total(link: Link) -> Link | None:
    """Where only custom made a derivative local, the total one is as right."""

    def total(node: Node) -> Node | None:
        if isinstance(node, Derivative) and node.holding and not node.holding.stated:
            return replace(node, holding=None)
        return None

    left, right = (node.rewritten(total) for node in link.nodes)
    return None if (left, right) == link.nodes else link.with_sides(left, right)


def without_a_path(link: Link) -> Iterator[tuple[str, Link]]:
    """The link with one defined name held fixed in the derivative on its left, for each name."""
    left, right = link.nodes
    named = link.chain.meanings.meaning(left) if isinstance(left, Symbol) else None
    if isinstance(named, Definition) and not named.slots and not subscripts_of(left):
        left = named.body
    if not isinstance(left, Derivative) or left.holding:
        return
    slope = next((t for t in link.sides[0].walk() if isinstance(t.op, Slope)), None)
    between = [
        term.op.definition
        for term in (slope.args[0].walk() if slope else ())
        if isinstance(term.op, Named) and term.op.definition and not term.op.definition.head
        if slope and slope.args[1] in term and term not in (slope.args[0].root, slope.args[1])
    ]
    # The nearest to the variable first: a later name would cut the same path less precisely.
    for definition in sorted(set(between), key=lambda d: d.at)[:_MOST_PATHS]:
        holding = Holding(frozenset({definition.name}))
        with suppress(Unreadable):
            yield definition.label, link.with_sides(replace(left, holding=holding), right)
