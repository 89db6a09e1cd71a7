"""The page of a note and the HTML of a report: first as markup, then in headless Chromium."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from html import escape, unescape
from html.parser import HTMLParser

import numpy as np
import pytest

from tests.notes import check
from verify import Real, Refuted, check_equal
from verify.cli import main
from verify.output.page import page
from verify.policy.results import Repair
from verify.report import Report
from verify.report_data import Counterexample

NOTE = r"""# Squares

Let $x \in \mathbb{R}^n$ and $i = 1, \dots, n$, with *emphasis*. $\newcommand{\sq}[1]{{#1}^\top #1}$

$$f(x) = \sq{x}$$

$$
\begin{aligned}
\frac{\partial f(x)}{\partial x_i} &= x_i + x_i + 0 + 0 + 0 + 0 + 0 + 0 + 0 + 0 + 0 + 0 + 0 \\
&= 3 x_i
\end{aligned}
$$

<!-- verify: skip -->
$$f(x) = 7$$

<!-- private remark -->
$$f(x) = \unheardof{x}$$
"""
HOSTILE = r"""<script>parent.ran = true</script> <img src=x onerror="parent.ran = true">

![picture](picture.png) [link](javascript:parent.ran=true) [page](other.html "$x = 1$")

```"><script>parent.ran = true</script>
</pre><script>parent.ran = true</script>
```

$\href{javascript:alert(1)}{x}$ $\style{position:fixed}{x}$ $\class{link holds}{=}$
$\text{</math><script>parent.ran = true</script>}$ $\text{&#x3C;img src=x&#x3E;}$
$\color{red" onclick="parent.ran=true}x$ $\hspace{1" onclick="x}$ $\operatorname{<b>}$

$$\text{<iframe>} = <svg onload=alert(1)>$$

<!-- verify: <script>parent.ran = true</script> -->
"""
TEX = r"""\documentclass{article}
\newcommand{\vx}{\boldsymbol{x}}
\title{Squares}
\begin{document}
\section{A \emph{first} step} % private remark
Let $a \in \mathbb{R}$, at 5\% <b>risk</b>.
\begin{align}
(a + 1)^2 &= a^2 + 2a + 1 \label{one} \\
&= a^2 + 1 \nonumber
\end{align}
\end{document}
"""


class Markup(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html.partition("</head>")[2] or html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    @property
    def marks(self):
        classes = (attributes.get("class", "").split() for _, attributes in self.tags)
        return [names[1] for names in classes if names[:1] == ["link"]]


@pytest.fixture(scope="module")
def result():
    return check(NOTE)


@pytest.fixture(scope="module")
def hostile():
    return page([replace(check(HOSTILE), path="<script>.md")])


def test_each_equals_sign_is_marked_with_a_sign_as_well_as_a_colour(result):
    html = page([result])
    assert Markup(html).marks == ["definition", "holds", "refuted", "unchecked", "unchecked"]
    assert re.findall(r"<mo>=</mo><mtext>(.*?)</mtext>", html) == ["def", "✓", "✗1", "?"]


def test_the_prose_is_rendered_and_the_macros_are_expanded(result):
    html = page([result])
    assert "<h1>Squares</h1>" in html
    assert "<em>emphasis</em>" in html
    assert "⊤" in html
    assert [word for word in (r"\sq", "newcommand", "private remark") if word in html] == []


def test_a_formula_that_cannot_be_typeset_is_shown_as_source(result):
    assert re.search(r'class="source">f\(x\) <span.*?</span> \\unheardof\{x\}<', page([result]))


def test_a_refuted_link_shows_why_the_repair_the_counterexample_and_a_heat_map(result):
    holds, refuted = result.claims
    mended = replace(refuted, repair=Repair(refuted.spans[1], "2 x_i"))
    html = page([replace(result, claims=[holds, mended])])
    assert "The right-hand side is too large by a factor of 3/2." in html
    assert "- <del>3</del> x_i</span><span>+ <ins>2</ins> x_i" in html
    assert "<code>x = [1]</code>" in html
    assert '<tr><th>i=1</th></tr><tr><td class="differs heat4">≠ 1</td></tr>' in html


def test_a_tex_file_is_typeset_without_its_preamble():
    html = page([check(TEX, "note.tex")])
    markup = Markup(html)
    assert markup.marks == ["holds", "refuted"]
    assert "<h2>A <em>first</em> step</h2>" in html
    assert "at 5% <b>risk</b>." in markup.text
    assert [word for word in ("documentclass", "private", 'class="source"') if word in html] == []


def test_a_notebook_shows_its_markdown_cells():
    cells = [
        {"cell_type": "markdown", "source": [r"Let $a \in \mathbb{R}$."]},
        {"cell_type": "code", "source": ["print(1)"]},
        {"cell_type": "markdown", "source": ["So $a + a = 2a$, and\n\n$$a a = 2a$$"]},
    ]
    markup = Markup(page([check(json.dumps({"cells": cells}), "note.ipynb")]))
    assert markup.marks == ["holds", "refuted"]
    assert "✗1 cell 3, line 3" in markup.text


def test_the_command_writes_a_page_even_for_a_file_that_it_cannot_open(tmp_path, capsys):
    target = tmp_path / "page.html"
    assert main(["check", str(tmp_path / "absent.md"), "--html", str(target)]) == 2
    assert "cannot open the file" in Markup(target.read_text(encoding="utf-8")).text


def test_the_text_of_a_note_stays_text(hostile):
    markup = Markup(hostile)
    plain = "body div span article header p b u pre code sup math details summary ul li"
    assert {tag for tag, _ in markup.tags if tag not in plain.split()} <= {
        *("mrow", "mi", "mo", "mn", "mtext", "mstyle", "mspace", "mover")
    }
    names = {name for _, attributes in markup.tags for name in attributes}
    assert [name for name in names if re.match("on|href|src|style", name)] == []
    assert "holds" not in markup.marks
    assert "<script>parent.ran = true</script>" in markup.text
    assert r"\href{javascript:alert(1)}{x}" in markup.text
    assert "<script>" not in hostile
    assert "default-src 'none'" in hostile


def test_a_report_displays_in_jupyter_with_its_names_escaped():
    inputs = {"x": Real("N")}
    assert (
        "✓ holds"
        in Markup(check_equal(lambda x: 2 * x, lambda x: x + x, inputs)._repr_html_()).text
    )
    with pytest.raises(Refuted) as failure:
        check_equal(lambda x: 2 * x, lambda x: -2 * x, inputs)
    html = replace(failure.value.report, statement="<i>")._repr_html_()
    assert "✗ refuted <i>" in Markup(html).text
    assert "has the wrong sign" in html
    assert "≠ -4" in html


def test_a_large_heat_map_is_cut_around_the_mistake():
    expected, claimed = np.zeros((3, 40, 50)), np.zeros((3, 40, 50))
    claimed[2, 30, 45] = np.nan
    example = Counterexample({}, {}, expected, claimed, np.isnan(claimed))
    html = Report("refuted", "", counterexample=example)._repr_html_()
    assert html.count("<td") == 3 * 16 * 10
    assert "(part of shape (3, 40, 50))" in html
    assert re.search(r'<th>2, 30</th>(<td>0</td>){5}<td class="differs heat4">≠ nan', html)


# The page allows no script, so it is measured from a frame around it.
HARNESS = """<!doctype html><meta charset="utf-8"><pre id="out"></pre>%s<script>
const windows = [...document.querySelectorAll("iframe")];
onload = () => { out.textContent = JSON.stringify(windows.map(f => {
  const page = f.contentDocument, all = query => [...page.querySelectorAll(query)];
  const box = element => element.getBoundingClientRect();
  return {
    ran: !!window.ran,
    fetched: f.contentWindow.performance.getEntriesByType("resource").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    marks: all(".link").filter(mark => box(mark).width > 4 && box(mark).height > 4).length,
    aligned: all("mtable .link > mo").map(sign => box(sign).left),
    stacked: all("mfrac").map(f => box(f.children[0]).bottom <= box(f.children[1]).top),
    heat: all(".heat4").map(cell => getComputedStyle(cell).backgroundColor),
  };
})) };
</script>"""


@pytest.fixture(scope="module")
def browser():
    names = (os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome")
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    reason = "Chromium is not on PATH: install it, or name it in CHROMIUM"
    (pytest.fail if os.environ.get("VERIFY_REQUIRE_BROWSER") else pytest.skip)(reason)


def measured(browser, folder, *frames):
    harness = folder / "harness.html"
    tags = (
        f'<iframe width={w} height=2000 srcdoc="{escape(html)}"></iframe>' for html, w in frames
    )
    harness.write_text(HARNESS % "".join(tags), encoding="utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync disable-dev-shm-usage dump-dom"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={folder}/data"]
    run = subprocess.run(
        [*command, harness.as_uri()], capture_output=True, encoding="utf-8", timeout=180, check=True
    )
    return json.loads(unescape(re.search(r'<pre id="out">(.*?)</pre>', run.stdout)[1]))


def test_the_page_is_laid_out_in_wide_and_narrow_windows(browser, tmp_path, result):
    html = page([result])
    for seen in measured(browser, tmp_path, (html, 1200), (html, 340)):
        assert (seen["overflow"], seen["fetched"], seen["marks"]) == (0, 0, 5)
        assert seen["stacked"] == [True]
        assert seen["aligned"][0] == pytest.approx(seen["aligned"][1], abs=10)
        assert len(seen["heat"]) == 1
        assert seen["heat"] != ["rgba(0, 0, 0, 0)"]


@pytest.mark.parametrize(
    ("policy", "script", "runs"), [(False, False, False), (True, True, False), (False, True, True)]
)
def test_escaping_and_the_policy_each_keep_scripts_from_running(
    browser, tmp_path, hostile, policy, script, runs
):
    html = hostile if policy else re.sub("<meta http-equiv.*", "", hostile)
    html += "<script>parent.ran = true</script>" * script
    (seen,) = measured(browser, tmp_path, (html, 800))
    assert (seen["ran"], seen["fetched"]) == (runs, 0)
