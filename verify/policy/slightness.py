"""Links that are too short to show, by themselves, that they were read as they are meant.

A long step that fails by one edit is hardly an accident. A short one is as easily a condition, a
label or the next example, above all if it takes its meaning from elsewhere.
"""

from __future__ import annotations

from verify.policy.arithmetic import is_arithmetic
from verify.policy.note import Note, PlacedLink
from verify.policy.results import Fit, Repair
from verify.policy.semblance import is_a_name, is_random
from verify.policy.steps import has_an_operator, is_among_steps, is_called_a_rewriting, leans
from verify.policy.structures import speaks_of_other_algebra
from verify.syntax.tree import Add, Joint, Node, Number, Power, Product, Symbol

_FEWEST_NODES = 19  # in both sides of a link that speaks for itself
_A_TERM = 3  # nodes, as in 2x or f(x)


def is_too_slight(note: Note, placed: PlacedLink, repair: Repair | None) -> bool:
    """Unless its repair is of a kind that seldom fits by chance, or its words call it a step."""
    left, right = placed.written
    if not _is_slight(note, placed):
        return False
    if not repair or speaks_of_other_algebra(note.source, placed.at):
        return True
    is_reused = isinstance(left, Symbol) and left in right.walk()
    return is_reused or not (repair.fit is Fit.SHARP or is_called_a_rewriting(placed))


def _is_slight(note: Note, placed: PlacedLink) -> bool:
    link = placed.link
    counts = [len(list(side.walk())) for side in placed.written]
    if sum(counts) >= _FEWEST_NODES or has_an_operator(link):
        return False
    if is_arithmetic(note, placed) and not is_a_name(link.nodes[0]):
        return placed.parsed.is_inline and _is_too_easy(placed)
    if leans(placed) or is_random(link) or any(map(link.is_on_one_side, link.inputs)):
        return True
    if any(_may_be_applied(node) for side in placed.written for node in side.walk()):
        return True
    left, right = placed.written
    is_a_label = is_a_name(left) or any(node == placed.parsed.head for node in right.walk())
    has_a_bare_side = is_a_label or (note.is_hard_to_follow and min(counts) <= _A_TERM)
    return has_a_bare_side and not (placed.position and is_among_steps(note, placed))


def _is_too_easy(placed: PlacedLink) -> bool:
    """Whoever writes 2 + 2 = 5, or 2^2 = 2, knows better."""
    left, right = placed.written
    is_one_step = isinstance(left, Add | Power) and len(left.children) == 2
    digits = (isinstance(n, Number) and len(n.digits) == 1 for n in left.children)
    return is_one_step and all(digits) and isinstance(right, Number) and not placed.position


def _may_be_applied(node: Node) -> bool:
    """The X of X(fg). A product of letters needs no brackets to be multiplied."""
    match node:
        case Product([Symbol(), Product(letters, bracketed=True)], [Joint.NONE]):
            return all(isinstance(letter, Symbol) for letter in letters)
    return False
