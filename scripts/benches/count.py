"""case and count beside Valgrind and callgrind_annotate by hand, and count at ten times the size."""

from collections.abc import Iterator
from pathlib import Path

import workers
from measuring import ATTRIB, Row, Usage, run, side_by_side

CASES = 480
# By hand every case costs about the same, nearly all of it start-up. 11 is prime to the 12 operations.
SAMPLED = range(0, CASES, 11)


def by_hand(worker: Path, catalog: Path, case: int) -> Usage:
    out = worker.with_name("callgrind.out")
    valgrind: list[str | Path] = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={out}", worker, catalog]
    return run(valgrind, worker.parent, stdin=f"calls {case} 20\n") + run(["callgrind_annotate", out], worker.parent)


def count(worker: Path, catalog: Path) -> Usage:
    return run([ATTRIB, "count", "--worker", worker, "--catalog", catalog], worker.parent)


def one_case(scratch: Path) -> Row:
    command: list[str | Path] = [ATTRIB, "case", "integer.gcd.1024", "--backend", "gmp", "--no-clock"]
    run(command, scratch)
    worker = workers.build(scratch / "kit", "-DKIT")
    catalog = scratch / "one.tsv"
    catalog.write_text(workers.row("gcd", "gcd", 1024))
    ours, theirs = side_by_side(7, lambda: run(command, scratch), lambda: by_hand(worker, catalog, 0))
    ratio = ours.wall / theirs.wall
    return Row(
        "`case --no-clock`, warm cache",
        f"{ours.wall:.2f} s ({ours.cpu:.2f} s CPU)",
        f"{theirs.wall:.2f} s ({theirs.cpu:.2f} s CPU), by hand",
        f"{ratio:.2f}× ({ours.cpu / theirs.cpu:.2f}× CPU)",
        "2×",
        ratio <= 2,
    )


def many_cases(kind: str, worker: Path, least: int) -> Row:
    catalog = workers.catalog(worker.with_name("cases.tsv"), CASES)
    ours, theirs = [], 0.0
    for third in range(3):
        ours.append(count(worker, catalog).cpu)
        theirs += sum(by_hand(worker, catalog, case).cpu for case in SAMPLED[third::3])
    median, theirs = sorted(ours)[1], theirs * CASES / len(SAMPLED)
    return Row(
        f"`count`, {CASES} cases, {kind} worker",
        f"{median:.1f} s CPU",
        f"about {theirs:.0f} s CPU, by hand",
        f"1/{theirs / median:.0f}",
        f"1/{least}",
        theirs >= least * median,
    )


def ten_times(worker: Path) -> Row:
    small, large = (count(worker, workers.catalog(worker.with_name("cases.tsv"), n)) for n in (500, 5000))
    time, memory = large.cpu / small.cpu, large.megabytes / small.megabytes
    return Row(
        "`count`, 5,000 cases",
        f"{large.cpu:.0f} s CPU, {large.megabytes:.0f} MB",
        f"{small.cpu:.1f} s CPU, {small.megabytes:.0f} MB, on 500",
        f"{time:.1f}× time, {memory:.1f}× memory",
    )


def rows(scratch: Path) -> Iterator[Row]:
    yield one_case(scratch)
    kit = workers.build(scratch / "kit", "-DKIT")
    yield many_cases("C kit", kit, 15)
    yield many_cases("plain", workers.build(scratch / "plain"), 10)
    yield ten_times(kit)
