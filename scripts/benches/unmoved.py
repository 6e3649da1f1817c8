"""A comparison in which nothing moved, beside the first release. Neither remembers a count."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import workers
from count import SUITE
from gate import first_release
from measuring import ATTRIB, Row, Usage, commit, run, side_by_side

CASES = 12


def rows(scratch: Path) -> Iterator[Row]:
    project = scratch / "project"
    shutil.rmtree(project, ignore_errors=True)
    project.mkdir()
    source = Path(workers.__file__).with_name("worker.c").read_text()
    (project / "worker.c").write_text(source)
    workers.catalog(project / "cases.tsv", CASES)
    (project / "attrib.toml").write_text(SUITE)
    commit(project)
    # The builds differ, so that one count cannot serve both sides.
    (project / "worker.c").write_text(source + "int unused(void) { return 1; }\n")
    old = first_release(scratch)
    if old is None:
        return

    def compare(program: Path) -> Usage:
        env = {"ATTRIB_FRESH": "1", "ATTRIB_CACHE": str(scratch / ("old-cache" if program == old else "cache"))}
        return run([program, "count", "--baseline", "HEAD"], project, env=env)

    ours, theirs = side_by_side(3, lambda: compare(ATTRIB), lambda: compare(old))
    ratio = ours.cpu / theirs.cpu
    what = f"`count --baseline HEAD`, {CASES} cases, none moved"
    yield Row(what, f"{ours.cpu:.1f} s CPU", f"{theirs.cpu:.1f} s CPU, the first release", f"{ratio:.2f}×", "1×", ratio <= 1)
