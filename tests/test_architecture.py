import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "verify"

# A module may import only from its own layer and those before it.
LAYERS = [
    ["errors", "shapes", "domains", "claim", "report", "render"],
    ["evaluate"],
    ["integrate", "engine"],
    ["arguments", "checks", "door", "strategies", "notation"],
    ["documents", "derivations"],
    ["output"],
    ["cli", "pytest_plugin", "__main__", "__init__"],
]
RANK = {name: rank for rank, layer in enumerate(LAYERS) for name in layer}


def imports():
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield path, part, node.module
            elif isinstance(node, ast.Import):
                yield from ((path, part, alias.name) for alias in node.names)


def test_imports_flow_one_way():
    own = [(path, part, name) for path, part, name in imports() if name.startswith("verify.")]
    assert len(own) > 100
    assert [(path, name) for path, part, name in own if RANK[name.split(".")[1]] > RANK[part]] == []


@pytest.mark.parametrize(
    ("library", "allowed"),
    [("jax.extend", {"evaluate"}), ("hypothesis", {"engine", "strategies"})],
)
def test_a_library_stays_in_its_part(library, allowed):
    assert {part for _, part, name in imports() if name.startswith(library)} <= allowed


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


def test_no_modules_import_one_another_in_a_circle():
    graph = {}
    for path in PACKAGE.rglob("*.py"):
        name = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
        found = [
            n for n in ast.parse(path.read_text("utf-8")).body if isinstance(n, ast.ImportFrom)
        ]
        graph[name] = {
            m for n in found for a in n.names for m in (n.module, f"{n.module}.{a.name}")
        }
    assert "verify.engine.run" in graphlib.TopologicalSorter(graph).static_order()
