"""What the formulas of a section show of its laws: their variables and their parameters."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import combinations, groupby, permutations
from typing import NamedTuple, TypeGuard

from verify.context.chance.notation import (
    CAPITALS,
    SURE_EVENT,
    as_moment,
    complement_of,
    is_compound_event,
    is_divergence,
    is_entropy,
    lag_of,
    named_law,
    stem_of,
)
from verify.context.sizes import Range
from verify.conventions.laws import Law
from verify.conventions.letters import Custom, core_of, is_a, looks_like
from verify.syntax.lexicon import is_letter, without_bold, word_of
from verify.syntax.printing import latex
from verify.syntax.tree import (
    TWO,
    Add,
    AllOf,
    AnyOf,
    Apply,
    Call,
    Expectation,
    Indicator,
    Node,
    Number,
    Over,
    Power,
    Product,
    Relation,
    Symbol,
)
from verify.syntax.trees import (
    bound_by,
    ends_in,
    free_values,
    is_relation,
    name_of,
    random_arguments,
    shifted,
    subscripts_of,
    unwrapped,
)

ANY_MEMBER = Symbol(r"\iota")
ANY_LAW = Symbol(r"\operatorname{Pr}")
DEFAULT = "p"  # the law that an expectation with no subscript means


class Argument(NamedTuple):
    """One argument of a law: the X and the k of `X = k`, and the part that it plays."""

    name: Node
    value: Node
    role: str


@dataclass(frozen=True)
class Asked:
    """A call of a law. Tests are the arguments that are events."""

    law: str
    targets: tuple[Argument, ...]
    givens: tuple[Argument, ...]
    parameters: Mapping[str, Node]
    tests: tuple[Node, ...] = ()
    given_tests: tuple[Node, ...] = ()

    @property
    def members(self) -> tuple[Argument, ...]:
        return self.targets + self.givens

    @property
    def signature(self) -> tuple[frozenset[str], ...]:
        return tuple(frozenset(m.role for m in own) for own in (self.targets, self.givens))


@dataclass(frozen=True, eq=False)
class Usage:
    names: frozenset[str] = frozenset()  # of the laws
    trees: Sequence[Node] = ()
    words: str = ""
    random: frozenset[str] = frozenset()  # as `spelling_of` gives them
    guessed: frozenset[str] = frozenset()  # those of them that only their letters make random
    families: Mapping[str, Range] = field(default_factory=dict)  # by stem
    vectors: Mapping[str, Node] = field(default_factory=dict)  # random as a whole, by stem
    counts: Callable[[Node], bool] = lambda _: False  # whether a subscript is an index

    def is_law(self, node: Node) -> TypeGuard[Call]:
        return isinstance(node, Call) and self.is_name(node.function.name) and bool(node.arguments)

    def is_name(self, name: str) -> bool:
        if name.startswith("f'"):  # a derivative, where p' is a second law
            return False
        return (
            name in (*self.names, ANY_LAW.name) or name.rstrip("'").partition("^")[0] in self.names
        )

    def says(self, pattern: str) -> bool:
        return _found_in(self.words, pattern)

    @cached_property
    def calls(self) -> list[Call]:
        found = (n for tree in self.trees for n in tree.walk() if self.is_law(n))
        return list(dict.fromkeys(found))

    @cached_property
    def has_chance(self) -> bool:
        nodes = (node for tree in self.trees for node in tree.walk())
        return bool(self.names or self.random) or any(
            as_moment(n) or is_divergence(n) for n in nodes
        )

    @cached_property
    def bare_laws(self) -> frozenset[Node]:
        """The laws that stand with no arguments, as in E_q and KL(q \\| p)."""
        found: list[Node] = []
        for node in (node for tree in self.trees for node in tree.walk()):
            if isinstance(node, Expectation):
                found += [
                    law.operands[-1] if isinstance(law, Relation) else law for law in node.laws
                ]
            elif is_divergence(node) or is_entropy(node):
                found += [part for law in node.arguments for part in law.walk()]
        called = {call.function.name for call in self.calls}
        return frozenset(n for n in found if name_of(n) in called or not self.is_vector(name_of(n)))

    def has_law(self, law: Law) -> bool:
        return any(
            (named := named_law(call)) and named.law is law
            for tree in self.trees
            for call in tree.find(Call)
        )

    @cached_property
    def steps(self) -> dict[str, Range]:
        """The letters that count the members of the random families, with the range they share."""
        found: dict[str, Range] = {}
        for symbol in (s for tree in self.trees for s in tree.find(Symbol)):
            span, own = self.families.get(stem_of(symbol)), subscripts_of(symbol)
            if span and len(own) == 1 and symbol.name in self.family_names:
                for letter, _ in filter(None, map(shifted, ends_in(own[0]) or own)):
                    if letter and letter not in span.last.names and letter.islower():
                        old = found.setdefault(letter, span)
                        first = max(old.first, span.first, key=lambda size: size.constant)
                        found[letter] = Range(
                            first, min(old.last, span.last, key=lambda size: size.constant)
                        )
        return found

    def is_vector(self, name: str) -> bool:
        symbols = (s for tree in self.trees for s in tree.find(Symbol) if s.name == name)
        return any(self.counts(i) for symbol in symbols for i in subscripts_of(symbol))

    @cached_property
    def in_bits(self) -> bool:
        logs = (n for tree in self.trees for n in tree.find(Apply) if n.function == "logbase")
        return any(log.arguments[1] == TWO for log in logs)

    @cached_property
    def events(self) -> frozenset[str]:
        """Beside one event that is joined or negated, the capitals in a probability are events."""
        arguments = [
            a for call in self.calls if call.function.name in CAPITALS for a in call.arguments
        ]
        if not any(map(is_compound_event, arguments)) and not self.says(r"\bevents?\b"):
            return frozenset()
        names = map(name_of, _events_in(arguments))
        sums = (over for tree in self.trees for over in tree.find(Over) if over.operator == "sum")
        summed = {name_of(s).rstrip("'") for over in sums for s in bound_by(over)}
        capitals = (n for n in names if (n.isupper() or n == "+") and n.rstrip("'") not in summed)
        return frozenset(capitals) - self.random

    def is_class(self, node: Node) -> bool:
        """Whether it is one of a partition, as B_i and C_k are."""
        if not isinstance(node, Symbol) or len(node.indices) != 1 or node.name in self.random:
            return False
        parts = self.says("partition|exhaustive|mutually exclusive|class|hypothes|划分")
        counted = self.counts(node.indices[0]) and not self.says("independent events")
        is_event = looks_like(node.name, Custom.EVENT)
        return (is_event and (parts or counted)) or node.name in self._averaged_over

    @cached_property
    def _averaged_over(self) -> frozenset[str]:
        """The M of \\sum_k p(x | M_k) p(M_k), or of such a sum with its terms written out."""
        found = set()
        for node in (node for tree in self.trees for node in tree.walk()):
            if isinstance(node, Over) and node.operator == "sum":
                cases = self._cases_in(node.body)
                found |= {name_of(a) for a in cases if set(subscripts_of(a)) & set(bound_by(node))}
            elif isinstance(node, Add):
                cases = {a for term in node.terms for a in self._cases_in(term)}
                counts = Counter(name_of(a) for a in cases if subscripts_of(a))
                found |= {name for name, count in counts.items() if count > 1}
        return frozenset(name for name in found if core_of(name).isupper())

    def _cases_in(self, term: Node) -> set[Node]:
        """The M of p(x | M) p(M)."""
        laws = [call for call in term.find(Call) if self.is_law(call)]
        given = {a for call in laws for a in call.arguments[len(random_arguments(call)) :]}
        return given & {call.arguments[0] for call in laws if len(call.arguments) == 1}

    @cached_property
    def split(self) -> frozenset[str]:
        """The stems whose subscripts tell variables apart, as in p(x_1, x_2)."""
        groups = [[m.name for m in self._members(call)] for call in self.calls]
        # Events have no values, so A_1 and A_2 are two of them wherever they stand.
        named = _events_in(a for call in self.calls for a in call.arguments)
        groups.append([s for s in named if name_of(s) in self.events and not self.is_class(s)])
        bodies = filter(None, (as_moment(node) for tree in self.trees for node in tree.walk()))
        groups += ([s for s in free_values(m.body) if self._has_a_label(s)] for m in bodies)
        found = {stem_of(a) for names in groups for a, b in permutations(names, 2) if _differ(a, b)}
        labelled = (name.partition("_")[0] for name in self.random if "_" in name)
        return frozenset(found | {stem_of(Symbol(name)) for name in labelled} - self.vectors.keys())

    def _has_a_label(self, symbol: Symbol) -> bool:
        return spelling_of(symbol) in self.random and not any(map(self.counts, symbol.indices))

    @cached_property
    def _written(self) -> dict[Call, tuple[str, list[Argument], int, dict[str, Node]]]:
        return {call: self._parts(call) for call in self.calls}

    def _members(self, call: Call) -> list[Argument]:
        """Each argument, with its stem for a role."""
        below = [i for i in call.function.indices if name_of(i)[:1].isupper()]
        if len(below) == 1 and (spelled := word_of(name_of(below[0]))) and "mid" in spelled:
            below = [Symbol(letter) for letter in spelled.replace("mid", "") if letter.isupper()]
        found = []
        for at, argument in enumerate(call.arguments):
            name, value = argument, argument
            if is_relation(argument, "=") and isinstance(argument.operands[0], Symbol):
                name, value = argument.operands
            elif self.is_class(argument) and isinstance(argument, Symbol):
                name, value = replace(argument, indices=()), unwrapped(argument.indices[0])
            elif at < len(below) and is_letter(name_of(below[at])):
                name = below[at]
            elif not isinstance(argument, Symbol) and not self.is_test(argument):
                name = _variable_in(argument)
            found.append(Argument(name, value, stem_of(name)))
        return found

    def is_test(self, node: Node) -> bool:
        if is_relation(node, "=") and isinstance(node.operands[0], Symbol):
            return (
                spelling_of(node.operands[1]) in self.random and name_of(node.operands[1]).isupper()
            )
        if isinstance(node, Relation | AllOf | AnyOf | Indicator) or is_compound_event(node):
            return True
        if node == SURE_EVENT and self.events:
            return True
        letters = node.factors if isinstance(node, Product) else (node,)
        return all(name_of(s) in self.events and not self.is_class(s) for s in letters)

    def _parts(self, call: Call) -> tuple[str, list[Argument], int, dict[str, Node]]:
        """Its name with any labels, its members, how many are targets, and its subscripts."""
        head, members = call.function, self._members(call)
        name = DEFAULT if head.name in CAPITALS or head.name == "f" else without_bold(head.name)
        parameters: dict[str, Node] = {}
        for index in map(unwrapped, head.indices):
            stems = {m.role for m in members}
            if stem_of(index) in stems or "mid" in word_of(name_of(index)):
                continue
            if (
                self.counts(index)
                or not isinstance(index, Symbol | Number)
                or looks_like(name_of(index), Custom.PARAMETER)
            ):
                parameters[_parameter_stem(index)] = index
            else:
                name += f"_{{{latex(index)}}}"
        return name, members, len(random_arguments(call)), parameters

    @cached_property
    def _targets(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for name, members, count, _ in self._written.values():
            found[name] |= {m.role for m in members[:count]}
        return found

    def _as_written(self, call: Call) -> Asked:
        law, members, count, parameters = self._written.get(call) or self._parts(call)
        parameters, kept = dict(parameters), list[list[Argument]]([[], []])
        tests: list[list[Node]] = [[], []]
        semicolon = (call.separators + ";").index(";")
        for at, (member, argument) in enumerate(zip(members, call.arguments, strict=True)):
            drawn = member.role in self._targets.get(law, ()) or at < count
            greek = looks_like(name_of(member.name), Custom.PARAMETER)
            is_random = spelling_of(member.name) in self.random and not (greek and at > semicolon)
            drawn |= law == DEFAULT and is_random
            if self.is_test(argument):
                tests[at >= count].append(argument)
            elif drawn or (law == DEFAULT and not greek and at <= semicolon):
                kept[at >= count].append(member)
            else:
                parameters[_parameter_stem(member.name)] = member.value
        targets, givens = self._with_roles(law, *kept)
        return Asked(law, targets, givens, parameters, tuple(tests[0]), tuple(tests[1]))

    def _with_roles(self, law: str, *groups: list[Argument]) -> list[tuple[Argument, ...]]:
        """In a kernel such as p(s' | s) or p(s_{t+1} | s_t), places tell the two s apart."""
        seen, found = Counter[str](), list[tuple[Argument, ...]]()
        for group in reversed(groups):
            own = []
            for member in reversed(group):
                role = self.role_of(member.name)
                if (law, role) not in self.sequences:
                    role, seen[role] = role + "'" * seen[role], seen[role] + 1
                own.append(member._replace(role=role))
            found.append(tuple(reversed(own)))
        return found[::-1]

    def role_of(self, name: Node) -> str:
        stem = self._aliases.get(stem_of(name), stem_of(name))
        if name_of(name).endswith("'") and name_of(name) in self.random:
            return stem + "'"
        if primes := self._marked.get(name_of(name)):
            return stem + "'" * primes
        if stem in self.split and stem not in self.families and subscripts_of(name):
            return f"{stem}_{{{', '.join(map(latex, subscripts_of(name)))}}}"
        return stem

    @cached_property
    def _marked(self) -> dict[str, int]:
        """Beside Y, a Y^* is another variable with the same values. Each gets its own primes."""
        capitals = sorted(n for n in self.random | self.events if re.fullmatch(r"[A-Z](\^.*)?", n))
        kin = (list(names) for _, names in groupby(capitals, key=lambda name: name[0]))
        return {name: at + 1 for names in kin for at, name in enumerate(names) if at}

    @cached_property
    def _aliases(self) -> dict[str, str]:
        """The b of \\sum_b \\pi(b | s) is only another letter for the a of \\pi(a | s)."""
        lists = [(name, [m.role for m in members]) for name, members, *_ in self._written.values()]
        found: dict[str, str] = {}
        for (name, one), (other_name, other) in combinations(lists, 2):
            changed = [(a, b) for a, b in zip(one, other, strict=False) if a != b]
            if name != other_name or len(one) != len(other) or len(changed) != 1:
                continue
            first, second = changed[0]
            if r"\dots" in changed[0] or any(is_a(stem, Custom.TRAJECTORY) for stem in changed[0]):
                continue
            met = any(first in stems and second in stems for _, stems in lists)
            capitals = {first.upper(), second.upper()} & (self.random | self.events)
            if not (met or capitals or second in found.values()):
                found.setdefault(second, found.get(first, first))
        return found

    @cached_property
    def sequences(self) -> frozenset[tuple[str, str]]:
        """Each law and stem whose members have a joint law, and not only one kernel."""
        shapes: dict[tuple[str, str], set[tuple[object, ...]]] = defaultdict(set)
        whole: set[str] = set()
        for name, members, count, _ in self._written.values():
            own = [m for m in members if m.role in self.families]
            if any(map(self.is_many, (m.name for m in own))):
                whole.add(name)
            lags = [lag_of(m.name) for m in own]
            if len({m.role for m in own}) < len(own) and (first := lags[0]):
                relative = tuple(lag and (lag[0] == first[0], lag[1] - first[1]) for lag in lags)
                shapes[name, members[0].role].add((count, *relative))
        whole |= {name for (name, _), found in shapes.items() if len(found) > 1}
        pairs = {
            (name, m.role) for name, members, *_ in self._written.values() for m in members
        } | {(DEFAULT, stem_of(Symbol(name))) for name in self.random}
        whole |= (
            {DEFAULT}
            if any(stem_of(Symbol(n)) in self.families and n.isupper() for n in self.random)
            else set()
        )
        whole |= {DEFAULT} if DEFAULT not in self._targets else set()
        return frozenset(
            (law, stem) for law, stem in pairs if law in whole and stem in self.families
        )

    def member_named(self, name: str) -> Symbol | None:
        return self._members_by_name.get(name)

    @cached_property
    def _members_by_name(self) -> dict[str, Symbol]:
        symbols = (s for tree in self.trees for s in tree.find(Symbol) if len(s.indices) == 1)
        ordered = sorted(symbols, key=lambda symbol: symbol.indices != (ANY_MEMBER,))
        return {s.name: s for s in ordered if stem_of(s) in self.families}

    @cached_property
    def family_names(self) -> frozenset[str]:
        """The spellings of the random families. An S_n beside the s_t is none."""
        names = {name_of(n) for call in self.calls for m in self._members(call) for n in m[:2]}
        return frozenset(
            n
            for n in names | self.random
            if not n.endswith("'")
            and (
                n in self._members_by_name
                or any((law, stem_of(Symbol(n))) in self.sequences for law in self._targets)
            )
        )

    def is_many(self, name: Node) -> bool:
        """Of a family: whether this is all of it or a span, and not one member."""
        indices = subscripts_of(name)
        return bool(ends_in(indices[0])) if indices else not name_of(name).endswith("'")

    @cached_property
    def all_asked(self) -> list[Asked]:
        return [self._told_apart(self._as_written(call)) for call in self.calls]

    @cached_property
    def _variants(self) -> dict[tuple[object, ...], list[frozenset[str]]]:
        found: dict[tuple[object, ...], list[frozenset[str]]] = defaultdict(list)
        for asked in map(self._as_written, self.calls):
            found[asked.law, *asked.signature].append(_greek(asked))
        return found

    def _told_apart(self, asked: Asked) -> Asked:
        """Beside p_θ(x), p(x) and p_φ(x) are other laws."""
        variants = self._variants.get((asked.law, *asked.signature), ())
        first = next((stems for stems in variants if stems), frozenset[str]())
        if first and first.isdisjoint(_greek(asked)):
            return replace(asked, law=f"{asked.law}_{{{''.join(sorted(_greek(asked)))}}}")
        return asked

    def asked(self, call: Call) -> Asked:
        if call not in self._answers:
            self._answers[call] = self._told_apart(self._as_written(call))
        return self._answers[call]

    @cached_property
    def _answers(self) -> dict[Call, Asked]:
        return {}

    @cached_property
    def _parameters(self) -> dict[tuple[str, str], dict[str, Node]]:
        return {}

    def parameters(self, law: str, role: str) -> dict[str, Node]:
        """Those that a role's factor depends on, each as the note first writes it."""
        if (law, role) in self._parameters:
            return self._parameters[law, role]
        own = [asked for asked in self.all_asked if asked.law == law]
        tied = {role}
        for _ in own:
            tied |= {m.role for a in own if tied & {m.role for m in a.members} for m in a.members}
        found = self._parameters[law, role] = {}
        for asked in own:
            if tied & {m.role for m in asked.members} or asked.tests:
                for stem, node in asked.parameters.items():
                    if stem not in found or latex(node) == stem:
                        found[stem] = node
        return found


def spelling_of(node: Node) -> str:
    """A random variable's name with its labels. A family's is its name alone."""
    indices = subscripts_of(node)
    labelled = all(isinstance(i, Number) or word_of(name_of(i)) for i in indices)
    return latex(node) if labelled or not isinstance(node, Symbol) else node.name


@lru_cache(maxsize=256)
def _found_in(words: str, pattern: str) -> bool:
    return bool(re.search(pattern, words))


def _greek(asked: Asked) -> frozenset[str]:
    return frozenset(stem for stem in asked.parameters if looks_like(stem, Custom.PARAMETER))


def _parameter_stem(node: Node) -> str:
    symbols = list(node.find(Symbol))
    greek = [symbol for symbol in symbols if looks_like(symbol.name, Custom.PARAMETER)]
    if greek:
        return core_of(greek[0].name)
    return stem_of(symbols[0]) if symbols else "number"


def _variable_in(argument: Node) -> Node:
    """The x of p(2x + b), of which the law is."""
    symbols = [s for s in free_values(argument) if looks_like(s.name, Custom.RANDOM)]
    return symbols[0] if symbols else argument


def _differ(one: Node, other: Node) -> bool:
    return stem_of(one) == stem_of(other) and subscripts_of(one) != subscripts_of(other)


def _event_names(node: Node) -> Iterator[Node]:
    if isinstance(node, Symbol):
        yield node
    elif isinstance(node, Power):
        yield from _event_names(node.base)
    elif isinstance(node, Apply | Product):
        for child in node.children:
            yield from _event_names(child)


def _events_in(arguments: Iterable[Node]) -> set[Node]:
    return {complement_of(s) or s for argument in arguments for s in _event_names(argument)}
