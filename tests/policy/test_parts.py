"""Links that cannot be read whole."""

from tests.notes import check, note, verdicts


def test_a_shared_summand_need_not_be_read():
    assert verdicts(note("x > 0", r"\mystery{x} + x + x = \mystery{x} + 2x")) == ["holds"]
    assert verdicts(note("x > 0", r"\mystery{x} + x + x = \mystery{x} + 3x")) == ["refuted"]


def test_equal_parts_make_a_link_hold_and_unequal_parts_refute_nothing():
    right = r"\frac{\mystery{x}}{x + x} = \frac{\mystery{x}}{2x}"
    assert verdicts(note("x > 0", right)) == ["holds"]
    wrong = check(note("x > 0", right.replace("2x", "3x")))
    assert (wrong.claims, len(wrong.unread)) == ([], 1)


def test_a_part_is_tried_where_the_whole_link_is_claimed():
    past_ten = (
        r"Let $k$ be a non-negative integer. $$\frac{\odd}{\min(k, 10) + 1} = \frac{\odd}{k + 1}$$"
    )
    assert check(past_ten).claims == []
