"""Puts each object's references into the slots that `References` describes.

An instance lists them from its own class upwards, or names each. One that its class has no slot for goes
behind the slots, which is also where a class object's statics belong. A slot left unwritten is MISSING.
"""

from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.blocks import for_each_block
from artdump_parsers.compute.columns import (
    MISSING,
    Counts,
    Indexes,
    Integers,
    Longs,
    concatenated_ranges,
    starts_from_counts,
)
from artdump_parsers.compute.kernels import kernel
from artdump_parsers.errors import InputError
from artdump_parsers.model.classes import Classes
from artdump_parsers.model.id_index import IdIndex, find
from artdump_parsers.model.snapshot import MOST_SLOTS, References
from artdump_parsers.perfetto.graph import Graph
from artdump_parsers.perfetto.messages import Lists

# ART writes nearly every slot, null or not, so a short trace cannot stand for a vast table.
_MOST_SLOTS_PER_WRITTEN = 64
_SLOTS_ALWAYS_ALLOWED = 1 << 20
# Bounds the search for the slots of named references, which would else be quadratic in a damaged object.
_STEPS_PER_REFERENCE = 256


class _Layouts(NamedTuple):
    """Class `c` has the entries `starts[c]:starts[c + 1]`, one for each slot of an instance."""

    starts: Longs
    field_ids: Longs
    """In the order of the slots."""
    slots: Longs
    """In the order of unnamed references."""
    class_pointer: int


class _Written(NamedTuple):
    rows: Longs
    classes: Indexes
    field_ids: Lists
    targets: Lists
    target_bases: Longs
    natively_held: Lists


def read_references(path: str, graph: Graph, classes: Classes, own_fields: Lists) -> References:
    records, count = graph.records, len(graph.order)
    slot_counts = np.where((graph.first_instances >= 0) & ~classes.is_array, classes.slot_counts, 0)
    least = int(slot_counts[graph.table.class_of].sum())
    if least > _SLOTS_ALWAYS_ALLOWED + _MOST_SLOTS_PER_WRITTEN * (count + len(records.targets.values)):
        cause = f"the trace is damaged: its types claim {least:,} references, far more than its objects list"
        raise InputError(path, cause, "Copy it again with `adb pull`, or record it again")
    if least + len(records.targets.values) + len(records.natively_held.values) + len(classes) > MOST_SLOTS:
        raise InputError(path, f"it has more than {MOST_SLOTS:,} references", "Capture a smaller heap")
    layouts = _layouts(classes, own_fields, slot_counts, graph.names.class_pointer)
    written = _Written(
        graph.order,
        graph.table.class_of,
        records.field_ids,
        records.targets,
        records.target_bases,
        records.natively_held,
    )
    starts = np.zeros(count + 1, np.uint32)

    def place(targets: Indexes) -> None:
        for_each_block(
            "Linking",
            count,
            lambda first, end: _place(written, layouts, graph.index, first, end, starts, targets),
        )

    place(np.empty(0, np.int32))
    defined = np.empty(0, np.int64) if len(records.natively_held.values) else _defined_by_loaders(classes)
    loaders = classes.loaders[defined]
    np.add.at(starts, loaders + 1, 1)
    np.cumsum(starts, out=starts)
    targets = np.full(starts[-1], MISSING, np.int32)
    if len(targets):
        place(targets)
    from_end = np.searchsorted(loaders, loaders, "right") - np.arange(len(loaders))
    targets[starts[loaders + 1] - from_end] = classes.objects[defined]
    return References(starts, targets)


def _defined_by_loaders(classes: Classes) -> Longs:
    """Sorted by loader. Each holds these natively, which only the newest graphs write down."""
    rows = np.flatnonzero(classes.is_present & (classes.loaders >= 0))
    return rows[np.argsort(classes.loaders[rows], kind="stable")]


def _layouts(classes: Classes, own: Lists, slot_counts: Longs, class_pointer: int) -> _Layouts:
    starts = starts_from_counts(slot_counts)
    field_ids, slots = np.empty((2, starts[-1]), np.int64)
    own_counts = np.diff(own.starts)
    rows: Longs = np.flatnonzero(slot_counts)
    ancestors: Integers = rows
    while len(rows):
        counts, through = own_counts[ancestors], classes.slot_counts[ancestors]
        own_ids = own.values[concatenated_ranges(own.starts[ancestors], counts)]
        field_ids[concatenated_ranges(starts[rows] + through - counts, counts)] = own_ids
        slots[concatenated_ranges(starts[rows + 1] - through, counts)] = concatenated_ranges(
            through - counts, counts
        )
        has_more = through > counts
        rows, ancestors = rows[has_more], classes.superclasses[ancestors[has_more]]
    return _Layouts(starts, field_ids, slots, class_pointer)


@kernel
def _place(
    written: _Written,
    layouts: _Layouts,
    index: IdIndex,
    first: int,
    end: int,
    starts: Counts,
    targets: Indexes,
) -> None:
    """With no room for targets, it puts each object's count into the next one's start."""
    is_counting = len(targets) == 0
    for holder in range(first, end):
        row, cls = written.rows[holder], written.classes[holder]
        layout = layouts.starts[cls]
        slot_count = layouts.starts[cls + 1] - layout
        first_name, first_target = written.field_ids.starts[row], written.targets.starts[row]
        count = written.targets.starts[row + 1] - first_target
        is_named = written.field_ids.starts[row + 1] - first_name == count
        used, likely = slot_count, 0
        steps_left = _STEPS_PER_REFERENCE * (count + slot_count)
        for position in range(count):
            slot = -1
            if is_named:
                name = written.field_ids.values[first_name + position]
                if name == layouts.class_pointer:
                    continue
                # Named references come in the order of the slots, with few exceptions.
                for _ in range(min(slot_count, steps_left)):
                    steps_left -= 1
                    likely = likely if likely < slot_count else 0
                    likely += 1
                    if layouts.field_ids[layout + likely - 1] == name:
                        slot = likely - 1
                        break
            elif position < slot_count:
                slot = layouts.slots[layout + position]
            if slot < 0:
                slot = used
                used += 1
            if not is_counting:
                target = written.targets.values[first_target + position]
                target += written.target_bases[row] if target else 0
                targets[starts[holder] + slot] = find(index, np.uint64(target))
        for item in range(written.natively_held.starts[row], written.natively_held.starts[row + 1]):
            if not is_counting:
                targets[starts[holder] + used] = find(index, np.uint64(written.natively_held.values[item]))
            used += 1
        if is_counting:
            starts[holder + 1] = used
