"""`artdump layout` and its library calls."""

import csv
import io
import subprocess
import sys

import pytest

import artdump
from artdump_parsers.vm.releases import RELEASES, TYPE_NAMES
from dumpbuilder import Dump


def prose(run_result):
    return " ".join(run_result.out.split())


def cells(run_result):
    return [line.split() for line in run_result.out.splitlines()]


@pytest.fixture
def dump_of(tmp_path):
    def write(android, **options):
        path = tmp_path / "app.hprof"
        Dump(android, **options).write(path)
        return path

    return write


def test_one_type(run):
    result = run("layout", "mirror::Class", "--android", 14)

    assert (result.status, result.err) == (0, "")
    assert result.out.startswith("mirror::Class is 120 bytes in Android 14.")
    assert ["68", "4", "integer", "class_flags_", "<-", "the", "flags", "word"] in cells(result)
    assert ["118", "2", "integer", "virtual_methods_offset_"] in cells(result)
    assert "default" not in result.out


def test_padding_is_shown(run):
    assert ["20", "4", "padding"] in cells(run("layout", "classloader", "--android", 9))


def test_without_a_type_all_are_listed_and_the_default_is_named(run):
    result = run("layout")

    assert "in Android 14. That release is the default" in prose(result)
    assert ["mirror::DexCache", "112", "heap"] in cells(result)
    assert ["ArtMethod", "32", "native"] in cells(result)
    assert ["ArtMethod", "24", "native"] in cells(run("layout", "--pointer-size", 4))


def test_two_releases_side_by_side(run):
    result = run("layout", "class", "--android", "2015-before", "--android", 2015)

    assert "120 bytes in ART 2015, before the flags, and 124 in ART 2015 (+4)." in prose(result)
    assert ["44", "44", "4", "integer", "access_flags_"] in cells(result)
    assert ["+", "-", "80", "4", "integer", "class_flags_", "<-", "the", "flags", "word"] in cells(result)
    assert ["~", "80", "84", "4", "integer", "class_size_"] in cells(result)


def test_removed_and_retyped_members(run):
    rows = cells(run("layout", "dexcache", "--android", 6, "--android", 8))

    assert rows.index(["-", "8", "-", "4", "reference", "dex_"]) + 1 == rows.index(
        ["~", "12", "8", "4", "reference", "location_"]
    )
    assert ["!", "28", "64", "4→8", "ref→ptr", "strings_"] in rows


def test_a_list_of_two_releases(run):
    rows = cells(run("layout", "--android", 5, "--android", 15))

    assert ["ArtField", "24", "16", "-8", "heap→native"] in rows
    assert ["mirror::Object", "8", "8", "heap"] in rows
    assert ["mirror::ClassLoader", "40", "40", "~", "heap"] in cells(
        run("layout", "--android", 14, "--android", 15)
    )


@pytest.mark.parametrize("type_name", [None, *TYPE_NAMES])
def test_text_fits_80_columns(run, type_name):
    for other in ("2015-before", "5.0", "7.0", "16-qpr2"):
        result = run("layout", *filter(None, [type_name]), "--android", "2015-before", "--android", other)
        assert max(map(len, result.out.splitlines())) <= 80


def test_json(run):
    tables = run("layout", "class", "--android", "16-qpr2", "--format", "json").json["tables"]

    assert [(row["name"], row["size"], row["release"]) for row in tables["types"]] == [
        ("mirror::Class", 108, "16-qpr2")
    ]
    assert [row["offset"] for row in tables["fields"] if row["is_flags"]] == [60]
    assert sum(row["size"] for row in tables["fields"]) == 108


def test_csv_holds_what_the_text_shows(run):
    def names(*arguments):
        rows = csv.DictReader(io.StringIO(run("layout", *arguments, "--format", "csv").out))
        return [row["name"] for row in rows]

    assert names() == list(TYPE_NAMES)
    assert names("array") == ["klass_", "monitor_", "length_"]


def test_rows_are_cut_only_on_request(run):
    assert "virtual_methods_offset" in run("layout", "class", "--format", "markdown").out
    assert "The first 3 of 28 members" in run("layout", "class", "--limit", 3).out
    assert run("layout", "--limit", 0).status == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Klass"], "there is no type 'Klass'; choose from mirror::Object,"),
        (["Klass", "--dump", "absent.hprof"], "there is no type"),
        (["--android", 4], "no layout is known for Android 4"),
        (["--android", 7, "--android", 8, "--android", 9], "only two layouts"),
        (["--pointer-size", 2], "--pointer-size"),
    ],
)
def test_wrong_usage(run, arguments, message):
    result = run("layout", *arguments)

    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err


def test_an_absent_dump_is_unreadable(run, tmp_path):
    assert run("layout", "--dump", tmp_path / "absent.hprof").status == 3


@pytest.mark.parametrize("android", RELEASES)
def test_the_true_release_fits_and_any_doubt_is_marked(load, android):
    result = load(Dump(android)).layout()
    found, names = result.releases.iloc[0], list(RELEASES)
    truth = artdump.layout(android=android).fields

    assert found.source == "detected"
    assert names.index(found.oldest_fit) <= names.index(android) <= names.index(found.release)
    for name in result.types.name[~result.types.ambiguous]:
        shown, true = (table[table.type == name][["name", "offset"]] for table in (result.fields, truth))
        assert shown.reset_index(drop=True).equals(true.reset_index(drop=True))


@pytest.mark.parametrize("android", ["10", "14", "15"])
def test_other_types_narrow_what_the_class_layout_leaves_open(run, dump_of, android):
    assert f"layout is that of Android {android}." in prose(run("layout", "--dump", dump_of(android)))


def test_releases_that_cannot_be_told_apart_are_named(run, dump_of):
    path = dump_of("12", pointer_size=4)

    assert "fits Android 11 to 13, which differ in ArtMethod" in prose(run("layout", "--dump", path))
    assert "4-byte pointers, as in the dump" in prose(run("layout", "artmethod", "--dump", path))
    assert "fits Android 11 to 13, which agree" in prose(run("layout", "class", "--dump", path))


@pytest.mark.parametrize("dialect", ["dalvik", "jvm"])
def test_a_dump_without_a_layout(run, dump_of, dialect):
    path = dump_of(dialect)
    overridden = run("layout", "--dump", path, "--android", 9, "--format", "json").json["tables"]

    assert "Android 14's is assumed" in prose(run("layout", "--dump", path))
    assert [(row["release"], row["source"]) for row in overridden["releases"]] == [("9", "requested")]


def test_a_dump_beside_a_release(run, dump_of):
    result = run("layout", "class", "--dump", dump_of("7.1"), "--android", 16)

    assert "128 bytes in Android 7.1, and 112 in Android 16 (-16)" in prose(result)


def test_a_heap_keeps_what_it_was_loaded_with(load):
    releases = load(Dump("10"), android=16, pointer_size=4).layout().releases

    assert releases.release.tolist() == ["10", "16"]
    assert releases.pointer_size.tolist() == [4, 4]


def test_a_real_dump(run, corpus):
    result = run("layout", "class", "--dump", corpus / "hprof/android/art16.hprof.xz")

    assert result.out.startswith("mirror::Class is 112 bytes in Android 16.")


def test_the_library():
    assert artdump.layout("ArtMethod", android=[9, "12"], pointer_size=4).types["size"].tolist() == [28, 24]
    assert artdump.layout("class", android=[14, "14"]) == artdump.layout("class", android=14)
    with pytest.raises(artdump.UsageError, match="4 or 8"):
        artdump.layout(pointer_size=16)


def test_it_needs_no_compiler():
    script = (
        "import sys; from artdump.cli.main import run; sys.exit(run(['layout']) or 'numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=False).returncode == 0
