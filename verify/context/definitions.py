"""Whether an equation with a name on its left defines the name, or claims something of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto

from verify.context.chance.notation import as_moment
from verify.context.clauses import Clause, Stance
from verify.context.context import Context
from verify.context.facts import Definition, Open, Origin, Variable
from verify.context.meanings import Meanings, variables_in
from verify.context.overloads import is_density, overload, parameter_name
from verify.context.parsed import Parsed
from verify.context.primes import as_derivative
from verify.context.recurrences import carried, circle_of, first_member, member
from verify.conventions.words import Cue, cue_at, has_cue
from verify.syntax.printing import latex
from verify.syntax.tree import ZERO, Add, Call, Derivative, Negate, Node, Number, Symbol
from verify.syntax.trees import (
    free_names,
    free_symbols,
    free_values,
    is_constant,
    is_plain,
    is_unparsed,
    name_of,
    subscripts_of,
    unprimed,
    unwrapped,
)
from verify.syntax.vocabulary import Pattern

_MOST_IN_A_CIRCLE = 60  # definitions that are searched for one
_NEAR = 8  # words between "let" and what it defines


class Role(Enum):
    DEFINES = auto()
    REDEFINES = auto()  # in place of an earlier definition
    CHOOSES = auto()  # gives a value to a free variable, for the rest of the section
    REPEATS = auto()
    RECURS = auto()
    CLAIMS = auto()
    RESTATES = auto()  # claims that an earlier definition can be written so
    RESTATES_OR_REDEFINES = auto()
    SOLVES = auto()  # equates a free variable to a formula, with no word to say why


def role_of(
    new: Definition, statement: Parsed, meanings: Meanings, context: Context, in_use: bool
) -> Role:
    symbol, with_it = new.symbol, meanings.changed([new])
    if statement.relations[0].text == ":=" or statement.head is None:
        updates = leads_back(new, with_it) and not circle_of(new, with_it)
        return Role.RECURS if updates else Role.REDEFINES
    if symbol.name.endswith("'") and meanings.vocabulary.is_function(unprimed(symbol)):
        return Role.CLAIMS
    calls_itself = any(call.function == symbol for call in new.body.find(Call))
    is_a_rule = any(isinstance(p, Negate) and free_names(p) for p in new.parameters)
    if calls_itself and is_a_rule:
        return Role.CLAIMS  # f(-x) = 1 - f(x)
    primed = [s for s in free_symbols(new.body) if s.name.endswith("'")]
    if not new.head and all(as_derivative(s, meanings) for s in (symbol, *primed)):
        return Role.CLAIMS
    if symbol.name[-2:-1].isdigit() and _is_power_of_known(new, meanings, context):
        return Role.CLAIMS
    if earlier := _earlier(new, meanings):
        if _starts_a_recurrence(new, earlier, meanings):
            return Role.DEFINES
        if isinstance(earlier.body, Derivative) and not isinstance(new.body, Derivative):
            return Role.CLAIMS  # a named gradient is being worked out
        general = (
            not new.head or new.head == earlier.head or all(map(parameter_name, new.parameters))
        )
        # σ(Δ) = ..., with a defined Δ that the right side spells out, gives one value.
        general = general and not any(
            isinstance(p, Symbol)
            and isinstance(meanings.meaning(p), Definition)
            and p.name not in free_names(new.body)
            for p in new.parameters
        )
        if not general or leads_back(new, meanings.changed([new], [earlier])):
            return Role.CLAIMS
        if statement.entry.statement.explains and not free_names(new.body):
            return Role.REDEFINES  # "where p = 0.2" gives the value for this formula
        return _beside(earlier, new, statement.clause, meanings, context, in_use)
    variable = next(
        (m for m in meanings.values(meanings.spelling(symbol)) if isinstance(m, Variable)), None
    )
    if variable and variable.space.is_function and new.head:
        formula = all(map(parameter_name, new.parameters)) and not leads_back(new, with_it)
        if formula and (not in_use or Open.VALUE in variable.open):
            return Role.DEFINES
        return Role.CHOOSES if formula and _introduces(statement.clause) else Role.CLAIMS
    if circle_of(new, with_it):
        return Role.DEFINES
    if _is_recurrence(new):
        return Role.RECURS
    if leads_back(new, with_it):
        return Role.CLAIMS
    if new.head:
        return Role.DEFINES
    if (
        variable
        and variable.rank
        and symbol.indices
        and len(new.pattern) > len(variable.pattern) + len(new.slots)
    ) and all(isinstance(index, Number) for index in symbol.indices):
        return Role.CHOOSES if _introduces(statement.clause) else Role.SOLVES
    if not in_use or statement.clause.trailing or statement.entry.statement.explains:
        return Role.DEFINES
    return Role.CHOOSES if _introduces(statement.clause) else Role.SOLVES


def _starts_a_recurrence(new: Definition, family: Definition, meanings: Meanings) -> bool:
    """h_0 = 0, after h_t = f(h_{t-1})"""
    if new.slots or not family.slots or new.name in meanings.reach(new.body):
        return False
    circle = circle_of(family, meanings)
    first = [member(family, number) for number in map(Number, "01")]
    needed = family in carried(circle, meanings) if circle else new.symbol == first[0]
    return new.symbol in first and needed and not first_member(family, meanings)[1]


def _introduces(clause: Clause) -> bool:
    """Whether "let" or its like governs the formula, and not one before it."""
    lead = clause.lead
    if clause.stance not in (Stance.INTRODUCED, Stance.SUPPOSED) or clause.trailing:
        return False
    if clause.follows(Cue.INTRODUCING, Cue.CHOOSING, Cue.SUPPOSING):
        return not clause.follows(Cue.REWRITING)
    listed = lead[-1:] == ["and"] or (
        lead[-2:] == ["$", ","] and lead[0] in ("let", "put", "define")
    )
    plain = "," not in lead and ":" not in lead[:-1] and len(lead) <= _NEAR
    gerund = bool(lead) and lead[0].endswith("ing")
    return (listed or (plain and not gerund and not cue_at(lead, 0, Cue.CHOOSING))) and not has_cue(
        lead, Cue.REWRITING
    )


def _beside(
    earlier: Definition,
    new: Definition,
    clause: Clause,
    meanings: Meanings,
    context: Context,
    in_use: bool,
) -> Role:
    """A second `L = ...` is a claim, unless the words or a new section show a new meaning."""
    if new.body == earlier.body and new.parameters == earlier.parameters:
        return Role.CLAIMS if in_use else Role.REPEATS  # repeating alone must not make a note hold
    if _introduces(clause) or (
        is_unparsed(earlier.body) and not has_cue(clause.before, Cue.REWRITING)
    ):
        return Role.REDEFINES
    if earlier.origin is not Origin.WRITTEN:
        return Role.RESTATES_OR_REDEFINES
    rewrites = has_cue(clause.before, Cue.REWRITING) or clause.stance in (
        Stance.CONDITIONAL,
        Stance.CONCLUDED,
    )
    names_it = _names_something(clause)
    if context.outline.section(new.at) == context.outline.section(earlier.at):
        if clause.says(Cue.AFRESH) and names_it and not rewrites:
            return Role.REDEFINES
        return Role.RESTATES_OR_REDEFINES if names_it and not rewrites else Role.RESTATES
    # "Now V = ..." gives a new meaning, unless the section has opened a special case of the old.
    special = context.supposes(new.at, meanings.reach(earlier.body))
    turns = names_it or (cue_at(clause.before, 0, Cue.HERE) and not (special or new.slots))
    if _is_stale(earlier, new, meanings, context) or (turns and not rewrites):
        return Role.REDEFINES
    in_entries = len(new.slots) > len(earlier.slots)
    return Role.RESTATES if rewrites or in_entries else Role.RESTATES_OR_REDEFINES


def _names_something(clause: Clause) -> bool:
    """As in "the hinge loss is", "given by" and "has energy"."""
    before = clause.before
    naming = clause.follows(Cue.COPULA, Cue.NAMING) and has_cue(before, Cue.ARTICLE)
    return naming or has_cue(before[-3:], Cue.HAVING, Cue.NAMING)


def _is_stale(earlier: Definition, new: Definition, meanings: Meanings, context: Context) -> bool:
    """Whether the earlier definition is in other variables than the new section has."""
    old, now = (
        variables_in(d.body, meanings) - set(map(name_of, d.parameters)) for d in (earlier, new)
    )
    now -= set(map(name_of, earlier.parameters))
    section = context.outline.section(earlier.at)
    declared = (m for name in old for m in meanings.named(name) if isinstance(m, Variable))
    renewed = any(
        context.outline.section(m.facts[0].span[0]) > section
        for m in declared
        if m.facts and not m.space.is_index
    )
    return (
        renewed
        or not now <= old
        or (len(new.parameters) != len(earlier.parameters) and bool(new.head and earlier.head))
    )


def _is_recurrence(new: Definition) -> bool:
    symbol = new.symbol
    shifted = [
        s
        for s in free_symbols(new.body)
        if s.name == symbol.name and s != symbol and len(s.indices) == len(symbol.indices)
    ]
    steps = any(isinstance(i, Add) for s in (*shifted, symbol) for i in subscripts_of(s))
    return not new.head and bool(shifted) and steps


def _is_power_of_known(new: Definition, meanings: Meanings, context: Context) -> bool:
    """x^2 = ... is a claim if x has a meaning, and x^2 has none of its own."""
    stem = replace(new.symbol, name=new.name.rpartition("^{")[0])
    inverse = new.head and new.name.endswith("^{-1}")
    if inverse or any(len(m.pattern) == len(stem.indices) for m in meanings.values(new.symbol)):
        return False
    found = next(iter(meanings.values(stem)), None)
    extra = stem.indices[len(found.pattern) :] if found else ()
    labelled = not all(context.counting.is_index(unwrapped(index), new.at) for index in extra)
    in_its_formula = stem in free_values(new.body)
    return (bool(found) and not labelled) or in_its_formula or stem.name in ("e", *meanings.sizes)


def _earlier(new: Definition, meanings: Meanings) -> Definition | None:
    """The definition that the left side already has."""
    if new.head and (found := overload(meanings, new.head)):
        return None if _is_another_function(new, found, meanings) else found
    for other in meanings.values(new.symbol if new.head else meanings.spelling(new.symbol)):
        if not isinstance(other, Definition) or (new.head and other.head):
            continue
        labels = [label for label in new.pattern if label]
        if len(labels) > len(other.pattern) - len(other.slots) and not other.slots:
            continue  # L_1 beside L
        if len(new.slots) != len(other.slots) and _gathers(new, other):
            continue  # L = \sum_i L_i
        if new.head and not all(name_of(p) in meanings.mentions(other) for p in new.parameters):
            continue
        if other.head and ((new.slots and not other.slots) or is_density(other.name)):
            continue
        return other
    return None


def _gathers(one: Definition, other: Definition) -> bool:
    whole, part = sorted((one, other), key=lambda definition: len(definition.slots))
    uses = () if len(whole.pattern) >= len(part.pattern) else free_symbols(whole.body)
    return any(s.name == part.name and len(s.indices) == len(part.pattern) for s in uses)


def _is_another_function(new: Definition, old: Definition, meanings: Meanings) -> bool:
    if new.pattern != old.pattern and len(new.slots) >= len(old.slots):
        return bool(new.pattern) and not (len(new.pattern) == len(old.pattern) and old.slots)
    if not is_density(new.name) or not all(map(parameter_name, new.parameters)):
        return False
    if len(new.parameters) != len(old.parameters):
        return True
    for a, b in zip(new.parameters, old.parameters, strict=True):
        if isinstance(a, Symbol) and isinstance(b, Symbol):
            ours, theirs = meanings.meaning(a), meanings.meaning(b)
            # p(x_j) restates p(x_i), but x_0 and x_1 are different variables.
            same = (
                a.name == b.name
                and ours is theirs
                and not any(
                    isinstance(i, Number | Add) for i in subscripts_of(a) + subscripts_of(b)
                )
            )
            if a != b and not same and (theirs or not ours):
                return True
        elif a != b and (type(a) is not type(b) or parameter_name(b) is None):
            return True
    return False


def pattern_of(head: Symbol | Call, body: Node, meanings: Meanings, context: Context) -> Pattern:
    """A subscript on the left takes a value if it is an index, or if the body needs one."""
    symbol = head.function if isinstance(head, Call) else head
    parameters = head.arguments if isinstance(head, Call) else ()
    written = set(free_symbols(body))

    def takes_value(index: Node) -> bool:
        if not is_plain(index) or index in parameters:
            return False
        if symbol.name in context.counting.shifted and index in written:
            return True
        if index.name in meanings.sizes:
            return False
        if context.counting.is_index(index, head.start):
            return True
        if isinstance(head, Call) and index.name.isupper() and symbol.name in ("F", "f"):
            return False  # the X of F_X says whose law it is
        if isinstance(head, Call):
            return index in written or index.name in meanings.reach(body) - {
                s.name for s in written
            }
        indexes = any(
            index in subscripts_of(node)
            and not (
                isinstance(node, Symbol)
                and any(index.name in m.pattern for m in meanings.values(node))
            )
            for node in body.walk()
        )
        # Beside Z_c = X - cY, a Z_b that has no formula of its own is that at c = b.
        replaced = index in free_values(body) and symbol.name in context.counting.substituted
        return replaced or (index in written and not meanings.values(index) and indexes)

    return as_pattern(symbol, [takes_value(unwrapped(index)) for index in symbol.indices])


def as_pattern(symbol: Symbol, values: list[bool]) -> Pattern:
    """`values` says which of its subscripts could take a value."""
    if len(values) > 2 and all(map(is_plain, symbol.indices)) and not all(values):
        values = [False] * len(values)  # a word, as in x_{min}
    return tuple(
        None if value else latex(i) for value, i in zip(values, symbol.indices, strict=True)
    )


def literals_of(head: Call, body: Node, meanings: Meanings) -> tuple[Node, ...]:
    """The parameters that are part of the name, as X^2 is of E[X^2]."""
    repeats = len(set(head.arguments)) < len(head.arguments)
    if repeats or (as_moment(head) and (body in head.arguments or is_constant(body))):
        return head.arguments  # d(x, x) = 0 and E(c) = c say nothing of other arguments
    reached = {symbol.name for symbol in free_values(body)} if head.square else meanings.reach(body)
    return tuple(
        parameter
        for parameter in head.arguments
        if (head.square or latex(parameter)[0].isupper() or _is_one_point(parameter))
        and not any(s.name in reached or _has_a_kind(s, meanings) for s in free_symbols(parameter))
    )


def _is_one_point(parameter: Node) -> bool:
    """The x_0 of f(x_0) = y_0."""
    return isinstance(parameter, Symbol) and ZERO in parameter.indices


def _has_a_kind(symbol: Symbol, meanings: Meanings) -> bool:
    return any(isinstance(m, Definition) or m.has_shape for m in meanings.values(symbol))


def leads_back(definition: Definition, meanings: Meanings) -> bool:
    """Whether the definition would make a cycle. `meanings` already hold it."""
    waiting, seen = [(definition, frozenset[str]())], set()
    while waiting:
        current, hidden = waiting.pop()
        calls = {id(call.function): call for call in current.body.find(Call)}
        for symbol in free_values(current.body, hidden):
            call = calls.get(id(symbol))
            found = overload(meanings, call) if call else meanings.meaning(symbol)
            # In L = \sum_i L_i, the L_i may yet be defined. Nor is the x_0 of x(t) a call.
            part = len(symbol.indices) > len(definition.pattern) and not (definition.head and call)
            if found is definition and not (part and not meanings.declared(definition.symbol)):
                return True
            if isinstance(found, Definition) and found not in seen:
                seen.add(found)
                pairs = zip(found.parameters, call.arguments, strict=False) if call else ()
                waiting.append((found, frozenset(name_of(p) for p, a in pairs if p != a)))
    return False


def without_circles(meanings: Meanings, sides: Sequence[Node]) -> Meanings:
    """After y = f(x), an x = g(y) is the same equation solved. The first of them stays."""
    reached = meanings.reached(*sides)
    definitions = sorted((m for m in reached if isinstance(m, Definition)), key=lambda d: -d.at)
    for definition in definitions if len(definitions) <= _MOST_IN_A_CIRCLE else ():
        earlier = any(other.at < definition.at for other in definitions)
        if earlier and leads_back(definition, meanings) and not circle_of(definition, meanings):
            meanings = meanings.changed([], [definition])
    return meanings
