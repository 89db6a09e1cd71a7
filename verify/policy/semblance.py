"""What the look of a link says of whether it is a step of a calculation, and was read as one."""

from __future__ import annotations

from verify.policy.note import AnyLink, Note
from verify.syntax.tree import (
    Call,
    Expectation,
    Fraction,
    Joint,
    Negate,
    Node,
    Number,
    Power,
    Product,
    Symbol,
)

_MOST_FACTORS = 10  # in both sides of a relation


def has_needless_brackets(note: Note, link: AnyLink) -> bool:
    """Nobody multiplies so: f^{-1}(x) is a call, and [x^n] g takes a coefficient."""
    text = note.reading.contents.document.maths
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
        case Product() | Fraction() | Negate():
            return sum(map(_factors_in, node.children))
    return float("inf")
