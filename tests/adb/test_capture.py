import shutil
import time
from pathlib import Path

import pytest

import artdump
from artdump.adb import dumping
from tests.adb.folders import failed_in, names_in, saved_in
from tests.support.built_device import process, size_of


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
    ("trap", "sdk", "cause", "advice"),
    [
        ("release", 34, "not debuggable", "--perfetto"),
        ("release", 23, "not debuggable", "--perfetto"),
        ("error", 34, "Unknown process", "still running"),
        ("dies", 34, "ended before", "logcat"),
        ("zombie", 34, "ended before", "logcat"),
        ("dies", 28, "ended before", "logcat"),
        ("disk_full", 34, "empty file", "free space"),
        ("reconnects", 34, "connection broke", "try again"),
        ("cut", 28, "no whole dump", "main thread"),
        ("blocked", 28, "no whole dump", "main thread"),
        ("blocked", 34, "no whole dump", "main thread"),
    ],
)
def test_a_failed_dump_is_one_line_and_leaves_only_its_record(run, phone, trap, sdk, cause, advice):
    home, began = phone({"com.example": trap}, sdk), time.monotonic()
    failed = run("capture", "com.example", "-o", "out", "--timeout", 2 if "whole" in cause else 90)
    assert time.monotonic() - began < 60
    assert (failed.status, failed.err.count("\n")) == (3, 1)
    assert cause in failed.err
    assert advice in failed.err
    assert (names_in("out"), names_in(home / "tmp")) == (["capture.json"], [])
    assert failed_in("out") == ["com.example"]


def test_a_cut_dump_is_final_and_kept_once_am_has_waited(run, phone):
    home = phone({"com.example": "cut"})
    partial = run("capture", "com.example", "-o", "out")
    assert partial.status == 4
    assert "1 dump is cut short." in partial.out
    assert all(words in partial.err for words in ("only part of com.example", "free space", "logcat"))
    assert Path("out/com.example-100.hprof").read_bytes() == (home / "100.hprof").read_bytes()[:-40]
    calls = (home / "calls").read_text()
    assert (calls.count(" pull "), calls.count(" stat "), names_in(home / "tmp")) == (1, 1, [])
    assert not artdump.analyze_device("out", workers=1).complete


@pytest.mark.parametrize("sdk", [23, 34])
def test_a_wrapped_app_is_dumped_and_its_shells_and_children_are_not(phone, sdk):
    others = [
        ("u0_a100", 2000, 1100, "S logcat"),
        ("u0_a101", 2001, 101, "S com.plain"),
        ("u0_a101", 2002, 101, "S sh"),
        ("u0_a101", 2003, 2002, "S lib.helper"),
        ("u0_a9", 2004, 50, "S sh"),
    ]
    phone({"com.wrapped": "wrapped", "com.plain": None}, sdk, other_processes=others)
    result = artdump.capture(folder="out", all=True)
    assert (result.dumps.pid.tolist(), result.complete) == ([101, 100], True)


@pytest.mark.parametrize(
    ("call", "sdk", "options"),
    [
        *(
            (call, 34, [])
            for call in ("shell getprop", "shell getconf", "shell ps", "shell am", "shell stat")
        ),
        *((call, 23, []) for call in ("shell getprop", "shell ps", "shell am", "shell stat")),
        ("pull", 34, []),
        ("pull", 28, []),
        ("pull", 34, ["--perfetto"]),
        ("shell perfetto", 34, ["--perfetto"]),
    ],
)
def test_a_lost_connection_is_one_whichever_call_meets_it(run, phone, call, sdk, options):
    phone({"com.example": None}, sdk, unplugged_during=call)
    failed = run("capture", "com.example", "-o", "out", *options)
    assert (failed.status, failed.err.count("\n")) == (3, 1)
    assert "no longer connected" in failed.err


def test_a_user_picks_a_profile(run, phone):
    phone({("com.example", 0): None, ("com.example", 10): None, ("com.other", 0): None})
    both = artdump.capture("com.example", "both").dumps
    assert both[["pid", "user"]].to_numpy().tolist() == [[100, 0], [101, 10]]
    assert run("capture", "--all", "--user", 10, "-o", "work").status == 0
    assert {file: facts.user for file, facts in saved_in("work").dumps.items()} == {
        "com.example-101.hprof": 10
    }
    assert artdump.capture("com.example", "own", user=0).dumps.pid.tolist() == [100]


@pytest.mark.parametrize("perfetto", [False, True])
def test_only_the_owner_can_read_a_dump_even_on_its_way(phone, perfetto):
    home = phone({"com.example": None})
    file = artdump.capture("com.example", "out", perfetto=perfetto).dumps.file[0]
    assert Path(file).stat().st_mode & 0o777 == 0o600
    assert (home / "pulled_into_mode").read_text() == "700"


def test_a_sweep_goes_on_past_failures_until_the_device_is_gone(run, phone):
    phone({"a": "release", "b": None, "c": "unplugs", "d": None})
    partial = run("capture", "--all", "-o", "out", "--format", "json")
    assert partial.status == 4
    assert [row["process"] for row in partial.json["tables"]["failures"]] == ["a", "c", "d"]
    assert "may still be on the device" in partial.err
    assert names_in("out") == ["b-101.hprof", "capture.json"]
    assert failed_in("out") == ["a", "c", "d"]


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
    assert artdump.capture(100, "out").warnings == []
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
        (None, ["--all", "--user", "10"], 3, "of user 10"),
        (None, ["com.example", "--user", "10"], 3, "--user 0"),
        (None, ["--all", "--user", "-1"], 2, "pm list users"),
        (None, ["--all", "--perfetto", "--bitmaps", "png"], 2, "no pictures"),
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
