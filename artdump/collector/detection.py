"""Which collector ran the heap that an input shows."""

from typing import NamedTuple

import numpy as np

from artdump.collector.choices import Collector
from artdump.flags.flagged import FlaggedHeap
from artdump.heap.large_objects import has_own_pages
from artdump_parsers.compute.columns import UNKNOWN
from artdump_parsers.model.classes import DEX_CACHE
from artdump_parsers.model.snapshot import Runtime
from artdump_parsers.model.spaces import Space
from artdump_parsers.vm.releases import Release, releases_between

_COPYING_SINCE, _COMPACTING_SINCE = "8.0", "12"
_USUALLY_COMPACTING_SINCE = "14"

# From ART's region_space.h and heap.h.
_REGION = 256 * 1024
_LARGEST_TLAB = 32 * 1024
_LARGEST_HEAP = 1 << 30
_USUAL_START = 300 << 20
# Where objects lie back to back, one begins at a given multiple of 8 with a chance of about 1 in 3.
_BOUNDARIES_THAT_RULE_OUT_CHANCE = 8


class Detected(NamedTuple):
    collector: Collector
    source: str
    """What tells: `release` or `addresses`; else `assumed`, or `requested`."""


def detect_collector(flagged: FlaggedHeap) -> Detected:
    """A requested release outranks the input's own."""
    layout = flagged.layout
    releases = [layout.release] if layout.source == "requested" else own_releases(flagged)
    if not releases or not _is_since(releases[-1], _COPYING_SINCE):
        return Detected(Collector.CMS, "release")
    if not _is_since(releases[-1], _COMPACTING_SINCE):
        return Detected(Collector.CC, "release")
    if shown := _shown_by_addresses(flagged):
        return Detected(shown, "addresses")
    is_usual = _is_since(releases[-1], _USUALLY_COMPACTING_SINCE)
    return Detected(Collector.CMC if is_usual else Collector.CC, "assumed")


def spares_zygote(flagged: FlaggedHeap) -> bool:
    """Whether the runtime that wrote the input never frees a zygote object."""
    releases = own_releases(flagged)
    return bool(releases) and _is_since(releases[-1], _COPYING_SINCE)


def own_releases(flagged: FlaggedHeap) -> list[Release]:
    """Oldest first; none for Dalvik. Where the input shows no release, that of the layout stands in."""
    heap = flagged.heap
    if heap.origin.runtime is Runtime.DALVIK:
        return []
    releases = list(heap.origin.releases) or [flagged.layout.release]
    # mirror::Class kept its size from Android 8 to 15, but DexCache did not.
    sizes = set(heap.classes.instance_sizes[heap.classes.named(DEX_CACHE)].tolist()) - {UNKNOWN}
    return [each for each in releases if each.sizeof("mirror::DexCache") in sizes] or releases


def _is_since(release: Release, first: str) -> bool:
    return release.name in [each.name for each in releases_between(first)]


def _shown_by_addresses(flagged: FlaggedHeap) -> Collector | None:
    """Concurrent copying allocates in regions, whose ends no object crosses. Mark-compact has none."""
    heap = flagged.heap
    if heap.origin.runtime is not Runtime.ART or heap.origin.is_image or not heap.origin.is_aligned:
        return None
    ids, spaces = heap.objects.ids, heap.objects.spaces
    # The moving space begins at a region's boundary, below the image and the non-moving space behind that.
    boundaries = np.arange(0, 1 << 32, _REGION, dtype=np.uint64)
    after = np.searchsorted(ids, boundaries)
    boundaries, after = boundaries[after < len(ids)].astype(np.int64), after[after < len(ids)]
    begins_here = (ids[after] == boundaries.astype(np.uint64)) & (spaces[after] == Space.APP.value)
    if not begins_here.any():
        return None
    start, first = boundaries[begins_here][0], after[begins_here][0]
    # Mark-compact fills its space from the start, where concurrent copying may have freed some regions.
    is_lowest = first == np.searchsorted(ids, np.uint64(_USUAL_START)) and not has_own_pages(heap, first)
    if is_lowest and _USUAL_START < start < _USUAL_START + _LARGEST_HEAP:
        return Collector.CC
    is_shared = (boundaries > start) & (spaces[after] != Space.APP.value)
    is_inside = (boundaries > start) & (boundaries < boundaries[is_shared].min(initial=start + _LARGEST_HEAP))
    is_inside &= ~np.isin(after, flagged.app_images)
    boundaries, after, begins_here = boundaries[is_inside], after[is_inside], begins_here[is_inside]

    pairs = np.array([after - 1, after])
    addresses, sizes = ids[pairs].astype(np.int64), heap.sizes.of_objects[pairs]
    is_large = has_own_pages(heap, pairs)
    room = boundaries - (addresses + sizes)[0]
    has_own_regions = (sizes[0] > _REGION) & (addresses[0] % _REGION == 0)
    if ((room < 0) & ~is_large[0] & ~has_own_regions).any():
        return Collector.CMC
    rooms = room[begins_here & ~is_large[1]]
    is_in_regions = len(rooms) >= _BOUNDARIES_THAT_RULE_OUT_CHANCE or (rooms > 2 * _LARGEST_TLAB).any()
    return Collector.CC if is_in_regions else None
