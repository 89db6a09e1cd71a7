"""Which tokens spell a name, before any formula can be parsed: on a left side, or in a list."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise

from verify.context.overloads import parameter_name
from verify.conventions.letters import Custom, is_a
from verify.problems import Unreadable
from verify.syntax.lexicon import GREEK, OPERATOR_WORDS, TRANSPOSES, is_letter, is_name, word
from verify.syntax.parser import parse
from verify.syntax.statements import Statement
from verify.syntax.tokens import Token, argument, outside_brackets, spelled, split, text_at
from verify.syntax.tree import WHOLE_AXIS, Call, Power, Symbol
from verify.syntax.trees import as_name, free_names, name_of
from verify.syntax.vocabulary import Vocabulary, built_in_function


def names_in(tokens: Sequence[Token], letters: Collection[str]) -> list[Symbol]:
    """The names of a list, less its dots. Nothing, if any part is no name."""
    parts = [part for part in split(tokens, ",") if spelled(part) != r"\dots"]
    found = [_name(part, letters) for part in parts]
    return [] if None in found else [symbol for symbol in found if symbol]


def _name(tokens: Sequence[Token], letters: Collection[str]) -> Symbol | None:
    """What is declared is one name, though it looks like a product or a power: dO, w^{gt}."""
    if not tokens or not is_name(next((t.text for t in tokens if t.text != "{"), "")):
        return None
    run = _leading_run(tokens)
    is_word = len(run) > 1 and (run[0] == "d" or not set(run) <= set(letters))
    try:
        marked = {name: [()] for name in [_marked(tokens)] if name}
        return as_name(parse(tokens, Vocabulary(values=marked, words=[run] if is_word else [])))
    except Unreadable:
        return None


def _leading_run(tokens: Sequence[Token]) -> str:
    count = 0
    while is_letter(text_at(tokens, count)) and (
        not count or tokens[count - 1].end == tokens[count].start
    ):
        count += 1
    return spelled(tokens[:count])


def _marked(tokens: Sequence[Token]) -> str | None:
    """The name with its superscript, if that is a word or a Greek letter."""
    at = next((i for i, token in outside_brackets(tokens) if token.text == "^"), None)
    if at is None or tokens[0].text == "e":
        return None
    above = spelled(argument(tokens, at + 1)[0])
    is_mark = above in GREEK or (above.isalpha() and len(above) > 1 and above not in TRANSPOSES)
    return f"{tokens[0].text}^{{{above}}}" if is_mark else None


def defines(statement: Statement) -> bool:
    """Whether its first link has the form of a definition."""
    relations = statement.relations
    return (
        bool(relations) and relations[0].text in ("=", ":=", r"\propto") and not statement.no_claim
    )


def word_on_the_left(statement: Statement, declared: Collection[str]) -> str | None:
    """`MSE = ...` names one thing, where `AB = BA` multiplies two."""
    left, *others = statement.sides
    run = _leading_run(left)
    after = text_at(left, len(run))
    if len(run) < 2 or after not in ("", "(", "[", "_") or run.lower() in OPERATOR_WORDS:
        return None
    elsewhere = {token.text for side in others for token in side} | set(declared)
    differential = run[0] == "d" and (len(run) == 2 or set(run[1:]) <= elsewhere)
    if set(run) <= elsewhere or differential:
        return None
    return run if len(run) > 2 or after == "(" or not set(run) & elsewhere else None


def head_of(
    statement: Statement, declared: Collection[str], words: Collection[str]
) -> Symbol | Call | None:
    """The left side as the symbol or the call that it could define."""
    left, rest = statement.sides[0], [token for side in statement.sides[1:] for token in side]
    run = _leading_run(left)
    first = word(run) if run in words else next((t.text for t in left if t.text != "{"), "")
    others = any(a.text == "d" and is_name(b.text) for a, b in pairwise(rest))
    differential = first == "d" and (
        is_name(text_at(left, 1)) or (others and "," not in spelled(left))
    )
    if not defines(statement) or not is_name(first) or differential:
        return None
    try:
        functions = {first: [()], f"{first}^{{-1}}": [()], f"{first}^{{*}}": [()]}
        if (marked := _marked(left)) and _is_label(marked, rest, declared):
            functions[marked] = [()]
        node = parse(left, Vocabulary(functions, words=words, letters=declared))
    except Unreadable:
        return None
    match node:
        case Power(Call() as call, exponent) if call.end == node.end:  # \sigma^2(x)
            name = as_name(Power(call.function, exponent))
            return name and replace(call, function=name)
        case Call():
            return node if _could_define(node, first, rest, declared) else None
    return None if WHOLE_AXIS in node.children else as_name(node)


def _is_label(marked: str, rest: Sequence[Token], declared: Collection[str]) -> bool:
    """`V^\\pi = ...` names something, where `x^{ab} = (x^a)^b` raises x to a power."""
    base, _, above = marked[:-1].partition("^{")
    parts = {above} if above in GREEK else set(above)
    used = {token.text for token in rest}
    return marked in declared or not (base in used and parts <= used)


def _could_define(call: Call, first: str, rest: Sequence[Token], declared: Collection[str]) -> bool:
    if first in declared and call.function.name != first and "^" not in call.function.name:
        return False
    simple = all(map(parameter_name, call.arguments))
    built_in = built_in_function(call.function)
    if built_in in ("kl", "gamma") or (built_in and not simple):
        return False
    if built_in == "normal" and not is_a(name_of(call.arguments[-1]), Custom.SPREAD):
        written = {name for value in call.arguments for name in free_names(value)}
        if written <= {name.partition("^")[0] for name in declared}:
            return False  # the usual density of declared symbols, which can be checked
    bare = stands_bare(first, rest)
    if first in declared and not call.function.indices:
        return simple and not bare
    return simple or not bare or bool(call.separators) or call.square


def stands_bare(name: str, tokens: Sequence[Token]) -> bool:
    following = (text_at(tokens, i + 1) for i, token in enumerate(tokens) if token.text == name)
    return any(text not in ("(", "[", "_", "'", r"\{") for text in following)
