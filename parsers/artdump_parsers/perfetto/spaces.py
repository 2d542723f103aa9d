"""Tells the spaces of a graph that names none from its addresses, as ART lays them out.

The boot image's files come one after another, each with a header. The zygote's space follows them, and
then the non-moving space, which begins with its allocator's own state.
"""

import numpy as np

from artdump_parsers.compute.columns import Bools, Bytes, Ids, Longs, round_up
from artdump_parsers.model.classes import CLASS, Classes
from artdump_parsers.model.placement import SMALLEST_PAGE, gaps_before, looks_large, mapping_starts
from artdump_parsers.model.snapshot import References
from artdump_parsers.model.spaces import Space
from artdump_parsers.vm.members import OBJECT_ALIGNMENT

_LONGEST_HEADER = 1024
# Compiled code lies between the files, and between them and the zygote.
_LONGEST_CODE = 256 << 20
_ALLOCATOR_STATE = 0x1E0


def spaces_by_address(ids: Ids, sizes: Longs, classes: Classes, references: References) -> Bytes | None:
    """None unless java.lang.Class lies in what looks like an image."""
    class_class = classes.objects[classes.named(CLASS) & classes.is_present]
    if len(class_class) != 1 or ids[-1] >= 2**32:
        return None
    addresses, sizes = ids.astype(np.int64), round_up(sizes, OBJECT_ALIGNMENT)
    gaps = gaps_before(addresses, sizes)
    first = int(np.flatnonzero(gaps[: class_class[0] + 1] > 0)[-1])
    header = int(addresses[first] % SMALLEST_PAGE)
    if not 0 < header <= min(_LONGEST_HEADER, gaps[first]):
        return None
    starts = mapping_starts(addresses, sizes, header)
    later = starts[starts > first][:-1]
    is_file = (addresses[later] % SMALLEST_PAGE == header) & (gaps[later] < _LONGEST_CODE)
    end = int(np.append(later[~is_file], len(ids))[0])
    spaces = np.full(len(ids), Space.APP, np.uint8)
    spaces[first:end] = Space.IMAGE

    is_large = looks_large(addresses, sizes)
    may_begin_zygote = (addresses % SMALLEST_PAGE == 0) & (gaps < _LONGEST_CODE) & ~is_large
    if may_begin_zygote[end : end + 1].any():
        length = 1 + np.argmax(np.append(gaps[end + 1 :], _ALLOCATOR_STATE) >= _ALLOCATOR_STATE)
        spaces[end : end + length] = Space.ZYGOTE
        is_shared = spaces != Space.APP.value
        spaces[_held_from(is_shared, is_large & ~is_shared, references)] = Space.ZYGOTE
    return spaces


def _held_from(is_holder: Bools, is_wanted: Bools, references: References) -> Longs:
    """The zygote's large objects lie among the app's. Those that a shared object holds are taken for its."""
    starts, targets = references
    places = np.flatnonzero((targets >= 0) & is_wanted[np.maximum(targets, 0)])
    holders = np.searchsorted(starts, places.astype(starts.dtype), side="right") - 1
    held: Longs = targets[places[is_holder[holders]]].astype(np.int64)
    return held
