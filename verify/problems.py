"""Why a piece of a note cannot be read, and the limits past which it is not tried."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

MOST_TOKENS = 20_000  # in one formula, once its macros are expanded
MOST_NESTING = 40  # of brackets, arguments and operators
MOST_ROWS = 500  # in one formula
MOST_TERMS = 20_000  # in one statement, once its definitions are written out
MOST_DEPTH = 120  # of the same
MOST_ORDER = 4  # of derivatives
MOST_IN_A_NOTE = {"formulas": 20_000, "definitions": 1_000, "markers": 1_000}


class Unreadable(Exception):
    """`at` is the offset in the note's text at which the fault starts."""

    def __init__(self, message: str, at: int) -> None:
        super().__init__(message)
        self.message, self.at = message, at


class TooLong(Exception):
    """The whole note is refused."""

    def __init__(self, what: str, at: int) -> None:
        super().__init__(f"the note is past the limit of {MOST_IN_A_NOTE[what]:,} {what}. Split it")
        self.at = at


def limit(what: str, count: int, at: int) -> None:
    if count > MOST_IN_A_NOTE[what]:
        raise TooLong(what, at)


class Undeclared(Unreadable):
    """A name has no meaning, which a declaration would mend."""

    def __init__(self, message: str, at: int, name: str = "", declaration: str = "") -> None:
        super().__init__(message, at)
        self.name, self.declaration = name, declaration  # the simplest that would do


class UnknownCommand(Unreadable):
    """It may be a macro that is defined out of sight."""

    def __init__(self, command: str, at: int) -> None:
        super().__init__(f"`{command}` is not notation that can be checked", at)
        self.command = command


class Misfit(Exception):
    """Shapes do not fit. The caller knows where, and turns this into `Unreadable`."""

    def located(self, at: int) -> Unreadable:
        return (Mismatched if isinstance(self, Mismatch) else Unreadable)(str(self), at)


class Mismatch(Misfit):
    """Two arrays cannot be multiplied or added, which may be the author's mistake."""


class Mismatched(Unreadable):
    """A `Mismatch`, with its place."""


@contextmanager
def located(at: int) -> Iterator[None]:
    try:
        yield
    except Misfit as misfit:
        raise misfit.located(at) from None


def our_fault(error: Exception) -> str:
    return f"verify itself failed here, which says nothing of the note: {error!r}"


@contextmanager
def contained(at: int, problems: list[Unreadable]) -> Iterator[None]:
    """Record any error as a problem at this place, so that it costs nothing else in the note."""
    try:
        yield
    except TooLong:
        raise
    except Unreadable as problem:
        problems.append(problem)
    except RecursionError:
        problems.append(Unreadable("this formula, with its definitions, nests too deeply", at))
    except Exception as error:
        problems.append(Unreadable(our_fault(error), at))
