"""`artdump replay`, as its user meets it."""

import re

import pytest

import artdump
import artdump.scanners
from artdump.render.presenters.replay import present
from dumpbuilder import Dump
from tests.support import ROOT
from tests.support.random_heaps import random_heap

IMPORTS = "from artdump.scanners import *\n"


@pytest.fixture
def path(tmp_path):
    return random_heap(1).write(tmp_path / "app.hprof")


@pytest.mark.parametrize(
    "options",
    [
        ["--time", "--rounds", "6"],
        ["--suggest"],
        ["--suggest", "--cache", "none"],
        ["--build", "debug", "--cache", "1K:2,8K:4,32"],
        ["--scanner", "today", "--baseline", "before", "--build", "no-inline", "--cache", "none"],
        *(["--scanner", each] for each in sorted(ROOT.glob("examples/scanners/*.py"))),
    ],
)
def test_the_report_opens_with_the_answer_and_fits_80_columns(run, path, options):
    done = run("replay", path, *options)
    assert (done.status, "warning" in done.err) == (0, "new_flag" in str(options))
    assert re.match(r"In app.hprof, a full collection by mark-compact marks \d+ objects\.\s", done.out)
    assert (
        f"Build: {options[options.index('--build') + 1] if '--build' in options else 'release'}," in done.out
    )
    assert "Loads are not time" in done.out
    assert max(map(len, done.out.splitlines())) <= 80


def test_json_has_the_librarys_tables_and_csv_the_loads(run, path):
    tables, result = run("replay", path, "--format", "json").json["tables"], artdump.load(path).replay()
    assert list(tables) == list(result)
    assert tables["cache"] == result.cache.to_dict("records")
    assert tables["loads"] == run("analyze", path, "--format", "json").json["tables"]["loads"]
    assert run("replay", path, "--format", "csv").out.startswith(
        "kind,objects,before,after,slots,mark_bits,tails"
    )
    assert "Cache small" in run("replay", path, "--format", "markdown").out


def test_the_manual_names_every_table_and_column(path):
    manual = (ROOT / "docs/replay.md").read_text()
    result = artdump.load(path).replay(time=True, rounds=6, suggest=True)
    names = {name for key, table in result.items() if key != "summary" for name in (key, *table)}
    assert {name for name in {*names, *artdump.scanners.__all__} if f"`{name}" not in manual} == set()


@pytest.mark.parametrize(
    ("differs", "expected", "is_doubted"),
    [
        ([True, False], "'after' took 10.0% less time than 'before'", False),
        ([False, False], "no difference was found", False),
        ([True, True], "10.0% less time", True),
    ],
)
def test_the_verdict_follows_the_interval(path, differs, expected, is_doubted):
    result = artdump.load(path).replay(time=True, rounds=6, caches=None)
    ratios = result.ratios.assign(ratio=0.9, differs=differs, cpu="Abacus")
    text = " ".join(present(artdump.Result({**result, "ratios": ratios})).findings)
    assert expected in text
    assert "on Abacus" in text
    assert ("quiet machine" in text) == is_doubted


def test_suggested_files_are_saved_but_never_over_an_edited_one(run, path, tmp_path):
    folder = tmp_path / "ideas"
    assert run("replay", path, "--suggest", "--save", folder).status == 0
    assert run("replay", path, "--scanner", folder / "size_in_flags.py").status == 0
    (folder / "size_in_flags.py").write_text("mine")
    assert "Kept size_in_flags.py" in run("replay", path, "--suggest", "--save", folder).err
    assert (folder / "size_in_flags.py").read_text() == "mine"


def test_the_headline_counts_prefetches_with_misses(path):
    result = artdump.load(path).replay(scanner=artdump.scanners.CMC.prefetching(8), caches="small")
    cache = result.cache.assign(l1_misses=[100, 20], l1_fetches=[100, 110])
    opening = present(artdump.Result({**result, "cache": cache})).findings[0]
    assert opening.index("fetch 10.0% more lines into L1") < opening.index("80.0% fewer L1 misses")


def test_a_device_gives_the_spread_of_a_scanners_saving(run, tmp_path):
    (tmp_path / "device").mkdir()
    paths = [random_heap(seed).write(tmp_path / f"device/{seed}.hprof") for seed in (1, 2, 3)]
    file = ROOT / "examples/scanners/new_flag.py"
    alone = [
        artdump.load(each).replay(scanner=file, collector="cmc", caches=None).replay.saving[0]
        for each in paths
    ]
    result = artdump.analyze_device(paths, scanner=file, collector="cmc", workers=2)
    assert result.savings.loc[0, ["min", "p50", "max"]].tolist() == sorted(alone)
    assert set(result.processes.scanner) == {"new_flag"}
    text = run("device", tmp_path / "device", "--scanner", file, "--collector", "cmc", "--workers", 1).out
    assert "Under mark-compact, against 'cmc', 'new_flag' saves" in " ".join(text.split())


def test_a_heap_in_which_nothing_is_marked(run, tmp_path):
    done = run(
        "replay", Dump().write(tmp_path / "empty.hprof"), "--collection", "partial", "--time", "--rounds", 6
    )
    assert done.status == 0
    assert "marks no object" in " ".join(done.out.split())


def test_a_heap_too_large_for_32_bit_references_still_has_its_loads_counted(run, path, monkeypatch):
    monkeypatch.setattr("artdump.collector.memory.arena._ADDRESSABLE", 4096)
    done = run("replay", path)
    assert done.status == 0
    assert "fewer loads" in done.out
    assert "no cache was simulated" in done.err
    assert run("replay", path, "--time").status == 2


@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
def test_a_cut_dump_gives_a_partial_result(run, path, share):
    data = random_heap(1).to_bytes(shuffle=1)
    heap_starts = data.index(b"\x1c\0\0\0\0")
    path.write_bytes(data[: heap_starts + int(share * (len(data) - heap_starts))])
    done = run("replay", path, "--collection", "everything", "--time", "--rounds", 6)
    assert done.status == 4
    assert done.out.startswith("PARTIAL RESULT")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("scanner = (", "idea.py, line 1: SyntaxError"),
        ("\nscanner = AFTER", "idea.py, line 2: NameError"),
        (IMPORTS + "scanner = AFTER.not_pushing('class')", "line 2: objects of the kind 'class' hold"),
        ("raise ValueError('two\\nlines')", "ValueError: two lines."),
        ("raise SystemExit(0)", "SystemExit"),
        ("scanner = 'after'", "must set `scanner`"),
        ("\0", "idea.py"),
        (IMPORTS + "scanner = AFTER.not_pushing('string', where=lambda cls: 1 / 0)", "ZeroDivisionError"),
    ],
)
def test_a_faulty_scanner_file_gets_one_line(run, path, tmp_path, source, message):
    (tmp_path / "idea.py").write_text(source)
    done = run("replay", path, "--scanner", tmp_path / "idea.py")
    assert (done.status, done.out, len(done.err.splitlines())) == (2, "", 1)
    assert message in done.err


def test_a_scanner_file_neither_spoils_the_output_nor_is_overwritten(run, path, tmp_path):
    file = tmp_path / "idea.py"
    file.write_text(IMPORTS + "print('hello')\nscanner = TODAY.prefetching(True).named('mine')")
    done = run("replay", path, "--scanner", file, "--format", "json")
    assert done.json["tables"]["replay"][0]["scanner"] == "mine"
    assert run("replay", path, "--scanner", file, "-o", file).status == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--scanner", "tomorrow"], "choose from before, after, today"),
        (["--scanner", "missing.py"], "no such scanner file"),
        (["--save", "ideas"], "--suggest"),
        (["--build", "debug", "--time"], "in a release build"),
        (["--time", "--rounds", "5"], "from 6"),
        (["--rounds", "50"], "--time"),
        (["--cache", "tiny"], "small, big or none"),
    ],
)
def test_wrong_usage(run, path, options, message):
    done = run("replay", path, *options)
    assert (done.status, done.out) == (2, "")
    assert message in done.err
