"""One spelling for each thing: drop what is only typesetting, and make each name one token."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise

from verify.conventions.words import Cue, is_cue
from verify.problems import MOST_NESTING, Unreadable
from verify.syntax import lexicon
from verify.syntax.bars import with_bars_as_meant
from verify.syntax.joining import append_joined, join_words
from verify.syntax.lexicon import commands, is_letter, is_name
from verify.syntax.numerals import without_grouping_commas
from verify.syntax.shorthand import as_meant, counted
from verify.syntax.tokens import (
    Token,
    argument,
    closing,
    outside_brackets,
    spelled,
    split,
    text_at,
)
from verify.syntax.wedges import wedges_between_values

_IGNORED = commands(
    ", ; : ! > / limits nolimits displaystyle textstyle scriptstyle nonumber notag thinspace "
    "enspace space hfill small large Large normalsize footnotesize mathstrut strut allowbreak "
    "qedhere qed blacksquare tiny scriptsize middle hline mathord mathopen mathclose substack "
    "IEEEnonumber IEEEyesnumber IEEEyessubnumber displaybreak "
    "negthinspace medspace thickspace negmedspace negthickspace checkmark mit "
    "smash mathclap ensuremath cancel bcancel xcancel it sf $"
) | {"~"}
_IGNORED_WITH_ARGUMENT = commands(
    "label tag hspace vspace phantom hphantom vphantom color textcolor eqref ref "
    "vdotswithin require textcircled cite footnote class cssId"
)
_ONLY_SHOW = commands(
    "uncover visible onslide only alert action pause Aboxed added shoveleft shoveright eqalign "
    "displaylines"
)
_SIZED = re.compile(r"\\(left|right|[bB]igg?([lrm]?))")
_ROW_ENVIRONMENT = re.compile(
    r"\\(begin|end)\{((fl|x|xx)?align(ed)?(at)?|(IEEE)?eqnarray|dmath|dgroup|empheq|split|gather(ed)?|equation|multline|"
    r"displaymath|subequations|math)\*?\}"
)
_BARE_WORDS = frozenset(
    ["for", "and", "or", "if", "when", "where", "with", "since", "because", "then", "thus", "hence"]
)
_CONNECTING_SIGNS = re.compile("ARROW|THERE|BECAUSE|FOR ALL|END OF PROOF|SQUARE$|TRIANGLE")
_AS_LETTERS = {r"\Sigma": r"\sum", r"\Pi": r"\prod"}
_EXTREMES = {r"\sup": r"\max", r"\inf": r"\min"}
# Notes borrow these from a preamble that is not at hand. Before a bracket they mean just one thing.
_USUAL_MACROS = {r"\E": r"\mathbb{E}", r"\P": r"\mathbb{P}", r"\V": r"\mathbb{V}"}
_USUAL_MACROS |= {rf"\{name}": lexicon.word(name) for name in ("Var", "var", "Cov", "cov")}
_SWITCHES = {r"\bf": r"\mathbf", r"\rm": r"\mathrm", r"\cal": r"\mathcal"}
_CONNECTIVES = (
    Cue.CONNECTING,
    Cue.CONDITIONAL,
    Cue.RANGING,
    Cue.REASONING,
    Cue.CONSTRAINING,
    Cue.OTHERWISE,
)
_SIDED = {
    "l": {"|": r"\lvert", r"\|": r"\lVert", "<": r"\langle"},
    "r": {"|": r"\rvert", r"\|": r"\rVert", ">": r"\rangle"},
}


def respell(tokens: Sequence[Token]) -> list[Token]:
    has_modulus = re.search(r"\\[pb]?mod|[{ ]mod\}", spelled(tokens))
    kept = (*([lexicon.CONGRUENT] if has_modulus else []), *wedges_between_values(tokens))
    synonyms = lexicon.SYNONYMS
    if _joins_bounds(tokens):
        synonyms = synonyms | {lexicon.CONGRUENT: r"\iff"}
    plain = [
        token if token.text in kept else token.respelled(synonyms.get(token.text, token.text))
        for token in tokens
    ]
    plain = _with_bare_words(without_grouping_commas(plain))
    return with_bars_as_meant(as_meant(_respell(plain, 0)))


def _joins_bounds(tokens: Sequence[Token]) -> bool:
    """The \\equiv of a < b \\equiv c < d stands between statements."""
    parts = split(tokens, lexicon.CONGRUENT)
    texts = ({lexicon.SYNONYMS.get(token.text, token.text) for token in part} for part in parts)
    return sum(not own.isdisjoint(lexicon.BOUNDS) for own in texts) > 1


def _with_bare_words(tokens: list[Token]) -> list[Token]:
    """A "for" or an "and" that stands apart is prose, though its author forgot the \\text."""
    out: list[Token] = []
    at, braces = 0, 0
    while at < len(tokens):
        end, first = at + 1, tokens[at]
        braces += {"{": 1, "}": -1}.get(first.text, 0)
        while is_letter(first.text) and is_letter(text_at(tokens, end)) and _touch(tokens, end):
            end += 1
        word = spelled(tokens[at:end])
        if word in _BARE_WORDS and not braces and all(_is_a_gap(tokens, i) for i in (at, end)):
            out.append(Token(rf"\text{{{word}}}", first.start, tokens[end - 1].end))
        else:
            out += tokens[at:end]
        at = end
    return out


def _touch(tokens: Sequence[Token], at: int) -> bool:
    return 0 < at < len(tokens) and tokens[at - 1].end == tokens[at].start


def _is_a_gap(tokens: Sequence[Token], at: int) -> bool:
    """Whether a space is typed before this position, and no sign that joins values."""
    around = {text_at(tokens, at - 1), text_at(tokens, at)}
    spaces = around & {*_IGNORED, r"\quad", "&", ",", r"\\"}
    joins = around & {*lexicon.RELATIONS, *lexicon.JOINTS, "+", "^", "_", "/"}
    return bool(spaces) or not (_touch(tokens, at) or joins)


def _respell(tokens: Sequence[Token], depth: int) -> list[Token]:
    if depth > MOST_NESTING:
        raise Unreadable(f"this nests past the limit of {MOST_NESTING} levels", tokens[0].start)
    out: list[Token] = []
    at = 0
    while at < len(tokens):
        found, at = _next(tokens, at, depth)
        for token in found:
            append_joined(out, token)
    return out


def _next(tokens: Sequence[Token], at: int, depth: int) -> tuple[list[Token], int]:
    """What the token at `at` and its arguments become, and the position after them."""
    token, text = tokens[at], tokens[at].text
    at += 1
    if text in (r"\mathbin", r"\mathrel"):  # braces would hide the sign from the parser
        inside, at = argument(tokens, at)
        return _respell(inside, depth + 1), at
    if text in _EXTREMES and text_at(tokens, at) in ("_", r"\limits"):  # a bare \inf is infinity
        return [token.respelled(_EXTREMES[text])], at
    if text in _IGNORED:
        return [], at
    if text in _USUAL_MACROS and text_at(tokens, at + _is_sized(tokens, at)) in ("(", "[", "_"):
        return [token.respelled(_USUAL_MACROS[text])], at
    if text in _AS_LETTERS and _has_a_counter(tokens, at):
        return [token.respelled(_AS_LETTERS[text])], at
    if text in (r"\splitfrac", r"\splitdfrac"):
        first, at = argument(tokens, at)
        second, at = argument(tokens, at)
        return _respell([*first, *second], depth + 1), at
    if text in (r"\eqno", r"\leqno"):
        return [], len(tokens)
    if text in _ONLY_SHOW:
        return _shown_at_last(tokens, at, depth)
    if text == "(" and text_at(tokens, at) == r"\#":  # a label, as bookdown writes it
        return [], closing(tokens, at - 1) + 1
    if text in (r"\intertext", r"\shortintertext"):  # it ends its row
        return [token.respelled(r"\\")], argument(tokens, at)[1]
    if text in _IGNORED_WITH_ARGUMENT:
        return [], argument(tokens, at + (text_at(tokens, at) == "*"))[1]
    if found := _ROW_ENVIRONMENT.fullmatch(text):
        has_columns = found[1] == "begin" and (found[5] or found[6] or found[2] == "empheq")
        if has_columns and text_at(tokens, at) == "[":
            at = closing(tokens, at) + 1
        return [], argument(tokens, at)[1] if has_columns else at
    if text == r"\\" and re.match(r"\[-?[\d.]+[a-z]{2}\]", spelled(tokens[at : at + 10])):
        return [token], closing(tokens, at) + 1
    if found := _SIZED.fullmatch(text):
        return _delimiter(tokens, at, found[1][0] if found[2] is None else found[2]), at + 1
    if text in _SWITCHES:
        end = _end_of_group(tokens, at)
        return _font(token.respelled(_SWITCHES[text]), tokens[at:end], depth), end
    if text in (r"\mathbf", r"\mathrm", r"\text") or text in lexicon.ACCENTS | lexicon.ALPHABETS:
        inside, at = _nested_argument(tokens, at + (text_at(tokens, at) == "*"))
        return _font(Token(text, token.start, tokens[at - 1].end), inside, depth), at
    if text in (r"\boxed", r"\underbrace", r"\overbrace", r"\overset", r"\stackrel", r"\underset"):
        return _annotated(tokens, at, depth)
    if text in (r"\bbox", r"\rule"):  # each has an optional argument, and a rule two lengths
        at = closing(tokens, at) + 1 if text_at(tokens, at) == "[" else at
        return [], argument(tokens, argument(tokens, at)[1])[1] if text == r"\rule" else at
    if text == r"\cancelto":  # the first argument is only a label
        return [], argument(tokens, at)[1]
    if text.endswith("matrix*}"):
        aligned = text.startswith(r"\begin") and spelled(tokens[at : at + 3]) in (
            "[l]",
            "[c]",
            "[r]",
        )
        return [token.respelled(text.replace("*", ""))], at + 3 * aligned
    if text == r"\xlongequal":
        return [token.respelled("=")], argument(tokens, at)[1]
    if not text.isascii() and not _is_an_operator(text):
        return [token.respelled(rf"\text{{{text}}}")], at
    return [token], at


def _is_an_operator(text: str) -> bool:
    """One that we do not know, such as ⊕. As prose it would cut its side in two."""
    is_a_sign = len(text) == 1 and unicodedata.category(text) == "Sm"
    return is_a_sign and not _CONNECTING_SIGNS.search(unicodedata.name(text))


def _is_sized(tokens: Sequence[Token], at: int) -> bool:
    return bool(_SIZED.fullmatch(text_at(tokens, at)))


def _has_a_counter(tokens: Sequence[Token], at: int) -> bool:
    """Whether scripts such as `_{i=1}^n` start here."""
    scripts: dict[str, list[Token]] = {}
    with suppress(Unreadable):
        while (mark := text_at(tokens, at)) in ("_", "^") and mark not in scripts:
            scripts[mark], at = argument(tokens, at + 1)
    return text_at(scripts.get("_", []), 1) in ("=", r"\in", r"\ne")


def _shown_at_last(tokens: Sequence[Token], at: int, depth: int) -> tuple[list[Token], int]:
    """The content, as it is shown in the end, of `\\uncover<2->{...}` and its like."""
    if text_at(tokens, at) == "<":
        at = next((i + 1 for i in range(at, len(tokens)) if tokens[i].text == ">"), at)
    if text_at(tokens, at) != "{":
        return [], at
    inside, at = argument(tokens, at)
    return _respell(inside, depth + 1) if inside else [], at


def _delimiter(tokens: Sequence[Token], at: int, side: str) -> list[Token]:
    text = text_at(tokens, at)
    if text in ("", "."):
        opens_cases = text == "." and side == "r"
        return [tokens[at].respelled(r"\right.")] if opens_cases else []
    sided = _SIDED.get(side, {}).get(text, text)
    return [Token(sided, tokens[at - 1].start, tokens[at].end)]


def _end_of_group(tokens: Sequence[Token], at: int) -> int:
    while at < len(tokens) and tokens[at].text not in ("}", "&", r"\\"):
        at = closing(tokens, at) + 1 if tokens[at].text == "{" else at + 1
    return at


def _nested_argument(tokens: Sequence[Token], at: int) -> tuple[list[Token], int]:
    """As `argument`, but `\\hat\\mathbf x` decorates the decorated letter."""
    start = at
    while text_at(tokens, at) in {r"\mathbf", r"\mathrm", *lexicon.ACCENTS, *lexicon.ALPHABETS}:
        at += 1
    inside, end = argument(tokens, at)
    return (inside if at == start else list(tokens[start:end])), end


def script_at(tokens: Sequence[Token], at: int) -> tuple[list[Token], int]:
    """As `argument`, but `_\\text{..}` needs no braces of its own."""
    if lexicon.SYNONYMS.get(text := text_at(tokens, at), text) not in (r"\text", r"\mathrm"):
        return argument(tokens, at)
    end = argument(tokens, at + 1)[1]
    return list(tokens[at:end]), end


def _font(command: Token, inside: Sequence[Token], depth: int) -> list[Token]:
    if not inside:
        return []
    if command.text in (r"\text", r"\mathrm"):
        return _upright(command, inside, depth)
    inner = _respell(inside, depth + 1)
    if command.text == r"\mathbf":
        if len(inner) > 3 and all(is_letter(t.text) for t in inner) and inner[1].text.islower():
            return _upright(command, inner, depth)
        made = _on_names(inner, lexicon.bold, ones=len(inner) == 1)
    elif command.text in lexicon.ALPHABETS:
        made = _on_names(inner, lambda name: f"{command.text}{{{name}}}", ones=True)
    elif _decorates_one_name(command, inner):
        made = [Token(f"{command.text}{{{inner[0].text}}}", command.start, inner[0].end)]
        made += inner[1:]
    elif (
        command.text == r"\underline"
        or spelled(inner) == r"\cup"
        or (command.text, spelled(inner)) == (r"\vec", r"\nabla")
    ):
        made = inner
    else:
        made = [command.respelled(f"{command.text}{{{spelled(inner)}}}")]
    if len(made) <= 1:
        return [command.respelled(token.text) for token in made]
    return [Token("{", command.start, command.start), *made, Token("}", command.end, command.end)]


def _decorates_one_name(accent: Token, inside: list[Token]) -> bool:
    """Not so in \\overline{x^2}: the mean of the squares is not the square of the mean."""
    averages = accent.text == r"\bar" and re.search(r"\^\{?\d", spelled(inside))
    scripted = text_at(inside, 1) in ("", "_", "^", "'")
    return is_name(text_at(inside, 0)) and scripted and not averages


def _on_names(tokens: list[Token], change: Callable[[str], str], ones: bool) -> list[Token]:
    """Change the names that stand on the line, and not those in its scripts."""
    out, script_end = list(tokens), 0
    for i, token in enumerate(tokens):
        if token.text in ("_", "^") and i >= script_end:
            script_end = argument(tokens, i + 1)[1]
        elif i >= script_end and (is_name(token.text) or (ones and token.text == "1")):
            out[i] = token.respelled(change(token.text))
    return out


def _upright(command: Token, inside: Sequence[Token], depth: int) -> list[Token]:
    """Upright letters are an operator, a name of several letters, or prose."""
    if any(token.text == "$" for token in inside):
        parts: list[list[Token]] = [[]]
        for token in inside:
            parts.append([]) if token.text == "$" else parts[-1].append(token)
        return [
            token
            for i, part in enumerate(parts)
            if part
            for token in (_respell(part, depth + 1) if i % 2 else [_prose(command, part)])
        ]
    kept = [token for token in inside if token.text not in _IGNORED]
    name = spelled(kept)
    if name.lower() == "const.":
        name = "const"
    if name.lower() in lexicon.OPERATOR_WORDS:
        return [command.respelled(lexicon.OPERATOR_WORDS[name.lower()])]
    if is_letter(name):
        return [command.respelled(r"\dd" if name == "d" else name)]
    spaced = any(a.end < b.start for a, b in pairwise(kept))
    joins = name.islower() and is_cue(name, *_CONNECTIVES)
    opens = name.istitle() and is_cue(name.lower(), Cue.CONNECTING, Cue.INTRODUCING)
    if name.lower() in ("or", "iff") or joins or opens:
        return [_prose(command, kept)]
    one_word = re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*[A-Za-z0-9]", name) and not spaced
    if one_word and (command.text == r"\text" or name.isalnum()):
        return [command.respelled(lexicon.word(name))]
    if command.text == r"\text" and re.search(r"[^\W\d_]", name):
        return [_prose(command, kept)]
    inner = _respell(inside, depth + 1)
    return [t.respelled(r"\dd") if i == 0 and t.text == "d" else t for i, t in enumerate(inner)]


def _prose(command: Token, inside: Sequence[Token]) -> Token:
    words, end = "", inside[0].start if inside else 0
    for token in inside:
        words, end = words + " " * (token.start > end) + token.text.strip("{}"), token.end
    return command.respelled(rf"\text{{{words}}}")


def _annotated(tokens: Sequence[Token], at: int, depth: int) -> tuple[list[Token], int]:
    command = tokens[at - 1]
    label, remark = list[Token](), list[Token]()
    if command.text in (r"\overset", r"\stackrel", r"\underset"):
        label, at = argument(tokens, at)
    inside, at = argument(tokens, at)
    if command.text.endswith("brace") and text_at(tokens, at) in ("_", "^"):
        remark, at = script_at(tokens, at + 1)
    inner = _respell(inside, depth + 1) if inside else []
    with suppress(Unreadable):
        if remark and r"\dots" in spelled(inner):
            inner = counted(inner, _respell(remark, depth + 1)) or inner
    inner = join_words(inner, ()) if label else inner
    left = Token("{", command.start, command.start)
    right = Token("}", tokens[at - 1].end, tokens[at - 1].end)
    if spelled(inner) == "=" and re.search(r"def|triangle|Delta", spelled(label)):
        return [inner[0].respelled(":=")], at
    if label and spelled(inner) in lexicon.BIG_OPERATORS | {r"\mathbb{E}", "E", r"\lim"}:
        script = command.respelled("_" if command.text == r"\underset" else "^")
        return [*inner, script, left, *_respell(label, depth + 1), right], at
    related = any(token.text in lexicon.RELATIONS for _, token in outside_brackets(inner))
    return (inner if related or len(inner) < 2 else [left, *inner, right]), at
