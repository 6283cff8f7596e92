"""Mutation analysis beside one run of the suite, or one build, per mutant. Times are CPU seconds, with one
job. TAGGIT names django-taggit's sources: `apt-get source django-taggit`."""
import json
import os
import pathlib
import shutil
import subprocess
from typing import Any

import common

SAMPLE = os.environ.get("SAMPLE", "100")
CC = str(pathlib.Path(common.DBASSAY).with_name("dbassay-cc"))


def mutate(home: pathlib.Path, *options: str) -> tuple[float, dict[str, Any]]:
    cost = common.run([common.DBASSAY, "mutate", "--fresh", "--jobs", "1", *options], home)
    report = json.loads(subprocess.check_output([common.DBASSAY, "report", "--json"], cwd=home))
    return cost.cpu_seconds, {mutant["id"]: mutant for mutant in report["mutation"]["mutants"]}


def is_noticed(mutant: Any) -> bool:
    return mutant["verdict"] in ("killed", "timed out")


def compare(job: str, ours: float, mutants: dict[str, Any], peer: str, theirs: float,
            verdicts: dict[str, bool], target: str) -> None:
    common.report(f"{job}, {len(mutants)} mutants", ours, peer, theirs * len(mutants) / len(verdicts), target)
    same = sum(is_noticed(mutants[name]) == noticed for name, noticed in verdicts.items())
    common.note(f"{job}, same verdicts", f"{same} of {len(verdicts)}", "all")


def against_whole_runs(job: str, home: pathlib.Path, *options: str) -> None:
    ours, mutants = mutate(home, *options)
    fixed, _ = mutate(home, *options, "--exhaustive", "--show", "0", "--filter", "no such mutant")
    theirs, sample = mutate(home, *options, "--exhaustive", "--show", "0", "--sample", SAMPLE)
    verdicts = {name: is_noticed(mutant) for name, mutant in sample.items()}
    compare(job, ours, mutants, "the suite per mutant", theirs - fixed, verdicts, "20x")


def against_rebuilding(home: pathlib.Path) -> None:
    ours, mutants = mutate(home, "--kinds", "c")
    source = home / "phone.c"
    original = source.read_text()
    starts = [0] + [at + 1 for at, letter in enumerate(original) if letter == "\n"]
    theirs, verdicts = 0.0, {}
    for name, mutant in mutants.items():
        at = starts[mutant["line"] - 1] + mutant["column"] - 1
        source.write_text(original[:at] + mutant["after"] + original[at + len(mutant["before"]):])
        theirs += common.run(["cc", "-O2", "-w", "-o", "phone", "phone.c", "-lsqlite3"], home).cpu_seconds
        test = [common.DBASSAY, "test", "cases.yaml", "--jobs", "1", "--no-rules", "--timeout", "5"]
        theirs += common.run(test, home, statuses=(0, 1)).cpu_seconds
        report = json.loads(subprocess.check_output([common.DBASSAY, "report", "--json"], cwd=home))
        verdicts[name] = any(test["outcome"] != "passed" for test in report["tests"])
    compare("phone, C", ours, mutants, "a build per mutant", theirs, verdicts, "50x")


def phone() -> None:
    with common.folder() as folder:
        home = shutil.copytree(common.ROOT / "examples" / "phone", folder / "phone")
        common.run([CC, "-O2", "-o", "phone", "phone.c", "-lsqlite3"], home)
        common.run([common.DBASSAY, "generate", "--replace"], home)
        common.run([common.DBASSAY, "test", "cases.yaml"], home)
        against_whole_runs("phone, SQL", home, "--kinds", "sql", "--operators", "all", "--show", "0")
        against_rebuilding(home)


def library() -> None:
    with common.folder() as folder:
        home = shutil.copytree(common.ROOT / "examples" / "library", folder / "library")
        common.run([common.DBASSAY, "test", "cases.yaml"], home)
        against_whole_runs("library, SQL", home, "--kinds", "sql", "--show", "0")


def taggit() -> None:
    if "TAGGIT" not in os.environ:
        common.note("skipped: TAGGIT is not set", "apt-get source django-taggit")
        return
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # compiling would pad each plain run
    with common.folder() as folder:
        home = shutil.copytree(os.environ["TAGGIT"], folder / "taggit")
        suite = ["/usr/bin/python3", "-m", "django", "test", "--settings=tests.settings"]
        common.run([common.DBASSAY, "test", "--", *suite], home)
        against_whole_runs("django-taggit", home)


if __name__ == "__main__":
    phone()
    library()
    taggit()
