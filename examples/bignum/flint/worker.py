"""The flint backend: FLINT and Arb through python-flint."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import attrib
import flint
from flint import acb, arb, arb_mat, ctx, fmpq, fmpz, fmpz_mat

Call = Callable[[], object]


def dyadic(text: str) -> tuple[fmpz, int]:
    """Read p/2^k as a mantissa and an exponent, which arb takes without rounding."""
    value = fmpq(text)
    return value.p, 1 - value.q.bit_length()


def ball(text: str) -> arb:
    mid, rad = text.split(";")
    return arb(dyadic(mid), dyadic(rad))


def complex_ball(text: str) -> acb:
    parts = text.split(";")
    return acb(ball(";".join(parts[:2])), ball(";".join(parts[2:])))


def fraction(x: arb) -> str:
    mantissa, exponent = x.man_exp()
    return str(mantissa * fmpq(2) ** int(exponent))


def result(value: object) -> object:
    if isinstance(value, (fmpz, int)):
        return int(value)
    if isinstance(value, fmpq):
        return {"numerator": str(value.p), "denominator": str(value.q)}
    if isinstance(value, arb):
        return {"ball": {"mid": fraction(value.mid()), "rad": fraction(value.rad())}}
    if isinstance(value, acb):
        return {"real": result(value.real), "imag": result(value.imag)}
    if isinstance(value, (fmpz_mat, arb_mat)):
        return result(value.entries())
    if isinstance(value, list):
        return [result(element) for element in value]
    return value


def scalar_calls(a: Any, b: Any, c: Any, param: int) -> dict[str, Call]:
    """Each operation is written as a user would write it, one frame deep like the empty call."""
    return {
        "add": lambda: a + b,
        "subtract": lambda: a - b,
        "multiply": lambda: a * b,
        "square": lambda: a * a,
        "divide": lambda: a / b,
        "floordiv": lambda: a // b,
        "mod": lambda: a % b,
        "and": lambda: a & b,
        "or": lambda: a | b,
        "xor": lambda: a ^ b,
        "negate": lambda: -a,
        "shift_left": lambda: a << param,
        "shift_right": lambda: a >> param,
        "gcd": lambda: a.gcd(b),
        "lcm": lambda: a.lcm(b),
        "isqrt": lambda: a.isqrt(),
        "iroot": lambda: a.root(param),
        "power": lambda: a**param,
        "divexact": lambda: a / b,
        "invmod": lambda: pow(a, -1, b),
        "jacobi": lambda: a.jacobi(b),
        "powmod": lambda: pow(a, b, c),
        "is_prime": lambda: a.is_probable_prime(),
        "factorial": lambda: fmpz.fac_ui(a),
        "binomial": lambda: fmpz.bin_uiui(a, param),
        "invert": lambda: 1 / a,
        "floor": lambda: a.floor(),
        "sqrt": lambda: a.sqrt(),
        "abs": lambda: abs(a),
        "exp": lambda: a.exp(),
        "log": lambda: a.log(),
        "sin": lambda: a.sin(),
        "cos": lambda: a.cos(),
        "tan": lambda: a.tan(),
        "atan": lambda: a.atan(),
        "sinh": lambda: a.sinh(),
        "tanh": lambda: a.tanh(),
        "gamma": lambda: a.gamma(),
        "erf": lambda: a.erf(),
        "pow": lambda: a**b,
        "integer_to_text": lambda: str(a),
        "rational_to_text": lambda: str(a),
        "integer_from_text": lambda: fmpz(a),
        "rational_from_text": lambda: fmpq(a),
    }


READERS: dict[str, Callable[[str], object]] = {
    "integer": fmpz,
    "rational": fmpq,
    "ball": ball,
    "complex_ball": complex_ball,
    "text": str,
}


def scalar(row: attrib.Row) -> attrib.Call | None:
    ctx.prec = row.bits
    a, b, c = [*map(READERS[row.family], row.operands or [row.param]), None, None][:3]
    call = scalar_calls(a, b, c, int(row.param)).get(row.op)
    return attrib.Call(call, result=result) if call else None


def batch(row: attrib.Row) -> attrib.Call | None:
    """python-flint has no vectors, so a batch is a matrix of one row."""
    ctx.prec = row.bits
    kind = row.family.removesuffix("_batch")
    op = row.op.removeprefix(kind + "_")
    matrix: Any = fmpz_mat if kind == "integer" else arb_mat
    vectors: list[list[Any]] = [[*map(READERS[kind], text.split(","))] for text in row.operands]
    xs, ys = vectors[0], vectors[-1]
    x, y = matrix([xs]), matrix([ys])
    column = y.transpose()
    calls: dict[str, Call] = {
        "add": lambda: x + y,
        "add_loop": lambda: [a + b for a, b in zip(xs, ys)],
        "dot": lambda: (x * column)[0, 0],
        "dot_loop": lambda: sum(map(operator.mul, xs, ys)),
    }
    return attrib.Call(calls[op], result=result) if op in calls else None


for family in READERS:
    attrib.row(family)(scalar)
for family in ("integer_batch", "ball_batch"):
    attrib.row(family)(batch)
attrib.serve({"python-flint": flint.__version__, "flint": flint.__FLINT_VERSION__})
