"""The laws of a counterexample, as small tables of fractions."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import numpy as np

from verify.context.network import network_of
from verify.problems import Misfit, Unreadable
from verify.report_data import Counterexample
from verify.terms.chance.joint import JointLaw
from verify.terms.links import Link
from verify.worlds.claims import quick_frame

_LARGEST_DENOMINATOR = 1000
_MOST_ENTRIES = 36


def tables_of(link: Link, example: Counterexample) -> Iterator[str]:
    """One sentence for each law whose variables all have a few states."""
    builder, point = link.chain.resolver, [example.inputs[term.label] for term in link.inputs]
    for law in list(builder.setting.roles):
        # A law that the link does not use needs inputs or sizes that the example lacks.
        with np.errstate(all="ignore"), suppress(Unreadable, Misfit, ValueError, KeyError):
            if (table := JointLaw(builder, law, {}, {}).table()) is None:
                continue
            masses = np.asarray(quick_frame(link, example.sizes, point).real(table))
            if masses.size <= _MOST_ENTRIES:
                name = f"{law}({', '.join(network_of(builder.setting, law))})"
                yield f"By state, {name} is {_listed(masses)}."


def _listed(masses: np.ndarray) -> str:
    if masses.ndim:
        return f"[{', '.join(map(_listed, masses))}]"
    simple = Fraction(float(masses)).limit_denominator(_LARGEST_DENOMINATOR)
    return str(simple) if abs(simple - masses) < 1e-12 else f"{masses:.4g}"
