"""Impose conditions on a chain: as values put in, as tests, and as fixed sizes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from verify.context.facts import Condition, Definition, Origin
from verify.context.meanings import variables_in
from verify.context.sizes import size_name
from verify.problems import Unreadable, located
from verify.syntax.printing import latex
from verify.syntax.tree import ONE, Derivative, Node, Power, Relation
from verify.syntax.trees import as_name, free_names, is_relation, members, name_of, whole_number
from verify.terms import calculus, names
from verify.terms.builder import Bindings, Builder
from verify.terms.graph import Term
from verify.terms.ranges import sizes_in


@dataclass
class Imposed:
    bindings: Bindings = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)
    tests: list[tuple[Term, Condition]] = field(default_factory=list)
    failed: list[Condition] = field(default_factory=list)  # in prose, and beyond us

    def tests_on(self, sides: Sequence[Term]) -> list[Term]:
        """A test from the prose counts if the link has all of its indices, or one of its values."""
        if not self.tests:
            return []
        terms = (term for side in sides for term in side.walk())
        has_sizes = any(size.parts for term in terms for size in sizes_in(term))

        def is_about(test: Term) -> bool:
            leaves = [t for t in test.walk() if t.variable or t.bit & test.unbound]
            used = [any(leaf in side for side in sides) for leaf in leaves]
            return all(used) if test.unbound else any(used) or (has_sizes and not leaves)

        return [
            test for test, fact in self.tests if fact.origin is Origin.WRITTEN or is_about(test)
        ]


def impose(builder: Builder, conditions: Sequence[Condition]) -> Imposed:
    imposed = Imposed()
    # Values go in first, so that the tests see them.
    parts = [(part, fact) for fact in conditions for part in members(fact.relation)]
    for part, fact in sorted(parts, key=lambda pair: not is_relation(pair[0], "=")):
        try:
            with located(part.start):
                _impose(builder, part, fact, imposed)
        except Unreadable:
            if fact.origin is Origin.WRITTEN:
                raise
            imposed.failed.append(fact)
    return imposed


def _impose(builder: Builder, node: Node, fact: Condition, imposed: Imposed) -> None:
    if is_relation(node, "="):
        left, right = node.operands
        if fact.origin is not Origin.WRITTEN and _constrains_a_variable(builder, left):
            return
        count = whole_number(right)
        if size_name(left) in builder.meanings.sizes and count is not None:
            imposed.sizes[size_name(left)] = max(count, 1)
            return
        one, other = (names.index(builder, side, imposed.bindings) for side in node.operands)
        if one.whole and other.whole and builder.graph.sizes.identify(other.whole, one.whole):
            return
        if not (one.range and other.range) or one.shape or (one.variable and other.whole):
            imposed.bindings = calculus.with_values(
                builder, [_setting(builder, node)], imposed.bindings
            )
            return
    for operand in node.children if isinstance(node, Relation) else ():
        names.index(builder, operand, imposed.bindings)
    test = builder.condition(node, imposed.bindings)
    if test.shape:
        raise Unreadable("a condition must compare numbers", node.start)
    imposed.tests.append((test, fact))


def _constrains_a_variable(builder: Builder, left: Node) -> bool:
    """The b of `a^T x = b` stays fixed in a derivative by x, as in that of a Lagrangian."""
    derivatives = (node for side in builder.sides for node in side.find(Derivative))
    varied = {
        name for node in derivatives for below in node.variables for name in free_names(below)
    }
    return not as_name(left) and not varied.isdisjoint(free_names(left))


def _setting(builder: Builder, node: Relation) -> Relation:
    """The equation, with the free variable that it sets on the left."""
    for left, right in (node.operands, node.operands[::-1]):
        name = as_name(left)
        meaning = builder.meanings.meaning(name) if name else None
        if (
            name
            and variables_in(name, builder.meanings)  # no value can be put in for I or \pi
            and not isinstance(meaning, Definition)
            and not _leaves_its_base(builder, left)
            and name.name not in builder.meanings.reach(right)
        ):
            whole = not meaning or not name.indices or len(meaning.pattern) == len(name.indices)
            if whole:
                return Relation(node.signs, (left, right)).at(node)
    raise Unreadable(f"cannot assume {latex(node)}: declare a domain", node.start)


def _leaves_its_base(builder: Builder, node: Node) -> bool:
    """A value for x^2 can be put in only where no other x is."""
    if not isinstance(node, Power) or builder.meanings.squared_name(node):
        return False
    formulas = (
        m.body for m in builder.meanings.reached(*builder.sides) if isinstance(m, Definition)
    )
    rest = (
        tree.rewritten(lambda part: ONE if part == node else None)
        for tree in (*builder.sides, *formulas)
    )
    return any(name_of(node.base) in free_names(tree) for tree in rest)
