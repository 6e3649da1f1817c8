"""The clock's rows of the gate bench: its verdicts on the same no-op edits, and on slowdowns that no count shows.

It reads the same variables as gate.py.
"""

import os
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from gate import Comparison, Edit, compare, edits, first_release, own_comparisons
from gate_edits import SUITES, Files, Suite, Unrelated, backend
from measuring import ATTRIB, ROOT, Row

# Each case repeats twelve multiplications so many times. Before the edit, ten of them wait for each other and
# two do not. After it eleven do, which takes 10% longer on any processor, in as many instructions.
ROUNDS = (100, 150, 200, 300, 400, 600, 800, 1200)
CHAINED = {f"chain{rounds}": (10, 11) for rounds in ROUNDS}


def steps(chained: int) -> str:
    return "x *= m; " * chained + "y *= m; " * (12 - chained)


def c_chains(knobs: Mapping[str, int], u: Unrelated) -> Files:
    code = [f"int function{i}(int x) {{ return x * {i} + 1; }}" for i in range(u.functions)]
    code += ["volatile double one = 1, sink;"]
    code += [
        f"void {name}(void *s) {{ double x = one, y = one, m = one;"
        f" for (int i = 0; i < {rounds}; i++) {{ {steps(chained)}}} sink = x; sink = y; }}"
        for rounds, (name, chained) in zip(ROUNDS, knobs.items())
    ]
    cases = "".join(f'void {name}(void *); attrib_add("{name}", {name});\n' for name in knobs)
    return {
        "attrib.toml": backend("""build = 'cc -O2 $ATTRIB_LINE_TABLES -I"$ATTRIB_KIT" *.c -o "$ATTRIB_OUT"'"""),
        "chains.c": "\n".join(code) + "\n",
        "main.c": f'#include "attrib.h"\nint main(int n, char **v) {{\n{cases}return attrib_serve(n, v);\n}}\n',
    }


def rust_chains(knobs: Mapping[str, int], u: Unrelated) -> Files:
    code = ["use std::hint::black_box as keep;", "pub fn start() {"]
    code += [f"keep((|x| x * {i} + 1) as fn(usize) -> usize);" for i in range(u.functions)] + ["}"]
    code += [
        f"#[inline(never)] pub fn {name}() {{ let (mut x, mut y, m) = (keep(1f64), keep(1f64), keep(1f64));"
        f" for _ in 0..keep({rounds}) {{ {steps(chained)}}} keep(x); keep(y); }}"
        for rounds, (name, chained) in zip(ROUNDS, knobs.items())
    ]
    cases = "".join(f'w.case("{name}", || (), |_| chains::{name}());\n' for name in knobs)
    return {
        "attrib.toml": backend("""build = 'rustc --edition 2021 -O $ATTRIB_RUST_LINE_TABLES main.rs -o "$ATTRIB_OUT"'"""),
        "attrib.rs": (ROOT / "worker/kit/rust/attrib.rs").read_text(),
        "chains.rs": "\n".join(code) + "\n",
        "main.rs": f"mod attrib;\nmod chains;\nfn main() {{\nchains::start();\nlet mut w = attrib::Worker::new();\n{cases}w.serve();\n}}\n",
    }


def go_chains(knobs: Mapping[str, int], u: Unrelated) -> Files:
    code = ["package chains", "var one, sink, other = 1.0, 0.0, 0.0", "var held []any", "func init() {"]
    code += [f"held = append(held, func(x int) int {{ return x*{i} + 1 }})" for i in range(u.functions)] + ["}"]
    code += [
        f"//go:noinline\nfunc {name}() {{ x, y, m := one, one, one; for range {rounds} {{ {steps(chained)}}}; sink, other = x, y }}"
        for rounds, (name, chained) in zip(ROUNDS, knobs.items())
    ]
    cases = "".join(f"func Benchmark_{name}(b *testing.B) {{ for range b.N {{ {name}() }} }}\n" for name in knobs)
    return {
        "go.mod": "module chains\n\ngo 1.24\n",
        "chains.go": "\n".join(code) + "\n",
        "chains_test.go": f'package chains\nimport "testing"\n{cases}',
    }


SLOWED = [
    Suite("C", CHAINED, c_chains, noops=0, regressions=1),
    Suite("Rust", CHAINED, rust_chains, noops=0, regressions=1),
    Suite("Go", CHAINED, go_chains, noops=0, regressions=1, flags=("--go", ".")),
]


def timed(attrib: Path, edit: Edit) -> list[Comparison]:
    if edit.suite.name != "Python":
        return compare(attrib, edit, "--clock-all")
    # Counting Python would take most of this bench's time, and report has the same verdicts.
    command = [str(attrib), "report", "--baseline", "HEAD", "--json", "--out", str(edit.project.parent / "report")]
    env = {**os.environ, "ATTRIB_CACHE": os.environ["ATTRIB_CACHE"] + ("" if attrib == ATTRIB else "-first")}
    done = subprocess.run(command, cwd=edit.project, env=env, capture_output=True, text=True, check=True)
    return own_comparisons(done.stdout, edit)


def tally(attrib: Path, edit: Edit) -> Counter[str]:
    counted: Counter[str] = Counter()
    for c in timed(attrib, edit):
        time = c["time"]
        if edit.regression:
            count = c["counts"]["Ir"]
            assert abs(count["now"] / count["was"] - 1) < 0.01, f"the count of {c['id']} in {edit.project} moved: {count}"
            wrong = time["verdict"] != "slower"
            counted.update(slowdowns=1, found=not wrong)
        else:
            wrong = time["verdict"] in ("faster", "slower")
            counted.update(noops=1, alarms=wrong)
        if wrong and attrib == ATTRIB:
            what = "slowdown" if edit.regression else "no-op"
            print(f"{edit.suite.name}, {what} {edit.number}, {c['id']}: {time}", file=sys.stderr)
    return counted


def rows(scratch: Path) -> Iterator[Row]:
    peer = first_release(scratch)
    chosen = os.environ.get("GATE_SUITES", "").split(",")
    ours: Counter[str] = Counter()
    first: Counter[str] = Counter()
    for suite in [replace(s, noops=1, regressions=0) for s in SUITES] + SLOWED:
        if chosen != [""] and suite.name not in chosen:
            continue
        for edit in edits(scratch, suite):
            ours.update(tally(ATTRIB, edit))
            if peer:
                first.update(tally(peer, edit))
        print(f"after {suite.name}: {dict(ours)}; first release: {dict(first)}", file=sys.stderr)

    def row(what: str, key: str, total: str, target: str, met: bool) -> Row:
        theirs = f"{first[key]} of {first[total]}, first release" if peer else ""
        return Row(what, f"{ours[key]} of {ours[total]}", theirs, f"{ours[key] / ours[total]:.1%}", target, met)

    if ours["noops"]:
        yield row("no-op edits called `faster` or `slower`", "alarms", "noops", "at most 1%", ours["alarms"] <= 0.01 * ours["noops"])
    if ours["slowdowns"]:
        met = ours["found"] >= 0.9 * ours["slowdowns"]
        yield row("10% slowdowns at an equal count found `slower`", "found", "slowdowns", "at least 90%", met)
