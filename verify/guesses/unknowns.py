"""The symbols of a section that have no shape, and the forms in which it writes them."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from verify.context.chance.notation import stem_of
from verify.context.counting import Counting
from verify.context.draws import UNNAMED
from verify.context.facts import Condition, Definition, Equation, Meaning, Variable
from verify.context.information import spelled_out
from verify.context.meanings import Meanings
from verify.context.overloads import overload, parameter_name
from verify.context.primes import as_derivative
from verify.context.recurrences import circle_of, first_member
from verify.context.setting import Setting
from verify.context.sizes import size_name
from verify.conventions.letters import Custom, is_a
from verify.syntax.lexicon import EITHER_SIGN, bold
from verify.syntax.printing import latex
from verify.syntax.tree import (
    MINUS_ONE,
    ONE,
    WHOLE_AXIS,
    ZERO,
    Add,
    Apply,
    Call,
    Cases,
    Column,
    Derivative,
    Expectation,
    Index,
    Integral,
    Joint,
    Negate,
    Node,
    Norm,
    Number,
    Over,
    Power,
    Product,
    Relation,
    Symbol,
    Transpose,
    Upper,
)
from verify.syntax.trees import (
    bound_by,
    equation,
    free_names,
    free_values,
    is_constant,
    is_plain,
    name_of,
    shifted,
    subscripts_of,
    unprimed,
    unwrapped,
)
from verify.terms import built_in

_MOST_DEFINITIONS = 500  # followed from one statement
_OF_BLOCKS = r"\bblock|partitioned|schur|分块"


@dataclass(frozen=True, eq=False)
class Statement:
    """What a guess needs of a statement with links."""

    sides: Sequence[Node]
    positions: Sequence[int]
    meanings: Meanings
    conditions: Sequence[Condition]
    at: int
    equations: Sequence[Equation] = ()  # on whose solutions its links may be claimed
    around: Sequence[Node] = ()  # the formulas of which its sides are parts


class Serves(Enum):
    AS_VALUE = auto()
    AS_LABEL = auto()  # it is a subscript
    AS_STATE = auto()  # a sum runs over its values
    AS_INTEGRATED = auto()


@dataclass(eq=False)
class Unknown:
    key: Hashable  # the same in every section
    symbol: Symbol  # with its labels, but without its indices
    counts: set[int] = field(default_factory=set)  # of the indices that it is written with
    above: bool = False  # as in x^{(i)}
    has_namesake: bool = False  # it is the x_i of x - x_i
    from_zero: bool = False
    serves: set[Serves] = field(default_factory=set)
    as_vector: bool = False  # it is transposed, or has a norm
    in_matrix_algebra: bool = False
    is_block: bool = False  # it stands in a matrix whose capitals are matrices too
    # Each with what its words say of the symbol, if anything.
    statements: dict[Statement, Variable | None] = field(default_factory=dict)

    @property
    def described(self) -> Variable | None:
        return next(iter(self.statements.values()))


def find_unknowns(statements: Sequence[Statement], counting: Counting) -> list[Unknown]:
    uses = [(statement, *use) for statement in statements for use in _uses(statement)]
    trees = {statement: _trees(statement) for statement in statements}
    nodes = [
        node
        for tree in {id(t): t for own in trees.values() for t in own}.values()
        for node in tree.walk()
    ]
    subscripts = _Subscripts(statements[0], counting, nodes, _spelled_out(statements, nodes))
    as_vectors = {_stem(symbol) for node in nodes for symbol in _vectors_in(node)}
    bare = {symbol.name for _, symbol, _, _ in uses if not symbol.indices}
    written = {symbol.name for _, symbol, _, _ in uses}
    with_matrices = {s for s in statements if any(map(_is_matrix_algebra, trees[s]))}
    peers = {name for node in nodes for name in _beside_its_members(node)}
    has_blocks = statements[0].meanings.chance.usage.says(_OF_BLOCKS)
    of_matrices = (
        tree for s in statements if has_blocks or s in with_matrices for tree in trees[s]
    )
    tables = (table for tree in of_matrices for table in tree.find(Column))
    blocks = {s.name for table in tables for s in table.find(Symbol) if not s.indices}
    found: dict[Hashable, Unknown] = {}
    for statement, symbol, described, serves in uses:
        if described:
            key: Hashable = described.facts[0]
            plain, above = described.symbol, False
            indices = (described.takes(symbol) or [])[len(described.slots) :]
        elif is_plain(symbol) and symbol.name in subscripts.letters:
            continue
        else:
            labels = [index for index in symbol.indices if subscripts.is_label(index, symbol)]
            if len(labels) > 1 and all(map(is_plain, symbol.indices)):
                labels = list(symbol.indices)  # a word: the t of W_{out} counts nothing
            indices = [index for index in symbol.indices if index not in labels]
            in_bold = indices and bold(symbol.name) in written and symbol.name not in bare
            plain = Symbol(bold(symbol.name) if in_bold else symbol.name, tuple(labels))
            above = any(isinstance(index, Upper) for index in indices)
            key = latex(plain), above, bool(indices) and symbol.name in peers
        unknown = found.setdefault(key, Unknown(key, plain, above=above))
        unknown.has_namesake |= bool(indices) and not described and symbol.name in peers
        unknown.counts.add(len(indices))
        unknown.from_zero |= any(
            counting.starts_at_zero(unwrapped(i), statement.at) for i in indices[:1]
        )
        unknown.serves.add(serves)
        unknown.as_vector |= _stem(symbol) in as_vectors
        unknown.is_block |= symbol.name in blocks
        unknown.in_matrix_algebra |= statement in with_matrices
        unknown.statements[statement] = described
    return list(found.values())


class _Subscripts:
    """Tells an index, as in x_i, from a label that is part of a name, as in u_o."""

    def __init__(
        self, first: Statement, counting: Counting, nodes: list[Node], vectors: set[str]
    ) -> None:
        self._sizes = first.meanings.sizes
        lists = [subscripts_of(node) for node in nodes]
        written = {index for indices in lists for index in indices if is_plain(index)}
        compared = {part for node in nodes if isinstance(node, Relation) for part in node.operands}
        compared |= {i for node in nodes if isinstance(node, Index) for i in subscripts_of(node)}
        self.letters = {
            index.name
            for index in written
            if counting.is_index(index, first.at)
            or is_a(index.name, Custom.INDEX)
            or (index in compared and is_a(index.name, Custom.MAY_COUNT))
        }
        shifts = (
            shifted(index) for indices in lists for index in indices if isinstance(index, Add)
        )
        self.letters |= {
            found[0]
            for found in shifts
            if found and is_a(found[0], Custom.MAY_COUNT) and found[0] not in self._sizes
        }
        pairs = [pair for pair in lists if len(pair) == 2 and any(map(self._is_index, pair))]
        self.letters |= {
            i.name for pair in pairs for i in pair if is_plain(i) and is_a(i.name, Custom.MAY_COUNT)
        }
        self._families = {
            (node.name, isinstance(index, Upper))
            for node in nodes
            if isinstance(node, Symbol)
            for index in node.indices
            if self._is_index(unwrapped(index))
        } | {(name, False) for name in vectors}

    def _is_index(self, node: Node) -> bool:
        strides = isinstance(node, Product) and name_of(node.factors[-1]) in self.letters
        compound = strides or isinstance(node, Add) or bool(subscripts_of(node))
        return compound or node == WHOLE_AXIS or name_of(node) in self.letters

    def is_label(self, index: Node, of: Symbol) -> bool:
        value = unwrapped(index)
        numeral = isinstance(value, Number) or size_name(value) in self._sizes
        member = numeral and (of.name, isinstance(index, Upper)) in self._families
        return not (self._is_index(value) or member)


def _spelled_out(statements: Sequence[Statement], nodes: Sequence[Node]) -> set[str]:
    """The x of a gradient of f(x) = x_1 x_2, which has entries and no use of its own."""
    if not any(isinstance(node, Derivative) for node in nodes):
        return set()
    found: set[str] = set()
    for statement in statements:
        meanings = statement.meanings
        for definition in meanings.reached(*statement.sides):
            if isinstance(definition, Definition):
                inner = (
                    m.body for m in meanings.reached(definition.body) if isinstance(m, Definition)
                )
                used = {s for body in (definition.body, *inner) for s in body.find(Symbol)}
                numbered = {s.name for s in used if s.indices and isinstance(s.indices[0], Number)}
                bare = set(free_values(definition.body))
                own = (p for p in definition.parameters if is_plain(p) and p not in bare)
                found |= numbered.intersection(map(name_of, own))
    return found


def _beside_its_members(node: Node) -> set[str]:
    """In x - x_i, the x is one more point, and not the array of them all."""
    terms = node.terms if isinstance(node, Add) else ()
    symbols = [s for t in terms for s in (t.children if isinstance(t, Negate) else (t,))]
    named = [(s.name, bool(s.indices)) for s in symbols if isinstance(s, Symbol)]
    return {name for name, is_indexed in named if is_indexed and (name, False) in named}


def _stem(symbol: Symbol) -> tuple[str, int]:
    return symbol.name, len(symbol.indices)


def _vectors_in(node: Node) -> list[Symbol]:
    """The symbols that a node transposes, measures or pairs, or that follow a transposed one."""
    match node:
        case Transpose(Symbol() as x) | Norm(Symbol() as x) | Product([Transpose(), Symbol() as x]):
            return [x]
        case Transpose(Call(x)) | Norm(Call(x)) | Product([Transpose(), Call(x)]):
            return [x]
        case Apply("inner", paired):
            last = (part.factors[-1] if isinstance(part, Product) else part for part in paired)
            return [part for part in last if isinstance(part, Symbol)]
    return []


def _is_matrix_algebra(tree: Node) -> bool:
    return any(
        isinstance(n, Transpose | Norm)
        or (isinstance(n, Apply) and n.function in ("tr", "det", "diag", "inner"))
        or (isinstance(n, Product) and {Joint.KRONECKER, Joint.ENTRYWISE}.intersection(n.joints))
        or _inverts_capitals(n)
        or (isinstance(n, Add) and any(name_of(term) in ("I", r"\mathbf{I}") for term in n.terms))
        for n in tree.walk()
    )


def _inverts_capitals(node: Node) -> bool:
    """A number would as a rule go under a fraction bar."""
    if not (isinstance(node, Power) and node.exponent == MINUS_ONE):
        return False
    names = free_names(node.base)
    return bool(names) and all(is_a(n, Custom.MATRIX) and not is_a(n, Custom.NUMBER) for n in names)


def _claimed(statement: Statement) -> list[Node]:
    sides = sorted({p for position in statement.positions for p in (position, position + 1)})
    own = [*(statement.sides[p] for p in sides), *(c.relation for c in statement.conditions)]
    named = statement.meanings.reached(*own)
    constants = {n for m in named if isinstance(m, Variable) for _, n in m.space.constants}
    own += [Symbol(name) for name in sorted(constants) if not name.isdigit()]
    own += _implied(statement.meanings, own)
    return [*own, *(side for equation in statement.equations for side in equation.sides)]


def _implied(meanings: Meanings, trees: Sequence[Node]) -> list[Node]:
    """The parameters of the laws that the trees use, and the variables that those are of."""
    setting = Setting(meanings, trees)
    laws = {asked.law for asked in setting.asked}
    found = [
        n for name in sorted(meanings.reach(*trees)) for n in meanings.chance.implied.get(name, ())
    ]
    found += [n for asked in setting.asked for n in asked.parameters.values()]
    found += [
        n
        for law in laws
        for role in setting.roles[law]
        for n in setting.usage.parameters(law, role).values()
    ]
    found += [n for own in setting.spellings.values() for n in own if isinstance(n, Symbol)]
    found += [n for n in setting.drawn if isinstance(n, Symbol)]
    counts = meanings.chance.usage.counts
    return [n for n in dict.fromkeys(found) if n != UNNAMED and not counts(n)]


def _trees(statement: Statement) -> list[Node]:
    """Its sides, and the definitions that they use."""
    meanings, own = statement.meanings, _claimed(statement)
    reached = meanings.reached(*own)
    return [*own, *statement.around, *(m.body for m in reached if isinstance(m, Definition))]


def _uses(statement: Statement) -> Iterator[tuple[Symbol, Variable | None, Serves]]:
    """The shapeless symbols of a statement's claims, and of the definitions that those use."""
    meanings = statement.meanings
    waiting = [(tree, frozenset[str]()) for tree in _claimed(statement)]
    setting = Setting(meanings, statement.sides)
    seen: set[tuple[Definition, frozenset[str]]] = set()
    while waiting and len(seen) < _MOST_DEFINITIONS:
        tree, hidden = waiting.pop(0)
        serves, calls = _serves(tree), {id(call.function): call for call in tree.find(Call)}
        serves |= _of_random_variables(setting, serves)
        states = [s for s in serves if serves[s] in (Serves.AS_STATE, Serves.AS_INTEGRATED)]
        squares = {id(p.base): name for p in tree.find(Power) if (name := meanings.squared_name(p))}
        parameters = [
            i
            for call in calls.values()
            for i in _parameters_below(call, meanings)
            if i.name not in hidden
        ]
        for written in (*free_values(tree, hidden), *states, *parameters):
            call, symbol = calls.get(id(written)), squares.get(id(written), written)
            if call and spelled_out(meanings, call):
                continue
            symbol = unprimed(symbol) if as_derivative(symbol, meanings) else symbol
            plain = (
                symbol
                if meanings.values(symbol) or not meanings.vocabulary.is_function(symbol)
                else unprimed(symbol)
            )
            meaning = (
                call and overload(meanings, replace(call, function=plain))
            ) or meanings.meaning(plain)
            meaning = meaning or meanings.meaning(replace(symbol, name=f"{symbol.name}^{{2}}"))
            if isinstance(meaning, Definition) and not _lacks_axes(meaning, symbol):
                own = _hidden_in(
                    meaning, call, hidden | {s.name for n in tree.walk() for s in bound_by(n)}
                )
                waiting += [] if (meaning, own) in seen else [(meaning.body, own)]
                if (meaning, own) not in seen and circle_of(meaning, meanings):
                    first = first_member(meaning, meanings)[1]
                    waiting += [(first, hidden)] if first else []
                seen.add((meaning, own))
            elif symbol.name in hidden and symbol.indices:
                continue
            elif isinstance(meaning, Variable) and not meaning.has_shape:
                yield plain, meaning, serves.get(symbol, Serves.AS_VALUE)
            elif not call and _is_unknown(symbol, meaning, meanings):
                yield symbol, None, serves.get(symbol, Serves.AS_VALUE)


def _of_random_variables(setting: Setting, serves: dict[Symbol, Serves]) -> dict[Symbol, Serves]:
    """A law gives its variables their states, and the k of P(X = k) counts them."""
    found = {
        s: Serves.AS_INTEGRATED
        for s in serves
        if serves[s] is Serves.AS_STATE
        and setting.space_named(s)
        and not setting.chance.named(setting.usage.role_of(s))
    }
    for argument in (m for asked in setting.asked for m in asked.members):
        value = argument.value
        counts = (
            is_plain(value)
            and is_a(value.name, Custom.COMPARED_INDEX)
            and not setting.chance.named(argument.role)
        )
        if counts and isinstance(value, Symbol) and stem_of(value) != stem_of(argument.name):
            found[value] = Serves.AS_LABEL
    return found


def _parameters_below(call: Call, meanings: Meanings) -> list[Symbol]:
    """The θ of f_θ(x)."""
    meaning = meanings.meaning(call.function)
    given = meaning.takes(call.function) if isinstance(meaning, Variable) else None
    return [
        index for index in given or () if is_plain(index) and not is_a(index.name, Custom.INDEX)
    ]


def _hidden_in(definition: Definition, call: Call | None, outer: frozenset[str]) -> frozenset[str]:
    """A parameter needs no declaration, unless the call passes it on as it is."""
    pairs = zip(definition.parameters, call.arguments, strict=False) if call else ()
    names = (parameter_name(parameter) for parameter, argument in pairs if parameter != argument)
    slots = {slot.name for slot in definition.slots if is_a(slot.name, Custom.MAY_COUNT)}
    return frozenset({name.name for name in names if is_plain(name)} | slots | outer)


def _lacks_axes(meaning: Meaning, symbol: Symbol) -> bool:
    """A number y says nothing about y_j, and in y = y_0 + 1 the y_0 is no entry of y."""
    if len(symbol.indices) <= len(meaning.pattern):
        return False
    if isinstance(meaning, Definition):
        called = {call.function for call in meaning.body.find(Call)}
        is_inside = not meaning.slots and symbol in meaning.body.walk() and symbol not in called
        return is_inside or (not meaning.head and is_constant(meaning.body))
    return not meaning.space.shape and not meaning.space.is_function


def _is_unknown(symbol: Symbol, meaning: Meaning | None, meanings: Meanings) -> bool:
    known = meaning and not _lacks_axes(meaning, symbol)
    reserved = size_name(symbol) in meanings.sizes or symbol.name in (
        ":",
        r"\mathbb{R}",
        *EITHER_SIGN,
    )
    return not (
        known
        or reserved
        or (
            meanings.chance.usage.is_name(symbol.name) and symbol in meanings.chance.usage.bare_laws
        )
        or built_in.is_constant(symbol)
        or (meanings.vocabulary.is_function(symbol) and not (meaning and symbol.indices))
    )


def _serves(tree: Node) -> dict[Symbol, Serves]:
    """What the tree shows about symbols that are more than plain values."""
    found: dict[Symbol, Serves] = {}
    indices = {index for node in tree.walk() for index in subscripts_of(node)}
    for node in tree.walk():
        match node:
            case Symbol(indices=[_, *_]) if node in indices:
                found[node] = Serves.AS_LABEL
            case Add() if node in indices and (step := shifted(node)) and step[0]:
                found[Symbol(step[0])] = Serves.AS_LABEL
            case Relation(["=" | r"\ne"], operands):
                for one, other in (operands, operands[::-1]):
                    if (
                        isinstance(one, Symbol)
                        and one.indices
                        and is_plain(other)
                        and is_a(other.name, Custom.MAY_COUNT)
                    ):
                        found[one] = Serves.AS_LABEL
            case Cases(conditions=[Relation(["="], [Symbol() as bit, _]), _] as tests):
                if set(tests) == {equation(bit, ZERO), equation(bit, ONE)}:
                    found[bit] = Serves.AS_STATE
            case Over("sum" | "prod", upper=None):
                own = (s for s in node.limits if isinstance(s, Symbol) and s not in indices)
                found |= {s: Serves.AS_STATE for s in own if not is_a(s.name, Custom.INDEX)}
            case Expectation() | Integral(high=None) | Over("argmax" | "argmin"):
                found |= {s: Serves.AS_INTEGRATED for s in bound_by(node) if s not in indices}
            # The a of max_a Q(s, a) may well be discrete.
            case Over("max" | "min", body, upper=None) if not any(body.find(Call)):
                real = (s for s in bound_by(node) if not is_a(s.name, Custom.INDEX))
                found |= {s: Serves.AS_INTEGRATED for s in real if s not in indices}
    return found
