"""Read what the words say of random variables: their laws, moments and independence."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from verify.context.chance.facts import Drawn, HasMoment, Independent, Stated
from verify.context.chance.notation import NamedLaw, density_at, named_law
from verify.context.chance.usage import ANY_MEMBER
from verify.context.facts import Origin, Scope
from verify.context.sentences import Sentence
from verify.context.vocabularies import Vocabularies
from verify.conventions.laws import NORMAL, SPELLED
from verify.conventions.letters import Custom, looks_like
from verify.problems import Unreadable
from verify.source.passages import Passage
from verify.syntax.lexicon import RELATIONS, word
from verify.syntax.parser import parse
from verify.syntax.tokens import Token, closing, split
from verify.syntax.tree import (
    ONE,
    TWO,
    ZERO,
    Add,
    Call,
    Dots,
    Moment,
    Negate,
    Node,
    Number,
    Power,
    Relation,
    Symbol,
)
from verify.syntax.trees import members, name_of, random_arguments, subscripts_of
from verify.syntax.vocabulary import Vocabulary

# In these patterns a sentence is its words, with @k for its kth if that lists names, else #k.
_SECOND = r"and (?:the )?[a-z]+(?= @\d+ (?:are|have)\b)"  # "the query q and key k are"
_LIST = rf"@\d+(?: (?:, and|,|and|{_SECOND}) @\d+)*"
_VALUE = r"(?:of |equal to |is |parameter |matrix |vector )*([@#]\d+|\d+|zero|one)"
_NOUN = r"(?:variable|vector|noise|sample|draw|error|observation|trial|term|event)s?"
_VERB = r"(?:is|are|be|has|have|denotes?|follows?|being|takes?|equals?)"
_SUBJECT = re.compile(
    rf"(?P<before>(?:(?:[a-z]+|#\d+) ){{0,7}}(?:{_NOUN}|independent|iid) )(?P<noun>{_LIST})"
    rf"|(?P<names>{_LIST})(?= (?:(?!and )[a-z,]+ )?(?:{_VERB}|iid|independent|independently)\b)"
    rf"|\b(?:they|both|it|each)(?= (?:{_VERB}|with)\b)"
)
_NEXT_SUBJECT = re.compile(r" (?:and|but|while) (?:the|an?|any|add|let|we|consider|define) ")
_RANDOM = re.compile(
    r"(?<!non )random (?:variable|vector)|\bnoise|\biid\b|distributed|\bdrawn|随机变量"
)
_IID = re.compile(
    r"\biid\b|\bi i d\b|identically|independent (?:copies|draws|samples)|random sample"
)
_INDEPENDENT = re.compile(
    rf"(?<!not )(?<!linearly )(?<!necessarily )(?<!not be )"
    rf"\b(?P<word>independent(?:ly)?|uncorrelated)"
    rf"(?: (?:of|from|with) (?:[a-z]+ ){{0,4}}?(?P<others>{_LIST}))?"
)
_GIVEN = re.compile(
    rf"(?:given|conditional on|conditioned on) (?:[a-z]+ ){{0,3}}(?P<given>{_LIST})"
)
_MOMENTS = {
    Moment.MEAN: rf"\b(?:mean|expectation|expected value) {_VALUE}|(zero) mean|cent(?:e)?red",
    Moment.VARIANCE: rf"\b(?:co)?variance {_VALUE}|(unit) variance",
    Moment.DEVIATION: rf"standard deviation {_VALUE}",
}
_PARAMETERS = re.compile(
    rf"(?:parameters?|rate|probability|shape|scale|on|over|with) {_VALUE}(?: and (?=[@#]){_VALUE})?"
)
_TWO_POINTS = re.compile(
    rf"{_VALUE} with probability {_VALUE} (?:, )?(?:and|or) {_VALUE} "
    rf"(?:with probability {_VALUE}|otherwise)"
)
_NUMBERS = {"zero": "0", "one": "1", "unit": "1", None: "0"}


class Wording:
    def __init__(
        self,
        formulas: Mapping[Passage, Sequence[Token]],
        vocabularies: Vocabularies,
        scope_at: Callable[[int], Scope],
    ) -> None:
        self._formulas, self._vocabularies, self._scope_at = formulas, vocabularies, scope_at
        self._last: tuple[Node, ...] = ()  # what "they" means

    def facts(self, sentence: Sentence) -> Iterator[Stated]:
        self._sentence = sentence
        marks = (
            f"{'@' if self._names(i) else '#'}{i}" if word.passage else word.text
            for i, word in enumerate(sentence.words)
        )
        text = " ".join(marks)
        families = (names for mark in re.findall(r"@\d+", text) if (names := self._listed(mark)))
        listed = next((names for names in families if ANY_MEMBER in subscripts_of(names[0])), ())
        self._last = listed or self._last
        subjects = [m for m in _SUBJECT.finditer(text) if not _is_an_object(text[: m.start()])]
        for subject, following in zip_longest(subjects, subjects[1:]):
            names = self._listed(subject["noun"] or subject["names"] or "") or self._last
            said = text[subject.end() : following.start() if following else None]
            said = _NEXT_SUBJECT.split(said.replace(" and the value ", " and "))[0]
            found = list(self._described(names, f"{subject['before'] or ''}{said}", text))
            self._last = names if found else self._last
            yield from found

    def _described(self, names: tuple[Node, ...], said: str, text: str) -> Iterator[Stated]:
        sentence = self._sentence
        if not names or any(
            isinstance(name, Call) and not name.function.name.startswith(r"\hat") for name in names
        ):
            return
        at = max(names[0].start, sentence.start)
        common: dict[str, Any] = {
            "span": (sentence.start, sentence.end),
            "origin": Origin.PROSE,
            "scope": self._scope_at(at),
            "variables": names,
        }
        given = (
            self._listed(m["given"]) if (m := _GIVEN.search(said) or _GIVEN.search(text)) else ()
        )
        moments = dict(self._moments(said))
        law = self._law(said, moments)
        of_chance = bool(law or _RANDOM.search(said) or _IID.search(said))
        if of_chance:
            yield Drawn(**common, law=law, given=given)
        if not law and (of_chance or len(moments) > 1 or re.match(r" ha(s|ve)\b", said)):
            for moment, value in moments.items():
                yield HasMoment(**common, moment=moment, value=value, given=given)
        if _IID.search(said):
            yield Independent(**common, given=given, identical=True)
        for match in _INDEPENDENT.finditer(said):
            others = self._listed(match["others"] or "")
            if not any(looks_like(name_of(n), Custom.PARAMETER) for n in others):
                weak = match["word"] == "uncorrelated"
                yield Independent(**common, others=others, given=given, only_uncorrelated=weak)

    def _moments(self, said: str) -> Iterator[tuple[Moment, Node]]:
        for moment, pattern in _MOMENTS.items():
            match = re.search(pattern, said)
            if match and (value := self._value(next(filter(None, match.groups()), None))):
                yield moment, value

    def _law(self, said: str, moments: Mapping[Moment, Node]) -> Node | None:
        for position in map(int, re.findall(r"#(\d+)", said.partition(" given ")[0])):
            if formula := self._law_at(position):
                return formula
        if (match := _TWO_POINTS.search(said)) and said.count("with probability") <= 2:
            a, p, b = map(self._value, match.groups()[:3])
            if a and p and b and (q := self._value(match[4]) if match[4] else _rest_of(p)):
                return density_at(NamedLaw(SPELLED["twopoint"], (a, p, b, q)), Dots(), a)
        words = [w.removesuffix("ly") for w in said.split()]
        law = next((SPELLED[w] for w in words if w in SPELLED and len(w) > 3 and w != "norm"), None)
        if law is None or re.search(r"famil|\bnot\b|\bnon\b|\bsub\b", said):
            return None
        values: list[Node | None] = []
        if law is not NORMAL:
            marks = (mark for match in _PARAMETERS.finditer(said) for mark in match.groups())
            values = [part for m in marks if m and (v := self._value(m)) for part in members(v)]
        elif "standard" in words and "deviation" not in words:
            values = [ZERO, ONE]
        elif deviation := moments.get(Moment.DEVIATION):
            values = [moments.get(Moment.MEAN), Power(deviation, TWO).at(deviation)]
        else:
            values = [moments.get(Moment.MEAN), moments.get(Moment.VARIANCE)]
        known = tuple(value for value in values if value)
        if len(known) != len(law.parameters):
            return None
        return density_at(NamedLaw(law, known), Dots(), known[0])

    def _law_at(self, position: int) -> Node | None:
        tokens = self._tokens(position)
        if tokens and len(tokens) < _LONGEST and not any(t.text in RELATIONS for t in tokens):
            with suppress(Unreadable):
                formula = parse(tokens, self._vocabularies.at(tokens[0].start))
                return formula if named_law(formula, after_sim=True) else None
        return None

    def _tokens(self, position: int) -> Sequence[Token]:
        passage = self._sentence.words[position].passage
        return self._formulas.get(passage, ()) if passage else ()

    def _value(self, mark: str | None) -> Node | None:
        if mark is None or mark[0] not in "@#":
            return Number(_NUMBERS.get(mark, mark or ""))
        tokens = self._tokens(int(mark[1:]))
        if any(token.text in ("=", ":=") for token in tokens):
            return None  # it is defined there
        with suppress(Unreadable):
            sides = [
                side for side in split(tokens, *RELATIONS) if side and not side[0].text.isdigit()
            ]
            own = sides[0] if sides else tokens
            return parse(own, self._vocabularies.at(own[0].start)) if own else None
        return None

    def _names(self, position: int) -> tuple[Node, ...]:
        tokens = self._tokens(position)
        if not tokens or any(token.text == "=" for token in tokens[:6]) or self._law_at(position):
            return ()
        vocabulary = self._vocabularies.at(tokens[0].start)
        return listed_in(split(tokens, r"\in", r"\sim", r"\ge", ">")[0], vocabulary)[0]

    def _listed(self, marks: str) -> tuple[Node, ...]:
        return tuple(n for mark in re.findall(r"@(\d+)", marks) for n in self._names(int(mark)))


def _rest_of(chance: Node) -> Node:
    return Add((ONE, Negate(chance).at(chance))).at(chance)


def _is_an_object(before: str) -> bool:
    return bool(
        re.search(
            r"(?:(?:independent|uncorrelated) (?:of|from|with)|mean|variance|given) $", before
        )
    )


def _any_member(name: Node) -> Node:
    return replace(name, indices=(ANY_MEMBER,)) if isinstance(name, Symbol) else name


def listed_in(
    tokens: Sequence[Token], vocabulary: Vocabulary
) -> tuple[tuple[Node, ...], tuple[Node, ...]]:
    """The names in `X, Y \\mid Z`, before the bar and after. `X_1, \\dots, X_n` is one."""
    if not tokens or len(tokens) > _LONGEST:
        return (), ()
    made = tokens[0].respelled
    with suppress(Unreadable):
        inner = (
            tokens[1:-1]
            if tokens[0].text == "(" and closing(tokens, 0) == len(tokens) - 1
            else tokens
        )
        inner = inner[:-2] if [t.text for t in inner[-2:]] == [",", r"\dots"] else inner
        if len(split(split(inner, "|", r"\mid", r"\|", ";")[0], "=")) > 1:
            return (), ()  # an equation, which is dear to parse
        call = parse([made(word("list")), made("("), *inner, made(")")], vocabulary)
        if isinstance(call, Call):
            own = random_arguments(call)
            names = tuple(g.operands[0] if isinstance(g, Relation) else g for g in call.arguments)
            if any(token.text == r"\dots" for token in tokens):
                own = tuple(dict.fromkeys(_any_member(name) for name in own))
            if all(isinstance(name, Symbol | Call) for name in own):
                return own, names[len(random_arguments(call)) :]
    return (), ()


_LONGEST = 60  # list of names, in tokens
