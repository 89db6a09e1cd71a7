"""What each letter stands for by custom. No other module may favour one letter over another."""

from __future__ import annotations

import re
from enum import Enum, auto
from string import ascii_lowercase, ascii_uppercase


class Custom(Enum):
    BUILT_IN = auto()  # is notation by itself unless the note gives it a meaning, as e and I are
    MAY_COUNT = auto()  # can be an index
    INDEX = auto()  # is an index, though nothing sums over it
    COMPARED_INDEX = auto()  # "i = j" beside a formula is a condition on it
    SIZE = auto()  # may be the number of terms in a sum
    FUNCTION = auto()  # is called by a bracket after it
    SPECIAL = auto()  # may be a known function, such as a step or an impulse
    VARYING = auto()  # is a function in a rule of differentiation, though it has no argument
    OPERATOR = auto()  # may act on what follows it, as a derivative does
    ORDER = auto()  # of growth, with a bracket after it
    DENSITY = auto()  # names many functions, which their arguments tell apart
    MATRIX = auto()  # is a matrix among matrices
    HARMONIC = auto()  # with a subscript
    FIXED = auto()  # may be a constant that needs no introduction
    UNIT_MATRIX = auto()  # may be the identity
    NUMBER = auto()  # is a number, even among matrices
    COVARIANCE = auto()
    MEAN = auto()
    DEVIATION = auto()  # a standard deviation
    SPREAD = auto()  # of a normal density, in a sense that authors differ on
    LOGISTIC = auto()
    JACOBIAN = auto()
    COMPLEX = auto()  # may be complex, beside an imaginary unit
    IMAGINARY = auto()  # may be the root of -1
    NOISE = auto()
    PROJECTION = auto()
    MULTIPLIER = auto()  # Lagrange's
    LOSS = auto()
    WEIGHT = auto()  # the matrix of a layer
    DEPTH = auto()  # as a subscript, it is the last step of a recurrence
    TIME = auto()  # a dot is a derivative in it
    ARGUMENT = auto()  # a prime is a derivative in it
    RANDOM = auto()  # is random, if it never stands outside an expectation
    EVENT = auto()
    PARAMETER = auto()  # of a law, unless it has a law itself
    FITTED = auto()  # a gradient that names no variable is in it
    POSITION = auto()  # or else in this
    COORDINATE = auto()  # as a subscript of a function, it is a partial derivative
    ANGLE = auto()  # may end the argument of a sine
    DIRECTION = auto()  # with a hat, it is a unit vector
    UNIT_VECTOR = auto()  # is one in bold too
    RADIUS = auto()  # may be the distance from the origin, beside a position
    ARBITRARY = auto()  # a constant of integration
    TRAJECTORY = auto()
    OUTCOME = auto()  # may take only two values


def _letters(latin: str = "", greek: str = "") -> frozenset[str]:
    return frozenset([*latin, *(f"\\{name}" for name in greek.split())])


LETTERS: dict[Custom, frozenset[str]] = {
    Custom.BUILT_IN: _letters("deDEIRST", "pi delta iota Gamma Delta Omega"),
    Custom.MAY_COUNT: _letters(ascii_lowercase, "ell iota tau alpha beta mu nu"),
    Custom.INDEX: _letters("ijkl"),
    Custom.COMPARED_INDEX: _letters("ijklmn"),
    Custom.SIZE: _letters("dkmnCDKMNT"),
    Custom.FUNCTION: _letters("fghpqFGLJPQ", "pi sigma phi varphi psi ell Phi"),
    Custom.SPECIAL: _letters("uHNUW", "delta theta chi zeta Psi"),
    Custom.VARYING: _letters("fghuvw"),
    Custom.OPERATOR: _letters("D", "delta"),
    Custom.ORDER: _letters(greek="Theta Omega"),
    Custom.DENSITY: _letters("pqPQ", "pi") | {"Pr"},
    Custom.MATRIX: _letters(ascii_uppercase, "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"),
    Custom.NUMBER: _letters("NZTJLCKE", "lambda alpha eta epsilon varepsilon gamma Delta"),
    Custom.HARMONIC: _letters("H"),
    Custom.FIXED: _letters("EOij"),
    Custom.UNIT_MATRIX: _letters("E"),
    Custom.COVARIANCE: _letters(greek="Sigma"),
    Custom.MEAN: _letters(greek="mu"),
    Custom.DEVIATION: _letters(greek="sigma"),
    Custom.SPREAD: _letters(greek="sigma tau beta Lambda"),
    Custom.LOGISTIC: _letters(greek="sigma"),
    Custom.COMPLEX: _letters("cswzABCZ", "alpha beta zeta lambda psi"),
    Custom.IMAGINARY: _letters("ij"),
    Custom.JACOBIAN: _letters("J"),
    Custom.NOISE: _letters("eE", "epsilon varepsilon eta xi nu"),
    Custom.TIME: _letters("t"),
    Custom.LOSS: _letters("LJCE", "ell") | {r"\mathcal{L}", r"\mathcal{J}", r"\mathcal{E}"},
    Custom.WEIGHT: _letters("W", "Theta"),
    Custom.DEPTH: _letters("LTNK"),
    Custom.MULTIPLIER: _letters(greek="lambda nu mu"),
    Custom.PROJECTION: _letters("HPM", "Pi"),
    Custom.ARGUMENT: _letters("xt"),
    Custom.RANDOM: _letters("xyzXYZUVWGRS", "epsilon varepsilon xi"),
    Custom.EVENT: _letters("ABCEFH", "omega"),
    Custom.PARAMETER: _letters(
        "wW",
        "alpha beta gamma eta theta vartheta kappa lambda mu nu pi rho sigma phi varphi psi omega "
        "Theta Lambda Sigma Phi",
    ),
    Custom.FITTED: _letters("w", "theta beta"),
    Custom.POSITION: _letters("x"),
    Custom.COORDINATE: _letters("rstxyz"),
    Custom.ANGLE: _letters("t", "alpha beta theta vartheta phi varphi psi"),
    Custom.DIRECTION: _letters("aeijknruxyz", "theta phi varphi rho imath jmath"),
    Custom.UNIT_VECTOR: _letters("eijk"),
    Custom.RADIUS: _letters("r"),
    Custom.ARBITRARY: _letters("cCK"),
    Custom.TRAJECTORY: _letters(greek="tau"),
    Custom.OUTCOME: _letters("stxyz"),
}


def is_a(name: str, custom: Custom) -> bool:
    """Whether the name is such a letter, with primes at most."""
    return name.rstrip("'") in LETTERS[custom]


def looks_like(name: str, custom: Custom) -> bool:
    """Whether it is such a letter under any accents, fonts and marks."""
    return core_of(name) in LETTERS[custom]


def core_of(name: str) -> str:
    return re.sub(r"\^\{.*|'|^\\[dD]elta ", "", name).rstrip("}").rpartition("{")[2]


def is_a_direction(name: str) -> bool:
    """Whether it is marked as a vector that, as a rule, gives only a direction."""
    is_bold_unit = "\\mathbf{" in name and looks_like(name, Custom.UNIT_VECTOR)
    return is_bold_unit or ("\\hat{" in name and looks_like(name, Custom.DIRECTION))


def marks_a_solution(name: str) -> bool:
    """Whether the name has a star, as a minimiser or a fixed point does."""
    return name.endswith(("^{*}", r"^{\star}", r"^{\ast}"))


def alike(one: str, other: str) -> bool:
    """Whether putting one letter for the other can change no verdict."""
    customs = [{c for c in Custom if letter in LETTERS[c]} for letter in (one, other)]
    return customs[0] == customs[1] and Custom.BUILT_IN not in customs[0]
