"""Operators that stand before what they act on: sums, integrals, derivatives and functions."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from verify.notation.problems import MOST_ORDER, Unreadable
from verify.notation.syntax import brackets, scripts
from verify.notation.syntax.lexicon import BIG_OPERATORS, FUNCTIONS, is_name, word
from verify.notation.syntax.tokens import (
    Token,
    argument,
    closing,
    outside_brackets,
    spelled,
    split,
    step,
    text_at,
)
from verify.notation.syntax.tree import NONE, Node, members

if TYPE_CHECKING:
    from verify.notation.syntax.parser import Parser

_INTEGRALS = {r"\int": 1, r"\iint": 2}
_D = ("d", r"\dd")
_MOMENTS = {
    r"\mathbb{E}": "E",
    "E": "E",
    r"\mathbf{E}": "E",
    word("Var"): "Var",
    r"\mathbb{V}": "Var",
}
_INVERSES = {name: "arc" + name for name in ("sin", "cos", "tan")} | {
    name: "ar" + name for name in ("sinh", "cosh", "tanh")
}


def starts_operator(parser: Parser) -> bool:
    text = parser.peek()
    if text == r"\frac":
        return _is_derivative(*_halves(parser.tokens, parser.position + 1)[:2])
    prefixes = (r"\nabla", r"\partial", r"\dd", *_INTEGRALS)
    return text in FUNCTIONS or text in BIG_OPERATORS or text in prefixes or _at_moment(parser)


def operator(parser: Parser) -> Node | None:
    text = parser.peek()
    if text == r"\frac":
        return _fraction(parser)
    if text in FUNCTIONS or (text in (r"\max", r"\min") and parser.peek(1) != "_"):
        return _function(parser)
    if text in BIG_OPERATORS:
        return _over(parser)
    if text in _INTEGRALS:
        return _integral(parser)
    if text == r"\nabla" or (text == r"\partial" and parser.peek(1) == "_"):
        return _gradient(parser)
    if text in (r"\partial", "{", *_D) and (found := _slashed_derivative(parser)):
        return found
    if _is_differential(parser):
        start = parser.take().start
        return parser.node("differential", "", [parser.factor()], start)
    return _moment(parser) if _at_moment(parser) else None


def _function(parser: Parser) -> Node:
    token = parser.take()
    name = token.text[1:].replace("ln", "log")
    below, above, primes = scripts.take_scripts(parser)
    if primes and not (below or above) and parser.peek() == "(":
        head = parser.node("symbol", word(name) + "'" * primes, [], token.start)
        return parser.node("call", "(", [head, brackets.bracket(parser)], token.start)
    if primes or (below and name != "log"):
        raise Unreadable(f"`{token.text}` cannot take this script", token.start)
    if spelled(above) == "-1" and name in _INVERSES:
        name, above = _INVERSES[name], []
    doubt = ""
    if parser.peek() in ("(", "[", r"\{") or _at_braced_argument(parser):
        inside = brackets.bracket(parser)
        listed = name in ("max", "min") and inside.kind in ("row", "set")
        values = list(inside.children) if listed else [inside]
        if parser.peek() == "^" and name == "log":
            doubt = "the bracket after a logarithm is its whole argument, so the power is outside"
    else:
        values = [parser.adjacent()]
        several = values[0].kind == "product" and values[0][0].kind != "number"
        if several or parser.peek() in ("/", r"\exp", r"\cdot"):
            doubt = f"`{token.text}` without brackets takes the adjacent factors, and no more"
    if below:
        name, values = "logbase", [*values, parser.whole(below)]
    made = replace(parser.node("apply", name, values, token.start), doubt=doubt)
    return scripts.raised(parser, made, above) if above else made


def _at_braced_argument(parser: Parser) -> bool:
    """`\\log{x}` is a call, but the braces of `\\log{p}(x)` and `\\log{x}_i` are idle."""
    if parser.peek() != "{":
        return False
    end = closing(parser.tokens, parser.position)
    typed = parser.tokens[end].start < parser.tokens[end].end
    return typed and text_at(parser.tokens, end + 1) not in ("(", "_", "^")


def _over(parser: Parser) -> Node:
    token = parser.take()
    below, above, _ = scripts.take_scripts(parser)
    lower = brackets.condition(parser, below) if below else NONE
    if lower.kind == "product" and all(factor.is_plain_symbol for factor in lower.children):
        lower = Node("all", "", lower.children, lower.start, lower.end)
    upper = parser.whole(above) if above else NONE
    start = parser.here
    negative = parser.accept("-")
    body = parser.product()
    body = parser.node("negate", "", [body], start) if negative else body
    return parser.node("over", token.text, [body, lower, upper], token.start)


def at_differential(parser: Parser) -> bool:
    """Inside an integral: whether its `dx` comes next."""
    return parser.peek() in _D and is_name(parser.peek(1)) and parser.peek(2) != "/"


def _integral(parser: Parser) -> Node:
    token = parser.take()
    below, above, _ = scripts.take_scripts(parser)
    limits = [parser.whole(tokens) if tokens else NONE for tokens in (below, above)]
    count = _INTEGRALS[token.text]
    if at_differential(parser):  # the physicist's order, or nothing to integrate but 1
        variables = [_variable(parser, token) for _ in range(count)]
        body = parser.product() if parser.starts_factor() else Node("number", "1")
    else:
        _free_the_differential(parser)
        parser.integrals += 1
        body = parser.expression()
        parser.integrals -= 1
        variables = [_variable(parser, token) for _ in range(count)]
    for variable in variables:
        body = parser.node("integral", "", [body, variable, *limits], token.start)
    return body


def _free_the_differential(parser: Parser) -> None:
    """Rewrite `\\frac{f dx}{g}` as `\\frac{f}{g} dx`, and drop a dot before `dx`."""
    tokens = parser.tokens
    if parser.peek() == r"\frac":
        top, bottom, end = _halves(tokens, parser.position + 1)
        if text_at(top, len(top) - 2) in _D and not _is_derivative(top, bottom):
            made = tokens[parser.position].respelled
            halves = [[made("{"), *half, made("}")] for half in (top[:-2] or [made("1")], bottom)]
            tokens[parser.position + 1 : end] = [*halves[0], *halves[1], *top[-2:]]
    for i in reversed(range(parser.position, len(tokens) - 2)):
        if (tokens[i].text, tokens[i + 1].text) == (r"\cdot", r"\dd"):
            del tokens[i]


def _variable(parser: Parser, integral: Token) -> Node:
    if not at_differential(parser):
        raise Unreadable("this integral has no differential, such as dx", integral.start)
    parser.take()
    symbol = parser.primary()
    return scripts.postfix(parser, symbol) if parser.peek() in ("_", "'", "^") else symbol


def _is_differential(parser: Parser) -> bool:
    following = parser.peek(1)
    acts = is_name(following) or following in FUNCTIONS or following in ("(", "[", "|", r"\lvert")
    plain = parser.peek() == "d" and not parser.vocabulary.owns("d") and acts
    return plain or parser.peek() == r"\dd"


def _halves(tokens: list[Token], at: int) -> tuple[list[Token], list[Token], int]:
    top, at = argument(tokens, at)
    bottom, at = argument(tokens, at)
    return _unbraced(top), _unbraced(bottom), at


def _unbraced(tokens: list[Token]) -> list[Token]:
    """Open the braces around a leading `\\partial` or `d`."""
    while text_at(tokens, 0) == "{" and text_at(tokens, 1) in ("{", r"\partial", *_D):
        end = closing(tokens, 0)
        if text_at(tokens, 1) == "{" and end < len(tokens) - 1:
            break
        tokens = tokens[1:end] + tokens[end + 1 :]
    return tokens


def _is_derivative(top: list[Token], bottom: list[Token]) -> bool:
    heads = text_at(top, 0), text_at(bottom, 0)
    if not all(head in (r"\partial", *_D) for head in heads) or len(bottom) < 2:
        return False
    sums = any(token.text in "+-" for _, token in outside_brackets(bottom))
    return heads[0] == r"\partial" or not (sums or bottom[1].text in "_^" or text_at(top, 1) == "_")


def _fraction(parser: Parser) -> Node:
    start = parser.take().start
    top, bottom, parser.position = _halves(parser.tokens, parser.position)
    if _is_derivative(top, bottom):
        return _derivative(parser, top, bottom, start)
    return parser.node("fraction", "", [parser.whole(top), parser.whole(bottom)], start)


def _derivative(parser: Parser, top: list[Token], bottom: list[Token], start: int) -> Node:
    order, rest = _order(top)
    marks = (r"\partial",) if bottom[0].text == r"\partial" or order == 1 else _D
    repeats, bottom = _order(bottom)
    variables = [parser.whole(part) for part in split(bottom, *marks)] * repeats
    for i, variable in reversed(list(enumerate(variables))):
        power = (
            int(variable[1].text) if variable.kind == "power" and variable[1].text.isdigit() else 1
        )
        if 1 < power <= order - len(variables) + 1:
            variables[i : i + 1] = [variable[0]] * power
    if len(variables) != order and order > 1:
        raise Unreadable(f"this derivative of order {order} has another order below", start)
    body = parser.whole(rest) if rest else _operand(parser)
    return parser.node("derivative", r"\partial", [body, *variables], start)


def _operand(parser: Parser) -> Node:
    parser.accept(r"\cdot")
    start = parser.here
    if parser.accept("-"):
        return parser.node("negate", "", [parser.product()], start)
    body = parser.product()
    if body.kind != "product" or body.bracketed or body.doubt:
        return body
    later = any(factor.kind == "derivative" for factor in body.children)
    closed = body[0].kind in ("call", "apply") or (body[0].bracketed and len(body.text) == 1)
    if later or closed or body.text.strip():
        return replace(body, doubt="a derivative acts on the whole rest of the product")
    return body


def _order(half: list[Token]) -> tuple[int, list[Token]]:
    """The power of the leading `\\partial`, and what follows it."""
    if text_at(half, 1) != "^":
        return 1, half[1:]
    power, at = argument(half, 2)
    if spelled(power) not in [str(n + 1) for n in range(MOST_ORDER)]:
        raise Unreadable(f"the order of a derivative must be from 1 to {MOST_ORDER}", half[0].start)
    return int(spelled(power)), half[at:]


def _slashed_derivative(parser: Parser) -> Node | None:
    """`\\partial y / \\partial x`, with or without braces around the halves."""
    tokens, start = parser.tokens[parser.position :], parser.here
    stops = ("+", "-", "/", r"\cdot")
    slash = next((i for i, token in outside_brackets(tokens) if token.text in stops), None)
    if slash is None or tokens[slash].text != "/" or slash + 2 >= len(tokens):
        return None
    end = closing(tokens, slash + 1) + 1 if tokens[slash + 1].text == "{" else slash + 3
    while text_at(tokens, end) in ("_", "^") and tokens[slash + 1].text != "{":
        end = argument(tokens, end + 1)[1]
    top, bottom = _unbraced(tokens[:slash]), _unbraced(tokens[slash + 1 : end])
    if not _is_derivative(top, bottom) or step(bottom[-1]) > 0:
        return None
    parser.position += end
    return _derivative(parser, top, bottom, start)


def _gradient(parser: Parser) -> Node:
    token = parser.take()
    below, above, _ = scripts.take_scripts(parser)
    if spelled(above) not in ("", "2"):
        raise Unreadable(r"only \nabla and \nabla^2 can be checked", token.start)
    variable = parser.whole(below) if below else NONE
    variables = [variable] * (2 if above else 1)
    if variable.kind == "product" and len(variable.children) == 2:
        variables = list(variable.children)
    if not below and is_name(parser.peek()):
        body = parser.factor()
        # In \nabla f(x)^T it is the gradient that is transposed.
        if body.kind in ("transpose", "power", "index") and body[0].kind in ("call", "symbol"):
            gradient = parser.node("derivative", token.text, [body[0], *variables], token.start)
            return replace(body, children=(gradient, *body.children[1:]), start=token.start)
        return parser.node("derivative", token.text, [body, *variables], token.start)
    return parser.node("derivative", token.text, [_operand(parser), *variables], token.start)


def is_evaluation_bar(parser: Parser) -> bool:
    bar = parser.peek() in ("|", r"\rvert") and parser.peek() not in parser.closers
    return bar and parser.peek(1) == "_"


def evaluated(parser: Parser, body: Node) -> Node:
    start = parser.take().start
    below, above, _ = scripts.take_scripts(parser)
    values = brackets.condition(parser, below)
    if above or any(value.kind != "relation" or value.text != "=" for value in members(values)):
        raise Unreadable("an evaluation bar is read only in the form |_{x = a}", start)
    return parser.node("at", "", [body, values], body.start)


def _at_moment(parser: Parser) -> bool:
    if parser.peek() not in _MOMENTS or parser.peek(1) != "_" or not parser.peek(2):
        return False
    below, end = argument(parser.tokens, parser.position + 2)
    if parser.peek() == r"\mathbb{E}" or any(token.text == r"\sim" for token in below):
        return True
    own = [*parser.vocabulary.values.get(parser.peek(), ())]
    own += [pattern for pattern in parser.vocabulary.functions.get(parser.peek(), ()) if pattern]
    return not own and text_at(parser.tokens, end) in ("[", "(", r"\{")


def _moment(parser: Parser) -> Node:
    token = parser.take()
    laws = brackets.condition(parser, scripts.take_scripts(parser)[0])
    opens = parser.peek() in ("[", "(", r"\{")
    body = brackets.bracket(parser) if opens else parser.product()
    return parser.node("expectation", _MOMENTS[token.text], [body, laws], token.start)
