"""What readers put right without noticing: a sign lost beside dots, or a script set on nothing."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

from verify.problems import Unreadable
from verify.syntax.lexicon import JOINTS, RELATIONS, SIGNS, is_letter, is_name, word_of
from verify.syntax.tokens import Token, argument, closing, spelled, split, step, text_at

_SEPARATORS = ("+", "-", ",")
_COUNTED = re.compile(r"times|terms|factors|copies|个|次|项")
_SIGNALS = frozenset("fghsuvwxyFHXY")
_SAMPLED = re.compile(r"-?2?[ijkmnN]([-+]([ijkmnN]|\d))*|\d")
_ENDS_OF_PROOFS = (r"\square", r"\Box")


def as_meant(tokens: list[Token]) -> list[Token]:
    mends = (_sign_beside_dots, _label_of_a_relation, _lone_script, _sample, _choice, _remark, _map)
    at = 0
    while at < len(tokens):
        with suppress(Unreadable):
            for mend in mends:
                mend(tokens, at)
        at += 1
    return tokens


def _sign_beside_dots(tokens: list[Token], at: int) -> None:
    """a_1 + \\dots a_n"""
    if text_at(tokens, at) != r"\dots" or not 0 < at < len(tokens) - 1:
        return
    before, dots, after = tokens[at - 1 : at + 2]
    starts = is_name(after.text) or after.text.isdigit() or after.text in ("(", r"\frac")
    ends = is_name(before.text) or before.text.isdigit() or step(before) < 0
    is_a_decimal = re.search(r"\.\d+$", spelled(tokens[max(at - 20, 0) : at]))
    if before.text in _SEPARATORS and starts:
        tokens.insert(at + 1, dots.respelled(before.text))
    elif after.text in _SEPARATORS and ends and not is_a_decimal and _lists(tokens[:at], after):
        tokens.insert(at, dots.respelled(after.text))


def _lists(before: Sequence[Token], separator: Token) -> bool:
    """Whether the dots stand in a list or a sum, and end no product."""
    kind, depth = {","} if separator.text == "," else SIGNS, 0
    for token in reversed(before):
        depth += step(token)
        if depth > 0 or (not depth and token.text in RELATIONS):
            break
        if not depth and token.text in kind:
            return True
    return False


def _label_of_a_relation(tokens: list[Token], at: int) -> None:
    """=_{\\text{iid}}. After a bound, the subscript would name a cone."""
    if text_at(tokens, at) == "=" and text_at(tokens, at + 1) == "_":
        label, end = argument(tokens, at + 2)
        if len(words := spelled(label)) > 2 and (words.isalpha() or word_of(words)):
            del tokens[at + 1 : end]


def _lone_script(tokens: list[Token], at: int) -> None:
    """Equation editors write \\sum{_{j=1}^n} and v{_1}."""
    is_a_sum = text_at(tokens, at - 1) == r"\sum"
    if (is_a_sum or is_name(text_at(tokens, at - 1))) and spelled(tokens[at : at + 2]) == "{_":
        end, last = closing(tokens, at), argument(tokens, at + 2)[1]
        if text_at(tokens, last) == "^":
            last = argument(tokens, last + 1)[1]
        # In {_t}p_x it stands before the next letter.
        if last == end and (is_a_sum or not is_name(text_at(tokens, end + 1))):
            del tokens[end], tokens[at]


def _sample(tokens: list[Token], at: int) -> None:
    """x[n - 1], as signals are written."""
    name = text_at(tokens, at - 1)
    if text_at(tokens, at) != "[" or name not in _SIGNALS or tokens[at - 1].end != tokens[at].start:
        return
    end = closing(tokens, at)
    is_alone = text_at(tokens, at - 2) not in ("_", "^") and text_at(tokens, end + 1) not in (
        "[",
        "_",
    )
    is_a_word = is_letter(text_at(tokens, at - 2)) and tokens[at - 2].end == tokens[at - 1].start
    if _SAMPLED.fullmatch(spelled(tokens[at + 1 : end])) and is_alone and not is_a_word:
        tokens[end] = tokens[end].respelled("}")
        tokens[at : at + 1] = [tokens[at].respelled("_"), tokens[at].respelled("{")]


def _choice(tokens: list[Token], at: int) -> None:
    """{}_nC_k and {}^nC_k, where no factor stands before them."""
    before = text_at(tokens, at - 1)
    if text_at(tokens, at) not in ("_", "^") or before not in ("", "(", "{", *RELATIONS, *SIGNS):
        return
    total, end = argument(tokens, at + 1)
    if spelled(tokens[end : end + 2]) == "C_":
        chosen, end = argument(tokens, end + 2)
        made = Token("", tokens[at].start, tokens[end - 1].end).respelled
        halves = (token for half in (total, chosen) for token in (made("{"), *half, made("}")))
        tokens[at:end] = [made(r"\binom"), *halves]


def _remark(tokens: list[Token], at: int) -> None:
    """An arrow that points from words to their row is no assignment. A box ends a proof."""
    text, after = text_at(tokens, at), text_at(tokens, at + 1)
    if text == r"\gets" and " " in word_of(after):
        tokens[at] = tokens[at].respelled(r"\quad")
    elif text in _ENDS_OF_PROOFS and not after and text_at(tokens, at - 1) in (r"\quad", "."):
        del tokens[at]


def _map(tokens: list[Token], at: int) -> None:
    """f: x \\mapsto x^2 is f(x) = x^2."""
    if at != 1 or text_at(tokens, at) != ":" or text_at(tokens, at + 2) != r"\to":
        return
    name, letter = tokens[at - 1].text, tokens[at + 1].text
    if not (is_name(name) and is_letter(letter) and letter.islower()):
        return
    image = [token.text for token in tokens[at + 3 :]]
    if letter in image and not {*RELATIONS, r"\to"}.intersection(image):
        colon, own, arrow = tokens[at : at + 3]
        closer = Token(")", own.end, own.end)
        tokens[at : at + 3] = [colon.respelled("("), own, closer, arrow.respelled("=")]


def counted(run: list[Token], label: Sequence[Token]) -> list[Token] | None:
    """a + \\dots + a or a \\cdots a, over a brace that says how many there are."""
    count = [t for t in label if not _COUNTED.fullmatch(word_of(t.text).strip(" -"))]
    if not count or any(word_of(t.text) or t.text in RELATIONS for t in count):
        return None
    is_a_sum = len(split(run, "+")) > 1
    parts = split(run, "+") if is_a_sum else split(run, r"\dots", *JOINTS)
    entries = [part for part in parts if part and spelled(part) != r"\dots"]
    if len(entries) < 2 or len(set(map(spelled, entries))) > 1:
        return None
    if count == list(label) and len(count) == 1 and count[0].text.isupper():
        return None  # it may name the whole
    first, last = (Token("", at, at).respelled for at in (run[0].start, run[-1].end))
    entry = [first("("), *entries[0], last(")")]
    if is_a_sum:
        return [*entry, last(r"\cdot"), last("("), *count, last(")")]
    return [*entry, last("^"), last("{"), *count, last("}")]
