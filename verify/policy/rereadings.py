"""Alternatives in the tree: other readings of notation that is ambiguous on paper."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from verify.context.chance.notation import as_moment, is_divergence
from verify.context.draws import called
from verify.conventions.letters import Custom, is_a, looks_like
from verify.policy.alternative import Alternative
from verify.syntax.lexicon import without_bold
from verify.syntax.printing import latex
from verify.syntax.tree import (
    MINUS_ONE,
    TWO,
    WHOLE_AXIS,
    Add,
    Applied,
    Apply,
    Bars,
    Between,
    Call,
    Column,
    Derivative,
    Expectation,
    Fraction,
    Held,
    Index,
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
    Transpose,
)
from verify.syntax.trees import (
    bound_by,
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

_OF_PAIRS = {"gcd": Row, "lcm": Row, "binom": Column}

Rereading = Callable[[Node], Node | None]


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
    yield from (_power_inside, _factors_inside, _divisor_inside, _short_slash, _entry_of_inverse)
    yield from (_short_product, _moment_of_power, _standard_deviation)
    yield from (
        _short_function,
        _long_logarithm,
        _score_times,
        _tight_entrywise,
        _row_as_column,
        _mixed_number,
    )
    yield from (_escaped_determinant, _short_sum, _mean_divergence, _long_bar, _in_degrees)
    if link.chain.meanings.chance.usage.says("jacobian"):
        yield _size_of_determinant
    if not link.same_shape:
        yield _tuple_as_column
    if not link.inputs:
        yield from () if link.same_shape else (partial(_of_a_pair, name) for name in _OF_PAIRS)
        if link.chain.nodes[link.position + 2 :]:
            yield partial(_carried_on, link.nodes[1])
    if not any(term.shape for term in link.inputs):
        yield _angles_as_tuple
    symbols = {symbol for node in link.nodes for symbol in node.find(Symbol)}
    yield partial(_in_bold, symbols)
    yield partial(_negative_root, {definition.name for definition in link.definitions})
    if squares := {t.variable.name for t in link.inputs if t.variable and len(t.shape) == 2}:
        numbers = {t.variable.name for t in link.inputs if t.variable and not t.shape}
        yield partial(_multiple_of_identity, squares, numbers)
    unnamed = (d for side in link.nodes for d in side.find(Derivative) if not d.variables)
    for gradient in (d for d in unnamed if not isinstance(d.body, Call | Symbol)):
        yield from (partial(_in_variable, s) for s in dict.fromkeys(free_symbols(gradient.body)))
    left = link.nodes[0]
    yield lambda node: _short_derivative(node, stated=node is left)
    yield lambda node: _long_derivative(node) if node is left else None
    yield lambda node: _long_sum(node) if node is left else None
    vectors = [term.op for term in link.terms if len(term.shape) == 1]
    if any(isinstance(op, WholePower) for op in vectors):
        yield _squared_norm
    if Op.POWER in vectors:
        yield _upper_index
    if vectors:
        yield _entrywise_dot


def read_again(link: Link, reread: Rereading) -> Link:
    changed = [replace(old, body=old.body.rewritten(reread)) for old in link.definitions]
    meanings = link.chain.meanings.changed(changed, link.definitions)
    nodes = list(link.chain.nodes)
    nodes[link.position : link.position + 2] = (node.rewritten(reread) for node in link.nodes)
    return replace(link.chain, meanings=meanings, nodes=nodes).link(link.position)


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


def _in_bold(symbols: set[Symbol], node: Node) -> Node | None:
    """x_k beside a bold x_k"""
    if not isinstance(node, Symbol) or not node.indices or without_bold(node.name) != node.name:
        return None
    twins = (s for s in symbols if s != node and replace(s, name=without_bold(s.name)) == node)
    return next((twin.at(node) for twin in twins), None)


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


def in_base(link: Link, base: int) -> Iterator[Alternative]:
    def reread(node: Node) -> Node | None:
        if isinstance(node, Apply) and node.function == "log":
            inside = node.arguments[0].rewritten(reread)
            return Apply("logbase", (inside, Number(str(base)).at(node))).at(node)
        return None

    if any(reread(node) for side in link.nodes for node in side.walk()):
        advice = rf"it holds if \log is to base {base}. If so, write \log_{{{base}}}."
        yield Alternative(advice, partial(read_again, link, reread))


def _escaped_determinant(node: Node) -> Node | None:
    """\\log \\|K\\|, whose bars were escaped for Markdown"""
    match node:
        case Apply("log" | "sqrt", [Norm(inside, "") as norm]):
            return replace(node, arguments=(Bars(inside).at(norm),))
        case Power(Norm(inside, "") as norm, Fraction() | Negate()):
            return replace(node, base=Bars(inside).at(norm))
    return None


def _short_sum(node: Node) -> Node | None:
    """\\sum_i a_i + b_i, where the i of b_i is free"""
    if node.bracketed or not isinstance(node, Over | Negate | Product):
        return None
    last = node.body if isinstance(node, Over) else node.children[-1]
    terms = last if isinstance(node, Over) else _short_sum(last)
    if not isinstance(terms, Add) or terms.bracketed:
        return None
    first, *rest = terms.terms
    return Add((node.mapped(lambda part: first if part is last else part), *rest)).at(node)


def _long_bar(node: Node) -> Node | None:
    """a x + b x^2 |_0^1"""
    bars = list(node.find(Between)) if isinstance(node, Add) else []
    if len(bars) != 1 or bars[0].end != node.end or bars[0].body.bracketed:
        return None
    return replace(bars[0], body=node.rewritten(lambda n: bars[0].body if n is bars[0] else None))


def _is_open(node: Node, function: str) -> bool:
    return isinstance(node, Apply) and node.function == function and not node.bracketed


def _power_inside(node: Node) -> Node | None:
    """\\log(a + b)^n"""
    match node:
        case Power(Apply("log", [inside], bare=False, bracketed=False), exponent) if (
            exponent.start > inside.start
        ):
            return Apply("log", (Power(inside, exponent),))
    return None


def _factors_inside(node: Node) -> Node | None:
    """\\operatorname{tr}(A - B)^T (A - B)"""
    if not isinstance(node, Product):
        return None
    for i, factor in enumerate(node.factors[:-1]):
        function = factor.base if isinstance(factor, Transpose) else factor
        if _is_open(function, "tr") and set(node.joints[i:]) == {Joint.NONE}:
            first = function.children[0]
            first = replace(factor, base=first) if isinstance(factor, Transpose) else first
            trace = Apply("tr", (product_of((first, *node.factors[i + 1 :])),))
            return product_of((*node.factors[:i], trace), node.joints[:i])
    return None


def _divisor_inside(node: Node) -> Node | None:
    """\\log a / b"""
    match node:
        case Fraction(Apply(name, [inside], bare=True, bracketed=False), bottom, slash=True):
            return Apply(name, (Fraction(inside, bottom),))
    return None


def _mixed_number(node: Node) -> Node | None:
    """1\\frac{1}{2}"""
    match node:
        case Product([Number(), Fraction(Number(), Number(), slash=False)], [Joint.NONE]):
            return Add(node.factors, bracketed=True)
    return None


def _short_slash(node: Node) -> Node | None:
    """1/2x"""
    match node:
        case Fraction(top, Product([first, *others], joints, bracketed=False), slash=True):
            return Product((Fraction(top, first), *others), joints)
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


def _ending_at(operator: Node, count: int) -> Node:
    """The operator on the first `count` factors of its body, times the others."""
    body = operator.children[0]
    assert isinstance(body, Product)
    inside = product_of(body.factors[:count], body.joints[: count - 1])
    closed = replace(operator.mapped(lambda part: inside if part is body else part), bracketed=True)
    return product_of((closed, *body.factors[count:]), body.joints[count - 1 :])


def _short_product(node: Node) -> Node | None:
    """\\prod_i p(x_i | t) p(t)"""
    whole = _inner_products_ended(node)
    return _ended_with_its_index(whole) if whole and not _ends_in_a_kernel(whole) else None


def _ends_in_a_kernel(node: Over) -> bool:
    """The e^{-t} of \\prod_i t^{k_i} e^{-t} belongs to each density, with the factors before it."""
    *before, last = node.body.factors if isinstance(node.body, Product) else (node.body,)
    shared = {symbol for factor in before for symbol in free_symbols(factor)} | {Symbol("e")}
    return isinstance(last, Power) and name_of(last.base) == "e" and shared >= {*free_symbols(last)}


def _inner_products_ended(node: Node) -> Over | None:
    """They end first, which leaves their later factors in this product's reach."""
    if not isinstance(node, Over) or node.operator != "prod" or node.body.bracketed:
        return None

    def ended(inner: Node) -> Node | None:
        whole = _inner_products_ended(inner)
        return (_ended_with_its_index(whole) or whole) if whole else None

    return replace(node, body=node.body.rewritten(ended))


def _ended_with_its_index(node: Over) -> Node | None:
    body, indices = node.body, set(bound_by(node))
    if isinstance(body, Fraction) and body.slash:
        apart = indices and indices.isdisjoint(free_symbols(body.bottom))
        return replace(body, top=replace(node, body=body.top)) if apart else None
    factors = body.factors if isinstance(body, Product) else ()
    using = [i for i, factor in enumerate(factors) if indices.intersection(free_symbols(factor))]
    return _ending_at(node, using[-1] + 1) if using and using[-1] + 1 < len(factors) else None


def _short_derivative(node: Node, stated: bool) -> Node | None:
    """\\frac{d}{dx} [u] v. As a whole left side, that is rather a forgotten product rule."""
    if not (
        isinstance(node, Derivative) and node.prefix and isinstance(body := node.body, Product)
    ):
        return None
    later = [i for i, factor in enumerate(body.factors) if i and isinstance(factor, Derivative)]
    joints = [i + 1 for i, joint in enumerate(body.joints) if joint is not Joint.NONE]
    closed = isinstance(body.factors[0], Call | Apply) or body.factors[0].bracketed
    if body.bracketed or not (later or joints or closed) or (stated and not later):
        return None
    return _ending_at(node, min([*later, *joints], default=1))


def _short_function(node: Node) -> Node | None:
    """\\log p(x) r(x), and \\sin x e^x"""
    match node:
        case Apply(_, [Product([Call(), *_])], bare=True):
            return _ending_at(node, 1)
        case Apply(_, [Product(factors)], bare=True):
            later = (i for i, f in enumerate(factors) if i and _opens_a_factor(factors[i - 1], f))
            return _ending_at(node, end) if (end := next(later, 0)) else None
    return None


def _long_logarithm(node: Node) -> Node | None:
    """\\log \\frac{1}{Z} \\exp(x)"""
    factors = node.factors if isinstance(node, Product) else ()
    for at, factor in enumerate(factors[:-1]):
        match factor, factors[at + 1]:
            case Apply("log", [inside], bare=True), Apply("exp") if not factor.bracketed:
                whole = Apply("log", (product_of((inside, *factors[at + 1 :])),))
                return product_of((*factors[:at], whole))
    return None


def _opens_a_factor(before: Node, factor: Node) -> bool:
    is_exponential = isinstance(factor, Power) and name_of(factor.base) == "e"
    stands_apart = factor.bracketed or is_exponential or isinstance(factor, Fraction)
    return stands_apart and is_plain(before) and before.name != r"\pi"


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


def _score_times(node: Node) -> Node | None:
    """\\nabla \\log p(x) r(x), where r is neither in the logarithm nor differentiated."""
    if isinstance(node, Derivative) and (body := _short_function(node.body)):
        return _ending_at(replace(node, body=body), 1)
    return None


def _long_derivative(node: Node) -> Node | None:
    """\\nabla_w \\frac12 w^2 + bw"""
    match node:
        case Add([Derivative(prefix=True) as first, *later]):
            return _taking_in(first, later)
    return None


def _long_sum(node: Node) -> Node | None:
    """\\sum_i a_i + 2"""
    match node:
        case Add([Over("sum") as first, *later]):
            return _taking_in(first, later)
    return None


def _taking_in(operator: Derivative | Over, later: list[Node]) -> Node | None:
    """None if brackets end it, or if a later term has an operator of its kind."""
    others = any(part for term in later for part in term.find(type(operator)))
    if operator.bracketed or operator.body.bracketed or others:
        return None
    return replace(operator, body=Add((operator.body, *later)))


def _moment_of_power(node: Node) -> Node | None:
    """\\mathbb{E}(x - m)^2"""
    if isinstance(node, Power) and not node.base.bracketed and (mean := as_moment(node.base)):
        is_a_sum = isinstance(mean.body, Add)
        return replace(mean, body=Power(mean.body, node.exponent)) if is_a_sum else None
    return None


def _standard_deviation(node: Node) -> Node | None:
    """\\mathcal{N}(\\mu, \\sigma)"""
    if isinstance(node, Call) and node.arguments and built_in_function(node.function) == "normal":
        *others, spread = node.arguments
        if is_a(name_of(spread), Custom.DEVIATION):
            return replace(node, arguments=(*others, Power(spread, TWO)))
    return None


def _tight_entrywise(node: Node) -> Node | None:
    """W^T a \\odot b"""
    if not isinstance(node, Product):
        return None
    for at in range(1, len(node.joints)):
        if node.joints[at - 1 : at + 1] == (Joint.NONE, Joint.ENTRYWISE):
            pair = Product(node.factors[at : at + 2], (Joint.ENTRYWISE,), bracketed=True)
            factors = (*node.factors[:at], pair, *node.factors[at + 2 :])
            return product_of(factors, node.joints[:at] + node.joints[at + 1 :])
    return None


def _entrywise_dot(node: Node) -> Node | None:
    """a \\cdot b"""
    if isinstance(node, Product) and Joint.DOT in node.joints:
        joints = tuple(Joint.ENTRYWISE if joint is Joint.DOT else joint for joint in node.joints)
        return replace(node, joints=joints)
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
    is_whole = all(whole_number(entry) is not None for entry in node.children)
    return Apply(function, node.children).at(node) if is_a_pair and is_whole else None


def _carried_on(right: Node, node: Node) -> Node | None:
    """The 7 of 3 + 4 = 7 + 2 = 9, as it is keyed into a calculator"""
    goes_on = isinstance(node, Add | Product) or (isinstance(node, Fraction) and node.slash)
    first = node.children[0] if node is right and goes_on else None
    return first if isinstance(first, Number) else None


def _angles_as_tuple(node: Node) -> Node | None:
    """\\langle 1, 2 \\rangle"""
    is_pair = isinstance(node, Apply) and node.function == "inner"
    return Row(node.children, has_commas=True).at(node) if is_pair else None


def _in_degrees(node: Node) -> Node | None:
    """\\cos 60"""
    match node:
        case Apply("sin" | "cos" | "tan" | "cot" | "sec" | "csc", [Number() as angle]):
            parts = Product((angle, Symbol(r"\pi")), (Joint.NONE,)), Number("180")
            return replace(node, arguments=(Fraction(*parts).at(angle),))
        case Apply("arcsin" | "arccos" | "arctan", [ratio]) if not any(ratio.find(Symbol)):
            return Fraction(Product((Number("180"), node), (Joint.NONE,)), Symbol(r"\pi")).at(node)
    return None


def _upper_index(node: Node) -> Node | None:
    """x^i"""
    if isinstance(node, Power) and isinstance(node.base, Symbol) and is_plain(node.exponent):
        return replace(node.base, indices=(node.exponent, *node.base.indices))
    return None
