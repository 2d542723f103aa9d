"""Several devices."""

from artdump.core.result import Result
from artdump.render.document import Block, Document, Noun, Section, Table, number, subject
from artdump.render.presenters.device_parts import (
    PUBLISHED_COST,
    changes_table,
    failures_section,
    measures_table,
    totals_columns,
)
from artdump.render.wording import counted, known_size, percent, size


def present(result: Result) -> Document:
    percentiles = {"min": "Least", "p10": "10%", "p50": "Median", "p90": "90%", "max": "Most"}
    columns = [
        number("Processes", "processes"),
        number("Estimate", "estimated_bytes", known_size),
        *totals_columns("Clean heap"),
        number("Loads cut", "saving", percent),
        subject("Device", lambda row: row["device"] + ("" if row["complete"] else " (partial)")),
    ]
    blocks: list[Block] = [
        measures_table("Across devices", result.percentiles, percentiles),
        changes_table("Medians", result) if "changes" in result else "",
        Table("Each device", result.devices, columns, noun=Noun("device")),
    ]
    return Document(
        [*failures_section(result), Section("devices", "Devices", blocks)],
        findings=[_answer(result)],
        assumptions=[f"{PUBLISHED_COST} Loads are not time."],
    )


def _answer(result: Result) -> str:
    spread = result.percentiles.set_index("measure")
    has_estimates = result.devices.estimated_bytes.notna().all()
    heap, field = (spread.loc["estimated_" * bool(has_estimates) + each] for each in ("bytes", "field_bytes"))
    pages = "with the pages that were dirtied" if has_estimates else "with shared pages clean"
    estimated = result.devices.estimated_bytes.count()
    some = f" Dirtied pages can be told for only {estimated:,} of them." * bool(
        estimated and not has_estimates
    )
    what_if = (
        " Some of it is a what-if; see `what_if` in the table `devices`."
        if result.devices.what_if.any()
        else ""
    )
    return (
        f"Across {counted(len(result.devices), 'device')}, the median Java heap is {size(heap.p50)}, and"
        f" the flags field's median cost is {size(field.p50)} "
        f"(from {size(field['min'])} to {size(field['max'])}), {pages}.{some}{what_if}"
    )
