"""A note's own macros: collect their definitions, and expand their uses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from verify.problems import MOST_NESTING, MOST_TOKENS, Unreadable
from verify.syntax.tokens import Token, argument, closing, spelled, text_at

DEFINERS = (
    r"\newcommand",
    r"\renewcommand",
    r"\providecommand",
    r"\DeclareMathOperator",
    r"\DeclarePairedDelimiter",
    r"\def",
)


@dataclass(frozen=True)
class _Macro:
    count: int
    default: list[Token] | None  # of an optional first argument
    body: list[Token]


class Macros:
    def __init__(self) -> None:
        self._known: dict[str, _Macro] = {}
        self._work = 0

    def expand(self, tokens: Sequence[Token]) -> list[Token]:
        """The tokens with each definition taken out and each use written out."""
        self._work = 0
        return self._expand(tokens, ())

    def _expand(self, tokens: Sequence[Token], within: tuple[str, ...]) -> list[Token]:
        out, at = list[Token](), 0
        while at < len(tokens):
            token = tokens[at]
            if token.text in DEFINERS:
                at = self._define(tokens, at)
            elif token.text in self._known:
                if token.text in within or len(within) > MOST_NESTING:
                    raise Unreadable(f"the macro {token.text} is recursive", token.start)
                body, at = self._use(tokens, at, within)
                # Even a macro that expands to nothing costs time.
                self._work += len(body) + 1
                if self._work > 5 * MOST_TOKENS or len(out) > MOST_TOKENS:
                    raise Unreadable(
                        f"the macros here expand past the limit of {MOST_TOKENS:,} tokens",
                        token.start,
                    )
                out += self._expand(body, (*within, token.text))
            else:
                out.append(token)
                at += 1
        return out

    def _use(
        self, tokens: Sequence[Token], at: int, within: tuple[str, ...]
    ) -> tuple[list[Token], int]:
        name, macro = tokens[at], self._known[tokens[at].text]
        given: list[list[Token]] = []
        at += 1 + (text_at(tokens, at + 1) == "*" and macro.count > 0)
        if macro.default is not None:
            optional, at = _optional(tokens, at)
            default = [name.respelled(token.text) for token in macro.default]
            given.append(default if optional is None else optional)
        while len(given) < macro.count:
            value, at = argument(tokens, at)
            given.append(self._expand(value, within))
        # What the macro itself contributes is placed at its whole use.
        whole, body = Token("", name.start, tokens[at - 1].end), []
        parts = iter(macro.body)
        for part in parts:
            if part.text != "#":
                body.append(whole.respelled(part.text))
                continue
            number = next(parts, part).text
            if number not in [str(n + 1) for n in range(len(given))]:
                raise Unreadable(f"the macro {name.text} has no argument #{number}", name.start)
            body += given[int(number) - 1]
            if len(body) > 5 * MOST_TOKENS:
                break
        return body, at

    def _define(self, tokens: Sequence[Token], at: int) -> int:
        definer = tokens[at]
        name, at = argument(tokens, at + 1 + (text_at(tokens, at + 1) == "*"))
        count, at = _optional(tokens, at)
        default, at = _optional(tokens, at)
        digits = spelled(count or [])
        while text_at(tokens, at) == "#":
            digits, at = text_at(tokens, at + 1), at + 2
        body, at = argument(tokens, at)
        made = definer.respelled
        if definer.text == r"\DeclareMathOperator":
            body = [made(r"\operatorname"), made("{"), *body, made("}")]
        elif definer.text == r"\DeclarePairedDelimiter":
            right, at = argument(tokens, at)
            digits, body = "1", [*body, made("#"), made("1"), *right]
        if digits not in ("", *"0123456789"):
            raise Unreadable("a macro takes from 0 to 9 arguments", definer.start)
        self._known[spelled(name)] = _Macro(int(digits or 0), default, body)
        return at


def _optional(tokens: Sequence[Token], at: int) -> tuple[list[Token] | None, int]:
    if text_at(tokens, at) != "[":
        return None, at
    end = closing(tokens, at)
    return list(tokens[at + 1 : end]), end + 1
