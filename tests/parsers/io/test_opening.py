"""Compressed files, and files that cannot be read whole."""

import bz2
import gzip
import io
import lzma
import os
import random
import tempfile
import zipfile

import pytest

import artdump
from artdump_parsers.io.decompression import zstd_module
from tests.support.random_heaps import random_heap

DATA = random_heap(1, objects=40, classes=4).to_bytes()


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def in_two_parts(compress):
    return lambda data: compress(data[:999]) + compress(data[999:])


PACKERS = {
    "gzip": gzip.compress,
    "xz": lzma.compress,
    "bzip2": bz2.compress,
    "zstd": zstd_module().compress,
    "gzip members": in_two_parts(gzip.compress),
    "zstd frames": in_two_parts(zstd_module().compress),
    "zip": lambda data: zipped({"notes.txt": "hi", "__MACOSX/._dump": b"\0\5\x16\7", "dump": data}),
    "gzip in zip": lambda data: zipped({"dump.gz": gzip.compress(data)}),
}


@pytest.mark.parametrize("packer", PACKERS)
def test_packed_files_are_known_by_content(load, packer):
    heap = load(PACKERS[packer](DATA))
    assert heap.complete
    assert heap.classes().equals(load(DATA).classes())


@pytest.mark.parametrize("packer", PACKERS)
def test_a_cut_or_damaged_archive_is_never_a_complete_result(run, tmp_path, packer):
    packed = PACKERS[packer](DATA)
    middle = len(packed) // 2
    for content in (
        packed[:12],
        packed[:middle],
        packed[:-5],
        packed[:middle] + bytes(40) + packed[middle + 40 :],
    ):
        (tmp_path / "dump").write_bytes(content)
        result = run("analyze", tmp_path / "dump")
        assert result.status in (3, 4)
        assert str(tmp_path / "dump") in result.err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (gzip.compress(b""), "empty"),
        (b"Error: Unknown process\n", "an error message"),
        (b"\x7fELF\2\1\1", "native program"),
        (bytes(range(256)), "not a Java heap dump"),
        (DATA[:10], "cut off inside its header"),
        (DATA[:25], "cut off inside its header"),
        (DATA[:31], "no heap data"),
        (DATA[:500], "cut off at byte 500"),
        (DATA.replace(b"1.0.3", b"7.0.1", 1), "version"),
        (DATA[:22] + b"\7" + DATA[23:], "ids 7 bytes"),
        (zipped({"notes.txt": "hi"}), "holds no heap dump"),
        (zipped({"a.hprof": DATA, "b.hprof": DATA}), "2 heap dumps (a.hprof, b.hprof)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_gets_one_line(run, tmp_path, content, cause):
    path = tmp_path / "app.hprof"
    path.write_bytes(content)
    result = run("analyze", path)
    assert (result.status, result.out) == (3, "")
    (line,) = result.err.splitlines()
    assert line.startswith(f"artdump: error: {path}: ")
    assert cause in line


def test_a_missing_file_gets_one_line(run, tmp_path):
    result = run("classes", tmp_path / "absent.hprof")
    assert result.status == 3
    assert result.err.endswith("absent.hprof: no such file or directory. Check the path.\n")


def test_a_cut_anywhere_is_an_error_or_a_partial_result_with_one_warning(run, tmp_path):
    statuses = set()
    for length in [*range(0, len(DATA), 211), *range(len(DATA) - 12, len(DATA))]:
        (tmp_path / "cut").write_bytes(DATA[:length])
        result = run("analyze", tmp_path / "cut", "--format", "json")
        assert len(result.err.splitlines()) == 1, result.err
        assert result.status == 3 or result.json["complete"] is False
        statuses.add(result.status)
    assert statuses == {3, 4}


@pytest.mark.parametrize("android", ["dalvik", "7.1", "16", "jvm"])
def test_damaged_bytes_give_a_result_or_our_own_error(load, android):
    data, rng = random_heap(2, android, objects=40, classes=4).to_bytes(), random.Random(0)
    results = 0
    for _ in range(100):
        damaged = bytearray(data)
        for _ in range(rng.choice([1, 5, 40])):
            damaged[rng.randrange(len(data))] = rng.choice(
                [0, 1, 2, 0x20, 0x21, 0x22, 0xFF, rng.randrange(256)]
            )
        try:
            result = load(bytes(damaged)).analyze(collection="everything")
        except artdump.InputError:
            continue
        assert result.flags.objects.sum() == result.summary.objects[0]
        results += 1
    assert results > 20


def test_unpacking_leaves_nothing_behind(load, tmp_path_factory, monkeypatch):
    scratch = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    assert load(gzip.compress(DATA)).complete
    assert os.name == "nt" or list(scratch.iterdir()) == []
