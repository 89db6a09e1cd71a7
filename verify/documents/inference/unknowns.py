"""The symbols that a note uses without declaring, and the forms in which it writes them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from verify.documents.reading import Parsed, Reading
from verify.notation.meaning import built_in
from verify.notation.meaning.calls import overload, parameter_name
from verify.notation.meaning.declarations import size_name
from verify.notation.meaning.meanings import Definition, Meanings, is_density
from verify.notation.syntax.lexicon import bold, word_of
from verify.notation.syntax.printing import latex
from verify.notation.syntax.tree import Node, bound_by, free_symbols, members, unwrapped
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
    compared = {
        operand.text
        for statement in reading.statements
        for node in (node for side in statement.nodes for node in side.walk())
        if node.kind == "relation"
        for operand in node.children
        if operand.is_plain_symbol and built_in.could_be_index(operand.text)
    }

    def is_index(node: Node) -> bool:
        letter = node.is_plain_symbol and (node.text.rstrip("'") in "ijkl" or node.text in compared)
        compound = node.kind == "add" or (node.kind == "symbol" and bool(node.children))
        return letter or compound or reading.glossary.is_index(node) or node.text == ":"

    indexed = {symbol.text for symbol, _, _ in uses if any(is_index(i) for i in symbol.children)}
    indexed_above = {
        s.text for s, _, _ in uses if any(is_index(i[0]) for i in s.children if i.kind == "upper")
    }
    subscripts = {
        unwrapped(i).text for s, _, _ in uses for i in s.children if is_index(unwrapped(i))
    }
    subscripts |= {
        i.text
        for st in reading.statements
        for side in st.nodes
        for n in side.walk()
        if n.kind in ("symbol", "index")
        for i in map(unwrapped, n.children[n.kind == "index" :])
        if is_index(i)
    }
    bare = {symbol.text for symbol, _, _ in uses if not symbol.children}
    found: dict[tuple[str, bool], Unknown] = {}
    for symbol, statement, role in uses:
        if (
            symbol.is_plain_symbol
            and symbol.text in subscripts
            and built_in.could_be_index(symbol.text)
            and is_index(symbol)
        ):
            continue

        def is_label(index: Node, symbol: Node = symbol) -> bool:
            family = indexed_above if index.kind == "upper" else indexed
            numeral = (
                unwrapped(index).kind == "number"
                or size_name(unwrapped(index)) in reading.glossary.sizes
            )
            return not is_index(unwrapped(index)) and not (numeral and symbol.text in family)

        labels = [index for index in symbol.children if is_label(index)]
        indices = [index for index in symbol.children if not is_label(index)]
        name = (
            bold(symbol.text)
            if indices and bold(symbol.text) in bare | indexed and symbol.text not in bare
            else symbol.text
        )
        plain, above = Node("symbol", name, tuple(labels)), any(i.kind == "upper" for i in indices)
        unknown = found.setdefault((latex(plain), above), Unknown(plain, above=above))
        unknown.counts.add(len(indices))
        unknown.from_zero |= bool(indices) and reading.glossary.starts_at_zero(
            unwrapped(indices[0])
        )
        unknown.is_label |= role == "label"
        unknown.is_state |= role == "state"
        unknown.in_matrix_algebra |= any(_is_matrix_algebra(side) for side in statement.nodes)
        unknown.statements += [statement] * (statement not in unknown.statements[-1:])
    return list(found.values())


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
        for symbol in (*free_symbols(tree, hidden), *states):
            call = calls.get(id(symbol))
            unprimed = _unprimed(symbol) if not meanings.values(symbol) else symbol
            whole = call.with_children(unprimed, *call.children[1:]) if call else None
            meaning = (
                overload(meanings, whole)
                if whole
                else next(iter(meanings.values(meanings.spelling(unprimed))), None)
            )
            if isinstance(meaning, Definition):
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


def _is_unknown(symbol: Node, meanings: Meanings) -> bool:
    squared = replace(symbol, text=f"{symbol.text}^{{2}}")
    known = meanings.values(meanings.spelling(symbol)) or meanings.values(squared)
    reserved = size_name(symbol) in meanings.sizes or symbol.text in (":", r"\mathbb{R}")
    return not (
        known or reserved or built_in.is_constant(symbol) or meanings.vocabulary.is_function(symbol)
    )


def _roles(tree: Node) -> dict[Node, str]:
    """What the tree shows about symbols that are more than plain values."""
    roles: dict[Node, str] = {}
    indices = {
        unwrapped(i)
        for n in tree.walk()
        if n.kind in ("symbol", "index")
        for i in n.children[n.kind == "index" :]
    }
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
