"""The suites of the gate bench, with seeded edits that no case runs, and with planted regressions."""

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from measuring import ROOT

SOURCES = Path(__file__).with_name("gate_suites")

Files = dict[str, str]


@dataclass(frozen=True)
class Unrelated:
    """What a project holds besides the measured code."""

    globals: list[int]  # their sizes
    allocations: list[tuple[int, bool]]  # at start-up: a size, and whether the block is freed again
    maps: int
    functions: int
    strings: list[str]
    cases: int
    linked_first: bool

    @staticmethod
    def drawn(seed: str) -> "Unrelated":
        r = random.Random(seed)

        def size() -> int:
            return r.randrange(1, r.choice([100, 1000, 6000]))

        return Unrelated(
            globals=[size() for _ in range(r.randrange(4))],
            allocations=[(size(), r.random() < 0.5) for _ in range(r.randrange(12))],
            maps=r.randrange(4),
            functions=r.randrange(r.choice([4, 150])),
            strings=["x" * r.randrange(1, 200) for _ in range(r.randrange(4))],
            cases=r.randrange(3),
            linked_first=r.random() < 0.7,
        )


@dataclass(frozen=True)
class Suite:
    """A case is named after its knob, which has a usual value and a worse one."""

    name: str
    knobs: Mapping[str, tuple[int, int]]
    files: Callable[[Mapping[str, int], Unrelated], Files]
    noops: int  # edits at full size
    regressions: int
    flags: tuple[str, ...] = ()


def source(name: str) -> str:
    return (SOURCES / name).read_text()


def backend(line: str) -> str:
    return f'[[backend]]\nname = "cases"\n{line}\n'


def each(form: str, knobs: Mapping[str, int]) -> str:
    return "".join(form.format(name.upper(), value) + "\n" for name, value in knobs.items())


def c_family(compiler: str, main: str) -> Callable[[Mapping[str, int], Unrelated], Files]:
    def files(knobs: Mapping[str, int], u: Unrelated) -> Files:
        other = ["#include <stdlib.h>", "static void *volatile blocks[99];", "static void nothing(void *s) { blocks[98] = s; }"]
        other += [f"char global{i}[{size}]{' = {1}' * (i % 2)};" for i, size in enumerate(u.globals)]
        other += [f'const char *string{i} = "{text}";' for i, text in enumerate(u.strings)]
        other += [f"int function{i}(int x) {{ return x * {i} + 1; }}" for i in range(u.functions)]
        other += ["__attribute__((constructor)) static void start(void) {"]
        other += [f"blocks[{i}] = malloc({size});" for i, (size, _) in enumerate(u.allocations)]
        other += [f"free(blocks[{i}]);" for i, (_, freed) in enumerate(u.allocations) if freed]
        other += ["}", "void other_cases(void (*add)(const char *, void (*)(void *))) {"]
        other += [f'add("other{i}", nothing);' for i in range(u.cases)] + ["}"]
        # The order of the names is that of the link.
        name = "src/a.c" if u.linked_first else "src/z.c"
        build = f"""build = '{compiler} -O2 $ATTRIB_LINE_TABLES -I"$ATTRIB_KIT" -Iinclude src/* -o "$ATTRIB_OUT"'"""
        if main.endswith("pp"):
            build = build.replace("-o ", "-lstdc++ -lm -o ")
        return {
            "attrib.toml": backend(build),
            f"src/{main}": source(main),
            "include/knobs.h": each("static volatile int {} = {};", knobs),
            name: "\n".join(other) + "\n",
        }

    return files


def rust(knobs: Mapping[str, int], u: Unrelated) -> Files:
    other = ["use std::hint::black_box as keep;"]
    other += [f"static GLOBAL{i}: [u8; {size}] = [1; {size}];" for i, size in enumerate(u.globals)]
    other += [f"fn function{i}(x: usize) -> usize {{ x * {i} + 1 }}" for i in range(u.functions)]
    other += ["pub fn start(_worker: &mut crate::attrib::Worker) {"]
    other += [f"keep(&GLOBAL{i});" for i in range(len(u.globals))]
    other += [f"keep(function{i} as fn(usize) -> usize);" for i in range(u.functions)]
    other += [f'keep("{text}");' for text in u.strings]
    other += [f"let block{i} = keep(vec![1u8; {size}]);" for i, (size, _) in enumerate(u.allocations)]
    other += [f"{'drop' if freed else 'std::mem::forget'}(block{i});" for i, (_, freed) in enumerate(u.allocations)]
    other += ["keep(std::collections::HashMap::<u8, u8>::new());"] * u.maps
    other += [f'_worker.case("other{i}", || {i}, |x| *x);' for i in range(u.cases)] + ["}"]
    return {
        "attrib.toml": backend("""build = 'rustc --edition 2021 -O -C codegen-units=1 $ATTRIB_RUST_LINE_TABLES cases.rs -o "$ATTRIB_OUT"'"""),
        "attrib.rs": (ROOT / "worker/kit/rust/attrib.rs").read_text(),
        "cases.rs": source("cases.rs"),
        "knobs.rs": each("pub const {}: usize = {};", knobs),
        "other.rs": "\n".join(other) + "\n",
    }


def go(knobs: Mapping[str, int], u: Unrelated) -> Files:
    # Both sides get today's test files, so only the other cases are in one.
    cases = ["package cases", 'import "testing"', "var _ testing.B"]
    cases += [f"func Benchmark_other{i}(b *testing.B) {{ for b.Loop() {{ sum++ }} }}" for i in range(u.cases)]
    other = ["package cases", "var held []any"]
    other += [f"var global{i} = [{size}]byte{{{i % 2}}}" for i, size in enumerate(u.globals)]
    other += [f"func function{i}(x int) int {{ return x*{i} + 1 }}" for i in range(u.functions)]
    other += ["func init() {"]
    other += [f"held = append(held, &global{i})" for i in range(len(u.globals))]
    other += [f"held = append(held, function{i})" for i in range(u.functions)]
    other += [f'held = append(held, "{text}")' for text in u.strings]
    other += [f"held = append(held, make([]byte, {size}))" for size, _ in u.allocations]
    other += ["{ m := map[int]int{}; for i := range 20 { m[i] = i }; held = append(held, m) }"] * u.maps + ["}"]
    return {
        "go.mod": "module cases\n\ngo 1.24\n",
        "cases_test.go": source("cases_test.go.txt"),
        "knobs.go": "package cases\n" + each("var {} = {}", knobs),
        "other_test.go": "\n".join(cases) + "\n",
        "a.go" if u.linked_first else "z.go": "\n".join(other) + "\n",
    }


def python(knobs: Mapping[str, int], u: Unrelated) -> Files:
    other = ["import attrib"]
    other += [f"global{i} = [str(n) for n in range({size})]" for i, size in enumerate(u.globals)]
    other += [f"string{i} = '{text}'" for i, text in enumerate(u.strings)]
    other += [f"def function{i}(x): return x * {i} + 1" for i in range(u.functions)]
    other += [f"block{i} = bytes({size})" for i, (size, _) in enumerate(u.allocations)]
    other += [f"del block{i}" for i, (_, freed) in enumerate(u.allocations) if freed]
    other += [f"map{i} = {{n + 0.5: (n, n) for n in range(20)}}" for i in range(u.maps)]
    other += [f"attrib.case('other{i}')(lambda: int)" for i in range(u.cases)]
    return {
        # By default other.py, which uses the kit, would be laid over the baseline too.
        "attrib.toml": backend('run = ["python3", "cases.py"]\nharness = ["cases.py"]'),
        "cases.py": source("cases.py.txt"),
        "knobs.py": each("{} = {}", knobs),
        "other.py": "\n".join(other) + "\n",
    }


# Where a knob counts rounds of equal work, the worse value adds 2.5% to 5% of them. The
# others make a block larger, a batch too large for malloc's cache, a copy longer, or a hash worse.
C_KNOBS = {
    "small_blocks": (40, 41), "large_blocks": (40, 41), "block_size": (1000, 1100), "batch": (6, 12), "growths": (40, 41),
    "zeroed": (40, 41), "copied": (1200, 1400), "strings": (32, 33), "compared": (32, 33), "duplicates": (32, 33),
    "printed": (32, 33), "mixed": (1000, 1035), "multiplier": (31, 1), "beside_addresses": (1000, 1100),
}  # fmt: skip
CPP_KNOBS = {
    "depth": (8, 9), "beside_throw": (100, 180), "pushed": (900, 940), "appended": (24, 25), "copied": (1200, 1500),
    "nodes": (32, 33), "names": (32, 33), "stride": (1, 53), "shared": (32, 33), "casts": (40, 41), "pointers": (30, 31),
}  # fmt: skip
RUST_KNOBS = {
    "boxes": (40, 41), "large_blocks": (40, 41), "pushed": (900, 940), "appended": (20, 22), "copied": (1200, 1400),
    "formatted": (40, 41), "nodes": (32, 33), "inserted": (32, 33), "looked_up": (32, 33), "beside_panic": (100, 200),
}  # fmt: skip
GO_KNOBS = {
    "boxes": (40, 41), "appended": (20, 22), "copied": (1200, 1400), "formatted": (40, 41), "inserted": (32, 34),
    "looked_up": (32, 33), "beside_panic": (100, 150),
}  # fmt: skip
PYTHON_KNOBS = {
    "objects": (30, 31), "tuples": (30, 31), "appended": (27, 28), "joined": (24, 25), "copied": (3000, 4000),
    "formatted": (30, 31), "inserted": (26, 28), "looked_up": (26, 28), "parts": (10, 11), "raised": (30, 31),
}  # fmt: skip

SUITES = [
    Suite("C", C_KNOBS, c_family("cc", "cases.c"), noops=6, regressions=2),
    Suite("static C", C_KNOBS, c_family("cc -static", "cases.c"), noops=5, regressions=2),
    Suite("C++", CPP_KNOBS, c_family("cc", "cases.cpp"), noops=5, regressions=2),
    Suite("Rust", RUST_KNOBS, rust, noops=4, regressions=1),
    Suite("Go", GO_KNOBS, go, noops=4, regressions=1, flags=("--go", ".")),
    Suite("Python", PYTHON_KNOBS, python, noops=3, regressions=1),
]
