"""Dumps that a shrinker, a stripper or hprof-conv has changed, against the dump that they came from."""

import lzma
import shutil
import subprocess
from functools import cache, partial

import numpy as np
import pytest

from artdump_parsers.hprof import koom, tailor
from dumpbuilder import hprof_conv
from dumpbuilder.hprof import shrink
from tests.parsers.hprof.test_real_dumps import find
from tests.support.framework import App

BITMAP = "android.graphics.Bitmap"
KEEPING_OBJECTS = {
    "Tailor": shrink.tailor,
    "Tailor unpacked": partial(shrink.tailor, packed=False),
    "Tailor decoded": shrink.tailor_decoded,
    "Shark": shrink.shark,
    "Shark of old": partial(shrink.shark, old=True),
}
REMOVING_OBJECTS = {
    "KOOM": shrink.koom,
    "KOOM refilled": partial(shrink.koom, refilled=True),
    "KOOM refilled and converted": lambda dump: hprof_conv(shrink.koom(dump, refilled=True)),
    "Matrix": shrink.matrix_result,
    "Matrix converted": lambda dump: hprof_conv(shrink.matrix(dump)),
    "hprof-conv -z": partial(hprof_conv, app_only=True),
}
TOOLS = KEEPING_OBJECTS | REMOVING_OBJECTS


@cache
def built(android):
    """An app with a leak, a repeated string, distinct arrays, and two equal bitmaps beside a third."""
    app = App(android)
    dump = app.dump
    app.hold(app.activity(True))
    app.hold(app.library.array_list([*(f"name {n}" for n in range(8)), "twice", "twice", "héllo"]))
    app.hold(app.library.array_list([dump.array(kind, [n] * 40) for kind in ("int", "byte") for n in (1, 2)]))
    for shade in (1, 1, 2):
        app.hold(app.new(BITMAP, mWidth=2, mHeight=2, mBuffer=dump.array("byte", [shade] * 16)))
    dump.root(dump.string("shared", space="zygote"))
    return dump.to_bytes()


def sizes(heap):
    return heap.objects().set_index("id").shallow_bytes.sort_index()


@pytest.mark.parametrize("android", ["7.1", "14"])
@pytest.mark.parametrize("tool", TOOLS)
def test_the_tool_is_named_and_nothing_looks_clean(load, tool, android):
    original, heap = load(built(android)), load(TOOLS[tool](built(android)))
    assert tool.split()[0] in heap.warnings[0]
    assert heap.leaks().notices[0].code == (
        "objects_removed" if tool == "hprof-conv -z" else "contents_removed"
    )
    assert heap.complete == (tool in KEEPING_OBJECTS)
    assert heap.leaks().leaks.id.tolist() == original.leaks().leaks.id.tolist() != []
    assert heap.leaks().complete == heap.complete
    assert not heap.complete or heap.objects().equals(original.objects())

    duplicates = heap.duplicates()
    assert not duplicates.complete
    assert set(duplicates.duplicates.id) <= set(original.duplicates().duplicates.id)
    assert duplicates.duplicates.empty == (tool.split()[0] in ("KOOM", "Tailor", "Shark"))
    pictures = {"Matrix": 2, "hprof-conv": 3}.get(tool.split()[0], 0)
    assert heap.bitmaps().bitmaps.pixels.notna().tolist().count(True) == pictures


@pytest.mark.parametrize("tool", ["KOOM", "Matrix", "hprof-conv -z"])
def test_a_check_does_not_pass_without_the_objects(run, tmp_path, tool):
    app = App()
    # Only an object of the zygote holds the leak.
    holder = app.dump.array("java.lang.Object", [app.activity(True)], space="zygote")
    app.dump.root(holder)
    (tmp_path / "dump").write_bytes(TOOLS[tool](app.dump.to_bytes()))
    assert run("check", tmp_path / "dump").status == (1 if tool == "Matrix" else 4)


@pytest.mark.parametrize("android", ["dalvik", "14"])
@pytest.mark.parametrize("tool", ["Tailor", "Shark"])
@pytest.mark.parametrize(("state", "can_tell"), [("DESTROYED", False), ("RESUMED", True)])
def test_a_removed_state_is_told_only_by_its_length(load, android, tool, state, can_tell):
    app = App(android)
    app.hold(app.library.array_list(list("abcde")))
    registry = app.new("androidx.lifecycle.LifecycleRegistry", state=app.constant(state))
    fragment = "androidx.fragment.app.Fragment"
    app.hold(app.new(fragment, mLifecycleRegistry=registry, mFragmentManager=None, mCalled=True))
    assert load(TOOLS[tool](app.dump.to_bytes())).leaks().complete == can_tell


def test_sharks_stripper_on_a_jvms_dump(load):
    assert "Shark" in load(shrink.shark(built("jvm"))).warnings[0]


def test_chunks_change_nothing(load, monkeypatch):
    for module, tool in ((koom, shrink.koom), (tailor, shrink.tailor)):
        whole = load(tool(built("14"))).objects()
        monkeypatch.setattr(module, "_CHUNK", 61)
        assert load(tool(built("14"))).objects().equals(whole)


@pytest.mark.parametrize("tool", ["KOOM", "Tailor", "Tailor unpacked"])
def test_a_shrunk_dump_that_is_cut(load, tool):
    data = TOOLS[tool](built("14"))
    snapshot = load(data)._session.heap.snapshot
    whole = np.append(snapshot.objects.ids, snapshot.invented.ids)
    for missing in (1, 10, 33, 700):
        heap = load(data[:-missing])
        assert "cut off at byte" in heap.warnings[0]
        assert not heap.complete
        assert np.isin(heap._session.heap.objects.ids, whole).all()
        assert len(heap._session.heap.objects) > 0.3 * len(snapshot.objects)


def test_a_fault_in_kooms_dump_costs_one_segment(load):
    data = bytearray(shrink.koom(built("14")))
    whole = load(bytes(data))._session.heap.objects.ids
    offset = data.index(b"\x1c\0\0\0\0\0\0", len(data) * 2 // 3) + 9
    data[offset] = 0x77
    heap = load(bytes(data))
    assert f"unknown tag 0x77 at byte {offset:,}" in heap.warnings[0]
    assert heap.warnings[1].startswith("KOOM")
    assert 0 < len(np.setdiff1d(whole, heap._session.heap.objects.ids)) <= 128


def real(corpus, name):
    return lzma.decompress(find(corpus, name).read_bytes())


def test_shrunk_copies_of_a_real_dump(load, corpus):
    """Dalvik's, since only it has a zygote."""
    data = real(corpus, "dialer")
    original = load(data)
    objects = original.objects().set_index("id").sort_index()
    for tool in ("Tailor", "Shark"):
        heap = load(TOOLS[tool](data))
        assert (heap.complete, tool in heap.warnings[0]) == (True, True)
        assert heap.objects().equals(original.objects())
    is_class = objects["class"] == "java.lang.Class"
    is_primitive = objects["class"].str.fullmatch(r"[a-z]+\[\]")
    for tool, is_kept in (("KOOM", objects.space == "app"), ("Matrix", ~is_primitive)):
        heap = load(TOOLS[tool](data))
        assert (heap.complete, heap.warnings[0].startswith(tool)) == (False, True)
        kept = objects.shallow_bytes[is_kept & ~is_class]
        assert sizes(heap)[kept.index].equals(kept)


@pytest.fixture
def converted(tmp_path):
    program = shutil.which("hprof-conv") or shutil.which("/usr/lib/android-sdk/platform-tools/hprof-conv")
    if not program:
        pytest.skip("install hprof-conv, from Debian or the Android SDK's platform tools")

    def converted(data, *options):
        (tmp_path / "in").write_bytes(data)
        subprocess.run([program, *options, tmp_path / "in", tmp_path / "out"], check=True)
        return (tmp_path / "out").read_bytes()

    return converted


@pytest.mark.parametrize("android", ["dalvik", "14"])
def test_the_imitation_of_hprof_conv_is_exact(converted, android):
    assert converted(built(android)) == hprof_conv(built(android))
    assert converted(built(android), "-z") == hprof_conv(built(android), app_only=True)


@pytest.mark.parametrize(
    "name", ["art16", "art16-base", "dialer", "leak_service_binder", "leak_service_binder_ignored"]
)
def test_the_real_hprof_conv_on_real_dumps(load, converted, corpus, name):
    data = real(corpus, name)
    original, plain, app_only = load(data), load(converted(data)), load(converted(data, "-z"))
    assert (plain.complete, "hprof-conv removed the spaces" in plain.warnings[0]) == (True, True)
    assert plain.flags().equals(original.flags())

    before = original._session.heap
    is_kept = before.objects.spaces == 0
    is_kept[before.classes.objects[before.classes.is_present]] = True
    assert np.array_equal(app_only._session.heap.objects.ids, before.objects.ids[is_kept])
    assert app_only.complete == is_kept.all()
    assert app_only.warnings[0].startswith("`hprof-conv -z` removed") != is_kept.all()
