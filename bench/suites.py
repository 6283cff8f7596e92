"""What watching adds to Django's own suite. DJANGO names its sources: `apt-get source python-django`."""
import json
import os
import pathlib
import subprocess

import common

APPS = "queries aggregation expressions lookup update delete".split()


def main() -> None:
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


if __name__ == "__main__":
    main()
