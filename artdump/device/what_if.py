"""What a larger or smaller header or class would cost a device."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from artdump.core.frames import looked_up
from artdump.flags.kinds import Kind
from artdump.flags.what_if_tables import Growth
from artdump_parsers.compute.columns import Bytes, Indexes, Integers, Longs
from artdump_parsers.model.spaces import SPACE_NAMES, Space

_KEYS = ["space", "kind", "name"]
_AMOUNTS = ["objects", "bytes", "low", "high"]


class Objects(NamedTuple):
    """Some objects of one dump."""

    spaces: Bytes
    classes: Indexes
    described: Indexes
    growth: Integers


def growth_by_class(
    objects: Objects, copies: Longs, growth: Growth, kinds: Bytes, names: list[str]
) -> pd.DataFrame:
    """A class object counts under the name of the class that it stands for."""
    is_class = objects.described >= 0
    rows = np.where(is_class, objects.described, objects.classes).astype(np.int64)
    keys, which = np.unique((2 * rows + is_class) * len(Space) + objects.spaces, return_inverse=True)
    (rows, is_class), spaces = np.divmod(keys // len(Space), 2), keys % len(Space)
    counts, own = (np.bincount(which, copies * each, len(keys)) for each in (1, objects.growth))
    expected, low, high = growth.of_classes
    of_classes = expected.mean(axis=0), low.min(axis=0), high.max(axis=0)
    table = pd.DataFrame(
        {
            "space": looked_up(SPACE_NAMES, spaces),
            "kind": looked_up([kind.label for kind in Kind], np.where(is_class, Kind.CLASS, kinds[rows])),
            "name": looked_up(names, rows),
            "objects": counts,
            **{
                name: own + is_class * counts * each[rows]
                for name, each in zip(_AMOUNTS[1:], of_classes, strict=True)
            },
        }
    )
    return table[table.objects > 0]


class Changes:
    """Running sums, with what is shared once, and with the copies on dirtied pages."""

    def __init__(self) -> None:
        self._table: pd.DataFrame | None = None

    def add(self, table: pd.DataFrame, is_clean: bool) -> None:
        table = table.assign(estimated_bytes=table.bytes)
        table[_AMOUNTS] *= is_clean
        self._table = pd.concat([self._table, table]).groupby(_KEYS, as_index=False, dropna=False).sum()

    def tables(self, has_estimate: bool) -> dict[str, pd.DataFrame]:
        if self._table is None:
            return {}
        table = self._table[self._table.kind.notna()]

        def summed(keys: list[str]) -> pd.DataFrame:
            sums = table.groupby(keys)[[*_AMOUNTS, "estimated_bytes"]].sum().round().astype(np.int64)
            estimated = sums.estimated_bytes.astype("Int64").where(np.full(len(sums), has_estimate))
            return sums.assign(estimated_bytes=estimated).reset_index()

        by_class = summed(["name"]).sort_values(
            "bytes", key=abs, ascending=False, kind="stable", ignore_index=True
        )
        return {"change": summed(["space", "kind"]), "change_by_class": by_class}
