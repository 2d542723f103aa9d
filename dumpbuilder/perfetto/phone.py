"""The phone-shaped heap as a trace. Its bulk is encoded a column at a time, as one long run of varints."""

from pathlib import Path

import numpy as np

from artdump_parsers.perfetto.schema import BYTES_PER_ID, HeapGraph, Wire
from artdump_parsers.perfetto.schema import HeapGraphObject as Object
from dumpbuilder.heap import Heap
from dumpbuilder.layout import OBJECT_ALIGNMENT
from dumpbuilder.perfetto.packets import PACKET_BYTES, packets_of_graph, process_tree
from dumpbuilder.perfetto.wire import key
from dumpbuilder.perfetto.writer import HEAP_TYPES, GraphWriter
from dumpbuilder.phone.build import Block, fill_phone
from dumpbuilder.phone.population import STRING
from dumpbuilder.phone.ragged import Ints, rows_and_ranks, starts_of

_PID = 1000
_OBJECTS_PER_PIECE = 1000


def write_phone_trace(
    path: Path | str, *, objects: int = 2_000_000, classes: int = 30_000, seed: int = 0, android: str = "16"
) -> Path:
    """The heap that `write_phone` writes for the same arguments."""
    heap = Heap(android)
    if not heap.dialect.since("16"):
        raise ValueError("choose Android 16 or later")
    writer = GraphWriter(heap)
    bulk: list[bytes] = []
    fill_phone(heap, lambda block: bulk.extend(_pieces(block, writer)), objects, classes, seed)
    records = [*writer.roots(), *writer.objects(), *bulk, *writer.names()]
    packets = packets_of_graph(records, _PID, 1, PACKET_BYTES)
    Path(path).write_bytes(b"".join([process_tree({_PID: "com.example"}), *packets]))
    return Path(path)


def _pieces(block: Block, writer: GraphWriter) -> list[bytes]:
    catalog, objects, links = block.catalog, block.objects, block.links
    count, ids, targets = len(block.ids), block.ids // BYTES_PER_ID, links.targets // BYTES_PER_ID
    sizes = catalog.fixed_size[objects.cls] + objects.length * objects.width
    sizes += -sizes % OBJECT_ALIGNMENT * (objects.cls == catalog.index[STRING])
    is_first, everyone = np.arange(count) == 0, np.arange(count)
    type_ids = np.array([writer.type_id(cls) for cls in catalog.classes])[objects.cls]
    in_arrays = links.owners[catalog.element_type[objects.cls[links.owners]] != 0]

    def numbers(field: int, values: Ints, is_written: np.ndarray) -> list[tuple[Ints, Ints]]:
        owners = everyone[is_written]
        return [(owners, np.full(len(owners), key(field, Wire.VARINT))), (owners, values[owners])]

    def delimited(field: int, owners: Ints, *content: tuple[Ints, Ints]) -> list[tuple[Ints, Ints]]:
        lengths = np.sum([np.bincount(rows, _widths(values), count) for rows, values in content], axis=0)
        keys = np.full(len(owners), key(field, Wire.DELIMITED))
        return [(owners, keys), (owners, lengths[owners].astype(np.int64)), *content]

    columns = delimited(
        HeapGraph.OBJECTS,
        everyone,
        *numbers(Object.ID, ids, is_first),
        *numbers(Object.ID_DELTA, np.diff(ids, prepend=0), ~is_first),
        *numbers(Object.TYPE_ID, type_ids, everyone),
        *numbers(Object.SELF_SIZE, sizes, objects.width > 0),
        *numbers(Object.HEAP_TYPE_DELTA, np.full(count, HEAP_TYPES[block.space]), is_first),
        *delimited(Object.REFERENCE_FIELD_ID, np.unique(in_arrays), (in_arrays, 0 * in_arrays)),
        *delimited(Object.REFERENCE_OBJECT_ID, everyone, (links.owners, targets)),
    )
    owners, values = (np.concatenate(column) for column in zip(*columns, strict=True))
    order = np.argsort(owners, kind="stable")
    owners, values = owners[order], values[order]
    widths = _widths(values)
    rows, ranks = rows_and_ranks(widths)
    data = (values[rows] >> 7 * ranks & 0x7F | 0x80 * (ranks < widths[rows] - 1)).astype(np.uint8)
    cuts = starts_of(widths)[np.searchsorted(owners, everyone[::_OBJECTS_PER_PIECE])]
    return [piece.tobytes() for piece in np.split(data, cuts[1:])]


def _widths(values: Ints) -> Ints:
    return 1 + np.searchsorted(1 << 7 * np.arange(1, 9), values, "right")
