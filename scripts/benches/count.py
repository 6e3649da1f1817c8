"""case and count beside Valgrind and callgrind_annotate by hand, and count at ten times the size."""

import json
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

import workers
from measuring import ATTRIB, EDITS, Row, Usage, commit, run, side_by_side

CASES = 480
# By hand every case costs about the same, nearly all of it start-up. 11 is prime to the 12 operations.
SAMPLED = range(0, CASES, 11)
# The benches edit worker.c. As part of the harness, it would be the same on both sides.
SUITE = """\
[catalog]
file = "cases.tsv"

[[backend]]
name = "c"
harness = ["cases.tsv"]
build = 'cc -O2 $ATTRIB_LINE_TABLES -DKIT -I"$ATTRIB_KIT" worker.c -lgmp -o "$ATTRIB_OUT"'
"""


def by_hand(worker: Path, catalog: Path, case: int) -> Usage:
    out = worker.with_name("callgrind.out")
    valgrind: list[str | Path] = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={out}", worker, catalog]
    return run(valgrind, worker.parent, stdin=f"calls {case} 20\n") + run(["callgrind_annotate", out], worker.parent)


def count(worker: Path, catalog: Path) -> Usage:
    return run([ATTRIB, "count", "--fresh", "--worker", worker, "--catalog", catalog], worker.parent)


def one_case(scratch: Path) -> Row:
    command: list[str | Path] = [ATTRIB, "case", "integer.gcd.1024", "--backend", "gmp", "--no-clock", "--fresh"]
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


def committed_suite(project: Path, cases: int) -> str:
    """Makes a repository of the kit worker, and returns the worker's source."""
    shutil.rmtree(project, ignore_errors=True)
    project.mkdir()
    source = Path(workers.__file__).with_name("worker.c").read_text()
    (project / "worker.c").write_text(source)
    workers.catalog(project / "cases.tsv", cases)
    (project / "attrib.toml").write_text(SUITE)
    commit(project)
    return source


def against_head(program: Path, project: Path, moved: int, *flags: str, env: Mapping[str, str] | None = None) -> Usage:
    """Runs a comparison, in which two different builds must differ in so many counts."""
    answer = project.with_name("run.json")
    used = run([program, "count", "--baseline", "HEAD", "--json", *flags], project, env=env, stdout=answer)
    text = answer.read_text()
    assert "are identical" not in text, f"the two sides of {project} are one build"
    found = sum(c["counts"]["Ir"].get("moved", False) for c in json.loads(text)["comparisons"])
    assert found == moved, f"{found} cases of {project} moved, not {moved}"
    return used


def ten_moved(scratch: Path) -> Row:
    """The baseline is remembered, as it is after the first edit."""
    project = scratch / "project"
    source = committed_suite(project, CASES)

    def after_edit() -> Usage:
        # The set-up chooses, so that the other thirty sizes of the operation run the code that they did.
        dearer = f"static void dearer(mpz_ptr r, mpz_srcptr a, mpz_srcptr b) {{ mpz_add_ui(r, a, {next(EDITS)}); mpz_mul(r, a, a); }}\n"
        choice = '    if (!strcmp(name, "square") && mpz_sizeinbase(a, 2) <= 280) op = 12;\n'
        text = source.replace("static const struct", dearer + "static const struct").replace("mpz_gcd}", 'mpz_gcd}, {"", dearer}')
        (project / "worker.c").write_text(text.replace("    mpz_init_set_str(b", choice + "    mpz_init_set_str(b"))
        return against_head(ATTRIB, project, 10, "--no-clock")

    after_edit()
    ours, plain = side_by_side(1, after_edit, lambda: run([ATTRIB, "count", "--fresh"], project))
    ratio = ours.cpu / plain.cpu
    what = f"`count --baseline HEAD`, {CASES} cases, ten moved"
    return Row(what, f"{ours.cpu:.1f} s CPU", f"{plain.cpu:.1f} s CPU, a plain count", f"{ratio:.1f}×", "1.3×", ratio <= 1.3)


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
    yield many_cases("C kit", kit, 30)
    yield many_cases("plain", workers.build(scratch / "plain"), 10)
    yield ten_moved(scratch)
    yield ten_times(kit)
