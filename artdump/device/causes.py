"""Names what dirtied each page."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from artdump.core.frames import text_column
from artdump.device.cells import Cells
from artdump.device.writes import Writes
from artdump_parsers.compute.columns import NULL, Longs
from artdump_parsers.model.classes import CLASS, CLASS_FIELD_PREFIX, MONITOR, OBJECT

CAUSE = ["class", "field"]
_INITIALISATION, _ELEMENTS = "(initialisation)", "[]"
_HASH, _LOCK = "lock word: identity hash", "lock word: lock"
# A lock word's top two bits are its state.
_STATE_SHIFT, _HASHED = 30, 2
_MEMBER_BITS = 32


def causes_of(first: Cells, class_names: Sequence[str], writes: Writes, pages: Longs) -> pd.DataFrame:
    """A row for each cause in one process. `pages` is by written cell."""
    objects, members = first.objects_of(writes.cells), first.members_of(writes.cells)
    owners = np.where(members >= 0, np.append(first.members.owners, NULL)[members], first.classes[objects])
    names = np.append(first.members.names, NULL)[members]
    is_hashed = (writes.values >> _STATE_SHIFT == _HASHED) | (writes.originals >> _STATE_SHIFT == _HASHED)
    # Each of the many cells is first reduced to numbers, of which there are few.
    keys = (owners.astype(np.int64) << _MEMBER_BITS) + 4 * (names.astype(np.int64) + 1)
    keys += 2 * writes.is_initialisation + is_hashed
    _, rows, which = np.unique(keys, return_index=True, return_inverse=True)
    named = [
        _cause(class_names[owners[row]], first.names[names[row]] if names[row] >= 0 else _ELEMENTS, *flags)
        for row, *flags in zip(rows.tolist(), writes.is_initialisation[rows], is_hashed[rows], strict=True)
    ]
    numbers = {cause: number for number, cause in enumerate(dict.fromkeys(named))}
    causes = np.array([numbers[each] for each in named], np.int64)[which]

    on_page, of_page = np.unique(np.array([causes, pages]), axis=1)
    _, page_of, sharers = np.unique(of_page, return_inverse=True, return_counts=True)
    columns = {name: text_column(cause[place] for cause in numbers) for place, name in enumerate(CAUSE)}
    return pd.DataFrame(
        {
            **columns,
            "processes": 1,
            "pages": np.bincount(on_page, minlength=len(numbers)),
            "sole_pages": np.bincount(on_page[sharers[page_of] == 1], minlength=len(numbers)),
            "objects": np.bincount(np.unique(np.array([causes, objects]), axis=1)[0], minlength=len(numbers)),
        }
    )


def _cause(owner: str, field: str, is_initialisation: bool, is_hashed: bool) -> tuple[str, str]:
    if field.endswith(MONITOR):
        return OBJECT, _HASH if is_hashed else _LOCK
    if is_initialisation:
        return owner, _INITIALISATION
    return (CLASS if field.startswith(CLASS_FIELD_PREFIX) else owner), field.removeprefix(CLASS_FIELD_PREFIX)
