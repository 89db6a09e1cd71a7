"""Alternatives in the tree: other readings of notation that is ambiguous on paper."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from verify.context.chance.notation import is_divergence
from verify.context.draws import called
from verify.context.meanings import Meanings
from verify.context.tuples import angles_as_tuple
from verify.conventions.letters import Custom, is_a, looks_like
from verify.policy.alternative import Alternative
from verify.policy.reaches import Rereading, other_reaches
from verify.policy.shorthands import other_shorthands
from verify.syntax.inverses import as_odd_arccot
from verify.syntax.lexicon import without_bold
from verify.syntax.printing import latex
from verify.syntax.tree import (
    MINUS_ONE,
    ONE,
    TWO,
    WHOLE_AXIS,
    ZERO,
    Add,
    Applied,
    Apply,
    Bars,
    Call,
    Column,
    Derivative,
    Expectation,
    Fraction,
    Held,
    Index,
    Infinity,
    Integral,
    Joint,
    Moment,
    Negate,
    Node,
    Norm,
    Number,
    Over,
    Power,
    Product,
    Row,
    Symbol,
)
from verify.syntax.trees import (
    free_symbols,
    is_plain,
    name_of,
    product_of,
    random_arguments,
    whole_number,
)
from verify.syntax.vocabulary import built_in_function
from verify.terms.links import Link
from verify.terms.operations import Op, WholePower

_ANY_INDEX = Symbol(r"\iota'")
_PI = Symbol(r"\pi")
_RIGHT_ANGLES: dict[Node, Node] = {
    Number("90"): Fraction(_PI, TWO),
    Number("180"): _PI,
    Number("270"): Fraction(product_of((Number("3"), _PI)), TWO),
    Number("360"): product_of((TWO, _PI)),
}
_OF_PAIRS = {"gcd": Row, "lcm": Row, "binom": Column}


def rereadings(link: Link) -> Iterator[Alternative]:
    trees = [*link.nodes, *(definition.body for definition in link.definitions)]
    for reread in _rereadings(link):
        if first := next(
            (new for tree in trees for node in tree.walk() if (new := reread(node))), None
        ):
            advice = f"it holds only if {latex(first)} is meant. If so, write that."
            yield Alternative(advice, partial(read_again, link, reread))
    yield from _as_data(link)
    if any(_may_be_a_convolution(node) for tree in trees for node in tree.walk()):
        yield Alternative("a * between functions may be a convolution, which is not read.")


def _may_be_a_convolution(node: Node) -> bool:
    return (
        isinstance(node, Applied)
        and isinstance(node.body, Product)
        and Joint.CROSS in node.body.joints
    )


def _rereadings(link: Link) -> Iterator[Rereading]:
    is_first = not any(side.children for side in link.chain.nodes[: link.position])
    yield from other_reaches(link.nodes[0], opens_its_chain=is_first)
    yield _derivative_as_a_factor
    yield from (_entry_of_inverse, _standard_deviation, _row_as_column)
    yield from other_shorthands(link)
    yield from (_escaped_determinant, _mean_divergence, _in_degrees, _odd_root, as_odd_arccot)
    yield _turned_in_degrees
    if not link.inputs:
        yield from (partial(_over_its_support, end) for end in (Infinity(), ONE))
    if link.chain.meanings.chance.usage.says("jacobian"):
        yield _size_of_determinant
    if not link.same_shape:
        yield _tuple_as_column
    if not link.inputs:
        pairs = ["binom"] if link.same_shape else _OF_PAIRS
        yield from (partial(_of_a_pair, name) for name in pairs)
        if link.chain.nodes[link.position + 2 :]:
            yield partial(_carried_on, link.nodes[1])
    if not any(term.shape for term in link.inputs):
        yield angles_as_tuple
    yield partial(_over_its_axis, link.chain.meanings)
    yield partial(_in_its_own_parameter, link)
    symbols = {symbol for node in link.nodes for symbol in node.find(Symbol)}
    yield partial(_in_bold, symbols)
    yield from (partial(_renamed, *names) for names in _twins_in_case(link))
    yield partial(_negative_root, {definition.name for definition in link.definitions})
    if squares := {t.variable.name for t in link.inputs if t.variable and len(t.shape) == 2}:
        numbers = {t.variable.name for t in link.inputs if t.variable and not t.shape}
        yield partial(_multiple_of_identity, squares, numbers)
    unnamed = (d for side in link.nodes for d in side.find(Derivative) if not d.variables)
    for gradient in (d for d in unnamed if not isinstance(d.body, Call | Symbol)):
        yield from (partial(_in_variable, s) for s in dict.fromkeys(free_symbols(gradient.body)))
    vectors = [term.op for term in link.terms if len(term.shape) == 1]
    if any(isinstance(op, WholePower) for op in vectors):
        yield _squared_norm
    if Op.POWER in vectors:
        yield _upper_index
    if vectors:
        yield _entrywise_dot
    yield _entrywise_star


def read_again(link: Link, reread: Rereading) -> Link:
    changed = [replace(old, body=old.body.rewritten(reread)) for old in link.definitions]
    meanings = link.chain.meanings.changed(changed, link.definitions)
    nodes = list(link.chain.nodes)
    nodes[link.position : link.position + 2] = (node.rewritten(reread) for node in link.nodes)
    return replace(link.chain, meanings=meanings, nodes=nodes).link(link.position)


def if_read(link: Link, reread: Rereading, advice: str) -> Iterator[Alternative]:
    """Nothing, if the link has no such notation."""
    if any(reread(node) for side in link.nodes for node in side.walk()):
        yield Alternative(advice, partial(read_again, link, reread))


def _derivative_as_a_factor(node: Node) -> Node | None:
    """In the chain rule, the bracket after \\partial f / \\partial x multiplies it."""
    applied = node.base if isinstance(node, Power) else node
    match applied:
        case Applied(Derivative() as slope, [Call(_, [inside])]) if inside.children:
            factor: Node = replace(inside, bracketed=True)
            factor = replace(node, base=factor) if isinstance(node, Power) else factor
            return Product((replace(slope, bracketed=True), factor), (Joint.NONE,)).at(node)
    return None


def _as_data(link: Link) -> Iterator[Alternative]:
    """y = Xw + ε says how data came about. Nobody differentiates through it."""
    for model in link.definitions:
        terms = model.body.terms if isinstance(model.body, Add) else ()
        if any(looks_like(name_of(term), Custom.NOISE) for term in terms):
            held = link.chain.meanings.changed([replace(model, body=Held(model.body))], [model])
            advice = (
                f"it holds if {model.label}, which is modelled with noise, is data that stays "
                f"fixed."
            )
            yield Alternative(advice, partial(link.under, held))


def _over_its_axis(meanings: Meanings, node: Node) -> Node | None:
    """\\sum_j, whose j was given a shorter range for another formula"""
    match node:
        case Over("sum", body, [Symbol(_, ()) as counter], None):
            found = meanings.declared(counter)
            if found and found.space.is_index and _ANY_INDEX not in body.walk():
                return node.rewritten(lambda part: _ANY_INDEX.at(part) if part == counter else None)
    return None


def _in_its_own_parameter(link: Link, node: Node) -> Node | None:
    """The r(s) that follows r(t) and s = 5t, for the same quantity in another variable"""
    reach = link.chain.meanings.reach
    for found in link.definitions if isinstance(node, Call) and node is link.nodes[0] else ():
        match node, found.head:
            case Call(name, [Symbol() as new]), Call(same, [Symbol() as old]) if name == same:
                if new != old and (old.name in reach(new) or new.name in reach(old)):
                    return replace(node, arguments=(old.at(new),))
    return None


def _in_bold(symbols: set[Symbol], node: Node) -> Node | None:
    """x_k beside a bold x_k"""
    if not isinstance(node, Symbol) or not node.indices or without_bold(node.name) != node.name:
        return None
    twins = (s for s in symbols if s != node and replace(s, name=without_bold(s.name)) == node)
    return next((twin.at(node) for twin in twins), None)


def _twins_in_case(link: Link) -> Iterator[tuple[str, str]]:
    """A sample is X_i on one side and x_i on the other."""
    lonely = (t.variable for t in link.inputs if t.shape and link.is_on_one_side(t))
    names = {variable.name for variable in lonely if variable}
    members = {s.name for side in link.nodes for s in side.find(Symbol) if s.indices}
    return ((name, name.lower()) for name in sorted(members) if name != name.lower() in names)


def _renamed(old: str, new: str, node: Node) -> Node | None:
    is_a_member = isinstance(node, Symbol) and node.name == old and node.indices
    return replace(node, name=new) if isinstance(node, Symbol) and is_a_member else None


def _multiple_of_identity(matrices: set[str], numbers: set[str], node: Node) -> Node | None:
    """The λ of (A - λ) v"""
    terms = node.terms if isinstance(node, Add) and node.bracketed else ()
    names = [name_of(term.operand if isinstance(term, Negate) else term) for term in terms]
    if len(names) != 2 or names[0] not in matrices or names[1] not in numbers:
        return None
    scaled = Product((terms[1], Symbol("I").at(node)), (Joint.NONE,)).at(node)
    return replace(node, terms=(terms[0], scaled)) if isinstance(node, Add) else None


def _in_variable(variable: Symbol, node: Node) -> Node | None:
    """\\nabla \\|Ax - b\\|^2, in A"""
    if isinstance(node, Derivative) and not node.variables and variable in node.body.walk():
        return replace(node, variables=(variable,) * node.order)
    return None


def _negative_root(defined: set[str], node: Node) -> Node | None:
    """A name of which only the square is defined"""
    if isinstance(node, Symbol) and f"{node.name}^{{2}}" in defined:
        return None if is_a(node.name, Custom.DEVIATION) else Negate(node).at(node)
    return None


def _escaped_determinant(node: Node) -> Node | None:
    """\\log \\|K\\|, whose bars were escaped for Markdown"""
    match node:
        case Apply("log" | "sqrt", [Norm(inside, "") as norm]):
            return replace(node, arguments=(Bars(inside).at(norm),))
        case Power(Norm(inside, "") as norm, Fraction() | Negate()):
            return replace(node, base=Bars(inside).at(norm))
    return None


def _entry_of_inverse(node: Node) -> Node | None:
    """S_{ij}^{-1}"""
    match node:
        case Power(Symbol(name, [_, _] as indices, bracketed=False), exponent) if (
            exponent == MINUS_ONE
        ):
            return Index(Power(Symbol(name), exponent), tuple(indices))
    return None


def _squared_norm(node: Node) -> Node | None:
    """(Xw - y)^2"""
    if isinstance(node, Power) and node.exponent == TWO and not isinstance(node.base, Norm):
        return Power(Norm(node.base), TWO)
    return None


def _size_of_determinant(node: Node) -> Node | None:
    """The bars of a Jacobian, which also drop its sign"""
    return Bars(Apply("det", (node.inside,))) if isinstance(node, Bars) else None


def _mean_divergence(node: Node) -> Node | None:
    """KL(P(Y | X) \\| Q(Y | X)), averaged over X"""
    law = node.arguments[0] if is_divergence(node) else None
    given = law.arguments[len(random_arguments(law)) :] if isinstance(law, Call) else ()
    if not isinstance(law, Call) or not given or not all(name_of(g).isupper() for g in given):
        return None
    return Expectation(Moment.MEAN, node, (called(law.function, given, (), law),)).at(node)


def _standard_deviation(node: Node) -> Node | None:
    """\\mathcal{N}(\\mu, \\sigma)"""
    if isinstance(node, Call) and node.arguments and built_in_function(node.function) == "normal":
        *others, spread = node.arguments
        if is_a(name_of(spread), Custom.DEVIATION):
            return replace(node, arguments=(*others, Power(spread, TWO)))
    return None


def _entrywise_dot(node: Node) -> Node | None:
    """a \\cdot b"""
    if isinstance(node, Product) and Joint.DOT in node.joints:
        joints = tuple(Joint.ENTRYWISE if joint is Joint.DOT else joint for joint in node.joints)
        return replace(node, joints=joints)
    return None


def _entrywise_star(node: Node) -> Node | None:
    """* between two tables, as a program would take it"""
    match node:
        case Product([Column(), Column()], [Joint.CROSS]):
            return replace(node, joints=(Joint.ENTRYWISE,))
    return None


def _row_as_column(node: Node) -> Node | None:
    """W_{k,:}"""
    if isinstance(node, Symbol) and node.indices[1:] == (WHOLE_AXIS,):
        return replace(node, indices=node.indices[:1])
    return None


def _tuple_as_column(node: Node) -> Node | None:
    """(a, b)"""
    return Column(node.entries).at(node) if isinstance(node, Row) and node.has_commas else None


def _of_a_pair(function: str, node: Node) -> Node | None:
    """(12, 18), and 5 above 2"""
    is_a_pair = isinstance(node, _OF_PAIRS[function]) and len(node.children) == 2
    numbers = [n for n in map(whole_number, node.children) if n is not None] if is_a_pair else []
    fits = len(numbers) == 2 and (function != "binom" or numbers[0] >= numbers[1])
    return Apply(function, node.children).at(node) if fits else None


def _carried_on(right: Node, node: Node) -> Node | None:
    """The 7 of 3 + 4 = 7 + 2 = 9, as it is keyed into a calculator"""
    is_a_root = isinstance(node, Apply) and node.function == "sqrt"
    goes_on = is_a_root or isinstance(node, Add | Product | Fraction | Power)
    first = node.children[0] if node is right and goes_on else None
    return first if isinstance(first, Number) and first != ONE else None


def _in_degrees(node: Node) -> Node | None:
    """\\cos 60"""
    match node:
        case Apply("sin" | "cos" | "tan" | "cot" | "sec" | "csc", [typed]):
            is_marked = isinstance(typed, Power) and typed.exponent == ZERO  # 30^0
            angle = typed.children[0] if is_marked else typed
            if not _is_in_whole_numbers(angle):
                return None
            parts = Product((angle, _PI), (Joint.NONE,)), Number("180")
            return replace(node, arguments=(Fraction(*parts).at(angle),))
        case Apply("arcsin" | "arccos" | "arctan", [ratio]) if not any(ratio.find(Symbol)):
            return Fraction(Product((Number("180"), node), (Joint.NONE,)), _PI).at(node)
    return None


def _turned_in_degrees(node: Node) -> Node | None:
    """\\tan(180 - A)"""
    match node:
        case Apply("sin" | "cos" | "tan" | "cot" | "sec" | "csc", [Add() as angle]):
            turned = angle.rewritten(_RIGHT_ANGLES.get)
            return replace(node, arguments=(turned,)) if turned != angle else None
    return None


def _over_its_support(end: Node, node: Node) -> Node | None:
    """An integral with no limits, whose integrand lives only from 0 on"""
    is_open = isinstance(node, Integral) and node.low is None and node.high is None
    return replace(node, low=ZERO, high=end) if isinstance(node, Integral) and is_open else None


def _is_in_whole_numbers(angle: Node) -> bool:
    """Or is one number"""
    terms = angle.terms if isinstance(angle, Add) else ()
    sizes = (term.operand if isinstance(term, Negate) else term for term in terms)
    return isinstance(angle, Number) or (bool(terms) and all(map(whole_number, sizes)))


def _odd_root(node: Node) -> Node | None:
    """(-8)^{1/3}"""
    match node:
        case Power(Negate(Number() as size), Fraction(top, bottom) as exponent):
            if (whole_number(bottom) or 0) % 2 and (count := whole_number(top)):
                root = Power(size, exponent).at(node)
                return Negate(root).at(node) if count % 2 else root
    return None


def _upper_index(node: Node) -> Node | None:
    """x^i"""
    if isinstance(node, Power) and isinstance(node.base, Symbol) and is_plain(node.exponent):
        return replace(node.base, indices=(node.exponent, *node.base.indices))
    return None
