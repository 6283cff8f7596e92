#!/usr/bin/env python3
"""Usage: tests/fuzz/seeds.py NAME FOLDER

Writes the first inputs of the target NAME into FOLDER, and its dictionary as FOLDER.dict. Inputs come from
the examples and from the strings in the unit tests. The dictionary holds the words of the parser's source.
"""
import hashlib
import re
import struct
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LONGEST_SEED = 4096
DIALECTS = {"sqlite": b"\0", "postgres": b"\1", "mariadb": b"\2", "mysql": b"\3"}
SPLIT = b"\n||\n"
C_STRING = rb'"((?:[^"\\\n]|\\.)*)"'


def files(*patterns: str) -> list[bytes]:
    return [
        path.read_bytes() for pattern in patterns for path in sorted(ROOT.glob(pattern)) if path.is_file()
    ]


def strings(*patterns: str, having: bytes = b"") -> Iterator[bytes]:
    """The string constants of C files that match the expression `having`."""
    for source in files(*patterns):
        for run in re.finditer(rb"#include.*|'\\?\"'|(?:%s\s*)+" % C_STRING, source):
            if run[0].startswith(b'"'):
                parts = (part.decode("unicode_escape", "ignore") for part in re.findall(C_STRING, run[0]))
                text = "".join(parts).encode("latin-1", "ignore")
                if re.search(having, text):
                    yield text


def in_dialects(texts: Iterable[bytes], dialects: Iterable[bytes] = DIALECTS.values()) -> list[bytes]:
    return [dialect + text for text in texts for dialect in dialects]


def queries() -> list[bytes]:
    real = [
        DIALECTS[folder.name] + statement
        for folder in ROOT.glob("bench/queries/*/")
        if folder.is_dir()
        for path in sorted(folder.glob("*.sql"))
        for statement in path.read_bytes().split(b";\n")
    ]
    tested = strings(
        "tests/sql/statement_test.c", "tests/rules/*.c", having=rb"(?i)select|insert|update|delete"
    )
    return (
        real + in_dialects(tested) + [b"\4" + part for part in files("examples/shop/tour.sql")[0].split(b";")]
    )


def schemas() -> list[bytes]:
    return list(
        strings("tests/db/sqlite*.c", "tests/generate/*.c", "tests/solve/sqlite_test.c", having=rb"^CREATE")
    ) + files("examples/*/schema.sql", "bench/schemas/*.sql")


def configured_schemas() -> list[bytes]:
    """Each schema of a test, alone and with the settings that follow it there."""
    seeds, schema = schemas(), b""
    for text in strings("tests/generate/*.c", having=rb"^CREATE|^tables:"):
        if text.startswith(b"CREATE"):
            schema = text
        else:
            seeds.append(schema + SPLIT + text.removeprefix(b"tables:"))
    return seeds


# The evaluator's target has a column for each sort of those grammars, but for these.
COLUMNS = {b"#k": b"2", b"#W": b"t", b"#p": b"'a%'", b"#x": b"'^[a-z]+$'"}


def expressions() -> list[bytes]:
    cells = [
        b"1",
        b"-2.50",
        b"2024-02-29 13:05:00",
        b'{"a": [1, "b"]}',
        b"{a,NULL}",
        b"[1,5)",
        b"1 day 02:00:00",
    ]
    texts = list(strings("tests/sql/eval_test.c", "tests/sql/expr_test.c", having=rb"[ (]"))
    for grammar in files("tests/sql/grammars/*.txt"):
        forms = [form for line in re.findall(rb"^\w: (.*)", grammar, re.M) for form in line.split(b" ; ")]
        texts += [re.sub(rb"#\w", lambda hole: COLUMNS.get(hole[0], hole[0][1:]), form) for form in forms]
    return in_dialects(
        (text + b"\n" + cells[i % len(cells)] for i, text in enumerate(texts)), [b"\0", b"\1", b"\2"]
    )


QUERY = b"SELECT a FROM t WHERE b > %s AND c = %s"


def postgres_talks() -> Iterator[bytes]:
    def message(kind: bytes, body: bytes = b"") -> bytes:
        return kind + struct.pack(">I", len(body) + 4) + body

    def auth(method: int, rest: bytes = b"") -> bytes:
        return message(b"R", struct.pack(">I", method) + rest)

    def run(rows: bytes = b"", tag: bytes = b"SELECT 1") -> bytes:
        return message(b"1") + message(b"2") + rows + message(b"C", tag + b"\0") + message(b"3") * 2

    ready, row = message(b"Z", b"I"), message(b"D", struct.pack(">HIcIc", 2, 1, b"1", 1, b"0"))
    probe = run() * 2 + run(row) + ready + message(b"3") * 2 + run(tag=b"ROLLBACK") + ready
    simple = message(b"Q", b"BEGIN; " + QUERY % (b"1", b"'x'") + b"; CREATE DATABASE test_copy\0")
    bind = message(b"B", b"\0s\0" + struct.pack(">HHHIiIcH", 1, 1, 2, 4, 7, 1, b"x", 0))
    rest = message(b"D", b"Ss\0") + message(b"E", bytes(5)) + message(b"C", b"Ss\0") + message(b"S")
    talks = [
        (simple, probe + row + ready),
        (simple, message(b"E", b"VERROR\0C57014\0Mslow\0\0") + ready),
        (
            message(b"Q", b"COPY t FROM stdin\0") + message(b"d", b"1\n") + message(b"c") + message(b"S"),
            message(b"G", bytes(3)) + message(b"C", b"COPY 1\0") + ready,
        ),
    ]
    for types in struct.pack(">HII", 2, 23, 25), bytes(2):
        parse = message(b"P", b"s\0" + QUERY % (b"$1", b"$2") + b"\0" + types)
        talks.append(
            (
                parse + bind + rest,
                message(b"1") + message(b"t", struct.pack(">HII", 2, 701, 16)) + message(b"n") + probe,
            )
        )
    for flags in b"\0", b"\2":
        yield from (flags + client + b"||" + server for client, server in talks)
    start = message(b"", struct.pack(">I", 3 << 16) + b"user\0user\0database\0copy\0options\0-c a=1\0\0")
    salted = hashlib.md5(b"passworduser").hexdigest().encode() + bytes(4)
    password = message(b"p", b"md5" + hashlib.md5(salted).hexdigest().encode() + b"\0")
    welcome = auth(10, b"SCRAM-SHA-256\0\0") + auth(11, b"r=a,s=YQ==,i=1") + auth(12) + auth(0)
    for opening in start, message(b"", struct.pack(">I", 80877104)) + start:
        yield b"\1" + opening + password + b"||" + welcome + message(b"K", bytes(8)) + ready
    yield b"\1" + message(b"", struct.pack(">I", 80877102) + bytes(8)) + b"||N"


def mysql_talks() -> Iterator[bytes]:
    def packets(*bodies: bytes) -> bytes:
        return b"".join(struct.pack("<I", len(body)) + body for body in bodies)

    ok, end, error = b"\0\0\0\2\0\0\0", b"\xfe\0\0\2\0", b"\xff\x28\4#42000wrong"
    column = b"\3def\0\0\0\1a\0\x0c" + struct.pack("<HIBHBH", 63, 1, 8, 0, 0, 0)
    text_result, binary_result = ([b"\1", column, end, row, end] for row in (b"\x011", bytes(2) + b"\1" * 8))
    prepared = [struct.pack("<BIHHBH", 0, 1, 1, 2, 0, 0), column, column, end, column, end]
    statement, query = struct.pack("<I", 1), b"\3" + QUERY % (b"1", b"'x'")
    execute = b"\x17" + statement + struct.pack("<BIBBHHiB", 0, 1, 0, 1, 3, 12, 7, 4) + b"\xe8\7\2\x1d"
    talks = [
        ([query, b"\2other", b"\x0e", b"\1"], text_result * 3 + [ok] * 4),
        ([b"\3START TRANSACTION", query], [ok] * 3 + text_result + [error] + text_result),
        ([b"\3LOAD DATA LOCAL INFILE 'f' INTO TABLE t", b"1\n", b""], [b"\xfbf", ok]),
        (
            [
                b"\x16" + QUERY % (b"?", b"?"),
                execute,
                b"\x18" + statement + b"\1\0long",
                execute,
                b"\x1c" + statement,
                b"\x19" + statement,
            ],
            prepared + text_result + prepared + binary_result * 3,
        ),
        ([b"\x11user\0\0copy\0\x21\0"], [b"\xfecaching_sha2_password\0" + bytes(21), b"\1\4", b"\1key", ok]),
    ]
    for flags in b"\0", b"\2", b"\6", b"\x0a":
        yield from (flags + packets(*client) + b"||" + packets(*server) for client, server in talks)
    scramble, once = b"s" * 20, hashlib.sha1(b"password").digest()
    proof = bytes(a ^ b for a, b in zip(once, hashlib.sha1(scramble + hashlib.sha1(once).digest()).digest()))
    plugin = b"mysql_native_password\0"
    greeting = b"\x0a11.4\0" + bytes(4) + scramble[:8] + b"\0" + b"\xff" * 18 + scramble[8:] + b"\0" + plugin
    response = struct.pack("<I", 0x88208) + bytes(28) + b"user\0\x14" + proof + b"copy\0" + plugin
    yield b"\3" + packets(response, query) + b"||" + packets(greeting, ok, *text_result * 3)


def sqlite_messages() -> Iterator[bytes]:
    listing = b"\x1e".join(
        [
            b"v",
            b"CREATE VIEW v AS SELECT * FROM a",
            b"a",
            b"CREATE TABLE a (x REFERENCES b)",
            b"b",
            b"CREATE TABLE b (y)",
            b"b",
            b"CREATE TRIGGER t DELETE ON b BEGIN SELECT 1; END",
        ]
    )
    values = struct.pack("<IIqx", 1, 0, 7) + b"".join(
        struct.pack("<IIq", 3, len(text), 0) + text + b"\0" for text in (listing, b"SELECT * FROM v")
    )
    yield struct.pack("<II", 2, len(values) + 8) + values


def journals() -> Iterator[bytes]:
    page = struct.pack(">III", 0, 1, 3).ljust(512, b"\0")
    header = bytes.fromhex("d9d505f920a163d7") + struct.pack(">5I", 1, 0, 4, 32, 512) + bytes(4)
    yield b"\0" + header + struct.pack(">I", 2) + page + bytes(4)
    yield b"\1" + struct.pack(">8I", 0x377F0682, 3007000, 512, *[0] * 5) + struct.pack(
        ">6I", 2, 4, 0, 0, 0, 0
    ) + page


def coverages() -> Iterator[bytes]:
    unit = (
        b"f\ta.c\tmain\t1\nn\t0\t1\t1 2\ne\t1\t2\t2 to 3\np\t2\t2\ta path\nd\t3\t2\tx\ni\t3\t1\n"
        b'm\t0\tconstant\t2\t5\t0000000100000002\t1\t2\tx = \\"1\\";\n'
    )
    yield unit + b"||" + struct.pack("<QqiiII4I", 1, 0, 2, 1, 4, 48, 1, 0, 2, 3)
    yield unit + b"||s\1\2\1\x81\0"


def traces() -> Iterator[bytes]:
    """A record is its op, width, a, b, c, x, y, site, length and value. The ops are trace_format.h's."""
    ops = (ROOT / "runtime/c/trace_format.h").read_text().split("typedef enum {\n")[1]
    names = re.findall(r"^    TRACE_(\w+),", ops, re.M)
    op = {name: number for number, name in enumerate(names)}
    start = [
        ("INPUT", 101, 0, 0, 0, 0, 1),
        ("NUMBER", 32, 1, 0, 0, 10, 0, 3),
        ("CONSTANT", 32),
        ("LT", 1, 2, 3),
        ("BRANCH", 0, 4, 0, 0, 0, 0, 1),
        ("BINDING", 0, 2, 0, 0, 1),
        ("QUERY", 0, 1, 6, 5),
        ("HAS_ROW", 1, 7),
        ("BRANCH", 0, 8, 5, 0, 0, 0, 1, 0, 1),
        ("CELL", 32, 7),
        ("HAS_ROW", 1, 7, 0, 0, 1),
        ("BRANCH", 0, 11, 9, 0, 0, 0, 1),
        ("ACCUMULATE", 32, 3, 10, 9, op["ADD"]),
    ]
    for name in names:
        for last in (name, 32, 13, 10, 9), (name, 101, 1, 1), (name, 32, 1, 1), (name, 1, 7):
            records = start + [last, ("EQ", 1, 14, 2), ("BRANCH", 0, 15, 0, 0, 0, 0, 1)]
            yield b"".join(bytes([op[str(kind)], *fields]).ljust(10, b"\0") for kind, *fields in records)
    yield b"1\t1\tf\t\t2 3\ta.c\n2\t1\tf\tg\t3=1 4=2 5\t\n"


def regression_inputs() -> list[bytes]:
    junit = b'<testsuite><testcase classname="a.B" name="c" time="0,5"><skipped/></testcase></testsuite>'
    lcov = b"TN:a_B_c\nSF:a.c\nFNDA:1,f\nFNA:0,1,f\nDA:1,1\nBRDA:1,0,0,1\nend_of_record\n"
    matrix = b"".join(
        b"t%d\t%d.5\tr%d r%d r%d\n" % (i, i % 4, i % 7, i * 3 % 11, i * i % 13) for i in range(12)
    )
    return [
        junit + SPLIT + lcov,
        matrix + SPLIT + b"t3\nt1\n",
        *strings("tests/cli/regress_test.c", having=rb"\t"),
    ]


def xml_schemas() -> list[bytes]:
    dtd, spec = files("examples/sign-on/sign-on.dtd", "examples/sign-on/sign-on.yaml")
    return [
        dtd + SPLIT + spec.replace(b"sign-on.dtd", b"schema"),
        *files("tests/xml/*.xsd", "bench/schemas/*.xsd"),
        *strings("tests/cli/xml_command_test.c", having=rb"<!ELEMENT|:schema"),
    ]


def outputs() -> list[bytes]:
    texts = [
        b'{"a": [1.50, "\\u00e9", null], "b": {"c": 1e400}}',
        b"2024-02-29T13:05:00.5+01:00",
        b"3.50",
        b"one\r\ntwo\n",
        b"<r><at>12:00:01</at><e>denied</e></r>",
        b"SELECT 1 FROM before.t",
    ]
    return [text + SPLIT + text.replace(b"1", b"2") for text in texts]


SQL = ["src/sql/*.c", "src/sql/parse/*.c"]
SCRIPTS = ["tests/sql/script_test.c", "tests/sql/lexer_test.c"]

# Each target's inputs, and the sources of its dictionary.
TARGETS: dict[str, tuple[Callable[[], Iterable[bytes]], list[str]]] = {
    "cases": (
        lambda: [
            *files("examples/*/cases.yaml"),
            *strings("tests/cases/*.c", "tests/cli/test_command_test.c", having=rb"(sql|command):"),
        ],
        ["src/cases/*.c"],
    ),
    "config": (
        lambda: [*files("examples/*/dbassay.yaml"), *strings("tests/config/file_test.c", having=b":")],
        ["src/config/*.c"],
    ),
    "coverage": (coverages, []),
    "eval": (expressions, [*SQL, "src/sql/eval/*.c"]),
    "generate": (
        configured_schemas,
        [*SQL, "src/sql/eval/*.c", "src/config/file_*.c", "src/db/sqlite/types.c"],
    ),
    "groups": (
        lambda: [*files("examples/*/groups/*"), *strings("tests/config/groups_test.c")],
        ["src/config/groups.c"],
    ),
    "journal": (journals, []),
    "marks": (
        lambda: [b"begin 7 a\nat 7 3 a.py\nfrom 7 4 a.py\nsay 7 no\nbegin 8 b\nend 7 failed 0.5\nend 8\n"],
        ["src/tap/marks.c"],
    ),
    "migration": (
        lambda: in_dialects(strings("tests/cli/regress_test.c", *SCRIPTS, having=rb"[A-Z]{4,} ")),
        ["src/regress/changes_migration.c", "src/regress/reach.c"],
    ),
    "mysql_rewrite": (lambda: strings("tests/db/mysql_*.c", having=rb"^[A-Z/]"), ["src/db/mysql/rewrite.c"]),
    "mysql_wire": (mysql_talks, ["src/tap/mysql/*.c", "src/tap/proxy/names.c"]),
    "output": (outputs, ["src/check/*.c", "src/xml/outline.c"]),
    "pattern": (
        lambda: (b"\xf1" + text for text in strings("tests/base/pattern_test.c")),
        ["src/base/pattern_parse.c"],
    ),
    "postgres_wire": (postgres_talks, ["src/tap/postgres/*.c", "src/tap/proxy/names.c"]),
    "regress": (regression_inputs, ["src/regress/import.c", "src/regress/reach.c"]),
    "rules": (queries, [*SQL, "src/rules/*.c"]),
    "script": (lambda: in_dialects(strings(*SCRIPTS)), ["src/sql/script.c", "src/sql/lexer.c"]),
    "sqlite_definition": (
        schemas,
        [*SQL, "src/db/sqlite/definition.c", "src/db/guess.c", "src/db/migrations.c"],
    ),
    "sqlite_scan": (lambda: [bytes(LONGEST_SEED)], []),
    "sqlite_wire": (sqlite_messages, ["src/tap/sqlite/definitions.c"]),
    "statement": (lambda: queries() + in_dialects(strings("tests/sql/expr_test.c")), SQL),
    "trace": (traces, []),
    "trigger": (
        lambda: in_dialects(strings("tests/sql/trigger_test.c", having=b";")),
        [*SQL, "src/sql/trigger/*.c"],
    ),
    "url": (lambda: strings("tests/db/url_test.c"), ["src/db/url.c"]),
    "xml": (xml_schemas, ["src/xml/*.c"]),
    "xml_message": (lambda: files("tests/fuzz/order.xml"), ["src/xml/document.c"]),
}


def main(name: str, folder: Path) -> None:
    make_seeds, sources = TARGETS[name]
    folder.mkdir(parents=True, exist_ok=True)
    for seed in make_seeds():
        (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed[:LONGEST_SEED])
    words = {word for text in strings(*sources) for word in text.split() if len(word) < 30} | {SPLIT}
    lines = ('"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n' for word in sorted(words))
    folder.with_suffix(".dict").write_text("".join(lines))


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in TARGETS:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
