"""What follows a symbol in a sentence, phrase after phrase, for as long as it speaks of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from verify.context.descriptions import Description, described, is_known, is_plural
from verify.context.items import IN_A_PHRASE, Item, Kind
from verify.conventions import phrases
from verify.conventions.phrases import KINDS, RANKS, Part, Trait

RELATIVES = ("that", "which")
_LEADS = (
    *(Kind.PUNCTUATION, Kind.JOINING, Kind.COPULA, Kind.HAVING, Kind.PREPOSITION),
    *(Kind.DENYING, Kind.POSSIBLY, Kind.FILLER),
)
_ENDINGS = {";", ".", "where", "when", "if"}
_LONGEST_ASIDE = 6  # items in brackets inside a phrase


@dataclass(frozen=True)
class _Step:
    """A phrase, the small words that lead to it, and the item after it."""

    lead: Sequence[Item]
    phrase: Sequence[Item]
    following: Item | None

    def has(self, kind: Kind) -> bool:
        return any(item.kind is kind for item in self.lead)

    def says(self, *words: str) -> bool:
        return any(item.text in words for item in self.lead)

    @property
    def prepositions(self) -> set[str]:
        return {item.text for item in self.lead if item.kind is Kind.PREPOSITION} - set(RELATIVES)

    @property
    def article(self) -> str:
        return self.phrase[0].text if self.phrase and self.phrase[0].kind is Kind.ARTICLE else ""

    @property
    def precedes_a_formula(self) -> bool:
        return self.following is not None and self.following.kind in (Kind.SUBJECT, Kind.MATHS)

    @property
    def part(self) -> Part | None:
        """That which "whose rows" or "its entries" speaks of."""
        owned = self.has(Kind.HAVING) or self.article in ("its", "their")
        return next((item.part for item in self.phrase if item.part), None) if owned else None


class Predicates:
    """`part` is given after "the rows of", and `is_object` after any other preposition."""

    def __init__(
        self, part: Part | None, is_object: bool, supposed: bool, introduced: bool
    ) -> None:
        self.own = Description()
        self.shared: list[tuple[str, Description]] = []  # after "both" or "all"
        self.nouns: list[Item] = []  # by which the symbol may be called later
        self._subject = self._part = part
        self._is_object, self._supposed, self._introduced = is_object, supposed, introduced
        self._first, self._stating, self._in_tail, self._denied = True, False, False, False
        self._previous: Sequence[Item] = ()

    def read(self, items: Sequence[Item]) -> None:
        for step in _steps(items):
            if self._ends_before(step) or not self._take(step):
                return
            self._previous, self._first = step.phrase, False

    def _ends_before(self, step: _Step) -> bool:
        copula = step.has(Kind.COPULA)
        rephrases = step.says(",") and step.says("that") and copula  # ", that is"
        if (
            rephrases
            or step.says(*_ENDINGS)
            or (self._first and copula and self._is_object and not step.says(*RELATIVES))
        ):
            return True
        if self._first and self._is_object and step.says(",") and step.article == "the":
            return True  # "for b in R, the solution is"
        if step.article == "the" and any(
            item.text in phrases.ORDINALS for item in step.phrase[1:2]
        ):
            return not copula or len(step.phrase) < 3
        if step.prepositions and step.following and step.precedes_a_formula:
            if not self._in_tail:
                self.own.add(_tied(self._previous, step.phrase, step.following))
            return True
        if step.precedes_a_formula and not (copula and is_known(step.phrase) and not step.article):
            return True
        # In ", and the result is" the phrase opens a clause of its own.
        opens = step.following is not None and step.following.kind is Kind.COPULA
        own = step.part or step.prepositions or step.has(Kind.HAVING) or (self._first and copula)
        return not step.phrase or (opens and not own)

    def _take(self, step: _Step) -> bool:
        """Whether the phrase still speaks of the symbol."""
        known, having = is_known(step.phrase), step.has(Kind.HAVING)
        whole = (
            having
            or step.says("is")
            or (any(item.traits & RANKS.keys() for item in step.phrase[-1:]) and step.article)
        )
        self._part = step.part or (self._subject if whole else self._part)
        self._denied = step.has(Kind.DENYING) or (self._denied and step.says("or"))
        if step.prepositions:
            self._qualify(step)
            return True
        if self._in_tail and not step.says(",", "and", "with", "whose", "("):
            return False
        apposed = step.article in ("a", "an") or (
            step.article and self._first and not step.says(",")
        )
        if not (step.has(Kind.COPULA) or having or known or apposed):
            if self._first and not step.lead and self._supposed:  # "suppose that A commutes"
                self.own.add(Description({Trait.UNKNOWN}, items=list(step.phrase)))
            # "q, the teacher's output, is" goes on after the aside.
            return step.says(",") and step.following is not None and step.following.text == ","
        self._in_tail = having and not (step.part or known)
        if not self._in_tail:
            self._describe(step)
        return True

    def _qualify(self, step: _Step) -> None:
        """ "Of full rank" and "in d dimensions" describe it, but "of the noise" does not."""
        fits = (
            is_known(step.phrase)
            and not self._in_tail
            and step.prepositions <= {"of", "in", "over"}
        )
        self._in_tail = not fits or bool(step.article and step.phrase[-1].kind is not Kind.LENGTH)
        if not self._in_tail:
            numbers = any(
                item.traits & {Trait.SCALAR, Trait.WHOLE} or item.kind is Kind.ROLE
                for item in step.phrase
            )
            self.own.add(
                described(step.phrase, Part.ENTRIES if numbers else self._part, self._denied)
            )

    def _describe(self, step: _Step) -> None:
        self._stating |= step.has(Kind.COPULA)
        found = described(step.phrase, self._part, self._denied, step.has(Kind.POSSIBLY))
        found.free |= not step.article and is_plural(step.phrase)
        if step.has(Kind.COPULA) and step.article == "any" and not self._denied:
            found.traits.add(Trait.GENERAL)
        unread = self._stating and not (is_known(step.phrase) or step.article or self._denied)
        if step.says("or") and not self._denied:
            found = self._either(found)
        elif (
            unread
            and (self._supposed or self._introduced)
            and not step.phrase[-1].text.endswith("s")
        ):
            found.traits.add(Trait.UNKNOWN)  # "let A be stable"
        if step.article in ("both", "all") and is_known(step.phrase) and not self._first:
            self.shared.append((step.article, found))
        self.own.add(found)
        self.nouns += [] if step.has(Kind.HAVING) else step.phrase[-1:]

    def _either(self, found: Description) -> Description:
        """Of "symmetric or skew" we keep neither half."""
        earlier = self.own.traits - KINDS
        self.own.traits -= earlier
        if earlier | found.traits == {Trait.POSITIVE, Trait.NEGATIVE}:
            return Description({Trait.REAL}, items=found.items)
        if earlier == {Trait.POSITIVE} and [item.text for item in found.items] in (["zero"], ["0"]):
            return Description({Trait.NON_NEGATIVE}, items=found.items)
        return Description({Trait.UNKNOWN} if earlier else set(), items=found.items)


def _steps(items: Sequence[Item]) -> Iterator[_Step]:
    at = 0
    while at < len(items):
        start = at
        while at < len(items) and items[at].kind in _LEADS:
            at += 1
        middle = at
        while at < len(items) and (items[at].kind in IN_A_PHRASE or _is_aside(items, middle, at)):
            at += 1
        yield _Step(items[start:middle], items[middle:at], items[at] if at < len(items) else None)
        if at == middle:
            return


def _is_aside(items: Sequence[Item], start: int, at: int) -> bool:
    """The brackets of "a (possibly singular) matrix", and the comma of "a real, square matrix"."""
    earlier, text = [item.text for item in items[start:at]], items[at].text
    if text == ")":
        return earlier.count("(") > earlier.count(")")
    if not earlier or (items[at - 1].traits & RANKS.keys() and items[at - 1].text != "square"):
        return False
    later = items[at + 1 : at + _LONGEST_ASIDE]
    return text == "(" and any(a.text == ")" and b.kind in IN_A_PHRASE for a, b in pairwise(later))


def _tied(previous: Sequence[Item], phrase: Sequence[Item], other: Item) -> Description:
    """ "The trace of $A$" and "orthogonal to $v$" tie a symbol to another."""
    if not previous or not is_known(phrase):
        return Description()
    items = [*previous, *phrase, other]
    if any(item.kind is Kind.FORMULA for item in previous):
        return Description(argument=other, items=items)
    derived = any((word,) in phrases.DERIVED for word in previous[-1].words)
    return Description(tied_to=[other], items=items) if derived else Description()
