"""Compare the interpreter with XLA: whole programs, which is quick, or step by step."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

import jax
import numpy as np
from jax.extend.core import jaxpr_as_fun

from verify.evaluate.arithmetic import Balls, Floats, Shaken
from verify.evaluate.balls import precision, to_floats
from verify.evaluate.equations import body_of, nested
from verify.evaluate.notices import Endless, NoExactRule, Notice, Unconverged
from verify.evaluate.program import Program, Step, is_real
from verify.evaluate.protocols import Meter
from verify.evaluate.rules import Kind
from verify.evaluate.rules.special import SERIES
from verify.evaluate.xla import float64_scope, quick_options

Arrays = Sequence[Any]
Visits = dict[Step, list[list[Any]]]  # the operands with which each step ran

_UNBOUNDED = frozenset({"while", "pure_callback"})
_BITS = 256
_SHARED_DIGITS = 0.7  # the share of their digits that two sound routines must have in common
_SERIES_DIGITS = 0.35  # where one of them sums a series
_NOISE_MARGIN = 1e3
_VISITS_KEPT = 4  # of a step in a loop, at one point: the first ones and the last


def runs_whole(program: Program) -> bool:
    """Whether XLA can run it safely. It cannot be stopped in a loop, and would repeat effects."""
    inner = (e for step in program.steps for e in (step.equation, *nested(step.equation)))
    names = {equation.primitive.name for equation in inner}
    return not program.closed.effects and names.isdisjoint(_UNBOUNDED)


class Compiled:
    """Programs that take the leading values of one point, as XLA compiles them in a thread."""

    def __init__(self, programs: Sequence[Program], point: Arrays) -> None:
        def together(*args: Any) -> list[Any]:
            return [jaxpr_as_fun(p.closed)(*args[: p.arity]) for p in programs]

        lowered = jax.jit(together).lower(*point)

        def compile_() -> Any:
            with float64_scope():
                return lowered.compile(quick_options())

        self.programs = programs
        pool = ThreadPoolExecutor(1)
        self._executable = pool.submit(compile_)
        pool.shutdown(wait=False)

    def parted(self, point: Arrays) -> Iterator[Program]:
        """Those to which the interpreter gives other values here than XLA does."""
        for program, theirs in zip(self.programs, self._executable.result()(*point), strict=True):
            with suppress(Endless):
                ours = _run(program, point, Floats(Meter()))
                if _outputs_part(ours, theirs) and _beyond_rounding(program, point, ours, theirs):
                    yield program


def _beyond_rounding(program: Program, point: Arrays, ours: Arrays, theirs: Arrays) -> bool:
    shaken = [_run(program, point, Shaken(Meter(), salt)) for salt in (1, 2)]
    for our, their, *others in zip(ours, map(np.asarray, theirs), *shaken, strict=True):
        noise = np.abs(np.array(others, complex) - our).max(0)
        if _parts(our, their, _SHARED_DIGITS, partial(np.nan_to_num, noise)):
            return True
    return False


def parts_in_balls(program: Program, point: Arrays) -> bool:
    """Whether its values in balls are not those in floats, for which rounding may be to blame."""
    try:
        with precision(_BITS):
            exact = list(map(to_floats, _run(program, point, Balls(Meter(), _BITS))))
        return _outputs_part(exact, _run(program, point, Floats(Meter())))
    except (NoExactRule, Endless):
        return False


def wrong_in_floats(
    runs: Iterable[tuple[Program, Arrays]], passed: Container[str] = ()
) -> set[str]:
    """The primitives whose float rule parts from XLA on the very same operands.

    Rounding cannot pile up over a single step, nor tip a comparison. The primitives that
    have already `passed` are left out.
    """
    visits = _visits(runs)
    visits = {s: seen for s, seen in visits.items() if s.name not in passed and _is_comparable(s)}
    if not visits:
        return set()
    each_step = jax.jit(
        lambda operands: [_bind(step, xs) for step, xs in zip(visits, operands, strict=True)]
    )
    first = [seen[0] for seen in visits.values()]
    executable, wrong = each_step.lower(first).compile(quick_options()), set()
    for turn in range(max(map(len, visits.values()))):
        results = executable([seen[min(turn, len(seen) - 1)] for seen in visits.values()])
        for (step, seen), theirs in zip(visits.items(), results, strict=True):
            if turn < len(seen) and _step_parts(
                step, seen[turn], _floats(step, seen[turn]), theirs
            ):
                wrong.add(step.name)
    # A loop is wrong if a step inside it is, through no fault of its own.
    plain = {step.name for step in visits if step.kind is not Kind.NESTS}
    return wrong & plain or wrong


def wrong_in_balls(runs: Iterable[tuple[Program, Arrays]]) -> set[str]:
    """The primitives whose ball rule parts from their float rule on the very same operands."""
    wrong = set()
    for step, seen in _visits(runs).items():
        # A loop does in balls what it does in floats, and a linear solve tests its own residual.
        if step.children or step.idealised or not (step.balls and step.reads_reals):
            continue
        for operands in seen:
            balls = Balls(Meter(), _BITS)
            with suppress(NoExactRule), precision(_BITS), balls.active():
                exact = _listed(step, balls.apply(step, list(map(balls.lift, operands))))
                rounded = _floats(step, operands)
                # Floats overflow where balls do not, and a wide ball claims nothing.
                sure = Notice.VAGUE not in balls.notices and all(map(_is_finite, rounded))
                if sure and _step_parts(step, operands, list(map(to_floats, exact)), rounded):
                    wrong.add(step.name)
    return wrong


class _Recording(Floats):
    def __init__(self) -> None:
        super().__init__(Meter())
        self.visits: Visits = defaultdict(list)

    def apply(self, step: Step, operands: list[Any]) -> Any:
        if step.by_rule and all(isinstance(x, np.ndarray) and _is_normal(x) for x in operands):
            self.visits[step][_VISITS_KEPT - 1 :] = [operands]
        return super().apply(step, operands)


def _visits(runs: Iterable[tuple[Program, Arrays]]) -> Visits:
    visits: Visits = defaultdict(list)
    for program, point in runs:
        recording = _Recording()
        with suppress(Endless, Unconverged):
            _run(program, point, recording)
        for step, seen in recording.visits.items():
            visits[step] += seen
    return visits


def _is_comparable(step: Step) -> bool:
    names = {equation.primitive.name for equation in (step.equation, *nested(step.equation))}
    is_call = body_of(step.equation) is not None
    has_keys = any(dtype is None for dtype in step.dtypes)
    return not (is_call or step.equation.effects or has_keys or names & _UNBOUNDED)


def _run(program: Program, point: Arrays, arithmetic: Floats | Balls) -> list[Any]:
    with arithmetic.active():
        return program.run([arithmetic.lift(x) for x in point[: program.arity]], arithmetic)


def _bind(step: Step, operands: Arrays) -> list[Any]:
    return _listed(step, step.equation.primitive.bind(*operands, **step.equation.params))


def _floats(step: Step, operands: Arrays) -> list[Any]:
    return _listed(step, Floats(Meter()).apply(step, list(operands)))


def _listed(step: Step, result: Any) -> list[Any]:
    return list(result) if step.multiple else [result]


def _outputs_part(ours: Arrays, theirs: Arrays) -> bool:
    pairs = zip(ours, map(np.asarray, theirs), strict=True)
    return any(_parts(our, their, _SHARED_DIGITS, lambda: 0) for our, their in pairs)


def _step_parts(step: Step, operands: Arrays, ours: Arrays, theirs: Arrays) -> bool:
    series = step.name in SERIES or (step.kind is Kind.NESTS and not step.children)
    digits = _SERIES_DIGITS if series else _SHARED_DIGITS
    if step.kind not in (Kind.ROUNDS, Kind.NESTS):
        return _outputs_part(ours, theirs)
    return any(
        _parts(ours[i], np.asarray(theirs[i]), digits, lambda i=i: _noise(step, operands, i))
        for i in range(len(ours))
    )


def _noise(step: Step, operands: Arrays, output: int) -> Any:
    """How far rounding moves a result of the step: far, where it cancels or is ill conditioned."""
    plain = _floats(step, operands)
    noise: Any = 0.0
    for salt in (1, 2, 3, 4):
        shaken = Shaken(Meter(), salt)
        moved = _listed(step, shaken.apply(step, [shaken.shake(x) for x in operands]))
        if any(_pivoted(a, b) for a, b in zip(plain, moved, strict=True)):
            return np.inf
        if is_real(plain[output].dtype):
            change = np.abs(moved[output] - plain[output]).astype(float)
            noise = np.maximum(noise, np.where(np.isnan(change), np.inf, change))
    # An entry of a factorisation or a transform takes on the rounding of all the others.
    mixes = step.multiple or step.name in ("fft", "triangular_solve", "cholesky")
    return np.max(noise, initial=0) if mixes else noise


def _pivoted(plain: np.ndarray, moved: np.ndarray) -> bool:
    return not is_real(plain.dtype) and not np.array_equal(plain, moved)


def _parts(ours: np.ndarray, theirs: np.ndarray, digits: float, noise: Callable[..., Any]) -> bool:
    if ours.shape != theirs.shape:
        return True
    if not is_real(theirs.dtype):
        return not np.array_equal(ours, theirs) and bool(np.isfinite(noise()).all())
    limits = jax.dtypes.finfo(theirs.dtype)
    ours, theirs = ours.astype(complex), theirs.astype(complex)
    # Routines differ in whether a pole is NaN or infinite, and XLA flushes subnormals to zero.
    defined = np.isfinite(ours) | np.isfinite(theirs)
    gap = np.where(np.isfinite(ours - theirs), np.abs(ours - theirs), np.inf)
    size = np.where(np.isfinite(theirs), np.abs(theirs), 0)
    allowed = float(limits.eps) ** digits * size + float(limits.tiny / limits.eps)
    apart = defined & (gap > allowed)
    return bool(apart.any() and (apart & (gap > _NOISE_MARGIN * noise())).any())


def _is_finite(values: np.ndarray) -> bool:
    return bool(np.isfinite(values).all())


def _is_normal(values: np.ndarray) -> bool:
    """XLA reads a subnormal number as zero."""
    if not is_real(values.dtype):
        return True
    return not ((values != 0) & (np.abs(values) < jax.dtypes.finfo(values.dtype).tiny)).any()
