"""`diff` of two SQLite files of a million rows, beside sqldiff; and `diff` and `check` on larger schemas."""
import contextlib
import pathlib
import shutil
import sqlite3

import common
import scale

TABLES = [
    ("integer key", "id INTEGER PRIMARY KEY", ""),
    ("text key", "id TEXT PRIMARY KEY", ""),
    ("text key, without rowid", "id TEXT PRIMARY KEY", "WITHOUT ROWID"),
    ("no key", "id INTEGER", ""),
    ("generated columns", "id INTEGER PRIMARY KEY, due AS (total * 2), tag AS (upper(name)) STORED", ""),
    ("changes in the write-ahead log", "id INTEGER PRIMARY KEY", "; PRAGMA journal_mode = WAL"),
]
ROWS = """
    PRAGMA cache_size = -200000;
    CREATE TABLE t ({key}, name TEXT, email TEXT, total REAL, quantity INTEGER, created_at TEXT) {option};
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000)
    INSERT INTO t SELECT {id}, 'Customer ' || i, 'user' || i || '@example.com', i % 9973 / 100.0, i % 7,
        datetime(1700000000 + i, 'unixepoch') FROM n;"""
NUMBER = "CAST(substr(name, 10) AS INTEGER)"
CHANGES = """
    UPDATE t SET quantity = quantity + 1 WHERE {number} % 100 = 0;
    INSERT INTO t SELECT {id}, name, email, total, quantity, created_at
        FROM (SELECT {number} + 1000000 AS i, * FROM t WHERE {number} % 1000 = 1);
    DELETE FROM t WHERE {number} % 1000 = 7;"""


def measure(name: str, key: str, option: str, sqldiff: str) -> None:
    value = "printf('%08x', i * 2654435761 % 4294967296)" if "TEXT" in key else "i"
    with common.folder() as home:
        a, b = home / "a.db", home / "b.db"
        common.run(["sqlite3", a], stdin=ROWS.format(key=key, id=value, option=option))
        shutil.copy(a, b)
        # A log lasts while a connection is open.
        with contextlib.closing(sqlite3.connect(b)) as writer:
            writer.executescript("PRAGMA wal_autocheckpoint = 0;" + CHANGES.format(id=value, number=NUMBER))
            ours, theirs = common.best(
                lambda: common.run([common.DBASSAY, "diff", a, b, "--format", "sql"], statuses=[1]),
                lambda: common.run([sqldiff, a, b]))
    job = f"diff, 1M rows, {name} ({ours.megabytes:.0f} MB)"
    common.report(job, ours.seconds, "sqldiff", theirs.seconds, "2x")


def reading_jobs(db: scale.Database, _table: str, home: pathlib.Path) -> dict[str, common.Cost]:
    diff, check = common.best(lambda: common.run([common.DBASSAY, "diff", db.url, db.url], home),
                              lambda: common.run([common.DBASSAY, "check", "--db", db.url], home))
    return {"diff": diff, "check": check}


if __name__ == "__main__":
    program = common.peer("sqldiff", "Debian's sqlite3-tools")
    for table in TABLES:
        if program:
            measure(*table, program)
    scale.growth_when_filled(reading_jobs)
