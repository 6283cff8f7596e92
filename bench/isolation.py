"""What `test` spends on isolating and checking one case, beside a copy with sqldiff, and a template clone."""
import json
import pathlib

import common
import scale

FEW, MANY = 4, 44
ROWS_PER_MEGABYTE = 8300
SQLITE_ROWS = """
    CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT, note TEXT, quantity INTEGER);
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})
    INSERT INTO t SELECT i, 'Customer ' || i, printf('%.90c', 'x'), 0 FROM n;
    PRAGMA journal_mode = {mode};"""
POSTGRES_ROWS = """
    CREATE TABLE t (id int PRIMARY KEY, name text, note text, quantity int);
    INSERT INTO t SELECT i, 'Customer ' || i, repeat('x', 90), 0 FROM generate_series(1, 560000) i;
    VACUUM ANALYZE;"""
WRITES = ["UPDATE t SET quantity = 1 WHERE id IN (7, 5000)", "INSERT INTO t VALUES (0, 'New', '', 1)",
          "DELETE FROM t WHERE id = 9000"]
CHANGES = {"changes": {"t": {"inserted": 1, "updated": 2, "deleted": 1}}}


def run_costs(home: pathlib.Path, database: str, cases: list[dict[str, object]]) -> dict[str, common.Cost]:
    """A short run, and what one more case adds to it, which includes the case's own command."""
    def suite(count: int) -> common.Cost:
        named = [dict(cases[i % len(cases)], name=f"case {i}") for i in range(count)]
        (home / "cases.yaml").write_text(json.dumps({"cases": named}))
        return common.run([common.DBASSAY, "test", "cases.yaml", "--db", database, "--jobs", "1"], cwd=home)

    many = MANY if "://" in database else 5 * MANY
    short, long = common.best(lambda: suite(FEW), lambda: suite(many))
    return {f"test of {FEW} cases": short,
            "one more case": common.Cost((long.seconds - short.seconds) / (many - FEW), 0, long.megabytes)}


def per_case(home: pathlib.Path, database: str, cases: list[dict[str, object]]) -> float:
    return run_costs(home, database, cases)["one more case"].seconds


def testing_jobs(db: scale.Database, table: str, home: pathlib.Path) -> dict[str, common.Cost]:
    column = "latest_id" if table.startswith("t") else "rank_0"
    return run_costs(home, db.url, [{"sql": f"UPDATE {table} SET {column} = 777 WHERE id = 1",
                                     "expect": {"changes": {table: {"updated": 1}}}},
                                    {"sql": f"SELECT id FROM {table} WHERE id = 1"}])


def copy_and_diff(home: pathlib.Path, sqldiff: str) -> common.Cost:
    copying = common.run(["cp", "app.db", "copy.db"], cwd=home)
    common.run(["sqlite3", "copy.db", *WRITES], cwd=home)
    comparing = common.run([sqldiff, "app.db", "copy.db"], cwd=home)
    (home / "copy.db").unlink()
    return common.Cost(copying.seconds + comparing.seconds, 0, 0)


def measure_sqlite(mode: str, sqldiff: str) -> None:
    case: dict[str, object] = {"command": ["sh", "-c", 'exec sqlite3 "$DATABASE_URL" "$@"', "sh", *WRITES],
                               "expect": CHANGES}
    costs = {}
    for megabytes in (10, 100, 400):
        with common.folder() as home:
            common.run(["sqlite3", home / "app.db"],
                       stdin=SQLITE_ROWS.format(rows=megabytes * ROWS_PER_MEGABYTE, mode=mode))
            costs[megabytes] = per_case(home, "app.db", [case])
            if megabytes == 100:
                theirs = common.best(lambda: copy_and_diff(home, sqldiff))[0].seconds
    job = f"a case of 3 commits, SQLite in {mode} mode"
    common.report(f"{job}, 100 MB", costs[100], "cp and sqldiff", theirs, "5x")
    common.note(job, ", ".join(f"{cost * 1000:.1f} ms at {size} MB" for size, cost in costs.items()), "flat")


def measure_postgres() -> None:
    with common.postgres() as url, common.folder() as home:
        common.psql(url("postgres"), "CREATE DATABASE app")
        common.psql(url("app"), POSTGRES_ROWS)
        ours = per_case(home, url("app"), [{"sql": "; ".join(WRITES), "expect": CHANGES},
                                           {"sql": "SELECT name FROM t WHERE id = 7"}])
        clone = "CREATE DATABASE clone TEMPLATE app; DROP DATABASE clone;"
        theirs = common.best(lambda: common.psql(url("postgres"), clone * FEW))[0].seconds / FEW
    common.report("a case, PostgreSQL, 100 MB, half of them write", ours, "template clone", theirs, "2x")


if __name__ == "__main__":
    program = common.peer("sqldiff", "Debian's sqlite3-tools")
    for journal in ("DELETE", "WAL"):
        if program:
            measure_sqlite(journal, program)
    measure_postgres()
    scale.growth_when_filled(testing_jobs)
