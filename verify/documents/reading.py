"""Sort the statements of a note into declarations, definitions, conditions and claims."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace

from verify.documents import roles
from verify.documents.entries import Contents, Entry, Marker
from verify.documents.glossary import Glossary
from verify.documents.heads import Vocabularies, defines, head_of, word_on_the_left
from verify.notation.meaning.declarations import Declaration, as_name, declarations
from verify.notation.meaning.meanings import Definition, Meanings
from verify.notation.problems import Unreadable, limit
from verify.notation.syntax.lexicon import COMPARISONS, bold, word
from verify.notation.syntax.parser import parse, parse_condition
from verify.notation.syntax.printing import latex
from verify.notation.syntax.spelling import join_words
from verify.notation.syntax.statements import Statement
from verify.notation.syntax.tokens import Token
from verify.notation.syntax.tree import NONE, Node, free_symbols, free_values
from verify.notation.syntax.vocabulary import Vocabulary

_NO_EQUALITY = {
    r"\approx": "an approximation",
    r"\propto": "a proportionality",
    r"\ne": "an inequality",
}
_NO_EQUALITY |= dict.fromkeys(COMPARISONS, "an inequality")


@dataclass(eq=False)
class Parsed:
    """A statement with its sides as trees."""

    entry: Entry
    head: Node | None
    vocabulary: Vocabulary
    sides: list[Node | Unreadable] = field(default_factory=list)
    claims: list[int] = field(
        default_factory=list
    )  # each links the side of that number to the next
    hints: list[str] = field(default_factory=list)  # about its first link

    @property
    def relations(self) -> list[Token]:
        return self.entry.statement.relations

    @property
    def start(self) -> int:
        return self.entry.statement.tokens[0].start

    @property
    def nodes(self) -> list[Node]:
        return [side if isinstance(side, Node) else NONE for side in self.sides]


class Reading:
    """`inferred` are declarations that the note does not make itself."""

    def __init__(self, contents: Contents, inferred: list[Declaration] | None = None) -> None:
        self.contents, self.glossary = contents, Glossary(contents.resets, contents.layouts)
        self.markers = list(contents.markers)
        self.problems = list(contents.problems)
        self.skipped = list(contents.skipped)
        self.conditions: list[list[Token]] = []  # that the prose mentions
        self.statements: list[Parsed] = []
        self.origins: dict[Definition, Parsed] = {}
        self._declared = [(-1, declaration) for declaration in inferred or ()]
        self._claimed: dict[str, int] = {}  # where a claim first used each name
        self._statements_in = Counter(entry.passage for entry in contents.entries)
        entries = [entry for entry in contents.entries if not self._declares(entry)]
        self._parse([entry for entry in entries if self._has_links(entry)])
        for at, declaration in self._declared:
            self.glossary.declare(declaration, at, inferred=at <= contents.inferred_until)
        for statement in self.statements:
            self._sort(statement)

    def meanings(self, statement: Parsed) -> Meanings:
        return self.glossary.meanings(statement.start, statement.vocabulary)

    def marked(self, kind: str, at: int) -> list[Marker]:
        return [marker for marker in self.markers if marker.kind == kind and marker.covers(at)]

    def tree(self, tokens: list[Token], vocabulary: Vocabulary, at: int) -> Node:
        return parse(join_words(tokens, self._words, self._letters), vocabulary, at)

    def assumed(self, statement: Parsed, at: int) -> list[Node]:
        written = [marker.condition for marker in self.marked("assume", at)]
        return [parse_condition(tokens, statement.vocabulary, at) for tokens in written]

    def _declares(self, entry: Entry) -> bool:
        statement, at = entry.statement, entry.statement.tokens[0].start
        for condition in statement.conditions:
            found = self._declarations(condition, entry) or []
            known = {d.symbol.text for _, d in self._declared}
            if found and all(
                d.space.shape is not None or d.symbol.text not in known for d in found
            ):
                self._declared += [(entry.passage.start, declaration) for declaration in found]
            else:
                self.markers.append(Marker("assume", at, condition, (at, statement.tokens[-1].end)))
        found_here = None if statement.no_claim else self._declarations(statement.tokens, entry)
        if (
            found_here
            and found_here[0].space.kind in ("simplex", "symmetric")
            and found_here[0].space.shape is None
        ):
            # Said of a defined name, the same words are a claim.
            name = found_here[0].symbol.text
            defined = (
                e.statement
                for e in self.contents.entries
                if e is not entry and defines(e.statement)
            )
            if any(other.tokens[0].text in (name, bold(name)) for other in defined):
                return False
        if found_here and entry.passage.kind != "comment" and self._restricts(found_here, at):
            later = (p for p in self.contents.passages if p.kind == "display" and p.start > at)
            if entry.passage.kind == "inline" and (display := next(later, None)):
                self.conditions.append(statement.tokens)
                if (
                    found_here[0].space.kind == "real"
                    and (entry.supposed or entry.setting)
                    and display.start - at < 200
                ):
                    self.markers.append(Marker("assume", at, statement.tokens, display.outer))
            return True
        self._declared += [(at, declaration) for declaration in found_here or ()]
        return found_here is not None

    def _restricts(self, found: list[Declaration], at: int) -> bool:
        """Whether a bound comes so long after its name's declaration that it is only a case."""
        if not found or found[0].space.shape is not None or found[0].space.kind != "real":
            return False
        earlier = [start for start, d in self._declared if d.symbol.text == found[0].symbol.text]
        return bool(earlier) and any(
            p.kind == "display" and earlier[0] < p.start <= at for p in self.contents.passages
        )

    def _declarations(self, tokens: list[Token], entry: Entry) -> list[Declaration] | None:
        try:
            return declarations(tokens, in_prose=entry.passage.kind != "display")
        except Unreadable as problem:
            if entry.passage.kind == "comment":
                self.problems.append(problem)
            else:
                self.skipped.append((problem.at, f"no declaration: {problem.message}"))
            return []

    def _has_links(self, entry: Entry) -> bool:
        statement, at = entry.statement, entry.statement.tokens[0].start
        relations = {token.text for token in statement.relations}
        if entry.passage.kind == "inline" and not relations & {"=", ":="}:
            self.conditions += [statement.tokens] if relations & COMPARISONS else []
        elif statement.problem and not relations and not self.marked("skip", at):
            if any(token.text == "=" for token in statement.tokens):
                self.problems.append(statement.problem)
        elif entry.passage.kind == "comment" and not relations & {"=", ":="}:
            self.problems.append(Unreadable(roles.NOT_A_DIRECTIVE, at))
        elif statement.no_claim and not relations:
            self.skipped.append((at, statement.no_claim))
        elif not relations and self._is_only_an_expression(entry):
            self.skipped.append((at, "a display with no `=` in it"))
        else:
            return bool(relations)
        return False

    def _is_only_an_expression(self, entry: Entry) -> bool:
        """Worth listing, since its `=` may be a macro that the note never defines."""
        return entry.passage.kind == "display" and self._statements_in[entry.passage] == 1

    def _parse(self, entries: list[Entry]) -> None:
        self._letters = {d.symbol.text for _, d in self._declared if not d.space.is_index}
        found = (word_on_the_left(entry.statement, self._letters) for entry in entries)
        self._words = {name for name in found if name}
        names: list[tuple[int, Node]] = [
            (at, Node("call", "(", (d.symbol,)) if d.space.kind == "function" else d.symbol)
            for at, d in self._declared
        ]
        values = {node.text for _, node in names if node.kind == "symbol"}
        heads: list[Node | None] = []
        for entry in entries:
            joined = Statement(join_words(entry.statement.tokens, self._words, self._letters))
            skipped = entry.statement.no_claim or self.marked(
                "skip", entry.statement.relations[0].start
            )
            heads.append(None if skipped else head_of(joined, values))
            if head := heads[-1]:
                names.append((head.start if head.kind == "call" else -1, head))
        self.glossary.survey([], self._declared, set())
        vocabularies = Vocabularies(names, self.glossary.sizes)
        for entry, head in zip(entries, heads, strict=True):
            self.statements.append(
                Parsed(entry, head, vocabularies.at(entry.statement.tokens[-1].start))
            )
            self._parse_sides(self.statements[-1])
        trees = [node for statement in self.statements for node in statement.nodes]
        variables = {d.symbol.text for _, d in self._declared if not d.symbol.children}
        defined = {
            s.head.text
            for s in self.statements
            if s.head and s.head.is_plain_symbol and not roles.is_constant(s.nodes[1])
        }
        self.glossary.survey(
            trees, self._declared, variables | defined | set(map(word, self._words))
        )

    def _parse_sides(self, parsed: Parsed) -> None:
        statement, vocabulary = parsed.entry.statement, parsed.vocabulary
        if parsed.head and parsed.head.kind == "call":
            own = {p.text for p in parsed.head.children[1:] if p.is_plain_symbol}
            vocabulary = vocabulary.without_functions(own)
        starts = [statement.relations[0].start, *(token.start for token in statement.relations)]
        for tokens, at in zip(statement.sides, starts, strict=True):
            problem = statement.problem
            spoilt = (
                problem
                and tokens
                and (
                    tokens[-1] is statement.tokens[-1]
                    or tokens[0].start <= problem.at <= tokens[-1].start
                )
            )
            try:
                parsed.sides.append(
                    problem if problem and spoilt else self.tree(tokens, vocabulary, at)
                )
            except Unreadable as error:
                parsed.sides.append(error)
            except RecursionError:
                parsed.sides.append(Unreadable("this formula nests too deeply", at))

    def _sort(self, statement: Parsed) -> None:
        meanings = self.meanings(statement)
        for position, relation in enumerate(statement.relations):
            reason = statement.entry.statement.no_claim or _NO_EQUALITY.get(relation.text)
            if statement.entry.statement.follows and not self._follows_definition(statement):
                reason = "an implication"
            if self.marked("skip", relation.start):
                reason = "marked `skip`"
            if not reason and relation.text in ("=", ":="):
                reason = self._sort_link(statement, position, meanings)
            if reason:
                self.skipped.append((relation.start, reason))
        for position in statement.claims:
            for name in meanings.reach(
                Node("all", "", tuple(statement.nodes[position : position + 2]))
            ):
                self._claimed.setdefault(name, statement.entry.passage.end)

    def _follows_definition(self, statement: Parsed) -> bool:
        """What follows from a definition is an identity. What follows from a claim may not be."""
        at = self.statements.index(statement)
        return at > 0 and self.statements[at - 1] in self.origins.values()

    def _sort_link(self, statement: Parsed, position: int, meanings: Meanings) -> str | None:
        """Why the link is skipped, if it is."""
        left, right = statement.nodes[position : position + 2]
        replaces = statement.relations[position].text == ":="
        if reason := roles.reason_to_skip(
            statement.entry, left, right, position, meanings, self.glossary
        ):
            if reason.startswith("a condition") and len(statement.sides) == 2:
                self.conditions.append(statement.entry.statement.tokens)
            return reason
        head, body = statement.head, statement.sides[1]
        if position:
            # A chain may end by naming its value: ... =: L
            head, body = (
                (right if right.kind == "call" else as_name(right)) if replaces else None,
                left,
            )
        if head:
            at = (
                statement.start if replaces else min(statement.entry.passage.start, statement.start)
            )
            definition = self._definition(head, body, at, replaces, meanings)
            claimed = self._claimed.get(definition.name, at) < at
            objection = roles.objection(definition, meanings, self.glossary, claimed)
            if objection is None:
                self.glossary.define(definition)
                self.origins[definition] = statement
                limit("definitions", len(self.origins), statement.start)
                return None
            if objection == roles.RECURRENCE:
                return objection
            statement.hints += [objection] if objection else []
        statement.claims.append(position)
        return None

    def _definition(
        self, head: Node, body: Node | Unreadable, at: int, replaces: bool, meanings: Meanings
    ) -> Definition:
        tree = body if isinstance(body, Node) else NONE
        symbol, call = (head[0], head) if head.kind == "call" else (head, NONE)
        made = Definition(
            symbol, self.glossary.pattern(head, tree, meanings), at, tree, call, replaces
        )
        plain = tuple(symbol.with_children() for symbol in free_values(tree))
        reached = {s.text for s in plain} if call.text[:1] == "[" else meanings.reach(tree)
        literals = tuple(
            parameter
            for parameter in made.parameters
            if (call.text[0] == "[" or latex(parameter)[0].isupper())
            and not any(s.text in reached or meanings.values(s) for s in free_symbols(parameter))
        )
        return replace(made, literals=literals, problem=None if isinstance(body, Node) else body)
