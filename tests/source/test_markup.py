"""What a reader of Markdown, reStructuredText, a notebook or a docstring would see is found."""

import io
import json

import pytest

from tests.source.support import equations, faults, found
from verify.source.files import UnreadableFile, load
from verify.source.passages import find_passages, has_mathematics

SEEN = [
    "!!! note\n\n    We have $a=b$.",
    '???+ tip "Why"\n    Text.\n\n\n\n    $$a=b$$',
    '!!! note "If $a=b$"\n\n    Text.',
    '=== "One"\n\n    !!! note\n        ```math\n        a=b\n        ```',
    "!!! note\n\n    ```python\n    '$c=d$'\n    ```\n\n    $a=b$",
    "- item\n\n    !!! note\n\n        $$\n        a=b\n        $$",
    "```{dropdown} Proof\n:open:\n$$a=b$$\n```",
    "````{prf:proof}\n```{math}\n:label: e\na=b\n```\n````",
    "::::{tab-set}\n:::{tab-item} One\n:::{math}\na=b\n:::\n:::\n::::",
    "```{math} a=b\n```",
    "```{math}\n---\nlabel: e\n---\na=b\n```",
    "```{eval-rst}\n.. math::\n\n   a=b\n```",
    "```{=latex}\n\\begin{equation}a=b\\end{equation}\n```",
    "```{theorem, name='One'}\n$a=b$\n```\n```{r, echo=FALSE}\nx$c = y$d\n```",
    "::: {.callout-note}\n::: {#thm-a}\n$$a=b$$ {#eq-a}\n:::\n:::\n",
    "```ad-note\n$a=b$\n```",
    "> [!NOTE]\n> ```math\n> a=b\n> ```",
    "- > $$\n  > a=b\n  > $$",
    "```math\n$$a=b$$\n```",
    "<details>\n    <summary>Proof</summary>\n\n    So\n    $$a=b$$\n\n</details>",
    "<details>\n\nText\n\n    $a=b$\n\n</details>",
    "<details><summary>Proof</summary>\n```math\na=b\n```\n</details>",
    "Text[^1]\n\n[^1]: One.\n\n    Then $a=b$.",
    "Term\n:   One.\n\n    Then $a=b$.",
    "| x | y |\n|---|---|\n| $5 | $a=b$ |",
    "Set $HOME first. Then $a=b$.",
    "Set $HOME and $PATH, then $a=b$.",
    "A $ sign, and then $a=b$ and $c$.",
    "In $PWD/src ($a=b$).",
    "It costs 5$ and $a=b$.",
    "In US$\n$$a=b$$",
    "It is $5 + $3 = $8, and $a=b$.",
    "The `square' is $a=b$, the `sum' is not.",
    "A stray ` and $a=b$ and `code`.",
    "- a stray `\n- $a=b$ and`.`",
    "```python\nx = 1\n\nSo $a=b$.",
    "```python\nx = 1\n\nSo $a=b$.\n\n```python\n'$c=d$'\n```",
    "A <code> tag, $a=b$ and <code>x</code>.",
    "An <!-- opener and $a=b$.",
    "{math}`a=b`",
    '<span class="math">a=b</span>',
    '<span class="math inline">\\(a=b\\)</span>',
    "<Tabs>\n  <TabItem>\n\n    $a=b$\n\n  </TabItem>\n</Tabs>",
    "<d-math>a=b</d-math>",
    "{% katex display %}a=b{% endkatex %}\n{% highlight sh %}$c=d${% endhighlight %}",
    "$\\newcommand{\\is}{=}$ and $a\\is b$",
]


@pytest.mark.parametrize("text", SEEN)
def test_markdown_hides_no_formula(tmp_path, text):
    document = found(tmp_path, f"Intro.\n\n{text}\n")
    assert equations(document) == ["a=b"]
    assert has_mathematics(document.source)


@pytest.mark.parametrize(
    "text",
    [
        "So $a=b and more.",
        "So a^2=b$ and more.",
        "So $a=\n\nb$.",
        "```math\na=b",
        "```\ncode\n\nSo $a=b$.\n\n```\nmore\n```",
        "\\begin{mine}\na &= b\n\\end{mine}",
        "![](https://latex.codecogs.com/svg.latex?a%3Db)",
        "<math><mi>a</mi><mo>=</mo><mi>b</mi></math>",
        "{{< include _absent.qmd >}}",
        "".join(" " * 4 * i + "!!! note\n" for i in range(20)) + " " * 80 + "$a=b$",
    ],
)
def test_a_doubtful_spot_is_reported(tmp_path, text):
    assert faults(found(tmp_path, text))


@pytest.mark.parametrize(
    "text",
    [
        ".. math:: a=b",
        ".. math::\n   :label: e\n\n   a=b\n\nText.",
        ".. note::\n\n   .. math::\n\n      a=b",
        "- .. math:: a=b",
        ".. prf:theorem:: If :math:`a=b`\n\n   Text.",
        "So `a=b`:math:.",
        "A stray ` and :math:`a=b`.",
        ".. default-role:: math\n\nSo `a=b`, and ``c=d``, :ref:`e=f`.",
        "Code::\n\n   :math:`c=d`\n\nSo :math:`a=b`.",
        ".. code-block:: rst\n\n   .. math:: c=d\n\n.. :math:`c=d`\n\n.. [1] :math:`a=b`",
        ">>> '$c=d$'\n\nSo $a=b$.",
    ],
)
def test_restructured_text(tmp_path, text):
    assert equations(found(tmp_path, f"Intro.\n\n{text}\n", "note.rst")) == ["a=b"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.qmd", "---\ntitle: x\n---\n# A\n```{r}\n# no\n```\n$$\na\n=\nb\n$$\n\nB\n---\n"),
        ("a.rst", "===\nA\n===\n\nB\n---\n"),
        ("a.tex", "\\chapter[a]{A $x^{2}$}\n% \\section{no}\n\\section*{B}"),
    ],
)
def test_headings_make_sections(tmp_path, name, text):
    assert [heading.level for heading in found(tmp_path, text, name).headings] == [1, 2]


@pytest.mark.parametrize(
    ("name", "text", "part"),
    [
        ("a.qmd", "{{< include _b.qmd >}}", "_b.qmd"),
        ("a.md", "```{include} b.md\n```\n```\n--8<-- absent.md\n```", "b.md"),
        ("a.Rmd", "```{r, child='b.Rmd'}\n```", "b.Rmd"),
        ("a.rst", ".. include:: b.rst", "b.rst"),
    ],
)
def test_includes_are_followed(tmp_path, name, text, part):
    assert equations(found(tmp_path, f"{text}\n$c=d$", name, {part: "$a=b$"})) == ["a=b", "c=d"]


def test_docstrings_are_parsed_and_located(tmp_path):
    code = (
        'raise SystemExit("$c=d$")\n'
        'def é(): "So :math:`\\\\alpha=b`."\n'
        'class A:\n    r"""Sum.\n\n    .. math::\n        \\beta=b\n\n    >>> "$c=d$"\n    """\n'
    )
    document = found(tmp_path, code, "a.py")
    assert equations(document) == [r"\alpha=b", r"\beta=b"]
    place = document.source.place(document.maths.index("="))
    assert (place.line, place.column) == (2, code.split("\n")[1].index("=") + 1)
    with pytest.raises(UnreadableFile, match="not valid Python"):
        found(tmp_path, "def", "a.py")


def test_notebooks_of_both_formats(tmp_path):
    cells = [
        {"cell_type": "code", "source": "%%latex\n\\begin{align}a=b\\end{align}"},
        {"cell_type": "code", "source": "'$c=d$'"},
        {"cell_type": "raw", "source": "\\[e=f\\]", "metadata": {"format": "text/latex"}},
    ]
    assert equations(found(tmp_path, json.dumps({"cells": cells}), "a.ipynb")) == ["a=b", "e=f"]
    sheet = {"cells": [{"cell_type": "markdown", "source": ["$a=b$"], "metadata": {}}]}
    old = {"nbformat": 3, "nbformat_minor": 0, "metadata": {}, "worksheets": [sheet]}
    assert equations(found(tmp_path, json.dumps(old), "a.ipynb")) == ["a=b"]


def test_standard_input_can_be_loaded_twice(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"\\[a=b\\]\r\n$c=d$")))
    assert has_mathematics(load("-"))
    assert equations(find_passages(load("-"))) == ["a=b", "c=d"]
