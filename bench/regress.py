"""reduce beside HiGHS, and prioritize beside the published orders. docs/regression.md has the method."""
import csv
import json
import os
import pathlib
import random
import subprocess
from typing import Any

import common

MATRICES = os.environ.get("MATRICES")
HIGHS_SECONDS = os.environ.get("HIGHS_SECONDS", "10")


def figures(*arguments: Any) -> Any:
    return json.loads(subprocess.check_output([common.DBASSAY, *arguments, "--json"]))


def table(path: pathlib.Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def write_model(matrix: pathlib.Path, model: pathlib.Path) -> None:
    rows = [line.split("\t") for line in matrix.read_text().splitlines()]
    coverers: dict[str, list[str]] = {}
    for number, row in enumerate(rows):
        for requirement in row[2].split():
            coverers.setdefault(requirement, []).append(f"x{number}")
    costs = " + ".join(f"{row[1]} x{number}" for number, row in enumerate(rows))
    covers = "\n".join(" + ".join(tests) + " >= 1" for tests in coverers.values())
    names = " ".join(f"x{number}" for number in range(len(rows)))
    model.write_text(f"Minimize\n{costs}\nSubject To\n{covers}\nBinary\n{names}\nEnd\n")


def reduce(home: pathlib.Path, matrices: pathlib.Path) -> None:
    highs = common.peer("highs", "conda-forge has it")
    for row in table(matrices / "MANIFEST.tsv"):
        matrix = matrices / f"{row['name']}.tsv"
        result = figures("reduce", matrix)
        job = (f"reduce {row['name']}: {result['cost']:g}, "
               + ("proven" if result["optimal"] else f"bound {result['bound']:g}"))
        if not highs or row["name"].startswith("orlib"):
            common.note(job, "within 10 s", f"cost {row['best_cost']}")
            continue
        write_model(matrix, home / "model.lp")
        command = [highs, "--time_limit", HIGHS_SECONDS, "model.lp"]
        theirs = common.run(command, cwd=home, statuses=(0, 1))
        gave_up = theirs.seconds >= float(HIGHS_SECONDS)
        others = [] if gave_up else [common.run(command, cwd=home) for _ in range(common.ROUNDS - 1)]
        ours = min(common.run([common.DBASSAY, "reduce", matrix]).cpu_seconds for _ in range(common.ROUNDS))
        common.report(job, ours, "HiGHS, at its time limit" if gave_up else "HiGHS",
                      min(cost.cpu_seconds for cost in [theirs, *others]),
                      f"cost {row['best_cost']}, 2x in CPU time")


def prioritize(matrices: pathlib.Path) -> None:
    published = table(matrices / "published-orders.txt")
    for row in table(matrices / "MANIFEST.tsv"):
        matrix, faults = matrices / f"{row['name']}.tsv", matrices / f"{row['name']}.faults.tsv"
        judge = ["--faults", faults] if faults.exists() else []
        ours = figures("prioritize", matrix, *judge)
        greedy = figures("prioritize", matrix, *judge, "--method", "greedy")
        raised = [float(one["CE"]) for one in published if one["matrix"] == row["name"]]
        least = max([float(row["greedy_ce"]), *raised])
        apfd = f", APFD {ours['apfd']:.4f} (greedy {greedy['apfd']:.4f})" if judge else ""
        common.note(f"prioritize {row['name']}", f"CE {ours['ce']:.6f}{apfd}", f"CE {least:.6f}")


def score(home: pathlib.Path, matrices: pathlib.Path) -> None:
    published, agreed = table(matrices / "published-orders.txt"), 0
    for row in published:
        (home / "order").write_text("".join(f"t{number}\n" for number in row["order"].split(",")))
        ours = figures("score", matrices / f"{row['matrix']}.tsv", home / "order")
        agreed += abs(ours["ce"] - float(row["CE"])) < 1e-6
    common.note("score RAISE's orders", f"{agreed} agree within 0.000001", str(len(published)))


def million(home: pathlib.Path) -> None:
    draw, matrix = random.Random(1), home / "million.tsv"
    names = [str(number) for number in range(100_000)]
    with matrix.open("w") as out:
        for number in range(1_000_000):
            out.write(f"t{number}\t{draw.randint(1, 1000)}\t{' '.join(draw.choices(names, k=50))}\n")
    cost = common.run([common.DBASSAY, "prioritize", matrix])
    common.note("prioritize a million tests", f"{cost.cpu_seconds:.1f} s of CPU, {cost.megabytes:.0f} MB",
                f"10 s, near {matrix.stat().st_size >> 20} MB")


if __name__ == "__main__":
    with common.folder() as work:
        if MATRICES:
            reduce(work, pathlib.Path(MATRICES).resolve())
            prioritize(pathlib.Path(MATRICES))
            score(work, pathlib.Path(MATRICES))
        else:
            common.note("skipped: MATRICES is not set", "name the folder that docs/regression.md describes")
        million(work)
