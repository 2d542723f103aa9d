"""The shared pages that each process has a copy of, since it or the zygote wrote to them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from artdump.core.frames import id_column, looked_up, text_column
from artdump.device.causes import CAUSE, causes_of
from artdump.device.cells import Cells
from artdump.device.image_entries import entries_of
from artdump.device.reduction import Reduction
from artdump.device.what_if import Changes, Objects, growth_by_class
from artdump.device.writes import FEWEST_FOR_A_MAJORITY, Comparison, Difference
from artdump_parsers.compute.columns import Longs
from artdump_parsers.model.spaces import SPACE_NAMES, Space

TOO_FEW = f"fewer than {FEWEST_FOR_A_MAJORITY} whole dumps share its zygote, which is too few for a majority"

_COLUMNS = {
    "pages": {"process": "string", "address": "int64", "space": "string", "file": "string"},
    "dirtied": dict.fromkeys(CAUSE, "string")
    | dict.fromkeys(["processes", "pages", "sole_pages", "objects"], "int64"),
    "written": dict.fromkeys(["id", "space", "class", "represents"], "string")
    | {"processes": "int64", "entry": "string"},
}


@dataclass(eq=False)
class Family:
    """The processes that share both their boot image and their zygote."""

    first: Reduction
    cells: Cells


class Member(NamedTuple):
    name: str
    file: str
    is_zygote: bool
    difference: Callable[[], Difference]


class DirtiedPages:
    def __init__(self, page_bytes: int) -> None:
        self.page_bytes = page_bytes
        self.bytes, self.field_bytes = np.zeros((2, len(Space)))
        """Of the copies, by space."""
        self._parts = {
            name: [pd.DataFrame(columns=list(types)).astype(types)] for name, types in _COLUMNS.items()
        }

    def add(
        self, family: Family, members: Sequence[Member], changes: Changes
    ) -> tuple[str, list[int]] | None:
        """What they were compared with, and each one's number of pages. None if they are too few."""
        zygote = next((place for place, member in enumerate(members) if member.is_zygote), None)
        if zygote is None and len(members) < FEWEST_FOR_A_MAJORITY:
            return None
        first, cells, names = family.first, family.cells, family.first.class_names
        comparison = Comparison(cells, names, [member.difference for member in members])
        writers, copies = np.zeros((2, len(cells.addresses)), np.int64)
        page_of_object, counts = cells.addresses // self.page_bytes, []
        for member, writes in zip(members, comparison.writes(zygote), strict=True):
            objects, of_cell = (
                cells.objects_of(writes.cells),
                cells.addresses_of(writes.cells) // self.page_bytes,
            )
            pages, places = np.unique(of_cell, return_index=True)
            writers[objects] += 1
            copies += np.isin(page_of_object, pages)
            self._add_pages(member, pages, cells.spaces[objects[places]].astype(np.int64))
            causes = pd.concat([*self._parts["dirtied"], causes_of(cells, names, writes, of_cell)])
            self._parts["dirtied"] = [causes.groupby(CAUSE, as_index=False).sum()]
            counts.append(len(pages))

        classes = np.flatnonzero(cells.described >= 0)
        costs = copies[classes] * first.costs[0].mean(axis=0)[cells.described[classes]]
        self.field_bytes += np.bincount(cells.spaces[classes], costs, len(Space))
        self._parts["written"].append(_written(cells, names, writers))
        if first.growth is not None:
            shared = Objects(cells.spaces, cells.classes, cells.described, first.growth.of_objects)
            changes.add(growth_by_class(shared, copies, first.growth, first.kinds, names), is_clean=False)
        return "majority" if zygote is None else "zygote", counts

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {name: pd.concat(parts, ignore_index=True) for name, parts in self._parts.items()}
        for name, keys in (("dirtied", ["pages", "sole_pages"]), ("written", ["processes"])):
            tables[name] = tables[name].sort_values(keys, ascending=False, kind="stable", ignore_index=True)
        return tables

    def _add_pages(self, member: Member, pages: Longs, spaces: Longs) -> None:
        self.bytes += self.page_bytes * np.bincount(spaces, minlength=len(Space))
        process, file = (text_column([each] * len(pages)) for each in (member.name, member.file))
        columns = process, pages * self.page_bytes, looked_up(SPACE_NAMES, spaces), file
        self._parts["pages"].append(pd.DataFrame(dict(zip(_COLUMNS["pages"], columns, strict=True))))


def _written(cells: Cells, names: Sequence[str], writers: Longs) -> pd.DataFrame:
    objects = np.flatnonzero(writers)
    return pd.DataFrame(
        {
            "id": id_column(cells.addresses[objects].astype(np.uint64)),
            "space": looked_up(SPACE_NAMES, cells.spaces[objects]),
            "class": looked_up(names, cells.classes[objects]),
            "represents": looked_up(names, cells.described[objects]),
            "processes": writers[objects],
            "entry": text_column(entries_of(cells, names, objects)),
        }
    )
