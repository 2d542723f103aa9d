"""Real images from Android 7 to 16, against figures that were computed apart from artdump."""

import json
from collections import Counter
from functools import cache

import numpy as np
import pytest

from artdump.flags.flagged import FlaggedHeap
from artdump.flags.kinds import Kind
from artdump.heap.model import HeapModel
from artdump.heap.shapes import instantiable_by_access_flags
from artdump_parsers.compute.columns import MISSING, NULL, UNKNOWN, row_of_each_item
from artdump_parsers.image.reader import read_images
from artdump_parsers.model.classes import Role
from artdump_parsers.model.snapshot import RootKind
from artdump_parsers.model.spaces import Space
from artdump_parsers.model.value_types import ValueType
from artdump_parsers.vm.class_size import ClassGeometry

RELEASES = {
    "a7.0-mido-arm64": "7.0",
    "a7.1-angler-arm64": "7.1",
    "a8.0-fugu-x86": "8.0",
    "a8.1-tiare-arm": "8.1",
    "a9-hoki-arm": "9",
    "a10-teracube-arm64": "10",
    "a11-mdarcy-arm64": "11",
    "a12-bonito-arm64": "12",
    "a13-aurora-arm": "13",
    "a14-redfin-arm64": "14",
    "a15-gsi-arm": "15",
    "a15qpr2-gsi-arm64": "15-qpr2",
    "a16-cm6-arm64": "16-qpr2",
}
APPS = [
    "a9-hoki-arm/services.art",
    "a13-aurora-arm/ClockworkFlashlight.art",
    "a13-aurora-arm/ClockworkPhone.art",
    "a13-aurora-arm/WeatherClockwork.art",
    "a14-redfin-arm64/services.art",
    "a15qpr2-gsi-arm64/services.art",
]
CORE_NAMES = {
    **{
        name: f"java.lang.{name}"
        for name in ("Class", "Object", "String", "DexCache", "ClassLoader", "Record")
    },
    **{kind: f"java.lang.ref.{kind}Reference" for kind in ("Soft", "Weak", "Finalizer", "Phantom")},
    "Reference": "java.lang.ref.Reference",
}


@cache
def expected_sets(corpus):
    return json.loads((corpus / "art-images/expected.json").read_text())["sets"]


class Case:
    def __init__(self, corpus, name):
        self.set_name, _, self.app = name.partition("/")
        self.expected = expected_sets(corpus)[self.set_name]
        images = self.expected["images"]
        self.images = [each for file, each in images.items() if not each["app_image"] or file == self.app]
        self.snapshot = read_images(corpus / "art-images" / name)
        self.classes, self.objects = self.snapshot.classes, self.snapshot.objects
        self.heap = HeapModel(self.snapshot)
        self.flagged = FlaggedHeap(self.heap, None, None)

    def is_within(self, image, addresses):
        begin = int(image["image_begin"], 16)
        return (addresses >= begin) & (addresses < begin + image["image_size"])

    def classes_in(self, image):
        return self.is_within(image, self.classes.ids) & self.classes.is_present

    def slots(self, holder):
        starts, targets = self.heap.references
        return targets[starts[holder] : starts[holder + 1]]

    def instances(self, class_name):
        return np.flatnonzero(self.classes.named(class_name)[self.objects.classes])


@pytest.fixture(scope="module", params=[*RELEASES, *APPS])
def case(request, corpus):
    return Case(corpus, request.param)


def histogram(words):
    return {f"{word:#x}": count for word, count in Counter(words.tolist()).items()}


def test_the_cases_cover_every_file_and_every_decidable_class(corpus):
    sets = expected_sets(corpus)
    images = {
        f"{name}/{file}": image for name, each in sets.items() for file, image in each["images"].items()
    }
    assert set(sets) == set(RELEASES)
    assert {name for name, image in images.items() if image["app_image"]} == set(APPS)
    assert sum(image["flags_rebuild"]["checked"] for image in images.values()) == 127_581


def test_origin(case):
    origin, image = case.snapshot.origin, case.images[0]
    assert origin.format == f"ART image {image['image_version']}"
    assert origin.pointer_size == image["pointer_size"]
    assert [release.name for release in origin.releases] == [RELEASES[case.set_name]]
    assert case.flagged.layout.release.sizeof("mirror::Class") == image["sizeof_class"]
    assert case.snapshot.notices == case.snapshot.losses
    assert case.flagged.notices() == []
    assert bool(case.snapshot.losses) != case.expected["boot_set_complete"]
    assert set(case.snapshot.roots.kinds) <= {RootKind.VM_INTERNAL}


def test_objects_bytes_and_classes(case):
    sizes, stored = case.heap.sizes.of_objects, case.classes.stored
    assert len(case.objects) == sum(image["object_count"] for image in case.images)
    for image in case.images:
        objects, classes = case.is_within(image, case.objects.ids), case.classes_in(image)
        assert (objects.sum(), sizes[objects].sum()) == (image["object_count"], image["object_bytes"])
        assert (case.objects.spaces[objects] == (Space.APP if image["app_image"] else Space.IMAGE)).all()
        assert classes.sum() == image["class_count"]
        assert sizes[case.classes.objects[classes]].sum() == image["class_bytes"]
        assert histogram(stored.flags[classes]) == image["class_flags_histogram"]
        flags = stored.flags[case.objects.classes[objects]]
        assert histogram(flags[flags != UNKNOWN]) == image["objects_by_class_flags"]
        assert (flags == UNKNOWN).sum() == image["objects_whose_class_is_in_an_absent_file"]


def test_rebuilt_flags_equal_the_stored_ones(case):
    assert not case.flagged.is_mismatched.any()
    for image in case.images:
        assert case.flagged.is_checked[case.classes_in(image)].sum() == image["flags_rebuild"]["checked"]


def test_the_cost_of_the_field_is_exact(case):
    for image in case.images:
        cost = image["flags_field_cost"]["bytes"]
        assert case.flagged.costs.total(case.classes_in(image)) == (cost, cost, cost)


def test_the_formula_gives_every_class_size(case):
    origin, shapes, stored = case.snapshot.origin, case.heap.shapes, case.classes.stored
    instantiable, _ = instantiable_by_access_flags(case.classes)
    geometry = ClassGeometry(origin.releases[-1], origin.pointer_size)
    sizes = geometry.class_sizes(
        instantiable, stored.vtable_lengths, shapes.statics, shapes.reference_extents
    )
    present = case.classes.is_present
    assert (sizes == stored.class_sizes)[present].all()
    assert ((stored.vtable_lengths != UNKNOWN) == instantiable)[present].all()


def test_core_classes_have_their_names_and_all_names_differ(case):
    for short, address in case.expected["well_known_classes"].items():
        named = case.classes.named(CORE_NAMES[short]) & (case.classes.is_present | (address is not None))
        assert [f"{each:#x}" for each in case.classes.ids[named]] == ([address] if address else [])
    assert len(set(case.classes.names)) == len(case.classes)
    assert [name.endswith("[]") for name in case.classes.names] == case.classes.is_array.tolist()


def test_placeholders_guess_nothing(case):
    classes, absent = case.classes, ~case.classes.is_present
    assert not (absent.any() and case.expected["boot_set_complete"])
    assert (classes.superclasses[absent] == MISSING).all()
    for column in (classes.instance_sizes, classes.stored.flags, classes.stored.class_sizes):
        assert (column[absent] == UNKNOWN).all()
    is_opaque = (absent & ~classes.named("java.lang.Class"))[case.objects.classes]
    assert not np.diff(case.heap.references.starts)[is_opaque].any()


def test_references_into_present_files_hit_objects(case, monkeypatch):
    memory_type, asked = type(case.snapshot.contents.memory), []
    find = memory_type.find
    monkeypatch.setattr(memory_type, "find", lambda self, each: find(self, asked.append(each) or each))
    targets, addresses = case.snapshot.contents.references().targets, asked[-1]
    is_present = np.any([case.is_within(image, addresses) for image in case.images], axis=0)
    assert (case.objects.ids[targets[is_present]] == addresses[is_present]).all()
    assert (targets[~is_present] == np.where(addresses[~is_present], MISSING, NULL)).all()
    assert not ((targets == MISSING).any() and case.expected["boot_set_complete"])


def test_slots_agree_with_the_stored_bitmaps(case):
    classes, contents = case.classes, case.snapshot.contents
    if not classes.has_all_ancestors.any():
        return
    (field,) = classes.declared_fields("java.lang.Class", "referenceInstanceOffsets")
    stored = contents.field_bits(classes.objects[classes.is_present], field).astype(np.int64)
    # Bit k stands for the word at 8 + 4k, and the runtime leaves `referent` out.
    is_listed = classes.fields.is_slot.copy()
    is_listed[classes.declared_fields("java.lang.ref.Reference", "referent")] = False
    bits = np.minimum((contents.fields.offsets[is_listed] - 8) // 4, 32)
    own = np.zeros(len(classes), np.int64)
    np.add.at(own, classes.fields.owners[is_listed], 1 << bits)
    rebuilt = classes.hierarchy.sum(own)[: len(stored)]
    decided = classes.has_all_ancestors[: len(stored)]
    if case.snapshot.origin.releases[-1].overflow_bitmap:
        decided = decided & (classes.stored.vtable_lengths[: len(stored)] != UNKNOWN)
    fits = decided & (rebuilt < 2**31)
    assert fits.sum() > 0.9 * decided.sum()
    assert (stored[fits] == rebuilt[fits]).all()
    assert (stored[decided & ~fits] >= 2**31).all()


def test_each_slot_holds_the_value_of_its_field(case):
    classes, contents = case.classes, case.snapshot.contents
    starts, targets = case.heap.references
    ids = np.append(case.objects.ids, np.zeros(2, np.uint64))
    rows, holders = np.unique(case.objects.classes, return_index=True)
    for row, holder in list(zip(rows.tolist(), holders.tolist(), strict=True))[::5]:
        fields, owner = [], row
        while owner >= 0:
            own = range(*classes.fields.starts[owner : owner + 2])
            fields[:0], owner = filter(classes.fields.is_slot.__getitem__, own), classes.superclasses[owner]
        for field, target in zip(fields, case.slots(holder)[: len(fields)], strict=True):
            assert target == MISSING or ids[target] == contents.field_bits(np.array([holder]), field)[0]

    statics, present = classes.statics, classes.is_present
    counts = np.diff(starts)[classes.objects[present]]
    assert (counts == len(classes.head_slots) + statics.count(statics.is_slot)[present]).all()
    superclasses = targets[starts[classes.objects[present]] + classes.head_slots.index("superClass")]
    has_superclass = superclasses >= 0
    assert (superclasses == classes.objects[classes.superclasses[present]])[has_superclass].all()
    holders = row_of_each_item(starts)
    is_static = np.isin(holders, classes.objects[present])
    is_static &= np.arange(len(targets)) - starts[holders] >= len(classes.head_slots)
    values = targets[is_static]
    assert (ids[values] == classes.static_values[statics.is_slot])[values != MISSING].all()


@pytest.fixture(scope="module")
def android_9(corpus):
    return Case(corpus, "a9-hoki-arm/services.art")


@pytest.fixture(scope="module")
def android_14(corpus):
    return Case(corpus, "a14-redfin-arm64/services.art")


def own_fields(case, class_name, table="fields"):
    fields = getattr(case.classes, table)
    return np.flatnonzero(case.classes.named(class_name)[fields.owners]).tolist()


def test_the_fields_that_the_runtime_mirrors_are_named(android_14):
    fields = android_14.classes.fields

    def described(class_name):
        rows = own_fields(android_14, class_name)
        return [(fields.name(row), fields.roles[row], fields.is_slot[row]) for row in rows]

    assert described("java.lang.Object") == [
        ("shadow$_klass_", Role.HEADER, False),
        ("shadow$_monitor_", Role.HEADER, False),
    ]
    assert described("java.lang.ref.Reference") == [
        (name, Role.DECLARED, True) for name in ("pendingNext", "queue", "queueNext", "referent")
    ]
    head = "classLoader componentType dexCache extData ifTable name superClass vtable"
    assert android_14.classes.head_slots == tuple(head.split())
    assert [name for name, _, is_slot in described("java.lang.Class") if is_slot] == head.split()
    (timestamp,) = own_fields(android_14, "java.lang.ref.SoftReference")
    assert (fields.name(timestamp), fields.types[timestamp]) == ("field@24", ValueType.LONG)


def test_made_up_names_are_marked(case):
    classes = case.snapshot.classes
    assert classes.is_unnamed.tolist() == ["#" in name or "@" in name for name in classes.names]


def test_other_classes_are_named_by_dex_file_and_type_index(android_14):
    names, classes = android_14.classes.names, android_14.classes
    in_app = (android_14.heap.class_spaces == Space.APP) & ~classes.is_array
    assert {names[row].partition("#")[0] for row in np.flatnonzero(in_app)} == {
        "services.jar",
        "services.jar!classes2.dex",
        "services.jar!classes3.dex",
    }
    assert {"void", "int", "int[]", "byte[][]", "java.lang.String[]"} <= set(names)


def test_stored_names_values_and_text(android_9):
    classes, contents = android_9.classes, android_9.snapshot.contents
    assert {"java.util.HashMap$Node[]", "android.util.Range[]"} <= set(classes.names)
    longs = classes.static_values[own_fields(android_9, "java.lang.Long", "statics")].tolist()
    assert {2**63, 2**63 - 1, 64} <= set(longs)
    (row,) = np.flatnonzero(classes.named("java.lang.Integer"))
    slots = android_9.slots(classes.objects[row])
    tables = [contents.element_bits(each).tolist() for each in android_9.instances("int[]") if each in slots]
    assert [9, 99, 999, 9999, 99999, 999999, 9999999, 99999999, 999999999, 2**31 - 1] in tables
    assert "/system/framework/services.jar" in contents.texts(android_9.instances("java.lang.String"))
    (value,) = own_fields(android_9, "java.lang.Integer")
    boxed = contents.field_bits(android_9.instances("java.lang.Integer"), value).astype(np.int32)
    # Commoner values were placed with the first class to use them, in absent files.
    assert set(range(-128, -100)) <= set(boxed.tolist())


@pytest.mark.parametrize("name", ["a7.1-angler-arm64", "a8.0-fugu-x86", "a11-mdarcy-arm64"])
def test_dex_caches_hold_strings_and_types(corpus, name):
    case = Case(corpus, name)
    caches = case.instances("java.lang.DexCache")
    fields = case.classes.slot_counts[case.objects.classes[caches[0]]]
    held = np.concatenate([case.slots(cache)[fields:] for cache in caches])
    assert NULL not in held
    kinds = set(case.flagged.kinds[case.objects.classes[held[held >= 0]]])
    assert Kind.CLASS in kinds
    assert kinds <= {Kind.STRING, Kind.CLASS}


def test_the_loader_of_an_app_image_holds_its_class_table(android_14):
    classes = android_14.classes
    in_app = android_14.heap.class_spaces == Space.APP
    (loader,) = set(classes.loaders[in_app].tolist())
    held = android_14.slots(loader)[classes.slot_counts[android_14.objects.classes[loader]] :]
    assert len(held) == 4942
    assert set(classes.objects[in_app]) <= set(held)


@pytest.mark.parametrize("name", ["a7.1-angler-arm64", "a8.0-fugu-x86", "a9-hoki-arm"])
def test_absent_files_are_named(corpus, name):
    (loss,) = read_images(corpus / "art-images" / name).losses
    named = {word.rstrip(",") for word in loss.cause.split() if ".art" in word}
    assert named == set(expected_sets(corpus)[name]["absent_boot_files"])


@pytest.mark.parametrize("name", ["a10-teracube-arm64", "a15-gsi-arm", "a16-cm6-arm64"])
def test_absent_files_are_counted(corpus, name):
    (loss,) = read_images(corpus / "art-images" / name).losses
    # Nothing tells of the extension that the mainline jars are compiled into.
    absent = [file for file in expected_sets(corpus)[name]["absent_boot_files"] if "adservices" not in file]
    assert f"lacks {len(absent)} of its" in loss.cause
