"""Puts scanned records in order of id, in place.

A dumper walks its heap by address, so one long run of the records is in order already. Only the others are
sorted, and then merged into it.
"""

from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.columns import Bytes, Ids, Integers
from artdump_parsers.compute.kernels import helper, kernel
from artdump_parsers.hprof.scan import Scan
from artdump_parsers.model.id_index import sort_ids


class _Columns(NamedTuple):
    ids: Ids
    offsets: Integers
    spaces: Bytes

    def at(self, rows: Integers | slice) -> "_Columns":
        return _Columns(self.ids[rows], self.offsets[rows], self.spaces[rows])


def sort_by_id(scan: Scan) -> int:
    """Keeps the first record of each id but 0, and says how many it dropped."""
    columns, count = _Columns(scan.ids, scan.offsets, scan.spaces), len(scan.ids)
    bounds = np.concatenate([[0], np.flatnonzero(scan.ids[1:] <= scan.ids[:-1]) + 1, [count]])
    longest = np.diff(bounds).argmax()
    first, end = bounds[longest : longest + 2].tolist()
    others = np.r_[:first, end:count]
    strays = columns.at(others[sort_ids(scan.ids[others])])
    # Moved to the back, the run is never overtaken by what is merged at the front.
    if end < count:
        every: tuple[np.ndarray, ...] = columns
        for column in every:
            column[count - (end - first) :] = column[first:end]
    kept = _merge(columns, count - (end - first), strays)
    scan.ids, scan.offsets, scan.spaces = columns.at(slice(kept))
    return count - kept


@kernel
def _merge(columns: _Columns, row: int, strays: _Columns) -> int:
    """Merges the strays with all from `row` on. Returns how many records that leaves."""
    kept = stray = 0
    last = np.uint64(0)
    while row < len(columns.ids) or stray < len(strays.ids):
        if stray < len(strays.ids) and (row == len(columns.ids) or _precedes(strays, stray, columns, row)):
            own_id, offset, space = strays.ids[stray], strays.offsets[stray], strays.spaces[stray]
            stray += 1
        else:
            own_id, offset, space = columns.ids[row], columns.offsets[row], columns.spaces[row]
            row += 1
        if own_id != last:
            columns.ids[kept], columns.offsets[kept], last = own_id, offset, own_id
            # Zeros that are never written take no memory.
            if columns.spaces[kept] != space:
                columns.spaces[kept] = space
            kept += 1
    return kept


@helper
def _precedes(one: _Columns, row: int, other: _Columns, other_row: int) -> bool:
    if one.ids[row] == other.ids[other_row]:
        return one.offsets[row] < other.offsets[other_row]  # type: ignore[no-any-return]
    return one.ids[row] < other.ids[other_row]  # type: ignore[no-any-return]
