"""The five numberings of `class_flags_`, and each class's whole word under one of them."""

from dataclasses import dataclass, replace

import numpy as np

from artdump.flags.kinds import REFERENCE_KINDS, Kind
from artdump.heap.model import HeapModel
from artdump.heap.shapes import instantiable_by_access_flags
from artdump_parsers.compute.columns import UNKNOWN, Bools, Bytes, Longs
from artdump_parsers.model.value_types import width_table
from artdump_parsers.vm.access_flags import ACC_FINAL
from artdump_parsers.vm.members import REFERENCE_SIZE

_ELEMENT_SHIFT_POSITION = 30


@dataclass(frozen=True)
class Scheme:
    """A bit is 0 where the numbering has no such flag."""

    name: str
    no_reference_fields: int
    soft_reference: int
    """Weak, finalizer and phantom are the next three bits."""
    string: int = 0x4
    object_array: int = 0x8
    class_: int = 0x10
    class_loader: int = 0x20
    dex_cache: int = 0
    record: int = 0
    primitive_array: int = 0
    normal: int = 0
    has_static_references: int = 0
    has_embedded_vtable: int = 0
    value_class: int = 0
    stores_element_shift: bool = False
    records_are_normal: bool = False

    def bits_by_kind(self) -> Longs:
        bits = {
            Kind.NO_REFERENCES: self.no_reference_fields,
            Kind.STRING: self.string | self.no_reference_fields,
            Kind.PRIMITIVE_ARRAY: self.primitive_array | self.no_reference_fields,
            Kind.OBJECT_ARRAY: self.object_array,
            Kind.CLASS: self.class_,
            Kind.CLASS_LOADER: self.class_loader,
            Kind.DEX_CACHE: self.dex_cache,
        } | {kind: self.soft_reference << position for position, kind in enumerate(REFERENCE_KINDS)}
        return np.array([bits.get(kind, 0) for kind in Kind], np.int64)

    def spare_bits(self) -> list[int]:
        """The positions that no flag takes."""
        others = (
            self.record
            | self.normal
            | self.has_static_references
            | self.has_embedded_vtable
            | self.value_class
        )
        used = int(np.bitwise_or.reduce(self.bits_by_kind())) | others
        end = _ELEMENT_SHIFT_POSITION if self.stores_element_shift else 32
        return [bit for bit in range(end) if not used >> bit & 1]


_ORIGINAL = Scheme("2015", no_reference_fields=0x1, soft_reference=0x40)
_A = replace(_ORIGINAL, name="A", dex_cache=0x40, soft_reference=0x80, record=0x800)
_B = replace(_A, name="B", primitive_array=0x1000, stores_element_shift=True)
_C = replace(
    _B,
    name="C",
    normal=0x1,
    no_reference_fields=0x2,
    has_static_references=0x2000,
    has_embedded_vtable=0x4000,
)
_D = replace(_C, name="D", value_class=0x8000, records_are_normal=True)

SCHEMES = {scheme.name: scheme for scheme in (_ORIGINAL, _A, _B, _C, _D)}


def rebuild_flags(heap: HeapModel, kinds: Bytes, scheme: Scheme) -> Longs:
    """UNKNOWN where the word depends on something that the input hides."""
    classes = heap.classes
    words = scheme.bits_by_kind()[kinds]
    words |= scheme.record * _is_record(heap)
    if scheme.stores_element_shift:
        widths = np.maximum(width_table(REFERENCE_SIZE)[classes.element_types], 1)
        words |= np.log2(widths).astype(np.int64) << _ELEMENT_SHIFT_POSITION
    is_known = kinds != Kind.UNKNOWN
    if scheme.has_embedded_vtable:
        instantiable, is_sure = instantiable_by_access_flags(classes)
        words |= scheme.normal * (instantiable & (words & ~(scheme.record * scheme.records_are_normal) == 0))
        # Only an annotation in the dex file makes a value class, so the stored bit is taken on trust.
        words |= scheme.value_class & np.where(classes.stored.flags == UNKNOWN, 0, classes.stored.flags)
        words |= scheme.has_embedded_vtable * instantiable
        words |= scheme.has_static_references * (heap.shapes.statics.references > 0)
        is_known &= is_sure | (heap.census.objects.sum(axis=1) > 0)
    return np.where(is_known, words, UNKNOWN)


def _is_record(heap: HeapModel) -> Bools:
    # ART also wants the class to be annotated as a record, which only its dex file shows.
    classes = heap.classes
    extends_record = classes.hierarchy.of_superclass(classes.named("java.lang.Record").astype(np.int64), 0)
    is_final = (classes.stored.access_flags == UNKNOWN) | (classes.stored.access_flags & ACC_FINAL != 0)
    record: Bools = (extends_record > 0) & is_final
    return record
