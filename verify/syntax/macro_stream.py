"""The tokens that macro expansion has yet to read, and the ways to take an argument from them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from verify.problems import Unreadable
from verify.syntax.tokens import Token


class Pending(NamedTuple):
    token: Token
    within: tuple[str, ...] = ()  # the macros whose expansion made it


def texts(pending: Iterable[Pending]) -> tuple[str, ...]:
    return tuple(item.token.text for item in pending)


class Stream:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self._rest = [Pending(token) for token in reversed(tokens)]
        self.last = tokens[0] if tokens else Token("", 0, 0)  # the token taken last

    def __bool__(self) -> bool:
        return bool(self._rest)

    def peek(self) -> str:
        return self._rest[-1].token.text if self._rest else ""

    def take(self) -> Pending:
        if not self._rest:
            raise self._missing()
        item = self._rest.pop()
        self.last = item.token
        return item

    def skip(self, text: str) -> bool:
        found = self.peek() == text
        if found:
            self.take()
        return found

    def put_back(self, pending: Sequence[Pending]) -> None:
        self._rest += reversed(pending)

    def argument(self) -> list[Pending]:
        """A group without its braces, or one token."""
        if self.peek() == "}":
            raise self._missing()
        return self.until(("}",)) if self.skip("{") else [self.take()]

    def optional(self, opener: str = "[", closer: str = "]") -> list[Pending] | None:
        return self.until((closer,), opener) if self.skip(opener) else None

    def until(self, delimiter: tuple[str, ...], nests: str = "") -> list[Pending]:
        """All that precedes a delimiter outside braces. The delimiter is taken too."""
        opener, taken, braces, depth = self.last, list[Pending](), 0, 0
        while self._rest:
            taken.append(self.take())
            text = self.last.text
            if not braces and texts(taken[-len(delimiter) :]) == delimiter:
                if not depth:
                    return taken[: -len(delimiter)]
                depth -= 1
            braces += (text == "{") - (text == "}")
            depth += not braces and text == nests
        raise Unreadable(f"this `{opener.text}` is never closed", opener.start)

    def _missing(self) -> Unreadable:
        return Unreadable(f"an argument is missing after `{self.last.text}`", self.last.start)
