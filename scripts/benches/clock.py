"""How often the clock's verdict is wrong, beside the usual design: run A, then run B.

CLOCK_SIZE scales the number of trials.
"""

import json
import math
import os
import random
import shutil
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

import workers
from measuring import ATTRIB, ROOT, Row, output, run

SIZE = float(os.environ.get("CLOCK_SIZE", "1"))
# Each edit is tried on a block of cases. The designs take turns by blocks, so that both meet the same noise.
NOOP_EDITS, WORK_EDITS, BLOCK = 7, 3, 15
ALPHA, THRESHOLD = 0.05, 0.02
# GMP is linked in after the unused function, which therefore moves it.
BUILD = 'cc -O2 $ATTRIB_LINE_TABLES -I"$ATTRIB_KIT" -DKIT -include times.h unused.c worker.c -l:libgmp.a -o "$ATTRIB_OUT"'
# Mann-Whitney's U for ten samples against ten is significant at 0.05, two-sided, up to this value.
CRITICAL_U = 23


def direction(significant: bool, change: float) -> int:
    ratio = 1 + change
    return (ratio > 1 + THRESHOLD) - (1 / ratio > 1 + THRESHOLD) if significant else 0


def paired(project: Path) -> list[int]:
    """Each case is timed in processes of its own, so by its raw p it is a run of one case.

    The run's alpha makes up for Holm's correction, so each case that would be timed in other layouts by itself is here too.
    """
    flags = ["--clock-all", "--json", "--baseline", "HEAD", "--alpha", str(ALPHA * BLOCK), "--out", str(project.parent / "out")]
    times = [c["time"] for c in json.loads(output([ATTRIB, "count", *flags], project))["comparisons"]]
    return [direction(t["p_raw"] < ALPHA, t["change"]) for t in times]


def ten_samples(worker: Path, catalog: Path, calls: int) -> list[float]:
    done = subprocess.run([worker, catalog], input=f"calls 0 {calls}\n" * 11, capture_output=True, text=True, check=True)
    return [json.loads(line)["elapsed"] for line in done.stdout.splitlines()[1:]]


def sequential(old: Path, new: Path, catalog: Path) -> int:
    calls = round(10e6 / min(ten_samples(old, catalog, 10)) * 10)
    a, b = ten_samples(old, catalog, calls), ten_samples(new, catalog, calls)
    u = sum(x < y for x in a for y in b)
    return direction(min(u, 100 - u) <= CRITICAL_U, statistics.median(b) / statistics.median(a) - 1)


def create(project: Path) -> None:
    shutil.rmtree(project, ignore_errors=True)
    project.mkdir()
    run(["git", "init", "-q"], project)
    shutil.copy(Path(__file__).with_name("worker.c"), project)
    (project / "cases.tsv").write_text("".join(workers.row(f"gcd{i}", "gcd", 256) for i in range(BLOCK)))
    (project / "attrib.toml").write_text(f"[catalog]\nfile = 'cases.tsv'\n[[backend]]\nname = 'gmp'\nbuild = '{BUILD}'\n")


def edit(project: Path, padding: int, times: int, worker: Path) -> Path:
    """Sets the size of the unused function and the work of a call, and builds the project by hand."""
    (project / "unused.c").write_text(f'void unused(void) {{ __asm__(".skip {padding}"); }}\n')
    (project / "times.h").write_text(f"#define TIMES {times}\n")
    run(["sh", "-c", BUILD], project, env={"ATTRIB_KIT": str(ROOT / "worker/kit/c"), "ATTRIB_OUT": str(worker)})
    return worker


def trials(scratch: Path, edits: int, times: int) -> tuple[list[int], list[int]]:
    """Returns both designs' verdicts on edits that grow the unused function, and make a call's 20 operations so many."""
    project = scratch / "project"
    create(project)
    old = edit(project, 4, 20, scratch / "old")
    run(["git", "add", "-A"], project)
    run(["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-qm", "start"], project)
    draw = random.Random(times)
    ours, theirs = [], []
    for _ in range(math.ceil(SIZE * edits)):
        new = edit(project, 4 + 16 * draw.randrange(1, 64), times, scratch / "new")
        ours += paired(project)
        theirs += [sequential(old, new, project / "cases.tsv") for _ in range(BLOCK)]
    return ours, theirs


def rows(scratch: Path) -> Iterator[Row]:
    def row(what: str, ours: int, theirs: int, runs: int, target: str, met: bool) -> Row:
        return Row(what, f"{ours} of {runs}", f"{theirs} of {runs}, A then B", f"{ours / runs:.1%}", target, met)

    verdicts = trials(scratch, NOOP_EDITS, 20)
    runs = len(verdicts[0])
    ours, theirs = (runs - each.count(0) for each in verdicts)
    yield row("false `faster` or `slower`, after a no-op rebuild", ours, theirs, runs, "at most 2.5%", ours <= 0.025 * runs)

    verdicts = trials(scratch, WORK_EDITS, 21)
    runs = len(verdicts[0])
    ours, theirs = (each.count(1) for each in verdicts)
    yield row("5% more work found `slower`", ours, theirs, runs, "at least 90%", ours >= 0.9 * runs)
