"""What the engine's tests share."""

from dataclasses import dataclass, field
from typing import Any

import pytest

from verify import Real, Refuted

VECTOR = {"x": Real("N")}
SMALL = {"N": (1, 2)}


@dataclass
class Twins:
    """A right claim about `f`, and a wrong one that resembles it."""

    check: Any
    f: Any
    right: Any
    wrong: Any
    inputs: dict = field(default_factory=lambda: VECTOR)
    options: dict = field(default_factory=dict)

    def assert_told_apart(self):
        names = {name: None for domain in self.inputs.values() for name in domain.size_names()}
        options = {"sizes": dict.fromkeys(names, (1, 2))} | self.options
        assert self.check(self.f, self.right, self.inputs, **options).verdict == "holds"
        with pytest.raises(Refuted):
            self.check(self.f, self.wrong, self.inputs, **options)
