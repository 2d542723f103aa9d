"""Finds the cells that each process of one zygote wrote, by comparing their values."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from artdump.device.cells import Cells
from artdump_parsers.compute.columns import NULL, Bools, Counts, Longs, concatenated_ranges
from artdump_parsers.model.classes import CLASS_FIELD_PREFIX, MONITOR, STRING

FEWEST_FOR_A_MAJORITY = 3

_STATUS = f"{CLASS_FIELD_PREFIX}status"
_WORDS_OF_INITIALISATION = ("status", "clinitThreadId", "objectSizeAllocFastPath", "accessFlags")
# From Android 9, the bits below the status are for checking casts.
_STATUS_SHIFT = 28
_HIGHEST = np.uint32(2**32 - 1)


class Difference(NamedTuple):
    """How one process differs from the first."""

    cells: Longs
    values: Counts
    absent: Longs
    """The first's objects that it lacks."""


class Writes(NamedTuple):
    """The cells of the first process that differ, in one process, from what all began with."""

    cells: Longs
    values: Counts
    originals: Counts
    is_initialisation: Bools


def difference(first: Cells, other: Cells) -> Difference:
    columns = ("addresses", "marks", "starts")
    if all(np.array_equal(getattr(first, each), getattr(other, each)) for each in columns):
        cells = np.flatnonzero(first.values != other.values)
        return Difference(cells, other.values[cells], np.empty(0, np.int64))
    rows = np.minimum(np.searchsorted(other.addresses, first.addresses), len(other.addresses) - 1)
    counts = np.diff(first.starts)
    is_there = (other.addresses[rows] == first.addresses) & (other.marks[rows] == first.marks)
    is_there &= np.diff(other.starts)[rows] == counts
    cells = concatenated_ranges(first.starts[:-1][is_there], counts[is_there])
    values = other.values[concatenated_ranges(other.starts[rows[is_there]], counts[is_there])]
    differs = values != first.values[cells]
    return Difference(cells[differs], values[differs], np.flatnonzero(~is_there))


class Comparison:
    """Holds only the cells in which any two processes differ. It reads one process at a time."""

    def __init__(
        self, first: Cells, class_names: Sequence[str], processes: Sequence[Callable[[], Difference]]
    ) -> None:
        self._first, self._processes = first, processes
        is_open = np.zeros(len(first.values), np.bool_)
        for process in processes:
            is_open[process().cells] = True
        self._cells = np.flatnonzero(is_open)
        self._objects, members = first.objects_of(self._cells), first.members_of(self._cells)
        rows, which = np.unique(np.append(first.members.names, NULL)[members], return_inverse=True)
        names = [first.names[row] if row >= 0 else "" for row in rows.tolist()]

        def named(test: Callable[[str], bool]) -> Bools:
            found: Bools = np.array(list(map(test, names)), np.bool_)[which]
            return found

        is_word = named(lambda name: name.startswith(CLASS_FIELD_PREFIX))
        words = [CLASS_FIELD_PREFIX + each for each in _WORDS_OF_INITIALISATION]
        is_set_up = named(words.__contains__) | (first.described[self._objects] >= 0) & ~is_word
        statuses, by_object = np.flatnonzero(named(_STATUS.__eq__)), np.full(len(first.addresses), NULL)
        by_object[self._objects[statuses]] = statuses
        self._statuses = np.where(is_set_up, by_object[self._objects], NULL)
        """For a cell that initialising its class may write: that class's status among the cells, or NULL."""
        is_string = np.array([name == STRING for name in class_names])[first.classes[self._objects]]
        self._only_rises = is_string | is_word & ~is_set_up | named(lambda name: name.endswith(MONITOR))
        """A string's hash, a class's name and a lock word start from nothing."""

    def writes(self, zygote: int | None) -> Iterator[Writes]:
        """For each process in turn. Without the zygote's place among them, the majority stands in."""
        originals, is_known = self._majority() if zygote is None else self._row(self._processes[zygote])
        for values, is_there in map(self._row, self._processes):
            written = np.flatnonzero((values != originals) & is_there & is_known)
            is_initialised = self._stage(values) != self._stage(originals)
            yield Writes(self._cells[written], values[written], originals[written], is_initialised[written])

    def _row(self, process: Callable[[], Difference]) -> tuple[Counts, Bools]:
        """A process's values, and whether it has each."""
        cells, differing, absent = process()
        values = self._first.values[self._cells]
        values[np.searchsorted(self._cells, cells)] = differing
        return values, ~np.isin(self._objects, absent)

    def _stage(self, values: Counts) -> Counts:
        """How far each cell's class is initialised; 0 for a cell that this does not bear on."""
        statuses = np.append(values, np.uint32(0))[self._statuses]
        return np.where(statuses >> _STATUS_SHIFT, statuses >> _STATUS_SHIFT, statuses)

    def _majority(self) -> tuple[Counts, Bools]:
        """Where there is none, the lowest value stands in, since a cell begins as zero.

        A process that has initialised a class has no vote on it, as most may have done so.
        """
        earliest = np.full(len(self._cells), _HIGHEST)
        for values, is_there in map(self._row, self._processes):
            np.minimum(earliest, self._stage(values), out=earliest, where=is_there)

        def votes() -> Iterator[tuple[Counts, Bools]]:
            for values, is_there in map(self._row, self._processes):
                yield values, is_there & (self._stage(values) == earliest)

        # Boyer and Moore's vote, which needs no room for each value.
        leaders, lowest = np.zeros_like(earliest), np.full_like(earliest, _HIGHEST)
        leads, margins, voters = np.zeros((3, len(self._cells)), np.int64)
        for values, has_vote in votes():
            leaders = np.where(has_vote & (leads == 0), values, leaders)
            leads += has_vote * np.where(values == leaders, 1, -1)
            np.minimum(lowest, values, out=lowest, where=has_vote)
            voters += has_vote
        for values, has_vote in votes():
            margins += has_vote * np.where(values == leaders, 1, -1)
        return np.where((margins > 0) & ~self._only_rises, leaders, lowest), voters > 0
