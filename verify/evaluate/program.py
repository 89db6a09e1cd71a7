"""A jaxpr as a flat list of steps, and the one loop that runs it in any arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import jax
import numpy as np
from jax.extend.core import ClosedJaxpr, JaxprEqn, Literal

from verify.evaluate import cost, equations, xla
from verify.evaluate.balls import compare, each, to_balls
from verify.evaluate.equations import dtype_of
from verify.evaluate.protocols import Runner
from verify.evaluate.rules import Kind, Rule
from verify.evaluate.rules.special import APPROXIMATED

_TURNS = {"while": 10, "custom_linear_solve": 3}  # how often a body is taken to run
_WORK_A_STEP = 3
_WORTH_FREEING = 50_000  # operations in a run


@dataclass(slots=True, eq=False)
class Step:
    name: str
    kind: Kind
    floats: Callable[..., Any]
    balls: Callable[..., Any] | None
    branch: Callable[..., Any] | None
    inputs: list[int]
    outputs: list[int]
    dtypes: list[Any]  # None for PRNG keys, which stay JAX arrays
    multiple: bool
    reads_reals: bool
    constant: bool  # depends on no argument
    children: list[Program]
    equation: JaxprEqn
    by_rule: bool  # or else by XLA

    @property
    def idealised(self) -> bool:
        """Whether its balls follow what JAX means, and not what it computes."""
        return self.balls in (_always, _sign_bits)


class Program:
    """A traced function of arrays. Calls are inlined, and steps that nothing reads are dropped."""

    def __init__(self, closed: ClosedJaxpr, *, inside_rule: bool = False) -> None:
        self.closed = closed
        self.steps: list[Step] = []
        self.literals: list[Any] = [None] * len(closed.jaxpr.invars)  # one for each slot
        self.arity = len(self.literals)
        self._in_jax = 0  # how deep in JAX's own functions the inlining is
        self._own_slots: list[int] = []
        self._varying = set(range(len(self.literals)))
        self._approximated = self._has_own_rule = False
        self._rule_kinds: set[str] = set()
        self.inexact_literals: list[tuple[int, np.ndarray]] | None = None  # found when first needed
        self.results = self._inline(closed, list(range(len(self.literals))), inside_rule)
        self._drop_unread()

    @classmethod
    def trace(cls, function: Callable[..., Any], *examples: Any) -> Program:
        return cls(trace(function, *examples))

    def run(self, args: Sequence[Any], arithmetic: Runner) -> list[Any]:
        values = arithmetic.start(self)
        values[: len(args)] = args
        apply, spent = arithmetic.apply, self._spent
        for step in self.steps:
            result = apply(step, [values[slot] for slot in step.inputs])
            if step.multiple:
                for slot, value in zip(step.outputs, result, strict=False):
                    values[slot] = value
            else:
                values[step.outputs[0]] = result
            if spent:
                for slot in spent.get(step, ()):
                    values[slot] = None
        return [values[slot] for slot in self.results]

    @cached_property
    def _spent(self) -> dict[Step, list[int]]:
        """The slots that each step is the last to read, if they are large enough to be freed."""
        if self.entries < _WORTH_FREEING:
            return {}
        last = {slot: step for step in self.steps for slot in step.inputs}
        spent: dict[Step, list[int]] = {}
        for slot in last.keys() - set(self.results):
            spent.setdefault(last[slot], []).append(slot)
        return spent

    def programs(self) -> Iterator[Program]:
        yield self
        for step in self.steps:
            for child in step.children:
                yield from child.programs()

    def all_steps(self) -> Iterator[Step]:
        return (step for program in self.programs() for step in program.steps)

    @cached_property
    def entries(self) -> int:
        """Scalar operations in one run, without those of nested programs."""
        return sum(cost.operations(step.equation) for step in self.steps)

    @cached_property
    def work(self) -> float:
        """Of one run in floats, without that of nested programs."""
        operations = sum(cost.float_operations(step.equation) for step in self.steps)
        return _WORK_A_STEP * len(self.steps) + operations / cost.ENTRIES_A_UNIT

    @cached_property
    def largest(self) -> int:
        """The entries of its largest array."""
        return max(self._sizes(), default=0)

    @property
    def held(self) -> int:
        """The entries of all its arrays, which is the most that a run can hold."""
        return sum(self._sizes())

    @cached_property
    def total_entries(self) -> int:
        """Scalar operations in one run."""
        return self.entries + sum(turns * child.total_entries for turns, child in self._nested())

    @cached_property
    def array_work(self) -> float:
        """The work of one run that grows with the arrays, as that of a long loop does not."""
        own = self.work - _WORK_A_STEP * len(self.steps)
        return own + sum(turns * child.array_work for turns, child in self._nested())

    def _sizes(self) -> list[int]:
        return cost.sizes_of(v for step in self.all_steps() for v in step.equation.outvars)

    def _nested(self) -> Iterator[tuple[int, Program]]:
        for step in self.steps:
            for child in step.children:
                yield step.equation.params.get("length", _TURNS.get(step.name, 1)), child

    @cached_property
    def real_literals(self) -> list[np.ndarray]:
        found = (value for program in self.programs() for value in program.literals)
        return [v for v in found if isinstance(v, np.ndarray) and is_real(v.dtype)]

    @cached_property
    def own_literals(self) -> list[np.ndarray]:
        """The real literals written outside JAX's own functions, and outside any loop."""
        found = (self.literals[slot] for slot in self._own_slots)
        return [v for v in found if isinstance(v, np.ndarray) and is_real(v.dtype)]

    @cached_property
    def thresholds(self) -> list[np.ndarray]:
        """Those of its own literals that something is compared with."""
        compared: set[int] = set()
        for step in reversed(self.steps):
            if step.branch or (step.constant and not compared.isdisjoint(step.outputs)):
                compared.update(step.inputs)
        found = (self.literals[slot] for slot in self._own_slots if slot in compared)
        return [v for v in found if isinstance(v, np.ndarray) and is_real(v.dtype)]

    @cached_property
    def branches(self) -> bool:
        """Whether it has a kink or a jump."""
        return any(step.branch and not step.constant for step in self.all_steps())

    @cached_property
    def approximated(self) -> bool:
        """Whether it spells out one of JAX's series, in place of the function that is meant."""
        return any(program._approximated for program in self.programs())

    @cached_property
    def has_own_rule(self) -> bool:
        """Whether a derivative rule from outside JAX is attached to some part of it."""
        return any(program._has_own_rule for program in self.programs())

    @property
    def rule_kinds(self) -> set[str]:
        """The primitives by which derivative rules are attached to it, JAX's own included."""
        return {kind for program in self.programs() for kind in program._rule_kinds}

    @cached_property
    def differentiates(self) -> bool:
        """Whether autodiff wrote part of it."""
        return any(equations.is_under(step.equation, "jvp") for step in self.all_steps())

    @cached_property
    def hides_stop_gradient(self) -> bool:
        """Whether XLA runs one, so that a difference quotient cannot hold its value."""
        return any(
            inner.primitive.name == "stop_gradient"
            for step in self.all_steps()
            if not step.by_rule
            for inner in (step.equation, *equations.nested(step.equation))
        )

    @cached_property
    def branching_loops(self) -> set[str]:
        """The kinds of loop in it that branch on real numbers, as solvers do."""
        return {
            step.name
            for step in self.all_steps()
            if step.name in ("while", "scan")
            and any(inner.kind is Kind.DECIDES for c in step.children for inner in c.all_steps())
        }

    def _slot(self, value: Any = None, aval: Any = None) -> int:
        if aval is not None and dtype_of(aval) is not None:
            value = np.asarray(value, aval.dtype)
        if value is not None and not self._in_jax:
            self._own_slots.append(len(self.literals))
        self.literals.append(value)
        return len(self.literals) - 1

    def _inline(self, closed: ClosedJaxpr, args: list[int], inside_rule: bool) -> list[int]:
        jaxpr = closed.jaxpr
        slots: dict[Any, int] = dict(zip(jaxpr.invars, args, strict=True))
        for variable, value in zip(jaxpr.constvars, closed.consts, strict=True):
            slots[variable] = self._slot(value, variable.aval)

        def read(atom: Any) -> int:
            return self._slot(atom.val, atom.aval) if type(atom) is Literal else slots[atom]

        for equation in jaxpr.eqns:
            outputs = self._add(equation, [read(atom) for atom in equation.invars], inside_rule)
            slots.update(zip(equation.outvars, outputs, strict=True))
        return [read(atom) for atom in jaxpr.outvars]

    def _add(self, equation: JaxprEqn, inputs: list[int], inside_rule: bool) -> list[int]:
        name = equation.primitive.name
        # Autodiff never looks inside a custom rule's body, so stop_gradient says nothing there.
        if name == "stop_gradient" and inside_rule:
            return inputs
        body = equations.body_of(equation)
        if body is None:
            return self._step(equation, inputs, *equations.rule_for(equation), inside_rule)
        inside_rule = inside_rule or name.startswith("custom")
        self._rule_kinds |= {name} if name.startswith("custom") else set()
        info = body.jaxpr.debug_info
        from_jax = equations.is_from_jax(info)
        if name.startswith("custom") and not equations.is_rule_of_jax(equation, info):
            self._has_own_rule = True
        if from_jax and info.func_name in APPROXIMATED:
            arity, exact = APPROXIMATED[info.func_name]
            if exact and equations.is_trusted(name) and equations.is_plain_call(equation, arity):
                return self._step(equation, inputs, _true_function(Program(body), exact), {}, True)
            self._approximated = True
        self._in_jax += from_jax
        outputs = self._inline(body, inputs, inside_rule)
        self._in_jax -= from_jax
        return outputs

    def _step(
        self,
        equation: JaxprEqn,
        inputs: list[int],
        rule: Rule | None,
        given: dict[str, Any],
        inside_rule: bool,
    ) -> list[int]:
        name = equation.primitive.name
        outputs = [self._slot() for _ in equation.outvars]
        dtypes = [dtype_of(variable.aval) for variable in equation.outvars]
        reads_reals = any(is_real(dtype_of(atom.aval)) for atom in equation.invars)
        constant = self._varying.isdisjoint(inputs)
        if not constant:
            self._varying.update(outputs)
        children: list[Program] = []
        balls: Callable[..., Any] | None
        if rule is None:
            floats, balls, kind, branch = xla.compiled(equation), None, Kind.ROUNDS, None
        elif _yields_nothing(equation):
            floats = balls = partial(_empty_results, equation)
            kind, branch = Kind.MOVES, None
        else:
            floats, balls, kind, branch = rule.floats, rule.balls, rule.kind, rule.branch
            if rule.parameters:
                avals = [variable.aval for variable in equation.outvars]
                given = given | {"site": len(self.literals) + id(self), "avals": avals}
                params = {key: given[key] for key in rule.parameters if key in given}
                if kind is Kind.NESTS:
                    params = {k: _programs(v, children, inside_rule) for k, v in params.items()}
                floats, balls = partial(floats, **params), balls and partial(balls, **params)
        if kind is not Kind.NESTS and not reads_reals:
            kind, branch = Kind.MOVES, None
        elif kind is Kind.ROUNDS and not is_real(dtypes[0]):
            kind = Kind.DECIDES if name == "convert_element_type" else Kind.MOVES
        if equations.chooses_betaln_series(equation):
            balls = _always
        if equations.reads_sign_bit(equation):
            balls = _sign_bits
        multiple = equation.primitive.multiple_results
        facts = (dtypes, multiple, reads_reals, constant, children, equation, rule is not None)
        self.steps.append(Step(name, kind, floats, balls, branch, inputs, outputs, *facts))
        return outputs

    def _drop_unread(self) -> None:
        read, kept = set(self.results), []
        for step in reversed(self.steps):
            if not read.isdisjoint(step.outputs):
                read.update(step.inputs)
                kept.append(step)
        self.steps = kept[::-1]


def trace(function: Callable[..., Any], *examples: Any) -> ClosedJaxpr:
    # A fresh lambda, because JAX caches traces on the function and keeps its old constants.
    return jax.make_jaxpr(lambda *args: function(*args))(*examples)


def is_real(dtype: Any) -> bool:
    """Whether a dtype stands for real or complex numbers. JAX's bfloat16 is of kind V."""
    return dtype is not None and dtype.kind in "fcV"


def _programs(value: Any, found: list[Program], inside_rule: bool) -> Any:
    """A parameter, with programs in place of its jaxprs."""
    if isinstance(value, ClosedJaxpr):
        found.append(Program(value, inside_rule=inside_rule))
        return found[-1]
    if isinstance(value, tuple):
        return tuple(_programs(item, found, inside_rule) for item in value)
    return value


def _true_function(body: Program, exact: Callable[..., Any]) -> Rule:
    return Rule(
        lambda arithmetic, *operands: body.run(operands, arithmetic),
        lambda _, *operands: [exact(*operands)],
        Kind.NESTS,
    )


def _yields_nothing(equation: JaxprEqn) -> bool:
    return all(0 in getattr(variable.aval, "shape", ()) for variable in equation.outvars)


def _empty_results(equation: JaxprEqn, *_: Any) -> Any:
    avals: list[Any] = [variable.aval for variable in equation.outvars]
    results = [np.zeros(aval.shape, dtype_of(aval)) for aval in avals]
    return results if equation.primitive.multiple_results else results[0]


def _always(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.ones(np.broadcast(x, y).shape, bool)


def _sign_bits(x: np.ndarray) -> np.ndarray:
    """A real number has no bits, but `signbit`, and so `gamma`, reads only the first."""
    return np.where(each(compare, x, to_balls(0.0)).astype(float) < 0, -1, 0)
