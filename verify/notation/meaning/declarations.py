r"""Declarations, such as `W \in \mathbb{R}^{K \times D}`, `a > 0` and `i = 1, \dots, N`."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from verify.notation.meaning.sizes import ONE, Size
from verify.notation.meaning.terms import Range, Shape
from verify.notation.problems import Unreadable
from verify.notation.syntax.lexicon import COMPARISONS, RELATIONS
from verify.notation.syntax.parser import parse
from verify.notation.syntax.tokens import Token, argument, closing, outside_brackets, spelled, split
from verify.notation.syntax.tree import Node, unwrapped
from verify.notation.syntax.vocabulary import Vocabulary

Kind = Literal["real", "simplex", "symmetric", "definite", "whole", "spin", "size", "function"]

_FLIPPED = {"<": ">", ">": "<", r"\le": r"\ge", r"\ge": r"\le"}
_REALS = r"\mathbb{R}"
_COUNTS = {r"\mathbb{N}": (1, 7), r"\mathbb{N}_0": (0, 6), r"\mathbb{Z}": (-3, 3)}


@dataclass(frozen=True)
class Space:
    """The set that a name is declared in."""

    kind: Kind = "real"
    shape: Shape | None = ()  # None leaves it to another declaration of the name
    is_row: bool = False
    low: float = -math.inf
    high: float = math.inf
    strict: bool = False  # whether `low` was excluded, which matters for a size
    values: Range | None = None  # of whole numbers
    parameters: tuple[Space, ...] = ()  # of an arbitrary function, whose values lie in the rest

    @property
    def is_index(self) -> bool:
        return self.kind == "whole" and not self.shape

    def narrowed(self, by: Space) -> Space:
        """This space, with the bounds of a declaration that gives no shape."""
        if by.kind == "symmetric" and self.kind == "definite":
            return self
        rank = len(self.shape or ())
        square = rank == 2 and self.shape is not None and self.shape[0] == self.shape[1]
        if (by.kind == "simplex" and not rank) or (
            by.kind in ("symmetric", "definite") and not square
        ):
            return self
        if by.kind != "real":
            return replace(by, shape=self.shape, is_row=self.is_row)
        low, high = max(self.low, by.low), min(self.high, by.high)
        # Bounds that contradict each other are two cases, and neither describes the name.
        return (
            replace(self, low=low, high=high)
            if low < high
            else replace(self, low=-math.inf, high=math.inf)
        )


@dataclass(frozen=True)
class Declaration:
    symbol: Node
    space: Space


def declarations(tokens: Sequence[Token], in_prose: bool = True) -> list[Declaration] | None:
    """What a statement declares, or None if it is no declaration. Raises if it is a broken one."""
    relations = [token.text for _, token in outside_brackets(tokens) if token.text in RELATIONS]
    parts = split(tokens, *RELATIONS)
    if len(halves := split(tokens, ":")) == 2 and len(ends := split(halves[1], r"\to")) == 2:
        names, space = halves[0], _function(ends[0], ends[1], tokens[0].start)
    elif relations == [r"\in"]:
        names, space = parts[0], _space(parts[1], tokens[0].start)
    elif relations == ["="] and len(listed := split(parts[1], ",", r"\dots")) > 1:
        if not spelled(listed[0]).isdigit():
            return None
        names, space = parts[0], _listed(parts[1], tokens[0].start)
    elif relations == ["="] and in_prose and (constraint := _constraint(*parts)):
        names, space = constraint
    elif relations in ([r"\succ"], [r"\succeq"]) and spelled(parts[1]) in ("0", r"\mathbf{0}"):
        names, space = parts[0], Space("definite", None)
    elif relations and set(relations) <= COMPARISONS - {r"\ne"} and len(relations) <= 2:
        found = _bounded(parts, relations)
        if not found:
            return None
        names, space = found
    else:
        return None
    symbols = [_name(part) for part in split(names, ",") if spelled(part) != r"\dots"]
    if any(symbol is None for symbol in symbols):
        return None
    known = [symbol for symbol in symbols if symbol]
    if len(known) < len(split(names, ",")):  # x_1, \dots, x_N
        return _family(known, space)
    return [Declaration(symbol, space) for symbol in known]


def _constraint(left: list[Token], right: list[Token]) -> tuple[list[Token], Space] | None:
    """`A = A^T` and `\\sum_k p_k = 1` say what a name may be, and are no claims."""
    for name, other in ((left, right), (right, left)):
        if len(name) == 1 and re.fullmatch(
            re.escape(name[0].text) + r"\^\{?(T|\\top)\}?", spelled(other)
        ):
            return name, Space("symmetric", None)
    found = re.fullmatch(r"\\sum_\{?([a-z])(=1\}\^\{?\w)?\}?(.+)_\{?\1\}?", spelled(left))
    if found and spelled(right) == "1":
        name = [token for token in left if token.text == found[3]][-1:]
        return (name, Space("simplex", None)) if name else None
    return None


def _name(tokens: Sequence[Token]) -> Node | None:
    try:
        node = parse(tokens, Vocabulary())
    except Unreadable:
        return None
    return as_name(node)


def as_name(node: Node) -> Node | None:
    """A symbol, with any whole power made part of its name, as in `\\sigma^2`."""
    if node.kind == "power" and node[0].kind == "symbol" and not node[0].bracketed:
        negative = node[1].kind == "negate"
        digits = (node[1][0] if negative else node[1]).text
        if digits.isdigit():
            return replace(node[0], text=f"{node[0].text}^{{{'-' * negative}{digits}}}")
    return node if node.kind == "symbol" else None


def _family(ends: list[Node], space: Space) -> list[Declaration] | None:
    if len(ends) < 2 or len(ends[0].children) != len(ends[-1].children):
        return None
    pairs = list(zip(ends[0].children, ends[-1].children, strict=True))
    counting = [i for i, (first, last) in enumerate(pairs) if first != last]
    if len(counting) != 1:
        return None
    first, last = pairs[counting[0]]
    counter = replace(first, kind="symbol", text=rf"\iota{ends[0].text}{len(pairs)}", children=())
    indices = list(ends[0].children)
    indices[counting[0]] = first.with_children(counter) if first.kind == "upper" else counter
    counted = Space("whole", values=Range(size_of(unwrapped(first)), size_of(unwrapped(last))))
    return [Declaration(counter, counted), Declaration(ends[0].with_children(*indices), space)]


def size_of(node: Node) -> Size:
    if node.kind == "number" and node.text.isdigit():
        return Size(int(node.text))
    if node.kind == "bars" and node[0].is_plain_symbol:
        return Size.named(f"|{node[0].text}|")
    if node.kind == "symbol" and all(index.kind in ("symbol", "number") for index in node.children):
        return Size.named(size_name(node))
    if node.kind == "add":
        return sum(map(size_of, node.children), Size())
    if node.kind == "negate":
        return size_of(node[0]) * -1
    if node.kind == "product" and len(node.children) == 2 and node[0].text.isdigit():
        return size_of(node[1]) * int(node[0].text)
    raise Unreadable(
        "a size must be a letter, a number or a sum of them, such as D + 1", node.start
    )


def size_name(symbol: Node) -> str:
    below = "".join(index.text for index in symbol.children)
    return f"{symbol.text}_{below}" if below else symbol.text


def _size(tokens: Sequence[Token], at: int) -> Size:
    return size_of(parse(tokens, Vocabulary(), at))


def _space(tokens: Sequence[Token], at: int) -> Space:
    """A set, and any power of it."""
    if not tokens:
        raise Unreadable(r"a set must follow \in", at)
    if tokens[0].text == "{":
        end = closing(tokens, 0)
        return _space([*tokens[1:end], *tokens[end + 1 :]], at)
    end = closing(tokens, 0) + 1 if tokens[0].text in ("(", "[", r"\{") else 1
    base, scripts = tokens[:end], {}
    while end < len(tokens) and tokens[end].text in ("^", "_"):
        mark = tokens[end].text
        scripts[mark], end = argument(tokens, end + 1)
    above, below = scripts.get("^", []), spelled(scripts.get("_", []))
    if spelled(above) in ("+", "++"):
        above, below = [], "+"
    axes = split(above, r"\times", "*", r"\cdot") if above else []
    shape = tuple(_size(axis, at) for axis in axes)
    space = _base(base, below, shape, at) if end == len(tokens) else None
    if space is None:
        raise Unreadable(
            rf"{spelled(tokens)} is not a set that can be drawn from. Use one such as "
            r"\mathbb{R}^D, (0, 1), \Delta^K or \{1, \dots, K\}",
            tokens[0].start,
        )
    if space.shape:
        return space
    kept = tuple(size for size in shape if size != ONE)
    return replace(space, shape=kept, is_row=len(shape) == 2 and shape[0] == ONE)


def _base(base: Sequence[Token], below: str, shape: Shape, at: int) -> Space | None:
    name = spelled(base)
    positive = bool(re.fullmatch(r"\++|(>|\\ge)0", below))
    if name in (_REALS, "R", r"\mathbf{R}", r"\mathcal{R}", r"\Re") and (positive or not below):
        return Space(low=0 if positive else -math.inf)
    if name == r"\Delta" and (len(shape) == 1 or below.isalpha()):
        return Space("simplex", shape or (Size.named(below),))
    if name in (r"\mathbb{S}", r"\mathcal{S}", "S", r"\mathbf{S}") and len(shape) in (1, 2):
        return Space("definite" if positive else "symmetric", (shape[0], shape[0]))
    counts = r"\mathbb{N}" if positive and name in _COUNTS else name + "_0" * (below == "0")
    if counts == r"\mathbb{N}" and not shape:
        return Space("size")
    if counts in _COUNTS:
        return Space("whole", values=Range(*map(Size, _COUNTS[counts])))
    if base[0].text == r"\{":
        return _listed(base[1:-1], at)
    if base[0].text in "([" and len(ends := split(base[1:-1], ",")) == 2:
        low, high = (_constant(end) for end in ends)
        return None if low is None or high is None or low >= high else Space(low=low, high=high)
    if base[0].text == "[" and len(base) == 3:
        return Space("whole", values=Range(ONE, _size(base[1:2], at)))
    return None


def _listed(tokens: Sequence[Token], at: int) -> Space:
    parts = [part for piece in split(tokens, ",") for part in _around_dots(piece)] or [[]]
    texts = [spelled(part).lstrip("+") for part in parts]
    if sorted(texts) == ["-1", "1"] or texts == [r"\pm1"]:
        return Space("spin")
    if texts[-1] == r"\dots" and texts[0].isdigit():
        return Space("whole", values=Range(Size(int(texts[0])), Size(int(texts[0]) + 6)))
    leading = [text for text in texts[:-1] if re.fullmatch(r"-?\d+", text)]
    if leading and leading == [str(int(leading[0]) + i) for i in range(len(leading))]:
        values = Range(Size(int(leading[0])), _size(parts[-1], at))
        if r"\dots" in spelled(tokens) or values.count == Size(len(parts)):
            return Space("whole", values=values)
    raise Unreadable(r"list consecutive whole numbers, as in 1, \dots, N, or \{-1, +1\}", at)


def _around_dots(tokens: list[Token]) -> list[list[Token]]:
    """People leave out the commas of 1 \\dots N."""
    at = next((i for i, token in enumerate(tokens) if token.text == r"\dots"), None)
    parts = [tokens] if at is None else [tokens[:at], tokens[at : at + 1], tokens[at + 1 :]]
    return [part for part in parts if part]


def _constant(tokens: Sequence[Token]) -> float | None:
    text = spelled(tokens).replace(r"\infty", "inf").replace("{", "").replace("}", "")
    if found := re.fullmatch(r"([-+]?)\\frac(\d|\\pi)([1-9])", text):
        text = f"{found[1]}{found[2]}/{found[3]}"
    found = re.fullmatch(r"([-+]?)(inf|\d*\.?\d+)?(\\pi)?(?:/([1-9]\d*))?", text)
    if not found or not (found[2] or found[3]):
        return None
    value = float(found[1] + (found[2] or "1")) * (math.pi if found[3] else 1)
    return value / int(found[4] or 1)


def _bounded(parts: list[list[Token]], relations: list[str]) -> tuple[list[Token], Space] | None:
    """`x > 0`, `0 < p < 1`, `|r| < 1` and `1 \\le i \\le N`."""
    at = 1 if _constant(parts[0]) is not None else 0
    names, space = parts[at], Space(shape=None)
    if len(parts) - at > 2 or not names:
        return None
    if relations == [r"\le"] * 2 and spelled(parts[0]).isdigit() and _constant(parts[2]) is None:
        values = Range(Size(int(spelled(parts[0]))), _size(parts[2], names[0].start))
        return names, Space("whole", values=values)
    sides = [(_FLIPPED[relations[0]], parts[0])] if at else []
    sides += [(relations[at], parts[at + 1])] if len(parts) > at + 1 else []
    for relation, tokens in sides:
        value = _constant(tokens)
        if value is None:
            return None
        is_low = relation in (">", r"\ge")
        space = (
            replace(space, low=value, strict=relation == ">")
            if is_low
            else replace(space, high=value)
        )
    if names[0].text in ("|", r"\lvert") and 0 < space.high < math.inf:
        return names[1:-1], replace(space, low=-space.high)
    return (names, space) if space.low < space.high else None


def _function(source: Sequence[Token], target: Sequence[Token], at: int) -> Space:
    value = _space(target, at)
    parameters = tuple(_space(part, at) for part in split(source, r"\times"))
    if value.kind != "real" or any(len(p.shape or ()) > 2 for p in (value, *parameters)):
        raise Unreadable("an arbitrary function must have real values, up to a matrix", at)
    return replace(value, kind="function", parameters=parameters)
