"""Why a piece of a note cannot be read, and the limits past which it is not tried."""

from __future__ import annotations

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

    def __init__(self, message: str, at: int, name: str = "") -> None:
        super().__init__(message, at)
        self.name = name


class Misfit(Exception):
    """Shapes do not fit. The caller knows where, and turns this into `Unreadable`."""
