"""Outputs beside earlier ones, and beside the files that a command reads."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.every_command import in_a_project, saved  # noqa: F401
from tests.support.framework import App

STORED = Path(__file__).parents[1] / "stored/version_1/csv"


def dump(name="app.hprof", size=100):
    app = App()
    app.hold(app.dump.array("byte", size))
    return saved(app.dump, name)


def files(folder="out"):
    return {each.name: each.read_bytes() for each in Path(folder).iterdir()}


def export(run, path, *tables, folder="out"):
    return run("export", path, "-o", folder, "--format", "csv", *(f"--table={each}" for each in tables))


def test_a_table_joins_an_export_of_the_same_dump_and_no_other(run):
    export(run, dump(), "roots", "spaces")
    Path("out/spaces.csv").write_text("mine")
    assert run("export", "app.hprof", "-o", "out", "--table", "flags").status == 0
    assert (files()["spaces.csv"], run("sql", "out", "FROM roots, flags").status) == (b"mine", 0)
    before = files()
    assert [export(run, dump("other.hprof", 200), "flags").status, export(run, "app.hprof").status] == [2, 2]
    assert files() == before
    Path("out/spaces.csv").unlink()
    assert [export(run, "other.hprof", "flags").status, export(run, "other.hprof").status] == [2, 0]
    assert "flags.parquet" not in files()


def test_an_edited_file_of_version_1_stays(run):
    shutil.copytree(STORED, "out")
    with Path("out/spaces.csv").open("a") as file:
        file.write("mine\n")
    assert "spaces.csv: it has changed" in export(run, dump()).err


@pytest.mark.parametrize("target", ["rules.toml", "capture.json", "artdump.toml"])
@pytest.mark.parametrize("option", ["-o", "--save-baseline"])
def test_no_output_replaces_what_a_command_reads(run, target, option):
    Path("artdump.toml").write_text('version = 2\n[leaks]\nrules = ["rules.toml"]')
    Path("rules.toml").write_text("version = 1")
    Path("capture.json").write_text('{"version": 1, "dumps": []}')
    path, before = dump(), files(".")
    assert (run("check", path, option, target).status, files(".")) == (2, before)


def test_an_export_does_not_hide_the_dumps_beside_it(run):
    export(run, dump(), "roots", folder=".")
    assert run("sql", ".", "FROM processes").status == 0
    assert run("sql", "artdump-export.json", "FROM roots").status == 0


def test_pictures_of_two_dumps_are_not_mixed(run):
    def save(shade):
        app = App("7.1")
        pixels = app.dump.array("byte", bytes([shade] * 4))
        fields = {"mBuffer": "object", "mWidth": "int", "mHeight": "int"}
        app.hold(
            app.dump.new(app.cls("android.graphics.Bitmap", **fields), mBuffer=pixels, mWidth=1, mHeight=1)
        )
        return run("bitmaps", saved(app.dump), "--save", "out").status

    assert [save(255), save(255)] == [0, 0]
    before = files()
    assert (save(100), files(), len(before)) == (2, before, 1)


def test_a_killed_runs_drafts_go_with_the_next(run):
    ended = subprocess.Popen([sys.executable, "-c", ""])
    ended.wait()
    dead, alive = (Path(f"out/.artdump-{pid}-0a1b.part") for pid in (ended.pid, os.getppid()))
    for each in (dead, alive):
        each.mkdir(parents=True)
    export(run, dump(), "roots")
    assert (dead.exists(), alive.exists()) == (False, True)


def test_sql_over_csv_finds_what_it_finds_in_the_dump(run, cases):
    path = cases / "inputs/texts.hprof.xz"
    query = "SELECT value FROM strings WHERE regexp_matches(value, '^[+@-]|\\n') ORDER BY 1"
    run("export", path, "-o", "out", "--format", "csv", "--values")
    direct = run("sql", path, query, "--values", "--format", "json").json["tables"]["rows"]
    assert (len(direct), run("sql", "out", query, "--format", "json").json["tables"]["rows"]) == (4, direct)
