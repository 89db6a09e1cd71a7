"""Read or check a note that a test holds as text."""

import tempfile
from pathlib import Path

import numpy as np

from verify.policy.account import account
from verify.policy.checking import check_note, read_note
from verify.policy.options import Options
from verify.worlds.claims import claim_of, quick_value


def _on_file(function, text, name, options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return function(str(path), Options(**options))


def read(text, name="note.md", **options):
    return _on_file(read_note, text, name, options)


def accounted(text, **options):
    """All but the verdicts."""
    return account(read(text, **options))


def check(text, name="note.md", **options):
    return _on_file(check_note, text, name, options)


def note(declarations, *displays):
    """The declarations take one line, so display n is on line n + 1."""
    inline = " ".join(f"${line.strip()}$." for line in declarations.split(" ;; ") if line)
    return "\n".join([inline, *(f"$${display}$$" for display in displays)]) + "\n"


def statements(text, **options):
    """How each link was read."""
    return [placed.link.statement for placed in read(text, **options).links]


def agrees(link):
    """Whether the sides are close at two ordinary points. Far quicker than a check."""
    claim, rng, found = claim_of(link, 0), np.random.default_rng(0), []
    for shift in (0, 1):
        sizes = {
            name: 1 if high == 2 else min(max(2 + (i + shift) % 3, low), high)
            for i, (name, (low, high)) in enumerate(claim.sizes.items())
        }
        point = [np.asarray(domain.at(sizes).draw(rng)) for domain in claim.inputs.values()]
        left, right = (quick_value(link, side, sizes, point) for side in link.compared)
        found.append(left.shape == right.shape and np.allclose(left, right, 1e-4, 1e-4))
    return all(found)


def verdicts(text, **options):
    """Of each link. Nothing may be left unread."""
    result = check(text, **options)
    assert [remark.message for remark in result.unread] == []
    return [link.report.verdict for link in result.claims]
