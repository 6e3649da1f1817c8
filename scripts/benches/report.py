"""How long the embedded suite's full report takes."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from measuring import ATTRIB, Row, run

# The aim is about five minutes.
MOST_SECONDS = 330


def rows(scratch: Path) -> Iterator[Row]:
    # This Python has python-flint.
    env = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    run([ATTRIB, "report", "--check-only"], scratch, env=env)
    checking = run([ATTRIB, "report", "--check-only"], scratch, env=env).wall
    whole = run([ATTRIB, "report"], scratch, env=env).wall
    report = json.loads((scratch / ".attrib" / "report.json").read_text())
    cases, backends = len({c["id"] for c in report["cases"]}), len(report["backends"])
    yield Row(
        f"`report`, {cases} cases, {backends} backends, warm cache",
        f"{whole:.0f} s; {checking:.1f} s with `--check-only`",
        "",
        "no disagreement",
        "about 300 s",
        whole <= MOST_SECONDS and backends == 4,
    )
