"""The three ways in which a check does not return."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from verify.report import Report


class InvalidClaim(ValueError):
    """The call is malformed, so there is nothing to judge."""

    __module__ = "verify"


class _Failure(AssertionError):
    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report


class Refuted(_Failure):
    """The claim is wrong; `report.counterexample` shows where."""

    __module__ = "verify"


class Inconclusive(_Failure):
    """The check could not tell; `report.reason` says why."""

    __module__ = "verify"
