"""Every example in the README and docs/ runs, and prints what the page says that it prints.

The `python` blocks of a page share a namespace. A `text` block straight after one is its output.
A block titled with a file name, as in ```markdown title=note.md, is written to that file, and
a `console` block runs its `$ verify ...` commands on those files.
"""

import re
import shlex
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def lines_of(text):
    return [line.rstrip() for line in text.strip().splitlines()]


def run_console(block, capsys):
    from verify.cli import main

    for command, printed in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        program, *arguments = shlex.split(command)
        assert program == "verify"
        main(arguments)
        assert lines_of(capsys.readouterr().out) == lines_of(printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run_and_print_what_is_shown(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    namespace = {"__name__": "example"}
    for token, following in zip(tokens, [*tokens[1:], tokens[0]], strict=True):
        language, _, title = token.info.partition(" title=")
        if title:
            Path(title).write_text(token.content, encoding="utf-8")
        elif language == "console":
            run_console(token.content, capsys)
        elif language == "python":
            exec(compile(token.content, f"{page.name}:{token.map[0]}", "exec"), namespace)
            printed = capsys.readouterr().out
            if following.info == "text":
                assert lines_of(printed) == lines_of(following.content)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_that_exist(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
