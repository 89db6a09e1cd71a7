"""The layers, and the ban on circles, are contracts of import-linter in pyproject.toml."""

import ast
import subprocess
import sys
from pathlib import Path

import grimp
import pytest

PACKAGE = Path(__file__).parent.parent / "verify"


def imports():
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield part, node.module
            elif isinstance(node, ast.Import):
                yield from ((part, alias.name) for alias in node.names)


@pytest.mark.parametrize(
    ("library", "allowed"),
    [("jax.extend", {"evaluate"}), ("hypothesis", {"engine", "strategies"})],
)
def test_a_library_stays_in_its_part(library, allowed):
    assert {part for part, name in imports() if name.startswith(library)} <= allowed


def imports_jax(statement):
    code = f"import sys\n{statement}\nprint('jax' in sys.modules)"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    return run.stdout.split()[-1] == "True"


def test_jax_is_imported_only_when_a_check_is_asked_for():
    assert not imports_jax("import verify; verify.Real; verify.Report; verify.Refuted")
    assert imports_jax("from verify import check_gradient")


def test_importing_and_checking_change_nothing_global(tmp_path):
    code = """
import random, warnings, hypothesis, jax, numpy as np, scipy.optimize, scipy.special, flint

def state():
    return (dict(jax.config.values), np.geterr(), list(warnings.filters), flint.ctx.prec,
            hypothesis.settings.default, random.getstate(), np.random.get_state()[1].tolist())

before = state()
import verify
inputs = {"x": verify.Real("N D")}
verify.check_gradient(lambda x: (x**3).sum(), lambda x: 3 * x**2, inputs)
try:
    verify.check_gradient(lambda x: (x**3).mean(), lambda x: 3 * x**2, inputs)
except verify.Refuted:
    print(state() == before, jax.numpy.ones(1).dtype)
"""
    run = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True, cwd=tmp_path
    )
    assert run.stdout.split() == ["True", "float32"]


def test_no_module_imports_its_own_package_in_a_circle():
    # Import-linter compares siblings, so it would miss a circle through an __init__.py.
    graph = grimp.build_graph("verify", cache_dir=None)
    pairs = [(p, m) for p in graph.modules for m in graph.find_descendants(p)]
    assert ("verify.domains", "verify.domains.base") in pairs
    assert [(p, m) for p, m in pairs if graph.chain_exists(p, m) and graph.chain_exists(m, p)] == []
