#!/usr/bin/env python3
"""Records real runs, and uses their HTML reports in headless Chromium.

Usage: browser.py DBASSAY [FOLDER]. FOLDER keeps the runs for the next time, and a picture of each view.
"""
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from chromium import SETTLE, Chromium

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
MARKUP = "</script><!--<img src=x> &amp; 100% #a/b " + "w" * 90
FAILING_CASE = """
  - name: the first month is free
    given:
      billing: {customer: ann, plan: contract, monthly: 1500}
    expect:
      exit: 1
      changes: {subscription: {inserted: 1}}
"""
LARGE_SUITE = f"""
import sqlite3, unittest
db = sqlite3.connect(":memory:")
for t in range(2000):
    db.execute(f"CREATE TABLE t{{t}} (id INTEGER PRIMARY KEY, up REFERENCES t{{t // 3}}, n INTEGER)")
db.execute('CREATE TABLE "{MARKUP}" ("<b>" TEXT, a REFERENCES t0, b REFERENCES t1, c REFERENCES t3)')
db.execute("CREATE TABLE apart (n INTEGER)")
for t in range(2000):
    db.execute(f"INSERT INTO t{{t}} VALUES (1, 1, 5), (2, 1, NULL)")
class Large(unittest.TestCase):
    def test_markup(self):
        db.execute('SELECT * FROM "{MARKUP}" WHERE "<b>" = 1')
        self.fail("{MARKUP}\u202e")
for i in range(9999):
    def test(self, i=i):
        db.execute(f"SELECT id FROM t{{i // 6}} WHERE n > ?", (i % 25,)).fetchall()
        self.assertTrue(i % 50)
    setattr(Large, f"test_{{i:04}}", test)
"""
ARROWS_BEHIND_BOXES = """[...document.querySelectorAll('.diagram > path')].filter(path =>
    [...Array(49).keys()].map(i => path.getPointAtLength(path.getTotalLength() * (i + 1) / 50)).some(point =>
        [...document.querySelectorAll('.diagram rect')].some(box => box.isPointInFill(
            point.matrixTransform(box.parentNode.transform.baseVal[0].matrix.inverse()))))).length"""
RUNS = {
    "phone": "dbassay-cc -o phone phone.c -lsqlite3; dbassay generate;"
             "dbassay test cases.yaml; dbassay mutate",
    "sign-on": "sqlite3 users.db <schema.sql; sed -i s/ACCEPTED/OK/ service.py;"
               "dbassay xml mutate sign-on.yaml request.xml --db users.db -- ./service.py",
    "large": "dbassay test -- /usr/bin/python3 -m unittest",
}


def record(folder: Path) -> Path:
    script = "dbassay report --html report"
    if not folder.exists():
        script = f"{RUNS[folder.name]}; {script}"
        if folder.name == "large":
            folder.mkdir()
            (folder / "test_large.py").write_text(LARGE_SUITE)
        else:
            shutil.copytree(EXAMPLES / folder.name, folder)
        if folder.name == "phone":
            (folder / "cases.yaml").write_text((folder / "cases.yaml").read_text() + FAILING_CASE)
    done = subprocess.run(script, shell=True, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return folder / "report" / "index.html"


def text_of(browser: Chromium, selector: str = "main") -> str:
    return browser.run(f"[...document.querySelectorAll('{selector}')].map(n => n.textContent).join('|')")


def unfold(browser: Chromium) -> None:
    for _ in range(3):
        browser.run("[...document.querySelectorAll('details:not([open])')].slice(0, 20)"
                    f".forEach(node => node.open = true); {SETTLE}")


def tour(browser: Chromium, page: Path, views: str) -> None:
    """Every view, by its key, in both themes and on a narrow screen."""
    browser.requests.clear()
    browser.emulate("light")
    browser.open(page)
    name = page.parts[-3]
    print(f"{name}: {page.stat().st_size / 1e6:.1f} MB, opens in {browser.cpu_seconds():.2f} CPU-seconds")
    assert text_of(browser, "nav a") == views, text_of(browser, "nav a")
    for at, view in enumerate(views.split("|")):
        browser.emulate("dark" if at % 2 else "light")
        before = browser.cpu_seconds()
        browser.press(str(at + 1))
        print(f"  {view}: {browser.cpu_seconds() - before:.2f}")
        assert text_of(browser, "[aria-current]") == view
        assert browser.run("document.documentElement.classList.contains('dark')") == bool(at % 2)
        if at:
            unfold(browser)
        browser.photograph(page.parents[2] / f"{name}-{view.lower()}.png")
        assert not any(word in text_of(browser) for word in ("undefined", "NaN", "[object")), view
        assert not text_of(browser, "main img, main b, main script"), view
        browser.emulate("light", width=400)
        assert browser.run("document.documentElement.scrollWidth <= innerWidth"), view
        assert browser.run("document.querySelector('header').offsetHeight") < 130, view
        assert browser.run(ARROWS_BEHIND_BOXES) == 0, view
    browser.emulate("light")
    assert browser.requests == [page.as_uri()], browser.requests


def check_phone(browser: Chromium, page: Path) -> None:
    tour(browser, page, "Overview|Tests|SQL|C|Mutants|Order|Schema")
    browser.go("overview")
    assert "monthly 1500 -> 1800" in text_of(browser, "pre .warn")
    assert browser.run("document.querySelectorAll('.diagram > path').length") == 5
    line = (page.parents[1] / "phone.c").read_text().partition("UPDATE billing")[0].count("\n") + 1
    browser.go(f"c/phone.c:{line}")
    assert "UPDATE billing" in text_of(browser, ".target") and text_of(browser, ".source mark")
    browser.go("mutants")
    assert "subscribes and bills" in text_of(browser, "details a")
    browser.go("sql")
    assert "missed" in text_of(browser, "summary .badge")
    browser.press("7", "Tab", "Enter")
    assert browser.run("location.hash").startswith("#schema/") and "primary key" in text_of(browser)


def check_sign_on(browser: Chromium, page: Path) -> None:
    tour(browser, page, "Overview|Tests|XML|Order")
    browser.go("xml")
    assert text_of(browser, "p > .badge.bad") == "survived|survived"
    assert "STATUS breaks memberOf" in text_of(browser, "details pre")


def check_large(browser: Chromium, page: Path) -> None:
    tour(browser, page, "Overview|Tests|SQL|Order|Schema")
    assert "60 of 2,002 tables" in text_of(browser) and text_of(browser, ".diagram a.read")
    browser.press("2")
    assert text_of(browser, "[role=status]") == "10,000 tests"
    browser.run("document.querySelector('main button').focus()")
    browser.press("Enter")
    assert browser.run("[...document.querySelectorAll('summary')].indexOf(document.activeElement)") == 100
    before = browser.cpu_seconds()
    browser.press("/", *"markup")
    print(f"  a key of a search: {(browser.cpu_seconds() - before) / 6:.2f}")
    assert text_of(browser, "[role=status]") == "1 test" and "w\\u{202e}" in text_of(browser, "pre")
    browser.press("Tab", "Tab", "Tab", "Enter")
    assert text_of(browser, "h2") == MARKUP and browser.run(ARROWS_BEHIND_BOXES) == 0
    browser.run("new Promise(done => { onhashchange = () => done(); history.back(); })")
    assert text_of(browser, "[role=status]") == "1 test" and text_of(browser, ":focus") == MARKUP
    browser.emulate("light", width=400)
    assert browser.run("document.documentElement.scrollWidth <= innerWidth")
    browser.go("tests/gone")
    assert text_of(browser) == 'This run has no "gone"'


def main() -> None:
    os.environ["PATH"] = f"{Path(sys.argv[1]).resolve().parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(sys.argv[2] if sys.argv[2:] else scratch).resolve()
        folder.mkdir(exist_ok=True)
        browser = Chromium(Path(scratch) / "profile")
        try:
            for name, check in (("phone", check_phone), ("sign-on", check_sign_on), ("large", check_large)):
                check(browser, record(folder / name))
        finally:
            browser.close()
            print(*browser.troubles, sep="\n", end="", file=sys.stderr)
    sys.exit(1 if browser.troubles else 0)


if __name__ == "__main__":
    main()
