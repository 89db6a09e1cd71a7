"""What a term does with its arguments."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto

from verify.context.facts import Definition, Variable
from verify.context.sizes import Shape, Size
from verify.conventions.laws import Law
from verify.conventions.phrases import Trait
from verify.syntax.tree import Node


class Op(Enum):
    """The operations that need nothing but their arguments."""

    SAME = auto()  # the same entries, lying another way
    REAL = auto()  # a whole number, as a real one
    FILL = auto()
    RESHAPE = auto()
    IDENTITY = auto()
    HELD = auto()  # no derivative passes through it
    NEGATE = auto()
    ADD = auto()
    MULTIPLY = auto()
    DIVIDE = auto()
    REMAINDER = auto()
    POWER = auto()
    EIGENVALUES = auto()  # of a symmetric matrix
    SINGULAR_VALUES = auto()  # one for each row: the last is repeated for a tall matrix
    SYMMETRIC_POWER = auto()  # of a matrix, through its eigenvalues
    MATMUL = auto()
    OUTER = auto()
    KRONECKER = auto()
    MAXIMUM = auto()
    MINIMUM = auto()
    TRANSPOSE = auto()
    DET = auto()
    TRACE = auto()
    DIAG = auto()
    NORM = auto()
    SOFTMAX = auto()
    LOG_NORMAL = auto()  # of a gap from the mean, and a variance
    ALL = auto()
    ANY = auto()
    INDICATOR = auto()
    WHERE = auto()
    EACH = auto()  # a variable, a body in it, and the array whose entries it takes
    INTEGRAL = auto()  # a variable, a body in it, and the two limits
    ELSEWHERE = auto()  # a body, then each term that takes another value, with that value
    OUTCOME = auto()  # a value of a random variable, and the state that has it
    REPLACED = auto()  # states, with others in their place from one position to another
    CHOLESKY = auto()
    LIMIT = auto()  # of its argument, as the `Approach` in it goes on
    ALONG = auto()  # a body, then each term that varies with its change


class Approach(Enum):
    """What changes from one stage to the next, on the way to a limit."""

    COUNT = auto()  # of the terms of a sum
    WHOLE = auto()  # a huge whole number
    FAR = auto()  # a huge real one
    SIDE = auto()  # 1 from above, and -1 from below
    REMAINDERS = auto()  # 1 where they are put in, else 0


@dataclass(frozen=True)
class Series:
    """An offset from the first index, a body in it, and the number of terms."""

    operator: str  # sum or prod


@dataclass(frozen=True)
class Remainder:
    """O(.) or o(.) of its first argument."""

    little: bool
    dots: bool
    at: int  # its offset in the note, since no two are the same function


@dataclass(frozen=True)
class Input:
    variable: Variable


@dataclass(frozen=True)
class Weights:
    """One array of the random numbers that make an arbitrary function."""

    variable: Variable
    role: str


@dataclass(frozen=True)
class LogDensity:
    """A point, then the parameters. The entries of an array are independent."""

    law: Law


@dataclass(frozen=True)
class Average:
    """A variable, a polynomial in it, then the parameters of its law."""

    law: Law
    degree: int
    jointly: bool = False  # the last parameter is a covariance matrix


@dataclass(frozen=True)
class Waves:
    """A sum of sines: heights, phases, then frequencies and argument in turn."""

    steep: bool  # its values grow far faster than its heights


@dataclass(frozen=True)
class Curved:
    """A function of a class: heights, phases, frequencies, argument, tilt, mix, and two constants.

    The constants bound its slope or its curvature from above, and its curvature from below.
    """

    traits: frozenset[Trait]


@dataclass(frozen=True)
class Whole:
    size: Size


@dataclass(frozen=True)
class Decimal:
    value: float


@dataclass(frozen=True)
class Bound:
    name: str
    serial: int


@dataclass(frozen=True)
class Named:
    """Its argument as a node of its own, at which a derivative can cut."""

    label: str
    definition: Definition | None = None
    function: Variable | None = None  # if it is the value of an arbitrary one


@dataclass(frozen=True)
class Entrywise:
    function: str


@dataclass(frozen=True)
class WholePower:
    exponent: Size


@dataclass(frozen=True)
class MatrixPower:
    exponent: Size


@dataclass(frozen=True)
class Compare:
    sign: str


@dataclass(frozen=True)
class Entry:
    axis: int
    first: int  # the index of the first entry on that axis


@dataclass(frozen=True)
class Reduce:
    """Of all entries."""

    operator: str  # sum, max, min or logsumexp


@dataclass(frozen=True)
class Across:
    """A variable, a body in it, and perhaps a test that picks its values."""

    operator: str  # sum, prod, max, min, argmax or argmin


@dataclass(frozen=True)
class Stack:
    """An index, and a body whose values for it become a new first axis."""

    of_rows: bool = False


@dataclass(frozen=True)
class Recurrence:
    """A step, then for each family: its members so far, its next, its first and its nudges."""

    families: int


@dataclass(frozen=True)
class Member:
    """One family of a recurrence."""

    number: int


@dataclass(frozen=True)
class Along:
    """Each row (axis 1) or each column (axis 0) of a matrix, reduced to a number."""

    operator: str  # sum, mean or max
    axis: int


@dataclass(frozen=True)
class Spread:
    """A vector that lies along this axis of a matrix, repeated along the other."""

    axis: int


@dataclass(frozen=True)
class Optimum:
    """An objective, and its real variables."""

    greatest: bool
    value: bool = False  # the optimum itself, and not the place of it


@dataclass(frozen=True)
class Blocks:
    axis: int
    extents: tuple[Shape, ...]


@dataclass(frozen=True)
class Slope:
    """The Jacobian of a body in a term, shaped body + term."""

    held: int = 0  # the bits of the terms that stay fixed meanwhile
    of: Node | None = field(default=None, compare=False)  # as they were written
    by: Node | None = field(default=None, compare=False)
    alone: bool = False  # the later members of a recurrence stay fixed too


Operation = (
    Op | Input | Weights | Waves | Whole | Decimal | Bound | Named | Entrywise | WholePower
    | MatrixPower | Compare | Entry | Reduce | Across | Stack | Optimum | Blocks | Slope
    | Curved | Recurrence | Member | Along | Spread | Approach | Series | Remainder
    | LogDensity | Average
)  # fmt: skip
