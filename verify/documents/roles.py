"""The rules that tell a definition, a condition or an update from a claim."""

from __future__ import annotations

from dataclasses import replace

from verify.documents.entries import Entry
from verify.documents.glossary import Glossary, leads_back
from verify.notation.meaning.declarations import as_name, size_name
from verify.notation.meaning.meanings import Definition, Meanings, Variable, is_density
from verify.notation.meaning.overloads import overload, parameter_name
from verify.notation.syntax.lexicon import bold, word_of
from verify.notation.syntax.printing import latex
from verify.notation.syntax.tokens import spelled
from verify.notation.syntax.tree import Node, free_symbols, unwrapped

NOT_A_DIRECTIVE = (
    "this line of a `verify` comment is no declaration, definition or marker. The markers are "
    "skip, wrong, reset, assume and layout"
)
RECURRENCE = "a recurrence, or an update"
_INDEX_LETTERS = frozenset("ijkl")


def is_constant(node: Node) -> bool:
    numerals = all(part.kind in ("number", "negate", "fraction", "power") for part in node.walk())
    return numerals or node.text == r"\vec{0}"


def reason_to_skip(
    entry: Entry, left: Node, right: Node, position: int, meanings: Meanings, glossary: Glossary
) -> str | None:
    parts = [part for side in (left, right) for part in side.walk()]
    if any(
        word_of(part.text).lower() in ("const", "constant", "cst")
        for part in parts
        if part.kind == "symbol"
    ):
        return "an equality up to a constant"
    written = entry.statement.sides[position + 1]
    listed = [t.text for t in written[:1]] == [r"\{"] and r"\}_" in spelled(written)
    if right.kind == "set" or listed:
        return "a set"
    if position or (
        entry.statement.relations[0].text == ":=" and not _is_update(left, right, meanings)
    ):
        return None
    if _is_update(left, right, meanings):
        return "an update"
    if _lists_its_entries(left, right, meanings):
        return "a name for the entries"
    name = as_name(left)
    found = name and next(iter(meanings.values(meanings.spelling(name))), None)
    if (
        entry.supposed
        and (found or left.kind != "symbol" or is_constant(right))
        and left.kind != "call"
    ):
        return "a condition"
    if entry.supposed and is_constant(right):
        return "a condition"
    if name is None:
        return (
            "a condition"
            if entry.setting
            and is_constant(right)
            and len(entry.statement.sides) == 2
            and left.kind != "call"
            else None
        )
    is_index = glossary.is_index(name) or size_name(name) in glossary.sizes
    letter = not found and name.text in _INDEX_LETTERS and not name.children
    to_index = glossary.is_index(right) or (
        right.is_plain_symbol and right.text in _INDEX_LETTERS and not meanings.values(right)
    )
    whole = all(p.kind in ("number", "symbol", "add", "negate", "upper") for p in right.walk())
    if ((is_index or letter) and whole and not isinstance(found, Definition)) or (
        isinstance(found, Variable) and (is_constant(right) or to_index)
    ):
        return (
            None
            if entry.passage.kind == "comment" and isinstance(found, Variable) and not is_index
            else "a condition"
        )
    return "a condition" if entry.setting and is_constant(right) else None


def _lists_its_entries(left: Node, right: Node, meanings: Meanings) -> bool:
    """x = (x_1, \\dots, x_n), where the x_i have no meaning apart from x."""
    table = right[0] if right.kind == "transpose" else right
    if left.kind != "symbol" or table.kind not in ("row", "column"):
        return False
    entries = [node for node in table.walk() if node.kind == "symbol" and node.children]
    plain = all(
        node.kind in ("row", "column", "run", "symbol", "number", "relation", "upper")
        for node in table.walk()
    )
    own = all(
        entry.text == left.text or (bold(entry.text) == left.text and not meanings.values(entry))
        for entry in entries
    )
    return bool(entries) and plain and own


def _is_update(left: Node, right: Node, meanings: Meanings) -> bool:
    """w = w - a g, and v = b v + g"""
    if left.kind != "symbol" or right.kind != "add":
        return False
    first = right[0]
    if isinstance(next(iter(meanings.values(left)), None), Definition):
        return first == left and len(right.children) == 2
    later = any(left in term.walk() for term in right.children[1:])
    scaled = first.kind == "product" and first[-1] == left and not later
    cancels = any(Node("negate", "", (term,)) in right.children for term in right.children)
    return (first == left or scaled) and not cancels


def objection(
    definition: Definition, meanings: Meanings, glossary: Glossary, claimed: bool
) -> str | None:
    """None if the first link defines its left side. Else it is a claim, and this is any hint."""
    symbol, name = definition.symbol, latex(definition.head or definition.symbol)
    known = [definition, *meanings.by_name.get(definition.name, ())]
    with_it = replace(meanings, by_name={**meanings.by_name, definition.name: known})
    stem = (
        replace(symbol, text=symbol.text.partition("^{")[0])
        if symbol.text[-2:-1].isdigit()
        else symbol
    )
    if definition.replaces:
        return RECURRENCE if leads_back(definition, with_it) else None
    if symbol.text.endswith("'") and meanings.vocabulary.is_function(
        replace(symbol, text=symbol.text.rstrip("'"))
    ):
        return ""
    if stem is not symbol and _is_power_of_known(definition, stem, meanings, glossary):
        return ""
    earlier = _earlier(definition, meanings)
    if earlier:
        restated = (
            not definition.head
            or definition.head == earlier.head
            or all(map(parameter_name, definition.parameters))
        )
        return (
            f"{name} was defined before, so this is a claim about that definition. To give it a "
            "new meaning write :=, or put <!-- verify: reset --> above"
        ) * restated
    variable = meanings.declared(symbol) or glossary.variable_of(symbol)
    if variable and variable.space.kind == "function":
        formula = definition.head and all(map(parameter_name, definition.parameters))
        if formula and not claimed and not leads_back(definition, with_it):
            return None
        return f"{definition.name} is an arbitrary function here. To give it a formula write :="
    shifted = [
        s
        for s in free_symbols(definition.body)
        if s.text == symbol.text and s != symbol and len(s.children) == len(symbol.children)
    ]
    if (
        not definition.head
        and any(unwrapped(i).kind == "add" for s in (*shifted, symbol) for i in s.children)
        and shifted
    ):
        return RECURRENCE
    if leads_back(definition, with_it):
        return ""
    whole = next(iter(meanings.values(symbol)), None)
    is_entry = (
        isinstance(whole, Variable)
        and len(definition.pattern) > len(whole.pattern) + len(definition.slots)
        and (whole.space.shape or whole.ranges)
    )
    if not definition.head and (
        (variable and claimed) or (is_entry and all(i.kind == "number" for i in symbol.children))
    ):
        return (
            f"{name} has been a free variable until here, so this is a claim. To define it write "
            ":=, and for an equation to solve put <!-- verify: skip --> above"
        )
    return None


def _is_power_of_known(
    definition: Definition, stem: Node, meanings: Meanings, glossary: Glossary
) -> bool:
    """x^2 = ... is a claim if x has a meaning, and x^2 has none of its own."""
    inverse = definition.head and definition.name.endswith("^{-1}")
    own = meanings.values(definition.symbol)
    if inverse or any(len(meaning.pattern) == len(stem.children) for meaning in own):
        return False
    found = next(iter(meanings.values(stem)), None)
    extra = stem.children[len(found.pattern) :] if found else ()
    labelled = not all(glossary.is_index(unwrapped(index)) for index in extra)
    return (bool(found) and not labelled) or stem.text in ("e", *glossary.sizes)


def _earlier(definition: Definition, meanings: Meanings) -> Definition | None:
    """The definition that the left side already has."""
    symbol = definition.symbol
    if definition.head and (found := overload(meanings, definition.head)):
        return None if _is_another_function(definition, found, meanings) else found
    for other in meanings.values(symbol if definition.head else meanings.spelling(symbol)):
        if not isinstance(other, Definition) or (definition.head and other.head):
            continue
        labels = [label for label in definition.pattern if label]
        if len(labels) > len(other.pattern) - len(other.slots) and not other.slots:
            continue  # L_1 beside L
        if len(definition.slots) != len(other.slots) and _gathers(definition, other):
            continue  # L = \sum_i L_i
        if definition.head and not all(
            p.text in meanings.mentions(other) for p in definition.parameters
        ):
            continue
        if other.head and ((definition.slots and not other.slots) or is_density(other.name)):
            continue
        return other
    return None


def _gathers(one: Definition, other: Definition) -> bool:
    whole, part = sorted((one, other), key=lambda definition: len(definition.slots))
    return any(
        s.text == part.name and len(s.children) == len(part.pattern)
        for s in free_symbols(whole.body)
    )


def _is_another_function(new: Definition, old: Definition, meanings: Meanings) -> bool:
    if new.pattern != old.pattern and len(new.slots) >= len(old.slots):
        return bool(new.pattern) and not (len(new.pattern) == len(old.pattern) and old.slots)
    if not all(map(parameter_name, new.parameters)):
        return False
    if len(new.parameters) != len(old.parameters):
        return is_density(new.name)
    pairs = [
        (a, b)
        for a, b in zip(new.parameters, old.parameters, strict=True)
        if a.text != b.text or (a.kind == "relation" and a != b and parameter_name(b) is None)
    ]
    renamed = any(meanings.values(b) or not meanings.values(a) for a, b in pairs)
    return is_density(new.name) and renamed
