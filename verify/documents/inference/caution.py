"""Why a refutation under inferred declarations may be the inference's fault, not the note's."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product

from verify.claim import Claim
from verify.documents.inference.narrowing import narrowings
from verify.documents.note import Note, PlacedLink
from verify.documents.roles import is_constant
from verify.engine.run import holds
from verify.notation.links import Link
from verify.notation.meaning import algebra
from verify.notation.meaning.built_in import Weights
from verify.notation.meaning.terms import Term
from verify.notation.problems import Unreadable
from verify.notation.syntax.lexicon import without_bold
from verify.notation.syntax.printing import latex
from verify.notation.syntax.tree import Node, subscripts_of

_COUNTS = tuple("dkmnCDKMNT")
_NOISE = ("e", "E", r"\eta", r"\xi", r"\nu")


def inferred_in(link: Link) -> list[Term]:
    return [
        t
        for t in link.variables
        if (t.data.function if isinstance(t.data, Weights) else t.data).inferred
    ]


def reason_for_caution(note: Note, placed: PlacedLink, hints: list[str], seed: int) -> str | None:
    """In a note that was not written for us, a refutation must have no other explanation."""
    link = placed.link
    mentioned = link.chain.meanings.reach(Node("all", "", link.nodes))
    suspects = [sentence for name, sentence in note.suspects.items() if name in mentioned]
    if lonely := _one_sided(link):
        sentence = f"a definition of {' or '.join(lonely[:4])} is probably missing"
        note.suspects |= dict.fromkeys(lonely if len(lonely) == 1 else (), sentence)
        suspects.insert(0, f"{sentence}: it has no formula, or stands on one side only")
    if any(side.op == "input" for side in link.sides):
        suspects.append("one of them is a lone variable, so this may be an equation to solve")
    if vector := _inverted_vector(link):
        suspects.append(f"{vector} is inverted here and was taken for a vector. Declare its shape")
    suspects += _doubtful_definitions(link, mentioned)
    if causes := hints + suspects:
        return f"the sides differ, but {causes[0]}."
    return _excuse(link, seed)


def _one_sided(link: Link) -> list[str]:
    """What stands on only one side, or is a function with no formula. Guesses come first."""
    guessed = inferred_in(link)
    lonely = [
        term
        for term in sorted(link.variables, key=lambda term: term not in guessed)
        if sum(term in side for side in link.sides) == 1
        or (term in guessed and isinstance(term.data, Weights))
    ]
    names = [getattr(term.data, "function", term.data).label for term in lonely]
    sizes = link.chain.resolver.graph.sizes
    axes = {n for term in link.variables for size in term.shape for n in sizes.resolve(size).names}
    counts = [
        {name for part in side.walk() if part.op == "whole" for name in part.data.names}
        for side in link.sides
    ]
    return list(dict.fromkeys([*names, *sorted((counts[0] ^ counts[1]) - axes)]))


def _doubtful_definitions(link: Link, mentioned: Collection[str]) -> Iterator[str]:
    """Equations that look like definitions, but that their author would not substitute."""
    derives = any(node.kind == "derivative" for side in link.nodes for node in side.walk())
    for used in link.chain.resolver.used_in_order:
        if used.name not in mentioned:
            continue
        if used.head and is_constant(used.body):
            yield f"{latex(used.head)} = {latex(used.body)} may be one case, and no definition"
        if derives and used.body.kind == "add" and any(map(_is_noise, used.body.children)):
            yield f"{used.label} is modelled with noise, so it may be data that is held fixed"


def _is_noise(term: Node) -> bool:
    letter = without_bold(term.text)
    return term.kind == "symbol" and ("epsilon" in letter or letter in _NOISE)


def _inverted_vector(link: Link) -> str | None:
    guessed = inferred_in(link)
    powers = (part for side in link.sides for part in side.walk() if part.op == "whole_power")
    bases = (power.args[0] for power in powers if power.shape and power.data.constant < 0)
    return next((base.data.label for base in bases if base in guessed), None)


def _excuse(link: Link, seed: int) -> str | None:
    """A usual, narrower reading under which the link holds."""
    claim, inferred = link.claim(seed), inferred_in(link)
    if not algebra.same_shape(link.chain.resolver.graph, *link.sides):
        return _shapes_differ(link, seed)
    if not inferred:
        return None
    # A condition that is stated in words may also hold of a symbol that the prose declares.
    names = [term.data.label for term in (*inferred, *link.variables)]
    for condition, narrowed in narrowings(claim, list(dict.fromkeys(names))):
        if holds(narrowed):
            return f"it holds if {condition}. Declare that if it is meant."
    return _is_a_size(link, seed) or _are_vectors(claim, inferred) or _are_numbers(link, claim)


def _is_a_size(link: Link, seed: int) -> str | None:
    """The m of 1/m may count the terms of a sum that has no limits."""
    letters = [t.data.symbol for t in inferred_in(link) if not t.shape and t.data.label in _COUNTS]
    for letter, size in product(letters, link.sizes):
        setting = Node("relation", "=", (letter, Node("symbol", size)))
        with suppress(Unreadable):
            if holds(link.assuming(setting).claim(seed)):
                return f"it holds if {letter.text} is the size {size}. Declare that if it is meant."
    return None


def _are_vectors(claim: Claim, inferred: list[Term]) -> str | None:
    """A capital letter may be a random vector, and no matrix."""
    shapes = {name: domain.shape for name, domain in claim.inputs.items()}
    guessed = {term.data.label for term in inferred if len(shapes[term.data.label]) == 2}
    for size in claim.sizes:
        users = [name for name, shape in shapes.items() if size in shape]
        columns = users and all(name in guessed and shapes[name][0] != size for name in users)
        if columns and holds(replace(claim, sizes={**claim.sizes, size: (1, 1)})):
            return f"it holds if {' and '.join(users)} have one column. Declare the shapes."
    return None


def _are_numbers(link: Link, claim: Claim) -> str | None:
    shows_arrays = any(
        node.kind in ("transpose", "over")
        or node.text.startswith((r"\mathbf", "tr", "det"))
        or subscripts_of(node)
        for side in link.nodes
        for node in side.walk()
    )
    least = {name: (low, low) for name, (low, _) in claim.sizes.items()}
    if shows_arrays or not least or not holds(replace(claim, sizes=least)):
        return None
    return "it holds for numbers, and nothing shows that arrays are meant. Declare the shapes."


def _shapes_differ(link: Link, seed: int) -> str | None:
    left, right = link.sides
    graph = link.chain.resolver.graph
    sentence = (
        f"under the inferred shapes one side is {graph.describe(left)} and the other "
        f"{graph.describe(right)}"
    )
    if len(left.shape) == len(right.shape) == 1 and graph.sizes.agree(
        left.shape[0], right.shape[0]
    ):
        same_entries = holds(link.claim(seed, lambda value: value.reshape(-1)))
        return (
            f"{sentence}, with the same entries. Is `layout: numerator` meant?"
            if same_entries
            else None
        )
    return f"{sentence}. Declare the shapes."
