"""Facts that words alone give: named formulas, and steps that we cannot follow."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from verify.context.facts import END, Bearing, Definition, Origin, Scope, UnreadCondition
from verify.context.mentions import Mention
from verify.context.names import names_in
from verify.context.outline import Outline
from verify.context.sentences import DISPLAY, INLINE, Sentence
from verify.conventions.words import Cue, cue_at, has_cue
from verify.problems import Unreadable
from verify.source.passages import Passage
from verify.syntax.lexicon import IDENTITIES, ONES
from verify.syntax.parser import parse
from verify.syntax.printing import latex
from verify.syntax.spelling import respell
from verify.syntax.tokens import Token, split, tokenise
from verify.syntax.tree import Call, Node, Symbol
from verify.syntax.trees import is_plain
from verify.syntax.vocabulary import Vocabulary

_ARGUMENT, _SECOND = Symbol(r"\iota"), Symbol(r"\upsilon")


def takes_an_argument(mention: Mention) -> bool:
    return "@" in mention.formula and not mention.argument


def defined_in_words(
    mention: Mention, outline: Outline, vocabulary: Vocabulary
) -> Definition | None:
    """ "σ is the logistic function", "p is the softmax of z", "J is the n × n identity"."""
    symbol, shape = mention.symbol, mention.space.shape
    if symbol is None:
        return None
    is_unit = mention.formula.startswith(r"\mathbf{e}")
    slots = symbol.indices if is_unit and all(map(is_plain, symbol.indices)) else ()
    below = (
        latex(symbol.indices[0]) if is_unit and symbol.indices else str(shape[0]) if shape else ""
    )
    built_in = symbol.name in (*IDENTITIES, *ONES, r"\mathbf{e}")
    if (built_in and (symbol.indices or not shape)) or (is_unit and not symbol.indices):
        return None
    text = mention.formula.replace("@", r"\iota ").replace("~", r"\upsilon ")
    parameters = (_ARGUMENT, _SECOND) if "~" in mention.formula else (_ARGUMENT,)
    text = text.replace("#", f"_{{{below}}}" if below else "")
    body = parse(respell(tokenise(text)), Vocabulary())
    if mention.argument:
        with suppress(Unreadable):
            argument = replace(parse(mention.argument, vocabulary), bracketed=True)
            body = body.rewritten(lambda node: argument if node == _ARGUMENT else None)
    # A size that is given to I is soon forgotten, since the same letter serves for every size.
    scope = range(outline.start(mention.at), outline.end(mention.at) if built_in else END)
    return Definition(
        span=mention.span,
        origin=mention.origin,
        scope=Scope(scope),
        symbol=symbol,
        pattern=tuple(None if slots else latex(index) for index in symbol.indices),
        at=mention.clause.start,
        body=placed(body, symbol),
        head=Call(symbol, parameters, "," * (len(parameters) - 1))
        if takes_an_argument(mention)
        else None,
        anew=True,
    )


def placed(node: Node, where: Node) -> Node:
    """A fault in our own formula is reported at the name that stands for it."""
    return replace(
        node.mapped(lambda child: placed(child, where)), start=where.start, end=where.start
    )


def unread_steps(
    sentences: Sequence[Sentence], outline: Outline, formulas: Mapping[Passage, Sequence[Token]]
) -> Iterator[UnreadCondition]:
    """From "setting this to zero" on, equations are no identities."""
    for sentence in sentences:
        words = sentence.texts
        for at in range(len(words)):
            later = words[at + 1 : at + 14]
            zeroes = cue_at(words, at, Cue.CHOOSING) and has_cue(later, Cue.ZERO)
            zeroes = zeroes and not later[0].startswith(("expectation", "limit"))
            holds = cue_at(words, at, Cue.HOLDING) and has_cue(later, Cue.FIXED)
            holds = holds and not has_cue(words, Cue.OTHERS)  # which `partials` can follow
            if not (zeroes or holds or cue_at(words, at, Cue.SOLVING)):
                continue
            first = max((i + 1 for i in range(at) if words[i] == DISPLAY), default=0)
            last = next((i for i in range(at, len(words)) if words[i] == DISPLAY), len(words)) - 1
            start = sentence.start if holds or sentence.is_heading else sentence.words[first].start
            inline = (w.passage for w in sentence.words if w.passage and w.text == INLINE)
            yield UnreadCondition(
                names=frozenset(t.text for passage in inline for t in formulas.get(passage, ())),
                span=(sentence.words[first].start, sentence.words[last].end),
                origin=Origin.PROSE,
                scope=Scope(range(start, outline.end(sentence.start))),
                bearing=Bearing.DERIVATIVES if holds else Bearing.EQUATIONS,
            )


def names_at(
    sentence: Sentence, at: int, formulas: Mapping[Passage, Sequence[Token]]
) -> list[Symbol]:
    """The names that a word of a sentence lists or declares, if it is such a formula."""
    passage = sentence.words[at].passage if 0 <= at < len(sentence.words) else None
    tokens = formulas.get(passage, ()) if passage and passage.kind == "inline" else ()
    with suppress(Unreadable):
        return names_in(split(tokens, r"\in")[0], [t.text for t in tokens]) if tokens else []
    return []
