"""Check notes, here or in worker processes."""

from __future__ import annotations

import signal
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, wait

from verify.output.processes import Worker, interrupts_deferred
from verify.output.selection import refusal
from verify.policy.options import Options
from verify.policy.results import NoteResult
from verify.problems import our_fault
from verify.source.formats import STANDARD_INPUT

Advance = Callable[[float], None]  # is told how many notes are done


def results(
    names: Sequence[str], options: Options, jobs: int, advance: Advance
) -> Generator[NoteResult, None, None]:
    """The result of each note, in order. Closing the generator ends the workers."""
    # A worker has no standard input.
    if min(jobs, len(names)) > 1 and STANDARD_INPUT not in names:
        yield from _in_workers(names, options, jobs, advance)
        return
    for i, name in enumerate(names):
        yield _check(
            name,
            options,
            1 if name == STANDARD_INPUT else jobs,
            lambda done, links, i=i: advance(i + done / links),
        )


def _check(
    name: str, options: Options, jobs: int = 1, progress: Callable[..., None] | None = None
) -> NoteResult:
    try:
        from verify.output.sharing import shared
        from verify.policy.checking import check_note, verdicts

        return check_note(
            name, options, progress, partial(shared, jobs - 1) if jobs > 1 else verdicts
        )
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
                    with interrupts_deferred():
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


class _Worker(Worker):
    def __init__(self, options: Options) -> None:
        super().__init__(_serve, options)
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
        super().stop()
        self.pipe.close()


def _cause_of_death(code: int) -> str:
    if code >= 0:
        return f"the worker that checked this note stopped with exit code {code}"
    name = {s.value: s.name for s in signal.Signals}.get(-code, f"signal {-code}")
    advice = ". If memory ran out, try fewer --jobs" if name == "SIGKILL" else ""
    return f"the worker that checked this note was killed by {name}{advice}"


def _serve(pipe: Connection, options: Options) -> None:
    while True:
        pipe.send(_check(pipe.recv(), options))
