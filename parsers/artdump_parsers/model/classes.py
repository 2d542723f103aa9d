"""The classes of a snapshot, as columns."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

import numpy as np

from artdump_parsers.compute.columns import (
    MISSING,
    NULL,
    UNKNOWN,
    Bools,
    Bytes,
    Ids,
    Indexes,
    Longs,
    concatenated_ranges,
    row_of_each_item,
    sum_rows,
)
from artdump_parsers.model.hierarchy import Hierarchy
from artdump_parsers.model.names import Names
from artdump_parsers.model.value_types import PRIMITIVE_BY_NAME, PRIMITIVE_CLASS_NAMES, ValueType

OBJECT = "java.lang.Object"
CLASS = "java.lang.Class"
STRING = "java.lang.String"
THREAD = "java.lang.Thread"
CLASS_LOADER = "java.lang.ClassLoader"
DEX_CACHE = "java.lang.DexCache"
REFERENCE = "java.lang.ref.Reference"
ART_FIELD = "java.lang.reflect.ArtField"
ART_METHOD = "java.lang.reflect.ArtMethod"
CLASS_POINTER = "shadow$_klass_"
MONITOR = "shadow$_monitor_"
CLASS_FIELD_PREFIX = "$class$"
"""Of the statics by which a dump lists a class object's own fields."""

MERGED = " (merged with "
"""Follows the name of a class whose instances R8 made of several."""

NOT_AN_ARRAY = 0


def element_types_of(class_names: Iterable[str]) -> Bytes:
    types = [
        PRIMITIVE_BY_NAME.get(name[:-2], ValueType.OBJECT) if name.endswith("[]") else NOT_AN_ARRAY
        for name in class_names
    ]
    return np.array(types, np.uint8)


class Role(IntEnum):
    """Why a field is listed."""

    DECLARED = 0
    HEADER = 1
    """Real memory that every object or every class has: `shadow$...` and `$class$...`."""
    VM = 2
    """A real reference that HotSpot keeps beside a class, such as `<resolved_references>`."""
    INVENTED = 3
    """Exists only in the dump."""


@dataclass(frozen=True)
class Fields:
    """The fields that each class lists itself: class `c` has the rows `starts[c]:starts[c + 1]`."""

    starts: Longs
    names: Names
    name_rows: Indexes
    """Each field's row in `names`, which holds a name once however many fields share it."""
    types: Bytes
    roles: Bytes
    is_slot: Bools
    """Whether the field is one of its holder's slots in `References`."""
    first_classes: Mapping[int, str] = field(default_factory=dict)
    """By row, for a static that R8 moved: the class whose source declares it."""

    @cached_property
    def owners(self) -> Indexes:
        return row_of_each_item(self.starts)

    def name(self, row: int) -> str:
        return self.names[self.name_rows.item(row)]

    def named(self, name: str) -> Bools:
        return self.names.equal_to(name).take(self.name_rows)

    def rows_named(self, name: str, classes: Longs) -> Longs:
        """Among those of a few classes."""
        rows = concatenated_ranges(self.starts[classes], self.starts[classes + 1] - self.starts[classes])
        return np.extract(self.names.take(self.name_rows[rows]).equal_to(name), rows)

    def count(self, selected: Bools) -> Longs:
        """Per class, how many of its fields are selected."""
        return sum_rows(self.starts, selected)


@dataclass(frozen=True)
class StoredFacts:
    """What the runtime itself recorded in each class object: UNKNOWN where the input does not say."""

    flags: Longs
    access_flags: Longs
    class_sizes: Longs
    vtable_lengths: Longs
    direct_methods: Longs
    declared_methods: Longs
    """The direct ones, and the virtual ones that the class itself declares."""
    methods: Longs
    """Those, and the ones that the class linker copied from interfaces."""

    @classmethod
    def of(cls, count: int, **known: Longs) -> "StoredFacts":
        unknown = np.full(count, UNKNOWN, np.int64)
        return cls(**dict.fromkeys(cls.__annotations__, unknown) | known)


class StatedKind(IntEnum):
    """What a heap graph reduces a class's flag word to. The numbers are Perfetto's."""

    UNKNOWN = 0
    NORMAL = 1
    NO_REFERENCES = 2
    STRING = 3
    OBJECT_ARRAY = 4
    CLASS = 5
    CLASS_LOADER = 6
    DEX_CACHE = 7
    SOFT_REFERENCE = 8
    WEAK_REFERENCE = 9
    FINALIZER_REFERENCE = 10
    PHANTOM_REFERENCE = 11


@dataclass(frozen=True)
class GraphFacts:
    """What a heap graph shows in place of flag words and access flags."""

    kinds: Bytes
    hides_fields: Bools
    """Whether even the class's own reference fields are unknown."""
    lacks_vtable: Bools
    """Whether the class object is too small for one, so that the class cannot be instantiable."""


class ClassNames(list[str]):
    """Keeps its own index, so that the copies of `Classes` that a parser makes share one."""

    @cached_property
    def _numbered(self) -> tuple[dict[str, int], Indexes]:
        numbers = dict(zip(self, range(len(self)), strict=True))
        number_of_class = np.fromiter(map(numbers.__getitem__, self), np.int32, len(self))
        merged = {name.partition(MERGED)[0]: number for name, number in numbers.items() if name[-1:] == ")"}
        return merged | numbers, number_of_class

    @cached_property
    def _matches(self) -> dict[re.Pattern[str], Bools]:
        return {}

    def matching(self, pattern: re.Pattern[str]) -> Bools:
        """At the start of each name."""
        if pattern not in self._matches:
            self._matches[pattern] = np.fromiter(map(bool, map(pattern.match, self)), np.bool_, len(self))
        return self._matches[pattern].copy()

    def among(self, names: Iterable[str]) -> Bools:
        numbers, number_of_class = self._numbered
        is_wanted = np.zeros(len(self), np.bool_)
        is_wanted[[numbers[name] for name in names if name in numbers]] = True
        return is_wanted.take(number_of_class)


@dataclass(frozen=True)
class Classes:
    """Classes in order of id, then placeholders for those that objects use but the input lacks."""

    ids: Ids
    names: ClassNames
    is_unnamed: Bools
    """Whether the name, or that of an array's element, is made up because the input has none."""
    objects: Indexes
    """Each class's own class object; NULL for a placeholder."""
    superclasses: Indexes
    loaders: Indexes
    element_types: Bytes
    instance_sizes: Longs
    """As the input states them: ART's include the header, HotSpot's do not."""
    fields: Fields
    statics: Fields
    static_values: Ids
    """The bits of each static's value."""
    stored: StoredFacts
    head_slots: tuple[str, ...] = ()
    """Names the slots that a class object has ahead of those in `statics`."""
    graph: GraphFacts | None = None
    """Only for a heap graph, whose `fields` and `statics` leave out the primitive ones."""

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return Hierarchy(self.superclasses)

    @cached_property
    def is_present(self) -> Bools:
        return self.objects >= 0

    @cached_property
    def is_array(self) -> Bools:
        array: Bools = self.element_types != NOT_AN_ARRAY
        return array

    @cached_property
    def is_object_array(self) -> Bools:
        array: Bools = self.element_types == ValueType.OBJECT
        return array

    @cached_property
    def is_primitive(self) -> Bools:
        return self.named(*PRIMITIVE_CLASS_NAMES)

    @cached_property
    def has_all_ancestors(self) -> Bools:
        return ~self.hierarchy.any(self.superclasses == MISSING)

    @cached_property
    def own_slot_counts(self) -> Longs:
        return self.fields.count(self.fields.is_slot)

    @cached_property
    def slot_counts(self) -> Longs:
        """The reference fields of an instance, inherited ones included."""
        return self.hierarchy.sum(self.own_slot_counts)

    @cached_property
    def nearest_with_slots(self) -> Longs:
        """The class itself or the closest superclass that has slots of its own; NULL if none has."""
        # Slot counts rise down a chain, so the highest key belongs to the nearest.
        keys = np.where(self.own_slot_counts > 0, self.slot_counts << 32 | np.arange(len(self)), NULL)
        highest = self.hierarchy.max(keys)
        return np.where(highest >= 0, highest & 0xFFFFFFFF, NULL)

    def named(self, *names: str) -> Bools:
        """Names repeat across class loaders, so several classes may match each."""
        return self.names.among(names)

    def extending(self, *names: str) -> Bools:
        """The named classes and all below them."""
        return self.hierarchy.any(self.named(*names))

    def declared_statics(self, class_name: str, name: str) -> Longs:
        """The rows in `statics` of one, wherever R8 moved it."""
        statics, moved = self.statics, self.statics.first_classes
        rows = [
            row
            for row in statics.rows_named(name, np.flatnonzero(self.named(class_name))).tolist()
            if row not in moved
        ]
        rows += [
            row
            for row, first_class in moved.items()
            if first_class == class_name and statics.name(row) == name
        ]
        return np.array(sorted(rows), np.int64)

    def declared_fields(self, class_name: str, field_name: str) -> Longs:
        """The rows in `fields` of a field, one for each class of that name that has it."""
        return self.fields.rows_named(field_name, np.flatnonzero(self.named(class_name)))
