"""C coverage beside gcov, compiling beside clang, and a switched mutant beside a rebuilt one."""
import os
import pathlib
import shutil
import sqlite3
import subprocess

import common
import desk

COMPILER = common.DBASSAY + "-cc"
KINDS = ["sorting", "hashing", "scanning", "multiplying", "recursing"]


def with_gcov(home: pathlib.Path, kind: str) -> common.Cost:
    return common.run(["sh", "-c", f"./theirs {kind} && gcov theirs-kernels.gcda"], home)


def measure_coverage(home: pathlib.Path, kind: str) -> None:
    plain, ours, with_paths, theirs = common.best(
        lambda: common.run(["./plain", kind], home),
        lambda: common.run([common.DBASSAY, "test", "--no-paths", "--", "./ours", kind], home),
        lambda: common.run([common.DBASSAY, "test", "--", "./ours", kind], home),
        lambda: with_gcov(home, kind))
    job = (f"nodes and edges, {kind} (CPU; {plain.cpu_seconds:.2f} s unmeasured, "
           f"{with_paths.cpu_seconds:.2f} s with paths)")
    common.report(job, ours.cpu_seconds, "gcov", theirs.cpu_seconds, "1x")


def measure_compiling(home: pathlib.Path, commands: int, level: str) -> None:
    (home / "desk.c").write_text(desk.source(commands))
    options = [level, "-I", str(common.ROOT / "examples" / "explore"), "-c", "desk.c"]
    ours, theirs = common.best(lambda: common.run([COMPILER, *options], home),
                               lambda: common.run(["clang", *options], home))
    job = (f"dbassay-cc {level}, {commands} functions "
           f"(CPU; {ours.megabytes:.0f} MB against {theirs.megabytes:.0f} MB)")
    common.report(job, ours.cpu_seconds, "clang", theirs.cpu_seconds)


def output(home: pathlib.Path, program: str, setting: str = "") -> bytes:
    """A mutant may loop, and print without end."""
    environment = dict(os.environ, DBASSAY_C_MUTANT=setting.partition("=")[2])
    done = subprocess.run(["sh", "-c", f"ulimit -t 1; {program} | head -n 40"], cwd=home, env=environment,
                          capture_output=True)
    return done.stdout


def compare_mutants(home: pathlib.Path) -> None:
    text = (common.ROOT / "tests" / "instrument" / "rules.c.in").read_text()
    (home / "rules.c").write_text(text)
    common.run([COMPILER, "-O2", "-w", "-o", "rules", "rules.c"], home)
    common.run([common.DBASSAY, "test", "--", "./rules"], home)
    mutants = sqlite3.connect(home / ".dbassay" / "run.db").execute(
        'SELECT setting, line, "column", before, after FROM c_mutant').fetchall()
    agreeing = 0
    for setting, line, column, before, after in mutants:
        start = len("".join(text.splitlines(True)[:line - 1])) + column - 1
        (home / "edited.c").write_text(text[:start] + after + text[start + len(before):])
        common.run(["cc", "-w", "-o", "edited", "edited.c"], home)
        agreeing += output(home, "./rules", setting) == output(home, "./edited")
    common.note("switched C mutants that print what rebuilt ones do", f"{agreeing} of {len(mutants)}", "all")


def main() -> None:
    with common.folder() as home:
        shutil.copy(common.ROOT / "bench" / "programs" / "kernels.c.in", home / "kernels.c")
        common.run(["gcc", "-O2", "-o", "plain", "kernels.c"], home)
        common.run(["gcc", "-O2", "--coverage", "-o", "theirs", "kernels.c"], home)
        common.run([COMPILER, "-O2", "-o", "ours", "kernels.c"], home)
        for kind in KINDS:
            measure_coverage(home, kind)
        for level in "-O0", "-O2":
            for commands in 20, 200:
                measure_compiling(home, commands, level)
        compare_mutants(home)


if __name__ == "__main__" and common.peer("gcov", "Debian's gcc"):
    main()
