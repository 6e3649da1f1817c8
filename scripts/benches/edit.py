"""What an edit costs in a copy of Go's encoding/hex, in passes.

A pass is one bare Callgrind process over the same test binary, with 60 calls of each of its 16 benchmarks.
"""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from measuring import ATTRIB, EDITS, Row, Usage, commit, output, run, side_by_side


def copy_hex(scratch: Path) -> Path:
    project = scratch / "hex"
    shutil.rmtree(project, ignore_errors=True)
    project.mkdir()
    source = Path(output(["go", "env", "GOROOT"], scratch).strip(), "src", "encoding", "hex")
    for name in ("hex.go", "hex_test.go"):
        shutil.copyfile(source / name, project / name)
    (project / "go.mod").write_text("module hex\n\ngo 1.24\n")
    commit(project)
    run(["go", "test", "-c", "-o", scratch / "hex.test"], project)
    return project


def edit(project: Path) -> None:
    """Gives each turn of Encode's loop more to do."""
    text = output(["git", "show", "HEAD:hex.go"], project)
    edited = text.replace("\t\tj += 2\n", f"\t\tj += 2\n\t\tedited += int(v) ^ {next(EDITS)}\n", 1)
    assert edited != text
    (project / "hex.go").write_text(edited + "\nvar edited int\n")


def one_pass(scratch: Path) -> Usage:
    # Without fair scheduling, a thread of Go's runtime can spin for ever.
    valgrind = ["valgrind", "--tool=callgrind", "--fair-sched=yes", "--callgrind-out-file=/dev/null"]
    test = ["./hex.test", "-test.run=^$", "-test.bench=.", "-test.benchtime=60x"]
    return run([*valgrind, *test], scratch, env={"GODEBUG": "asyncpreemptoff=1"})


def in_passes(what: str, job: Callable[[], Usage], scratch: Path, most: int) -> Row:
    job()
    ours, bare = side_by_side(3, job, lambda: one_pass(scratch))
    passes = ours.cpu / bare.cpu
    return Row(what, f"{ours.cpu:.1f} s CPU", f"{bare.cpu:.1f} s CPU, a pass", f"{passes:.1f} passes", f"{most}", passes <= most)


def rows(scratch: Path) -> Iterator[Row]:
    project = copy_hex(scratch)

    def attrib(*args: str) -> Usage:
        return run([ATTRIB, *args, "--go", "."], project)

    def after_edit(*args: str) -> Usage:
        edit(project)
        return attrib(*args, "--baseline", "HEAD")

    yield in_passes("`count --go .`, nothing remembered", lambda: attrib("count", "--fresh"), scratch, 3)
    yield in_passes("`count --go . --baseline HEAD --no-clock`, after an edit", lambda: after_edit("count", "--no-clock"), scratch, 3)
    yield in_passes("`case --baseline HEAD` with the clock, after an edit", lambda: after_edit("case", "BenchmarkEncode/1024"), scratch, 2)
