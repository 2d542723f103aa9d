"""The tables that price other layouts, and changes to this one."""

from dataclasses import replace
from itertools import groupby

import numpy as np
import pandas as pd

from artdump.core.frames import text_column
from artdump.flags.cost import Price, costs_of_growing_class, flags_field_costs
from artdump.flags.flagged import FlaggedHeap
from artdump.flags.header_change import growth_of_objects, struct_growth
from artdump.flags.kinds import Kind
from artdump.flags.layout import class_sizing, span_of
from artdump_parsers.errors import UsageError
from artdump_parsers.model.spaces import Space
from artdump_parsers.vm.members import REFERENCE_SIZE
from artdump_parsers.vm.releases import RELEASES

_MOST_ADDED_BYTES = 4096


def layouts_table(flagged: FlaggedHeap) -> pd.DataFrame:
    """The flags field's cost for this heap's classes, under each class layout that has had the field."""
    heap, rows = flagged.heap, []
    with_flags = (release for release in RELEASES.values() if release.flag_scheme)
    for sizing, run in groupby(with_flags, class_sizing):
        releases = tuple(run)
        price = flags_field_costs(heap, replace(flagged.layout, release=releases[-1])).total(
            heap.classes.is_present
        )
        rows.append(
            {
                "layout": span_of(releases),
                "class_struct_bytes": releases[-1].sizeof("mirror::Class"),
                "in_use": sizing == class_sizing(flagged.layout.release),
                **_price_columns(price),
            }
        )
    return pd.DataFrame(rows).astype({"layout": "string"})


def change_table(flagged: FlaggedHeap, class_bytes: int, header_bytes: int) -> pd.DataFrame:
    """What the two changes cost together, by space and kind. Without any, it has no rows."""
    heap, release = flagged.heap, flagged.layout.release
    header = release.sizeof("mirror::Object")
    # The header keeps its class pointer, and mirror::Class its header.
    _check("the object header", header_bytes, header - REFERENCE_SIZE)
    _check("mirror::Class", class_bytes, release.sizeof("mirror::Class") - header)

    rows = []
    if class_bytes or header_bytes:
        class_growth = class_bytes + struct_growth(release, "mirror::Class", header_bytes)
        of_classes = costs_of_growing_class(heap, flagged.layout, 0, class_growth)
        of_objects = growth_of_objects(flagged, header_bytes)
        for space, kind in ((space, kind) for space in Space for kind in Kind if kind.label):
            if objects := heap.census.objects[flagged.kinds == kind, space].sum():
                growth = int(of_objects[flagged.kinds == kind, space].sum())
                price = Price(growth, growth, growth)
                if kind is Kind.CLASS:
                    price = of_classes.total(heap.class_spaces == space)
                rows.append([space.label, kind.label, objects, *_price_columns(price).values()])
    table = pd.DataFrame(rows, columns=["space", "kind", "objects", "bytes", "low", "high"])
    texts = {name: text_column(table[name]) for name in ("space", "kind")}
    return table.astype(dict.fromkeys(table.columns[2:], np.int64)).assign(**texts)


def _price_columns(price: Price) -> dict[str, int]:
    return {"bytes": round(price.expected), "low": price.low, "high": price.high}


def _check(what: str, change: int, most_removed: int) -> None:
    if not isinstance(change, int | np.integer) or not -most_removed <= change <= _MOST_ADDED_BYTES:
        raise UsageError(
            f"{what} can change by -{most_removed} to {_MOST_ADDED_BYTES} bytes, not by {change!r}."
        )
