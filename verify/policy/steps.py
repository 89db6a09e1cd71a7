"""Whether a link is a step of a calculation. Any other may be an equation, a law or a case."""

from __future__ import annotations

from contextlib import suppress

from verify.context.sentences import INLINE
from verify.conventions.words import Cue, cue_at
from verify.policy.note import Note, PlacedLink
from verify.policy.probes import plainly_fails
from verify.policy.verdicts import link_holds
from verify.problems import Unreadable
from verify.syntax.tree import Between, Derivative, Integral, Over
from verify.terms.links import Link
from verify.terms.operations import Slope

_FEWEST_ROWS = 2  # besides its own


def is_among_steps(note: Note, placed: PlacedLink) -> bool:
    """A link beside it holds, or its chain comes right again.

    Only the second shows that a formula which opens the chain is the one that is meant.
    """
    beside = () if quotes(placed) else _equations_beside(note, placed)
    is_beside_a_step = any(link_holds(other.link, note.options.seed) for other in beside)
    return is_beside_a_step or comes_right_again(note, placed)


def comes_right_again(note: Note, placed: PlacedLink) -> bool:
    """One wrong side stands between two that are equal."""
    for other in _equations_beside(note, placed):
        first = min(other.position, placed.position)
        ends = placed.statement.sides[first], placed.statement.sides[first + 2]
        with suppress(Unreadable):
            if link_holds(other.link.with_sides(*ends), note.options.seed):
                return True
    return False


def _equations_beside(note: Note, placed: PlacedLink) -> list[PlacedLink]:
    signs = placed.parsed.relations[max(placed.position - 1, 0) : placed.position + 2]
    links = note.links_where(({sign.start for sign in signs} - {placed.at}).__contains__)
    return [other for other in links if isinstance(other, PlacedLink) and other.link.sign == "="]


def is_among_failures(note: Note, placed: PlacedLink) -> bool:
    """Slips are rare. Where every row of a display fails, it is a system, a table or misread.

    And where three links of a chain fail in a row, it lists values, such as those of a root.
    """
    others, seed = note.others_in_display(placed), note.options.seed
    near = (
        o for o in others if o.parsed is placed.parsed and abs(o.position - placed.position) < 3
    )
    failing = {o.position - placed.position for o in near if _fails(o.link, seed)}
    if any(pair <= failing for pair in ({-2, -1}, {-1, 1}, {1, 2})):
        return True
    rows = {other.parsed.start for other in others} - {placed.parsed.start}
    return len(rows) >= _FEWEST_ROWS and all(plainly_fails(other.link, seed) for other in others)


def _fails(link: Link, seed: int) -> bool:
    """One that is claimed only under a condition cannot be probed at an ordinary point."""
    return plainly_fails(link, seed) or (bool(link.where) and not link_holds(link, seed))


def works_out_an_operator(link: Link) -> bool:
    """In the symbols that it acts on. A sum that equals b is an equation, or names b."""
    shares = not link.inputs or not all(map(link.is_on_one_side, link.inputs))
    shares &= not any(v.space.is_function for v in link.variables)
    return shares and isinstance(link.nodes[0], Derivative | Integral | Over)


def differentiates(link: Link) -> bool:
    return any(isinstance(term.op, Slope) for term in link.sides[0].walk())


def has_an_operator(link: Link) -> bool:
    """A derivative on the left, or a sum, a product or an integral on either side."""
    nodes = (node for side in link.nodes for node in side.walk())
    return differentiates(link) or any(
        isinstance(node, Integral | Between)
        or (isinstance(node, Over) and node.operator in ("sum", "prod"))
        for node in nodes
    )


def is_said_in_passing(placed: PlacedLink) -> bool:
    """One equation inside a sentence, after other formulas that may bear on it in any way."""
    parsed = placed.parsed
    return parsed.is_inline and len(parsed.signs) == 1 and INLINE in parsed.clause.before


def is_called_a_rewriting(placed: PlacedLink) -> bool:
    """After a mere "hence", or for a law, a second formula is as likely to be another model.

    The words before a display that holds both formulas lead to the first.
    """
    head, is_law = placed.parsed.head, placed.statement.meanings.chance.usage.is_law
    is_named = head is not None and not (placed.position or is_law(head))
    words, display = placed.parsed.clause.before, placed.parsed.entry.passage
    is_named &= not any(display.covers(old.span[0]) for old in placed.link.definitions)
    return is_named and any(
        cue_at(words, at, Cue.REWRITING) and not cue_at(words, at, Cue.CONCLUDING, Cue.ARRIVING)
        for at in range(len(words))
    )


def quotes(placed: PlacedLink) -> bool:
    """It opens its chain, and its truth turns on a formula from elsewhere, which may be stale."""
    return not placed.position and bool(placed.link.definitions or placed.has_premises)


def leans(placed: PlacedLink) -> bool:
    """On a formula from outside its display."""
    display = placed.parsed.entry.passage
    return not all(display.covers(definition.span[0]) for definition in placed.link.definitions)


def works_out(link: Link) -> bool:
    return differentiates(link) or works_out_an_operator(link)
