"""Every HPROF record, declared once. The compiled scan takes its sizes and offsets from here."""

from enum import IntEnum
from functools import cache

from construct import (
    Array,
    Bytes,
    Const,
    Error,
    Float32b,
    Float64b,
    GreedyBytes,
    Int8sb,
    Int8ub,
    Int16sb,
    Int16ub,
    Int32sb,
    Int32ub,
    Int64sb,
    Int64ub,
    PaddedString,
    PrefixedArray,
    Struct,
    Switch,
    this,
)

from artdump_parsers.io.signatures import HPROF_MAGIC
from artdump_parsers.model.value_types import PRIMITIVE_WIDTHS, ValueType

VERSIONS = ("1.0.1", "1.0.2", "1.0.3")
ANDROID_VERSION = "1.0.3"
ID_SIZES = (4, 8)

FILE_HEADER = Struct(
    Const(HPROF_MAGIC),
    "version" / PaddedString(6, "ascii"),
    "id_size" / Int32ub,
    "milliseconds" / Int64ub,
)

RECORD_HEADER = Struct("tag" / Int8ub, "microseconds" / Int32ub, "length" / Int32ub)


class Tag(IntEnum):
    """Top-level records."""

    STRING = 0x01
    LOAD_CLASS = 0x02
    UNLOAD_CLASS = 0x03
    STACK_FRAME = 0x04
    STACK_TRACE = 0x05
    ALLOC_SITES = 0x06
    HEAP_SUMMARY = 0x07
    START_THREAD = 0x0A
    END_THREAD = 0x0B
    HEAP_DUMP = 0x0C
    CPU_SAMPLES = 0x0D
    CONTROL_SETTINGS = 0x0E
    HEAP_DUMP_SEGMENT = 0x1C
    HEAP_DUMP_END = 0x2C
    ART_CLOCK_MONOTONIC = 0xA0


class SubTag(IntEnum):
    """Records inside a heap dump or segment. They carry no length."""

    ROOT_JNI_GLOBAL = 0x01
    ROOT_JNI_LOCAL = 0x02
    ROOT_JAVA_FRAME = 0x03
    ROOT_NATIVE_STACK = 0x04
    ROOT_STICKY_CLASS = 0x05
    ROOT_THREAD_BLOCK = 0x06
    ROOT_MONITOR_USED = 0x07
    ROOT_THREAD_OBJECT = 0x08
    CLASS_DUMP = 0x20
    INSTANCE_DUMP = 0x21
    OBJECT_ARRAY_DUMP = 0x22
    PRIMITIVE_ARRAY_DUMP = 0x23
    ROOT_INTERNED_STRING = 0x89
    ROOT_FINALIZING = 0x8A
    ROOT_DEBUGGER = 0x8B
    ROOT_REFERENCE_CLEANUP = 0x8C
    ROOT_VM_INTERNAL = 0x8D
    ROOT_JNI_MONITOR = 0x8E
    UNREACHABLE = 0x90
    PRIMITIVE_ARRAY_NODATA = 0xC3
    HEAP_DUMP_INFO = 0xFE
    ROOT_UNKNOWN = 0xFF


class HeapId(IntEnum):
    """What a HEAP_DUMP_INFO record switches to."""

    DEFAULT = 0
    APP = ord("A")
    IMAGE = ord("I")
    ZYGOTE = ord("Z")


class Records:
    """The declarations for one id size.

    `bodies` and `sub_records` declare what follows a record's header or a sub-record's tag.
    `heads` declares the leading part of each sub-record that has a fixed size.
    """

    def __init__(self, id_size: int) -> None:
        self.id_size = id_size
        self.id = {4: Int32ub, 8: Int64ub}[id_size]
        self.values = {
            ValueType.OBJECT: self.id,
            ValueType.BOOLEAN: Int8ub,
            ValueType.CHAR: Int16ub,
            ValueType.FLOAT: Float32b,
            ValueType.DOUBLE: Float64b,
            ValueType.BYTE: Int8sb,
            ValueType.SHORT: Int16sb,
            ValueType.INT: Int32sb,
            ValueType.LONG: Int64sb,
        }
        value = Switch(this.type, self.values, default=Error)
        self.list_length = Int16ub
        self.constant = Struct("index" / Int16ub, "type" / Int8ub, "value" / value)
        self.static = Struct("name" / self.id, "type" / Int8ub, "value" / value)
        self.field = Struct("name" / self.id, "type" / Int8ub)
        self.bodies = self._bodies()
        self.heads = self._heads()
        self.sub_records = self.heads | self._variable_sub_records()

    def _bodies(self) -> dict[Tag, Struct]:
        totals = (
            "live_bytes" / Int32ub,
            "live_count" / Int32ub,
            "total_bytes" / Int64ub,
            "total_count" / Int64ub,
        )
        site = Struct(
            "array_type" / Int8ub, "class_serial" / Int32ub, "trace" / Int32ub, "counters" / Int32ub[4]
        )
        return {
            Tag.STRING: Struct("id" / self.id, "text" / GreedyBytes),
            Tag.LOAD_CLASS: Struct("serial" / Int32ub, "id" / self.id, "trace" / Int32ub, "name" / self.id),
            Tag.UNLOAD_CLASS: Struct("serial" / Int32ub),
            Tag.STACK_FRAME: Struct(
                "id" / self.id,
                "method" / self.id,
                "signature" / self.id,
                "source_file" / self.id,
                "class_serial" / Int32ub,
                "line" / Int32sb,
            ),
            Tag.STACK_TRACE: Struct(
                "serial" / Int32ub, "thread" / Int32ub, "frames" / PrefixedArray(Int32ub, self.id)
            ),
            Tag.ALLOC_SITES: Struct(
                "flags" / Int16ub, "cutoff" / Int32ub, *totals, "sites" / PrefixedArray(Int32ub, site)
            ),
            Tag.HEAP_SUMMARY: Struct(*totals),
            Tag.START_THREAD: Struct(
                "serial" / Int32ub,
                "id" / self.id,
                "trace" / Int32ub,
                "name" / self.id,
                "group" / self.id,
                "parent_group" / self.id,
            ),
            Tag.END_THREAD: Struct("serial" / Int32ub),
            Tag.CPU_SAMPLES: Struct(
                "total" / Int32ub,
                "samples" / PrefixedArray(Int32ub, Struct("count" / Int32ub, "trace" / Int32ub)),
            ),
            Tag.CONTROL_SETTINGS: Struct("flags" / Int32ub, "depth" / Int16ub),
            Tag.HEAP_DUMP_END: Struct(),
            Tag.ART_CLOCK_MONOTONIC: Struct("nanoseconds" / Int64ub),
        }

    def _heads(self) -> dict[SubTag, Struct]:
        bare = Struct("id" / self.id)
        on_thread = bare + Struct("thread" / Int32ub)
        in_frame = on_thread + Struct("frame" / Int32ub)
        allocated = bare + Struct("trace" / Int32ub)
        primitive_array = allocated + Struct("count" / Int32ub, "type" / Int8ub)
        return {
            SubTag.ROOT_UNKNOWN: bare,
            SubTag.ROOT_JNI_GLOBAL: bare + Struct("reference" / self.id),
            SubTag.ROOT_JNI_LOCAL: in_frame,
            SubTag.ROOT_JAVA_FRAME: in_frame,
            SubTag.ROOT_NATIVE_STACK: on_thread,
            SubTag.ROOT_STICKY_CLASS: bare,
            SubTag.ROOT_THREAD_BLOCK: on_thread,
            SubTag.ROOT_MONITOR_USED: bare,
            SubTag.ROOT_THREAD_OBJECT: on_thread + Struct("trace" / Int32ub),
            SubTag.ROOT_INTERNED_STRING: bare,
            SubTag.ROOT_FINALIZING: bare,
            SubTag.ROOT_DEBUGGER: bare,
            SubTag.ROOT_REFERENCE_CLEANUP: bare,
            SubTag.ROOT_VM_INTERNAL: bare,
            SubTag.ROOT_JNI_MONITOR: in_frame,
            SubTag.UNREACHABLE: bare,
            SubTag.HEAP_DUMP_INFO: Struct("heap" / Int32ub, "name" / self.id),
            SubTag.CLASS_DUMP: allocated
            + Struct(
                "superclass" / self.id,
                "loader" / self.id,
                "signers" / self.id,
                "protection_domain" / self.id,
                "reserved" / self.id[2],
                "instance_size" / Int32ub,
            ),
            SubTag.INSTANCE_DUMP: allocated + Struct("class_id" / self.id, "count" / Int32ub),
            SubTag.OBJECT_ARRAY_DUMP: allocated + Struct("count" / Int32ub, "class_id" / self.id),
            SubTag.PRIMITIVE_ARRAY_DUMP: primitive_array,
            SubTag.PRIMITIVE_ARRAY_NODATA: primitive_array,
        }

    def _variable_sub_records(self) -> dict[SubTag, Struct]:
        tails = {
            SubTag.CLASS_DUMP: Struct(
                "constants" / PrefixedArray(self.list_length, self.constant),
                "statics" / PrefixedArray(self.list_length, self.static),
                "fields" / PrefixedArray(self.list_length, self.field),
            ),
            SubTag.INSTANCE_DUMP: Struct("data" / Bytes(this.count)),
            SubTag.OBJECT_ARRAY_DUMP: Struct("elements" / Array(this.count, self.id)),
            SubTag.PRIMITIVE_ARRAY_DUMP: Struct(
                "data" / Bytes(lambda array: array.count * PRIMITIVE_WIDTHS[array.type])
            ),
        }
        return {tag: self.heads[tag] + tail for tag, tail in tails.items()}


@cache
def records_for(id_size: int) -> Records:
    return Records(id_size)
