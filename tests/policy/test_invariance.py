"""A link's verdict depends only on the facts that it uses."""

import re
from string import Template, ascii_letters

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.notes import check
from verify.conventions.letters import alike

HOLDS, REFUTED, UNSURE = "holds", "refuted", "inconclusive"
GREEK = ["alpha", "beta", "gamma", "eta", "theta", "kappa", "lambda", "mu", "rho", "omega"]
LETTERS = [*ascii_letters, *(f"\\{name}" for name in GREEK)]


class Text(Template):
    delimiter = "@"  # marks a letter that can be renamed


# Each has its own first line, then one link a line.
NOTES = {
    "declared": (
        r"""Let $@A \in \mathbb{R}^{@n \times @n}$ and $@x \in \mathbb{R}^{@n}$.
$$@x^\top @A @x = @x^\top @A^\top @x$$
$$@A @x = 2 @A @x$$""",
        [HOLDS, REFUTED],
    ),
    "in words": (
        r"""Let $@a$ be a positive number, and let $@b$ be real.
$$|@a @b| = @a |@b|
= @a @b$$""",
        [HOLDS, REFUTED],
    ),
    "guessed": (
        r"""Expand the square.
$$(@a + @b)^2 = @a^2 + 2 @a @b + @b^2$$
$$(@a - @b)^2 = @a^2 + 2 @a @b + @b^2$$""",
        [HOLDS, REFUTED],
    ),
    "defined": (
        r"""For $@x > 0$, let $@f(@x) = @x^3$.
$$@f'(@x) = 3 @x^2$$
$$@f(2 @x) = 2 @x^3$$""",
        [HOLDS, REFUTED],
    ),
    "withheld": (
        r"""Let $@A \in \mathbb{R}^{@n \times @n}$, and suppose that $@A$ is nilpotent.
$$@A + @A = 2 @A$$
$$\det @A = 0$$""",
        [HOLDS, UNSURE],
    ),
}
# No note above uses these letters.
UNRELATED = [
    "The proof is short, and we give it in full.",
    "# Another topic",
    r"Let $W \in \mathbb{R}^{m \times m}$ be symmetric positive definite.",
    "Suppose that $V$ is a Toeplitz matrix.",
    r"Now suppose that $w = 0$.",
    r"We do not assume that $w > 0$.",
    r"$$g(z) = \mystery{z}$$",
    "$$c = 2 w$$",
    "```\nx = 1\n```",
]

each_note = pytest.mark.parametrize("name", NOTES)


def quick(examples):
    # Each example checks a note, so shrinking one would take minutes.
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
    )


def letters_of(name):
    return sorted(set(re.findall(r"@(\w)", NOTES[name][0])))


def written(name, renamed=None):
    letters = renamed or {letter: letter for letter in letters_of(name)}
    return Text(NOTES[name][0]).substitute(letters) + "\n"


def verdicts(text, **options):
    return [link.report.verdict for link in check(text, **options).claims]


@st.composite
def renamings(draw, letters):
    renamed = {}
    for letter in letters:
        taken = [*letters, *renamed.values()]
        others = [other for other in LETTERS if alike(letter, other) and other not in taken]
        renamed[letter] = draw(st.sampled_from(others or [letter]))
    return renamed


@each_note
@quick(3)
@given(data=st.data())
def test_letters_that_are_alike_give_the_same_verdicts(name, data):
    renamed = data.draw(renamings(letters_of(name)))
    assert written(name, renamed) != written(name)
    assert verdicts(written(name, renamed)) == NOTES[name][1]


paragraphs = st.lists(st.sampled_from(UNRELATED), min_size=1, max_size=4, unique=True)


@each_note
@quick(3)
@given(before=paragraphs, after=paragraphs)
def test_unrelated_text_changes_no_verdict(name, before, after):
    assert verdicts("\n\n".join([*before, written(name), *after])) == NOTES[name][1]


@quick(3)
@given(names=st.lists(st.sampled_from(list(NOTES)), min_size=2, max_size=2, unique=True))
def test_a_link_checked_alone_gets_the_same_report(names):
    text = "\n# Next\n".join(map(written, names))
    links = check(text).claims
    assert [link.report.verdict for link in links] == [v for n in names for v in NOTES[n][1]]
    for link in links:
        (alone,) = check(text, lines=(link.place.line, link.place.line)).claims
        assert (alone.report.to_dict(), alone.assuming) == (link.report.to_dict(), link.assuming)
