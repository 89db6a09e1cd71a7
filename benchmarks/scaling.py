"""How time and memory grow: with the links of a note, with checks in one process, with states."""

import gc
import multiprocessing
import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

import verify
from verify.policy.checking import check_note
from verify.policy.options import Options


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def resident_megabytes():
    gc.collect()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def chain(links):
    """Seconds and peak memory for one chain, in which no two sides are written alike."""
    sides = [rf"{k + 2} A^T (Ax - y) - {k} A^T A x + {k} A^T y" for k in range(links)]
    text = r"$A \in \mathbb{R}^{m \times n}$, $x \in \mathbb{R}^n$, $y \in \mathbb{R}^m$"
    text += "\n$$" + "\n= ".join([r"\nabla_x \|Ax - y\|^2", *sides]) + "$$\n"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "note.md")
        path.write_text(text)
        start = time.perf_counter()
        result = check_note(str(path), Options())
    assert (result.verdict, len(result.claims)) == ("holds", links)
    return time.perf_counter() - start, peak_megabytes()


def many_checks(count):
    """Resident memory after each fifth of the checks, every one of a new function."""
    marks = []
    for k in range(count):
        verify.check_gradient(
            lambda x, k=k: jnp.sum(jnp.tanh(x) * k),
            lambda x, k=k: k / jnp.cosh(x) ** 2,
            {"x": verify.Real("N")},
            seed=k,
        )
        marks += [round(resident_megabytes())] if (k + 1) % (count // 5) == 0 else []
    return marks


def states(spins):
    def log_z(J):
        return verify.log_partition(lambda s: s @ J @ s, over=verify.Spins(spins))

    jax.grad(log_z)(
        np.random.default_rng(0).normal(size=(spins, spins)) / spins
    ).block_until_ready()
    return peak_megabytes()


def main():
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        (short, _), (long, peak) = pool.map(chain, (20, 200))
        print(
            f"20 links: {short:.1f} s. 200: {long:.1f} s, {long / short:.1f} times, {peak:.0f} MB"
        )
        print("MB after each 200 of 1,000 checks:", *pool.submit(many_checks, 1000).result())
        print(f"the gradient of log Z over 2^20 states: {pool.submit(states, 20).result():.0f} MB")


if __name__ == "__main__":
    main()
