#!/usr/bin/env python3
"""explore with and without auxiliary queries, beside libFuzzer, on the RiskIt and UnixUsage schemas.

The schemas are under the GPL, and so are not included: SCHEMAS names a folder with riskit.sql and
unixusage.sql. gcov measures every contender, by replaying its inputs on a plain build.
"""
import json
import os
import pathlib
import re
import shutil
import subprocess
import sys
from typing import Sequence

import common

SECONDS = int(os.environ.get("SECONDS_EACH", "40"))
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
    source = common.ROOT / "examples" / "explore" / f"{name}.c"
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


if __name__ == "__main__":
    for application in sys.argv[1:] or ROWS:
        path = pathlib.Path(os.environ.get("SCHEMAS", "."), f"{application}.sql").resolve()
        if path.exists() and shutil.which(common.DBASSAY + "-cc"):
            measure(application, path)
        else:
            common.note(f"skipped: explore on {application}", "needs dbassay-cc, and its schema in SCHEMAS")
