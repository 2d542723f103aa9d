"""The field numbers of the Perfetto messages that artdump reads, under their names in Perfetto's schema."""

from enum import IntEnum

BYTES_PER_ID = 4
"""An object's id is its address divided by this. Android 11 may write the address itself."""

CLASS_OBJECT_PREFIX, CLASS_OBJECT_SUFFIX = "java.lang.Class<", ">"
"""Around a class's name, these name the type whose only instance is its class object."""


class Wire(IntEnum):
    VARINT = 0
    FIXED_64 = 1
    DELIMITED = 2
    FIXED_32 = 5


WIRE_BITS = 3
LONGEST_VARINT = 10


class Trace(IntEnum):
    PACKET = 1


class TracePacket(IntEnum):
    PROCESS_TREE = 2
    TIMESTAMP = 8
    TRUSTED_PACKET_SEQUENCE_ID = 10
    SYSTEM_INFO = 45
    PACKAGES_LIST = 47
    COMPRESSED_PACKETS = 50
    HEAP_GRAPH = 56
    DEOBFUSCATION_MAPPING = 64
    ART_PROCESS_METADATA = 131
    ZSTD_COMPRESSED_PACKETS = 133


class HeapGraph(IntEnum):
    PID = 1
    OBJECTS = 2
    FIELD_NAMES = 4
    CONTINUED = 5
    INDEX = 6
    ROOTS = 7
    LOCATION_NAMES = 8
    TYPES = 9


class HeapGraphObject(IntEnum):
    ID = 1
    TYPE_ID = 2
    SELF_SIZE = 3
    REFERENCE_FIELD_ID = 4
    REFERENCE_OBJECT_ID = 5
    # Despite its name, this is added to each non-null REFERENCE_OBJECT_ID.
    REFERENCE_FIELD_ID_BASE = 6
    ID_DELTA = 7
    NATIVE_ALLOCATION_REGISTRY_SIZE_FIELD = 8
    # Despite its name, this is the heap type itself, written when it changes.
    HEAP_TYPE_DELTA = 9
    RUNTIME_INTERNAL_OBJECT_ID = 10
    BITMAP_WIDTH_FIELD = 13
    BITMAP_HEIGHT_FIELD = 14


class HeapType(IntEnum):
    UNKNOWN = 0
    APP = 1
    ZYGOTE = 2
    BOOT_IMAGE = 3


class HeapGraphType(IntEnum):
    ID = 1
    LOCATION_ID = 2
    CLASS_NAME = 3
    OBJECT_SIZE = 4
    SUPERCLASS_ID = 5
    REFERENCE_FIELD_ID = 6
    KIND = 7
    CLASSLOADER_ID = 8


class HeapGraphRoot(IntEnum):
    OBJECT_IDS = 1
    # Numbered as RootKind is.
    ROOT_TYPE = 2


class InternedString(IntEnum):
    IID = 1
    STR = 2


class ProcessTree(IntEnum):
    PROCESSES = 1


class Process(IntEnum):
    PID = 1
    CMDLINE = 3
    UID = 5


class ArtProcessMetadata(IntEnum):
    PID = 1
    UID = 2
    PROCESS_NAME = 3


class PackagesList(IntEnum):
    PACKAGES = 1


class PackageInfo(IntEnum):
    NAME = 1
    UID = 2


class SystemInfo(IntEnum):
    ANDROID_BUILD_FINGERPRINT = 2


class DeobfuscationMapping(IntEnum):
    PACKAGE_NAME = 1
    OBFUSCATED_CLASSES = 3


class ObfuscatedClass(IntEnum):
    OBFUSCATED_NAME = 1
    DEOBFUSCATED_NAME = 2
    OBFUSCATED_MEMBERS = 3


class ObfuscatedMember(IntEnum):
    OBFUSCATED_NAME = 1
    DEOBFUSCATED_NAME = 2
