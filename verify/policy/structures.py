"""Stretches of a note in which letters are no real numbers, and + and = mean something else."""

from __future__ import annotations

import re

from verify.source.files import Source

_REACH = 3000  # characters to each side, since an exercise leans on those around it
_GROUPS = re.compile(
    r"\b(subgroups?|cosets?|(non-?)?abelian|non-?commutative|binary operations?|quaternions?"
    r"|(exterior|clifford|grassmann|geometric|lie) algebras?|pauli"
    r"|(quotient|symmetric|cyclic|dihedral) "
    r"groups?|(be|is) a (finite )?group(?! of)|group\W+(?-i:G)"
    r"|group[ _]theory|abstract[ _]algebra|sous-groupes?|untergruppen?)\b|子群|陪集",
    re.I,
)
_RESIDUES = re.compile(
    r"\b(modulo|modular arithmetic|congruences?|residue class(es)?|quadratic residues?"
    r"|(finite|galois|splitting) fields?|integral domains?|(quotient|polynomial|commutative) rings?"
    r"|(homo|endo|auto)morphisms?|quotient (spaces?|modules?)|an ideal(?! [a-z]{3})"
    r"|(co)?homology|simplicial|chain (maps?|complex(es)?)"
    r"|boolean algebra|truth tables?|dual numbers?)\b|同余|有限域|同态"
    r"|\bmod \$?(\d+|[mnp])\b|\\p?mod\b|\\equiv[^$]{1,40}\bmod\b"
    r"|(?-i:(\\mathbb\s*\{?[ZF]\}?|\\Z|\\F|ℤ|𝔽)(_\{?[\dnmpq]|/))",
    re.I,
)
_BESIDE = 200  # characters to each side, for words that a whole chapter may use
_OTHER_ARITHMETIC = re.compile(
    r"\b(remainder(?! term| of the)|floating[- ]point|(over|under)flow|two'?s complement"
    r"|hex(adecimal)?|octal|xor|(a|the) clock|(clock|interval|integer) arithmetic|bcd"
    r"|in base \d+|with \d+ bits|saturat\w+|carry|concatenat\w+|gf(?=\()|elliptic curves?"
    r"|truth values?|propositional|(be|is) the (proposition|statement)|tautolog\w+"
    r"|binary search|homogeneous coordinates|(con|com) resto|avec (un )?reste|mit rest)\b"
    r"|余数|浮点|溢出|[八六]进制|异或|齐次坐标",
    re.I,
)
_FEW_DIGITS = re.compile(r"\b(binary|boolean|base[- ]\w+|modular)\b|二进制", re.I)


def speaks_of_few_digits(words: str) -> bool:
    """In binary 1.1 is three halves, in a Boolean algebra 1 + 1 is 1, and modulo 2 it is 0."""
    return bool(_FEW_DIGITS.search(words))


def other_arithmetic(source: Source, at: int) -> str | None:
    """The words beside a calculation under which 127 + 1 or 17 / 5 has another value."""
    found = _OTHER_ARITHMETIC.search(source.text, max(at - _BESIDE, 0), at + _BESIDE)
    return found[0] if found else None


def is_said_near(words: re.Pattern[str], source: Source, at: int) -> bool:
    return bool(words.search(source.text, max(at - _REACH, 0), at + _REACH))


def speaks_of_groups(source: Source, at: int) -> bool:
    """Whose elements need not commute."""
    return is_said_near(_GROUPS, source, at)


def speaks_of_other_algebra(source: Source, at: int) -> bool:
    """Of groups, rings or residues, where 2 + 3 may be 0."""
    return is_said_near(_RESIDUES, source, at) or speaks_of_groups(source, at)
