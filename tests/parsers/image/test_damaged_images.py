"""Images and their dex files: cut, damaged or past a limit."""

import zipfile
import zlib
from functools import cache

import lz4.block
import numpy as np
import pytest

import artdump
from artdump_parsers import limits
from artdump_parsers.dex.library import DexLibrary
from artdump_parsers.errors import InputError
from artdump_parsers.image.checksums import failing_checksums
from artdump_parsers.image.cut_lz4 import unpack_beginning
from artdump_parsers.image.reader import read_images
from artdump_parsers.image.selection import select_images
from dumpbuilder.dex import write_jar
from dumpbuilder.image import APP, BOOT, DEX_LOCATION, IMAGE_DIALECTS, LIBART, to_images
from fuzzing.heaps import small_heap


@cache
def built(android="14", compressed=False):
    return to_images(small_heap(android), compressed)


def write(folder, images, changed=None):
    for name, data in (images.files | (changed or {})).items():
        (folder / name).unlink(missing_ok=True)
        (folder / name).write_bytes(data)
    return folder / APP


def sizes(snapshot):
    return dict(zip(snapshot.objects.ids.tolist(), snapshot.stored_sizes.tolist(), strict=True))


def true_sizes(images):
    return {address: item.size for item, address in images.addresses.items()}


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


@pytest.mark.parametrize("android", IMAGE_DIALECTS)
def test_built_images_are_read_whole(tmp_path, android):
    images = built(android)
    jar = write_jar(tmp_path / "core-oj.jar", images.dex)
    snapshot = read_images(write(tmp_path, images), dex=DexLibrary([jar]))
    assert snapshot.notices == ()
    assert sizes(snapshot) == true_sizes(images)
    assert {"app.Main", "a.a[]", "java.lang.ref.WeakReference"} <= set(snapshot.classes.names)


@pytest.mark.parametrize(("android", "compressed"), [("7.1", False), ("9", True), ("16-qpr2", True)])
@pytest.mark.parametrize("name", [BOOT, APP])
def test_a_cut_gives_every_object_of_the_file_or_none(tmp_path, android, compressed, name):
    images, kept = built(android, compressed), []
    data, truth = images.files[name], true_sizes(images)
    for length in [*range(0, len(data), len(data) // 12), len(data) - 1]:
        try:
            snapshot = read_images(write(tmp_path, images, {name: data[:length]}))
        except InputError as error:
            assert (name, error.path) == (APP, str(tmp_path / APP))  # noqa: PT017
            kept.append(False)
            continue
        assert snapshot.losses[0].cause.startswith(name)
        assert f"{length:,} " in snapshot.losses[0].cause or "header" in snapshot.losses[0].cause
        assert sizes(snapshot).items() <= truth.items()
        kept.append(sizes(snapshot) == truth)
        assert kept[-1] == (snapshot.losses[0].code != "file_left_out")
    assert kept == sorted(kept)
    assert (kept[0], kept[-1]) == (False, True)


def test_a_real_image_without_its_last_third(corpus, tmp_path):
    folder = corpus / "art-images/a13-aurora-arm"
    (tmp_path / BOOT).write_bytes((folder / BOOT).read_bytes()[:520_000])
    cut, whole = read_images(tmp_path / BOOT, folder), read_images(folder)
    assert "boot.art is cut off after 520,000 of 782,336 bytes" in cut.losses[0].cause
    assert "not its class table" in cut.losses[0].cause
    assert all(map(np.array_equal, cut.contents.references(), whole.contents.references()))


def test_the_beginning_of_an_lz4_block():
    text = b"".join(b"%d" % number * (number % 90) + bytes(range(number % 70)) for number in range(300))
    packed = np.frombuffer(lz4.block.compress(text, store_size=False), np.uint8)
    beginnings = [unpack_beginning(packed[:length], len(text)).tobytes() for length in range(len(packed))]
    assert all(map(text.startswith, beginnings))
    assert len(beginnings[-1]) > len(text) - 200
    assert 0 < len(unpack_beginning(packed, 1000)) <= 1000


@pytest.mark.parametrize("name", [BOOT, LIBART, APP])
def test_damage_that_leaves_the_structure_valid_fails_the_checksum(tmp_path, run, name):
    images = built()
    first = min(
        address for address in images.addresses.values() if address >> 16 == begin(images, name) >> 16
    )
    lock_word = first - begin(images, name) + 4
    result = run("classes", write(tmp_path, images, {name: flipped(images.files[name], lock_word)}))
    assert result.status == 4
    assert result.err.count("fails its checksum") == 1
    assert f"{name} fails its checksum" in result.err


def begin(images, name):
    return int.from_bytes(images.files[name][16:20], "little")


def test_a_boot_file_that_fails_its_checksum_and_cannot_be_read_is_left_out(tmp_path):
    images = built()
    first_class_pointer = 256
    snapshot = read_images(
        write(tmp_path, images, {LIBART: flipped(images.files[LIBART], first_class_pointer)})
    )
    assert snapshot.losses[0].cause == f"{LIBART} is left out: it fails its checksum"
    assert sizes(snapshot) == {at: size for at, size in true_sizes(images).items() if at >> 16 != 0x7001}


@pytest.mark.parametrize(
    "name", ["a10-teracube-arm64", "a13-aurora-arm", "a14-redfin-arm64", "a16-cm6-arm64"]
)
def test_real_checksums(corpus, tmp_path, name):
    folder = corpus / "art-images" / name
    assert failing_checksums(select_images(folder).boot.groups, None) == []
    data = (folder / LIBART).read_bytes()
    (tmp_path / LIBART).write_bytes(flipped(data, len(data) - 1))
    (failing,) = failing_checksums(select_images(tmp_path, folder).boot.groups, None)
    assert failing.name == LIBART


def test_a_damaged_dex_file_costs_only_its_names(tmp_path):
    images = built()
    data, path = images.dex.to_bytes(), tmp_path / "core-oj.dex"

    def load(content):
        path.write_bytes(content)
        heap = artdump.load(write(tmp_path, images), dex=path)
        assert not heap.complete
        return heap.warnings[0], set(heap.classes()["name"])

    loss, names = load(data[:2000])
    assert f"are not used: the dex file is cut off after 2,000 of {len(data):,} bytes" in loss
    assert "app.Main" not in names
    loss, names = load(data.replace(b"app/Main", b"app/Mbin"))
    assert "fails its checksum" in loss
    assert "app.Mbin" in names
    # As in a real file, the names are not the last thing in it.
    longer = data[:32] + (len(data) + 100).to_bytes(4, "little") + data[36:]
    loss, names = load(longer)
    assert "is cut off" in loss
    assert "app.Main" in names


def test_a_jar_is_unpacked_no_further_than_its_dex_header_says(tmp_path):
    jar = write_jar(tmp_path / "core-oj.jar", built().dex.to_bytes() + bytes(1 << 22))
    # Only a reader that went on to the entry's end would see that its CRC is wrong.
    with zipfile.ZipFile(jar) as archive:
        crc = zlib.crc32(archive.read("classes.dex")).to_bytes(4, "little")
    jar.write_bytes(jar.read_bytes().replace(crc, bytes(4)))
    assert DexLibrary([jar]).find(DEX_LOCATION).losses == []
    with limits.applied(limits.Limits(max_unpacked=1 << 20)), pytest.raises(limits.LimitError):
        DexLibrary([jar]).find(DEX_LOCATION)


@pytest.mark.parametrize(
    ("limit", "flag"),
    [
        ({"max_unpacked": 9000}, "--max-unpacked"),
        ({"max_objects": 50}, "--max-objects"),
        ({"max_depth": 2}, "--max-depth"),
        ({"max_name_length": 20}, "--max-name-length"),
        ({"max_name_length": 40}, "core-oj.dex.*--max-name-length"),
    ],
)
def test_limits(tmp_path, limit, flag):
    dex = DexLibrary([built().dex.write(tmp_path / "core-oj.dex")])
    with limits.applied(limits.Limits(**limit)), pytest.raises(limits.LimitError, match=flag):
        read_images(write(tmp_path, built()), dex=dex)
