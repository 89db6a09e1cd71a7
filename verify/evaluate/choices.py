"""A random function as a straight line of operations, in which each discrete choice is one step.

JAX makes a choice by comparing uniform noise with a threshold, or by taking the argmax of logits
plus Gumbel noise. The noise is followed to that use, and replaced by the chances of the outcomes.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Literal
from jax.random import key_data

from verify.evaluate.equations import is_from_jax, parameters

_CALLS = frozenset({"jit", "remat2", "closed_call", "custom_jvp_call", "custom_vjp_call"})
_SOURCES = frozenset({"random_bits", "random_gamma", "threefry2x32", "rng_bit_generator"})
_AFFINE = frozenset({"add", "sub", "mul", "neg"})
_LAYOUT = frozenset({"reshape", "transpose", "squeeze", "broadcast_in_dim", "copy"})
_MOST_TURNS = 1000  # of a loop with choices in it
_LONGEST_SHUFFLE = 8


class NotEnumerable(Exception):
    """The message completes "it ...", and says why the outcomes cannot be listed."""


@dataclass(frozen=True, eq=False)
class Node:
    """One value, or a list of them, computed from others."""

    function: Callable[..., Any]
    inputs: tuple[Node, ...] = ()


@dataclass(frozen=True, eq=False)
class Choice(Node):
    """An index for each row of its one input, a table of chances shaped (entries, outcomes)."""

    entries: int = 0
    outcomes: int = 0


@dataclass(frozen=True, eq=False)
class _Noise:
    """`offset + scale * noise`, for noise of the named law. It may be used once."""

    law: str
    shape: tuple[int, ...]
    offset: Node
    scale: Node


class Graph:
    """`results` of `function(key, *point)`, as nodes over `arguments` and `choices`."""

    def __init__(self, function: Callable[..., Any], key: Any, point: Sequence[Any]) -> None:
        traced = jax.make_jaxpr(lambda *args: function(*args))(key, *point)
        self.arguments = [Node(_given) for _ in point]
        self.choices: list[Choice] = []
        self._keys: list[Node] = []
        self._used: set[_Noise] = set()
        results = self._inline(traced, [_constant(key), *self.arguments])
        self.results = [_plain(value) for value in results]
        self._require_fresh_keys()

    def _inline(self, closed: ClosedJaxpr | Jaxpr, args: Sequence[Any]) -> list[Any]:
        jaxpr = closed.jaxpr if isinstance(closed, ClosedJaxpr) else closed
        known: dict[Any, Any] = dict(zip(jaxpr.invars, args, strict=True))
        consts = map(_constant, getattr(closed, "consts", ()))
        known.update(zip(jaxpr.constvars, consts, strict=True))

        def read(atoms: Sequence[Any]) -> list[Any]:
            return [_literal(atom) if type(atom) is Literal else known[atom] for atom in atoms]

        for equation in jaxpr.eqns:
            outputs = self._add(equation, read(equation.invars))
            known.update(zip(equation.outvars, outputs, strict=True))
        return read(jaxpr.outvars)

    def _add(self, equation: JaxprEqn, inputs: list[Any]) -> list[Any]:
        name, params = equation.primitive.name, equation.params
        own = name == "jit" and is_from_jax(params["jaxpr"].jaxpr.debug_info)
        called = params["name"] if own else None
        noisy = any(isinstance(value, _Noise) for value in inputs)
        if called in ("_uniform", "_gumbel", "_randint", "_shuffle"):
            self._keys.append(inputs[0])
            return [self._sample(called, equation, [_plain(value) for value in inputs[1:]])]
        if noisy and (name not in _CALLS or called in ("searchsorted", "_searchsorted")):
            return [self._use(called or name, equation, inputs)]
        if not noisy and not _is_random(equation):
            return _apply(equation, inputs)
        if name in _CALLS:
            if called in ("_normal", "_truncated_normal", "_gamma", "_poisson", "_binomial"):
                raise NotEnumerable(f"calls jax.random.{called[1:]}")
            return self._inline(params.get("jaxpr") or params["call_jaxpr"], inputs)
        if name == "scan":
            return self._unrolled(equation, inputs)
        if name in ("while", "cond"):
            raise NotEnumerable(f"draws inside a {'while_loop' if name == 'while' else name}")
        raise NotEnumerable("draws from a law with too many outcomes to list")

    def _unrolled(self, equation: JaxprEqn, inputs: list[Node]) -> list[Node]:
        params = parameters(equation)
        fixed, carried, length = params["num_consts"], params["num_carry"], params["length"]
        if length > _MOST_TURNS:
            raise NotEnumerable(f"draws inside a loop of more than {_MOST_TURNS} turns")
        carry, rows = inputs[fixed : fixed + carried], {}
        for i in range(length)[:: -1 if params["reverse"] else 1]:
            items = [Node(partial(_item, i), (x,)) for x in inputs[fixed + carried :]]
            results = self._inline(params["jaxpr"], [*inputs[:fixed], *carry, *items])
            carry, rows[i] = results[:carried], results[carried:]
        stacks = [
            Node(partial(_stack, out.aval), tuple(_plain(rows[i][k]) for i in range(length)))
            for k, out in enumerate(equation.outvars[carried:])
        ]
        return carry + stacks

    def _sample(self, sampler: str, equation: JaxprEqn, inputs: list[Node]) -> Any:
        out: Any = equation.outvars[0].aval
        if sampler == "_gumbel":
            return _Noise("gumbel", out.shape, _filled(0, out), _filled(1, out))
        if sampler == "_shuffle":
            if out.ndim != 1 or out.size > _LONGEST_SHUFFLE:
                raise NotEnumerable(f"shuffles more than one list of {_LONGEST_SHUFFLE} items")
            orders = np.array(list(itertools.permutations(range(out.size))))
            index = self._choose(_even(1, len(orders)), (), len(orders))
            return Node(lambda x, i: x[jnp.asarray(orders)[i]], (inputs[0], index))
        if any(
            getattr(atom.aval, "shape", ()) not in ((), out.shape) for atom in equation.invars[1:]
        ):
            raise NotEnumerable("broadcasts the limits of uniform or randint")
        if sampler == "_uniform":
            low = Node(lambda low: jnp.broadcast_to(low, out.shape).astype(out.dtype), (inputs[0],))
            return _Noise("uniform", out.shape, low, Node(jnp.subtract, (inputs[1], low)))
        least, beyond = (np.asarray(end) for end in _fixed(inputs, "the limits of randint"))
        widths = np.broadcast_to(np.maximum(beyond - least, 1), out.shape).reshape(-1, 1)
        if widths.max() > 2**16:
            raise NotEnumerable("draws from a law with too many outcomes to list")
        chances = (np.arange(widths.max()) < widths) / widths
        index = self._choose(_constant(chances), out.shape, chances.shape[1])
        return Node(lambda i: (least + i).astype(out.dtype), (index,))

    def _use(self, name: str, equation: JaxprEqn, inputs: list[Any]) -> Any:
        """Carry noise through a step that keeps its law, or make the choice that it decides."""
        place = next(i for i, value in enumerate(inputs) if isinstance(value, _Noise))
        noise, out = inputs[place], equation.outvars[0].aval
        others = [_plain(value) for i, value in enumerate(inputs) if i != place]
        if noise in self._used:
            raise NotEnumerable(f"uses the same {noise.law} noise twice")
        self._used.add(noise)
        shape, dtype = out.shape, out.dtype  # type: ignore[attr-defined]

        def through(part: Node) -> Node:
            return _apply(equation, [*others[:place], part, *others[place:]])[0]

        if name == "argmax" and noise.law == "gumbel":
            (axis,) = equation.params["axes"]
            chances = Node(lambda z: jax.nn.softmax(jnp.moveaxis(z, axis, -1)), (noise.offset,))
            return Node(
                lambda i: i.astype(dtype), (self._choose(chances, shape, noise.shape[axis]),)
            )
        if math.prod(shape) != math.prod(noise.shape):
            raise NotEnumerable(f"uses the same {noise.law} noise twice")
        if name in _LAYOUT or (name == "convert_element_type" and dtype.kind == "f"):
            return _Noise(noise.law, shape, through(noise.offset), through(noise.scale))
        if shape == noise.shape and (name == "add" or (name == "sub" and place == 0)):
            return replace(noise, offset=through(noise.offset))
        if noise.law == "uniform" and shape == noise.shape:
            if name in _AFFINE:
                scale = (
                    Node(jnp.negative, (noise.scale,)) if name == "sub" else through(noise.scale)
                )
                return replace(noise, offset=through(noise.offset), scale=scale)
            if name in ("lt", "le", "gt", "ge"):
                chances = Node(_split, (noise.offset, noise.scale, Node(_column, (others[0],))))
                above = (name in ("gt", "ge")) == (place == 0)
                return Node(lambda i: i == int(above), (self._choose(chances, shape, 2),))
            edges: Any = equation.invars[0].aval
            if name.endswith("searchsorted") and place == 1 and edges.ndim == 1:
                # The last edge is the total of the weights, which only rounding can pass.
                chances = Node(partial(_split, least=1e-14), (noise.offset, noise.scale, *others))
                index = self._choose(chances, shape, edges.size + 1)
                return Node(lambda i: i.astype(dtype), (index,))
        raise NotEnumerable(f"uses {noise.law} noise as a real number")

    def _choose(self, chances: Node, shape: tuple[int, ...], outcomes: int) -> Node:
        table = Node(lambda p: jnp.reshape(p, (-1, outcomes)), (chances,))
        self.choices.append(Choice(_given, (table,), math.prod(shape), outcomes))
        return Node(lambda i: i.reshape(shape), (self.choices[-1],))

    def _require_fresh_keys(self) -> None:
        """The chances of choices multiply only if no key is used twice."""
        found = _fixed(self._keys, "a key")
        words = [row for key in found for row in np.asarray(key_data(key)).reshape(-1, 2)]
        if len({tuple(row) for row in words}) < len(words):
            raise NotEnumerable("uses one key for two draws, which are then not independent")


def ancestors(nodes: Iterable[Node], stop: Callable[[Node], bool]) -> list[Node]:
    """The nodes and what they are computed from, inputs first. It does not look behind a `stop`."""
    ordered: dict[Node, None] = {}
    pending = [(node, False) for node in nodes]
    while pending:
        node, ready = pending.pop()
        if ready or stop(node):
            ordered[node] = None
        elif node not in ordered:
            pending += [(node, True), *((source, False) for source in node.inputs)]
    return list(ordered)


def evaluate(nodes: Sequence[Node], given: dict[Node, Any]) -> list[Any]:
    values = dict(given)
    for node in ancestors(nodes, given.__contains__):
        if node not in values:
            values[node] = node.function(*(values[source] for source in node.inputs))
    return [values[node] for node in nodes]


def _fixed(nodes: Sequence[Node], what: str) -> list[Any]:
    if any(node.function is _given for node in ancestors(nodes, lambda _: False)):
        raise NotEnumerable(f"computes {what} from its inputs or from an earlier draw")
    return evaluate(nodes, {})


def _is_random(equation: JaxprEqn) -> bool:
    inner = (getattr(v, "jaxpr", v) for v in jax.tree.leaves(list(equation.params.values())))
    return equation.primitive.name in _SOURCES or any(
        _is_random(step) for body in inner if isinstance(body, Jaxpr) for step in body.eqns
    )


def _apply(equation: JaxprEqn, inputs: Sequence[Node]) -> list[Node]:
    variables = [atom for atom in equation.invars if type(atom) is not Literal]
    sources = dict(zip(map(id, equation.invars), inputs, strict=True))
    unique = list(dict.fromkeys(variables))
    alone = Jaxpr([], unique, equation.outvars, [equation], debug_info=_unnamed())
    whole = Node(partial(jax.core.eval_jaxpr, alone, []), tuple(sources[id(v)] for v in unique))
    return [Node(partial(_item, k), (whole,)) for k in range(len(equation.outvars))]


def _unnamed() -> Any:
    return jax.api_util.debug_info("choices", _given, (), {})._replace(
        arg_names=None, result_paths=None
    )


def _plain(value: Any) -> Node:
    if isinstance(value, _Noise):
        raise NotEnumerable(f"uses {value.law} noise as a real number")
    return value


def _split(offset: Any, scale: Any, edges: Any, least: float = 0.0) -> Any:
    """The chances that `offset + scale * uniform` falls in each gap between sorted edges."""
    low = jnp.minimum(offset, offset + scale)[..., None]
    below = jnp.clip((edges - low) / jnp.abs(scale)[..., None], 0, 1)
    last = 1 - below[..., -1:]
    return jnp.concatenate([jnp.diff(below, prepend=0.0), jnp.where(last < least, 0, last)], -1)


def _given() -> Any:
    raise AssertionError("an argument or a choice was not given a value")


def _constant(value: Any) -> Node:
    return Node(lambda: value)


def _literal(atom: Any) -> Node:
    return _constant(np.asarray(atom.val, atom.aval.dtype))


def _filled(value: float, like: Any) -> Node:
    return _constant(np.full(like.shape, value, like.dtype))


def _even(entries: int, outcomes: int) -> Node:
    return _constant(np.full((entries, outcomes), 1 / outcomes))


def _column(x: Any) -> Any:
    return jnp.asarray(x)[..., None]


def _item(index: int, values: Any) -> Any:
    return values[index]


def _stack(like: Any, *rows: Any) -> Any:
    return jnp.stack(rows) if rows else jnp.zeros(like.shape, like.dtype)
