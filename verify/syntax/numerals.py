"""Numbers as people type them: 1,000 and 1.5e-3, 0.\\overline{3}, 20\\% and 30^\\circ."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from verify.problems import Unreadable
from verify.syntax.cursor import Cursor
from verify.syntax.tokens import Token, spelled, step, text_at
from verify.syntax.tree import (
    Add,
    Apply,
    Fraction,
    Joint,
    Negate,
    Node,
    Number,
    Power,
    Product,
    Symbol,
)

_MOST_DIGITS = 40
_PRECISE = 3  # digits, which nobody gives of a rough estimate
_ARITHMETIC = Number | Negate | Add | Product | Fraction | Power | Apply
_CONSTANTS = (Symbol("e"), Symbol(r"\pi"))
_GROUPED = re.compile(r"(?<![\d.,_^])[1-9]\d{0,2}((,|\{,\})\d{3})+(?!\d|,\d)")
_REPEATING = re.compile(r"\\(?:bar|dot)\{(\d+)\}")
_DEGREES = (r"\degree", r"^\odot", r"^{\odot}")  # \circ is spelled as \odot


def without_grouping_commas(tokens: Sequence[Token]) -> list[Token]:
    """Those of 10{,}000 and, outside brackets and scripts, of 10,000."""
    marks, lists = "", [False]  # for each group that is open, whether its commas may part a list
    for at, token in enumerate(tokens):
        before = text_at(tokens, at - 1)
        if step(token) > 0:
            is_a_bracket = token.text != "{" and not token.text.startswith(r"\begin")
            lists.append(is_a_bracket or before in ("_", "^") or lists[-1])
        elif step(token) < 0 and lists[1:]:
            lists.pop()
        is_spaced = at + 1 < len(tokens) and token.end < tokens[at + 1].start
        parts = token.text == "," and before != "{" and (lists[-1] or is_spaced)
        marks += "?" if parts or len(token.text) > 1 else token.text
    grouped = (at for found in _GROUPED.finditer(marks) for at in range(*found.span()))
    idle = {at for at in grouped if not marks[at].isdigit()}
    return [token for at, token in enumerate(tokens) if at not in idle]


def starts_a_number(cursor: Cursor) -> bool:
    return cursor.peek().isdigit() or (cursor.peek() == "." and cursor.peek(1).isdigit())


def number(cursor: Cursor) -> Node:
    start, digits = cursor.here, _digits(cursor)
    if digits.startswith("00"):
        raise Unreadable("these digits are part of a number, and no number themselves", start)
    if len(digits) > _MOST_DIGITS:
        raise Unreadable(f"this number has more than {_MOST_DIGITS} digits", start)
    made = cursor.since(start, Number(digits))
    longer = _repeating(cursor, made) or _trailing_off(cursor, made) or _with_exponent(cursor, made)
    return _with_unit(cursor, longer or made)


def shown_in(side: Node) -> Number | None:
    """The digits of a side that is one number: 9 \\times 10^5, -0.5, 67\\% or 30^\\circ."""
    match side.operand if isinstance(side, Negate) else side:
        case (
            (Number() as digits)
            | Product([Number() as digits, Power(Number("10"), Number() | Negate(Number()))])
            | Fraction(Number() as digits, Number("100"))
            | Fraction(Product([Number() as digits, Symbol(r"\pi")]), Number("180"))
        ):
            return digits
    return None


def significant(number: Number) -> int:
    """The zeros that end a whole number are not."""
    digits = number.digits if "." in number.digits else number.digits.rstrip("0")
    return len(digits.replace(".", "").lstrip("0"))


def has_decimals(*nodes: Node) -> bool:
    return any("." in number.digits for node in nodes for number in node.find(Number))


def gives_a_value(calculation: Node, result: Node) -> bool:
    """As 1/0.36 and 2.78 do. The 1.5 beside e^{0.5} is as likely to come from a tangent."""
    if isinstance(calculation, Add) and isinstance(result, Add):
        pairs = [(a, b) for a, b in zip(calculation.terms, result.terms, strict=False) if a != b]
        is_alike = len(calculation.terms) == len(result.terms) and bool(pairs)
        return is_alike and all(gives_a_value(*pair) for pair in pairs)
    shown, parts = shown_in(result), list(calculation.walk())
    is_closed = all(isinstance(part, _ARITHMETIC) or part in _CONSTANTS for part in parts)
    if not (shown and significant(shown) and is_closed) or shown_in(calculation):
        return False
    return significant(shown) >= _PRECISE or isinstance(calculation, Add | Product | Fraction)


def as_binary(node: Node) -> Node | None:
    """What a numeral in ones and zeros is worth in base 2. Its last digits may repeat."""
    match node:
        case Number(digits) if len(digits) > 1 and set(digits) <= set("01."):
            whole, _, places = digits.partition(".")
            top, bottom = int(whole + places, 2), 2 ** len(places)
        case Fraction(Number() as above, Number(nines) as below) if above.start == below.start:
            if not (scale := re.fullmatch("(9+)(0*)", nines)):
                return None
            once, period = map(str, divmod(int(above.digits), int(scale[1])))
            if set(once + period) - set("01"):
                return None
            cycle = 2 ** len(scale[1]) - 1
            top, bottom = int(once, 2) * cycle + int(period, 2), cycle * 2 ** len(scale[2])
        case _:
            return None
    value = Number(str(top)).at(node)
    return Fraction(value, Number(str(bottom)).at(node)).at(node) if bottom > 1 else value


def _digits(cursor: Cursor) -> str:
    digits = ""
    while starts_a_number(cursor) and not (cursor.peek() == "." and "." in digits):
        digits += cursor.take().text
    return digits


def _repeating(cursor: Cursor, shown: Number) -> Node | None:
    point = "." in shown.digits
    skipped = int(not point and cursor.peek() == ".")
    if not ((point or skipped) and cursor.peek(skipped).startswith((r"\bar{", r"\dot{"))):
        return None
    if not (period := _REPEATING.fullmatch(cursor.peek(skipped))):
        raise Unreadable("only digits can repeat in a decimal", cursor.here)
    cursor.position += skipped + 1
    digits = period[1]
    if period[0].startswith(r"\dot"):  # a second dot marks the period's last digit
        digits += _digits(cursor) if cursor.peek().isdigit() else ""
        if last := _REPEATING.fullmatch(cursor.peek()):
            cursor.take()
            digits += last[1]
    return _with_period(cursor, shown, digits)


def _trailing_off(cursor: Cursor, shown: Number) -> Node | None:
    """The dots of 0.333... repeat a digit, and those of 1.414... only cut it short."""
    decimals = shown.digits.partition(".")[2]
    if len(decimals) < 2 or cursor.peek() != r"\dots" or cursor.peek(1):
        return None
    cursor.take()
    repeats = decimals.endswith(decimals[-1] * 3) and decimals[-1] != "0"
    return _with_period(cursor, shown, decimals[-1]) if repeats else None


def _with_period(cursor: Cursor, shown: Number, period: str) -> Node:
    whole, _, decimals = shown.digits.partition(".")
    top = int(whole + decimals + period) - int(f"0{whole}{decimals}")
    parts = top, "9" * len(period) + "0" * len(decimals)
    top_and_bottom = (cursor.since(shown.start, Number(str(part))) for part in parts)
    return cursor.since(shown.start, Fraction(*top_and_bottom))


def _with_exponent(cursor: Cursor, shown: Number) -> Node | None:
    """1e-3 and 2.5e4, but not 2e-1, which may be 2e less 1."""
    signed = cursor.peek(1) in ("-", "+")
    typed = cursor.tokens[cursor.position - 1 : cursor.position + 2 + signed]
    is_one_word = all(a.end == b.start for a, b in pairwise(typed))
    is_clear = is_one_word and (shown.digits == "1" or "." in shown.digits)
    if not (is_clear and cursor.peek() in ("e", "E") and cursor.peek(1 + signed).isdigit()):
        return None
    start, is_negative = cursor.take().start, signed and cursor.take().text == "-"
    exponent: Node = cursor.since(start, Number(_digits(cursor).lstrip("0") or "0"))
    exponent = Negate(exponent).at(exponent) if is_negative else exponent
    power = Power(Number("10").at(exponent), exponent).at(exponent)
    return cursor.since(shown.start, Product((shown, power), (Joint.CROSS,)))


def _with_unit(cursor: Cursor, value: Node) -> Node:
    """The factor stands where the sign of the unit does."""
    start, ahead = cursor.here, cursor.tokens[cursor.position : cursor.position + 4]
    if cursor.peek() == r"\%" and not cursor.peek(1).isdigit():  # 7 \% 3 is a remainder
        cursor.take()
        return cursor.since(value.start, Fraction(value, cursor.since(start, Number("100"))))
    for length in (n for n in range(1, len(ahead) + 1) if spelled(ahead[:n]) in _DEGREES):
        cursor.position += length
        pi, half_turn = cursor.since(start, Symbol(r"\pi")), cursor.since(start, Number("180"))
        angle = cursor.since(value.start, Product((value, pi), (Joint.NONE,)))
        return cursor.since(value.start, Fraction(angle, half_turn))
    return value
