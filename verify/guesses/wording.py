"""A guess as the line of a `verify` comment that would declare it."""

from __future__ import annotations

import re

from verify.context.declarations import is_counter
from verify.context.facts import Definition, Meaning, Variable
from verify.context.sizes import ONE, Shape, Size
from verify.context.spaces import NO_HIGH, Space
from verify.conventions.phrases import Trait
from verify.guesses.forms import COUNTER
from verify.syntax.printing import latex
from verify.syntax.tree import Symbol


def declaration(meaning: Meaning) -> str:
    if isinstance(meaning, Definition):
        return f"{latex(meaning.left)} = {latex(meaning.body)}".replace(COUNTER.name, "u")
    space = meaning.space
    if space.is_function:
        source = r" \times ".join(map(_set, space.parameters or [Space(())]))
        return rf"{latex(meaning.symbol)}: {source} \to {_set(space)}"
    return rf"{_names(meaning)} \in {_set(space)}"


def _names(variable: Variable) -> str:
    counter = next((slot for slot in variable.slots if slot == COUNTER or is_counter(slot)), None)
    if not counter:
        return latex(variable.symbol)
    span = variable.ranges[variable.slots.index(counter)]

    def member(end: Size) -> str:
        return latex(
            variable.symbol.rewritten(lambda n: Symbol(_size(end)) if n == counter else None)
        )

    return rf"{member(span.first)}, \dots, {member(span.last)}"


def _size(size: Size) -> str:
    return re.sub(r"_(\w\w+)", r"_{\1}", str(size))


def _power(shape: Shape) -> str:
    axes = r" \times ".join(map(_size, shape))
    return "" if not shape else f"^{axes}" if len(axes) == 1 else f"^{{{axes}}}"


def _set(space: Space) -> str:
    shape = space.shape or ()
    shape = (ONE, *shape) if Trait.ROW in space.traits else shape
    if values := space.values:
        dots = "" if values.count == Size(2) else r" \dots,"
        return rf"\{{{_size(values.first)},{dots} {_size(values.last)}\}}{_power(shape)}"
    if Trait.DEFINITE in space.traits and len(shape) == 2:
        return rf"\mathbb{{S}}{_power(shape[:1])}_{{++}}"
    low, high = space.low, space.high
    if high.value == 1 and low.value in (-1, 0) and not (low.closed or high.closed):
        return f"({low.value:g}, 1){_power(shape)}"
    positive = low.value == 0 and not low.closed and high == NO_HIGH
    return rf"\mathbb{{R}}{_power(shape)}" + ("_{>0}" if positive else "")
