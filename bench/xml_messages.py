"""`xml generate` beside xmllint validating what it made. Arguments are more schemas, as PATH=ROOT."""
import os
import pathlib
import sys
import tempfile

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


if __name__ == "__main__":
    program = common.peer("xmllint", "Debian's libxml2-utils")
    for argument in [f"{common.ROOT}/bench/schemas/invoice.xsd=invoice", *sys.argv[1:]]:
        path, _, name = argument.rpartition("=")
        if program:
            measure(pathlib.Path(path).resolve(), name, program)
