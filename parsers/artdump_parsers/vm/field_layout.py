"""How ART's class linker packs a class's instance fields, over arrays of classes."""

from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.columns import Indexes, Longs, concatenated_ranges
from artdump_parsers.vm.class_size import FieldCounts
from artdump_parsers.vm.members import REFERENCE_SIZE

_WIDTHS = (REFERENCE_SIZE, 8, 4, 2, 1)


class _Run(NamedTuple):
    """By class: where its fields of one sort go."""

    in_gaps: Longs
    """How many of them fill gaps."""
    gap: Longs
    first: Longs
    end: Longs


def end_of_fields(start: Longs, counts: FieldCounts) -> Longs:
    """The object size of classes whose superclasses' instances end at `start`."""
    return _runs(start, counts)[-1].end


def field_offsets(start: Longs, owners: Indexes, widths: Longs) -> Longs:
    """For fields in order of class, and of name within one. A reference's width is given as 0."""
    rows = [np.flatnonzero(widths == width) for width in (0, *_WIDTHS[1:])]
    counts = FieldCounts(*(np.bincount(owners[each], minlength=len(start)) for each in rows))
    offsets = np.empty(len(owners), np.int64)
    for width, own, count, run in zip(_WIDTHS, rows, counts, _runs(start, counts), strict=True):
        in_gaps, gap, first, _ = (each[owners[own]] for each in run)
        ranks = concatenated_ranges(0 * count, count)
        # Where a class has two gaps, all that fill them are put at the last.
        offsets[own] = np.where(ranks < in_gaps, gap, first + width * (ranks - in_gaps))
    return offsets


def _runs(start: Longs, counts: FieldCounts) -> list[_Run]:
    """References come first, then primitives from the widest down. Narrower ones fill the gaps that
    alignment leaves in this class, but never those in a superclass.
    """
    runs, end, gap, gaps = [], start, start, np.zeros_like(start)
    for width, count in zip(_WIDTHS, counts, strict=True):
        # The gaps are of 1, 2 and 4 bytes, one of each at most, so their sum says what fits.
        fitted = np.minimum(count, gaps // width)
        padding = np.where(count > fitted, -end % width, 0)
        runs.append(_Run(fitted, gap, end + padding, end + padding + width * (count - fitted)))
        gap, gaps, end = np.where(padding > 0, end, gap), gaps + padding - width * fitted, runs[-1].end
    return runs
