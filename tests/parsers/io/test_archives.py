"""Archives: cut, damaged, nested, or with several dumps."""

import bz2
import gzip
import io
import itertools
import lzma
import random
import tarfile
import zipfile
import zlib

import pytest

import artdump
from artdump_parsers.formats import is_dump
from artdump_parsers.io.decompression import zstd_module
from artdump_parsers.io.opening import open_source
from artdump_parsers.io.signatures import HPROF_MAGIC
from tests.device.test_device_sharing import survey
from tests.support.built_device import process

# Half compressible, so that a cut in the middle of any archive is in the middle of this.
CONTENT = HPROF_MAGIC + b"1.0.3\0" + random.Random(0).randbytes(200_000).hex().encode()
APPLE_DOUBLE = b"\0\5\x16\7\0\2\0\0Mac OS X"


class Unseekable(io.BytesIO):
    """Makes zipfile put sizes after the data, as Java, Finder and CI servers do."""

    def seek(self, *_):
        raise OSError


def zipped(members, method=zipfile.ZIP_DEFLATED, file=io.BytesIO, zip64=False):
    packed = file()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in members.items():
            with archive.open(name, "w", force_zip64=zip64) as member:
                member.write(content)
    return packed.getvalue()


def tarred(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


FILES = {"notes.txt": b"hi", "run/._app.hprof": APPLE_DOUBLE, "run/app.hprof": CONTENT}
STREAMS = {
    "gzip": lambda data: gzip.compress(data, 1),
    "xz": lambda data: lzma.compress(data, preset=0),
    "bzip2": lambda data: bz2.compress(data, 1),
    "zstd": lambda data: zstd_module().compress(
        data, options={zstd_module().CompressionParameter.checksum_flag: 1}
    ),
}
PACKED = {name: pack(CONTENT) for name, pack in STREAMS.items()} | {
    "zip": zipped(FILES),
    "zip64": zipped(FILES, zip64=True),
    "stored zip": zipped(FILES, zipfile.ZIP_STORED),
    "streamed zip": zipped(FILES, file=Unseekable),
    "streamed stored zip": zipped(FILES, zipfile.ZIP_STORED, Unseekable),
    "tar": tarred(FILES),
    "tar.gz": gzip.compress(tarred(FILES), 1),
    "gzip in tar": tarred({"app.hprof.gz": gzip.compress(CONTENT, 1)}),
    "zip in zip": zipped({"artifact.zip": zipped(FILES)}, zipfile.ZIP_STORED),
    "tar.gz in zip": zipped({"artifact.tgz": gzip.compress(tarred(FILES), 1)}),
}


@pytest.fixture
def opened(tmp_path):
    numbers = itertools.count()

    def opened(data, inner=""):
        path = tmp_path / f"input{next(numbers)}"
        path.write_bytes(data)
        source = open_source(f"{path}/{inner}" if inner else path, is_dump)
        return source.data.tobytes(), tuple(map(str, source.losses))

    return opened


@pytest.mark.parametrize("kind", PACKED)
def test_a_whole_archive_gives_its_dump(opened, kind):
    assert opened(PACKED[kind]) == (CONTENT, ())


@pytest.mark.parametrize("padding", [b"", bytes(20_000)], ids=["cut", "then zeros"])
@pytest.mark.parametrize("kind", PACKED)
def test_a_cut_archive_gives_what_came_before_the_cut(opened, kind, padding):
    kept = PACKED[kind][: len(PACKED[kind]) * 3 // 4].rstrip(b"\0")
    data, (loss,) = opened(kept + padding)
    assert CONTENT.startswith(data)
    assert len(data) > len(CONTENT) // 2
    assert f"cut off at byte {len(kept):,}" in loss


def test_a_cut_gzip_loses_nothing_that_zlib_can_read(opened):
    cut = PACKED["gzip"][:100_001]
    expected = zlib.decompressobj(31).decompress(cut)
    loss = f"the gzip data is cut off at byte 100,001, so all after the first {len(expected):,} unpacked"
    assert opened(cut) == (expected, (f"{loss} bytes is lost",))


@pytest.mark.parametrize("kind", [kind for kind in PACKED if kind.startswith(("zip", "stored", "streamed"))])
def test_a_zip_needs_no_directory(opened, kind):
    end = zipfile.ZipFile(io.BytesIO(PACKED[kind])).start_dir
    data, (loss,) = opened(PACKED[kind][:end])
    assert data == CONTENT
    assert "any later files are lost" in loss


@pytest.mark.parametrize("kind", [kind for kind in PACKED if kind != "tar"])
def test_damage_never_gives_a_wrong_byte(opened, kind):
    damaged = bytearray(PACKED[kind])
    damaged[len(damaged) * 3 // 4] ^= 0x10
    if kind == "bzip2":
        # Its blocks of 100 kB have a checksum each.
        data, (loss,) = opened(damaged)
        assert (CONTENT.startswith(data), len(data) > 90_000, "damaged" in loss) == (True, True, True)
    else:
        with pytest.raises(artdump.InputError, match=r"damaged .*byte \d"):
            opened(damaged)


@pytest.mark.parametrize("method", STREAMS)
def test_streams_ahead_of_a_damaged_one_are_kept(opened, method):
    second = bytearray(PACKED[method])
    second[5000] ^= 0x10
    data, (loss,) = opened(STREAMS[method](CONTENT[:1000]) + second)
    assert data == CONTENT[:1000]
    assert "after the first 1,000 unpacked bytes" in loss


@pytest.mark.parametrize("method", STREAMS)
def test_what_follows_a_stream_is_named_unless_it_is_padding_or_text(opened, method):
    assert opened(PACKED[method] + bytes(5000)) == (CONTENT, ())
    assert opened(PACKED[method] + b"Connection closed.\n") == (CONTENT, ())
    data, (loss,) = opened(PACKED[method] + b"\x1e\x8b\x08 a damaged header\n")
    assert data == CONTENT
    assert f"something else at byte {len(PACKED[method]):,}" in loss


def test_a_tar_is_read_on_after_a_damaged_header(opened):
    damaged = bytearray(tarred({"a.txt": b"a", "b.txt": b"b", "app.hprof": CONTENT}))
    damaged[1024] ^= 1
    assert opened(damaged) == (
        CONTENT,
        ("the tar archive is damaged at byte 1,024, so a file in it may be lost",),
    )


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_rarer_zip_methods(opened, method):
    assert opened(zipped({"app": CONTENT[:50_000]}, method)) == (CONTENT[:50_000], ())


@pytest.mark.parametrize(("offset", "value", "cause"), [(8, 1, "encrypted"), (10, 9, "deflate64")])
def test_a_zip_that_cannot_be_read_here_is_named(opened, offset, value, cause):
    packed = bytearray(zipped({"app": CONTENT}))
    packed[packed.rindex(b"PK\1\2") + offset] = value
    with pytest.raises(artdump.InputError, match=f"{cause}.*Unpack it first"):
        opened(packed)


def test_layers_have_an_end(opened):
    packed = CONTENT[:100]
    for _ in range(7):
        packed = gzip.compress(packed)
    with pytest.raises(artdump.InputError, match="more than 6 layers"):
        opened(packed)


def test_damaged_headers_end_in_bytes_or_our_own_error(opened):
    rng, files = random.Random(0), {"a" * 120: b"a", "app.hprof": CONTENT[:300]}
    kinds = (zipped(files), zipped(files, file=Unseekable, zip64=True), tarred(files)[:4096])
    read = 0
    for packed in map(bytearray, kinds * 70):
        for _ in range(rng.choice([1, 3, 10])):
            packed[rng.randrange(len(packed))] = rng.choice([0, 0x80, 0xFF, rng.randrange(256)])
        try:
            read += (
                opened(packed[: rng.choice([len(packed), rng.randrange(len(packed))])])[0] == CONTENT[:300]
            )
        except artdump.InputError:
            continue
    assert read > 25


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_one_dump_of_several_is_named_by_its_path(run, tmp_path, pack):
    archive = tmp_path / "dumps"
    dumps = {"./old.hprof": process(nodes=1).to_bytes(), "später/ne w.hprof": process(nodes=4).to_bytes()}
    archive.write_bytes(pack(dumps | {"__MACOSX/._old.hprof": APPLE_DOUBLE}))
    listed = run("analyze", archive)
    assert listed.status == 3
    assert f"2 heap dumps (old.hprof, später/ne w.hprof). Name one, as in {archive}/old.hprof" in listed.err
    assert "no absent. Choose from old.hprof, später/ne w.hprof." in run("analyze", archive / "absent").err
    grown = run("diff", archive / "old.hprof", archive / "später" / "ne w.hprof", "--format", "json").json
    assert [(row["name"], row["instances_delta"]) for row in grown["tables"]["classes"]] == [
        ("android.util.Node", 3)
    ]
    assert survey(archive / "old.hprof").processes.file.tolist() == [str(archive / "old.hprof")]


def test_a_path_goes_through_archives_and_no_other_file(opened):
    outer = zipped({"in.tar": tarred({"a": CONTENT, "b": CONTENT[:99]})})
    assert opened(outer, "in.tar/b") == (CONTENT[:99], ())
    with pytest.raises(artdump.InputError, match="is no folder or archive"):
        opened(outer, "in.tar/b/c")


def test_an_empty_dump_is_not_passed_over(opened):
    with pytest.raises(artdump.InputError, match=r"2 heap dumps \(first.hprof, last.hprof\)"):
        opened(zipped({"first.hprof": CONTENT, "last.hprof": b""}))


def test_a_device_gets_all_that_a_cut_archive_holds(tmp_path):
    dumps = {name: process(name, nodes=2000).to_bytes() for name in "abc"}
    inner = zipped({"con.hprof": dumps["a"]})
    packed = zipped({"in.zip": inner, "b.hprof": dumps["b"], "c.hprof": dumps["c"]}, zipfile.ZIP_STORED)
    archive = tmp_path / "device.zip"
    archive.write_bytes(packed[:-2000])
    result = survey(archive)
    files = [f"{archive}/{name}" for name in ("b.hprof", "c.hprof", "in.zip/con.hprof")]
    assert sorted(result.processes.file) == files
    assert result.failures.file.tolist() == [f"part of {archive}/c.hprof", f"part of {archive}"]
    assert not result.complete
