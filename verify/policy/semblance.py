"""Signs that a link is no step of a calculation, or that it was not read as it is meant."""

from __future__ import annotations

from itertools import compress

from verify.context.chance.notation import as_moment
from verify.context.clauses import Stance
from verify.context.facts import Definition
from verify.policy.note import AnyLink, Note, PlacedLink
from verify.policy.probes import vanishing_sides
from verify.syntax.tree import (
    ONE,
    Apply,
    Call,
    Derivative,
    Expectation,
    Fraction,
    Joint,
    Negate,
    Node,
    Number,
    Power,
    Product,
    Relation,
    Symbol,
)
from verify.terms.links import Link

_MOST_FACTORS = 10  # in both sides of a relation


def may_be_misread(note: Note, placed: PlacedLink) -> bool:
    link = placed.link
    return (
        has_needless_brackets(note, placed)
        or _has_a_law_in_words(link)
        or any(_is_stretched(note, link, definition) for definition in link.definitions)
        or _comes_to_nothing(link, note.options.seed)
    )


def is_random(link: Link) -> bool:
    return bool(link.chain.resolver.setting.spellings)


def _has_a_law_in_words(link: Link) -> bool:
    """As a die has. Then a number takes the place of a probability."""
    shown = (any(isinstance(n, Call | Expectation) for n in side.walk()) for side in link.nodes)
    events = (a for side in link.nodes for call in side.find(Call) for a in call.arguments)
    left, right = ({f for f in side.find(Fraction) if f.top == ONE} for side in link.nodes)
    puts_in_a_chance = left != right and any(isinstance(event, Relation) for event in events)
    return is_random(link) and (puts_in_a_chance or not all(shown))


def _is_stretched(note: Note, link: Link, definition: Definition) -> bool:
    """What was concluded of f(p), for a prime p say, is put to use at another argument."""
    origin = note.reading.origins.get(definition)
    if not (origin and origin.clause.stance in (Stance.CONCLUDED, Stance.CONDITIONAL)):
        return False
    calls = (c for side in link.nodes for c in side.find(Call) if c.function == definition.symbol)
    return any(call.arguments != definition.parameters for call in calls)


def _comes_to_nothing(link: Link, seed: int) -> bool:
    """A derivative, a moment or a chance is zero where we have missed what its symbols are."""
    is_law = link.chain.meanings.chance.usage.is_law
    derived = [
        isinstance(s, Derivative) or any(map(as_moment, s.walk())) or is_law(s) for s in link.nodes
    ]
    return any(derived) and any(compress(vanishing_sides(link, seed), derived))


def has_needless_brackets(note: Note, link: AnyLink) -> bool:
    """Nobody multiplies so: f^{-1}(x) is a call, and [x^n] g takes a coefficient."""
    text = note.reading.contents.document.maths
    if any(isinstance(s, Fraction) and s.bracketed and text[s.start] != "{" for s in link.written):
        return True  # Legendre's symbol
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
    return sum(counts) <= _MOST_FACTORS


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
