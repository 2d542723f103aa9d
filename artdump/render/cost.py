"""The report of `artdump cost`."""

from typing import Any

from artdump.core.result import Result
from artdump.render.analyze import basis, field_cost
from artdump.render.views import View
from artdump.render.wording import count, counted, estimate, grid, paragraph, rows_of, share, size, size_range


def cost_view(class_bytes: int, header_bytes: int) -> View:
    def findings(result: Result) -> list[str]:
        summary = result.summary.iloc[0]
        sentences = [_change(result, summary, class_bytes, header_bytes), field_cost(result, summary)]
        return [" ".join(filter(None, sentences)), basis(summary)]

    def text(result: Result, _limit: int) -> list[str]:
        return [
            *map(paragraph, findings(result)),
            _layouts(result) if result.change.empty else _by_kind(result),
        ]

    return View(text, lead=findings, csv_table="change" if class_bytes or header_bytes else "layouts")


def _change(result: Result, summary: Any, class_bytes: int, header_bytes: int) -> str:
    changes = [
        f"{counted(abs(amount), 'byte')} {'more' if amount > 0 else 'less'} in {place}"
        for amount, place in ((class_bytes, "mirror::Class"), (header_bytes, "the object header"))
        if amount
    ]
    if not changes:
        return ""
    expected, low, high = result.change[["bytes", "low", "high"]].sum()
    if expected < 0:
        verb, expected, low, high = "save", -expected, -high, -low
    else:
        verb = "cost"
    amount = estimate(expected, low, high)
    return f"{' and '.join(changes)} would {verb} {amount}, {share(expected, summary.bytes)} of the heap."


def _layouts(result: Result) -> str:
    classes = result.summary.classes[0]
    rows = [
        [
            each.layout + (" (in use)" if each.in_use else ""),
            count(each.class_struct_bytes),
            size(each.bytes),
            f"{each.bytes / classes:.1f} B",
            size_range(each.low, each.high),
        ]
        for each in rows_of(result.layouts)
    ]
    return grid(["Layout", "sizeof", "Field cost", "A class", "Range"], rows, "<>>><")


def _by_kind(result: Result) -> str:
    kinds = result.change.drop(columns="space").groupby("kind", sort=False).sum().reset_index()
    rows = [
        [
            each.kind,
            count(each.objects),
            size(each.bytes),
            f"{each.bytes / each.objects:.1f} B",
            size_range(each.low, each.high),
        ]
        for each in rows_of(kinds)
    ]
    return grid(["Kind", "Objects", "Change", "An object", "Range"], rows, "<>>><")
