"""attrib beside bare Valgrind, given the very options and commands that attrib gave it."""

import os
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

import workers
from measuring import ATTRIB, Command, Row, Usage, converse, run, side_by_side

# exec keeps the process id, by which Callgrind names its dumps.
RECORDER = """#!/bin/bash
[ "${{!#}}" = --version ] && exec {valgrind} "$@"
log={logs}/$$
mkdir "$log"
printf '%s\\0' "$@" >"$log/args"
env -0 >"$log/env"
cp "${{!#}}" "$log/cases.tsv"
exec {valgrind} "$@" < <(while IFS= read -r line; do echo "$line" >>"$log/input"; echo "$line"; done)
"""


def real_valgrind() -> str:
    """Debian's valgrind is a script, which attrib steps past too."""
    return shutil.which("valgrind.bin") or shutil.which("valgrind") or "valgrind"


def record(command: Command, scratch: Path) -> list[Path]:
    """Runs attrib, and returns a folder for each Valgrind that it started."""
    logs, recorder = scratch / "logs", scratch / "recorder" / "valgrind"
    shutil.rmtree(logs, ignore_errors=True)
    logs.mkdir()
    recorder.parent.mkdir(exist_ok=True)
    recorder.write_text(RECORDER.format(valgrind=shlex.quote(real_valgrind()), logs=shlex.quote(str(logs))))
    recorder.chmod(0o755)
    run(command, scratch, env={"PATH": f"{recorder.parent}:{os.environ['PATH']}"})
    return sorted(logs.iterdir())


def replay(log: Path, worker: Path) -> Usage:
    dumps = log / "dumps"
    dumps.mkdir()
    options = (log / "args").read_text().split("\0")[:-3]
    places = [f"--callgrind-out-file={dumps}/%p", f"--vgdb-prefix={dumps}/vgdb"]
    env = (log / "env").read_text().split("\0")[:-1]
    command: Command = ["env", "-i", *env, f"TMPDIR={dumps}", real_valgrind(), *options, *places, worker, log / "cases.tsv"]
    used = converse(command, log, (log / "input").read_text().splitlines(keepends=True))
    shutil.rmtree(dumps)
    return used


def overhead(what: str, args: Command, worker: Path, catalog: Path) -> Row:
    # The replay runs one process at a time, and two at once would each take more CPU time on a shared core.
    command: Command = [ATTRIB, *args, "--jobs=1", "--fresh", "--no-clock", "--worker", worker, "--catalog", catalog]
    logs = record(command, worker.parent)
    ours, bare = side_by_side(
        9,
        lambda: run(command, worker.parent),
        lambda: sum((replay(log, worker) for log in logs), Usage(0, 0, 0)),
    )
    ratio = ours.cpu / bare.cpu
    return Row(
        f"overhead, {what}", f"{ours.cpu:.2f} s CPU", f"{bare.cpu:.2f} s CPU, bare Valgrind", f"{ratio:.2f}×", "1.25×", ratio <= 1.25
    )


def rows(scratch: Path) -> Iterator[Row]:
    kit, plain = workers.build(scratch / "kit", "-DKIT"), workers.build(scratch / "plain")
    catalog = workers.catalog(scratch / "cases.tsv", 480)
    yield overhead("`case`, C kit worker", ["case", "integer.gcd.1000"], kit, catalog)
    yield overhead("`count` of 480, C kit worker", ["count"], kit, catalog)
    yield overhead("`count` of 480, plain worker", ["count"], plain, catalog)
