"""generate --cover: the share of rules covered, and the time a query. docs/cover.md has the method.

queries/ENGINE/NAME.sql has a query a line for the schema $SCHEMAS/ENGINE/NAME.sql. Arguments choose files.
"""
import collections
import contextlib
import json
import os
import pathlib
import statistics
import subprocess
import sys
from typing import Any, Callable

import common

QUERIES = common.ROOT / "bench" / "queries"


def cover(url: str, queries: str) -> dict[str, Any]:
    done = subprocess.run([common.DBASSAY, "generate", "--db", url, "--cover", "-", "--append", "--dry-run",
                           "--json"], input=queries, capture_output=True, text=True)
    if done.returncode == 2 and "with rules to cover" in done.stderr:
        return {"rules": []}
    if done.returncode:
        raise RuntimeError(f"{queries}: {done.stderr}")
    report: dict[str, Any] = json.loads(done.stdout)
    return report


def fate(url: str, rule: dict[str, Any], impossible: set[str]) -> str:
    if rule["covered"]:
        return "together"
    if any(other["covered"] and other["needs"].endswith("that the query selects")
           for other in cover(url, rule["query"])["rules"]):
        return "alone"
    return "impossible" if rule["key"] in impossible else "missed"


def measure(url: str, path: pathlib.Path, fates: collections.Counter[str], seconds: list[float]) -> None:
    impossible = {line.split()[0] for line in (QUERIES / "impossible.txt").read_text().splitlines()}
    for query in path.read_text().splitlines():
        report = cover(url, query)
        seconds.append(report["search_seconds"])
        for rule in report["rules"]:
            outcome = fate(url, rule, impossible)
            fates[outcome] += 1
            if outcome in ("alone", "missed"):
                print(outcome, path.stem, rule["key"], rule["query"], file=sys.stderr)
    fates["in one state"] += sum(rule["covered"] for rule in cover(url, path.read_text())["rules"])


def start(engine: str, stack: contextlib.ExitStack) -> Callable[[str], str]:
    if engine == "postgres":
        return stack.enter_context(common.postgres())
    if engine == "mariadb":
        socket = stack.enter_context(common.mariadb())
        return lambda name: f"mariadb://root@/{name}?socket={socket}"
    folder = stack.enter_context(common.folder())
    return lambda name: str(folder / f"{name}.db")


def main() -> None:
    if "SCHEMAS" not in os.environ:
        common.note("skipped: SCHEMAS names no folder of schemas", "docs/cover.md")
        return
    fates: collections.Counter[str] = collections.Counter()
    seconds: list[float] = []
    for engine in ("sqlite", "postgres", "mariadb"):
        paths = [path for path in sorted((QUERIES / engine).glob("*.sql"))
                 if not sys.argv[1:] or any(part in str(path) for part in sys.argv[1:])]
        if not paths:
            continue
        before = len(seconds)
        with contextlib.ExitStack() as stack:
            url_of = start(engine, stack)
            for path in paths:
                schema = pathlib.Path(os.environ["SCHEMAS"]) / engine / path.name
                common.run([common.DBASSAY, "generate", schema, "--db", url_of(path.stem), "--rows", "0",
                            "--replace"])
                measure(url_of(path.stem), path, fates, seconds)
        own = [1000 * time for time in seconds[before:]]
        common.note(f"Covering one of {len(own)} queries on {engine}",
                    f"median {statistics.median(own):.0f} ms, mean {statistics.mean(own):.0f} ms, "
                    f"{sum(time >= 100 for time in own)} over 100 ms", "100 ms")
    feasible = fates["together"] + fates["alone"] + fates["missed"]
    for job, count in (("in the query's state or one of their own", fates["together"] + fates["alone"]),
                       ("in one state for each query", fates["together"]),
                       ("in one state for each schema", fates["in one state"])):
        common.note(f"Feasible rules covered {job}", f"{count} of {feasible}, {count / feasible:.1%}",
                    "99%" if "own" in job else "")


if __name__ == "__main__":
    main()
