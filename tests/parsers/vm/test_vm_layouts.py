"""The declarations of ART's types, against figures from ART's headers and against real files."""

import json
import struct

import pytest

from artdump_parsers.errors import UsageError
from artdump_parsers.formats import read_snapshot
from artdump_parsers.model.classes import Role
from artdump_parsers.model.value_types import ValueType, width_table
from artdump_parsers.vm.members import MemberKind
from artdump_parsers.vm.releases import RELEASES, TYPE_NAMES, release_named, releases_between, type_named

LAST = "16-qpr2"

# Type, first and last release, size with 4-byte pointers, size with 8-byte ones.
SIZES = [
    ("mirror::Object", "5.0", LAST, 8, 8),
    ("mirror::Array", "5.0", LAST, 12, 12),
    ("mirror::Reference", "5.0", LAST, 24, 24),
    ("mirror::String", "5.0", "5.1", 24, 24),
    ("mirror::String", "6", LAST, 16, 16),
    ("mirror::Class", "5.0", "5.1", 108, 108),
    ("mirror::Class", "6", "6", 136, 136),
    ("mirror::Class", "2015-before", "2015-before", 120, 120),
    ("mirror::Class", "2015", "2015", 124, 124),
    ("mirror::Class", "7.0", "7.1", 128, 128),
    ("mirror::Class", "8.0", "15-qpr2", 120, 120),
    ("mirror::Class", "16", "16", 112, 112),
    ("mirror::Class", LAST, LAST, 108, 108),
    ("mirror::ClassLoader", "5.0", "6", 20, 20),
    ("mirror::ClassLoader", "2015-before", "2015", 32, 32),
    ("mirror::ClassLoader", "7.0", LAST, 40, 40),
    ("mirror::DexCache", "5.0", "2015", 40, 40),
    ("mirror::DexCache", "7.0", "7.1", 72, 72),
    ("mirror::DexCache", "8.0", "9", 92, 92),
    ("mirror::DexCache", "10", "10", 104, 104),
    ("mirror::DexCache", "11", "13", 108, 108),
    ("mirror::DexCache", "14", LAST, 112, 112),
    ("ArtField", "5.0", "5.1", 24, 24),
    ("ArtField", "6", LAST, 16, 16),
    ("ArtMethod", "5.0", "5.0", 72, 72),
    ("ArtMethod", "5.1", "5.1", 48, 64),
    ("ArtMethod", "6", "6", 40, 56),
    ("ArtMethod", "2015-before", "2015", 36, 48),
    ("ArtMethod", "7.0", "7.1", 36, 56),
    ("ArtMethod", "8.0", "8.1", 32, 48),
    ("ArtMethod", "9", "11", 28, 40),
    ("ArtMethod", "12", LAST, 24, 32),
]

CLASS_RELEASES = ("5.0", "5.1", "6", "2015-before", "2015", "7.1", "14", "16", LAST)
CLASS_OFFSETS = {
    "component_type_": (12, 12, 12, 12, 12, 16, 12, 12, 12),
    "name_": (36, 36, 28, 28, 28, 28, 28, 28, 28),
    "super_class_": (44, 44, 32, 32, 32, 32, 32, 32, 32),
    "ifields_": (24, 28, 56, 56, 56, 56, 40, None, None),
    "access_flags_": (60, 60, 44, 44, 44, 44, 64, 56, 56),
    "class_flags_": (None, None, None, None, 80, 80, 68, 60, 60),
    "class_size_": (64, 64, 80, 80, 84, 84, 72, 64, 64),
    "num_reference_instance_fields_": (80, 80, 104, 96, 100, 100, 88, 80, 80),
    "object_size_": (88, 88, 120, 104, 108, 108, 96, 88, 88),
    "reference_instance_offsets_": (96, 96, 128, 112, 116, 116, 108, 100, 100),
    "status_": (104, 104, 132, 116, 120, 120, 112, 104, 104),
}


@pytest.mark.parametrize(("name", "first", "last", "narrow", "wide"), SIZES)
def test_sizes(name, first, last, narrow, wide):
    for release in releases_between(first, last):
        assert (release.sizeof(name, 4), release.sizeof(name)) == (narrow, wide), release.name


def test_the_sizes_cover_every_type_in_every_release():
    covered = {(name, each.name) for name, first, last, *_ in SIZES for each in releases_between(first, last)}
    assert covered == {(name, release) for name in TYPE_NAMES for release in RELEASES}


@pytest.mark.parametrize("member", CLASS_OFFSETS)
def test_offsets_in_a_class(member):
    def offset(release):
        return {each.name: each.offset for each in RELEASES[release].members("mirror::Class")}.get(member)

    assert tuple(map(offset, CLASS_RELEASES)) == CLASS_OFFSETS[member]


@pytest.mark.parametrize(
    ("name", "member", "first", "last", "offset"),
    [
        ("mirror::Reference", "referent_", "5.0", LAST, 20),
        ("mirror::DexCache", "location_", "5.0", "7.1", 12),
        ("mirror::DexCache", "location_", "8.0", "10", 8),
        ("mirror::DexCache", "location_", "11", LAST, 12),
        ("mirror::ClassLoader", "class_table_", "7.0", LAST, 32),
        ("mirror::ClassLoader", "name_", "15", LAST, 8),
        ("ArtField", "offset_", "6", LAST, 12),
        ("ArtMethod", "entry_point_from_quick_compiled_code_", "12", LAST, 24),
    ],
)
def test_other_offsets(name, member, first, last, offset):
    assert {release.offsetof(name, member) for release in releases_between(first, last)} == {offset}


@pytest.mark.parametrize("pointer_size", [4, 8])
@pytest.mark.parametrize("release", RELEASES.values(), ids=RELEASES)
def test_members_are_aligned_and_distinct(release, pointer_size):
    for name in TYPE_NAMES:
        members = release.members(name, pointer_size)
        assert all(member.offset % member.size == 0 for member in members), name
        assert len({member.name for member in members}) == len(members), name


@pytest.mark.parametrize("release", RELEASES.values(), ids=RELEASES)
def test_heap_objects_have_their_references_first(release):
    for name in filter(release.is_heap_object, TYPE_NAMES):
        offsets = [release.offsetof(name, member) for member in release.reference_members(name)]
        assert offsets == list(range(8, 8 + 4 * len(offsets), 4)), name


def test_a_declaration_tells_each_kind():
    def kinds(pointer_size):
        return " ".join(member.kind.value for member in RELEASES["9"].members("ArtMethod", pointer_size))

    assert kinds(8) == "reference integer integer integer integer integer padding pointer pointer"
    assert kinds(4) == "reference integer integer integer integer integer pointer pointer"
    assert RELEASES["9"].reference_members("ArtField") == ["declaring_class_"]


@pytest.mark.parametrize("spelling", ["dexcache", "mirror::DexCache", "art::mirror::DexCache", " dex_cache"])
def test_type_names_are_forgiving(spelling):
    assert type_named(spelling) == "mirror::DexCache"


@pytest.mark.parametrize("spelling", ["", "mirror::", "Klass"])
def test_an_unknown_type_is_refused(spelling):
    with pytest.raises(UsageError, match="choose from mirror::Object, mirror::Class"):
        type_named(spelling)


def plain(name):
    return name.replace("_idx_", "_index_").replace("_", "").lower()


@pytest.mark.parametrize(
    ("java_name", "name"),
    [
        ("java.lang.Class", "mirror::Class"),
        ("java.lang.ClassLoader", "mirror::ClassLoader"),
        ("java.lang.DexCache", "mirror::DexCache"),
        ("java.lang.ref.Reference", "mirror::Reference"),
    ],
)
def test_a_real_dump_declares_the_same_fields(corpus, java_name, name):
    classes = read_snapshot(corpus / "hprof/android/art16.hprof.xz", None).classes
    fields, row, widths = classes.fields, classes.names.index(java_name), width_table(4)
    own = [each for each in range(*fields.starts[row : row + 2]) if fields.roles[each] == Role.DECLARED]
    dumped = {
        plain(fields.name(each)): (widths[fields.types[each]], fields.types[each] == ValueType.OBJECT)
        for each in own
    }
    members = RELEASES["16"].members(name)[2:]

    assert dumped == {plain(each.name): (each.size, each.kind is MemberKind.REFERENCE) for each in members}
    if name != "mirror::Class":
        assert classes.instance_sizes[row] == RELEASES["16"].sizeof(name)


class PlainImages:
    """The memory of uncompressed boot images."""

    def __init__(self, folder):
        self.images = {}
        for path in folder.glob("boot*.art"):
            data = path.read_bytes()
            (begin,) = struct.unpack_from("<I", data, 16 if data[4:7] >= b"074" else 8)
            self.images[begin] = data

    def word(self, address):
        begin = max(each for each in self.images if each <= address)
        return struct.unpack_from("<I", self.images[begin], address - begin)[0]


@pytest.mark.parametrize(
    ("folder", "android", "pointer_size"),
    [
        ("a7.1-angler-arm64", "7.1", 8),
        ("a8.0-fugu-x86", "8.0", 4),
        ("a8.1-tiare-arm", "8.1", 4),
        ("a9-hoki-arm", "9", 4),
        ("a10-teracube-arm64", "10", 8),
    ],
)
def test_real_images_agree(corpus, folder, android, pointer_size):
    known = json.loads((corpus / "art-images/expected.json").read_text())["sets"][folder]
    classes = {name: int(address, 16) for name, address in known["well_known_classes"].items() if address}
    word, release = PlainImages(corpus / "art-images" / folder).word, release_named(android)

    def member(class_name, name):
        return word(classes[class_name] + release.offsetof("mirror::Class", name))

    for name in ("Object", "Reference", "ClassLoader", "DexCache"):
        assert member(name, "object_size_") == release.sizeof(f"mirror::{name}")

    # A Java class's fields lie exactly where the members of its mirror do.
    for name in ("Class", "Reference", "ClassLoader", "DexCache"):
        array, size = member(name, "ifields_"), release.sizeof("ArtField")
        first = array + 4 + release.offsetof("ArtField", "offset_")
        offsets = sorted(word(first + index * size) for index in range(word(array)))
        assert offsets == [each.offset for each in release.members(f"mirror::{name}")[2:] if each.name]

    methods, size = member("String", "methods_"), release.sizeof("ArtMethod", pointer_size)
    assert {word(methods + pointer_size + index * size) for index in range(50)} == {classes["String"]}
