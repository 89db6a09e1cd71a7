"""A recurrence as one term, in which a derivative can vary any member of any family."""

from __future__ import annotations

from collections.abc import Sequence

from verify.context.facts import Definition, Open, Variable
from verify.context.recurrences import carried, circle_of, first_member, member
from verify.context.sizes import Range, Shape, Size
from verify.context.spaces import Space
from verify.problems import Misfit, Unreadable
from verify.syntax.printing import latex
from verify.syntax.tree import Number, Symbol
from verify.syntax.trees import free_values
from verify.terms import algebra, names
from verify.terms.builder import Bindings, Builder
from verify.terms.graph import Lie, Term
from verify.terms.operations import Input, Member, Named, Op, Recurrence

_Form = tuple[int, Lie]  # the rank of a member, and how it lies
_FORMS: tuple[_Form, ...] = ((0, "column"), (1, "column"), (1, "row"), (2, "column"))


def family(builder: Builder, definition: Definition, bindings: Bindings) -> Term | None:
    if definition in builder.unrolling:
        return builder.unrolling[definition]
    if not (circle := circle_of(definition, builder.meanings)):
        return None
    letters = {slot.name for own in circle for slot in own.slots}
    outer = {name: term for name, term in bindings.items() if name not in letters}
    key = ("recurrence", *names.circumstances(builder, circle[0], outer))
    if (key, definition) not in builder.written_out:
        families = _Unrolling(builder, circle, outer).families()
        builder.written_out |= {(key, d): term for d, term in zip(circle, families, strict=True)}
    return builder.written_out[key, definition]


class _Unrolling:
    def __init__(self, builder: Builder, circle: Sequence[Definition], outer: Bindings) -> None:
        self._builder, self._graph, self._circle, self._outer = (
            builder,
            builder.graph,
            circle,
            outer,
        )
        self._carried = carried(circle, builder.meanings)
        firsts = {d: first_member(d, builder.meanings) for d in circle if d in self._carried}
        self._first = max(number for number, _ in firsts.values())
        self._given = {d: builder.term(name, outer) for d, (_, name) in firsts.items() if name}
        space = names.declared_space(builder, circle[0].slots[0])
        if not space or not space.values:
            raise Misfit(rf"cannot tell the steps of {latex(circle[0].symbol)}. Give their range")
        if not any(name for _, name in firsts.values()):
            self._first = max(space.values.first.constant - 1, 0)
        self._steps = Range(Size(self._first + 1), space.values.last)
        self._step = self._graph.bound(circle[0].slots[0].name, range=self._steps)

    def families(self) -> list[Term]:
        graph = self._graph
        so_far, following = self._members(self._likeliest_form())
        firsts = [
            self._first_value(d, term) for d, term in zip(self._circle, following, strict=True)
        ]
        nudges = [
            graph.named(Named(f"a change of {d.label}"), graph.like(term, Op.FILL, graph.whole(0)))
            for d, term in zip(self._circle, so_far, strict=True)
        ]
        whole = graph.make(
            Recurrence(len(so_far)), self._step, *so_far, *following, *firsts, *nudges
        )
        return [
            graph.named(
                Named(d.label, d),
                graph.make(Member(i), whole, shape=term.shape, starts=term.starts),
            )
            for i, (d, term) in enumerate(zip(self._circle, so_far, strict=True))
        ]

    def _likeliest_form(self) -> _Form:
        """Of the members whose shape no first value gives. The least odd use decides."""
        graph, costs, problems = self._graph, dict[_Form, int](), list[Unreadable | Misfit]()
        if all(d in self._given and not self._given[d].whole for d in self._carried):
            return _FORMS[0]
        for form in _FORMS:
            solved, oddities = dict(graph.sizes.solved), graph.oddities
            try:
                self._members(form)
                costs[form] = graph.oddities - oddities
            except (Unreadable, Misfit) as problem:
                problems.append(problem)
            graph.sizes.solved, graph.oddities = solved, oddities
        if not costs:
            raise problems[1]
        return min(costs, key=costs.__getitem__)

    def _members(self, form: _Form) -> tuple[list[Term], list[Term]]:
        """For each family, the array of its members so far, and the formula for the next."""
        builder, graph, following = self._builder, self._graph, []
        try:
            models = {d: self._model(d, form) for d in self._circle if d in self._carried}
            for definition, model in models.items():
                self._open(definition, model)
            for definition in self._circle:
                following.append(self._next(definition))
                if definition not in models:
                    self._open(definition, following[-1])
                elif not algebra.same_shape(graph, models[definition], following[-1]):
                    raise Misfit(
                        f"{latex(definition.symbol)} is {graph.describe(following[-1])}, but the "
                        f"member before it is {graph.describe(models[definition])}"
                    )
            return [builder.unrolling[definition] for definition in self._circle], following
        finally:
            for definition in self._circle:
                builder.unrolling.pop(definition, None)

    def _model(self, definition: Definition, form: _Form) -> Term:
        given = self._given.get(definition)
        if given and not given.whole:
            return given
        rank = max(form[0], len(definition.slots) - 1)
        shape = tuple(Size.unknown() for _ in range(rank))
        return self._graph.make(Op.FILL, self._graph.whole(0), shape=shape, lie=form[1])

    def _open(self, definition: Definition, model: Term) -> None:
        first = self._first if definition in self._carried else self._first + 1
        shape: Shape = (self._steps.last - first + 1, *model.shape)
        so_far = self._graph.bound(definition.label, shape, starts=(first,))
        self._builder.unrolling[definition] = so_far
        self._builder.rows.discard(definition)
        if model.lie == "row":
            self._builder.rows.add(definition)

    def _next(self, definition: Definition) -> Term:
        builder, (step, *others) = self._builder, definition.slots
        entries = [builder.indexing.new_index(slot.name, _values(builder, slot)) for slot in others]
        values = {step.name: self._step} | {entry.label: entry for entry in entries}
        builder.used.add(definition)
        term = builder.term(definition.body, names.rebound(self._outer, values))
        for entry in reversed(entries):
            term = names.stack(builder, entry, term)
        return term

    def _first_value(self, definition: Definition, model: Term) -> Term:
        graph, given = self._graph, self._given.get(definition)
        if given and not given.whole:
            return given
        if given or definition not in self._carried:
            return graph.like(model, Op.FILL, given or graph.whole(0))
        others = (self._builder.meanings.meaning(s) for s in free_values(definition.body))
        if len(self._carried) == len(self._circle) and definition not in others:
            raise Misfit(f"cannot tell at which step {latex(definition.symbol)} starts")
        symbol = member(definition, Number(str(self._first)))
        pattern, space = tuple(map(latex, symbol.indices)), Space(model.shape)
        unknown = Variable(symbol=symbol, pattern=pattern, space=space, open=Open.VALUE)
        return graph.make(Input(unknown), shape=model.shape)


def _values(builder: Builder, letter: Symbol) -> Range | None:
    space = names.declared_space(builder, letter)
    return space.values if space else None
