import json
import subprocess
import sys

import pytest

from verify.cli import main

LONG = "\n\n".join(
    [
        "Let $x > 0$.",
        *(f"$$x + {n} x = {n + 1} x$$" for n in range(1, 15)),
        *(rf"$$\mystery x^{n} = x^{n} x$$" for n in range(2, 7)),
        r"$$\frac{d}{dx} \sin(x^2) = e^x + x^5$$",
        "$$(x + 1)^2 = x^2 - 2 x + 1$$",
    ]
)


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "long.md").write_text(LONG)


def test_a_long_note_opens_with_its_surest_refutation_and_says_a_cause_once(capsys, tmp_path):
    assert main(["check", "long.md", "-j1", "--html", "page.html"]) == 1
    printed = capsys.readouterr().out
    headings = [line.split(": ")[:2] for line in printed.splitlines() if line.startswith("long.md")]
    assert headings == [
        ["long.md:43", "refuted"],
        ["long.md:41", "refuted"],
        ["long.md:31:3", "unread"],
    ]
    assert "This blocks 5 links, on lines 31, 33, 35, 37, 39." in printed
    assert r"would mend it: \newcommand{\mystery}{...}" in printed
    assert printed.endswith("5 not read (76% decided)\n")
    page = (tmp_path / "page.html").read_text().split("<article")[0]
    assert page.index("long.md:43") < page.index("long.md:41") < page.index("blocks 5 links")


@pytest.mark.full_search
def test_several_cores_give_one_note_the_same_result(capsys):
    command = [sys.executable, "-m", "verify", "check", "long.md", "--json", "-j3"]
    shared = subprocess.run(command, capture_output=True, text=True)
    main(["check", "long.md", "--json", "-j1"])
    assert json.loads(shared.stdout) == json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("arguments", ["'--help'", "'check', 'open.md'"])
def test_help_and_errors_in_reading_do_not_load_jax(tmp_path, arguments):
    (tmp_path / "open.md").write_text(r"$$x + x = \frac{4x}{2$$")
    program = f"""
import atexit, sys
from verify.cli import main
atexit.register(lambda: print("jax" in sys.modules))
main([{arguments}])
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.stdout.endswith("\nFalse\n")
