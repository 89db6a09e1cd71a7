"""The few states of a random variable, each with a value and a width."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

from verify.context.chance.facts import HasMoment
from verify.context.facts import Variable
from verify.context.setting import Kind, states_of
from verify.context.sizes import ONE, Range, Shape, Size
from verify.context.spaces import ANYTHING, NUMBER, Space
from verify.problems import Misfit
from verify.syntax.tree import Moment, Symbol
from verify.terms import algebra, names
from verify.terms.builder import Builder
from verify.terms.graph import Graph, Term
from verify.terms.operations import Across, Entry, Input, Named, Op, Weights

TABLE, WIDTHS = "table", "widths"  # roles of weights that must be positive
_MOST_STATES = 4


def weights(builder: Builder, name: str, role: str, *shape: Size) -> Term:
    """Random numbers that belong to no variable of the note."""
    key = ("weights", name, role, shape)
    if key not in builder.written_out:
        taken = sum(other[:3] == key[:3] for other in builder.written_out)
        owner = Variable(symbol=Symbol(name + "'" * taken), pattern=(), space=ANYTHING)
        builder.written_out[key] = builder.graph.make(Weights(owner, role), shape=shape)
    return builder.written_out[key]


def states(builder: Builder, space: str) -> Range:
    setting = builder.setting
    listed = setting.summed_range(setting.listed[space]) if space in setting.listed else None
    span = setting.values(space) or listed or Range(ONE, states_of(space))
    count = max(map(len, setting.roles.values()), default=1)
    sequences = sum(name in setting.usage.families for name in setting.spellings)
    most = max(_MOST_STATES - sequences - (count > 2) - (count > 3), 2)
    for name in span.last.names:
        builder.most[name] = most
        builder.indexing.least[name] = max(builder.indexing.least.get(name, 2), 2)
    if setting.kind(space) is Kind.ATOMIC and setting.chance.stated(HasMoment, space):
        for axis in shape_of(builder, space):  # a covariance needs more atoms than dimensions
            builder.most |= dict.fromkeys((*axis.names, *span.last.names), 2)
            span = Range(ONE, span.last + axis - 1)
    return span


def shape_of(builder: Builder, space: str) -> Shape:
    declared = builder.setting.declared(space)
    return declared.space.shape or () if declared and not declared.space.is_function else ()


def members_of(builder: Builder, space: str) -> Range:
    if not (span := builder.setting.usage.families.get(space)):
        raise Misfit(f"{space} stands for one value here, and for several elsewhere")
    alone = sum(name in builder.setting.usage.families for name in builder.setting.spellings) == 1
    builder.most |= dict.fromkeys(span.last.names, 3 + (alone and span.first == ONE))
    return span


def entry(graph: Graph, array: Term, index: Term, first: int | None = None) -> Term:
    """With no check of the range: an index outside it is held at the end."""
    if not array.shape:
        raise Misfit("a single value stands where its law takes a whole family")
    start = (*array.starts, 1)[0] if first is None else first
    return graph.make(
        Entry(0, start),
        array,
        index,
        shape=array.shape[1:],
        range=array.range,
        starts=array.starts[1:],
    )


def state_of(graph: Graph, value: Term) -> Term | None:
    if value.range:
        return value
    if value.op is Op.OUTCOME:
        return value.args[1]
    inner = isinstance(value.op, Named | Entry) or value.op is Op.SAME
    if not inner or not (found := state_of(graph, value.args[0])):
        return None
    if isinstance(value.op, Entry):
        return entry(graph, found, value.args[1], value.op.first) if found.shape else None
    return found


def each_member(builder: Builder, array: Term, function: Callable[[Term, Term], Term]) -> Term:
    """`function` takes the index of a member, and that member."""
    first = (*array.starts, 1)[0]
    index = builder.graph.bound("member", range=Range(Size(first), array.shape[0] + (first - 1)))
    return names.stack(builder, index, function(index, entry(builder.graph, array, index)))


def _atoms(builder: Builder, space: str) -> Term:
    key, declared = ("atoms", space), builder.setting.declared(space)
    facts = builder.setting.chance.stated(HasMoment, space)
    if len({fact.moment is Moment.MEAN for fact in facts}) == 2 and not shape_of(builder, space):
        return _spaced_out(builder, space)
    if key not in builder.written_out:
        if not declared or declared.space.is_function:
            declared = Variable(symbol=Symbol(space), pattern=(), space=NUMBER)
        shape = (states(builder, space).count, *shape_of(builder, space))
        builder.written_out[key] = builder.graph.make(
            Input(declared), shape=shape, range=declared.space.values
        )
    return builder.written_out[key]


def _spaced_out(builder: Builder, space: str) -> Term:
    """Atoms that never meet, and so can be scaled to any variance."""
    graph, span = builder.graph, states(builder, space)
    state = graph.bound("state", range=span)
    nudge = entry(graph, weights(builder, space, "gaps", span.count), state)
    atom = graph.make(Op.ADD, graph.make(Op.MULTIPLY, graph.whole(5), state), nudge)
    return builder.written_out.setdefault(("atoms", space), names.stack(builder, state, atom))


def value_in(builder: Builder, space: str, state: Term) -> Term:
    """The value of a state, or of each of an array of them."""
    if builder.setting.kind(space) is not Kind.ATOMIC:
        return state
    if state.shape:
        value = each_member(builder, state, lambda _, member: value_in(builder, space, member))
    else:
        value = entry(builder.graph, _atoms(builder, space), state)
    return with_state(builder.graph, value, state)


def with_state(graph: Graph, value: Term, state: Term) -> Term:
    return graph.make(Op.OUTCOME, value, state, shape=value.shape, starts=state.starts)


def width(builder: Builder, space: str, state: Term) -> Term | None:
    if not builder.setting.has_widths(space):
        return None
    return entry(
        builder.graph, weights(builder, space, WIDTHS, states(builder, space).count), state
    )


def free_states(builder: Builder, space: str, variable: Variable) -> Term:
    """Those of a symbol that nothing sums over. A claim must hold whichever they are."""
    usage, name = builder.setting.usage, variable.label
    if space in usage.families and not usage.member_named(variable.name) and not name.endswith("'"):
        name = space  # X or a bold x, for all of the x_i
    if (key := ("states", name)) not in builder.written_out:
        span = states(builder, space)
        label = name if builder.setting.kind(space) is Kind.COUNTED else f"state of {name}"
        own = Variable(symbol=Symbol(label), pattern=(), space=Space((), values=span))
        builder.written_out[key] = builder.graph.make(
            Input(own),
            shape=tuple(members.count for members in variable.ranges),
            range=span,
            starts=tuple(members.first.constant for members in variable.ranges),
        )
    return builder.written_out[key]


def new_states(builder: Builder, space: str, of_a_family: bool) -> Term:
    span = members_of(builder, space) if of_a_family else None
    shape, starts = ((span.count,), (span.first.constant,)) if span else ((), ())
    return builder.graph.bound(space, shape, states(builder, space), starts)


def product_over(builder: Builder, span: Range, function: Callable[[Term], Term]) -> Term:
    index = builder.graph.bound("member", range=span)
    return builder.graph.make(Across("prod"), index, function(index))


def times(graph: Graph, *factors: Term | None) -> Term:
    given = [factor for factor in factors if factor and factor is not graph.whole(1)]
    return reduce(lambda a, b: algebra.multiply(graph, a, b), given) if given else graph.whole(1)
