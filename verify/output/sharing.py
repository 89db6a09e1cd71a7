"""One long note on several cores. Each helper reads it too, and asks for a statement at a time."""

from __future__ import annotations

import hashlib
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import groupby
from multiprocessing.connection import Connection

from verify.output.processes import Worker, interrupts_deferred
from verify.policy.checking import checker_of, read_note
from verify.policy.note import AnyLink, Note
from verify.policy.options import Options
from verify.policy.results import LinkResult

_PATIENCE = 0.05  # seconds between looks at the helpers, at the end
_LINKS_A_CORE = 6  # fewer are done before a helper has started

Batch = list[AnyLink]  # the links of one chain, which share their traces


def shared(helpers: int, note: Note, links: Sequence[AnyLink]) -> Iterator[LinkResult | None]:
    if not links:
        return
    waiting = deque(list(own) for _, own in groupby(links, lambda link: link.parsed))
    helpers = min(helpers, len(links) // _LINKS_A_CORE - 1, len(waiting) - 1)
    found: deque[LinkResult | None] = deque()
    taken: list[Batch] = []  # by a helper, and not answered yet
    workers: list[Worker] = []

    def supply(worker: Worker) -> None:
        with suppress(EOFError, OSError, IndexError), worker.pipe as pipe:
            while pipe.recv() == _digest(note):  # or else the file has changed since
                taken.append(batch := waiting.pop())
                pipe.send([link.at for link in batch])
                found.extend(pipe.recv())
                taken.remove(batch)

    with ThreadPoolExecutor(max(helpers, 1)) as threads:
        try:
            for _ in range(helpers):
                with interrupts_deferred():
                    workers.append(Worker(_help, note.source.path, note.options))
            supplies = [threads.submit(supply, worker) for worker in workers]
            check = checker_of(note)
            while batch := _first(waiting):
                yield from map(check, batch)
                yield from (found.popleft() for _ in range(len(found)))
            while taken and wait(supplies, _PATIENCE).not_done:
                pass
        finally:
            for worker in workers:
                worker.stop()
    yield from found
    for batch in taken:  # its helper has died, or was stopped as it took this
        yield from map(check, batch)


def _first(waiting: deque[Batch]) -> Batch:
    try:
        return waiting.popleft()
    except IndexError:
        return []


def _digest(note: Note) -> bytes:
    return hashlib.sha256(note.source.text.encode(errors="replace")).digest()


def _help(pipe: Connection, name: str, options: Options) -> None:
    with suppress(Exception):  # the command checks what a helper does not, and reports its faults
        note = read_note(name, options)
        check = checker_of(note)
        while True:
            pipe.send(_digest(note))
            wanted = pipe.recv()
            pipe.send(list(map(check, note.links_where(wanted.__contains__))))
