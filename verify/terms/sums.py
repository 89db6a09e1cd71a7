"""Sums, products, maxima and runs: what binds an index or the states of a variable."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from verify.context.sizes import Range, Size, size_of
from verify.context.spaces import Space
from verify.conventions.letters import Custom, is_a
from verify.conventions.phrases import Trait
from verify.problems import Misfit
from verify.syntax.lexicon import COMPARISONS
from verify.syntax.printing import latex
from verify.syntax.tree import (
    ZERO,
    Add,
    Apply,
    Fraction,
    Infinity,
    Negate,
    Node,
    Number,
    Over,
    Power,
    Relation,
    Run,
    Set,
    Symbol,
)
from verify.syntax.trees import (
    as_name,
    bound_by,
    free_symbols,
    is_plain,
    is_relation,
    subscripts_of,
    whole_number,
)
from verify.terms import algebra, names
from verify.terms.builder import Bindings, Builder
from verify.terms.graph import Term
from verify.terms.operations import Across, Compare, Op, Optimum

ANY_INDEX = Space.of(Trait.WHOLE, shape=())  # it takes its range from the axes that it subscripts
_AT_MOST = Compare(r"\le")


def over(builder: Builder, node: Over, bindings: Bindings) -> Term:
    graph, operator = builder.graph, node.operator
    symbols = bound_by(node) or [_only_index(builder, node, bindings)]
    symbols += _partner(builder, node, bindings)
    spaces = [_space_of(builder, symbol, node.limits) for symbol in symbols]
    if any(space and not space.is_discrete and space is not ANY_INDEX for space in spaces):
        free = all(
            isinstance(limit, Symbol) or _is_everywhere(builder, limit) for limit in node.limits
        )
        extreme = (
            operator in ("min", "max")
            and free
            and not any(_subscripts(node.body, s) for s in symbols)
        )
        if (operator.startswith("arg") or extreme) and not node.upper:
            variables = [builder.term(symbol, bindings) for symbol in symbols]
            body = algebra.require_number(graph, builder.term(node.body, bindings), "an objective")
            if extreme:
                return graph.like(body, Optimum(operator == "max", value=True), body, *variables)
            return graph.like(variables[0], Optimum(operator == "argmax"), body, *variables)
        counted = node.upper or any(is_relation(limit, "=") for limit in node.limits)
        if not counted and not all(_subscripts(node.body, symbol) for symbol in symbols):
            raise Misfit(
                f"{latex(symbols[0])} is a real variable, so `\\{operator}` cannot run over it"
            )
        spaces = [None] * len(spaces)
    tests, bound = list[Term](), list[Term]()
    for symbol, space in zip(symbols, spaces, strict=True):
        variable, extra = _bind(builder, node, symbol, space, bindings)
        bindings = names.rebound(bindings, {latex(symbol): variable})
        bound.append(variable)
        if node.upper and variable.range:  # 1 + r + ... + r^{n-1} is not claimed of n = 1
            builder.indexing.allows(graph.sizes.resolve(variable.range.count))
        tests += extra
    filters = [
        limit
        for limit in node.limits
        if isinstance(limit, Relation) and not _sets_range(limit, symbols)
    ]
    tests += [builder.condition(limit, bindings) for limit in filters]
    body = builder.term(node.body, bindings)
    if operator != "sum" and len(body.shape) > (1 if operator == "prod" else 2):
        raise Misfit(f"`\\{operator}` cannot be taken of {graph.describe(body)}")
    if operator.startswith("arg") and len(bound) > 1:
        raise Misfit(f"`\\{operator}` can run over only one index")
    for variable in reversed(bound):
        mask = [graph.make(Op.ALL, *tests)] if tests else []
        body, tests = reduced(builder, operator, variable, body, mask), []
    return body


def reduced(
    builder: Builder, operator: str, variable: Term, body: Term, mask: Sequence[Term] = ()
) -> Term:
    if operator.startswith("arg"):
        return builder.graph.make(Across(operator), variable, body, *mask, range=variable.range)
    return builder.graph.like(body, Across(operator), variable, body, *mask)


def _partner(builder: Builder, node: Over, bindings: Bindings) -> list[Symbol]:
    """\\sum_{i < j} runs over pairs, unless the statement has another use for j."""
    letter = _compared_letter(node)
    if not letter or letter.name in bindings or not _subscripts(node.body, letter):
        return []
    declared = names.declared_space(builder, letter)
    if names.has_meaning(builder, letter, bindings) and not (declared and declared.is_index):
        return []
    for side in builder.sides:
        if letter in free_symbols(
            side.rewritten(lambda n: ZERO if _compared_letter(n) == letter else None)
        ):
            return []
    sentence = f"\\{node.operator}_{{{latex(node.limits[0])}}} is read as running over both indices"
    builder.assumptions.setdefault(sentence, node.start)
    return [letter]


def _compared_letter(node: Node) -> Symbol | None:
    match node:
        case Over(limits=[Relation([sign], [_, letter])], upper=None) if sign in COMPARISONS:
            return letter if is_plain(letter) else None
    return None


def _subscripts(body: Node, letter: Symbol) -> bool:
    used = any(letter in subscripts_of(node) for node in body.walk())
    return used and is_a(letter.name, Custom.MAY_COUNT)


def _only_index(builder: Builder, node: Over, bindings: Bindings) -> Symbol:
    """A bare \\sum runs over the one subscript that nothing else accounts for."""
    free = list(free_symbols(node.body))
    letters = {
        index: None
        for symbol in free
        for index in subscripts_of(symbol)
        if is_plain(index) and not builder.meanings.has_labels(symbol)
    }
    found = [letter for letter in letters if letter in free]
    found = [letter for letter in found if letter.name not in bindings] or found
    elsewhere = {s for side in builder.sides for s in _outside_bare_sums(side)}
    found = [letter for letter in found if letter not in elsewhere] if len(found) > 1 else found
    if len(found) != 1 or node.limits:
        raise Misfit(f"cannot tell what this `\\{node.operator}` runs over. Give it an index")
    return found[0]


def _outside_bare_sums(side: Node) -> list[Symbol]:
    emptied = side.rewritten(lambda n: ZERO if isinstance(n, Over) and not n.limits else None)
    return list(free_symbols(emptied))


def _is_everywhere(builder: Builder, limit: Node) -> bool:
    """Whether it says no more than the declaration of its variable."""
    if is_relation(limit, ">") and (name := as_name(limit.operands[0])):
        space = names.declared_space(builder, name)
        return bool(space and space.low.value == whole_number(limit.operands[1]))
    if not is_relation(limit, r"\in"):
        return False
    members = limit.operands[1]
    return (members.base if isinstance(members, Power) else members) == Symbol(r"\mathbb{R}")


def _space_of(builder: Builder, symbol: Symbol, limits: Sequence[Node]) -> Space | None:
    for limit in limits:
        if is_relation(limit, r"\in") and (limit.operands[0] == symbol or len(limits) > 1):
            return _set(builder, limit.operands[1], symbol)
    return names.declared_space(builder, symbol)


def _set(builder: Builder, node: Node, symbol: Symbol) -> Space:
    if isinstance(node, Power):
        return replace(_set(builder, node.base, symbol), shape=(size_of(node.exponent),))
    if isinstance(node, Set):
        texts = [latex(member) for member in node.members]
        if sorted(texts) == ["-1", "1"]:
            return Space.of(Trait.SPIN, shape=())
        if texts[0].isdigit():
            values = Range(size_of(node.members[0]), size_of(node.members[-1]))
            if r"\dots" in texts or values.count == Size(len(texts)):
                return Space((), values=values)
    declared = names.declared_space(builder, symbol)
    if (
        declared
        and is_plain(node)
        and node.name.startswith((r"\mathcal", r"\Omega", r"\mathbb{R}"))
    ):
        return declared
    limits = [limit for side in builder.sides for n in side.find(Over) for limit in n.limits]
    sets = {limit.operands[1] for limit in limits if is_relation(limit, r"\in")}
    # Beside a sum over all i, one over i in I is over a part of them.
    counted = any(is_relation(limit, "=") and limit.operands[0] == symbol for limit in limits)
    if is_plain(node) and not (declared or counted) and sets <= {node}:
        sentence = f"a sum over {latex(node)} is read as running over a whole axis"
        builder.assumptions.setdefault(sentence, node.start)
        return ANY_INDEX
    raise Misfit(f"cannot run over the set {latex(node)}")


def _sets_range(limit: Relation, symbols: list[Symbol]) -> bool:
    return limit.sign in ("=", r"\in") and limit.operands[0] in symbols


def _bind(
    builder: Builder, node: Over, symbol: Symbol, space: Space | None, bindings: Bindings
) -> tuple[Term, list[Term]]:
    """The bound variable, over every value that its limits allow, and the tests that they add."""
    graph, name, limits = builder.graph, latex(symbol), node.limits
    if space and (space.shape or Trait.SPIN in space.traits):
        return graph.bound(name, space.shape or (), space.values), []
    for limit in limits:
        if isinstance(limit, Relation) and len(limit.operands) > 2:  # 1 \le i < j \le n
            span = _hull(builder, limit.operands[0], limit.operands[-1], bindings)[0]
            return graph.bound(name, range=span), []
    # In \sum_{i, j = 1}, the start is for both.
    starts = [
        limit.operands[1]
        for limit in limits
        if is_relation(limit, "=")
        and (limit.operands[0] == symbol or (symbol in limits and is_plain(limit.operands[0])))
    ]
    declared = space.values if space else None
    if isinstance(node.upper, Infinity):
        raise Misfit("an infinite series cannot be checked")
    if not starts and not node.upper:
        return builder.indexing.new_index(name, declared), []
    first = starts[0] if starts else Number(str(declared.first.constant if declared else 1))
    if not node.upper:
        low = _whole(builder, first, bindings)
        assert low.range
        variable = graph.bound(
            name, range=Range(low.range.first, declared.last if declared else Size.unknown())
        )
        return variable, [] if low.whole else [graph.make(_AT_MOST, low, variable)]
    span, low, high = _hull(builder, first, node.upper, bindings)
    variable = graph.bound(name, range=span)
    is_fixed = low.whole and high.whole
    may_fall = any(k < 0 for _, k in span.count.parts) if is_fixed else name.startswith(r"\iota")
    if may_fall:  # a sum up to T - t is not claimed of a later t, nor n ... (n - x + 1) of x = 0
        is_ordered = graph.make(_AT_MOST, low, algebra.add(graph, high, graph.whole(1)))
        builder.required.append((variable, is_ordered))
    pairs = [
        pair for end, pair in ((low, (low, variable)), (high, (variable, high))) if not end.whole
    ]
    return variable, [graph.make(_AT_MOST, *pair) for pair in pairs]


def _hull(
    builder: Builder, first: Node, last: Node, bindings: Bindings
) -> tuple[Range, Term, Term]:
    least = _whole(builder, _unrounded(first, is_upper=False), bindings)
    most = _whole(builder, _unrounded(last, is_upper=True), bindings)
    assert least.range and most.range  # noqa: PT018
    low, high = builder.term(first, bindings), builder.term(last, bindings)
    return Range(least.range.first, most.range.last), low, high


def _unrounded(end: Node, is_upper: bool) -> Node:
    """A bound on a limit. The floor or ceiling of n / 2, \\lg n or \\sqrt n is from 0 to n."""
    match end:
        case Add(terms):
            return Add(tuple(_unrounded(term, is_upper) for term in terms)).at(end)
        case Negate(operand):
            return Negate(_unrounded(operand, not is_upper)).at(end)
        case Apply("floor" | "ceil", [inside]):
            match inside:
                case Fraction(count, divisor) | Apply("logbase", [count, divisor]):
                    is_smaller = (whole_number(divisor) or 0) > 1
                case Apply("sqrt", [count]):
                    is_smaller = True
                case _:
                    return end
            if is_smaller:
                return count if is_upper else ZERO.at(end)
    return end


def _whole(builder: Builder, node: Node, bindings: Bindings) -> Term:
    term = builder.term(node, bindings)
    if not term.range or term.shape:
        raise Misfit(f"the limit {latex(node)} is not a size, an index or a whole number")
    return term


def run(builder: Builder, node: Run, bindings: Bindings, axis: int) -> Term:
    """(x_1, \\dots, x_n)"""
    span, low, high = _hull(builder, node.first, node.last, bindings)
    if not (low.whole and high.whole):
        raise Misfit("the length of this run is not a size")
    counter = builder.graph.bound(node.counter.name, range=span)
    entry = builder.term(node.entry, {**bindings, node.counter.name: counter})
    stacked = names.stack(builder, counter, entry)
    stacked = builder.graph.make(Op.SAME, stacked, shape=stacked.shape)
    return algebra.run(builder.graph, stacked, entry, axis)
