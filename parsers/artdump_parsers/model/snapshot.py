"""What every parser produces: one heap at one moment, as columns."""

from dataclasses import dataclass, replace
from enum import Enum, IntEnum
from typing import NamedTuple, Protocol

import numpy as np

from artdump_parsers.compute.columns import NULL, UNKNOWN, Bytes, Counts, Ids, Indexes, Integers, Longs
from artdump_parsers.model.classes import Classes
from artdump_parsers.notices import Notice, Severity, with_severity
from artdump_parsers.vm.releases import Release

MOST_OBJECTS = 2**31 - 2
MOST_SLOTS = 2**32 - 1


class InputKind(Enum):
    HPROF = "hprof"
    IMAGE = "image"
    GRAPH = "graph"


class Runtime(Enum):
    ART = "art"
    DALVIK = "dalvik"
    JVM = "jvm"


class RootKind(IntEnum):
    UNKNOWN = 0
    JNI_GLOBAL = 1
    JNI_LOCAL = 2
    JAVA_FRAME = 3
    NATIVE_STACK = 4
    STICKY_CLASS = 5
    THREAD_BLOCK = 6
    MONITOR_USED = 7
    THREAD_OBJECT = 8
    INTERNED_STRING = 9
    FINALIZING = 10
    DEBUGGER = 11
    REFERENCE_CLEANUP = 12
    VM_INTERNAL = 13
    JNI_MONITOR = 14
    ZYGOTE = 15
    APP_IMAGE = 16
    """No input has these two. They stand for objects that nothing holds, where nothing is ever collected."""


@dataclass(frozen=True)
class Objects:
    """Objects in order of id. An object's row is its index everywhere."""

    ids: Ids
    classes: Indexes
    lengths: Counts
    """The elements of an array; 0 for anything else."""
    spaces: Bytes

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Integers) -> "Objects":
        return Objects(self.ids[rows], self.classes[rows], self.lengths[rows], self.spaces[rows])


@dataclass(frozen=True)
class Roots:
    """Root records in the input's order, repeats included."""

    objects: Indexes
    kinds: Bytes
    threads: Longs
    frames: Longs

    def take(self, rows: Integers) -> "Roots":
        return Roots(self.objects[rows], self.kinds[rows], self.threads[rows], self.frames[rows])

    def thread_objects(self, serials: Integers) -> Indexes:
        """NULL for a serial number that no thread has."""
        records = np.flatnonzero((self.kinds == RootKind.THREAD_OBJECT) & (self.threads != UNKNOWN))
        records = records[np.argsort(self.threads[records], kind="stable")]
        places = np.searchsorted(self.threads[records], serials)
        is_found = np.append(self.threads[records], UNKNOWN)[places] == serials
        return np.where(is_found, np.append(self.objects[records], NULL)[places], NULL).astype(np.int32)

    @classmethod
    def none(cls) -> "Roots":
        return cls(np.empty(0, np.int32), np.empty(0, np.uint8), np.empty(0, np.int64), np.empty(0, np.int64))


class References(NamedTuple):
    """Every reference slot, null or not: object `i` has `targets[starts[i]:starts[i + 1]]`.

    - An instance has its reference fields, the topmost superclass's first, and then whatever it holds
      natively: a class loader's classes, a dex cache's strings and types.
    - An object array has its elements.
    - A class object has `Classes.head_slots`, then the statics that are slots.

    So a slot's position names its field or index. The class pointer is not listed.
    """

    starts: Counts
    targets: Indexes


class Payloads(NamedTuple):
    """Where the elements of primitive arrays, or the characters of inline strings, lie in `data`."""

    data: Bytes
    starts: Longs
    """UNKNOWN where the input leaves them out."""
    sizes: Longs
    """In bytes."""
    types: Bytes
    big_endian: bool


class Frame(NamedTuple):
    class_name: str
    method: str
    file: str
    line: int | None


class Contents(Protocol):
    """What is read from the input only on demand."""

    def references(self) -> References: ...

    def field_bits(self, objects: Integers, field: int | Integers) -> Ids:
        """The bits of one of `Classes.fields`, or of one apiece, in these instances, which must have it."""

    def payloads(self, objects: Integers) -> Payloads:
        """Any other kind of object has none."""

    def allocation_stack(self, index: int) -> list[Frame]:
        """Innermost first. Empty unless allocations were being tracked."""

    def thread_stacks(self) -> dict[int, list[Frame]]:
        """By the thread's serial number, innermost first. Only a JVM writes them."""


@dataclass(frozen=True)
class Origin:
    """What kind of input this was, and what it tells of the runtime that wrote it."""

    path: str
    kind: InputKind
    format: str
    """The kind and its version, for a reader."""
    runtime: Runtime
    id_size: int
    releases: tuple[Release, ...] = ()
    """Those whose class layout the data fits, oldest first; none if it shows no known layout."""
    pointer_size: int | None = None
    roots_every_shared_object: bool = False
    """Whether each zygote and image object was given a VM_INTERNAL root that the collector never sees."""
    snapshot: int = 1
    snapshots: int = 1
    stripped_by: str | None = None
    """The tool that removed the contents of strings and arrays, but left their lengths."""
    redacted_fields: frozenset[int] = frozenset()
    """The rows of the primitive fields that `redact` zeroed. Those of the statics are inverted."""
    is_aligned: bool = True
    """False if the ids cannot be ART's addresses, as in a hand-written graph. Sizes are then not rounded."""
    is_mapped: bool = False
    """Whether a mapping that fits has undone the app's obfuscation."""
    mapped_classes: int | None = None
    """How many classes a mapping named, if one was given."""
    unmapped_classes: tuple[int, ...] = ()
    """The rows of those that look obfuscated, and that it lacks."""
    time: int | None = None
    """In milliseconds: a dump's since 1970, and a graph's since the device booted."""
    pid: int | None = None
    process: str | None = None
    build: str | None = None
    """The device's build fingerprint."""

    @property
    def is_image(self) -> bool:
        """Whether the input is ART images alone. They have no real roots, and nothing in them ever dies."""
        return self.kind is InputKind.IMAGE

    @property
    def has_values(self) -> bool:
        """False for a heap graph, which has no primitive fields, array elements or characters."""
        return self.kind is not InputKind.GRAPH


@dataclass(frozen=True)
class Snapshot:
    origin: Origin
    classes: Classes
    objects: Objects
    invented: Objects
    """Arrays that the dump's writer made up. They are no objects of the heap."""
    invented_owners: Indexes
    roots: Roots
    contents: Contents
    stored_sizes: Longs | None = None
    """Each object's bytes, where the input itself gives them."""
    notices: tuple[Notice, ...] = ()

    @property
    def losses(self) -> tuple[Notice, ...]:
        """What is missing from the input. Any makes every result partial."""
        return tuple(with_severity(self.notices, Severity.LOSS))

    def with_notice(self, notice: Notice) -> "Snapshot":
        return replace(self, notices=(*self.notices, notice))
