"""A series in a sequence with no formula, checked for sequences that end."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from verify.context.facts import Definition, Variable
from verify.context.meanings import Meanings
from verify.context.sizes import Range, Size
from verify.context.spaces import NUMBER, Space
from verify.conventions.letters import Custom, is_a, looks_like
from verify.policy.customs import Customary
from verify.policy.generalising import guessed_variable
from verify.policy.stand_ins.case import StandIn
from verify.syntax.limits import LIMIT
from verify.syntax.printing import latex
from verify.syntax.tree import (
    ZERO,
    Add,
    Apply,
    Call,
    Cases,
    Derivative,
    Fraction,
    Indicator,
    Infinity,
    Integral,
    Negate,
    Node,
    Norm,
    Number,
    Over,
    Power,
    Product,
    Relation,
    Symbol,
    Transpose,
)
from verify.syntax.trees import (
    bound_by,
    equation,
    free_names,
    is_plain,
    subscripts_of,
    whole_number,
)
from verify.syntax.vocabulary import built_in_function

_LAST_MEMBER = 7
_MOST_SHIFT = 3
_EARLY_MEMBERS = 2  # before the one numbered 0
_FAR = Number("20")  # past every member that is not zero, even in a product of two series
_SHIFTS = Space((), values=Range(Size(0), Size(3)))  # for the t of a_{t+k}
_LEGEND = "the terms that are not shown are zero"
_JUMPS = ("floor", "ceil", "mod", "min", "max", "sign", "binom")


def sequences_that_end(sides: Sequence[Node], meanings: Meanings) -> list[StandIn]:
    """What is true of all such sequences is true of any for which the series converge well."""
    formulas = [m for m in meanings.reached(*sides) if isinstance(m, Definition) and not m.slots]
    nodes = [node for tree in (*sides, *(m.body for m in formulas)) for node in tree.walk()]
    series = [node for node in nodes if isinstance(node, Over) and _is_a_series(node)]
    if not series or any(isinstance(n, Transpose | Norm) for n in nodes):
        return []
    members = (n for over in series for n in over.body.walk() if _moves_with(n, over))
    names = {name for name in map(_sequence_of, members) if _is_of_numbers(name, meanings)}
    has_an_end = all(_vanishes(over.body, over, names) for over in series)
    if not has_an_end or any(_needs_more(node, names) for node in nodes):
        return []
    own = _with_members(meanings, names, nodes)
    supposed = f"the late terms of {' and '.join(sorted(names))} are small enough"
    # Authors may take a_{-1} to be 0, or may have a limit wrong.
    cases = []
    for read in (partial(_cut_short, names, first) for first in (0, -_EARLY_MEMBERS)):
        cut = [replace(formula, body=read(formula.body)) for formula in formulas]
        cases.append(StandIn(Customary(supposed, read), own.changed(cut, formulas), _LEGEND))
    return cases


def _with_members(meanings: Meanings, names: set[str], nodes: Sequence[Node]) -> Meanings:
    """Each member is a name of its own, and each free letter of a subscript a small count."""
    indices = (_index_of(node) for node in nodes if _sequence_of(node) in names)
    counters = {symbol.name for node in nodes for symbol in bound_by(node)}
    shifts = {name for index in indices for name in free_names(index)} - counters
    shifts -= meanings.sizes.keys()
    new = [guessed_variable(Symbol(shift), (), _SHIFTS) for shift in sorted(shifts)]
    numbers = (name for name in sorted(names) if not looks_like(name, Custom.MATRIX))
    places = _places(-_EARLY_MEMBERS)
    new += [guessed_variable(_member(name, at), (), NUMBER) for name in numbers for at in places]
    return meanings.changed(new, [old for name in names | shifts for old in meanings.named(name)])


def _is_a_series(over: Over) -> bool:
    return over.operator == "sum" and isinstance(over.upper, Infinity) and len(over.limits) == 1


def _needs_more(node: Node, names: Collection[str]) -> bool:
    """A limit, a subscript or a factor that jumps may single out members that are left out."""
    if isinstance(node, Over):
        return node.operator == LIMIT or _largest_in(*node.children[1:]) > _MOST_SHIFT
    if _sequence_of(node) in names:
        index = _index_of(node)
        is_far = _largest_in(index) > _MOST_SHIFT or _largest_in(*index.find(Product)) > 2
        return is_far or not _is_whole(node)
    if isinstance(node, Derivative):  # u(c_k) moves with c_k
        return any("(" in name for name in names)
    jumps = isinstance(node, Apply) and node.function in _JUMPS
    return jumps or isinstance(node, Cases | Indicator)


def _largest_in(*nodes: Node) -> int:
    return max((whole_number(part) or 0 for node in nodes for part in node.walk()), default=0)


def _sequence_of(node: Node) -> str:
    """The a of a_k or a(k), and the u(c) of u(c_k)."""
    match node:
        case Call(Symbol(outer, ()), [Symbol(name, [_])]):
            return f"{outer}({name})"
        case Symbol(name, [_]) | Call(Symbol(name, ()), [_]) if not name.endswith("'"):
            return name
    return ""


def _index_of(member: Node) -> Node:
    inner = member.arguments[0] if isinstance(member, Call) else member
    return (*subscripts_of(inner), inner)[0]


def _moves_with(node: Node, over: Over) -> bool:
    is_a_member = bool(_sequence_of(node)) and _is_whole(node)
    return is_a_member and any(counter in _index_of(node).walk() for counter in bound_by(over))


def _is_whole(member: Node) -> bool:
    """The t of a_t counts, but that of f(t) need not."""
    index = _index_of(member)
    is_an_argument = isinstance(member, Call) and index in member.arguments
    letters = Custom.COMPARED_INDEX if is_an_argument else Custom.MAY_COUNT
    return all(
        isinstance(part, Add | Negate | Product)
        or whole_number(part) is not None
        or (is_plain(part) and is_a(part.name, letters))
        for part in index.walk()
    )


def _is_of_numbers(name: str, meanings: Meanings) -> bool:
    """Whether it has no formula, and nothing shows that its members are arrays."""
    name = name.partition("(")[0]
    if r"\mathbf" in name or built_in_function(Symbol(name)):
        return False
    return all(
        isinstance(found, Variable) and not (found.ranges and found.space.rank)
        for found in meanings.named(name)
    )


def _vanishes(node: Node, over: Over, names: Collection[str]) -> bool:
    """Whether this part of a summand is zero once the sequences have ended."""
    vanishes = partial(_vanishes, over=over, names=names)
    match node:
        case Add(terms):
            return all(map(vanishes, terms))
        case Product(factors):
            return any(map(vanishes, factors))
        case (
            Negate(inner)
            | Fraction(inner)
            | Power(inner, Number())
            | Derivative(inner)
            | Integral(inner)
        ):
            return vanishes(inner)
        case Over("sum", inner):
            return vanishes(inner)
    return _sequence_of(node) in names and _moves_with(node, over)


def _cut_short(names: Collection[str], first: int, side: Node) -> Node:
    def cut(node: Node) -> Node | None:
        if isinstance(node, Over) and _is_a_series(node):
            limit = node.limits[0]
            if isinstance(limit, Relation) and limit.operands[-1] == Negate(Infinity()):
                limit = equation(limit.operands[0], Negate(_FAR))
            return replace(node, body=node.body.rewritten(cut), limits=(limit,), upper=_FAR)
        if (name := _sequence_of(node)) not in names:
            return None
        values = (_member(name, place).at(node) for place in _places(first))
        tests = (equation(_index_of(node), place) for place in _places(first))
        return Cases((*values, ZERO), (*tests, None)).at(node)

    return side.rewritten(cut)


def _places(first: int) -> list[Node]:
    """Falling, since a report lists the values of cases from the last."""
    places = range(_LAST_MEMBER, first - 1, -1)
    return [Number(str(at)) if at >= 0 else Negate(Number(str(-at))) for at in places]


def _member(sequence: str, place: Node) -> Symbol:
    return Symbol(latex(Symbol(sequence, (place,))))
