"""The report of `artdump path`."""

from itertools import groupby
from typing import Any

import pandas as pd

from artdump.core.result import Result
from artdump.render.objects import among, described, records_of
from artdump.render.views import View
from artdump.render.wording import counted, label, paragraph, rest_note, size

_LONGEST_RUN = 3
_MOST_LINES = 60


def root_line(root: Any, thread: Any) -> str:
    kind = label(root).replace("_", " ").replace("jni", "JNI").replace("vm", "VM")
    return f"root: {kind}" + ("" if pd.isna(thread) else f", in thread {label(thread)}")


def reference_words(step: dict[str, Any]) -> str:
    reference = label(step["reference"])
    return (
        reference
        if reference.startswith("[")
        else f" {reference}"
        if reference.startswith("(")
        else f".{reference}"
    )


def step_lines(steps: pd.DataFrame) -> list[str]:
    """A run of one field through one class, as in a linked list, takes three lines."""
    lines = []
    for _, alike in groupby(
        records_of(steps), lambda step: (step["class"], step["represents"], step["reference"])
    ):
        run = [
            f"{step['id']} {'*' if step.get('suspect') else ' '}{' ' * ('suspect' in step)}"
            + described(step["class"], step["represents"])
            + ("" if pd.isna(step["reference"]) else reference_words(step))
            + (f"  <- {label(step['note'])}" if pd.notna(step.get("note")) else "")
            for step in alike
        ]
        lines += run if len(run) <= _LONGEST_RUN else [run[0], f"... {len(run) - 2:,} more like it", run[-1]]
    if len(lines) > _MOST_LINES:
        half = _MOST_LINES // 2
        lines[half:-half] = [f"... {len(lines) - _MOST_LINES:,} more lines; --format json has every step"]
    return lines


def cut_lines(cuts: pd.DataFrame) -> list[str]:
    return [
        f"{root_line(cut['root'], cut['thread'])}, on {cut['target']} {label(cut['target_class'])}"
        if pd.isna(cut["id"])
        else f"{label(cut['via'])}, of {cut['id']}"
        if pd.notna(cut["via"])
        else f"{cut['id']}  {described(cut['class'], cut['represents'])}{reference_words(cut)}"
        for cut in records_of(cuts)
    ]


def indented(title: str, lines: list[str]) -> str:
    return "\n".join([title, *(f"  {line}" for line in lines)])


def _path_block(path: dict[str, Any], result: Result, is_alone: bool) -> str:
    subject = (
        f"{label(path['class'])} {path['id']}"
        if is_alone
        else f"{counted(path['instances'], 'instance')} ({size(path['shallow_bytes'])})"
    )
    verb = "is" if path["instances"] == 1 else "are"
    if path["reachability"] == "unreachable":
        why = (
            "garbage that was not collected yet"
            if result.complete
            else "garbage, or held by something that the input lacks"
        )
        return paragraph(f"{subject} {verb} unreachable: {why}.")
    strength = (
        "" if path["reachability"] == "strong" else f" only through a {path['reachability']} reference,"
    )
    title = paragraph(
        f"{subject} {verb} held{strength} by {label(path['owner'])}"
        + (", such as:" if path["instances"] > 1 else ":")
    )
    own = result.steps[result.steps.path == path["path"]]
    return indented(title, [root_line(path["root"], path["thread"]), *step_lines(own)]) if len(own) else title


def _without_instances(result: Result, limit: int) -> list[str]:
    class_objects, none = result.class_objects, f"There are no instances{among(result)}."
    lines = [f"{each['id']}  {label(each['represents'])}" for each in records_of(class_objects.iloc[:limit])]
    if not lines:
        return [none]
    return [
        indented(f"{none} For why a class itself is alive, give its id:", lines),
        rest_note(len(lines), len(class_objects), "class", "classes"),
    ]


def _nothing_to_cut(strongest: str) -> str:
    if strongest in ("strong", "unreachable"):
        return "There is no reference to cut."
    return paragraph(
        f"There is no stronger reference to cut. --retain {strongest} also cuts {strongest} ones."
    )


def _text(result: Result, limit: int) -> list[str]:
    if result.paths.empty:
        return _without_instances(result, limit)
    is_alone = result.paths.instances.sum() == 1
    shown = records_of(result.paths.iloc[:limit])
    blocks = [_path_block(path, result, is_alone) for path in shown]
    blocks.append(rest_note(len(shown), len(result.paths), "path"))
    if "cuts" in result and len(cuts := result.cuts):
        what = "this reference" if len(cuts) == 1 else f"these {len(cuts):,} references"
        most = max(limit, _MOST_LINES)
        blocks.append(
            indented(f"To free {'it' if is_alone else 'them'}, cut {what}:", cut_lines(cuts.iloc[:most]))
        )
        blocks.append(rest_note(most, len(cuts), "reference"))
    elif "cuts" in result:
        blocks.append(_nothing_to_cut(result.paths.reachability.iloc[0]))
    return blocks


PATHS = View(_text, csv_table="steps", top_rows=5)
