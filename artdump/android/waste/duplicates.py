"""Strings, primitive arrays and bitmaps that the heap holds more than once."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from artdump.android import gaps
from artdump.android.heap import AndroidHeap
from artdump.android.waste.bitmaps import bitmaps_of
from artdump.android.waste.equal_contents import first_equals
from artdump.android.waste.fillers import fillers_of, is_filled
from artdump.android.waste.scope import found_once, wanted_objects
from artdump.core.frames import id_column, looked_up, nullable, text_column
from artdump_parsers.compute.blocks import by_blocks, rows_where, side_by_side
from artdump_parsers.compute.columns import NULL, UNKNOWN, Bools, Indexes, Longs
from artdump_parsers.model.classes import STRING
from artdump_parsers.model.snapshot import Payloads
from artdump_parsers.model.spaces import Space
from artdump_parsers.notices import Notice, doubt

_LONGEST_VALUE = 200


class Candidates(NamedTuple):
    kind: str
    objects: Indexes
    payloads: Payloads
    shapes: Longs
    """Equal contents are duplicates only if this is equal too."""
    java_bytes: Longs
    native_bytes: Longs


def why_repeats_are_unknown(android: AndroidHeap) -> Notice | None:
    origin, what = android.heap.origin, "cannot tell which strings, arrays and bitmaps repeat"
    if gaps.is_rootless(android.heap.snapshot):
        return gaps.ROOTLESS
    if not origin.has_values:
        return doubt("no_contents", f"{what}: this input holds no contents")
    if origin.stripped_by:
        return doubt("contents_removed", f"{what}: {origin.stripped_by} removed their contents")
    return None


def duplicates_table(
    android: AndroidHeap, space: Space | None, with_values: bool
) -> tuple[pd.DataFrame, Notice | None]:
    table, filled = repeats_in(android, space)
    examples = np.where(table.kind != "bitmap", table.example, NULL)
    texts = android.values.texts(examples) if with_values else [None] * len(table)
    return table.drop(columns="example").assign(
        owner=android.owner_names(table.owner.to_numpy()),
        value=text_column(text and text[:_LONGEST_VALUE] for text in texts),
    ), filled


def repeats_in(android: AndroidHeap, space: Space | None) -> tuple[pd.DataFrame, Notice | None]:
    """A row for each content that repeats, the most wasteful first. Its owner is a node yet."""
    return side_by_side(lambda: found_once(android, space, _all_repeated), android.by_shortest_path)[0]


def _all_repeated(android: AndroidHeap, is_wanted: Bools) -> tuple[pd.DataFrame, Notice | None]:
    is_free = is_wanted & (why_repeats_are_unknown(android) is None)
    # Strings and bitmaps take their arrays out of `is_free`, so that no byte is wasted twice.
    kinds = [_strings(android, is_free), _bitmaps(android, is_free), _arrays(android, is_free)]
    fillers, filled = fillers_of(kinds[0].payloads), 0
    for each in kinds if len(fillers) else ():
        is_lost = is_filled(each.payloads, fillers)
        each.payloads.starts[is_lost] = UNKNOWN
        filled += int(is_lost.sum())
    table = pd.concat([_repeated(android, each) for each in kinds], ignore_index=True)
    order = np.argsort(-(table.wasted_bytes + table.wasted_native_bytes).to_numpy(), kind="stable")
    cause = f"cannot tell whether {filled:,} strings and arrays repeat: a sanitiser overwrote them"
    return table.iloc[order].reset_index(drop=True), doubt("contents_removed", cause) if filled else None


def uncompared_table(android: AndroidHeap, space: Space | None) -> pd.DataFrame:
    """The bitmaps that have no pixels to compare, by size and owner, the largest group first."""
    bitmaps, is_wanted = bitmaps_of(android), wanted_objects(android, space)
    lacks_pixels = bitmaps.buffers < 0
    lacks_pixels[~lacks_pixels] = bitmaps.contents(np.flatnonzero(~lacks_pixels)).starts == UNKNOWN
    rows = np.flatnonzero(is_wanted[bitmaps.objects] & lacks_pixels & ~bitmaps.is_recycled)
    found = pd.DataFrame(
        {
            "width": bitmaps.widths[rows],
            "height": bitmaps.heights[rows],
            "node": android.owner_nodes(bitmaps.objects[rows]),
            "object": bitmaps.objects[rows],
            "java": bitmaps.java_bytes[rows],
            "native": bitmaps.native_bytes[rows],
        }
    )
    groups = found.groupby(["width", "height", "node"], as_index=False).agg(
        example=("object", "first"), count=("object", "size"), java=("java", "sum"), native=("native", "sum")
    )
    groups = groups.iloc[np.argsort(-(groups.java + groups.native).to_numpy(), kind="stable")]
    examples = groups.example.to_numpy(np.int32)
    return pd.DataFrame(
        {
            "width": nullable(groups.width.to_numpy(np.int64)),
            "height": nullable(groups.height.to_numpy(np.int64)),
            "id": id_column(android.heap.objects.ids[examples]),
            "instances": groups["count"].to_numpy(np.int64),
            "java_bytes": groups.java.to_numpy(np.int64),
            "native_bytes": groups.native.to_numpy(np.int64),
            "owner": android.owner_column(examples),
        }
    )


def _strings(android: AndroidHeap, is_free: Bools) -> Candidates:
    values, sizes = android.values, android.view.sizes
    everyone = values.instances_of(STRING)

    def read(block: slice) -> list[np.ndarray]:
        own = everyone[block]
        arrays, is_wanted = values.references(own, STRING, "value"), is_free[own]
        found, is_wide = values.characters(own[is_wanted])
        return [arrays, is_wanted, found.starts, found.sizes, found.types, is_wide]

    arrays, is_wanted, starts, lengths, types, is_wide = by_blocks("Reading strings", len(everyone), read)
    is_free[arrays[arrays >= 0]] = False
    strings, arrays = everyone[is_wanted], arrays[is_wanted]
    payloads = android.heap.snapshot.contents.payloads(strings[:0])._replace(
        starts=starts, sizes=lengths, types=types
    )
    java, rows = sizes[strings], np.flatnonzero(arrays >= 0)
    # An array that several strings share counts for the first of them.
    first_rows = np.empty(len(sizes), np.int32)
    first_rows[arrays[rows[::-1]]] = rows[::-1]
    rows = rows[first_rows[arrays[rows]] == rows]
    java[rows] += sizes[arrays[rows]]
    return Candidates(
        "string", strings, payloads, 2 * types.astype(np.int64) + is_wide, java, np.zeros(len(java), np.int64)
    )


def _bitmaps(android: AndroidHeap, is_free: Bools) -> Candidates:
    bitmaps = bitmaps_of(android)
    rows = np.flatnonzero(is_free[bitmaps.objects] & (bitmaps.buffers >= 0))
    is_free[bitmaps.own_buffers[bitmaps.own_buffers >= 0]] = False
    payloads = bitmaps.contents(rows)
    objects, shapes = bitmaps.objects[rows], (bitmaps.widths[rows] << 32) + bitmaps.heights[rows]
    shares_buffer = pd.Series(bitmaps.own_buffers[rows]).duplicated().to_numpy()
    java = np.where(shares_buffer, android.view.sizes[objects], bitmaps.java_bytes[rows])
    return Candidates("bitmap", objects, payloads, shapes, java, bitmaps.native_bytes[rows])


def _arrays(android: AndroidHeap, is_free: Bools) -> Candidates:
    heap = android.heap
    is_primitive = heap.classes.is_array & ~heap.classes.is_object_array
    arrays = rows_where(is_primitive, heap.objects.classes)
    arrays = arrays[is_free[arrays]]
    payloads, java = heap.snapshot.contents.payloads(arrays), android.view.sizes[arrays]
    return Candidates(
        "array", arrays, payloads, payloads.types.astype(np.int64), java, np.zeros(len(java), np.int64)
    )


def _repeated(android: AndroidHeap, found: Candidates) -> pd.DataFrame:
    heap, count = android.heap, len(found.objects)
    originals = first_equals(found.payloads, found.shapes)
    copies = np.flatnonzero(originals != np.arange(count))
    firsts, group = np.unique(originals[copies], return_inverse=True)
    examples = found.objects[firsts]

    def total(amounts: Longs) -> Longs:
        return np.bincount(group, amounts[copies], len(firsts)).astype(np.int64)

    members = np.concatenate([examples, found.objects[copies]])
    owners, owner_counts = android.main_owners(members, np.concatenate([np.arange(len(firsts)), group]))
    return pd.DataFrame(
        {
            "kind": text_column([found.kind] * len(firsts)),
            "class": looked_up(heap.classes.names, heap.objects.classes[examples]),
            "id": id_column(heap.objects.ids[examples]),
            "copies": 1 + np.bincount(group, minlength=len(firsts)),
            "content_bytes": found.payloads.sizes[firsts],
            "wasted_bytes": total(found.java_bytes),
            "wasted_native_bytes": total(found.native_bytes),
            "owner": owners,
            "owners": owner_counts,
            "example": examples,
        }
    )
