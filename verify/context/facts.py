"""What a note says. Each fact has its place, its origin and its scope, and never changes."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from enum import Enum, Flag, auto
from functools import cached_property

from verify.context.sizes import Range
from verify.context.spaces import ANYTHING, Space
from verify.conventions.phrases import Trait
from verify.syntax.printing import latex
from verify.syntax.tree import Call, Node, Symbol
from verify.syntax.trees import is_written_above, unwrapped
from verify.syntax.vocabulary import Pattern

END = sys.maxsize  # of any note
NOWHERE = range(0)
Span = tuple[int, int]


class Origin(Enum):
    WRITTEN = "written"  # as a formula or a marker
    PROSE = "in prose"
    GUESSED = "guessed"


class Open(Flag):
    """What the note leaves open about a variable."""

    NOTHING = 0
    RANK = auto()
    SIZES = auto()
    DOMAIN = auto()  # it may be meant to be positive, say
    VALUE = auto()  # it may be short for a formula
    BOUNDS = auto()  # it has been narrowed to where its logarithm exists, say
    LOSS = auto()  # it is a loss that the note gives no formula
    FORMULA = auto()  # though its author may have one in mind
    SHAPE = RANK | SIZES
    GUESSED = SHAPE | BOUNDS


@dataclass(frozen=True)
class Scope:
    """Offsets in the note. Where a fact is only possible, it can withhold a refutation."""

    sure: range
    possible: range = NOWHERE


@dataclass(frozen=True, eq=False, kw_only=True)
class Fact:
    span: Span  # of the words or the formula that gave it
    origin: Origin
    scope: Scope


@dataclass(frozen=True, eq=False, kw_only=True)
class Name:
    symbol: Symbol  # as it was introduced, such as x^{(i)} or h_\theta
    pattern: Pattern

    @property
    def name(self) -> str:
        return self.symbol.name

    @cached_property
    def slots(self) -> list[Symbol]:
        """The subscripts that take a value."""
        pairs = zip(self.pattern, map(unwrapped, self.symbol.indices), strict=True)
        return [index for label, index in pairs if label is None and isinstance(index, Symbol)]

    @cached_property
    def stem(self) -> str:
        """The name of the whole family."""
        pairs = zip(self.pattern, self.symbol.indices, strict=True)
        return latex(Symbol(self.name, tuple(index for label, index in pairs if label)))

    @property
    def label(self) -> str:
        """What a report calls it."""
        return self.stem

    @property
    def is_written_above(self) -> bool:
        return is_written_above(self.symbol)

    def takes(self, symbol: Symbol) -> list[Node] | None:
        """The indices that a use of this name passes, if it is one."""
        if not self.answers_to([latex(index) for index in symbol.indices]):
            return None
        labelled = {i for i, label in enumerate(self.pattern) if label}
        return [unwrapped(index) for i, index in enumerate(symbol.indices) if i not in labelled]

    def answers_to(self, subscripts: list[str]) -> bool:
        return all(not own or [own] == subscripts[i : i + 1] for i, own in enumerate(self.pattern))


@dataclass(frozen=True, eq=False, kw_only=True)
class Declaration(Fact, Name):
    """A name starts to stand for a new variable of some kind."""

    space: Space
    open: Open = Open.NOTHING
    renews: bool = False  # it ends a definition of the name from an earlier section
    afresh: bool = False  # and from its own


@dataclass(frozen=True, eq=False, kw_only=True)
class Property(Fact):
    """Something more is said of a declared variable, or taken back."""

    of: Declaration
    space: Space
    denied: frozenset[Trait] = frozenset()


@dataclass(frozen=True, eq=False, kw_only=True)
class Definition(Fact, Name):
    at: int  # from here on it replaces earlier ones. Before, it can only supply a meaning
    body: Node
    head: Call | None = None  # the left side, if it defines a function
    literals: tuple[Node, ...] = ()  # parameters that are part of its name, as in E[X^2]
    anew: bool = False  # it ends the earlier ones, with or without parameters
    doubtful: bool = False  # it may only restate them
    loose: bool = False  # it gives the value only up to a constant
    in_passing: bool = False  # a sentence mentions a number for it, with no "let" or "where"

    @property
    def parameters(self) -> tuple[Node, ...]:
        return self.head.arguments if self.head else ()

    @property
    def left(self) -> Node:
        return self.head or self.symbol


@dataclass(frozen=True, eq=False, kw_only=True)
class Condition(Fact):
    """Links are claimed only where this relation is true."""

    relation: Node


@dataclass(frozen=True, eq=False, kw_only=True)
class Equation(Fact):
    """It is being solved. A link that is no identity is claimed on its solutions."""

    sides: tuple[Node, Node]
    unknowns: frozenset[str] = frozenset()  # as far as the note shows them


class Bearing(Enum):
    NAMES = auto()  # on links that use the names that it ties together
    PAIRS = auto()  # likewise, but not on random variables, between which the same signs are read
    SIZE = auto()  # on links that use a name which is small or large, and take no limit
    TRAITS = auto()  # on links that hold if some variable has its traits
    EQUATIONS = auto()  # on links that may be equations to solve
    STATIONARY = auto()  # likewise, from a derivative that is equated to zero
    DERIVATIVES = auto()  # on derivatives that pass through a definition
    NEW_MEANING = auto()  # on the link itself, which may define its left side anew
    OWN_CONDITION = auto()  # on the link itself, which may be a condition
    SOLUTION = auto()  # on the link itself, which may give the value of an unknown


@dataclass(frozen=True, eq=False, kw_only=True)
class UnreadCondition(Fact):
    """Words or a formula that may narrow what is claimed, in a way that we cannot follow."""

    bearing: Bearing
    subject: str = ""
    names: frozenset[str] = frozenset()  # the subject among them
    space: Space = ANYTHING


class Jacobians(Enum):
    """Each value completes "it holds in the layout with ..."."""

    DENOMINATOR = "a row for each entry of the variable"
    MIXED = "a row for each entry of the function, and gradients shaped like their variables"
    NUMERATOR = "a row for each entry of the function, and gradients transposed"


@dataclass(frozen=True, eq=False, kw_only=True)
class Layout(Fact):
    jacobians: Jacobians


@dataclass(frozen=True)
class Axes:
    """What the words say of shorthand that acts along one axis of a matrix."""

    vectors_lie_along: int | None = None  # where one is added to a matrix
    softmax_by_columns: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Variable(Name):
    """All that the facts in force at one place say of a name with no formula."""

    space: Space
    ranges: tuple[Range, ...] = ()  # of a family's indices
    open: Open = Open.NOTHING
    facts: tuple[Declaration | Property, ...] = ()
    has_namesake: bool = False  # as the points x_i have in a query x

    @property
    def label(self) -> str:
        mark = r"^{(\bullet)}" if self.is_written_above else r"_\bullet"
        return self.stem + mark if self.has_namesake else self.stem

    @property
    def rank(self) -> int:
        return len(self.ranges) + (self.space.rank or 0)

    @property
    def has_shape(self) -> bool:
        return self.space.shape is not None


Meaning = Variable | Definition
