"""The report of `artdump analyze`."""

from pathlib import PurePath
from typing import Any

import pandas as pd

from artdump.core.printable import printable
from artdump.core.result import Result
from artdump.render.owners import short_name
from artdump.render.views import View
from artdump.render.wording import (
    bar,
    count,
    counted,
    estimate,
    flag_word,
    grid,
    label,
    paragraph,
    rest_note,
    rows_of,
    share,
    size,
    size_range,
)

_BAR_WIDTH = 10
KIND_HEADERS, KIND_ALIGNMENTS = ["Kind", "Classes", "Bytes", "Objects", "", ""], "<>>>><"
_WHY_ASSUMED = {
    "dalvik": "Dalvik has no class flags",
    "jvm": "A JVM has no class flags",
    "art": "The dump shows no layout that has class flags",
}
COLLECTIONS = {
    "full": "a full collection",
    "partial": "a partial collection",
    "everything": "a collection of every space",
}
LOADS_ARE_NOT_TIME = (
    "Loads are not time. For reference only, ART's authors measured 4.1% less GC time and 16% shorter pauses."
)


def findings(result: Result) -> list[str]:
    summary = result.summary.iloc[0]
    return [
        " ".join([_contents(summary), _saving(result), field_cost(result, summary)]),
        basis(summary, result.collection.collection[0]),
    ]


def _contents(summary: Any) -> str:
    return (
        f"{printable(PurePath(summary.file).name)} holds {counted(summary.objects, 'object')}"
        f" ({size(summary.bytes)}) and {counted(summary.classes, 'class', 'classes')}."
    )


def _saving(result: Result) -> str:
    replay = result.collection.iloc[0]
    collection = COLLECTIONS[replay.collection]
    if not replay.marked:
        return f"No object is scanned in {collection}, so there are no loads to compare."
    unknown = result.loads.objects[result.loads.kind.isna()].sum()
    caveat = (
        f" That leaves out the dispatch for {counted(unknown, 'object')} of unknown kind." if unknown else ""
    )
    saved = replay.loads_before - replay.loads_after
    verb = "would save" if result.summary.iloc[0].what_if else "save"
    return (
        f"Class flags {verb} {share(saved, replay.loads_before)} of the loads that marking makes"
        f" in {collection}: {count(saved)} of {count(replay.loads_before)}.{caveat}"
    )


def field_cost(result: Result, summary: Any) -> str:
    expected, low, high = result.overhead[["bytes", "low", "high"]].sum()
    verb = "would cost" if summary.what_if else "costs"
    amount = estimate(expected, low, high)
    return f"The flags field {verb} {amount}, {share(expected, summary.bytes)} of the heap."


def basis(summary: Any, collection: str | None = None) -> str:
    pointers = "32- or 64-bit" if pd.isna(summary.pointer_size) else f"{8 * summary.pointer_size}-bit"
    layout = f"{summary.layout}, {pointers}, flag scheme {summary.scheme}"
    if not summary.what_if:
        sentences = [f"Layout: {layout}."]
    elif summary.layout_source == "requested":
        sentences = [f"This is a what-if, under the layout of {layout}."]
    elif summary.layout_source == "assumed":
        sentences = [f"This is a what-if. {_WHY_ASSUMED[summary.runtime]}, so it assumes {layout}."]
    else:
        sentences = [f"This is a what-if, for another pointer size: {layout}."]
    if summary.runtime == "jvm":
        sentences.append(f"Sizes are estimates for {summary.size_model}.")
    if summary.format.startswith("ART image") and collection == "everything":
        sentences.append(
            "A real collection never scans an image; this replay starts from every object in it."
        )
    if summary.flags_checked:
        matched, checked = count(summary.flags_matched), count(summary.flags_checked)
        stored = "kinds that the graph states" if summary.format.startswith("Perfetto") else "stored words"
        sentences.append(f"The rebuilt flags match {matched} of the {checked} {stored}.")
    return " ".join(sentences)


def kind_cells(kind: Any, kinds: pd.DataFrame) -> list[str]:
    return [
        label(kind.kind),
        count(kind.classes),
        size(kind.bytes),
        count(kind.objects),
        share(kind.objects, kinds.objects.sum()),
        bar(kind.objects, kinds.objects.max(), _BAR_WIDTH),
    ]


def _kinds(result: Result) -> str:
    rows = [
        [
            *kind_cells(kind, result.flags),
            share(loads.before - loads.after, loads.before + loads.slots + loads.mark_bits + loads.tails),
        ]
        for kind, loads in zip(rows_of(result.flags), rows_of(result.loads), strict=True)
        if kind.classes or kind.objects
    ]
    return grid([*KIND_HEADERS, "Loads cut"], rows, KIND_ALIGNMENTS + ">")


def _loads(result: Result) -> str:
    totals, replay = result.loads.drop(columns="kind").sum(), result.collection.iloc[0]
    unchanged = totals["slots"] + totals["mark_bits"] + totals["tails"]
    rows = [
        [name, count(before), count(after), share(before - after, before)]
        for name, before, after in (
            ("dispatch on the object's kind", totals["before"], totals["after"]),
            ("slots, mark bits and tails", unchanged, unchanged),
            (f"all, for {counted(replay.marked, 'marked object')}", replay.loads_before, replay.loads_after),
        )
    ]
    return grid(["Loads", "Before flags", "After", "Saved"], rows, "<>>>")


def _spaces(result: Result) -> str:
    rows = [
        [
            space.space,
            count(space.objects),
            size(space.bytes),
            count(cost.classes),
            size(cost.bytes),
            size_range(cost.low, cost.high),
        ]
        for space, cost in zip(rows_of(result.spaces), rows_of(result.overhead), strict=True)
    ]
    return grid(["Space", "Objects", "Bytes", "Classes", "Field cost", "Range"], rows, "<>>>><")


def _mismatches(result: Result, limit: int) -> list[str]:
    if result.mismatches.empty:
        return []
    shown = result.mismatches.iloc[:limit]
    rows = [
        [flag_word(each.flags), flag_word(each.stored_flags), label(each.name)] for each in rows_of(shown)
    ]
    table = grid(["Rebuilt", "Stored", "Class whose flags differ"], rows, ">><")
    return [table, rest_note(len(shown), len(result.mismatches), "mismatch", "mismatches")]


def _garbage(result: Result) -> str:
    replay = result.collection.iloc[0]
    # In a partial heap, what lost objects held looks like garbage too.
    if not (replay.garbage and replay.marked and result.complete):
        return ""
    return f"The collection would free {counted(replay.garbage, 'object')} ({size(replay.garbage_bytes)})."


def _input(result: Result) -> list[str]:
    found = result.input.iloc[0]
    dangling = [
        counted(number, noun)
        for number, noun in ((found.dangling_roots, "root"), (found.dangling_references, "reference"))
        if number
    ]
    mapped = found.mapped_classes
    return [
        f"Skipped {' and '.join(dangling)} to objects that are not in the input." if dangling else "",
        "" if pd.isna(mapped) else f"The mapping names {counted(mapped, 'class', 'classes')} here.",
    ]


def _next_steps(result: Result) -> list[str]:
    largest = ", ".join(
        f"{short_name(each.name)} {size(each.shallow_bytes)}" for each in rows_of(result.largest)
    )
    lines = [f"Biggest: {largest}. See `artdump classes`, and `artdump owners` for who holds them."]
    found = result.leak_count.iloc[0]
    if pd.isna(found.leaks) or not (found.leaks or result.complete):
        lines.append("Leaks: cannot tell. See `artdump leaks`.")
    elif found.leaks or found.examined:
        lines.append(f"Leaks: {count(found.leaks) if found.leaks else 'none'}. See `artdump leaks`.")
    return lines


def _text(result: Result, limit: int) -> list[str]:
    return [
        *map(paragraph, findings(result)),
        _kinds(result),
        _loads(result),
        _spaces(result),
        *_mismatches(result, limit),
        paragraph(_garbage(result), *_input(result), LOADS_ARE_NOT_TIME),
        "\n".join(map(paragraph, _next_steps(result))),
    ]


ANALYZE = View(_text, lead=lambda result: [*findings(result), LOADS_ARE_NOT_TIME])
