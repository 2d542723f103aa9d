"""`artdump check`, as a CI job would run it."""

import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support.framework import App

BUDGET = Path("artdump.toml")


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name="app.hprof", entries=4, leaks=0):
    """Each entry takes 16 bytes and holds 10,000 more."""
    app = App()
    held = [app.new("app.Entry", data=app.dump.array("byte", 10_000 - 12)) for _ in range(entries)]
    app.hold(app.dump.array("java.lang.Object", held + [None] * (9 - entries)), "app.Cache", "sEntries")
    app.hold(None, "app.Cache2", "sUnused")
    app.new("app.Entry", data=app.dump.array("byte", 90_000))  # Garbage, which never counts.
    for number in range(leaks):
        app.hold(app.activity(True), f"app.Tracker{number}")
    return app.dump.write(name)


def checks(run, budget, *arguments):
    BUDGET.write_text(f"version = 1\n{budget}")
    done = run("check", *arguments, "--format", "json")
    return done.status, [
        (row["actual"], row["status"]) for row in done.json["tables"]["checks"] if row["check"] != "leak"
    ]


@pytest.mark.parametrize(
    ("heading", "measure", "actual"),
    [
        ('[class."app.Entry"]', "instances", 4),
        ("[class.Entry]", "bytes", 64),
        ('[class."byte[]"]', "bytes", 40_000),
        ('[owner."Cache.sEntries"]', "bytes", 48 + 4 * 10_016),
        ('[owner."Cache.sEntries -> []"]', "instances", 4),
    ],
)
def test_a_budget_passes_at_its_limit_and_fails_below(run, heading, measure, actual):
    path = write()
    assert checks(run, f"{heading}\n{measure} = {actual}", path) == (0, [(actual, "passed")])
    assert checks(run, f"{heading}\n{measure} = {actual - 1}", path) == (1, [(actual, "failed")])


def test_an_owners_budget_survives_a_namesake_in_another_package(run):
    app = App()
    for package, size in (("a", 8000), ("b", 4000)):
        app.hold(app.dump.array("byte", size - 12), f"app.{package}.Cache", "sAll")
    path = app.dump.write("app.hprof")
    assert checks(run, '[owner."Cache.sAll"]\nbytes = 12000', path) == (0, [(12_000, "passed")])
    assert checks(run, '[owner."app.b.Cache.sAll"]\nbytes = 4000', path) == (0, [(4000, "passed")])


def test_growth_and_units(run):
    old, new = write("old", entries=2), write("new", entries=5)
    assert checks(run, '[total]\ngrowth_bytes = "30 KiB"', new, "--baseline", old) == (
        0,
        [(3 * 10_016, "passed")],
    )
    assert checks(run, '[total]\ngrowth_bytes = "30 kB"', new, "--baseline", old)[0] == 1
    assert checks(run, '[owner."Cache2.sUnused"]\nbytes = 0', new) == (0, [(0, "passed")])


def test_only_new_leaks_fail(run):
    one, two = write("one", leaks=1), write("two", leaks=2)
    assert run("check", one).status == 1
    assert run("check", one, "--update").status == run("check", one).status == 0
    done = run("check", two)
    assert done.status == 1
    assert done.out.startswith("### Heap check failed: 1 of")
    assert "Tracker1.sHeld" in done.out.splitlines()[4]
    fixed = run("check", write("none"))
    assert (fixed.status, "may be fixed" in fixed.err) == (0, True)


def test_an_update_keeps_what_the_user_wrote(run):
    BUDGET.write_text(
        'version = 1\n\n# Agreed in review.\n[class.Entry]\ninstances = 1\n[leaks]\nexpect_gone = ["Cache"]\n'
    )
    assert run("check", write(entries=6), "--update").status == 0
    assert "# Agreed in review." in BUDGET.read_text()
    assert tomllib.loads(BUDGET.read_text()) == {
        "version": 2,
        "class": {"Entry": {"instances": 6}},
        "leaks": {"expect_gone": ["Cache"], "accepted": []},
    }


def test_a_new_file_budgets_the_largest_owners(run):
    run("check", write(entries=4), "--update")
    assert tomllib.loads(BUDGET.read_text())["owner"] == {"Cache.sEntries": {"bytes": "44 KiB"}}
    assert run("check", write(entries=5)).status == 1


def test_a_partial_dump_never_passes_nor_updates(run):
    path = write()
    path.write_bytes(path.read_bytes()[:-9])
    assert run("check", path).status == 4
    assert checks(run, '[total]\nbytes = "1 GB"\n[leaks]\ncheck = false', path)[0] == 4
    before = BUDGET.read_text()
    assert run("check", path, "--update").status == 3
    assert BUDGET.read_text() == before
    assert checks(run, '[total]\ngrowth_bytes = "1 GB"', write("whole"), "--baseline", path)[0] == 4


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("version = 1\n[total]\nbyte = 5", "unknown key `byte`. Did you mean `bytes`?"),
        ("version = 1\n[totals]\nbytes = 5", "`totals`"),
        ("version = 1\n[leaks]\naccept = []", "`accept`"),
        ('version = 1\n[total]\nbytes = "5 parsecs"', "5 parsecs"),
        ("version = 1\n[total]\ninstances = true", "`instances`"),
        ('version = 1\n[class."app.Entri"]\ninstances = 5', '[class."app.Entri"] matches nothing'),
        ('version = 1\n[owner."Cache.sEntry"]\nbytes = 5', '[owner."Cache.sEntry"] matches nothing'),
        ("version = 1\n[class.app.Entry]\ninstances = 5", "in quotes"),
        ("version = 1\n[class.Entry]", "sets no limit"),
        ("version = 1\n[total]\ngrowth_bytes = 5", "needs --baseline"),
        ('version = 1\n[leaks]\nexpect_gone = ["Nothing"]', "no class is named Nothing"),
        ("[total]\nbytes = 5", "version = 1"),
        ("version = 3", "Update artdump"),
        ("version = 1\n[total", "not valid TOML"),
    ],
)
def test_a_faulty_file_is_an_error_that_names_the_fault(run, text, named):
    BUDGET.write_text(text)
    done = run("check", write())
    assert (done.status, done.out, len(done.err.splitlines())) == (2, "", 1)
    assert named in done.err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_windows_saved(run, encoding):
    BUDGET.write_bytes("version = 1\r\n[total]\r\nbytes = 5\r\n".encode(encoding))
    assert run("check", write()).status == 1


def test_junit(run):
    BUDGET.write_text('version = 1\n[class."*Entry"]\ninstances = 9\n[total]\nbytes = 5')
    done = run("check", write(leaks=1), "--format", "junit")
    suite = ElementTree.fromstring(done.out).find("testsuite")
    assert (done.status, suite.get("tests"), suite.get("failures")) == (1, "3", "2")
    assert [case.get("classname") for case in suite if case.find("failure") is None] == ["artdump.class"]
