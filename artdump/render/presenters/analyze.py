"""What a heap holds, and what class flags save and cost."""

from dataclasses import replace
from pathlib import PurePath
from typing import Any

import pandas as pd

from artdump.core.result import Result
from artdump.render.document import Block, Document, Noun, Table, bars, hint, number, subject
from artdump.render.presenters.flag_parts import (
    LOADS_ARE_NOT_TIME,
    RANGE,
    basis,
    collection_words,
    collector_basis,
    cost_section,
    field_cost,
    flag_headlines,
    kinds_section,
    loads_section,
    saving_words,
    with_bookkeeping,
)
from artdump.render.wording import count, counted, flag_word, joined, rows_of, short_name, size


def present(result: Result) -> Document:
    summary, replay, overhead = result.summary.iloc[0], result.collection.iloc[0], result.overhead
    assumed = basis(summary, replay.collection)
    soft = "clears soft references" if replay.clear_soft else "keeps soft referents"
    cost = cost_section(
        result,
        assumed,
        bars("Classes by space", "count", overhead.space, count, Classes=overhead.classes),
        [number("Objects", "objects"), number("Bytes", "bytes_of_heap", size)],
        [RANGE],
    )
    closing: list[Block] = [
        _mismatches(result),
        hint(joined(_garbage(result), *_input(result), LOADS_ARE_NOT_TIME)),
        *map(hint, _next_steps(result)),
    ]
    return Document(
        [
            kinds_section(result, f"Sizes are those of {summary.size_model}.", result.arguments.get("space")),
            loads_section(result, f"The replay is of {collection_words(replay)}, and {soft}."),
            replace(cost, blocks=[*cost.blocks, *closing]),
        ],
        findings=[joined(_contents(summary), _saving(result), field_cost(result, summary))],
        assumptions=[joined(assumed, collector_basis(replay))],
        headlines=flag_headlines(
            summary, replay.saving, (overhead.bytes.sum(), overhead.low.sum(), overhead.high.sum())
        ),
    )


def _contents(summary: Any) -> str:
    return (
        f"{PurePath(summary.file).name} holds {counted(summary.objects, 'object')}"
        f" ({size(summary.bytes)}) and {counted(summary.classes, 'class', 'classes')}."
    )


def _saving(result: Result) -> str:
    replay = result.collection.iloc[0]
    collection = collection_words(replay)
    if not replay.marked:
        return f"No object is scanned in {collection}, so there are no loads to compare."
    unknown = result.loads.objects[result.loads.kind.isna()].sum()
    caveat = (
        f" That leaves out the dispatch for {counted(unknown, 'object')} of unknown kind." if unknown else ""
    )
    saved = replay.loads_before - replay.loads_after
    verb = "would save" if result.summary.iloc[0].what_if else "save"
    return (
        f"In {collection}, class flags {verb} {saving_words(replay)} of marking's loads from objects, native"
        f" roots and mark bits: {count(saved)} of {count(replay.loads_before)}.{caveat}"
        f" {with_bookkeeping(replay)}"
    )


def _mismatches(result: Result) -> Table:
    columns = [
        number("Rebuilt", "flags", flag_word),
        number("Stored", "stored_flags", flag_word),
        subject("Class whose flags differ", "name"),
    ]
    return Table(
        "Flags that differ from the stored ones",
        result.mismatches,
        columns,
        noun=Noun("mismatch", "mismatches"),
    )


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
