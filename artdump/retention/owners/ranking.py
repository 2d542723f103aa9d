"""Decides how far to follow each path, so that the rows name the fields that a reader can act on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from artdump.core.paths import Link
from artdump.retention.owners.conventions import CONTENTS_NAMES, MemberKind
from artdump.retention.owners.tree import FEW, Owner
from artdump_parsers.compute.columns import Longs

# A path is followed further only for this share of the whole.
_SIGNIFICANT = 0.005
# A step that holds this share of a path's bytes speaks for all of them.
_MOST_OF_IT = 2 / 3
# The lighter of a map's keys and values count with the other, unless they hold this share of the map.
_A_PART_OF_ITS_OWN = 0.1


@dataclass(eq=False)
class Row:
    owner: Owner
    amounts: Longs
    """The path's own: those of longer paths that have rows are left out."""


def choose_rows(
    starts: Sequence[Owner], amounts: Callable[[Owner], Longs], weigh: Callable[[Longs], int]
) -> list[Row]:
    """Divides the amounts of `starts` among rows, the heaviest first."""

    @cache
    def greatest(owner: Owner) -> int:
        # In a difference, what grew may hide behind what shrank.
        return max(weigh(amounts(owner)), sum(map(greatest, owner.children)))

    chooser = _Chooser(amounts, greatest, least=max(1, _SIGNIFICANT * sum(map(greatest, starts))))
    rows = [row for start in starts for row in chooser.rows_of(start, True, start.is_own_code)]
    return sorted((row for row in rows if row.amounts.any()), key=lambda row: -weigh(row.amounts))


@dataclass
class _Chooser:
    amounts: Callable[[Owner], Longs]
    weight: Callable[[Owner], int]
    least: float

    def rows_of(self, owner: Owner, is_row: bool, after_own_code: bool) -> list[Row]:
        """If `is_row`, they add up to the owner, and the last has what no longer path took."""
        contents = max(
            (child for child in owner.children if child.link is Link.CONTENTS),
            key=lambda each: (self.weight(each), each.step.name == CONTENTS_NAMES[MemberKind.VALUES]),
            default=None,
        )
        below, ends = dict[Owner, list[Row]](), list[Owner]()
        for child in owner.children:
            is_contents = is_row and child is contents
            if (is_contents and owner.instances <= FEW) or self._follows(owner, child, after_own_code):
                may_end = is_contents or self._may_end(owner, child, is_row, after_own_code)
                below[child] = self.rows_of(child, may_end, after_own_code or child.is_own_code)
                ends += [child] * may_end
        rows = [row for each in below.values() for row in each]
        if not is_row:
            return rows
        rest = self.amounts(owner) - sum(row.amounts for row in rows)
        # A collection's arrays and nodes count with the contents that they are there for.
        heir = contents if contents in ends else self._speaker(owner, ends)
        if heir is None:
            return [*rows, Row(owner, rest)]
        last = below[heir][-1]
        return [*(row for row in rows if row is not last), Row(last.owner, last.amounts + rest)]

    def _follows(self, owner: Owner, child: Owner, after_own_code: bool) -> bool:
        if self.weight(child) < self.least:
            return False
        if owner.instances <= FEW or child.is_capture:
            return True
        if not after_own_code:
            return child.is_own_code or self._holds_most(owner, child)
        if child.link is Link.CONTENTS:
            return self._holds_most(owner, child)
        if _is_singletons_field(owner, child):
            return True
        # What many lambdas captured is the answer, whatever is inside it.
        return child.is_own_code and self._holds_most(owner, child) and not owner.is_capture

    def _may_end(self, owner: Owner, child: Owner, is_row: bool, after_own_code: bool) -> bool:
        if child.link is Link.CONTENTS:
            return is_row and self.weight(child) >= _A_PART_OF_ITS_OWN * self.weight(owner)
        if child.is_leaf and child.link is Link.FIELD:
            is_alone = owner.instances == 1 or (child.instances == 1 and not owner.is_one_class)
            return child.is_own_code and (
                is_alone or (self._holds_most(owner, child) and not child.is_capture)
            )
        return child.is_own_code or not after_own_code or (owner.is_pool and self._holds_most(owner, child))

    def _speaker(self, owner: Owner, ends: list[Owner]) -> Owner | None:
        """The one field that takes the whole row of some elements, so that they are not two rows."""
        if len(ends) != 1 or not (owner.link is Link.CONTENTS or owner.instances > 1):
            return None
        (end,) = ends
        is_for_all = end.link is Link.FIELD and not _is_singletons_field(owner, end)
        return end if is_for_all and self._holds_most(owner, end) else None

    def _holds_most(self, owner: Owner, child: Owner) -> bool:
        return self.weight(child) >= _MOST_OF_IT * self.weight(owner)


def _is_singletons_field(owner: Owner, child: Owner) -> bool:
    """As in a map of services, where each is a thing of its own and speaks for no other."""
    return not owner.is_one_class and child.instances <= FEW
