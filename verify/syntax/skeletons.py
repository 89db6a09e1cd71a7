"""The algebra of two sides, with all else in them made into arbitrary quantities.

What is true of these is true of the sides, whatever their densities, derivatives and ranges mean.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from verify.problems import Unreadable
from verify.syntax.lexicon import IDENTITIES, without_bold, word
from verify.syntax.printing import latex
from verify.syntax.tree import (
    ONE,
    ZERO,
    Add,
    Apply,
    Bars,
    Call,
    Column,
    Derivative,
    Dots,
    Evaluated,
    Expectation,
    Fraction,
    Infinity,
    Integral,
    Moment,
    Negate,
    Node,
    Norm,
    Number,
    Over,
    Power,
    Product,
    Row,
    Run,
    Symbol,
    Transpose,
    Unparsed,
)
from verify.syntax.trees import bound_by, equation, is_plain, name_of, product_of, unprimed
from verify.syntax.vocabulary import built_in_function

Reach = Callable[[Node], Collection[str]]  # the names that a tree depends on
_ALGEBRA = Number | Add | Negate | Product | Fraction | Power | Transpose | Norm | Bars | Apply
_CONSTANTS = (*IDENTITIES, "e", r"\pi")
_COUNTERS = "ijkl"
_EXTREMA = ("max", "min", "argmax", "argmin")
_STEP = Symbol(r"\tau")


class _Binder:
    """A sum, an integral or a mean, as a sum over arbitrary points with arbitrary weights."""

    def __init__(self, node: Over | Integral | Expectation, around: Sequence[_Binder]) -> None:
        if len(around) == len(_COUNTERS):
            raise Unreadable("too many operators are nested here", node.start)
        self.names = [without_bold(symbol.name) for symbol in bound_by(node)]
        self.counter = Symbol(_COUNTERS[len(around)])
        self.is_an_extremum = isinstance(node, Over) and node.operator in _EXTREMA
        scope = replace(node, operator="sum") if isinstance(node, Over) else node
        self.empty = replace(scope, body=ONE)
        self.key = self.anonymous(self.empty, "own")

    def anonymous(self, node: Node, mark: str) -> Node:
        """The tree with no trace of which letter is bound."""

        def hidden(part: Node) -> Node | None:
            own = is_plain(part) and name_of(part) in self.names
            return Symbol(f"{mark} {self.names.index(name_of(part))}") if own else None

        return node.rewritten(hidden)


class Skeletons:
    """`moment` reads a call such as E[X] as the mean that it is."""

    def __init__(
        self,
        sides: Sequence[Node],
        reach: Reach,
        moment: Callable[[Node], Expectation | None],
        is_law: Callable[[Node], bool],
    ) -> None:
        self._reach, self._moment, self._is_law = reach, moment, is_law
        self._written = {node for side in sides for node in side.walk()}
        self._labels: dict[tuple[Node, ...], Symbol] = {}
        self._spelled: dict[str, Node] = {}  # by the name of each label, as it was first written

    def of(self, side: Node) -> Node:
        return self._of(side, ())

    def spelled(self, label: str) -> str:
        """What the quantity with this label stands for."""
        named = (node for name, node in self._spelled.items() if name in label)
        return next(map(latex, named), label)

    def _of(self, node: Node, binders: Sequence[_Binder]) -> Node:
        node = self._moment(node) or node
        if any(isinstance(part, Dots | Run) for part in node.children):
            return self._atom(node, binders)
        match node:
            case Symbol(name, ()) if name in _CONSTANTS:
                return node
            case Over("sum" | "prod") | Integral() | Expectation(Moment.MEAN):
                return self._summed(node, binders)
            case Over(operator) if operator in _EXTREMA and bound_by(node):
                return self._extreme(node, binders)
            case Call() if any(b.is_an_extremum for b in binders) and self._is_law(node):
                return Apply("exp", (self._atom(node, binders),)).at(node)  # its sign matters
            case Derivative(Over("sum") as over, [variable]) if _is_apart(variable, over):
                return self._summed(replace(over, body=replace(node, body=over.body)), binders)
            case Derivative(body, [_]) if isinstance(body, _ALGEBRA | Call):
                return self._differentiated(node, binders)
            case Power(Negate(Number()), exponent) if any(exponent.find(Symbol)):
                return self._atom(node, binders)  # it has no value for arbitrary exponents
            case Infinity():
                raise Unreadable("infinity is no quantity", node.start)
            case Unparsed(problem) if binders:
                raise problem
        if isinstance(node, _ALGEBRA | Row | Column):
            return node.mapped(lambda child: self._of(child, binders))
        return self._atom(node, binders)

    def _extreme(self, node: Over, binders: Sequence[_Binder]) -> Node:
        """Over arbitrary points."""
        binder = _Binder(node, binders)
        body = replace(self._of(node.body, (*binders, binder)), bracketed=False)
        return Over(node.operator, body, (binder.counter,)).at(node)

    def _summed(self, node: Over | Integral | Expectation, binders: Sequence[_Binder]) -> Node:
        binder = _Binder(node, binders)
        body = replace(self._of(node.body, (*binders, binder)), bracketed=False)
        given = self._indices(replace(node, body=ONE), binders)
        weight = Apply(
            "exp", (self._named("w", binder.key, [*given, binder], binder.empty).at(node),)
        )

        def over(operator: str, term: Node) -> Node:
            return Over(operator, term, (binder.counter,)).at(node)

        if isinstance(node, Over) and node.operator == "prod":
            return over("prod", Power(body, weight))
        total = over("sum", product_of([weight, body]))
        is_mean = isinstance(node, Expectation)
        return Fraction(total, over("sum", weight)).at(node) if is_mean else total

    def _differentiated(self, node: Derivative, binders: Sequence[_Binder]) -> Node:
        """Each quantity that depends on the variable moves along its own derivative."""
        variable = node.variables[0]

        def slope(part: Node) -> Node | None:
            if part == variable:
                return ONE
            own, inner = replace(node, body=part), part.children[1:]
            if isinstance(part, Call) and len(inner) == 1 and own not in self._written - {node}:
                primed = (c for c in self._written if isinstance(c, Call) and c != part)
                for call in primed:
                    if replace(call, function=unprimed(call.function)) == part:
                        outer = self._atom(call, binders)
                        return product_of([outer, self._of(replace(node, body=inner[0]), binders)])
            depends = own in self._written or not set(self._reach(variable)).isdisjoint(
                self._reach(part)
            )
            return self._atom(own, binders) if depends else None

        def moved(part: Node) -> Node:
            if isinstance(part, _ALGEBRA):
                return part.mapped(moved)
            value, change = self._of(part, binders), slope(part)
            return Add((value, product_of([_STEP, change]))).at(part) if change else value

        if any(isinstance(n, Transpose | Norm | Derivative) for n in node.body.walk()):
            return self._atom(node, binders)
        if _STEP not in (body := moved(node.body)).walk():
            return self._atom(node, binders)  # its author knows of a dependence that we do not
        slope_at = Derivative(body, (_STEP,)).at(node)
        return Evaluated(slope_at, (equation(_STEP, ZERO),)).at(node)

    def _indices(self, node: Node, binders: Sequence[_Binder]) -> list[_Binder]:
        """A mean that names no variable may be over anything."""
        names = set(map(without_bold, self._reach(node)))
        return [b for b in binders if not b.names or not names.isdisjoint(b.names)]

    def _atom(self, node: Node, binders: Sequence[_Binder]) -> Node:
        """It keeps its letter, from which its shape is guessed."""
        head = node.function if isinstance(node, Call) else node
        own = name_of(head) if isinstance(head, Symbol) and not built_in_function(head) else ""
        letter = own or ("G" if isinstance(node, Derivative) else "a")
        return self._named(letter.rstrip("'"), node, self._indices(node, binders), node).at(node)

    def _named(self, letter: str, node: Node, binders: Sequence[_Binder], written: Node) -> Symbol:
        for number, binder in enumerate(binders):
            node = binder.anonymous(node, str(number))
        key = node, *(binder.key for binder in binders)
        label = self._labels.setdefault(key, Symbol(word(f"n{len(self._labels)}")))
        self._spelled.setdefault(label.name, written)
        return Symbol(letter, (label, *(binder.counter for binder in binders)))


def _is_apart(variable: Node, over: Over) -> bool:
    """Whether a derivative in it may pass under the sum."""
    limits = {symbol.name for limit in over.children[1:] for symbol in limit.find(Symbol)}
    return limits.isdisjoint(symbol.name for symbol in variable.find(Symbol)) and bool(limits)
