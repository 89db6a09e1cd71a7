"""Make one token of several: the two halves of a sign, or the letters of a word."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from verify.conventions.laws import SPELLED
from verify.syntax import lexicon
from verify.syntax.lexicon import is_letter
from verify.syntax.tokens import (
    Token,
    spelled,
    text_at,
)

_JOINED = {
    (":", "="): ":=",
    ("=", ":"): ":=",
    ("<", "="): r"\le",
    (">", "="): r"\ge",
    ("=", "="): "=",
    ("=", ">"): r"\implies",
    (r"\not", "="): r"\ne",
    (r"\not", r"\in"): r"\notin",
    (r"\arg", r"\max"): r"\argmax",
    (r"\arg", r"\min"): r"\argmin",
    (r"\\", r"\\"): r"\\",
    (".", "*"): r"\odot",  # as in MATLAB and Julia
    (r"\lvert", r"\lvert"): r"\lVert",
    (r"\rvert", r"\rvert"): r"\rVert",
}


def append_joined(out: list[Token], token: Token) -> None:
    last = text_at(out, len(out) - 1)
    if (last, token.text) in _JOINED:
        out[-1] = Token(_JOINED[last, token.text], out[-1].start, token.end)
    elif token.text == "." and last in lexicon.FUNCTIONS:
        pass  # Julia's mark of a function that acts on each entry
    elif token.text in (".", r"\cdot") and spelled(out[-2:]) == token.text * 2:
        out[-2:] = [Token(r"\dots", out[-2].start, token.end)]
    elif token.text in (".", r"\dots") and last == r"\dots":
        out[-1] = Token(last, out[-1].start, token.end)
    elif token.text == "}" and last == "{" and text_at(out, len(out) - 2) not in (r"\frac", "}"):
        del out[-2 if text_at(out, len(out) - 2) in ("^", "_") else -1 :]
    elif token.text.isdigit() and re.fullmatch(r"\d\{,\}", spelled(out[-4:])):
        out[-3:] = [Token(".", out[-3].start, out[-1].end), token]  # a decimal comma
    else:
        out.append(token)


def join_words(
    tokens: Sequence[Token], words: Collection[str], variables: Collection[str] = ()
) -> list[Token]:
    """Make one token of each run of letters that spells an operator or one of the note's words."""
    out: list[Token] = []
    at = script_end = 0
    while at < len(tokens):
        if tokens[at].text == "_" and at >= script_end:
            script_end = _after_script(tokens, at + 1)
        following = text_at(tokens, at + 1)
        if (
            tokens[at].text == r"\Delta"
            and r"\Delta" not in variables
            and lexicon.is_name(following)
        ):
            out.append(Token(lexicon.CHANGE + following, tokens[at].start, tokens[at + 1].end))
            at += 2
            continue
        end = at
        while is_letter(text_at(tokens, end)) and (
            end == at or tokens[end - 1].end == tokens[end].start
        ):
            end += 1
            if end - at == 12:
                break
        under_a_d = spelled(tokens[max(at - 4, 0) : at]) == "{d}{"
        for stop in range(end, at + 1, -1) if at >= script_end and not under_a_d else ():
            bracket = text_at(tokens, stop) in ("(", "[", r"\{")
            if name := _word(spelled(tokens[at:stop]), bracket, words, variables):
                append_joined(out, Token(name, tokens[at].start, tokens[stop - 1].end))
                at = stop
                break
        else:
            append_joined(out, tokens[at])
            at += 1
    return out


def _after_script(tokens: Sequence[Token], at: int) -> int:
    depth = 0
    for end in range(at, len(tokens)):
        depth += {"{": 1, "}": -1}.get(tokens[end].text, 0)
        if depth <= 0:
            return end + 1
    return len(tokens)


def _word(run: str, bracket: bool, words: Collection[str], variables: Collection[str]) -> str:
    if run in words:
        return lexicon.word(run)
    if all(letter in variables for letter in run):
        return ""
    if bracket and run in ("Re", "Im"):
        return lexicon.word(run)
    of_chance = run in ("KL", "Pr") or (len(run) > 2 and lexicon.word(run) in lexicon.MOMENTS)
    of_chance |= len(run) > 2 and run.istitle() and run != "Exp" and run.lower() in SPELLED
    if bracket and (run.lower() in lexicon.NAMED_FUNCTIONS or of_chance):
        return lexicon.word(run)
    known = run if not bracket or run[1:] != run[1:].lower() else run.lower()
    return lexicon.OPERATOR_WORDS.get(known, "") if bracket or run != "tr" else ""
