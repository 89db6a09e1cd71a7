"""A precedence parser from the tokens of one side to its tree."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from verify.notation.problems import MOST_NESTING, Unreadable
from verify.notation.syntax import application, brackets, operators, scripts
from verify.notation.syntax.ellipsis import expand
from verify.notation.syntax.lexicon import JOINTS, SIGNS, is_name, is_prose, word_of
from verify.notation.syntax.scope import extend_sums
from verify.notation.syntax.tokens import (
    Token,
    argument,
    closing,
    outside_brackets,
    spelled,
    step,
    text_at,
)
from verify.notation.syntax.tree import NONE, Kind, Node
from verify.notation.syntax.vocabulary import Vocabulary


def parse(tokens: Sequence[Token], vocabulary: Vocabulary, at: int = 0) -> Node:
    """`at` is where to complain if there are no tokens."""
    return Parser([], vocabulary, 0, at).whole(_without_crossing_braces(tokens))


def parse_condition(tokens: Sequence[Token], vocabulary: Vocabulary, at: int = 0) -> Node:
    return brackets.condition(Parser([], vocabulary, 0, at), _without_crossing_braces(tokens))


class Parser:
    """Reads a stretch of tokens. Each bracket and each argument gets a parser of its own."""

    def __init__(
        self, tokens: Sequence[Token], vocabulary: Vocabulary, depth: int, at: int
    ) -> None:
        self.tokens = _without_layout(tokens)
        self.vocabulary, self.depth, self.position = vocabulary, depth, 0
        self.closers: tuple[str, ...] = ()  # of the bars that are open
        self.integrals = 0  # that still wait for their differential
        self._start = at

    def peek(self, ahead: int = 0) -> str:
        return text_at(self.tokens, self.position + ahead)

    def take(self) -> Token:
        self.position += 1
        return self.tokens[self.position - 1]

    def accept(self, *texts: str) -> bool:
        found = self.peek() in texts
        self.position += found
        return found

    @property
    def here(self) -> int:
        """The offset of the next token, or else of the last."""
        tokens = self.tokens[self.position : self.position + 1] or self.tokens[-1:]
        return tokens[0].start if tokens else self._start

    def node(self, kind: Kind, text: str, children: Sequence[Node], start: int) -> Node:
        last = self.tokens[self.position - 1].end if self.position else start
        end = max([last, *(child.end for child in children)])
        return Node(kind, text, tuple(children), start, end)

    def argument(self) -> list[Token]:
        start = self.position
        found, self.position = argument(self.tokens, start)
        signed = int(self.peek().isdigit())  # A^-1, but x^- is a name
        more = {r"\frac": 2, r"\sqrt": 1, "-": signed}.get(text_at(self.tokens, start), 0)
        for _ in range(more):
            self.position = argument(self.tokens, self.position)[1]
            found = self.tokens[start : self.position]
        return found

    def inner(self, tokens: Sequence[Token]) -> Parser:
        self._require_room(self.depth)
        return Parser(tokens, self.vocabulary, self.depth + 1, self.here)

    def whole(self, tokens: Sequence[Token]) -> Node:
        parser = self.inner(tokens)
        tree = parser.expression()
        if parser.peek():
            raise parser.unexpected()
        return tree

    def unexpected(self) -> Unreadable:
        text = self.peek()
        if not text:
            return Unreadable("the formula breaks off here, where a value should follow", self.here)
        if is_prose(text):
            return Unreadable(f'the words "{word_of(text)}" stand inside a formula', self.here)
        if text[0] == "\\" and text[1:2].isalpha() and text not in (r"\mid", r"\dots", *JOINTS):
            return Unreadable(f"`{text}` is not notation that can be checked", self.here)
        return Unreadable(f"`{text}` was not expected here", self.here)

    def expression(self) -> Node:
        start, terms = self.here, [self._term()]
        while self.peek() in SIGNS:
            terms.append(self._term())
        terms = extend_sums(expand(terms, _summed)) if len(terms) > 1 else terms
        return terms[0] if len(terms) == 1 else self.node("add", "", terms, start)

    def _term(self) -> Node:
        start, negative = self.here, False
        while self.peek() in SIGNS:
            negative ^= self.take().text == "-"
        term = self.product()
        if operators.is_evaluation_bar(self):
            term = operators.evaluated(self, term)
            if self.starts_factor() or self.peek() in JOINTS:
                mark = JOINTS[self.take().text] if self.peek() in JOINTS else " "
                term = self.node("product", mark, [term, self.product()], start)
        return self.node("negate", "", [term], start) if negative and term.kind != "dots" else term

    def product(self) -> Node:
        """The rest of the product."""
        start, factors, marks = self.here, [self.factor()], ""
        while True:
            if self.peek() in JOINTS:
                marks += JOINTS[self.take().text]
                factors.append(self._signed_factor())
            elif self.peek() == "." and self.peek(1) and not self.peek(1).isdigit():
                self.take()  # a full stop for a dot, as in a.b
                marks += "."
                factors.append(self.factor())
            elif self.peek() == "/":
                factors[-1] = self._divided(factors[-1])
            elif self.starts_factor():
                marks += " "
                factors.append(self.factor())
            else:
                return self.multiplied(factors, marks, start)

    def multiplied(self, factors: list[Node], marks: str, start: int) -> Node:
        if len(factors) > 1 and any(factor.kind == "dots" for factor in factors):
            factors = expand(factors, lambda *parts: Node("over", r"\prod", parts))
            marks = " " * (len(factors) - 1)
        return factors[0] if len(factors) == 1 else self.node("product", marks, factors, start)

    def adjacent(self) -> Node:
        """Factors up to a sign, a dot, a slash or another operator."""
        start, factors = self.here, [self._signed_factor()]
        while self.starts_factor() and not operators.starts_operator(self):
            factors.append(self.factor())
        return self.multiplied(factors, " " * (len(factors) - 1), start)

    def _signed_factor(self) -> Node:
        start = self.here
        return (
            self.node("negate", "", [self.factor()], start) if self.accept("-") else self.factor()
        )

    def _divided(self, numerator: Node) -> Node:
        """In a/2b the b is below, but in 1/2 b and a/2 (b + c) it is not."""
        self.take()
        start, factors = self.here, [self._signed_factor()]
        while (
            self.starts_factor()
            and not operators.starts_operator(self)
            and self.here == self.tokens[self.position - 1].end
            and not (self.peek() in ("(", "[") and numerator.kind == factors[0].kind == "number")
        ):
            factors.append(self.factor())
        below = self.multiplied(factors, " " * (len(factors) - 1), start)
        fraction = self.node("fraction", "", [numerator, below], numerator.start)
        if len(factors) > 1 or (self.starts_factor() and not operators.starts_operator(self)):
            return replace(fraction, doubt="a slash divides by the factors that touch it")
        return fraction

    def starts_factor(self) -> bool:
        self._open_idle_braces()
        text = self.peek()
        if not text or text in self.closers or (self.integrals and operators.at_differential(self)):
            return False
        stops = (*SIGNS, *JOINTS, "/", ".", r"\rvert", r"\rVert", ",", ";", r"\mid")
        return text not in stops and not operators.is_evaluation_bar(self)

    def factor(self) -> Node:
        self._require_room(self.depth)
        self.depth += 1
        self._open_idle_braces()
        made = operators.operator(self) or brackets.indicator(self) or self.primary()
        made = scripts.postfix(self, application.applied(self, made))
        self.depth -= 1
        return made

    def primary(self) -> Node:
        text, start = self.peek(), self.here
        if text.isdigit() or (text == "." and self.peek(1).isdigit()):
            return self._number()
        if is_name(text):
            return self.node("symbol", self.take().text, [], start)
        if self.accept(r"\infty"):
            return self.node("number", text, [], start)
        if self.accept(r"\dots"):
            return self.node("dots", "", [], start)
        if self.accept(r"\binom"):
            return self.node("apply", "binom", [self.whole(self.argument()) for _ in "nk"], start)
        if self.accept(r"\sqrt"):
            degree = self.whole(brackets.inside(self)) if self.peek() == "[" else NONE
            inside = brackets.bracket(self) if self.peek() == "(" else self.whole(self.argument())
            if degree:
                return self.node("apply", "root", [inside, degree], start)
            return self.node("apply", "sqrt", [inside], start)
        if found := brackets.enclosed(self):
            return found
        raise self.unexpected()

    def _number(self) -> Node:
        start, digits = self.here, ""
        while self.peek().isdigit() or (
            self.peek() == "." and "." not in digits and self.peek(1).isdigit()
        ):
            digits += self.take().text
        if digits == "1" and (self.peek(), self.peek(1)) == ("e", "-") and self.peek(2).isdigit():
            self.position += 2
            digits = "1e-" + self._number().text
        if len(digits) > 40:
            raise Unreadable("this number has more than 40 digits", start)
        return self.node("number", digits, [], start)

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
            if len(inside) > 1 and (sums or (groups and not operator)) and not letters:
                return
            self.tokens[self.position : end + 1] = inside

    def _require_room(self, depth: int) -> None:
        if depth > 2 * MOST_NESTING:
            raise Unreadable(f"this nests past the limit of {MOST_NESTING} levels", self.here)


def _without_layout(tokens: Sequence[Token]) -> list[Token]:
    """Row breaks and tabs mean nothing in brackets, unless a table or a script holds them."""
    idle = {i for i, token in outside_brackets(tokens) if token.text in (r"\\", "&", r"\quad")}
    return [token for i, token in enumerate(tokens) if i not in idle]


def _summed(entry: Node, first: Node, last: Node) -> Node:
    return Node("over", r"\sum", (entry, first, last), bracketed=True)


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
