"""What observing adds to a build: attrib's own suite, from empty caches, with and without it.

BENCH_SUITE names the folder of another attrib.toml to build in its place.
"""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from measuring import ATTRIB, ROOT, Row, Usage, run, side_by_side


def build(suite: Path, scratch: Path, observe: str) -> Usage:
    caches = scratch / "caches"
    shutil.rmtree(caches, ignore_errors=True)
    env = {"ATTRIB_OBSERVE": observe, "ATTRIB_CACHE": str(caches / "attrib"), "GOCACHE": str(caches / "go")}
    return run([ATTRIB, "list", "--suite", suite], scratch, env=env)


def rows(scratch: Path) -> Iterator[Row]:
    suite = Path(os.environ.get("BENCH_SUITE") or ROOT / "bench").resolve()
    observed, bare = side_by_side(3, lambda: build(suite, scratch, "on"), lambda: build(suite, scratch, "off"))
    ratio = observed.wall / bare.wall
    yield Row(
        f"observing a build of {suite.name}",
        f"{observed.wall:.1f} s ({observed.cpu:.1f} s CPU)",
        f"{bare.wall:.1f} s ({bare.cpu:.1f} s CPU), not observed",
        f"{ratio:.2f}× ({observed.cpu / bare.cpu:.2f}× CPU)",
        "1.15×",
        ratio <= 1.15,
    )
