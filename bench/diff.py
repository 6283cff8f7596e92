"""`diff` of two SQLite files of a million rows, beside sqldiff."""
import shutil

import common

TABLES = {"integer key": "id INTEGER PRIMARY KEY", "text key": "id TEXT PRIMARY KEY", "no key": "id INTEGER"}
ROWS = """
    CREATE TABLE t ({key}, name TEXT, email TEXT, total REAL, quantity INTEGER, created_at TEXT);
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000)
    INSERT INTO t SELECT {id}, 'Customer ' || i, 'user' || i || '@example.com', i % 9973 / 100.0, i % 7,
        datetime(1700000000 + i, 'unixepoch') FROM n;"""
CHANGES = """
    INSERT INTO t SELECT {id}, name, email, total, quantity, created_at
        FROM (SELECT rowid + 1000000 AS i, * FROM t WHERE rowid % 1000 = 1);
    UPDATE t SET quantity = quantity + 1 WHERE rowid % 100 = 0;
    DELETE FROM t WHERE rowid % 1000 = 7;"""


def measure(name: str, key: str, sqldiff: str) -> None:
    value = "printf('%08x', i * 2654435761 % 4294967296)" if "TEXT" in key else "i"
    with common.folder() as home:
        a, b = home / "a.db", home / "b.db"
        common.run(["sqlite3", a], stdin="PRAGMA cache_size = -100000;" + ROWS.format(key=key, id=value))
        shutil.copy(a, b)
        common.run(["sqlite3", b], stdin=CHANGES.format(id=value))
        ours, theirs = common.best(
            lambda: common.run([common.DBASSAY, "diff", a, b, "--format", "sql"], statuses=[1]),
            lambda: common.run([sqldiff, a, b]))
    job = f"diff, 1M rows, {name} ({ours.megabytes:.0f} MB)"
    common.report(job, ours.seconds, "sqldiff", theirs.seconds, "2x")


if __name__ == "__main__":
    program = common.peer("sqldiff", "Debian's sqlite3-tools")
    for table in TABLES.items():
        if program:
            measure(*table, program)
