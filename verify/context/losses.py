"""A loss with no formula is an arbitrary function of the outputs of the forward pass."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile

from verify.context.context import Context
from verify.context.facts import Declaration, Definition, Fact, Meaning, Open, Origin, Scope
from verify.context.parsed import Parsed
from verify.context.recurrences import circle_of
from verify.context.sentences import INLINE, Sentence
from verify.context.sorting import Claims
from verify.context.spaces import Space
from verify.context.worded import names_at, placed
from verify.conventions.letters import Custom, is_a
from verify.conventions.phrases import Trait
from verify.conventions.words import Cue, cue_at, cue_before, has_cue
from verify.source.passages import Passage
from verify.syntax.lexicon import word
from verify.syntax.tokens import Token
from verify.syntax.tree import Call, Derivative, Node, Power, Product, Symbol, Transpose, Upper
from verify.syntax.trees import as_name, free_values, is_plain, name_of, subscripts_of
from verify.syntax.vocabulary import Pattern

_NEAR = 7  # words between a name and what calls it a gradient
Formulas = Mapping[Passage, Sequence[Token]]


def define_losses(
    context: Context, claims: Sequence[Claims], sentences: Sequence[Sentence], formulas: Formulas
) -> None:
    sections: dict[int, list[Parsed]] = defaultdict(list)
    for statement in (own.statement for own in claims):
        sections[context.outline.section(statement.start)].append(statement)
    trees = [side for own in claims for side in own.statement.sides]
    trees += [definition.body for definition in context.all(Definition)]
    everywhere = [node for tree in trees for node in tree.find(Derivative)]
    if not everywhere:
        return
    words = _Words(sentences, formulas)
    for own in sections.values():
        for fact in list(_Section(context, own, words, everywhere).facts()):
            context.add(fact)


class _Words:
    """What the prose says of a loss, of what it depends on, and of the gradient that is given."""

    def __init__(self, sentences: Sequence[Sentence], formulas: Formulas) -> None:
        self._sentences, self._formulas = sentences, formulas
        self.speak_of_upstream = any(has_cue(s.texts, Cue.UPSTREAM) for s in sentences)

    def _names(self, sentence: Sentence, at: int) -> list[Symbol]:
        return names_at(sentence, at, self._formulas)

    def _about(self, loss: str, end: int) -> Iterator[Sentence]:
        for sentence in (sentence for sentence in self._sentences if sentence.start < end):
            places = range(len(sentence.words))
            if any(s.name == loss for at in places for s in self._names(sentence, at)):
                yield sentence

    def call_it_a_loss(self, loss: str, end: int) -> bool:
        return any(
            has_cue(sentence.texts[max(at - 2, 0) : at + 5], Cue.LOSS)
            for sentence in self._about(loss, end)
            for at in range(len(sentence.words))
            if any(symbol.name == loss for symbol in self._names(sentence, at))
        )

    def call_it_arbitrary(self, loss: str, end: int) -> bool:
        about = (sentence.texts for sentence in self._about(loss, end))
        return any(has_cue(texts, Cue.EVERY, Cue.DEPENDING) or "a" in texts for texts in about)

    def outputs(self, loss: str, end: int) -> list[Symbol]:
        """The names after the last "function of" or "through"."""
        for sentence in reversed(list(self._about(loss, end))):
            texts = sentence.texts
            cues = [at for at in range(len(texts)) if cue_before(texts, at, Cue.DEPENDING)]
            for start in reversed(cues):
                first = next((at for at in range(start, start + 4) if self._names(sentence, at)), 0)
                after = takewhile(lambda text: text in (INLINE, ",", "and"), texts[first:])
                listed = range(first, first + len(list(after)))
                names = [s for at in listed for s in self._names(sentence, at) if s.name != loss]
                if first and names:
                    return names
        return []

    def upstream(self, end: int) -> Iterator[tuple[Symbol, Symbol | None]]:
        """Each name that is called the incoming gradient, and its output if that is said."""
        for sentence in (sentence for sentence in self._sentences if sentence.start < end):
            texts = sentence.texts
            cues = [at for at in range(len(texts)) if cue_at(texts, at, Cue.UPSTREAM)]
            ends = [at for at in range(len(texts)) if cue_before(texts, at, Cue.RESPECT)]
            below = [
                at for start in ends for at in range(start, start + 3) if self._names(sentence, at)
            ]
            if not cues and below and has_cue(texts, Cue.LOSS) and "gradient" in texts:
                cues = [texts.index("gradient")]
            named = [
                at
                for at in range(len(texts))
                if at not in below[:1] and self._names(sentence, at) and cues
                if not is_a(self._names(sentence, at)[0].name, Custom.LOSS)
            ]
            nearest = min(named, key=lambda at: abs(at - cues[0]), default=None)
            if nearest is not None and abs(nearest - cues[0]) <= _NEAR:
                output = self._names(sentence, below[0])[0] if below else None
                yield self._names(sentence, nearest)[0], output


class _Section:
    def __init__(
        self,
        context: Context,
        statements: Sequence[Parsed],
        words: _Words,
        everywhere: Sequence[Derivative],
    ) -> None:
        last, outline = statements[-1], context.outline
        self._meanings = meanings = context.meanings(last.start, last.vocabulary)
        self._where = range(outline.start(last.start), outline.end(last.start))
        self._words, self._everywhere, self._at = words, everywhere, statements[0].start
        sides = [side for statement in statements for side in statement.sides]
        self._reached = meanings.reach(*sides)
        used = (m for name in sorted(self._reached) for m in meanings.named(name))
        self._trees = [*sides, *(m.body for m in used if isinstance(m, Definition))]
        self._forward = [
            d
            for d in context.all(Definition)
            if not d.head and d in meanings.named(d.name) and d.origin is Origin.WRITTEN
        ]

    def facts(self) -> Iterator[Fact]:
        derivatives = [node for tree in self._trees for node in tree.find(Derivative)]
        bodies = dict.fromkeys(n.body for n in derivatives if isinstance(n.body, Symbol))
        # L = \sum_t L_t has a formula, and its terms have none.
        parts = [d.body for b in bodies if isinstance(d := self._meanings.meaning(b), Definition)]
        members = (s for part in parts for s in free_values(part) if len(s.indices) == 1)
        losses = {
            (loss.name, len(loss.indices)): loss
            for loss in reversed([*bodies, *members])
            if self._is_a_loss(loss)
        }
        for number, loss in enumerate(losses.values(), 1):
            function = Symbol(word("loss" if number == 1 else f"loss{number}"))
            yield from self._define(loss, function, derivatives)

    def _is_a_loss(self, symbol: Symbol) -> bool:
        meanings, found = self._meanings, self._meanings.meaning(symbol)
        if isinstance(found, Definition) and len(found.pattern) < len(symbol.indices):
            found = None
        if isinstance(found, Definition) or meanings.vocabulary.is_function(symbol):
            return False
        if (found and found.space.rank) or len(symbol.indices) > 1 or symbol.name in meanings.sizes:
            return False
        if not all(map(is_plain, subscripts_of(symbol))):
            return False
        is_constant = found is not None and Trait.CONSTANT in found.space.traits
        usual = is_a(symbol.name, Custom.LOSS) and not (is_constant or self._is_a_factor(symbol))
        return usual or self._words.call_it_a_loss(symbol.name, self._where.stop)

    def _is_a_factor(self, symbol: Symbol) -> bool:
        """As the C of d/dx (C f) is. Nobody differentiates a multiple of an unknown loss so."""
        bodies = (node.body for tree in self._trees for node in tree.find(Derivative))
        return any(isinstance(b, Product) and b.factors[0] == symbol for b in bodies)

    def _define(
        self, loss: Symbol, function: Symbol, derivatives: Sequence[Derivative]
    ) -> Iterator[Fact]:
        words, end = self._words, self._where.stop
        given = [
            (name, output)
            for name, output in words.upstream(end)
            if name.name in self._reached and not self._is_defined(name) and not self._feeds(name)
        ]
        backward = {loss.name, *(name.name for name, _ in given)}
        forward = [d for d in self._forward if backward.isdisjoint({d.name, *self._uses(d)})]
        targets = self._targets(loss, derivatives) + [s for _, s in given if s]
        named = [s for s in words.outputs(loss.name, end) if self._is_defined(s)]
        sinks = [
            d
            for d in forward
            if not any(
                self._is_after(other, d.name)
                for other in forward
                if other is not d and not self._is_after(d, other.name)
            )
        ]
        outputs = named or self._last_of(targets, self._targets(loss, self._everywhere), sinks)
        if loss.indices:  # each term sees its own step, and not what follows from it
            own = [d.symbol for d in sinks if d.slots]
            outputs = named or own[-1:] or outputs
        if not outputs:
            return
        plainly = words.speak_of_upstream or words.call_it_arbitrary(loss.name, end)
        scope, span = Scope(self._where), (self._at, self._at)
        yield Declaration(
            span=span,
            origin=Origin.GUESSED,
            scope=scope,
            symbol=function,
            pattern=(),
            space=Space((), frozenset({Trait.FUNCTION})),
            open=Open.LOSS if plainly else Open.LOSS | Open.FORMULA,
        )
        arguments = tuple(dict.fromkeys(self._argument(output, loss) for output in outputs))
        arguments += tuple(subscripts_of(loss))
        body = Call(function, arguments, "," * (len(arguments) - 1))
        yield self._definition(loss, (None,) * len(loss.indices), body)
        for name, output in given if not loss.indices else ():
            by = self._argument(output, loss) if output else arguments[-1]
            yield self._definition(Symbol(name.name), (), Derivative(loss, (by,)))

    def _definition(self, symbol: Symbol, pattern: Pattern, body: Node) -> Definition:
        return Definition(
            span=(self._at, self._at),
            origin=Origin.GUESSED,
            scope=Scope(self._where),
            symbol=symbol,
            pattern=pattern,
            at=self._where.start,
            body=placed(body, Symbol("", start=self._at)),
        )

    def _is_defined(self, symbol: Symbol) -> bool:
        return isinstance(self._meanings.meaning(symbol), Definition)

    def _feeds(self, symbol: Symbol) -> bool:
        """Whether something that is differentiated by is computed from it."""
        targets = {s.name for node in self._everywhere for v in node.variables if (s := as_name(v))}
        users = (d for d in self._forward if d.name in targets)
        return symbol.name in targets or any(self._is_after(d, symbol.name) for d in users)

    def _uses(self, definition: Definition) -> frozenset[str]:
        return self._meanings.mentions(definition)

    def _is_after(self, definition: Meaning | None, name: str) -> bool:
        return isinstance(definition, Definition) and name in self._uses(definition)

    def _targets(self, loss: Symbol, derivatives: Iterable[Derivative]) -> list[Symbol]:
        own = (node for node in derivatives if name_of(node.body) == loss.name)
        below = (v.base if isinstance(v, Transpose) else v for n in own for v in n.variables)
        return [name for variable in below if (name := as_name(variable))]

    def _last_of(
        self, targets: list[Symbol], elsewhere: list[Symbol], sinks: list[Definition]
    ) -> list[Symbol]:
        """Of all that the loss is differentiated by, what none of the rest is computed from."""
        meaning = self._meanings.meaning

        def follows(later: Symbol, earlier: Symbol) -> bool:
            one, other = meaning(later), meaning(earlier)
            if not isinstance(one, Definition) or one is other or not self._reads(one, earlier):
                return False
            # In a recurrence each follows the other, and the order of writing decides.
            circle = isinstance(other, Definition) and self._reads(other, later)
            return not circle or (isinstance(other, Definition) and other.at < one.at)

        every = [*targets, *(s for s in elsewhere if any(follows(s, t) for t in targets))]
        last = [s for s in every if not any(follows(other, s) for other in every)]
        outputs = [symbol for symbol in last if self._is_defined(symbol)]
        for free in (symbol for symbol in last if not self._is_defined(symbol)):
            outputs += [d.symbol for d in sinks if self._reads(d, free)][-1:]
        return outputs

    def _reads(self, definition: Definition, symbol: Symbol) -> bool:
        """As `mentions`, but z_2 does not read z_1 merely by its name."""
        wanted, waiting, seen = self._meanings.meaning(symbol), [definition], {definition}
        while waiting:
            body = waiting.pop().body
            squares = (name for p in body.find(Power) if (name := self._meanings.squared_name(p)))
            for used in (*free_values(body), *squares):
                found = self._meanings.meaning(used)
                if found is wanted and (wanted or used.name == symbol.name):
                    return True
                if isinstance(found, Definition) and found not in seen:
                    seen.add(found)
                    waiting.append(found)
        return False

    def _sees_only_the_last(self, family: Definition, loss: Symbol) -> bool:
        """So it does in a stack of layers, unless the words or a local derivative say otherwise."""
        if not circle_of(family, self._meanings):
            return False
        if named := [
            s for s in self._words.outputs(loss.name, self._where.stop) if s.name == family.name
        ]:
            return all(
                s.indices and is_a(name_of(subscripts_of(s)[0]), Custom.DEPTH) for s in named
            )
        return not any(node.holding for node in self._everywhere if name_of(node.body) == loss.name)

    def _argument(self, output: Symbol, loss: Symbol) -> Node:
        """A whole family, or one step of it, or the last of its layers."""
        found = self._meanings.meaning(output)
        if not isinstance(found, Definition):
            return output
        labels = [i for i, label in zip(found.symbol.indices, found.pattern, strict=True) if label]
        step: Node | None = subscripts_of(loss)[0] if loss.indices else None
        steps = self._meanings.declared(found.slots[0]) if found.slots else None
        if steps and steps.space.values and not step and self._sees_only_the_last(found, loss):
            step = next(map(Symbol, steps.space.values.last.names), None)
        if step is None or not found.slots:
            return Symbol(found.name, tuple(labels))
        above = isinstance(found.symbol.indices[found.pattern.index(None)], Upper)
        return Symbol(found.name, (Upper(step), *labels) if above else (*labels, step))
