"""In a backward pass, `dO` and `\\bar y` are short for the loss's derivative by O and by y."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from verify.context.entries import Entry, Speller
from verify.context.names import defines
from verify.context.sentences import Sentence
from verify.conventions.letters import Custom, is_a
from verify.conventions.words import Cue, has_cue
from verify.problems import Unreadable
from verify.syntax.lexicon import GREEK, is_letter, is_name, word_of
from verify.syntax.statements import Statement
from verify.syntax.tokens import Token, argument, past_indices, spelled, text_at

_D = ("d", r"\dd", r"\mathbf{d}")
_BARRED = re.compile(r"\\bar\{(.+)\}")
_DERIVATIVE = re.compile(r"\(?(?:\\frac\{)?\\partial\{?(?P<loss>.+?)\}?(?:\}\{|/)\\partial.*")
_USUAL_LOSSES = ("L", r"\mathcal{L}")


class _Adjoint(NamedTuple):
    prefix: str  # d, or \bar
    name: Token
    scripts: Sequence[Token]
    end: int  # the position after it


def adjoint_speller(entries: Sequence[Entry], sentences: Sequence[Sentence]) -> Speller:
    """A function that writes each such name in some tokens out as a derivative."""
    statements = [entry.statement for entry in entries]
    explained = dict(filter(None, map(_explanation, statements)))
    prefixes = {prefix for prefix, _ in explained} | _prefixes_by_custom(statements, sentences)
    if not prefixes:
        return list
    written = {token.text for statement in statements for token in statement.tokens}
    loss = (
        next(iter(explained.values()), None)
        or _loss_in(statements)
        or next((name for name in _USUAL_LOSSES if name not in written), _USUAL_LOSSES[-1])
    )
    kept = _given_or_means(statements, loss)
    if any(_is_a_differential(statement, loss) for statement in statements):
        prefixes.discard("d")

    def spelled_out(tokens: Sequence[Token]) -> Iterator[Token]:
        found, at = _adjoints_in(tokens), 0
        while at < len(tokens):
            adjoint = found.get(at)
            key = (adjoint.prefix, adjoint.name.text) if adjoint else ("", "")
            if not adjoint or adjoint.prefix not in prefixes or key in kept:
                yield tokens[at]
                at += 1
                continue
            first, last = tokens[at], tokens[adjoint.end - 1]
            opening = ("(", r"\frac", "{", r"\partial", explained.get(key, loss), "}", "{")
            yield from map(first.respelled, (*opening, r"\partial"))
            yield from (adjoint.name, *adjoint.scripts, *map(last.respelled, "})"))
            at = adjoint.end

    return lambda tokens: list(spelled_out(tokens))


def _is_a_differential(statement: Statement, loss: str) -> bool:
    """As a gradient, the dL of dL = tr(G^T dY) would be 1."""
    found = _adjoints_in(statement.tokens)
    opens = 0 in found and (found[0].prefix, found[0].name.text) == ("d", loss)
    return opens and len(found) > 1 and text_at(statement.tokens, 2) == "="


def _adjoints_in(tokens: Sequence[Token]) -> dict[int, _Adjoint]:
    found, leibniz = {}, _in_leibniz_notation(tokens)
    for at, token in enumerate(tokens):
        word, following = word_of(token.text), text_at(tokens, at + 1)
        if barred := _BARRED.fullmatch(token.text):
            prefix, name, end = r"\bar", token.respelled(barred[1]), at + 1
        elif word[:1] == "d" and (is_letter(word[1:]) or f"\\{word[1:]}" in GREEK):
            prefix, end = "d", at + 1
            name = token.respelled(word[1:] if is_letter(word[1:]) else f"\\{word[1:]}")
        elif token.text in _D and is_name(following) and at not in leibniz:
            if token.text == "d" and (
                token.end != tokens[at + 1].start or _ends_a_word(tokens, at)
            ):
                continue
            prefix, name, end = "d", tokens[at + 1], at + 2
        else:
            continue
        found[at] = _Adjoint(
            prefix, name, tokens[end : past_indices(tokens, end)], past_indices(tokens, end)
        )
    return found


def _ends_a_word(tokens: Sequence[Token], at: int) -> bool:
    return text_at(tokens, at - 1) in ("_", "^", r"\sqrt")


def _in_leibniz_notation(tokens: Sequence[Token]) -> set[int]:
    """The positions of each d in dy/dx, and in an integral."""
    if any(token.text == r"\int" for token in tokens):
        return set(range(len(tokens)))
    found = set()
    for at, token in enumerate(tokens):
        if token.text in _D:
            slash = past_indices(tokens, at + 2)
            if text_at(tokens, slash) == "/" and text_at(tokens, slash + 1) in _D:
                found |= {at, slash + 1}
        elif token.text == r"\frac" and text_at(tokens, at + 2) in _D:
            with suppress(Unreadable):
                below = argument(tokens, at + 1)[1] + 1
                if text_at(tokens, below) in _D and is_name(text_at(tokens, below + 1)):
                    found |= {at + 2, below}
    return found


def _explanation(statement: Statement) -> tuple[tuple[str, str], str] | None:
    """The prefix, the name and the loss of `dx = \\partial L / \\partial x`."""
    if not defines(statement):
        return None
    for short, long in (statement.sides[:2], statement.sides[1::-1]):
        adjoint, derivative = _adjoints_in(short).get(0), _DERIVATIVE.fullmatch(spelled(long))
        if adjoint and adjoint.end == len(short) and derivative and is_name(derivative["loss"]):
            partials = [i for i, token in enumerate(long) if token.text == r"\partial"]
            if len(partials) == 2 and text_at(long, partials[1] + 1) == adjoint.name.text:
                return (adjoint.prefix, adjoint.name.text), long[partials[0] + 1].text
    return None


def _prefixes_by_custom(statements: Sequence[Statement], sentences: Sequence[Sentence]) -> set[str]:
    if not any(has_cue(sentence.texts, Cue.BACKWARD) for sentence in sentences):
        return set()
    used = {(a.prefix, a.name.text) for s in statements for a in _adjoints_in(s.tokens).values()}
    counts = Counter(prefix for prefix, _ in used)
    integrals = (s.tokens for s in statements if any(t.text == r"\int" for t in s.tokens))
    pairs = (pair for tokens in integrals for pair in pairwise(tokens))
    integrates = any(d.text in _D and ("d", name.text) in used for d, name in pairs)
    if integrates or any(has_cue(sentence.texts, Cue.DIFFERENTIAL) for sentence in sentences):
        del counts["d"]
    return {prefix for prefix, count in counts.items() if count > 1}


def _loss_in(statements: Sequence[Statement]) -> str | None:
    pairs = (pair for statement in statements for pair in pairwise(statement.tokens))
    names = [b.text for a, b in pairs if a.text == r"\partial"]
    names += [s.tokens[0].text for s in statements if defines(s) and len(s.sides[0]) == 1]
    return next((name for name in names if is_a(name, Custom.LOSS)), None)


def _given_or_means(statements: Sequence[Statement], loss: str) -> set[tuple[str, str]]:
    """Those that the loss is itself defined from, and bars that are defined as means."""
    kept = set()
    for statement in filter(defines, statements):
        left, right = statement.sides[:2]
        inside = {(a.prefix, a.name.text) for a in _adjoints_in(right).values()}
        head, texts = _adjoints_in(left).get(0), {token.text for token in right}
        if spelled(left) == loss:
            kept |= inside
        elif head and head.prefix != "d" and not inside and {r"\sum", head.name.text} <= texts:
            kept.add((head.prefix, head.name.text))
    return kept
