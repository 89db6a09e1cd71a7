"""What commands mean that notes use with no definition at hand.

They come from the packages physics, derivative and xfrac, or from nearly every preamble.
"""

from __future__ import annotations

from functools import cache

from verify.syntax.macro_definitions import DEFINERS, Definitions
from verify.syntax.macro_stream import Stream
from verify.syntax.tokens import tokenise


def _derivative(name: str, d: str) -> str:
    r"""\dv{x}, \dv{f}{x}, \dv[2]{f}{x} and \pdv{f}{x}{y}."""
    order = r"\IfValueT{#2}{^{#2}}"
    mixed = rf"\frac{{{d}^2 #3}}{{{d} #4 {d} #5}}"
    whole = rf"\frac{{{d}{order} #3}}{{{d} #4{order}}}"
    alone = rf"\frac{{{d}{order}}}{{{d} #3{order}}}"
    body = rf"\IfValueTF{{#5}}{{{mixed}}}{{\IfValueTF{{#4}}{{{whole}}}{{{alone}}}}}"
    return rf"\NewDocumentCommand{{\{name}}}{{s o m g g}}{{{body}}}"


_PREAMBLE = "".join(
    [
        *(_derivative(name, r"\dd") for name in ("dv", "odv")),
        _derivative("pdv", r"\partial"),
        *(rf"\def\{name}{{\dd}}" for name in ("d", "diff", "dif", "rd", "ud", "odif")),
        r"\DeclarePairedDelimiter\abs{\lvert}{\rvert}",
        r"\DeclarePairedDelimiter\norm{\lVert}{\rVert}",
        r"\DeclarePairedDelimiter\floor{\lfloor}{\rfloor}",
        r"\DeclarePairedDelimiter\ceil{\lceil}{\rceil}",
        r"\DeclarePairedDelimiter\pqty{(}{)}",
        r"\DeclarePairedDelimiter\bqty{[}{]}",
        r"\def\grad{\nabla}\def\vb{\mathbf}\def\sfrac{\frac}\def\eps{\epsilon}",
    ]
)


@cache
def customary_macros() -> Definitions:
    stream, found = Stream(tokenise(_PREAMBLE)), Definitions()
    while stream:
        found |= DEFINERS[stream.take().token.text].read(stream)
    return found
