r"""The sets that a name may be declared in, such as `\mathbb{R}^D`, `[0, 1]` and `\Delta^K`."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from verify.context.sizes import ONE, Range, Shape, Size, size_of
from verify.context.spaces import Bound, Space
from verify.conventions.phrases import Trait
from verify.problems import Unreadable
from verify.syntax.parser import parse
from verify.syntax.tokens import Token, argument, closing, spelled, split
from verify.syntax.vocabulary import Vocabulary

_REALS = (r"\mathbb{R}", "R", r"\mathbf{R}", r"\mathcal{R}", r"\Re")
_SYMMETRIC = (r"\mathbb{S}", r"\mathcal{S}", "S", r"\mathbf{S}")
_GROUP = re.compile(r"(?:\\operatorname\{|\\math[a-z]+\{)?(SO|O|GL)\}?\((.+)\)")
_GROUPS = {"O": Trait.ORTHOGONAL, "SO": Trait.ROTATION, "GL": Trait.INVERTIBLE}
_SIGNS = {
    "": (),
    "+": (Trait.NON_NEGATIVE,),
    r"\ge0": (Trait.NON_NEGATIVE,),
    "0": (Trait.NON_NEGATIVE,),
    "++": (Trait.POSITIVE,),
    ">0": (Trait.POSITIVE,),
    r"\ge1": (Trait.POSITIVE,),
    "<0": (Trait.NEGATIVE,),
}


def size_in(tokens: Sequence[Token], at: int) -> Size:
    return size_of(parse(tokens, Vocabulary(), at))


def shape_in(tokens: Sequence[Token], at: int) -> Shape:
    return tuple(size_in(axis, at) for axis in split(tokens, r"\times", "*", r"\cdot"))


def with_shape(space: Space, shape: Shape) -> Space:
    """A matrix with one row is a row, and with one column a vector."""
    kept = tuple(size for size in shape if size != ONE)
    traits = space.traits if len(kept) == len(shape) else space.traits - {Trait.MATRIX}
    row = {Trait.ROW} if len(shape) == 2 and shape[0] == ONE and kept else set()
    return replace(space, shape=kept, traits=traits | row)


def set_of(tokens: Sequence[Token], at: int) -> Space:
    """A set, and any power of it."""
    if not tokens:
        raise Unreadable(r"a set must follow \in", at)
    if tokens[0].text == "{":
        end = closing(tokens, 0)
        return set_of([*tokens[1:end], *tokens[end + 1 :]], at)
    if found := _GROUP.fullmatch(spelled(tokens)):
        size = size_in(tokens[[token.text for token in tokens].index("(") + 1 : -1], at)
        return Space.of(_GROUPS[found[1]], shape=(size, size))
    if spelled(tokens[-4:]) == r"\setminus\{0\}":
        return set_of(tokens[:-4], at).narrowed(Space.of(Trait.NONZERO))
    end = closing(tokens, 0) + 1 if tokens[0].text in ("(", "[", r"\{") else 1
    base, scripts = tokens[:end], {}
    while end < len(tokens) and tokens[end].text in ("^", "_"):
        mark = tokens[end].text
        scripts[mark], end = argument(tokens, end + 1)
    above, below = scripts.get("^", []), spelled(scripts.get("_", []))
    if spelled(above) in ("+", "++"):
        above, below = [], "++"
    shape = shape_in(above, at) if above else ()
    space = _base(base, below, shape, at) if end == len(tokens) else None
    if space is None:
        raise Unreadable(
            rf"{spelled(tokens)} is not a set that can be drawn from. Use one such as "
            r"\mathbb{R}^D, (0, 1), \Delta^K or \{1, \dots, K\}",
            tokens[0].start,
        )
    return space if space.shape else with_shape(space, shape)


def _base(base: Sequence[Token], below: str, shape: Shape, at: int) -> Space | None:
    name, signs = spelled(base), _SIGNS.get(below)
    if name == r"\Delta" and (len(shape) == 1 or below.isalpha()):
        # \Delta^{K-1} counts the simplex's dimension, which is one less than its entries.
        size = shape[0] if shape else Size.named(below)
        size += 1 if size.constant == -1 else 0
        return Space.of(Trait.SUMS_TO_ONE, Trait.NON_NEGATIVE, shape=(size,))
    if signs is None:
        return None
    if name in _REALS:
        return Space.of(Trait.REAL, *signs)
    if name == r"\mathbb{C}":
        return Space.of(Trait.COMPLEX)
    if name in _SYMMETRIC and len(shape) in (1, 2):
        definite = Trait.DEFINITE if Trait.POSITIVE in signs else Trait.SEMIDEFINITE
        return Space.of(definite if signs else Trait.SYMMETRIC, shape=(shape[0], shape[0]))
    if name in (r"\mathbb{N}", r"\mathbb{Z}"):
        from_one = below == "+" or (name == r"\mathbb{N}" and not signs)
        return Space.of(Trait.WHOLE, *((Trait.POSITIVE,) if from_one else signs))
    if base[0].text == r"\{":
        return replace(listed(base[1:-1], at), shape=None)
    if base[0].text in "([" and len(ends := split(base[1:-1], ",")) == 2:
        low, high = (constant(end) for end in ends)
        if low is None or high is None or low >= high:
            return None
        return Space(low=Bound(low, base[0].text == "["), high=Bound(high, base[-1].text == "]"))
    if base[0].text == "[" and len(base) == 3:
        return Space(values=Range(ONE, size_in(base[1:2], at)))
    return None


def listed(tokens: Sequence[Token], at: int) -> Space:
    parts = [part for piece in split(tokens, ",") for part in _around_dots(piece)] or [[]]
    texts = [spelled(part).lstrip("+") for part in parts]
    if sorted(texts) == ["-1", "1"] or texts == [r"\pm1"]:
        return Space.of(Trait.SPIN, shape=())
    if texts[-1] == r"\dots" and texts[0].isdigit():
        return replace(Space.of(Trait.WHOLE, shape=()), low=Bound(int(texts[0]), True)).completed()
    leading = [text for text in texts[:-1] if re.fullmatch(r"-?\d+", text)]
    if leading and leading == [str(int(leading[0]) + i) for i in range(len(leading))]:
        values = Range(Size(int(leading[0])), size_in(parts[-1], at))
        if r"\dots" in spelled(tokens) or values.count == Size(len(parts)):
            return Space((), values=values)
    raise Unreadable(r"list consecutive whole numbers, as in 1, \dots, N, or \{-1, +1\}", at)


def _around_dots(tokens: list[Token]) -> list[list[Token]]:
    """People leave out the commas of 1 \\dots N."""
    at = next((i for i, token in enumerate(tokens) if token.text == r"\dots"), None)
    parts = [tokens] if at is None else [tokens[:at], tokens[at : at + 1], tokens[at + 1 :]]
    return [part for part in parts if part]


def constant(tokens: Sequence[Token]) -> float | None:
    text = spelled(tokens).replace(r"\infty", "inf").replace("{", "").replace("}", "")
    if found := re.fullmatch(r"([-+]?)\\frac(\d|\\pi)([1-9])", text):
        text = f"{found[1]}{found[2]}/{found[3]}"
    found = re.fullmatch(r"([-+]?)(inf|\d*\.?\d+)?(\\pi)?(?:/([1-9]\d*))?", text)
    if not found or not (found[2] or found[3]):
        return None
    value = float(found[1] + (found[2] or "1")) * (math.pi if found[3] else 1)
    return value / int(found[4] or 1)


def function_space(source: Sequence[Token], target: Sequence[Token], at: int) -> Space:
    value = set_of(target, at)
    parameters = tuple(set_of(part, at).completed() for part in split(source, r"\times"))
    plain = value.traits <= {Trait.REAL, Trait.ROW} and not value.values
    if not plain or any(len(p.shape or ()) > 2 for p in (value, *parameters)):
        raise Unreadable("an arbitrary function must have real values, up to a matrix", at)
    return replace(value, traits=value.traits | {Trait.FUNCTION}, parameters=parameters)
