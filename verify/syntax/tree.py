"""The tree of a formula: what was written, before any name is looked up."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from enum import Enum
from functools import cached_property, wraps
from typing import Any, Self, TypeAlias, TypeVar, cast

from verify.problems import Unreadable

N = TypeVar("N", bound="_Node")
T = TypeVar("T")


_COMPARED: dict[type, tuple[str, ...]] = {}


@dataclass(frozen=True)
class _Node:
    start: int = field(default=0, compare=False, kw_only=True)
    end: int = field(default=0, compare=False, kw_only=True)
    bracketed: bool = field(
        default=False, compare=False, kw_only=True
    )  # the span then includes the brackets

    def _compared(self) -> tuple[str, ...]:
        """The fields that say what was written. The others say where and how."""
        if type(self) not in _COMPARED:
            _COMPARED[type(self)] = tuple(f.name for f in fields(self) if f.compare)
        return _COMPARED[type(self)]

    @cached_property
    def children(self) -> tuple[Node, ...]:
        values = (getattr(self, name) for name in self._compared())
        parts = (part for v in values for part in (v if isinstance(v, tuple) else (v,)))
        return tuple(cast(Node, part) for part in parts if isinstance(part, _Node))

    def walk(self) -> Iterator[Node]:
        return iter(self._descendants)

    @cached_property
    def _descendants(self) -> tuple[Node, ...]:
        return (cast(Node, self), *(node for child in self.children for node in child._descendants))

    def find(self, kind: type[N]) -> Iterator[N]:
        return iter([node for node in self._descendants if isinstance(node, kind)])

    def mapped(self, change: Callable[[Node], Node]) -> Self:
        """The same node, with each child changed."""

        def changed(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(changed, value))
            return change(cast(Node, value)) if isinstance(value, _Node) else value

        names = self._compared()
        return replace(self, **{name: changed(getattr(self, name)) for name in names})

    def rewritten(self, change: Callable[[Node], Node | None]) -> Node:
        """The tree with each node replaced for which `change` gives one."""
        changed = change(cast(Node, self))
        return changed or cast(Node, self.mapped(lambda child: child.rewritten(change)))

    def at(self, place: _Node) -> Self:
        """The same node, located where another stands."""
        return replace(self, start=place.start, end=place.end)


@dataclass(frozen=True)
class Number(_Node):
    digits: str


@dataclass(frozen=True)
class Infinity(_Node):
    pass


@dataclass(frozen=True)
class Dots(_Node):
    pass


@dataclass(frozen=True)
class Symbol(_Node):
    name: str
    indices: tuple[Node, ...] = ()  # those written above come first


@dataclass(frozen=True)
class Upper(_Node):
    """An index written above, as in x^{(i)}."""

    index: Node


@dataclass(frozen=True)
class Call(_Node):
    """With no arguments it is a function's bare name, which takes the current values."""

    function: Symbol
    arguments: tuple[Node, ...] = ()
    separators: str = ""  # one of , ; | ‖ between each two arguments
    square: bool = False  # its brackets


@dataclass(frozen=True)
class Apply(_Node):
    """A built-in function."""

    function: str
    arguments: tuple[Node, ...]
    bare: bool = field(
        default=False, compare=False, kw_only=True
    )  # as in \log x, with no brackets to end its argument


@dataclass(frozen=True)
class Add(_Node):
    terms: tuple[Node, ...]


@dataclass(frozen=True)
class Negate(_Node):
    operand: Node


class Joint(Enum):
    NONE = " "
    DOT = r" \cdot "
    CROSS = r" \times "
    ENTRYWISE = r" \odot "
    KRONECKER = r" \otimes "
    OVER = r" \oslash "
    VECTOR = "the cross product"

    @property
    def latex(self) -> str:
        return (Joint.CROSS if self is Joint.VECTOR else self).value


@dataclass(frozen=True)
class Product(_Node):
    factors: tuple[Node, ...]
    joints: tuple[Joint, ...]


@dataclass(frozen=True)
class Fraction(_Node):
    top: Node
    bottom: Node
    slash: bool = field(default=False, compare=False, kw_only=True)


@dataclass(frozen=True)
class Power(_Node):
    base: Node
    exponent: Node


@dataclass(frozen=True)
class Transpose(_Node):
    base: Node
    plain: bool = False  # written ^T, which could be a power


@dataclass(frozen=True)
class Index(_Node):
    """Subscripts on anything but a name."""

    base: Node
    indices: tuple[Node, ...]


@dataclass(frozen=True)
class Bars(_Node):
    inside: Node


@dataclass(frozen=True)
class Norm(_Node):
    inside: Node
    order: str = ""


@dataclass(frozen=True)
class Over(_Node):
    operator: str  # sum, prod, max, min, argmax, argmin or lim
    body: Node
    limits: tuple[Node, ...] = ()
    upper: Node | None = None


@dataclass(frozen=True)
class Integral(_Node):
    body: Node
    variable: Node
    low: Node | None = None
    high: Node | None = None


class Moment(Enum):
    MEAN = r"\mathbb{E}"
    VARIANCE = r"\operatorname{Var}"
    COVARIANCE = r"\operatorname{Cov}"
    CORRELATION = r"\operatorname{Corr}"
    DEVIATION = r"\operatorname{SD}"


@dataclass(frozen=True)
class Expectation(_Node):
    moment: Moment
    body: Node
    laws: tuple[Node, ...]
    given: tuple[Node, ...] = ()


class Sign(Enum):
    NABLA = r"\nabla"
    PARTIAL = r"\partial"
    TOTAL = r"\mathrm{d}"


@dataclass(frozen=True)
class Holding:
    """The defined names that stay fixed in a partial derivative."""

    names: frozenset[str] | None = None  # None for all that lie between its two ends
    stated: bool = True  # else it is only the custom of backward passes


@dataclass(frozen=True)
class Derivative(_Node):
    body: Node
    variables: tuple[Node, ...]  # none, for a gradient that names no variable
    sign: Sign = Sign.PARTIAL
    order: int = 1
    holding: Holding | None = field(default=None, kw_only=True)
    prefix: bool = field(
        default=False, compare=False, kw_only=True
    )  # it stands before its body, which then has no marked end


@dataclass(frozen=True)
class Differential(_Node):
    body: Node


@dataclass(frozen=True)
class Held(_Node):
    """A value through which no derivative passes."""

    body: Node


@dataclass(frozen=True)
class Evaluated(_Node):
    """body |_{x = a}"""

    body: Node
    settings: tuple[Relation, ...]


@dataclass(frozen=True)
class Between(_Node):
    """[body]_low^high"""

    body: Node
    low: Node
    high: Node
    variable: Node | None = None


@dataclass(frozen=True)
class Applied(_Node):
    """A formula in functions, followed by their arguments, as in (f + g)(x)."""

    body: Node
    calls: tuple[Call, ...]


@dataclass(frozen=True)
class Relation(_Node):
    signs: tuple[str, ...]
    operands: tuple[Node, ...]

    @property
    def sign(self) -> str:
        """Nothing, for a chain of several."""
        return self.signs[0] if len(self.signs) == 1 else ""


@dataclass(frozen=True)
class AllOf(_Node):
    conditions: tuple[Node, ...]


@dataclass(frozen=True)
class AnyOf(_Node):
    conditions: tuple[Node, ...]


@dataclass(frozen=True)
class Indicator(_Node):
    condition: Node


@dataclass(frozen=True)
class Cases(_Node):
    values: tuple[Node, ...]
    conditions: tuple[Node | None, ...]  # None is "otherwise"


@dataclass(frozen=True)
class Row(_Node):
    entries: tuple[Node, ...]
    has_commas: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Column(_Node):
    entries: tuple[Node, ...]


@dataclass(frozen=True)
class Run(_Node):
    """An entry that repeats along a row or a column, as its counter goes from first to last."""

    entry: Node
    counter: Symbol
    first: Node
    last: Node


@dataclass(frozen=True)
class Set(_Node):
    members: tuple[Node, ...]


@dataclass(frozen=True)
class Unparsed(_Node):
    """A side or a summand that could not be parsed. It costs only the links that use it."""

    problem: Unreadable = field(compare=False)
    text: str = ""


Node: TypeAlias = (
    Number | Infinity | Dots | Symbol | Upper | Call | Apply | Add | Negate | Product | Fraction
    | Power | Transpose | Index | Bars | Norm | Over | Integral | Expectation | Derivative
    | Differential | Held | Evaluated | Applied | Relation | AllOf | AnyOf | Indicator | Cases
    | Row | Column | Run | Set | Unparsed | Between
)  # fmt: skip


def once_a_node(compute: Callable[[Node], T]) -> Callable[[Node], T]:
    """The answer is kept on the node. A cache by equality would mix up their places."""
    key = f"{compute.__module__}.{compute.__name__}"

    @wraps(compute)
    def remembered(node: Node) -> T:
        if key not in node.__dict__:
            node.__dict__[key] = compute(node)
        return node.__dict__[key]

    return remembered


# Trees are keys everywhere, and a dataclass would hash a whole tree each time.
for _kind in _Node.__subclasses__():
    _kind.__hash__ = once_a_node(_kind.__hash__)  # type: ignore[method-assign, assignment]

ZERO, ONE, TWO = Number("0"), Number("1"), Number("2")
MINUS_ONE = Negate(ONE)
WHOLE_AXIS = Symbol(":")
