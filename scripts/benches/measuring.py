"""What the benches share: running commands, and the rows of the table."""

import contextlib
import ctypes
import itertools
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ATTRIB = ROOT / "bin" / "attrib"

# The caches have seen the edits of an earlier bench, so each edit has a new number.
EDITS = itertools.count(int(time.time()) % 1_000_000 * 1000)

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Row:
    """One line of the table. A row with no target has met=None."""

    what: str
    attrib: str
    peer: str
    result: str
    target: str = ""
    met: bool | None = None


@dataclass(frozen=True)
class Usage:
    """What a command and its children used: seconds, and the largest process's megabytes."""

    cpu: float
    wall: float
    megabytes: float

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(self.cpu + other.cpu, self.wall + other.wall, max(self.megabytes, other.megabytes))


def adopt_orphans() -> None:
    """Makes this process the parent of those that a command never waits for, such as attrib's tracers."""
    set_child_subreaper = 36
    ctypes.CDLL(None).prctl(set_child_subreaper, 1, 0, 0, 0)


def orphans_cpu() -> float:
    """Returns the CPU time of the adopted processes that have ended."""
    seconds = 0.0
    deadline = time.monotonic() + 2
    with contextlib.suppress(ChildProcessError):
        while time.monotonic() < deadline:
            pid, _, used = os.wait4(-1, os.WNOHANG)
            if pid:
                seconds += used.ru_utime + used.ru_stime
            else:
                time.sleep(0.01)
    return seconds


def run(
    command: Command,
    cwd: Path,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    stdout: Path | None = None,
) -> Usage:
    """Runs a command to its end, which must be a success."""
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as errors,
        open(stdout or os.devnull, "wb") as out,
    ):
        given.write(stdin.encode())
        given.seek(0)
        start = time.perf_counter()
        child = subprocess.Popen(
            command, cwd=cwd, stdin=given, stdout=out, stderr=errors, env={**os.environ, **(env or {})}
        )
        _, status, used = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            errors.seek(0)
            said = errors.read().decode(errors="replace")[-2000:]
            raise SystemExit(f"{' '.join(map(str, command))} ended with {child.returncode}:\n{said}")
    return Usage(used.ru_utime + used.ru_stime + orphans_cpu(), wall, used.ru_maxrss / 1024)


def converse(command: Command, cwd: Path, lines: Sequence[str]) -> Usage:
    """Gives a worker each line once it has answered the last. Only the worker's use is counted."""
    start = time.perf_counter()
    pipe = subprocess.PIPE
    child = subprocess.Popen(command, cwd=cwd, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, bufsize=1, text=True)
    assert child.stdin and child.stdout
    with child.stdin, child.stdout:
        for line in lines:
            child.stdin.write(line)
            if not child.stdout.readline():
                raise SystemExit(f"{command[-2]} gave no answer to {line}")
    _, status, used = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    return Usage(used.ru_utime + used.ru_stime, time.perf_counter() - start, used.ru_maxrss / 1024)


def output(command: Command, cwd: Path) -> str:
    """Returns what a command prints."""
    with tempfile.NamedTemporaryFile() as file:
        run(command, cwd, stdout=Path(file.name))
        return Path(file.name).read_text()


def commit(project: Path) -> None:
    """Makes a folder a repository whose one commit holds all of it."""
    run(["git", "init", "-q"], project)
    run(["git", "add", "."], project)
    run(["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-qm", "First"], project)


def side_by_side(rounds: int, *jobs: Callable[[], Usage]) -> list[Usage]:
    """Runs the jobs in turn, so that drift falls on all alike, and returns each one's medians."""
    taken = [[job() for job in jobs] for _ in range(rounds)]
    return [
        Usage(
            statistics.median(u.cpu for u in column),
            statistics.median(u.wall for u in column),
            statistics.median(u.megabytes for u in column),
        )
        for column in zip(*taken)
    ]
