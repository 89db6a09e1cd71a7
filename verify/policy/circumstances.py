"""Alternatives in the facts: what may still be in force, and what we cannot follow."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import combinations

from verify.context.chance.notation import as_moment, is_entropy, stem_of
from verify.context.facts import (
    END,
    Bearing,
    Condition,
    Definition,
    Fact,
    Open,
    Origin,
    Property,
    UnreadCondition,
    Variable,
)
from verify.context.meanings import tied_by
from verify.context.parsed import Parsed
from verify.context.spaces import Space
from verify.conventions.letters import Custom, looks_like
from verify.conventions.phrases import Trait
from verify.errors import InvalidClaim
from verify.policy.account import cited, in_words, predicates
from verify.policy.alternative import Alternative
from verify.policy.memory import holds
from verify.policy.narrowings import narrowed, suits
from verify.policy.note import Note, PlacedLink
from verify.policy.semblance import is_random
from verify.problems import Unreadable
from verify.source.files import Source
from verify.syntax.lexicon import BOUNDS, without_bold
from verify.syntax.printing import latex
from verify.syntax.tree import Call, Derivative, Over, Relation, Sign, Symbol, Transpose
from verify.syntax.trees import free_names, is_relation, is_unparsed, is_zero, name_of, whole_number
from verify.terms.links import Chain, Link
from verify.terms.operations import Named, Slope
from verify.worlds.inputs import unmet
from verify.worlds.limits import asymptotics_of

_PARITY = re.compile(r"\b(even|odd|periodic)\b")  # it makes an identity of what looks like a slip
_MOST_PAIRS = 12
_LASTING = {
    Trait.SYMMETRIC: "sym+etric|对称",
    Trait.DEFINITE: "definite|正定",
    Trait.ORTHOGONAL: "orthogonal|正交",
    Trait.IDEMPOTENT: "idempoten|projection|幂等|投影",
    Trait.DIAGONAL: "diagonal|对角",
}
_SKIP = "put <!-- verify: skip --> above it"


def possible_facts(note: Note, placed: PlacedLink) -> Iterator[Alternative]:
    link, source = placed.link, note.source
    names = link.chain.meanings.reach(*link.nodes)

    def under(*facts: Fact) -> Link:
        return link.under(note.meanings(placed, facts))

    possible = list(note.reading.context.possible(placed.parsed.start, names))
    for fact in possible:
        if isinstance(fact, Definition) and (fact.left, fact.body) == link.nodes:
            continue  # that the same was claimed before is no excuse
        said = (
            in_words(fact)
            if isinstance(fact, Property)
            else f"{latex(fact.left)} is {latex(fact.body)}"
        )
        advice = (
            f"it holds if {said}, as in {cited(fact, source)}. If that is meant here too, say so."
        )
        yield Alternative(advice, partial(under, fact))
    if len(properties := [fact for fact in possible if isinstance(fact, Property)]) > 1:
        said = " and ".join(map(in_words, properties))
        advice = f"it holds if {said}. If that is meant here too, say so."
        yield Alternative(advice, partial(under, *properties))
    for condition in placed.doubted:
        advice = f"it holds where {cited(condition, source)}. If that is meant here too, say so."
        yield Alternative(advice, partial(link.assuming, condition))
    yield from _loose_traits(note, placed)


def under_its_last_formula(note: Note, placed: PlacedLink) -> Iterator[tuple[Definition, Link]]:
    """The link, if the formula that its section last gave for a function were still in force."""
    link, context = placed.link, note.reading.context
    possible = context.possible(placed.parsed.start, link.chain.meanings.reach(*link.nodes))
    start = context.outline.start(placed.at)
    near = (f for f in possible if isinstance(f, Definition) and f.head and f.at > start)
    for fact in {f.name: f for f in sorted(near, key=lambda f: f.at)}.values():
        with suppress(Unreadable):
            if (fact.left, fact.body) != link.nodes:
                yield fact, link.under(note.meanings(placed, [fact]))


def _loose_traits(note: Note, placed: PlacedLink) -> Iterator[Alternative]:
    """Each way to give variables the traits that the words name with no clear subject."""
    link, facts = placed.link, note.reading.context.in_force(UnreadCondition, placed.at)
    loose = {fact.space: fact for fact in facts if fact.bearing is Bearing.TRAITS}
    pairs = [(v, space) for space in loose for v in link.variables if suits(link, v, space)]
    alike = [[pair for pair in pairs if pair[1] == space] for space in loose]
    choices = [*([pair] for pair in pairs), *(own for own in alike if len(own) > 1)]
    choices += [[a, b] for a, b in combinations(pairs, 2) if a[1] != b[1]][:_MOST_PAIRS]
    for chosen in choices:
        spaces: dict[Variable, Space] = {}
        for variable, space in chosen:
            spaces[variable] = spaces.get(variable, Space()).narrowed(space)
        said = " and ".join(f"{v.label} {' and '.join(predicates(s))}" for v, s in spaces.items())
        words = cited(loose[chosen[0][1]], note.source)
        advice = f"it holds if {said}. If {words} means that, name the symbol."
        yield Alternative(advice, partial(narrowed, link, spaces))


def traits_said_elsewhere(note: Note, placed: PlacedLink) -> Iterator[Alternative]:
    """A long text leans on what it says of a matrix pages away, perhaps under another letter."""
    link, words = placed.link, note.reading.contents.document.prose.lower()
    for trait, word in _LASTING.items() if note.is_hard_to_follow else ():
        space = Space.of(trait).completed()
        suited = [v for v in link.variables if suits(link, v, space)]
        if not (suited and re.search(word, words)):
            continue
        for chosen in [*([v] for v in suited), *([suited] if len(suited) > 1 else [])]:
            said = " and ".join(f"{v.label} {predicates(space)[0]}" for v in chosen)
            advice = f"it holds if {said}. If that is meant here, say so."
            yield Alternative(advice, partial(narrowed, link, dict.fromkeys(chosen, space)))


def moving_names(note: Note, placed: PlacedLink) -> Iterator[Alternative]:
    """A free y is no constant under d/dx, where a formula nearby has dy/dx."""
    link = placed.link
    by = {d.variables for d in link.nodes[0].find(Derivative) if d.sign is Sign.TOTAL}
    held = {t.variable.symbol for t in link.inputs if t.variable and t in link.sides[0]}
    earlier = note.recent(placed) if by else []
    for slope in (d for parsed in earlier for side in parsed.sides for d in side.find(Derivative)):
        if slope.variables in by and slope.body in held - set(slope.variables):
            yield Alternative(f"the sides differ, but {latex(slope)} may not be zero.")


def unmet_traits(note: Note, placed: PlacedLink) -> Iterator[Alternative]:
    link = placed.link
    for term in link.inputs:
        if term.variable and (left := unmet(term, link.graph.sizes)) != Space():
            said = (f for f in term.variable.facts if isinstance(f, Property))
            yield from [_not_imposed(f, note.source) for f in said if _gave(f.space, left)][:1]


def unsure_premises(note: Note, placed: PlacedLink) -> Iterator[Alternative]:
    """What may keep a step from following from the equations that were taken to be solved."""
    link = placed.link
    yield from unmet_traits(note, placed)
    yield from _loose_traits(note, placed)
    said = (fact for variable in link.variables for fact in variable.facts)
    cases = [f for f in said if isinstance(f, Property) and f.scope.sure.stop < END]
    for equation in placed.statement.equations:
        for case in (c for c in cases if equation.span[1] <= c.span[0] < placed.parsed.start):
            yield _unread(f"{cited(case, note.source)} may open a case with another equation.")
        members = {s.name for side in equation.sides for s in side.find(Symbol) if s.indices}
        whole = (v for v in link.variables if v.rank and Open.RANK in v.open and v.name in members)
        for name in (v.name for v in whole if any(Symbol(v.name) in s.walk() for s in link.nodes)):
            if not any(any(side.find(Transpose)) for side in link.nodes):
                yield _unread(f"{name} is read as an array of its entries, and may be their total.")


def _not_imposed(fact: Fact, source: Source) -> Alternative:
    words = cited(fact, source)
    return _unread(
        f"it may rest on {words}, which cannot be imposed. Define the symbol by a formula that "
        "meets it.",
        is_remote=not _PARITY.search(words),
    )


def unread_conditions(note: Note, placed: PlacedLink) -> Iterator[Alternative]:
    link, source = placed.link, note.source
    failed = link.chain.imposed.failed[::-1]
    failed += [c for c in placed.doubted if _cannot_be_imposed(link, c) and not _is_true(note, c)]
    yield from (_not_imposed(fact, source) for fact in failed if _may_bind(fact, link))
    yield from _constants_taken_for_names(link, source)
    yield from unmet_traits(note, placed)
    for unread in note.reading.context.in_force(UnreadCondition, placed.at):
        own = unread.bearing is Bearing.STATIONARY and placed.at < unread.span[1]
        if doubt := _bearing(unread, link, "" if own else cited(unread, source)):
            yield _unread(doubt, is_remote=unread.bearing in (Bearing.NAMES, Bearing.EQUATIONS))


def _constants_taken_for_names(link: Link, source: Source) -> Iterator[Alternative]:
    """AB = O says something of A and B, though it reads as a formula for O."""
    meanings = link.chain.meanings
    for condition in (c for c in link.chain.conditions if is_relation(c.relation, "=")):
        left, right = condition.relation.children
        is_new = isinstance(right, Symbol) and not right.indices and not _is_described(right, link)
        is_about = free_names(left) <= meanings.reach(*link.nodes)
        if is_new and is_about and looks_like(name_of(right), Custom.FIXED):
            words = cited(condition, source)
            yield _unread(f"{latex(right)} in {words} may be zero, the identity or a root of -1.")


def _is_described(symbol: Symbol, link: Link) -> bool:
    found = link.chain.meanings.declared(symbol)
    return bool(found and Open.VALUE not in found.open)


def _unread(doubt: str, is_remote: bool = False) -> Alternative:
    return Alternative(f"the sides differ, but {doubt}", is_remote=is_remote)


def _may_bind(condition: Condition, link: Link) -> bool:
    """An equation with a symbol that the link lacks can be met by that symbol alone."""
    meanings = link.chain.meanings
    if condition.origin is Origin.WRITTEN or not is_relation(condition.relation, "="):
        return True
    first = condition.relation.children[0]
    if isinstance(first, Symbol) and first.indices:  # a value for b_1 says nothing of a number b
        namesakes = [v for v in link.variables if v.name == first.name]
        if namesakes and not any(v.rank or v.pattern for v in namesakes):
            return False
    used = {stem_of(Symbol(name)) for name in meanings.reach(*link.nodes)}
    own = {stem_of(Symbol(name)) for name in tied_by(condition.relation, meanings)}
    parts = list(condition.relation.walk())
    derived = any(isinstance(n, Derivative) or (as_moment(n) and is_random(link)) for n in parts)
    return own <= used or (derived and len(own - used) <= 1 < len(own))


def _is_true(note: Note, condition: Condition) -> bool:
    """Whether it was a claim after all, which holds with no condition."""
    statements = (s for s, _ in note.statements.values() if s.at == condition.span[0])
    with suppress(Unreadable, InvalidClaim):
        for statement in statements:
            meanings = (
                note.guesser.meanings(statement) if note.options.infer else statement.meanings
            )
            signs = condition.relation.signs if isinstance(condition.relation, Relation) else ()
            link = Chain(meanings, statement.sides, statement.conditions, None, signs).link(0)
            return link.same_shape and holds(link, note.options.seed)
    return False


def _cannot_be_imposed(link: Link, condition: Condition) -> bool:
    try:
        return condition in link.assuming(condition).chain.imposed.failed
    except Unreadable:
        return False


def _gave(said: Space, left: Space) -> bool:
    return bool(said.traits & left.traits) or (
        not left.traits and said.limits != Space(traits=said.limits.traits)
    )


def _bearing(fact: UnreadCondition, link: Link, words: str) -> str | None:
    match fact.bearing:
        case Bearing.PAIRS if is_random(link):
            pass
        case Bearing.SIZE if asymptotics_of(link):
            pass
        case Bearing.NAMES | Bearing.PAIRS | Bearing.SIZE:
            names = {without_bold(name) for name in link.chain.meanings.reach(*link.nodes)}
            free = {without_bold(v.name) for v in link.variables}
            free |= set(link.sizes) if fact.bearing is Bearing.PAIRS else set()
            own = set(map(without_bold, fact.names))
            if len(own & names) >= min(len(own), 2) and without_bold(fact.subject) in free:
                return f"it may rest on {words}, which cannot be imposed. Write it as a definition."
        case Bearing.EQUATIONS if any(d.at in range(*fact.span) for d in link.definitions):
            pass  # the words gave the solution, and the link uses it
        case Bearing.EQUATIONS | Bearing.STATIONARY if _may_be_an_equation(link):
            after = f"after {words} " if words else ""
            return f"{after}this may be an equation to solve, and no identity. If so, {_SKIP}."
        case Bearing.DERIVATIVES if _passes_through_a_name(link, fact.names):
            return (
                f"after {words} this derivative may hold fixed a name that is defined from its "
                f"variable."
            )
        case Bearing.NEW_MEANING:
            return (
                'its left side was defined before. If this is a new meaning, write := or say "let".'
            )
        case Bearing.OWN_CONDITION:
            return f'this may be a condition, and no identity. If so, say "suppose", or {_SKIP}.'
        case Bearing.SOLUTION:
            return (
                f"its left side has been a free variable, so this may be an equation to solve. If "
                f"so, {_SKIP}."
            )
    return None


def _may_be_an_equation(link: Link) -> bool:
    """Working out a derivative is none, and nor is a step that only rearranges."""
    left, right = link.nodes
    if link.sign != "=":
        return False
    if is_zero(left) or is_zero(right):
        return True
    same = all(all(term in side for side in link.sides) for term in link.inputs)
    return not isinstance(left, Derivative) and not (link.position and same)


def _passes_through_a_name(link: Link, names: Collection[str]) -> bool:
    """One of these, or any if there are none."""
    return any(
        isinstance(part.op, Named)
        and part.op.definition
        and (not names or part.op.definition.name.partition("^")[0] in names)
        and slope.args[1] in part
        and part not in (slope.args[0].root, slope.args[1])
        for slope in link.terms
        if isinstance(slope.op, Slope)
        for part in slope.args[0].walk()
    )


def later_formulas(note: Note, placed: PlacedLink) -> Iterator[Alternative]:
    """One that was taken for a claim, or for an equation to solve, may have replaced the first."""
    link = placed.link
    earlier = [s for s in note.reading.statements if s.defined and s.start < placed.parsed.start]
    for old in link.definitions:
        for last in [s for s in earlier if s.sides[0] == old.left and old.at < s.start][-1:]:
            # Any other may be a special case, or an equation that the name meets.
            may_renew = old.head and note.is_hard_to_follow
            if not (may_renew or last.entry.statement.implies):
                continue
            meanings = link.chain.meanings.changed([replace(old, body=last.sides[1])], [old])
            words = cited(last.entry.span, note.source)
            advice = f'it holds if {words} defines {old.label} anew. If so, say "let".'
            yield Alternative(advice, partial(link.under, meanings))
            if may_renew and not _restates(link, last, note.options.seed):
                yield _unread(f"{words} may define {old.label} anew.")


def _restates(link: Link, formula: Parsed, seed: int) -> bool:
    with suppress(Unreadable, InvalidClaim):
        return holds(link.with_sides(*formula.sides[:2]), seed)
    return False


def unread_redefinitions(note: Note, placed: PlacedLink) -> Iterator[Alternative]:
    """A new formula that cannot be read leaves the old one in force, though it is not meant."""
    for parsed in (claims.statement for claims in note.reading.claims):
        if parsed.defined and parsed.start < placed.parsed.start and is_unparsed(parsed.sides[1]):
            for old in placed.link.definitions:
                if old.name == parsed.defined.name and old.at < parsed.start:
                    line = note.source.place(parsed.start).line
                    yield _unread(f"line {line}, which is not read, may define {old.label} anew.")
    calls = {call for side in placed.written for call in side.find(Call) if is_entropy(call)}
    for parsed in note.reading.statements:  # authors differ on the sign and the base
        if parsed.sides[0] in calls and is_unparsed(parsed.sides[1]):
            line = note.source.place(parsed.start).line
            yield _unread(f"line {line}, which is not read, may define {latex(parsed.sides[0])}.")


def larger_sizes(link: Link) -> Iterator[Alternative]:
    """Nobody bounds a sum from 2 to n - 1 with n = 1 in mind."""
    if link.sign not in BOUNDS:
        return
    sums = (node for side in link.nodes for node in side.find(Over))
    firsts = (n.children[-1] for over in sums for n in over.limits if is_relation(n, "="))
    least = max((whole_number(first) or 0 for first in firsts), default=0)
    if least > 1:
        meanings = link.chain.meanings
        sizes = {name: max(low, least) for name, low in meanings.sizes.items()}
        advice = f"it holds if each size is at least {least}. If that is meant, say so."
        yield Alternative(advice, partial(link.under, replace(meanings, sizes=sizes)))
