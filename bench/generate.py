"""`dbassay generate` beside DuckDB and hand-written SQL, and on schemas of other shapes."""
import pathlib
import shutil

from common import (DBASSAY, ROOT, Cost, best, folder, mariadb, mariadb_sql, note, peer, postgres, psql,
                    report, run)

PEERS, SCHEMAS = ROOT / "bench" / "peers", ROOT / "bench" / "schemas"
SHOP = PEERS / "shop.sql"
SHOP_ROWS = {"customers": 100_000, "products": 20_000, "orders": 220_000, "order_items": 660_000}
SHOP_VALUES = 3_980_000


def rows(counts: dict[str, int], scale: int = 1) -> list[str]:
    return [f"--rows={table}={count * scale}" for table, count in counts.items()]


LARGE = rows(SHOP_ROWS, 10)


def to_files(schema: pathlib.Path, counts: list[str], form: str = "csv", jobs: int = 1) -> Cost:
    with folder() as home:
        return run([DBASSAY, "generate", schema, *counts, "--format", form, f"--jobs={jobs}", "-o", "out"],
                   home)


def duckdb() -> Cost:
    with folder() as home:
        return run(["duckdb"], home, (PEERS / "duckdb-csv.sql").read_text())


def files() -> None:
    if peer("duckdb", "conda-forge's duckdb-cli"):
        ours, theirs = best(lambda: to_files(SHOP, LARGE), duckdb)
        report("10M rows to CSV, one thread", ours.seconds, "DuckDB", theirs.seconds, "4x")
    one, two, sql, jsonl = best(lambda: to_files(SHOP, LARGE), lambda: to_files(SHOP, LARGE, jobs=2),
                                lambda: to_files(SHOP, LARGE, "sql"), lambda: to_files(SHOP, LARGE, "jsonl"))
    report("10M rows to CSV, two threads", two.seconds, "one thread", one.seconds, "near 2x")
    note("10M rows to SQL, one thread", f"{sql.seconds:.3f} s")
    note("10M rows to JSON Lines, one thread", f"{jsonl.seconds:.3f} s")
    huge = to_files(SHOP, rows(SHOP_ROWS, 100), jobs=2)
    note("Memory at 10M and 100M rows", f"{two.megabytes:.0f} MB and {huge.megabytes:.0f} MB", "under 64 MB")


def shapes() -> None:
    types = ["name VARCHAR(60) NOT NULL", "price NUMERIC(10,2)", "count INTEGER NOT NULL", "at TIMESTAMP",
             "enabled BOOLEAN NOT NULL"]
    with folder() as home:
        wide = home / "wide.sql"
        wide.write_text(f"CREATE TABLE wide ({', '.join(f'c{i}_{types[i % 5]}' for i in range(200))});")
        jobs = [("200 columns", wide, {"wide": 100_000}, 20_000_000, ""),
                ("Long text", SCHEMAS / "text.sql", {"articles": 500_000}, 3_500_000, ""),
                ("Composite keys", SCHEMAS / "composite.sql",
                 {"tenants": 1000, "accounts": 500_000, "entries": 4_000_000}, 17_502_000, ""),
                ("Nine CHECKs", SCHEMAS / "checks.sql", {"bookings": 2_000_000}, 22_000_000, "half")]
        for name, schema, counts, values, target in jobs:
            ours, shop = best(lambda: to_files(schema, rows(counts)), lambda: to_files(SHOP, LARGE))
            share = values / ours.seconds / (10 * SHOP_VALUES / shop.seconds)
            note(f"{name}, to CSV", f"{values / ours.seconds / 1e6:.0f}M values/s, {share:.2f} of the shop's",
                 target)


def into_sqlite() -> None:
    with folder() as home:
        empty, path = home / "empty.db", home / "shop.db"
        run(["sqlite3", empty], stdin=SHOP.read_text())

        def fill(ours: bool) -> Cost:
            shutil.copy(empty, path)
            if ours:
                return run([DBASSAY, "generate", "--db", path, *rows(SHOP_ROWS)])
            return run(["sqlite3", path], stdin=(PEERS / "sqlite-cte.sql").read_text())
        ours, theirs = best(lambda: fill(True), lambda: fill(False))
    report("1M rows into SQLite", ours.seconds, "recursive CTE", theirs.seconds, "3x")


def into_postgres() -> None:
    with postgres() as url:
        def fill(ours: bool) -> Cost:
            psql(url("postgres"), "DROP DATABASE IF EXISTS shop; CREATE DATABASE shop; CHECKPOINT")
            psql(url("shop"), SHOP.read_text())
            if ours:
                return run([DBASSAY, "generate", "--db", url("shop"), *rows(SHOP_ROWS)])
            return psql(url("shop"), (PEERS / "pg-series.sql").read_text())
        ours, theirs = best(lambda: fill(True), lambda: fill(False))
    report("1M rows into PostgreSQL", ours.seconds, "generate_series", theirs.seconds, "5x")


def into_mariadb() -> None:
    schema = SHOP.read_text().replace("TEXT", "VARCHAR(200)")  # a unique TEXT would get a hidden hash column
    with mariadb() as socket:
        def fill(ours: bool) -> Cost:
            mariadb_sql(socket, f"DROP DATABASE IF EXISTS shop; CREATE DATABASE shop; USE shop; {schema}")
            if ours:
                url = f"mysql://root@localhost/shop?socket={socket}"
                return run([DBASSAY, "generate", "--db", url, *rows(SHOP_ROWS)])
            return mariadb_sql(socket, "USE shop;\n" + (PEERS / "mariadb-sequence.sql").read_text())
        ours, theirs = best(lambda: fill(True), lambda: fill(False))
    report("1M rows into MariaDB", ours.seconds, "sequence tables", theirs.seconds, "2x")


if __name__ == "__main__":
    for part in (files, shapes, into_sqlite, into_postgres, into_mariadb):
        part()
