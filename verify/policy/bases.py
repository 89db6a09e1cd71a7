"""Alternatives in which logarithms or numerals have another base than was read."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from verify.policy.alternative import Alternative
from verify.policy.note import Note, PlacedLink
from verify.policy.rereadings import if_read
from verify.policy.rounding import is_nearly_right
from verify.problems import Unreadable
from verify.syntax.numerals import as_binary, has_decimals
from verify.syntax.tree import Apply, Negate, Node, Number
from verify.terms.links import Link

_BASE_TWO = re.compile(r"\\log_\{?2|\bbits\b|base[- ](2|two)")
_NEGATIVE_BITS = re.compile("1[01]{3,63}")
_NATURAL = re.compile(r"\W*(ln|(mathrm|operatorname|text)\W+ln)")


def other_bases(note: Note, placed: PlacedLink) -> Iterator[Alternative]:
    link, maths = placed.link, note.reading.contents.document.maths
    typed = maths[slice(*placed.parsed.entry.span)]
    has_log, has_ln = "log" in typed, "ln" in typed
    if has_log or not has_ln:
        if has_log or not link.inputs or _BASE_TWO.search(note.source.text, 0, placed.at):
            yield from _in_base(link, 2, None)
        if not link.inputs:
            yield from _in_base(link, 10, None)
    if has_log and has_ln:
        yield from (other for base in (2, 10) for other in _in_base(link, base, maths))
    if not link.inputs:
        yield from _in_binary(link)
        yield from _in_twos_complement(link)


def _in_base(link: Link, base: int, maths: str | None) -> Iterator[Alternative]:
    """With `maths`, those that are typed as \\ln stay natural."""

    def reread(node: Node) -> Node | None:
        if not (isinstance(node, Apply) and node.function == "log"):
            return None
        if maths and _NATURAL.match(maths, node.start):
            return None
        inside = node.arguments[0].rewritten(reread)
        return Apply("logbase", (inside, Number(str(base)).at(node))).at(node)

    advice = rf"it holds if \log is to base {base}. If so, write \log_{{{base}}}."
    for other in if_read(link, reread, advice):
        yield other
        with suppress(Unreadable):
            if other.link and is_nearly_right(other.link()):
                yield Alternative(rf"the sides differ only slightly if \log is to base {base}.")


def _in_binary(link: Link) -> Iterator[Alternative]:
    """Beside a numeral with a point, a whole one is an exponent or a count, and stays decimal."""
    has_points = has_decimals(*link.nodes)

    def reread(node: Node) -> Node | None:
        is_whole = isinstance(node, Number) and "." not in node.digits
        return None if has_points and is_whole else as_binary(node)

    return if_read(link, reread, "it holds only if its numerals are in base 2.")


def _in_twos_complement(link: Link) -> Iterator[Alternative]:
    def reread(node: Node) -> Node | None:
        if not (isinstance(node, Number) and _NEGATIVE_BITS.fullmatch(node.digits)):
            return None
        return Negate(Number(str(2 ** len(node.digits) - int(node.digits, 2))).at(node)).at(node)

    return if_read(link, reread, "it holds only if its bits are in two's complement.")
