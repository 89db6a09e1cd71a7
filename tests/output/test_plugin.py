import pytest

import verify.output.items  # noqa: F401  (pytester unloads what a run imports, and JAX cannot reload)
from tests.notes import note

pytest_plugins = ["pytester"]

NOTE = note("x > 0", "f(x) = x^3", "f'(x) = 3x^2\n= 6x", "x + 1 = q")
NOTE += "<!-- verify: wrong -->\n$$x + x = x^2$$\n"
LINK = "$$2x = x + x$$\n"


@pytest.fixture
def project(pytester):
    files = {
        "notes/top.md": LINK,
        "notes/a/b/deep.md": LINK,
        "notes/README.md": "No formulas here.",
        "notes/macros.tex": r"\newcommand{\R}{\mathbb{R}}",
        "notes/paper.tex": r"\input{parts/one}",
        "notes/parts/one.tex": LINK,
        "notes/node_modules/theirs.md": LINK,
        "vendor/notes/theirs.md": LINK,
        "tests/test_code.py": "def test_code(): pass",
    }
    for name, text in files.items():
        (pytester.path / name).parent.mkdir(parents=True, exist_ok=True)
        (pytester.path / name).write_text(text)
    return pytester


def collected(project, *arguments):
    run = project.runpytest("--collect-only", "-q", *arguments)
    assert run.ret in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
    return sorted(line.partition("::")[0] for line in run.outlines if "::" in line)


def test_a_named_note_gives_an_item_for_each_link_and_reruns_only_its_failures(pytester):
    pytester.makefile(".md", a=NOTE)
    printed = str(pytester.runpytest("a.md", "-o", "verify_infer=false", "--junitxml=o.xml").stdout)
    assert "2 failed, 3 passed" in printed
    assert "a.md:4: refuted" in printed
    assert "a.md:5:11: unread: q is neither declared nor defined" in printed
    assert 'name="line-4"' in (pytester.path / "o.xml").read_text()
    again = pytester.runpytest("a.md", "-o", "verify_infer=false", "--lf", "-k", "not unread")
    assert "1 failed, " in str(again.stdout)


def test_an_ini_glob_collects_notes_beside_testpaths_and_xdist_spreads_them(pytester):
    pytester.makefile(".md", a=NOTE)
    pytester.mkdir("tests")
    pytester.makeini("[pytest]\nverify_notes = *.md\ntestpaths = tests\n")
    printed = str(pytester.runpytest("-n", "2").stdout)
    assert "2 failed, 3 passed" in printed
    # Without `verify_infer = false`, q is guessed and its link is checked.
    assert "Assuming q" in printed
    assert "unread" not in printed


NOTES, CODE = ["notes/a/b/deep.md", "notes/paper.tex", "notes/top.md"], ["tests/test_code.py"]


@pytest.mark.parametrize(
    ("settings", "arguments", "expected"),
    [
        ("notes/*.md", "", ["notes/top.md", *CODE]),
        ("notes/**/*", "", NOTES + CODE),
        ("notes/**/* notes/*.md\ntestpaths = tests", "", NOTES + CODE),
        ("notes/**/*\ntestpaths = tests notes", "", NOTES + CODE),
        ("notes/**/*\ntestpaths = tests", "--ignore=notes/a", NOTES[1:] + CODE),
        ("notes/**/*", "tests", CODE),
        ("notes/**/*", "notes/README.md notes/top.md::line-1", ["notes/top.md"]),
        ("notes/parts/*.tex", "notes/parts", ["notes/paper.tex"]),
        ("", "notes/parts/one.tex", ["notes/paper.tex"]),
    ],
)
def test_globs_start_at_the_root_and_bring_only_whole_notes(project, settings, arguments, expected):
    project.makeini(f"[pytest]\nverify_notes = {settings}\n")
    assert collected(project, *arguments.split()) == expected


def test_a_glob_that_matches_nothing_is_reported(project):
    project.makeini("[pytest]\nverify_notes = deep.md\n")
    assert "verify_notes: 'deep.md' matches no note" in str(project.runpytest().stdout)


def test_control_characters_in_a_name_are_escaped(pytester):
    (pytester.path / "a\x1b[2J.tex").write_text("\\input{b\x1b[2J}")
    pytester.makeini("[pytest]\nverify_notes = *.tex\n")
    printed = str(pytester.runpytest("-vv").stdout)
    assert r"FAILED a\x1b[2J.tex::line-1-unread" in printed
    assert "\x1b" not in printed


def test_an_unrelated_project_collects_no_note_and_imports_no_jax(pytester):
    pytester.makefile(".md", a=NOTE)
    test = "import sys\ndef test_light():\n    assert 'verify.pytest_plugin' in sys.modules\n"
    pytester.makepyfile(test_other=test + "    assert 'jax' not in sys.modules\n")
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
