"""What a macro does in prose: it may open a formula, close one, or be one."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from verify.syntax.macro_definitions import Texts

ENVIRONMENTS = (
    r"(?:equation|(?:fl|x|xx)?align(?:ed)?(?:at)?|(?:sub|IEEE)?eqnarray|IEEEeqnarraybox"
    r"|gather(?:ed)?|multlined?|split|(?:display)?math|dmath|empheq|(?:sub)?numcases)\*?"
)
_EDGE = re.compile(rf"\\(begin|end)\{{{ENVIRONMENTS}\}}")
_BARE_EDGE = re.compile(r"\\(end)?(equation|align|gather|multline|eqnarray|displaymath)")
_DELIMITERS = {r"\[": 1, r"\(": 1, r"\]": -1, r"\)": -1, "$": 0}
_INLINE = ("$", r"\(", r"\ensuremath", r"\begin{math}")
_NOT_SHOWN = re.compile(r"[{}~]|\\(?:[,;!]|xspace|noindent|par|[mh]box|small|(?:begin|end)\{.*)")


class Role(Enum):
    NONE = auto()
    OPENS = auto()
    CLOSES = auto()
    FORMULA = auto()
    MIXED = auto()  # formulas among words


@dataclass(frozen=True)
class Use:
    role: Role = Role.NONE
    is_inline: bool = False
    mathematics: Texts = ()  # the part of its body that is set as a formula


def classify(name: str, body: Texts, use_of: Callable[[str], Use]) -> tuple[Use, Texts]:
    """The role of a macro, and what is left of its body within a formula."""
    body = tuple(_spelled_out(text) for text in body)
    if "$" in body and _dollars(body) % 2 and name.startswith(r"\end"):
        return Use(Role.CLOSES), body[: body.index("$")]
    inside, depth, lowest, formulas = _formulas(body, use_of)
    if not inside:
        return Use(), body
    first, last = inside[0], inside[-1]
    inline = body[first] in _INLINE and body[first : first + 2] != ("$", "$")
    outside = body[:first] + body[last + 1 :]
    if lowest < 0:
        # A macro that closes one display and opens the next is only ever met within a formula.
        role, kept = (Role.CLOSES, body[: last + 1]) if depth < 0 else (Role.NONE, body)
    elif depth > 0:
        role, kept = Role.OPENS, body[first:]
    elif formulas == 1 and all(_NOT_SHOWN.fullmatch(text) for text in outside):
        role, kept = Role.FORMULA, body[first : last + 1]
    else:
        return Use(Role.MIXED, inline, tuple(body[i] for i in inside)), body
    kept = tuple(text for text in kept if text not in _DELIMITERS)
    return Use(role, inline or use_of(body[first]).is_inline, kept), kept


def _spelled_out(text: str) -> str:
    found = _BARE_EDGE.fullmatch(text)
    return rf"\{found[1] or 'begin'}{{{found[2]}}}" if found else text


def _dollars(body: Texts) -> int:
    return sum(text == "$" and body[i - 1 : i] != ("$",) for i, text in enumerate(body))


def _formulas(body: Texts, use_of: Callable[[str], Use]) -> tuple[list[int], int, int, int]:
    """The positions within formulas, the last and the lowest depth, and how many formulas open."""
    inside, depth, lowest, formulas, in_dollars = list[int](), 0, 0, 0, False
    braces: int | None = None  # open within \ensuremath
    for i, text in enumerate(body):
        role, edge = use_of(text).role, _EDGE.fullmatch(text)
        change = _DELIMITERS.get(text) or (role is Role.OPENS) - (role is Role.CLOSES)
        if edge:
            change = 1 if edge[1] == "begin" else -1
        elif text == "$" and body[i - 1 : i] != ("$",):
            change, in_dollars = -1 if in_dollars else 1, not in_dollars
        elif text == r"\ensuremath" and braces is None:
            change, braces = 1, 0
        elif braces is not None:
            braces += (text == "{") - (text == "}")
            if not braces:
                change, braces = -1, None
        formulas += depth == 0 and change > 0
        if depth > 0 or change or text == "$":
            inside.append(i)
        elif role in (Role.FORMULA, Role.MIXED) and not use_of(text).is_inline:
            # Its arguments follow it.
            return [*inside, *range(i, len(body))], 0, 0, formulas + 1 + (role is Role.MIXED)
        depth += change
        lowest = min(lowest, depth)
    return inside, depth, lowest, formulas
