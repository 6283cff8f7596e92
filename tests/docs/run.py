#!/usr/bin/env python3
"""run.py BUILD [PAGE...]: runs the examples of the README and the guides, and checks their links and options.

docs/development.md describes the comments that tell how a block is run."""
import functools
import os
import pathlib
import re
import shutil
import subprocess
import sys
from typing import Callable, Iterator

sys.dont_write_bytecode = True
sys.path.append(str(pathlib.Path(__file__).resolve().parents[2] / "bench"))
import common  # noqa: E402

BLOCK = r"^```(?P<language>\w*)\n(?P<code>.*?)^```$"
COMMENT = r"^<!-- (?P<verb>in|as|not run)( (?P<name>[\w.-]+))?(: (?P<script>.*?))? -->$"
PARTS = re.compile(f"{BLOCK}|{COMMENT}", re.M | re.S)

PRELUDE = """set -eE -o pipefail
trap 'echo "failed with $?: $BASH_COMMAND" >&2' ERR
mariadb() { command mariadb --no-defaults -uroot -S "$MYSQL_UNIX_PORT" "$@"; }
# Each makes a fresh database of that name, from the SQL on standard input.
on_postgres() { dropdb --if-exists "$1"; createdb "$1"; psql -Xq -v ON_ERROR_STOP=1 "$1"; }
on_mariadb() { mariadb -e "DROP DATABASE IF EXISTS $1; CREATE DATABASE $1"; mariadb "$1"; }
"""


class Drift(Exception):
    """A page says something that is not so."""


class Shell:
    """Runs scripts in which every database URL leads to a private server."""

    def __init__(self, postgres_url: Callable[[str], str], mariadb_socket: pathlib.Path) -> None:
        self.postgres_url, self.mariadb_socket = postgres_url, mariadb_socket
        self.variables = {name: value for name, value in os.environ.items()
                          if not re.match("PG|MYSQL|MARIADB|.*DATABASE_URL", name)}
        self.variables.update(PGHOST=postgres_url("").partition("host=")[2], PGUSER="postgres",
                              MYSQL_UNIX_PORT=str(mariadb_socket), PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")

    def private_url(self, url: re.Match[str]) -> str:
        name = url[0].rpartition("/")[2]
        if url["scheme"] == "postgresql":
            return self.postgres_url(name)
        if url["scheme"] == "mysql":
            return f"mysql://root@localhost/{name}?socket={self.mariadb_socket}"
        raise Drift(f"no private server stands for {url[0]}")

    def run(self, script: str, folder: pathlib.Path) -> str:
        script = re.sub(r"(?P<scheme>\w+)://\S+", self.private_url, script)
        script = re.sub(r"(?m)^(.*?) +# .*exits with 1.*", r"status=0; \1 || status=$?; ((status == 1))",
                        script)
        done = subprocess.run(["bash", "-c", PRELUDE + script], cwd=folder, env=self.variables, text=True,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if done.returncode != 0:
            raise Drift(done.stdout[-3000:])
        return done.stdout

    def run_console(self, session: str, folder: pathlib.Path) -> None:
        for step in re.split(r"(?m)^\$ ", session)[1:]:
            command, _, shown = step.partition("\n")
            printed = self.run(command, folder)
            if not re.fullmatch(".*".join(map(re.escape, re.split(r" *\.\.\.\n?", shown))), printed, re.S):
                raise Drift(f"{command} now prints:\n{printed}")


def run_examples(text: str, shell: Shell, home: pathlib.Path) -> None:
    folder, comment = None, None
    for part in PARTS.finditer(text):
        try:
            if part["verb"] == "in":
                folder = home / str(part.start())
                shutil.copytree(common.ROOT / "examples" / part["name"], folder, ignore=left_by_users)
                shell.run(part["script"] or "", folder)
            elif part["verb"] or part["language"] not in ("sh", "console", "yaml"):
                pass
            elif comment and comment["verb"] == "not run":
                pass
            elif not folder:
                raise Drift('put "<!-- in EXAMPLE -->" or "<!-- not run: REASON -->" before this block')
            elif comment and comment["verb"] == "as":
                (folder / comment["name"]).write_text(part["code"])
                shell.run(comment["script"] or "", folder)
            elif part["language"] == "yaml":
                raise Drift('put "<!-- as FILE: COMMAND -->" before this block')
            else:
                (shell.run if part["language"] == "sh" else shell.run_console)(part["code"], folder)
        except Drift as drift:
            raise Drift(f"line {len(text[:part.end()].splitlines())}: {drift}") from None
        comment = part if part["verb"] else None


def left_by_users(folder: str, names: list[str]) -> list[str]:
    """What a run of the example in the checkout has left there."""
    ignored = pathlib.Path(folder, ".gitignore")
    return [".dbassay", *(ignored.read_text().replace("/", "").split() if ignored.exists() else [])]


@functools.cache
def options_of(command: str) -> set[str]:
    shown = subprocess.run(["dbassay", *command.split(), "--help"], capture_output=True, text=True).stdout
    return set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", shown, re.I))


def wrong_options(text: str) -> Iterator[str]:
    """Checks each command line in a block or in backquotes, whether or not it is run."""
    blocks = [part["code"] for part in PARTS.finditer(text) if part["language"] in ("sh", "yaml")]
    for code in blocks + re.findall(r"`(dbassay [^`]+)`", PARTS.sub("", text)):
        for command, rest in re.findall(r"(?<![\w/.-])dbassay ((?:xml )?[a-z]+)([^|;&#)\n]*)", code):
            if not options_of(command):
                yield f"there is no command {command}"
            for option in re.findall(r" (--?[a-zA-Z][\w-]*)", rest.partition(" -- ")[0]):
                if option not in options_of(command):
                    yield f"{command} has no option {option}"


def anchors_of(page: pathlib.Path) -> set[str]:
    headings = re.findall(r"(?m)^#+ (.*)", PARTS.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: pathlib.Path) -> Iterator[str]:
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", PARTS.sub("", page.read_text())):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            yield f"the link to {link} leads nowhere"


def problems_of(page: pathlib.Path, shell: Shell) -> Iterator[str]:
    text = page.read_text()
    yield from broken_links(page)
    yield from wrong_options(text)
    if page.parent.name == "docs" and f"(docs/{page.name})" not in (common.ROOT / "README.md").read_text():
        yield "the README does not list this page"
    if "CC=dbassay-cc" in text and not shutil.which("dbassay-cc"):
        print(f"{page}: not run, as dbassay-cc is not built")
        return
    with common.folder() as home:
        try:
            run_examples(text, shell, home)
        except Drift as drift:
            yield str(drift)


def main(build: str, *names: str) -> bool:
    # Debian's pytest and Django are for Debian's Python.
    os.environ["PATH"] = f"{os.path.abspath(build)}:/usr/bin:{os.environ['PATH']}"
    pages = [pathlib.Path(name).resolve() for name in names] or [
        page for pattern in ("README.md", "docs/*.md", "examples/*/README.md")
        for page in sorted(common.ROOT.glob(pattern))]
    with common.postgres("-F") as postgres_url, common.mariadb() as mariadb_socket:
        shell = Shell(postgres_url, mariadb_socket)
        problems = [f"{page}: {problem}" for page in pages for problem in problems_of(page, shell)]
    print(*problems, f"{len(pages)} pages, {len(problems)} problems", sep="\n")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
