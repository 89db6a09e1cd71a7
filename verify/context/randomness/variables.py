"""Which symbols of a section are random, and which of them come in families."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial

from verify.context.chance.facts import Stated
from verify.context.chance.notation import as_moment, is_entropy, is_information, lag_of, stem_of
from verify.context.chance.usage import Usage, spelling_of
from verify.context.counting import Counting
from verify.context.declarations import is_counter
from verify.context.mentions import Mention
from verify.context.parsed import Parsed
from verify.context.sizes import Range, Size, size_of
from verify.conventions.letters import LETTERS, Custom, core_of, looks_like
from verify.problems import Unreadable
from verify.syntax.tree import ZERO, Add, Call, Node, Over, Relation, Symbol
from verify.syntax.trees import (
    ends_in,
    free_values,
    is_relation,
    members,
    name_of,
    random_arguments,
    shifted,
    subscripts_of,
    unwrapped,
)

Bodies = Mapping[str, Node]  # of the names that some statement defines


def variables_under(node: Node, body_of: Callable[[Node], Node | None]) -> list[Node]:
    """The symbols with no formula in a tree, through definitions. \\hat f(x) counts as one."""
    found: dict[Node, None] = {}
    waiting, seen = [node], set[Node]()
    while waiting:
        tree = waiting.pop(0)
        calls = {id(call.function): call for call in tree.find(Call)}
        for symbol in free_values(tree):
            call = calls.get(id(symbol))
            if (body := body_of(call or symbol)) is not None:
                waiting += [] if body in seen else [body]
                seen.add(body)
            elif not call:
                found[symbol] = None
            elif symbol.name.startswith(r"\hat"):
                found[call] = None
            if call:  # the D of f_D(x)
                found |= dict.fromkeys(
                    i for i in subscripts_of(symbol) if core_of(name_of(i)) in "DS" and name_of(i)
                )
    return list(found)


def random_symbols(
    statements: Sequence[Parsed], stated: Sequence[Stated], usage: Usage, fixed: Collection[str]
) -> tuple[frozenset[str], frozenset[str]]:
    """All of them, and those that are so only by their letters. `fixed` are called constants."""
    bodies = {
        spelling_of(s.defined): s.sides[1]
        for s in reversed(statements)
        if s.defined and s.signs[0] == "=" and not as_moment(s.sides[0])
        if not usage.is_law(s.sides[0]) and not _has_moment(s.sides[1], alone=True)
    }
    constants = {spelling_of(s.defined) for s in statements if s.defined} - bodies.keys()

    def under(node: Node) -> set[str]:
        found = variables_under(
            node, lambda n: bodies.get(spelling_of(n.function if isinstance(n, Call) else n))
        )
        return {spelling_of(n) for n in found if not usage.counts(n)} - constants - set(fixed)

    moments = [m for tree in usage.trees for n in tree.walk() if (m := as_moment(n))]
    bare = [m for m in moments if all(isinstance(law, Symbol) for law in m.laws)]
    known = {spelling_of(v) for fact in stated for v in fact.variables}
    for moment in bare:
        given = (g.operands[0] if isinstance(g, Relation) else g for g in moment.given)
        named = (*given, *(law for law in moment.laws if name_of(law) not in usage.names))
        known |= {spelling_of(n) for n in named if _may_be_random(spelling_of(n))}
    has_entropies = cache(partial(_has_entropies, usage))
    for node in (node for tree in usage.trees for node in tree.walk()):
        if usage.is_law(node):
            tests = (a.operands[0] for a in node.arguments if isinstance(a, Relation))
            known |= {name for test in tests for name in under(test) if name[0].isupper()}
        elif (is_entropy(node) or is_information(node)) and has_entropies():
            known |= {spelling_of(a) for a in node.arguments if name_of(a).isupper()} - usage.names
    parts = [under(part) for moment in bare for part in members(moment.body)]
    outside = {
        name
        for s in statements
        for side in (s.sides[2:] if s.defined and spelling_of(s.defined) in bodies else s.sides)
        if any(map(_has_moment, s.sides))
        for name in under(side.rewritten(lambda n: ZERO if as_moment(n) else None))
    }
    for names in parts:
        if len(names) == 1 and all(_is_usual(name) or name not in outside for name in names):
            known |= names
    guessed = {name for names in parts for name in names - outside if _is_usual(name)}
    for moment in bare:
        if under(moment.body).isdisjoint(known | guessed):
            calls = (call for call in moment.body.walk() if usage.is_law(call))
            known |= {spelling_of(a) for call in calls for a in random_arguments(call)}
    return frozenset(known | guessed), frozenset(guessed - known)


def _has_entropies(usage: Usage) -> bool:
    """By its words, or by an H(X | Y) or an I(X; Y), which nothing else is written like."""
    calls = (n for tree in usage.trees for n in tree.walk() if is_entropy(n) or is_information(n))
    return usage.says("entrop|information|熵") or any(
        set(call.separators) & set("|;") and all(name_of(a).isupper() for a in call.arguments)
        for call in calls
    )


def _has_moment(node: Node, alone: bool = False) -> bool:
    """With `alone`: and no capital outside one, so that the whole is a constant."""
    rest = node.rewritten(lambda n: ZERO if (m := as_moment(n)) and not m.given else None)
    if alone:
        return rest != node and not any(_is_usual(s.name) for s in free_values(rest))
    return any(map(as_moment, node.walk()))


def _is_usual(name: str) -> bool:
    return looks_like(name.partition("_")[0], Custom.RANDOM) or name.startswith(r"\hat")


def _may_be_random(name: str) -> bool:
    return _is_usual(name) or not looks_like(name, Custom.PARAMETER)


def families_in(
    usage: Usage, counting: Counting, mentions: Sequence[Mention], at: int
) -> dict[str, Range]:
    """The range of each family that is random as a whole, wide enough for all its subscripts."""
    symbols = [s for tree in usage.trees for s in tree.find(Symbol) if len(s.indices) == 1]
    indexed = {stem_of(s) for s in symbols if _varies(unwrapped(s.indices[0]), usage)}
    stems = {stem_of(Symbol(name)) for name in usage.random} & indexed - usage.vectors.keys()
    for call in usage.calls:
        names = [a.operands[0] if isinstance(a, Relation) else a for a in call.arguments]
        own = [n for n in names if stem_of(n) in indexed and not usage.is_class(n)]
        twice = len({stem_of(n) for n in own if subscripts_of(n)}) < sum(
            bool(subscripts_of(n)) for n in own
        )
        if twice or any(_is_whole(name, symbols, usage) for name in own):
            stems |= set(map(stem_of, own))
    for call in usage.calls:  # the a_t beside an s_t
        names = [a.operands[0] if isinstance(a, Relation) else a for a in call.arguments]
        if any(stem_of(n) in stems for n in names):
            stems |= {stem_of(n) for n in names if subscripts_of(n)} & indexed
    ends: dict[str, list[Size]] = defaultdict(list)
    for tree in usage.trees:
        for symbol, size in _subscripts_reached(tree, {}):
            ends[stem_of(symbol)].append(size)
    found = {}
    for stem in sorted(stems):
        letters = (lag[0] for s in symbols if stem_of(s) == stem and (lag := lag_of(s)))
        letter = next((name for name in letters if usage.counts(Symbol(name))), "t")
        listed = (
            m.symbol
            for m in mentions
            if m.symbol and stem_of(m.symbol) == stem and counting.is_seen(m.at, at)
        )
        counters = [
            i.name
            for s in listed
            for i in subscripts_of(s)
            if isinstance(i, Symbol) and is_counter(i)
        ]
        usual = counting.range_of(counters[-1] if counters else letter, at, at)
        lengths = {
            *counting.sizes(at),
            *(n for n in LETTERS[Custom.SIZE] if not usage.counts(Symbol(n))),
        }
        sized = [e for e in ends[stem] if e.parts and set(e.names) <= lengths]
        first = min([e.constant for e in ends[stem] if not e.parts and e.constant >= 0] + [1])
        alike = [e for e in sized if e.parts == sized[0].parts]
        found[stem] = Range(Size(first), max(alike, key=lambda e: e.constant, default=usual.last))
    return found


def _varies(index: Node, usage: Usage) -> bool:
    return bool(ends_in(index)) or isinstance(index, Add) or usage.counts(index)


def _is_whole(name: Node, symbols: Sequence[Symbol], usage: Usage) -> bool:
    """x_{1:T}; or X beside x_i; or an x whose density is equated to a product over the x_i."""
    if indices := subscripts_of(name):
        return bool(ends_in(indices[0]))
    own = {s.name for s in symbols if stem_of(s) == stem_of(name)}
    if name_of(name) not in own:
        return name_of(name) not in usage.random and (
            name_of(name).isupper() or "mathbf" in name_of(name)
        )
    products = (n for tree in usage.trees for n in tree.find(Over) if n.operator == "prod")
    calls = (call for n in products for call in n.body.walk() if usage.is_law(call))
    return any(name_of(call.arguments[0]) == name_of(name) for call in calls)


def _subscripts_reached(node: Node, spans: Mapping[str, Range]) -> Iterator[tuple[Symbol, Size]]:
    """The least and the greatest value of each subscript, where sums show them."""
    if isinstance(node, Over) and node.upper and node.limits and is_relation(node.limits[0], "="):
        letter, first = node.limits[0].operands
        with suppress(Unreadable):
            spans = {**spans, name_of(letter): Range(size_of(first), size_of(node.upper))}
    if isinstance(node, Symbol) and len(node.indices) == 1:
        index = unwrapped(node.indices[0])
        # The x_{1:t-1} of t = 1 is empty, and asks for no x_0.
        for is_last, end in enumerate(ends_in(index) or (index, index)):
            if step := shifted(end):
                own = Size.named(step[0]) if step[0] else Size()
                span = spans.get(step[0], Range(own, own))
                yield node, (span.last if is_last else span.first) + step[1]
    for child in node.children:
        yield from _subscripts_reached(child, spans)
