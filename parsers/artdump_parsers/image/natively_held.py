"""The references that dex caches and class loaders keep outside the heap."""

from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.columns import MISSING, Counts, Indexes, Longs, concatenated_ranges
from artdump_parsers.compute.structs import offset_of
from artdump_parsers.image.class_table import ClassTable
from artdump_parsers.image.memory import Memory
from artdump_parsers.model.classes import CLASS_LOADER, DEX_CACHE, Classes

_CACHED = ("strings_", "resolved_types_")


class Held(NamedTuple):
    """Pairs, without nulls."""

    holders: Longs
    addresses: Counts


def natively_held(
    memory: Memory, classes: Classes, of_objects: Indexes, app_table: ClassTable | None
) -> Held:
    """In order of holder."""
    caches = np.flatnonzero(classes.named(DEX_CACHE)[of_objects])
    parts = [Held(caches[:0], np.empty(0, np.uint32))]
    # From Android 12, dex2oat leaves the caches empty.
    members = {member.name for member in memory.release.members("mirror::DexCache")}
    if memory.dex_cache_arrays.lengths.any():
        parts += [_cached(memory, caches, name) for name in _CACHED if f"num_{name}" in members]
    if app_table is not None:
        parts += _loaded(memory, classes, of_objects, app_table)
    holders, addresses = (np.concatenate(column) for column in zip(*parts, strict=True))
    order = np.argsort(holders, kind="stable")
    return Held(holders[order], addresses[order])


def _cached(memory: Memory, caches: Longs, array: str) -> Held:
    section, entry = memory.dex_cache_arrays, memory.files[0].header.version.cache_entry
    offsets = memory.offsets[caches] + memory.release.offsetof("mirror::DexCache", array)
    pointers = memory.heap.bits_at(offsets, np.dtype(np.uint64).itemsize)
    counts = memory.member(caches, "mirror::DexCache", f"num_{array}").astype(np.int64) * (pointers != 0)
    lengths = entry.sizeof() * counts
    firsts = section.locate(pointers, lengths)
    is_sound = ((firsts != MISSING) | (counts == 0)) & (np.cumsum(lengths) <= len(section.data))
    memory.require(is_sound, caches, "is a dex cache whose arrays lie outside the image")
    entries = np.repeat(firsts, counts) + entry.sizeof() * concatenated_ranges(0 * counts, counts)
    addresses = section.words_at(entries + offset_of(entry, "object"))
    return Held(np.repeat(caches, counts)[addresses != 0], addresses[addresses != 0])


def _loaded(memory: Memory, classes: Classes, of_objects: Indexes, app_table: ClassTable) -> list[Held]:
    """An app image's class table becomes that of the loader that defined its classes."""
    loaders = np.unique(classes.loaders[classes.objects >= memory.file_starts[-2]])
    loaders = loaders[loaders >= 0]
    if len(loaders) != 1 or not classes.extending(CLASS_LOADER)[of_objects[loaders[0]]]:
        return []
    addresses = app_table.addresses
    return [Held(np.full(len(addresses), loaders[0], np.int64), addresses)]
