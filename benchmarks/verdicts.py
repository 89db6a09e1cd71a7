"""Count false alarms and missed mistakes on random functions from a grammar.

python -m benchmarks.verdicts --count 2000
"""

from __future__ import annotations

import argparse
import json
import sys
from collections import Counter

from benchmarks.grammar import probes, problem

GOOD = {"right: holds", "mistake: refuted", "harmless: holds"}


def outcomes(seed: int) -> tuple[str, str]:
    """What became of the right gradient, and of the one with a planted mistake."""
    drawn = problem(seed)
    right, wrong = drawn.check(drawn.right), drawn.check(drawn.wrong)
    points = probes(seed)
    if example := wrong.counterexample:
        points.insert(0, (list(example.inputs["x"]), float(example.inputs["y"])))
    kind = "mistake" if drawn.differs_at(points) else "harmless"
    return f"right: {right.verdict}", f"{kind}: {wrong.verdict}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=2000, help="how many functions to draw")
    parser.add_argument("--first", type=int, default=0, help="the seed of the first")
    args = parser.parse_args()

    tally: Counter[str] = Counter()
    for done, seed in enumerate(range(args.first, args.first + args.count), 1):
        for outcome in outcomes(seed):
            tally[outcome] += 1
            if outcome not in GOOD:
                print(f"seed {seed}, {outcome}: {problem(seed)}", flush=True)
        if done % 100 == 0 or done == args.count:
            print(json.dumps({"functions": done, **dict(sorted(tally.items()))}), flush=True)
    mistakes = sum(count for name, count in tally.items() if name.startswith("mistake"))
    false_alarms = tally["right: refuted"] + tally["harmless: refuted"]
    return int(false_alarms > 0 or tally["mistake: refuted"] < 0.99 * mistakes)


if __name__ == "__main__":
    sys.exit(main())
