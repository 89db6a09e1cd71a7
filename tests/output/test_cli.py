import json
import os
import pty
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout

import pytest

from tests.notes import note
from verify.cli import main

RIGHT = note("x > 0", "f(x) = x^3", "f'(x) = 3x^2")
WRONG = note("x > 0", "f(x) = x^3", "f'(x) = 3x^2\n= 6x")
COMMAND = [sys.executable, "-m", "verify"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").mkdir()
    for name, text in {"right": RIGHT, "wrong": WRONG, "vague": "$$2x = x + x$$"}.items():
        (tmp_path / "notes" / f"{name}.md").write_text(text)
    return tmp_path


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("notes/right.md", 0),
        ("notes/wrong.md", 1),
        ("notes/wrong.md --lines 1-3", 0),
        ("notes/vague.md", 0),
        ("notes/vague.md --no-infer", 2),
        ("notes/vague.md --no-infer --infer", 0),
        ("notes/wrong.md --no-infer", 1),
        ("absent.md", 2),
        ("notes -j 1", 1),
    ],
)
def test_exit_codes(arguments, code):
    assert main(["check", *arguments.split()]) == code


def test_the_output_is_like_a_compilers_and_plain_in_a_pipe(capsys):
    main(["check", "notes/wrong.md"])
    lines = capsys.readouterr().out.splitlines()
    assert lines[:4] == ["notes/wrong.md:4: refuted", "  4 | = 6x$$", "    | ^~~~", "  x     = 1"]
    assert lines[-1] == "1 link holds, 1 refuted, 0 skipped, 0 not read"


def test_verbose_shows_the_definitions_and_how_each_side_was_read(capsys):
    main(["check", "-v", "notes/right.md"])
    printed = capsys.readouterr().out
    assert "notes/right.md:2: definition: f(x) := x^{3}" in printed
    assert "right is read as 3 x^{2}" in printed


def test_inferred_declarations_stand_beside_every_verdict(capsys):
    main(["check", "notes/vague.md"])
    assert "vague.md:1: holds\n  Assuming x \\in \\mathbb{R}" in capsys.readouterr().out


def test_without_inference_the_missing_declarations_are_offered_as_a_comment(capsys):
    main(["check", "--no-infer", "notes/vague.md"])
    printed = capsys.readouterr().out
    assert "x is neither declared nor defined" in printed
    assert "<!-- verify\nx \\in \\mathbb{R}\n-->" in printed
    assert printed.endswith("0 links hold, 0 refuted, 0 skipped, 1 not read\n")


def test_github_annotations_land_on_the_wrong_line(capsys):
    main(["check", "--format", "github", "notes/wrong.md"])
    annotation, _ = capsys.readouterr().out.splitlines()
    assert annotation.startswith(
        "::error file=notes/wrong.md,line=4,col=1,title=verify%3A refuted::"
    )


def test_github_gets_the_refutations_of_every_file_first(folder, capsys):
    (folder / "a.md").write_text("$$x + 1 = q$$\n\n" * 11)
    main(["check", "--format", "github", "--no-infer", "-j1", "a.md", "notes/wrong.md"])
    first, *rest, _ = capsys.readouterr().out.splitlines()
    assert first.startswith("::error file=notes/wrong.md,line=4")
    assert sum(line.startswith("::error file=a.md") for line in rest) >= 11


@pytest.mark.full_search  # as the subprocess has
def test_several_jobs_give_the_same_json_in_the_same_order(capsys):
    main(["check", "--json", "--no-infer", "--seed", "7", "-j", "1", "notes"])
    alone = capsys.readouterr().out
    run = subprocess.run(
        [*COMMAND, "check", "--json", "--no-infer", "--seed=7", "-j2", "notes"],
        capture_output=True,
        text=True,
    )
    assert run.stdout == alone
    saved = json.loads(alone)
    assert [(n["verdict"], n["line"]) for n in saved["notes"]] == [
        ("holds", None),
        ("unreadable", 1),
        ("refuted", 4),
    ]
    assert (saved["format"], saved["notes"][0]["claims"][0]["seed"]) == (1, 7)


def test_a_terminal_gets_colour_and_a_progress_bar(monkeypatch):
    ours, theirs = pty.openpty()
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    with open(theirs, "w") as terminal, redirect_stdout(terminal), ThreadPoolExecutor() as pool:
        run, shown = pool.submit(main, ["check", "notes/wrong.md"]), b""
        while b"not read" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert run.result() == 1
    assert b"Checking" in shown
    assert b"\x1b[1;31mrefuted" in shown


def test_watch_follows_saves_links_and_new_inputs(folder, monkeypatch, capsys):
    def edits():
        assert capsys.readouterr().out.startswith("1 link holds, 0 refuted")
        yield (folder / "notes/right.md").write_text(WRONG)
        assert capsys.readouterr().out.startswith("watched/link.md:4: refuted")
        yield (folder / "watched/new.tex").write_text(r"\input{parts/later}")
        assert capsys.readouterr().out.startswith("watched/new.tex:1:1: unread: parts/later.tex")
        (folder / "watched/parts").mkdir()
        yield (folder / "watched/parts/later.tex").write_text(r"$$\sqrt{x^2} = x$$")
        assert capsys.readouterr().out.count("watched/parts/later.tex:1: inconclusive") == 1
        yield (folder / "watched/new.tex.verify").write_text("x > 0")
        assert capsys.readouterr().out.startswith("1 link holds, 0 refuted")
        raise KeyboardInterrupt

    (folder / "watched").mkdir()
    (folder / "watched/link.md").symlink_to(folder / "notes/right.md")
    # Each time that the command says it is waiting, the author makes the next edit.
    author = edits()
    monkeypatch.setattr("verify.output.watch.complain", lambda line: next(author))
    assert main(["check", "--watch", "watched"]) == 130, capsys.readouterr().err


def test_watch_refuses_standard_input(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["check", "--watch", "-"])
    assert "--watch needs files" in capsys.readouterr().err


@pytest.mark.parametrize("flag", ["--help", "--version"])
def test_help_imports_no_jax(flag):
    command = [sys.executable, "-X", "importtime", "-m", "verify", flag]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert run.stdout.startswith(("usage: verify", "verify 0."))
    assert "argparse" in run.stderr
    assert "jax" not in run.stderr


@pytest.mark.parametrize("name", ["notes/right.md", "notes/vague.md", "index.html"])
def test_the_page_never_replaces_a_file_that_is_not_a_page(folder, capsys, name):
    (folder / "index.html").write_text("<!doctype html>\n<html><head><title>Mine</title>")
    before = (folder / name).read_bytes()
    assert main(["check", "--html", name, "notes/right.md"]) == 2
    assert (folder / name).read_bytes() == before
    assert "is not a page" in capsys.readouterr().err


def test_the_page_replaces_an_empty_file_and_an_earlier_page(folder):
    (folder / "page.html").touch()
    assert main(["check", "--html", "page.html", "notes/right.md"]) == 0
    assert main(["check", "--html", "page.html", "notes/wrong.md"]) == 1
    assert "wrong.md" in (folder / "page.html").read_text(encoding="utf-8")
