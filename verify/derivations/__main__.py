"""Check every statement of the derivations, and show how the flawed one is refuted."""

from __future__ import annotations

import sys
from collections.abc import Iterable

from verify.derivations.statements import FLAWED_CHAIN, STATEMENTS, Statement


def main(statements: Iterable[Statement]) -> int:
    """Print a line for each statement. Returns 1 if any verdict is not the expected one."""
    shown, surprises = [], []
    for statement in statements:
        report = statement.report()
        surprising = report.verdict != statement.expected
        remark = f"  <- UNEXPECTED: should be {statement.expected!r}" * surprising
        print(f"{statement.label:<4} {report.verdict:<8} {statement.words}{remark}", flush=True)
        surprises += [statement.label] * surprising
        if surprising or statement is FLAWED_CHAIN:
            shown.append(f"\n{statement.label}, {statement.words}:\n\n{report!r}")
    print(*shown, sep="\n")
    if surprises:
        print(f"\nUnexpected verdicts: {', '.join(surprises)}.")
        return 1
    print("\nEvery verdict is the expected one.")
    return 0


if __name__ == "__main__":
    sys.exit(main(STATEMENTS.values()))
