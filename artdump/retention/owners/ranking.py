"""Decides how far to follow each path, so that the rows name the fields that a reader can act on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from artdump.retention.owners.conventions import MARKERS, Step
from artdump.retention.owners.tree import Link, Owner
from artdump_parsers.columns import Longs

# A path is followed further only for this share of the whole.
_SIGNIFICANT = 0.005
# A path that has named a field of the app's own ends where it leads to more objects than this.
_FEW = 3
# Otherwise, it goes on through a library's field only if that holds this share of their bytes.
_MOST_OF_IT = 2 / 3


@dataclass
class Row:
    owner: Owner
    amounts: Longs
    """The path's own: those of longer paths that have rows are left out."""


def choose_rows(
    starts: Sequence[Owner], amounts: Callable[[Owner], Longs], weigh: Callable[[Longs], int]
) -> list[Row]:
    """The rows divide the amounts of `starts` among them, the heaviest first."""

    def weight(owner: Owner) -> int:
        return weigh(amounts(owner))

    def greatest(owner: Owner) -> int:
        # In a difference, what grew may hide behind what shrank.
        return max(weight(owner), sum(map(greatest, owner.children)))

    least = max(1, _SIGNIFICANT * sum(map(greatest, starts)))

    def rows_below(owner: Owner, is_row: bool, after_own_code: bool) -> Iterator[Row]:
        is_many = owner.instances > _FEW
        if is_many and after_own_code:
            return
        markers = [child for child in owner.children if child.link is Link.MARKER]
        contents = max(
            markers, key=lambda each: (each.word == MARKERS[Step.VALUES], greatest(each)), default=None
        )
        for child in owner.children:
            enough = _MOST_OF_IT * greatest(owner) if is_many and not child.is_own_code else 0
            if greatest(child) < max(least, enough) and not (child is contents and is_row and not is_many):
                continue
            if child.link is Link.MARKER:
                may_end = is_row and child is contents
            elif child.is_leaf and child.link is Link.FIELD:
                may_end = child.is_own_code and owner.instances == 1
            else:
                may_end = child.is_own_code or not after_own_code
            yield from rows_of(child, may_end, after_own_code or child.is_own_code)

    def rows_of(owner: Owner, is_row: bool, after_own_code: bool) -> list[Row]:
        rows = list(rows_below(owner, is_row, after_own_code))
        if not is_row:
            return rows
        rest = amounts(owner) - sum((row.amounts for row in rows), np.zeros_like(amounts(owner)))
        marked = next(
            (row for row in rows if row.owner.parent is owner and row.owner.link is Link.MARKER), None
        )
        if marked is None:
            return [*rows, Row(owner, rest)]
        # A collection's arrays, nodes and keys count with the contents that they are there for.
        marked.amounts = marked.amounts + rest
        return rows

    rows = [row for start in starts for row in rows_of(start, True, start.is_own_code)]
    return sorted((row for row in rows if row.amounts.any()), key=lambda row: -weigh(row.amounts))
