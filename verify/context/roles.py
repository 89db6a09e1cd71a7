"""The rules that tell a condition, an update or a list from a claim."""

from __future__ import annotations

from verify.context.clauses import Clause, Stance
from verify.context.counting import Counting
from verify.context.facts import Definition, Variable
from verify.context.meanings import Meanings, variables_in
from verify.context.overloads import overload
from verify.context.parsed import Parsed
from verify.context.sizes import size_name
from verify.conventions.letters import Custom, is_a
from verify.conventions.phrases import Trait
from verify.conventions.words import Cue, is_cue
from verify.syntax.lexicon import BOUNDS, UP_TO_A_CONSTANT, bold, word_of
from verify.syntax.numerals import gives_a_value
from verify.syntax.reasons import Skip
from verify.syntax.tokens import spelled
from verify.syntax.tree import (
    Add,
    Call,
    Column,
    Derivative,
    Index,
    Integral,
    Negate,
    Node,
    Number,
    Over,
    Power,
    Product,
    Row,
    Run,
    Set,
    Symbol,
    Transpose,
    Upper,
)
from verify.syntax.trees import as_name, free_values, is_constant, is_plain, name_of

_MEETING = ("satisf", "obey")


def reason_to_skip(
    statement: Parsed, position: int, meanings: Meanings, counting: Counting, in_use: bool
) -> Skip | None:
    """`in_use` says that a claim has already used the name on its left as a free variable."""
    left, right = statement.sides[position : position + 2]
    symbols = (symbol for side in (left, right) for symbol in side.find(Symbol))
    if any(is_cue(word_of(symbol.name), Cue.CONSTANT) for symbol in symbols):
        return Skip.UP_TO_A_CONSTANT
    written = statement.entry.statement.sides[position + 1]
    if isinstance(right, Set) or (spelled(written[:1]) == r"\{" and r"\}_" in spelled(written)):
        return Skip.SET
    if left == right and isinstance(left, Derivative):
        return Skip.REPEATED  # dx = \partial L / \partial x only explains the notation
    if sets_several(statement):
        return Skip.CONDITION
    if position:
        return None
    if _is_update(left, right, meanings):
        return Skip.UPDATE
    if statement.relations[0].text == ":=":
        return None
    if _lists_its_entries(left, right, meanings):
        return Skip.ENTRIES
    supposed = _is_supposed(statement, meanings, in_use)
    return Skip.CONDITION if supposed or _sets_a_value(statement, meanings, counting) else None


def may_be_judged(statement: Parsed, meanings: Meanings) -> bool:
    """In a sentence, an inequality is a claim only if it is drawn as a conclusion."""
    signs = set(statement.signs)
    if signs & {"=", UP_TO_A_CONSTANT, r"\propto"}:
        return True
    if signs == {r"\approx"}:
        return gives_a_value(*statement.sides[-2:])
    names = [meanings.meaning(side) for side in statement.sides if isinstance(side, Symbol)]
    formulas = not names or any(isinstance(found, Definition) for found in names)
    return signs <= BOUNDS and formulas and statement.clause.follows(Cue.CONCLUDING)


def is_a_hypothesis(statement: Parsed) -> bool:
    """Of a statement with an inequality in it."""
    written, clause = statement.entry.statement, statement.clause
    if written.implies and not written.is_implied:
        return True
    if _is_concluded(clause):
        return False
    introduced = clause.follows(Cue.SUPPOSING, Cue.CONDITIONAL, Cue.CONSTRAINING, Cue.EXPLAINING)
    return "=" not in statement.signs and (introduced or written.explains or is_imposed(statement))


def _is_concluded(clause: Clause) -> bool:
    """As in "let f be convex, then the iterates satisfy"."""
    return "then" in clause.before and clause.before[-1].startswith(_MEETING)


def sets_several(statement: Parsed) -> bool:
    """As "for a = b = 0" does."""
    *names, value = statement.sides
    is_a_list = len(names) > 1 and all(map(as_name, names)) and set(statement.signs) == {"="}
    return (
        is_a_list and is_constant(value) and statement.is_inline and statement.clause.is_hypothesis
    )


def gives_a_value_in_passing(statement: Parsed) -> bool:
    """As "usually c = 1" is. A sentence with no words declares."""
    clause = statement.clause
    is_worded = statement.is_inline and any(word.isalpha() for word in clause.sentence)
    is_mentioned = clause.stance is Stance.MENTIONED and not clause.trailing
    is_a_value = statement.relations[0].text == "=" and is_fixed(statement.sides[1])
    return is_worded and is_mentioned and is_a_value


def is_new(head: Symbol | Call | None, meanings: Meanings) -> bool:
    """Whether a left side has no formula yet."""
    if isinstance(head, Call):
        found = overload(meanings, head)
        return found is None or len(found.parameters) != len(head.arguments)
    return head is not None and not isinstance(meanings.meaning(head), Definition)


def is_imposed(statement: Parsed) -> bool:
    """Whether the words just before it make a hypothesis of it."""
    clause = statement.clause
    if statement.entry.passage.kind == "comment" or (
        len(statement.sides) > 2 and not statement.is_inline
    ):
        return False
    if isinstance(left := statement.sides[0], Index) and isinstance(left.children[0], Product):
        return False  # it works out an entry of a product
    if clause.follows(Cue.CONSTRAINING):
        looks_ahead = clause.looks_ahead and not _is_concluded(clause)
        return looks_ahead or not clause.before[-1].startswith(_MEETING)
    if not statement.is_inline:
        return clause.follows(Cue.SUPPOSING, Cue.CONDITIONAL) and "case" not in clause.before[-3:]
    if clause.follows(Cue.SUPPOSING, Cue.CONDITIONAL):
        return True
    return clause.stance in (Stance.SUPPOSED, Stance.CONDITIONAL) and _is_joined(statement, clause)


def is_only_supposed(statement: Parsed, meanings: Meanings) -> bool:
    """Of one that looked like a definition, and is none, as "suppose A_{ij} = A_{ji}" does."""
    return len(statement.sides) == 2 and is_imposed(statement) and is_free(statement, meanings)


def _is_joined(statement: Parsed, clause: Clause) -> bool:
    """In "if $a = 0$, $ab = 0$" the second is the conclusion, but not in "if $a = 0$, $b = 1$"."""
    last = clause.lead[-1] if clause.lead else ""
    if last in ("and", "or", "且", "或", "with"):
        return "," not in clause.lead[:-2] or set(clause.lead[1:]) <= {",", "$", "and", "that"}
    return (
        last == "," and isinstance(statement.sides[0], Symbol) and is_constant(statement.sides[1])
    )


def _is_supposed(statement: Parsed, meanings: Meanings, in_use: bool) -> bool:
    left, right = statement.sides[:2]
    clause, name = statement.clause, as_name(left)
    worked_out = isinstance(left, Derivative) and any(
        isinstance(meanings.meaning(symbol), Definition) for symbol in free_values(left.body)
    )
    if worked_out and not is_constant(right):
        return False
    if is_imposed(statement):
        if is_constant(right) or clause.unsure or not statement.head:
            return True
        if _is_a_known_power(left, meanings):
            return True
        base = left.base if isinstance(left, Power) else left
        known = any(meanings.meaning(s) for s in (name, base) if isinstance(s, Symbol))
        if clause.stance is Stance.CONDITIONAL or clause.follows(Cue.CONSTRAINING):
            return known or in_use
        return False
    if not statement.is_inline or len(statement.sides) > 2 or isinstance(left, Call):
        return False
    if (not name or _is_a_known_power(left, meanings)) and _comes_with_its_names(clause):
        return is_free(statement, meanings)
    setting = clause.follows(Cue.RANGING, Cue.CHOOSING, Cue.EXPLAINING) or clause.before[-1:] in (
        ["and"],
        ["or"],
    )
    if name:
        found = meanings.meaning(name)
        evaluates = clause.follows(Cue.RANGING) and (isinstance(found, Variable) or in_use)
        free = (not isinstance(found, Definition) and not clause.follows(Cue.EXPLAINING)) or in_use
        return evaluates or (setting and free and is_constant(right))
    imposes = clause.follows(Cue.RANGING, Cue.CHOOSING, Cue.EXPLAINING) or (
        setting and clause.looks_ahead
    )
    return imposes and is_fixed(right) and is_free(statement, meanings)


def _comes_with_its_names(clause: Clause) -> bool:
    """As in "let A and B be matrices with"."""
    is_introduced = clause.stance is Stance.INTRODUCED and clause.looks_ahead
    return is_introduced and list(clause.before[-1:]) == ["with"]


def _is_a_known_power(side: Node, meanings: Meanings) -> bool:
    """The x^2 of a variable x, which is no name that a formula could define."""
    if not isinstance(side, Power) or meanings.squared_name(side):
        return False
    return isinstance(side.base, Symbol) and isinstance(meanings.meaning(side.base), Variable)


def may_be_a_condition(statement: Parsed, meanings: Meanings) -> bool:
    """Whether a claim reads more like `Ax = b` than like an identity."""
    if (
        statement.signs[0] not in ("=", *BOUNDS)
        or len(statement.sides) != 2
        or any(n for side in statement.sides for n in side.find(Derivative))
    ):
        return False
    clause, (left, right) = (
        statement.clause,
        (variables_in(side, meanings) for side in statement.sides),
    )
    if (left - right and right - left) or clause.follows(Cue.POSING) or clause.says(Cue.SEEKING):
        return True
    if not is_free(statement, meanings):
        return False
    fixed = any(map(is_fixed, statement.sides))
    imposed = clause.follows(Cue.CONSTRAINING) or (
        statement.is_inline and clause.follows(Cue.EXPLAINING, Cue.RANGING)
    )
    first = statement.sides[0]
    summed = (
        meanings.meaning(first.body)
        if isinstance(first, Over) and isinstance(first.body, Symbol)
        else None
    )
    normalises = isinstance(first, Over) and isinstance(first.body, Symbol)
    normalises &= not (isinstance(summed, Variable) and Trait.SUMS_TO_ONE in summed.space.traits)
    return imposed or (fixed and (statement.is_inline or normalises or clause.says(Cue.EQUATION)))


def is_fixed(side: Node) -> bool:
    return is_constant(side) or name_of(side) in ("I", r"\mathbf{I}")


def is_free(statement: Parsed, meanings: Meanings) -> bool:
    """Whether it relates free variables, with no definition or derivative to make it true."""
    derived = any(
        isinstance(n, Derivative | Integral) for side in statement.sides for n in side.walk()
    )
    symbols = [symbol for side in statement.sides for symbol in free_values(side)]
    return (
        bool(symbols)
        and not derived
        and not any(isinstance(meanings.meaning(s), Definition) for s in symbols)
    )


def _sets_a_value(statement: Parsed, meanings: Meanings, counting: Counting) -> bool:
    """`i = j`, `N = 3`, or `x = 0` for a declared x."""
    left, right = statement.sides[:2]
    name, at = as_name(left), statement.start
    if name is None:
        return False
    found = meanings.meaning(name)

    def is_index(node: Node) -> bool:
        usual = is_plain(node) and is_a(node.name, Custom.INDEX) and not meanings.values(node)
        return usual or counting.is_index(node, at)

    counts = is_index(name) or size_name(name) in meanings.sizes
    whole = all(isinstance(part, Number | Symbol | Add | Negate | Upper) for part in right.walk())
    if counts and whole and not isinstance(found, Definition):
        return True
    if not isinstance(found, Variable) or statement.entry.passage.kind == "comment":
        return False
    return len(statement.sides) == 2 and (is_constant(right) or is_index(right))


def _lists_its_entries(left: Node, right: Node, meanings: Meanings) -> bool:
    """x = (x_1, \\dots, x_n), where the x_i have no formula apart from x."""
    table = right.base if isinstance(right, Transpose) else right
    if not isinstance(left, Symbol) or not isinstance(table, Row | Column):
        return False
    entries = [symbol for symbol in table.find(Symbol) if symbol.indices]
    plain = all(isinstance(n, Row | Column | Run | Symbol | Number | Upper) for n in table.walk())
    own = all(
        entry.name == left.name or (bold(entry.name) == left.name and not meanings.values(entry))
        for entry in entries
    )
    return bool(entries) and plain and own


def _is_update(left: Node, right: Node, meanings: Meanings) -> bool:
    """w = w - a g, and v = b v + g"""
    if not isinstance(left, Symbol) or not isinstance(right, Add):
        return False
    first, *others = right.terms
    if isinstance(next(iter(meanings.values(left)), None), Definition):
        return first == left and len(others) == 1
    later = any(left in term.walk() for term in others)
    scaled = isinstance(first, Product) and first.factors[-1] == left and not later
    cancels = any(Negate(term) in right.terms for term in right.terms)
    return (first == left or scaled) and not cancels
