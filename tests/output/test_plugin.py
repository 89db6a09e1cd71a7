import subprocess
import sys

import pytest

from tests.notes import note

NOTE = note("x > 0", "f(x) = x^3", "f'(x) = 3x^2\n= 6x", "x + 1 = q")
NOTE += "<!-- verify: wrong -->\n$$x + x = x^2$$\n"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "a.md").write_text(NOTE)

    def pytest_there(*arguments):
        command = [sys.executable, "-m", "pytest", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    return pytest_there


def test_a_named_note_gives_an_item_for_each_link_and_reruns_only_its_failures(run, tmp_path):
    printed = run("a.md", "-o", "verify_infer=false", "--junitxml=out.xml")
    assert "2 failed, 3 passed" in printed
    assert "a.md:4: refuted" in printed
    assert "a.md:5:11: unread: q is neither declared nor defined" in printed
    assert 'name="line-4"' in (tmp_path / "out.xml").read_text()
    assert "1 failed, " in run("a.md", "-o", "verify_infer=false", "--lf", "-k", "not unread")


def test_an_ini_glob_collects_notes_and_xdist_spreads_them(run, tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\nverify_notes = *.md\n")
    printed = run("-n", "2")
    assert "2 failed, 3 passed" in printed
    # Without `verify_infer = false`, q is guessed and its link is checked.
    assert "Assuming q" in printed
    assert "unread" not in printed


def test_an_unrelated_project_collects_no_note_and_imports_no_jax(run, tmp_path):
    test = "import sys\ndef test_light():\n    assert 'verify.pytest_plugin' in sys.modules\n"
    (tmp_path / "test_other.py").write_text(test + "    assert 'jax' not in sys.modules\n")
    assert "1 passed in" in run()
