"""A worker process that answers over a pipe, and never outlives the command.

`ProcessPoolExecutor` cannot stop a running task before Python 3.14, and one killed worker costs it
every task without saying which was at fault. So each worker is a plain `Process` with a pipe.
"""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from typing import Any

_OBJECTS_A_COLLECTION = 50_000


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Worker:
    def __init__(self, serve: Callable[..., None], *arguments: Any) -> None:
        """`serve` is called in the new process, with its end of the pipe and the arguments."""
        # A forked process would inherit JAX's threads, and hang.
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_run, args=(serve, theirs, *arguments), daemon=True)
        self.process.start()
        theirs.close()

    def stop(self) -> None:
        self.process.kill()
        self.process.join()


@contextmanager
def interrupts_deferred() -> Iterator[None]:
    """A worker inherits the mask, so Ctrl-C cannot give it a traceback while it starts."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    resource_tracker.ensure_running()  # which would lift the mask if it started later
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Python would spend a tenth of its time seeking cycles among trees that are all in use."""
    before = gc.get_threshold()
    gc.set_threshold(_OBJECTS_A_COLLECTION, *before[1:])
    try:
        yield
    finally:
        gc.set_threshold(*before)


def _run(serve: Callable[..., None], pipe: Connection, *arguments: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command decides what Ctrl-C means
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, OSError), seldom_collecting():
        serve(pipe, *arguments)


def _exit_with_parent() -> None:
    """A command that is killed cannot stop its workers, so each watches for that itself."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
