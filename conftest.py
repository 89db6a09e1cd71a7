"""A short search for the tests and notes that are not about the search itself.

Mark a test `full_search` to give it the search that users get. `--full-search` does so for all.
"""

import pytest

from verify.engine import search
from verify.engine.findings import Judge
from verify.engine.sizes import choose_sizes

SHAPES = 6  # the first are the equal, the distinct, and those with a size of 1
POINTS_A_SHAPE = 8


def pytest_addoption(parser):
    parser.addoption("--full-search", action="store_true", help="shorten no search")


def pytest_configure(config):
    config.addinivalue_line("markers", "full_search: needs all the shapes and points of a search")


def first_sizes(ranges, wanted, seed):
    return choose_sizes(ranges, wanted, seed)[: wanted * SHAPES // search.WANTED_SHAPES]


# A hook, since fixtures do not reach the items of a note.
@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    with pytest.MonkeyPatch.context() as patch:
        if not (item.get_closest_marker("full_search") or item.config.getoption("full_search")):
            patch.setattr(Judge, "wanted_points", SHAPES * POINTS_A_SHAPE)
            patch.setattr(Judge, "points_a_visit", POINTS_A_SHAPE)
            patch.setattr(Judge, "budget", Judge.budget / 4)
            patch.setattr(search, "choose_sizes", first_sizes)
            patch.setattr(search.Search, "_find_at_large_sizes", lambda self: None)
        return (yield)
