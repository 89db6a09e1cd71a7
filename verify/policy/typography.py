"""Doubts that the source of a formula raises, and its tree does not."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from verify.context.crosses import has_cross_products
from verify.policy.alternative import Alternative
from verify.policy.lettered import advice_on, word_read_as_letters
from verify.policy.note import Note, PlacedLink
from verify.policy.rereadings import if_read
from verify.policy.units import scaled_unit
from verify.syntax.lexicon import ARROWS, RELATIONS, SIGNS, is_letter, is_name
from verify.syntax.printing import latex
from verify.syntax.tokens import Token, tokenise
from verify.syntax.tree import (
    Add,
    Apply,
    Column,
    Fraction,
    Joint,
    Negate,
    Node,
    Number,
    Product,
    Symbol,
)
from verify.syntax.trees import product_of

_SPACED = re.compile(r"\d( |~|\\[ ,;:]|\\q?quad)+(?!\d{3}(?!\d))\d")  # no groups of three
_PADDED = re.compile(r"(?:^|[-+=|(]) *(0\d{2,})")
_STRUCK = re.compile(r"\\[bx]?cancel\s*\{")
_GREYED = re.compile(r"color\{(\w*gr[ae]y|silver|#([\da-f]{1,2})\2\2)\}", re.I)
_UNIT = re.compile(r"\\%|°|\\degree|\^\s*\{?\s*\\circ\s*\}?")
_ACTING = re.compile(
    r"\b(\w+ (of|close to|near)|twice|half|minus|plus|times)[ ~]*(\}[\s&]*|\$|\\\()"
    r"\s*(\\(large|displaystyle)\s*)?\Z",
    re.I,
)
_OF_A_CLAIM = re.compile(r"(proof|expansion|use|because|instead|case|view|light|version) ", re.I)
_INVERTED = re.compile(r"\\(log|ln|lg|exp)(_\w|_\{\w+\})?\^\{-1\}")
_FALLING = re.compile(r"\^\s*\{?\s*\\(under|over)line")
_UNBRACED = re.compile(r"\\[dt]?frac *\d +\d\d+")
_RUNS_ON = re.compile(r"\s*(:|\\colon\b|\\sim\b)\s*[\d(]")
_OFFERS = re.compile(r"(\s|\\q?quad|\\[ ,;])*(\\text\w*\s*\{\s*)?(or\b|或|\?|？)")
_BEGUN = re.compile(r"[\d$] *[-+×·/] *\Z")
_SCIENTIFIC = re.compile(r"(?<![\d.])([2-9]|\d\d+)[eE][-+]?\d+")
_ONE_COMMA = re.compile(r"\{?(\d+)\{?,\}? ?(\d+)\}?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_FACTORS = re.compile(r"([1-9]\d*)\.([1-9]\d*)")
_ASKED = re.compile(r"\\(stackrel|overset)[{ ]*(\\text\{)?[?!][} {]*$")
_WORDS = re.compile(r"(?<![\\{A-Za-z])[A-Za-z]{2,} [A-Za-z]{2,}|\\\w*text\w*\s*\{")
_OF_COUNTING = re.compile(r"binomial|choose|combinat|pascal|二项|组合", re.I)
_ANY_INNER_PRODUCT = re.compile(r"\\langle\s*\\cdot")


def said_by_typing(note: Note, placed: PlacedLink) -> Iterator[Alternative]:
    maths = note.reading.contents.document.maths
    if _ASKED.search(maths, max(placed.at - 30, 0), placed.at):
        yield Alternative("the sides differ, but the mark on its sign only asks if they are equal.")
    if word := word_read_as_letters(note, placed):
        yield Alternative(f"the sides differ, but {advice_on(word)}")
    if found := _INVERTED.search(maths, placed.written[0].start, placed.written[1].end):
        yield Alternative(f"the sides differ, but {found[0]} may be the inverse function.")
    if found := _FALLING.search(maths, placed.written[0].start, placed.written[1].end):
        yield Alternative(f"the sides differ, but {found[0]} may mark a falling or rising power.")
    if found := _UNBRACED.search(maths, placed.written[0].start, placed.written[1].end):
        yield Alternative(f"the sides differ, but {found[0]} divides by one digit. Write braces.")
    if part := _part_of_a_number(placed.parsed.entry.statement.tokens):
        yield Alternative(f"the sides differ, but {part} may be a whole or a fractional part.")
    if _swaps_factors(placed.parsed.entry.statement.tokens) and not has_cross_products(
        placed.written
    ):
        yield Alternative(r"the sides differ, but \times may be a cross product. If so, say so.")
    numbers = (maths[n.start : n.end] for side in placed.written for n in side.find(Number))
    if spaced := next(filter(_SPACED.search, numbers), None):
        yield Alternative(f"the sides differ, but {spaced} may be two numbers. Write \\cdot.")
    if digits := _PADDED.search(maths[placed.written[0].start : placed.written[1].end]):
        yield Alternative(f"the sides differ, but {digits[1]} may be a string of digits.")
    if not placed.link.inputs and any(_has_a_struck_term(maths, s) for s in placed.written):
        yield Alternative("the sides differ, but a term that is struck out may not count.")
    if any(_is_set_apart(maths, node) for side in placed.written for node in side.walk()):
        yield Alternative("the sides differ, but what follows a gap may be no part of the formula.")
    if _turns_to_one_term(note, placed):
        yield Alternative("the sides differ, but the words between them may turn to one term.")
    if any(_runs_on_from_a_result(maths, side) for side in placed.written):
        yield Alternative("the sides differ, but a row that opens with + or - may be a new one.")
    yield from _other_spellings(note.source.text, maths, placed)
    if any(_runs_on_in_braces(maths, n) for side in placed.written for n in side.find(Apply)):
        yield Alternative("the sides differ, but braces do not show, and may be closed too late.")
    if any(maths.startswith("%", n.end) for side in placed.written for n in side.find(Number)):
        yield Alternative("the sides differ, but % starts a comment, and may mean a percentage.")
    end = placed.written[1].end
    if unit := scaled_unit(note, placed):
        yield Alternative(f"the sides differ, but a value is in {unit}, and may be scaled.")
    if not placed.position and (words := _words_that_act_on_it(note, placed)):
        yield Alternative(f'the sides differ, but "{words}" may be part of the left one.')
    if _RUNS_ON.match(maths, end):
        yield Alternative("the sides differ, but the right one may go on, as a ratio or a range.")
    if _OFFERS.match(maths, end) and not placed.link.inputs:
        yield Alternative("the sides differ, but the right one may be only one choice, or a guess.")
    if _touches_a_value(note, placed):
        yield Alternative("the sides differ, but one may go on in the formula beside it.")
    if {"<", ">"} <= set(placed.parsed.signs) and placed.link.sign in "<>":
        yield Alternative(r"< and > may be brackets here. Write \langle and \rangle.")
    left = placed.written[0]
    if placed.position and isinstance(left, Product) and isinstance(placed.parsed.sides[0], Symbol):
        *_, before, last = left.factors
        if isinstance(last, Symbol) and "\n" in maths[before.end : last.start]:
            yield Alternative(f"the sides differ, but {latex(last)} may start another equation.")
    pairs = any(n.function == "inner" for side in placed.written for n in side.find(Apply))
    if pairs and not placed.link.inputs and _ANY_INNER_PRODUCT.search(maths):
        yield Alternative("the sides differ, but the inner product may not be the dot product.")


def _words_that_act_on_it(note: Note, placed: PlacedLink) -> str | None:
    """As "the square of" does, in the same line."""
    start = placed.written[0].start
    found = _ACTING.search(note.source.text, max(start - 60, 0), start)
    return found[1] if found and not _OF_A_CLAIM.match(found[1]) else None


def _touches_a_value(note: Note, placed: PlacedLink) -> bool:
    """As in $2$$(x + 1) = 2x + 2$, with not even a space between, or in 3 + $4 = 7$."""
    left, right = placed.written
    start = placed.parsed.entry.passage.outer[0]
    if not placed.position and _BEGUN.search(note.source.text, max(start - 12, 0), start):
        return placed.parsed.is_inline
    for one, other in pairwise(note.reading.contents.document.passages):
        if one.kind == other.kind == "inline" and one.outer[1] == other.outer[0]:
            first, second = (note.reading.contents.formulas.get(p) for p in (one, other))
            if first and second and (right.end == first[-1].end or left.start == second[0].start):
                return not {first[-1].text, second[0].text} & {*RELATIONS, *ARROWS, ",", "."}
    return False


def _has_a_struck_term(maths: str, side: Node) -> bool:
    if any(side.find(Column)):  # as the rows that a minor leaves out are
        return any(mark.search(maths, side.start, side.end) for mark in (_STRUCK, _GREYED))
    terms = side.terms if isinstance(side, Add) else ()
    return any(_STRUCK.search(maths, max(term.start - 12, 0), term.start + 1) for term in terms)


def _is_set_apart(maths: str, node: Node) -> bool:
    """Whether a number, or a product with no sign, runs across a wide gap or into another cell."""
    gaps = [maths[node.start : node.end]] if isinstance(node, Number) else []
    if isinstance(node, Product):
        pairs = zip(pairwise(node.factors), node.joints, strict=True)
        gaps = [maths[a.end : b.start] for (a, b), joint in pairs if joint is Joint.NONE]
    spacings = ({token.text for token in tokenise(gap)} for gap in gaps)
    return any(own & {"&", r"\quad", r"\qquad"} and r"\\" not in own for own in spacings)


def _runs_on_from_a_result(maths: str, side: Node) -> bool:
    """Nobody breaks a long row after one number."""
    first, second = side.terms[:2] if isinstance(side, Add) else (side, side)
    is_a_result = isinstance(first.operand if isinstance(first, Negate) else first, Number)
    return is_a_result and r"\\" in maths[first.end : second.start + 1]


def _runs_on_in_braces(maths: str, call: Apply) -> bool:
    """\\log{a + b \\log{c}} is shown as a sum of two logarithms."""
    inside = call.arguments[0]
    is_hidden = isinstance(inside, Add) and maths.startswith("{", inside.start)
    return is_hidden and any(other.function == call.function for other in inside.find(Apply))


def _other_spellings(text: str, maths: str, placed: PlacedLink) -> Iterator[Alternative]:
    def typed(node: Node) -> str:
        return maths[node.start : node.end]

    def without_unit(node: Node) -> Node | None:
        if isinstance(node, Fraction) and _UNIT.fullmatch(typed(node.bottom)):
            return next(node.top.find(Number))
        return None

    def with_decimal_comma(node: Node) -> Node | None:
        found = isinstance(node, Number) and _ONE_COMMA.fullmatch(typed(node))
        return Number(".".join(found.groups())).at(node) if found else None

    def in_thousands(node: Node) -> Node | None:
        is_grouped = isinstance(node, Number) and _THOUSANDS.fullmatch(typed(node))
        return Number(typed(node).replace(".", "")).at(node) if is_grouped else None

    def with_point_as_times(node: Node) -> Node | None:
        found = isinstance(node, Number) and _FACTORS.fullmatch(typed(node))
        return product_of([Number(f).at(node) for f in found.groups()]).at(node) if found else None

    def in_base_ten(node: Node) -> Node | None:
        if isinstance(node, Apply) and node.function == "logbase" and "lg" in typed(node)[:3]:
            return replace(node, arguments=(node.arguments[0].rewritten(in_base_ten), Number("10")))
        return None

    def as_a_vector(node: Node) -> Node | None:
        is_binomial = isinstance(node, Apply) and node.function == "binom"
        may_be_one = is_binomial and (r"\\" in typed(node) or not _OF_COUNTING.search(text))
        return Column(node.children).at(node) if may_be_one else None

    def without_braces(node: Node) -> Node | None:
        last = node.factors[-1] if isinstance(node, Product) else node
        if not (isinstance(node, Product) and isinstance(last, Add) and typed(last)[:1] == "{"):
            return None
        first = product_of((*node.factors[:-1], last.terms[0]), node.joints)
        return Add((first, *last.terms[1:])).at(node)

    def without_a_tag(node: Node) -> Node | None:
        if not (isinstance(node, Product) and node.joints[-1] is Joint.NONE):
            return None
        *rest, last = node.factors
        is_last = any(last.end == side.end for side in placed.written)
        is_a_label = isinstance(last, Number) or typed(last).rstrip(") ").endswith("%")
        is_apart = is_a_label and last.bracketed and rest[-1].end < last.start
        return product_of(rest, node.joints[:-1]).at(node) if is_last and is_apart else None

    def without_a_number(node: Node) -> Node | None:
        if not (isinstance(node, Product) and node.joints[0] is Joint.NONE):
            return None
        first, *rest = node.factors
        is_a_label = isinstance(first, Number) and first.bracketed and not placed.position
        opens = is_a_label and first.start == placed.written[0].start
        return product_of(rest, node.joints[1:]).at(node) if opens else None

    for reread, meant in (
        (without_a_number, r"its first number in brackets is a label. Write \tag for one"),
        (without_a_tag, r"its last number in brackets is a label. Write \tag for one"),
        (as_a_vector, "its columns of two are vectors, and no binomial coefficients"),
        (without_braces, "its braces, which do not show, group nothing"),
        (without_unit, "its degree or percent sign is only a label"),
        (with_decimal_comma, "its comma is a decimal point"),
        (in_thousands, "its points only mark thousands"),
        (with_point_as_times, "its points multiply"),
        (in_base_ten, r"\lg is to base 10"),
    ):
        yield from if_read(placed.link, reread, f"it holds if {meant}.")
    left, right = placed.written
    if found := _SCIENTIFIC.search(maths, left.start, right.end):
        yield Alternative(f"the sides differ, but the e of {found[0]} may be a power of ten.")


def _part_of_a_number(tokens: Sequence[Token]) -> str | None:
    """[x] and \\{x\\}, where the brackets group nothing and follow no name."""
    texts = ["=", *(token.text for token in tokens)]
    if found := re.search(r"(?<=[=(+-])(\[\d+\.\d+\]|\\\{\d+\.\d+\\\})", "".join(texts)):
        return found[0]
    for before, opener, name, closer in zip(texts, texts[1:], texts[2:], texts[3:], strict=False):
        is_alone = before in ("(", "=", *SIGNS) and is_letter(name)
        if is_alone and opener + closer in ("[]", r"\{\}"):
            return opener + name + closer
    return None


def _swaps_factors(tokens: Sequence[Token]) -> bool:
    pairs = {
        (before.text, after.text)
        for before, sign, after in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if sign.text == r"\times" and is_name(before.text) and is_name(after.text)
    }
    # Nobody who multiplies numbers has cause to write both a x b and b x a.
    return any(a != b and (b, a) in pairs for a, b in pairs)


def _turns_to_one_term(note: Note, placed: PlacedLink) -> bool:
    """One side is a term of the other, and a row or a line of words parts them."""
    left, right = placed.written
    terms = [term for side in (left, right) if isinstance(side, Add) for term in side.terms]
    between = note.source.text[left.end : right.start]
    return (left in terms or right in terms) and bool(_WORDS.search(between))
