"""What the benchmarks share: timing commands in turn, private servers, and the table of results."""
import contextlib
import dataclasses
import glob
import os
import pathlib
import shutil
import subprocess
import tempfile
import time
from typing import Callable, Iterator, Optional, Sequence, Union

ROOT = pathlib.Path(__file__).resolve().parent.parent
DBASSAY = os.environ.get("DBASSAY", str(ROOT / "build" / "dbassay"))
ROUNDS = int(os.environ.get("ROUNDS", "3"))

Command = Sequence[Union[str, pathlib.Path]]


@dataclasses.dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def run(command: Command, cwd: Optional[pathlib.Path] = None, stdin: str = "",
        statuses: Sequence[int] = (0,)) -> Cost:
    """Runs a command without its output, which is shown only if it fails."""
    with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as log:
        given.write(stdin)
        given.seek(0)
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=cwd, stdin=given, stdout=subprocess.DEVNULL, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in statuses:
            log.seek(0)
            raise RuntimeError(f"{command[0]} exited with {child.returncode}: {log.read()[-2000:]}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def best(*contenders: Callable[[], Cost]) -> list[Cost]:
    """Each contender's fastest of ROUNDS. They take turns, so that a busy spell slows them all."""
    rounds = [[contender() for contender in contenders] for _ in range(ROUNDS)]
    return [min(costs, key=lambda cost: cost.seconds) for costs in zip(*rounds)]


def report(job: str, ours: float, peer: str, theirs: float, target: str = "") -> None:
    print(f"| {job} | {ours:.3f} s | {peer}, {theirs:.3f} s | {theirs / ours:.1f}x | {target} |", flush=True)


def note(job: str, result: str, target: str = "") -> None:
    print(f"| {job} | {result} | | | {target} |", flush=True)


def peer(program: str, source: str) -> Optional[str]:
    path = shutil.which(program)
    if not path:
        note(f"skipped: {program} is not on PATH", source)
    return path


@contextlib.contextmanager
def folder() -> Iterator[pathlib.Path]:
    with tempfile.TemporaryDirectory(prefix="bench-") as path:
        yield pathlib.Path(path)


@contextlib.contextmanager
def server(home: pathlib.Path, user: str, prepare: Command, start: Command, ping: Command) -> Iterator[None]:
    account = user if os.geteuid() == 0 else None  # neither server runs as root
    if account:
        shutil.chown(home, account)
    subprocess.run(prepare, cwd=home, user=account, check=True, capture_output=True)
    quiet = subprocess.DEVNULL
    with subprocess.Popen(start, cwd=home, user=account, stdout=quiet, stderr=quiet) as child:
        try:
            while subprocess.run(ping, capture_output=True).returncode != 0:
                if child.poll() is not None:
                    raise RuntimeError(f"{start[0]} did not start")
                time.sleep(0.1)
            yield
        finally:
            child.terminate()


@contextlib.contextmanager
def postgres(*options: str) -> Iterator[Callable[[str], str]]:
    """A private server with default settings. It gives a function from a database's name to its URL."""
    programs = pathlib.Path(max(glob.glob("/usr/lib/postgresql/*/bin/initdb"))).parent
    with folder() as home, server(home, "postgres",
                                  [programs / "initdb", "-D", "data", "-U", "postgres", "-E", "UTF8", "-N"],
                                  [programs / "postgres", "-D", "data", "-h", "", "-k", home, *options],
                                  [programs / "pg_isready", "-h", home]):
        yield lambda name: f"postgresql://postgres@/{name}?host={home}"


def psql(url: str, sql: str) -> Cost:
    return run(["psql", "-Xq", "-v", "ON_ERROR_STOP=1", url], stdin=sql)


@contextlib.contextmanager
def mariadb(*options: str) -> Iterator[pathlib.Path]:
    """A private server with default settings. It gives the socket, where root needs no password."""
    with folder() as home:
        # A server that starts deletes the temporary tables of any other in its tmpdir.
        socket, data = home / "socket", [f"--datadir={home}/data", f"--tmpdir={home}"]
        with server(home, "mysql",
                    ["mariadb-install-db", "--no-defaults", *data,
                     "--auth-root-authentication-method=normal"],
                    ["/usr/sbin/mariadbd", "--no-defaults", *data, "--skip-networking", f"--socket={socket}",
                     *options],
                    ["mariadb-admin", "--no-defaults", "-uroot", "-S", socket, "status"]):
            yield socket


def mariadb_sql(socket: pathlib.Path, sql: str) -> Cost:
    return run(["mariadb", "--no-defaults", "-uroot", "-S", socket], stdin=sql)
