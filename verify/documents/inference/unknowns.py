"""The symbols that a note uses without declaring, and the forms in which it writes them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from verify.documents.reading import Parsed, Reading
from verify.documents.roles import is_constant
from verify.notation.meaning import built_in
from verify.notation.meaning.declarations import size_name
from verify.notation.meaning.meanings import Definition, Meaning, Meanings, Variable, is_density
from verify.notation.meaning.overloads import overload, parameter_name
from verify.notation.syntax.lexicon import bold, word_of
from verify.notation.syntax.printing import latex
from verify.notation.syntax.tree import (
    Node,
    bound_by,
    free_values,
    members,
    subscripts_of,
    unwrapped,
)
from verify.notation.syntax.vocabulary import built_in_function

_FUNCTION_LETTERS = {*"fghpqFGLJ", r"\sigma", r"\phi", r"\varphi", r"\psi", r"\ell"}


@dataclass
class Unknown:
    symbol: Node  # with its labels, but without its indices
    counts: set[int] = field(default_factory=set)  # of the indices that it is written with
    above: bool = False  # as in x^{(i)}
    from_zero: bool = False
    is_label: bool = False  # it serves as a subscript
    is_state: bool = False  # a sum runs over its values
    is_function: bool = False
    as_vector: bool = False  # it is transposed, or has a norm
    in_matrix_algebra: bool = False
    statements: list[Parsed] = field(default_factory=list)


def unknown_functions(reading: Reading) -> list[Node]:
    """Names with no formula that are followed by a bracket as a rule."""
    called: Counter[Node] = Counter()
    separators: dict[Node, set[str]] = {}
    for statement in reading.statements:
        for node in (node for side in statement.nodes for node in side.walk()):
            if node.kind == "call":
                name = _unprimed(node[0])
                called[name] += 3
                separators.setdefault(name, set()).add(node.text[1:].replace(";", "|"))
            for before, after in (
                zip(node.children, node.children[1:], strict=False)
                if node.kind == "product"
                else ()
            ):
                bracket = after[0] if after.kind in ("power", "transpose") else after
                if before.kind == "symbol" and bracket.bracketed and _is_usual(before):
                    called[_unprimed(before)] += -3 if before in bracket.walk() else 2
            if node.kind == "symbol" and not node.text.endswith("'"):
                called[node] -= 1
    vocabulary = reading.statements[0].vocabulary if reading.statements else None
    return [
        name
        for name, score in called.items()
        if score > 0
        and vocabulary
        and not vocabulary.owns(name.text)
        and not built_in_function(name)
        and not name.children
        and name.text not in (r"\mathbb{E}", "E", r"\operatorname{Var}")
        # p(x, z) and p(x | z) are different functions, and no one declaration covers both.
        and len(separators.get(name, set()) - {""}) <= 1
    ]


def _unprimed(symbol: Node) -> Node:
    return replace(symbol, text=symbol.text.rstrip("'"))


def _is_usual(symbol: Node) -> bool:
    name = symbol.text.rstrip("'")
    return name in _FUNCTION_LETTERS or is_density(name) or bool(word_of(name))


def find_unknowns(reading: Reading) -> list[Unknown]:
    uses = [use for statement in reading.statements for use in _uses(reading, statement)]
    nodes = [node for s in reading.statements for side in s.nodes for node in side.walk()]
    subscripts = _Subscripts(reading, nodes)
    as_vectors = {_stem(node) for node in map(_vector_in, nodes) if node}
    bare = {symbol.text for symbol, _, _ in uses if not symbol.children}
    written = {symbol.text for symbol, _, _ in uses}
    found: dict[tuple[str, bool], Unknown] = {}
    for symbol, statement, role in uses:
        if symbol.is_plain_symbol and symbol.text in subscripts.letters:
            continue
        labels = [index for index in symbol.children if subscripts.is_label(index, symbol)]
        indices = [index for index in symbol.children if index not in labels]
        in_bold = indices and bold(symbol.text) in written and symbol.text not in bare
        plain = Node("symbol", bold(symbol.text) if in_bold else symbol.text, tuple(labels))
        above = any(index.kind == "upper" for index in indices)
        unknown = found.setdefault((latex(plain), above), Unknown(plain, above=above))
        unknown.counts.add(len(indices))
        unknown.from_zero |= any(reading.glossary.starts_at_zero(unwrapped(i)) for i in indices[:1])
        unknown.is_label |= role == "label"
        unknown.is_state |= role == "state"
        unknown.as_vector |= _stem(symbol) in as_vectors
        unknown.in_matrix_algebra |= any(_is_matrix_algebra(side) for side in statement.nodes)
        unknown.statements += [statement] * (statement not in unknown.statements[-1:])
    return list(found.values())


class _Subscripts:
    """Tells an index, as in x_i, from a label that is part of a name, as in u_o."""

    def __init__(self, reading: Reading, nodes: list[Node]) -> None:
        self._sizes = reading.glossary.sizes
        lists = [subscripts_of(node) for node in nodes if node.kind in ("symbol", "index")]
        written = {index for indices in lists for index in indices if index.is_plain_symbol}
        compared = {part for node in nodes if node.kind == "relation" for part in node.children}
        compared |= {i for node in nodes if node.kind == "index" for i in subscripts_of(node)}
        self.letters = {
            index.text
            for index in written
            if reading.glossary.is_index(index)
            or index.text.rstrip("'") in ("i", "j", "k", "l")
            or (index in compared and built_in.could_be_index(index.text))
        }
        pairs = [pair for pair in lists if len(pair) == 2 and any(map(self._is_index, pair))]
        self.letters |= {i.text for pair in pairs for i in pair if built_in.could_be_index(i.text)}
        self._families = {
            (node.text, index.kind == "upper")
            for node in nodes
            if node.kind == "symbol"
            for index in node.children
            if self._is_index(unwrapped(index))
        }

    def _is_index(self, node: Node) -> bool:
        compound = node.kind == "add" or (node.kind == "symbol" and bool(node.children))
        return compound or node.text in (":", *self.letters)

    def is_label(self, index: Node, of: Node) -> bool:
        value = unwrapped(index)
        numeral = value.kind == "number" or size_name(value) in self._sizes
        member = numeral and (of.text, index.kind == "upper") in self._families
        return not (self._is_index(value) or member)


def _stem(symbol: Node) -> tuple[str, int]:
    return symbol.text, len(symbol.children)


def _vector_in(node: Node) -> Node | None:
    """The symbol that a node transposes or measures, or that follows a transposed one."""
    found = node[0] if node.kind in ("transpose", "norm") else None
    if node.kind == "product" and len(node.children) == 2 and node[0].kind == "transpose":
        found = node[1]
    return found if found and found.kind == "symbol" else None


def _is_matrix_algebra(side: Node) -> bool:
    return any(
        n.kind in ("transpose", "norm") or n.text in ("tr", "det", "diag") for n in side.walk()
    )


def _uses(reading: Reading, statement: Parsed) -> Iterator[tuple[Node, Parsed, str]]:
    """The undeclared symbols of a statement's claims, and of the definitions that those use."""
    meanings = reading.meanings(statement) if statement.claims else None
    sides = {p for position in statement.claims for p in (position, position + 1)}
    waiting = [(statement.nodes[p], frozenset[str]()) for p in sorted(sides)]
    seen: set[tuple[Definition, frozenset[str]]] = set()
    while waiting and meanings and len(seen) < 500:
        tree, hidden = waiting.pop(0)
        roles, calls = _roles(tree), {id(n[0]): n for n in tree.walk() if n.kind == "call"}
        states = [symbol for symbol in roles if roles[symbol] in ("state", "integrated")]
        for symbol in (*free_values(tree, hidden), *states):
            call = calls.get(id(symbol))
            unprimed = _unprimed(symbol) if not meanings.values(symbol) else symbol
            whole = call.with_children(unprimed, *call.children[1:]) if call else None
            meaning = (
                overload(meanings, whole)
                if whole
                else next(iter(meanings.values(meanings.spelling(unprimed))), None)
            )
            if isinstance(meaning, Definition) and not _lacks_axes(meaning, symbol):
                own = _hidden_in(
                    meaning, call, hidden | {s.text for n in tree.walk() for s in bound_by(n)}
                )
                waiting += [] if (meaning, own) in seen else [(meaning.body, own)]
                seen.add((meaning, own))
            elif (
                not call
                and _is_unknown(symbol, meanings)
                and not (symbol.text in hidden and symbol.children)
            ):
                yield symbol, statement, roles.get(symbol, "")


def _hidden_in(definition: Definition, call: Node | None, outer: frozenset[str]) -> frozenset[str]:
    """A parameter needs no declaration, unless the call passes it on as it is."""
    pairs = zip(definition.parameters, call.children[1:], strict=False) if call else ()
    names = (parameter_name(parameter) for parameter, argument in pairs if parameter != argument)
    slots = {slot.text for slot in definition.slots if built_in.could_be_index(slot.text)}
    return frozenset({name.text for name in names if name and not name.children} | slots | outer)


def _lacks_axes(meaning: Meaning, symbol: Node) -> bool:
    """A number y says nothing about y_j."""
    if len(symbol.children) <= len(meaning.pattern):
        return False
    if isinstance(meaning, Definition):
        return not meaning.head and is_constant(meaning.body)
    return (
        isinstance(meaning, Variable)
        and not meaning.space.shape
        and meaning.space.kind != "function"
    )


def _is_unknown(symbol: Node, meanings: Meanings) -> bool:
    squared = replace(symbol, text=f"{symbol.text}^{{2}}")
    options = meanings.values(meanings.spelling(symbol)) or meanings.values(squared)
    known = any(not _lacks_axes(meaning, symbol) for meaning in options)
    reserved = size_name(symbol) in meanings.sizes or symbol.text in (":", r"\mathbb{R}")
    return not (
        known or reserved or built_in.is_constant(symbol) or meanings.vocabulary.is_function(symbol)
    )


def _roles(tree: Node) -> dict[Node, str]:
    """What the tree shows about symbols that are more than plain values."""
    roles: dict[Node, str] = {}
    indices = {index for node in tree.walk() for index in subscripts_of(node)}
    for node in tree.walk():
        if node.kind == "symbol" and node in indices and node.children:
            roles[node] = "label"
        elif node.kind == "relation" and node.text in ("=", r"\ne"):
            for one, other in (node.children, node.children[::-1]):
                if (
                    one.kind == "symbol"
                    and one.children
                    and other.is_plain_symbol
                    and built_in.could_be_index(other.text)
                ):
                    roles[one] = "label"
        elif node.kind == "over" and not node[2] and node.text in (r"\sum", r"\prod"):
            roles |= {
                s: "state"
                for s in members(node[1])
                if s.kind == "symbol" and s not in indices and s.text not in "ijkl"
            }
        elif (
            node.kind == "expectation"
            or (node.kind == "integral" and not node[2])
            or node.text.startswith(r"\arg")
        ):
            roles |= {symbol: "integrated" for symbol in bound_by(node) if symbol not in indices}
    return roles
