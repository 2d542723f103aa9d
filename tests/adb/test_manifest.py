import json
from pathlib import Path

import pytest

import artdump
from artdump.adb import dumping
from artdump.adb.manifest import is_manifest
from tests.adb.folders import failed_in, names_in, saved_in
from tests.support import ROOT

STORED = (ROOT / "tests/stored/version_1/capture.json").read_text("utf-8")


def test_a_failure_makes_the_device_partial_until_that_user_has_a_dump(phone):
    phone({("a", 0): None, ("a", 10): "release"})
    for _ in range(2):
        artdump.capture("a", "out")
    artdump.capture("a", "out", user=0)
    assert failed_in("out") == ["a"]
    assert "not debuggable" in saved_in("out").failures[0].error
    assert not artdump.analyze_device("out", workers=1).complete
    phone({"other": None, "b": None, ("a", 10): None})
    artdump.capture("a", "out")
    assert failed_in("out") == []
    assert artdump.analyze_device("out", workers=1).complete


def test_a_namesake_in_the_same_capture_hides_no_failure(phone):
    # Both keys stand for user 0.
    phone({"sandbox": "release", ("sandbox", 0): None})
    artdump.capture("sandbox", "out")
    assert failed_in("out") == ["sandbox"]


def test_a_process_that_is_not_running_is_recorded_but_starts_no_folder(run, phone):
    phone({"a": None})
    assert (run("capture", "b", "-o", "out").status, Path("out").exists()) == (3, False)
    artdump.capture("a", "out")
    assert (run("capture", "b", "-o", "out").status, failed_in("out")) == (3, ["b"])
    phone({("b", 10): None})
    artdump.capture("b", "out")
    assert failed_in("out") == []


def test_an_interrupted_sweep_lists_what_it_did_not_reach(run, phone, monkeypatch):
    def read_only_one(path):
        if Path("out/a-100.hprof").exists():
            raise KeyboardInterrupt
        return read(path)

    phone({"a": None, "b": None, "c": None})
    read = dumping.read_snapshot
    monkeypatch.setattr(dumping, "read_snapshot", read_only_one)
    assert run("capture", "--all", "-o", "out").status == 130
    assert (names_in("out"), failed_in("out")) == (["a-100.hprof", "capture.json"], ["b", "c"])


@pytest.mark.parametrize(
    ("sdk", "log", "collector"),
    [
        (35, ["I/com.example(  100): Using CollectorTypeCMC GC."], "cmc"),
        (35, ["I/com.example(  100): Explicit concurrent mark compact GC freed 3KB AllocSpace bytes"], "cmc"),
        (
            34,
            ["I/a(  100): Using CollectorTypeCC GC.", "I/dex2oat64( 7000): Using CollectorTypeCMC GC."],
            "cc",
        ),
        (30, ["I/com.example(  100): Background young concurrent copying GC freed 9(1KB) AllocSpace"], "cc"),
        (23, ["I/art     (  100): Explicit concurrent mark sweep GC freed 9(1KB) AllocSpace objects"], "cms"),
        (34, ["I/a(  100): Using CollectorTypeCC GC.", "I/a(  100): Using CollectorTypeCMC GC."], None),
        (19, ["D/dalvikvm(  100): GC_CONCURRENT freed 2049K, 65% free"], None),
        (35, [], None),
    ],
)
def test_only_the_log_settles_the_collector(phone, sdk, log, collector):
    properties = {"ro.dalvik.vm.enable_uffd_gc": "true", "dalvik.vm.gctype": "CMS"}
    phone({"com.example": None}, sdk, log=log, properties=properties)
    artdump.capture("com.example", "out")
    assert saved_in("out").dumps["com.example-100.hprof"].collector == collector


@pytest.mark.parametrize("facts", [{"page_size": 16384}, {}])
def test_the_page_size(phone, facts):
    phone({"com.example": None}, **facts)
    artdump.capture("com.example", "out")
    assert saved_in("out").dumps["com.example-100.hprof"].page_size == facts.get("page_size")


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_an_earlier_releases_manifest_is_added_to_however_it_was_saved(phone, encoding, newline):
    phone({"com.example": None})
    path = Path("capture.json")
    path.write_text(STORED.replace('"dumps"', '"note": "é",\n  "dumps"'), encoding, newline=newline)
    assert is_manifest(path.read_bytes()[:101])
    old = ("../$(x);y", 100, "maker/phone:14/1", True, None, None, None)
    assert saved_in(".") == ({"_.___x__y-100.hprof": old, "_.___x__y-100-2.hprof": old}, [])
    artdump.capture("com.example")
    saved = json.loads(path.read_bytes())
    assert (saved["artdump_capture"], saved["note"], len(saved["dumps"])) == (1, "é", 3)
    assert saved["dumps"][:2] == json.loads(STORED)["dumps"]


@pytest.mark.parametrize(
    "text", ["", "[]", STORED[:200], '{"dumps": {}}', '{"dumps": [7]}', '{"dumps": [], "failures": [{}]}']
)
def test_an_unreadable_manifest_is_refused_first_and_left_alone(run, phone, text):
    home = phone({"com.example": None})
    Path("capture.json").write_text(text)
    refused = run("capture", "com.example")
    assert (refused.status, refused.err.count("\n")) == (3, 1)
    assert Path("capture.json").read_text() == text
    assert "dumpheap" not in (home / "calls").read_text()
