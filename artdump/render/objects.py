"""The report of `artdump objects`, and words for objects that other reports share."""

from typing import Any

import pandas as pd

from artdump.core.result import Result
from artdump.render.views import View
from artdump.render.wording import counted, grid, label, paragraph, size

_STATED_SIZES = ("ART", "ahat")


def described(class_name: Any, represents: Any) -> str:
    return label(class_name) if pd.isna(represents) else f"class {label(represents)}"


def among(result: Result) -> str:
    """Follows the subject of a sentence that says that there is none."""
    return "" if result.complete else " in what was read"


def records_of(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """For tables with a column named `class`, which cannot be an attribute."""
    return table.to_dict("records")


def blank_if_zero(number: int) -> str:
    return size(number) if number else ""


def without_empty_columns(headers: list[str], rows: list[list[str]], alignments: str) -> str:
    kept = [column for column in range(len(headers)) if any(row[column] for row in rows)]
    picked = [[row[column] for column in kept] for row in (headers, *rows)]
    return grid(picked[0], picked[1:], "".join(alignments[column] for column in kept))


def heap_totals(result: Result, states_any_model: bool = False) -> list[str]:
    levels = result.reachability.set_index("reachability")
    total, native = levels.bytes.sum(), levels.native_bytes.sum()
    weaker = levels.bytes.drop(["strong", "unreachable"]).sum()
    parts = [
        f"{size(levels.bytes['strong'])} is strongly reachable",
        f"{size(weaker)} more weakly" if weaker else "",
    ]
    sentence = (
        f"Of {counted(levels.objects.sum(), 'object')} and {size(total)}, {', '.join(filter(None, parts))},"
        f" and {size(levels.bytes['unreachable'])} is unreachable"
        + ("." if result.complete else ", or held by something that the input lacks.")
    )
    if native:
        sentence += f" Java objects have {size(native)} of native memory registered."
    model = levels.size_model.iloc[0]
    if model not in _STATED_SIZES:
        sentence += f" Sizes are estimates for {model}."
    elif states_any_model:
        sentence += f" Sizes are {model}'s."
    return [sentence]


def _findings(result: Result) -> list[str]:
    return heap_totals(result, states_any_model=True)


def _text(result: Result, limit: int) -> list[str]:
    rows = [
        [
            size(each["retained_bytes"]),
            blank_if_zero(each["retained_native_bytes"]),
            size(each["shallow_bytes"]),
            each["id"],
            described(each["class"], each["represents"])
            + ("" if each["reachability"] == "strong" else f" ({each['reachability']})"),
        ]
        for each in records_of(result.objects.iloc[:limit])
    ]
    more = "--limit N shows more. " if len(result.objects) > limit else ""
    return [
        *map(paragraph, _findings(result)),
        without_empty_columns(["Retained", "Native", "Shallow", "Id", "Class"], rows, ">>><<")
        if rows
        else f"No object{among(result)} matches.",
        paragraph(f"{more}`artdump path DUMP ID` says why one is alive.") if rows else "",
    ]


OBJECTS = View(_text, lead=_findings, csv_table="objects")
