"""A suite for bench/suites.py. It feeds each paragraph of sql/*.sql to the engine's own client, as a test."""
import os
import pathlib
import subprocess
import sys


def main() -> None:
    client = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              text=True, bufsize=1)
    assert client.stdin and client.stdout
    with open(os.environ.get("DBASSAY_MARKS", os.devnull), "a", buffering=1) as marks:
        for path in sorted(pathlib.Path("sql").iterdir()):
            for number, test in enumerate(path.read_text().split("\n\n")):
                marks.write(f"begin {os.getpid()} {path.stem}_{number}\n")
                client.stdin.write(f"{test}\nSELECT 'done';\n")
                if "done\n" not in client.stdout:
                    sys.exit("the client ended")
                marks.write(f"end {os.getpid()} passed\n")
    client.communicate()


if __name__ == "__main__":
    main()
