"""How often the clock's verdict is wrong, beside the usual design: run A, then run B."""

import json
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

import workers
from measuring import ATTRIB, Row, output

# The designs take turns by blocks, so that both meet the same noise.
BLOCKS, BLOCK = 10, 20
ALPHA, THRESHOLD = 0.05, 0.02
# Mann-Whitney's U for ten samples against ten is significant at 0.05, two-sided, up to this value.
CRITICAL_U = 23


def direction(significant: bool, change: float) -> int:
    ratio = 1 + change
    return (ratio > 1 + THRESHOLD) - (1 / ratio > 1 + THRESHOLD) if significant else 0


def paired(old: Path, new: Path, catalog: Path) -> list[int]:
    """Each case is timed in processes of its own, so by its raw p it is a run of one case."""
    flags: list[str | Path] = ["--clock-all", "--json", "--baseline-worker", old, "--worker", new, "--catalog", catalog]
    times = [c["time"] for c in json.loads(output([ATTRIB, "count", *flags], old.parent))["comparisons"]]
    return [direction(t["p_raw"] < ALPHA, t["change"]) for t in times]


def ten_samples(worker: Path, catalog: Path, calls: int) -> list[float]:
    done = subprocess.run([worker, catalog], input=f"calls 0 {calls}\n" * 11, capture_output=True, text=True, check=True)
    return [json.loads(line)["elapsed"] for line in done.stdout.splitlines()[1:]]


def sequential(old: Path, new: Path, catalog: Path) -> int:
    calls = round(10e6 / min(ten_samples(old, catalog, 10)) * 10)
    a, b = ten_samples(old, catalog, calls), ten_samples(new, catalog, calls)
    u = sum(x < y for x in a for y in b)
    return direction(min(u, 100 - u) <= CRITICAL_U, statistics.median(b) / statistics.median(a) - 1)


def trials(old: Path, new: Path, catalog: Path) -> tuple[list[int], list[int]]:
    ours, theirs = [], []
    for _ in range(BLOCKS):
        ours += paired(old, new, catalog)
        theirs += [sequential(old, new, catalog) for _ in range(BLOCK)]
    return ours, theirs


def rows(scratch: Path) -> Iterator[Row]:
    old, new = (workers.build(scratch / f"times{n}", "-DKIT", f"-DTIMES={n}") for n in (20, 21))
    catalog = scratch / "cases.tsv"
    catalog.write_text("".join(workers.row(f"gcd{i}", "gcd", 256) for i in range(BLOCK)))
    runs = BLOCKS * BLOCK

    ours, theirs = (runs - verdicts.count(0) for verdicts in trials(old, old, catalog))
    yield Row(
        "false `faster` or `slower`, one binary against itself",
        f"{ours} of {runs}",
        f"{theirs} of {runs}, A then B",
        f"{ours / runs:.1%}",
        "at most 5",
        ours <= 5,
    )
    ours, theirs = (verdicts.count(1) for verdicts in trials(old, new, catalog))
    yield Row(
        "5% more work found `slower`",
        f"{ours} of {runs}",
        f"{theirs} of {runs}, A then B",
        f"{ours / runs:.1%}",
        "at least 180",
        ours >= 180,
    )
