"""Which names are laws. That decides how a bracket is parsed, so it is read from the tokens."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from verify.context.chance.notation import CAPITALS
from verify.context.facts import END, Origin
from verify.context.mentions import Mention
from verify.context.outline import Outline
from verify.context.sentences import Sentence
from verify.conventions.laws import SPELLED
from verify.conventions.letters import Custom, core_of, looks_like
from verify.problems import Unreadable
from verify.source.passages import Passage
from verify.syntax.lexicon import MOMENTS, RELATIONS, SET_OPERATORS, is_name, word_of
from verify.syntax.tokens import Token, argument, closing, outside_brackets, spelled, text_at

_OF_CHANCE = re.compile(
    r"probab|distribut|densit|likelihood|polic(y|ies)|prior|posterior|random|expect|entrop|"
    r"diverge|\bevents\b|bayes|marginal|\bp[dm]f\b|概率|分布|似然|期望"
)
_A_LAW = re.compile(
    r"(density|densities|pdf|pmf|distribution|mass function|density function|policy|prior|"
    r"posterior|proposal)( is| of| be| by)?( \$ (,|and))* $"
)
_IS_A_LAW = re.compile(
    r"(be|is|denotes?) (an?|the|any|its)( (?!un|cumul|log)\w+){0,3} "
    r"(density|distribution|p[dm]f|policy)"
    r"(?! function)"
)
_NO_LAW = re.compile(r"(unnormali[sz]ed|cumulative|distribution function|cdf)( \w+){0,3} $")
_AN_EVENT = re.compile(r"P\([A-Z](\^c\)|[<>=]|\\[lg]e)|[pP]\([^()|]+\|[^()|]+\)|E\[[^][]*[pq]\(")
_BARS = (r"\mid", "|")
_ARITHMETIC = ("+", "-", r"\frac", "/")


def law_names(
    formulas: Mapping[Passage, Sequence[Token]],
    sentences: Sequence[Sentence],
    outline: Outline,
    mentions: Sequence[Mention],
) -> dict[int, frozenset[str]]:
    """By section. A law stays one in later sections, until one declares the name otherwise."""
    texts = {token.text for tokens in formulas.values() for token in tokens}
    spoken = any(_OF_CHANCE.search(" ".join(sentence.texts)) for sentence in sentences)
    joins_events = "P" in texts and not texts.isdisjoint(SET_OPERATORS)
    joins_events |= any(_AN_EVENT.search(spelled(tokens)) for tokens in formulas.values())
    if not (spoken or joins_events or texts & {r"\sim", r"\mid", r"\mathbb{E}", *CAPITALS[1:]}):
        return {}
    before = {
        word.passage: " ".join(sentence.texts[max(i - 8, 0) : i]) + " "
        for sentence in sentences
        for i, word in enumerate(sentence.words)
        if word.passage
    }
    after = {
        word.passage: " ".join(sentence.texts[i + 1 : i + 9])
        for sentence in sentences
        for i, word in enumerate(sentence.words)
        if word.passage
    }
    found: dict[int, set[str]] = defaultdict(set)
    conditioned: dict[int, set[str]] = defaultdict(set)
    refused: dict[int, set[str]] = defaultdict(set)
    for passage, tokens in formulas.items():
        section, words = outline.section(passage.start), before.get(passage, "")
        if tokens and _NO_LAW.search(words):
            refused[section].add(tokens[0].text)
        for at, inside in _calls(tokens):
            name = tokens[at].text
            outside = [token.text for _, token in outside_brackets(inside)]
            barred = r"\mid" in outside or outside.count("|") == 1
            plain = bool(inside) and not set(outside) & set(_ARITHMETIC)
            described = (
                not at
                and plain
                and bool(_A_LAW.search(words) or _IS_A_LAW.match(after.get(passage, "")))
            )
            drawn = text_at(tokens, at - 1) == r"\sim" and (
                looks_like(name, Custom.DENSITY) or (outside[:1] == [r"\cdot"] and _may_be(name))
            )
            if _is_usual(name) and (barred or set(outside) & RELATIONS):
                conditioned[section].add(name)
            if (
                (plain and _is_usual(name))
                or (barred and _may_be(name))
                or drawn
                or (described and _may_be(name))
            ):
                found[section].add(name)
            if name == "f" and _names_its_variables(tokens, at):
                found[section].add(name)
        found[section] |= set(_uncalled(tokens))
    for mention in mentions:
        if mention.symbol and _is_something_else(mention):
            refused[outline.section(mention.at)].add(mention.symbol.name)
    laws, barred_names, named = frozenset[str](), set[str](), {}
    for section in range(outline.section(END) + 1):
        barred_names = (barred_names | refused[section]) - conditioned[section]
        named[section] = laws = (laws | found[section] | conditioned[section]) - barred_names
    return named


def _names_its_variables(tokens: Sequence[Token], at: int) -> bool:
    """As f_X and f_{X | Y} do."""
    below = spelled(argument(tokens, at + 2)[0]) if text_at(tokens, at + 1) == "_" else ""
    return bool(re.fullmatch(r"[A-Z,|]+", below.replace(r"\mid", "")))


def _is_usual(name: str) -> bool:
    """Q is as often a value or a quadratic, and a tilde marks a density with no normaliser."""
    usual = name in CAPITALS or looks_like(name, Custom.DENSITY)
    return usual and core_of(name) != "Q" and not name.startswith(r"\tilde")


def _may_be(name: str) -> bool:
    other = name in MOMENTS or core_of(name) in ("H", "h", "I", "D", "N", "KL", "L", r"\ell")
    return not other and (word_of(name) or name).lower() not in SPELLED


def _is_something_else(mention: Mention) -> bool:
    space = mention.space
    typed = mention.in_comment and (space.is_function or space.shape is not None)
    return typed or (mention.origin is Origin.WRITTEN and bool(space.shape))


def _calls(tokens: Sequence[Token]) -> Iterator[tuple[int, Sequence[Token]]]:
    """The position of each name that a bracket follows, and what stands in that."""
    for at, token in enumerate(tokens):
        if is_name(token.text) and text_at(tokens, at - 1) not in ("_", "^"):
            with suppress(Unreadable):
                end = after_scripts(tokens, at + 1)
                opener = text_at(tokens, end)
                if opener == "(" or (token.text in CAPITALS and opener in ("[", r"\{")):
                    yield at, tokens[end + 1 : closing(tokens, end)]


def _uncalled(tokens: Sequence[Token]) -> Iterator[str]:
    """The q of `x \\sim q` and of `KL(q \\| p)`."""
    for at, token in enumerate(tokens):
        if looks_like(token.text, Custom.DENSITY) and is_name(token.text):
            with suppress(Unreadable):
                near = (text_at(tokens, at - 1), text_at(tokens, after_scripts(tokens, at + 1)))
                if near[0] == r"\sim" or near in (("(", r"\|"), (r"\|", ")")):
                    yield token.text


def after_scripts(tokens: Sequence[Token], at: int) -> int:
    while text_at(tokens, at) in ("'", "_", "^"):
        at = at + 1 if tokens[at].text == "'" else argument(tokens, at + 1)[1]
    return at
