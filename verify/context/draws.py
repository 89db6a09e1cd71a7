"""What an expectation or a divergence averages over, and by which density."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeGuard

from verify.context.chance.notation import density_at, lag_of, named_law, stem_of
from verify.context.facts import Definition, Meaning, Variable
from verify.context.meanings import Meanings
from verify.context.overloads import is_density, overload
from verify.context.randomness.variables import variables_under
from verify.conventions.letters import Custom, is_a
from verify.conventions.phrases import Trait
from verify.problems import Misfit
from verify.syntax.tree import Call, Dots, Expectation, Node, Relation, Symbol
from verify.syntax.trees import is_relation, members, name_of, random_arguments, subscripts_of

UNNAMED = Symbol("the variable")


def formula_of(meanings: Meanings, call: Call) -> Call | None:
    """The call, if the note has a formula for it. A step of a chain needs no earlier states."""
    if overload(meanings, call):
        return call
    targets = random_arguments(call)
    if len(targets) != 1 or len(call.arguments) < 3 or not (own := lag_of(targets[0])):
        return None
    lags = [lag_of(given) for given in call.arguments[1:]]
    if (
        all(lag and (not lag[0] or lag[1] < own[1]) for lag in lags)
        and (own[0], own[1] - 1) in lags
    ):
        last = call.arguments[1 + lags.index((own[0], own[1] - 1))]
        step = replace(call, arguments=(targets[0], last), separators="|")
        return step if overload(meanings, step) else None
    return None


def is_abstract(node: Node, meanings: Meanings) -> TypeGuard[Call]:
    """Whether it calls a law that has no formula."""
    return meanings.chance.usage.is_law(node) and not formula_of(meanings, node)


def density_of(
    meanings: Meanings, law: Node, symbols: Sequence[Node], body: Node | None = None
) -> tuple[list[Node], Call] | None:
    """The variables and the density of a law: named, called, or only a letter."""
    usage = meanings.chance.usage
    if named := named_law(law, after_sim=bool(symbols)):
        point = symbols[0] if symbols else named.point or UNNAMED
        return [point], density_at(named, point, law)
    if usage.is_law(law):
        own = list(random_arguments(law))
        if symbols and len(own) == 1 and stem_of(own[0]) not in map(stem_of, symbols):
            if not isinstance(own[0], Dots):  # a \sim \pi(s)
                return list(symbols), called(law.function, symbols, law.arguments, law)
        elif not isinstance(own[0], Dots) and not symbols:
            return own, law
        chosen = list(symbols) or _usual_targets(meanings, law, body) or [UNNAMED]
        rest = law.separators[len(own) - 1 :]
        arguments = (*chosen, *law.arguments[len(own) :])
        return chosen, replace(law, arguments=arguments, separators="," * (len(chosen) - 1) + rest)
    if not isinstance(law, Symbol):
        return None
    if not _is_a_law(meanings, law, symbols):
        heads = [
            m.head for m in meanings.functions(law.name) if m.head and m in meanings.values(law)
        ]
        if len(heads) != 1 or len(symbols) > len(random_arguments(heads[0])):
            return None
        chosen = list(symbols or random_arguments(heads[0]))
        return chosen, replace(
            heads[0], function=law, arguments=(*chosen, *heads[0].arguments[len(chosen) :])
        )
    if symbols and (trajectory := trajectory_of(meanings, symbols[0])):
        return [symbols[0]], trajectory
    model = _usual_call(meanings, law, symbols, body)
    if model is None:
        chosen = list(symbols) or _usual_targets(meanings, law, body) or [UNNAMED]
        return chosen, called(law, chosen, (), law)
    chosen = list(symbols or random_arguments(model))
    head = law if law.indices else replace(model.function, start=law.start, end=law.end)
    return chosen, replace(
        model, function=head, arguments=(*chosen, *model.arguments[len(chosen) :])
    ).at(law)


def called(head: Symbol, targets: Sequence[Node], given: Sequence[Node], place: Node) -> Call:
    separators = "," * (len(targets) - 1) + ("|" + "," * (len(given) - 1) if given else "")
    return Call(head, (*targets, *given), separators).at(place)


def _is_a_law(meanings: Meanings, law: Symbol, symbols: Sequence[Node]) -> bool:
    """A vector of probabilities is none. After \\sim, a name with no meaning is one."""
    found = meanings.meaning(law)
    if (isinstance(found, Definition) and not found.head) or (
        found and found.pattern[:1] == (None,) and not meanings.vocabulary.is_function(law)
    ):
        return False
    if meanings.chance.usage.is_name(law.name):
        return not (isinstance(found, Variable) and found.rank)
    return bool(symbols) and not (isinstance(found, Definition) or (found and found.has_shape))


def trajectory_of(meanings: Meanings, symbol: Node) -> Call | None:
    if not is_a(name_of(symbol), Custom.TRAJECTORY):
        return None
    laws = (m for name in sorted(meanings.chance.usage.names) for m in meanings.functions(name))
    return next((m.head for m in laws if m.head and m.parameters[:1] == (symbol,)), None)


def _usual_call(
    meanings: Meanings, law: Symbol, symbols: Sequence[Node], body: Node | None
) -> Call | None:
    """How the note writes the density that a bare letter stands for."""
    usage = meanings.chance.usage
    label = usage.asked(Call(law, (UNNAMED,))).law
    calls = [
        call
        for call in usage.calls
        if usage.asked(replace(call, arguments=(UNNAMED,), separators="")).law == label
        and all(isinstance(a, Symbol) for a in random_arguments(call))
    ]
    if symbols:
        wanted = list(map(usage.role_of, symbols))
        calls = [c for c in calls if list(map(usage.role_of, random_arguments(c))) == wanted] or [
            c for c in calls if len(random_arguments(c)) == len(symbols) and overload(meanings, c)
        ]
    used = {stem_of(Symbol(name)) for name in meanings.reach(body)} if body else set()

    def misfit(call: Call) -> tuple[int, ...]:
        targets = set(map(stem_of, random_arguments(call)))
        return (
            -len(targets & used),
            len(usage.asked(call).givens),
            len(targets),
            call.function != law,
        )

    return min(calls, key=misfit, default=None)


def _usual_targets(meanings: Meanings, law: Node, body: Node | None) -> list[Node]:
    head = law.function if isinstance(law, Call) else law
    model = _usual_call(meanings, head, (), body) if isinstance(head, Symbol) else None
    if model and isinstance(law, Call):
        alike = (c for c in meanings.chance.usage.calls if c.function.name == law.function.name)
        same = (
            c
            for c in alike
            if c.separators == law.separators and not isinstance(c.arguments[0], Dots)
        )
        model = next(same, model)
    return list(random_arguments(model)) if model else random_in(meanings, body) if body else []


def random_in(meanings: Meanings, node: Node) -> list[Node]:
    """The random variables that a tree depends on, through definitions too."""

    def body_of(name: Node) -> Node | None:
        found: Meaning | None = overload(meanings, name) if isinstance(name, Call) else None
        found = found or (meanings.meaning(name) if isinstance(name, Symbol) else None)
        return found.body if isinstance(found, Definition) else None

    vectors = meanings.chance.usage.vectors
    found = (
        vectors.get(stem_of(n), n) if subscripts_of(n) else n
        for n in variables_under(node, body_of)
    )
    return list(filter(meanings.chance.is_random, dict.fromkeys(found)))


def draws_of(meanings: Meanings, node: Expectation) -> list[tuple[list[Node], Node]]:
    """Each law in the subscript with the variables that are drawn from it. None, if it is bare."""
    found: list[tuple[list[Node], Node]] = []
    listed: list[Node] = []
    for law in node.laws:
        if is_relation(law, r"\sim"):
            found.append(([*listed, *members(law.operands[0])], law.operands[1]))
            listed = []
        elif isinstance(law, Relation):
            raise Misfit(r"the subscript of an expectation must give a law, as in x \sim p")
        else:
            listed.append(law)
    return found + [([], law) for law in listed if not names_a_variable(meanings, law)]


def names_a_variable(meanings: Meanings, law: Node) -> bool:
    """Whether a subscript is the X of E_X or the θ of E_θ, and no law."""
    if not isinstance(law, Symbol) or meanings.chance.usage.is_name(law.name):
        return False
    found = meanings.meaning(law)
    weights = (
        isinstance(found, Definition)
        or is_density(law.name)
        or meanings.vocabulary.is_function(law)
    )
    return not weights and not (
        isinstance(found, Variable) and Trait.SUMS_TO_ONE in found.space.traits
    )


def sides_of_divergence(meanings: Meanings, node: Call) -> tuple[list[Node], Call, Node] | None:
    if len(node.arguments) != 2:
        return None
    one, other = node.arguments
    first = density_of(meanings, one, [])
    if first and first[0] == [UNNAMED] and (theirs := density_of(meanings, other, [])):
        first = density_of(meanings, one, theirs[0])
    if first and not isinstance(other, Symbol | Call):  # a mixture, such as (p + q) / 2
        symbols, usage = first[0], meanings.chance.usage

        def at_the_point(part: Node) -> Node | None:
            found = density_of(meanings, part, symbols) if usage.is_name(name_of(part)) else None
            return found[1] if found else part if isinstance(part, Call) else None

        return symbols, first[1], other.rewritten(at_the_point)
    second = first and density_of(meanings, other, first[0])
    return (first[0], first[1], second[1]) if first and second else None
