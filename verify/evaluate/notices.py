"""What a run can tell the judge, beside its values."""

from __future__ import annotations

from contextvars import ContextVar
from enum import Enum, auto

from verify.evaluate.protocols import Runner


class Notice(Enum):
    TIE = auto()  # a comparison met equal operands, so a branch changes here
    POLE = auto()  # a division by zero, or the like
    OUTSIDE = auto()  # an argument outside its function's domain, such as log(-1)
    VAGUE = auto()  # a value was lost to rounding or overflow, and may well exist
    ROUNDED = auto()  # a constant with no rule in balls was computed in floats


class NoExactRule(Exception):
    """Ball arithmetic cannot run this program."""


class Endless(Exception):
    """A loop did not stop at this point."""


class Unconverged(Exception):
    """An integral has no trustworthy value at this point; the message says why."""


running: ContextVar[Runner | None] = ContextVar("running", default=None)


def notice(what: Notice) -> None:
    if arithmetic := running.get():
        arithmetic.notices.add(what)
