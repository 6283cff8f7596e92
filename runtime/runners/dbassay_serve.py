"""Loads the libraries that a script starts by importing, and then forks it for each case that dbassay orders.
runtime/fork/server.h has the protocol."""

import ast
import contextlib
import fcntl
import gc
import importlib.machinery
import os
import signal
import sys

DESCRIPTOR = 3
MOST_ORDER_BYTES = 32768


def is_own(module: str) -> bool:
    """The project's own modules are left to each child, as they may run SQL."""
    here = os.getcwd() + os.sep
    folders = [path for path in sys.path if (path + os.sep).startswith(here) and "-packages" not in path]
    folders.append(os.path.dirname(os.path.realpath(sys.argv[0])))
    return bool(importlib.machinery.PathFinder.find_spec(module.partition(".")[0], folders))


def load_libraries() -> None:
    with open(sys.argv[0], "rb") as script:
        statements = ast.parse(script.read()).body
    for statement in statements:
        if isinstance(statement, ast.Import):
            modules = [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
            modules = [statement.module]
        elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            continue
        else:
            return
        for module in modules:
            if is_own(module):
                return
            __import__(module)


def serve(answer: int) -> bytes:
    """Returns in each child, with its order."""
    lifeline = os.pipe()
    for end in lifeline:
        fcntl.fcntl(end, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(end, fcntl.F_SETFL, os.O_ASYNC)
    gc.freeze()
    while True:
        os.write(DESCRIPTOR, bytes([answer]))
        order = os.read(DESCRIPTOR, MOST_ORDER_BYTES)
        if not order:
            os._exit(0)
        child = os.fork()
        if not child:
            for file in DESCRIPTOR, *lifeline:
                os.close(file)
            os.setsid()
            return order
        for end in lifeline:
            fcntl.fcntl(end, fcntl.F_SETOWN, -child)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        answer = status if status >= 0 else 128 - status
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child, signal.SIGKILL)


def obey(order: bytes, replaced: int) -> None:
    words = [os.fsdecode(word) for word in order.split(b"\0")[:-1]]
    end = words.index("")
    os.environ.update(setting.partition("=")[::2] for setting in words[:end])
    sys.argv[len(sys.argv) - replaced:] = words[end + 1:]


def start() -> None:
    parent, given = map(int, os.environ.pop("DBASSAY_SERVE").split())
    if parent != os.getppid():
        return
    files = os.listdir("/proc/self/fd")
    with contextlib.suppress(Exception):  # the script will meet that itself
        if not os.environ.get("DBASSAY_C_MUTANT"):  # an extension reads that once
            load_libraries()
    if len(os.listdir("/proc/self/task")) == 1 and os.listdir("/proc/self/fd") == files:
        replaced = min(given, len(sys.argv) - 1)
        obey(serve(replaced), replaced)
