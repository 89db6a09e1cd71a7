"""Each format through the whole product, and input that is odd or large."""

import time
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.notes import check
from tests.source.support import faults, found
from verify.output.page import page
from verify.problems import TooLong
from verify.source.files import UnreadableFile

NOTES = {
    "a.qmd": "# Title\n\n::: {.callout-note}\nLet $x > 0$.\n$$x + x = 2x$$\n$$x + x = 3x$$\n:::\n",
    "a.rst": "Title\n=====\n\nLet :math:`x > 0`.\n\n.. math:: x + x = 2x\n\n   x + x = 3x\n",
    "a.py": '"""Title\n\nLet $x > 0$.\n\n.. math:: x + x = 2x\n.. math:: x + x = 3x\n"""\n',
    "a.tex": "\\section{Title}\\iffalse unseen \\fi Let $x > 0$. \\[x + x = 2x\\] $x + x = 3x$\n",
}


@pytest.mark.parametrize("name", NOTES)
def test_a_wrong_claim_is_refuted_and_shown(name):
    result = check(NOTES[name], name)
    assert [link.report.verdict for link in result.claims] == ["holds", "refuted"]
    assert result.claims[1].place.line == NOTES[name].partition("3x")[0].count("\n") + 1
    prose = page([result]).partition('<div class="prose">')[2]
    assert "Title" in prose
    assert [word for word in ("unseen", ":::", ".. math", "=====") if word in prose] == []


PIECES = r"""$ $$ ` ``` ```{math} ::: !!!~a <div> <!-- --> { } [ ] % \ \[ \] \( = a #1 .. ::
..~math:: :math: \def \let \a \newcommand \newenvironment \begin{a} \end{a} \begin{align} \iffalse
\else \fi \input \url{ \verb \ensuremath \NewDocumentCommand - > ===~"a" <code> <math> \section"""
ATOMS = [*(piece.replace("~", " ") for piece in PIECES.split()), "\n", "\n\n", " ", "    "]


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(ATOMS), max_size=30).map("".join))
def test_no_text_makes_finding_fail(tmp_path_factory, text):
    for name in ("a.md", "a.tex", "a.rst"):
        document = found(tmp_path_factory.getbasetemp(), text, name)
        assert len(document.maths) == len(document.prose) == len(document.source.text)
        assert not any("verify itself" in fault for fault in faults(document))


@pytest.mark.parametrize("name", ["a.md", "a.tex", "a.rst"])
@pytest.mark.parametrize("piece", [r"\[ a ", r"\begin{align}", "$5 ", r"\def\a{", r"\label["])
def test_a_run_of_openers_takes_little_time(tmp_path, name, piece):
    start = time.process_time()
    with suppress(TooLong, UnreadableFile):
        found(tmp_path, piece * 5_000, name)
    assert time.process_time() - start < 3
