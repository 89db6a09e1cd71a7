"""Which `$` opens a formula, and which is a price, a shell variable or a slip."""

from __future__ import annotations

import re

from verify.source.spans import RELATION, WORDS

_NEXT = re.compile(r"\\(?:text\w*|[mh]box)\s*\{[^{}]{0,200}\}|\\.|\$", re.DOTALL)
_TEXT = re.compile(r"\\(?:text|mbox|mathrm|operatorname|label|tag)\w*\s*\{[^{}]*\}|%.*")
_HEADING = re.compile(r"\n[ \t]*\n#{1,6} ")
_PARAGRAPH = re.compile(r"\n[ \t]*\n[^\n\\=&^_{}]*?(?<![\\\w])[A-Za-z]{2,} [A-Za-z]{2,}")
_VARIABLE = re.compile(r"\{?[A-Z_]{3,}\b")


def next_dollar(text: str, at: int, limit: int) -> int | None:
    """Those that are escaped, or within \\text{..}, do not count."""
    if text.find("$", at, limit) < 0:
        return None
    return next((m.start() for m in _NEXT.finditer(text, at, limit) if m[0] == "$"), None)


def is_price(text: str, opener: int, closer: int) -> bool:
    content = text[opener + 1 : closer]
    lopsided = content[-1:].isspace() and not content[:1].isspace()
    plain = content.lstrip()[:1].isdigit() and not re.search(r"[\\=^_]", content)
    words = bool(WORDS.search(_TEXT.sub("", content)))
    return (
        (text[closer + 1 : closer + 2].isdigit() and (plain or lopsided))
        or (text[opener - 1 : opener].isdigit() and words)
        or (content[:1].isdigit() and lopsided and words)
        or (plain and (lopsided or words))
    )


def is_stray(text: str, opener: int, closer: int, limit: int) -> bool:
    """Whether the next `$` looks more like the start of a formula than the end of this one."""
    content = text[opener + 1 : closer]
    words = bool(WORDS.search(_TEXT.sub("", content))) and "\\" not in content
    if text.startswith("$$", closer):
        opens_line = not content.rpartition("\n")[2].strip(" \t>")
        return opens_line or (words and content[-1].isspace())
    following = next_dollar(text, closer + 1, limit)
    if following is None:
        return False
    after = text[closer + 1 : following]
    if words and (content[-1].isspace() or _VARIABLE.match(content)) and not after[:1].isspace():
        return True
    if not RELATION.search(after) or WORDS.search(_TEXT.sub("", after)):
        return False
    is_odd = (text.count("$", opener, limit) - text.count(r"\$", opener, limit)) % 2 == 1
    is_tight = after == after.strip() and content[-1:] in " \n(["
    return words or is_tight or (is_odd and not RELATION.search(content) and _has_sides(after))


def _has_sides(formula: str) -> bool:
    sides = RELATION.split(formula)
    return bool(sides[0].strip() and sides[-1].strip())


def borders_a_claim(before: str, after: str) -> bool:
    """Whether a `$` with no partner has what looks like an equation on one side of it."""
    ahead = WORDS.split(_TEXT.sub("", after), maxsplit=1)[0]
    behind = WORDS.split(_TEXT.sub("", before))[-1]
    is_amount = after[:1].isdigit() and not re.search(r"[\\^_A-Za-z]", ahead)
    if RELATION.search(ahead) and not is_amount and not _VARIABLE.match(after):
        return True
    return not after[:1].isalnum() and bool(RELATION.search(behind)) and _has_sides(behind)


def swallows_prose(content: str) -> bool:
    """Whether the next `$$` must open another display, so that this one was never closed."""
    bare = _TEXT.sub("", content)
    if not re.search(r"[\\=^_&]", bare) and WORDS.search(bare) and re.search(r"\w[,.]\s", bare):
        return True
    return bool(_HEADING.search(bare) or _PARAGRAPH.search(bare))
