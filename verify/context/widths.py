"""Layers of widths n_l and n_{l-1} are checked with one width n."""

from __future__ import annotations

import re
from collections.abc import Sequence

from verify.context.entries import Contents
from verify.conventions.letters import Custom, is_a
from verify.syntax.lexicon import is_letter
from verify.syntax.tokens import Token, past_indices, spelled, text_at

_SHIFTED = re.compile(r"[_^]\{[(\[]?(?:\\ell|[a-z])[-+]1[)\]]?\}")


def give_layers_one_width(contents: Contents) -> None:
    widths = {
        token.text: token.start
        for tokens in contents.formulas.values()
        for at, token in enumerate(tokens)
        if _is_a_width(tokens, at)
    }

    def plain(tokens: Sequence[Token]) -> list[Token]:
        ends = {at: past_indices(tokens, at + 1) for at, t in enumerate(tokens) if t.text in widths}
        dropped = {i for at, end in ends.items() for i in range(at + 1, end)}
        return [token for at, token in enumerate(tokens) if at not in dropped]

    if widths:
        contents.entries = [e.with_tokens(plain(e.statement.tokens)) for e in contents.entries]
        contents.formulas = {key: plain(tokens) for key, tokens in contents.formulas.items()}
        contents.assumed |= {f"all layers have one width {n}": at for n, at in widths.items()}


def _is_a_width(tokens: Sequence[Token], at: int) -> bool:
    """A letter with a subscript such as l - 1, in a shape."""
    if not is_letter(tokens[at].text) or text_at(tokens, at + 1) not in ("_", "^"):
        return False
    end = past_indices(tokens, at + 1)
    in_a_shape = r"\times" in (text_at(tokens, at - 1), text_at(tokens, end))
    in_a_shape |= spelled(tokens[max(at - 3, 0) : at]) == r"\mathbb{R}^{"
    is_size = is_a(tokens[at].text, Custom.SIZE)
    return is_size and in_a_shape and bool(_SHIFTED.fullmatch(spelled(tokens[at + 1 : end])))
