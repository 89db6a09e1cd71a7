"""The constants and functions that a note may use without defining them."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING

from verify.notation.meaning import algebra
from verify.notation.meaning.declarations import Space
from verify.notation.meaning.meanings import Variable
from verify.notation.meaning.sizes import Size
from verify.notation.meaning.terms import Graph, Term
from verify.notation.problems import Misfit
from verify.notation.syntax.lexicon import word_of
from verify.notation.syntax.tree import Node

if TYPE_CHECKING:
    from verify.notation.meaning.resolver import Resolver

COMPARISONS = frozenset({"=", "<", ">", r"\le", r"\ge", r"\ne"})
WAVES = 3  # in an arbitrary function

_IDENTITIES = ("I", r"\mathbf{I}", r"\mathbb{I}", r"\operatorname{Id}")
_ONES = (r"\mathbf{1}", r"\mathbb{1}", r"\vec{1}")
_NUMBERS = {"e": math.e, r"\pi": math.pi}


def could_be_index(name: str) -> bool:
    return bool(re.fullmatch(r"([a-z]|\\(ell|iota|tau|alpha|beta|mu|nu))'*", name))


def number(graph: Graph, node: Node) -> Term:
    if node.text == r"\infty":
        raise Misfit("infinity can stand only as the limit of an integral")
    if node.text.isdigit() and len(node.text) < 10:
        return graph.whole(int(node.text))
    return graph.make("number", data=float(node.text))


def is_constant(node: Node) -> bool:
    counts: dict[str, tuple[int, ...]] = {r"\delta": (2,), r"\mathbf{e}": (1,), r"\vec{0}": (0,)}
    counts |= dict.fromkeys(_IDENTITIES, (0, 1, 2)) | dict.fromkeys(_ONES, (0, 1))
    return len(node.children) in counts.get(node.text, (0,) * (node.text in _NUMBERS))


def constant(resolver: Resolver, node: Node, subscripts: Sequence[Term]) -> Term:
    graph = resolver.graph
    if node.text in _NUMBERS or node.text == r"\vec{0}":
        return (
            graph.make("number", data=_NUMBERS[node.text])
            if node.text in _NUMBERS
            else graph.whole(0)
        )
    if len(subscripts) == 2:
        resolver.indexing.compared(*subscripts)
        return graph.make("indicator", graph.make("compare", *subscripts, data="="))
    if node.text == r"\mathbf{e}":
        unit = graph.make("identity", shape=(Size.unknown(),) * 2)
        return resolver.indexing.entry(unit, [(subscripts[0], node[0])])
    if subscripts and subscripts[0].op != "whole":
        raise Misfit(f"the subscript of {node.text} must be a size")
    size = subscripts[0].data if subscripts else Size.unknown()
    if node.text in _IDENTITIES:
        return graph.make("identity", shape=(size, size))
    return graph.make("fill", graph.whole(1), shape=(size,), lie="column")


def _root(graph: Graph, x: Term, degree: Term) -> Term:
    exponent = algebra.divide(graph, graph.whole(1), degree)
    odd = degree.op == "whole" and not degree.data.names and degree.data.constant % 2
    if not odd or x.shape:
        return algebra.power(graph, x, exponent)
    size = algebra.power(graph, algebra.apply(graph, "abs", x), exponent)
    return algebra.multiply(graph, algebra.apply(graph, "sign", x), size)


def _binomial(graph: Graph, n: Term, k: Term) -> Term:
    rest = algebra.add(graph, n, algebra.negate(graph, k))
    everything, chosen, others = (apply(graph, "factorial", [value]) for value in (n, k, rest))
    ways = algebra.divide(graph, everything, algebra.multiply(graph, chosen, others))
    if not (n.range and k.range) or ways.shape:
        return ways
    # Sums run past the ends of Pascal's triangle, where the factorials have poles.
    zero = graph.whole(0)
    outside = graph.make(
        "all",
        graph.make("compare", apply(graph, "min", [k, rest]), zero, data="<"),
        graph.make("compare", n, zero, data=r"\ge"),
    )
    return algebra.entrywise(graph, "where", "choose between", outside, zero, ways)


def apply(graph: Graph, name: str, values: Sequence[Term]) -> Term:
    counts = {"max": len(values), "min": len(values), "normal": 3}
    wanted = counts.get(name, 2 if name in ("root", "binom", "inner", "logbase") else 1)
    if len(values) != wanted:
        raise Misfit(
            f"{name} takes {wanted} argument{'s' * (wanted > 1)}, but has {len(values)} here"
        )
    x, one = values[0], graph.whole(1)
    match name:
        case "max" | "min" if len(values) > 1:
            return reduce(
                lambda a, b: algebra.entrywise(graph, f"{name}imum", "compare", a, b), values
            )
        case "max" | "min" | "logsumexp":
            return graph.make("reduce", x, data=name)
        case "root":
            return _root(graph, *values)
        case "logbase":
            return algebra.divide(graph, *(algebra.apply(graph, "log", value) for value in values))
        case "factorial":
            return algebra.apply(graph, "gamma", algebra.add(graph, x, one))
        case "binom":
            return _binomial(graph, *values)
        case "inner":
            pairs = algebra.entrywise(graph, "multiply", "take the inner product of", *values)
            return graph.make("reduce", pairs, data="sum")
        case "det" | "tr":
            algebra.require_square(graph, x, "a determinant" if name == "det" else "a trace")
            return graph.make(name, x) if x.shape else x
        case "diag":
            if len(x.shape) != 1:
                algebra.require_square(graph, x, "diag")
            return (
                graph.make("diag", x, shape=x.shape * 2 if len(x.shape) == 1 else x.shape[:1])
                if x.shape
                else x
            )
        case "softmax":
            if len(x.shape) not in (1, 2):
                raise Misfit(
                    f"softmax needs a vector, or a matrix of rows, but has {graph.describe(x)}"
                )
            return graph.like(x, "softmax", x)
        case "normal":
            return _normal(graph, *values)
    return algebra.apply(graph, name, x)


def _normal(graph: Graph, x: Term, mean: Term, variance: Term) -> Term:
    gap = algebra.add(graph, x, algebra.negate(graph, mean))
    fits = len(variance.shape) == 2 * len(gap.shape) <= 2
    if not (fits and all(graph.sizes.agree(size, gap.shape[0]) for size in variance.shape)):
        raise Misfit(
            f"a normal density of {graph.describe(gap)} cannot have {graph.describe(variance)} "
            "as its variance"
        )
    return algebra.apply(graph, "exp", graph.make("log_normal", gap, variance))


def bars(graph: Graph, inside: Term) -> Term:
    if len(inside.shape) == 1:
        raise Misfit(r"single bars around a vector are ambiguous. For its norm write \|x\|")
    return apply(graph, "det", [inside]) if inside.shape else algebra.apply(graph, "abs", inside)


def norm(resolver: Resolver, node: Node, inside: Term) -> Term:
    graph, which = resolver.graph, word_of(node.text) or node.text
    graph.oddities += not inside.shape
    if which == "2" and len(inside.shape) == 2:
        sentence = "the 2-norm of a matrix is read as its Frobenius norm"
        resolver.assumptions.setdefault(sentence, node.start)
    if which in ("", "2", "F", "Fro"):
        return graph.make("norm", inside)
    if which in ("1", r"\infty") and len(inside.shape) < 2:
        sizes = graph.like(inside, "apply", inside, data="abs")
        return graph.make("reduce", sizes, data="sum" if which == "1" else "max")
    raise Misfit(f"the {which}-norm of {graph.describe(inside)} cannot be checked")


@dataclass(frozen=True)
class Weights:
    """One array of the random numbers that make an arbitrary function."""

    function: Variable
    role: str

    @property
    def label(self) -> str:
        return f"{self.function.label}: {self.role}"


def arbitrary(
    graph: Graph, function: Variable, spaces: Sequence[Space], arguments: Sequence[Term]
) -> Term:
    """A sum of sine waves, with random heights, phases and frequencies."""
    waves, shape = Size(WAVES), function.space.shape or ()

    def weights(role: str, *axes: Size) -> Term:
        return graph.make("input", data=Weights(function, role), shape=axes)

    parts = [weights("heights", *shape, waves), weights("phases", waves)]
    for i, (space, argument) in enumerate(zip(spaces, arguments, strict=True)):
        wanted = graph.make("fill", graph.whole(0), shape=space.shape or ())
        if not algebra.same_shape(graph, wanted, argument):
            raise Misfit(
                f"{function.label} takes {graph.describe(wanted)}, not {graph.describe(argument)}"
            )
        parts += [weights(f"frequencies {i + 1}", waves, *argument.shape), argument]
    value = graph.make("waves", *parts, shape=shape)
    if function.space.low == -math.inf:
        return value
    if function.space.high < math.inf:
        low, width = (
            graph.make("number", data=x)
            for x in (function.space.low, function.space.high - function.space.low)
        )
        return algebra.add(
            graph, low, algebra.multiply(graph, width, algebra.apply(graph, "sigmoid", value))
        )
    # A positive function may be meant as a density, so it must decay.
    decay = graph.make("whole_power", graph.make("norm", arguments[0]), data=Size(2))
    return algebra.apply(
        graph, "exp", graph.like(value, "add", value, algebra.negate(graph, decay))
    )
