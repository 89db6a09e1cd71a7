"""The grammar that ties descriptions to symbols: before them, after them, or by a pronoun."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from verify.context.declarations import Declared, is_counter
from verify.context.descriptions import Description, described, is_plural
from verify.context.items import ADJECTIVES, IN_A_PHRASE, Item, Kind
from verify.context.predicates import RELATIVES, Predicates
from verify.context.sentences import DISPLAY
from verify.context.spaces import Space
from verify.conventions import phrases
from verify.conventions.phrases import KINDS, Part
from verify.conventions.words import Cue, cue_at, cue_before, has_cue
from verify.syntax.tree import Symbol
from verify.syntax.trees import subscripts_of

_NEAR = 6  # items from a denial to what it denies
_PLAIN_WORDS = (Kind.UNKNOWN, Kind.HARMLESS)
_LONGEST = 9  # items in a phrase before its symbol


@dataclass(eq=False)
class Said:
    """What one sentence says of one symbol. With no symbol, it names a trait and no more."""

    declared: Declared | None
    item: Item  # the formula or the word that stands for it
    description: Description = field(default_factory=Description)


@dataclass
class Antecedents:
    """What later sentences may refer to."""

    last: list[Declared] = field(default_factory=list)
    nouns: dict[str, list[Declared]] = field(default_factory=dict)


def said_in(items: Sequence[Item], antecedents: Antecedents) -> list[Said]:
    return _Sentence(items, antecedents).read()


class _Sentence:
    def __init__(self, items: Sequence[Item], antecedents: Antecedents) -> None:
        self._items, self._antecedents = items, antecedents
        self._groups: list[list[Said]] = []

    def read(self) -> list[Said]:
        at = 0
        while at < len(self._items):
            at = self._group(at) if self._kind(at) is Kind.SUBJECT else self._reference(at)
        found = [said for group in self._groups for said in group]
        used = {item.start for said in found for item in said.description.items}
        # After an equation, "it" is more likely the equation.
        equations = [i.start for i in self._items if i.text == DISPLAY or _is_equation(i)]
        recent = (said for said in found if said.item.start >= max(equations, default=0))
        self._antecedents.last = _declared([s for s in recent if not s.description.formula])
        loose = (i for i in self._items if i.kind is Kind.TRAIT and i.start not in used)
        return found + [Said(None, item, described([item])) for item in loose]

    def _kind(self, at: int) -> Kind | None:
        return self._items[at].kind if 0 <= at < len(self._items) else None

    def _text(self, at: int) -> str:
        return self._items[at].text if 0 <= at < len(self._items) else ""

    def _group(self, first: int) -> int:
        """Read the symbols that are listed from here on, with all that is said of them."""
        places, end = [first], first + 1
        while (step := self._next_in_list(end, len(places))) is not None:
            places.append(step)
            end = step + 1
        listed = [
            [Said(declared, self._items[at]) for declared in self._items[at].declared]
            for at in places
        ]
        everyone = [said for own in listed for said in own]
        self._groups.append(everyone)
        # In "for the rest of this page $u$ is", the page is no description of u.
        opened = self._states(end) and self._only_an_opening(first)
        phrase = () if opened else self._phrase_before(first)
        self._tell(everyone if is_plural(phrase) else listed[0], described(phrase), phrase[-1:])
        start = first - len(phrase)
        part = self._part_before(start)
        if start > 1 and self._text(start - 1) == "of" and not phrase:
            self._tell(everyone, _property_named(self._items[: start - 1]), ())
        is_object = not part and _takes_an_object(self._items[start - 1] if start else None)
        declares = [any(d.space != Space() for d in self._items[at].declared) for at in places]
        alone = (self._is_singular(end) and not part) or (declares[0] and not declares[-1])
        self._predicates(listed[-1] if alone else everyone, end, part, is_object, start)
        return end

    def _only_an_opening(self, end: int) -> bool:
        """Whether the words so far say only when or where, and leave the subject still to come."""
        start = end
        while self._kind(start - 1) in (*IN_A_PHRASE, Kind.PREPOSITION):
            start -= 1
        while self._kind(start) is Kind.FILLER:
            start += 1
        words = [word for item in self._items[max(start - 1, 0) : end] for word in item.words]
        adverbial = has_cue(words, Cue.LASTING, Cue.HERE)
        opens = self._kind(start) is Kind.PREPOSITION and self._kind(start - 1) is not Kind.COPULA
        clause = cue_at(self._items[start].words, 0, Cue.CONDITIONAL, Cue.EXPLAINING)
        return (adverbial or (opens and not clause)) and self._kind(end - 1) is Kind.UNKNOWN

    def _next_in_list(self, at: int, count: int) -> int | None:
        words = [self._text(at), self._text(at + 1)]
        if words == ["and", "the"]:  # "the angle a and the angle b are real"
            nouns = takewhile(lambda i: self._kind(i) in _PLAIN_WORDS, range(at + 2, at + 6))
            last = max(nouns, default=at + 1) + 1
            plural = self._kind(last) is Kind.SUBJECT and self._text(last + 1) in ("are", "have")
            return last if plural else None
        if words == [",", "and"]:
            return at + 2 if count > 1 and self._kind(at + 2) is Kind.SUBJECT else None
        return (
            at + 1
            if words[0] in (",", "and", "和") and self._kind(at + 1) is Kind.SUBJECT
            else None
        )

    def _is_singular(self, at: int) -> bool:
        words = [self._text(at + i) for i in range(2)]
        return words[0] in ("is", "has", "denotes", "a", "an", ":") or words in (
            ["be", "a"],
            ["be", "an"],
        )

    def _phrase_before(self, end: int) -> Sequence[Item]:
        start = end
        while end - start < _LONGEST and self._kind(start) is not Kind.ARTICLE:
            joins = self._text(start - 1) in (",", "and", "but", "or") and all(
                self._kind(at) in ADJECTIVES for at in (start - 2, start)
            )
            noun_before = joins and bool(self._items[start - 2].traits & phrases.RANKS.keys())
            if (
                self._kind(start - 1) in IN_A_PHRASE
                or (joins and not noun_before)
                or (
                    self._text(start - 1) in "()"
                    and start > 1
                    and start < end
                    and self._text(start - 1)
                )
            ):
                start -= 1
            else:
                break
        phrase = self._items[start:end]
        if not phrase:
            return phrase
        verb = phrase[-1].kind is Kind.UNKNOWN and phrase[-1].text.endswith(("ing", "ed", "times"))
        predicate = self._kind(start - 1) is Kind.COPULA and phrase[0].kind is not Kind.ARTICLE
        return () if verb or predicate else phrase

    def _part_before(self, at: int) -> Part | None:
        """As in "the rows of $P$"."""
        return self._items[at - 2].part if at > 1 and self._text(at - 1) == "of" else None

    def _reference(self, at: int) -> int:
        """A pronoun, or a noun that named a symbol before, may stand for the symbol."""
        text, known = self._text(at), self._antecedents
        earlier = _declared(self._groups[-1]) if self._groups else known.last
        several = len(earlier) > 1 or any(map(_is_family, earlier))
        end, meant, part = at + 1, list[Declared](), None
        if _takes_an_object(self._items[at - 1] if at else None):
            return end
        place = phrases.ORDINALS.get(self._text(end)) if text == "the" else None
        pair = next((own for g in self._groups[::-1] if len(own := _declared(g)) == 2), known.last)
        described_next = self._states(at + 2) or self._kind(at + 2) is Kind.TRAIT
        if place is not None and len(pair) == 2 and described_next:
            return self._refer(pair[place : place + 1], at, at + 2, None)
        if text in ("both", "all", "each") and self._text(at + 1) == "of":
            end, meant = at + 3, earlier if self._text(at + 2) in ("them", "these") else []
        elif (text in ("they", "both", "these", "all") and several and self._states(end)) or (
            text == "it" and len(earlier) == 1
        ):
            meant = earlier
        elif text in ("its", "their") and at + 1 < len(self._items) and self._items[end].part:
            end, meant, part = at + 2, earlier, self._items[at + 1].part
        elif self._kind(at) is Kind.ARTICLE and text not in ("a", "an"):
            end = next((i for i in range(at + 2, at + 5) if self._states(i)), end)
            meant = known.nouns.get(self._text(end - 1).removesuffix("s"), [])
        return self._refer(meant, at, end, part) if meant and self._states(end) else at + 1

    def _refer(self, meant: list[Declared], at: int, end: int, part: Part | None) -> int:
        group = [Said(Declared(d.symbol, Space()), self._items[at]) for d in meant]
        self._predicates(group, end, part, False, at)
        self._groups.append([said for said in group if said.description.says_anything] or group)
        return end

    def _states(self, at: int) -> bool:
        """Whether a verb stands here."""
        while self._kind(at) in (Kind.FILLER, Kind.DENYING, Kind.POSSIBLY):
            at += 1
        verb = self._kind(at) is Kind.TRAIT and self._text(at).startswith(("sum", "add"))
        return verb or self._kind(at) is Kind.COPULA or self._text(at) in ("has", "have")

    def _predicates(
        self, group: list[Said], at: int, part: Part | None, is_object: bool, start: int
    ) -> None:
        words = [word for item in self._items[:start] for word in item.words]
        end = len(words) - (words[-1:] == ["that"])
        supposed = bool(cue_before(words, end, Cue.SUPPOSING, Cue.CONDITIONAL))
        predicates = Predicates(part, is_object, supposed, introduced=words[-1:] == ["let"])
        predicates.read(self._items[at:])
        self._tell(group, predicates.own, predicates.nouns)
        earlier = [said for others in self._groups for said in others if said not in group]
        for word, found in predicates.shared if len(group) == 1 else ():
            self._tell(earlier[-1:] if word == "both" else earlier, found, (), together=True)

    def _tell(
        self,
        group: Sequence[Said],
        found: Description,
        nouns: Sequence[Item],
        together: bool = False,
    ) -> None:
        """Of several symbols, those that were declared with another rank are not meant."""
        rank, declared = found.space.rank, _declared(group)
        for said in group:
            if said.declared in declared and said.declared:
                own = said.declared.space.rank
                if (len(declared) == 1 and not together) or None in (rank, own) or rank == own:
                    said.description.add(found)
        known = self._antecedents.nouns
        for item in (
            item
            for item in nouns
            if item.kind in (Kind.UNKNOWN, Kind.HARMLESS, Kind.TRAIT, Kind.ROLE)
        ):
            noun = item.text.removesuffix("s")
            # "The matrix" stands for a symbol only while just one has been called so.
            others = {d.symbol for d in known.get(noun, declared)} != {d.symbol for d in declared}
            known[noun] = [] if others and item.traits & KINDS else declared


def _declared(group: Sequence[Said]) -> list[Declared]:
    return [s.declared for s in group if s.declared and not is_counter(s.declared.symbol)]


def _property_named(before: Sequence[Item]) -> Description:
    """As in "by the symmetry of $A$", and "drop the symmetry of $A$"."""
    if before[-1].words not in phrases.PROPERTIES:
        return Description()
    near = [word for item in before[-_NEAR:] for word in item.words]
    return described(before[-1:], denied=has_cue(near, Cue.LIFTING, Cue.DENYING))


def _is_equation(item: Item) -> bool:
    return item.kind is Kind.MATHS and any(token.text == "=" for token in item.tokens)


def _is_family(declared: Declared) -> bool:
    return any(isinstance(index, Symbol) for index in subscripts_of(declared.symbol))


def _takes_an_object(item: Item | None) -> bool:
    if item is None or item.kind is not Kind.PREPOSITION or item.text in RELATIVES:
        return False
    return not cue_at(item.words, 0, Cue.CONDITIONAL, Cue.EXPLAINING)
