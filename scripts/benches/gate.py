"""How often the gate fails an edit that no case runs, and how often it catches a regression, beside the first release.

GATE_SIZE scales the number of edits, GATE_SUITES names some suites, GATE_SEED picks other edits, and GATE_FIRST is
the path of a build of the first release, or "none". Each wrong answer is described on standard error.
"""

import json
import math
import os
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gate_edits import SUITES, Suite, Unrelated
from measuring import ATTRIB, ROOT, Row, run

FIRST_RELEASE = "a45dfd5"
SIZE = float(os.environ.get("GATE_SIZE", "1"))
SEED = os.environ.get("GATE_SEED", "1")

Comparison = dict[str, Any]


@dataclass(frozen=True)
class Edit:
    """A project whose working tree differs from its HEAD. A regression has unrelated edits too."""

    suite: Suite
    project: Path
    number: int
    regression: bool


def first_release(scratch: Path) -> Path | None:
    if given := os.environ.get("GATE_FIRST"):
        return None if given == "none" else Path(given)
    built = scratch / "first" / "attrib"
    if not built.exists():
        built.parent.mkdir(exist_ok=True)
        run(["git", "archive", "-o", built.with_name("source.tar"), FIRST_RELEASE], ROOT)
        run(["tar", "xf", "source.tar"], built.parent)
        run(["go", "build", "-o", built, "./cmd/attrib"], built.parent)
    return built


def write(project: Path, suite: Suite, number: int, worse: bool) -> None:
    run(["git", "rm", "-rfq", "--ignore-unmatch", "."], project)
    knobs = {name: values[worse] for name, values in suite.knobs.items()}
    for name, text in suite.files(knobs, Unrelated.drawn(f"{SEED} {suite.name} {number}")).items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(text)
    run(["git", "add", "-A"], project)


def edits(scratch: Path, suite: Suite) -> Iterator[Edit]:
    """Each edit starts from the one before, whose build is in the cache."""
    project = scratch / suite.name.replace(" ", "-")
    shutil.rmtree(project, ignore_errors=True)
    project.mkdir()
    run(["git", "init", "-q"], project)
    commit = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-qm", "edit", "--allow-empty"]
    noops, regressions = math.ceil(SIZE * suite.noops), math.ceil(SIZE * suite.regressions)
    for number in range(1, noops + regressions + 1):
        write(project, suite, min(number - 1, noops), worse=False)
        run(commit, project)
        write(project, suite, number, worse=number > noops)
        yield Edit(suite, project, number, regression=number > noops)


def compare(attrib: Path, edit: Edit, *flags: str) -> list[Comparison]:
    """Returns the comparisons of the suite's own cases."""
    command = [str(attrib), "count", "--baseline", "HEAD", "--json", "--out", str(edit.project.parent / "profiles")]
    # The two builds of attrib keep their workers apart.
    env = {**os.environ, "ATTRIB_CACHE": os.environ["ATTRIB_CACHE"] + ("" if attrib == ATTRIB else "-first")}
    done = subprocess.run([*command, *edit.suite.flags, *flags], cwd=edit.project, env=env, capture_output=True, text=True, check=False)
    if done.returncode > 1:
        raise SystemExit(f"{attrib} failed on edit {edit.number} in {edit.project}:\n{done.stderr[-2000:]}")
    return own_comparisons(done.stdout, edit)


def own_comparisons(document: str, edit: Edit) -> list[Comparison]:
    """An edit that does not tell the two sides apart would prove nothing."""
    assert "are identical" not in document, f"the two sides of edit {edit.number} in {edit.project} are one build"
    own = [c for c in json.loads(document)["comparisons"] if "other" not in c["id"]]
    assert len(own) == len(edit.suite.knobs), f"{edit.project} lacks a case"
    return own


def tally_counts(attrib: Path, edit: Edit) -> Counter[str]:
    tally: Counter[str] = Counter()
    for c in compare(attrib, edit, "--limit", "1%", "--no-clock"):
        count, failed = c["counts"]["Ir"], c.get("over_limit", False)
        open_ = c["finding"] == "inconclusive"
        blamed = count.get("moved", False) and not c.get("layout_only", False) and not open_
        if edit.regression:
            tally.update(regressions=1, caught=failed)
        else:
            tally.update(noops=1, failed=failed, blamed=blamed, inconclusive=open_, moved=count["was"] != count["now"])
        wrong = not failed if edit.regression else blamed or open_
        if wrong and attrib == ATTRIB:
            what = "regression" if edit.regression else "no-op"
            print(f"{edit.suite.name}, {what} {edit.number}, {c['id']}: {count} {c['finding']} {c.get('notes', '')}", file=sys.stderr)
    return tally


def count_rows(ours: Counter[str], first: Counter[str] | None) -> Iterator[Row]:
    def row(what: str, key: str, total: str, target: str = "", met: bool | None = None) -> Row:
        peer = f"{first[key]} of {first[total]}, first release" if first else ""
        return Row(what, f"{ours[key]} of {ours[total]}", peer, f"{ours[key] / ours[total]:.1%}", target, met)

    yield row("no-op edits that move a count", "moved", "noops")
    yield row("no-op edits that fail `--limit 1%`", "failed", "noops", "none", ours["failed"] == 0)
    yield row("no-op edits called better or worse", "blamed", "noops")
    yield row("no-op edits left `inconclusive`", "inconclusive", "noops")
    yield row("regressions of 2% or more that fail it", "caught", "regressions", "all", ours["caught"] == ours["regressions"])


def rows(scratch: Path) -> Iterator[Row]:
    peer = first_release(scratch)
    chosen = os.environ.get("GATE_SUITES", "").split(",")
    ours: Counter[str] = Counter()
    first: Counter[str] = Counter()
    for suite in SUITES:
        if chosen != [""] and suite.name not in chosen:
            continue
        for edit in edits(scratch, suite):
            ours.update(tally_counts(ATTRIB, edit))
            if peer:
                first.update(tally_counts(peer, edit))
        print(f"after {suite.name}: {dict(ours)}; first release: {dict(first)}", file=sys.stderr)
    yield from count_rows(ours, first if peer else None)
