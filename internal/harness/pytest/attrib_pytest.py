"""A pytest plugin that serves attrib's protocol in place of running the tests.

A case is prepared by running its test as far as `benchmark(...)`. Commands for
calls are served from there, inside the test's fixtures, by the Python kit's loop.
Any other command lets the test go on to its end first.
"""

from __future__ import annotations

import functools
import gc
import importlib
import json
import keyword
import os
import sys
import tempfile
import types
from collections.abc import Callable, Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest
import pytest_benchmark
from pytest_benchmark.fixture import BenchmarkFixture

if TYPE_CHECKING:
    import attrib
else:
    # The project may have an older copy of the kit under its usual name.
    import attrib_pytest_kit as attrib

Answer = dict[str, Any]

# pytest leaves these modules' frames out of a failure's traceback.
__tracebackhide__ = vars(attrib)["__tracebackhide__"] = True

# The first process writes its benchmarks here. Later ones, which may be under
# Valgrind, then need not collect the files that have none.
LISTING = Path(__file__).with_name("listing.json")

# These options would skip the benchmarks, run them elsewhere, or cut them short.
OVERRULED = {
    "benchmark_skip": False,
    "benchmark_disable": False,
    "benchmark_only": False,
    "benchmark_compare": [],
    "benchmark_compare_fail": None,
    "benchmark_cprofile": None,
    "numprocesses": 0,
    "dist": "no",
    "no_cov": True,
    "timeout": 0,
    "reruns": 0,
    "usepdb": False,
}


def keep_bytecode(*, write: bool) -> None:
    """Keep beside the listing the bytecode of sources that have none of their own.

    A side's tree has none, and compiling it would be most of each start under Valgrind.
    sys.pycache_prefix would not do, since it hides the bytecode of installed packages.
    """
    machinery: Any = importlib.import_module("importlib._bootstrap_external")
    usual = machinery.cache_from_source

    def cache_from_source(*args: Any, **kwargs: Any) -> str:
        path = os.path.abspath(usual(*args, **kwargs))
        return path if os.path.exists(path) else f"{LISTING.parent}/bytecode{path}"

    machinery.cache_from_source = cache_from_source
    # Only the first process writes, so that all later ones start alike.
    sys.dont_write_bytecode = not write


def labels_of(item: Any) -> dict[str, str]:
    """Return a test's parameters. Those with no short text of their own share its id."""
    if not hasattr(item, "callspec"):
        return {}
    labels: dict[str, str] = {}
    rest = f"-{item.callspec.id}-"
    for name, value in item.callspec.params.items():
        if value is None or isinstance(value, (int, float, str)):
            # Python refuses to print an integer of thousands of digits.
            text = "" if isinstance(value, int) and value.bit_length() > 128 else str(value)
            if 0 < len(text) <= 40 and text.isprintable():
                labels[name] = text
                rest = rest.replace(f"-{text}-", "-", 1)
    unnamed = [name for name in item.callspec.params if name not in labels]
    if unnamed:
        labels[unnamed[0] if len(unnamed) == 1 else "id"] = rest[1:-1] or item.callspec.id
    return labels


def entries_of(items: list[Any]) -> list[Answer]:
    """Return the tests as cases. Where parameters are alike, pytest's id tells them apart."""
    entries: list[Answer] = []
    alike: dict[str, list[tuple[Answer, Any]]] = {}
    for item in items:
        suffix = f"[{item.callspec.id}]" if hasattr(item, "callspec") else ""
        entries.append({"id": item.nodeid.removesuffix(suffix), "labels": labels_of(item)})
        alike.setdefault(json.dumps(entries[-1]), []).append((entries[-1], item))
    for same in alike.values():
        for entry, item in same if len(same) > 1 else []:
            entry["labels"]["id"] = item.callspec.id
    return entries


def installed_copies(root: Path) -> list[str]:
    """Return the project's packages that were imported from an installation instead."""
    return [
        name
        for name, module in list(sys.modules.items())
        if "." not in name
        and "-packages/" in str(getattr(module, "__file__", ""))
        and any(
            (root / folder / file).is_file()
            for folder in ("", "src")
            for file in (f"{name}/__init__.py", f"{name}.py")
        )
    ]


def verdict(reports: list[Any]) -> Answer | None:
    """Return the answer for a test that failed or was skipped."""
    for report in reports:
        if report.failed:
            print(report.longreprtext, file=sys.stderr, flush=True)
            crash = getattr(report.longrepr, "reprcrash", None)
            message = crash.message if crash else report.longreprtext.strip()
            where = "" if report.when == "call" else f" in its {report.when}"
            return {"error": f"the test failed{where}: " + message.partition("\n")[0]}
    for report in reports:
        if hasattr(report, "wasxfail") and report.skipped:
            return {"unsupported": True, "reason": f"expected to fail: {report.wasxfail}"}
        if report.skipped:
            return {"unsupported": True, "reason": str(report.longrepr[-1])}
    return None


class Server:
    """The plugin's hooks, and the two loops that serve: outside a test and inside one."""

    def __init__(self) -> None:
        # The kit takes over standard input and output, before pytest can.
        self.kit = attrib._Server(attrib._Catalog(None), {})
        self.known: Any = json.loads(LISTING.read_text()) if LISTING.exists() else None
        keep_bytecode(write=self.known is None)
        self.items: list[Any] = []
        self.broken: dict[str, str] = {}  # why each file of benchmarks was not collected
        self.skipped: dict[str, str] = {}
        self.collected: dict[str, int] = {}
        self.reports: list[Any] = []

        self.command: list[str] | None = None  # read, and not yet answered
        self.owed = False  # The command is about the test that is running.
        self.entered = False  # That test has called benchmark.
        self.result: Answer = {}

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Generator[None]:
        early_config.known_args_namespace.no_cov = True
        # A fresh clone is not installed. Coming last, these hide nothing that is.
        sys.path += [str(early_config.rootpath / "src"), str(early_config.rootpath)]
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> Generator[None]:
        if config.pluginmanager.is_blocked("benchmark"):
            raise pytest.UsageError("the option -p no:benchmark unloads pytest-benchmark")
        for name, value in OVERRULED.items():
            if hasattr(config.option, name):
                setattr(config.option, name, value)
        # pytest would number the folder, and the length of a path moves counts.
        config.option.basetemp = tempfile.mkdtemp()
        config.option.benchmark_storage = tempfile.mkdtemp()
        yield

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        if self.known is None or collection_path.suffix != ".py":
            return None
        if collection_path.name == "__init__.py" or str(collection_path) in self.known["files"]:
            return None
        return True

    def pytest_itemcollected(self, item: Any) -> None:
        self.collected[item.nodeid] = len(self.collected)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any]:
        report = (yield).get_result()
        if report.passed or collector.path.is_file() and b"benchmark" not in collector.path.read_bytes():
            return
        if report.skipped:
            self.skipped[report.nodeid] = str(report.longrepr[-1])
        else:
            self.broken[report.nodeid] = report.longreprtext.strip().splitlines()[-1].removeprefix("E").strip()

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.reports.append(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> None:
        # Other plugins may have shuffled the tests.
        items = [item for item in session.items if "benchmark" in getattr(item, "fixturenames", ())]
        self.items = sorted(items, key=lambda item: self.collected.get(item.nodeid, 0))
        if self.known and self.known["ids"] != [item.nodeid for item in self.items]:
            pytest.exit("the tests' ids differ from one run to the next; give their parameters fixed ids", 2)
        sys.dont_write_bytecode = True
        self.patch_fixture()
        gc.collect()
        self.serve(session.config.rootpath)

    def read(self) -> list[str]:
        while not self.command:
            line = self.kit.commands.readline() or b"quit"
            self.command = line.decode(errors="replace").split()
        return self.command

    def reply(self, answer: Answer) -> None:
        self.command, self.owed = None, False
        sys.stdout.flush()
        self.kit.answers.write(json.dumps(answer).encode() + b"\n")
        self.kit.answers.flush()

    def serve(self, root: Path) -> None:
        while (command := self.read()) != ["quit"]:
            verb, args = command[0], command[1:]
            if verb in ("calls", "check") and args[0] != "empty":
                self.run_test(int(args[0]))
            elif verb == "list":
                self.reply(self.listing(root))
            elif verb == "finish":
                self.reply({"finished": True})
            else:
                self.reply(self.kit_answer(verb, args))
        sys.stdout.flush()
        # The end of a session would write reports of tests that have not run.
        os._exit(0)

    def kit_answer(self, verb: str, args: list[str]) -> Answer:
        answer = self.kit.answer(verb, args)
        if verb == "version":
            answer["pytest"] = pytest.__version__
            answer["pytest-benchmark"] = pytest_benchmark.__version__
        return answer

    def listing(self, root: Path) -> Answer:
        files = sorted({str(item.path) for item in self.items})
        ids = [item.nodeid for item in self.items]
        # Later processes have collected less, and others may be reading the listing.
        if self.known is None:
            self.known = {"files": files, "ids": ids, "broken": [self.broken[file] for file in sorted(self.broken)]}
            LISTING.write_text(json.dumps(self.known))
        return {
            "cases": entries_of(self.items),
            "broken": self.broken,
            "skipped": self.skipped,
            "installed": installed_copies(root),
        }

    def run_test(self, index: int) -> None:
        self.owed, self.entered, self.reports, self.result = True, False, [], {}
        if index >= len(self.items):
            self.reply({"error": "pytest cannot collect it: " + self.known["broken"][index - len(self.items)]})
            return
        item = self.items[index]
        try:
            item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
            answer = verdict(self.reports)
        except (KeyboardInterrupt, pytest.exit.Exception) as stop:
            # The end of the session would write reports, and take the other cases with it.
            item.session._setupstate.teardown_exact(None)
            answer = {"error": f"the test stopped pytest: {stop!r}"}
        if not self.owed:
            return
        if not self.entered:
            answer = answer or {"unsupported": True, "reason": "the test does not call benchmark"}
        self.reply(answer or self.result or {"error": "the benchmarked function raised an exception"})

    def serve_calls(self, call: attrib.Call) -> None:
        """Serve the test's call, and return when the test is to go on."""
        self.entered = True
        sys.settrace(None)
        sys.setprofile(None)
        prepared = self.kit.last = attrib._Prepared(call)
        verb, *args = self.read()
        if verb == "check":
            self.result = prepared.check()
            return
        try:
            self.command = ["more", args[1]]
            while (command := self.read())[0] == "more" or command[:2] == ["calls", "empty"] or command == ["version"]:
                self.owed = True
                self.reply(self.kit_answer(command[0], command[1:]))
        finally:
            self.kit.last = None
            self.kit.instrument(on=False)
        if command == ["quit"]:
            pytest.skip("attrib is done")
        if command == ["finish"]:
            self.owed, self.result = True, {"finished": True}

    def patch_fixture(self) -> None:
        """Take over the fixture's two ways to measure.

        Each ends with one round of the real thing, which gives the test its result and statistics.
        """
        real: Any = BenchmarkFixture.pedantic

        def pedantic(
            fixture: Any,
            target: Callable[..., object],
            args: Any = (),
            kwargs: Any = None,
            setup: Callable[[], Any] | None = None,
            *more: Any,
            **options: Any,
        ) -> Any:
            teardown = options.get("teardown") or next((f for f in more[:1] if callable(f)), None)
            rounds = Rounds(target, args, kwargs or {}, setup, teardown)
            if not self.entered:
                self.serve_calls(rounds.as_call())
                rounds.tear_down()
            return real(fixture, target, args, kwargs, setup, **({"teardown": teardown} if teardown else {}))

        def call(fixture: Any, function_to_benchmark: Callable[..., object], *args: Any, **kwargs: Any) -> Any:
            return pedantic(fixture, function_to_benchmark, args, kwargs)

        setattr(BenchmarkFixture, "pedantic", pedantic)  # noqa: B010
        setattr(BenchmarkFixture, "__call__", call)  # noqa: B010


@functools.cache
def code_of_call(positions: int, keywords: tuple[str, ...]) -> types.CodeType:
    """Return code that calls the global `target` with the globals v0, v1 and so on.

    It spells the arguments out, since *args, **kwargs and functools.partial would allocate in each call.
    """
    arguments = [f"v{i}" for i in range(positions)]
    for i, name in enumerate(keywords, positions):
        plain = name.isascii() and name.isidentifier() and not keyword.iskeyword(name) and name != "__debug__"
        arguments.append(f"{name}=v{i}" if plain else f"**{{{name!r}: v{i}}}")
    defined: dict[str, Any] = {}
    exec(compile(f"def benchmark(): return target({', '.join(arguments)})", "<attrib>", "exec"), defined)  # noqa: S102
    code: types.CodeType = defined["benchmark"].__code__
    return code


class Rounds:
    """A benchmarked function with its arguments. Each call is a round, with its own set-up."""

    def __init__(
        self,
        target: Callable[..., object],
        args: Any,
        kwargs: Any,
        setup: Callable[[], Any] | None,
        teardown: Callable[..., object] | None,
    ) -> None:
        self.target, self.setup, self.teardown = target, setup, teardown
        self.given = args, kwargs
        self.open = False
        self.values: dict[str, object] = {"target": target, "__tracebackhide__": True}
        self.call = types.FunctionType(code_of_call(0, ()), self.values)
        self.bind(args, kwargs)

    def bind(self, args: Any, kwargs: Any) -> None:
        self.args, self.kwargs = tuple(args), kwargs
        for i, value in enumerate([*self.args, *kwargs.values()]):
            self.values[f"v{i}"] = value
        code = code_of_call(len(self.args), tuple(kwargs))
        # Even the same code would make the interpreter forget what it has learnt of the call.
        if code is not self.call.__code__:
            self.call.__code__ = code

    def as_call(self) -> attrib.Call:
        if self.setup or self.teardown:
            return attrib.Call(self.call, self.reset)
        return attrib.Call(self.call if self.args or self.kwargs else self.target)

    def reset(self) -> None:
        self.tear_down()
        self.bind(*((self.setup and self.setup()) or self.given))
        self.open = True

    def tear_down(self) -> None:
        if self.open and self.teardown:
            self.teardown(*self.args, **self.kwargs)
        self.open = False


def pytest_addoption(pluginmanager: Any) -> None:
    # A pytest that a test starts is none of attrib's business.
    os.environ.pop("PYTEST_PLUGINS", None)
    os.environ.pop("PYTEST_ADDOPTS", None)
    pluginmanager.register(Server())
