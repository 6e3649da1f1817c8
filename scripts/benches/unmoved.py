"""A comparison in which nothing moved, beside the first release, which had no long runs and remembered no count."""

from collections.abc import Iterator
from pathlib import Path

from count import against_head, committed_suite
from gate import first_release
from measuring import ATTRIB, EDITS, Row, Usage, side_by_side

CASES = 12
# Each way has its description, its flags, and whether the baseline's counts are taken again.
WAYS = [
    ("the baseline remembered", (), False),
    ("nothing remembered", (), True),
    ("nothing remembered, `--calls 20`", ("--calls", "20"), True),
]


def rows(scratch: Path) -> Iterator[Row]:
    old = first_release(scratch)
    if old is None:
        return
    project = scratch / "project"
    source = committed_suite(project, CASES)

    def compare(program: Path, flags: tuple[str, ...], fresh: bool) -> Usage:
        # Each run follows a new edit, so both programs build today's side, and its counts are never remembered.
        (project / "worker.c").write_text(source + f"int unused(void) {{ return {next(EDITS)}; }}\n")
        env = {"ATTRIB_CACHE": str(scratch / ("old-cache" if program == old else "cache"))}
        return against_head(program, project, 0, *flags, env=env | ({"ATTRIB_FRESH": "1"} if fresh else {}))

    def row(way: str, flags: tuple[str, ...], fresh: bool) -> Row:
        ours, theirs = side_by_side(7, lambda: compare(ATTRIB, flags, fresh), lambda: compare(old, flags, fresh))
        ratio = ours.cpu / theirs.cpu
        what = f"`count --baseline HEAD`, {CASES} cases, none moved, {way}"
        return Row(what, f"{ours.cpu:.1f} s CPU", f"{theirs.cpu:.1f} s CPU, the first release", f"{ratio:.2f}×", "1×", ratio <= 1)

    for way in WAYS:
        yield row(*way)
