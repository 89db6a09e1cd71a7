"""Signs that a link is no step of a calculation, or that it was not read as it is meant."""

from __future__ import annotations

from collections import Counter
from itertools import compress, pairwise

from verify.context.chance.notation import as_moment, stem_of
from verify.context.clauses import Stance
from verify.context.facts import Definition, Open
from verify.conventions.letters import core_of
from verify.policy.note import AnyLink, Note, PlacedLink
from verify.policy.probes import ignores, sides_equal_to
from verify.syntax.differences import innermost_parts
from verify.syntax.lexicon import MOMENTS
from verify.syntax.tree import (
    ONE,
    Applied,
    Apply,
    Bars,
    Call,
    Derivative,
    Expectation,
    Fraction,
    Index,
    Joint,
    Negate,
    Node,
    Norm,
    Number,
    Over,
    Power,
    Product,
    Relation,
    Symbol,
)
from verify.syntax.trees import is_constant, name_of, random_arguments
from verify.terms.graph import Term
from verify.terms.links import Link
from verify.terms.operations import Average, Compare, Slope, Weights

_MOST_FACTORS = 10  # in both sides of a relation
_FEWEST_NODES = 7


def may_be_misread(note: Note, placed: PlacedLink) -> bool:
    link = placed.link
    return (
        has_needless_brackets(note, placed)
        or _has_an_operator(link)
        or _applies_a_map_twice(link)
        or all(map(_is_a_problem, link.nodes))
        or _has_a_law_in_words(link)
        or any(_is_stretched(note, link, definition) for definition in link.definitions)
        or _comes_to_nothing(link, note.options.seed)
        or any(
            variable.name in MOMENTS and variable.space.is_function for variable in link.variables
        )
        or _has_an_idle_symbol(link, note.options.seed)
        or _factorises_a_law(link)
        or _drops_conditions(link)
        or _averages_a_constant(link)
        or _uses_a_passing_value(placed)
    )


def _is_a_problem(side: Node) -> bool:
    """Between two, as in min |w| = min |w|^2, the sign may say that their solutions are alike."""
    is_bare = (f.function in ("min", "max") and len(f.arguments) == 1 for f in side.find(Apply))
    return any(is_bare) or (isinstance(side, Over) and side.operator in ("min", "max"))


def _has_an_operator(link: Link) -> bool:
    """A capital that is taken for a number, but only ever stands before functions, as D may."""
    products = (product for side in link.nodes for product in side.find(Product))
    pairs = (pair for product in products for pair in pairwise(product.factors))
    acting = Counter(name_of(a) for a, b in pairs if isinstance(b, Call | Applied) or b.bracketed)
    written = Counter(symbol.name for side in link.nodes for symbol in side.find(Symbol))
    unknown = (v for v in link.variables if Open.VALUE in v.open and not v.space.is_function)
    capitals = (v.name for v in unknown if not v.rank and core_of(v.name).lstrip("\\")[0].isupper())
    has_functions = any(variable.space.is_function for variable in link.variables)
    return has_functions and any(0 < written[name] == acting[name] for name in capitals)


def _applies_a_map_twice(link: Link) -> bool:
    """The g of g(g v + w) and of (g a)(g b), which opens every product that it stands in."""
    products = [product for side in link.nodes for product in side.find(Product)]
    opening = Counter(product.factors[0] for product in products)
    written = Counter(symbol for side in link.nodes for symbol in side.find(Symbol))
    guessed = {v.name for v in link.variables if Open.RANK in v.open and not v.rank}
    maps = (s for s, count in written.items() if s.name in guessed and opening[s] == count)
    return any(list(product.walk()).count(s) > 1 for s in maps for product in products)


def _has_an_idle_symbol(link: Link, seed: int) -> bool:
    """As a guessed real y is in `1[y = k]`. Nobody writes on both sides what changes neither."""
    if any(isinstance(term.op, Slope) for term in link.terms):
        return False
    return any(not link.is_on_one_side(t) and ignores(link, t, seed) for t in _tested(link))


def tests_a_guess(link: Link) -> bool:
    """How many members of a family pass a test turns on which values they may take."""
    return any(term.shape for term in _tested(link))


def _tested(link: Link) -> list[Term]:
    guessed = (t for t in link.inputs if t.variable and Open.DOMAIN in t.variable.open)
    return [t for t in guessed if any(isinstance(c.op, Compare) and t in c for c in link.terms)]


def _uses_a_passing_value(placed: PlacedLink) -> bool:
    """After the x = 1 of one example, the x^2 = 12 of the next is no arithmetic."""
    link, display = placed.link, placed.parsed.entry.passage
    pairs = zip(link.nodes, link.sides, strict=True)
    numbers = (node for node, side in pairs if not any(term in side for term in link.inputs))
    found = (link.chain.meanings.meaning(s) for node in numbers for s in node.find(Symbol))
    values = (d for d in found if isinstance(d, Definition) and _is_a_number(d.body))
    return not all(display.covers(d.span[0]) for d in values)


def _is_a_number(node: Node) -> bool:
    return is_constant(node.rewritten(lambda part: ONE if part == Symbol(r"\pi") else None))


def _averages_a_constant(link: Link) -> bool:
    """Where nothing is random, E(k) is some function, such as an elliptic integral."""
    means = filter(None, (as_moment(node) for side in link.nodes for node in side.walk()))
    is_fixed = not any(isinstance(term.op, Weights | Average) for term in link.terms)
    of_names = (mean for mean in means if isinstance(mean.body, Symbol))
    return any(is_fixed or _misses_its_law(link, mean) for mean in of_names)


def _misses_its_law(link: Link, mean: Expectation) -> bool:
    """The f of E_T[f] depends on T in some way that was not read."""
    under = {stem_of(symbol) for law in mean.laws for symbol in law.find(Symbol)}
    is_free = any(variable.name == name_of(mean.body) for variable in link.variables)
    return is_free and bool(under) and stem_of(mean.body) not in under


def _factorises_a_law(link: Link) -> bool:
    """p(x, y) = p(x) p(y) says that they are independent."""
    is_law, (left, right) = link.chain.meanings.chance.usage.is_law, link.nodes
    if isinstance(right, Over) and right.operator == "prod" and is_law(left) and is_law(right.body):
        return list(map(name_of, left.arguments)) == list(map(name_of, right.body.arguments))
    laws = [f for f in right.factors if is_law(f)] if isinstance(right, Product) else []
    parts = [argument for law in laws for argument in law.arguments]
    if not (is_law(left) and len(laws) > 1):
        return False
    return Counter(parts) == Counter(part for a in left.arguments for part in _joined_in(a))


def _drops_conditions(link: Link) -> bool:
    """A step that only leaves out what some laws are given uses an independence."""
    pairs = innermost_parts(*link.nodes)
    return bool(pairs) and all(is_given_less(link, after, before) for before, after in pairs)


def is_given_less(link: Link, law: Node, other: Node) -> bool:
    """Whether they are laws of the same variables, and the first lacks some conditions."""
    is_law = link.chain.meanings.chance.usage.is_law
    if not (is_law(law) and is_law(other) and random_arguments(law) == random_arguments(other)):
        return False
    return set(law.arguments) < set(other.arguments)


def _joined_in(event: Node) -> list[Node]:
    """The A and the B of AB, or of A \\cap B."""
    is_joint = isinstance(event, Product) or (isinstance(event, Apply) and event.function == "cap")
    return [part for own in event.children for part in _joined_in(own)] if is_joint else [event]


def is_random(link: Link) -> bool:
    """The arithmetic that ends a chain about chances is not."""
    spelled = {node for own in link.chain.resolver.setting.spellings.values() for node in own}
    nodes = (node for side in link.nodes for node in side.walk())
    return bool(spelled) and any(isinstance(n, Call | Expectation) or n in spelled for n in nodes)


def _has_a_law_in_words(link: Link) -> bool:
    """As a die has. Then a number takes the place of a probability."""
    shown = (any(isinstance(n, Call | Expectation) for n in side.walk()) for side in link.nodes)
    events = (a for side in link.nodes for call in side.find(Call) for a in call.arguments)
    left, right = ({f for f in side.find(Fraction) if f.top == ONE} for side in link.nodes)
    puts_in_a_chance = left != right and any(isinstance(event, Relation) for event in events)
    return is_random(link) and (puts_in_a_chance or not all(shown))


def puts_in_a_law(placed: PlacedLink, seed: int) -> bool:
    """The left side depends on a law that we do not know, and the right says what it is."""
    link, is_law = placed.link, placed.link.chain.meanings.chance.usage.is_law
    is_listed = is_law(link.nodes[0]) and not (link.position or placed.parsed.clause.before)
    if is_listed and link.definitions and not any(map(is_law, link.nodes[1].walk())):
        return True  # the answer to another question
    left, right = link.sides
    tables = [term for term in link.inputs if isinstance(term.op, Weights)]
    is_worked_out = not any(term in right for term in link.inputs)
    before, after = (set(side.walk()) for side in link.nodes)
    has_numbers = any(map(is_law, before - after)) and any(map(_is_a_chance, after - before))
    is_spelled_out = not is_worked_out or any(isinstance(n, Call | Apply) for n in after - before)
    has_a_formula = is_spelled_out and not any(table in right for table in tables)
    unknown = (term for term in (link.inputs if is_worked_out else tables) if term in left)
    return (has_numbers or has_a_formula) and not all(ignores(link, t, seed) for t in unknown)


def _is_a_chance(node: Node) -> bool:
    """A number between 0 and 1, as people write one."""
    if isinstance(node, Number):
        return node.digits.startswith(("0.", "."))
    return isinstance(node, Fraction) and all(isinstance(n, Number) for n in node.children)


def _is_stretched(note: Note, link: Link, definition: Definition) -> bool:
    """What was concluded of f(p), for a prime p say, is put to use at another argument.

    Or the formula does not show its arguments, which may then only label it.
    """
    origin = note.reading.origins.get(definition)
    is_concluded = origin and origin.clause.stance in (Stance.CONCLUDED, Stance.CONDITIONAL)
    if not is_concluded and set(definition.parameters) & set(definition.body.walk()):
        return False
    return is_called_elsewhere(link, definition)


def is_called_elsewhere(link: Link, definition: Definition) -> bool:
    """At other arguments than those of its formula."""
    calls = (c for side in link.nodes for c in side.find(Call) if c.function == definition.symbol)
    return any(call.arguments != definition.parameters for call in calls)


def _comes_to_nothing(link: Link, seed: int) -> bool:
    """A derivative, a moment or a chance is zero, or sure, where we have missed its symbols."""
    is_law = link.chain.meanings.chance.usage.is_law
    derived = [
        any(s.find(Derivative)) or any(map(as_moment, s.walk())) or is_law(s) for s in link.nodes
    ]
    trivial = ((0, derived), (1, list(map(is_law, link.nodes))))
    return any(any(own) and any(compress(sides_equal_to(n, link, seed), own)) for n, own in trivial)


def has_needless_brackets(note: Note, link: AnyLink) -> bool:
    """Nobody multiplies so: f^{-1}(x) is a call, and [x^n] g takes a coefficient."""
    text = note.reading.contents.document.maths
    plain = (side for side in link.written if isinstance(side, Fraction | Number))
    if any(side.bracketed and text[side.start] != "{" for side in plain):
        return True  # Legendre's symbol, an ideal, or the number of an equation
    for product in (found for side in link.written for found in side.find(Product)):
        for before, joint, after in zip(
            product.factors, product.joints, product.factors[1:], strict=False
        ):
            if joint is not Joint.NONE:
                continue
            opener = text[before.start : before.end].removeprefix(r"\left")
            if before.bracketed and _is_a_letter(before) and opener.startswith(("[", r"\lbrack")):
                return True
            is_named = _is_a_letter(before) and not before.bracketed
            if (
                is_named
                and isinstance(after, Symbol)
                and text[after.start] != "{"
                and after.bracketed
            ):
                return True
    return False


def is_a_bare_relation(link: AnyLink) -> bool:
    """Any two short products, such as rs and sr^{-1}, are one edit from equal."""
    meanings = link.statement.meanings
    if any(meanings.chance.usage.is_law(node) for side in link.written for node in side.walk()):
        return False
    counts = [_factors_in(side) for side in link.written]
    nodes = [node for side in link.written for node in side.walk()]
    is_tiny = len(nodes) < _FEWEST_NODES and not any(isinstance(n, Derivative) for n in nodes)
    return is_tiny or sum(counts) <= _MOST_FACTORS


def _is_a_letter(node: Node) -> bool:
    """Or a power of one."""
    return isinstance(node.base if isinstance(node, Power) else node, Symbol)


def _factors_in(node: Node) -> float:
    """Infinite if it is anything but a product."""
    match node:
        case Symbol() | Number():
            return 1
        case Power(base) | Expectation(body=base):
            return _factors_in(base)
        case Call(_, arguments):
            return max(map(_factors_in, arguments), default=1)
        case Product() | Fraction() | Negate() | Apply("inner"):
            return sum(map(_factors_in, node.children))
    return float("inf")


def is_a_name(side: Node) -> bool:
    """What an author may well be defining, or giving a value: x, f(x), |S|, log p(x)."""
    if isinstance(side, Index | Bars | Norm):
        return is_a_name(side.children[0])
    if isinstance(side, Power):
        return isinstance(side.base, Symbol)
    if isinstance(side, Apply) and side.function == "inner":
        return all(isinstance(argument, Symbol) for argument in side.children)
    if isinstance(side, Apply):
        return all(isinstance(argument, Call) for argument in side.children)
    return isinstance(side, Symbol | Call) or not side.children
