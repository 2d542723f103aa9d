"""A file that changes while a worker reads it. The work itself changes it, so the moment is certain."""

import os
import re
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

import artdump
from artdump.batch import finding, workers
from artdump.batch.failures import Failure
from artdump.batch.many import map_dumps
from artdump.device import reduction
from artdump_parsers.io.scratch import Scratch
from artdump_parsers.io.streams import read_bytes
from dumpbuilder.perfetto.writer import to_trace
from tests.parsers.image.test_image_sets import Images
from tests.support.built_device import process

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Windows lets no mapped file be rewritten")

FIRST, TWIN, LONGER = (
    process(name, nodes=nodes).to_bytes() for name, nodes in [("a", 9), ("b", 9), ("c", 99)]
)
CHANGED = "it changed while it was being read"


@pytest.fixture(autouse=True)
def two_dumps(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.hprof", "z.hprof"):
        Path(name).write_bytes(FIRST)
        # The clock may not tick before the next write.
        os.utime(name, (1e9, 1e9))


@pytest.fixture
def threads(monkeypatch):
    monkeypatch.setattr(workers, "IsolatedProcesses", ThreadPoolExecutor)


def after_reading(monkeypatch, change):
    """`change` is called once, when the first dump has been parsed."""
    model, changes = reduction.HeapModel, [change]

    def changing(snapshot):
        while changes:
            changes.pop()()
        return model(snapshot)

    monkeypatch.setattr(reduction, "HeapModel", changing)


def outcomes(function, *paths):
    with map_dumps(function, [paths], workers=1) as batches:
        return [
            (each.file, each.notice.code) if isinstance(each, Failure) else each.value
            for each in next(batches)
        ]


def lose_pages(path):
    """Raises SIGBUS."""
    data = read_bytes(path, Scratch(str(path)))
    os.truncate(path, 0)
    return data.sum()


def label_after(trouble, dump):
    if dump.job.label == "a.hprof":
        trouble(dump.job.label)
    return dump.job.label


def overwrite_and_hang(path):
    Path(path).write_bytes(TWIN)
    threading.Event().wait()


def unpack_as_it_shrinks(path, *_):
    return lose_pages(path)


@pytest.mark.usefixtures("threads")
@pytest.mark.parametrize("content", [TWIN, LONGER, FIRST + b"more"], ids=["twin", "longer", "appended"])
def test_an_overwritten_dump_is_a_failure(run, monkeypatch, content):
    after_reading(monkeypatch, partial(Path("a.hprof").write_bytes, content))
    done = run("device", ".", "--workers", 1, "--format", "json")
    (failure,) = done.json["tables"]["failures"]
    assert (done.status, failure["file"], failure["error"].startswith(CHANGED)) == (4, "a.hprof", True)
    assert [row["file"] for row in done.json["tables"]["processes"]] == ["z.hprof"]


@pytest.mark.usefixtures("threads")
def test_with_no_other_dump_it_is_an_error(run, monkeypatch):
    after_reading(monkeypatch, partial(Path("a.hprof").write_bytes, TWIN))
    done = run("device", "a.hprof")
    assert (done.status, f"a.hprof: {CHANGED}" in done.err) == (3, True)


@pytest.mark.usefixtures("threads")
def test_a_dump_that_is_overwritten_before_its_turn_is_not_taken_for_the_first():
    def overwrite_the_next(_path):
        Path("z.hprof").write_bytes(LONGER)

    assert outcomes(partial(label_after, overwrite_the_next), ".") == [
        "a.hprof",
        ("z.hprof", "input_changed"),
    ]


@pytest.mark.usefixtures("threads")
def test_a_cut_dump_may_grow(monkeypatch):
    Path("a.hprof").write_bytes(FIRST[:-40])
    after_reading(monkeypatch, partial(Path("a.hprof").write_bytes, FIRST))
    result = artdump.analyze_device("a.hprof", workers=1)
    assert (result.failures.empty, result.complete) == (True, False)
    assert "still_growing" in [each.code for each in result.notices]


@pytest.mark.usefixtures("threads")
def test_a_boot_file_that_changes_is_named_and_not_taken_as_absent(corpus, tmp_path, monkeypatch):
    folder = Images(corpus, tmp_path).copy("a9/boot*.art")
    victim = folder / "boot-core-libart.art"
    after_reading(monkeypatch, partial(victim.write_bytes, victim.read_bytes()[:-1] + b"?"))
    with pytest.raises(artdump.InputError, match=re.escape(f"{folder}: {victim}: {CHANGED}")):
        artdump.analyze_device(folder, workers=1)


@pytest.mark.parametrize("trouble", [lose_pages, overwrite_and_hang])
def test_a_worker_that_dies_or_hangs_of_it_holds_up_no_other_dump(capfd, trouble):
    assert outcomes(partial(label_after, trouble), ".") == [("a.hprof", "input_changed"), "z.hprof"]
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("unpack", ["unpack_archive", "unpack_trace"])
def test_what_shrinks_as_it_is_unpacked_does_not_kill_the_caller(monkeypatch, unpack):
    if unpack == "unpack_archive":
        with zipfile.ZipFile("packed", "w") as archive:
            archive.writestr("a.hprof", FIRST)
    else:
        Path("packed").write_bytes(to_trace(process()))
    monkeypatch.setattr(finding, unpack, unpack_as_it_shrinks)
    assert outcomes(partial(label_after, None), "packed", "z.hprof") == [
        ("packed", "input_changed"),
        "z.hprof",
    ]
