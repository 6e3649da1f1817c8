"""What counting costs beyond the calls: an interpreter's start, and the stacks of a deep recursion."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from measuring import ATTRIB, ROOT, Command, Row, output, run, side_by_side


def python_starter(scratch: Path) -> Row:
    project = scratch / "starter"
    shutil.rmtree(project, ignore_errors=True)
    shutil.copytree(ROOT / "examples" / "python", project)
    python = output(["python3", "-c", "import sys; print(sys.executable)"], project).strip()
    start = ["valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null", "--instr-atstart=no", python, "-c", "pass"]
    ours, bare = side_by_side(3, lambda: run([ATTRIB, "count", "--fresh"], project), lambda: run(start, project))
    starts = ours.cpu / bare.cpu
    return Row("`count`, the Python starter", f"{ours.cpu:.1f} s CPU", f"{bare.cpu:.1f} s CPU, a start", f"{starts:.1f} starts", "3.5", starts <= 3.5)


def plain_python(scratch: Path) -> Row:
    project = scratch / "plain"
    project.mkdir(exist_ok=True)
    manual = "".join(page.read_text() for page in sorted((ROOT / "docs").glob("*.md")))
    (project / "worker.py").write_text(re.findall(r"```python\n(import json, sys, time\n.*?)```", manual, re.DOTALL)[0])
    (project / "cases.tsv").write_text("parse.ten\ttext\tparse\t0\t0\t1234567890\n")
    (project / "attrib.toml").write_text('[catalog]\nfile = "cases.tsv"\n[[backend]]\nname = "plain"\nrun = ["python3", "worker.py"]\n')
    (ours,) = side_by_side(3, lambda: run([ATTRIB, "case", "parse.ten", "--fresh"], project))
    return Row("`case`, the manual's plain Python worker", f"{ours.cpu:.1f} s CPU", "", "", "15 s", ours.cpu <= 15)


def deep(scratch: Path, case: str, what: str) -> Row:
    worker = scratch / "deep"
    run(["cc", "-O2", "-g1", f"-I{ROOT}/worker/kit/c", Path(__file__).with_name("deep.c"), "-o", worker], scratch)
    command: Command = [ATTRIB, "count", "--fresh", "--worker", worker, "--case", case]
    ours, flat = side_by_side(3, lambda: run(command, scratch), lambda: run([*command, "--depth", "1"], scratch))
    ratio = ours.cpu / flat.cpu
    return Row(f"`count`, {what}", f"{ours.cpu:.1f} s CPU", f"{flat.cpu:.1f} s CPU, `--depth 1`", f"{ratio:.2f}×", "1.3×", ratio <= 1.3)


def rows(scratch: Path) -> Iterator[Row]:
    yield python_starter(scratch)
    yield plain_python(scratch)
    yield deep(scratch, "mutual", "mutual recursion")
    yield deep(scratch, "interpreter", "a tail-calling interpreter")
