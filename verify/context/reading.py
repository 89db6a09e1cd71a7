"""Read a note into its context, and the claims that are made in it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from verify.context.adjoints import adjoint_speller
from verify.context.callables import as_they_are_used
from verify.context.clauses import Clause, Clauses
from verify.context.constants import with_constants
from verify.context.context import Context
from verify.context.counting import Counting
from verify.context.crosses import with_cross_products
from verify.context.definitions import as_pattern
from verify.context.dots import with_dots_as_derivatives
from verify.context.entries import Contents, Entry, Mark, contents_of
from verify.context.excerpts import excerpt
from verify.context.facts import END, Condition, Definition, Fact, Origin, Scope, Span
from verify.context.hypotheses import unread_hypotheses
from verify.context.identities import with_identities
from verify.context.inner_definitions import with_inner_definitions
from verify.context.jacobians import with_jacobians
from verify.context.layouts import axes_in, layout_in
from verify.context.ledger import unaccounted
from verify.context.lengths import with_lengths
from verify.context.losses import define_losses
from verify.context.meanings import Meanings
from verify.context.means import with_bare_means
from verify.context.mentions import Mention, Mentions
from verify.context.operations import with_defined_operations
from verify.context.outline import Outline
from verify.context.parsed import Parsed, Parsing
from verify.context.partials import with_partials
from verify.context.primes import with_primes_as_transposes, with_rules_for_functions
from verify.context.randomness.names import law_names
from verify.context.randomness.reading import Chances, with_points
from verify.context.scopes import Scopes
from verify.context.sentences import sentences_of
from verify.context.sizes import size_name
from verify.context.sorting import Claims, Sorter
from verify.context.spaces import Space
from verify.context.stating import Stating
from verify.context.strides import with_strides
from verify.context.subscripts import with_subscripts_as_derivatives
from verify.context.summation import with_counters_first, with_implied_sums
from verify.context.ties import tying_conditions
from verify.context.tuples import with_angles_as_tuples
from verify.context.variations import join_variations, with_differentials
from verify.context.whole_parts import spell_out_parts
from verify.context.widths import give_layers_one_width
from verify.context.worded import defined_in_words, takes_an_argument, unread_steps
from verify.conventions.letters import Custom, is_a
from verify.conventions.phrases import FORMULAS, LOGISTIC, Trait
from verify.problems import Unreadable, contained
from verify.source.passages import Document
from verify.syntax.parser import parse_condition
from verify.syntax.reasons import Skip, Skipped
from verify.syntax.tokens import Token
from verify.syntax.tree import Call, Node, Symbol, Unparsed
from verify.syntax.trees import free_names, free_values, name_of, unwrapped
from verify.syntax.vocabulary import Pattern

_NOT_A_DIRECTIVE = (
    "this line of a `verify` comment is no declaration, definition or marker. The markers are "
    "skip, wrong, reset, assume and layout"
)


@dataclass(frozen=True)
class Reading:
    contents: Contents
    context: Context
    statements: Sequence[Parsed]
    claims: Sequence[Claims]
    origins: Mapping[Definition, Parsed]
    skipped: Sequence[Skipped]
    problems: Sequence[Unreadable]

    def meanings(self, statement: Parsed, also: Collection[Fact] = ()) -> Meanings:
        return self.context.meanings(statement.start, statement.vocabulary, also)


def read(document: Document, infer: bool) -> Reading:
    contents = contents_of(document)
    give_layers_one_width(contents)
    join_variations(contents)
    spell_out_parts(contents)
    return _Reader(contents, infer).reading()


def read_excerpt(whole: Reading, span: Span) -> Reading:
    return _Reader(excerpt(whole.contents, span), infer=True).reading()


class _Reader:
    def __init__(self, contents: Contents, infer: bool) -> None:
        self._infer, self._contents, document = infer, contents, contents.document
        self._sentences = sentences_of(document)
        self._outline = Outline(document, self._sentences)
        equations = {
            passage.outer[0]
            for passage, tokens in self._contents.formulas.items()
            if any(token.text == "=" for token in tokens)
            and not any(t.text == r"\dots" for t in tokens[:8])
        }
        disjunctions = {
            passage.outer[0]
            for passage, tokens in self._contents.formulas.items()
            if passage.kind == "inline" and any(token.text == r"\text{or}" for token in tokens)
        }
        self._clauses = Clauses(self._sentences, self._outline, equations, disjunctions)
        self._skipped, self._problems = list(self._contents.skipped), list(self._contents.problems)

    def reading(self) -> Reading:
        contents, outline = self._contents, self._outline
        found = Mentions(contents, self._sentences, outline, self._clauses)
        entries = self._with_relations([e for e in contents.entries if e not in found.declaring])
        if self._infer:
            entries = with_inner_definitions(entries, found.found, outline)
            entries = with_rules_for_functions(entries, contents.document.prose)
        mentions = as_they_are_used(found.found, entries, outline)
        entries = with_primes_as_transposes(with_dots_as_derivatives(entries, mentions))
        entries = list(map(with_bare_means, with_subscripts_as_derivatives(entries)))
        described = (m.symbol.name for m in mentions if m.symbol and m.space != Space())
        entries = with_identities(entries, contents.document.prose, described)
        spell_out = adjoint_speller(entries, self._sentences)
        entries = [entry.respelled(spell_out) for entry in entries]
        if any("d" in size.names for m in mentions for size in m.space.shape or ()):
            entries = with_differentials(entries, self._sentences)
        laws = law_names(contents.formulas, self._sentences, outline, mentions)
        mentions = [m for m in mentions if not _is_of_a_law(m, laws.get(outline.section(m.at), ()))]
        parsing = Parsing(outline, self._clauses, mentions, laws, self._infer)
        unheaded = [
            e for e in entries if contents.marked(Mark.SKIP, e.statement.relations[0].start)
        ]
        statements = list(map(with_strides, parsing.statements(entries, unheaded)))
        statements = with_defined_operations(statements, outline)
        statements = with_angles_as_tuples(statements, outline)
        statements = with_cross_products(statements, self._sentences, outline)
        statements = list(map(with_lengths, statements))
        statements = [with_points(s, laws.get(outline.section(s.start), ())) for s in statements]
        statements = with_jacobians(list(map(with_counters_first, statements)), self._sentences)
        statements = with_constants(statements, self._sentences, contents.formulas)
        statements = with_implied_sums(with_partials(statements, outline), self._sentences)
        mentions = sorted(
            [*self._guessed(parsing.guessed_functions), *mentions], key=lambda m: m.at
        )
        mentions = [self._as_logistic(mention) for mention in mentions]
        trees = [side for statement in statements for side in statement.sides]
        heads = [(s.head, s.sides[1]) for s in statements if isinstance(s.head, Symbol)]
        counting = Counting(outline, mentions, trees, heads)
        values = {symbol.name for tree in trees for symbol in free_values(tree)}
        values |= {m.symbol.name for m in mentions if m.symbol and not m.symbol.indices}

        def pattern(symbol: Symbol, space: Space) -> Pattern:
            """The subscript of a function may also be one of its parameters."""
            takes = [
                counting.ever_counts(index, symbol.start)
                or (space.is_function and name_of(index) in values)
                for index in map(unwrapped, symbol.indices)
            ]
            return as_pattern(symbol, takes)

        mentions = [_unattached(mention, counting) for mention in mentions]
        declared = Scopes(outline, pattern, self._infer).facts(
            [m for m in mentions if not m.formula]
        )
        layouts = [*filter(None, [layout_in(self._sentences, statements)]), *contents.layouts]
        facts = [*declared, *layouts, *unread_steps(self._sentences, outline, contents.formulas)]
        facts += tying_conditions(self._sentences, contents.formulas, outline, self._clauses)
        facts += unread_hypotheses(self._sentences, contents.formulas, outline, self._clauses)
        usual, axes = self._usual_arguments(trees), axes_in(self._sentences)
        chances = Chances(contents, self._sentences, outline, self._clauses, laws)
        facts += chances.read(statements, parsing.vocabularies, counting, mentions)
        statements = list(map(chances.with_first_copies, statements))
        context = Context(outline, counting, usual, axes, facts, chances.usage)
        for entry, tokens in found.conditions:
            context.add(self._condition(parsing, tokens, range(entry.start, entry.span[1] + 1)))
        for marker in (marker for marker in contents.markers if marker.kind is Mark.ASSUME):
            context.add(self._condition(parsing, marker.condition, marker.covers))
        sorter = Sorter(contents, context, Stating(context, chances.scope_at), self._infer)
        worded = [m for m in mentions if m.formula and not self._is_written_out(m, statements)]
        parts: list[Mention | Parsed] = [*worded, *statements]
        for part in sorted(
            parts, key=lambda p: p.clause.start if isinstance(p, Mention) else p.start
        ):
            with contained(part.at if isinstance(part, Mention) else part.start, self._problems):
                if isinstance(part, Parsed):
                    sorter.sort(part)
                elif definition := defined_in_words(
                    part, outline, parsing.vocabularies.at(part.at)
                ):
                    context.add(definition)
        with contained(0, self._problems):
            define_losses(context, sorter.claims, self._sentences, contents.formulas)
        for claims in sorter.claims:
            with contained(claims.statement.start, self._problems):
                sorter.doubt_equations(claims)
        taken = sorter.taken | {r.start for e in found.declaring for r in e.statement.relations}
        beside = {id(tokens) for _, tokens in found.conditions}
        declaring = (
            c for e in contents.entries for c in e.statement.conditions if id(c) not in beside
        )
        taken |= {token.start for tokens in declaring for token in tokens}
        for left in unaccounted(contents, taken):
            if isinstance(left, Skipped):
                self._skipped.append(left)
            else:
                self._problems.append(left)
        skipped = [*self._skipped, *found.skipped, *sorter.skipped]
        return Reading(
            contents,
            context,
            statements,
            sorter.claims,
            sorter.origins,
            skipped,
            [*self._problems, *found.problems],
        )

    def _with_relations(self, entries: Sequence[Entry]) -> list[Entry]:
        """The statements that have sides. The others are accounted for here."""
        statements_in = Counter(entry.passage for entry in self._contents.entries)
        kept = []
        for entry in entries:
            statement, kind = entry.statement, entry.passage.kind
            signs = {token.text for token in statement.relations}
            if (
                kind == "comment"
                and not signs & {"=", ":="}
                and not (statement.problem and not signs)
            ):
                self._problems.append(Unreadable(_NOT_A_DIRECTIVE, entry.start))
            elif signs:
                kept.append(entry)
            elif kind == "inline" or statement.problem:
                continue
            elif statement.no_claim:
                self._skipped.append(Skipped(entry.start, statement.no_claim))
            elif kind == "display" and statements_in[entry.passage] == 1:
                # Worth listing, since its `=` may be a macro that the note never defines.
                self._skipped.append(Skipped(entry.start, Skip.NO_RELATION))
        return kept

    def _guessed(self, functions: Sequence[tuple[int, Symbol]]) -> Iterator[Mention]:
        for at, symbol in functions:
            space = Space.of(Trait.FUNCTION)
            yield Mention(symbol, space, (at, at), Origin.GUESSED, Clause(at, at), free=False)

    def _as_logistic(self, mention: Mention) -> Mention:
        """In a note that speaks of the sigmoid, a σ that is called and never defined is that."""
        symbol = mention.symbol
        if not (symbol and mention.origin is Origin.GUESSED and is_a(symbol.name, Custom.LOGISTIC)):
            return mention
        earlier = (s for s in self._sentences if s.start < self._outline.end(mention.at))
        if not symbol.indices and any(word in LOGISTIC for s in earlier for word in s.texts):
            return replace(mention, formula=FORMULAS[(LOGISTIC[0],)])
        return mention

    def _is_written_out(self, mention: Mention, statements: Sequence[Parsed]) -> bool:
        """A formula in the same section says it better than the name of one."""
        section = self._outline.section(mention.at)
        return any(
            s.defined == mention.symbol
            and isinstance(s.head, Call) == takes_an_argument(mention)
            and self._outline.section(s.start) == section
            and all(
                isinstance(a, Symbol) and a.name in free_names(s.sides[1])
                for a in (s.head.arguments if isinstance(s.head, Call) else ())
            )
            and mention.symbol not in set(s.sides[1].walk())
            for s in statements
        )

    def _usual_arguments(self, trees: Sequence[Node]) -> dict[int, dict[str, Sequence[Node]]]:
        found: dict[int, dict[str, Sequence[Node]]] = defaultdict(dict)
        for call in (call for tree in trees for call in tree.find(Call)):
            longest = found[self._outline.section(call.start)]
            if len(call.arguments) > len(longest.get(call.function.name, ())):
                longest[call.function.name] = call.arguments
        carried: dict[str, Sequence[Node]] = {}
        for section in range(self._outline.section(END) + 1):
            own = {n: a for n, a in found[section].items() if len(a) >= len(carried.get(n, ()))}
            found[section] = carried = carried | own
        return found

    def _condition(self, parsing: Parsing, tokens: Sequence[Token], covers: range) -> Condition:
        span = (tokens[0].start, tokens[-1].end) if tokens else (covers.start, covers.start)
        problems: list[Unreadable] = []
        relation: Node | None = None
        with contained(span[0], problems):
            relation = parse_condition(tokens, parsing.vocabularies.at(covers.start), span[0])
        relation = relation or Unparsed(problems[0])
        return Condition(span=span, origin=Origin.WRITTEN, scope=Scope(covers), relation=relation)


def _is_of_a_law(mention: Mention, laws: Collection[str]) -> bool:
    """Words about a law declare no variable. But p may be a probability, beside P(X = 1)."""
    if not mention.symbol or mention.symbol.name not in laws or mention.formula:
        return False
    if mention.space.shape and mention.space.is_narrow and not mention.space.is_function:
        return False  # a law over classes, given as a vector
    return (
        mention.space.is_function
        or mention.origin is not Origin.WRITTEN
        or not mention.space.is_narrow
    )


def _unattached(mention: Mention, counting: Counting) -> Mention:
    """A size cannot be symmetric or sum to one, so such words were meant of another symbol."""
    is_size = mention.symbol and size_name(mention.symbol) in counting.sizes(mention.at)
    of_arrays = mention.space.limits.traits - {Trait.WHOLE, Trait.NONZERO, Trait.UNKNOWN}
    misplaced = is_size and of_arrays and mention.space.rank is None
    return replace(mention, symbol=None) if misplaced else mention
