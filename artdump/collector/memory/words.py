"""Where the words of objects and classes are in the laid-out heap, and what their bits mean."""

from typing import NamedTuple

from artdump.collector.scanning.accessors import Holder, Word
from artdump.collector.scanning.offsets import member_offset, offsets_in
from artdump.collector.scanning.scanner import LONGEST_QUEUE
from artdump_parsers.vm.members import REFERENCE_SIZE
from artdump_parsers.vm.mirror_class import FLAGS_MEMBER
from artdump_parsers.vm.releases import ASSUMED_RELEASE, Release

WORD = REFERENCE_SIZE
BITS_PER_WORD = 8 * WORD

# These are the same in every release.
HEADER = ASSUMED_RELEASE.sizeof("mirror::Object")
CLASS_POINTER = ASSUMED_RELEASE.offsetof("mirror::Object", "klass_")
LENGTH = ASSUMED_RELEASE.offsetof("mirror::Array", "length_")
ELEMENTS = int(ASSUMED_RELEASE.array_data_offset(REFERENCE_SIZE))
REFERENT = ASSUMED_RELEASE.offsetof("mirror::Reference", "referent_")
PENDING_NEXT = ASSUMED_RELEASE.offsetof("mirror::Reference", "pending_next_")
LOCK_WORD = ASSUMED_RELEASE.offsetof("mirror::Object", "monitor_")
"""A loader's or a dex cache's says where its native table is. A JVM's loaders have no other word for it."""
LAST_ENTRY = 1
"""Set in the last entry of a native table, which then needs no length."""

# The runtime's own variables come first in memory, after a line for null.
# Fixed addresses also leave the marker registers enough, so that spills do not blur the timing.
CLASS_ROOT, RUNTIME, CLASS_LINKER, POINTER_SIZE, PENDING_COUNT, PREFETCH_QUEUE = range(64, 7 * 64, 64)
STACK = PREFETCH_QUEUE + WORD * LONGEST_QUEUE
# The prefetch queue's place and length, and then the head of each queue of references.
QUEUE_HEAD, QUEUED, QUEUE_HEADS = (PENDING_COUNT + WORD * each for each in (1, 2, 3))

HAS_LONG_BITMAP = 0x80000000

# The class flags, the access flags and the lock word have a tag on top, on which timed code branches.
TAG_SHIFT = 24
MOST_TAGS, UNTAGGED = 1 << BITS_PER_WORD - TAG_SHIFT, (1 << TAG_SHIFT) - 1
# Below it, both words of flags have a reference's `Hold`, and the class flags a short reference bitmap.
HOLD_SHIFT, HOLD_MASK = 21, 0b111
BITMAP_IN_FLAGS = (1 << HOLD_SHIFT) - 1


class ClassOffsets(NamedTuple):
    component_type: int
    super_class: int
    access_flags: int
    class_flags: int
    class_size: int
    num_reference_instance_fields: int
    num_reference_static_fields: int
    object_size: int
    primitive_type: int
    reference_instance_offsets: int
    status: int
    """Every class is resolved, so the word points to any references that found no field."""
    dex_type_idx: int
    """Holds the class's row, by which a scanner's tables are indexed."""
    end: int
    """Of the struct. The word here, in ART the vtable's length, holds the offset of the statics."""
    has_long_bitmaps: int
    references: int
    """How many a class object has of its own."""
    native_arrays: int
    """Three words: the addresses of the fields and of the methods, and 2015's ninth reference."""
    field_size: int
    method_size: int


def class_offsets(release: Release, pointer_size: int) -> ClassOffsets:
    members = offsets_in(release, "mirror::Class")
    end = max(release.sizeof("mirror::Class"), members[FLAGS_MEMBER] + WORD)
    words = [members[f"{name}_"] for name in ClassOffsets._fields[:-6]]
    references = len(release.reference_members("mirror::Class"))
    # Android 5 has no such pointers, and references enough.
    names = () if release.is_heap_object("ArtField") else ("ifields_", "fields_")
    pointers = next(members[name] for name in (*names, "clinit_thread_id_") if name in members)
    sizes = release.sizeof("ArtField"), release.sizeof("ArtMethod", pointer_size)
    return ClassOffsets._make([*words, end, int(release.overflow_bitmap), references, pointers, *sizes])


def offset_of(word: Word, release: Release) -> int:
    return CLASS_ROOT if word.holder is Holder.GLOBAL else member_offset(word, release)
