"""For each piece of notation, an identity holds and its twin with a slip does not."""

from pathlib import Path

import pytest

from tests.notes import agrees, note, read
from verify.syntax.parser import parse
from verify.syntax.printing import latex
from verify.syntax.spelling import respell
from verify.syntax.tokens import tokenise


def identities():
    declarations = ""
    for line in Path(__file__).with_name("identities.txt").read_text("utf-8").splitlines():
        if line.startswith("@"):
            declarations = line[1:]
        elif line and not line.startswith("#"):
            right, slip = line.split(" ~> ")
            old, new = slip.split(" | ")
            before, found, after = right.rpartition(old)
            assert found, line
            yield pytest.param(declarations, right, before + new + after, id=right[-60:])


def links(declarations, displays):
    found = read(note(declarations, *displays.split(" ;; ")), infer=False)
    assert [problem.message for problem in found.problems] == []
    assert len(found.links) == 1
    return found


@pytest.mark.parametrize(("declarations", "right", "wrong"), list(identities()))
def test_an_identity_holds_and_its_twin_does_not(declarations, right, wrong):
    assert agrees(links(declarations, right).links[0].link)
    assert not agrees(links(declarations, wrong).links[0].link)


@pytest.mark.parametrize(("declarations", "right", "wrong"), list(identities()))
def test_a_printed_tree_reads_back_the_same(declarations, right, wrong):
    found = links(declarations, right)
    (placed,) = found.links
    for side in placed.link.nodes:
        tokens = respell(tokenise(latex(side)))
        assert parse(tokens, placed.parsed.vocabulary) == side
