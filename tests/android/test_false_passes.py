"""Inputs that lack something must not pass for healthy ones."""

import tomllib
from pathlib import Path

import pytest

import artdump
from dumpbuilder.perfetto import graph_packets, process_tree, to_trace
from tests.support.framework import App

BUDGET = Path("artdump.toml")
ACCEPTED = '[leaks]\naccepted = ["0123456789ab"]\n'


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def holding(size, android="16"):
    app = App(android)
    app.hold(app.dump.array("byte", size))
    return app


def toml(text, path=BUDGET):
    path.write_text(f"version = 1\n{text}")
    return path


def trace(content):
    Path("app.pftrace").write_bytes(content)
    return "app.pftrace"


def two_graphs(missing_packets):
    old, new = (graph_packets(holding(size).dump, 7, time, 300) for time, size in enumerate((100, 900_100)))
    return trace(process_tree({7: "com.x"}) + b"".join([*old, *new[: len(new) - missing_packets]]))


@pytest.mark.parametrize(("state", "can_tell"), [("DESTROYED", False), ("RESUMED", True)])
def test_a_stripped_state_is_told_only_by_its_length(state, can_tell):
    app = App()
    registry = app.new("androidx.lifecycle.LifecycleRegistry", state=app.constant("?" * len(state)))
    app.hold(
        app.new(
            "androidx.fragment.app.Fragment", mLifecycleRegistry=registry, mFragmentManager=None, mCalled=True
        )
    )
    assert artdump.load(app.dump.write("app.hprof")).leaks().complete == can_tell


def test_a_dump_without_roots_cannot_tell_and_makes_no_budgets(run):
    dump = holding(1000, "jvm").dump
    dump._class_roots.clear()
    dump._roots.clear()
    path = dump.write("app.hprof")
    before = toml("[total]\nbytes = 1_000_000").read_text()
    assert [run(command, path).status for command in ("leaks", "duplicates", "check")] == [4, 4, 4]
    assert run("check", path, "--update").status == 3
    assert BUDGET.read_text() == before


def test_an_older_graph_does_not_pass_for_an_incomplete_newer_one(run):
    toml('[total]\nbytes = "500 KB"')
    assert run("check", two_graphs(0)).status == 1
    path = two_graphs(1)
    assert [run(command, path).status for command in ("check", "device")] == [4, 4]
    assert run("check", path, "--snapshot", "1").status == 0


def test_two_snapshots_of_one_file_can_be_compared(run):
    path = two_graphs(0)
    toml("[total]\ngrowth_bytes = 0")
    done = run("check", path, "--baseline", path, "--snapshot", "1", "--snapshot", "2", "--format", "json")
    assert done.json["tables"]["checks"][0]["actual"] == 900_000
    assert run("analyze", path, "--snapshot", "1", "--snapshot", "2").status == 2


def test_unknown_native_bytes_are_not_zero(run):
    toml('[total]\nnative_bytes = "1 MB"')
    assert run("check", trace(to_trace(holding(8, "12").dump))).status == 4


def test_a_rule_for_a_class_that_is_not_there_is_named():
    heap = artdump.load(holding(8).dump.write("app.hprof"))
    assert heap.leaks().warnings == []
    (warning,) = heap.leaks(rules=toml('[[rule]]\nname = "s"\nclass = "app.Sesion"')).warnings
    assert "app.Sesion" in warning


def test_a_number_is_neither_null_nor_not():
    app = App()
    app.hold(app.new("app.Session", closed=False))
    rules = toml('[[rule]]\nname = "s"\nclass = "app.Session"\nwhen = [{ field = "closed", null = false }]')
    result = artdump.load(app.dump.write("app.hprof")).leaks(rules=rules)
    assert (len(result.leaks), result.complete) == (0, False)


def test_an_update_keeps_accepted_leaks_that_the_input_cannot_show(run):
    app = App("16")
    app.hold(app.activity(True))
    toml(ACCEPTED)
    assert run("check", trace(to_trace(app.dump)), "--update").status == 4
    assert tomllib.loads(BUDGET.read_text())["leaks"]["accepted"] == ["0123456789ab"]


@pytest.mark.parametrize(
    ("budget", "options"),
    [
        (f"[total]\nbytes = 1\ngrowth_bytes = 1\n{ACCEPTED}", ["--update"]),
        ('[leaks]\naccepted = ["oops"]', []),
        ("[leaks]\ncheck = false", []),
    ],
)
def test_a_budget_file_that_cannot_work_is_refused_and_left_alone(run, budget, options):
    before = toml(budget).read_text()
    assert run("check", holding(8).dump.write("app.hprof"), *options).status == 2
    assert BUDGET.read_text() == before


def test_an_owner_counts_what_it_shares_but_not_what_lives_on_its_own():
    app = App()
    application = app.hold(app.new("app.App", "android.app.Application", data=app.dump.array("byte", 5000)))
    cache = app.new("app.Cache", data=app.hold(app.dump.array("byte", 100_000 - 12)), context=application)
    app.hold(cache, "app.One")
    heap = artdump.load(app.dump.write("app.hprof"))
    check = heap.check(toml('[owner."One.sHeld"]\nbytes = 5000')).checks.iloc[0]
    assert (check.status, check.actual) == ("failed", 100_000 + cache.size)
    assert check.detail.startswith("largest: byte[] 100,000 B")


def test_an_export_says_that_a_graph_has_no_strings():
    app = App("16")
    app.hold(app.dump.string("hello"))
    tables = artdump.Tables(artdump.load(trace(to_trace(app.dump))), values=True)
    assert "`strings` is empty" in tables.export("out", tables="strings").attrs["warnings"][-1]


def test_a_library_that_came_obfuscated_raises_no_doubt_once_the_app_is_mapped():
    app = App()
    app.hold(app.activity(False))
    loader = app.dump.loader()
    app.dump.root(loader)
    names = [f"com.library.{letter}" for letter in "abcde"]
    for name in names:
        app.dump.define(name, loader=loader)
    Path("mapping.txt").write_text("".join(f"{name} -> {name}:\n" for name in ["app.MainActivity", *names]))
    path = app.dump.write("app.hprof")
    assert not artdump.load(path).leaks().complete
    assert artdump.load(path, mapping="mapping.txt").leaks().complete


@pytest.fixture
def cut():
    Path("cut.hprof").write_bytes(holding(100).dump.to_bytes()[:-5])
    return "cut.hprof"


@pytest.mark.parametrize("line", ["path app.Lost", "show 0x8", "objects --class app.Lost"])
def test_what_a_cut_dump_lacks_is_not_called_absent(run, cut, line):
    command, *rest = line.split()
    done = run(command, cut, *rest)
    assert (done.status, "in what was read, but the file is cut off" in done.err) == (2, True)


def test_a_class_that_may_have_been_lost_does_not_stop_the_search_for_leaks(run, cut):
    toml('[leaks]\nexpect_gone = ["app.Lost"]\n')
    assert run("leaks", cut, "--expect-gone", "app.Lost").status == 4
    done = run("check", cut)
    assert (done.status, "none was found in what was read" in done.out) == (4, True)


def test_a_report_names_the_file_that_is_partial(run, cut):
    done = run("report", cut, "-o", "page.html")
    assert done.status == 4
    assert done.err.startswith("artdump: warning: cut.hprof: the file is cut off")
    assert "The result is partial" in done.err


def test_a_dump_given_as_the_budget_and_an_empty_path_are_named(run, cut):
    assert "this is a dump or an archive" in run("check", cut, "--budget", cut).err
    assert "the path is empty" in run("check", "").err
