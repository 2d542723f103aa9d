"""Whole packets. A trace is any number of them, end to end."""

import zlib
from collections.abc import Iterable, Mapping

from artdump_parsers.perfetto.schema import HeapGraph, Process, ProcessTree, Trace, TracePacket
from dumpbuilder.perfetto.wire import blob, message, number

PACKET_BYTES = 400_000


def packet(*parts: bytes) -> bytes:
    return message(Trace.PACKET, *parts)


def process_tree(names: Mapping[int, str]) -> bytes:
    processes = (
        message(ProcessTree.PROCESSES, number(Process.PID, pid), blob(Process.CMDLINE, name))
        for pid, name in names.items()
    )
    return packet(message(TracePacket.PROCESS_TREE, *processes))


def compressed(packets: Iterable[bytes]) -> bytes:
    return packet(blob(TracePacket.COMPRESSED_PACKETS, zlib.compress(b"".join(packets))))


def packets_of_graph(records: Iterable[bytes], pid: int, timestamp: int, packet_bytes: int) -> list[bytes]:
    bodies = [bytearray()]
    for record in records:
        if len(bodies[-1]) > packet_bytes:
            bodies.append(bytearray())
        bodies[-1] += record
    return [
        packet(
            number(TracePacket.TIMESTAMP, timestamp),
            message(
                TracePacket.HEAP_GRAPH,
                number(HeapGraph.PID, pid),
                number(HeapGraph.INDEX, index),
                bytes(body),
                number(HeapGraph.CONTINUED, 1) * (index < len(bodies) - 1),
            ),
            number(TracePacket.TRUSTED_PACKET_SEQUENCE_ID, pid),
        )
        for index, body in enumerate(bodies)
    ]
