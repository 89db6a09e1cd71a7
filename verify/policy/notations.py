"""Alternatives that cannot be tried: notation that may mean something which we do not compute."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise

from verify.context.crosses import has_cross_products
from verify.context.facts import Definition, Open, Variable
from verify.context.overloads import is_density, overload
from verify.conventions.letters import Custom, core_of, is_a, looks_like
from verify.policy.alternative import Alternative
from verify.policy.customs import customs, imaginary_units
from verify.policy.emptiness import empty_derivatives, unrelated
from verify.policy.rounding import rounding_doubts
from verify.policy.semblance import is_called_elsewhere
from verify.policy.special_cases import unknown_region
from verify.problems import Unreadable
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
    Differential,
    Fraction,
    Integral,
    Joint,
    Negate,
    Node,
    Number,
    Over,
    Power,
    Product,
    Row,
    Sign,
    Symbol,
    Transpose,
)
from verify.syntax.trees import (
    free_values,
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
    if unit := _likely_unit(link):
        advice = f"the sides differ, but {unit} may be the imaginary unit, and no real number."
        yield Alternative(advice, is_remote=_can_be_read_in_parts(link))
    yield from rounding_doubts(link)
    yield from _without_blank_entries(link)


def _without_blank_entries(link: Link) -> Iterator[Alternative]:
    """A blank in a matrix is a zero, or else an entry that its author did not work out."""

    def shown(entry: Node) -> Node:
        if isinstance(entry, Row | Column):
            return entry.mapped(shown)
        return (ZERO if entry == ZERO and entry.start == entry.end else ONE).at(entry)

    left, right = link.nodes
    if isinstance(right, Column) and ZERO in (mask := shown(right)).walk():
        masked = Product((replace(left, bracketed=True), mask), (Joint.ENTRYWISE,)).at(left)
        advice = "it holds if the blank entries are left out, and no zeros."
        yield Alternative(advice, partial(link.with_sides, masked, right))


def _doubts(link: Link) -> Iterator[str]:
    yield from _names_under_integrals(link)
    yield from _matrix_functions(link)
    yield from _differentials(link)
    for tree in (*link.nodes, *(definition.body for definition in link.definitions)):
        yield from _brackets(link, tree)
    yield from _densities(link)
    for name in _special_functions(link):
        yield f"{name} is read as a factor, and may be a function. If so, say what it is."
    if _relates_strangers(link):
        yield "its sides are about other random variables, and nothing ties them."
    if space := _space_added(link):
        yield f"{space} is read as a number, and may be a subspace."
    for letter in _compared_under_a_sum(link):
        yield f"its sum may run over {latex(letter)} too."
    if not link.inputs and any(_spreads_a_dot_product(link, n) for n in link.nodes):
        yield "a dot product is added to a tuple, so the dot may be another product."
    if region := unknown_region(link):
        yield f"the region {region} is read as the whole domain."
    yield from _constants_as_names(link)
    yield from _marks(link)
    axes = (v.label for v in link.variables if Open.VALUE in v.open and _AXIS.search(v.name))
    if has_cross_products(link.nodes) and (axis := next(axes, None)):
        yield f"{axis} is read as any vector, and may be a unit vector along an axis."
    if any(map(_multiplies_shapes, link.nodes)):
        yield "it may be about the shapes of matrices."
    if link.same_shape and _is_a_matrix_of_numerals(link.nodes[0]) and _is_a_table(link.nodes[1]):
        yield r"this may be a row operation. If so, write \sim."
    yield from _missing_arguments(link)
    for power in (found for side in link.nodes for found in side.find(Power)):
        if isinstance(power.base, Row) and power.base.has_commas:
            yield f"{latex(power)} is read entry by entry, and may be another product."
    if unit := _unit_in_an_inner_product(link):
        yield f"{unit} may be the imaginary unit, which an inner product conjugates."
    if {"x", "y"} <= {index.label for index in link.indices}:
        yield "the subscripts x and y are read as any indices, and may name components."
    if _lays_out_a_gradient(*link.nodes):
        yield "this may only say in which order the gradient lists its entries."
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


def _special_functions(link: Link) -> Iterator[str]:
    """The u of u(t - 1) u(t - 2), which never stands without a bracket."""
    products = (product for side in link.nodes for product in side.find(Product))
    pairs = (zip(pairwise(p.factors), p.joints, strict=True) for p in products)
    applied = Counter(a for (a, b), joint in chain(*pairs) if joint is Joint.NONE and b.bracketed)
    written = Counter(symbol for side in link.nodes for symbol in side.find(Symbol))
    for variable in link.variables:
        is_usual = Open.VALUE in variable.open and is_a(variable.name, Custom.SPECIAL)
        if is_usual and 1 < written[variable.symbol] == applied[variable.symbol]:
            yield variable.label


def _relates_strangers(link: Link) -> bool:
    """P(Y < y) = P(2X < y) puts in a formula for Y that was not read."""
    spelled = {node for own in link.chain.resolver.setting.spellings.values() for node in own}
    reach = link.chain.meanings.reach
    left, right = ({*map(core_of, reach(side) & set(map(name_of, spelled)))} for side in link.nodes)
    is_unknown = any(isinstance(term.op, Weights) for term in link.inputs)
    return is_unknown and bool(left and right) and left.isdisjoint(right)


def _space_added(link: Link) -> str | None:
    """The U of the coset v + U."""
    if not link.chain.meanings.chance.usage.says("subspace|子空间"):
        return None
    numbers = {v.symbol for v in link.variables if Open.RANK in v.open and v.name.isupper()}
    last = (add.terms[-1] for side in link.nodes for add in side.find(Add))
    is_lone = len(numbers) == 1
    return next((latex(term) for term in last if is_lone and term in numbers), None)


def _unit_in_an_inner_product(link: Link) -> str | None:
    """As an entry of a vector that is written out."""
    inner = (a for side in link.nodes for a in side.find(Apply) if a.function == "inner")
    tables = (v for product in inner for v in product.arguments if isinstance(v, Row | Column))
    names = (symbol.name for table in tables for symbol in free_values(table))
    return next((name for name in names if is_a(name, Custom.IMAGINARY)), None)


def _is_a_sum_and_its_integral(left: Node, right: Node) -> bool:
    are_both = {type(left), type(right)} == {Over, Integral}
    return are_both and left.children[0] == right.children[0]


def _lays_out_a_gradient(left: Node, right: Node) -> bool:
    table = right.base if isinstance(right, Transpose) else right
    if not (
        isinstance(left, Derivative) and not left.variables and isinstance(table, Row | Column)
    ):
        return False
    slopes = {entry for entry in table.entries if isinstance(entry, Derivative)}
    return len(slopes) == len(table.entries)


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


def _constants_as_names(link: Link) -> Iterator[str]:
    """A moment of inertia is no matrix, and a stationary law no number."""
    nodes = [node for side in link.nodes for node in side.walk()]
    leads = sum(node.factors[:-1].count(Symbol("I")) for node in nodes if isinstance(node, Product))
    has_arrays = any(isinstance(node, Column | Transpose) for node in nodes) or any(
        v.rank and Open.RANK not in v.open for v in link.variables
    )
    is_identity = any(term.op is Op.IDENTITY for term in link.terms)
    if is_identity and 0 < leads == nodes.count(Symbol("I")) and not has_arrays:
        yield "I is read as the identity, and may be a number. If so, declare it."
    means = sum(p.factors[:-1].count(Symbol("E")) for p in nodes if isinstance(p, Product))
    if 0 < means == nodes.count(Symbol("E")) and _stands_before_random_letters(nodes):
        yield r"E is read as a number, and may be a mean. If so, write \mathbb{E}."
    if _has_a_bare_e(link, nodes):
        yield "e is read as Euler's number, and may be a neutral element or a name. Declare it."
    if Symbol(r"\pi") in link.nodes and not link.same_shape:
        yield r"\pi is read as a number, and may be a vector. If so, declare it."


def _has_a_bare_e(link: Link, nodes: Sequence[Node]) -> bool:
    """Among letters, with no exponent, and no function or limit that could give rise to it."""
    e, meanings = Symbol("e"), link.chain.meanings
    is_raised = any(isinstance(node, Power) and node.base == e for node in nodes)
    is_analysis = any(isinstance(n, Apply | Call | Over | Integral | Derivative) for n in nodes)
    is_bare = e in nodes and not (is_raised or is_analysis or meanings.meaning(e))
    return is_bare and bool(link.inputs) and not link.definitions


def _stands_before_random_letters(nodes: Sequence[Node]) -> bool:
    pairs = (pair for n in nodes if isinstance(n, Product) for pair in pairwise(n.factors))
    after = (s for first, rest in pairs if first == Symbol("E") for s in rest.find(Symbol))
    return any(looks_like(symbol.name, Custom.RANDOM) for symbol in after)


def _compared_under_a_sum(link: Link) -> Iterator[Node]:
    """The j of \\sum_{i = 1, i \\ne j}, if the other side has none."""
    for side, other in (link.nodes, link.nodes[::-1]):
        limits = (limit for over in side.find(Over) for limit in over.limits[1:])
        letters = (limit.operands[-1] for limit in limits if is_relation(limit, r"\ne"))
        yield from (letter for letter in letters if is_plain(letter) and letter not in other.walk())


def _multiplies_shapes(side: Node) -> bool:
    """(m \\times n)(n \\times p)"""
    factors = side.factors if isinstance(side, Product) else ()
    pairs = [f.factors for f in factors if isinstance(f, Product) and f.joints == (Joint.CROSS,)]
    return len(pairs) == len(factors) > 1 and all(a[1] == b[0] for a, b in pairwise(pairs))


def _is_a_table(side: Node) -> bool:
    rows = side.entries if isinstance(side, Column) else ()
    return len(rows) > 1 and all(isinstance(row, Row) and row.entries[1:] for row in rows)


def _is_a_matrix_of_numerals(side: Node) -> bool:
    """It has nothing left to work out."""
    is_bare = all(isinstance(node, Column | Row | Negate | Number) for node in side.walk())
    return _is_a_table(side) and is_bare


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


def _can_be_read_in_parts(link: Link) -> bool:
    for custom in imaginary_units(link):
        with suppress(Unreadable):
            return custom.of(link).same_shape
    return False


def _spreads_a_dot_product(link: Link, side: Node) -> bool:
    terms = side.terms if isinstance(side, Add) and link.sides[0].shape else ()
    products = (term for term in terms if isinstance(term, Product) and Joint.DOT in term.joints)
    return any(all(isinstance(f, Row) for f in product.factors) for product in products)


def _likely_unit(link: Link) -> str | None:
    """An undeclared i or j in an exponent of e, or anywhere if the words suggest it."""
    is_said = link.chain.meanings.chance.usage.says(r"imaginary|complex (number|plane)|复数|虚数")
    is_said = is_said or _writes_complex_numbers(link.chain.meanings.chance.usage.trees)
    exponents = (
        link.sides if is_said else [t.args[0] for t in link.terms if t.op == Entrywise("exp")]
    )
    inside = (part.variable for exponent in exponents for part in exponent.walk())
    own = (v for v in inside if v and Open.VALUE in v.open and not v.space.is_discrete)
    return next((v.label for v in own if is_a(v.label, Custom.IMAGINARY)), None)


def _writes_complex_numbers(trees: Sequence[Node]) -> bool:
    """As in 1 + 2i, with the real part first, in a section where i is no subscript."""
    unit = Symbol("i")
    if any(unit in symbol.indices for tree in trees for symbol in tree.find(Symbol)):
        return False
    pairs = (add.terms for tree in trees for add in tree.find(Add) if len(add.terms) == 2)
    # A lone 1 + i is as likely to add a rate of interest.
    parts = (part for real, part in pairs if is_constant(real) and part != unit)
    return any(set(part.find(Symbol)) == {unit} and not any(part.find(Power)) for part in parts)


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
