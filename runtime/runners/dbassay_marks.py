"""Marks the tests of unittest, and so of Django, and is a plugin of pytest. Marks where ORMs
are called."""

import functools
import os
import sys
import time
import traceback
from typing import Any, Callable, Dict, Iterator, List, Optional

MARKS = os.environ.get("DBASSAY_MARKS", os.devnull)
ORDER = os.environ.get("DBASSAY_ORDER")
CHOSEN = ORDER or os.environ.get("DBASSAY_TESTS")
SHARD, SHARDS = map(int, os.environ.get("DBASSAY_SHARD", "1/1").split("/"))
SKIP = os.environ.get("DBASSAY_SKIP")
FOLDER = os.getcwd() + os.sep
HERE = os.path.dirname(__file__) + os.sep

# Tests replace these functions, and freezegun looks for them among every module's names.
SYSTEM: Any = (os.open, os.write, os.close, os.getpid, time.perf_counter)


def mark(verb: str, text: str = "") -> None:
    open_file, write, close, process, _ = SYSTEM
    try:
        file = open_file(MARKS, os.O_WRONLY | os.O_APPEND)
    except OSError:
        return
    start = f"{verb} {process()} "
    write(file, (start + text.replace("\n", "\n" + start) + "\n").encode(errors="replace"))
    close(file)


def one_line(name: str) -> str:
    return name.replace("\n", " ").replace("\r", " ").replace("\t", " ").rstrip()


class Test:
    """The one that is running. Tests that it runs itself, here or in a child, are part of it."""

    current: "Optional[Test]" = None

    def __init__(self, name: str, file: str, line: int) -> None:
        self.name = one_line(name)
        self.outcome = "passed"
        self.begin()
        if file:
            mark("at", f"{line} {file[len(FOLDER):] if file.startswith(FOLDER) else file}")

    def begin(self) -> None:
        Test.current = self
        os.environ["DBASSAY_TEST"] = ascii(self.name)[:1000]
        mark("begin", self.name)
        self.start = SYSTEM[4]()

    def fail(self, message: str) -> None:
        self.outcome = "failed"
        mark("say", message.strip()[-4000:])

    def skip(self) -> None:
        self.outcome = "skipped" if self.outcome == "passed" else self.outcome

    def end(self, outcome: str = "") -> None:
        mark("end", f"{outcome or self.outcome} {SYSTEM[4]() - self.start:.6f}")
        os.environ.pop("DBASSAY_TEST", None)
        Test.current = None


def choose(tests: List[Any], name_of: Callable[[Any], str]) -> List[Any]:
    if not CHOSEN:
        return tests[SHARD - 1::SHARDS]
    with open(CHOSEN, encoding="utf-8") as file:
        ranks: Dict[str, Optional[int]] = {name: rank for rank, name in enumerate(file.read().split("\n"))}
    if SKIP:
        with open(SKIP, encoding="utf-8") as file:
            ranks.update(dict.fromkeys(file.read().split("\n")))
    unnamed = -1 if ORDER else None
    ranked = [(ranks.get(one_line(name_of(test)), unnamed), at) for at, test in enumerate(tests)]
    return [tests[at] for _, at in sorted(pair for pair in ranked if pair[0] is not None)][SHARD - 1::SHARDS]


def flatten(suite: Any) -> List[Any]:
    return [test for part in suite for test in flatten(part)] if hasattr(suite, "addTest") else [suite]


def listen(result: Any, test: Test) -> Dict[str, Any]:
    """Replacements for the methods by which a result learns of anything but a pass."""

    def fail(*arguments: Any) -> None:
        if isinstance(arguments[-1], tuple):
            test.fail("".join(traceback.format_exception_only(*arguments[-1][:2])))

    def around(method: Any, note: Any) -> Any:
        def noted(*arguments: Any, **named: Any) -> Any:
            note(*arguments)
            return method(*arguments, **named)

        return noted

    notes = {
        "addError": fail,
        "addFailure": fail,
        "addSubTest": fail,
        "addSkip": lambda *_: test.skip(),
        "addUnexpectedSuccess": lambda *_: test.fail("it was expected to fail"),
    }
    return {name: around(getattr(result, name), notes[name]) for name in notes if hasattr(result, name)}


def hook_unittest(unittest: Any) -> None:
    run_case, run_suite = unittest.TestCase.run, unittest.TestSuite.run

    def run_marked(case: Any, result: Any = None) -> Any:
        if Test.current or not hasattr(result, "__dict__"):
            return run_case(case, result)
        method = getattr(type(case), getattr(case, "_testMethodName", ""), None)
        code = getattr(getattr(method, "__wrapped__", method), "__code__", None)
        test = Test(case.id(), code.co_filename if code else "", code.co_firstlineno if code else 0)
        listeners = listen(result, test)
        own = {name: value for name, value in vars(result).items() if name in listeners}
        vars(result).update(listeners)
        try:
            return run_case(case, result)
        finally:
            for name in listeners:
                vars(result).pop(name, None)
            vars(result).update(own)
            test.end()

    def run_chosen(suite: Any, result: Any, *rest: Any, **named: Any) -> Any:
        if not Test.current and not getattr(result, "_testRunEntered", False):
            mark("end")
            if CHOSEN or SHARDS > 1:
                suite._tests = choose(flatten(suite), lambda test: str(test.id()))
        return run_suite(suite, result, *rest, **named)

    unittest.TestCase.run, unittest.TestSuite.run = run_marked, run_chosen


def tell_callers(module: Any, owner: Any, method: str, position: int) -> None:
    """Before an ORM first runs a text, marks the line of the project that asked it to."""
    execute = getattr(owner, method)
    library = module.__file__.rsplit(os.sep, module.__name__.count("."))[0] + os.sep
    seen = set()

    @functools.lru_cache(maxsize=None)
    def is_ours(file: str) -> bool:
        return file.startswith(FOLDER) and not file.startswith((library, HERE)) and "-packages" not in file

    def execute_marked(*arguments: Any, **named: Any) -> Any:
        key = hash(str(arguments[position])) if len(arguments) > position else 0
        if key not in seen:
            seen.add(key)
            frame: Any = sys._getframe(1)
            while frame and not is_ours(frame.f_code.co_filename):
                frame = frame.f_back
            mark("from", f"{frame.f_lineno} {frame.f_code.co_filename[len(FOLDER):]}" if frame else "")
        return execute(*arguments, **named)

    setattr(owner, method, execute_marked)


def hook_django(module: Any) -> None:
    for method in "execute", "executemany":
        tell_callers(module, module.CursorWrapper, method, 1)


def hook_sqlalchemy(module: Any) -> None:
    for method in "do_execute", "do_executemany":
        tell_callers(module, module.DefaultDialect, method, 2)


def hook_pytest(config: Any) -> None:
    config.default_plugins += (__name__,)


def options(**given: bool) -> Any:
    """pytest.hookimpl, without importing pytest."""

    def attach(function: Any) -> Any:
        function.pytest_impl = given
        return function

    return attach


def choose_items(items: List[Any]) -> None:
    if not Test.current:
        mark("end")
        items[:] = choose(items, lambda item: str(item.nodeid))


def run_item(item: Any) -> Iterator[None]:
    test = None if Test.current else Test(item.nodeid, item.location[0], (item.location[1] or 0) + 1)
    yield
    if test:
        test.end()


def set_up_fixture(fixturedef: Any) -> Iterator[None]:
    """One that several tests share belongs to none. A later outcome replaces this skip."""
    test = Test.current if fixturedef.scope != "function" else None
    if test:
        test.end("skipped")
    yield
    if test:
        test.begin()


def pytest_runtest_logreport(report: Any) -> None:
    if Test.current and Test.current.name == one_line(report.nodeid):
        if report.failed:
            Test.current.fail(report.longreprtext)
        elif report.skipped:
            Test.current.skip()


def pytest_sessionfinish(session: Any) -> None:
    if SKIP and session.exitstatus == 5:  # no test is new or chosen
        session.exitstatus = 0


pytest_collection_modifyitems = options(trylast=True)(choose_items)
pytest_runtest_protocol = options(hookwrapper=True)(run_item)
pytest_fixture_setup = options(hookwrapper=True)(set_up_fixture)
