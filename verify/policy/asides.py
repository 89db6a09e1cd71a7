"""Doubts about what a text says in passing: worked examples, and names that are used again."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from verify.context.chance.notation import as_moment
from verify.context.crosses import has_cross_products
from verify.context.facts import Definition, Open
from verify.context.primes import as_derivative
from verify.context.roles import is_fixed, is_free
from verify.context.sizes import ONE
from verify.conventions.words import Cue
from verify.errors import InvalidClaim
from verify.policy.account import cited
from verify.policy.alternative import Alternative
from verify.policy.as_numbers import has_an_order
from verify.policy.memory import search
from verify.policy.note import Note, PlacedLink
from verify.policy.semblance import is_given_less
from verify.problems import Unreadable
from verify.syntax.differences import innermost_parts
from verify.syntax.lexicon import BOUNDS, without_bold
from verify.syntax.numerals import has_decimals
from verify.syntax.printing import latex
from verify.syntax.tree import (
    ZERO,
    Apply,
    Between,
    Call,
    Column,
    Derivative,
    Fraction,
    Negate,
    Node,
    Number,
    Over,
    Product,
    Row,
    Symbol,
)
from verify.syntax.trees import (
    bound_by,
    free_names,
    free_values,
    is_constant,
    subscripts_of,
)
from verify.terms.links import Link


def said_in_passing(placed: PlacedLink) -> Iterator[Alternative]:
    link, parsed = placed.link, placed.parsed
    lonely = (t for t in link.inputs if t.variable and link.is_on_one_side(t))
    if parsed.clause.says(Cue.EXISTING) and (term := next(lonely, None)):
        yield Alternative(
            f"the sides differ, but this may be claimed only for some value of {term.label}."
        )
    is_required = (
        parsed.clause.follows(Cue.CONSTRAINING)
        and parsed.sides[2:]
        and any(map(is_fixed, parsed.sides))
    )
    if is_required and is_free(parsed, link.chain.meanings):
        yield Alternative("the sides differ, but its words may make it a condition.")
    if has_an_order(placed):
        yield Alternative(r"the sides differ, but \Theta and \Omega as orders are not read.")
    if any(found.head and found.name == "O" for found in link.definitions):
        yield Alternative("the sides differ, but O is read by its formula, and may be an order.")
    if link.sign != "=":
        return
    left, right = link.nodes
    if isinstance(right, Between) and right.body == left:
        yield Alternative("the sides differ, but the left may leave out the ends of its integral.")
    if parsed.relations[placed.position].text == ":=":
        yield Alternative("the sides differ, but := makes a definition, which could not be used.")
    is_guessed = all(Open.VALUE in variable.open for variable in link.variables)
    if all(isinstance(side, Symbol) for side in link.nodes) and is_guessed and not link.definitions:
        yield Alternative("two free names are equated, which can only be a condition.")
    if is_guessed and not link.definitions and _relates_other_members(left, right):
        yield Alternative("the sides share no symbol, so this can only be a condition.")
    if isinstance(left, Call) and (name := _lacks_a_formula(link, left)):
        yield Alternative(f"the sides differ, but this may be the definition of {name}.")
    if not link.position and _pairs_any_tuples(left):
        yield Alternative("the sides differ, but this may be the definition of an inner product.")
    if name := _needs_a_symmetry(link):
        yield Alternative(f"the sides differ, but this may state a property of {name}.")
    if name := _is_spelled_out(link):
        yield Alternative(f"the sides differ, but a definition of {name} is probably missing.")
    old = link.chain.meanings.meaning(left) if isinstance(left, Symbol) else None
    if isinstance(old, Definition) and old.body.children and old.body in list(right.walk())[1:]:
        yield Alternative(
            f"the sides differ, but this may be the next value of {old.label}. If so, write \\gets."
        )
    if isinstance(old, Definition) and _is_another_value(old, placed):
        yield Alternative(f'this may be a new value of {old.label}. If so, say "let".')
    if _ends_in_decimals(link):
        yield Alternative("the sides differ, but this may put in the values of an example.")
    supposes = parsed.clause.follows(Cue.SUPPOSING, Cue.CONDITIONAL, Cue.EXPLAINING)
    supposes |= parsed.is_inline and bool(link.inputs) and not link.definitions
    if supposes and is_constant(parsed.sides[-1]) and not any(map(is_constant, link.nodes)):
        yield Alternative("the sides differ, but both may be supposed to have the last value.")
    if parsed.is_inline and _states_independence(link):
        yield Alternative("the sides differ, but this may state an independence. Say it in words.")
    works_out = isinstance(left, Symbol) and as_derivative(left, link.chain.meanings)
    if parsed.is_inline and not (link.position or works_out):
        if isinstance(left, Symbol) and not any(right.find(Symbol)):
            yield Alternative(
                'the sides differ, but this may give a value in an example. If so, say "let".'
            )
        elif parsed.head and any(Open.RANK in v.open for v in link.variables):
            yield Alternative(
                "the sides differ under guessed shapes, but this may be a new meaning for its "
                'left side. If so, say "let". If not, declare the shapes.'
            )
    sizes = (link.graph.sizes.resolve(size) for side in link.sides for size in side.shape)
    if parsed.is_inline and not link.same_shape and all(size == ONE for size in sizes):
        yield Alternative("one side is a number, and the other an array of one entry.")
    yield from _doubtful_moments(link)
    yield from _doubtful_guesses(link)


def _relates_other_members(left: Node, right: Node) -> bool:
    """V_1 / V_2 = V_4 / V_3 is about four quantities, though they were read as one array."""
    one, other = (set(free_values(side)) for side in (left, right))
    are_numbered = all(s.indices and all(map(is_constant, s.indices)) for s in one | other)
    return bool(one and other) and are_numbered and one.isdisjoint(other)


def _is_another_value(old: Definition, placed: PlacedLink) -> bool:
    """Nobody works out N = 12 as N = 365, nor p = 1/36 as p = 1/(3 \\cdot 365)."""
    parts = (*old.body.walk(), *placed.written[1].walk())
    is_plain = all(isinstance(part, Number | Negate | Fraction | Product) for part in parts)
    return is_plain and not placed.position


def _ends_in_decimals(link: Link) -> bool:
    """Its undeclared symbols give way to decimals, as they do in a worked example."""
    left, right = link.nodes
    is_guessed = any(variable.open for variable in link.variables)
    is_worked_out = has_decimals(right) and not free_names(right)
    return is_worked_out and is_guessed and not any(left.find(Derivative))


def _states_independence(link: Link) -> bool:
    """p(x | y, z) = p(x | y) is true of no law but by assumption."""
    left, right = link.nodes
    is_lone = len(link.chain.nodes) == 2
    return is_lone and (is_given_less(link, left, right) or is_given_less(link, right, left))


def _is_spelled_out(link: Link) -> str | None:
    """The undeclared name in whose place the right side has a value, if nothing else differs."""
    pairs = innermost_parts(*link.nodes)
    match list(dict.fromkeys(pairs)):
        case [(Symbol() as name, Number())] if pairs[1:] and name not in link.nodes[1].walk():
            return latex(name)  # one number, wherever it stood
        case [(Symbol() as name, formula)] if name is not link.nodes[0] and _is_a_value(formula):
            meanings = link.chain.meanings
            found = meanings.meaning(name)
            is_unknown = not isinstance(found, Definition) and (
                not found or Open.VALUE in found.open or meanings.chance.is_random(name)
            )
            is_unknown |= isinstance(formula, Number) and name.name in link.sizes
            return latex(name) if is_unknown and name not in formula.walk() else None
        case [(Call(name), formula)] if formula.children and name not in link.nodes[1].walk():
            return next((v.label for v in link.variables if v.name == name.name and v.open), None)
    return None


def _is_a_value(node: Node) -> bool:
    """A zero only stands for a term that is missing."""
    return bool(node.children) or (isinstance(node, Number) and node != ZERO)


def _lacks_a_formula(link: Link, call: Call) -> str | None:
    """The label of its function, if that is arbitrary and the right side does not use it."""
    unknown = (term.variable for term in link.inputs if term not in link.sides[1])
    own = (v for v in unknown if v and v.space.is_function and v.name == call.function.name)
    return next((variable.label for variable in own if variable.open), None)


def _pairs_any_tuples(side: Node) -> bool:
    """\\langle (a, b), (c, d) \\rangle"""
    match side:
        case Apply("inner", [Row() | Column() as one, Row() | Column() as other]):
            entries = (*one.entries, *other.entries)
            return len({entry for entry in entries if isinstance(entry, Symbol)}) == len(entries)
    return False


def _needs_a_symmetry(link: Link) -> str | None:
    """g(s) = g(1 - s), where the formula for g holds a function that has none."""
    left, right = link.nodes
    if not (isinstance(left, Call) and isinstance(right, Call) and left.function == right.function):
        return None
    is_law = link.chain.meanings.chance.usage.is_law(left)
    arbitrary = (v.label for v in link.variables if v.space.is_function)
    return next(arbitrary, None) if link.definitions and not is_law else None


def said_beside(note: Note, placed: PlacedLink) -> Iterator[Alternative]:
    """A reason that is given for one row, such as "since u^T v = 0", holds in the others too."""
    passage, parts = placed.parsed.entry.passage, {n for s in placed.written for n in s.walk()}
    for parsed in note.reading.statements:
        is_beside = parsed.entry.passage is passage and parsed.entry.statement.is_aside
        first = parsed.sides[0]  # a sum may be quoted without its limits
        quoted = first.body if isinstance(first, Over) else first
        are_bounds = placed.link.sign in BOUNDS and parsed.signs[0] in BOUNDS
        if is_beside and (are_bounds or (quoted in parts and is_constant(parsed.sides[-1]))):
            words = cited(parsed.entry.span, note.source)
            yield Alternative(f"the sides differ, but it may rest on {words}.")


def said_by_a_broken_chain(note: Note, placed: PlacedLink) -> Iterator[Alternative]:
    """A chain defines its name by its first step. If the next one fails, that may be mistyped."""
    own = [d for d in placed.link.definitions if note.reading.origins.get(d) is placed.parsed]
    if own and placed.position > 1:
        with suppress(Unreadable, InvalidClaim):
            if search(placed.link.chain.link(1), note.options.seed)[0].verdict == "refuted":
                yield Alternative(
                    f"the sides differ, but its formula for {own[0].label} may be the slip."
                )


def _doubtful_moments(link: Link) -> Iterator[Alternative]:
    """A moment may be a sample's. A formula for Var(X) is about X, and defines no function."""
    left, right = link.nodes
    counters = {counter for over in left.find(Over) for counter in bound_by(over)}
    summed = {s for s in left.find(Symbol) if counters.intersection(subscripts_of(s))}
    for moment in () if any(map(as_moment, left.walk())) else filter(as_moment, right.walk()):
        if summed.intersection(moment.walk()):
            yield Alternative(f"the sides differ, but {latex(moment)} may be that of the sample.")
    calls = [call for node in link.nodes for call in node.find(Call) if call.arguments]
    is_worked = right.children and not free_names(right) and len(link.chain.nodes) > 2
    if as_moment(left) and is_worked and any(not v.space.is_function for v in link.variables):
        yield Alternative("the sides differ, but this may put in the values of an example.")
    for definition in link.definitions:
        given = definition.parameters
        for call in (c for c in calls if definition.head and c.function.name == definition.name):
            if as_moment(call) and not set(call.arguments) <= set(given):
                yield Alternative(
                    f"the sides differ, but the formula for {latex(definition.left)} may not be "
                    f"meant for {latex(call)}."
                )


def _doubtful_guesses(link: Link) -> Iterator[Alternative]:
    names = {without_bold(v.name) for v in link.variables}
    trees = (*link.nodes, *(definition.body for definition in link.definitions))
    subscripted = {without_bold(s.name) for tree in trees for s in tree.find(Symbol) if s.indices}
    overs = (over for node in link.nodes for over in node.find(Over))
    summed = {symbol.name for over in overs for symbol in bound_by(over)}
    for part in sorted(filter(str.islower, subscripted)):
        if part.upper() in summed and part not in link.chain.meanings.chance.usage.families:
            yield Alternative(f"the sides differ, but each {part} may be a part of {part.upper()}.")
    for term in link.inputs:
        variable = term.variable
        if not variable or not variable.open or not term.shape or variable.space.is_function:
            continue
        name, one_sided = without_bold(variable.name), link.is_on_one_side(term)
        twins = [v for v in link.variables if v is not variable and without_bold(v.name) == name]
        if one_sided and any(twin.name != variable.name for twin in twins):
            yield Alternative(f"the sides differ, but {name} is read as two symbols, one in bold.")
        if name not in subscripted:
            fixed = not any(link.graph.sizes.resolve(size).names for size in term.shape)
            if fixed and Open.RANK in variable.open and not has_cross_products(link.nodes):
                yield Alternative(f"the sides differ, but the shape of {name} is only a guess.")
        elif one_sided and name.islower() and name.upper() in names:
            yield Alternative(
                f"the sides differ, but {name} may stand for the entries of {name.upper()}. "
                f"Write them with one letter."
            )
