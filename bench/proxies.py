"""What the proxies add to Django's own suite. DJANGO names its sources: `apt-get source python-django`.

The plain run's server syncs nothing, like dbassay's own, so that the difference is the proxy's.
"""
import json
import os
import pathlib
import subprocess

import common
from suites import APPS


def measure(engine: str, sources: pathlib.Path, url: str, login: dict[str, str], apps: list[str]) -> None:
    with common.folder() as home:
        databases = {"default": {**login, "NAME": "shop"}, "other": {**login, "NAME": "other"}}
        (home / "server.py").write_text(f"from test_sqlite import *\nDATABASES = {databases!r}\n")
        os.environ["PYTHONPATH"] = f"{sources}:{home}"
        tests = sources / "tests"
        suite = ["/usr/bin/python3", "runtests.py", "--settings", "server", "--noinput", "--parallel=1",
                 *apps]
        report: dict[str, dict[str, int]] = {}
        setups = []

        def watch(*options: str) -> common.Cost:
            cost = common.run([common.DBASSAY, "test", "--db", url, *options, "--", *suite], tests)
            found = json.loads(subprocess.check_output([common.DBASSAY, "report", "--json"], cwd=tests))
            report.update(found)
            setups.append(cost.seconds - found["seconds"])
            cost.seconds = found["seconds"]
            return cost

        plain, recorded, scored = common.best(
            lambda: common.run(suite, tests), lambda: watch("--no-rules"), watch)
    name = f"Django's suite on {engine}"
    for job, cost, target in ("recording", recorded, "under 10%"), ("rule coverage", scored, "under 50%"):
        added = cost.seconds / plain.seconds - 1
        common.note(f"{name}, {job}", f"{plain.seconds:.2f} s and {added:.0%} more", target)
    common.note(f"{name}, making the copy and saving the run", f"{min(setups):.2f} s")
    sql = report["sql"]
    shapes = sql["statements"] + sql["unparsed"]
    common.note(f"{name}, shapes parsed", f"{sql['statements']} of {shapes}", "99.5%")


def main() -> None:
    if "DJANGO" not in os.environ:
        common.note("skipped: DJANGO is not set", "apt-get source python-django")
        return
    sources = pathlib.Path(os.environ["DJANGO"]).resolve()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # compiling would pad the plain run
    with common.postgres("--fsync=off", "--full_page_writes=off", "--synchronous_commit=off") as url:
        common.psql(url("postgres"), "CREATE DATABASE shop")
        folder = url("").split("host=")[1]
        login = {"ENGINE": "django.db.backends.postgresql", "USER": "postgres", "HOST": folder}
        measure("PostgreSQL", sources, url("shop"), login, APPS)
    with common.mariadb("--innodb-flush-log-at-trx-commit=0", "--innodb-flush-method=nosync",
                        "--debug-no-sync", "--innodb-doublewrite=0", "--innodb-stats-persistent=0",
                        "--character-set-server=utf8mb4") as socket:
        common.mariadb_sql(socket, "CREATE DATABASE shop")
        login = {"ENGINE": "django.db.backends.mysql", "USER": "root", "HOST": str(socket)}
        measure("MariaDB", sources, f"mysql://root@localhost/shop?socket={socket}", login, APPS[1:])


if __name__ == "__main__":
    main()
