"""`xml generate` beside xmllint validating what it made, and both commands at ten times the size.

Arguments are other schemas to time instead, as PATH=ROOT.
"""
import os
import pathlib
import sys
import tempfile

import catalog
import common

COUNT = os.environ.get("MESSAGES", "1000")


def measure(schema: pathlib.Path, root: str, xmllint: str) -> None:
    with common.folder() as home:
        def generate() -> common.Cost:
            if (home / "out").exists():  # deleting files would slow the making of new ones
                (home / "out").rename(tempfile.mkdtemp(dir=home))
            return common.run([common.DBASSAY, "xml", "generate", schema, "--root", root, "--count", COUNT,
                               "-o", home / "out"])

        def validate() -> common.Cost:
            option = "--dtdvalid" if schema.suffix == ".dtd" else "--schema"
            return common.run([xmllint, "--noout", "--nonet", option, schema, *(home / "out").iterdir()])

        ours, theirs = common.best(generate, validate)
    job = f"xml generate, {COUNT} messages, {schema.name}"
    common.report(job, ours.seconds, "xmllint", theirs.seconds, "1x")


def note_cost(job: str, home: pathlib.Path, *arguments: str) -> None:
    with tempfile.TemporaryDirectory(dir=home) as out:
        cost = common.run([common.DBASSAY, "xml", *arguments, "-o", out], home)
        count = len(list(pathlib.Path(out).glob("*.xml")))
    common.note(f"xml {arguments[0]}, {job}",
                f"{count:,} files in {cost.cpu_seconds:.2f} CPU s, {cost.megabytes:.0f} MB")


def measure_growth(home: pathlib.Path) -> None:
    for kinds in 30, 300:
        for name, with_keys in ("plain", False), ("keyed", True):
            (home / f"{name}{kinds}.xsd").write_text(catalog.schema(kinds, with_keys))
            for command in "generate", "mutate":
                note_cost(f"{kinds} {name} kinds of record", home, command, f"{name}{kinds}.xsd")
    for count in 3_000, 30_000:
        note_cost("30 plain kinds of record", home, "generate", "plain30.xsd", "--count", str(count))
    for records in 300, 3_000:
        (home / "message.xml").write_text(catalog.message(records))
        note_cost(f"a message of {records:,} records", home, "mutate", "keyed30.xsd", "message.xml")


def main(xmllint: str) -> None:
    for path, _, root in (argument.rpartition("=") for argument in sys.argv[1:]):
        measure(pathlib.Path(path).resolve(), root, xmllint)
    if sys.argv[1:]:
        return
    measure(common.ROOT / "bench" / "schemas" / "invoice.xsd", "invoice", xmllint)
    with common.folder() as home:
        measure_growth(home)
        measure(home / "keyed30.xsd", "catalog", xmllint)


if __name__ == "__main__" and (program := common.peer("xmllint", "Debian's libxml2-utils")):
    main(program)
