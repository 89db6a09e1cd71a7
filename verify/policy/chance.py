"""Alternatives about laws: what an author may take for granted, and where authors differ."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

from verify.context.chance.facts import Factorised, HasMoment, Independent, Stated
from verify.context.chance.model import Supposed
from verify.context.chance.notation import as_moment, stem_of
from verify.context.facts import Definition, Property
from verify.context.setting import Kind, Setting
from verify.conventions.laws import NORMAL
from verify.conventions.letters import Custom, looks_like
from verify.conventions.phrases import Trait
from verify.policy.account import cited
from verify.policy.alternative import Alternative
from verify.policy.note import Note, PlacedLink
from verify.policy.probes import ignores
from verify.policy.semblance import is_random
from verify.syntax.lexicon import without_bold
from verify.syntax.printing import latex
from verify.syntax.tree import Add, Call, Node, Over, Relation, Symbol
from verify.syntax.trees import (
    bound_by,
    free_names,
    is_constant,
    is_relation,
    name_of,
    random_arguments,
    subscripts_of,
)
from verify.terms.chance.outcomes import TABLE
from verify.terms.links import Link
from verify.terms.operations import Average, Input, LogDensity, Op, Weights

_LAW_WORDS = re.compile(
    r"\b(normal|bernoulli|binomial|multinomial|poisson|geometric|uniform|exponential|gamma|beta|"
    r"dirichlet|laplace|student|chi|cauchy|wishart|rademacher|gumbel)(?:ly)?\b"
    r"(?! (?:famil|function|series|equation|theorem|coefficient|form))"
)
_DENIED = re.compile(r"\b(?:not|non|no|nor|sub)\b(?:[ -]\w+){1,3}")
_SUBSET = re.compile(r"\\su[bp]set|[A-Z]\s*=\s*\\\{")  # or its outcomes are listed
_OF_A_MODEL = "generative|graphical model|latent|hidden variable|生成模型|隐变量|图模型"
_OTHER_FORMS = {  # words under which a law has other values or parameters than were read
    "geometric": r"\bfailures before\b|\bnumber of failures\b",
    "uniform": r"\bdiscrete uniform\b|\b(die|dice) rolls?\b|\bfair die\b",
    "Laplace": r"(?<!learning )\brate\b",
    "normal": r"\bwith precision\b",
}
_SAY_SO = "If that is meant, say so."


def other_laws(note: Note, placed: PlacedLink) -> Iterator[Alternative]:
    link = placed.link
    meanings, setting = link.chain.meanings, link.chain.resolver.setting
    usage, spaces = setting.usage, list(setting.spellings)

    def supposing(more: Supposed) -> Link:
        return link.under(replace(meanings, chance=replace(meanings.chance, supposed=more)))

    def stating(fact: Stated) -> Link:
        chance = replace(meanings.chance, facts=[*meanings.chance.facts, fact])
        return link.under(replace(meanings, chance=chance))

    laws = {term.op.law for term in link.terms if isinstance(term.op, LogDensity | Average)}
    if NORMAL in laws or any((n := meanings.chance.named(s)) and n.law is NORMAL for s in spaces):
        advice = "it holds if its normal law is given by the deviation. Write the variance."
        yield Alternative(advice, partial(supposing, Supposed.DEVIATION))
    if any(law.has_rate for law in laws) and not usage.says(r"\brate\b|\bscale\b"):
        advice = 'it holds if the parameter of the law is its scale. Say "rate" or "scale".'
        yield Alternative(advice, partial(supposing, Supposed.SCALE))
    unsaid = [space for space in spaces if setting.kind(space) in (Kind.ATOMIC, Kind.SMOOTH)]
    if (unsaid or not spaces) and _suggests_whole_values(placed.written):
        name = unsaid[0] if unsaid else "a variable"
        yield Alternative(
            f"the sides differ, but {name} may be meant to take whole values. Say so."
        )
    lonely = (term for term in link.inputs if link.is_on_one_side(term))
    if not spaces or (
        not is_random(link) and all(ignores(link, t, note.options.seed) for t in lonely)
    ):
        return
    for fact in note.reading.context.stated:
        if placed.at in fact.scope.possible and placed.at not in fact.scope.sure:
            advice = (
                f"it holds under {cited(fact, note.source)}. If that is meant here too, say so."
            )
            yield Alternative(advice, partial(stating, fact))
    for name in (named.law.name for space in spaces if (named := meanings.chance.named(space))):
        if name in _OTHER_FORMS and usage.says(_OTHER_FORMS[name]):
            yield Alternative(f"the sides differ, but the {name} law may be meant in another form.")
    for doubt in _unread(note, placed, setting):
        yield Alternative(f"the sides differ, but {doubt}", is_remote=True)
    if unsaid and _lists_its_values(link):
        yield Alternative(f"the sides differ, but {unsaid[0]} may take only the values listed.")
    if spelled := _averaged_in_small_letters(link):
        yield Alternative(f"the sides differ, but the mean may be over {spelled} too.")
    if pair := _said_to_be_alike(link):
        yield Alternative(f"the sides differ, but this may say that {pair} have the same law.")
    if law := _summed_over_its_label(link):
        yield Alternative(
            f"the sides differ, but {latex(law)} is read as one of several densities, and may be "
            "the chance of a class. Write that as a conditional probability."
        )
    if usage.says("markov") and _forgets_a_step(link):
        yield Alternative("the sides differ, but this may use the Markov property over many steps.")
    yield from _given_a_parameter(link)
    if note.is_hard_to_follow and usage.says(_OF_A_MODEL):
        advice = f"it holds if the model makes some of its variables independent. {_SAY_SO}"
        yield Alternative(advice, partial(_with_every_condition, link))
    families = [space for space in spaces if space in usage.families]
    noise = [space for space in spaces if looks_like(space, Custom.NOISE)]
    if families or noise:
        usual = (
            f"each {families[0]} depends on no more than the note writes, as in a Markov chain or "
            "in independent samples"
            if families
            else f"the noise {noise[0]} is independent of the other variables"
        )
        yield Alternative(f"it holds if {usual}. {_SAY_SO}", partial(supposing, Supposed.USUAL))
    near = note.reading.contents.document.prose[
        note.reading.context.outline.start(placed.at) : max(placed.at, placed.parsed.clause.end)
    ]
    stated = any(isinstance(fact, Independent | Factorised) for fact in meanings.chance.facts)
    if not stated and re.search(r"(?i)(?<!not )(?<!linearly )independen|uncorrelated|独立", near):
        advice = f"it holds if {' and '.join(spaces)} are independent. Name them as such."
        yield Alternative(advice, partial(supposing, Supposed.INDEPENDENT))
    if continuous := [space for space in spaces if setting.has_widths(space)]:
        advice = (
            f"it holds if {' and '.join(continuous)} can take only finitely many values. {_SAY_SO}"
        )
        yield Alternative(advice, partial(supposing, Supposed.DISCRETE))
    if len({bool(asked.parameters) for asked in usage.all_asked}) > 1:
        advice = "it holds if a density that is written with no parameter still has one. Write it."
        yield Alternative(advice, partial(supposing, Supposed.ABBREVIATED))
    guessed = sorted(usage.guessed & meanings.reach(*link.nodes))
    if guessed and usage.random - usage.guessed:
        advice = f"it holds if {' and '.join(guessed)} is no random variable. {_SAY_SO}"
        yield Alternative(advice, partial(supposing, Supposed.FIXED))


def _suggests_whole_values(sides: Sequence[Node]) -> bool:
    """As P(X + Y = n) does, and P(X > k) under a sum over k."""
    calls = (call for side in sides for call in side.find(Call))
    events = [a for call in calls for a in call.arguments if isinstance(a, Relation)]
    counters = {s for side in sides for over in side.find(Over) for s in bound_by(over)}
    is_summed = any(is_relation(e, "=") and isinstance(e.operands[0], Add) for e in events)
    bounds = (event for event in events if not is_relation(event, "="))
    return is_summed or any(counters.intersection(event.operands) for event in bounds)


def _given_a_parameter(link: Link) -> Iterator[Alternative]:
    """Given the parameter that is integrated out, new data owe nothing to the old."""
    is_law, (left, right) = link.chain.meanings.chance.usage.is_law, link.nodes
    bound = (symbol for node in right.walk() for symbol in bound_by(node))
    parameter = next((s for s in bound if looks_like(s.name, Custom.PARAMETER)), None)
    if parameter and is_law(left):
        advice = f"it holds if all else is independent given {latex(parameter)}. {_SAY_SO}"
        yield Alternative(advice, partial(_with_every_condition, link))


def _with_every_condition(link: Link) -> Link:
    """Each conditional law on the right is given what those on the left are given."""
    is_law, (left, right) = link.chain.meanings.chance.usage.is_law, link.nodes
    laws = (call for call in left.find(Call) if is_law(call))
    known = dict.fromkeys(a for law in laws for a in law.arguments[len(random_arguments(law)) :])

    def given_all(node: Node) -> Node | None:
        if not (isinstance(node, Call) and is_law(node) and "|" in node.separators):
            return None
        more = tuple(argument for argument in known if argument not in node.arguments)
        return replace(
            node, arguments=node.arguments + more, separators=node.separators + "," * len(more)
        )

    return link.with_sides(left, right.rewritten(given_all))


def _forgets_a_step(link: Link) -> bool:
    """As from P(x_m | x_n, x_0) to P(x_m | x_n), where no lag tells which comes first."""
    is_law = link.chain.meanings.chance.usage.is_law
    left, right = ({c for c in side.find(Call) if is_law(c)} for side in link.nodes)
    for longer, shorter in product(left - right, right - left):
        names = [a.children[0] if is_relation(a, "=") else a for a in longer.arguments]
        counters = set[str]().union(*(free_names(i) for n in names for i in subscripts_of(n)))
        is_one_family = len(set(map(name_of, names))) == 1 and len(counters) > 1
        if is_one_family and set(shorter.arguments) < set(longer.arguments):
            return True
    return False


def _summed_over_its_label(link: Link) -> Call | None:
    """The p_k(x) of a sum over k that has no weights, as a mixture would."""
    is_law = link.chain.meanings.chance.usage.is_law
    for over in (found for side in link.nodes for found in side.find(Over)):
        counters = set(bound_by(over))
        laws = [c for c in over.body.find(Call) if is_law(c) and counters & set(c.function.indices)]
        uses = sum(symbol in counters for symbol in over.body.find(Symbol))
        if laws and uses == len(laws):
            return laws[0]
    return None


def _unread(note: Note, placed: PlacedLink, setting: Setting) -> Iterator[str]:
    """What the note may say of a law, in a way that its random stand-in does not meet."""
    for definition in setting.unimposed():
        yield f"the law cannot be made to meet {cited(definition, note.source)}."
    chance, meanings = setting.chance, setting.meanings
    for name in (m.name for asked in setting.asked for m in asked.members):
        if isinstance(name, Symbol) and isinstance(meanings.meaning(name), Definition):
            yield f"{latex(name)} has a formula, and its law cannot be worked out from that."
    free = [
        role
        for law, roles in setting.roles.items()
        for role in roles
        if setting.kind(role) is not Kind.NAMED
        and not setting.formula(law, role)
        and not setting.cells(law, role)
    ]
    for fact in filter(None, map(chance.drawn, free)):
        if isinstance(fact.law, Call) and not chance.usage.is_law(fact.law):
            yield f"{latex(fact.law)} is not among the laws that can be checked."
    for said in note.reading.statements if free else ():
        is_draw = said.signs == (r"\sim",) and said.start < placed.at
        if is_draw and (role := stem_of(said.sides[0])) in free and not chance.drawn(role):
            yield f"the law in {cited(said.entry.span, note.source)} was not read."
    unknown = (role for role in free if not chance.stated(HasMoment, role))
    random = {name_of(node) for role in unknown for node in setting.spellings.get(role, ())}
    for trait in note.reading.context.in_force(Property, placed.at):
        if trait.of.name in random and Trait.UNKNOWN in trait.space.traits:
            yield f"the law cannot be made to meet {cited(trait, note.source)}."
    yield from _untied(placed.link)
    outline, prose = note.reading.context.outline, note.reading.contents.document.prose
    words = prose[outline.start(placed.at) : max(placed.at, placed.parsed.clause.end)].lower()
    section = note.source.text[outline.start(placed.at) : placed.at]
    if chance.usage.events and _SUBSET.search(section):
        yield "one event may lie inside another, which cannot be imposed."
    imposed = {
        named.law.name.lower() for role in setting.spellings if (named := chance.named(role))
    }
    for word in (
        _LAW_WORDS.findall(_DENIED.sub("", words.replace("gaussian", "normal"))) if free else ()
    ):
        if word not in imposed and not any(
            isinstance(t.op, LogDensity) or t.op is Op.LOG_NORMAL for t in placed.link.terms
        ):
            yield (
                f"the note speaks of the {word} law, and {free[0]} was not read as having one. "
                rf"Write {free[0]} \sim and the law."
            )


def _untied(link: Link) -> Iterator[str]:
    """A moment of any law cannot be a formula in symbols that the law knows nothing of."""
    drawn = [t for t in link.inputs if isinstance(t.op, Weights) and t.op.role == TABLE]
    is_law = link.chain.meanings.chance.usage.is_law
    for node, side, other in zip(link.nodes, link.sides, link.sides[::-1], strict=True):
        if any(t in side for t in drawn) and not any(t in other for t in drawn):
            if is_law(node) and any(t in other for t in link.inputs):
                yield f"{latex(node)} may be that of a law which was not read."
            loose = [
                t.label
                for t in link.inputs
                if t in other and t not in side and not t.range and isinstance(t.op, Input)
            ]
            if loose:
                yield f"nothing that was read ties {loose[0]} to the law."


def _lists_its_values(link: Link) -> bool:
    """A mean, written out over P(X = 0), P(X = 1) and so on."""
    left, right = link.nodes
    values = (test.operands[-1] for test in right.find(Relation) if test.signs == ("=",))
    return bool(as_moment(left)) and sum(map(is_constant, set(values))) > 1


def _averaged_in_small_letters(link: Link) -> str | None:
    """The x of E_X[f(x)]."""
    for mean in filter(None, (as_moment(node) for side in link.nodes for node in side.walk())):
        inside = {without_bold(symbol.name) for symbol in mean.body.find(Symbol)}
        for name in map(name_of, mean.laws):
            if name.isupper() and name not in inside and name.lower() in inside:
                return name.lower()
    return None


def _said_to_be_alike(link: Link) -> str | None:
    """Y^* and Y, if the one in place of the other is all that differs."""
    left, right = link.nodes
    own, other = (
        set(filter(link.chain.meanings.chance.is_random, s.find(Symbol))) for s in link.nodes
    )
    for one, two in product(own - other, other - own):
        renamed: dict[Node, Node] = {one: two}
        if stem_of(one) == stem_of(two) and left.rewritten(renamed.get) == right:
            return f"{latex(one)} and {latex(two)}"
    return None
