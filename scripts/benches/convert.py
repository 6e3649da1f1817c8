"""annotate and convert beside callgrind_annotate and gprof2dot, and at ten times the size."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from measuring import ATTRIB, ROOT, Command, Row, Usage, output, run, side_by_side

# Compiling this under Callgrind writes a file of about 85 MB with GCC 12.
COMPILED = """\
template <class T> struct Node { T key; Node *left, *right; };
template <class T> Node<T> *insert(Node<T> *n, T key) {
  if (!n) return new Node<T>{key, nullptr, nullptr};
  if (key < n->key) n->left = insert(n->left, key); else n->right = insert(n->right, key);
  return n;
}
template <class T> T sum(const Node<T> *n) { return n ? n->key + sum(n->left) + sum(n->right) : T(); }
double run(const double *values, int count) {
  Node<double> *root = nullptr;
  for (int i = 0; i < count; i++) root = insert(root, values[i]);
  return sum(root);
}
"""

# Every copy of a unit adds its functions to the list that the worker calls.
UNIT = """\
static inline __attribute__((always_inline)) long mix(long x) { return x * x + (x >> 3); }
%s
static long all(long x) { %s return x; }
__attribute__((used, section("units"))) static long (*entry)(long) = all;
"""
WORKER = """\
#include "attrib.h"
extern long (*__start_units[])(long), (*__stop_units[])(long);
static void call(void *unused) {
    for (long (**f)(long) = __start_units; f < __stop_units; f++) attrib_keep_value((*f)(3));
}
int main(int argc, char **argv) { attrib_add("all", call); return attrib_serve(argc, argv); }
"""


def large_file(scratch: Path) -> Path:
    path = scratch / "cc1plus.callgrind"
    if not path.exists():
        (scratch / "tree.cc").write_text(COMPILED)
        compiler = output(["g++", "-print-prog-name=cc1plus"], scratch).strip()
        options = ["--dump-instr=yes", "--collect-jumps=yes", "--cache-sim=yes", "--separate-callers=6"]
        valgrind = ["valgrind", "--tool=callgrind", *options, "--callgrind-out-file=unfinished"]
        run([*valgrind, compiler, "-quiet", "-O2", "tree.cc", "-o", "tree.s"], scratch)
        (scratch / "unfinished").rename(path)
    if path.stat().st_size < 50e6:
        raise SystemExit(f"{path} is under 50 MB: give COMPILED more to compile, and delete the file")
    return path


def size(path: Path) -> str:
    return f"{path.stat().st_size / 1e6:,.0f} MB"


def used(usage: Usage) -> str:
    return f"{usage.cpu:.{2 if usage.cpu < 10 else 0}f} s CPU, {usage.megabytes:,.0f} MB"


def job(command: Command, cwd: Path) -> Callable[[], Usage]:
    return lambda: run(command, cwd)


def annotate(file: Path) -> Callable[[], Usage]:
    return job([ATTRIB, "annotate", file], file.parent)


def convert(file: Path) -> Callable[[], Usage]:
    return job([ATTRIB, "convert", file, "-o", "out.pb.gz"], file.parent)


def beside_peers(file: Path) -> Iterator[Row]:
    convert(file)()  # The first run unpacks libc's debug information into the cache.
    perl, ours, converted = side_by_side(3, job(["callgrind_annotate", file], file.parent), annotate(file), convert(file))
    yield Row(
        f"`annotate`, {size(file)} file",
        used(ours),
        f"{used(perl)}, callgrind_annotate",
        f"1/{perl.cpu / ours.cpu:.0f}, {ours.megabytes / perl.megabytes:.2f}× memory",
        "1/80, less memory",
        perl.cpu >= 80 * ours.cpu and ours.megabytes < perl.megabytes,
    )
    yield Row(
        f"`convert`, {size(file)} file",
        used(converted),
        f"{used(perl)}, callgrind_annotate",
        f"1/{perl.cpu / converted.cpu:.0f}",
        "1/30",
        perl.cpu >= 30 * converted.cpu,
    )
    dot = run(["gprof2dot", "--format=callgrind", file], file.parent)
    yield Row(f"`convert`, {size(file)} file", used(converted), f"{used(dot)}, gprof2dot", f"1/{dot.cpu / converted.cpu:.0f}")


def growth(what: str, small: Usage, large: Usage, times: float, of: str, memory_limit: float) -> Row:
    """Time may grow half as much again as the job, for the CPU's caches and for noise."""
    time, memory = large.cpu / small.cpu, large.megabytes / small.megabytes
    return Row(
        what,
        used(large),
        f"{used(small)}, on {of}",
        f"{time:.1f}× time, {memory:.1f}× memory",
        f"{1.5 * times:.0f}×, {memory_limit:.0f}×",
        time <= 1.5 * times and memory <= memory_limit,
    )


def both(what: str, small: Path, large: Path, times: float, of: str, memory_limit: float) -> Iterator[Row]:
    for command in (annotate, convert):
        usages = side_by_side(1, command(small), command(large))
        yield growth(f"`{command.__name__}`, {what}", usages[0], usages[1], times, of, memory_limit)


def many_parts(file: Path, temporary: Path) -> Iterator[Row]:
    large = temporary / "large"
    with large.open("wb") as out:
        for _ in range(10):
            with file.open("rb") as part:
                shutil.copyfileobj(part, out)
    yield from both(f"{size(large)} in 10 parts", file, large, 10, "one", 2)


def one_part(file: Path, temporary: Path) -> Iterator[Row]:
    """Each copy has functions of its own, as a larger program would. A copy redefines every id."""
    large, copies = temporary / "large", int(500e6 // file.stat().st_size) + 1
    # A child's peak memory starts from this process's, so the file is never held whole.
    with large.open("wb") as out:
        for copy in range(copies):
            with file.open("rb") as source:
                while lines := source.readlines(1 << 20):
                    text = re.sub(rb"(?m)^(?:totals" + (rb"|[a-z]+" if copy else b"") + rb"):.*\n", b"", b"".join(lines))
                    out.write(re.sub(rb"(fn=\(\d+\) |'(?!\d+['\n]))", rb"\g<1>%c" % (ord("a") + copy), text))
        out.write(b"totals: 0\n")
    yield from both(f"{size(large)} in one part", file, large, copies, size(file), copies + 1)


def deep_stacks(temporary: Path) -> Iterator[Row]:
    """5,000 leaves, each with a context that names every caller."""
    for depth in (100, 1000):
        callers = "".join(f"'level{i % 1000:03}" for i in range(depth))
        with (temporary / str(depth)).open("w") as out:
            out.write("creator: callgrind-3.19.0\nevents: Ir\n")
            out.writelines(f"fn=leaf{i}{callers}\n1 {i + 1}\n" for i in range(5000))
            out.write("totals: 0\n")
    yield from both("stacks 1,000 deep", temporary / "100", temporary / "1000", 10, "100 deep", 10)


def large_binary(temporary: Path) -> Row:
    """Links one unit many times over, so that code, symbols and DWARF all grow, and a tenth of each runs."""
    mixes = "x = mix(x);" * 40
    functions = "\n".join(f"static __attribute__((noinline, used)) long f{i}(long x) {{ x += {i}; {mixes} return x; }}" for i in range(100))
    (temporary / "unit.c").write_text(UNIT % (functions, "".join(f"x = f{i}(x);" for i in range(10))))
    (temporary / "worker.c").write_text(WORKER)
    run(["cc", "-O1", "-g", f"-I{ROOT}/worker/kit/c", "-c", "unit.c", "worker.c"], temporary)

    def link(copies: int) -> Path:
        path = temporary / f"worker{copies}"
        run(["cc", "worker.o", *["unit.o"] * copies, "-o", path], temporary)
        return path

    each = (link(3).stat().st_size - link(1).stat().st_size) / 2
    copies = int(10e6 // each) + 1
    workers = link(copies), link(10 * copies)
    small, large = (run([ATTRIB, "case", "all", "--worker", w, "--no-clock", "--calls=1", "--fresh"], temporary) for w in workers)
    return growth(f"`case`, {size(workers[1])} worker", small, large, 10, size(workers[0]), 11)


def rows(scratch: Path) -> Iterator[Row]:
    file = large_file(scratch)
    yield from beside_peers(file)
    with tempfile.TemporaryDirectory(dir=scratch) as temporary:
        yield from many_parts(file, Path(temporary))
        yield from one_part(file, Path(temporary))
        yield from deep_stacks(Path(temporary))
        yield large_binary(Path(temporary))
