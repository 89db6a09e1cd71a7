"""Every relation sign that a reader sees is accounted for."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.notes import accounted, check, read

SIDES = st.sampled_from(
    ["a", "a + b", "2 a b", "(a - b)^2", r"\frac{a}{b}", "f(a)", "0", "x_k", r"\foo a", "(a", "L"]
)
SIGNS = st.sampled_from(["=", "=", "=", ":=", r"\le", ">", r"\approx", r"\propto", r"\in", r"\sim"])
CHAINS = st.builds(
    lambda first, rest: first + "".join(f" {sign} {side}" for sign, side in rest),
    SIDES,
    st.lists(st.tuples(SIGNS, SIDES), min_size=1, max_size=3),
)
LAYOUTS = [
    "$$@$$",
    "So $@$, and $@$.",
    "If $@$ then $(@)$.",
    r"$$@, \qquad @$$",
    r"$$@ \quad \text{since } @$$",
    r"$$@ \quad \text{and so we get} \quad @$$",
    r"$$@ \quad (\text{using } @) \\ = a$$",
    r"$$\begin{aligned} @ && \text{by } @ \\ &= b \end{aligned}$$",
    r"$$@ \Rightarrow @$$",
    r"$$\therefore \boxed{@}$$",
    r"$$\underbrace{a + a}_{= 2a} \overset{a = b}{=} b$$",
    r"$$@ \tag{$@$}$$",
    r"$$\min_a a \quad \text{s.t.} \quad @$$",
    "$a b$ = $b a$",
]
# Counted on the text, with none of the product's code.
SIGN = re.compile(r":?=|>|\\(?:le|approx|propto|in|sim)\b")


@st.composite
def notes(draw):
    layouts = draw(st.lists(st.sampled_from(LAYOUTS), min_size=1, max_size=3))
    text = re.sub("@", lambda _: draw(CHAINS), "\n\nNext.\n\n".join(layouts))
    return "Let $a$ and $b$ be positive.\n\n" + text + "\n"


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(notes())
def test_every_relation_sign_ends_somewhere(text):
    note, result = read(text), accounted(text)
    exact = {placed.at for placed in note.links} | {r.at for r in result.skipped}
    exact |= set(result.unread_links)
    # These are reported once for their statement, and not at each sign.
    whole = (*result.definitions, *result.facts, *result.unread)
    lines = {remark.place.line for remark in whole}
    signs = [found.start() for found in SIGN.finditer(text)]
    assert signs
    assert [
        text[at : at + 12]
        for at in signs
        if at not in exact and text.count("\n", 0, at) + 1 not in lines
    ] == []
    assert not any("verify itself failed" in remark.message for remark in result.unread)


@pytest.mark.parametrize(
    "layout",
    [
        r"$$a + a = 2a \quad \text{and so we get} \quad (a + b)^2 = @$$",
        r"$$a + a = 2a \quad \text{since } (a + b)^2 = @$$",
        r"$$\therefore \boxed{(a + b)^2 = @}$$",
        r"So $((a + b)^2 = @)$.",
        r"$(a + b)^2$ = $@$",
        r"$$\underbrace{(a + b)^2}_{= @} = (b + a)^2$$",
        r"$$\overbrace{@}^{= s} - a = s - a$$ $$2 s = 2 (a + b)^2$$",
        r"\begin{align} (a+b)^2 &= (b+a)^2 \\ \intertext{and then} &= @ \end{align}",
        r"\begin{align} a + a &= 2a \\ \intertext{as $(a + b)^2 = @$} &= a 2 \end{align}",
        r"\begin{align} a + a &= 2a && \text{by } (a + b)^2 = @ \\ &= a 2 \end{align}",
    ],
)
def test_a_claim_is_found_wherever_it_stands(layout):
    for side, verdict in (("a^2 + 2ab + b^2", "holds"), ("a^2 + b^2", "refuted")):
        assert check("Let $a, b$ be real.\n\n" + layout.replace("@", side)).verdict == verdict


@pytest.mark.parametrize(
    "text",
    [r"$$x(t) = t^3$$ $$\dot x(t) = @ t^2$$", r"$$x = t^3$$ $$\ddot x = 2 \cdot @ t$$"],
)
def test_a_dot_on_a_defined_function_is_its_derivative(text):
    assert [check(text.replace("@", k)).verdict for k in "32"] == ["holds", "refuted"]
