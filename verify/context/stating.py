"""Tell what a note supposes of its laws from what it claims of them."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

from verify.context.chance.facts import Factorised, HasMoment, Independent, Stated
from verify.context.chance.notation import (
    as_moment,
    is_divergence,
    is_entropy,
    is_information,
    named_law,
    stem_of,
)
from verify.context.chance.usage import Asked
from verify.context.context import Context
from verify.context.definitions import Role
from verify.context.draws import draws_of, is_abstract, random_in
from verify.context.facts import Definition, Origin, Scope
from verify.context.meanings import Meanings
from verify.context.overloads import overload
from verify.context.parsed import Parsed
from verify.context.roles import is_imposed
from verify.conventions.letters import Custom, is_a
from verify.conventions.words import Cue
from verify.syntax.reasons import Skip
from verify.syntax.tree import (
    TWO,
    Call,
    Expectation,
    Integral,
    Moment,
    Node,
    Over,
    Power,
    Product,
    Row,
    Symbol,
    Transpose,
    Unparsed,
)
from verify.syntax.trees import (
    bound_by,
    ends_in,
    free_values,
    is_constant,
    is_zero,
    members,
    product_of,
    subscripts_of,
)

_MODELLING = re.compile(
    r"assum|suppos|model|factori[sz]|markov|independen|\biid\b|generative|naive|network|graph|假设|独立"
)
_DERIVING = re.compile(
    r"chain rule|product rule|\bbayes (?:rule|theorem)|always|\bany\b|in general"
)
_SPREADS = (Moment.VARIANCE, Moment.COVARIANCE)


class Stating:
    def __init__(self, context: Context, scope_at: Callable[[int], Scope]) -> None:
        self._context, self._scope_at = context, scope_at
        self._used: set[tuple[int, str]] = set()  # each law that a section has a relation about

    def sorted(self, statement: Parsed, position: int, meanings: Meanings) -> Skip | Role | None:
        """Nothing, for a relation that is sorted like any other."""
        left, right = statement.sides[position : position + 2]
        sign = statement.relations[position].text
        if sign == r"\sim":
            return Role.CLAIMS if claims_a_law(left, right, meanings) else None
        if position or sign not in ("=", ":=", r"\propto"):
            return None
        if _lists_a_trajectory(statement):
            return Skip.ENTRIES
        usage = meanings.chance.usage
        if statement.is_inline and is_constant(right) and len(statement.sides) == 2:
            names = (
                m.name for asked in usage.all_asked for m in asked.members if m.name != m.value
            )
            if left in names:
                return Skip.REMARK  # "spam (y = 1)" names an outcome
        if moment := as_moment(left):
            return self._of_a_moment(statement, moment, meanings) if sign != r"\propto" else None
        if is_abstract(left, meanings):
            return self._of_a_law(statement, left, meanings)
        measures = is_entropy(left) or is_information(left)
        if measures and isinstance(left, Call) and not overload(meanings, left):
            variables = all(meanings.chance.is_random(a) for a in left.arguments)
            return Role.CLAIMS if variables and has_chance(right, meanings) else None
        return None

    def _common(self, statement: Parsed, variables: Sequence[Node]) -> dict[str, Any]:
        scope = self._scope_at(statement.entry.passage.outer[0])
        return {
            "span": statement.entry.span,
            "origin": Origin.WRITTEN,
            "scope": scope,
            "variables": tuple(variables),
        }

    def _of_a_moment(
        self, statement: Parsed, left: Expectation, meanings: Meanings
    ) -> Skip | Role | None:
        chance, right = meanings.chance, statement.sides[1]
        variables = random_in(meanings, left.body)
        if not variables or (
            statement.head
            and isinstance(statement.head, Call)
            and overload(meanings, statement.head)
        ):
            return None
        if draws_of(meanings, left):
            return None
        roles = set(map(chance.usage.role_of, variables))
        known = any(chance.named(role) or _has_density(meanings, role) for role in roles)
        if known or has_chance(right, meanings):
            return None if is_imposed(statement) and not known else Role.CLAIMS
        if fact := self._supposed(statement, left, variables, meanings):
            same = (
                old
                for old in chance.stated(HasMoment, roles.pop())
                if isinstance(fact, HasMoment) and old.span[0] < statement.start
                if (old.moment is Moment.MEAN) == (fact.moment is Moment.MEAN)
                if self._context.outline.section(old.span[0])
                == self._context.outline.section(statement.start)
            )
            if any(not left.given or old.given for old in same) and not is_imposed(statement):
                return Role.CLAIMS
            if not _is_spelled_out(variables[0], right):
                self._context.add(fact)
            return Skip.SUPPOSED
        stated = any(chance.stated(HasMoment, role) for role in roles)
        defined = set(variables) != set(free_values(left.body)) & set(variables)
        return Role.CLAIMS if (stated or defined) and not is_imposed(statement) else None

    def _supposed(
        self, statement: Parsed, left: Expectation, variables: Sequence[Node], meanings: Meanings
    ) -> Stated | None:
        """The mean or the variance of one variable, or that two are uncorrelated."""
        body, right, first = left.body, statement.sides[1], variables[0]
        common = self._common(statement, variables)
        if (
            left.moment is Moment.COVARIANCE
            and members(body) == tuple(variables)
            and is_zero(right)
        ):
            if (
                len({stem_of(v) for v in variables}) == 1
                and stem_of(first) in meanings.chance.usage.families
            ):
                common["variables"] = (first,)
            return Independent(**common, only_uncorrelated=True)
        if len(variables) > 1 or set(random_in(meanings, right)) - set(left.given):
            return None
        if body == first and left.moment in (Moment.MEAN, Moment.DEVIATION, *_SPREADS):
            moment = Moment.VARIANCE if left.moment in _SPREADS else left.moment
            return HasMoment(**common, moment=moment, value=right, given=left.given)
        squares = (
            Power(first, TWO),
            product_of([first, Transpose(first)]),
            product_of([first, Transpose(first, True)]),
        )
        if left.moment is Moment.MEAN and body in squares:
            return HasMoment(
                **common, moment=Moment.VARIANCE, value=right, given=left.given, central=False
            )
        return None

    def _of_a_law(self, statement: Parsed, left: Call, meanings: Meanings) -> Skip | Role | None:
        chance, right = meanings.chance, statement.sides[1]
        asked = chance.usage.asked(left)
        key = self._context.outline.section(statement.start), asked.law
        is_first = key not in self._used
        self._used.add(key)
        if any(chance.named(m.role) for m in asked.targets) and not statement.clause.follows(
            Cue.EXPLAINING
        ):
            known = not asked.givens and statement.signs[0] == "="
            # The density of a named law may be recalled in any form, and defines nothing new.
            return Role.CLAIMS if known else None
        trees = reached_from(meanings, right)
        calls = [n for tree in trees for n in tree.walk() if is_abstract(n, meanings)]
        own = [a for a in map(chance.usage.asked, calls) if a.law == asked.law]
        roles = {m.role for a in own for m in a.members}
        if asked.tests or asked.given_tests:
            factors = _factors(right, meanings)
            if factors and self._is_a_model(statement, is_first=False) and len(factors) > 1:
                events = [a for factor in factors for a in factor.arguments]
                if all(len(factor.arguments) == 1 for factor in factors):
                    self._context.add(Independent(**self._common(statement, events)))
                    return Skip.SUPPOSED
            return Role.CLAIMS if has_chance(right, meanings) or random_in(meanings, left) else None
        if not own or not {m.role for m in asked.targets} <= roles:
            return None
        factors = _factors(right, meanings)
        if (
            factors
            and not _is_the_chain_rule(asked, own, meanings)
            and self._is_a_model(statement, is_first)
        ):
            variables = [m.name for a in own for m in a.targets]
            self._context.add(
                Factorised(**self._common(statement, variables), factors=tuple(factors))
            )
            return Skip.SUPPOSED
        others = any(a.law != asked.law for a in map(chance.usage.asked, calls))
        return None if others and is_first else Role.CLAIMS

    def _is_a_model(self, statement: Parsed, is_first: bool) -> bool:
        words = " ".join(statement.clause.sentence)
        if len(statement.sides) > 2 and not is_first:
            return False
        return bool(_MODELLING.search(words)) or (is_first and not _DERIVING.search(words))


def _factors(node: Node, meanings: Meanings) -> list[Call]:
    """The densities of which it is the product. None, if it is anything else."""
    if isinstance(node, Over) and node.operator == "prod":
        return _factors(node.body, meanings)
    if isinstance(node, Product):
        parts = [_factors(factor, meanings) for factor in node.factors]
        return [call for part in parts for call in part] if all(parts) else []
    return [node] if meanings.chance.usage.is_law(node) else []


def _is_the_chain_rule(whole: Asked, factors: Sequence[Asked], meanings: Meanings) -> bool:
    if any(m.role in meanings.chance.usage.families for m in whole.members):
        names = [m.name for factor in factors for m in factor.givens]
        return any(ends_in(i) for name in names for i in subscripts_of(name))
    known = whole.signature[1]
    for factor in sorted(factors, key=lambda asked: len(asked.givens)):
        if factor.signature[1] != known:
            return False
        known |= factor.signature[0]
    return True


def _has_density(meanings: Meanings, role: str) -> bool:
    usage = meanings.chance.usage
    heads = (m.head for name in usage.names for m in meanings.functions(name) if m.head)
    return any(role in usage.asked(head).signature[0] for head in heads)


def has_chance(node: Node, meanings: Meanings) -> bool:
    """Whether a tree has a moment or a law in it."""
    usage = meanings.chance.usage
    return any(
        as_moment(n) or usage.is_law(n) or is_entropy(n) or is_information(n) or is_divergence(n)
        for n in node.walk()
    )


def has_chance_through(meanings: Meanings, node: Node) -> bool:
    """Whether a tree has a moment or a law in it, or in a definition that it uses."""
    return any(has_chance(tree, meanings) for tree in reached_from(meanings, node))


def reached_from(meanings: Meanings, node: Node) -> list[Node]:
    """The tree, and the formulas that it uses. Those of laws count only where they are called."""
    found, waiting = list[Node](), [node]
    while waiting:
        if (tree := waiting.pop()) not in found:
            found.append(tree)
            calls = {id(call.function): call for call in tree.find(Call)}
            for symbol in free_values(tree):
                call = calls.get(id(symbol))
                meaning = overload(meanings, call) if call else meanings.meaning(symbol)
                waiting += [meaning.body] if isinstance(meaning, Definition) else []
    return found


def claims_a_law(left: Node, right: Node, meanings: Meanings) -> bool:
    """Whether `left \\sim right` is about a formula in variables that all have named laws."""
    if isinstance(left, Unparsed | Row) or not named_law(right, after_sim=True):
        return False
    variables, chance = random_in(meanings, left), meanings.chance
    is_formula = not isinstance(left, Symbol) or isinstance(meanings.meaning(left), Definition)
    return (
        is_formula
        and bool(variables)
        and all(chance.named(chance.usage.role_of(v)) for v in variables)
    )


def _lists_a_trajectory(statement: Parsed) -> bool:
    left, right = statement.entry.statement.sides[:2]
    texts = [token.text for token in right]
    named = len(left) == 1 and is_a(left[0].text, Custom.TRAJECTORY)
    return named and texts[:1] in (["("], [r"\{"]) and r"\dots" in texts


def _is_spelled_out(variable: Node, moment: Node) -> bool:
    """As a sum or an integral over the variable, whose law cannot then be moved to fit it."""
    bound = (
        s for node in moment.walk() if isinstance(node, Integral | Over) for s in bound_by(node)
    )
    return stem_of(variable) in map(stem_of, bound)
