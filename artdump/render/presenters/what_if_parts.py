"""A larger or smaller header or class, in one heap or on a device."""

from artdump.core.result import Result
from artdump.render.document import Column, Table, figure, number, words
from artdump.render.presenters.flag_parts import RANGE
from artdump.render.wording import counted, estimate, share, size

_PLACES = {"class_bytes": "mirror::Class", "header_bytes": "the object header"}


def change_words(result: Result, heap_bytes: int) -> str:
    changes = [
        f"{counted(abs(amount), 'byte')} {'more' if amount > 0 else 'less'} in {place}"
        for name, place in _PLACES.items()
        if (amount := result.arguments.get(name))
    ]
    if not changes:
        return ""
    expected, low, high = result.change[["bytes", "low", "high"]].sum()
    if expected < 0:
        verb, expected, low, high = "save", -expected, -high, -low
    else:
        verb = "cost"
    amount = estimate(expected, low, high)
    return f"{' and '.join(changes)} would {verb} {amount}, {share(expected, heap_bytes)} of the heap."


def change_by_kind(result: Result, *others: Column) -> Table:
    kinds = result.change.drop(columns="space").groupby("kind", sort=False).sum(min_count=1).reset_index()
    columns = [
        words("Kind", "kind"),
        number("Objects", "objects"),
        number("Change", "bytes", size),
        figure("An object", lambda row: f"{row['bytes'] / row['objects']:.1f} B"),
        *others,
        RANGE,
    ]
    return Table("The change by kind", kinds, columns)
