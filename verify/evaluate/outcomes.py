"""The exact mean of a random function, as a sum over the outcomes of its discrete choices.

Histories that agree in all that is still to be read are merged after each choice, so a Markov
chain costs its number of states at each step, and not its number of paths.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from verify.evaluate.arithmetic import Floats
from verify.evaluate.choices import Choice, Graph, Node, NotEnumerable, ancestors, evaluate
from verify.evaluate.closure import Batched

MOST_HISTORIES = 2**20


@dataclass(frozen=True)
class _Stage:
    """From what was carried past one choice, to the next one's chances and what it carries."""

    batched: Batched
    choice: Choice | None


class Enumeration:
    """`draw(key, *point)` gives a real vector."""

    def __init__(self, draw: Callable[..., Any], key: Any, point: Sequence[np.ndarray]) -> None:
        graph = Graph(draw, key, point)
        needed = ancestors(graph.results, lambda _: False)
        choices = [choice for choice in graph.choices if choice in set(needed)]
        numbers: dict[Node, int] = {choice: k for k, choice in enumerate(choices, 1)}
        # A value belongs to the stage after the last choice that it depends on.
        stages: dict[Node, int] = {}
        last_read: dict[Node, int] = dict.fromkeys(graph.results, len(choices))
        for node in needed:
            stages[node] = numbers.get(node) or max((stages[n] for n in node.inputs), default=0)
            for source in node.inputs:
                read = stages[node] - (node in numbers)
                last_read[source] = max(last_read.get(source, 0), read)

        fixed = [jax.ShapeDtypeStruct(value.shape, value.dtype) for value in point]
        carried: dict[Node, Any] = {Node(int): jax.ShapeDtypeStruct((), np.int64)}
        self._stages: list[_Stage] = []
        for k, choice in enumerate([*choices, None]):
            onward = [node for node in needed if 0 < stages[node] <= k < last_read[node]]
            outputs = [*choice.inputs, *onward] if choice else graph.results
            function = _between([*carried, *graph.arguments], outputs)
            examples = [*carried.values(), *fixed]
            self._stages.append(_Stage(Batched(function, examples), choice))
            if choice:
                shapes = jax.eval_shape(function, *examples)[1:] if onward else []
                index = jax.ShapeDtypeStruct((choice.entries,), np.int64)
                carried = {choice: index, **dict(zip(onward, shapes, strict=True))}

    def moments(self, point: Sequence[np.ndarray], run: Floats) -> tuple[np.ndarray, np.ndarray]:
        """The mean of the draw, and the mean of its magnitude."""
        weights, carried = np.ones(1), [np.zeros(1, np.int64)]
        for stage in self._stages:
            mapped = (True,) * len(carried) + (False,) * len(point)
            results = stage.batched.run([*carried, *point], mapped, run)
            if stage.choice:
                weights, parts = _merged(weights, [np.moveaxis(part, -1, 0) for part in results])
                weights, carried = _branched(weights, parts[0], parts[1:])
                run.meter.work += len(weights)
        return (results[0] * weights).sum(-1), (np.abs(results[0]) * weights).sum(-1)


def _between(inputs: Sequence[Node], outputs: Sequence[Node]) -> Callable[..., Any]:
    return lambda *values: evaluate(outputs, dict(zip(inputs, values, strict=True)))


def _merged(weights: np.ndarray, parts: list[np.ndarray]) -> tuple[np.ndarray, list[np.ndarray]]:
    rows = [np.ascontiguousarray(part).reshape(len(weights), -1).view(np.uint8) for part in parts]
    joined = np.ascontiguousarray(np.hstack(rows))
    keys = joined.view(f"V{joined.shape[1]}").ravel()
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return np.bincount(group, weights), [part[first] for part in parts]


def _branched(
    weights: np.ndarray, chances: np.ndarray, carried: list[np.ndarray]
) -> tuple[np.ndarray, list[np.ndarray]]:
    """A history for each possible outcome of each history."""
    parent, picks = np.arange(len(weights)), np.zeros((len(weights), 0), np.int64)
    for entry in range(chances.shape[1]):
        table = chances[parent, entry]
        rows, outcome = np.nonzero(table)
        if len(rows) > MOST_HISTORIES:
            raise NotEnumerable(f"has more than {MOST_HISTORIES:,} outcomes to keep apart")
        weights, parent = weights[rows] * table[rows, outcome], parent[rows]
        picks = np.column_stack([picks[rows], outcome])
    return weights, [picks, *(part[parent] for part in carried)]
