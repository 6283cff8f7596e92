"""Stops unittest or pytest just before its first test, and forks it for each run that dbassay orders.
src/run/forked.c is the other end."""

import fcntl
import gc
import os
import select
import signal
import socket
import stat
import sys
import threading
from typing import Any, Iterator, NoReturn

PR_SET_PDEATHSIG = 1
ORDERS = os.environ["DBASSAY_FORKS"]
marks: Any = sys.modules["dbassay_marks"]
CHOSEN, marks.CHOSEN = marks.CHOSEN, None


def is_shared(file: int) -> bool:
    """Whether it may be a connection to a database, which no child could have to itself."""
    try:
        status = os.fstat(file)
        if stat.S_ISSOCK(status.st_mode):
            with socket.socket(fileno=os.dup(file)) as connection:
                return not str(connection.getpeername()).startswith("/proc/self/fd/")  # the SQLite tap
        is_writable = fcntl.fcntl(file, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDWR
        return stat.S_ISREG(status.st_mode) and status.st_nlink > 0 and is_writable
    except OSError:
        return False


def can_fork() -> bool:
    pool = sys.modules.get("multiprocessing")
    return (hasattr(os, "pidfd_open") and threading.active_count() == 1
            and not (pool and pool.parent_process())
            and not any(is_shared(int(name)) for name in os.listdir("/proc/self/fd") if int(name) > 2))


def supervise(child: int, orders: int) -> int:
    """Any order stops the child."""
    ended = os.pidfd_open(child)
    select.select([ended, orders], [], [])
    os.close(ended)
    os.killpg(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return status if status >= 0 else 128 - status


def serve() -> bool:
    """Returns True in each child, and False at once if there is nothing to serve."""
    if not os.environ.pop("DBASSAY_FORKS", None):
        return False
    import ctypes

    orders, answers = os.open(ORDERS, os.O_RDONLY), os.open(ORDERS + "-answers", os.O_WRONLY)
    libc, marked = ctypes.CDLL(None), os.stat(marks.MARKS).st_size
    os.write(answers, b"y" if can_fork() else b"n")
    gc.freeze()
    while True:
        order = os.read(orders, 1)
        if not order:
            os._exit(0)
        if order == b"k":  # it came too late
            continue
        child = os.fork()
        if child == 0:
            break
        os.setpgid(child, child)
        os.write(answers, bytes([supervise(child, orders)]))
    os.setpgid(0, 0)
    libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    os.close(orders)
    os.close(answers)
    # The tap's memory of what it has reported goes by the size of the marks, which began again at 0.
    marks.mark("#", " " * marked)
    marks.CHOSEN = CHOSEN if order == b"c" else None
    return True


def leave(has_passed: bool) -> NoReturn:
    """Without tearing down what the next child needs."""
    os._exit(0 if has_passed else 1)


def hook(unittest: Any) -> None:
    run_suite = unittest.TestSuite.run

    def run_forked(suite: Any, result: Any, *rest: Any, **named: Any) -> Any:
        is_child = serve()
        outcome = run_suite(suite, result, *rest, **named)
        return leave(result.wasSuccessful()) if is_child else outcome

    unittest.TestSuite.run = run_forked


def run_loop(session: Any) -> Iterator[None]:
    is_child = serve()
    if is_child:
        marks.choose_items(session.items)
    yield
    if is_child:
        leave(not session.testsfailed)


pytest_runtestloop = marks.options(hookwrapper=True, trylast=True)(run_loop)
hook(__import__("unittest"))
