"""What users stored with release 0.1.0 still opens. It wrote these files, but for the rules."""

import shutil
import tomllib
from pathlib import Path

import artdump
from dumpbuilder import Dump
from tests.support import SAMPLE

STORED = Path(__file__).with_name("version_1")


def test_a_csv_export(run):
    done = run("sql", STORED / "csv", "SELECT sum(objects) AS n FROM spaces", "--format", "json")
    assert (done.status, done.err, done.json["tables"]["rows"]) == (0, "", [{"n": 32_460}])
    assert artdump.Tables(STORED / "csv").sql("FROM largest").name[0] == "java.lang.Class"


def test_a_partial_parquet_export_stays_partial(run):
    done = run("sql", STORED / "partial_parquet", "SELECT space FROM spaces", "--format", "json")
    assert (done.status, len(done.json["tables"]["rows"])) == (4, 3)
    assert done.json["warnings"] == ["the file is cut off at byte 3,112,077, before its end record"]


def test_a_new_export_replaces_it(run, tmp_path):
    folder = shutil.copytree(STORED / "csv", tmp_path / "tables")
    assert run("export", SAMPLE, "-o", folder).status == 0
    assert {each.suffix for each in folder.iterdir()} == {".json", ".parquet"}


def test_a_budget_passes_on_its_dump():
    checks = artdump.load(SAMPLE).check(STORED / "budget.toml").checks
    assert checks.status.tolist() == ["accepted", *["passed"] * 6]
    assert checks["limit"].iloc[1:3].tolist() == [1841 * 1024, 53 * 1024 * 1024]


def test_an_update_completes_a_budgets_migration(tmp_path):
    heap, path = artdump.load(SAMPLE), shutil.copy(STORED / "budget.toml", tmp_path)
    assert [each.code for each in heap.check(path).notices] == ["old_budget_file"]
    heap.check(path, update=True)
    written = tomllib.loads(Path(path).read_text("utf-8"))
    # The fingerprint is pinned, since users store it.
    assert (written["version"], written["leaks"]["classes"]) == (
        2,
        {"a203a2585f5b": ["com.example.postcards.ui.GalleryActivity"]},
    )
    assert heap.check(path).notices == ()


def test_rules():
    rules = artdump.load(SAMPLE).leaks(rules=STORED / "rules.toml").rules.set_index("rule")
    assert rules.leaked["cache"] == 1


def test_a_capture_manifest(tmp_path):
    shutil.copy(STORED / "capture.json", tmp_path)
    Dump().write(tmp_path / "_.___x__y-100.hprof")
    (process,) = artdump.analyze_device(tmp_path, workers=1).processes.itertuples()
    assert (process.name, process.pid, process.build) == ("../$(x);y", 100, "maker/phone:14/1")
