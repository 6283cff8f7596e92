"""What watching adds to Django's own suite, and how the commands that use a recorded run grow with it.

DJANGO names its sources: `apt-get source python-django`. ENGINES, JOBS and SIZES choose the other runs;
SIZES="10000x20 100000x20" is so many statement shapes on so many tables.
"""
import itertools
import json
import os
import pathlib
import random
import subprocess
import sys

import common

APPS = "queries aggregation expressions lookup update delete".split()


def write_project(home: pathlib.Path, shapes: int, tables: int) -> None:
    """Each test runs ten statements of its own, and one that all share."""
    columns = [f"c{i}" for i in range(8)]
    with open(home / "schema.sql", "w") as schema:
        for i in range(tables):
            print(f"CREATE TABLE t{i} (id INT PRIMARY KEY, parent INT, {' INT, '.join(columns)} INT,"
                  f" FOREIGN KEY (parent) REFERENCES t{i // 2} (id));", file=schema)
            print(f"INSERT INTO t{i} VALUES (1, 1, 1, 2, 3, 4, 5, 6, 7, 8), (2, 1, 8, 7, 6, 5, 4, 3, 2, 1);",
                  file=schema)
    forms = ["SELECT {a} FROM t{t} WHERE {b} {op} 4 AND {c} < 7;",
             "SELECT x.{a} FROM t{t} x JOIN t{p} y ON y.id = x.parent WHERE x.{b} {op} 3 OR y.{c} = 2;",
             "SELECT {a}, count(*) FROM t{t} WHERE {b} {op} 2 GROUP BY {a} HAVING max({c}) > 1;",
             "UPDATE t{t} SET {a} = {a} + 0 WHERE {b} {op} 5 AND {c} > 3;"]
    kinds = list(itertools.product(forms, columns, columns, columns, ["=", "<", ">", "<=", ">="]))
    texts = []
    for number in random.Random(1).sample(range(len(kinds) * tables), shapes):
        (form, a, b, c, op), table = kinds[number // tables], number % tables
        texts.append(form.format(a=a, b=b, c=c, op=op, t=table, p=table // 2))
    tests = ["\n".join(["SELECT id FROM t0 WHERE id = 1;", *texts[i:i + 10]]) for i in range(0, shapes, 10)]
    (home / "sql").mkdir()
    for i in range(0, len(tests), 100):
        (home / "sql" / f"{i:05}.sql").write_text("\n\n".join(tests[i:i + 100]))


def django() -> None:
    if "DJANGO" not in os.environ:
        common.note("skipped: DJANGO is not set", "apt-get source python-django")
        return
    sources = pathlib.Path(os.environ["DJANGO"]).resolve()
    os.environ["PYTHONPATH"] = str(sources)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # compiling would pad the plain run
    tests = sources / "tests"
    suite = ["/usr/bin/python3", "runtests.py", "--parallel", "1", *APPS]
    plain, recorded, scored = common.best(
        lambda: common.run(suite, tests),
        lambda: common.run([common.DBASSAY, "test", "--no-rules", "--", *suite], tests),
        lambda: common.run([common.DBASSAY, "test", "--", *suite], tests))
    for job, cost, target in ("recording", recorded, "under 10%"), ("rule coverage", scored, "under 50%"):
        added = cost.seconds / plain.seconds - 1
        common.note(f"Django's suite, {job}", f"{plain.seconds:.2f} s and {added:.0%} more", target)
    sql = json.loads(subprocess.check_output([common.DBASSAY, "report", "--json"], cwd=tests))["sql"]
    shapes = sql["statements"] + sql["unparsed"]
    common.note("Django's suite, shapes parsed", f"{sql['statements']} of {shapes}", "99.5%")


def measure(name: str, home: pathlib.Path, url: str, client: str) -> None:
    suite = [sys.executable, str(common.ROOT / "bench/programs/shapes.py"), "sh", "-c", f"exec {client}"]
    jobs = {"test": ["test", "--db", url, "--", *suite],
            "report": ["report"],
            "mutants": ["mutate", "--kinds", "sql", "--sample", "1", "--show", "0"],
            "inputs": ["inputs", "--db", url],
            "cover": ["generate", "--db", url, "--cover", "--append", "--dry-run"]}
    for job in os.environ.get("JOBS", " ".join(jobs)).split():
        cost = common.run([common.DBASSAY, *jobs[job]], home, statuses=(0, 1))
        common.note(f"{name}, {job}",
                    f"{cost.seconds:.1f} s, {cost.cpu_seconds:.2f} s CPU, {cost.megabytes:.0f} MB")


def scale(engine: str, shapes: int, tables: int) -> None:
    name = f"{engine}, {shapes} shapes, {tables} tables"
    with common.folder() as home:
        write_project(home, shapes, tables)
        schema = (home / "schema.sql").read_text()
        if engine == "sqlite":
            common.run(["sqlite3", "app.db"], home, f"BEGIN; {schema} COMMIT;")
            measure(name, home, "app.db", "sqlite3 app.db")
        elif engine == "postgres":
            with common.postgres("--fsync=off") as url:
                common.psql(url("postgres"), schema)
                measure(name, home, url("postgres"), "psql -XAtq")
        else:
            with common.mariadb("--debug-no-sync", "--innodb-flush-log-at-trx-commit=0") as socket:
                common.mariadb_sql(socket, f"CREATE DATABASE app; USE app; {schema}")
                measure(name, home, f"mysql://root@localhost/app?socket={socket}",
                        'mariadb --no-defaults -Nn -h 127.0.0.1 -u "$MYSQL_USER" "$MYSQL_DATABASE"')


def main() -> None:
    django()
    for engine in os.environ.get("ENGINES", "sqlite postgres mariadb").split():
        for size in os.environ.get("SIZES", "100x20 1000x20 100x2000").split():
            scale(engine, *map(int, size.split("x")))


if __name__ == "__main__":
    main()
