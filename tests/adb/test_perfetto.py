import lzma
import re
from pathlib import Path

import pytest

import artdump
from tests.adb.folders import failed_in, names_in, saved_in


def test_a_profileable_app_gives_a_graph(run, phone):
    home = phone({"com.example": "profileable", "com.other": None})
    done = run("capture", "--perfetto", "com.example", "-o", "out")
    assert (done.status, done.err, names_in(home / "tmp")) == (0, "", [])
    assert "artdump analyze out/com.example-100.pftrace" in done.out
    assert len(artdump.load("out/com.example-100.pftrace").instances("android.util.Node")) == 100
    facts = saved_in("out").dumps["com.example-100.pftrace"]
    assert (facts.process, facts.pid, facts.user, facts.gc) == (None, None, 0, False)


def test_all_go_into_one_trace_by_pid_alone(run, phone):
    home = phone({'a"}$(x)': None, ("com.other", 10): None})
    done = run("capture", "--perfetto", "--all", "-o", "out")
    assert (done.status, names_in("out")) == (0, ["capture.json", "heaps.pftrace"])
    assert "Dumped 2 processes" in done.out
    assert re.search(r"101 +10 +com.other +out/heaps.pftrace", done.out), done.out
    assert "$" not in (home / "calls").read_text() + (home / "config").read_text()
    assert saved_in("out").dumps["heaps.pftrace"].user is None
    result = artdump.analyze_device("out", workers=1)
    assert (sorted(result.processes.name), result.complete) == (['a"}$(x)', "com.other"], True)


@pytest.mark.parametrize(("sdk", "duration"), [(30, 20_200), (31, 2_200)])
def test_android_11_records_for_longer_since_it_does_not_wait(phone, sdk, duration):
    home = phone({"com.example": None}, sdk)
    artdump.capture("com.example", "out", perfetto=True)
    times = re.findall(r"(?:duration|stop_timeout)_ms: (\d+)", (home / "config").read_text())
    assert times == [str(duration), "120000"]


@pytest.mark.parametrize(
    ("trap", "facts", "words"),
    [
        ("release", {}, '<profileable android:shell="true"/>'),
        ("frozen", {"properties": {"ro.debuggable": 1}}, "recorded. Bring the app to the front"),
        ("reconnects", {}, "connection broke"),
        ("dies", {}, "ended before"),
        (None, {"free_bytes": 0}, "free space"),
        (None, {"free_bytes": 99}, "cut short or damaged. Check the device's free space"),
        (None, {"tracing_is_off": True}, "traced socket. If tracing is off"),
        (None, {"sdk": 29}, "need Android 11 or later, and this device runs Android 10"),
    ],
)
def test_no_graph_is_one_line_and_no_trace(run, phone, trap, facts, words):
    home = phone({"com.example": trap}, **facts)
    failed = run("capture", "--perfetto", "com.example", "-o", "out")
    assert (failed.status, failed.err.count("\n")) == (3, 1)
    assert words in failed.err
    assert names_in(home / "tmp") == list(Path().glob("out/*.pftrace")) == []


def test_missing_and_cut_graphs_are_failures_until_they_are_recorded(phone):
    phone({"a": None, "b": "cut", "c": "release"})
    result = artdump.capture(folder="out", all=True, perfetto=True)
    assert result.dumps[["process", "whole"]].to_numpy().tolist() == [["a", True], ["b", False]]
    assert (result.failures.process.tolist(), failed_in("out")) == (["b", "c"], ["c"])
    assert [each.code for each in result.notices] == ["dump_cut", "process_not_dumped"]
    assert "raise --timeout" in result.notices[0].advice
    phone({"a": None, "b": None, "c": None})
    assert artdump.capture(["b", "c"], "out", perfetto=True).complete
    assert (list(saved_in("out").dumps), failed_in("out")) == (["heaps.pftrace", "heaps-2.pftrace"], [])


@pytest.mark.parametrize(
    ("name", "whole"),
    [
        ("cc-three-processes", {37: True, 56: True}),
        ("cc-buffer-full", {36: False}),
        ("cc-ring-overwritten", {36: False}),
    ],
)
def test_traces_that_art_recorded(phone, corpus, name, whole):
    home = phone({}, other_processes=[("u0_a1", pid, 50, f"S app{pid}") for pid in whole])
    recorded = corpus / f"running-art/perfetto/{name}.pftrace.xz"
    (home / "recorded.pftrace").write_bytes(lzma.decompress(recorded.read_bytes()))
    dumps = artdump.capture(folder="out", all=True, perfetto=True).dumps
    assert dict(zip(dumps.pid, dumps.whole, strict=True)) == whole
