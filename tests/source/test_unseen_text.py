"""What a renderer never shows is not checked, and what it shows beside code is."""

import json

import pytest

from tests.source.support import equations, found

TOGGLE = r"\newtoggle{d} \toggletrue{d} "


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "$a = b$\n\n%%\nOnce: $c = d$\n%%\n"),
        ("a.md", "(top)=\n# Title\n$a = b$\n\n% Once: $c = d$\n"),
        ("a.md", "Of all,\n% agree that $a = b$\n"),
        ("a.md", '$a = b$\n\n[//]: # "Once: $c = d$"\n'),
        ("a.qmd", "$a = b$\n\n::: {.content-hidden}\n$c = d$\n:::\n"),
        ("a.qmd", '```{r}\n#| fig-cap: "So $a = b$."\nx <- "$c = d$"\n```\n'),
        ("a.Rmd", "\\begin{equation} a = b (\\#eq:one) \\end{equation}\n"),
        ("a.tex", TOGGLE + r"\iftoggle{d}{$a = b$}{$c = d$}"),
        ("a.tex", TOGGLE + r"\nottoggle{d}{$c = d$}{$a = b$}"),
        ("a.tex", r"\def\v{0} \ifnum\v=1 $c = d$ \else $a = b$ \fi"),
        ("a.tex", r"\includeonly{other} \include{draft} $a = b$"),
        ("a.tex", r"\[ a \uncover<2->{= \alert<3>{b}} \]"),
        ("a.tex", r"\replaced{$a = b$}{$c = d$} \deleted{$c = d$}"),
        ("a.tex", r"\begin{align} \Aboxed{a &= b} \end{align}"),
        ("a.tex", r"$$\eqalign{a &= \splitfrac{b}{}} \eqno(1)$$"),
        ("a.qmd", '---\ntitle: "A"\n# subtitle: "$c = d$"\n---\n\n$a = b$\n'),
        ("a.py", 'def f():\n    ":math:`a = b`"\n\n\n":math:`c = d`"\n'),
    ],
)
def test_only_the_equation_that_is_shown_is_found(tmp_path, name, text):
    assert equations(found(tmp_path, text, name, {"draft.tex": "$c = d$"})) == ["a=b"]


def test_of_a_notebooks_outputs_only_what_the_author_wrote_is_read(tmp_path):
    outputs = [
        {"data": {"text/latex": "$a = b$", "text/plain": "<IPython.core.display.Math object>"}},
        {"data": {"text/latex": "$c = d$", "text/plain": "Eq(c, d)"}},
    ]
    text = json.dumps({"cells": [{"cell_type": "code", "source": "", "outputs": outputs}]})
    assert equations(found(tmp_path, text, "a.ipynb")) == ["a=b"]
