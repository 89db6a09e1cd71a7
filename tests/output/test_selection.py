"""Which notes the command and the pre-commit hook check."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from verify.cli import main

ROOT = Path(__file__).parents[2]
FILES = {
    "notes/README.md": "No formulas here.",
    "notes/macros.tex": r"\newcommand{\R}{\mathbb{R}}",
    "notes/paper.tex": "$$f(x) = x^2$$\n\\input{parts/one}",
    "notes/parts/one.tex": r"\input{parts/two}",
    "notes/parts/two.tex": "$$f'(x) = 2x$$",
    "notes/root.md": r"$$\sqrt{x^2} = x$$",
    "notes/root.md.verify": "x > 0",
    "notes/gone.md.verify": "x > 0",
    "prose/README.md": "No formulas here.",
    "circle/a.tex": r"\input{b}",
    "circle/b.tex": r"\input{a}",
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("empty").mkdir()
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.mark.parametrize(
    ("arguments", "checked", "code"),
    [
        ("notes prose", "notes/paper.tex notes/root.md", 0),
        ("notes/parts", "notes/paper.tex", 0),
        ("notes/parts/two.tex ./notes/paper.tex", "./notes/paper.tex", 0),
        ("notes/parts/two.tex --lines 5", "notes/parts/two.tex", 2),
        ("notes/README.md", "notes/README.md", 2),
        ("prose", "prose/README.md", 2),
        ("empty", "empty", 2),
        ("circle", "circle/a.tex circle/b.tex", 2),
        ("--changed notes/parts/two.tex", "notes/paper.tex", 0),
        ("--changed notes/root.md.verify", "notes/root.md", 0),
        ("--changed notes/README.md notes/macros.tex notes/gone.md.verify", "", 0),
        ("--changed notes/absent.md", "notes/absent.md", 2),
    ],
)
def test_paths_stand_for_whole_notes_with_mathematics(capsys, arguments, checked, code):
    assert main(["check", "--json", "-j1", *arguments.split()]) == code
    assert [n["path"] for n in json.loads(capsys.readouterr().out)["notes"]] == checked.split()


def test_a_dash_is_standard_input_even_with_several_jobs(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"$$x + x = 3x$$")))
    assert main(["check", "--json", "-j2", "-", "notes/root.md"]) == 1
    assert [n["verdict"] for n in json.loads(capsys.readouterr().out)["notes"]] == [
        "refuted",
        "holds",
    ]


def test_an_unreadable_subfolder_is_named_and_fails_the_run(monkeypatch, capsys):
    scan = os.scandir

    # Permissions would not stop root, which is who CI often runs as.
    def guarded(folder):
        if folder == os.path.join("notes", "parts"):
            raise PermissionError(13, "Permission denied", folder)
        return scan(folder)

    monkeypatch.setattr(os, "scandir", guarded)
    assert main(["check", "-j1", "notes"]) == 2
    printed = capsys.readouterr().out
    assert "notes/parts:1:1: unread: cannot open the folder: Permission denied\n" in printed
    assert "2 links hold" in printed


def test_pre_commit_checks_the_notes_that_read_the_staged_files(tmp_path):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    hook |= {"language": "system", "args": ["-j1"]}
    config = {"repos": [{"repo": "local", "hooks": [hook]}]}
    Path(".pre-commit-config.yaml").write_text(yaml.safe_dump(config))
    environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")} | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PRE_COMMIT_HOME": str(tmp_path / ".cache"),
    }

    def run(command):
        return subprocess.run(command.split(), env=environment, capture_output=True, text=True)

    Path("notes/root.md.verify").write_text(r"x \in \mathbb{R}")
    run("git init")
    run("git add .pre-commit-config.yaml notes/root.md.verify notes/parts/two.tex notes/README.md")
    printed = run("pre-commit run").stdout
    assert "exit code: 1" in printed
    assert "notes/root.md:1: refuted" in printed
    assert "1 link holds, 1 refuted, 0 skipped, 0 not read" in printed
    assert "README" not in printed
