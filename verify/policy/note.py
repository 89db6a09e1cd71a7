"""A note, read: its links ready to check, and an account of everything else in it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from verify.context.definitions import without_circles
from verify.context.entries import Mark, Marker
from verify.context.facts import (
    Condition,
    Definition,
    Equation,
    Fact,
    Jacobians,
    Open,
    Origin,
    Variable,
)
from verify.context.meanings import Meanings
from verify.context.overloads import parameter_name
from verify.context.parsed import Parsed
from verify.context.reading import Reading
from verify.context.sorting import Claims
from verify.conventions.words import plain_words
from verify.guesses.guesser import Guesser
from verify.guesses.unknowns import Statement
from verify.guesses.wording import declaration
from verify.policy.options import Options
from verify.policy.targets import targets_at
from verify.problems import Mismatched, Undeclared, Unreadable, contained
from verify.source.files import Source
from verify.syntax.antiderivatives import differentiated
from verify.syntax.differences import Pair, without_shared_summands
from verify.syntax.lexicon import BOUNDS
from verify.syntax.tree import Derivative, Symbol, Unparsed
from verify.terms import algebra
from verify.terms.links import Chain, Link
from verify.terms.resolver import Resolver
from verify.terms.thresholds import past_thresholds

_FEW_FORMULAS = 30  # inline ones among them
_FEW_EQUATIONS = 15  # a chain counts once
_FEW_UNREAD = 1
_A_PAIR, _A_LINE = 2, 12  # statements, and words
_HALF_A_PAGE, _TWO_PAGES = 1_600, 6_000  # characters
_MOST_EQUATIONS = 4  # that are solved together
_RECENT = 6  # statements
_BY_SHAPES = (Jacobians.DENOMINATOR, Jacobians.MIXED, Jacobians.NUMERATOR)  # the first wins ties


@dataclass(frozen=True, eq=False)
class _AnyLink:
    at: int  # the offset of its =
    parsed: Parsed
    statement: Statement
    position: int
    wrong: Marker | None

    @property
    def written(self) -> Pair:
        return self.statement.sides[self.position], self.statement.sides[self.position + 1]


@dataclass(frozen=True, eq=False)
class PlacedLink(_AnyLink):
    link: Link
    doubted: Sequence[Condition] = ()  # conditions that are only possible here
    has_premises: bool = False  # equations from elsewhere were put into its sides

    @cached_property
    def guesses(self) -> list[str]:
        return guesses_in(self.link)


@dataclass(frozen=True, eq=False)
class UnreadLink(_AnyLink):
    problem: Unreadable
    broken: Chain | None  # if its shapes were all written, and do not fit


AnyLink = PlacedLink | UnreadLink


def guesses_in(link: Link) -> list[str]:
    """As the lines of a `verify` comment."""
    variables = [v for v in link.variables if v.open & Open.GUESSED]
    counts = (link.chain.meanings.declared(Symbol(index.label)) for index in link.indices)
    variables += [v for v in counts if v and Open.BOUNDS in v.open]
    definitions = [d for d in link.definitions if d.origin is Origin.GUESSED]
    return [*map(declaration, variables), *map(declaration, definitions)]


class Note:
    """Each statement is resolved whole, whichever of its links are wanted."""

    def __init__(self, reading: Reading, options: Options, whole: Note | None = None) -> None:
        """`whole` is the note of which this one is an excerpt."""
        self.reading, self.options, self._whole = reading, options, whole
        self._problems = [problem for problem in reading.problems if self.covers(problem.at)]
        self.reached: set[Definition] = set()  # by any claim, read or not
        self.statements: dict[Claims, tuple[Statement, list[Condition]]] = {}
        for claims in reading.claims:
            with contained(claims.statement.start, self._problems):
                self.statements[claims] = self._statement(claims)
        self._lay_out_by_shapes()
        self.guesser = Guesser(reading.context, [s for s, _ in self.statements.values()])
        self._resolved: dict[Claims, list[AnyLink]] = {}

    @property
    def source(self) -> Source:
        return self.reading.contents.document.source

    @cached_property
    def every_link(self) -> list[AnyLink]:
        """Those that are wanted."""
        return sorted(self.links_where(self.covers), key=lambda link: link.at)

    @cached_property
    def links(self) -> list[PlacedLink]:
        return [link for link in self.every_link if isinstance(link, PlacedLink)]

    @cached_property
    def unread(self) -> list[UnreadLink]:
        return [link for link in self.every_link if isinstance(link, UnreadLink)]

    @cached_property
    def problems(self) -> list[Unreadable]:
        return [*self._problems, *(link.problem for link in self.unread)]

    @cached_property
    def is_hard_to_follow(self) -> bool:
        """Then much of what it says of its symbols is probably lost on us."""
        reading = self.reading
        if self._whole:
            return self._whole.is_hard_to_follow
        if not self.options.infer:
            return False
        equations = sum("=" in statement.signs for statement in reading.statements)
        is_long = len(reading.contents.formulas) > _FEW_FORMULAS or self._length > _TWO_PAGES
        if is_long or equations > _FEW_EQUATIONS:
            return True
        links = self.links_where(lambda _: True)
        lost = {
            link.problem.at for link in links if isinstance(link, UnreadLink) and not link.broken
        }
        return len(lost | {problem.at for problem in reading.problems}) > _FEW_UNREAD

    @property
    def is_brief(self) -> bool:
        """Then sides that differ in a way that no small edit explains are still a mistake."""
        return (self._whole or self)._length <= _HALF_A_PAGE

    @cached_property
    def is_bare(self) -> bool:
        """A formula or two, with too few words for anything to be lost on us."""
        reading = (self._whole or self).reading
        prose = reading.contents.document.prose
        return len(reading.statements) <= _A_PAIR and len(plain_words(prose)) <= _A_LINE

    @cached_property
    def _length(self) -> int:
        """Of its prose and its formulas, without spaces."""
        document = self.reading.contents.document
        formulas = (p for p in document.passages if p.kind in ("display", "inline"))
        texts = [document.prose, *(document.maths[p.start : p.end] for p in formulas)]
        return sum(len(word) for text in texts for word in text.split())

    def declares(self, link: Link) -> bool:
        """Whether `verify` comments speak of all its variables."""
        comments = [p for p in self.reading.contents.document.passages if p.kind == "comment"]
        return bool(link.variables) and all(
            any(p.covers(fact.span[0]) for fact in variable.facts for p in comments)
            for variable in link.variables
        )

    def is_near(self, fact: Fact, at: int) -> bool:
        """Whether it is surely meant there: it is of that section, or of none in particular."""
        outline, start = self.reading.context.outline, fact.span[0]
        same = outline.section(start) == outline.section(at)
        return same or outline.is_notation(start) or fact.origin is not Origin.WRITTEN

    def recent(self, link: AnyLink) -> list[Parsed]:
        """The last few statements before its own."""
        earlier = [s for s in self.reading.statements if s.start < link.parsed.start]
        return earlier[-_RECENT:]

    def others_in_display(self, own: AnyLink) -> list[PlacedLink]:
        links = self.links_where(own.parsed.entry.passage.covers)
        return [link for link in links if isinstance(link, PlacedLink) and link.at != own.at]

    def links_where(self, wanted: Callable[[int], bool]) -> Iterator[AnyLink]:
        """By the offset of their sign."""
        for claims in self.statements:
            if any(wanted(claims.statement.relations[p].start) for p in claims.positions):
                if claims not in self._resolved:
                    self._resolved[claims] = list(self._links_of(claims))
                yield from (link for link in self._resolved[claims] if wanted(link.at))

    def covers(self, at: int) -> bool:
        lines = self.options.lines
        if not (lines or self.source.is_chapter):
            return True
        place = self.source.place(at)
        if not lines:
            first, last = self._chapter
            return first <= at <= last
        return place.path == self.source.path and lines[0] <= (place.cell or place.line) <= lines[1]

    @cached_property
    def _chapter(self) -> tuple[int, int]:
        own = [s for s in self.source.segments if s.place.path == self.source.path]
        return own[0].start, own[-1].end

    def meanings(self, placed: PlacedLink, also: Collection[Fact]) -> Meanings:
        """Those of a link, if more facts were in force."""
        known = self.reading.meanings(placed.parsed, also)
        known = without_circles(known, placed.parsed.sides)
        known = replace(known, jacobians=placed.statement.meanings.jacobians)
        return self.guesser.meanings(placed.statement, known) if self.options.infer else known

    def _statement(self, claims: Claims) -> tuple[Statement, list[Condition]]:
        parsed = claims.statement
        meanings, at = self.reading.meanings(parsed), parsed.relations[claims.positions[0]].start
        meanings = without_circles(meanings, parsed.sides)
        names = meanings.reach(*parsed.sides)
        claimed = meanings.reach(*(s for p in claims.positions for s in parsed.sides[p : p + 2]))
        self.reached |= {
            m for name in claimed for m in meanings.named(name) if isinstance(m, Definition)
        }
        found = self.reading.context.conditions(at, meanings, names)
        sure = [
            fact for fact in found if at in fact.scope.sure and fact.origin is not Origin.WRITTEN
        ]
        solved = self.reading.context.in_force(Equation, at)[-_MOST_EQUATIONS:]
        equations = [
            equation
            for equation in solved
            if not (equation.span[0] <= at < equation.span[1] or _is_outlived(equation, meanings))
        ]
        statement = Statement(
            parsed.sides,
            claims.positions,
            meanings,
            [*sure, *self._written(at)],
            parsed.start,
            equations,
        )
        return statement, [fact for fact in found if at not in fact.scope.sure]

    def _lay_out_by_shapes(self) -> None:
        """If the note does not give its layout, that under which most of its shapes fit."""
        unsaid = [s for s, _ in self.statements.values() if s.meanings.jacobians is None]
        unsaid = [s for s in unsaid if any(n for side in s.sides for n in side.find(Derivative))]
        misfits = {layout: sum(_misfits(s, layout) for s in unsaid) for layout in _BY_SHAPES}
        if (best := min(misfits, key=misfits.__getitem__)) is not _BY_SHAPES[0]:
            for claims, (statement, doubted) in self.statements.items():
                meanings = replace(
                    statement.meanings, jacobians=statement.meanings.jacobians or best
                )
                self.statements[claims] = replace(statement, meanings=meanings), doubted

    def _written(self, at: int) -> list[Condition]:
        return [
            c for c in self.reading.context.in_force(Condition, at) if c.origin is Origin.WRITTEN
        ]

    def chain(
        self, statement: Statement, meanings: Meanings, signs: Sequence[str], parsed: Parsed
    ) -> Chain:
        return Chain(
            past_thresholds(meanings, statement.sides, signs),
            statement.sides,
            statement.conditions,
            signs=signs,
            varied=parsed.varied,
            targets=targets_at(self.reading, statement.at),
        )

    def _links_of(self, claims: Claims) -> Iterator[AnyLink]:
        parsed, (statement, doubted) = claims.statement, self.statements[claims]
        in_prose = [fact for fact in statement.conditions if fact.origin is not Origin.WRITTEN]
        chains: dict[tuple[Condition, ...], Chain] = {}
        for position in statement.positions:
            at, problems = parsed.relations[position].start, list[Unreadable]()
            # A marker may cover only some lines of a chain.
            conditions = (*in_prose, *self._written(at))
            wrong = next(iter(self.reading.contents.marked(Mark.WRONG, at)), None)
            with contained(at, problems):
                if conditions not in chains:
                    infers = self.options.infer
                    meanings = self.guesser.meanings(statement) if infers else statement.meanings
                    own = replace(statement, conditions=conditions)
                    chains[conditions] = self.chain(own, meanings, parsed.signs, parsed)
                link = _link_or_its_rest(chains[conditions], position)
            if not problems:
                yield PlacedLink(at, parsed, statement, position, wrong, link, doubted)
                continue
            chain = chains.get(conditions) if isinstance(problems[0], Mismatched) else None
            broken = chain if chain and _is_written(chain) else None
            yield UnreadLink(at, parsed, statement, position, wrong, problems[0], broken)

    def fault_in(self, definition: Definition) -> Unreadable | None:
        """Why a definition that no claim uses cannot be formed, if it cannot."""
        resolver = Resolver(
            self.reading.meanings(self.reading.origins[definition]),
            [definition.body, definition.symbol],
        )
        parameters = [name for p in definition.parameters if (name := parameter_name(p))]
        own = {name.name for name in (*parameters, *definition.slots)}
        problems: list[Unreadable] = []
        with contained(definition.symbol.start, problems):
            resolver.side(definition.body, {})
        return next(
            (p for p in problems if not (isinstance(p, Undeclared) and p.name in own)), None
        )

    def lacking(self) -> list[str]:
        """Declarations for what is guessed, or with guessing off for what would be. One a name."""
        links = [placed.link for placed in self.links]
        if not self.options.infer and any(isinstance(p, Undeclared) for p in self.problems):
            for statement, _ in self.statements.values():
                chain = Chain(
                    self.guesser.meanings(statement), statement.sides, statement.conditions
                )
                for position in statement.positions:
                    with contained(statement.at, list[Unreadable]()):
                        links.append(chain.link(position))
        lines = [line for link in links for line in guesses_in(link)]
        return list({line.split(" ")[0].rstrip(",:"): line for line in reversed(lines)}.values())[
            ::-1
        ]


def _link_or_its_rest(chain: Chain, position: int) -> Link:
    """A summand that stands on both sides need not be read."""
    nodes = list(chain.nodes)
    try:
        for part in (
            part for side in nodes[position : position + 2] for part in side.find(Unparsed)
        ):
            raise part.problem
        sides = nodes[position], nodes[position + 1]
        if chain.sign(position) == "=" and (slopes := differentiated(sides, nodes)):
            changed = [*nodes[:position], *slopes, *nodes[position + 2 :]]
            return replace(chain, nodes=changed).link(position)
        return chain.link(position)
    except Unreadable as problem:
        rest = without_shared_summands(nodes[position], nodes[position + 1])
        if (
            not rest
            or isinstance(problem, Mismatched)
            or chain.sign(position) not in ("=", *BOUNDS)
        ):
            raise
        nodes[position : position + 2] = rest
        try:
            return replace(chain, nodes=nodes).link(position)
        except Unreadable:
            raise problem from None


def _misfits(statement: Statement, layout: Jacobians) -> int:
    """The links with a Jacobian whose written shapes do not fit in a layout."""
    chain, count = Chain(replace(statement.meanings, jacobians=layout), statement.sides), 0
    for position in statement.positions:
        problems: list[Unreadable] = []
        with contained(statement.at, problems):
            count += not algebra.same_shape(chain.resolver.graph, *chain.sides(position))
        count += any(isinstance(problem, Mismatched) for problem in problems)
    return count if chain.resolver.has_jacobians else 0


def _is_written(chain: Chain) -> bool:
    named = chain.meanings.reached(*chain.nodes)
    return not any(isinstance(m, Variable) and m.rank and Open.RANK in m.open for m in named)


def _is_outlived(equation: Equation, meanings: Meanings) -> bool:
    """Whether one of its names has since been given another formula."""
    named = meanings.reached(*equation.sides)
    return any(isinstance(m, Definition) and m.anew and m.at > equation.span[1] for m in named)
