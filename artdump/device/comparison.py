"""What changed from a baseline device or fleet."""

from collections.abc import Sequence

import pandas as pd

from artdump.batch.jobs import Source
from artdump.core.frames import text_column
from artdump.core.result import Result
from artdump.device.tables import MEASURES
from artdump.heap.class_names import stable_name
from artdump_parsers.model.made_up_names import without_number
from artdump_parsers.notices import warning


def with_changes(current: Result, baseline: Result) -> Result:
    """The current result's tables, and others that set it against the baseline's."""
    before, after = _measures(baseline), _measures(current)
    changes = {
        "changes": pd.DataFrame(
            {
                "measure": text_column(after.index),
                "baseline": before.array,
                "current": after.array,
                "delta": (after - before).array,
            }
        )
    }
    if "processes" in current:
        changes |= {
            "process_changes": _deltas(
                _processes(current),
                _processes(baseline),
                "name",
                ["bytes", "objects", "classes", "field_bytes"],
            ),
            "class_changes": _deltas(
                _stably_named(current), _stably_named(baseline), "name", ["bytes", "instances", "field_bytes"]
            ),
            "package_changes": _deltas(
                current.packages,
                baseline.packages,
                "package",
                ["bytes", "instances", "classes", "field_bytes"],
            ),
        }
    notices = [*current.notices, *(each.prefixed("in the baseline, ") for each in baseline.notices)]
    if "processes" in current and _collections(current) | _collections(baseline) == {True, False}:
        cause = "only some dumps were captured after a collection, so garbage shows as change"
        notices.append(warning("garbage_differs", cause))
    if "processes" in current and len({_method(current), _method(baseline)}) > 1:
        cause = "dirtied pages were found in different ways on the two sides, which shows as change"
        notices.append(warning("estimates_differ", cause, "go by the figures with shared pages clean"))
    failures = pd.concat([current.failures, baseline.failures], ignore_index=True)
    return Result({**current, "failures": failures, **changes}, notices, main_table=current.main_table)


def _method(result: Result) -> tuple[frozenset[str], int]:
    return frozenset(result.processes.compared_with.dropna()), result.summary.page_bytes[0]


def _collections(result: Result) -> set[bool]:
    return set(result.processes.collected_first.dropna().tolist())


def _measures(result: Result) -> "pd.Series[float]":
    """A fleet's are its medians."""
    if "percentiles" in result:
        return result.percentiles.set_index("measure").p50
    return result.summary[list(MEASURES)].astype("Float64").iloc[0]


def _processes(result: Result) -> pd.DataFrame:
    return result.processes[result.processes.source != Source.BOOT_IMAGE.value]


def _stably_named(result: Result) -> pd.DataFrame:
    names = (without_number(stable_name(name)) for name in result.classes.name)
    return result.classes.assign(name=text_column(names))


def _deltas(current: pd.DataFrame, baseline: pd.DataFrame, key: str, amounts: Sequence[str]) -> pd.DataFrame:
    """A row for each key that changed, the most growth first. A side that lacks it has null bytes."""
    after, before = (table.groupby(key)[list(amounts)].sum() for table in (current, baseline))
    deltas = after.sub(before, fill_value=0).round(6).astype(after.dtypes.to_dict()).add_suffix("_delta")
    sides = pd.DataFrame(
        {"baseline_bytes": before.bytes.astype("Int64"), "bytes": after.bytes.astype("Int64")}
    )
    table = sides.join(deltas)[deltas.ne(0).any(axis=1) | sides.isna().any(axis=1)].reset_index()
    return table.sort_values("bytes_delta", ascending=False, kind="stable", ignore_index=True)
