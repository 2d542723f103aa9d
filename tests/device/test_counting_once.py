"""Each process counts once, and none is missed in silence."""

import gzip
import json
import shutil

import pytest

from tests.support.built_device import process, survey, write


def codes(result):
    return [each.code for each in result.notices]


def test_a_copy_adds_nothing(tmp_path):
    alone = survey(write(tmp_path, a=process("a", nodes=2), b=process(nodes=1)))
    for name in "ab":
        (tmp_path / f"{name}.hprof.gz").write_bytes(gzip.compress((tmp_path / f"{name}.hprof").read_bytes()))
    result = survey(tmp_path)
    assert (result.summary.equals(alone.summary), codes(result)) == (True, ["duplicate_dumps"])


def test_the_newest_dump_of_a_process_counts(corpus):
    folder = corpus / "running-art/a14-cmc"
    result = survey(*(folder / f"{name}.hprof.xz" for name in ("child1-aftergc", "child1", "child2")))
    assert (sorted(result.processes.name), codes(result)) == (
        ["child1-aftergc", "child2"],
        ["duplicate_dumps"],
    )


def test_a_trace_agrees_with_its_dumps_and_adds_nothing_to_them(corpus):
    dumps, trace = (
        corpus / "running-art/perfetto" / each
        for each in ("cc-dumps.tar.xz", "cc-three-processes.pftrace.xz")
    )
    of_dumps, of_trace = survey(dumps), survey(trace)
    assert of_trace.summary.bytes[0] == pytest.approx(of_dumps.summary.bytes[0], rel=0.05)
    # By ART's own walk.
    assert of_trace.groups.set_index("space").objects["image"] == 23_145
    assert survey(dumps, trace).summary.equals(of_dumps.summary)


def test_a_baseline_inside_the_folder_is_only_the_baseline(tmp_path):
    write(tmp_path, app=process("app", nodes=1))
    old = write(tmp_path / "old", app=process("app", nodes=4), gone=process("gone"))
    deltas = survey(tmp_path, baseline=old).process_changes.set_index("name").bytes_delta
    assert (deltas["app"], deltas["gone"] < 0) == (-3 * 16, True)


def test_a_failed_capture_makes_the_device_partial(tmp_path):
    write(tmp_path, app=process("app"))
    failure = {"process": "com.example.big", "pid": 7, "user": 0, "error": "it ended. Start it again."}
    (tmp_path / "capture.json").write_text(
        json.dumps({"artdump_capture": 1, "dumps": [], "failures": [failure]})
    )
    result = survey(tmp_path)
    assert (result.complete, "com.example.big" in result.failures.file[0]) == (False, True)
    assert survey(tmp_path / "app.hprof").complete


def test_a_captured_dump_that_is_missing_makes_the_device_partial(tmp_path):
    write(tmp_path, a=process("a"))
    dumps = [
        {"file": f"{name}.hprof", "process": name, "pid": 1, "gc": True, "device": {"build": "x"}}
        for name in "ab"
    ]
    failure = {"process": "a", "pid": 1, "error": "a later capture failed."}
    (tmp_path / "capture.json").write_text(
        json.dumps({"artdump_capture": 1, "dumps": dumps, "failures": [failure]})
    )
    assert survey(tmp_path).failures.file.tolist() == [str(tmp_path / "b.hprof")]


def test_mixed_releases_are_several_devices(tmp_path):
    write(tmp_path, a=process("a", android="9", pointer_size=4), b=process("b", android="16"))
    assert codes(survey(tmp_path)) == ["several_builds"]


def test_stray_files_are_skipped(run, tmp_path):
    write(tmp_path, app=process("app"))
    assert run("report", tmp_path / "app.hprof", "-o", tmp_path / "app.hprof.html").status == 0
    (tmp_path / "app.hprof.sha256").write_text("0123  app.hprof\n")
    shutil.copy(tmp_path / "app.hprof", tmp_path / "next.hprof.part")
    result = survey(tmp_path)
    assert (result.complete, len(result.processes), codes(result)) == (True, 1, ["files_skipped"])
