"""Which files a path stands for, and what becomes of sets that are mixed, cut or damaged."""

import gzip
import json
import random
import shutil
import struct

import lz4.block
import numpy as np
import pytest

from artdump.flags.flagged import FlaggedHeap
from artdump.heap.model import HeapModel
from artdump_parsers.errors import InputError
from artdump_parsers.image.files import list_images
from artdump_parsers.image.reader import is_image, read_images
from artdump_parsers.image.selection import open_boot_set
from artdump_parsers.model.spaces import Space


class Images:
    """The corpus, by the first word of each set's name."""

    def __init__(self, corpus, scratch):
        self.root, self.scratch = corpus / "art-images", scratch

    def __getitem__(self, name):
        short, _, file = name.partition("/")
        (folder,) = self.root.glob(f"{short}-*")
        return folder / file

    def copy(self, *names, to="set"):
        """A name may have wildcards."""
        folder = self.scratch / to
        folder.mkdir(exist_ok=True, parents=True)
        for name in names:
            for file in self[name].parent.glob(self[name].name):
                shutil.copyfile(file, folder / file.name)
        return folder

    def expected(self, short):
        return json.loads((self.root / "expected.json").read_text())["sets"][self[short].name]


@pytest.fixture
def images(corpus, tmp_path):
    return Images(corpus, tmp_path)


def patch(path, offset, *words):
    data = bytearray(path.read_bytes())
    struct.pack_into(f"<{len(words)}I", data, offset, *words)
    path.write_bytes(data)


def word(path, offset):
    return word_of(path.read_bytes(), offset)


def refusal(path, boot=None):
    with pytest.raises(InputError) as caught:
        read_images(path, boot)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def analyse(path, boot=None):
    snapshot = read_images(path, boot)
    flagged = FlaggedHeap(HeapModel(snapshot), None, None)
    starts, targets = flagged.heap.references
    assert starts[-1] == len(targets)
    assert flagged.costs.total(snapshot.classes.is_present).low >= 0
    return flagged


def warnings_of(snapshot):
    return [str(each) for each in snapshot.notices if each not in snapshot.losses]


def test_is_image():
    assert is_image(b"art\n108\0")
    assert is_image(b"art\n999\0 and more")
    assert not any(map(is_image, [b"", b"art\n", b"art\nand craft", b"JAVA PROFILE 1.0.3\0"]))


@pytest.mark.parametrize(
    ("version", "words"), [("119", "not known"), ("012", "Android 5.1"), ("017", "Android 6")]
)
def test_a_version_that_cannot_be_read_is_named(tmp_path, version, words):
    (tmp_path / "boot.art").write_bytes(f"art\n{version}\0".encode() + bytes(4096))
    for path in (tmp_path, tmp_path / "boot.art"):
        assert f"version {version}" in refusal(path)
        assert words in refusal(path)


def test_paths_that_hold_no_image(tmp_path):
    assert "no ART image" in refusal(tmp_path)
    assert "no such file" in refusal(tmp_path / "boot.art")
    (tmp_path / "notes.txt").write_text("art\nhistory")
    assert "not an ART image" in refusal(tmp_path / "notes.txt")
    (tmp_path / "boot.art").touch()
    assert "no header" in refusal(tmp_path)


def test_a_folder_and_its_boot_art_are_the_same_set(images):
    by_folder, by_file = read_images(images["a9"]), read_images(images["a9/boot.art"])
    assert np.array_equal(by_folder.objects.ids, by_file.objects.ids)
    assert warnings_of(by_file) == []
    assert Space.APP not in by_folder.objects.spaces


def test_a_later_file_opens_its_set_and_says_so(images):
    snapshot = read_images(images["a15/boot-core-libart.art"])
    assert len(snapshot.objects) == images.expected("a15")["totals"]["object_count"]
    assert warnings_of(snapshot) == [
        "boot-core-libart.art is part of a boot set, so all 2 files of it are read"
    ]


def test_files_are_known_by_content_and_may_be_compressed(images):
    folder = images.copy("a15/boot.art")
    shutil.copyfile(folder / "boot.art", folder / "spare copy")
    (folder / "boot.art").rename(folder / "first")
    packed = gzip.compress(images["a15/boot-core-libart.art"].read_bytes(), 1)
    (folder / "second.art.gz").write_bytes(packed)
    (folder / "boot.oat").write_bytes(b"\x7fELF")
    (folder / "boot.vdex").symlink_to("nowhere")
    (folder / "Maps.art").write_bytes(b"art\n111\0")
    snapshot = read_images(folder)
    assert len(snapshot.objects) == images.expected("a15")["totals"]["object_count"]
    assert [warning.partition(":")[0] for warning in warnings_of(snapshot)] == ["Maps.art is left out"]


def test_only_a_lone_subfolder_is_followed(images):
    parent = images.copy("a15/*.art", to="framework/arm").parent
    (parent / "oat").mkdir()
    assert read_images(parent).origin.pointer_size == 4
    images.copy("a16/boot.art", to="framework/arm64")
    assert "(arm, arm64)" in refusal(parent)


def test_headers_alone_list_a_folder_and_identify_its_set(images):
    listed = list_images(images["a13"])
    assert [file.name for file in listed.app_images] == [
        "ClockworkFlashlight.art",
        "ClockworkPhone.art",
        "WeatherClockwork.art",
    ]
    assert len(listed.boot_files) == 12
    boot_checksum = word(images["a13/ClockworkPhone.art"], 60)
    assert open_boot_set(images["a13"]).identity == ("106", 4, boot_checksum)
    assert len({open_boot_set(folder).identity for folder in images.root.glob("a*")}) == 13


def test_an_app_image_needs_a_boot_set(images):
    folder = images.copy("a9/services.art")
    assert "--boot" in refusal(folder / "services.art")
    assert "--boot" in refusal(folder)
    assert "not a boot image" in refusal(folder / "services.art", images["a9/services.art"])
    for boot in (images["a9"], images["a9/boot.art"]):
        assert (read_images(folder / "services.art", boot).objects.spaces == Space.APP).sum() == 1956
    assert "--boot is ignored" in warnings_of(read_images(images["a9"], images["a9"]))[0]


@pytest.mark.parametrize(
    ("app", "boot", "words"),
    [
        ("a14/services.art", "a13", "version 108"),
        ("a15qpr2/services.art", "a16", "not belong"),
    ],
)
def test_an_app_image_is_refused_over_another_set(images, app, boot, words):
    assert words in refusal(images[app], images[boot])


@pytest.mark.parametrize(
    ("app", "offset", "value", "words"),
    [
        ("a13/ClockworkFlashlight.art", 68, 8, "64-bit"),
        ("a13/ClockworkFlashlight.art", 60, 0xABCD, "checksum 0000abcd"),
        ("a13/ClockworkFlashlight.art", 48, 0x6F000000, "from 0x6f000000"),
        ("a13/ClockworkFlashlight.art", 52, 0x1FBE000, "not belong"),
        ("a9/services.art", 40, 0xE40000, "to 0x70e40000"),
        ("a9/services.art", 44, 0x70E36000, "not belong"),
    ],
)
def test_each_claim_of_an_app_image_is_checked(images, app, offset, value, words):
    path = images.copy(app) / images[app].name
    patch(path, offset, value)
    assert words in refusal(path, images[app].parent)


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["a13/boot.art", "a14/boot-core-libart.art"], "version 108"),
        (["a16/boot.art", "a15qpr2/boot-core-libart.art"], "overlap"),
        (["a15qpr2/boot.art", "a16/boot-core-libart.art"], "not belong"),
        (["a16/boot.art", "a15qpr2/boot-framework-adservices.art"], "not belong"),
        (["a16/*.art", "a15qpr2/boot-ext.art"], "not belong"),
    ],
)
def test_files_of_two_builds_are_refused(images, names, words):
    assert words in refusal(images.copy(*names))


def test_an_extension_is_checked_against_the_checksum_below_it(images):
    folder = images.copy("a13/boot*.art")
    patch(folder / "boot.art", 24, 0x1234)
    assert "has 00001234" in refusal(folder)


def test_an_app_image_over_a_set_without_its_extension_is_partial(images):
    folder = images.copy("a14/*.art")
    (folder / "boot-framework-adservices.art").unlink()
    flagged = analyse(folder / "services.art")
    assert "0x722a7000 to 0x72924000" in flagged.heap.snapshot.losses[0].cause
    assert "cannot be checked" in warnings_of(flagged.heap.snapshot)[0]
    assert not flagged.is_mismatched.any()


def test_an_absent_file_of_one_page_is_noticed(images):
    folder = images.copy("a12/boot*.art")
    (folder / "boot-framework-graphics.art").unlink()
    (loss,) = read_images(folder).losses
    assert "lacks 1 of its 12 files" in loss.cause
    assert "0x713fb000 to 0x713fc000" in loss.cause


def test_the_absence_of_core_libart_is_named(images):
    assert "boot-core-libart.art" in read_images(images.copy("a16/boot.art")).losses[0].cause


@pytest.mark.parametrize("short", ["a7.1", "a9", "a10", "a12", "a16"])
def test_any_one_file_can_be_read_alone(images, short):
    for name, expected in images.expected(short)["images"].items():
        if expected["app_image"] or name == "boot-framework.art":
            continue
        flagged = analyse(images.copy(f"{short}/{name}", to=name))
        snapshot = flagged.heap.snapshot
        assert snapshot.losses
        assert len(snapshot.objects) == expected["object_count"]
        assert snapshot.classes.is_present.sum() == expected["class_count"]
        assert not flagged.is_mismatched.any()
        if expected["class_count"]:
            assert snapshot.classes.named("java.lang.Class").sum() == 1
            assert snapshot.origin.releases[-1].sizeof("mirror::Class") == expected["sizeof_class"]


def in_blocks(data, *modes):
    """An image of version 111, stored anew in blocks of equal size."""
    (_, start, stored, _, size), header_size = struct.unpack_from("<5I", data, word_of(data, 252)), 264
    body = lz4.block.decompress(data[start : start + stored], size)
    packed, table, step = bytearray(data[:header_size]), b"", -(-size // len(modes))
    for mode, at in zip(modes, range(0, size, step), strict=True):
        part = body[at : at + step]
        block = lz4.block.compress(part, store_size=False) if mode else part
        table += struct.pack("<5I", mode, len(packed), len(block), header_size + at, len(part))
        packed += block
    struct.pack_into("<2I", packed, 252, len(packed), len(modes))
    struct.pack_into("<I", packed, 168, len(packed) + len(table))
    return packed + table + data[word_of(data, 168) :]


def word_of(data, offset):
    return struct.unpack_from("<I", data, offset)[0]


def test_an_image_in_several_blocks(images):
    path = images.copy("a15/*.art") / "boot.art"
    path.write_bytes(in_blocks(path.read_bytes(), 1, 0, 2))
    blocked, plain = (read_images(each).contents.references() for each in (path, images["a15"]))
    assert all(map(np.array_equal, blocked, plain))


@pytest.mark.parametrize("name", ["a7.0/boot-core-libart.art", "a9/services.art", "a15/boot.art"])
def test_a_lone_file_cut_among_its_objects_is_refused(images, name):
    path, data = images.scratch / "cut.art", images[name].read_bytes()
    for length in (0, 3, 7, 8, 100, 300, 5000, len(data) // 5):
        path.write_bytes(data[:length])
        assert refusal(path, images["a9"] if "services" in name else None).startswith(str(path))


def test_sizes_are_checked_before_anything_is_allocated(images):
    path = images.copy("a15/boot.art") / "boot.art"
    patch(path, 20, 0x7000000 + 264)
    patch(path, word(path, 252) + 8, 100, 264, 0x7000000)
    patch(path, 32, 0x7F000000, 0, 0, 0x7F001000)
    patch(path, 8, 0xF002000)
    assert "100 bytes cannot unpack" in refusal(path)


@pytest.mark.parametrize(
    ("member", "value", "words"),
    [
        (32, "itself", "its own ancestor"),
        (12, "itself", "an array of itself"),
        (32, 0x70000004, "where its superclass should be"),
        (0, 0, "has no class"),
        (40, 0x12345678, "fields lie outside"),
        (72, 0x7FFFFFFF, "overlaps"),
        (88, 0x7FFFFFFF, "fields that do not fit"),
        (104, 77, "primitive type"),
    ],
)
def test_a_damaged_class_is_refused(images, member, value, words):
    path = images.copy("a8.0/*.art") / "boot.art"
    address = int(images.expected("a8.0")["well_known_classes"]["Reference"], 16)
    patch(path, address - 0x70000000 + member, address if value == "itself" else value)
    assert words in refusal(path)


@pytest.mark.parametrize("name", ["a7.0/boot-core-libart.art", "a8.1/boot.art", "a15/boot-core-libart.art"])
def test_random_damage_is_refused_or_read(images, name):
    original, chance = images[name].read_bytes(), random.Random(name)
    if name.startswith("a15"):
        original = in_blocks(original, 0)
    refused = 0
    for attempt in range(60):
        data, end = bytearray(original), chance.choice([300, 4000, len(original)])
        for _ in range(chance.choice([1, 4, 40]) if end > 300 else 1):
            nearby = word_of(original, 4 * chance.randrange(len(original) // 4))
            value = chance.choice([0, 1, 2**31, 2**32 - 1, chance.getrandbits(32), nearby])
            struct.pack_into("<I", data, 4 * chance.randrange(end // 4), value)
        path = images.copy(to=str(attempt)) / "boot.art"
        path.write_bytes(data)
        try:
            analyse(path)
        except InputError:
            refused += 1
        path.unlink()
    assert 0 < refused < 60
