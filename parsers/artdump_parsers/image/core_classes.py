"""Identifies the classes that the runtime treats specially, by structure alone and never by their flags."""

from collections.abc import Sequence

import numpy as np

from artdump_parsers.compute.columns import NULL, Bools, Counts, Integers
from artdump_parsers.image.class_objects import PRIMITIVES, ClassObjects
from artdump_parsers.image.class_table import ClassTable
from artdump_parsers.image.image_roots import ImageRoots
from artdump_parsers.model.classes import CLASS, CLASS_LOADER, DEX_CACHE, OBJECT, REFERENCE, STRING
from artdump_parsers.vm.access_flags import ACC_ABSTRACT, ACC_INTERFACE

RECORD = "java.lang.Record"
REFERENCE_KINDS = [f"java.lang.ref.{kind}Reference" for kind in ("Soft", "Weak", "Finalizer", "Phantom")]

_FIRST_ROOTS = (
    CLASS,
    OBJECT,
    f"{CLASS}[]",
    f"{OBJECT}[]",
    STRING,
    DEX_CACHE,
    REFERENCE,
    "java.lang.reflect.Constructor",
    "java.lang.reflect.Field",
    "java.lang.reflect.Method",
    "java.lang.reflect.Proxy",
)
_FROM_LOADER_ROOT = (CLASS_LOADER, "java.lang.Throwable")


def name_core_classes(
    classes: ClassObjects, roots: ImageRoots, tables: Sequence[ClassTable]
) -> dict[int, str]:
    """By row."""
    ids = _without_roots(classes) | _from_class_roots(classes, roots.class_roots)
    rows = dict(zip(ids, classes.find(np.array(list(ids.values()), np.int64)).tolist(), strict=True))
    rows = {name: row for name, row in rows.items() if row >= 0}
    if classes.memory.files[0].header.version.class_table_keeps_hashes:
        rows |= _from_class_tables(classes, tables, rows)
    primitives = np.flatnonzero(classes.primitive_types).tolist()
    names = {row: PRIMITIVES[classes.primitive_types[row]] for row in primitives}
    return names | {row: name for name, row in rows.items()}


def _from_class_roots(classes: ClassObjects, class_roots: Counts) -> dict[str, int]:
    later = class_roots[classes.memory.files[0].header.version.class_loader_root :]
    pairs = [*zip(_FIRST_ROOTS, class_roots, strict=False), *zip(_FROM_LOADER_ROOT, later, strict=False)]
    return {name: int(address) for name, address in pairs}


def _without_roots(classes: ClassObjects) -> dict[str, int]:
    """What shows even where the file that has the class roots is absent."""
    memory = classes.memory
    caches = np.unique(memory.find(classes.member("dex_cache_")))
    locations = memory.member(caches[caches >= 0], "mirror::DexCache", "location_")
    texts = memory.find(np.concatenate([classes.member("name_"), locations]))
    is_interface = classes.member("access_flags_") & ACC_INTERFACE != 0
    return {
        CLASS: classes.class_class_id,
        OBJECT: _first(
            classes.member("super_class_")[is_interface | (classes.member("component_type_") != 0)]
        ),
        STRING: _first(memory.member(texts[texts >= 0], "mirror::Object", "klass_")),
    }


def _first(addresses: Integers) -> int:
    return int(addresses[0]) if len(addresses) else 0


def _from_class_tables(
    classes: ClassObjects, tables: Sequence[ClassTable], known: dict[str, int]
) -> dict[str, int]:
    shapes: dict[str, Bools] = {}
    if REFERENCE in known:
        shapes = dict.fromkeys(REFERENCE_KINDS, classes.superclasses == known[REFERENCE])
    if known.get(OBJECT, len(classes)) < len(classes.objects):
        shapes[RECORD] = _look_like_record(classes, known[OBJECT])
    rows = {}
    for name, has_shape in shapes.items():
        candidates = np.concatenate([table.candidates(name) for table in tables])
        shaped = np.flatnonzero(has_shape)
        matches = shaped[np.isin(classes.ids[shaped], candidates)]
        if len(matches) == 1:
            rows[name] = int(matches[0])
    return rows


def _look_like_record(classes: ClassObjects, object_row: int) -> Bools:
    """Abstract classes beside Object that add no field, interface or virtual method to it."""
    memory = classes.memory
    matches: Bools = classes.member("access_flags_") & (ACC_ABSTRACT | ACC_INTERFACE) == ACC_ABSTRACT
    matches &= classes.superclasses[: len(matches)] == object_row
    for name in ("dex_cache_", "iftable_", "object_size_"):
        matches &= classes.member(name) == classes.member(name)[object_row]
    vtables = np.where(matches, memory.find(classes.member("vtable_")), NULL)
    lengths = memory.member(np.maximum(vtables, 0), "mirror::Array", "length_")
    return (vtables >= 0) & (lengths == classes.vtable_lengths[object_row])  # type: ignore[no-any-return]
