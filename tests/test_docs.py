"""Every example in the README and docs/ runs, and prints what the page says that it prints.

The `python` blocks of a page share a namespace. A `text` block straight after one is its output.
A block titled with a file name, as in ```markdown title=note.md, is written to that file, and
a `console` block runs its `$ verify ...` commands on those files.
"""

import json
import re
import shlex
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

pytestmark = pytest.mark.full_search

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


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


def without_code_blocks(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", without_code_blocks(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    prose = re.sub(r"`[^`]*`", "", without_code_blocks(page))
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def test_each_listed_phrase_gives_a_fact(tmp_path, capsys):
    from verify.cli import main

    section = without_code_blocks(ROOT / "docs/facts.md").split("## Phrases")[1].split("\n## ")[0]
    rows = [line for line in section.splitlines() if line.startswith("|")]
    phrases = re.findall(r'"(.*?)"', "\n".join(rows))
    assert len(phrases) > 40
    note = tmp_path / "note.md"
    for phrase in phrases:
        note.write_text(f"Let $x$ be {phrase}.\n", encoding="utf-8")
        main(["check", "--json", str(note)])
        (result,) = json.loads(capsys.readouterr().out)["notes"]
        (fact,) = result["facts"]
        assert fact["message"].startswith("x "), phrase
        assert "cannot" not in fact["message"], phrase


def test_the_architecture_names_every_folder_and_only_files_that_exist():
    package = ROOT / "verify"
    named = re.findall(r"`([\w/]+(?:/|\.py))`", without_code_blocks(ROOT / "docs/architecture.md"))
    assert {f"{path.parent.name}/" for path in package.glob("*/__init__.py")} <= set(named)
    assert [
        name for name in named if not any(package.rglob(name)) and not (ROOT / name).exists()
    ] == []
