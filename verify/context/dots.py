"""A dot on a function, or on a name that is defined from the time, is its derivative."""

from __future__ import annotations

import re
from collections.abc import Sequence

from verify.context.entries import Entry
from verify.context.mentions import Mention
from verify.context.names import defines
from verify.conventions.letters import Custom, is_a
from verify.syntax.tokens import Token, text_at

_DOTTED = re.compile(r"\\(d?dot)\{(.+)\}")


def with_dots_as_derivatives(entries: Sequence[Entry], mentions: Sequence[Mention]) -> list[Entry]:
    functions = {m.symbol.name for m in mentions if m.symbol and m.space.is_function}
    timed: dict[str, str] = {}  # names whose formula holds a time, with that time
    for statement in (entry.statement for entry in entries if defines(entry.statement)):
        left, right = statement.sides[:2]
        if text_at(left, 1) == "(" and left[-1].text == ")" and len(left) == 4:
            functions.add(left[0].text)
        elif len(left) == 1:
            times = (timed.get(t.text, t.text) for t in right)
            if time := next((name for name in times if is_a(name, Custom.TIME)), None):
                timed[left[0].text] = time

    def spelled_out(token: Token) -> list[Token]:
        if not (found := _DOTTED.fullmatch(token.text)):
            return [token]
        name, order = found[2], len(found[1]) - 2
        if name in functions:
            return [token.respelled(text) for text in (name, *["'"] * order)]
        if name not in timed:
            return [token]
        power = ("^", "2") if order > 1 else ()
        top, bottom = (r"\dd", *power, name), (r"\dd", timed[name], *power)
        return [token.respelled(t) for t in ("(", r"\frac", "{", *top, "}", "{", *bottom, "}", ")")]

    return [
        entry.with_tokens([part for token in entry.statement.tokens for part in spelled_out(token)])
        for entry in entries
    ]
