"""The constants and functions that a note may use without defining them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

from verify.context.sizes import Range, Size
from verify.problems import Misfit
from verify.syntax.lexicon import IDENTITIES, ONES, STOPS, word_of
from verify.syntax.tree import Node, Norm, Number, Symbol
from verify.terms import algebra
from verify.terms.builder import Builder
from verify.terms.graph import Graph, Term
from verify.terms.operations import Across, Compare, Entrywise, Op, Reduce
from verify.terms.symmetry import is_symmetric

_UNIT, _ZEROS = r"\mathbf{e}", r"\vec{0}"
_NUMBERS = {"e": math.e, r"\pi": math.pi}
# How many subscripts each constant may have.
_SUBSCRIPTS: dict[str, tuple[int, ...]] = {
    **{r"\delta": (2,), _UNIT: (1,)},
    **dict.fromkeys((*_NUMBERS, _ZEROS), (0,)),
    **dict.fromkeys(IDENTITIES, (0, 1, 2)),
    **dict.fromkeys(ONES, (0, 1)),
}
_FROBENIUS = ("F", "Fro")


def number(graph: Graph, node: Number) -> Term:
    return (
        graph.whole(int(node.digits))
        if node.digits.isdigit()
        else graph.decimal(float(node.digits))
    )


def is_constant(node: Symbol) -> bool:
    return len(node.indices) in _SUBSCRIPTS.get(node.name, ())


def has_any_size(node: Node) -> bool:
    return any(symbol.name in (*IDENTITIES, *ONES, _UNIT) for symbol in node.find(Symbol))


def constant(builder: Builder, node: Symbol, subscripts: Sequence[Term]) -> Term:
    graph = builder.graph
    if node.name in _NUMBERS:
        return graph.decimal(_NUMBERS[node.name])
    if node.name == _ZEROS:
        return graph.whole(0)
    if len(subscripts) == 2:
        builder.indexing.compared(*subscripts)
        return graph.make(Op.INDICATOR, graph.make(Compare("="), *subscripts))
    if node.name == _UNIT:
        unit = graph.make(Op.IDENTITY, shape=(Size.unknown(),) * 2)
        return builder.indexing.entry(unit, [(subscripts[0], node.indices[0])])
    size = subscripts[0].whole if subscripts else Size.unknown()
    if size is None:
        raise Misfit(f"the subscript of {node.name} must be a size")
    if node.name in IDENTITIES:
        return graph.make(Op.IDENTITY, shape=(size, size))
    return graph.make(Op.FILL, graph.whole(1), shape=(size,), lie="column")


def _root(graph: Graph, x: Term, degree: Term) -> Term:
    exponent = algebra.divide(graph, graph.whole(1), degree)
    odd = degree.whole and not degree.whole.names and degree.whole.constant % 2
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
        Op.ALL,
        graph.make(Compare("<"), apply(graph, "min", [k, rest]), zero),
        graph.make(Compare(r"\ge"), n, zero),
    )
    return algebra.entrywise(graph, Op.WHERE, "choose between", outside, zero, ways)


def _remainder(graph: Graph, a: Term, b: Term) -> Term:
    if not (a.range and b.range) or a.shape or b.shape:
        raise Misfit("a remainder needs two whole numbers. Say that they are integers")
    return graph.make(Op.REMAINDER, a, b, range=Range(Size(0), b.range.last))


def _common_divisor(graph: Graph, a: Term, b: Term) -> Term:
    if not (a.range and b.range) or a.shape or b.shape:
        raise Misfit("a common divisor needs two whole numbers. Say that they are integers")
    ends = (a.range.first, a.range.last, b.range.first, b.range.last)
    most = sum(
        (Size(abs(e.constant), tuple((n, abs(k)) for n, k in e.parts)) for e in ends), Size(1)
    )
    divisor, zero = graph.bound("divisor", range=Range(Size(1), most)), graph.whole(0)
    divides = (graph.make(Compare("="), _remainder(graph, x, divisor), zero) for x in (a, b))
    greatest = graph.make(Across("max"), divisor, divisor, graph.make(Op.ALL, *divides))
    nothing = graph.make(Op.ALL, *(graph.make(Compare("="), x, zero) for x in (a, b)))
    return graph.make(Op.WHERE, nothing, zero, greatest)


def apply(graph: Graph, name: str, values: Sequence[Term]) -> Term:
    counts = {"max": len(values), "min": len(values), "normal": 3, "mod": 2, "gcd": 2, "lcm": 2}
    wanted = counts.get(name, 2 if name in ("root", "binom", "inner", "logbase") else 1)
    if len(values) != wanted:
        raise Misfit(
            f"{name} takes {wanted} argument{'s' * (wanted > 1)}, but has {len(values)} here"
        )
    x, one = values[0], graph.whole(1)
    match name:
        case "max" | "min" if len(values) > 1:
            return reduce(
                lambda a, b: algebra.entrywise(
                    graph, Op.MAXIMUM if name == "max" else Op.MINIMUM, "compare", a, b
                ),
                values,
            )
        case "max" | "min" | "logsumexp":
            return graph.make(Reduce(name), x)
        case "root":
            return _root(graph, *values)
        case "mod":
            return _remainder(graph, *values)
        case "gcd":
            return _common_divisor(graph, *values)
        case "lcm":
            size = algebra.apply(graph, "abs", algebra.multiply(graph, values[0], values[1]))
            return algebra.divide(
                graph, size, apply(graph, "max", [_common_divisor(graph, *values), one])
            )
        case "logbase":
            return algebra.divide(graph, *(algebra.apply(graph, "log", value) for value in values))
        case "factorial":
            return algebra.apply(graph, "gamma", algebra.add(graph, x, one))
        case "binom":
            return _binomial(graph, *values)
        case "inner":
            pairs = algebra.entrywise(graph, Op.MULTIPLY, "take the inner product of", *values)
            graph.oddities += 3 * (not pairs.shape)
            return graph.make(Reduce("sum"), pairs)
        case "det" | "tr":
            algebra.require_square(graph, x, "a determinant" if name == "det" else "a trace")
            return graph.make(Op.DET if name == "det" else Op.TRACE, x) if x.shape else x
        case "min eigenvalue" | "max eigenvalue":
            algebra.require_square(graph, x, "an eigenvalue")
            if not (x.shape and is_symmetric(x)):
                raise Misfit("only the eigenvalues of a symmetric matrix can be ordered")
            return graph.make(Reduce(name[:3]), graph.make(Op.EIGENVALUES, x, shape=x.shape[:1]))
        case "min singular value" | "max singular value":
            if len(x.shape) != 2:
                raise Misfit(f"a singular value needs a matrix, but has {graph.describe(x)}")
            spectrum = graph.make(Op.SINGULAR_VALUES, x, shape=x.shape[:1])
            return graph.make(Reduce(name[:3]), spectrum)
        case "diag":
            if len(x.shape) != 1:
                algebra.require_square(graph, x, "diag")
            return (
                graph.make(Op.DIAG, x, shape=x.shape * 2 if len(x.shape) == 1 else x.shape[:1])
                if x.shape
                else x
            )
        case "softmax" if not x.shape and (index := _only_index(x)):
            power = algebra.apply(graph, "exp", x)  # softmax(z_i) is an entry of softmax(z)
            return algebra.divide(graph, power, graph.like(power, Across("sum"), index, power))
        case "softmax":
            if len(x.shape) not in (1, 2):
                raise Misfit(
                    f"softmax needs a vector, or a matrix of rows, but has {graph.describe(x)}"
                )
            if len(x.shape) == 2 and graph.axes.softmax_by_columns:
                turned = algebra.transpose(graph, x)
                return algebra.transpose(graph, graph.like(turned, Op.SOFTMAX, turned))
            return graph.like(x, Op.SOFTMAX, x)
        case "vec" if len(x.shape) == 2:  # column after column
            length = x.shape[0].times(x.shape[1])
            return graph.make(Op.RESHAPE, algebra.transpose(graph, x), shape=(length,))
        case "vec":
            graph.oddities += 4
            return algebra.lying(graph, x, "column")
        case _ if name in STOPS:
            return graph.like(x, Op.HELD, x)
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
    return algebra.apply(graph, "exp", graph.make(Op.LOG_NORMAL, gap, variance))


def bars(graph: Graph, inside: Term) -> Term:
    if len(inside.shape) == 1:
        raise Misfit(r"single bars around a vector are ambiguous. For its norm write \|x\|")
    return apply(graph, "det", [inside]) if inside.shape else algebra.apply(graph, "abs", inside)


def norm(builder: Builder, node: Norm, inside: Term) -> Term:
    graph, which = builder.graph, _order(node)
    graph.oddities += not inside.shape
    if which == "2" and len(inside.shape) == 2:
        if any(_order(other) in _FROBENIUS for side in builder.sides for other in side.find(Norm)):
            return apply(graph, "max singular value", [inside])
        sentence = "the 2-norm of a matrix is read as its Frobenius norm"
        builder.assumptions.setdefault(sentence, node.start)
    if which in ("", "2", *_FROBENIUS):
        return graph.make(Op.NORM, inside)
    if which in ("1", r"\infty") and len(inside.shape) < 2:
        sizes = graph.like(inside, Entrywise("abs"), inside)
        return graph.make(Reduce("sum" if which == "1" else "max"), sizes)
    raise Misfit(f"the {which}-norm of {graph.describe(inside)} cannot be checked")


def _order(node: Norm) -> str:
    return word_of(node.order) or node.order


def _only_index(term: Term) -> Term | None:
    indices = [part for part in term.walk() if part.bit & term.unbound and part.range]
    return indices[0] if len(indices) == 1 else None
