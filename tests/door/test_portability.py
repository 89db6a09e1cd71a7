"""The installed wheel, and a JAX that differs from the one that the rules were written for."""

import os
import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import jax
import jax.numpy as jnp
import pytest
from jax.extend.core import Primitive, primitives
from jax.interpreters import ad, mlir

from verify import Real, Refuted, check_equal, check_gradient

ROOT = Path(__file__).parents[2]
NOTE = "Let $x \\in \\mathbb{R}$.\n\n$$(x + 1)^2 = x^2 + %s + 1$$\n"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Runs a program of a fresh environment that has the wheel, and borrows its dependencies."""
    home = tmp_path_factory.mktemp("installed")
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    scripts = Path(sysconfig.get_path("scripts", "venv", {"base": home / "env"}))

    def run(program, *arguments, cwd=home):
        command = [scripts / program, *arguments]
        return subprocess.run(
            command, capture_output=True, text=True, cwd=cwd, env=env, check=False
        )

    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home, cwd=ROOT)
    (wheel,) = home.glob("*.whl")
    venv.create(home / "env")
    pip = ["-m", "pip", "--python", scripts / "python", "install", "--no-index", "--no-deps"]
    run(sys.executable, *pip, wheel).check_returncode()
    site = Path(sysconfig.get_path("purelib", "venv", {"base": home / "env"}))
    # A path in a .pth file does not bring in its own .pth files, so the checkout stays out.
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"), encoding="utf-8")
    for name, middle in (("right", "2x"), ("wrong", "x")):
        (home / f"{name}.md").write_text(NOTE % middle, encoding="utf-8")
    return run, site


def test_the_wheel_holds_every_file_of_the_package_and_the_licence(installed):
    def files(folder):
        found = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
        return {path.relative_to(folder) for path in found if path.is_file()}

    _, site = installed
    assert Path("py.typed") in files(site / "verify") == files(ROOT / "verify")
    assert list(site.glob("*.dist-info/licenses/LICENSE"))


def test_the_installed_command_of_the_pre_commit_hook_checks_notes(installed):
    run, _ = installed
    hook = (ROOT / ".pre-commit-hooks.yaml").read_text(encoding="utf-8")
    fields = dict(re.findall(r"^  (\w+): (.*)$", hook, re.MULTILINE))
    assert re.search(fields["files"], "notes/a.md")
    assert not re.search(fields["files"], "README.md")
    result = run(*fields["entry"].split(), "--json", "right.md", "wrong.md")
    assert result.returncode == 1
    assert {"holds", "refuted"} == set(re.findall(r'"verdict": "(\w+)"', result.stdout))


def test_the_installed_plugin_and_derivations_work(installed):
    run, site = installed
    test = f"""
def test_a_derivation():
    from verify.derivations import statements
    assert statements.__file__.startswith({str(site)!r})
    first = next(iter(statements.STATEMENTS.values()))
    assert first.report().verdict == first.expected
"""
    (site / "test_installed.py").write_text(test, encoding="utf-8")
    result = run("python", "-m", "pytest", "right.md", "wrong.md", site / "test_installed.py")
    assert "1 failed, 2 passed" in result.stdout


def test_an_unknown_primitive_goes_to_xla():
    cube = Primitive("cube_of_a_later_jax")
    cube.def_abstract_eval(lambda x: x)
    mlir.register_lowering(cube, mlir.lower_fun(lambda x: x**3, multiple_results=False))
    ad.defjvp(cube, lambda tangent, x: 3 * x**2 * tangent)
    report = check_gradient(cube.bind, lambda x: 3 * x**2, {"x": Real()})
    assert report.method == "measured noise"
    with pytest.raises(Refuted):
        check_gradient(cube.bind, lambda x: 2 * x**2, {"x": Real()})


def test_an_unknown_parameter_goes_to_xla():
    later = Primitive(primitives.sin_p.name)
    later.def_abstract_eval(lambda x, phase: x)
    shifted = mlir.lower_fun(lambda x, phase: jnp.sin(x + phase), multiple_results=False)
    mlir.register_lowering(later, shifted)
    check_equal(lambda x: later.bind(x, phase=1), lambda x: jnp.sin(x + 1), {"x": Real()})
    with pytest.raises(Refuted):
        check_equal(lambda x: later.bind(x, phase=1), jnp.sin, {"x": Real()})


def test_checks_run_on_the_cpu_whatever_the_default_device():
    platforms = set()

    def untraceable(x):
        made = jnp.ones(()) * float(x)
        platforms.update(device.platform for device in made.devices())
        return made

    # Where JAX has an accelerator, this is it.
    with jax.default_device(jax.devices()[0]):
        check_equal(untraceable, lambda x: x, at={"x": jnp.ones(())})
    assert platforms == {"cpu"}
