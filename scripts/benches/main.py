"""Runs the named benches, or all, and prints the table of docs/performance.md.

A bench is a module in this folder with a function rows(scratch), which yields measuring.Row.
Its scratch folder is kept between runs, for inputs that are slow to make.
"""

import importlib
import os
import sys
import tempfile
from pathlib import Path

from measuring import adopt_orphans

NOT_BENCHES = {"gate_edits", "main", "measuring", "workers"}


def main() -> int:
    known = sorted({p.stem for p in Path(__file__).parent.glob("*.py")} - NOT_BENCHES)
    names = sys.argv[1:] or known
    if unknown := set(names) - set(known):
        print(f"bench: no bench {', '.join(sorted(unknown))}; there are {', '.join(known)}", file=sys.stderr)
        return 2
    top = Path(os.environ.get("BENCH_SCRATCH") or Path(tempfile.gettempdir(), "bench-scratch"))
    os.environ["ATTRIB_CACHE"] = str(top / "cache")

    adopt_orphans()
    missed = False
    print("| what | attrib | peer | result | target |\n|---|---|---|---|---|", flush=True)
    for name in names:
        scratch = top / name
        scratch.mkdir(parents=True, exist_ok=True)
        for row in importlib.import_module(name).rows(scratch):
            target = row.target + (", **missed**" if row.met is False else "")
            print(f"| {row.what} | {row.attrib} | {row.peer} | {row.result} | {target} |", flush=True)
            missed = missed or row.met is False
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
