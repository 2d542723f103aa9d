"""Finds the class objects, and reads what links them to each other and to their instances."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from artdump_parsers import limits
from artdump_parsers.compute.columns import (
    MISSING,
    NULL,
    UNKNOWN,
    Bools,
    Bytes,
    Ids,
    Indexes,
    Integers,
    Longs,
)
from artdump_parsers.image.class_layout import detect_releases
from artdump_parsers.image.class_table import ClassTable
from artdump_parsers.image.memory import WORD, Memory
from artdump_parsers.model.classes import NOT_AN_ARRAY
from artdump_parsers.model.hierarchy import Hierarchy, greatest_depth, in_cycles
from artdump_parsers.model.id_index import index_ids
from artdump_parsers.model.value_types import ValueType
from artdump_parsers.vm.access_flags import ACC_ABSTRACT, ACC_INTERFACE
from artdump_parsers.vm.releases import Release

PRIMITIVES = ("", "boolean", "byte", "char", "short", "int", "long", "float", "double", "void")
"""By the low half of `primitive_type_`."""

_ELEMENT_TYPES = np.array([ValueType.__members__.get(name.upper(), ValueType.OBJECT) for name in PRIMITIVES])


@dataclass(frozen=True)
class ClassObjects:
    """The present classes in order of address, then placeholders for absent ones that they or objects use.

    A column read from the class objects has rows for the present classes only, until it is `padded`.
    """

    memory: Memory
    releases: tuple[Release, ...]
    objects: Indexes
    ids: Ids
    class_class_id: int

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def release(self) -> Release:
        return self.releases[-1]

    def has_member(self, name: str) -> bool:
        return any(member.name == name for member in self.release.members("mirror::Class"))

    def member(self, name: str) -> Longs:
        return self._word(self.release.offsetof("mirror::Class", name))

    def pointer(self, name: str) -> Ids:
        offsets = self.memory.offsets[self.objects] + self.release.offsetof("mirror::Class", name)
        return self.memory.heap.bits_at(offsets, np.dtype(np.uint64).itemsize)

    def padded(self, column: Integers | Bools, filler: int) -> Longs:
        return np.concatenate([column, np.full(len(self) - len(self.objects), filler)])

    def find(self, addresses: Integers) -> Indexes:
        """The row of the class at each address, placeholders included."""
        order = np.argsort(self.ids, kind="stable").astype(np.int32)
        found = index_ids(self.ids[order]).find_all(addresses.astype(np.uint64))
        return np.where(found >= 0, order[np.maximum(found, 0)], found)

    def require(self, is_sound: Bools, fault: str) -> None:
        self.memory.require(is_sound[: len(self.objects)], self.objects, f"is a class that {fault}")

    @cached_property
    def of_objects(self) -> Indexes:
        return self.find(self.memory.member(slice(None), "mirror::Object", "klass_"))

    @cached_property
    def superclasses(self) -> Indexes:
        return self.padded(self.find(self.member("super_class_")), MISSING).astype(np.int32)

    @cached_property
    def hierarchy(self) -> Hierarchy:
        self.require(~in_cycles(self.superclasses), "is its own ancestor")
        limits.check_depth(self.memory.path, greatest_depth(self.superclasses))
        return Hierarchy(self.superclasses)

    @cached_property
    def components(self) -> Indexes:
        """Padded. NULL unless it is an array class."""
        components = self.padded(self.find(self.member("component_type_")), NULL).astype(np.int32)
        self.require(~in_cycles(components), "is an array of itself")
        return components

    @cached_property
    def primitive_types(self) -> Longs:
        """Padded. Indexes into `PRIMITIVES`."""
        types = self.member("primitive_type_") & 0xFFFF
        self.require(types < len(PRIMITIVES), "has an unknown primitive type")
        return self.padded(types, 0)

    @cached_property
    def element_types(self) -> Bytes:
        # Primitive classes share a file with their arrays, so an absent component is none of them.
        primitives = np.where(self.components >= 0, self.primitive_types[np.maximum(self.components, 0)], 0)
        return np.where(self.components == NULL, NOT_AN_ARRAY, _ELEMENT_TYPES[primitives]).astype(np.uint8)

    @cached_property
    def is_instantiable(self) -> Bools:
        present = slice(len(self.objects))
        is_concrete = self.member("access_flags_") & (ACC_INTERFACE | ACC_ABSTRACT) == 0
        found: Bools = (self.components[present] != NULL) | is_concrete & (self.primitive_types[present] == 0)
        return found

    @cached_property
    def vtable_lengths(self) -> Longs:
        return np.where(self.is_instantiable, self._word(self.release.sizeof("mirror::Class")), UNKNOWN)

    def method_counts(self) -> Longs:
        """UNKNOWN where a cut has taken the array."""
        pointers, section = self.pointer("methods_"), self.memory.methods
        arrays = section.locate(pointers, WORD)
        counts = section.words_at(np.maximum(arrays, 0)).astype(np.int64)
        record_size = self.release.sizeof("ArtMethod", self.memory.files[0].header.pointer_size)
        is_whole = section.locate(pointers, WORD + record_size * counts) != MISSING
        return np.select([pointers == 0, is_whole], [0, counts], UNKNOWN)

    def method_offset(self, name: str) -> Longs:
        """Where a part of the array of methods begins, in the layouts that say."""
        if not self.has_member(name):
            return np.full(len(self.objects), UNKNOWN)
        offsets = self.memory.offsets[self.objects] + self.release.offsetof("mirror::Class", name)
        return self.memory.heap.bits_at(offsets, np.dtype(np.uint16).itemsize).astype(np.int64)

    def _word(self, offset: int) -> Longs:
        return self.memory.heap.words_at(self.memory.offsets[self.objects] + offset).astype(np.int64)


def find_class_objects(memory: Memory, tables: Sequence[ClassTable], may_lack_classes: bool) -> ClassObjects:
    class_ids = memory.member(slice(None), "mirror::Object", "klass_")
    # java.lang.Class may itself be absent, but it is the class of whatever the class tables list.
    listed = memory.find(np.concatenate([table.addresses for table in tables]))
    ids, votes = np.unique(class_ids[listed[listed >= 0]], return_counts=True)
    # Where a cut has taken the tables, it shows by being its own class.
    likeliest = ids[[np.argmax(votes)]] if len(ids) else class_ids[class_ids == memory.index.ids]
    class_class_id = int(likeliest[0]) if len(likeliest) else 0
    memory.require(class_ids != 0, None, "has no class")
    objects = np.flatnonzero(class_ids == class_class_id).astype(np.int32)
    releases = detect_releases(memory, objects)
    present = ClassObjects(memory, releases, objects, memory.index.ids[objects], class_class_id)

    sizes = present.member("class_size_")
    present.require(sizes <= memory.sizes[objects], "overlaps the next object")
    present.require(sizes >= present.release.sizeof("mirror::Class"), "is too small to be one")

    def absent(addresses: Integers, holders: Indexes | None, role: str) -> Ids:
        targets = memory.find(addresses)
        is_sound = (targets == NULL) | (targets >= 0) & (class_ids[np.maximum(targets, 0)] == class_class_id)
        missing = np.flatnonzero(targets == MISSING)
        is_sound[missing] = may_lack_classes & ~memory.is_in_a_file(addresses[missing])
        memory.require(is_sound, holders, f"has no class where its {role} should be")
        return addresses[missing].astype(np.uint64)

    absent(present.member("component_type_"), objects, "element type")
    used = absent(class_ids, None, "class"), absent(present.member("super_class_"), objects, "superclass")
    all_ids = np.concatenate([present.ids, np.unique(np.concatenate(used))])
    classes = ClassObjects(memory, releases, objects, all_ids, class_class_id)
    is_cut_short = classes.is_instantiable & (sizes < classes.release.sizeof("mirror::Class") + WORD)
    classes.require(~is_cut_short, "lacks its vtable")
    return classes
