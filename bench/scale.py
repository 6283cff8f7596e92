"""How `generate` and `init` grow when a schema has ten times the tables or columns.

The schemas are plain SQL that every engine takes. SCALE_ENGINES and SCALE_SHAPES name some, with commas.
"""
import contextlib
import dataclasses
import os
import pathlib
from typing import Callable, Iterator

from common import DBASSAY, Cost, folder, mariadb, mariadb_sql, note, postgres, psql, report, run

ROWS = 20
RECREATE = "DROP DATABASE IF EXISTS scale; CREATE DATABASE scale"


def many_tables(count: int, engine: str) -> str:
    """Half the tables form one chain of keys, all refer to a hub, and each ten hold a cycle."""
    tables = ["CREATE TABLE hub (id INTEGER PRIMARY KEY, name VARCHAR(40) NOT NULL UNIQUE);"]
    closers = []
    for i in range(1, count):
        parent = "hub" if i < 3 else f"t{i - 2}" if i % 2 == 0 else f"t{i - 1}"
        keys = ["FOREIGN KEY (hub_id) REFERENCES hub (id)",
                f"FOREIGN KEY (parent_id) REFERENCES {parent} (id)"]
        if i % 10 == 4 and i + 1 < count:
            closer = f"FOREIGN KEY (latest_id) REFERENCES t{i + 1} (id)"
            if engine == "sqlite":
                keys.append(closer)
            else:
                closers.append(f"ALTER TABLE t{i} ADD {closer};")
        unique = ["code", "hub_id, code", "parent_id, starts_on"][i % 3]
        tables.append(f"""CREATE TABLE t{i} (
  id INTEGER PRIMARY KEY, hub_id INTEGER NOT NULL, parent_id INTEGER NOT NULL, latest_id INTEGER,
  code VARCHAR(20) NOT NULL, email VARCHAR(80), status VARCHAR(8) NOT NULL, price NUMERIC(10,2),
  starts_on DATE NOT NULL, ends_on DATE,
  UNIQUE ({unique}), CHECK (status IN ('new', 'open', 'done')), CHECK (price >= {i}),
  CHECK (ends_on IS NULL OR ends_on > starts_on), {", ".join(keys)});""")
    return "\n".join(tables + closers) + "\n"


def many_columns(count: int, engine: str) -> str:
    """Five tables of that many columns, narrow enough for a row of InnoDB, with a CHECK for each five."""
    del engine
    kinds = ["note_{i} TEXT", "low_{i} INTEGER NOT NULL", "high_{i} INTEGER NOT NULL", "due_{i} DATE",
             "price_{i} NUMERIC(8,2)", "paid_{i} BOOLEAN NOT NULL", "rank_{i} SMALLINT", "born_{i} DATE",
             "count_{i} INTEGER", "level_{i} SMALLINT NOT NULL"]
    tables = []
    for table in range(5):
        parts = ["id INTEGER PRIMARY KEY", "parent_id INTEGER"]
        parts += [kinds[i % 10].format(i=i // 10) for i in range(count - 2)]
        for i in range(count // 10 - 1):
            parts += [f"CHECK (low_{i} < high_{i})", f"CHECK (level_{i} BETWEEN 1 AND 5)"]
            parts += [f"UNIQUE (count_{i}, born_{i})"] * (i % 5 == 0)
        parts.append(f"FOREIGN KEY (parent_id) REFERENCES w{max(table - 1, 0)} (id)")
        tables.append(f"CREATE TABLE w{table} (\n  " + ",\n  ".join(parts) + ");")
    return "\n".join(tables) + "\n"


# A maker, and its usual size.
SHAPES: dict[str, tuple[Callable[[int, str], str], int]] = {
    "tables": (many_tables, 200), "columns": (many_columns, 100)}


@dataclasses.dataclass
class Database:
    engine: str
    url: str
    empty: Callable[[], object]  # leaves it without tables
    client: Callable[[str], Cost]  # runs SQL in the engine's own client

    def create(self, ddl: str) -> None:
        self.empty()
        unchecked = "SET foreign_key_checks = 0;" * (self.engine == "mariadb")  # or ALTER copies the table
        self.client(f"{unchecked}BEGIN;\n{ddl}COMMIT;")


@contextlib.contextmanager
def database(engine: str) -> Iterator[Database]:
    """The servers do not wait for the disk, or making the tables would take most of the run."""
    if engine == "sqlite":
        with folder() as home:
            path = home / "scale.db"
            yield Database(engine, str(path), lambda: path.unlink(missing_ok=True),
                           lambda sql: run(["sqlite3", "-bail", path], stdin=sql))
    elif engine == "postgres":
        # One transaction on 2,000 tables takes more locks than the default allows.
        with postgres("-c", "max_locks_per_transaction=512", "-c", "fsync=off") as url:
            yield Database(engine, url("scale"),
                           lambda: psql(url("postgres"), RECREATE),
                           lambda sql: psql(url("scale"), sql))
    else:
        with mariadb("--debug-no-sync", "--innodb-flush-method=nosync",
                     "--innodb-file-per-table=0") as socket:
            yield Database(engine, f"mysql://root@localhost/scale?socket={socket}",
                           lambda: mariadb_sql(socket, f"SET foreign_key_checks = 0; {RECREATE}"),
                           lambda sql: mariadb_sql(socket, f"USE scale;\n{sql}"))


def measure(db: Database, ddl: str, home: pathlib.Path) -> dict[str, Cost]:
    """Each job's cost in one run, on what the job before left."""
    def generate(*options: str) -> Cost:
        return run([DBASSAY, "generate", "--db", db.url, f"--rows={ROWS}", *options], home)

    def init() -> Cost:
        cost = run([DBASSAY, "init", "--db", db.url], home)
        (home / "dbassay.yaml").unlink()
        return cost

    db.create(ddl)
    costs = {"init": init(),
             "to CSV": generate("--format=csv", "-o", "csv"),
             "to SQL": generate("-o", "rows.sql"),
             "--heuristics": generate("--heuristics=boundary,nulls,duplicates", "-o", "odd.sql"),
             "into the database": generate(),
             "--append": generate("--append"),
             "--replace": generate("--replace")}
    db.create(ddl)
    costs["client"] = db.client((home / "rows.sql").read_text())
    return costs


def note_growth(subject: str, usual: int, small: dict[str, Cost], large: dict[str, Cost]) -> None:
    for job, cost in large.items():
        note(f"{subject}: {job}",
             f"{cost.seconds:.3f} s and {cost.megabytes:.0f} MB, {cost.seconds / small[job].seconds:.1f} and "
             f"{cost.megabytes / small[job].megabytes:.1f} times those of {usual}", "10 times")


def growth(db: Database, shape: str) -> None:
    maker, usual = SHAPES[shape]
    with folder() as home:
        small, large = (measure(db, maker(size, db.engine), home) for size in (usual, 10 * usual))
    subject = f"{10 * usual:,} {shape}, {db.engine}"
    client = large.pop("client")
    note_growth(subject, usual, small, large)
    report(f"{subject}: making and loading the rows", large["into the database"].seconds,
           "the engine's client loading them", client.seconds)


def growth_of_invalid(db: Database, shape: str) -> None:
    """On empty tables. It tries every constraint in the engine, so only the smaller sizes fit in the run."""
    maker, usual = SHAPES[shape]
    if (db.engine, shape) != ("sqlite", "tables"):
        usual //= 5
    costs = []
    for size in (usual, 10 * usual):
        with folder() as home:
            db.create(maker(size, db.engine))
            costs.append({"--invalid": run([DBASSAY, "generate", "--db", db.url, "--invalid"], home)})
    note_growth(f"{10 * usual:,} {shape}, {db.engine}", usual, *costs)


def chosen() -> Iterator[tuple[Database, str]]:
    for engine in os.environ.get("SCALE_ENGINES", "sqlite,postgres,mariadb").split(","):
        with database(engine) as db:
            for shape in os.environ.get("SCALE_SHAPES", ",".join(SHAPES)).split(","):
                yield db, shape


def growth_when_filled(jobs: Callable[[Database, str, pathlib.Path], dict[str, Cost]]) -> None:
    """For other commands. `jobs` gets the filled database, the name of one of its tables, and a folder."""
    for db, shape in chosen():
        maker, usual = SHAPES[shape]
        costs = []
        for size in (usual, 10 * usual):
            with folder() as home:
                db.create(maker(size, db.engine))
                rows = ROWS if shape == "tables" else 50 * ROWS
                run([DBASSAY, "generate", "--db", db.url, f"--rows={rows}"], home)
                costs.append(jobs(db, "t1" if shape == "tables" else "w1", home))
        note_growth(f"{10 * usual:,} {shape}, {db.engine}", usual, *costs)


if __name__ == "__main__":
    for opened, name in chosen():
        growth(opened, name)
        growth_of_invalid(opened, name)
