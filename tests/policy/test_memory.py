import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.notes import check, note, read
from verify.engine import run
from verify.policy import memory
from verify.terms.fingerprints import fingerprint

# Each line of a note, with what an edit may turn it into.
LINES = [
    ["# Title", "# Title, again\n\nMore words."],
    [r"Let $x > 0$.", r"Let $x$ be real.", r"Let $x < 0$.", "Let $x = 2$."],
    [r"Let $A \in \mathbb{R}^{2 \times 2}$ be symmetric.", r"Let $A \in \mathbb{R}^{2 \times 2}$."],
    [r"$\newcommand{\k}{2}$", r"$\newcommand{\k}{3}$"],
    ["$$f(x) = x^2$$", "$$f(x) = x^3$$", ""],
    ["", "<!-- verify: wrong -->", "<!-- verify: skip -->"],
    [r"$$f'(x) = \k x$$", r"$$f'(x) = \k x^2$$", r"$$f'(x) = \frac{\k$$"],
    [r"$$\sqrt{x^2} = x$$", r"$$\sqrt{x^2} \ge x$$"],
    [r"$$A + A^\top = 2 A$$"],
]
EDITS = [(line, choice) for line, own in enumerate(LINES) for choice in range(len(own))]


def outcome(choices):
    result = check("\n\n".join(own[choice] for own, choice in zip(LINES, choices, strict=True)))
    return result.to_dict() | {"path": "", "repairs": [link.repair for link in result.claims]}


@settings(max_examples=6, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(EDITS), min_size=3, max_size=4, unique=True))
def test_a_recheck_gives_what_a_cold_check_gives(edits):
    choices = [0] * len(LINES)
    outcome(choices)
    for line, choice in edits:
        choices[line] = choice
        warm = outcome(choices)
    memory.forget()
    assert warm == outcome(choices)


def test_only_the_link_that_changed_is_searched_again(monkeypatch):
    displays = ["f(x) = x^3", "f'(x) = 2x^2", r"\sum_{i=1}^n x = n x"]
    check(note("x > 0", *displays, "x + x = 2x"))
    searched, search = [], run.Search
    monkeypatch.setattr(run, "Search", lambda c, *a: searched.append(c.statement) or search(c, *a))
    result = check("# Title\n\n" + note("x > 0", *displays, "x + 2x = 3x"))
    assert [link.report.verdict for link in result.claims] == ["refuted", "holds", "holds"]
    assert result.claims[0].repair
    assert searched == ["x + 2 x = 3 x"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (r"x \in \mathbb{R} ;; y = x", "x > 0 ;; y = x"),
        (r"x \in \mathbb{R} ;; y = 2 x", r"x \in \mathbb{R} ;; y = 3 x"),
        (r"x \in \mathbb{R}^2 ;; y = x", r"x \in \mathbb{R}^3 ;; y = x"),
        (r"x \in \mathbb{R} ;; y = \sin x", r"x \in \mathbb{R} ;; y = \cos x"),
    ],
)
def test_links_that_are_written_alike_differ_by_what_their_names_mean(one, other):
    first, again, second = (
        fingerprint(read(start + note(facts, "y + y = 2 x")).links[0].link)
        for start, facts in (("", one), ("Words.\n\n", one), ("", other))
    )
    assert first == again != second
