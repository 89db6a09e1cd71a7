"""The command when its surroundings fail: signals, dead workers, and output that cannot be kept."""

import io
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from verify.cli import main

COMMAND = [sys.executable, "-m", "verify", "check"]
# In place of JAX, so that a worker says who it is and is then busy for good.
STUCK = "import os, time\nos.write(1, b'%d\\n' % os.getpid())\ntime.sleep(3600)\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("empty").mkdir()


@pytest.fixture
def busy(tmp_path):
    """A command, and the ids of its two workers."""
    Path("stub").mkdir()
    Path("stub/jax.py").write_text(STUCK)
    for name in ("a.md", "b.md"):
        Path(name).write_text("$$2x = x + x$$")
    # A test run in the background, or under nohup, would pass on its deafness to these.
    start = (
        "import signal, sys\nfrom verify.cli import main\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "signal.signal(signal.SIGHUP, signal.SIG_DFL)\nsys.exit(main())"
    )
    with subprocess.Popen(
        [sys.executable, "-c", start, "check", "-j2", "a.md", "b.md"],
        env=os.environ | {"PYTHONPATH": str(tmp_path / "stub")},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process, [int(process.stdout.readline()) for _ in range(2)]
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize(
    ("send", "name", "code"),
    [
        (os.killpg, "SIGINT", 130),  # as a terminal does
        (os.kill, "SIGTERM", -15),
        (os.kill, "SIGHUP", -1),
        (os.kill, "SIGKILL", -9),
    ],
)
def test_no_signal_leaves_a_worker_behind(busy, send, name, code):
    process, _ = busy
    send(process.pid, signal.Signals[name])
    # The workers share these pipes, which therefore end only when the last of them is gone.
    assert process.communicate(timeout=120) == ("", "")
    assert process.returncode == code


def test_a_killed_worker_costs_its_note_and_names_the_signal(busy):
    process, workers = busy
    for worker in workers:
        os.kill(worker, signal.SIGKILL)
    printed, errors = process.communicate(timeout=120)
    assert (process.returncode, errors) == (2, "")
    for name, line in zip(("a.md", "b.md"), printed.splitlines()[:-1], strict=True):
        assert line.startswith(f"{name}:1:1: unread: the worker that checked this note was killed")
        assert "SIGKILL" in line


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("form", ["text", "json"])
def test_a_full_disk_gives_one_line(form):
    with open("/dev/full", "w") as full:
        command = [*COMMAND, "--format", form, "empty"]
        run = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert run.stderr == "verify: cannot write the output: No space left on device\n"
    assert run.returncode == 2


@pytest.mark.parametrize("form", ["text", "github"])
def test_a_closed_pipe_gives_one_line(form):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMMAND, "--format", form, "empty"]
    run = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (run.returncode, run.stderr) == (141, "verify: cannot write the output: Broken pipe\n")


def test_an_error_of_ours_is_not_a_refutation(monkeypatch, capsys):
    monkeypatch.setattr("verify.output.compiler.summary", lambda results: 1 / 0)
    assert main(["check", "empty"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("verify itself failed")


@pytest.mark.parametrize("form", ["text", "github", "json"])
def test_output_survives_a_cp1252_console(monkeypatch, form):
    Path("θ.md").write_text("é, θ: $$θ + θ = 3θ$$", encoding="utf-8")
    console = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr(sys, "stdout", console)
    assert main(["check", "--format", form, "θ.md"]) == 1
    assert rb"\u03b8.md" in console.buffer.getvalue()


@pytest.mark.parametrize("form", ["text", "github", "json"])
def test_control_characters_in_names_and_inputs_are_escaped(capsys, form):
    name = "a\x1b[2J\n::error::\u202e.tex"
    Path(name).write_text("\\input{b\x1b[2J\x9b}\n$$x + x = 3x$$", encoding="utf-8")
    assert main(["check", "--format", form, "--html", "page.html", name]) == 1
    printed = capsys.readouterr().out
    for text in (printed, Path("page.html").read_text(encoding="utf-8")):
        assert not set(text) & set("\x1b\x9b\u202e")
        assert "\n::error::" not in text
    if form == "json":
        assert json.loads(printed)["notes"][0]["path"] == name
    else:
        assert r"a\x1b[2J\n" in printed
        assert r"b\x1b[2J\x9b" in printed
