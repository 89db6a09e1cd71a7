"""What a page takes from its site, and a chapter from its book."""

import json

import pytest

from verify.cli import main

TABLE = "MathJax = {tex: {macros: {\n  // doubled\n  twice: ['2 #1', 1]}}}"
COMMAND = r"\newcommand{\twice}[1]{2 #1}"
SITES = [
    {"myst.yml": "project:\n  math:\n    '\\twice': '2 #1'\n"},
    {"_config.yml": "mathjax3_config:\n  tex:\n    macros:\n      twice: ['2 #1', 1]\n"},
    {"_config.yml": "title: Notes\n", "_includes/head.html": f"<script>{TABLE}</script>"},
    {"_config.yml": "", "_layouts/post.html": r"$$\gdef\twice#1{2 #1}$$"},
    {"mkdocs.yml": "extra_javascript:\n  - js/math.js\n", "docs/js/math.js": TABLE},
    {"_quarto.yml": "html:\n  include-in-header:\n    - file: m.html\n", "m.html": TABLE},
    {"_quarto.yml": "include-before-body: m.tex\n", "m.tex": COMMAND},
    {"_bookdown.yml": "", "index.Rmd": f"# Preface\n\n{COMMAND}\n\n$$1 + 1 = 3$$\n"},
    {"conf.py": 'mathjax3_config = {"tex": {"macros": {"twice": [r"2 #1", 1]}}}'},
    {"hugo.toml": "", "layouts/partials/math.html": TABLE},
    {"preamble.sty": COMMAND},
]


def verdicts_in(folder, files, named, capsys):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    main(["check", "--json", "-j1", named])
    (result,) = json.loads(capsys.readouterr().out)["notes"]
    return [claim["verdict"] for claim in result["claims"]]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("site", SITES)
def test_a_page_has_the_macros_of_its_site(tmp_path, capsys, site):
    page = "$$x + x = \\twice{x}$$\n\n$$x + x + x = \\twice{x}$$\n"
    files = {**site, "posts/page.md": page}
    assert verdicts_in(tmp_path, files, "posts/page.md", capsys) == ["holds", "refuted"]


def test_a_site_cannot_name_a_file_outside_itself(tmp_path, capsys):
    files = {
        "site/_quarto.yml": "include-in-header: ../m.tex\n",
        "m.tex": COMMAND,
        "site/page.md": r"$$x + x = \twice{x}$$",
    }
    assert verdicts_in(tmp_path, files, "site/page.md", capsys) == []


def test_a_shared_preamble_above_a_document_gives_only_its_macros(tmp_path, capsys):
    files = {
        "shared.tex": COMMAND + r" \[ 1 + 1 = 3 \]",
        "week/one.tex": r"""\documentclass{article} \input{../shared}
\begin{document} \[ x + x = \twice{x} \] \end{document}""",
    }
    assert verdicts_in(tmp_path, files, "week/one.tex", capsys) == ["holds"]
    assert main(["check", "-j1", "week/one.tex"]) == 0


def test_a_chapter_has_the_macros_of_its_book_and_only_its_own_links(tmp_path, capsys):
    files = {
        "book.tex": r"""\documentclass{book} \newcommand{\twice}[1]{2 #1}
\begin{document} \[ y + y = 5 y \] \input{one} \end{document}""",
        "one.tex": r"\[ x + x = \twice{x} \] \[ x + x + x = \twice{x} \]",
    }
    assert verdicts_in(tmp_path, files, "one.tex", capsys) == ["holds", "refuted"]


def test_a_book_may_have_its_class_in_a_header(tmp_path, capsys):
    files = {
        "book.tex": "\\input{header}\n"
        + r"\begin{document}\[ y = y + y \]\input{one}\end{document}",
        "header.tex": r"\documentclass{book} \newcommand{\twice}[1]{2 #1}",
        "one.tex": r"\[ x + x = \twice{x} \]",
    }
    assert verdicts_in(tmp_path, files, "one.tex", capsys) == ["holds"]


def test_a_chapter_is_checked_though_its_book_has_too_many_files_to_check_whole(tmp_path, capsys):
    figures = {f"figure{number}.tex": "A figure." for number in range(210)}
    inputs = "".join(rf"\input{{{name}}}" for name in (*figures, "one.tex"))
    files = {
        "book.tex": r"\documentclass{book} \newcommand{\twice}[1]{2 #1} \begin{document}"
        + inputs
        + r"\end{document}",
        "one.tex": r"\[ x + x = \twice{x} \] \[ x + x + x = \twice{x} \]",
        **figures,
    }
    assert verdicts_in(tmp_path, files, "one.tex", capsys) == ["holds", "refuted"]


def test_a_broken_site_costs_nothing_but_its_macros(tmp_path, capsys):
    files = {
        "_quarto.yml": 'include-in-header: ["a\\0b", 3, {file: [x]}, "https://example.org/m.js"]',
        "_config.yml": "macros: [",
        "_includes/folder/part.html": "",
        "_includes/picture.png": "\0",
        "page.md": "$$x + x = 2x$$",
    }
    assert verdicts_in(tmp_path, files, "page.md", capsys) == ["holds"]
