"""A position in a stretch of tokens, and the grammar's rules that the parts of the parser share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from verify.problems import MOST_NESTING, UnknownCommand, Unreadable
from verify.syntax.lexicon import JOINTS, is_prose, word_of
from verify.syntax.tokens import Token, argument, closing, outside_brackets, text_at
from verify.syntax.tree import N, Node
from verify.syntax.vocabulary import Vocabulary


class Cursor(ABC):
    """Each bracket and each argument gets a cursor of its own."""

    def __init__(
        self, tokens: Sequence[Token], vocabulary: Vocabulary, depth: int, at: int
    ) -> None:
        self.tokens = _without_layout(tokens)
        self.vocabulary, self.depth, self.position = vocabulary, depth, 0
        self.closers: tuple[str, ...] = ()  # of the bars that are open
        self.integrals = 0  # that still wait for their differential
        self._start = at

    @abstractmethod
    def expression(self) -> Node: ...

    @abstractmethod
    def product(self) -> Node:
        """The rest of the product."""

    @abstractmethod
    def adjacent(self, is_an_angle: bool = False) -> Node:
        """Factors up to a sign, a dot, a slash or another operator."""

    @abstractmethod
    def factor(self) -> Node: ...

    @abstractmethod
    def primary(self) -> Node: ...

    @abstractmethod
    def starts_factor(self) -> bool: ...

    def peek(self, ahead: int = 0) -> str:
        return text_at(self.tokens, self.position + ahead)

    def take(self) -> Token:
        self.position += 1
        return self.tokens[self.position - 1]

    def accept(self, *texts: str) -> bool:
        found = self.peek() in texts
        self.position += found
        return found

    @property
    def here(self) -> int:
        """The offset of the next token, or else of the last."""
        tokens = self.tokens[self.position : self.position + 1] or self.tokens[-1:]
        return tokens[0].start if tokens else self._start

    def since(self, start: int, node: N) -> N:
        """The node, spanning from `start` to what has been read."""
        last = self.tokens[self.position - 1].end if self.position else start
        return replace(node, start=start, end=max([last, *(c.end for c in node.children)]))

    def argument(self) -> list[Token]:
        start = self.position
        found, self.position = argument(self.tokens, start)
        signed = int(self.peek().isdigit())  # A^-1, but x^- is a name
        more = {r"\frac": 2, r"\sqrt": 1, "-": signed}.get(text_at(self.tokens, start), 0)
        for _ in range(more):
            self.position = argument(self.tokens, self.position)[1]
            found = self.tokens[start : self.position]
        return found

    def inside(self) -> list[Token]:
        """Take a bracket, and give the tokens in it."""
        start, end = self.position, closing(self.tokens, self.position)
        self.position = end + 1
        return self.tokens[start + 1 : end]

    def inner(self, tokens: Sequence[Token]) -> Self:
        self.require_room()
        return type(self)(tokens, self.vocabulary, self.depth + 1, self.here)

    def whole(self, tokens: Sequence[Token]) -> Node:
        cursor = self.inner(tokens)
        tree = cursor.expression()
        if cursor.peek():
            raise cursor.unexpected()
        return tree

    def require_room(self) -> None:
        if self.depth > 2 * MOST_NESTING:
            raise Unreadable(f"this nests past the limit of {MOST_NESTING} levels", self.here)

    def unexpected(self) -> Unreadable:
        text = self.peek()
        if not text:
            return Unreadable("the formula breaks off here, where a value should follow", self.here)
        if is_prose(text):
            return Unreadable(f'the words "{word_of(text)}" stand inside a formula', self.here)
        if text == "," and self.peek(-1).isdigit() and self.peek(1).isdigit():
            return Unreadable(
                "this comma could part two numbers, or the digits of one. For a decimal write a "
                "point, and for thousands write nothing",
                self.here,
            )
        if text[0] == "\\" and text[1:2].isalpha() and text not in (r"\mid", r"\dots", *JOINTS):
            return UnknownCommand(text, self.here)
        return Unreadable(f"`{text}` was not expected here", self.here)


def _without_layout(tokens: Sequence[Token]) -> list[Token]:
    """Row breaks and tabs mean nothing in brackets, unless a table or a script holds them."""
    idle = {i for i, token in outside_brackets(tokens) if token.text in (r"\\", "&", r"\quad")}
    return [token for i, token in enumerate(tokens) if i not in idle]
