"""Traces of every release that writes heap graphs, plain and compressed."""

import sys
from collections.abc import Iterator
from enum import IntEnum
from functools import cache, partial
from random import Random

from artdump_parsers.perfetto import schema
from artdump_parsers.perfetto.schema import WIRE_BITS, TracePacket, Wire
from dumpbuilder.perfetto import TRACE_DIALECTS, compressed, graph_packets, process_tree
from dumpbuilder.perfetto.packets import packet
from dumpbuilder.perfetto.wire import blob, message, number
from fuzzing.anatomy import Anatomy, Number, Span
from fuzzing.cases import Specimen, Specimens
from fuzzing.heaps import small_heap, with_native_memory
from fuzzing.reading import read_heap

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_PID, _PACKAGE = 1000, "com.example"

# By field name, which is unique among the fields that hold messages.
_NESTED: dict[str, type[IntEnum]] = {
    "PACKET": TracePacket,
    "PROCESS_TREE": schema.ProcessTree,
    "PROCESSES": schema.Process,
    "SYSTEM_INFO": schema.SystemInfo,
    "PACKAGES_LIST": schema.PackagesList,
    "PACKAGES": schema.PackageInfo,
    "DEOBFUSCATION_MAPPING": schema.DeobfuscationMapping,
    "OBFUSCATED_CLASSES": schema.ObfuscatedClass,
    "OBFUSCATED_MEMBERS": schema.ObfuscatedMember,
    "HEAP_GRAPH": schema.HeapGraph,
    "OBJECTS": schema.HeapGraphObject,
    "TYPES": schema.HeapGraphType,
    "ROOTS": schema.HeapGraphRoot,
    "FIELD_NAMES": schema.InternedString,
    "LOCATION_NAMES": schema.InternedString,
}


def specimens() -> Specimens:
    plain = [cache(partial(_specimen, dialect)) for dialect in reversed(TRACE_DIALECTS)]
    return [
        *plain,
        *plain,
        cache(_two_dumps),
        cache(partial(_packed, "deflate")),
        cache(partial(_packed, "zstd")),
    ]


def _packets(dialect: str, timestamp: int = 1) -> list[bytes]:
    return graph_packets(with_native_memory(small_heap(dialect)), _PID, timestamp, packet_bytes=4000)


@cache
def _context() -> list[bytes]:
    renaming, member = schema.ObfuscatedClass, schema.ObfuscatedMember
    field = blob(member.OBFUSCATED_NAME, "a") + blob(member.DEOBFUSCATED_NAME, "next")
    names = blob(renaming.OBFUSCATED_NAME, "a.a") + blob(renaming.DEOBFUSCATED_NAME, "app.Node")
    mapping = blob(schema.DeobfuscationMapping.PACKAGE_NAME, _PACKAGE) + message(
        schema.DeobfuscationMapping.OBFUSCATED_CLASSES, names, message(renaming.OBFUSCATED_MEMBERS, field)
    )
    package = blob(schema.PackageInfo.NAME, _PACKAGE) + number(schema.PackageInfo.UID, 0)
    return [
        process_tree({_PID: _PACKAGE}),
        packet(message(TracePacket.SYSTEM_INFO, blob(schema.SystemInfo.ANDROID_BUILD_FINGERPRINT, "a/b:14"))),
        packet(message(TracePacket.PACKAGES_LIST, message(schema.PackagesList.PACKAGES, package))),
        packet(message(TracePacket.DEOBFUSCATION_MAPPING, mapping)),
    ]


def _specimen(dialect: str) -> Specimen:
    anatomy = dissect(b"".join([*_context(), *_packets(dialect)]))
    return Specimen(f"Android {dialect}", "trace.pftrace", anatomy, read_heap, finish=_at_times_compressed)


def _at_times_compressed(data: bytes, rng: Random) -> bytes:
    return _context()[0] + compressed([data]) if rng.random() < 0.1 else data


def _two_dumps() -> Specimen:
    return Specimen(
        "two dumps", "trace.pftrace", dissect(b"".join(_packets("13") + _packets("13", 2))), read_heap
    )


def _packed(method: str) -> Specimen:
    def in_zstd(packets: list[bytes]) -> bytes:
        return packet(blob(TracePacket.ZSTD_COMPRESSED_PACKETS, zstd.compress(b"".join(packets))))

    pack = in_zstd if method == "zstd" else compressed
    data = b"".join([*_context(), *(pack([each]) for each in _packets("16"))])
    return Specimen(f"{method} packets", "trace.pftrace", dissect(data), read_heap)


def dissect(data: bytes) -> Anatomy:
    anatomy = Anatomy(data)
    _add_message(anatomy, schema.Trace, Span(0, len(data)))
    return anatomy


def _varint_at(data: bytes, start: int, lengths: tuple[Number, ...]) -> Number:
    end = start + 1
    while data[end - 1] & 0x80:
        end += 1
    return Number(start, end, "varint", lengths=lengths)


def _varints(data: bytes, span: Span) -> Iterator[Number]:
    at = span.start
    while at < span.end:
        yield (found := _varint_at(data, at, span.lengths))
        at = found.end


def _add_message(anatomy: Anatomy, fields: type[IntEnum], span: Span) -> None:
    data, at, owner = anatomy.data, span.start, None
    while at < span.end:
        key = _varint_at(data, at, span.lengths)
        field_number, wire = divmod(key.read(data), 1 << WIRE_BITS)
        field, value = fields(field_number).name, _varint_at(data, key.end, span.lengths)
        name, end = f"{fields.__name__}.{field}", value.end + value.read(data) * (wire == Wire.DELIMITED)
        anatomy.numbers["key"].append(key)
        anatomy.records[name].append(Span(at, end, span.lengths))
        content, at = Span(value.end, end, (*span.lengths, value._replace(lengths=()))), end
        if wire == Wire.VARINT:
            if field == "ID":
                anatomy.ids.append(owner := value.read(data))
            anatomy.numbers[name].append(value._replace(owner=owner))
            continue
        anatomy.numbers[f"length in {fields.__name__}"].append(value)
        if field in _NESTED:
            _add_message(anatomy, _NESTED[field], content)
        elif field.endswith(("_ID", "_IDS")):
            for item in _varints(data, content):
                anatomy.numbers[name].append(item._replace(owner=owner))
        else:
            anatomy.texts[name].append(content)
