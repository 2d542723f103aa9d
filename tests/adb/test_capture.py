import json
import os
import shutil
import sys
from pathlib import Path

import pytest

import artdump
from artdump.adb import dumping
from tests.support import ROOT
from tests.support.built_device import process, size_of


@pytest.fixture(autouse=True)
def only_the_stand_in(tmp_path, monkeypatch):
    """So that no test can find a real adb."""
    for name in ("ANDROID_HOME", "ANDROID_SDK_ROOT", "ANDROID_SERIAL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "phone"))
    monkeypatch.setenv("STAND_IN_PHONE", str(tmp_path / "phone"))
    monkeypatch.setattr(dumping, "_SECONDS_BETWEEN_POLLS", 0)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def phone(tmp_path):
    def plug_in(apps, sdk=34, devices=None):
        """`apps` are names with the trap that each plays. Their pids count from 100."""
        home = tmp_path / "phone"
        (home / "tmp").mkdir(parents=True)
        script = (ROOT / "tests/support/stand_in_adb.py").read_text()
        (home / "adb").write_text(f"#!{os.path.realpath(sys.executable)} -IS\n{script}")
        (home / "adb").chmod(0o755)
        listed = {pid: {"name": name, "trap": trap} for pid, (name, trap) in enumerate(apps.items(), 100)}
        devices = {"A1": "device"} if devices is None else devices
        (home / "phone.json").write_text(json.dumps({"sdk": sdk, "devices": devices, "apps": listed}))
        for pid in listed:
            process(nodes=pid).write(home / f"{pid}.hprof")
        return home

    return plug_in


def names_in(folder):
    return sorted(each.name for each in Path(folder).iterdir())


def test_all_then_device(run, phone):
    home = phone({"system_server": None, "com.example:remote": "pauses", "com.other": "bad_cable"})
    captured = run("capture", "--all", "-o", "dumps")
    assert (captured.status, captured.err) == (0, "")
    assert "artdump device dumps" in captured.out
    assert Path("dumps/com.example_remote-101.hprof").read_bytes() == (home / "101.hprof").read_bytes()
    assert names_in(home / "tmp") == []
    for path in ("dumps", shutil.make_archive("packed", "zip", "dumps")):
        result = artdump.analyze_device(path, workers=1)
        assert (result.complete, result.warnings) == (True, [])
        assert sorted(result.processes[["name", "pid", "bytes"]].to_numpy().tolist()) == [
            [name, pid, size_of(process(nodes=pid), "app")]
            for name, pid in (("com.example:remote", 101), ("com.other", 102), ("system_server", 100))
        ]
        assert set(result.processes.build) == {"maker/phone:14/1"}


@pytest.mark.parametrize(("sdk", "options"), [(19, ""), (26, ""), (27, "-g "), (35, "-g -b png ")])
def test_each_release_gets_only_options_that_it_knows(phone, sdk, options):
    home = phone({"com.example": "pauses", "com.example:remote": None}, sdk)
    result = artdump.capture("com.example", "out", bitmaps="png")
    assert result.dumps.pid.tolist() == [100]
    assert f"am dumpheap {options}100 " in (home / "calls").read_text()
    codes = ["garbage_kept"] * (sdk < 27) + ["bitmaps_ignored"] * (sdk < 35)
    assert ([each.code for each in result.notices], result.complete) == (codes, True)


@pytest.mark.parametrize(
    ("trap", "cause"),
    [
        ("release", "not debuggable"),
        ("error", "Unknown process"),
        ("dies", "ended before"),
        ("stalls", "no whole dump"),
        ("hangs", "no whole dump"),
    ],
)
def test_a_failed_dump_is_one_line_and_leaves_nothing(run, phone, trap, cause):
    home = phone({"com.example": trap})
    failed = run("capture", "com.example", "-o", "out", "--timeout", 2 if "whole" in cause else 60)
    assert (failed.status, failed.err.count("\n")) == (3, 1)
    assert cause in failed.err
    assert names_in("out") == names_in(home / "tmp") == []


def test_a_sweep_goes_on_past_failures_until_the_device_is_gone(run, phone):
    phone({"a": "release", "b": None, "c": "unplugs", "d": None})
    partial = run("capture", "--all", "-o", "out", "--format", "json")
    assert partial.status == 4
    assert [row["process"] for row in partial.json["tables"]["failures"]] == ["a", "c", "d"]
    assert "may still be on the device" in partial.err
    assert names_in("out") == ["b-101.hprof", "capture.json"]


def test_processes_that_fail_alike_are_one_loss_with_its_advice(phone):
    phone({"a": "release", "b": None, "c": "release"})
    result = artdump.capture(folder="out", all=True)
    ((code, severity, cause, advice),) = result.notices
    assert (code, severity, result.complete) == ("process_not_dumped", "loss", False)
    assert result.main_table == "dumps"
    assert cause == "a and 1 more are left out: the process is not debuggable"
    assert advice.startswith("use a debuggable app")


def test_ctrl_c_cleans_up(run, phone, monkeypatch):
    def interrupt(_path):
        raise KeyboardInterrupt

    home = phone({"com.example": None})
    monkeypatch.setattr(dumping, "read_snapshot", interrupt)
    assert run("capture", "com.example", "-o", "out").status == 130
    assert names_in("out") == names_in(home / "tmp") == []


def test_a_name_reaches_no_shell_and_no_path_and_replaces_no_dump(phone):
    name = "../$(x);y"
    home = phone({name: None})
    artdump.capture(name, "out")
    assert "earlier dumps" in artdump.capture(100, "out").warnings[0]
    assert names_in("out") == ["_.___x__y-100-2.hprof", "_.___x__y-100.hprof", "capture.json"]
    assert "$" not in (home / "calls").read_text()


def test_files_are_named_for_any_system_and_a_serial_is_one_word(run, phone):
    serial = "192.0.2.1:5555; $(x) 'y'"
    home = phone({"aux.player": None, "-a\\b<c>*é\x1b": None, "x" * 300: None}, devices={serial: "device"})
    Path("out").mkdir()
    Path("out/_AUX.player-100.hprof").touch()
    done = run("capture", "--all", "--serial", serial, "-o", "out")
    assert (done.status, "\x1b" in done.out) == (0, False)
    assert names_in("out") == [
        "_AUX.player-100.hprof",
        "_a_b_c____-101.hprof",
        "_aux.player-100-2.hprof",
        "capture.json",
        "x" * 120 + "-102.hprof",
    ]
    assert not any(
        "$" in line.removeprefix(f"-s {serial} ") for line in (home / "calls").read_text().splitlines()
    )


@pytest.mark.parametrize(
    ("devices", "arguments", "status", "words"),
    [
        ({}, ["--all"], 3, "no device"),
        ({"A1": "unauthorized"}, ["--all"], 3, "prompt"),
        ({"A1": "device", "B2": "device"}, ["--all"], 2, "A1, B2"),
        (None, ["--all", "-s", "B2"], 2, "no device B2"),
        (None, ["example"], 3, "com.example"),
        (None, ["android.hardware.health@2.0-service"], 3, "no such Java process"),
        (None, [], 2, "--all"),
        (None, ["--all", "--timeout", "0"], 2, "positive"),
    ],
)
def test_what_cannot_be_dumped_is_refused_first(run, phone, devices, arguments, status, words):
    home = phone({"com.example": None}, devices=devices)
    (home / "calls").touch()
    refused = run("capture", *arguments)
    assert (refused.status, refused.err.count("\n")) == (status, 1)
    assert words in refused.err
    assert ("dumpheap" if devices is None else "shell") not in (home / "calls").read_text()


def test_without_adb(run):
    assert "platform-tools" in run("capture", "--all").err


def test_a_baseline_with_garbage_is_pointed_out(phone):
    phone({"com.example": None})
    new = artdump.capture("com.example", "new").dumps.file[0]
    artdump.capture("com.example", "old", gc=False)
    assert "garbage" in artdump.analyze_device(new, baseline="old", workers=1).warnings[0]
