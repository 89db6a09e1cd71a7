"""An error of ours costs one link, at whichever stage it happens."""

import pytest

from tests.notes import check, note
from verify.policy import checker, memory, verdicts
from verify.terms.links import Chain

NOTE = note("x > 0", "x + x = 3x", "x x = x^2", "x - x = x")


def fail_once(monkeypatch, owner, name):
    def failing(*arguments):
        monkeypatch.undo()
        raise KeyError("ours")

    monkeypatch.setattr(owner, name, failing)


def outcomes(result):
    return [(link.place.line, link.report.verdict) for link in result.claims]


def test_an_error_in_forming_a_link_leaves_it_unread(monkeypatch):
    fail_once(monkeypatch, Chain, "link")
    result = check(NOTE, infer=False)
    assert outcomes(result) == [(3, "holds"), (4, "refuted")]
    (remark,) = result.unread
    assert remark.place.line == 2
    assert "verify itself failed" in remark.message


@pytest.mark.parametrize(("owner", "stage"), [(memory, "claim_of"), (verdicts, "search")])
def test_an_error_in_checking_a_link_leaves_it_inconclusive(monkeypatch, owner, stage):
    fail_once(monkeypatch, owner, stage)
    result = check(NOTE, infer=False)
    assert outcomes(result) == [(2, "inconclusive"), (3, "holds"), (4, "refuted")]
    assert "KeyError('ours')" in result.claims[0].report.reason


def test_an_error_in_seeking_a_repair_costs_only_the_repair(monkeypatch):
    fail_once(monkeypatch, checker, "with_repair")
    result = check(NOTE)
    assert outcomes(result) == [(2, "refuted"), (3, "holds"), (4, "refuted")]
    assert "no repair was sought" in result.claims[0].report.warnings[-1]


def test_a_function_with_no_arguments_is_named_as_the_cause():
    text = r"$$\mathsf{Top-Score} = \mathsf{Score}(2 \mathsf{Score})$$ $$\mathsf{Top-Score} = 1$$"
    (remark,) = check(text).unread
    assert "has no arguments here" in remark.message
