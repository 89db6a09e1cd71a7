"""What is a definition, a claim, a condition or unreadable. No link is judged here."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.notes import agrees, check, note, read, statements
from verify.policy.account import account
from verify.policy.checking import check_note, read_note
from verify.policy.options import Options

CLEAN = """# Squares

Let $x \\in \\mathbb{R}$, and put

$$f(x) = x^2.$$

$$
f'(x) = 2x
$$
"""


def lines(found):
    return [found.source.place(placed.at).line for placed in found.links]


def unread(text, **options):
    return [(remark.place.line, remark.message) for remark in account(read(text, **options)).unread]


def skipped(text):
    return [remark.message for remark in account(read(text)).skipped]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        CLEAN.replace(" = ", "\t=\u00a0"),
        CLEAN.replace("Let ", "设").replace(", and put", "，令").replace("^2.", "^2。"),
        CLEAN.replace("f'(x) =", "f'（x）＝"),
        CLEAN.replace("Let", "It costs $5, or $10 with tax, and 3$ more. Let"),
        CLEAN.replace("Let", r"With \$x = 1\$ and `$a = b$` aside, let"),
        CLEAN + "\n```python\n$$a = b$$\n```\n\n    $$c = d$$\n\n<!-- $$e = f$$ -->\n",
        CLEAN.replace("$$\nf'", "```math\nf'").replace("2x\n$$", "2x\n```"),
        CLEAN.replace("\n$$\nf'", "```{math}\n:label: a\nf'").replace("2x\n$$", "2x\n```"),
        CLEAN.replace("$$\nf'", "\\[\nf'").replace("2x\n$$", "2x\n\\]"),
        CLEAN.replace("$$\nf'", "\\\\[\nf'").replace("2x\n$$", "2x\n\\\\]"),
        CLEAN.replace("$$\nf'", "\\begin{align}\nf'").replace("2x\n$$", "2x\n\\end{align}"),
        CLEAN.replace("$$\nf'(x) = 2x\n$$", "> $$\n> f'(x) = 2x\n> $$"),
        CLEAN.replace("$$\nf'(x) = 2x\n$$", "1. $$\n   f'(x) = 2x\n   $$"),
        CLEAN.replace("\n$$\nf'(x) = 2x\n$$", "Then $$\nf'(x)\n=\n2x\n$$"),
        CLEAN.replace("\n$$\nf'", "<details>\n$$ \\label{a}\nf'"),
        CLEAN.replace("$x \\in \\mathbb{R}$", "\\\\(x \\in \\mathbb{R}\\\\)"),
        CLEAN.replace("$$\nf'", "<script type='math/tex; mode=display'>\nf'").replace(
            "2x\n$$", "2x\n</script>"
        ),
        CLEAN.replace(
            "$x \\in \\mathbb{R}$", '<script type="math/tex">x \\in \\mathbb{R}</script>'
        ),
        CLEAN.replace("$x \\in \\mathbb{R}$", "$`x \\in \\mathbb{R}`$"),
        CLEAN.replace("$x \\in \\mathbb{R}$", "<!-- verify: x \\in \\mathbb{R} -->"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(text):
    found = read(text)
    assert (statements(text), lines(found), found.problems) == (["f'(x) = 2 x"], [8], [])


@pytest.mark.parametrize(
    ("displays", "claims"),
    [
        (["L = x^2 = x x"], ["x^{2} = x x"]),
        (["L = x^2", "L = x x"], ["L = x x"]),
        (["L = x^2", "L := y", "L + 0 = y"], ["L + 0 = y"]),
        (["y = 2x", r"\frac{dy}{dx} = 2"], [r"\frac{\mathrm{d} y}{\mathrm{d} x} = 2"]),
        (["u = e^x", r"x = \ln u"], [r"x = \log(u)"]),
        (["x + y = y + x", "y = 2x"], ["x + y = y + x", "y = 2 x"]),
        (["2u = 2x", "u = x"], ["2 u = 2 x"]),
        ([r"x + 0 = x \le y = y + 0"], ["x + 0 = x", r"x \le y", "y = y + 0"]),
        (["x + x = 2x", "= x 2"], ["x + x = 2 x", "2 x = x (2)"]),
        (["2x = x", "+ x"], ["2 x = x + x"]),
    ],
)
def test_definitions_and_claims(displays, claims):
    assert statements(note(r"x, y \in \mathbb{R}", *displays)) == claims


def test_an_inline_chain_continues_across_formulas():
    text = (
        "With $x > 0$:\n$(x + 1)^2$\n$= x^2 + 2x + 1$\n\nthat is, for this $x$, $= x(x + 2) + 1$.\n"
    )
    assert lines(read(text)) == [3, 5]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("when $i = j$", "a condition"),
        ("$x = 0$", "a condition"),
        ("if $x^2 = y$", "a condition"),
        ("for $t = 1$", "a condition"),
        ("$N = 3$", "a condition"),
        ("    $$2x = y$$", "indented so far that Markdown shows it as code"),
        (r"$$x = x - \alpha y$$", "an update"),
        (r"$$x := x + 1$$", "an update"),
        (r"$$x \leftarrow y$$", "an update"),
        (r"$$h_{t+1} = \tanh(h_t)$$", "a recurrence, or an update"),
        (r"$$x^2 = y^2 \Leftarrow x = y$$", "an implication"),
        (r"$$x^2 \approx y$$", "an approximation"),
        (r"$$\min_x x \quad \text{s.t.} \quad x^2 = y$$", "a constraint"),
        (r"$D = \{(x_i, y_i)\}_{i=1}^N$", "a set"),
        ("<!-- verify: skip -->\nSetting it to zero,\n$$x^2 = y$$", "marked `skip`"),
        ("<!-- verify: skip -->\nSo $x^2 - y = x y$ is solved.", "marked `skip`"),
    ],
)
def test_what_is_no_claim_is_listed_as_skipped(text, reason):
    text = note(r"x, y \in \mathbb{R} ;; i, j = 1, \dots, N") + "\n" + text
    assert (statements(text), unread(text), set(skipped(text))) == ([], [], {reason})


def test_a_display_whose_equals_sign_may_be_out_of_sight_is_listed():
    assert skipped(r"$$(x + 1)^2 \eq x^2 + 1$$") == ["a display with no `=` in it"]


def test_reset_forgets_definitions_and_keeps_declarations():
    first, second = note(r"x > 0", "f(x) = x^2"), "$$f(x) = x^3$$\n$$f'(x) = 3x^2$$\n"
    assert len(read(first + second).links) == 2
    (placed,) = read(first + "<!-- verify: reset -->\n" + second).links
    assert agrees(placed.link)


def test_sigma_is_a_number_after_its_declaration_and_a_function_after_its_definition():
    text = note(r"x \in \mathbb{R}", r"\sigma(x) = e^x", r"\sigma(2x) = e^{2x}")
    text += note(r"\sigma > 0", r"\sigma(2x) = 2 x \sigma")
    assert [agrees(placed.link) for placed in read(text).links] == [True, True]


@pytest.mark.parametrize(
    ("display", "message"),
    [
        (r"x^T x = \lambda", r"\lambda is neither declared nor defined"),
        (r"W^T x = x", "cannot multiply a matrix of D by K by a column of D entries"),
        (r"2x = x + Wx", "cannot add a column of D entries and a column of K entries"),
        (r"\sum_i x_i (Wx)_i = 0", "i runs from 1 to D on one axis, and from 1 to K here"),
        (
            r"\sum_{i=1}^K x_i = 0",
            "the subscript i runs from 1 to K, but its axis runs from 1 to D",
        ),
        (r"w_k^T x = (Wx)_k", "w_k is neither declared nor defined"),
        (r"\det W = 0", "needs a square matrix"),
        (r"\operatorname{tr}(I) = D", "cannot tell the size of an identity matrix"),
        (r"\frac{\partial Wx}{\partial W} = x", "more than two axes"),
        (r"\sum_k^\infty 2^{-k} = 2", "an infinite series"),
        (r"\mathbb{E}_{x < 1}[x] + x = x", "must give a law"),
        (r"2x = \frac{x}{2", "this `{` is never closed"),
        (r"2x = x \\ x", "this row has no `=`"),
        (r"y = \mu x", r"\mu is neither declared nor defined"),
    ],
)
def test_a_formula_that_cannot_be_formed_is_located_and_the_rest_is_read(display, message):
    text = note(r"W \in \mathbb{R}^{K \times D} ;; x \in \mathbb{R}^D", display, "x + x = 2x")
    ((line, found),) = unread(text, infer=False)
    assert (line, lines(read(text, infer=False))) == (2, [3])
    assert message in found


def test_a_fault_in_a_definition_is_reported_there():
    text = note(r"x \in \mathbb{R}", r"f(x) = a x", "f'(x) = 1")
    assert unread(text, infer=False) == [(2, "a is neither declared nor defined")]


def test_a_definition_that_nothing_uses_gets_a_warning():
    (warning,) = account(read(note("x > 0", "f(x) = x^2", "g'(x) = 2x"), infer=False)).warnings[1:]
    assert warning.place.line == 3
    assert "no claim uses it" in warning.message


@pytest.mark.parametrize(
    ("content", "line", "message"),
    [
        ("Text\n\n$$a = b\n\nMore text here.\n\n$$1 + 1 = 2$$\n", 3, "`$$` is never closed"),
        ("\n\\begin{align}\na = b\n", 2, "never closed"),
        ("<!-- verify\nx > 0\n", 1, "never closed"),
        ("<!-- verify: skipp -->\n", 1, "The markers are skip, wrong"),
        ("<!-- verify: skip -->\n", 1, "no display follows"),
        ("\n<!-- verify: x \\in \\mathcal{X} -->\n", 2, "not a set that can be drawn from"),
        ("a\nb\ncaf\xe9".encode("latin-1"), 3, "not UTF-8"),
        ("$x = 1$".encode("utf-16"), 1, "not UTF-8"),
        ("a" * 2**21, 1, "past the limit"),
        ("$a$\n" * 20_001, 20_001, "limit of 20,000 formulas"),
        ("<!-- verify: skip -->\n$$a$$\n" * 1001, 2001, "limit of 1,000 markers"),
        (
            "".join(f"$${'abcdfghjkl'[i % 10]}_{{{i}}} = x + 1$$\n" for i in range(1001)),
            1001,
            "limit of 1,000 definitions",
        ),
        ("\n$$" + r"1 = 1 \\" * 501 + "$$", 2, "limit of 500 rows"),
        ("\n$$" + "{" * 9000 + "a = b" + "}" * 9000 + "$$", 2, "limit of 40 levels"),
        (
            note(
                "x > 0",
                "f_0(x) = x + 1",
                *(f"f_{{{i + 1}}}(x) = f_{{{i}}}(f_{{{i}}}(x))" for i in range(30)),
                "f_{30}(x) = x",
            ),
            None,
            "past the limit",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_gets_a_located_error(content, line, message):
    result = check(content)
    assert result.verdict == "unreadable"
    assert line in (None, result.place.line)
    assert message in result.unread[0].message


def test_a_missing_file_is_unreadable(tmp_path):
    (remark,) = check_note(str(tmp_path / "absent.md"), Options()).unread
    assert "No such file" in remark.message


def test_a_notebook_is_located_by_cell_and_line():
    cells = [
        {"cell_type": "code", "source": ["'$$1 = 2$$'"]},
        {"cell_type": "markdown", "source": "Let $x > 0$."},
        {"cell_type": "markdown", "source": ["Then\n", "$$x + x = 3x$$"]},
    ]
    saved = check(json.dumps({"cells": cells}), "note.ipynb").to_dict()
    assert (saved["verdict"], saved["cell"], saved["line"]) == ("refuted", 3, 2)
    cells[1]["cell_type"] = "Markdown"
    assert "not markdown" in check(json.dumps({"cells": cells}), "note.ipynb").unread[0].message
    assert "not JSON" in check("{", "note.ipynb").unread[0].message


def test_tex_follows_input_only_inside_its_own_folder(tmp_path):
    (tmp_path / "paper").mkdir()
    (tmp_path / "secret.tex").write_text(r"\[ 1 = 2 \]")
    (tmp_path / "paper" / "link.tex").symlink_to(tmp_path / "secret.tex")
    (tmp_path / "paper" / "part.tex").write_text("\\input{main}\n\\be \\sq{x} = x x \\ee\n")
    (tmp_path / "paper" / "main.tex").write_text(
        "\\newcommand{\\sq}[1]{#1^2}\n\\def\\be{\\begin{equation}}\\def\\ee{\\end{equation}}\n"
        "% verify: x > 0\n% $$ 1 = 2 $$ \\input{absent}\n\\verb|$1 = 2$| costs 5\\%, $2x = x + x$\n"
        "\\input{part}\n\\input{../secret}\n\\include{link}\n"
    )
    found = read_note(str(tmp_path / "paper" / "main.tex"), Options())
    places = [found.source.place(placed.at) for placed in found.links]
    assert [(place.path[-8:], place.line) for place in places] == [("main.tex", 5), ("part.tex", 2)]
    causes = [remark.message for remark in account(found).unread]
    assert ["outside" in cause for cause in causes] == [False, True, True]


def test_a_file_beside_the_note_declares_and_marks_it(tmp_path):
    (tmp_path / "theirs.md").write_text("$$x + x = 2x$$\n\n$$x^2 = 1$$\n")
    (tmp_path / "theirs.md.verify").write_text("x \\in \\mathbb{R}\nskip line 3\n")
    found = read_note(str(tmp_path / "theirs.md"), Options())
    assert (lines(found), found.problems) == ([1], [])


def test_lines_limits_the_claims_but_not_the_definitions():
    text = note("x > 0", "f(x) = x^2", "f'(x) = x + q", "f''(x) = 2", "f(2) = 4")
    found = read(text, lines=(4, 4))
    assert (lines(found), account(found).unread) == ([4], [])


PIECES = r"""$ $$ $$ = = = x y_i A ^ _ { } ( ) [ ] | \| + - , ; : . ' 1 2 0 & \\ \frac \sum_i
\sum \int dx d
\partial \nabla \log \mathbf \hat \text \left \right \begin{cases} \end{cases} \begin{bmatrix} T ! /
\end{bmatrix} \in \mathbb{R} \dots \quad \mathbb{E}_ \sim f(x) p \mid \newcommand \m #1 \iff > \{ \}
<!-- verify --> skip assume \argmax_x \mathcal{N} \cdot \odot \infty \sqrt I \delta_{ij} := \to 中
\operatorname \underbrace \over \langle \rangle N i"""
PREAMBLE = note(r"x \in \mathbb{R} ;; y_i > 0 ;; i = 1, \dots, N ;; A \in \mathbb{R}^{N \times N}")


@settings(derandomize=True, database=None, deadline=None, max_examples=500)
@given(
    st.lists(
        st.sampled_from([*PIECES.split(), "\n", "\n\n"])
        | st.text(max_size=2).map(lambda t: t.replace("\0", "")),
        max_size=25,
    ),
    st.sampled_from(["{}", "$${}$$", "$$x = {}$$", "$$f(x) = {} = x$$", "<!-- verify: {} -->"]),
    st.booleans(),
)
def test_no_text_makes_the_reader_crash(pieces, frame, infer):
    found = read(PREAMBLE + frame.format(" ".join(pieces)), infer=infer)
    assert [r.message for r in account(found).unread if "verify itself" in r.message] == []
