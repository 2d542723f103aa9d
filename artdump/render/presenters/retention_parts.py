"""Words for objects, references and paths, which several presenters share."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import pandas as pd

from artdump.core.result import Result
from artdump.render.document import Line, Row
from artdump.render.wording import counted, label, sentence, size
from artdump_parsers.notices import Severity, with_severity

HELD = "Strong and soft references hold; garbage is left out."
NATIVE = "Native bytes are those registered with the runtime, such as bitmaps' pixels."
MOST_CLASSES_ON_PAGE = 10_000

_STATED_SIZES = ("ART", "ahat")
_NEVER_COLLECTED = {"zygote": "the zygote", "app_image": "an app image"}
_LONGEST_RUN = 3
_MOST_LINES = 60


def described(row: Row) -> str:
    return label(row["class"]) if pd.isna(row["represents"]) else f"class {row['represents']}"


def with_reference(row: Row) -> str:
    """An object, and the field or the element by which it holds the next."""
    if pd.isna(row["reference"]):
        return described(row)
    if pd.notna(row["represents"]) and pd.notna(row["declared_in"]):
        # R8 may have moved the static out of that class.
        return f"class {row['declared_in']}.{row['reference']}"
    return described(row) + (" " if pd.isna(row["declared_in"]) else ".") + str(row["reference"])


def unless_strong(row: Row) -> str:
    return "" if row["reachability"] == "strong" else f" ({row['reachability']})"


def doubts_of(result: Result) -> list[str]:
    return [sentence(str(each)) for each in with_severity(result.notices, Severity.DOUBT)]


def among(result: Result) -> str:
    """Follows the subject of a sentence that says that there is none."""
    return "" if result.complete else " in what was read"


def heap_totals(result: Result, states_any_model: bool = False) -> str:
    levels = result.reachability.set_index("reachability")
    total, native = levels.bytes.sum(), levels.native_bytes.sum()
    weaker = levels.bytes.drop(["strong", "unreachable"]).sum()
    parts = [
        f"{size(levels.bytes['strong'])} is strongly reachable",
        f"{size(weaker)} more weakly" if weaker else "",
    ]
    totals = (
        f"Of {counted(levels.objects.sum(), 'object')} and {size(total)}, {', '.join(filter(None, parts))},"
        f" and {size(levels.bytes['unreachable'])} is unreachable"
        + ("." if result.complete else ", or held by something that the input lacks.")
    )
    if native:
        totals += f" Java objects have {size(native)} of native memory registered."
    model = levels.size_model.iloc[0]
    if model not in _STATED_SIZES:
        totals += f" Sizes are estimates for {model}."
    elif states_any_model:
        totals += f" Sizes are {model}'s."
    return totals


def root_line(root: Any, thread: Any) -> str:
    if root in _NEVER_COLLECTED:
        return f"root: {_NEVER_COLLECTED[root]}, whose objects are never collected"
    kind = label(root).replace("_", " ").replace("jni", "JNI").replace("vm", "VM")
    return f"root: {kind}" + ("" if pd.isna(thread) else f", in thread {thread}")


def path_lines(start: Row, steps: Sequence[Row]) -> list[Line]:
    """From the root that `start` names. A run of one field through one class, as in a list, takes 3 lines."""
    lines: list[Line] = []
    for _, alike in groupby(steps, with_reference):
        run = list(map(_step_line, alike))
        lines += (
            run if len(run) <= _LONGEST_RUN else [run[0], Line(f"... {len(run) - 2:,} more like it"), run[-1]]
        )
    if len(lines) > _MOST_LINES:
        half = _MOST_LINES // 2
        lines[half:-half] = [
            Line(f"... {len(lines) - _MOST_LINES:,} more lines; --format json has every step")
        ]
    return [Line(root_line(start["root"], start["thread"])), *lines]


def _step_line(step: Row) -> Line:
    mark = "" if "suspect" not in step else "*" if step["suspect"] else " "
    note = f"  <- {step['note']}" if pd.notna(step.get("note")) else ""
    return Line(f"{step['id']} {mark} {with_reference(step)}{note}", bool(step.get("suspect")))


def cut_words(cut: Row) -> str:
    if pd.isna(cut["id"]):
        return f"{root_line(cut['root'], cut['thread'])}, on {cut['target']} {cut['target_class']}"
    return f"{cut['id']}  {with_reference(cut)}" if pd.isna(cut["via"]) else f"{cut['via']}, of {cut['id']}"
