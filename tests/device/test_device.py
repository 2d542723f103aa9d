"""`artdump device`: what processes share counts once."""

import gzip
import shutil
import tarfile
import zipfile

import pytest

import artdump
from artdump.heap.class_names import package_of, stable_name
from artdump_parsers.model.spaces import Space
from dumpbuilder import Dump
from tests.support.built_device import ZYGOTE_CLASSES, count_of, process, size_of, write


def analyze(*paths, **options):
    return artdump.analyze_device(paths, **{"workers": 1} | options)


def test_sixty_processes_of_two_zygotes(tmp_path):
    # The first 45 are 64-bit. Each lacks up to 3 of its zygote's objects, and the first few lack the most.
    dumps = [
        process(f"com.example.app{n}", 8 if n < 45 else 4, nodes=n, classes=n % 5, lacks=3 - n % 4)
        for n in range(60)
    ]
    result = analyze(write(tmp_path, **{f"p{n:02}": dump for n, dump in enumerate(dumps)}), workers=2)
    assert (result.complete, result.warnings) == (True, [])

    wide, narrow = process(pointer_size=8), process(pointer_size=4)
    spaces = result.spaces.set_index("space")
    for space in ("image", "zygote"):
        once, each = (
            size_of(wide, space) + size_of(narrow, space),
            sum(size_of(dump, space) for dump in dumps),
        )
        assert spaces.objects[space] == count_of(wide, space) + count_of(narrow, space)
        assert spaces.loc[space, ["bytes", "naive_bytes", "dirty_bytes"]].tolist() == [
            once,
            each,
            once + each,
        ]
    own = sum(size_of(dump, "app") for dump in dumps)
    assert spaces.loc["app", ["bytes", "naive_bytes", "dirty_bytes"]].tolist() == [own] * 3

    # A class with Object's 11 methods and no statics pays 8 bytes at either pointer size.
    overhead = result.overhead.set_index("space")
    columns = ["classes", "low", "bytes", "high", "naive_bytes", "dirty_bytes"]
    own_classes = sum(n % 5 for n in range(60))
    assert overhead.loc["app", columns].tolist() == [own_classes, *[8 * own_classes] * 5]
    once = 8 * ZYGOTE_CLASSES
    assert overhead.loc["zygote", columns].tolist() == [
        2 * ZYGOTE_CLASSES,
        *[2 * once] * 3,
        60 * once,
        62 * once,
    ]

    groups = result.groups.set_index("group")
    assert groups.processes.to_dict() == {"image 1": 45, "zygote 1": 45, "image 2": 15, "zygote 2": 15}
    assert groups.pointer_size.tolist() == [8, 8, 4, 4]
    assert result.processes.set_index("name").bytes.to_dict() == {
        f"com.example.app{n}": size_of(dump, "app") for n, dump in enumerate(dumps)
    }

    classes = result.classes.set_index("name")
    assert classes.loc["android.util.Node", ["processes", "copies", "instances", "bytes"]].tolist() == [
        59,
        2,
        1770,
        1770 * 16,
    ]
    assert classes.loc["com.example.Own3", ["processes", "copies", "field_bytes"]].tolist() == [12, 12, 96]
    assert result.packages.set_index("package").field_bytes["android.pre"] == 2 * once
    summary = result.summary.iloc[0]
    assert summary.bytes == result.flags.bytes.sum() == result.classes.bytes.sum() == spaces.bytes.sum()
    assert summary.classes == result.flags.classes.sum() == result.packages.classes.sum()

    # Each node takes mark-compact 16 loads without the flags and 12 with them.
    assert result.loads.set_index("kind").loc["normal", ["objects", "before", "after"]].tolist() == [
        1770,
        16 * 1770,
        12 * 1770,
    ]
    alone = sorted(artdump.load(path).analyze().collection.saving[0] for path in tmp_path.iterdir())
    assert result.savings.loc[0, ["min", "p50", "max"]].tolist() == pytest.approx(
        [alone[0], (alone[29] + alone[30]) / 2, alone[-1]]
    )


def test_another_boot_is_another_zygote(tmp_path):
    result = analyze(write(tmp_path, a=process(), b=process(nodes=1), c=process(boot=1)))
    assert result.processes.set_index("name").zygote.to_dict() == {
        "a": "zygote 1",
        "b": "zygote 1",
        "c": "zygote 2",
    }
    ((code, _, _, advice),) = result.notices
    assert (code, "--fleet" in advice, result.main_table) == ("several_boots", True, "processes")


def test_the_real_dumps_form_the_known_groups(corpus):
    paths = [
        corpus / f"hprof/android/{name}.hprof.xz"
        for name in ("leak_service_binder", "dialer", "leak_service_binder_ignored")
    ]
    result = analyze(*paths)
    assert result.groups[["processes", "classes"]].to_numpy().tolist() == [[1, 3533], [2, 3552]]
    assert result.processes.name.tolist() == ["com.example.leakcanary:leakyprocess"] * 2 + [
        "com.android.dialer"
    ]
    zygotes = [artdump.load(path)._session.heap.objects for path in paths[::2]]
    union = set().union(*(each.ids[each.spaces == Space.ZYGOTE].tolist() for each in zygotes))
    assert result.groups.objects[1] == len(union)
    assert "same_name" in [each.code for each in result.notices]
    assert result == analyze(*reversed(paths))


def test_app_images_share_their_boot_set(corpus, tmp_path):
    source = corpus / "art-images/a13-aurora-arm"
    # As on a device, where app images lie apart from the boot set.
    for file in source.iterdir():
        folder = tmp_path / ("framework/arm" if file.name.startswith("boot") else f"app/{file.stem}/oat/arm")
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder)
    summary = analyze(tmp_path).summary.iloc[0]
    assert (summary.processes, summary.boot_images, summary.classes) == (3, 1, 19_668)
    assert summary.field_low == summary.field_high == 8 * 9_573


def dump_of_images(heap, shifts):
    """A process that has mapped these images elsewhere. Its dump has the names that they lack."""
    from artdump_parsers.hprof.records import HeapId, SubTag
    from artdump_parsers.model.value_types import ValueType
    from dumpbuilder import RawDump

    model, raw = heap._session.heap, RawDump()
    classes, records = model.classes, []
    for row in range(len(classes)):
        space = Space(model.class_spaces[row])
        address = int(classes.ids[row]) + shifts[space]
        raw.load_class(address, classes.names[row].replace("#", ".Named"))
        size = {
            "name": raw.string("$class$classSize"),
            "type": ValueType.INT,
            "value": int(classes.stored.class_sizes[row]),
        }
        records += [
            raw.sub(SubTag.HEAP_DUMP_INFO, heap=HeapId[space.name]),
            raw.sub(SubTag.CLASS_DUMP, id=address, statics=[size]),
        ]
    raw.heap_dump(*records)
    return raw


def test_an_image_given_as_files_and_inside_a_dump_counts_once(corpus, tmp_path):
    source = corpus / "art-images/a13-aurora-arm"
    for file in [*source.glob("boot*"), source / "WeatherClockwork.art"]:
        shutil.copy(file, tmp_path)
    heap = artdump.load(tmp_path / "WeatherClockwork.art")
    dump_of_images(heap, {Space.IMAGE: -0x3000, Space.APP: 0x5000_0000}).write(tmp_path / "weather.hprof")
    result = analyze(tmp_path)
    assert result.processes.name.tolist() == ["weather"]
    assert result.groups.processes.tolist() == [1]
    assert result.summary.classes[0] == heap.summary().classes[0]
    assert result.spaces.set_index("space").bytes["image"] == heap.spaces().set_index("space").bytes["image"]


@pytest.mark.parametrize("kind", ["zip", "tar.gz"])
def test_an_archive_is_like_its_folder(tmp_path, kind):
    folder = write(tmp_path / "dumps", a=process(nodes=1), b=process(nodes=2))
    (folder / "c.hprof.gz").write_bytes(gzip.compress(process(nodes=3).to_bytes()))
    (folder / "._a.hprof").write_bytes(b"\0\5\x16\7")
    archive = tmp_path / f"device.{kind}"
    with zipfile.ZipFile(archive, "w") if kind == "zip" else tarfile.open(archive, "w:gz") as packed:
        for file in folder.iterdir():
            (packed.write if kind == "zip" else packed.add)(file, f"../../up/{file.name}")
    result = analyze(archive)
    assert (result.complete, result.processes.name.tolist()) == (True, ["c", "b", "a"])
    assert result.spaces.equals(analyze(folder, folder / "a.hprof").spaces)
    assert sorted(each.name for each in tmp_path.iterdir()) == [archive.name, "dumps"]

    archive.write_bytes(archive.read_bytes()[:-600])
    assert f"part of {archive}" in analyze(archive, folder).failures.file.tolist()


def test_bad_files_are_listed_and_the_rest_goes_on(run, tmp_path):
    write(tmp_path, good=process(nodes=1))
    (tmp_path / "empty.hprof").touch()
    (tmp_path / "notes.txt").write_text("not a dump")
    (tmp_path / "boot.art").write_bytes(b"art\n999\0")
    done = run("device", tmp_path, tmp_path / "absent", "--format", "json")
    assert (done.status, done.json["complete"]) == (4, False)
    failures = {
        row["file"].removeprefix(str(tmp_path))[1:]: row["error"] for row in done.json["tables"]["failures"]
    }
    assert sorted(failures) == ["absent", "boot.art", "empty.hprof"]
    assert "empty" in failures["empty.hprof"]
    assert [row["name"] for row in done.json["tables"]["processes"]] == ["good"]
    assert "Left out" in run("device", tmp_path).out


def test_nothing_readable_is_an_error(run, tmp_path):
    for _ in range(2):
        done = run("device", tmp_path)
        assert (done.status, len(done.err.splitlines())) == (3, 1)
        (tmp_path / "empty.hprof").touch()


def test_a_baseline(run, tmp_path):
    def app(nodes, lambda_number):
        dump = process("com.example.app", nodes=nodes)
        dump.new(dump.define(f"com.example.Main$$ExternalSyntheticLambda{lambda_number}"))
        return dump

    gone = process("com.example.gone", classes=1)
    old, new = write(tmp_path / "old", one=app(10, 3), two=gone), write(tmp_path / "new", other=app(15, 7))
    result = analyze(new, baseline=old)
    deltas = result.changes.set_index("measure").delta
    assert (deltas["processes"], deltas["bytes"], deltas["field_bytes"]) == (
        -1,
        5 * 16 - size_of(gone, "app"),
        -8,
    )
    assert result.process_changes.set_index("name").bytes_delta.to_dict() == {
        "com.example.app": 80,
        "com.example.gone": -size_of(gone, "app"),
    }
    assert result.class_changes.name[0] == "android.util.Node"
    assert not result.class_changes.name.str.contains("Lambda").any()
    assert run("device", new, "--baseline", old).out.startswith("Against the baseline, the heap changed by -")


def test_a_fleet(run, tmp_path):
    for classes in (1, 2, 6):
        write(tmp_path / f"phone{classes}", app=process(classes=classes))
    (tmp_path / "broken").mkdir()
    result = analyze(tmp_path, fleet=True, workers=2)
    assert result.devices.device.tolist() == ["phone1", "phone2", "phone6"]
    assert (result.complete, len(result.failures)) == (False, 1)
    assert ([each.code for each in result.notices], result.main_table) == (["input_unreadable"], "devices")
    least = analyze(tmp_path / "phone1").summary.field_bytes[0]
    spread = result.percentiles.set_index("measure").loc["field_bytes"] - least
    assert spread.tolist() == pytest.approx([0, 1.6, 8, 33.6, 40])
    assert "Across 3 devices" in run("device", tmp_path, "--fleet", "--baseline", tmp_path).out


def test_the_name_of_a_process_in_every_dialect(tmp_path):
    dumps = {}
    for android in ("dalvik", "6", "14"):
        dump = dumps[android] = Dump(android=android)
        bound = dump.new(
            dump.define("android.app.ActivityThread$AppBindData", {"processName": "object"}),
            processName=f"é:{android}",
        )
        thread = dump.define(
            "android.app.ActivityThread", {"mBoundApplication": "object"}, {"sCurrentActivityThread": None}
        )
        thread.statics["sCurrentActivityThread"] = dump.new(thread, mBoundApplication=bound)
    assert set(analyze(write(tmp_path, **dumps)).processes.name) == {"é:dalvik", "é:6", "é:14"}


@pytest.mark.parametrize(
    ("name", "stable", "package"),
    [
        ("a.b.Host$$Lambda$12", "a.b.Host$$Lambda", "a.b"),
        ("a.b.Host$$Lambda$12+0x00007f01", "a.b.Host$$Lambda", "a.b"),
        ("a.b.Host$$Lambda.0x00007f01", "a.b.Host$$Lambda", "a.b"),
        ("a.b.Host$$ExternalSyntheticLambda4[]", "a.b.Host$$Lambda[]", "a.b"),
        ("a.-$$Lambda$Host$1$Wm9oYWx0ZW5fMTIzNDU2Nzg5MD-", "a.Host$1$$Lambda", "a"),
        ("$Proxy3", "$Proxy", "(no package)"),
        ("a.Outer$1", "a.Outer$1", "a"),
        ("int[][]", "int[][]", "(primitive arrays)"),
        ("framework.jar#12", "framework.jar#12", "framework.jar"),
    ],
)
def test_class_names(name, stable, package):
    assert (stable_name(name), package_of(name)) == (stable, package)
