"""Settings that save time and change no result, and a fresh memory for each test."""

import gc
import os
import sys

import pytest

# Each worker has one core, on which more BLAS threads would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# Tracing makes many objects and few cycles, and each full collection walks all of JAX's caches.
gc.set_threshold(50_000, 20, 20)


@pytest.fixture(autouse=True)
def _nothing_remembered():
    if memory := sys.modules.get("verify.policy.memory"):
        memory.forget()
