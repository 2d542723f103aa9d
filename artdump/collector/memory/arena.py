"""One block of memory with a whole heap in it, and the collector's bitmap and stack beside the heap."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from artdump.collector.applied import AppliedScanner
from artdump.collector.collection import Collection
from artdump.collector.marker import Mark
from artdump.collector.memory import words
from artdump.collector.memory.class_objects import ClassPlan, plan_classes, stand_in_sizes, write_class_words
from artdump.collector.memory.instances import InstancePlan, plan_instances
from artdump.collector.memory.members import array_starts, write_members
from artdump.collector.memory.placement import GRANULE, place
from artdump.collector.memory.starting_points import Hold, starting_points
from artdump.collector.memory.words import (
    CLASS_POINTER,
    ELEMENTS,
    LAST_ENTRY,
    LENGTH,
    LOCK_WORD,
    REFERENT,
    WORD,
    ClassOffsets,
)
from artdump.collector.native_roots import class_members, has_marked_dex_cache, unlisted_entries
from artdump.collector.plans import Tails
from artdump.collector.scanning.scanner import KINDS
from artdump.flags.flagged import FlaggedHeap
from artdump.flags.kinds import REFERENCE_KINDS, Kind
from artdump_parsers.compute import progress
from artdump_parsers.compute.columns import (
    NULL,
    Bools,
    Bytes,
    Counts,
    Indexes,
    Longs,
    round_up,
    starts_from_counts,
)
from artdump_parsers.compute.kernels import helper, kernel
from artdump_parsers.errors import UsageError
from artdump_parsers.model.snapshot import References
from artdump_parsers.model.value_types import width_table
from artdump_parsers.vm.members import DEFAULT_POINTER_SIZE, OBJECT_ALIGNMENT

_ADDRESSABLE = 2**32
_BYTES_PER_BITMAP_BYTE = 8 * OBJECT_ALIGNMENT


class TooLargeError(UsageError):
    pass


class Regions(NamedTuple):
    """Four addresses, and what marking starts from."""

    immune_end: int
    bitmap: int
    tables: int
    pending: int
    """The roots, then the referents of delayed references; each has its `Hold` in the low bits."""
    root_count: int
    pending_count: int
    """As it is before marking."""
    keeps_soft: int


@dataclass(frozen=True)
class Arena:
    memory: Bytes
    regions: Regions
    offsets: ClassOffsets
    tails: Tails
    addresses: Longs
    class_addresses: Longs
    kinds: Bytes
    """By class, as it is laid out."""
    most_slots: int
    """Of any one object, its native roots included."""
    longest_bitmap: int

    def cases_of(self, applied: AppliedScanner) -> Longs:
        """By class. One that is laid out as another kind takes that kind's usual steps."""
        usual = np.array([applied.scanner._usual_case(kind) for kind in KINDS.values()])
        return np.where(self.kinds == applied.kinds, applied.cases, usual[self.kinds])

    def clear_marks(self) -> None:
        self.memory[self.regions.bitmap : self.regions.pending] = 0
        self.memory[words.PENDING_COUNT : words.STACK] = 0
        self.memory.view(np.uint32)[words.PENDING_COUNT // WORD] = self.regions.pending_count

    def marked(self) -> Bools:
        """By object."""
        word, bit = np.divmod(self.addresses // OBJECT_ALIGNMENT, words.BITS_PER_WORD)
        bitmap = self.memory[self.regions.bitmap : self.regions.pending].view(np.uint32)
        marked: Bools = bitmap[word] >> bit & 1 == 1
        return marked


class _Placed(NamedTuple):
    """By object, apart from `first_table` and the last."""

    addresses: Longs
    class_rows: Indexes
    """Which class the object is the class object of, or NULL."""
    tables: Longs
    """Where its native table begins, in words from `first_table`; and one more for the end of the last."""
    empty_entries: Longs
    """How many of that table's entries are null."""
    first_table: int
    class_of: Indexes
    class_addresses: Longs


def lay_out(flagged: FlaggedHeap, collection: Collection) -> Arena:
    with progress.stage("Laying the heap out"):
        return _lay_out(flagged, collection)


def _lay_out(flagged: FlaggedHeap, collection: Collection) -> Arena:
    heap, at = (
        flagged.heap,
        words.class_offsets(flagged.layout.release, flagged.layout.pointer_size or DEFAULT_POINTER_SIZE),
    )
    classes, objects = heap.classes, heap.objects
    instances = plan_instances(flagged)
    plan = plan_classes(flagged, instances, at)
    class_rows = np.full(len(objects), NULL, np.int32)
    class_rows[classes.objects[classes.is_present]] = np.flatnonzero(classes.is_present)

    stand_ins = round_up(words.STACK + WORD * len(objects), GRANULE) + starts_from_counts(
        stand_in_sizes(instances, at)
    )
    empty_entries = np.zeros(len(objects), np.int64)
    empty_entries.put(*unlisted_entries(heap, collection))
    tables = starts_from_counts(_table_lengths(flagged, instances, plan, class_rows) + empty_entries)
    members, first_table = class_members(heap, collection), int(stand_ins[-1])
    first_array = first_table + WORD * int(tables[-1])
    first_object = first_array + int(array_starts(members, at)[-1])
    addresses, end = place(flagged, *_sizes(flagged, instances, plan, at), first_object)
    if end > _ADDRESSABLE or tables[-1] >= words.UNTAGGED:
        raise TooLargeError("the heap outgrows the 4 GiB that ART's references reach, so it cannot be timed.")
    class_addresses = stand_ins[:-1].copy()
    class_addresses[classes.is_present] = addresses[classes.objects[classes.is_present]]

    pending = starting_points(flagged, collection, addresses)
    delays = heap.census.objects[np.isin(instances.kinds, REFERENCE_KINDS)].sum()
    bitmap = round_up(end, GRANULE)
    queue = round_up(bitmap + bitmap // _BYTES_PER_BITMAP_BYTE, GRANULE)
    immune_end = int(addresses.min(where=collection.marks != Mark.IMMUNE.value, initial=bitmap))
    queue_end = queue + WORD * len(pending)
    roots = int(np.count_nonzero(pending % OBJECT_ALIGNMENT == Hold.ROOT.value))
    regions = Regions(
        immune_end, bitmap, first_table, queue, roots, len(pending), int(not collection.clear_soft)
    )

    memory = _aligned_zeros(queue_end + WORD * int(delays))
    cells = memory.view(np.uint32)
    cells[queue // WORD : queue_end // WORD] = pending
    placed = _Placed(
        addresses, class_rows, tables, empty_entries, first_table, objects.classes, class_addresses
    )
    _write_objects(cells, heap.references, placed, instances, plan, at.status)
    write_class_words(cells, flagged, instances, plan, at, class_addresses, stand_ins[:-1])
    tails, is_marked = collection.plan.tails, has_marked_dex_cache(heap, collection)
    write_members(cells, members, at, tails, first_array, class_addresses, is_marked)
    cells[words.CLASS_ROOT // WORD] = class_addresses[instances.kinds == Kind.CLASS].max(initial=0)
    cells[words.RUNTIME // WORD], cells[words.CLASS_LINKER // WORD] = words.CLASS_LINKER, words.POINTER_SIZE
    most_slots = int((np.diff(heap.references.starts) + empty_entries).max(initial=0))
    most_slots += int((members.fields + tails.method_roots * members.methods).max(initial=0))
    longest_bitmap = int(instances.long_bitmap_words.max(initial=0))
    return Arena(
        memory, regions, at, tails, addresses, class_addresses, instances.kinds, most_slots, longest_bitmap
    )


def _aligned_zeros(length: int) -> Bytes:
    """So that an address falls in the same cache set on the host as in the model."""
    block = np.zeros(length + GRANULE, np.uint8)
    return block[-block.ctypes.data % GRANULE :][:length]


def _sizes(
    flagged: FlaggedHeap, instances: InstancePlan, plan: ClassPlan, at: ClassOffsets
) -> tuple[Longs, Longs]:
    """By object: its bytes, and how many of those may be written or read."""
    classes, objects = flagged.heap.classes, flagged.heap.objects
    widths = width_table(WORD)[classes.element_types]
    fixed = np.where(instances.kinds == Kind.CLASS, at.end, instances.sizes)
    fixed[classes.is_array] = flagged.layout.release.array_data_offset(widths[classes.is_array])
    written = np.where(instances.kinds == Kind.STRING, words.HEADER, fixed)[objects.classes]
    written += WORD * classes.is_object_array[objects.classes] * np.diff(flagged.heap.references.starts)
    written[classes.objects[classes.is_present]] = plan.sizes[classes.is_present]
    return np.maximum(fixed[objects.classes] + widths[objects.classes] * objects.lengths, written), written


def _table_lengths(flagged: FlaggedHeap, instances: InstancePlan, plan: ClassPlan, rows: Indexes) -> Longs:
    """By object: the references that it holds natively, or for which a class object has no field."""
    heap = flagged.heap
    in_fields = np.where(instances.kinds == Kind.CLASS, len(plan.spare_fields), heap.classes.slot_counts)
    has_table = np.isin(instances.kinds, (Kind.CLASS, Kind.CLASS_LOADER, Kind.DEX_CACHE))
    lengths = np.diff(heap.references.starts) - in_fields[heap.objects.classes]
    lengths *= has_table[heap.objects.classes]
    described = rows[rows >= 0]
    lengths[rows >= 0] = (lengths[rows >= 0] - plan.static_counts[described]) * ~plan.is_complete[described]
    return np.where(lengths > 0, lengths, 0)


@helper
def _address(placed: _Placed, target: int) -> int:
    return int(placed.addresses[target]) if target >= 0 else 0


@kernel
def _write_objects(
    cells: Counts,
    references: References,
    placed: _Placed,
    instances: InstancePlan,
    plan: ClassPlan,
    status: int,
) -> None:
    """Puts each object's references where a scan meets them in the order in which the input lists them."""
    starts, targets = references
    for each in range(len(placed.addresses)):
        address, cls, row = placed.addresses[each], placed.class_of[each], placed.class_rows[each]
        slot, end = np.int64(starts[each]), np.int64(starts[each + 1])
        cells[(address + CLASS_POINTER) // WORD] = placed.class_addresses[cls]
        fields, table_pointer = (
            instances.offsets[instances.starts[cls] : instances.starts[cls + 1]],
            LOCK_WORD,
        )
        run_offset = run_length = np.int64(0)
        if instances.kinds[cls] == Kind.OBJECT_ARRAY.value:
            run_offset, run_length = np.int64(ELEMENTS), end - slot
            cells[(address + LENGTH) // WORD] = run_length
        elif instances.kinds[cls] == Kind.CLASS.value:
            fields = plan.fields[:] if row >= 0 and plan.is_complete[row] else plan.spare_fields[:]
            table_pointer = status
            if row >= 0:
                run_offset, run_length = plan.static_offsets[row], min(plan.static_counts[row], end - slot)
        end -= run_length
        for index in range(run_length):
            cells[(address + run_offset) // WORD + index] = _address(placed, targets[end + index])

        referent = slot + instances.referent_slots[cls]
        if slot <= referent < end:
            cells[(address + REFERENT) // WORD] = _address(placed, targets[referent])
        for offset in fields:
            slot += slot == referent
            if slot < end:
                cells[(address + offset) // WORD] = _address(placed, targets[slot])
            slot += 1

        table = placed.first_table // WORD + placed.tables[each]
        length = placed.tables[each + 1] - placed.tables[each]
        listed = length - placed.empty_entries[each]
        for index in range(listed):
            cells[table + index] = _address(placed, targets[end - listed + index])
        if length:
            cells[table + length - 1] |= LAST_ENTRY
            cells[(address + table_pointer) // WORD] = placed.tables[each] + 1
