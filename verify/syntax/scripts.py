"""What may follow a factor: subscripts, superscripts, primes, and the arguments of a call."""

from __future__ import annotations

import re
from dataclasses import replace

from verify.conventions.letters import Custom, is_a, looks_like
from verify.problems import Unreadable
from verify.syntax import brackets, limits
from verify.syntax.cursor import Cursor
from verify.syntax.lexicon import (
    ENTROPIES,
    MOMENTS,
    RELATIONS,
    SIGNS,
    SPAN,
    TRANSPOSES,
    bold,
    word,
    word_of,
)
from verify.syntax.tokens import Token, closing, outside_brackets, spelled, split, text_at
from verify.syntax.tree import (
    MINUS_ONE,
    ONE,
    TWO,
    WHOLE_AXIS,
    Add,
    Apply,
    Call,
    Derivative,
    Dots,
    Fraction,
    Index,
    Joint,
    Node,
    Power,
    Product,
    Sign,
    Symbol,
    Transpose,
    Upper,
)
from verify.syntax.trees import free_values, is_plain, name_of

_MARK = re.compile(
    r"\*+|\+|-|\\operatorname\{\w+\}|\(\\operatorname\{\w+\}\)|new|old|opt|\\odot|\\perp"
)
_OF_POLICIES = ("Q", "V", "A", "J", "P", "q", "v", "d", r"\rho")
_POLICY = re.compile(r"\\pi(['_^].*)?")
_ORDER = re.compile(r"\(([1-6])\)")
_MOST_SCRIPTS = 12


def take_scripts(cursor: Cursor) -> tuple[list[Token], list[Token], int]:
    """The tokens below and above, in whichever order they come, and the number of primes."""
    found: dict[str, list[Token]] = {}
    primes = 0
    while cursor.peek() in ("_", "^", "'") and cursor.peek() not in found:
        mark = cursor.take()
        if mark.text == "'":
            primes += 1
            continue
        script = cursor.argument()
        digits = script and script[-1].text.isdigit() and cursor.peek().isdigit()
        if digits and cursor.here == script[-1].end:
            raise Unreadable("only the first digit is in this script: add braces", mark.start)
        while script and script[0].text == "{" and closing(script, 0) == len(script) - 1:
            script = script[1:-1]
        if mark.text == "^" and script and all(t.text in (r"\prime", "'") for t in script):
            primes += len(script)
        else:
            found[mark.text] = script
    return found.get("_", []), found.get("^", []), primes


def postfix(cursor: Cursor, base: Node) -> Node:
    for _ in range(_MOST_SCRIPTS):
        if cursor.peek() in ("_", "^", "'"):
            square = cursor.peek(-1) == "]" and base.bracketed
            below, above, primes = take_scripts(cursor)
            if square and not primes and limits.are_ends(base, below, above):
                base = limits.between(cursor, base, below, above)
            else:
                base = _scripted(cursor, base, below, above, primes)
        elif cursor.accept("!"):
            if cursor.peek() == "!":
                raise Unreadable("a double factorial cannot be checked", cursor.here)
            base = cursor.since(base.start, Apply("factorial", (base,)))
        elif called := _call(cursor, base):
            base = called
        else:
            return base
    raise Unreadable("too many scripts follow one another here", base.start)


def _scripted(
    cursor: Cursor, base: Node, below: list[Token], above: list[Token], primes: int
) -> Node:
    end, lower = base.end, indices(cursor, below)
    if isinstance(base, Symbol) and not base.bracketed:
        if not primes and _acts_on_the_matrix(cursor, base, lower, above):
            return cursor.since(base.start, Index(raised(cursor, base, above), lower))
        base, above = _scripted_name(cursor, base, lower, above, primes)
    elif primes and not lower and (variable := _only_argument(base)):
        slope = Derivative(base, (variable,) * primes, Sign.TOTAL, primes)
        base = replace(cursor.since(base.start, slope), bracketed=True)
    elif primes:
        raise Unreadable(
            r"this prime is ambiguous. For a transpose write ^\top, and for a derivative "
            r"\frac{d}{dx}",
            base.start,
        )
    elif _marks_a_matrix(lower, above):
        return cursor.since(base.start, Index(raised(cursor, base, above), lower))
    elif not lower and (order := _order_of_a_derivative(above)) and _only_argument(base):
        return _scripted(cursor, base, [], [], order)
    elif lower:
        base = cursor.since(base.start, Index(base, lower))
    if above and not (below and below[0].start > above[0].start):
        earlier = (t.start for t in cursor.tokens if t.text == "^" and t.start < above[0].start)
        base = replace(base, end=max([start for start in earlier if start >= end] or [base.end]))
    return raised(cursor, base, above) if above else base


def _only_argument(body: Node) -> Symbol | None:
    """The x of (\\sin x)'. A sum of products, such as (y - Ax)', may be transposed."""
    symbols = set(free_values(body)) - {call.function for call in body.find(Call)}
    arguments = [s for s in symbols if is_plain(s) and is_a(s.name, Custom.ARGUMENT)]
    is_curved = any(isinstance(n, Apply | Call | Power | Fraction) for n in body.walk())
    has_arrays = any(looks_like(s.name, Custom.MATRIX) or s.name == bold(s.name) for s in symbols)
    is_clear = body.bracketed and is_curved and not has_arrays and len(arguments) == 1
    return arguments[0] if is_clear else None


def _scripted_name(
    cursor: Cursor, base: Symbol, lower: tuple[Node, ...], above: list[Token], primes: int
) -> tuple[Symbol, list[Token]]:
    """The symbol with its indices and marks, and what is left above it as a power."""
    if text_at(above, 0) == "*" and spelled(above[1:]).strip("^{}") in TRANSPOSES:  # w^{*T}
        starred = _scripted_name(cursor, base, lower, above[:1], primes)[0]
        return starred, [token for token in above if token.text in TRANSPOSES]
    name, text, upper = base.name + "'" * primes, spelled(above), list[Node]()
    marked, vocabulary = f"{name}^{{{text}}}", cursor.vocabulary
    euler = name == "e" and not vocabulary.owns("e")
    bracketed = above and above[0].text in "([" and closing(above, 0) == len(above) - 1
    inverse = text == "-1" and cursor.peek() == "(" and {name, marked} & vocabulary.functions.keys()
    own = vocabulary.owns(marked) and not text.lstrip("-").isdigit()
    is_of_a_policy = name in _OF_POLICIES and _POLICY.fullmatch(text)
    if _MARK.fullmatch(text) or inverse or own or is_of_a_policy:
        name, above = marked, []
    elif bracketed and not euler:
        upper, above = list(indices(cursor, above[1:-1], juxtaposed=False)), []
    elif len(split(above, ",")) > 1:  # \rho^{j,k} is no power
        upper, above = list(indices(cursor, above)), []
    elif above[:1] and above[0].text == "(" and above[-1].text in TRANSPOSES and not euler:
        upper, above = [cursor.whole(above[1:-2])], above[-1:]  # x^{(i)T}
    every = [*base.indices, *(Upper(index).at(index) for index in upper), *lower]
    ordered = sorted(every, key=lambda index: not isinstance(index, Upper))
    return cursor.since(base.start, Symbol(name, tuple(ordered))), above


def _acts_on_the_matrix(
    cursor: Cursor, base: Symbol, lower: tuple[Node, ...], above: list[Token]
) -> bool:
    """`A^T_{ij}` and `S^{-1}_{ij}` are entries of the transpose and of the inverse."""
    whole = set(cursor.vocabulary.values.get(base.name, ())) == {()} and not base.indices
    is_a_power = spelled(above) in TRANSPOSES and cursor.vocabulary.owns(spelled(above))
    return whole and not is_a_power and _marks_a_matrix(lower, above)


def _marks_a_matrix(lower: tuple[Node, ...], above: list[Token]) -> bool:
    """Nobody transposes an entry."""
    if len(lower) != 2 or not above or WHOLE_AXIS in lower:
        return False
    text = spelled(above)
    return text in TRANSPOSES or (text == "-1" and above[0].start < lower[0].start)


def _order_of_a_derivative(above: list[Token]) -> int:
    """The 3 of (x^5)^{(3)}, which would need no brackets as a power."""
    found = _ORDER.fullmatch(spelled(above))
    return int(found[1]) if found else 0


def raised(cursor: Cursor, base: Node, above: list[Token]) -> Node:
    texts = [token.text for token in above if token.text not in "{}"]
    if len(texts) == 1 and texts[0] in TRANSPOSES:
        return cursor.since(base.start, Transpose(base, plain=texts[0] == "T"))
    if len(texts) == 2 and texts[0] == "-" and texts[1] in TRANSPOSES and name_of(base) != "e":
        return cursor.since(base.start, Transpose(cursor.since(base.start, Power(base, MINUS_ONE))))
    return cursor.since(base.start, Power(base, cursor.whole(above)))


def indices(cursor: Cursor, tokens: list[Token], juxtaposed: bool = True) -> tuple[Node, ...]:
    """`ij` and `i,j` are two indices. What is no formula, such as `+-`, is a label."""
    parts = split(tokens, ",") if tokens else []
    found: list[Node] = []
    for part in (part for part in parts if part):
        dotted = [token.respelled(":") if token.text == r"\cdot" else token for token in part]
        if len(part) <= 2 and any(token.text == ":" for token in dotted):
            found += [Symbol(t.text, start=t.start, end=t.end) for t in dotted]
            continue
        try:
            index = _span(cursor, part) or cursor.whole(part)
        except Unreadable:
            label = "".join(word_of(t.text) or t.text.strip("\\{}") for t in part)
            index = Symbol(word(label), start=part[0].start, end=part[-1].end)
        apart = juxtaposed and len(parts) == 1 and not index.bracketed
        if apart and isinstance(index, Product) and set(index.joints) == {Joint.NONE}:
            found += index.factors
        else:
            found.append(index)
    return tuple(found)


def _span(cursor: Cursor, tokens: list[Token]) -> Node | None:
    """`1:t`, `<t` and `\\le t`"""
    sign, start, end = tokens[0].text, tokens[0].start, tokens[-1].end
    if len(ends := split(tokens, ":")) == 2:
        return Apply(SPAN, tuple(map(cursor.whole, ends)), start=start, end=end)
    if sign not in ("<", ">", r"\le", r"\ge"):
        return None
    edge, rising = cursor.whole(tokens[1:]), sign in (">", r"\ge")
    edge = Add((edge, ONE if rising else MINUS_ONE)).at(edge) if sign in "<>" else edge
    return Apply(SPAN, (edge, Dots()) if rising else (Dots(), edge), start=start, end=end)


def _call(cursor: Cursor, base: Node) -> Node | None:
    """`f(x)`, and `f^2(x)`, which squares the value."""
    head = base.base if isinstance(base, Power | Transpose) and not base.bracketed else base
    if not isinstance(head, Symbol) or head.bracketed:
        return None
    vocabulary = cursor.vocabulary
    if cursor.peek() == "{" and cursor.peek(1) == "(" and vocabulary.is_function(head):  # f{(x)}
        del cursor.tokens[closing(cursor.tokens, cursor.position)], cursor.tokens[cursor.position]
    if cursor.peek() not in ("(", "[", r"\{"):
        return None
    squared = replace(head, name=f"{head.name}^{{2}}")
    if base == Power(head, TWO) and squared.name in vocabulary.functions:
        base = head = squared
    inside = cursor.tokens[cursor.position + 1 : closing(cursor.tokens, cursor.position)]
    separators, known = brackets.arguments(inside)[1], vocabulary.is_function(head)
    related = any(token.text in RELATIONS for token in inside)
    if vocabulary.is_law(head.name) and (related or cursor.peek() == "(" or head.name != "p"):
        sums = any(token.text in SIGNS for _, token in outside_brackets(inside))
        known |= related or not sums or head.name not in (*vocabulary.values, r"\pi")
    first = inside[0].text if inside else ""
    known |= head.name in ENTROPIES and (
        vocabulary.is_law(first) or (cursor.peek() == "[" and first.isupper())
    )
    if known and not separators and not related and _uses_bare(inside, head.name):
        return None  # f(1 - f)
    named = word_of(head.name) or head.name in MOMENTS
    unknown = named and head.name not in vocabulary.values
    listed = separators and cursor.peek() == "(" and base is head
    if not (known or unknown or listed):
        return None
    square = cursor.peek() == "["
    values, separators = brackets.parsed_arguments(cursor, cursor.inside())
    call = cursor.since(base.start, Call(head, values, separators, square))
    return replace(base, base=call, end=call.end) if isinstance(base, Power | Transpose) else call


def _uses_bare(tokens: list[Token], name: str) -> bool:
    return len(tokens) > 1 and any(
        token.text == name and not any(later.text in ("(", "[") for later in tokens[i + 1 :])
        for i, token in enumerate(tokens)
    )
