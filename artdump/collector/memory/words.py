"""Where the words of objects and classes are in the laid-out heap, and what their bits mean."""

from typing import NamedTuple

from artdump.collector.scanning.accessors import Holder, Word
from artdump.flags.kinds import REFERENCE_KINDS, Kind
from artdump.flags.schemes import SCHEMES
from artdump_parsers.errors import UsageError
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
# A JVM's loaders have references where ART's have this pointer, so it takes the lock word's place.
NATIVE_TABLE = ASSUMED_RELEASE.offsetof("mirror::Object", "monitor_")
LAST_ENTRY = 1
"""Set in the last entry of a native table, which then needs no length."""

# The runtime's own variables come first in memory, after a line for null.
# Fixed addresses also leave the marker registers enough, so that spills do not blur the timing.
CLASS_ROOT, RUNTIME, CLASS_LINKER, POINTER_SIZE, PREFETCH_QUEUE, PENDING_COUNT, STACK = range(64, 8 * 64, 64)
QUEUE_HEAD, QUEUED = PENDING_COUNT + WORD, PENDING_COUNT + 2 * WORD

WALK_SUPERCLASSES = 0xC0000000
HAS_LONG_BITMAP = 0x80000000

# The access flags that told kinds apart before there were class flags.
ACC_STRING, ACC_CLASS_LOADER, ACC_REFERENCE = 0x00800000, 0x10000000, 0x08000000
ACC_WEAK, ACC_FINALIZER, ACC_PHANTOM = 0x04000000, 0x02000000, 0x01000000
ACC_REFERENCE_KINDS = ACC_REFERENCE | ACC_WEAK | ACC_FINALIZER | ACC_PHANTOM
# ART never had this one: a dex cache then held its strings in Java arrays.
ACC_DEX_CACHE = 0x20000000
ACCESS_BY_KIND = {
    Kind.STRING: ACC_STRING,
    Kind.CLASS_LOADER: ACC_CLASS_LOADER,
    Kind.DEX_CACHE: ACC_DEX_CACHE,
    Kind.SOFT_REFERENCE: ACC_REFERENCE,
    Kind.WEAK_REFERENCE: ACC_REFERENCE | ACC_WEAK,
    Kind.FINALIZER_REFERENCE: ACC_REFERENCE | ACC_FINALIZER,
    Kind.PHANTOM_REFERENCE: ACC_REFERENCE | ACC_PHANTOM,
}

# The first numbering that has a flag for dex caches.
SCHEME = SCHEMES["A"]
FLAG_NO_REFERENCES, FLAG_CLASS = SCHEME.no_reference_fields, SCHEME.class_
FLAG_OBJECT_ARRAY, FLAG_DEX_CACHE = SCHEME.object_array, SCHEME.dex_cache
FLAG_SOFT, FLAG_REFERENCES = SCHEME.soft_reference, SCHEME.soft_reference * 0b1111

_TYPES_BY_KIND = {
    Kind.STRING: "String",
    Kind.PRIMITIVE_ARRAY: "Array",
    Kind.OBJECT_ARRAY: "Array",
    Kind.CLASS: "Class",
    **dict.fromkeys(REFERENCE_KINDS, "Reference"),
}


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


def class_offsets(release: Release) -> ClassOffsets:
    members = _members(release, "mirror::Class")
    end = max(release.sizeof("mirror::Class"), members[FLAGS_MEMBER] + WORD)
    words = [members[f"{name}_"] for name in ClassOffsets._fields[:-2]]
    return ClassOffsets._make([*words, end, int(release.overflow_bitmap)])


def offset_of(word: Word, release: Release) -> int:
    if word.holder is Holder.GLOBAL:
        return CLASS_ROOT
    types = ["Array", "String", "Reference", "Class"] if word.holder is Holder.OBJECT else ["Class"]
    for name in types:
        if word.member in (members := _members(release, f"mirror::{name}")):
            return members[word.member]
    raise UsageError(
        f"a scanner loads {word.member!r}, which is no member of {' or '.join(types)} in {release.title};"
        " `artdump layout` lists them."
    )


def check_word(word: Word, kind: Kind, release: Release) -> None:
    """Refuses a load that would lie outside an object of this kind, or follow a null pointer."""
    offset_of(word, release)
    own_type = _TYPES_BY_KIND.get(kind, "Object")
    objects = f"objects of the kind {kind.label!r}"
    if word.holder is Holder.OBJECT and word.member not in _members(release, f"mirror::{own_type}"):
        raise UsageError(f"a scanner loads {word.member!r} from {objects}, which have no such member.")
    if word.holder is Holder.COMPONENT and own_type != "Array":
        raise UsageError(f"a scanner loads from Holder.COMPONENT for {objects}, but only arrays have one.")


def _members(release: Release, type_name: str) -> dict[str, int]:
    members = {member.name: member.offset for member in release.members(type_name) if member.name}
    if type_name == "mirror::Class":
        # A release from before the flags gets them at the end.
        members.setdefault(FLAGS_MEMBER, release.sizeof(type_name))
    return members
