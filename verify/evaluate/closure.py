"""A function of one point, parted from what it closes over, and run on many points in NumPy."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import reduce
from itertools import cycle
from operator import or_
from typing import Any

import jax
import numpy as np
from jax.extend.core import ClosedJaxpr, Jaxpr, Literal, Primitive, jaxpr_as_fun
from jax.interpreters import ad, batching, mlir

from verify.evaluate.arithmetic import Floats
from verify.evaluate.equations import is_from_jax
from verify.evaluate.program import Program, Step
from verify.evaluate.protocols import Meter

# Primes, so that the axis over points can be told from the user's own axes.
_SHORT, _LONG = 509, 4093
_MOST_SIGNALS = 48
_MOST_ENTRIES = 20_000_000  # in all the steps of one run, to bound its memory
_COMPARISONS = frozenset({"lt", "le", "gt", "ge", "max", "min"})
_KINKS = frozenset({"abs", "sign"})
_BREAKS = _COMPARISONS | _KINKS | {
    "eq", "ne", "floor", "ceil", "round", "rem", "clamp", "atan2", "sort", "top_k", "while",
    "reduce_max", "reduce_min", "argmax", "argmin", "cummax", "cummin", "custom_vjp_call",
}  # fmt: skip
# JAX's own functions that are smooth, though they branch to keep their digits.
_SMOOTH = frozenset({"logaddexp", "_logaddexp", "log_ndtr", "xlogy", "xlog1py", "_ndtr"})
_POINT, _PARAMETER, _BROKEN = 1, 2, 4  # what a value depends on
_WIDER: dict[Any, np.dtype] = {
    np.dtype(np.float32): np.dtype(np.float64),
    np.dtype(np.complex64): np.dtype(np.complex128),
}
_MOST_NOTED = 2

_noted: ContextVar[dict[Program, Sequence[np.ndarray]] | None] = ContextVar("noted", default=None)


@contextmanager
def noting_runs(runs: dict[Program, Sequence[np.ndarray]]) -> Iterator[None]:
    """Enter in `runs` the first few programs that run in batches inside, with their arguments."""
    token = _noted.set(runs)
    try:
        yield
    finally:
        _noted.reset(token)


def convert(function: Callable[[Any], Any], example: Any) -> tuple[Callable[..., Any], list[Any]]:
    """`closed` and `captured`, such that `closed(x, *captured)` is `function(x)`."""
    traced, shapes = jax.make_jaxpr(lambda x: function(x), return_shape=True)(example)
    jaxpr, structure = traced.jaxpr, jax.tree.structure(shapes)

    def closed(x: Any, *captured: Any) -> Any:
        return jax.tree.unflatten(structure, jax.core.eval_jaxpr(jaxpr, captured, x))

    return closed, list(traced.consts)


def call_with_rule(function: Callable[..., Any], rule: Callable[..., Any], *args: Any) -> Any:
    """`function(*args)`, differentiated by `rule(args, tangents)`, where None is a zero tangent.

    Unlike a custom_jvp, this is no claim of the user's: the judge audits it at a few points, as
    it does the rules of JAX's own primitives, and does not take differences at every point.
    """
    leaves, inputs = jax.tree.flatten(args)
    body, shapes = jax.make_jaxpr(
        lambda *flat: function(*jax.tree.unflatten(inputs, flat)), return_shape=True
    )(*leaves)

    def flat_rule(primals: Sequence[Any], tangents: Sequence[Any]) -> tuple[Any, ...]:
        pair = rule(jax.tree.unflatten(inputs, primals), jax.tree.unflatten(inputs, tangents))
        return tuple(map(jax.tree.leaves, pair))

    results = _ruled_call.bind(*leaves, call_jaxpr=body, rule=flat_rule)
    return jax.tree.unflatten(jax.tree.structure(shapes), results)


def _call(*args: Any, call_jaxpr: ClosedJaxpr, rule: Any) -> Any:
    return jaxpr_as_fun(call_jaxpr)(*args)


def _call_jvp(primals: Any, tangents: Any, *, call_jaxpr: ClosedJaxpr, rule: Any) -> Any:
    return rule(list(primals), [None if type(t) is ad.Zero else t for t in tangents])


def _call_batch(args: Any, axes: Any, *, call_jaxpr: ClosedJaxpr, rule: Any) -> Any:
    def mapped_rule(primals: Any, tangents: Any) -> Any:
        return jax.vmap(rule, (list(axes), list(axes)))(list(primals), list(tangents))

    results = call_with_rule(jax.vmap(jaxpr_as_fun(call_jaxpr), tuple(axes)), mapped_rule, *args)
    return results, [0] * len(results)


# To an interpreter it is a plain call, so it has the name and the parameter of one.
_ruled_call = Primitive("closed_call")
_ruled_call.multiple_results = True
_ruled_call.def_impl(_call)
_ruled_call.def_abstract_eval(lambda *_, call_jaxpr, rule: call_jaxpr.out_avals)
mlir.register_lowering(_ruled_call, mlir.lower_fun(_call, multiple_results=True))
ad.primitive_jvps[_ruled_call] = _call_jvp
batching.primitive_batchers[_ruled_call] = _call_batch


def has_moving_break(function: Callable[..., Any], examples: Sequence[Any]) -> bool:
    """Whether `function(x, *parameters)` may have a jump or kink in x that a parameter moves.

    A derivative rule from outside JAX counts as one, since it may be as wrong.
    """
    jaxpr = jax.make_jaxpr(lambda *args: function(*args))(*examples).jaxpr
    sources = [_POINT] + [_PARAMETER] * (len(examples) - 1)
    return any(found & _BROKEN for found in _dependence(jaxpr, sources))


def _dependence(jaxpr: Jaxpr, sources: Sequence[int]) -> list[int]:
    known: dict[Any, int] = dict(zip(jaxpr.invars, sources, strict=True))

    def read(atoms: Sequence[Any]) -> list[int]:
        return [0 if type(atom) is Literal else known.get(atom, 0) for atom in atoms]

    positive: set[Any] = set()  # logsumexp takes the abs of a sum of exponentials
    for equation in jaxpr.eqns:
        name, inputs = equation.primitive.name, read(equation.invars)
        joint = reduce(or_, inputs, 0)
        inner = [v for v in equation.params.values() if isinstance(v, ClosedJaxpr | Jaxpr)]
        body: Any = getattr(inner[0], "jaxpr", inner[0]) if inner else None
        own = body is not None and not is_from_jax(body.debug_info)
        mixed = joint & _POINT and joint & _PARAMETER
        if name == "exp" or (
            name in ("reduce_sum", "abs") and any(equation.invars[0] is v for v in positive)
        ):
            positive.add(equation.outvars[0])
            outputs = [joint]
        elif name == "stop_gradient":
            outputs = [joint & _POINT]
        elif name.startswith("custom_") and own and joint & _PARAMETER:
            outputs = [joint | _BROKEN]
        elif body is not None and not own and body.debug_info.func_name in _SMOOTH:
            outputs = [joint]
        elif body is not None and name in ("jit", "custom_jvp_call"):
            outputs = _dependence(body, inputs)
        else:
            rounds = name == "convert_element_type" and not jax.dtypes.issubdtype(
                equation.params["new_dtype"], np.inexact
            )
            hidden = name in ("scan", "cond", "remat2", "closed_call", "pure_callback")
            outputs = [
                joint | _BROKEN if mixed and (name in _BREAKS or rounds or hidden) else joint
            ]
        known.update(zip(equation.outvars, cycle(outputs)))
    return read(jaxpr.outvars)


def widen(values: Any) -> np.ndarray:
    values = np.asarray(values)
    return values.astype(_WIDER.get(values.dtype, values.dtype), copy=False)


class Batched:
    """Runs `function(x, *args)` in float64, whatever the width that it was traced in."""

    def __init__(self, function: Callable[..., Any], examples: Sequence[Any]) -> None:
        self._function, self._examples = function, examples
        self._x64 = bool(jax.config.jax_enable_x64)  # type: ignore[attr-defined]
        self._programs: dict[tuple[int, tuple[bool, ...]], Program] = {}

    def run(
        self,
        args: Sequence[np.ndarray],
        mapped: tuple[bool, ...],
        arithmetic: Floats,
        held: Sequence[np.ndarray] | None = None,
    ) -> list[np.ndarray]:
        """The results, then any signals, with the points along the last axis.

        The `mapped` arguments have the points along their first axis. What passes through
        stop_gradient is computed from `held`, if that is given.
        """
        count = len(args[0])
        short = self._program(_SHORT, mapped) if count <= 6 * _SHORT else None
        program = short or self._program(_LONG, mapped)
        if program.total_entries > _MOST_ENTRIES:
            program = short = self._program(_SHORT, mapped)
        size, chunks = _SHORT if short else _LONG, []

        def chunk(source: Sequence[np.ndarray], start: int) -> list[np.ndarray]:
            places: Any = slice(start, start + size)
            if start + size > count:
                places = np.minimum(np.arange(start, start + size), count - 1)
            return [x[places] if moves else x for x, moves in zip(source, mapped, strict=True)]

        holds = held is not None and any(s.name == "stop_gradient" for s in program.all_steps())
        for start in range(0, count, size):
            if (noted := _noted.get()) is not None and len(noted) < _MOST_NOTED:
                noted.setdefault(program, chunk(args, start))
            results = program.run(chunk(args, start), arithmetic)
            if holds and held is not None:
                moved = _run_holding(program, chunk(held, start), chunk(args, start), arithmetic)
                # Far out, logsumexp overflows if the maximum that it subtracts is held.
                pairs = zip(moved, results, strict=True)
                results = [np.where(np.isfinite(new), new, old) for new, old in pairs]
            chunks.append(
                results + (arithmetic.collect(size) if type(arithmetic) is Signals else [])
            )
        if len(chunks) == 1:
            return [part[..., :count] for part in chunks[0]]
        return [np.concatenate(parts, -1)[..., :count] for parts in zip(*chunks, strict=True)]

    def _program(self, size: int, mapped: tuple[bool, ...]) -> Program:
        if (size, mapped) not in self._programs:
            examples = [
                jax.ShapeDtypeStruct((size,) * moves + x.shape, x.dtype, weak_type=x.weak_type)
                for x, moves in zip(self._examples, mapped, strict=True)
            ]
            axes = tuple(0 if moves else None for moves in mapped)
            with jax.enable_x64(self._x64):
                program = Program.trace(jax.vmap(self._function, axes, -1), *examples)
            self._programs[size, mapped] = program if self._x64 else _widened(program)
        return self._programs[size, mapped]


class Signals(Floats):
    """Floats that keep what shows where a function has structure, even where it underflows.

    An exponent is largest where its term has a mode. A switch changes sign at a kink or a jump.
    """

    def __init__(self, meter: Meter) -> None:
        super().__init__(meter)
        self._exponents: list[np.ndarray] = []
        self._switches: list[np.ndarray] = []
        self._depth = 0

    def apply(self, step: Step, operands: list[Any]) -> Any:
        if step.reads_reals and not self._depth:
            if step.name == "exp":
                self._exponents.append(operands[0].real)
            elif step.name in _KINKS:
                self._switches.append(operands[0].real)
            elif step.name in _COMPARISONS:
                self._switches.append(np.real(operands[0] - operands[1]))
            # Logaddexp and logsumexp exponentiate only differences, but take the maximum first.
            if step.name == "max" and np.shape(operands[0]) == np.shape(operands[1]):
                self._exponents += [operand.real for operand in operands]
            elif step.name == "reduce_max":
                self._exponents.append(operands[0].real)
        # Loops and branches may run differently for each chunk, so they give no signals.
        self._depth += 1
        result = super().apply(step, operands)
        self._depth -= 1
        return result

    def collect(self, size: int) -> list[np.ndarray]:
        """The exponents and the switches of the last run, each shaped (signals, points)."""
        found = []
        for seen in (self._exponents, self._switches):
            rows = [
                x.swapaxes(x.shape.index(size), -1).reshape(-1, size)
                for x in seen
                if size in x.shape
            ]
            found.append(np.concatenate([np.empty((0, size)), *rows])[:_MOST_SIGNALS])
            seen.clear()
        return found


def _run_holding(
    program: Program, centre: list[np.ndarray], args: list[np.ndarray], outer: Floats
) -> list[np.ndarray]:
    arithmetic = outer.in_floats()
    arithmetic.hold(centre=True)
    program.run(centre, arithmetic)
    arithmetic.hold(centre=False)
    return program.run(args, arithmetic)


def _widened(program: Program) -> Program:
    for part in program.programs():
        part.literals = [widen(x) if isinstance(x, np.ndarray) else x for x in part.literals]
        for step in part.steps:
            step.dtypes = [_WIDER.get(dtype, dtype) for dtype in step.dtypes]
    return program
