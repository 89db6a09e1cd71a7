"""Small edits of subscripts and of the limits of sums. `atoms` are formulas of the same link."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

from verify.conventions.letters import Custom, is_a
from verify.policy.results import Fit
from verify.policy.typed_sides import SIGNED, Edit, TypedSide
from verify.syntax.tree import (
    Add,
    Infinity,
    Node,
    Over,
    Symbol,
)
from verify.syntax.trees import (
    bound_by,
    free_symbols,
    is_plain,
    is_relation,
    shifted,
    subscripts_of,
)

_SUBSCRIPTED = re.compile(r"(.+?)_(?:\{[^{}()]*(?:\{[^{}]*\})?[^{}()]*\}|\\?\w+)(.*)")


def other_limits(side: TypedSide) -> Iterator[Edit]:
    for node in (node for node in side.nodes if isinstance(node, Over)):
        firsts = (limit.children[-1] for limit in node.limits if is_relation(limit, "="))
        for end in (e for e in (*firsts, node.upper) if e and e.start < e.end):
            for new in filter(None, (moved(end, step) for step in (1, -1, 2, -2))):
                words = f"the limit {side.source(end)} should be {new}"
                yield Edit("other", words, side.put(end, new), Fit.FINE)


def other_shifts(side: TypedSide) -> Iterator[Edit]:
    """A subscript that is off by one, as it often is after a sum is renumbered."""
    sums = list(side.tree.find(Over))
    counters = {counter for over in sums for counter in bound_by(over)}
    is_a_series = any(isinstance(over.upper, Infinity) for over in sums)
    for node in (node for node in side.nodes if isinstance(node, Symbol)):
        for index in (index for index in node.indices if index.start < index.end):
            *letters, last = index.terms if isinstance(index, Add) else (index,)
            if counters.intersection(letters) and (number := shifted(last)) and not number[0]:
                stem, shift = side.text[letters[0].start : letters[-1].end], number[1]
            elif index in counters and is_a_series:
                stem, shift = side.source(index), 0
            else:
                continue
            for step in (1, -1, 2, -2):
                new = f"{stem}{shift + step:+}".removesuffix("+0")
                words = f"the subscript {side.source(index)} should be {new}"
                typed = new if side.text[index.start - 1] != "_" else f"{{{new}}}"
                yield Edit("other", words, ((index.start, index.end, typed),), Fit.FINE)


def moved(count: Node, step: int) -> str | None:
    """The text of a count such as n + 1, changed by a step."""
    if not (found := shifted(count)):
        return None
    letter, number = found
    return f"{letter}{number + step:+}".removesuffix("+0").lstrip("+") or "0"


def _letters(side: TypedSide) -> list[Symbol]:
    """Each place where a letter serves as an index."""
    nodes = list(side.tree.walk())
    names = {index.name for node in nodes for index in subscripts_of(node) if is_plain(index)}
    names = {name for name in names if is_a(name, Custom.MAY_COUNT)}
    return [
        node for node in nodes if is_plain(node) and node.name in names and node.start < node.end
    ]


def other_indices(side: TypedSide, atoms: Sequence[str]) -> Iterator[Edit]:
    letters = _letters(side)
    names = dict.fromkeys(
        [*(letter.name for letter in letters), *(a for a in atoms if a in "ijkl")]
    )
    for letter in letters:
        for name in (name for name in names if name != letter.name):
            yield Edit(
                "other",
                f"the index {letter.name} should be {name}",
                side.put(letter, name),
                Fit.FINE,
            )
    for a, b in combinations(letters, 2):
        if a != b:
            changes = (*side.put(a, b.name), *side.put(b, a.name))
            yield Edit(
                "transpose",
                f"the indices {a.name} and {b.name} are swapped",
                changes,
                Fit.FINE,
            )


def missing_sums(side: TypedSide, atoms: Sequence[str]) -> Iterator[Edit]:
    """A free index that should be summed over, in some or all of its places."""
    fresh = next(
        (
            name
            for name in "klmrs"
            if name not in {n.name for n in side.tree.find(Symbol)} | set(atoms)
        ),
        "u",
    )
    bodies = [node.children[0] for node in side.nodes if isinstance(node, Over)]
    for term in (*side.terms, *bodies):
        free = [s for s in free_symbols(term) if any(s is letter for letter in _letters(side))]
        for name in dict.fromkeys(letter.name for letter in free):
            places = [letter for letter in free if letter.name == name][:6]
            for size in range(len(places), 0, -1):
                for chosen in combinations(places, size):
                    renamed = [change for letter in chosen for change in side.put(letter, fresh)]
                    opened = isinstance(term, SIGNED) and not term.bracketed
                    start = (
                        term.start,
                        term.start,
                        rf"\sum_{fresh} " + ("(" if opened else ""),
                    )
                    yield Edit(
                        "missing-term",
                        f"a sum over {name} is missing",
                        (start, *renamed, (term.end, term.end, ")" if opened else "")),
                    )


def stand_ins(side: TypedSide, atoms: Sequence[str], node: Node) -> Sequence[str]:
    """With x_0 for x_j a weighted mean is its own value, and no slip has been found."""
    bound = {symbol for over in side.tree.find(Over) for symbol in bound_by(over)}
    if bound.isdisjoint(subscripts_of(node)):
        return atoms
    return [atom for atom in atoms if not re.search(r"_\{?\d", atom)]


def other_subscripts(side: TypedSide, atoms: Sequence[str]) -> Iterator[Edit]:
    for node in (node for node in side.nodes if isinstance(node, Symbol) and node.indices):
        source = side.source(node)
        for atom in stand_ins(side, atoms, node):
            if are_kin(source, atom):
                changes = side.put(node, f" {atom}")
                yield Edit("other", f"{source} should be {atom}", changes, Fit.FINE)


def are_kin(name: str, other: str) -> bool:
    """They differ in their subscripts alone."""
    one, two = (_SUBSCRIPTED.fullmatch(text) for text in (name, other))
    return bool(one and two and name != other and one.groups() == two.groups())
