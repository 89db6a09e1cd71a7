"""Marginals, conditionals and means, as sums over one joint law."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from verify.context.chance.facts import HasMoment, Independent
from verify.context.chance.notation import SURE_EVENT, complement_of, stem_of
from verify.context.chance.usage import Argument, Asked
from verify.context.facts import Definition
from verify.context.network import Factor, network_of
from verify.context.questions import space_of
from verify.context.setting import Kind
from verify.context.sizes import Range, Size
from verify.context.spaces import NUMBER, Space
from verify.context.stating import has_chance_through
from verify.problems import Misfit
from verify.syntax.printing import latex
from verify.syntax.tree import AllOf, AnyOf, Apply, Dots, Node, Number, Product, Relation, Symbol
from verify.syntax.trees import equation, is_plain, name_of, subscripts_of
from verify.terms import algebra, integrals, names
from verify.terms.builder import Bindings, Builder
from verify.terms.chance import named, outcomes
from verify.terms.chance.factors import Values, conditional, state_in
from verify.terms.chance.moving import with_moments
from verify.terms.graph import Term
from verify.terms.operations import Across, Compare, Op

Body = Callable[[Bindings], Term]


class JointLaw:
    """A law at one value of its parameters."""

    def __init__(
        self, builder: Builder, law: str, parameters: Mapping[str, Node], bindings: Bindings
    ) -> None:
        self._builder, self._graph, self._setting = builder, builder.graph, builder.setting
        self._law, self._written, self._bindings = law, parameters, bindings
        self.factors, self._raw = network_of(builder.setting, law), False

    def moved(self, role: str, values: Values) -> Term:
        """The role's value, with its atoms shifted and scaled to the moments that are stated."""
        builder, setting = self._builder, self._setting
        if role not in values:
            raise Misfit(f"a stated chance speaks of {role}, which has no value here")
        facts = setting.chance.stated(HasMoment, role)
        facts = [f for f in facts if not has_chance_through(setting.meanings, f.value)]
        if not facts or setting.kind(role) is Kind.NAMED:
            return values[role]
        if setting.kind(role) is not Kind.ATOMIC:
            raise Misfit(f"the stated moments of {role} cannot be imposed here")
        roles = {setting.usage.role_of(g) for fact in facts for g in fact.given} & values.keys()
        givens = tuple(Argument(name := Symbol(f"given {r}"), name, r) for r in sorted(roles))
        raw = JointLaw(
            builder,
            self._law,
            self._written,
            {**self._bindings, **{latex(m.name): values[m.role] for m in givens}},
        )
        raw._raw, atom = True, Symbol("atom")
        asked = Asked(self._law, (Argument(atom, atom, role),), givens, {})
        state = state_in(builder, values[role], role)

        def of_member(t: Term | None, value: Term) -> Term:
            def mean(function: Callable[[Term], Term]) -> Term:
                return raw.mean(
                    asked,
                    lambda b: function(
                        outcomes.entry(self._graph, b["atom"], t) if t else b["atom"]
                    ),
                )

            return with_moments(builder, facts, value, mean, t, self._bindings)

        whole = (
            outcomes.each_member(builder, values[role], of_member)
            if state.shape
            else of_member(None, values[role])
        )
        return outcomes.with_state(self._graph, whole, state)

    def density(self, asked: Asked) -> Term:
        """Of its targets and tests, given the rest."""
        if any(target.role not in self.factors for target in asked.targets):
            raise Misfit("this law is not one of those that the link is about")  # in a condition
        if stated := self._stated_density(asked):
            return stated
        found = self._ratio(
            asked, asked.targets, lambda bindings: self._passes(asked.tests, bindings)
        )
        return self._per_volume(found, asked.targets)

    def mean(self, asked: Asked, body: Body) -> Term:
        """Over its targets."""
        fixed = self._fixed_by(asked)
        free = [m for m in asked.targets if m.role not in fixed]
        settings = {latex(m.name): self._value(m) for m in asked.givens if m.role in fixed}
        if not free:
            return body(names.rebound(self._bindings, settings))
        return self._ratio(
            asked, (), lambda bindings: body(names.rebound(bindings, settings)), free
        )

    def _fixed_by(self, asked: Asked) -> set[str]:
        """The roles that its conditions give one value."""
        self._ancestors(member.role for member in asked.givens)  # which refuses a stranger
        return {m.role for m in asked.givens if not self.factors[m.role].is_sequence}

    def table(self) -> Term | None:
        """The mass of each combination of states, if no variable is a sequence or has a density."""
        builder, kinds = self._builder, map(self._setting.kind, self.factors)
        if {*kinds} - {Kind.ATOMIC, Kind.COUNTED} or any(
            f.is_sequence for f in self.factors.values()
        ):
            return None
        states = {
            role: outcomes.new_states(builder, space_of(role), False) for role in self.factors
        }
        values = {r: outcomes.value_in(builder, space_of(r), state) for r, state in states.items()}
        found = outcomes.times(self._graph, *(self._factor(role, values) for role in self.factors))
        for state in reversed(states.values()):
            found = names.stack(builder, state, found)
        return found if states else None

    def _ratio(
        self, asked: Asked, targets: Sequence[Argument], body: Body, free: Sequence[Argument] = ()
    ) -> Term:
        tested = [m for test in asked.tests for m in self._setting.tested(test)]
        conditions = [m for test in asked.given_tests for m in self._setting.tested(test)]
        given = self._fixed_by(asked)
        # The factor of a condition cancels, if it rests on conditions alone.
        known = {role for role in given if self._ancestors([role]) <= given}

        def weighted(bindings: Bindings) -> Term:
            return outcomes.times(
                self._graph, self._passes(asked.given_tests, bindings), body(bindings)
            )

        top = self._mass([*targets, *asked.givens], [*free, *tested, *conditions], known, weighted)
        if known >= {m.role for m in asked.givens} and not conditions:
            return top
        bottom = self._mass(
            asked.givens, conditions, known, partial(self._passes, asked.given_tests)
        )
        if not bottom.unbound:
            self._builder.required.append(
                (bottom, self._graph.make(Compare("<"), self._graph.whole(0), bottom))
            )
        return self._graph.like(top, Op.DIVIDE, top, bottom)

    def _ancestors(self, roles: Iterable[str]) -> set[str]:
        found, waiting = set[str](), list(roles)
        while waiting:
            if (role := waiting.pop()) not in found:
                if role not in self.factors:
                    raise Misfit(f"{role} is not among the variables of this law")
                found.add(role)
                factor = self.factors[role]
                waiting += [parent.role for parent in factor.parents]
                waiting += [
                    r
                    for r, f in self.factors.items()
                    if factor.formula and f.formula == factor.formula
                ]
        return found

    def _value(self, member: Argument) -> Term:
        """Of a member of a sequence: its whole family, if it is written as one."""
        value = member.value
        if (
            self.factors[member.role].is_sequence
            and stem_of(value) == stem_of(member.name)
            and isinstance(value, Symbol)
            and not value.name.endswith("'")
            and (self._setting.usage.is_many(member.name) and value.indices)
        ):
            value = replace(value, indices=())
        if self._setting.kind(member.role) is Kind.COUNTED:
            return names.index(self._builder, value, self._bindings)
        return self._builder.term(value, self._bindings)

    def _mass(
        self,
        fixed: Sequence[Argument],
        free: Sequence[Argument],
        known: Collection[str],
        body: Body,
    ) -> Term:
        """The sum of body times law, over all that is not fixed. `known` factors are left out."""
        builder, graph = self._builder, self._graph
        closure = self._ancestors(m.role for m in (*fixed, *free))
        roles = [role for role in self.factors if role in closure]
        values = {m.role: self._value(m) for m in fixed if self._is_whole(m)}
        parts = [m for m in fixed if m.role not in values]
        summed = [
            r
            for r in roles
            if r not in values and self._setting.kind(r) in (Kind.ATOMIC, Kind.COUNTED)
        ]
        variables = {
            r: outcomes.new_states(builder, space_of(r), self.factors[r].is_sequence)
            for r in summed
        }
        values |= {
            r: outcomes.value_in(builder, space_of(r), state) for r, state in variables.items()
        }
        self._require_independence([r for r in roles if r not in values])

        def inside(rest: Sequence[str], values: Values) -> Term:
            if rest:
                return self._integral(rest[0], values, lambda more: inside(rest[1:], more))
            weighing = [
                r
                for r in roles
                if r not in known and (r in summed or any(m.role == r for m in fixed))
            ]
            factors = [self._factor(role, values) for role in weighing]
            matches = [self._matches(member, values[member.role]) for member in parts]
            return outcomes.times(graph, *factors, *matches, body(self._spelled(free, values)))

        result = inside([role for role in roles if role not in values], values)
        for variable in reversed(variables.values()):
            result = graph.like(result, Across("sum"), variable, result)
        return result

    def _is_whole(self, member: Argument) -> bool:
        return not self.factors[member.role].is_sequence or not subscripts_of(member.name)

    def _require_independence(self, roles: Sequence[str]) -> None:
        """Two named laws say nothing of how their variables are tied."""
        chance = self._setting.chance
        loose = [
            r for r in roles if self._setting.kind(r) is Kind.NAMED and not self.factors[r].parents
        ]
        unsaid = [role for role in loose if not chance.stated(Independent, role)]
        several = len(loose) > 1 or any(self.factors[role].is_sequence for role in loose)
        if unsaid and several and not chance.usage.says("independen|\\biid\\b|独立"):
            if (
                chance.usage.says("correlat|jointly|covariance|dependent")
                or self._setting.asks_covariance
            ):
                raise Misfit(f"the note gives no joint law of {' and '.join(loose)}")
            sentence = (
                f"{' and '.join(loose)}: variables with laws of their own are read as independent"
            )
            self._builder.assumptions.setdefault(sentence, self._builder.sides[0].start)

    def _spelled(self, members: Iterable[Argument], values: Values) -> Bindings:
        bound = {}
        for member in members:
            value = values[member.role] if self._raw else self.moved(member.role, values)
            is_family = self.factors[member.role].is_sequence
            bound[name_of(member.name) if is_family else latex(member.name)] = value
        return names.rebound(self._bindings, bound)

    def _passes(self, tests: Sequence[Node], bindings: Bindings) -> Term:
        return outcomes.times(
            self._graph, *(indicator(self._builder, test, bindings) for test in tests)
        )

    def _matches(self, member: Argument, family: Term) -> Term:
        """1 if the family has the states that one member or a span of it is given."""
        builder, graph, role = self._builder, self._graph, member.role
        if self._setting.kind(role) not in (Kind.ATOMIC, Kind.COUNTED):
            raise Misfit(
                f"the law of {latex(member.name)} alone cannot be worked out from its sequence"
            )
        own, wanted = state_in(builder, family, role), state_in(builder, self._value(member), role)
        span = outcomes.members_of(builder, space_of(role))
        ends = names.ends_of(builder, subscripts_of(member.name)[0], span, self._bindings)
        if ends[0] is ends[1]:
            builder.indexing.fit(ends[0], span, subscripts_of(member.name)[0])

        def agrees(t: Term) -> Term:
            other = outcomes.entry(graph, wanted, t) if wanted.shape else wanted
            same = graph.make(
                Op.INDICATOR, graph.make(Compare("="), outcomes.entry(graph, own, t), other)
            )
            return graph.make(Op.WHERE, names.is_between(graph, t, ends), same, graph.whole(1))

        return outcomes.product_over(builder, span, agrees)

    def _per_volume(self, mass: Term, targets: Sequence[Argument]) -> Term:
        for member in targets:
            if self._setting.has_widths(space_of(member.role)):
                state = state_in(self._builder, self._value(member), member.role)
                volume = volume_of(
                    self._builder, space_of(member.role), member.name, state, self._bindings
                )
                mass = self._graph.make(Op.DIVIDE, mass, volume)
        return mass

    def _parameters(self, factor: Factor) -> dict[str, Term]:
        nodes = {stem: self._written.get(stem, usual) for stem, usual in factor.parameters.items()}
        return {
            stem: names.index(self._builder, node, self._bindings)
            for stem, node in sorted(nodes.items())
        }

    def _factor(self, role: str, values: Values) -> Term | None:
        """A mass, for a variable with states, and else a density."""
        builder, factor = self._builder, self.factors[role]
        if factor.formula:
            return self._by_formula(factor, values)
        if self._setting.kind(role) is Kind.NAMED:
            return self._named_density(role, values[role], values)
        drawn = conditional(builder, self._law, factor, values, self._parameters(factor))
        for cell in () if factor.is_sequence else self._setting.cells(self._law, role):
            drawn = self._with_cell(drawn, cell, role, values)
        return drawn

    def _with_cell(self, drawn: Term, cell: Definition, role: str, values: Values) -> Term:
        """Of two states, one entry gives the other."""
        assert cell.head
        builder, graph, asked = self._builder, self._graph, self._setting.usage.asked(cell.head)
        tested = [m for test in asked.tests + asked.given_tests for m in self._setting.tested(test)]
        bindings = self._spelled([*asked.members, *tested], values)

        def holds(tests: Sequence[Node], members: Sequence[Argument]) -> Term:
            set_to = [equation(m.name, m.value) for m in members if isinstance(m.value, Number)]
            return graph.make(
                Compare(">"), self._passes([*tests, *set_to], bindings), graph.whole(0)
            )

        with names.expanding(builder, cell):
            value = builder.term(cell.body, bindings)
        is_binary = outcomes.states(builder, space_of(role)).count == Size(2)
        other = (
            algebra.add(graph, graph.whole(1), algebra.negate(graph, value)) if is_binary else drawn
        )
        own = graph.make(Op.WHERE, holds(asked.tests, asked.targets), value, other)
        return graph.make(Op.WHERE, holds(asked.given_tests, asked.givens), own, drawn)

    def _by_formula(self, factor: Factor, values: Values) -> Term | None:
        assert factor.formula
        asked = self._setting.usage.asked(factor.formula)
        if factor.role != next(
            role for role in reversed(self.factors) if role in asked.signature[0]
        ):
            return None  # the last of its variables carries the whole formula
        if any(self.factors[m.role].is_sequence for m in asked.members):
            raise Misfit(
                f"{latex(factor.formula)} has a formula, so its sequence cannot be summed out"
            )
        if missing := [member.role for member in asked.members if member.role not in values]:
            raise Misfit(f"{latex(factor.formula)} needs {missing[0]}, which has no value here")
        bound = {latex(m.value): values[m.role] for m in asked.members}
        for stem, own in asked.parameters.items():
            if self._written.get(stem, own) != own:
                bound[latex(own)] = self._builder.term(self._written[stem], self._bindings)
        density = self._builder.term(factor.formula, names.rebound(self._bindings, bound))
        states = (
            (space_of(m.role), outcomes.state_of(self._graph, values[m.role]))
            for m in asked.targets
        )
        widths = [outcomes.width(self._builder, space, state) for space, state in states if state]
        return outcomes.times(
            self._graph, algebra.require_number(self._graph, density, "a density"), *widths
        )

    def _given(self, role: str, values: Values, member: Term | None = None) -> named.Given:
        """The named law of a role, or of one member of its family."""
        setting = self._setting
        fact, law = setting.chance.drawn(role), setting.chance.named(role)
        if not (fact and law):
            raise Misfit(f"the note gives {role} no law of its own")
        parents = [m for m in setting.needed_by(self._law, role) if m.role in values]
        bindings = dict(self._spelled(parents, values))
        for stem, node in self._written.items():
            own = [
                s for p in law.parameters for s in p.find(Symbol) if latex(s) == stem != latex(node)
            ]
            bindings |= {stem: self._builder.term(node, self._bindings)} if own else {}
        letters = [i.name for v in fact.variables for i in subscripts_of(v) if is_plain(i)]
        return named.given(
            self._builder, law, {**bindings, **(dict.fromkeys(letters, member) if member else {})}
        )

    def _named_density(self, role: str, value: Term, values: Values) -> Term:
        builder = self._builder
        if not self.factors[role].is_sequence:
            return named.density(builder, self._given(role, values), value)
        return outcomes.product_over(
            builder,
            outcomes.members_of(builder, space_of(role)),
            lambda t: named.density(
                builder, self._given(role, values, t), outcomes.entry(self._graph, value, t)
            ),
        )

    def _stated_density(self, asked: Asked) -> Term | None:
        """That of one member of a family with a named law."""
        if len(asked.targets) != 1 or asked.tests or asked.given_tests:
            return None
        target = asked.targets[0]
        if (
            self._setting.kind(target.role) is not Kind.NAMED
            or not self.factors[target.role].is_sequence
        ):
            return None
        if self._setting.usage.is_many(target.name) or self._ancestors([target.role]) != {
            m.role for m in asked.members
        }:
            return None
        member = names.index(self._builder, subscripts_of(target.name)[0], self._bindings)
        return named.density(
            self._builder, self._given(target.role, {}, member), self._value(target)
        )

    def _integral(self, role: str, values: Values, body: Callable[[Values], Term]) -> Term:
        builder, graph, space = self._builder, self._graph, space_of(role)
        shape, is_family = outcomes.shape_of(builder, space), self.factors[role].is_sequence
        if self._setting.kind(role) is Kind.NAMED and not self.factors[role].formula:
            span = outcomes.members_of(builder, space) if is_family else None
            member = graph.bound("member", range=span) if span else None
            law = self._given(role, values, member)
            shape = named.shape_for(law, shape)
            if span and member:
                spread = [
                    graph.make(Op.FILL, p, shape=shape) if shape and not p.shape else p
                    for p in law.parameters
                ]
                law = law._replace(
                    parameters=tuple(
                        names.stack(builder, member, p) if member in p or p.shape else p
                        for p in spread
                    )
                )
            family = ((span.count, *shape), (span.first.constant,)) if span else (shape, ())
            variable = named.new_variable(builder, law, space, *family)
            more = {**values, role: variable}
            return named.average(
                builder, law, variable, body(more), self._named_density(role, variable, values)
            )
        declared = self._setting.declared(space)
        own = declared.space if declared else NUMBER
        variable = integrals.bound_variable(builder, Symbol(space), own)
        more = {**values, role: variable}
        return weighted_integral(
            builder, variable, own, self._factor(role, more) or graph.whole(1), body(more)
        )


def weighted_integral(
    builder: Builder, variable: Term, space: Space, weight: Term, body: Term
) -> Term:
    if (law := named.law_in(weight, variable)) and not law.law.is_discrete:
        return named.average(builder, law, variable, body, weight)
    return integrals.across(
        builder, variable, space, outcomes.times(builder.graph, weight, body), None
    )


def volume_of(builder: Builder, space: str, name: Node, state: Term, bindings: Bindings) -> Term:
    """The width of a state, or the product of those of a span of states."""
    graph, one = builder.graph, builder.graph.whole(1)
    if not state.shape:
        return outcomes.width(builder, space, state) or one
    span = outcomes.members_of(builder, space)
    ends = names.ends_of(builder, (*subscripts_of(name), Dots())[0], span, bindings)

    def of_member(t: Term) -> Term:
        own = outcomes.width(builder, space, outcomes.entry(graph, state, t)) or one
        return graph.make(Op.WHERE, names.is_between(graph, t, ends), own, one)

    return outcomes.product_over(builder, span, of_member)


def indicator(builder: Builder, event: Node, bindings: Bindings) -> Term:
    graph, one = builder.graph, builder.graph.whole(1)

    def unless(part: Term) -> Term:
        return graph.make(Op.ADD, one, graph.make(Op.NEGATE, part))

    if event == SURE_EVENT:
        return one
    if (other := complement_of(event)) is not None:
        return unless(indicator(builder, other, bindings))
    if isinstance(event, Relation | AllOf | AnyOf):
        return graph.make(Op.INDICATOR, builder.condition(event, bindings))
    if builder.setting.usage.is_class(event) and isinstance(event, Symbol):
        return indicator(builder, equation(replace(event, indices=()), event.indices[0]), bindings)
    if not isinstance(event, Apply | Product):
        if (value := builder.term(event, bindings)).range != Range(Size(0), Size(1)):
            raise Misfit(f"{latex(event)} stands for an event here, and for a number elsewhere")
        return value
    first, *rest = (indicator(builder, part, bindings) for part in event.children)
    match event:
        case Apply("cup"):
            return unless(graph.make(Op.MULTIPLY, unless(first), unless(rest[0])))
        case Apply("setminus"):
            return graph.make(Op.MULTIPLY, first, unless(rest[0]))
    return graph.make(Op.MULTIPLY, first, *rest)
