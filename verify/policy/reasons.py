"""Words that give the reason for a step, and from which no fact was read."""

from __future__ import annotations

import re

from verify.context.chance.facts import Stated
from verify.context.chance.notation import as_moment
from verify.context.facts import Declaration, Fact, Property, Span
from verify.conventions.phrases import Trait
from verify.conventions.words import Cue, cue_at, words_in
from verify.policy.note import AnyLink, Note

_REACH = 300  # characters before a formula
_PAGE = 1500  # characters to each side
_FEWEST_FOREIGN = 3  # since English has its "et al."
_FEWEST_WORDS, _LEAST_ENGLISH = 20, 0.04  # running English has a share of about 0.25
_SPELLED = re.compile(r"[^\W\d_\u4e00-\u9fff]{2,}")
_COMMONEST = {"the", "of", "and", "is", "are", "that", "with", "this", "then", "we", "let", "if"}
# Korean, Cyrillic, kana, and the commonest small words of other European languages.
_FOREIGN = re.compile(
    r"[\uac00-\ud7af\u0400-\u04ff\u3040-\u30ff]{2,}"
    r"|\b(les|une|est|et|donc|du|los|las|que|und|ist"
    r"|che|della|abbiamo|quindi|è|não|uma|então|het|een|och|og|att|się|olur|için)\b"
)


def unread_reason(note: Note, link: AnyLink) -> Span | None:
    """As in "the noise has mean zero, so". Mere algebra needs no such words."""
    document, (start, end) = note.reading.contents.document, leading_words(note, link)
    if found := _FOREIGN.search(document.prose, start, end):
        return found.start(), end
    if is_in_another_language(note, link):
        return start, end
    words = words_in(document.prose, start, end)
    texts = [text for text, _, _ in words]
    read = [range(*fact.span) for fact in note.reading.context.facts if _is_imposed(fact)]
    is_law = link.statement.meanings.chance.usage.is_law
    has_a_law = any(as_moment(n) or is_law(n) for side in link.written for n in side.walk())
    cues = (Cue.TELLING, Cue.TELLING_OF_A_LAW) if has_a_law else (Cue.TELLING,)
    for at, (_, first, _) in enumerate(words):
        length = cue_at(texts, at, *cues)
        if length and not any(first in span for span in read):
            return first, words[at + length - 1][2]
    return None


def is_in_another_language(note: Note, link: AnyLink) -> bool:
    """Then we miss its "in the other case"."""
    start, end = link.parsed.entry.passage.outer
    page = note.reading.contents.document.prose[max(start - _PAGE, 0) : end + _PAGE]
    return len(_FOREIGN.findall(page)) >= _FEWEST_FOREIGN or _lacks_english(page)


def _lacks_english(page: str) -> bool:
    """A page of words in any alphabet, with next to none of those that English cannot avoid."""
    words = _SPELLED.findall(page)
    english = sum(word.lower() in _COMMONEST for word in words)
    return len(set(words)) >= _FEWEST_WORDS and english < _LEAST_ENGLISH * len(words)


def leading_words(note: Note, link: AnyLink) -> Span:
    document, end = note.reading.contents.document, link.parsed.entry.passage.outer[0]
    earlier = (p.outer[1] for p in document.passages if p.kind == "display" and p.outer[1] <= end)
    return max(end - _REACH, note.reading.context.outline.start(end), *earlier), end


def _is_imposed(fact: Fact) -> bool:
    if isinstance(fact, Property):
        return Trait.UNKNOWN not in fact.space.traits
    return isinstance(fact, Stated | Declaration)
