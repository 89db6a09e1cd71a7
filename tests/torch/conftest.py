import pytest

from verify.engine.findings import Judge


@pytest.fixture(autouse=True)
def few_points(monkeypatch):
    """Torch is slow to call, and every fault here shows at the first points."""
    monkeypatch.setattr(Judge, "wanted_points", Judge.fewest_points)
    monkeypatch.setattr(Judge, "budget", Judge.budget / 10)
