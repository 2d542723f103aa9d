"""A session computes nothing twice, lets go of its file, and never answers for another one."""

import gc
import lzma
import os
import shutil
import subprocess
import sys
import weakref
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

import artdump
from artdump.analyses.listing import ANALYSES
from artdump_parsers.compute.kernels.decorators import Kernel
from tests.support import SAMPLE
from tests.support.framework import App

ACTIVITY = "0x12c847b0"
WITHOUT_ARGUMENTS = [
    name for name, each in ANALYSES.items() if not any(one.is_required for one in each.parameters.values())
]
# Each goes over the whole heap: a search, the dominators, and a fold of paths.
WHOLE_HEAP_KERNELS = {"_spread", "_dominate", "fold", "mark_from"}


@pytest.fixture
def kernel_calls(monkeypatch):
    calls, call = Counter(), Kernel.__call__

    def note(kernel, *arguments):
        calls[kernel.__name__] += kernel.__name__ in WHOLE_HEAP_KERNELS
        return call(kernel, *arguments)

    monkeypatch.setattr(Kernel, "__call__", note)
    return calls


def test_alternating_requests_compute_nothing_twice(kernel_calls):
    heap = artdump.load(SAMPLE)

    def one_round():
        return heap.path(ACTIVITY), heap.show(ACTIVITY), heap.analyze(), heap.duplicates(), heap.run("owners")

    first = one_round()
    assert set(+kernel_calls) == WHOLE_HEAP_KERNELS
    kernel_calls.clear()
    assert one_round() == first
    assert not +kernel_calls


def test_many_requests_at_once_give_what_each_gives_alone(kernel_calls):
    names = [*(name for name in WITHOUT_ARGUMENTS if name != "replay"), "path", "show"]
    arguments = {"path": {"what": ACTIVITY}, "show": {"id": ACTIVITY}}
    alone = [artdump.load(SAMPLE).run(name, **arguments.get(name, {})) for name in names]
    heap = artdump.load(SAMPLE)
    kernel_calls.clear()
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda name: heap.run(name, **arguments.get(name, {})), names * 3))
    # One tree has the local variables. Without them, `owners` makes one and frees it; `show` keeps one.
    assert kernel_calls["_dominate"] == 3
    assert together == alone * 3


@pytest.mark.parametrize("method", ["analyze", "leaks", "duplicates", "report", "check", "references"])
def test_a_heap_is_freed_without_waiting_for_the_collector(method):
    heap = artdump.load(SAMPLE)
    model = weakref.ref(heap._session.heap)
    gc.disable()
    try:
        getattr(heap, method)()
        del heap
        assert model() is None
    finally:
        gc.enable()


def twin(is_leaking, padding=0):
    """Both are of one length, and differ in one byte."""
    app = App()
    app.hold(app.activity(is_leaking))
    app.hold(app.dump.array("byte", 50_000 + padding))
    return app.dump.to_bytes()


def keeping_its_times(path):
    before = path.stat()
    path.write_bytes(twin(False))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


OVERWRITES = {
    "twin": lambda path: path.write_bytes(twin(False)),
    "longer": lambda path: path.write_bytes(twin(False, 9000)),
    "empty": lambda path: path.write_bytes(b""),
    "backdated": keeping_its_times,
    "renamed first": lambda path: path.rename(path.with_name("other")).write_bytes(b""),
}
not_on_windows = pytest.mark.skipif(sys.platform == "win32", reason="a mapped file cannot be replaced there")


@pytest.fixture
def leaking(tmp_path):
    (tmp_path / "app.hprof").write_bytes(twin(True))
    return tmp_path / "app.hprof"


@not_on_windows
@pytest.mark.parametrize("overwrite", OVERWRITES.values(), ids=OVERWRITES)
def test_a_heap_answers_for_the_file_that_it_loaded(leaking, overwrite):
    heap = artdump.load(leaking)
    overwrite(leaking)
    assert heap.check().checks.status.tolist() == ["failed"]


def test_a_file_may_be_emptied_in_the_middle_of_a_method(leaking):
    script = """if True:
        import os, sys, artdump
        from artdump.android import heap as android
        heap, graph_of = artdump.load(sys.argv[1]), android.graph_of
        android.graph_of = lambda *given: os.truncate(sys.argv[1], 0) or graph_of(*given)
        print(*heap.check().checks.status, os.path.getsize(sys.argv[1]))
    """
    done = subprocess.run(
        [sys.executable, "-c", script, leaking], capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stdout) == (0, "failed 0\n")


def test_a_file_that_changes_while_it_is_copied_is_refused(leaking, monkeypatch):
    copy = shutil.copyfileobj
    monkeypatch.setattr(
        shutil, "copyfileobj", lambda *given: leaking.write_bytes(twin(False)) and copy(*given)
    )
    with pytest.raises(artdump.InputError, match="it changed while"):
        artdump.load(leaking)


@pytest.fixture
def in_place(monkeypatch):
    """As for a file that is too large to copy."""
    monkeypatch.setattr("artdump_parsers.io.scratch._LARGEST_COPY", 0)


@not_on_windows
@pytest.mark.usefixtures("in_place")
@pytest.mark.parametrize("overwrite", OVERWRITES.values(), ids=OVERWRITES)
def test_nothing_answers_for_a_file_that_was_overwritten_in_place(leaking, tmp_path, overwrite):
    heap, whole = artdump.load(leaking), artdump.load(SAMPLE)
    graph, tables = heap.run("graph"), artdump.Tables(heap)
    overwrite(leaking)
    (tmp_path / "growth.toml").write_text("version = 2\n[total]\ngrowth_bytes = 1")
    requests = [
        *(lambda name=name: heap.run(name) for name in WITHOUT_ARGUMENTS),
        heap.check,
        heap.report,
        lambda: heap.check(tmp_path / "budget.toml", update=True),
        lambda: whole.check(tmp_path / "growth.toml", baseline=heap),
        lambda: heap.picture(1),
        lambda: artdump.diff([heap, whole]),
        lambda: graph.references,
        lambda: tables.sql("FROM leaks"),
        lambda: tables.export(tmp_path / "tables"),
    ]
    for request in requests:
        with pytest.raises(artdump.InputError, match=r"app\.hprof: it changed while"):
            request()
    assert {each.name for each in tmp_path.iterdir()} <= {"app.hprof", "other", "growth.toml"}


HARMLESS = {
    "removed": lambda path: path.unlink(),
    "renamed": lambda path: path.rename(path.with_name("other")),
    "made private": lambda path: path.chmod(0o400),
    "replaced": lambda path: shutil.copy(SAMPLE, path.with_name("new")).replace(path),
}


@not_on_windows
@pytest.mark.usefixtures("in_place")
@pytest.mark.parametrize("change", HARMLESS.values(), ids=HARMLESS)
def test_a_file_that_only_lost_its_name_still_answers(leaking, change):
    heap = artdump.load(leaking)
    change(leaking)
    assert heap.check().checks.status.tolist() == ["failed"]


@pytest.mark.usefixtures("in_place")
def test_a_compressed_file_may_be_overwritten_once_it_is_unpacked(leaking):
    leaking.write_bytes(lzma.compress(twin(True)))
    heap = artdump.load(leaking)
    leaking.write_bytes(twin(False))
    assert heap.check().checks.status.tolist() == ["failed"]


@not_on_windows
@pytest.mark.usefixtures("in_place")
def test_each_file_of_a_boot_set_is_watched(corpus, tmp_path):
    heap = artdump.load(
        shutil.copytree(
            corpus / "art-images/a14-redfin-arm64", tmp_path / "set", copy_function=shutil.copyfile
        )
    )
    (tmp_path / "set/boot-core-libart.art").write_bytes(b"")
    with pytest.raises(artdump.InputError, match=r"boot-core-libart\.art: it changed"):
        heap.objects()
