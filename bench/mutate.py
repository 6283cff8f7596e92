"""Mutation analysis beside one plain run of the suite, or one build and run, per mutant. Times are CPU
seconds, with one job. Arguments choose among the functions at the end.

TAGGIT and VNSTAT name the folders of `apt-get source django-taggit vnstat`, and SCHEMAS one with
ENGINE/NAME.sql. SAMPLE is the most mutants of a subject that are compared. MUTANTS, if set, is the size of
the sample that is analysed in the first place. vnStat's mutants write files: do not run them as root."""
import itertools
import json
import os
import pathlib
import random
import shutil
import subprocess
import sys
from typing import Any, Callable

import common

SAMPLE = int(os.environ.get("SAMPLE", "100"))
MUTANTS = ["--sample", os.environ["MUTANTS"]] if "MUTANTS" in os.environ else []
HANG_SECONDS = 3
CC = str(pathlib.Path(common.DBASSAY).with_name("dbassay-cc"))
CASES = [common.DBASSAY, "test", "cases.yaml", "--jobs", "1", "--no-rules"]
CLIENTS = {"sqlite": 'sqlite3 "$DATABASE_URL" < test.sql', "postgres": "psql -Xq -f test.sql",
           "mariadb": 'mariadb --no-defaults -h "$H" -P "$P" -u "$U" -p"$W" "$D" < test.sql'}
INVALID = {"sqlite": ["chinook", "riskit", "nix", "sakila", "zotero", "moonfire_nvr", "taproot_assets"],
           "postgres": ["icinga_notifications"], "mariadb": ["roundcube"]}

Mutants = dict[str, Any]


def recorded(home: pathlib.Path) -> Any:
    return json.loads(subprocess.check_output([common.DBASSAY, "report", "--json"], cwd=home))


def mutate(home: pathlib.Path, *options: str) -> tuple[float, Mutants]:
    cost = common.run([common.DBASSAY, "mutate", "--fresh", "--jobs", "1", "--show", "0", *options], home)
    return cost.cpu_seconds, {mutant["id"]: mutant for mutant in recorded(home)["mutation"]["mutants"]}


def is_noticed(mutant: Any) -> bool:
    return mutant["verdict"] in ("killed", "timed out")


def note_agreement(job: str, mutants: Mutants, verdicts: dict[str, bool]) -> None:
    others = [name for name, noticed in verdicts.items() if is_noticed(mutants[name]) != noticed]
    same = f"{len(verdicts) - len(others)} of {len(verdicts)}"
    common.note(f"{job}, same verdicts", " ".join([same, *others]), "all")


def against_plain_runs(job: str, home: pathlib.Path, plain: common.Command, rounds: int,
                       *options: str) -> None:
    """They take turns, and each counts with its best round."""
    plains, runs = [], []
    for _ in range(rounds):
        runs.append(mutate(home, *options))
        plains.append(common.run(plain, home).cpu_seconds)
    ours, mutants = min(runs, key=lambda run: run[0])
    job = f"{job}, {len(mutants)} mutants"
    common.report(job, ours, "a plain run per mutant", min(plains) * len(mutants), "20x")
    fixed, _ = mutate(home, *options, "--exhaustive", "--filter", "no such mutant")
    theirs, sample = mutate(home, *options, "--exhaustive", "--sample", str(min(SAMPLE, len(mutants))))
    common.report(job, ours, "--exhaustive", fixed + (theirs - fixed) * len(mutants) / len(sample))
    note_agreement(job, mutants, {name: is_noticed(mutant) for name, mutant in sample.items()})


def against_rebuilding(job: str, ours: float, mutants: Mutants, home: pathlib.Path,
                       build_and_test: Callable[[], tuple[float, bool]]) -> None:
    theirs, verdicts = 0.0, {}
    sample = [mutants[name] for name in random.Random(1).sample(sorted(mutants), min(SAMPLE, len(mutants)))]
    sample.sort(key=lambda mutant: mutant["file"])
    for file, group in itertools.groupby(sample, lambda mutant: mutant["file"]):
        source = home / file
        original = source.read_bytes()
        lines = original.splitlines(keepends=True)
        for mutant in group:
            at = sum(map(len, lines[:mutant["line"] - 1])) + mutant["column"] - 1
            end = at + len(mutant["before"].encode())
            source.write_bytes(original[:at] + mutant["after"].encode() + original[end:])
            seconds, verdicts[mutant["id"]] = build_and_test()
            theirs += seconds
        source.write_bytes(original)
        if build_and_test()[1]:  # not timed, or the next mutant would pay for two files
            raise RuntimeError(f"{job}: the tests fail without a mutant")
    job = f"{job}, {len(mutants)} mutants"
    common.report(job, ours, "a build and a run per mutant", theirs * len(mutants) / len(verdicts), "50x")
    note_agreement(job, mutants, verdicts)


def source_of(variable: str) -> str:
    if variable not in os.environ:
        common.note(f"skipped: {variable} is not set", "bench/mutate.py")
    return os.environ.get(variable, "")


def phone() -> None:
    with common.folder() as folder:
        home = shutil.copytree(common.ROOT / "examples" / "phone", folder / "phone")
        arguments = ["-O2", "-w", "-o", "phone", "phone.c", "-lsqlite3"]

        def build_and_test() -> tuple[float, bool]:
            costs = [common.run(["cc", *arguments], home), common.run(CASES, home, statuses=(0, 1))]
            return (sum(cost.cpu_seconds for cost in costs),
                    any(test["outcome"] != "passed" for test in recorded(home)["tests"]))

        common.run([common.DBASSAY, "generate", "--replace"], home)
        build_and_test()
        against_plain_runs("phone, SQL", home, CASES, common.ROUNDS, "--kinds", "sql", "--operators", "all")
        common.run([CC, *arguments], home)
        common.run(CASES, home)
        runs = [mutate(home, "--kinds", "c") for _ in range(common.ROUNDS)]
        ours, mutants = min(runs, key=lambda run: run[0])
        exhaustive, _ = mutate(home, "--kinds", "c", "--exhaustive")
        common.report(f"phone, C, {len(mutants)} mutants", ours, "--exhaustive", exhaustive)
        against_rebuilding("phone, C", ours, mutants, home, build_and_test)


def library() -> None:
    with common.folder() as folder:
        home = shutil.copytree(common.ROOT / "examples" / "library", folder / "library")
        common.run(CASES, home)
        against_plain_runs("library, SQL", home, CASES, common.ROUNDS, "--kinds", "sql")


def taggit() -> None:
    if not source_of("TAGGIT"):
        return
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # compiling would pad each plain run
    with common.folder() as folder:
        home = shutil.copytree(os.environ["TAGGIT"], folder / "taggit")
        suite = ["/usr/bin/python3", "-m", "django", "test", "--settings=tests.settings"]
        common.run([common.DBASSAY, "test", "--", *suite], home)
        against_plain_runs("django-taggit, SQL", home, suite, 1, *MUTANTS)


def vnstat() -> None:
    """A rebuild compiles what has changed, and links. A run that hangs counts as HANG_SECONDS."""
    if not source_of("VNSTAT"):
        return
    with common.folder() as folder:
        home, plain = folder / "ours", folder / "plain"
        for place, compiler in (home, CC), (plain, "cc"):
            shutil.copytree(os.environ["VNSTAT"], place)
            common.run(["./configure", "--disable-image-output", f"CC={compiler}"], place)
            common.run(["make", "check_vnstat"], place)

        def build_and_test() -> tuple[float, bool]:
            shutil.rmtree(plain / "testdir", ignore_errors=True)
            (plain / "passed").unlink(missing_ok=True)
            build = common.run(["make", "check_vnstat"], plain)
            run = common.run(["sh", "-c", "! timeout 30 ./check_vnstat || touch passed"], plain)
            return build.cpu_seconds + min(run.cpu_seconds, HANG_SECONDS), not (plain / "passed").exists()

        common.run([common.DBASSAY, "test", "--no-rules", "--", "./check_vnstat"], home)
        ours, mutants = mutate(home, "--kinds", "c", *MUTANTS)
        against_rebuilding("vnStat, C", ours, mutants, plain, build_and_test)


def kills_of_invalid_script(engine: str, schema: pathlib.Path) -> list[bool]:
    login = ["H={host}", "P={port}", "U={user}", "W={password}", "D={database}"] * (engine == "mariadb")
    sample = MUTANTS or {"postgres": ["--sample", "30"], "mariadb": ["--sample", "20"]}.get(engine, [])
    with common.folder() as home:
        common.run([common.DBASSAY, "generate", schema, "--engine", engine, "--invalid", "-o", "test.sql"],
                   home, statuses=(0, 1))
        common.run([common.DBASSAY, "test", "--schema", schema, "--engine", engine, "--rows", "0",
                    "--no-rules", *(f"--env={part}" for part in login), "--", "sh", "-c", CLIENTS[engine]],
                   home)
        _, mutants = mutate(home, "--kinds", "schema", "--operators", "remove,weaken", *sample)
    return [is_noticed(mutant) for mutant in mutants.values() if mutant["verdict"] != "invalid"]


def invalid() -> None:
    if not source_of("SCHEMAS"):
        return
    for engine, names in INVALID.items():
        folder = pathlib.Path(os.environ["SCHEMAS"], engine).resolve()
        kills = [kill for name in names for kill in kills_of_invalid_script(engine, folder / f"{name}.sql")]
        common.note(f"generate --invalid against weaker schemas, {engine}",
                    f"{sum(kills)} of {len(kills)} killed", "all but the equivalent")


if __name__ == "__main__":
    for subject in phone, library, taggit, vnstat, invalid:
        if subject.__name__ in sys.argv or len(sys.argv) == 1:
            subject()
