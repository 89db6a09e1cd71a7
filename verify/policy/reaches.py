"""Other places at which an operator may end, where no bracket shows it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from verify.context.chance.notation import as_moment
from verify.conventions.letters import Custom, is_a
from verify.syntax.tree import (
    Add,
    Apply,
    Between,
    Call,
    Derivative,
    Fraction,
    Joint,
    Negate,
    Node,
    Number,
    Over,
    Power,
    Product,
    Symbol,
    Transpose,
)
from verify.syntax.trees import (
    bound_by,
    free_symbols,
    is_plain,
    name_of,
    product_of,
)

Rereading = Callable[[Node], Node | None]


def other_reaches(left: Node, opens_its_chain: bool) -> Iterator[Rereading]:
    """`left` is the link's left side, whose operator is what the link works out."""
    yield from (_power_inside, _factors_inside, _divisor_inside, _short_slash, _short_product)
    yield from (_moment_of_power, _short_function, _long_logarithm, _score_times)
    yield from (_tight_entrywise, _short_sum, _long_bar, _product_to_a_dot, _signed_factorial)
    yield from (partial(_slash_in_a_sum, takes_more) for takes_more in (False, True))
    yield from (_long_slash, _logarithm_past_a_dot, _power_of_gradient)
    yield lambda node: _short_derivative(node, stated=opens_its_chain and node is left)
    yield lambda node: _long_derivative(node) if node is left else None
    yield _long_derivative_in_a_sum
    yield from (partial(_long_sums, left, count) for count in (None, 1))
    yield from (_sum_that_runs_on, _sum_to_its_bracket, _short_angle, _power_of_a_sine)
    yield partial(_sum_multiplied_out, left)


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
        case Power(Apply("log" | "logbase" as name, [inside, *base], bare=False) as log, exponent):
            if exponent.start > inside.start and not log.bracketed:
                return Apply(name, (Power(inside, exponent), *base))
    return None


def _power_of_gradient(node: Node) -> Node | None:
    """\\nabla L^2"""
    match node:
        case Derivative(Power(base, exponent, bracketed=False), ()):
            return Power(replace(node, body=base, bracketed=True), exponent).at(node)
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
        case Fraction(Power(Apply(name, [inside]), power, bracketed=False), bottom, slash=True):
            if power.start < inside.start and not inside.bracketed:  # \sin^2 x / 2
                return Power(Apply(name, (Fraction(inside, bottom),)), power)
    return None


def _signed_factorial(node: Node) -> Node | None:
    """-\\frac12!"""
    match node:
        case Negate(Apply("factorial", [Fraction(bracketed=False) as half])):
            return Apply("factorial", (Negate(half, bracketed=True),)).at(node)
    return None


def _short_slash(node: Node) -> Node | None:
    """1/2x"""
    match node:
        case Fraction(top, Product([first, *others], joints, bracketed=False), slash=True):
            return Product((Fraction(top, first), *others), joints)
    return None


def _long_slash(node: Node) -> Node | None:
    """5! / 3! 2!, 1 / 2 \\sqrt{x}, and 6 / 3 \\times 10^8"""
    factors = node.factors if isinstance(node, Product) else ()
    at = next((i for i, factor in enumerate(factors[:-1]) if _is_an_open_slash(factor)), None)
    if at is None or not isinstance(node, Product):
        return None
    top, first = factors[at].children
    divided = Fraction(top, product_of((first, *factors[at + 1 :]), node.joints[at:])).at(node)
    return product_of((*factors[:at], divided), node.joints[:at])


def _slash_in_a_sum(takes_the_terms_before: bool, node: Node) -> Node | None:
    """1 / 1 + x^2, and 5 - 1 / 3 - 1, typed as they are spoken"""
    terms = node.terms if isinstance(node, Add) else ()
    sizes = [term.operand if isinstance(term, Negate) else term for term in terms]
    places = [i for i, size in enumerate(sizes) if _is_an_open_slash(size)]
    if len(places) != 1:
        return None
    (at,) = places
    last, first = sizes[at].children
    last = last if terms[at] is sizes[at] else Negate(last)
    before = terms[:at] if takes_the_terms_before else ()
    divided = Fraction(_sum_of(*before, last), _sum_of(first, *terms[at + 1 :])).at(node)
    return _sum_of(*terms[len(before) : at], divided).at(node)


def _is_an_open_slash(node: Node) -> bool:
    return isinstance(node, Fraction) and node.slash and not node.bracketed


def _sum_of(*terms: Node) -> Node:
    return Add(terms) if terms[1:] else terms[0]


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


def _product_to_a_dot(node: Node) -> Node | None:
    """\\prod_i t^{k_i} e^{-t} \\cdot b e^{-bt}"""
    match node:
        case Over("prod", Product(factors, joints, bracketed=False)):
            for at in (at for at, joint in enumerate(joints, 1) if joint is not Joint.NONE):
                if set(bound_by(node)).isdisjoint(free_symbols(product_of(factors[at:]))):
                    return _ending_at(node, at)
    return None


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


def _short_angle(node: Node) -> Node | None:
    """\\sin \\theta m g, and \\cos \\omega t \\vec v"""
    match node:
        case Apply("sin" | "cos" | "tan", [Product(factors)], bare=True):
            ends = (at for at, f in enumerate(factors[:-1], 1) if is_a(name_of(f), Custom.ANGLE))
            return _ending_at(node, end) if (end := next(ends, 0)) else None
    return None


def _power_of_a_sine(node: Node) -> Node | None:
    """\\cos \\theta^2"""
    match node:
        case Apply("sin" | "cos" | "tan", [Power(Symbol(name) as angle, Number() as n)], bare=True):
            whole = replace(node, arguments=(angle,), bracketed=True)
            return Power(whole, n).at(node) if is_a(name, Custom.ANGLE) and name != "t" else None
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


def _logarithm_past_a_dot(node: Node) -> Node | None:
    """\\log x \\cdot y"""
    match node:
        case Product(
            [Apply("log" | "logbase", [inside, *base], bare=True) as first, last], [joint]
        ):
            if joint is not Joint.NONE and not first.bracketed:
                return replace(first, arguments=(product_of((inside, last)).at(node), *base))
    return None


def _opens_a_factor(before: Node, factor: Node) -> bool:
    is_exponential = isinstance(factor, Power) and name_of(factor.base) == "e"
    stands_apart = factor.bracketed or is_exponential or isinstance(factor, Fraction)
    return stands_apart and is_plain(before) and before.name != r"\pi"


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


def _long_derivative_in_a_sum(node: Node) -> Node | None:
    """Whoever lets a sum run on without brackets does so with a derivative in it."""
    if not isinstance(node, Over) or node.body.bracketed:
        return None
    body = _long_derivative(node.body)
    return replace(node, body=body) if body else None


def _long_sums(left: Node, count: int | None, node: Node) -> Node | None:
    """\\sum_i a_i + 2 as the left side, and wherever the other repeats its terms.

    `count` is how many of the later terms it takes in, if not all.
    """
    match left, node:
        case Add([Over("sum") as model, *tail]), Add([Over("sum") as first, *later]):
            tail = tail[:count]
            is_alike = first.body == model.body and later[: len(tail)] == tail
            if is_alike and (longer := _taking_in(first, tail)):
                rest = later[len(tail) :]
                return Add((longer, *rest)).at(node) if rest else longer
    return None


def _sum_that_runs_on(node: Node) -> Node | None:
    """\\frac16 \\sum_i i^2 + i + 6, whose author writes no brackets around a sum's terms."""
    over = _opening_sum(node)
    return _run_on(node) if over and isinstance(over.body, Add) else None


def _opening_sum(node: Node) -> Over | None:
    """The one that ends the first of several terms."""
    first = node.terms[0] if isinstance(node, Add) else None
    over = first.factors[-1] if isinstance(first, Product) and not first.bracketed else first
    return over if isinstance(over, Over) else None


def _run_on(node: Node) -> Node | None:
    over, (first, *later) = _opening_sum(node), node.children
    longer = over and _taking_in(over, later)
    return longer and first.rewritten(lambda part: longer if part is over else None)


def _sum_multiplied_out(left: Node, node: Node) -> Node | None:
    """\\sum_k (a k + b) h = \\sum_k a k h + b h"""
    match left, node:
        case Over("sum", Product() as body), Add(terms) if not any(terms[0].find(Add)):
            is_opened = any(len(add.terms) == len(terms) for add in body.find(Add))
            return _run_on(node) if is_opened else None
    return None


def _sum_to_its_bracket(node: Node) -> Node | None:
    """(\\sum_i 2i - 1)"""
    match node:
        case Add([Over("sum") as first, *later], bracketed=True):
            longer = _taking_in(first, later)
            return longer and replace(longer, bracketed=True)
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
