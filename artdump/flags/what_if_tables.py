"""The tables that price other layouts, and changes to this one."""

from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from artdump.core.frames import text_column
from artdump.flags.cost import ClassCosts, Price, costs_of_growing_class, flags_field_costs
from artdump.flags.flagged import FlaggedHeap
from artdump.flags.header_change import growth_of_objects, struct_growth
from artdump.flags.kinds import Kind
from artdump.flags.layout import class_sizing, span_of
from artdump.heap.model import HeapModel
from artdump_parsers.compute.columns import Indexes
from artdump_parsers.errors import UsageError
from artdump_parsers.model.spaces import Space
from artdump_parsers.notices import Notice, warning
from artdump_parsers.vm.members import REFERENCE_SIZE
from artdump_parsers.vm.releases import RELEASES, Release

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


class Growth(NamedTuple):
    """The bytes that a change adds."""

    of_objects: Indexes
    """0 for a class object."""
    of_classes: ClassCosts


def check_changes(release: Release, class_bytes: int, header_bytes: int) -> None:
    header = release.sizeof("mirror::Object")
    # The header keeps its class pointer, and mirror::Class its header.
    _check("the object header", header_bytes, header - REFERENCE_SIZE)
    _check("mirror::Class", class_bytes, release.sizeof("mirror::Class") - header)


def growth_of(flagged: FlaggedHeap, class_bytes: int, header_bytes: int) -> Growth | None:
    """What the two changes cost together. None without any."""
    check_changes(flagged.layout.release, class_bytes, header_bytes)
    if not (class_bytes or header_bytes):
        return None
    class_growth = class_bytes + struct_growth(flagged.layout.release, "mirror::Class", header_bytes)
    of_classes = costs_of_growing_class(flagged.heap, flagged.layout, 0, class_growth)
    return Growth(growth_of_objects(flagged, header_bytes), of_classes)


def what_if_notices(heap: HeapModel, header_bytes: int) -> list[Notice]:
    cause = "a graph shows no primitive fields, so a header's cost is an estimate"
    return [warning("estimated_header_cost", cause)] if header_bytes and not heap.origin.has_values else []


def change_table(flagged: FlaggedHeap, class_bytes: int, header_bytes: int) -> pd.DataFrame:
    """By space and kind. Without a change, it has no rows."""
    heap, rows = flagged.heap, []
    if growth := growth_of(flagged, class_bytes, header_bytes):
        groups = flagged.kinds[heap.objects.classes] * np.uint8(len(Space)) + heap.objects.spaces
        of_objects = np.bincount(groups, growth.of_objects, len(Kind) * len(Space)).reshape(len(Kind), -1)
        for space, kind in ((space, kind) for space in Space for kind in Kind if kind.label):
            if objects := heap.census.objects[flagged.kinds == kind, space].sum():
                amount = int(of_objects[kind, space])
                price = Price(amount, amount, amount)
                if kind is Kind.CLASS:
                    price = growth.of_classes.total(heap.class_spaces == space)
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
