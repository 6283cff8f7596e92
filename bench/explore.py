#!/usr/bin/env python3
"""explore at ten times the branches and the rows; and with and without auxiliary queries, beside libFuzzer.

The RiskIt and UnixUsage schemas are under the GPL, and so are not included: SCHEMAS names a folder with
riskit.sql and unixusage.sql. gcov measures every contender, by replaying its inputs on a plain build.
"""
import json
import os
import pathlib
import re
import subprocess
import sys
from typing import Sequence

import common
import desk

SECONDS = int(os.environ.get("SECONDS_EACH", "40"))
EXAMPLES = common.ROOT / "examples" / "explore"
START = ["help", "1", "1"]
PEOPLE = ["education", "employmentstat", "investment", "job", "migration"]
ROWS = {
    "riskit": {"userrecord": 200_000, **dict.fromkeys(PEOPLE, 185_000), "youth": 40_000, "ziptable": 30_000,
               "wage": 5_000, "industry": 100, "occupation": 100, "geo": 50, "stateabbv": 50},
    "unixusage": {"USAGE_HISTORY": 200_000, "TRANSCRIPT": 40_000, "USER_INFO": 10_000, "COURSE_INFO": 500,
                  "UNIX_COMMAND": 500, "OFFICE_INFO": 200, "DEPT_INFO": 40, "RACE_INFO": 6},
}


def branches_taken(home: pathlib.Path, name: str, inputs: Sequence[Sequence[str]]) -> str:
    for stale in home.glob("*.gcda"):
        stale.unlink()
    for arguments in inputs:
        common.run(["./plain", *arguments], cwd=home)
    report = subprocess.run(["gcov", "-bn", f"plain-{name}.gcda"], cwd=home, check=True, capture_output=True,
                            text=True).stdout
    share = re.search(rf"{name}\.c'.*?Taken at least once:([\d.]+)% of (\d+)", report, re.S)
    assert share, report
    return f"{round(float(share[1]) * int(share[2]) / 100)} of {share[2]} branches"


def explore(home: pathlib.Path, *options: str) -> list[list[str]]:
    lines = subprocess.run([common.DBASSAY, "explore", "--db", "app.db", "--json", "--no-new-rows", "--time",
                            str(SECONDS), *options, "--", "./traced", *START], cwd=home, check=True,
                           capture_output=True, text=True).stdout
    return [json.loads(line)["args"] for line in lines.splitlines()]


def fuzz(home: pathlib.Path) -> list[list[str]]:
    corpus = home / "corpus"
    corpus.mkdir()
    (corpus / "start").write_text("\n".join(START))
    common.run(["./fuzzer", f"-max_total_time={SECONDS}", "-seed=1", "-max_len=128", corpus], cwd=home)
    return [os.fsdecode(path.read_bytes().split(b"\0")[0]).split("\n")[:3] for path in corpus.iterdir()]


def cpu_seconds() -> float:
    return os.times().children_user + os.times().children_system


def measure(name: str, schema: pathlib.Path) -> None:
    source = EXAMPLES / f"{name}.c"
    with common.folder() as home:
        common.run([common.DBASSAY, "generate", schema, "--db", home / "app.db",
                    *(f"--rows={table}={count}" for table, count in ROWS[name].items())])
        os.environ["DATABASE_URL"] = str(home / "app.db")
        common.run(["gcc", "--coverage", source, "-o", "plain", "-lsqlite3"], cwd=home)
        common.run([common.DBASSAY + "-cc", source, "-o", "traced", "-lsqlite3"], cwd=home)
        common.run(["clang", "-g", "-O1", "-DFUZZ", "-fsanitize=fuzzer,address", source, "-o", "fuzzer",
                    "-lsqlite3"], cwd=home)
        for label, find in {"explore": lambda: explore(home),
                            "explore --no-auxiliary": lambda: explore(home, "--no-auxiliary"),
                            "libFuzzer": lambda: fuzz(home)}.items():
            start = cpu_seconds()
            inputs = find()
            seconds = cpu_seconds() - start
            common.note(f"{name}, {sum(ROWS[name].values()):,} rows: {label}",
                        f"{branches_taken(home, name, inputs)} in {seconds:.1f} CPU s")


def measure_size(shape: str, source: str, members: int) -> None:
    rows = (EXAMPLES / "rows.sql").read_text().replace("i < 1999", f"i < {members - 1}")
    with common.folder() as home:
        common.run(["sqlite3", "app.db"], home, (EXAMPLES / "schema.sql").read_text() + rows)
        (home / "app.c").write_text(source)
        common.run([common.DBASSAY + "-cc", "-I", EXAMPLES, "app.c", "-o", "app", "-lsqlite3"], home)
        cost = common.run(["sh", "-c", '"$@" 2>log', "sh", common.DBASSAY, "explore", "--db", "app.db",
                           "--time", "10m", "--", "./app", *START], home)
        reached = re.search(r"Reached (\d+ of \d+ branches)", (home / "log").read_text())
    assert reached
    common.note(f"explore, {shape}, {members:,} members",
                f"{reached[1]} in {cost.cpu_seconds:.1f} CPU s, {cost.megabytes:.0f} MB")


def measure_growth() -> None:
    for commands, members in (8, 2_000), (80, 2_000), (8, 20_000), (8, 200_000):
        measure_size(f"{commands} commands", desk.source(commands), members)
    for tests in 20, 200:
        measure_size(f"{tests} tests in a row", desk.chain(tests), 2_000)


if __name__ == "__main__" and common.peer(common.DBASSAY + "-cc", "clang and llvm-dev"):
    if not sys.argv[1:]:
        measure_growth()
    for application in sys.argv[1:] or ROWS:
        path = pathlib.Path(os.environ.get("SCHEMAS", "."), f"{application}.sql").resolve()
        if path.exists():
            measure(application, path)
        else:
            common.note(f"skipped: explore on {application}", "needs its schema in SCHEMAS")
