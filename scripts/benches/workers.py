"""The workers and catalogs that the counting and clock benches use."""

import random
from pathlib import Path

from measuring import ROOT, run

OPS = ["add", "subtract", "multiply", "square", "floordiv", "mod", "and", "or", "xor", "shift_left", "shift_right", "gcd"]


def build(path: Path, *flags: str) -> Path:
    source = Path(__file__).with_name("worker.c")
    run(["cc", "-O2", "-g1", f"-I{ROOT}/worker/kit/c", *flags, source, "-lgmp", "-o", path], path.parent)
    return path


def row(name: str, op: str, bits: int) -> str:
    draw = random.Random(f"{op} {bits}")
    a, b = (draw.getrandbits(n) | 1 << n - 1 for n in (bits, bits * 3 // 4))
    return f"integer.{name}.{bits}\tinteger\t{op}\t{bits}\t0\t{a}\t{b}\n"


def catalog(path: Path, cases: int) -> Path:
    """Writes small cases: the twelve operations at forty sizes from 64 to 1,000 bits, and then again."""
    lines = []
    for i in range(cases):
        op, size, lap = OPS[i % 12], i // 12 % 40, i // 480
        lines.append(row(f"{op}{lap or ''}", op, 64 + 24 * size))
    path.write_text("".join(lines))
    return path
