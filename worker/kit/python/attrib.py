"""The attrib kit for Python 3.9 and later: it turns a script into a worker.

    import attrib

    @attrib.case("sort.reversed")
    def _():
        data = list(range(1000, 0, -1))  # set-up: neither counted nor timed
        return lambda: sorted(data)  # the call

    attrib.serve()

`attrib kit python` writes a fresh copy of this file.
"""

from __future__ import annotations

import gc
import json
import math
import mmap
import numbers
import os
import sys
import types
import warnings
from collections.abc import Awaitable, Callable, Iterator, Mapping
from itertools import repeat
from time import perf_counter_ns
from typing import Any, Generic, Literal, NamedTuple, TypeVar, cast

__all__ = ["Call", "Group", "Row", "case", "group", "row", "serve"]


class Row(NamedTuple):
    """One line of the catalog."""

    id: str
    family: str
    op: str
    bits: int
    param: str
    operands: list[str]


class Call(NamedTuple):
    """What a set-up returns when a bare function is not enough.

    `reset` runs before each call, outside the count and the clock. `result`
    turns the call's value into the one that backends are compared by. If `call`
    or `reset` returns an awaitable, such as a coroutine, that is run to its end.
    """

    call: Callable[[], object]
    reset: Callable[[], object] | None = None
    result: Callable[[Any], object] | None = None


_T = TypeVar("_T")
_Setup = TypeVar("_Setup", bound="Callable[[], Call | Callable[[], object]]")
_RowSetup = TypeVar("_RowSetup", bound="Callable[[Row], Call | Callable[[], object] | None]")
_Cut = Callable[[], int]
_Answer = dict[str, Any]
_THREADS = "/proc/self/task"

_named: list[tuple[_Answer, Callable[[], _Prepared]]] = []
_rows: list[tuple[str, str, Callable[[Row], Call | Callable[[], object] | None]]] = []


def case(name: str, *, labels: Mapping[str, str] | None = None) -> Callable[[_Setup], _Setup]:
    """Decorate a set-up, which returns the call to measure or a Call."""

    def register(setup: _Setup) -> _Setup:
        _add({"id": name, "labels": dict(labels or {})}, lambda: _Prepared(setup()))
        return setup

    return register


def row(family: str = "*", op: str = "*") -> Callable[[_RowSetup], _RowSetup]:
    """Decorate the set-up for catalog rows of a family and op; "*" is any.

    It takes the Row, and returns None if it has no code for it. The first
    set-up that matches is used.
    """

    def register(setup: _RowSetup) -> _RowSetup:
        _rows.append((family, op, setup))
        return setup

    return register


class Group(Generic[_T]):
    """Ways to do one thing, which attrib ranks. `group` makes one."""

    def __init__(
        self, entry: _Answer, setup: Callable[[], _T], reset: Callable[[_T], object] | None
    ) -> None:
        self._entry, self._setup, self._reset = entry, setup, reset

    def variant(self, name: str) -> Callable[[Callable[[_T], object]], Callable[[_T], object]]:
        """Decorate a call, which takes the value of the group's set-up."""

        def register(call: Callable[[_T], object]) -> Callable[[_T], object]:
            def prepare() -> _Prepared:
                value, reset = self._setup(), self._reset
                whole = Call(lambda: call(value), (lambda: reset(value)) if reset else None)
                return _Prepared(whole, (call, value))

            _add({"id": f"{self._entry['group']}.{name}", **self._entry}, prepare)
            return call

        return register


def group(
    name: str,
    setup: Callable[[], _T],
    *,
    reset: Callable[[_T], object] | None = None,
    calls: int | None = None,
    samples: int | None = None,
    mode: Literal["only", "off"] | None = None,
    labels: Mapping[str, str] | None = None,
) -> Group[_T]:
    """Start a group. `setup` runs anew for each sample of each variant."""
    if mode not in (None, "only", "off"):
        raise ValueError(f"group {name!r}: mode is {mode!r}; use 'only' or 'off'")
    for key, number in (("calls", calls), ("samples", samples)):
        if number is not None and (not isinstance(number, int) or number < 1):
            raise ValueError(f"group {name!r}: {key} is {number!r}; use an int above 0")
    entry = {"group": name, "calls": calls, "samples": samples, "mode": mode}
    return Group({**entry, "labels": dict(labels or {})}, setup, reset)


def _add(entry: _Answer, prepare: Callable[[], _Prepared]) -> None:
    if not isinstance(entry["id"], str):
        raise TypeError('a case needs a name: write @attrib.case("name")')
    entry["labels"] = {str(key): str(value) for key, value in entry["labels"].items()}
    for other, _ in _named:
        if (other["id"], other.get("labels", {})) == (entry["id"], entry["labels"]):
            raise ValueError(f"two cases are named {entry['id']!r}, with the same labels")
    _named.append(({key: value for key, value in entry.items() if value}, prepare))


# attrib cuts its counts where these loops call `cut`, which is getppid. The clock would
# not do: CPython reads it for each lock that it takes, as in print or logging.
def _loop(n: int, cut: _Cut, call: Callable[[], object]) -> int:
    turns = repeat(None, n)
    cut()
    start = perf_counter_ns()
    for _ in turns:
        call()
    end = perf_counter_ns()
    cut()
    return end - start


def _loop_with(n: int, cut: _Cut, call: Callable[[object], object], value: object) -> int:
    turns = repeat(None, n)
    cut()
    start = perf_counter_ns()
    for _ in turns:
        call(value)
    end = perf_counter_ns()
    cut()
    return end - start


# Only a call's value shows whether it must be awaited, and looking costs
# instructions. So the loops above never look, and this one does so once.
def _loop_first(n: int, cut: _Cut, prepared: _Prepared) -> int:
    call, values = prepared.args[0], prepared.args[1:]
    turns = repeat(None, n - 1)
    cut()
    start = perf_counter_ns()
    first = call(*values)
    if hasattr(type(first), "__await__"):
        prepared.awaits = True
        _finish(first)
        _finish(_loop_awaiting(n - 1, int, prepared.made.call))
    elif values:
        del first
        value = values[0]
        for _ in turns:
            call(value)
    else:
        del first
        for _ in turns:
            call()
    end = perf_counter_ns()
    cut()
    return end - start


# One coroutine makes all the calls, so that starting the event loop is in none of them.
async def _loop_awaiting(n: int, cut: _Cut, call: Callable[[], Any]) -> int:
    turns = repeat(None, n)
    cut()
    start = perf_counter_ns()
    for _ in turns:
        await call()
    end = perf_counter_ns()
    cut()
    return end - start


def _finish(awaitable: Awaitable[_T]) -> _T:
    """Run an awaitable to its end, on asyncio's loop if the program uses asyncio."""
    asyncio = sys.modules.get("asyncio")
    if asyncio is None:
        steps = awaitable.__await__()
        try:
            while True:
                if next(steps) is not None:
                    raise RuntimeError(
                        "the call waits for an event loop. For asyncio's, import asyncio"
                        " before the call; start any other in the call itself"
                    )
        except StopIteration as end:
            return cast("_T", end.value)
    # A loop that is running has called us, and cannot be entered again.
    running = asyncio._get_running_loop()
    task = running and asyncio.current_task(running)
    if task:
        asyncio._leave_task(running, task)
    asyncio._set_running_loop(None)
    try:
        return cast("_T", _event_loop(asyncio, running).run_until_complete(awaitable))
    finally:
        asyncio._set_running_loop(running)
        if task:
            asyncio._enter_task(running, task)


def _event_loop(asyncio: types.ModuleType, running: object) -> Any:
    """Return the thread's loop, to which a set-up's futures belong, or else a new one."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            loop = asyncio.get_event_loop()
        except RuntimeError:
            loop = None
    if loop is None or loop is running or loop.is_closed():
        loop = asyncio.new_event_loop()
        asyncio.set_event_loop(loop)
    return loop


def _finished(value: Any) -> object:
    return _finish(value) if hasattr(type(value), "__await__") else value


class _Prepared:
    """A case after its set-up. A variant is called directly, with its value."""

    def __init__(self, made: object, direct: tuple[Any, Any] | None = None) -> None:
        if not isinstance(made, Call):
            if not callable(made):
                raise TypeError(f"the set-up returned {type(made).__name__}, not a function")
            made = Call(made)
        self.made = made
        self.args: tuple[Any, ...] = direct or (made.call,)
        self.called = False
        self.awaits = False
        # The interpreter tunes a call site to what it has seen, so each case gets its own.
        code = (_loop_with if direct else _loop).__code__.replace()
        self.loop = types.FunctionType(code, globals())
        self.tune(0)

    def tune(self, n: int) -> _Prepared:
        """Let the interpreter settle, so that the loop's fixed cost is the same in every case."""
        for _ in range(100):
            self.loop(n, os.getpid, *self.args)
        self.called = n > 0
        return self

    def timed(self, n: int) -> int:
        if n > 0 and not self.called:
            self.called = True
            return _loop_first(n, os.getppid, self)
        if self.awaits:
            return _finish(_loop_awaiting(n, os.getppid, self.made.call))
        return cast("int", self.loop(n, os.getppid, *self.args))

    def run(self, n: int) -> _Answer:
        reset, collecting = self.made.reset, gc.isenabled()
        gc.disable()
        try:
            if reset is None:
                return {"elapsed": self.timed(n)}
            elapsed = 0
            for _ in range(n):
                _finished(reset())
                elapsed += self.timed(1)
            return {"elapsed": elapsed, "regions": n}
        finally:
            if collecting:
                gc.enable()

    def check(self) -> _Answer:
        call, reset, result = self.made
        if reset:
            _finished(reset())
        value = _finished(call())
        try:
            return {"result": _encode(result(value) if result else value)}
        except _NoResultError:
            if result:
                raise
            return {"result": None}


class _NoResultError(TypeError):
    pass


def _encode(value: object) -> object:
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, numbers.Integral):
        return {"integer": str(int(value))}
    if isinstance(value, numbers.Rational):
        return {"numerator": str(value.numerator), "denominator": str(value.denominator)}
    if isinstance(value, float):
        return value if math.isfinite(value) else {"text": str(value)}
    if isinstance(value, complex):
        return {"real": _encode(value.real), "imag": _encode(value.imag)}
    if isinstance(value, str):
        return {"text": value}
    if isinstance(value, (bytes, bytearray)):
        try:
            return {"text": value.decode()}
        except UnicodeDecodeError:
            return {"hex": value.hex()}
    if isinstance(value, (list, tuple)):
        return {"list": [_encode(item) for item in value]}
    if isinstance(value, dict):
        try:
            return json.loads(json.dumps(value, allow_nan=False))
        except (TypeError, ValueError) as error:
            raise _NoResultError(str(error)) from None
    raise _NoResultError(f"a {type(value).__name__} cannot be a result")


class _Catalog:
    """The catalog stays mapped, off the heap, so that its size moves no count."""

    def __init__(self, path: str | None) -> None:
        self.text: bytes | mmap.mmap = b""
        if path and os.path.getsize(path):
            with open(path, "rb") as file:
                self.text = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self.size = sum(1 for _ in self.spans())

    def spans(self) -> Iterator[tuple[int, int]]:
        start = 0
        while start < len(self.text):
            end = self.text.find(b"\n", start) + 1 or len(self.text)
            yield start, end
            start = end

    def row(self, start: int, end: int) -> Row:
        fields = self.text[start:end].decode("utf-8-sig").rstrip("\r\n").split("\t")
        fields += [""] * (5 - len(fields))
        bits = int(fields[3]) if fields[3].isdecimal() else 0
        return Row(fields[0], fields[1], fields[2], bits, fields[4], fields[5:])


def _setup_for(line: Row) -> Callable[[Row], object] | None:
    for family, op, setup in _rows:
        if family in ("*", line.family) and op in ("*", line.op):
            return setup
    return None


def _whole(word: str) -> int:
    if not word.isdecimal():
        raise ValueError(f"{word!r} is not a whole number")
    return int(word)


# Each is a function that makes the client request whose address it is given:
# a run of rotations that add up to none, which Valgrind recognises.
_REQUEST_CODE = {
    "x86_64": "4889f8 48c1c703 48c1c70d 48c1c73d 48c1c733 4887db c3",
    "aarch64": "e40300aa 8c0dcc93 8c35cc93 8ccdcc93 8cf5cc93 4a010aaa c0035fd6",
}
_START_INSTRUMENTATION, _STOP_INSTRUMENTATION = 0x43540004, 0x43540005


def _make_switch() -> Callable[[bool], object] | None:
    """Return Callgrind's switch, if it can be had. Python runs several times faster while it is off."""
    if sys.platform != "linux" or sys.maxsize < 2**32 or os.uname().machine not in _REQUEST_CODE:
        return None
    code = bytes.fromhex(_REQUEST_CODE[os.uname().machine])
    try:
        import ctypes

        page = mmap.mmap(-1, len(code), prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
    except (ImportError, OSError):
        return None
    page.write(code)
    start = ctypes.c_char.from_buffer(page)

    def switch(on: bool) -> object:
        request = (ctypes.c_uint64 * 6)(_START_INSTRUMENTATION if on else _STOP_INSTRUMENTATION)
        return ctypes.CFUNCTYPE(None, ctypes.c_void_p)(ctypes.addressof(start))(request)

    return switch


class _Server:
    def __init__(self, catalog: _Catalog, facts: Mapping[str, object]) -> None:
        self.catalog, self.facts = catalog, facts
        self.last: _Prepared | None = None
        self.child = False
        self.switch = _make_switch()
        self.marked = os.environ.get("ATTRIB_MARK") == "1"
        self.instrumented = False
        # Unbuffered, so that a forked child and its parent never read the same command.
        self.commands = os.fdopen(os.dup(0), "rb", buffering=0)
        self.answers = os.fdopen(os.dup(1), "wb")
        # From here on, whatever the measured code prints goes to standard error.
        os.dup2(2, 1)
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        # This ends any line that was printed in part before now.
        os.write(self.answers.fileno(), b"\n")

    def serve(self) -> None:
        for line in self.commands:
            words = line.decode(errors="replace").split()
            if words == ["quit"]:
                break
            if not words:
                continue
            try:
                answer = json.dumps(self.answer(words[0], words[1:]))
            except Exception as error:  # noqa: BLE001 - a failure ends its case, not the worker
                sys.excepthook(type(error), error, error.__traceback__)
                answer = json.dumps({"error": f"{type(error).__name__}: {error}"})
            sys.stdout.flush()
            self.answers.write(answer.encode() + b"\n")
            self.answers.flush()
        if self.child:
            os._exit(0)

    def answer(self, command: str, args: list[str]) -> _Answer:
        form = command, len(args)
        if form == ("calls", 2):
            n, self.last = _whole(args[1]), None
            self.last = self.prepare(args[0])
            return self.run(self.last, n) if self.last else {"unsupported": True}
        if form == ("more", 1):
            n = _whole(args[0])
            return self.run(self.last, n) if self.last else {"error": "more needs calls"}
        if form == ("check", 1):
            self.last = None
            prepared = self.prepare(args[0])
            return prepared.check() if prepared else {"unsupported": True}
        if form == ("list", 0):
            rows = (self.catalog.row(*span) for span in self.catalog.spans())
            listed = [{"id": r.id, **({} if _setup_for(r) else {"unsupported": True})} for r in rows]
            return {"cases": listed + [entry for entry, _ in _named]}
        if form == ("version", 0):
            return {
                **self.facts,
                "attrib": 1,
                "language": "python",
                "python": f"{sys.implementation.name} {sys.version.split()[0]}",
                "interpreted": True,
                "more": True,
                "cut": "getppid",
                "instruments": self.switch is not None,
                # A child would lose the threads that the script started before serving.
                "fork": os.path.isdir(_THREADS) and len(os.listdir(_THREADS)) == 1,
            }
        if form == ("fork", 0):
            return self.fork()
        return {"error": "unknown command: " + " ".join([command, *args])}

    def run(self, prepared: _Prepared, n: int) -> _Answer:
        self.instrument(on=True)
        return prepared.run(n)

    def instrument(self, *, on: bool) -> None:
        if self.switch and self.marked and on != self.instrumented:
            self.instrumented = on
            self.switch(on)

    def prepare(self, word: str) -> _Prepared | None:
        if word == "empty":
            return _Prepared(lambda: None).tune(1)
        index = _whole(word)
        if index >= self.catalog.size + len(_named):
            raise IndexError(f"there is no case {index}")
        if index >= self.catalog.size:
            return _named[index - self.catalog.size][1]()
        spans = self.catalog.spans()
        for _ in repeat(None, index):
            next(spans)
        line = self.catalog.row(*next(spans))
        setup = _setup_for(line)
        made = setup(line) if setup else None
        return None if made is None else _Prepared(made)

    def fork(self) -> _Answer:
        sys.stdout.flush()
        pid = os.fork()
        if pid == 0:
            self.child = True
            return {"forked": os.getpid()}
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        return {"exited": status} if status >= 0 else {"exited": 0, "signal": -status}


def serve(facts: Mapping[str, object] | None = None) -> None:
    """Answer attrib until it is done. `facts`, such as versions, go in the run's header."""
    if hasattr(sys, "set_int_max_str_digits"):
        sys.set_int_max_str_digits(0)
    path = sys.argv[-1] if len(sys.argv) > 1 and not sys.argv[-1].startswith("-") else None
    _Server(_Catalog(path), facts or {}).serve()
