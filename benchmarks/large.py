"""CPU time and peak memory of claims with large fixed sizes, each in a process of its own."""

import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import jax.numpy as jnp

import verify
from verify.policy.checking import check_note
from verify.policy.options import Options

ADDRESS_SPACE = 6 * 2**30  # so that a regression cannot take the machine down
MOST_SECONDS = 40


def vectors(n):
    return rf"$u, v \in \mathbb{{R}}^{{{n}}}$."


def matrices(n, kind=""):
    return rf"$A, B \in \mathbb{{R}}^{{{n} \times {n}}}$." + (f" $A$ is {kind}." if kind else "")


LAYER = r"$W \in \mathbb{R}^{256 \times 784}$, $x \in \mathbb{R}^{784}$, $y \in \mathbb{R}^{256}$."
# The declarations, the left side, the right side and its wrong twin.
NOTES = {
    "gradient": (vectors(10_000), r"\nabla_v \|v\|^2", "2v", "v"),
    "long gradient": (vectors(100_000), r"\nabla_v u^T v", "u", "v"),
    "layer": (LAYER, r"\nabla_W \|Wx - y\|^2", "2 (Wx - y) x^T", "2 (Wx + y) x^T"),
    "Jacobian": (vectors(400), r"\frac{\partial (3v)}{\partial v}", "3I", "I"),
    "huge Jacobian": (vectors(10_000), r"\frac{\partial (3v)}{\partial v}", "3I", "I"),
    "Hessian": (vectors(200), r"\nabla_v^2 \|v\|^4", r"8vv^T + 4\|v\|^2 I", "8vv^T"),
    "product": (matrices(400), "(AB)^T", "B^T A^T", "A^T B^T"),
    "huge product": (matrices(5000), "(AB)^T", "B^T A^T", "A^T B^T"),
    "inverse": (matrices(200), "(AB)^{-1}", "B^{-1} A^{-1}", "A^{-1} B^{-1}"),
    "determinant": (matrices(100), r"\det(A^T)", r"\det A", r"-\det A"),
    "huge identity": (vectors(50_000), "(I + uu^T) v", "v + u u^T v", "v"),
    "sum": (vectors(10_000), r"\sum_i u_i v_i", "u^T v", "u^T u"),
    "free indices": (matrices(300), "(A + B^T)_{ij}", "A_{ij} + B_{ji}", "A_{ij} + B_{ij}"),
    "definite": (matrices(150, "positive definite"), r"\nabla_A \log\det A", "A^{-1}", "A"),
    "semidefinite": (matrices(150, "positive semidefinite"), "(AB)^T", "B^T A", "BA"),
    "orthogonal": (matrices(200, "orthogonal"), "A^T A B", "B", "B^T"),
    "huge orthogonal": (matrices(2000, "orthogonal"), "A^T A", "I", "A"),
}
CALLS = {
    "check_gradient": lambda k: verify.check_gradient(
        lambda v: v @ v, lambda v: 2 * k * v, {"v": verify.Real((10_000,))}
    ),
    "check_jacobian": lambda k: verify.check_jacobian(
        jnp.sin, lambda v: k * jnp.diag(jnp.cos(v)), {"v": verify.Real((500,))}
    ),
    "check_equal": lambda k: verify.check_equal(
        lambda A: (A @ A).T, lambda A: k * A.T @ A.T, {"A": verify.Real((500, 500))}
    ),
}


def of_note(name, wrong):
    declarations, left, *rights = NOTES[name]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "note.md")
        path.write_text(f"{declarations}\n$${left} = {rights[wrong]}$$\n")
        (link,) = check_note(str(path), Options()).claims
    return link.report


def of_call(name, wrong):
    try:
        return CALLS[name](2 if wrong else 1)
    except (verify.Refuted, verify.Inconclusive) as failure:
        return failure.report


def measure(name, wrong):
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    start = time.process_time()
    report = (of_note if name in NOTES else of_call)(name, wrong)
    str(report)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    seconds = time.process_time() - start
    return f"{report.verdict}, {seconds:.1f} s, {peak:.0f} MB. {report.reason or ''}"


def main():
    # Forked from a process that has only imported JAX, so that the import is paid once.
    context = multiprocessing.get_context("fork")
    for name in sys.argv[1:] or [*NOTES, *CALLS]:
        for wrong in (False, True):
            with ProcessPoolExecutor(1, context) as pool:
                future = pool.submit(measure, name, wrong)
                found = repr(future.exception()) if future.exception() else future.result()
            print(f"{name}{', wrong' if wrong else ''}: {found}", flush=True)


if __name__ == "__main__":
    main()
