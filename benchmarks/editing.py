"""How long the answer to a one-line edit takes, beside a cold `verify check` of the same note."""

import asyncio
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.editor.client import editing

LINKS, EDITS = 60, 5
CHECK = [sys.executable, "-m", "verify", "check"]
FORMS = [
    r"\nabla_x \|A x - @ y\|^2 = 2 A^T (A x - @ y)",
    r"\nabla_A (y^T A x)^{@} = @ (y^T A x)^{@ - 1} y x^T",
    r"\frac{d}{dt} \log(1 + e^{@ t}) = \frac{@}{1 + e^{-@ t}}",
    r"\nabla_x \log(@ + x^T x) = \frac{2 x}{@ + x^T x}",
]


def note(edit):
    """Each edit gives one link in the middle a number that it has not had before."""
    numbers = [2 + k // len(FORMS) for k in range(LINKS)]
    numbers[LINKS // 2 + 1] += edit and 15 + edit
    links = (FORMS[k % len(FORMS)].replace("@", str(n)) for k, n in enumerate(numbers))
    opening = r"Here $A$ is a matrix, $x$ and $y$ are vectors, and $t$ is a real number."
    return "\n\n".join([opening, *(f"$${link}$$" for link in links)]) + "\n"


def cold(path):
    start = time.perf_counter()
    subprocess.run([*CHECK, path], check=True, capture_output=True)
    return time.perf_counter() - start


async def served(path):
    times = []
    async with editing(path) as editor:
        for edit in range(EDITS + 1):
            start = time.perf_counter()
            assert not await editor.checked(note(edit))
            times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def watched(path):
    times = []
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*CHECK, "--watch", path], **pipes) as watcher:
        for edit in range(EDITS + 1):
            start = time.perf_counter()
            if edit:
                path.write_text(note(edit))
            next(line for line in watcher.stdout if line.startswith(f"{LINKS} links hold"))
            times.append(time.perf_counter() - start)
            next(line for line in watcher.stdout if line.startswith("Watching"))
        watcher.terminate()
    return statistics.median(times[1:])


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "note.md")
        path.write_text(note(0))
        whole = cold(path)
        print(f"a cold check of {LINKS} links: {whole:.1f} s")
        for name, seconds in [
            ("the server", asyncio.run(served(path))),
            ("--watch", watched(path)),
        ]:
            print(f"{name} after an edit: {seconds:.2f} s, {whole / seconds:.0f} times as quick")


if __name__ == "__main__":
    main()
