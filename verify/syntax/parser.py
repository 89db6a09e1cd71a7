"""A precedence parser from the tokens of one side to its tree."""

from __future__ import annotations

from collections.abc import Sequence

from verify.conventions.letters import core_of, is_a_direction
from verify.problems import Unreadable
from verify.syntax import application, brackets, limits, numerals, operators, scripts
from verify.syntax.cursor import Cursor
from verify.syntax.ellipsis import expand
from verify.syntax.joining import join_words
from verify.syntax.lexicon import EITHER_SIGN, JOINTS, SIGNS, TRANSPOSES, is_name
from verify.syntax.progressions import with_tail, without_dots
from verify.syntax.scope import extend_sums, shorten_derivatives
from verify.syntax.spectra import extreme_value
from verify.syntax.tokens import Token, closing, outside_brackets, spelled, step, text_at
from verify.syntax.tree import (
    ONE,
    TWO,
    Add,
    Apply,
    Column,
    Dots,
    Fraction,
    Infinity,
    Joint,
    Negate,
    Node,
    Number,
    Product,
    Row,
    Symbol,
)
from verify.syntax.trees import name_of, product_of
from verify.syntax.vocabulary import Vocabulary


def parse(tokens: Sequence[Token], vocabulary: Vocabulary, at: int = 0) -> Node:
    """`at` is where to complain if there are no tokens."""
    return _Parser([], vocabulary, 0, at).whole(_prepared(tokens, vocabulary))


def parse_condition(tokens: Sequence[Token], vocabulary: Vocabulary, at: int = 0) -> Node:
    return brackets.condition(_Parser([], vocabulary, 0, at), _prepared(tokens, vocabulary))


class _Parser(Cursor):
    def expression(self) -> Node:
        start, terms = self.here, [self._term()]
        while self.peek() in SIGNS:
            terms.append(self._term())
            terms = limits.under_one_bar(terms)
        if len(terms) > 1:
            terms = without_dots(with_tail(limits.with_higher_terms(terms)), "sum")
            terms = extend_sums(shorten_derivatives(terms))
        return terms[0] if len(terms) == 1 else self.since(start, Add(tuple(terms)))

    def _term(self) -> Node:
        start, negative = self.here, False
        while self.peek() in ("+", "-"):
            negative ^= self.take().text == "-"
        if self.peek() in EITHER_SIGN:
            either = self.since(start, Symbol(self.take().text))
            term = self.since(start, product_of([either, self.product()], None))
        else:
            term = self.product()
        if operators.is_evaluation_bar(self):
            term = operators.evaluated(self, term)
            if self.starts_factor() or self.peek() in JOINTS:
                joint = JOINTS[self.take().text] if self.peek() in JOINTS else Joint.NONE
                term = self.since(start, Product((term, self.product()), (joint,)))
        return self.since(start, Negate(term)) if negative and not isinstance(term, Dots) else term

    def product(self) -> Node:
        start, factors, joints = self.here, [self.factor()], list[Joint]()
        while True:
            if self.peek() in JOINTS:
                joints.append(JOINTS[self.take().text])
                factors.append(self._signed_factor())
            elif self.peek() == "." and self.peek(1) and not self.peek(1).isdigit():
                self.take()  # a full stop for a dot, as in a.b
                joints.append(Joint.DOT)
                factors.append(self.factor())
            elif self.accept(r"\bmod"):
                pair = (self._multiplied(factors, start, joints), self.adjacent())
                factors, joints = [self.since(start, Apply("mod", pair))], []
            elif self.peek() == "/":
                factors[-1] = self._divided(factors[-1])
            elif self.starts_factor():
                if value := extreme_value(factors[-1], factor := self.factor()):
                    factors[-1] = value
                else:
                    joints.append(Joint.NONE)
                    factors.append(factor)
            else:
                return self._multiplied(factors, start, joints)

    def _multiplied(
        self, factors: list[Node], start: int, joints: list[Joint] | None = None
    ) -> Node:
        if len(factors) > 1 and any(isinstance(factor, Dots) for factor in factors):
            if all(isinstance(factor, Dots) or _is_a_column(factor) for factor in factors):
                return self.since(start, Row(tuple(expand(factors))))
            if len(factors) == 3 and all(isinstance(f, Number | Dots) for f in factors):
                raise Unreadable("dots between two numbers may be a range or a remainder", start)
            factors, joints = without_dots(factors, "prod"), None
        return factors[0] if len(factors) == 1 else self.since(start, product_of(factors, joints))

    def adjacent(self, is_an_angle: bool = False) -> Node:
        start, factors = self.here, [self._signed_factor()]
        while self.starts_factor() and not operators.starts_operator(self):
            names = {symbol.name for factor in factors for symbol in factor.find(Symbol)}
            if operators.at_differential(self) and self.peek(1) in names:
                break  # \cos x dx
            if is_an_angle and self._ends_an_angle(factors):
                break
            factors.append(self.factor())
        return self._multiplied(factors, start)

    def _ends_an_angle(self, argument: Sequence[Node]) -> bool:
        """The direction of \\cos \\theta \\hat x, and the 2 of \\cos x^2 2x."""
        has_a_letter = any(s.name != r"\pi" for part in argument for s in part.find(Symbol))
        is_new = is_a_direction(self.peek()) or numerals.starts_a_number(self)
        return has_a_letter and is_new

    def _signed_factor(self) -> Node:
        start = self.here
        return self.since(start, Negate(self.factor())) if self.accept("-") else self.factor()

    def _divided(self, top: Node) -> Node:
        """In a/2b the b is below, but in 1/2 b and a/2 (b + c) it is not."""
        self.take()
        start, factors = self.here, [self._signed_factor()]
        numbers = isinstance(top, Number) and isinstance(factors[0], Number)
        while (
            self.starts_factor()
            and not operators.starts_operator(self)
            and self.here == self.tokens[self.position - 1].end
            and not (self.peek() in ("(", "[") and numbers)
        ):
            factors.append(self.factor())
        return self.since(top.start, Fraction(top, self._multiplied(factors, start), slash=True))

    def starts_factor(self) -> bool:
        if self.peek() == "{" and self.peek(1) in SIGNS:  # x {- y} shows a difference
            del self.tokens[closing(self.tokens, self.position)], self.tokens[self.position]
        self._open_idle_braces()
        text = self.peek()
        if not text or text in self.closers or (self.integrals and operators.at_differential(self)):
            return False
        stops = (*SIGNS, *JOINTS, "/", ".", r"\rvert", r"\rVert", ",", ";", r"\mid")
        return text not in stops and not operators.is_evaluation_bar(self)

    def factor(self) -> Node:
        self.require_room()
        self.depth += 1
        self._open_idle_braces()
        made = operators.operator(self) or brackets.indicator(self) or self.primary()
        made = scripts.postfix(self, application.applied(self, made))
        self.depth -= 1
        return made

    def primary(self) -> Node:
        text, start = self.peek(), self.here
        if numerals.starts_a_number(self):
            return numerals.number(self)
        if is_name(text):
            return self.since(start, Symbol(self.take().text))
        if self.accept(r"\infty"):
            return self.since(start, Infinity())
        if self.accept(r"\dots"):
            return self.since(start, Dots())
        if self.accept(r"\neg"):
            return self.since(start, Apply("neg", (self.factor(),)))
        if self.accept(r"\binom"):
            pair = tuple(self.whole(self.argument()) for _ in "nk")
            return self.since(start, Column(pair) if _are_entries(*pair) else Apply("binom", pair))
        if self.accept(r"\sqrt"):
            degree = self.whole(self.inside()) if self.peek() == "[" else None
            inside = self._radicand()
            root = Apply("root", (inside, degree)) if degree else Apply("sqrt", (inside,))
            return self.since(start, root)
        if found := brackets.enclosed(self):
            return found
        raise self.unexpected()

    def _radicand(self) -> Node:
        """The bar of \\sqrt 25 covers one digit, but nobody means it to."""
        if self.peek() == "(":
            return brackets.bracket(self)
        start = self.position
        found = self.argument()
        while self.tokens[start].text.isdigit() and self.peek().isdigit():
            if self.here != found[-1].end:
                break
            found.append(self.take())
        return self.whole(found)

    def _open_idle_braces(self) -> None:
        """Braces do not show, so they group only where their author plainly meant them to."""
        while self.peek() == "{":
            end = closing(self.tokens, self.position)
            inside = self.tokens[self.position + 1 : end]
            before, after = self.peek(-1), text_at(self.tokens, end + 1)
            bold_run = self.tokens[end].start == self.tokens[end].end and is_name(
                spelled(inside[:1])
            )
            groups = after in ("^", "_", "'", "/", "!") or before == "/"
            sums = any(t.text in (*SIGNS, r"\over", r"\choose", ",") for t in inside[:-1])
            operator = text_at(inside, 0) in (r"\nabla", r"\partial") and after != "/"
            letters = bold_run and all(is_name(token.text) for token in inside)  # \mathbf{UV}^T
            as_shown = letters or (
                after == "^" and _is_raised_as_shown(inside, self.tokens[end + 2 :])
            )
            if len(inside) > 1 and (sums or (groups and not operator)) and not as_shown:
                return
            self.tokens[self.position : end + 1] = inside


def _is_raised_as_shown(inside: Sequence[Token], above: Sequence[Token]) -> bool:
    """Equation editors write 4y^3 as `{4y}^3`. People who write `{X^T X}^{-1}` mean brackets."""
    texts = [token.text for _, token in outside_brackets(inside)]
    if not texts or not all(t.isdigit() or is_name(t) or t in SIGNS for t in texts):
        return False
    if len(texts) < len(inside) or not is_name(texts[-1]):
        return False
    turns = spelled(above[:3]).lstrip("{").startswith((*TRANSPOSES, "-1"))
    return not is_name(texts[0]) or not (turns or SIGNS.intersection(texts))


def _is_a_column(factor: Node) -> bool:
    """Vectors have no product, so with dots between them they stand side by side."""
    is_bold = name_of(factor).startswith((r"\mathbf", r"\vec"))
    return is_bold and core_of(name_of(factor)).islower()


def _prepared(tokens: Sequence[Token], vocabulary: Vocabulary) -> list[Token]:
    return _without_crossing_braces(join_words(tokens, vocabulary.words, vocabulary.letters))


def _without_crossing_braces(tokens: Sequence[Token]) -> list[Token]:
    """Equation editors write `{[ a }]`."""
    crossing, opened, depth = set(), [], 0
    for i, token in enumerate(tokens):
        if token.text == "{":
            opened.append((i, depth))
        elif token.text == "}" and opened:
            start, before = opened.pop()
            crossing |= {start, i} if before != depth else set()
        else:
            depth += step(token)
    return [token for i, token in enumerate(tokens) if i not in crossing]


def _are_entries(top: Node, bottom: Node) -> bool:
    """a_1 above a_2 is a vector, though it is typed as a binomial coefficient."""
    name = name_of(top)
    return (top, bottom) == (Symbol(name, (ONE,)), Symbol(name, (TWO,)))
