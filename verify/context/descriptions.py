"""What a run of items says of a symbol: "a symmetric n-by-n matrix", "whose rows sum to one"."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from verify.context.items import ADJECTIVES, Item, Kind
from verify.context.sets import with_shape
from verify.context.sizes import Shape
from verify.context.spaces import Space
from verify.conventions import phrases
from verify.conventions.phrases import KINDS, RANKS, Part, Trait

_NOT_QUITE = frozenset(
    ["almost", "nearly", "approximately", "often", "rarely", "sometimes", "anti", "quasi", "pseudo"]
)
_NOUNS = frozenset({*RANKS, Trait.ROW, Trait.FUNCTION})
_SIGNS = frozenset({Trait.POSITIVE, Trait.NON_NEGATIVE, Trait.NEGATIVE, Trait.NON_POSITIVE})
# What "may be so" takes back.
_RULED_OUT = {
    Trait.NEGATIVE: Trait.POSITIVE,
    Trait.POSITIVE: Trait.NEGATIVE,
    Trait.UNKNOWN: Trait.INVERTIBLE,
}


@dataclass
class Description:
    """Gathered phrase by phrase."""

    traits: set[Trait] = field(default_factory=set)
    denied: set[Trait] = field(default_factory=set)
    sets: list[Space] = field(default_factory=list)
    length: Shape = ()
    formula: str = ""
    argument: Item | None = None  # of its formula: "the softmax of z"
    tied_to: list[Item] = field(default_factory=list)  # "the trace of A"
    free: bool = False  # "a", "any": it has no definition elsewhere
    items: list[Item] = field(default_factory=list)

    @property
    def says_anything(self) -> bool:
        return bool(
            self.traits or self.denied or self.sets or self.length or self.formula or self.tied_to
        )

    @property
    def space(self) -> Space:
        space = Space.of(*self.traits)
        for other in self.sets:
            space = space.narrowed(replace(other, shape=None))
            space = with_shape(space, other.shape) if other.shape else space
        if self.length and space.shape is None and space.rank != 0 and not space.is_function:
            square = Trait.SQUARE in space.traits or Trait.ORTHOGONAL in space.traits
            if space.rank != 2 or square:
                space = replace(space, shape=self.length * (space.rank or 1))
        return space

    def add(self, other: Description) -> None:
        self.traits |= other.traits
        self.denied |= other.denied
        self.sets += other.sets
        self.tied_to += other.tied_to
        self.items += other.items
        self.length, self.formula = self.length or other.length, self.formula or other.formula
        self.argument, self.free = self.argument or other.argument, self.free or other.free


def is_known(phrase: Sequence[Item]) -> bool:
    return not any(item.kind in (Kind.UNKNOWN, Kind.MATHS) for item in phrase)


def described(
    phrase: Sequence[Item], part: Part | None = None, denied: bool = False, possibly: bool = False
) -> Description:
    """`part` is what the phrase speaks of, if not of the whole array."""
    found = Description(items=list(phrase))
    article = phrase[0].text if phrase and phrase[0].kind is Kind.ARTICLE else ""
    found.free = article in ("a", "an", "any", "every", "all", "some", "another", "two")
    for at, item in enumerate(phrase):
        later = [i for i in phrase[at + 1 :] if i.kind not in (Kind.FILLER, Kind.PUNCTUATION)]
        denied |= item.kind is Kind.DENYING
        possibly |= item.kind is Kind.POSSIBLY
        traits = set(_traits(item, phrase[:at], later, part))
        if item.kind is Kind.FORMULA and all(i.words in phrases.FORMULA_NOUNS for i in later):
            found.formula = "" if denied else phrases.FORMULAS[item.words]
        elif item.kind is Kind.SET and not denied:
            found.sets.append(replace(item.space, shape=None) if part else item.space)
        elif item.kind is Kind.LENGTH and not part:
            found.length = item.space.shape or ()
        elif denied:
            found.denied |= traits - _NOUNS - {Trait.UNKNOWN}
            found.traits |= traits & _NOUNS if len(phrase) > 2 else set()
        elif traits - KINDS and any(i.text in _NOT_QUITE for i in phrase[max(at - 1, 0) : at]):
            found.traits |= {Trait.UNKNOWN} | traits & KINDS
        elif possibly:
            found.denied |= {_RULED_OUT[trait] for trait in traits & _RULED_OUT.keys()}
            found.traits |= traits & KINDS
        else:
            found.traits |= traits
    if {Trait.POSITIVE, Trait.NEGATIVE} <= found.traits:  # "positive or negative"
        found.traits = found.traits - _SIGNS | {Trait.REAL}
    return found


def _traits(
    item: Item, earlier: Sequence[Item], later: Sequence[Item], part: Part | None
) -> frozenset[Trait]:
    if part and item.words in phrases.INDEPENDENT:
        return frozenset({phrases.OF_INDEPENDENT.get(part, Trait.CONSTANT)})
    # "a Toeplitz matrix"
    eponym = item.kind is Kind.UNKNOWN and item.capital and [i.text for i in later] == ["matrix"]
    if eponym and earlier and earlier[-1].text in ("a", "an"):
        return frozenset({Trait.UNKNOWN})
    if item.kind not in (Kind.TRAIT, Kind.ROLE) or (part and item.part is part):
        return frozenset()
    if any(i.words in phrases.CATEGORIES for i in later) or "cross" in (i.text for i in earlier):
        return frozenset()
    nouns_follow = any(i.kind in (Kind.UNKNOWN, Kind.HARMLESS, Kind.PART) for i in later)
    is_noun = item.kind is Kind.ROLE or item.traits & {*RANKS, Trait.ROW, Trait.COVARIANCE}
    if is_noun and nouns_follow and not part and item.traits != {Trait.SCALAR}:
        return frozenset()  # a matrix product, variance reduction
    if item.text == "square" and not later and any(i.kind is Kind.ARTICLE for i in earlier):
        return frozenset()  # the square of a number
    if item.text == "unit" and not later and any(i.kind is Kind.UNKNOWN for i in earlier):
        return frozenset()  # a hidden unit
    if item.kind is Kind.ROLE and any(Trait.MATRIX in i.traits for i in later):
        return frozenset()
    if part:
        narrowing = item.traits - KINDS | item.traits & {Trait.REAL}
        return frozenset(phrases.OF_PARTS.get((part, trait), Trait.UNKNOWN) for trait in narrowing)
    return item.traits


def is_plural(phrase: Sequence[Item]) -> bool:
    """Or has no noun, and so may describe several symbols."""
    if not phrase:
        return False
    noun = phrase[-1]
    adjective = noun.kind in ADJECTIVES and phrase[0].text not in ("a", "an")
    return noun.text.endswith("s") or (adjective and not noun.traits & RANKS.keys())
