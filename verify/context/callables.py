"""Whether a name that the prose describes is a function, which only its formulas show."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from verify.context.entries import Entry
from verify.context.mentions import Mention
from verify.context.outline import Outline
from verify.context.spaces import Space
from verify.context.worded import takes_an_argument
from verify.conventions.letters import Custom, looks_like
from verify.conventions.phrases import CURVATURES, Trait
from verify.syntax.lexicon import is_letter
from verify.syntax.tokens import Token, text_at

_OF_VALUES = {Trait.SCALAR, Trait.VECTOR, Trait.MATRIX, Trait.SQUARE}


def as_they_are_used(
    mentions: Sequence[Mention], entries: Sequence[Entry], outline: Outline
) -> list[Mention]:
    calls = [(e, *call) for e in entries for call in _before_brackets(e.statement.tokens)]
    called = {name for _, name, _ in calls}
    last_sure = {(outline.section(e.start), name): e.start for e, name, sure in calls if sure}
    last_seen = {(outline.section(e.start), name): e.start for e, name, _ in calls}

    def settled(mention: Mention) -> Mention:
        space, name = mention.space, mention.symbol.name if mention.symbol else ""
        worded = takes_an_argument(mention)
        is_said = space.parameters is None and (
            space.is_function or (name in called and space.traits & CURVATURES)
        )
        own = outline.section(mention.at), name
        # The calls before it count only if no bracket after it may mean a product.
        is_shown = own in last_sure and last_sure[own] >= min(mention.at, last_seen[own])
        if not (is_said or worded or (is_shown and _may_be_a_function(mention))):
            return mention
        if name in called:
            traits = space.traits - _OF_VALUES | {Trait.FUNCTION}
            return replace(mention, space=replace(space, traits=traits, shape=None))
        # "The loss function L" may never be given an argument.
        unknown = Space.of(Trait.UNKNOWN) if worded else Space()
        space = space.without([Trait.FUNCTION]).narrowed(unknown)
        return replace(mention, space=space, formula="", free=False)

    return list(map(settled, mentions))


def _may_be_a_function(mention: Mention) -> bool:
    """As in "f is bounded", which does not say what kind of thing f is."""
    space, name = mention.space, mention.symbol.name if mention.symbol else ""
    is_open = space.rank is None and not (space.is_function or space.is_index or mention.formula)
    is_usual = looks_like(name, Custom.FUNCTION) and not looks_like(name, Custom.DENSITY)
    return is_open and is_usual and Trait.CONSTANT not in space.traits


def _before_brackets(tokens: Sequence[Token]) -> Iterator[tuple[str, bool]]:
    """The names that a bracket follows, past any primes and short scripts.

    With each, whether the bracket holds a lone letter, which nobody brackets to multiply by it.
    """
    for at, token in enumerate(tokens):
        end = at + 1
        while text_at(tokens, end) in ("'", "_", "^"):
            braced = text_at(tokens, end + 1) == "{" and tokens[end].text != "'"
            closers = (
                i + 1 for i in range(end, min(end + 12, len(tokens))) if tokens[i].text == "}"
            )
            end = next(closers, end + 2) if braced else end + 1 + (tokens[end].text != "'")
        if text_at(tokens, end) in ("(", "[") and text_at(tokens, at - 1) not in ("_", "^"):
            yield (
                token.text,
                is_letter(text_at(tokens, end + 1)) and text_at(tokens, end + 2) == ")",
            )
