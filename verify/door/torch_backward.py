"""The ways in which training runs a backward pass, beside the plain one.

Each is tried in floats at some points of the plain check. One that strays there becomes a `Doubt`,
which the engine then judges as a claim of its own.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import jax
import numpy as np
import torch

from verify.door.rules import Doubt, Function
from verify.door.torch_calls import array, gradients, rules_behind, tensors_in
from verify.door.torch_graphs import Graph, arrays, recorded
from verify.evaluate.arithmetic import Shaken
from verify.evaluate.notices import running

Arrays = list[np.ndarray]

_STRAYS = 1e-10  # of the largest entry: more than another order of summation explains
_STEP = 1e-6  # of the central difference that screens double backward
_STRAYS_FROM_QUOTIENT = 1e-6
_FIRST_POINTS = 3  # of each shape, at which everything is tried
_THEREAFTER = 7  # after those, the first order is tried at one point in this many


class Backward:
    """The pullbacks of `function`. Each takes the inputs, and then the cotangent."""

    def __init__(self, function: Function, varied: Sequence[int]) -> None:
        self._function, self._varied = function, varied
        self._doubts: dict[str, Doubt] = {}
        self._visits: Counter[tuple[Any, ...]] = Counter()

    def doubts(self) -> list[Doubt]:
        # A fault of the first order would also show in the second, under the wrong name.
        return sorted(self._doubts.values(), key=lambda doubt: doubt.of is not None)

    def watched_pullback(self, *args: Any) -> Arrays:
        found = self._pulled(args, self._varied)
        if isinstance(running.get(), Shaken) or not all(np.isfinite(g).all() for g in found):
            return found
        shapes = tuple(g.shape for g in found)
        self._visits[shapes] += 1
        if self._visits[shapes] > _FIRST_POINTS and self._visits[shapes] % _THEREAFTER:
            return found
        for words, advice, pullback in self._variants(len(jax.tree.leaves(args[-1]))):
            if words not in self._doubts:
                self._try(words, advice, pullback, args, found)
        self._watch_cotangents(args[:-1])
        if self._visits[shapes] <= _FIRST_POINTS:
            self._watch_second_order(args[:-1])
        return found

    def _variants(self, outputs: int) -> Iterator[tuple[str, str, Function]]:
        if len(self._varied) > 1:
            yield "for each input alone", "", self._singly
        yield (
            "on a second backward pass",
            "The first pass changes or deletes what forward saved, which retain_graph=True needs.",
            self._twice,
        )
        advice = "After ctx.set_materialize_grads(False), an unused output has the cotangent None."
        for i in range(outputs):
            which = f"the cotangent of output {i}" if outputs > 1 else "the cotangent"
            yield f"when {which} is None", advice, partial(self._split, {i})
        if outputs > 1:
            yield "when every cotangent is None", advice, partial(self._split, set())

    def _try(
        self, words: str, advice: str, pullback: Function, args: Sequence[Any], plain: Arrays
    ) -> None:
        def survived(*args: Any) -> Arrays:
            try:
                return list(pullback(*args))
            except Exception:  # the plain pass runs, so a crash is a missing value
                return [g * np.nan for g in self._pulled(args, self._varied)]

        try:
            if _close(pullback(*args), plain, _STRAYS):
                return
        except Exception as error:
            advice = f"It raises {type(error).__name__}: {error!s:.150}. {advice}".strip()
        self._doubts[words] = Doubt(f"gives its pullback, {words},", survived, advice=advice)

    def _pulled(self, args: Sequence[Any], places: Sequence[int]) -> Arrays:
        with recorded(self._function, args[:-1], places) as graph:
            if not graph.smooth:
                return graph.pull([])
            return graph.pull(jax.tree.leaves(args[-1]))

    def _singly(self, *args: Any) -> Arrays:
        with recorded(self._function, args[:-1], self._varied) as graph:
            smooth = [y.requires_grad for y in graph.outputs]
        found = []
        for i in self._varied:
            with recorded(self._function, args[:-1], [i]) as graph:
                # An output may depend on the other inputs alone.
                outputs = [y for y, kept in zip(graph.outputs, smooth, strict=True) if kept]
                pairs = zip(outputs, jax.tree.leaves(args[-1]), strict=False)
                found += graph.pull([g for y, g in pairs if y.requires_grad])
        return found

    def _twice(self, *args: Any) -> Arrays:
        with recorded(self._function, args[:-1], self._varied) as graph:
            cotangents = jax.tree.leaves(args[-1])[: len(graph.smooth)]
            graph.pull(cotangents)
            return graph.pull(cotangents)

    def _split(self, group: set[int], *args: Any) -> Arrays:
        """The pullback as a sum of two: with None for the outputs in `group`, and for the rest."""
        halves = []
        for inside in (True, False):
            with recorded(self._function, args[:-1], self._varied) as graph:
                given = enumerate(jax.tree.leaves(args[-1])[: len(graph.smooth)])
                halves.append(graph.pull([g if (i in group) == inside else None for i, g in given]))
        return [first + second for first, second in zip(*halves, strict=True)]

    def _watch_cotangents(self, inputs: Sequence[Any]) -> None:
        words = "leaves its cotangent unchanged"
        if words in self._doubts or _close(*self._cotangents(inputs), 0):
            return
        self._doubts[words] = Doubt(
            words,
            lambda *inputs: self._cotangents(inputs)[1],
            equals=lambda *inputs: self._cotangents(inputs)[0],
            advice="Other nodes of the graph read the same tensor. Clone it before writing to it.",
        )

    def _cotangents(self, inputs: Sequence[Any]) -> tuple[Arrays, Arrays]:
        """What each rule receives, before and after its backward pass."""
        before: Arrays = []
        after: Arrays = []
        received: list[Any] = []

        def on_entry(cotangents: Any) -> None:
            received[:] = tensors_in(cotangents)
            before.extend(map(array, received))

        with recorded(self._function, inputs, self._varied) as graph:
            for node in rules_behind(graph.outputs):
                node.register_prehook(on_entry)
                node.register_hook(lambda *_: after.extend(map(array, received)))
            graph.pull([_weights(y.shape, i) for i, y in enumerate(graph.smooth)])
        return before, after

    def _slopes(self, graph: Graph, *, create_graph: bool) -> list[Any]:
        """The gradient of a fixed quadratic loss, whose cotangents depend on the inputs."""
        cotangents = [
            torch.from_numpy(_weights(y.shape, i)) * (1 + y) for i, y in enumerate(graph.smooth)
        ]
        return gradients(graph.smooth, graph.sources, cotangents, create_graph=create_graph)

    def _gradient(self, *inputs: Any) -> Any:
        with recorded(self._function, inputs, self._varied) as graph:
            return arrays(self._slopes(graph, create_graph=False))

    def _second_pullback(self, *args: Any) -> Arrays:
        with recorded(self._function, args[:-1], self._varied) as graph:
            slopes = self._slopes(graph, create_graph=True)
            pairs = zip(slopes, jax.tree.leaves(args[-1]), strict=True)
            return replace(graph, outputs=slopes).pull([g for y, g in pairs if y.requires_grad])

    def _watch_second_order(self, inputs: Sequence[Any]) -> None:
        words = "gives its second derivative, by double backward,"
        if words in self._doubts:
            return
        leaves, tree = jax.tree.flatten([inputs[i] for i in self._varied])
        direction = [_weights(np.shape(x), i + len(leaves)) for i, x in enumerate(leaves)]

        def gradient_at(step: float) -> Arrays:
            parts = [x + step * d for x, d in zip(leaves, direction, strict=True)]
            moved = dict(zip(self._varied, jax.tree.unflatten(tree, parts), strict=True))
            found = self._gradient(*(moved.get(i, x) for i, x in enumerate(inputs)))
            return [np.conj(g) for g in jax.tree.leaves(found)]

        try:
            if not self._allows_second_order(inputs):
                return
            # The Hessian is symmetric, so this pullback is also the slope along the direction.
            found = self._second_pullback(*inputs, direction)
            pairs = zip(gradient_at(_STEP), gradient_at(-_STEP), strict=True)
        except (RuntimeError, TypeError, ValueError):
            return  # torch refuses, so nobody is given a wrong number
        quotient = [(ahead - behind) / (2 * _STEP) for ahead, behind in pairs]
        if _close(found, quotient, _STRAYS_FROM_QUOTIENT):
            return
        meant = not self._leaves_the_graph(inputs)
        advice = "If double backward is not meant to work, mark backward @once_differentiable."
        if not meant:
            advice = f"It uses values that are outside the graph. {advice}"
        self._doubts[words] = Doubt(
            words, self._second_pullback, of=self._gradient, advice=advice, binding=meant
        )

    def _allows_second_order(self, inputs: Sequence[Any]) -> bool:
        """Whether every backward pass is on the graph, as `once_differentiable` is not."""
        on_graph: list[bool] = []

        def on_exit(returned: Any, _: Any) -> None:
            tensors = tensors_in(returned)
            refuses = any(isinstance(g.grad_fn, _refusal()) for g in tensors)
            on_graph.append(any(g.requires_grad for g in tensors) and not refuses)

        with recorded(self._function, inputs, self._varied) as graph:
            for node in rules_behind(graph.outputs):
                node.register_hook(on_exit)
            self._slopes(graph, create_graph=True)
        return bool(on_graph) and all(on_graph)

    def _leaves_the_graph(self, inputs: Sequence[Any]) -> bool:
        """Whether a rule saves a result that has no graph, or its backward pass leaves torch."""
        with recorded(self._function, inputs, self._varied) as graph:
            nodes = rules_behind(graph.outputs)
            saved = jax.tree.leaves([(node.saved_tensors, vars(node)) for node in nodes])
            loose = [array(x) for x in tensors_in(saved) if not x.requires_grad]
            before = graph.scope.departures
            self._slopes(graph, create_graph=True)
            if graph.scope.departures > before:
                return True
        loose += [np.asarray(x) for x in saved if isinstance(x, np.ndarray | float)]
        given = [x for x in jax.tree.leaves(inputs) if isinstance(x, np.ndarray | float)]
        return any(
            x.dtype.kind in "fc" and not any(np.array_equal(x, other) for other in given)
            for x in loose
        )


@cache
def _refusal() -> type:
    """The class of the node with which `once_differentiable` refuses a second backward pass."""
    return type(torch._C._functions.DelayedError(b"", 1)(torch.ones(1, requires_grad=True)).grad_fn)


def _weights(shape: Sequence[int], stream: int) -> np.ndarray:
    return np.asarray(np.random.default_rng(stream).standard_normal(tuple(shape)))


def _close(found: Arrays, wanted: Arrays, share: float) -> bool:
    return len(found) == len(wanted) and all(
        a.shape == b.shape
        and np.allclose(a, b, 0, share * np.abs(b[np.isfinite(b)]).max(initial=0), equal_nan=True)
        for a, b in zip(found, wanted, strict=True)
    )
