"""Check notes, here or in worker processes that never outlive the command.

`ProcessPoolExecutor` cannot stop a running task before Python 3.14, and one killed worker costs it
every task without saying which was at fault. So each worker is a plain `Process` with a pipe.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait

from verify.output.selection import refusal
from verify.policy.options import Options
from verify.policy.results import NoteResult
from verify.problems import our_fault
from verify.source.formats import STANDARD_INPUT

Advance = Callable[[float], None]  # is told how many notes are done


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def results(
    names: Sequence[str], options: Options, jobs: int, advance: Advance
) -> Generator[NoteResult, None, None]:
    """The result of each note, in order. Closing the generator ends the workers."""
    # A worker has no standard input.
    if min(jobs, len(names)) > 1 and STANDARD_INPUT not in names:
        yield from _in_workers(names, options, jobs, advance)
        return
    for i, name in enumerate(names):
        yield _check(name, options, lambda done, links, i=i: advance(i + done / links))


def _check(name: str, options: Options, progress: Callable[..., None] | None = None) -> NoteResult:
    try:
        from verify.policy.checking import check_note

        return check_note(name, options, progress)
    except Exception as error:
        return refusal(name, our_fault(error))


def _in_workers(
    names: Sequence[str], options: Options, jobs: int, advance: Advance
) -> Iterator[NoteResult]:
    waiting, done = deque(names), dict[str, NoteResult]()
    workers: list[_Worker] = []
    try:
        for name in names:
            while name not in done:
                while waiting and len(workers) < jobs:
                    with _interrupts_deferred():
                        workers.append(_Worker(options))
                    workers[-1].give(waiting.popleft())
                ready = wait([worker.pipe for worker in workers])
                for worker in [worker for worker in workers if worker.pipe in ready]:
                    done[worker.note] = worker.result()
                    if waiting and worker.process.is_alive():
                        worker.give(waiting.popleft())
                    else:
                        worker.stop()
                        workers.remove(worker)
                advance(len(done))
            yield done[name]
    finally:
        for worker in workers:
            worker.stop()


class _Worker:
    def __init__(self, options: Options) -> None:
        # A forked process would inherit JAX's threads, and hang.
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs, options), daemon=True)
        self.process.start()
        theirs.close()
        self.note = ""

    def give(self, note: str) -> None:
        self.note = note
        with suppress(OSError):  # `result` reports a worker that has died
            self.pipe.send(note)

    def result(self) -> NoteResult:
        try:
            return self.pipe.recv()
        except (EOFError, OSError):
            self.process.join()
            return refusal(self.note, _cause_of_death(self.process.exitcode or 0))

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def _cause_of_death(code: int) -> str:
    if code >= 0:
        return f"the worker that checked this note stopped with exit code {code}"
    name = {s.value: s.name for s in signal.Signals}.get(-code, f"signal {-code}")
    advice = ". If memory ran out, try fewer --jobs" if name == "SIGKILL" else ""
    return f"the worker that checked this note was killed by {name}{advice}"


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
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


def _serve(pipe: Connection, options: Options) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command decides what Ctrl-C means
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            pipe.send(_check(pipe.recv(), options))


def _exit_with_parent() -> None:
    """A command that is killed cannot stop its workers, so each watches for that itself."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
