"""One long note on several cores. Each helper reads it too, and asks for a statement at a time."""

from __future__ import annotations

import hashlib
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from importlib import import_module
from itertools import groupby
from multiprocessing.connection import Connection

from verify.output.processes import Worker, interrupts_deferred
from verify.policy.checking import open_note, verdicts
from verify.policy.note import AnyLink, Note
from verify.policy.options import Options
from verify.policy.results import LinkResult

_PATIENCE = 0.05  # seconds between looks at the helpers, at the end
_LINKS_A_CORE = 6  # fewer are done before a helper has started

Batch = list[AnyLink]  # the links of one chain, which share their traces


def shared(helpers: int, note: Note, links: Sequence[AnyLink]) -> Iterator[LinkResult | None]:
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
            while batch := _first(waiting):
                yield from verdicts(note, batch)
                yield from (found.popleft() for _ in range(len(found)))
            while taken and wait(supplies, _PATIENCE).not_done:
                pass
        finally:
            for worker in workers:
                worker.stop()
    yield from found
    for batch in taken:  # its helper has died, or was stopped as it took this
        yield from verdicts(note, batch)


def _first(waiting: deque[Batch]) -> Batch:
    try:
        return waiting.popleft()
    except IndexError:
        return []


def _digest(note: Note) -> bytes:
    return hashlib.sha256(note.source.text.encode(errors="replace")).digest()


def _help(pipe: Connection, name: str, options: Options) -> None:
    note, _ = open_note(name, options)
    if note is None:
        return
    import_module("verify.policy.checker")  # so that no statement waits for JAX to load
    links = {link.at: link for link in note.every_link}
    while True:
        pipe.send(_digest(note))
        pipe.send(list(verdicts(note, [links[at] for at in pipe.recv()])))
