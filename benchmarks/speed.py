"""Time a default check beside its peers, on the very shapes and points that it judged.

Each timing has a process of its own, so that none profits from another's caches.
The peers' verdicts are ignored: at some of these points they raise false alarms.
"""

import multiprocessing
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from jax.test_util import check_grads

import verify
from benchmarks.workloads import WORKLOADS, Workload

WARM_UP = Workload(
    lambda xp, x: x @ x, lambda xp, x: 2 * x, lambda xp, x: x, {"x": verify.Real("7")}
)


def ours(load, _, claim="gradient", **options):
    functions = (partial(getattr(load, name), jnp) for name in ("loss", claim))
    return verify.check_gradient(*functions, load.inputs, **options)


def refuting(load, _):
    with suppress(verify.Refuted):
        raise AssertionError(f"not refuted: {ours(load, None, 'mistake')}")


def both(load, *inputs):
    return jax.grad(partial(load.loss, jnp))(*inputs), load.gradient(jnp, *inputs)


def floor(load, points):
    for point in {tuple(x.shape for x in point): point for point in points}.values():
        jax.make_jaxpr(partial(both, load))(*point)


def by_hand(load, points):
    compiled, remaining = jax.jit(partial(both, load)), iter(points)

    @settings(max_examples=len(points), deadline=None, database=None, phases=[Phase.generate])
    @given(st.integers())
    def test(_):
        np.allclose(*compiled(*next(remaining, points[0])))

    test()


def jax_check_grads(load, points):
    @jax.custom_vjp
    def f(x, rest):
        return load.loss(jnp, x, *rest)

    f.defvjp(
        lambda x, rest: (f(x, rest), (x, rest)),
        lambda saved, g: (g * load.gradient(jnp, saved[0], *saved[1]), None),
    )
    for x, *rest in points:
        with suppress(AssertionError):
            check_grads(partial(f, rest=rest), (x,), order=1, modes=["rev"])


def torch_gradcheck(load, points):
    import torch

    class Function(torch.autograd.Function):
        @staticmethod
        def forward(ctx, *inputs):
            ctx.save_for_backward(*inputs)
            return load.loss(torch, *inputs)

        @staticmethod
        def backward(ctx, g):
            return g * load.gradient(torch, *ctx.saved_tensors), *[None] * (len(load.inputs) - 1)

    for x, *rest in points:
        inputs = (torch.tensor(x, requires_grad=True), *map(torch.tensor, rest))
        with suppress(torch.linalg.LinAlgError):
            torch.autograd.gradcheck(Function.apply, inputs, raise_exception=False)


def points_of(load):
    seen = {}

    def record(*inputs):
        seen[tuple((x.shape, x.tobytes()) for x in inputs)] = inputs
        return True

    ours(load, None, where=record)
    return list(seen.values())


def timed(way, name, points):
    with jax.enable_x64(True):
        way(WARM_UP, [(np.ones(7),)])
        start = time.perf_counter()
        way(WORKLOADS[name], points)
        return time.perf_counter() - start


def main():
    ways = (ours, floor, by_hand, jax_check_grads, torch_gradcheck, refuting)
    print(f"{'seconds':<12}{'points':>8}", *(f"{way.__name__:>16}" for way in ways))
    rows = []
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        for name, load in WORKLOADS.items():
            points = points_of(load)
            rows.append([pool.submit(timed, way, name, points).result() for way in ways])
            print(f"{name:<12}{len(points):>8}", *(f"{t:>16.2f}" for t in rows[-1]), flush=True)
    ratios = (statistics.median(row[i] / row[0] for row in rows) for i in range(len(ways)))
    print(f"{'median, over ours':<20}", *(f"{ratio:>16.2f}" for ratio in ratios))


if __name__ == "__main__":
    main()
