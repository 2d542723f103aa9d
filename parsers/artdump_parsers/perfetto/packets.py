"""A trace's packets, with the compressed ones inflated in their place."""

import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from artdump_parsers.compute import progress
from artdump_parsers.compute.columns import Bytes, Longs
from artdump_parsers.io.decompression import stream_errors, zstd_decompressor
from artdump_parsers.io.opening import Source, spooled
from artdump_parsers.notices import Notice, loss
from artdump_parsers.perfetto.messages import Messages, Spans, decode
from artdump_parsers.perfetto.schema import Trace, TracePacket
from artdump_parsers.plurals import counted

CONTEXT_FIELDS = (
    TracePacket.PROCESS_TREE,
    TracePacket.ART_PROCESS_METADATA,
    TracePacket.PACKAGES_LIST,
    TracePacket.SYSTEM_INFO,
    TracePacket.DEOBFUSCATION_MAPPING,
)
"""What bears on every dump in the trace."""

_DECOMPRESSORS: dict[int, Any] = {
    TracePacket.COMPRESSED_PACKETS: zlib.decompressobj,
    TracePacket.ZSTD_COMPRESSED_PACKETS: zstd_decompressor,
}
# Perfetto compresses about half a megabyte at a time.
_MOST_INFLATED_BYTES = 1 << 28


class Packets(NamedTuple):
    messages: Messages
    losses: list[Notice]

    def framed(self, row: int) -> Bytes:
        """The packet with its key and length, as a trace of its own."""
        data, _, ends = self.messages.spans
        return data[ends[row - 1] if row else 0 : ends[row]]

    def having(self, *fields: int) -> Longs:
        return np.flatnonzero(sum(self.messages.part_counts(field) for field in fields))


def read_packets(source: Source) -> Packets:
    packets = _split(source.data)
    # One notice for a cut, from the layer that saw it first.
    losses = list(source.losses) or packets.losses
    starts, ends = packets.messages.spans[1:]
    malformed = packets.messages.stops[packets.messages.stops != ends]
    if len(packets.having(*_DECOMPRESSORS)):
        damaged: list[int] = []
        packets = _split(spooled(source.path, _inflated(packets, damaged)))
        if damaged:
            amount = counted(len(damaged), "compressed packet")
            losses.append(loss("damaged", f"{amount} cannot be unpacked{_from(starts[damaged])}"))
    # Inflating leaves out the packets that seem not to matter, as a malformed one may.
    if faults := max(packets.messages.faults, len(malformed)):
        losses.append(
            loss("damaged", f"the trace has {counted(faults, 'malformed packet')}{_from(malformed)}")
        )
    return Packets(packets.messages, losses)


def _from(offsets: Longs) -> str:
    return f", {'the first ' * (len(offsets) > 1)}at byte {offsets[0]:,}" if len(offsets) else ""


def _split(data: Bytes) -> Packets:
    trace = decode(Spans.whole(data), parts=[Trace.PACKET])
    messages = decode(
        trace.parts(Trace.PACKET),
        numbers=[TracePacket.TIMESTAMP, TracePacket.TRUSTED_PACKET_SEQUENCE_ID],
        parts=[TracePacket.HEAP_GRAPH, *CONTEXT_FIELDS, *_DECOMPRESSORS],
    )
    cause = f"the trace is cut off or damaged after byte {trace.stops[0]:,} of {len(data):,}"
    return Packets(messages, [loss("cut_off", cause)] * trace.faults)


def _inflated(packets: Packets, damaged: list[int]) -> Iterator[bytes]:
    """The packets that matter, in order. The rows of those that cannot be inflated are added to `damaged`."""
    compressed = {field: packets.messages.first_parts(field) for field in _DECOMPRESSORS}
    rows = packets.having(TracePacket.HEAP_GRAPH, *CONTEXT_FIELDS, *_DECOMPRESSORS).tolist()
    with progress.stage("Unpacking", len(rows)) as advance:
        for row in rows:
            for field, (data, starts, ends) in compressed.items():
                if ends[row]:
                    inflated = _inflate(_DECOMPRESSORS[field](), data[starts[row] : ends[row]])
                    damaged.extend([row] * (inflated is None))
                    yield inflated or b""
                    break
            else:
                yield packets.framed(row).tobytes()
            advance(1)


def _inflate(decompressor: Any, compressed: Bytes) -> bytes | None:
    try:
        inflated: bytes = decompressor.decompress(compressed.data, _MOST_INFLATED_BYTES)
    except stream_errors():
        return None
    # Half a packet would swallow those that follow it.
    is_cut = decode(Spans.whole(np.frombuffer(inflated, np.uint8)), parts=[Trace.PACKET]).faults
    return inflated if decompressor.eof and not is_cut else None
