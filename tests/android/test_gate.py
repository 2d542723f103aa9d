"""The gate on dumps that once passed wrongly, and over several scenarios."""

import json
import shutil
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support.framework import App

BUDGET = Path("artdump.toml")


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def case(cases):
    return lambda name: cases / "gate" / (name if "." in name else f"{name}.hprof.xz")


def scenario(name, screen=None, cached=0, process=None):
    app = App()
    if screen:
        app.hold(app.activity(True, f"app.{screen}"), f"app.{screen}Tracker")
    if cached:
        app.hold(app.dump.array("byte", cached - 12), "app.Cache", "sAll")
    app.dump.define("android.ddm.DdmHandleAppName", statics={"mAppName": process})
    return app.dump.write(f"{name}.hprof")


def written():
    return tomllib.loads(BUDGET.read_text("utf-8"))


@pytest.mark.parametrize(
    ("first", "second"),
    [("old", "new-refers-to-old"), ("jvm-input-method", "jvm-input-method-and-app"), ("one", "one-plus-300")],
)
def test_a_second_holder_or_another_class_is_new(run, case, first, second):
    BUDGET.write_text("version = 2\n[leaks]\n")
    assert [run("check", case(first), "--update").status, run("check", case(second)).status] == [0, 1]
    assert [run("check", case(second), "--update").status, run("check", case(second)).status] == [0, 0]


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("dictionary-names", 4),
        ("obfuscated --mapping obfuscated-cut.map", 4),
        ("obfuscated --mapping obfuscated-whole.map", 1),
        ("segments-removed", 4),
        ("zeroed-fields", 4),
        ("zeroed-fields-original", 1),
        ("cache-shared-rooted --budget owner.toml", 1),
        ("cache-big --baseline cache-small", 2),
        ("session --budget misspelt.toml", 2),
    ],
)
def test_what_must_not_pass(run, case, line, status):
    assert (
        run("check", *(word if word.startswith("--") else case(word) for word in line.split())).status
        == status
    )


def test_native_memory_has_a_limit_before_there_is_any(run, case):
    assert [run("check", case("clean"), "--update").status, run("check", case("native900")).status] == [0, 1]


def test_an_owners_instances_are_its_collections_entries(run, cases):
    BUDGET.write_text('version = 1\n[owner."App.SESSIONS"]\ninstances = 120')
    check = run("check", cases / "series/jvm-step-3.hprof.xz", "--format", "json").json["tables"]["checks"][0]
    assert (check["actual"], check["status"]) == (150, "failed")


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_an_update_keeps_comments_and_line_ends(run, case, end):
    BUDGET.write_bytes(case("commented.toml").read_text().replace("\n", end).encode())
    done = run("check", case("two"), "--update")
    text = BUDGET.read_bytes().decode()
    assert (done.status, len(written()["leaks"]["accepted"]), text.count("\n")) == (0, 2, text.count(end))
    assert all(
        each in text
        for each in ("# agreed limit", "# TICKET-4711: a vendor", '"afbe0ac8e9a9", # do not remove')
    )


def test_an_update_lists_what_it_changes_and_drops_an_owner_that_is_gone(run):
    BUDGET.write_text('version = 2\n[owner."Cache.sAll"]\nbytes = 5\n[owner."Gone.sAll"]\nbytes = 5\n')
    updates = run("check", scenario("a", "Cart", 10_240), "--update", "--format", "json").json["tables"][
        "updates"
    ]
    assert [each["change"] for each in updates] == ["dropped", "raised", "accepted"]
    assert written()["owner"] == {"Cache.sAll": {"bytes": "11 KiB"}}


def test_scenarios_share_one_file_and_one_verdict(run):
    cart, login = scenario("cart", "Cart"), scenario("login", "Login")
    BUDGET.write_text('version = 2\n[class."app.Cart"]\ninstances = 1\n[leaks]\nexpect_gone = ["Login"]\n')
    done = run("check", cart, login)
    assert (done.status, "cart.hprof" in done.out, "login.hprof" in done.out) == (1, True, True)
    assert run("check", cart, login, "--update").status == run("check", login, cart).status == 0
    BUDGET.unlink()
    assert [run("check", each, "--update").status for each in (cart, login)] == [0, 0]
    assert len(written()["leaks"]["accepted"]) == 2


def test_an_update_drops_a_leak_that_was_fixed(run):
    app = App()
    app.hold(app.activity(False, "app.Cart"))
    for dump in (scenario("cart", "Cart"), app.dump.write("fixed.hprof")):
        run("check", dump, "--update")
    assert written()["leaks"] == {"accepted": []}


def test_the_file_is_found_from_a_subfolder_and_named(run, monkeypatch):
    dump = scenario("a", cached=9000).absolute()
    BUDGET.write_text("version = 2\n[total]\nbytes = 5\n")
    Path("app").mkdir()
    monkeypatch.chdir("app")
    done = run("check", dump)
    assert done.status == 1
    assert "The budget file is ../artdump.toml. Objects examined, by rule: activity 0" in done.out


def test_another_process_does_not_pass(run):
    run("check", scenario("a", process="com.shop"), "--update")
    other = scenario("b", process="com.shop:sync")
    assert [run("check", other).status, run("check", other, "--update").status] == [1, 2]
    assert (run("check", scenario("c")).status, written()["process"]) == (4, "com.shop")


@pytest.mark.parametrize("baseline", ["old.hprof", "old.json"])
def test_growth_as_a_percentage_says_what_grew(run, baseline):
    BUDGET.write_text(
        'version = 2\n[owner."Cache.sAll"]\ngrowth_bytes = "10%"\n[total]\ngrowth_bytes = 1000\n'
    )
    assert (
        run("check", scenario("old", cached=8000, process="hunter2"), "--save-baseline", "old.json").status
        == 0
    )
    assert "hunter2" not in json.dumps(json.loads(Path("old.json").read_text()))
    assert run("check", scenario("new", cached=8800, process="hunter2"), "--baseline", baseline).status == 0
    done = run("check", scenario("new", cached=9600, process="hunter2"), "--baseline", baseline)
    assert (done.status, done.out.count("FAILED"), "grew most: Cache.sAll +1,600 B" in done.out) == (
        1,
        2,
        True,
    )


@pytest.mark.parametrize(("optional", "status"), [("", 2), ("optional = true", 0)])
def test_a_name_inside_a_condition_must_match(run, optional, status):
    rule = f'name = "s"\nclass = "app.Cache"\n{optional}\nwhen = [{{ instance_of = "Cache" }}]'
    Path("rules.toml").write_text(f"version = 1\n[[rule]]\n{rule}")
    BUDGET.write_text('version = 2\n[leaks]\nrules = ["rules.toml"]')
    assert run("check", scenario("a", cached=16)).status == status


def test_junit_has_times_and_replaces_a_pass_with_an_error(run):
    dump, options = scenario("a"), ["--format", "junit", "-o", "heap.xml"]
    assert run("check", dump, *options).status == 0
    assert all(float(each.get("time")) > 0 for each in ElementTree.parse("heap.xml").iter("testcase"))
    shutil.copy(__file__, dump)
    assert run("check", dump, *options).status == 3
    assert "a.hprof" in ElementTree.parse("heap.xml").find(".//error").get("message")


@pytest.mark.parametrize(
    "text",
    [
        'leaks.check = true # kept\ntotal.bytes = "9 MiB"',
        "leaks = { accepted = [] } # kept",
        '[owner."Gone.sAll"]\nbytes = 1\ninstances = 1\n\n# kept\n[leaks]',
    ],
)
def test_an_update_takes_any_style_of_toml(run, text):
    BUDGET.write_text(f"version = 2\n{text}\n")
    dump = scenario("a", "Cart")
    assert [run("check", dump, "--update").status, run("check", dump).status] == [0, 0]
    assert ("# kept" in BUDGET.read_text(), "owner" in written()) == (True, False)


@pytest.mark.parametrize("base", [None, "android.app.Application"])
@pytest.mark.parametrize("limit", ["instances = 2", "bytes = 2000"])
def test_an_owner_counts_what_is_behind_a_wrapper_or_lives_on(run, base, limit):
    app = App()
    entries = app.library.array_list([app.dump.array("byte", 1000) for _ in range(3)])
    lazy = app.new("kotlin.SynchronizedLazyImpl", _value=entries)
    app.hold(app.hold(app.new("app.Store", base, entries=lazy), "app.Stores"))
    BUDGET.write_text(f'version = 2\n[owner."Stores.sHeld"]\n{limit}')
    assert run("check", app.dump.write("a.hprof")).status == 1


def test_each_name_of_a_list_must_match(run):
    Path("rules.toml").write_text('version = 1\n[[rule]]\nname = "s"\nclass = ["app.Cache", "app.Cahce"]')
    BUDGET.write_text('version = 2\n[leaks]\nrules = ["rules.toml"]')
    assert "app.Cahce" in run("check", scenario("a", cached=16)).err
