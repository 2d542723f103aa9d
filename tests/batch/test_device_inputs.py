"""How `artdump device` finds its inputs: archives, descriptors, and boot sets in pieces."""

import os
import shutil
import tarfile
from pathlib import Path

import pytest

import artdump
from artdump.batch.jobs import Job, Source
from artdump.batch.reading import Dump as ReadDump
from artdump.device.comparison import with_changes
from artdump.device.reduction import Settings, reduce_dump
from artdump_parsers.formats import read_snapshot
from dumpbuilder import Dump
from tests.device.test_device_sharing import survey
from tests.parsers.image.test_image_sets import Images
from tests.support.built_device import process


@pytest.fixture
def images(corpus, tmp_path):
    return Images(corpus, tmp_path)


def packed(folder, kind):
    return Path(shutil.make_archive(str(folder), kind, folder.parent, folder.name))


@pytest.mark.parametrize("damage", ["cut", "cut in the header", "garbled", "wiped"])
def test_a_tar_must_reach_its_end(tmp_path, damage):
    archive = tmp_path / "device.tar"
    with tarfile.open(archive, "w", format=tarfile.GNU_FORMAT) as tar:
        for name in "ab":
            second = tar.offset
            tar.add(process(name).write(tmp_path / f"{name}.hprof"), f"{name}.hprof")
    assert survey(archive).complete
    data = archive.read_bytes()
    rest = {
        "cut": b"",
        "cut in the header": data[second : second + 100],
        "garbled": b"?" + data[second + 1 :],
        "wiped": bytes(512) + data[second + 512 :],
    }
    archive.write_bytes(data[:second] + rest[damage])
    result = survey(archive)
    assert (result.processes.name.tolist(), result.failures.file.tolist()) == (["a"], [f"part of {archive}"])


def test_a_dot_folder_is_read(tmp_path):
    for folder in (".dumps", ".git"):
        (tmp_path / folder).mkdir()
        process(folder).write(tmp_path / folder / "app.hprof")
    assert survey(tmp_path).processes.name.tolist() == [".dumps"]


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_a_descriptor_reaches_the_worker(tmp_path):
    with process("app").write(tmp_path / "app.hprof").open("rb") as file:
        name = f"/dev/fd/{file.fileno()}"
        assert artdump.analyze_device(name, workers=1).processes.file.tolist() == [name]


def test_what_is_refused_at_once(run, tmp_path):
    process().write(tmp_path / "app.hprof")
    assert run("device", tmp_path, "--dex", tmp_path / "nope").status == 3
    (tmp_path / "boot.art").write_bytes(b"art\n108\0")
    done = run("device", tmp_path, "--fleet")
    assert (done.status, "subfolder" in done.err) == (2, True)


def test_a_set_is_joined_across_folders(images):
    first, second = images.copy("a13/boot.art", to="system"), images.copy("a13/boot-*.art", to="apex")
    files = images.expected("a13")["images"]
    objects = sum(each["object_count"] for each in files.values() if not each["app_image"])
    result = survey(first, second)
    assert (result.complete, result.groups.objects.tolist()) == (True, [objects])
    assert artdump.load(first, boot=second).summary().objects[0] == objects
    assert not artdump.load(first).complete
    assert artdump.load(first).layout().complete


def test_a_whole_set_is_preferred_to_a_part(images):
    part, whole = images.copy("a13/boot.art", to="a"), images.copy("a13/boot*.art", to="b")
    result = survey(part, whole, images.copy("a13/ClockworkFlashlight.art", to="c"))
    assert (result.complete, result.processes.name.tolist()) == (True, ["ClockworkFlashlight", "b"])


@pytest.mark.parametrize("length", [0, 5000])
def test_an_unreadable_boot_file_is_absent(images, length):
    folder = images.copy("a9/*.art")
    os.truncate(folder / "boot-core-libart.art", length)
    archive = packed(folder, "tar")
    result = survey(archive)
    assert result.failures.file.tolist() == [f"{archive}/set/boot-core-libart.art"]
    assert result.processes.name.tolist() == ["services", "set"]
    assert not any("artdump-" in warning or "debuggable" in warning for warning in result.warnings)


@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_an_archive_of_a_boot_set_opens_as_the_set(images, kind):
    heap = artdump.load(packed(images.copy("a15/*.art"), kind))
    assert heap.summary().objects[0] == images.expected("a15")["totals"]["object_count"]


def test_an_app_image_is_not_found_in_a_process_of_another_boot_image(images, tmp_path):
    app = images["a13/ClockworkFlashlight.art"]
    image = reduce_dump(ReadDump(Job(Source.APP_IMAGE, "", None), read_snapshot(app), None), Settings())
    (address,), (size,) = image.app_class_ids.tolist(), image.app_class_sizes.tolist()
    dump = Dump(android="13", pointer_size=4)
    methods = (size - dump.define("other.Bare").size) // 4
    lookalike = dump.define("other.App", virtual_methods=methods, id=0x1300_0000 + address % 4096)
    assert lookalike.size == size
    result = survey(dump.write(tmp_path / "other.hprof"), app, *app.parent.glob("boot*"))
    assert result.summary.processes[0] == 2


def test_unnamed_classes_are_compared_by_dex_file(images):
    result = with_changes(survey(images["a15"]), survey(images.copy("a16/boot.art")))
    assert "core-oj.jar" in result.class_changes.name.tolist()
    assert not result.class_changes.name.str.contains("#|@0x").any()
    assert result.process_changes.empty


@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_a_cut_archive_of_a_boot_set_is_partial(images, kind):
    archive = packed(images.copy("a15/*.art"), kind)
    # All of the images are left, but nothing shows that they were all.
    os.truncate(archive, len(archive.read_bytes().rstrip(b"\0")) - 30 if kind == "zip" else tar_end(archive))
    heap = artdump.load(archive)
    assert heap.summary().objects[0] == images.expected("a15")["totals"]["object_count"]
    assert not heap.complete
    assert any(f"the {kind} archive is cut off" in warning for warning in heap.warnings)


def tar_end(archive):
    with tarfile.open(archive) as tar:
        tar.getmembers()
        return tar.offset
