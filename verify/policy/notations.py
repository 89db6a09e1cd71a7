"""Alternatives that cannot be tried: notation that may mean something which we do not compute."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from verify.context.crosses import has_cross_products
from verify.context.facts import Definition, Open, Variable
from verify.context.overloads import is_density, overload
from verify.conventions.letters import Custom, core_of, looks_like
from verify.policy.alternative import Alternative
from verify.policy.customs import customs, imaginary_units
from verify.policy.emptiness import empty_derivatives, unrelated
from verify.policy.letter_doubts import as_complex, letter_doubts
from verify.policy.rounding import rounding_doubts
from verify.policy.semblance import is_called_elsewhere
from verify.policy.special_cases import unknown_region
from verify.policy.tables import table_doubts, without_blank_entries
from verify.syntax.printing import latex
from verify.syntax.tree import (
    ONE,
    ZERO,
    Apply,
    Bars,
    Call,
    Column,
    Derivative,
    Differential,
    Fraction,
    Integral,
    Joint,
    Node,
    Number,
    Over,
    Power,
    Product,
    Row,
    Sign,
    Symbol,
)
from verify.syntax.trees import (
    is_constant,
    is_plain,
    is_relation,
    name_of,
    subscripts_of,
)
from verify.terms.graph import Term
from verify.terms.links import Link
from verify.terms.operations import Entrywise, Input, Op, Weights

_AXIS = re.compile(r"\\hat\{|(^|\{)[eijk](\}|$)")


def other_notations(link: Link) -> Iterator[Alternative]:
    for custom in (*customs(link), *imaginary_units(link, described=True)):
        yield Alternative(f"it holds if {custom.supposed}.", partial(custom.of, link))
    for slope in empty_derivatives(link, through_names=True):
        yield Alternative(f"the sides differ, but {unrelated(slope)}", is_remote=True)
    for doubt in _doubts(link):
        yield Alternative(f"the sides differ, but {doubt}")
    yield from as_complex(link)
    yield from rounding_doubts(link)
    yield from without_blank_entries(link)


def _doubts(link: Link) -> Iterator[str]:
    yield from _names_under_integrals(link)
    yield from _matrix_functions(link)
    yield from _differentials(link)
    for tree in (*link.nodes, *(definition.body for definition in link.definitions)):
        yield from _brackets(link, tree)
    yield from _densities(link)
    if _relates_strangers(link):
        yield "its sides are about other random variables, and nothing ties them."
    for letter in _compared_under_a_sum(link):
        yield f"its sum may run over {latex(letter)} too."
    yield from table_doubts(link)
    if not link.inputs and any(map(_is_needless_for_numbers, link.nodes[0].walk())):
        yield "it has a product that plain numbers do not need, which may be the note's own."
    if region := unknown_region(link):
        yield f"the region {region} is read as the whole domain."
    yield from letter_doubts(link)
    yield from _marks(link)
    axes = (v.label for v in link.variables if Open.VALUE in v.open and _AXIS.search(v.name))
    if has_cross_products(link.nodes) and (axis := next(axes, None)):
        yield f"{axis} is read as any vector, and may be a unit vector along an axis."
    yield from _missing_arguments(link)
    if {"x", "y"} <= {index.label for index in link.indices}:
        yield "the subscripts x and y are read as any indices, and may name components."
    if _is_a_sum_and_its_integral(*link.nodes):
        yield "they may be the forms for a discrete and for a continuous variable."
    if _may_be_a_laplacian(link):
        yield r"\nabla^2 is read as the Hessian, and may be the Laplacian. If so, write its trace."
    if part := _set_of_one_sum(link):
        yield f"{part} is read as all indices, and may be only some."
    if _has_a_sum_with_no_end(link):
        yield "a sum has a first term and no last one. Give its upper limit."
    for hat in _estimates_without_an_index(link):
        yield f"{hat} is read as one number, and may differ from term to term."


def _is_needless_for_numbers(node: Node) -> bool:
    """2 \\odot v, and the inner product of two numbers."""
    operands = node.children
    if isinstance(node, Apply) and node.function == "inner":
        return not any(isinstance(part, Row | Column | Symbol) for part in node.walk())
    has_a_number = any(isinstance(operand, Number) for operand in operands)
    return isinstance(node, Product) and Joint.ENTRYWISE in node.joints and has_a_number


def _relates_strangers(link: Link) -> bool:
    """P(Y < y) = P(2X < y) puts in a formula for Y that was not read."""
    spelled = {node for own in link.chain.resolver.setting.spellings.values() for node in own}
    reach = link.chain.meanings.reach
    left, right = ({*map(core_of, reach(side) & set(map(name_of, spelled)))} for side in link.nodes)
    is_unknown = any(isinstance(term.op, Weights) for term in link.inputs)
    return is_unknown and bool(left and right) and left.isdisjoint(right)


def _is_a_sum_and_its_integral(left: Node, right: Node) -> bool:
    are_both = {type(left), type(right)} == {Over, Integral}
    return are_both and left.children[0] == right.children[0]


def _may_be_a_laplacian(link: Link) -> bool:
    """It comes to a number, and acts on a function of several."""
    found = (d for d in link.nodes[0].find(Derivative) if d.sign is Sign.NABLA and d.order == 2)
    has_several = not link.same_shape or {"x", "y"} <= {term.label for term in link.inputs}
    is_bare = any(not link.same_shape or not second.variables for second in found)
    return is_bare and has_several and not link.sides[1].shape


def _set_of_one_sum(link: Link) -> str | None:
    """The A of a sum over i in A, where the other side sums with no such set."""
    sums = [list(side.find(Over)) for side in link.nodes]
    left, right = (
        {latex(t.operands[1]) for over in own for t in over.limits if is_relation(t, r"\in")}
        for own in sums
    )
    is_lone = all(sums) and not (left and right)
    return min(filter(str.isalpha, left | right), default=None) if is_lone else None


def _has_a_sum_with_no_end(link: Link) -> bool:
    """On one side only, so that the other says how many terms it has."""
    sums = ([over for over in side.find(Over) if over.operator == "sum"] for side in link.nodes)
    left, right = sums
    starts = (limit for over in left + right if over.upper is None for limit in over.limits)
    is_open = any(is_relation(s, "=") and is_constant(s.operands[1]) for s in starts)
    return is_open and not (left and right)


def _estimates_without_an_index(link: Link) -> Iterator[str]:
    """The \\hat y of \\sum_i (y_i - \\hat y)^2"""
    summed = {s for side in link.nodes for over in side.find(Over) for s in over.body.find(Symbol)}
    hats = {rf"\hat{{{symbol.name}}}" for symbol in summed if symbol.indices}
    free = {v.name for v in link.variables if Open.RANK in v.open and not v.rank}
    yield from sorted(hats & free)


def _matrix_functions(link: Link) -> Iterator[str]:
    for term in link.terms:
        if (
            isinstance(term.op, Entrywise)
            and term.op.function in ("exp", "log", "sqrt")
            and _is_square_variable(link, term.args[0])
        ):
            yield (
                f"{term.op.function} of a square matrix is read entry by entry, and may be meant "
                f"otherwise."
            )


def _differentials(link: Link) -> Iterator[str]:
    for side in link.nodes:
        if (
            isinstance(side, Differential)
            and isinstance(side.body, Symbol)
            and link.chain.meanings.declared(side.body)
        ):
            name = latex(side.body)
            yield (
                f"d{name} is read as a differential, and may be the name of a gradient. If so, "
                f"declare it."
            )
    left, right = link.nodes
    is_a_slope = isinstance(left, Differential) and not any(right.find(Differential))
    if is_a_slope and any(right.find(Symbol)) and not any(term.shape for term in link.inputs):
        yield f"{latex(left)} is read as a differential, and may be short for a derivative."
    for side in (s for s in link.nodes if isinstance(s, Product) and any(s.find(Integral))):
        if isinstance(spare := side.factors[-1], Differential):
            yield f"{latex(spare)} belongs to no integral."
    for product in (found for side in link.nodes for found in side.find(Product)):
        parts = [f for f in product.factors if isinstance(f, Differential) and is_plain(f.body)]
        if len(parts) > 1 and not any(term.shape for term in link.inputs):
            yield f"{latex(product)} may be an element of area, and no product."


def _densities(link: Link) -> Iterator[str]:
    if any(term.op is Op.INTEGRAL for term in link.terms):
        functions = (v for v in link.variables if v.space.is_function and Open.DOMAIN in v.open)
        for variable in (v for v in functions if is_density(v.name)):
            yield f"{variable.label} is read as any function, and may be a density."
    if call := _changed_variable(link):
        yield f"{latex(call)} may be the density of another variable than {latex(link.nodes[0])}."


def _marks(link: Link) -> Iterator[str]:
    for power in (found for side in link.nodes for found in side.find(Power)):
        is_idle = power.exponent in (ZERO, ONE) and looks_like(name_of(power.base), Custom.MATRIX)
        if is_idle or (power.exponent == Symbol("e") and subscripts_of(power.base)):
            yield f"the superscript of {latex(power)} may be a label, and no power."
        elif _may_count_derivatives(power):
            yield f"the superscript of {latex(power)} is in brackets, and may be no power."
        elif _may_count_steps(link, power):
            yield f"the superscript of {latex(power.base.children[0])} may count steps."
    names = {variable.name for variable in link.variables if Open.VALUE in variable.open}
    has_modulus = any(bars for side in link.nodes for bars in side.find(Bars))
    for name in sorted(name for name in names if has_modulus and rf"\bar{{{name}}}" in names):
        yield rf"\bar{{{name}}} may be the conjugate of {name}, and complex values cannot be drawn."


def _may_count_derivatives(power: Power) -> bool:
    """(x^a)^{(n)}, or else the factors of a falling power."""
    is_needless = is_plain(power.exponent) or isinstance(power.exponent, Number)
    return is_needless and power.exponent.bracketed and power.base != Symbol("e")


def _may_count_steps(link: Link, power: Power) -> bool:
    """K^m(i, j) is an entry of a power, and f^n(x) often f applied n times."""
    call = power.base
    if not isinstance(call, Call) or is_constant(power.exponent) or not call.arguments:
        return False
    is_on_the_name = power.exponent.start < call.arguments[0].start
    return is_on_the_name and link.chain.meanings.vocabulary.is_function(call.function)


def _missing_arguments(link: Link) -> Iterator[str]:
    called = {c.function for d in link.definitions for c in d.body.find(Call)}
    for slope in (node for side in link.nodes for node in side.find(Derivative)):
        bare = slope.body
        if isinstance(bare, Symbol) and bare in called and link.chain.meanings.declared(bare):
            yield f"{latex(bare)} has no arguments here. Write them."
    for used in (d for d in link.definitions if d.parameters and not is_constant(d.body)):
        names = link.chain.meanings.reach(used.body)
        is_idle = all(is_plain(p) and p.name not in names for p in used.parameters)
        if is_idle and is_called_elsewhere(link, used):
            yield f"the formula for {latex(used.left)} does not show its argument."
    calls = [call for side in link.chain.nodes for call in side.find(Call) if call.arguments]
    for used in (d for d in link.definitions if d.head and not is_density(d.name)):
        lists = {call.arguments for call in calls if call.function == used.symbol}
        if any(own[:end] in lists for own in lists for end in range(1, len(own))):
            yield f"{used.label} takes more arguments in one place, and may be two functions."
    for used in link.definitions:
        if (
            used.head
            and is_constant(used.body)
            and not link.chain.meanings.chance.usage.is_law(used.head)
        ):
            yield f"{latex(used.head)} = {latex(used.body)} may be one case, and no definition."


def _compared_under_a_sum(link: Link) -> Iterator[Node]:
    """The j of \\sum_{i = 1, i \\ne j}, if the other side has none."""
    for side, other in (link.nodes, link.nodes[::-1]):
        limits = (limit for over in side.find(Over) for limit in over.limits[1:])
        letters = (limit.operands[-1] for limit in limits if is_relation(limit, r"\ne"))
        yield from (letter for letter in letters if is_plain(letter) and letter not in other.walk())


def _changed_variable(link: Link) -> Call | None:
    """The second p of p(y) = p(y/3) / 3. A shift or a sign is a claim about one density."""
    match link.nodes:
        case Call(function, [Symbol() as own]), right if is_density(function.name):
            calls = (call for call in right.find(Call) if call.function == function)
            for call in calls:
                moved = call.arguments[0] if len(call.arguments) == 1 else own
                if isinstance(moved, Product | Fraction | Call | Apply) and own in moved.walk():
                    return call
    return None


def _brackets(link: Link, tree: Node) -> Iterator[str]:
    meanings = link.chain.meanings
    for product in tree.find(Product):
        for (before, after), joint in zip(pairwise(product.factors), product.joints, strict=True):
            lone = isinstance(after, Symbol | Number) and after.bracketed and joint is Joint.NONE
            meaning = meanings.meaning(before) if lone and isinstance(before, Symbol) else None
            restates = isinstance(meaning, Definition) and name_of(after) in meanings.mentions(
                meaning
            )
            if (
                meaning
                and not restates
                and (isinstance(meaning, Definition) or Open.RANK in meaning.open)
            ):
                name = latex(before)
                yield (
                    f"{name}({latex(after)}) is read as a product. If it is a call, define {name} "
                    f"with its argument."
                )
    for call in (call for call in tree.find(Call) if is_density(call.function.name)):
        definition = overload(meanings, call)
        for own, given in zip(
            definition.parameters if definition else (), call.arguments, strict=False
        ):
            other = (
                meanings.meaning(given)
                if isinstance(given, Symbol) and core_of(given.name) != core_of(name_of(own))
                else None
            )
            if definition and isinstance(other, Variable) and Open.VALUE in other.open:
                yield (
                    f"{latex(call)} is read as {latex(definition.left)} at another argument, and "
                    f"may be another density."
                )


def _names_under_integrals(link: Link) -> Iterator[str]:
    """With y = t^2, the y of an integral in s up to t is meant at s."""
    reach = link.chain.meanings.reach
    for integral in (found for side in link.nodes for found in side.find(Integral)):
        end, bare = name_of(integral.high) if integral.high else "", set(integral.body.walk())
        for name in link.definitions:
            if not name.head and name.symbol in bare and end in reach(name.body):
                yield f"{name.label} may be meant at {latex(integral.variable)}, and not at {end}."


def _is_square_variable(link: Link, term: Term) -> bool:
    """Or a multiple of one. Its exponential may be the matrix exponential."""
    while term.op in (Op.NEGATE, Op.MULTIPLY, Op.TRANSPOSE):
        term = max(term.args, key=lambda part: len(part.shape))
    sizes = set(map(link.graph.sizes.resolve, term.shape))
    return isinstance(term.op, Input) and len(term.shape) == 2 and len(sizes) == 1
