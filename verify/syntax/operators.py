"""Operators that stand before what they act on: sums, integrals, derivatives and functions."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace

from verify.conventions.letters import Custom, is_a, looks_like
from verify.problems import MOST_ORDER, UnknownCommand, Unreadable
from verify.syntax import brackets, limits, scripts
from verify.syntax.cursor import Cursor
from verify.syntax.inverses import INVERSES, in_usual_functions
from verify.syntax.lexicon import (
    BIG_OPERATORS,
    FUNCTIONS,
    MOMENTS,
    commands,
    is_letter,
    is_name,
    without_bold,
    word,
    word_of,
)
from verify.syntax.parity import every_other, without_parity
from verify.syntax.progressions import over_run
from verify.syntax.tokens import (
    Token,
    argument,
    closing,
    outside_brackets,
    spaced,
    spelled,
    split,
    step,
    text_at,
)
from verify.syntax.tree import (
    ONE,
    TWO,
    Apply,
    Call,
    Derivative,
    Differential,
    Evaluated,
    Expectation,
    Fraction,
    Index,
    Infinity,
    Integral,
    Negate,
    Node,
    Number,
    Over,
    Power,
    Product,
    Relation,
    Row,
    Run,
    Set,
    Sign,
    Symbol,
    Transpose,
    Unparsed,
)
from verify.syntax.trees import (
    equation,
    is_plain,
    is_relation,
    members,
    name_of,
    product_of,
    subscripts_of,
    whole_number,
)

_INTEGRALS = {r"\int": 1, r"\iint": 2}
_D = ("d", r"\dd")
_OF_ANGLES = commands("sin cos tan cot sec csc sinh cosh tanh")
_LABEL = re.compile(r"[a-w]{3}")  # E_{kin} is an energy, but E_{xyz} a mean
_OVER_ALL = (["all"], ["every"], ["each"], ["for"])  # the last is how \forall is spelled


def starts_operator(cursor: Cursor) -> bool:
    text = cursor.peek()
    if text == r"\frac":
        return _is_derivative(*_halves(cursor.tokens, cursor.position + 1)[:2])
    prefixes = (r"\nabla", r"\partial", r"\dd", r"\lim", *_INTEGRALS)
    return text in FUNCTIONS or text in BIG_OPERATORS or text in prefixes or _at_moment(cursor)


def operator(cursor: Cursor) -> Node | None:
    text = cursor.peek()
    if text == r"\frac":
        return _fraction(cursor)
    if text in FUNCTIONS or (text in (r"\max", r"\min") and cursor.peek(1) != "_"):
        return _function(cursor)
    if text in BIG_OPERATORS:
        return _over(cursor)
    if text == r"\lim":
        return limits.limit(cursor, cursor.take().start, scripts.take_scripts(cursor)[0])
    if remainder := limits.remainder(cursor):
        return remainder
    if text in _INTEGRALS:
        return _integral(cursor)
    if text == r"\nabla" or (text == r"\partial" and cursor.peek(1) == "_"):
        return _gradient(cursor)
    if text in (r"\partial", "{", *_D) and (found := _slashed_derivative(cursor)):
        return found
    if _is_differential(cursor):
        start = cursor.take().start
        return cursor.since(start, Differential(cursor.factor()))
    return _moment(cursor) if _at_moment(cursor) else None


def _function(cursor: Cursor) -> Node:
    token = cursor.take()
    name = token.text[1:].replace("ln", "log")
    below, above, primes = scripts.take_scripts(cursor)
    if primes and not (below or above) and cursor.peek() == "(":
        head = cursor.since(token.start, Symbol(word(name) + "'" * primes))
        return cursor.since(token.start, Call(head, (brackets.bracket(cursor),)))
    if primes or (below and name != "log"):
        raise Unreadable(f"`{token.text}` cannot take this script", token.start)
    if spelled(above) == "-1" and name in INVERSES:
        name, above = INVERSES[name], []
    bare = cursor.peek() not in ("(", "[", r"\{") and not _at_braced_argument(cursor)
    inside = _bare_argument(cursor, token) if bare else brackets.bracket(cursor)
    listed = name in ("max", "min", "gcd", "lcm") and isinstance(inside, Row | Set)
    values = inside.children if listed else (inside,)
    if name in ("max", "min") and len(values) == 1 and isinstance(run := values[0], Run):
        return cursor.since(token.start, replace(over_run(name, run), bracketed=True))
    if below or name == "lg":
        name, values = "logbase", (*values, cursor.whole(below) if below else TWO.at(inside))
    made = in_usual_functions(cursor.since(token.start, Apply(name, values, bare=bare)))
    return scripts.raised(cursor, made, above) if above else made


def _bare_argument(cursor: Cursor, function: Token) -> Node:
    """In `\\cos t (1 - \\sin t)` the bracket is no part of the angle."""
    if function.text in _OF_ANGLES and is_name(cursor.peek()) and cursor.peek(1) in ("(", "["):
        bracket = cursor.tokens[cursor.position : closing(cursor.tokens, cursor.position + 1)]
        if any(token.text in _OF_ANGLES for token in bracket):
            return cursor.primary()
    return cursor.adjacent(is_an_angle=function.text in _OF_ANGLES)


def _at_braced_argument(cursor: Cursor) -> bool:
    """`\\log{x}` is a call, but the braces of `\\log{p}(x)` and `\\log{x}_i` are idle."""
    if cursor.peek() != "{":
        return False
    end = closing(cursor.tokens, cursor.position)
    typed = cursor.tokens[end].start < cursor.tokens[end].end
    return typed and text_at(cursor.tokens, end + 1) not in ("(", "_", "^")


def _over(cursor: Cursor) -> Node:
    token = cursor.take()
    below, above, _ = scripts.take_scripts(cursor)
    if len(below) > 1 and word_of(below[0].text).split()[-1:] in _OVER_ALL:
        below = below[1:]
    below, parity = without_parity(below)
    lower = members(brackets.condition(cursor, below)) if below else ()
    match lower:
        case [Product(factors)] if all(map(is_plain, factors)):
            lower = factors
        case [Relation(["=" | r"\ne"], [Symbol(_, [Symbol(index, ()) as counter]), _])]:
            is_a_test = not above and is_a(index, Custom.COMPARED_INDEX)  # \sum_{y_i = k}
            lower = (counter, *lower) if is_a_test else lower
    upper = cursor.whole(above) if above else None
    body = _signed_product(cursor)
    lower = tuple(_as_written_in(body, limit) for limit in lower)
    made = cursor.since(token.start, Over(token.text[1:], body, lower, upper))
    return every_other(made, parity) if parity else _as_a_series(made)


def _as_a_series(over: Over) -> Over:
    """A sum over k \\ge 0 has no end, unless k is a subscript, and ends with its axis."""
    match over:
        case Over("sum", body, [Relation([r"\ge" | ">" as sign], [counter, first])], None):
            low, ends = whole_number(first), any(counter in subscripts_of(n) for n in body.walk())
            if is_plain(counter) and low is not None and not ends:
                start = equation(counter, Number(str(low + (sign == ">"))).at(first))
                return replace(over, limits=(start,), upper=Infinity().at(first))
    return over


def _as_written_in(body: Node, limit: Node) -> Node:
    """Authors drop the bold font under a sum."""
    if not is_plain(limit):
        return limit
    symbols = list(body.find(Symbol))
    if name_of(limit) in {symbol.name for symbol in symbols}:
        return limit
    bold = (s for s in symbols if is_plain(s) and without_bold(s.name) == name_of(limit))
    return next((symbol.at(limit) for symbol in bold), limit)


def _signed_product(cursor: Cursor) -> Node:
    start = cursor.here
    return cursor.since(start, Negate(cursor.product())) if cursor.accept("-") else cursor.product()


def at_differential(cursor: Cursor) -> bool:
    """Inside an integral: whether its `dx` comes next."""
    return cursor.peek() in _D and is_name(cursor.peek(1)) and cursor.peek(2) != "/"


def _integral(cursor: Cursor) -> Node:
    token = cursor.take()
    below, above, _ = scripts.take_scripts(cursor)
    below = split(below, r"\in", "=")[-1] if is_name(text_at(below, 0)) else below
    low, high = (cursor.whole(tokens) if tokens else None for tokens in (below, above))
    count = _INTEGRALS[token.text]
    if at_differential(cursor):  # the physicist's order, or nothing to integrate but 1
        variables = [_variable(cursor, token) for _ in range(count)]
        body = cursor.product() if cursor.starts_factor() else ONE
    else:
        _free_the_differential(cursor)
        cursor.integrals += 1
        has_end = any(t.text in _D for t in cursor.tokens[cursor.position :])
        body = cursor.expression() if has_end else cursor.product()
        cursor.integrals -= 1
        named = isinstance(low, Symbol) and not high and count == 1 and not at_differential(cursor)
        variables = [low] if named and low else [_variable(cursor, token) for _ in range(count)]
    for variable in variables:
        body = cursor.since(token.start, Integral(body, variable, low, high))
    return body


def _free_the_differential(cursor: Cursor) -> None:
    """Rewrite `\\frac{f dx}{g}` as `\\frac{f}{g} dx`, and drop a dot before `dx`."""
    tokens = cursor.tokens
    if cursor.peek() == r"\frac":
        top, bottom, end = _halves(tokens, cursor.position + 1)
        if text_at(top, len(top) - 2) in _D and not _is_derivative(top, bottom):
            made = tokens[cursor.position].respelled
            halves = [[made("{"), *half, made("}")] for half in (top[:-2] or [made("1")], bottom)]
            tokens[cursor.position + 1 : end] = [*halves[0], *halves[1], *top[-2:]]
    for i in reversed(range(cursor.position, len(tokens) - 2)):
        if (tokens[i].text, tokens[i + 1].text) == (r"\cdot", r"\dd"):
            del tokens[i]


def _variable(cursor: Cursor, integral: Token) -> Node:
    if not at_differential(cursor):
        raise Unreadable("this integral has no differential, such as dx", integral.start)
    cursor.take()
    symbol = cursor.primary()
    return scripts.postfix(cursor, symbol) if cursor.peek() in ("_", "'", "^") else symbol


def _is_differential(cursor: Cursor) -> bool:
    following = cursor.peek(1)
    acts = is_name(following) or following in FUNCTIONS or following in ("(", "[", "|", r"\lvert")
    plain = cursor.peek() == "d" and not cursor.vocabulary.owns("d") and acts
    if plain and is_letter(following):  # the thin space of d\, r parts two factors
        plain = cursor.tokens[cursor.position + 1].start - cursor.tokens[cursor.position].end < 2
    return plain or cursor.peek() == r"\dd"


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
    repeats = text_at(top, 1) == "^" and len(bottom) > 3 and spelled(top[:3]) == spelled(bottom[:3])
    has_scripts = (bottom[1].text in "_^" and not repeats) or text_at(top, 1) == "_"
    return heads[0] == r"\partial" or not (sums or has_scripts)


def _fraction(cursor: Cursor) -> Node:
    start = cursor.take().start
    top, bottom, cursor.position = _halves(cursor.tokens, cursor.position)
    if _is_derivative(top, bottom):
        return _derivative(cursor, top, bottom, start)
    return cursor.since(start, Fraction(_half(cursor, top), _half(cursor, bottom)))


def _half(cursor: Cursor, tokens: list[Token]) -> Node:
    """Braces bound what an unknown command can act on, so the other half may still be compared."""
    try:
        return cursor.whole(tokens)
    except UnknownCommand as problem:
        return Unparsed(problem, spaced(tokens), start=tokens[0].start, end=tokens[-1].end)


def _derivative(cursor: Cursor, top: list[Token], bottom: list[Token], start: int) -> Node:
    order, rest = _order(top)
    sign = Sign.PARTIAL if bottom[0].text == r"\partial" else Sign.TOTAL
    marks = (r"\partial",) if sign is Sign.PARTIAL or order == 1 else _D
    repeats, bottom = _order(bottom)
    variables = [cursor.whole(part) for part in split(bottom, *marks)] * repeats
    for i, variable in reversed(list(enumerate(variables))):
        if isinstance(variable, Power):
            power = whole_number(variable.exponent) or 1
            if 1 < power <= order - len(variables) + 1:
                variables[i : i + 1] = [variable.base] * power
    if len(variables) != order and order > 1:
        raise Unreadable(f"this derivative of order {order} has another order below", start)
    body = cursor.whole(rest) if rest else _operand(cursor)
    made = Derivative(body, tuple(variables), sign, len(variables), prefix=not rest)
    return cursor.since(start, made)


def _operand(cursor: Cursor) -> Node:
    cursor.accept(r"\cdot")
    return _signed_product(cursor)


def _order(half: list[Token]) -> tuple[int, list[Token]]:
    """The power of the leading `\\partial`, and what follows it."""
    if text_at(half, 1) != "^":
        return 1, half[1:]
    power, at = argument(half, 2)
    if spelled(power) not in [str(n + 1) for n in range(MOST_ORDER)]:
        raise Unreadable(f"the order of a derivative must be from 1 to {MOST_ORDER}", half[0].start)
    return int(spelled(power)), half[at:]


def _slashed_derivative(cursor: Cursor) -> Node | None:
    """`\\partial y / \\partial x`, with or without braces around the halves."""
    tokens, start = cursor.tokens[cursor.position :], cursor.here
    stops = ("+", "-", "/", r"\cdot")
    slash = next((i for i, token in outside_brackets(tokens) if token.text in stops), None)
    if slash is None or tokens[slash].text != "/" or slash + 2 >= len(tokens):
        return None
    end = closing(tokens, slash + 1) + 1 if tokens[slash + 1].text == "{" else slash + 3
    if tokens[slash + 1].text != "{" and tokens[slash + 2].text == "{":
        end = closing(tokens, slash + 2) + 1
    while text_at(tokens, end) in ("_", "^") and tokens[slash + 1].text != "{":
        end = argument(tokens, end + 1)[1]
    top, bottom = _unbraced(tokens[:slash]), _unbraced(tokens[slash + 1 : end])
    if not _is_derivative(top, bottom) or step(bottom[-1]) > 0:
        return None
    cursor.position += end
    return _derivative(cursor, top, bottom, start)


def _gradient(cursor: Cursor) -> Node:
    token = cursor.take()
    below, above, _ = scripts.take_scripts(cursor)
    if spelled(above) not in ("", "2"):
        raise Unreadable(r"only \nabla and \nabla^2 can be checked", token.start)
    variables = (cursor.whole(below),) * (2 if above else 1) if below else ()
    match variables:
        case [Product([_, _] as pair), *_]:
            variables = tuple(pair)
    order = len(variables) or (2 if above else 1)

    def of(body: Node, prefix: bool = False) -> Derivative:
        made = Derivative(body, variables, Sign.NABLA, order, prefix=prefix)
        return cursor.since(token.start, made)

    is_in_space = all(looks_like(name_of(v), Custom.POSITION) for v in variables)
    if order == 1 and is_in_space and cursor.accept(r"\cdot"):  # the divergence
        return cursor.since(token.start, Apply("tr", (of(cursor.factor()),)))
    if score := _logarithm_of_a_law(cursor):
        return of(score, prefix=True)
    if below or not is_name(cursor.peek()):
        inner = body = _operand(cursor)
        while isinstance(inner, Call) and len(inner.arguments) == 1:
            inner = inner.arguments[0]
        if not below and isinstance(inner, Symbol) and len(list(body.find(Call))) > 1:
            variables = (inner,) * order  # \nabla (f \circ g)(x) is not \nabla f at g(x)
        return of(body, prefix=True)
    if form := _quadratic_form(cursor):
        variables = (form.factors[-1],) * order
        return of(form, prefix=True)
    body = cursor.factor()
    if isinstance(body, Power) and isinstance(body.base, Symbol):
        return of(body)
    # In \nabla f(x)^T it is the gradient that is transposed.
    if isinstance(body, Transpose | Power | Index) and isinstance(body.base, Call | Symbol):
        return replace(body, base=of(body.base), start=token.start)
    return of(body)


def _quadratic_form(cursor: Cursor) -> Product | None:
    """The gradient in \\nabla x^T A x is of all of it, and in x."""
    before = cursor.position
    with suppress(Unreadable):
        match cursor.adjacent():
            case Product([Transpose(Symbol() as first), *_, last]) as form if first == last:
                return form
    cursor.position = before
    return None


def _logarithm_of_a_law(cursor: Cursor) -> Node | None:
    """In \\nabla \\log p(x) f(x), the gradient and the logarithm end with the densities."""
    if cursor.peek() not in (r"\log", r"\ln") or not cursor.vocabulary.is_law(cursor.peek(1)):
        return None
    before, start, densities = cursor.position, cursor.take().start, list[Node]()
    while cursor.vocabulary.is_law(cursor.peek()):
        position, factor = cursor.position, cursor.factor()
        if not isinstance(factor, Call) or factor in densities:
            cursor.position = position
            break
        densities.append(factor)
    if densities and cursor.peek() != "/":
        return cursor.since(start, Apply("log", (product_of(densities),), bare=True))
    cursor.position = before
    return None


def is_evaluation_bar(cursor: Cursor) -> bool:
    bar = cursor.peek() in ("|", r"\rvert") and cursor.peek() not in cursor.closers
    return bar and cursor.peek(1) == "_"


def evaluated(cursor: Cursor, body: Node) -> Node:
    start = cursor.take().start
    below, above, _ = scripts.take_scripts(cursor)
    if below and above:
        return limits.between(cursor, body, below, above)
    values = members(brackets.condition(cursor, below))
    settings = tuple(value for value in values if is_relation(value, "="))
    if above or len(settings) < len(values):
        raise Unreadable("an evaluation bar is read only in the form |_{x = a}", start)
    return cursor.since(body.start, Evaluated(body, settings))


def _at_moment(cursor: Cursor) -> bool:
    """With a bracket and no subscript it is parsed as a call, which a note may also define."""
    text, following = cursor.peek(), cursor.peek(1)
    if text not in MOMENTS:
        return False
    if following != "_":
        acts = is_name(following) or following in (*FUNCTIONS, r"\|", "|", r"\sum", r"\frac")
        token = cursor.tokens[cursor.position]
        plain = text == r"\mathbf{E}" or token.end - token.start == 1  # and not an upright E
        return acts and not plain and text not in cursor.vocabulary.values
    if not cursor.peek(2):
        return False
    below, end = argument(cursor.tokens, cursor.position + 2)
    if text == r"\mathbb{E}" or any(token.text == r"\sim" for token in below):
        return True
    if text == "E" and _LABEL.match(spelled(below)):
        return False
    own = [*cursor.vocabulary.values.get(text, ())]
    own += [pattern for pattern in cursor.vocabulary.functions.get(text, ()) if pattern]
    return not own and text_at(cursor.tokens, end) in ("[", "(", r"\{")


def _moment(cursor: Cursor) -> Node:
    token = cursor.take()
    below = scripts.take_scripts(cursor)[0]
    drawn, given = brackets.conditioned(cursor, below) if below else ((), ())
    if cursor.peek() == "{" and cursor.peek(1) in ("[", "("):
        del cursor.tokens[closing(cursor.tokens, cursor.position)], cursor.tokens[cursor.position]
    if cursor.peek() not in ("[", "(", r"\{"):
        body = cursor.product() if below else cursor.adjacent()
    elif (
        "|"
        in brackets.arguments(
            cursor.tokens[cursor.position + 1 : closing(cursor.tokens, cursor.position)]
        )[1]
    ):
        parts, more = brackets.conditioned(cursor, cursor.inside())
        body, given = parts[0] if len(parts) == 1 else Row(parts).at(parts[0]), given + more
    else:
        body = brackets.bracket(cursor)
    return cursor.since(token.start, Expectation(MOMENTS[token.text], body, drawn, given))
