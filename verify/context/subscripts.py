"""After a formula for u(x, t), the subscripts of u_{xt} are partial derivatives."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from verify.context.entries import Entry
from verify.context.names import defines
from verify.conventions.letters import Custom, is_a
from verify.problems import MOST_ORDER, Unreadable
from verify.syntax.lexicon import is_name
from verify.syntax.tokens import Token, argument, spelled, text_at


def with_subscripts_as_derivatives(entries: Sequence[Entry]) -> list[Entry]:
    coordinates: dict[str, set[str]] = {}
    sequences = {name for entry in entries for name in _sequences_in(entry.statement.tokens)}
    found = []
    for entry in entries:
        statement = entry.statement
        found.append(entry.with_tokens(list(_spelled_out(statement.tokens, coordinates))))
        if defines(statement) and (left := statement.sides[0]) and text_at(left, 1) == "(":
            own = set(spelled(left[2:-1]).split(","))
            is_a_field = len(own) > 1 and all(is_a(name, Custom.COORDINATE) for name in own)
            if is_a_field and is_name(name := left[0].text) and not is_a(name, Custom.DENSITY):
                # With f(x, y) = f_x(x) f_y(y), the subscripts are part of other names.
                is_explicit = all(token.text != name for token in statement.sides[1])
                coordinates[name] = own if is_explicit and name not in own | sequences else set()
    return found


def _spelled_out(tokens: Sequence[Token], coordinates: Mapping[str, set[str]]) -> Iterator[Token]:
    at = 0
    while at < len(tokens):
        name, (below, end) = tokens[at], _subscript_after(tokens, at)
        letters = [token.text for token in below]
        own = coordinates.get(name.text, set())
        # The f_x(x) beside a joint density f(x, y) is a marginal one.
        is_marginal = text_at(tokens, end) == "(" and text_at(tokens, end + 2) == ")"
        if not (0 < len(letters) <= MOST_ORDER and own.issuperset(letters)) or is_marginal:
            yield name
            at += 1
            continue
        power = ("^", str(len(letters))) if letters[1:] else ()
        bottom = (text for letter in letters for text in (r"\partial", letter))
        texts = r"\frac", "{", r"\partial", *power, name.text, "}", "{", *bottom, "}"
        yield from (Token(text, name.start, tokens[end - 1].end) for text in texts)
        at = end


def _sequences_in(tokens: Sequence[Token]) -> Iterator[str]:
    """Beside h_{t-1} or h_0, the h_t is a member of a sequence."""
    for at, token in enumerate(tokens):
        if not all(is_a(part.text, Custom.COORDINATE) for part in _subscript_after(tokens, at)[0]):
            yield token.text


def _subscript_after(tokens: Sequence[Token], at: int) -> tuple[list[Token], int]:
    with suppress(Unreadable):  # the parser will report it
        if text_at(tokens, at + 1) == "_":
            return argument(tokens, at + 2)
    return [], at
