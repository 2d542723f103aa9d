"""The report of `artdump device --fleet`."""

from artdump.core.result import Result
from artdump.render.device import PUBLISHED_COST, changes_grid, failures_block, measure_cells
from artdump.render.views import View
from artdump.render.wording import count, counted, grid, label, paragraph, percent, rest_note, rows_of, size


def _findings(result: Result) -> list[str]:
    spread = result.percentiles.set_index("measure")
    heap, field = spread.loc["bytes"], spread.loc["field_bytes"]
    what_if = (
        " Some of it is a what-if; see `what_if` in the table `devices`."
        if result.devices.what_if.any()
        else ""
    )
    return [
        f"Across {counted(len(result.devices), 'device')}, the median Java heap is {size(heap.p50)}, and"
        f" the flags field's median cost is {size(field.p50)} "
        f"(from {size(field['min'])} to {size(field['max'])}), with shared pages clean.{what_if}",
        f"{PUBLISHED_COST} Loads are not time.",
    ]


def _text(result: Result, limit: int) -> list[str]:
    answer, caveats = map(paragraph, _findings(result))
    devices = [
        [
            count(each.processes),
            size(each.bytes),
            count(each.classes),
            size(each.field_bytes),
            percent(each.saving),
            label(each.device) + ("" if each.complete else " (partial)"),
        ]
        for each in rows_of(result.devices.iloc[:limit])
    ]
    percentiles = [measure_cells(*each) for each in rows_of(result.percentiles)]
    return [
        answer,
        grid(["", "Least", "10%", "Median", "90%", "Most"], percentiles, "<>>>>>"),
        f"Medians against the baseline:\n{changes_grid(result)}" if "changes" in result else "",
        grid(["Processes", "Heap", "Classes", "Field cost", "Loads cut", "Device"], devices, ">>>>><"),
        rest_note(len(devices), len(result.devices), "device"),
        *failures_block(result, limit),
        caveats,
    ]


FLEET = View(_text, lead=_findings, csv_table="devices")
