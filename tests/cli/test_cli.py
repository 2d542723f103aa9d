"""The commands, as a user meets them."""

import csv
import io
import os
import re
import subprocess
import sys

import pandas as pd
import pytest

import artdump
from artdump.cli.main import cli
from dumpbuilder import Dump
from tests.support.random_heaps import random_heap

COMMAND = [sys.executable, "-m", "artdump"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX terminal or device")


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return random_heap(1).write(tmp_path_factory.mktemp("cli") / "app.hprof")


def records(table):
    return table.astype(object).where(table.notna(), None).to_dict("records")


def test_json_holds_the_librarys_tables(run, path):
    document = run("analyze", path, "--format", "json", "--collection", "partial", "--clear-soft").json
    result = artdump.load(path).analyze(collection="partial", clear_soft=True)
    assert {key: document[key] for key in ("schema", "complete", "warnings")} == {
        "schema": 1,
        "complete": True,
        "warnings": [],
    }
    assert list(document["tables"]) == list(result)
    for name, table in result.items():
        assert document["tables"][name] == [pytest.approx(row) for row in records(table)]


def test_the_text_report_opens_with_the_answer_and_fits_a_screen(run, path):
    out = run("analyze", path).out
    result = artdump.load(path).analyze()
    opening = " ".join(out.split("\n\n")[0].split())
    assert f"app.hprof holds {result.summary.objects[0]} objects" in opening
    replay = result.collection.iloc[0]
    assert (
        f"by mark-compact, class flags save about {replay.saving:.1%} ({replay.saving_low:.1%} to" in opening
    )
    assert "of marking's loads from objects, native roots and mark bits" in opening
    assert f"bookkeeping, a better guide to time, it is {replay.saving_with_bookkeeping:.1%}" in opening
    assert (
        "Mark-compact is assumed; see --collector. Mark-compact never shipped without the flags."
        in " ".join(out.split())
    )
    assert f"costs {result.overhead.bytes.sum()} B" in opening
    assert "█" in out
    assert "Loads are not time" in " ".join(out.split())
    assert len(out.splitlines()) <= 45
    assert max(map(len, out.splitlines())) <= 80


@pytest.mark.parametrize("format_name", ["text", "markdown"])
@pytest.mark.parametrize("android", ["dalvik", "5.1", "6", "jvm"])
def test_a_runtime_without_flags_is_labelled_a_what_if(run, tmp_path, android, format_name):
    out = run("analyze", random_heap(1, android).write(tmp_path / "old"), "--format", format_name).out
    assert "what-if" in out
    assert "Android 14" in " ".join(out.split())


def test_limits(run, path):
    total = len(artdump.load(path).classes())
    assert len(run("classes", path, "--format", "json").json["tables"]["classes"]) == total > 25
    assert len(run("classes", path, "--format", "json", "--limit", 3).json["tables"]["classes"]) == 3
    assert len(run("classes", path, "--format", "csv").out.splitlines()) == total + 1
    assert f"The first 25 of {total} classes" in run("classes", path).out
    assert f"The first 2 of {total} classes" in run("classes", path, "--format", "markdown", "--limit", 2).out
    assert "The first" not in run("classes", path, "--limit", total).out


def test_csv_is_one_rectangle(run, path):
    heap = artdump.load(path)
    classes = pd.read_csv(io.StringIO(run("classes", path, "--format", "csv").out))
    assert records(classes) == records(heap.classes())
    loads = pd.read_csv(io.StringIO(run("analyze", path, "--format", "csv", "--table", "loads").out))
    assert records(loads) == records(heap.loads())
    stacked = pd.read_csv(io.StringIO(run("analyze", path, "--format", "csv").out))
    assert stacked[stacked.table == "spaces"].bytes.tolist() == heap.spaces().bytes.tolist()


def test_names_stay_text(run, tmp_path):
    dump = Dump()
    for name in ("=cmd|calc", "red\x1b[31m\nline", "<b>*x*"):
        dump.new(dump.define(name))
    path = dump.write(tmp_path / "odd.hprof")
    out = {
        name: run("classes", path, "--format", name, "--limit", 99).out
        for name in ("text", "csv", "markdown")
    }
    assert not any("\x1b" in text for text in out.values())
    assert r"red\x1b[31m\nline" in out["text"]
    assert "'=cmd|calc" in [row["name"] for row in csv.DictReader(io.StringIO(out["csv"]))]
    assert r"=cmd\|calc" in out["markdown"]
    assert r"\<b\>\*x\*" in out["markdown"]
    names = [row["name"] for row in run("classes", path, "--format", "json").json["tables"]["classes"]]
    assert "red\x1b[31m\nline" in names


def test_output_goes_to_a_file_whole_or_not_at_all(run, path, tmp_path):
    target = tmp_path / "out.md"
    assert run("analyze", path, "--format", "markdown", "-o", target).out == ""
    written = target.read_text("utf-8")
    assert written == run("analyze", path, "--format", "markdown").out
    assert run("analyze", tmp_path / "absent", "-o", target).status == 3
    assert target.read_text("utf-8") == written
    assert list(tmp_path.iterdir()) == [target]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--android", "4"], "no layout is known for Android 4"),
        (["--pointer-size", "2"], "--pointer-size"),
        (["--snapshot", "2"], "there is no snapshot 2"),
        (["--table", "nope"], "choose from summary"),
        (["--colection", "full"], "--collection"),
        (["-o", "{input}"], "never changes"),
        (["-o", "{folder}"], "is a folder"),
        (["-o", "{folder}/absent/out"], "does not exist"),
    ],
)
def test_wrong_usage_gets_one_line(run, path, options, cause):
    before = path.read_bytes()
    result = run("analyze", path, *(option.format(input=path, folder=path.parent) for option in options))
    assert (result.status, result.out) == (2, "")
    (line,) = result.err.splitlines()
    assert cause in line
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "arguments", [["--version"], ["--help"], *([name, "--help"] for name in cli.commands)]
)
def test_help_loads_neither_numba_nor_pandas(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "artdump", *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not {"numba", "pandas", "numpy"} & imported
    assert "artdump " in done.stdout


def test_a_console_that_is_not_utf8_gets_plain_bars(path):
    env = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*COMMAND, "analyze", path], capture_output=True, env=env, check=True)
    assert b"####" in done.stdout
    assert done.stderr == b""


@posix_only
def test_a_closed_pipe_ends_quietly(path):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, "classes", path], stdout=writing, stderr=subprocess.PIPE, check=False)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


@posix_only
def test_a_terminal_sees_the_first_runs_compilation(path, tmp_path):
    import pty
    import termios

    def shown_on_terminal():
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (24, 80))
        env = os.environ | {"ARTDUMP_CACHE_DIR": str(tmp_path)}
        subprocess.run(
            [*COMMAND, "classes", path], stdout=subprocess.DEVNULL, stderr=theirs, env=env, check=True
        )
        os.write(theirs, b"end")
        shown = b""
        while not shown.endswith(b"end"):
            shown += os.read(ours, 4096)
        os.close(ours)
        os.close(theirs)
        return shown

    assert b"Compiling" in shown_on_terminal()
    assert b"Compiling" not in shown_on_terminal()


@pytest.mark.parametrize("name", ["analyze", "check", "device", "layout", "report", "sql"])
def test_help_lists_the_limits_apart_from_the_everyday_options(run, name):
    everyday, _, limits = run(name, "--help").out.partition("Limits on the input:")
    assert ("--max-" in everyday, "--output" in everyday) == (False, True)
    assert re.findall(r"^  (--\S+)", limits, re.M) == [
        "--max-unpacked",
        "--max-objects",
        "--max-depth",
        "--max-name-length",
    ]
