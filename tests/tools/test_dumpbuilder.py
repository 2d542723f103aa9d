"""The builder is the other tests' oracle, so it is held to numbers read from real dumps and boot images."""

import lzma
from itertools import pairwise
from pathlib import Path

import pytest

from artdump_parsers.hprof.records import FILE_HEADER, HeapId, SubTag, Tag, records_for
from artdump_parsers.model.value_types import width_table
from artdump_parsers.vm.releases import RELEASES
from dumpbuilder import DIALECTS, ROOT_KINDS, Dump, RawDump, hprof_conv, several_snapshots, write_phone
from dumpbuilder.hprof.reading import HEAP_TAGS, sub_records, top_level_records
from sample_dumps import make_phone

WITH_CLASS_STATICS = DIALECTS[DIALECTS.index("8.1") : -1]


class Written:
    """A dump, read back."""

    def __init__(self, data):
        id_size = FILE_HEADER.parse(data).id_size
        bodies = records_for(id_size).bodies
        records = list(top_level_records(data))
        self.tags = [tag for tag, _ in records]
        strings = [bodies[Tag.STRING].parse(body) for tag, body in records if tag == Tag.STRING]
        self.text = {string.id: string.text.decode() for string in strings}
        loads = [bodies[Tag.LOAD_CLASS].parse(body) for tag, body in records if tag == Tag.LOAD_CLASS]
        self.class_names = {load.id: self.text[load.name] for load in loads}
        self.segments = [list(sub_records(body, id_size)) for tag, body in records if tag in HEAP_TAGS]
        self.records = [record for segment in self.segments for record in segment]
        self.objects = {r.members.id: r.members for r in self.records if r.tag.name.endswith("_DUMP")}

    def ids(self, tag):
        return [record.members.id for record in self.records if record.tag is tag]

    def statics(self, cls):
        return {self.text[static.name]: static.value for static in self.objects[cls.id].statics}

    def fields(self, cls):
        return [self.text[field.name] for field in self.objects[cls.id].fields]


def small_app(android, **options):
    dump = Dump(android, **options)
    loader = dump.loader()
    node = dump.define(
        "app.Node", {"weight": "int", "next": "object"}, {"head": None, "COUNT": ("int", 3)}, loader=loader
    )
    node.statics["head"] = dump.new(node, weight=-1, next=dump.new(node, space="zygote"))
    dump.array(node, [node.statics["head"], None, 0x1234])
    dump.array("java.lang.Object", ["", "plain", "\N{SNOWMAN}"])
    dump.array("long", [1, -1])
    dump.array("byte", 20_000)
    for kind in ROOT_KINDS:
        dump.root(loader, kind)
    return dump


@pytest.mark.parametrize(
    ("name", "flags", "class_size", "object_size", "bitmap", "instance_size"),
    [
        ("java.lang.Object", 0x1, 216, 8, 0, 8),
        ("java.lang.ClassLoader", 0x20, 112, 40, 0, 40),
        ("java.lang.DexCache", 0x40, 216, 112, 0x3, 112),
        ("java.lang.ref.Reference", 0, 114, 24, 0, 24),
        ("java.lang.ref.SoftReference", 0x80, 272, 32, 0x7, 32),
        ("java.lang.ref.WeakReference", 0x100, 264, 24, 0x7, 24),
        ("java.lang.ref.FinalizerReference", 0x200, 276, 36, 0x77, 36),
        ("java.lang.ref.PhantomReference", 0x400, 264, 24, 0x7, 24),
        ("java.lang.Object[]", 0x80000008, 216, 0, 0, 12),
        ("byte[]", 0x1001, 216, 0, 0, 12),
        ("char[]", 0x40001001, 216, 0, 0, 12),
        ("long[]", 0xC0001001, 216, 0, 0, 16),
        ("int", 0, 112, 0, 0, 0),
    ],
)
def test_core_classes_match_a_real_android_16_dump(
    name, flags, class_size, object_size, bitmap, instance_size
):
    dump = Dump("16")
    written = Written(dump.to_bytes())
    statics = written.statics(dump.classes[name])
    words = ("classFlags", "classSize", "objectSize", "referenceInstanceOffsets")
    assert [statics[f"$class${word}"] % 2**32 for word in words] == [flags, class_size, object_size, bitmap]
    assert written.objects[dump.classes[name].id].instance_size == instance_size


@pytest.mark.parametrize("pointer_size", [4, 8])
@pytest.mark.parametrize("android", WITH_CLASS_STATICS)
def test_statics_and_overhead_add_up_to_the_class_size(android, pointer_size):
    dump = small_app(android, pointer_size=pointer_size)
    # Bytes in the gap ahead of a long leave overheads of 4, 3, 2, 1 and 0.
    for count in range(5):
        statics = {"a": None, "wide": ("long", 0)} | {f"b{n}": ("byte", 0) for n in range(count)}
        dump.define(f"app.Gap{count}", statics=statics, interface=True)
    written = Written(dump.to_bytes())
    for cls in dump.classes.values():
        listed = sum(width_table(4)[static.type] for static in written.objects[cls.id].statics)
        overhead = written.objects[cls.id | 1].count if cls.id | 1 in written.objects else 0
        assert listed + overhead == written.statics(cls)["$class$classSize"] == cls.class_size


@pytest.mark.parametrize(
    ("android", "length"), [("dalvik", 48), ("5.1", 16), ("6", 16), ("7.1", 112), ("14", 100)]
)
def test_overhead_array_follows_the_formula_of_its_release(android, length):
    dump = small_app(android)
    assert Written(dump.to_bytes()).objects[dump.classes["app.Node"].id | 1].count == length


@pytest.mark.parametrize("android", RELEASES)
def test_laying_out_the_fields_of_class_gives_the_size_of_the_struct(android):
    assert Dump(android).classes["java.lang.Class"].object_size == RELEASES[android].sizeof("mirror::Class")


@pytest.mark.parametrize(
    ("android", "size"), [("6", 40), ("7.1", 72), ("9", 92), ("10", 104), ("13", 108), ("14", 112)]
)
def test_dex_cache_has_the_size_found_in_boot_images(android, size):
    assert Dump(android).classes["java.lang.DexCache"].object_size == size


@pytest.mark.parametrize(
    ("android", "words"),
    [
        ("2015", [0x10, 0x5, 0x80, 0x1]),
        ("14", [0x10, 0x5, 0x100, 0x1]),
        ("15-qpr2", [0x10, 0x5, 0x100, 0x80001001]),
        ("16-qpr2", [0x4010, 0x6006, 0x4100, 0x80005002]),
    ],
)
def test_flags_are_numbered_as_in_the_release(android, words):
    classes = Dump(android).classes
    names = ("java.lang.Class", "java.lang.String", "java.lang.ref.WeakReference", "int[]")
    assert [classes[name].flags for name in names] == words


def test_stored_flags_can_disagree_with_the_true_ones():
    dump = Dump()
    cls = dump.define("app.Empty", stored_flags=0x8)
    assert (cls.flags, Written(dump.to_bytes()).statics(cls)["$class$classFlags"]) == (0x1, 0x8)


@pytest.mark.parametrize(("android", "bitmap", "extra"), [("14", 0xC0000000, 0), ("16", 0x80000002, 8)])
def test_a_reference_bitmap_that_overflows(android, bitmap, extra):
    dump = Dump(android)
    wide = dump.define("app.Wide", {f"f{n}": "object" for n in range(33)})
    assert (wide.reference_bitmap, wide.class_size - dump.define("app.Empty").class_size) == (bitmap, extra)


@pytest.mark.parametrize(("android", "size"), [("dalvik", 28), ("5.1", 28), ("14", 24), ("jvm", 28)])
def test_narrow_fields_fill_the_gap_ahead_of_a_long(android, size):
    fields = {"a": "object", "b": "long", "c": "byte", "d": "short"}
    assert Dump(android).define("app.Mixed", fields).object_size == size


def test_strings_get_invented_arrays():
    dump = Dump("14")
    empty, plain, wide = dump.string(""), dump.string("123456789"), dump.string("\N{SNOWMAN}")
    written = Written(dump.to_bytes())
    assert written.fields(plain.cls) == ["count", "hash", "value"]
    arrays = [written.objects[id].data for id in (empty.id + 8, plain.id + 16, wide.id + 16)]
    assert arrays == [b"", b"123456789", b"\x26\x03"]
    assert [empty.size, plain.size, wide.size] == [16, 32, 24]


@pytest.mark.parametrize(
    ("android", "sticky"), [("dalvik", True), ("6", True), ("8.0", True), ("8.1", False)]
)
def test_app_classes_are_roots_until_the_loader_lists_them(android, sticky):
    dump = small_app(android)
    node = dump.classes["app.Node"]
    written = Written(dump.to_bytes())
    listed = written.objects[node.loader.id + 4].elements if node.loader.id + 4 in written.objects else []
    assert (node.id in written.ids(SubTag.ROOT_STICKY_CLASS), node.id in listed) == (sticky, not sticky)


def test_segments_are_cut_and_labelled_as_art_does():
    dump = Dump("14")
    for _ in range(400):
        dump.root(dump.classes["int"], "sticky_class")
        dump.string("text", space="zygote")
    written = Written(dump.to_bytes(empty_segments=0))
    assert [] in written.segments
    assert written.ids(SubTag.ROOT_VM_INTERNAL) == [item.id for item in dump.objects]
    for segment in written.segments:
        tags = [record.tag for record in segment if not record.tag.name.startswith("ROOT")]
        assert tags[:1] in ([], [SubTag.HEAP_DUMP_INFO])
        assert sum(len(record.data) for record in segment[:-3]) < 4096


def test_hotspot_names_and_sizes():
    dump = small_app("jvm")
    written = Written(dump.to_bytes(segments=False))
    assert {"app/Node", "[Lapp/Node;", "[J"} <= set(written.class_names.values())
    assert written.objects[dump.classes["app.Node"].id].instance_size == 8 + 4
    assert (dump.new("app.Node").size, dump.string("").size, dump.array("byte", 1).size) == (24, 24, 24)
    assert written.tags[-1] == Tag.HEAP_DUMP


@pytest.mark.parametrize("id_size", [4, 8])
@pytest.mark.parametrize("android", DIALECTS)
def test_every_dialect_writes_each_object_at_an_address_of_its_own(android, id_size):
    dump = small_app(android, id_size=id_size)
    dump.new("app.Node", id=dump.new("app.Node").id + 32)
    dump.array("int", 10)
    by_address = sorted(dump.objects, key=lambda item: item.id)
    assert all(low.id + low.size <= high.id for low, high in pairwise(by_address))
    assert {item.id for item in dump.objects} <= Written(dump.to_bytes()).objects.keys()


@pytest.mark.parametrize("options", [{"shuffle": 1}, {"order": "instances_first"}, {"order": "address"}])
def test_orders_change_the_order_only(options):
    dump = small_app("14")
    plain, reordered = Written(dump.to_bytes()), Written(dump.to_bytes(**options))
    assert list(plain.objects) != list(reordered.objects)
    assert sorted(plain.objects) == sorted(reordered.objects)


def test_hprof_conv_loses_spaces_and_android_root_kinds():
    dump = small_app("14")
    converted = Written(hprof_conv(dump.to_bytes()))
    assert not {SubTag.HEAP_DUMP_INFO, SubTag.ROOT_VM_INTERNAL} & {record.tag for record in converted.records}
    app_only = Written(hprof_conv(dump.to_bytes(), app_only=True))
    in_zygote = dump.classes["app.Node"].statics["head"]["next"]
    assert (in_zygote.id in converted.objects, in_zygote.id in app_only.objects) == (True, False)
    assert dump.classes["java.lang.String"].id in app_only.objects


def test_several_snapshots_share_a_file():
    assert Written(several_snapshots(Dump("jvm"), small_app("jvm"))).tags.count(Tag.HEAP_DUMP_END) == 2


def test_raw_layer_writes_every_tag_and_wrong_lengths():
    raw = RawDump()
    for tag in raw.records.bodies:
        raw.record(tag)
    typed = (SubTag.PRIMITIVE_ARRAY_DUMP, SubTag.PRIMITIVE_ARRAY_NODATA)
    raw.segment(*(raw.sub(tag, type=8) if tag in typed else raw.sub(tag) for tag in SubTag))
    *_, (_, body) = top_level_records(raw.to_bytes())
    assert [record.tag for record in sub_records(body, 4)] == list(SubTag)
    raw.segment(raw.sub(SubTag.HEAP_DUMP_INFO, heap=HeapId.APP), length=0xFFFF)
    assert raw.parts[-1] == bytes.fromhex("1c 00000000 0000ffff fe 00000041 00000000")


def small_phone(folder, **options):
    sizes = {"objects": 4000, "classes": 150, "boot_objects": 1500, "boot_classes": 120}
    return Written(write_phone(folder / "phone.hprof", **sizes | options).read_bytes())


def real_objects_by_space(written):
    """Each real object's record, by id. Invented arrays lie inside the object before them, or at odd ids."""
    spaces, string_arrays = {}, set()
    for record in written.records:
        members = record.members
        if record.tag is SubTag.HEAP_DUMP_INFO:
            objects = spaces.setdefault(written.text[members.name], {})
        elif record.tag.name.endswith("_DUMP") and members.id % 8 == 0 and members.id not in string_arrays:
            objects[members.id] = record
            if written.class_names.get(members.get("class_id")) == "java.lang.String":
                string_arrays.add(int.from_bytes(members.data[8:12]))
    return spaces


def test_bulk_phone_has_the_objects_asked_for(tmp_path):
    written = small_phone(tmp_path)
    spaces = real_objects_by_space(written)
    assert (len(spaces["image"]) + len(spaces["zygote"]), len(spaces["app"])) == (1500, 2500)
    assert len(written.ids(SubTag.CLASS_DUMP)) == 150
    assert set(written.ids(SubTag.ROOT_VM_INTERNAL)) == spaces["image"].keys() | spaces["zygote"].keys()
    elements = {id for members in written.objects.values() for id in members.get("elements", ())}
    assert elements - {0} <= written.objects.keys()


def test_bulk_phones_with_one_boot_seed_share_image_and_zygote(tmp_path):
    def contents(**options):
        spaces = real_objects_by_space(small_phone(tmp_path, **options))
        return {
            # Name ids differ from file to file.
            space: {
                id: [static.value for static in r.members.statics] if r.tag is SubTag.CLASS_DUMP else r.data
                for id, r in objects.items()
            }
            for space, objects in spaces.items()
        }

    first, other_app, other_boot = contents(), contents(seed=1, objects=3000), contents(boot_seed=1)
    assert [first[space] == other_app[space] for space in ("image", "zygote", "app")] == [True, True, False]
    assert first["zygote"] != other_boot["zygote"]


def test_the_sample_phone_dump_is_what_its_recipe_builds():
    stored = Path(make_phone.__file__).with_name("phone.hprof.xz").read_bytes()
    is_current = lzma.decompress(stored) == make_phone.phone_dump()
    assert is_current, "run python -m sample_dumps.make_phone"
