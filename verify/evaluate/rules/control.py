"""Primitives that run other programs, or that depend on how this one is being run."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from jax import dtypes

from verify.evaluate import factorise
from verify.evaluate.balls import each, to_balls, to_floats
from verify.evaluate.notices import Endless, NoExactRule
from verify.evaluate.protocols import Runnable, Runner
from verify.evaluate.rules.table import Kind, rule

MOST_ITERATIONS = 20_000
_SOLVED_DIGITS = 0.7  # the share of its digits that a direct solver's residual must cancel
_USUAL_TOLERANCE = 1e-4  # JAX's iterative solvers stop at a relative residual of 1e-5


@rule("stop_gradient", kind=Kind.NESTS)
def stop_gradient(arithmetic: Runner, x: np.ndarray, *, site: object) -> np.ndarray:
    return arithmetic.held(site, x)


@rule("platform_index", kind=Kind.MOVES)
def platform_index(*, platforms: tuple[Any, ...]) -> int:
    on_cpu = [i for i, names in enumerate(platforms) if names and "cpu" in names]
    return on_cpu[0] if on_cpu else platforms.index(None)


@rule("cond", kind=Kind.NESTS, ignores=("branches_platforms",))
def cond(
    arithmetic: Runner, index: np.ndarray, *operands: np.ndarray, branches: tuple[Runnable, ...]
) -> list[np.ndarray]:
    return branches[min(max(int(index), 0), len(branches) - 1)].run(operands, arithmetic)


@rule("scan", kind=Kind.NESTS, ignores=("unroll", "linear", "_split_transpose"))
def scan(
    arithmetic: Runner,
    *operands: np.ndarray,
    jaxpr: Runnable,
    length: int,
    reverse: bool,
    num_consts: int,
    num_carry: int,
    avals: list[Any],
) -> list[np.ndarray]:
    fixed, carry = operands[:num_consts], list(operands[num_consts : num_consts + num_carry])
    if not length:
        return carry + [np.zeros(aval.shape, aval.dtype) for aval in avals[num_carry:]]
    rows = []
    for i in reversed(range(length)) if reverse else range(length):
        items = [x[i, ...] for x in operands[num_consts + num_carry :]]
        results = jaxpr.run([*fixed, *carry, *items], arithmetic)
        carry = results[:num_carry]
        rows.append(results[num_carry:])
    rows = rows[::-1] if reverse else rows
    return carry + [np.stack(column) for column in zip(*rows, strict=True)]


@rule("while", kind=Kind.NESTS)
def while_loop(
    arithmetic: Runner,
    *operands: np.ndarray,
    cond_jaxpr: Runnable,
    cond_nconsts: int,
    body_jaxpr: Runnable,
    body_nconsts: int,
) -> list[np.ndarray]:
    test, body = operands[:cond_nconsts], operands[cond_nconsts : cond_nconsts + body_nconsts]
    carry = list(operands[cond_nconsts + body_nconsts :])
    for _ in range(MOST_ITERATIONS):
        arithmetic.meter.work += 6  # the turn itself, however little its body does
        (going,) = cond_jaxpr.run([*test, *carry], arithmetic)
        if not going.any():
            return carry
        moved = body_jaxpr.run([*body, *carry], arithmetic)
        if going.ndim:  # under vmap, each lane stops by itself
            moved = [np.where(going.T, n.T, o.T).T for n, o in zip(moved, carry, strict=True)]
        carry = moved
    raise Endless(f"a while_loop ran for more than {MOST_ITERATIONS} iterations")


def _solve_in_balls(
    arithmetic: Runner, *operands: np.ndarray, const_lengths: Any, jaxprs: tuple[Runnable, ...]
) -> list[np.ndarray]:
    """The solution of the system that `matvec` gives, if the solver does find it.

    JAX's own solver cannot simply run in balls: it factorises stop_gradient(a).
    """
    fixed, targets = operands[: const_lengths[0]], operands[sum(const_lengths) :]
    if _stops_short(arithmetic.in_floats(), operands, const_lengths, jaxprs):
        return linear_solve(arithmetic, *operands, const_lengths=const_lengths, jaxprs=jaxprs)
    if len(targets) != 1 or len(jaxprs[2].results) != 1:
        raise NoExactRule("a linear solve over several arrays")
    (b,) = targets
    coupled = _coupled_axes(jaxprs[0], fixed, b, arithmetic)
    order = [axis for axis in range(b.ndim) if axis not in coupled] + coupled
    ordered, size = b.transpose(order).shape, math.prod(b.shape[axis] for axis in coupled)

    def as_rows(x: np.ndarray) -> np.ndarray:
        return x.transpose(order).reshape(-1, size)

    def as_b(rows: np.ndarray) -> np.ndarray:
        return rows.reshape(ordered).transpose(np.argsort(order))

    def apply(rows: np.ndarray) -> np.ndarray:
        return as_rows(jaxprs[0].run([*fixed, as_b(rows)], arithmetic)[0])

    rows = as_rows(b)
    units = to_balls(np.eye(size, dtype=to_floats(b).dtype))
    matrices = np.stack([apply(np.broadcast_to(unit, rows.shape)) for unit in units], -1)
    # The columns of an inverse share one matrix, which is worth factorising once.
    solution, left = np.empty_like(rows), np.arange(len(rows))
    middles = each(lambda ball: ball.mid(), matrices)
    while left.size:
        alike = (middles[left] == middles[left[0]]).all((1, 2)) | (left == left[0])
        solution[left[alike]] = factorise.solve(matrices[left[0]], rows[left[alike]].T).T
        left = left[~alike]
    if (apply(solution) != rows).any():
        raise NoExactRule("a linear solve whose structure depends on its values")
    return [as_b(solution)]


def _stops_short(
    floats: Runner, operands: tuple[np.ndarray, ...], lengths: Any, jaxprs: tuple[Runnable, ...]
) -> bool:
    """Whether the solver leaves more of a residual than rounding, or a usual tolerance, would."""
    rounded = [to_floats(operand) for operand in operands]
    fixed, targets = rounded[: lengths[0]], rounded[sum(lengths) :]
    solution = linear_solve(floats, *rounded, const_lengths=lengths, jaxprs=jaxprs)
    solution = solution[: len(targets)]
    images = jaxprs[0].run([*fixed, *solution], floats)
    residual = _norm([image - b for image, b in zip(images, targets, strict=True)])
    # Random signs undo the cancellation by which a huge solution gives a small image.
    rng = np.random.default_rng(0)
    spread = [(rng.normal(size=x.shape) * _norm(solution)).astype(x.dtype) for x in solution]
    size = _norm(targets) + _norm(jaxprs[0].run([*fixed, *spread], floats))
    allowed = max(float(dtypes.finfo(x.dtype).eps) for x in solution) ** _SOLVED_DIGITS * size
    if "while" in jaxprs[2].branching_loops:
        allowed += _USUAL_TOLERANCE * _norm(targets)
    return residual > allowed


def _norm(arrays: list[np.ndarray]) -> float:
    return float(np.max([np.abs(array).max(initial=0) for array in arrays]))


def _coupled_axes(
    matvec: Runnable, fixed: tuple[np.ndarray, ...], b: np.ndarray, arithmetic: Runner
) -> list[int]:
    """The axes of b that the operator mixes. Along the others it is a stack of small systems."""
    rng = np.random.default_rng(0)
    generic = [rng.uniform(1, 2, x.shape) if x.dtype == object else x for x in fixed]

    def leaks(axis: int, position: int) -> bool:
        probe = np.zeros(b.shape)
        probe.swapaxes(0, axis)[position] = 1
        (image,) = matvec.run([*generic, probe], arithmetic.in_floats())
        return bool(np.delete(image, position, axis).any())

    return [a for a, length in enumerate(b.shape) if any(leaks(a, i) for i in range(length))]


@rule("custom_linear_solve", kind=Kind.NESTS, balls=_solve_in_balls)
def linear_solve(
    arithmetic: Runner, *operands: np.ndarray, const_lengths: Any, jaxprs: tuple[Runnable, ...]
) -> list[np.ndarray]:
    first = const_lengths[0] + const_lengths[1]
    fixed, targets = operands[first : first + const_lengths[2]], operands[sum(const_lengths) :]
    return jaxprs[2].run([*fixed, *targets], arithmetic)


@rule("pure_callback", balls=None, ignores=("result_avals", "vmap_method"))
def call_back(*operands: np.ndarray, callback: Any) -> list[np.ndarray]:
    return list(callback(*(np.array(operand) for operand in operands)))
