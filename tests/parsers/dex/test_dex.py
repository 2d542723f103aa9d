"""Reading dex files, and finding the one that a location means."""

import contextlib
import struct

import pytest

from artdump_parsers.dex.dex_file import read_dex_files
from artdump_parsers.dex.library import DexLibrary
from artdump_parsers.errors import InputError
from artdump_parsers.model.value_types import ValueType
from dumpbuilder.dex import Dex, container, write_jar

FRAMEWORK = "/system/framework/framework.jar"


def holding(name, version=39):
    dex = Dex(version)
    dex.add_class(name)
    return dex


def class_in(library, location):
    dex = library.find(location)
    return dex and dex.type_names(dex.class_def_types)[0]


def place(root, name):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    return root / name


def sample(version=39):
    dex = Dex(version)
    dex.add_class("app.Outer$Node", type_index=7, class_def_index=2)
    dex.add_type("long[][]", 3)
    dex.add_field("app.Outer$Node", "next", "app.Outer$Node", index=5)
    dex.add_field("app.Outer$Node", "größe\0😀", "long", index=1)
    dex.add_field("app.Outer$Node", "x" * 200, "byte[]", index=2)
    return dex


def read_everything(data):
    files = read_dex_files("app.dex", data)
    for dex in files:
        dex.type_names(range(dex.type_count))
        dex.type_names(dex.class_def_types)
        dex.field_names(range(dex.field_count))
        dex.field_types(range(dex.field_count))
    return [str(loss) for dex in files for loss in dex.losses]


@pytest.mark.parametrize("version", range(35, 42))
def test_names_and_types(version):
    (dex,) = read_dex_files("app.dex", sample(version).to_bytes())

    assert (len(dex.class_def_types), dex.class_def_types[2], dex.field_count) == (3, 7, 6)
    assert dex.type_names([7, 3, 7]) == ["app.Outer$Node", "long[][]", "app.Outer$Node"]
    assert dex.field_names([5, 1, 2]) == ["next", "größe\0😀", "x" * 200]
    assert dex.field_types([5, 1, 2]).tolist() == [ValueType.OBJECT, ValueType.LONG, ValueType.OBJECT]
    assert (dex.type_names([]), dex.field_names([]), dex.field_types([]).dtype) == ([], [], "uint8")


def test_a_file_laid_out_from_the_specification():
    data = bytearray(b"dex\n035\0".ljust(0xB4, b"\0") + b"\x03La;\0\x01n\0\x01Z\0")
    struct.pack_into("<3I", data, 0x20, len(data), 0x70, 0x12345678)
    struct.pack_into("<4I", data, 0x38, 3, 0x70, 2, 0x7C)
    struct.pack_into("<2I", data, 0x50, 1, 0x84)
    struct.pack_into("<2I", data, 0x60, 1, 0x8C)
    struct.pack_into("<3I 2I 2HI I", data, 0x70, 0xB4, 0xB9, 0xBC, 2, 0, 1, 0, 1, 1)
    (dex,) = read_dex_files("app.dex", bytes(data))

    assert dex.type_names(dex.class_def_types) == ["a"]
    assert (dex.field_names([0]), dex.field_types([0]).tolist()) == (["n"], [ValueType.BOOLEAN])


@pytest.mark.parametrize("index", [-1, 6])
def test_an_index_that_the_file_lacks(index):
    (dex,) = read_dex_files("app.dex", sample().to_bytes())
    with pytest.raises(InputError, match=f"no field number {index}"):
        dex.field_names([0, index])


@pytest.mark.parametrize(
    ("start", "message"),
    [(b"cdex001\0", "compact dex"), (b"dex\n042\0", "version 042"), (b"dex\nabc\0", "damaged")],
)
def test_other_formats_are_refused(start, message):
    with pytest.raises(InputError, match=message):
        read_everything(start + sample().to_bytes()[8:])


@pytest.mark.parametrize("data", [sample().to_bytes(), container([sample(41), sample(41)])], ids=["39", "41"])
def test_damage_is_an_error_or_a_loss(data):
    assert read_everything(data) == []
    for position in range(len(data)):
        with contextlib.suppress(InputError):
            assert f"cut off after {position:,} of {len(data):,} bytes" in read_everything(data[:position])[0]
        for byte in {b"\0", b"\xff"} - {data[position : position + 1]}:
            with contextlib.suppress(InputError):
                assert read_everything(data[:position] + byte + data[position + 1 :])


def test_a_container_of_nothing_but_headers():
    header = bytearray(Dex(41).to_bytes())
    data = b"".join(
        header[:0x70] + struct.pack("<2I", 501 * len(header), number * len(header)) for number in range(501)
    )
    with pytest.raises(InputError, match="more than 500 headers"):
        read_dex_files("app.dex", data)


def test_multidex_entries(tmp_path):
    library = DexLibrary([write_jar(tmp_path / "framework.jar", holding("One"), holding("Two"))])

    assert class_in(library, FRAMEWORK) == "One"
    assert class_in(library, f"{FRAMEWORK}!classes2.dex") == "Two"
    assert class_in(library, f"{FRAMEWORK}:classes2.dex") == "Two"
    assert library.find(FRAMEWORK) is library.find(FRAMEWORK)
    for location in (f"{FRAMEWORK}!classes3.dex", "/system/framework/work.jar", "", "/", "!classes2.dex"):
        assert library.find(location) is None


def test_containers_are_numbered_straight_through(tmp_path):
    pair = container([holding("One", 41), holding("Two", 41)])
    (tmp_path / "loose.dex").write_bytes(pair)
    write_jar(tmp_path / "framework.jar", pair, holding("Three"))
    library = DexLibrary([tmp_path])

    found = [class_in(library, f"{FRAMEWORK}!classes{number}.dex") for number in ("", 2, 3, 4)]
    assert found == ["One", "Two", "Three", None]
    assert class_in(library, "loose.jar!classes2.dex") == "Two"


def test_the_longest_common_suffix_wins(tmp_path):
    write_jar(place(tmp_path, "apex/com.android.art/javalib/core-oj.jar"), holding("Apex"))
    write_jar(place(tmp_path, "system/framework/core-oj.jar"), holding("System"), holding("Second"))
    library = DexLibrary([tmp_path])

    assert class_in(library, "/apex/com.android.art/javalib/core-oj.jar") == "Apex"
    assert class_in(library, "/system/framework/core-oj.jar") == "System"
    assert library.find("/apex/com.android.art/javalib/core-oj.jar!classes2.dex") is None


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("framework/classes.dex", "framework/classes2.dex"),
        ("out/framework.jar/classes.dex", "out/framework.jar/classes2.dex"),
        ("framework.dex", "framework_classes2.dex"),
    ],
)
def test_loose_files_stand_in_for_a_stripped_jar(tmp_path, first, second):
    write_jar(place(tmp_path, "system/framework/framework.jar"))
    holding("One").write(place(tmp_path, first))
    holding("Two").write(place(tmp_path, second))
    library = DexLibrary([tmp_path])

    assert class_in(library, FRAMEWORK) == "One"
    assert class_in(library, f"{FRAMEWORK}!classes2.dex") == "Two"
    assert library.find(f"{FRAMEWORK}!classes3.dex") is None


def test_a_relative_path_keeps_its_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(holding("One").write(place(tmp_path, "android.test.base/classes.dex")).parent)

    assert class_in(DexLibrary(["classes.dex"]), "/system/framework/android.test.base.jar") == "One"


def test_the_only_apk_named_stands_for_the_installed_one(tmp_path):
    apks = [write_jar(tmp_path / name, holding("App")) for name in ("app-release.apk", "other.apk")]

    assert class_in(DexLibrary(apks[:1]), "/data/app/~~a==/app-b==/base.apk") == "App"
    assert DexLibrary(apks).find("base.apk") is None


def test_files_are_known_by_content(tmp_path):
    holding("One").write(tmp_path / "framework.jar")
    write_jar(tmp_path / "services", holding("Two"))
    library = DexLibrary([tmp_path])

    assert [class_in(library, name) for name in (FRAMEWORK, "services.jar")] == ["One", "Two"]


def test_damage_in_a_folder_matters_only_when_asked_for(tmp_path):
    whole = write_jar(tmp_path / "framework.jar", holding("One")).read_bytes()
    (tmp_path / "cut.jar").write_bytes(whole[:-30])
    write_jar(tmp_path / "compact.jar", b"cdex001\0" + bytes(200))
    library = DexLibrary([tmp_path])

    assert class_in(library, FRAMEWORK) == "One"
    with pytest.raises(InputError, match=r"cut\.jar: the file is cut off or damaged"):
        library.find("cut.jar")
    with pytest.raises(InputError, match=r"compact\.jar!classes\.dex: this is compact dex"):
        library.find("compact.jar")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent.jar", "no such file"),
        ("notes.txt", "this is no dex file"),
        ("stripped.jar", "Android 7 to 9"),
        ("", "this folder holds no dex file"),
    ],
)
def test_a_path_without_dex_is_refused_in_one_line(tmp_path, name, message):
    (tmp_path / "notes.txt").write_text("notes")
    write_jar(tmp_path / "stripped.jar")
    with pytest.raises(InputError, match=message) as refusal:
        DexLibrary([tmp_path / name])

    assert "\n" not in str(refusal.value)


def test_the_builder_refuses_a_taken_index():
    with pytest.raises(ValueError, match="taken"):
        sample().add_class("app.Other", type_index=7)
