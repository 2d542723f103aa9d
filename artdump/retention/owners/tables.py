"""The table of owners."""

from functools import cache

import numpy as np
import pandas as pd

from artdump.core.frames import id_column, nullable, text_column
from artdump.core.paths import group_path, steps_cell
from artdump.retention.owners.ranking import choose_rows
from artdump.retention.owners.tree import Owner, OwnerTree
from artdump_parsers.compute.columns import UNKNOWN, Longs

REST_PATH = group_path("(smaller owners)")


def owners_table(tree: OwnerTree) -> pd.DataFrame:
    starts, totals = tree.starts, (tree.java_bytes, tree.native_bytes)
    rows = choose_rows(starts, _bytes_of, lambda amounts: int(amounts.sum()))
    owners: list[Owner | None] = [row.owner for row in rows]
    amounts = [row.amounts for row in rows]
    if (rest := np.array(totals) - sum(map(_bytes_of, starts))).any():
        owners.append(None)
        amounts.append(rest)
    java, native = np.array(amounts, np.int64).reshape(-1, 2).T
    paths = [each.path if each else REST_PATH for each in owners]
    return pd.DataFrame(
        {
            "path": text_column(map(str, paths)),
            "retained_bytes": java,
            "native_bytes": native,
            "instances": nullable([each.instances if each else UNKNOWN for each in owners]),
            "class": text_column(each.class_name if each else None for each in owners),
            "mixed": np.array([not (each and each.is_one_class) for each in owners], np.bool_),
            "shared_by": text_column(
                map(cache(_sharers_of), (each and each.shared_start for each in owners))
            ),
            "steps": text_column(map(steps_cell, paths)),
            "id": id_column(np.array([each.example_id if each else 0 for each in owners], np.uint64)),
            "total_bytes": np.array(list(map(_total_around, owners, java + native)), np.int64),
        }
    )


def tree_table(tree: OwnerTree) -> pd.DataFrame:
    """Every named path, each after its parent."""
    owners = list(tree.starts)
    for owner in owners:
        owners += owner.children
    places = {owner: place for place, owner in enumerate(owners)}
    return pd.DataFrame(
        {
            "node": np.arange(len(owners)),
            "parent": nullable([places[each.parent] if each.parent else UNKNOWN for each in owners]),
            "step": text_column(str(each.step) for each in owners),
            "retained_bytes": np.array([each.java_bytes for each in owners], np.int64),
            "native_bytes": np.array([each.native_bytes for each in owners], np.int64),
            "instances": np.array([each.instances for each in owners], np.int64),
            "class": text_column(each.class_name for each in owners),
            "id": id_column(np.array([each.example_id for each in owners], np.uint64)),
        }
    )


def _total_around(owner: Owner | None, of_row: int) -> int:
    """A row may take in what is above its path, such as the map of its values."""
    while owner and _bytes_of(owner).sum() < of_row:
        owner = owner.parent
    return int(_bytes_of(owner).sum() if owner else of_row)


def _sharers_of(start: Owner | None) -> str | None:
    return "; ".join(start.step.sharers) if start else None


def _bytes_of(owner: Owner) -> Longs:
    return np.array([owner.java_bytes, owner.native_bytes], np.int64)
