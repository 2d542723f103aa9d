"""Who holds the heap."""

import pandas as pd

from artdump.core.paths import ARROW, Link, steps_in
from artdump.core.result import Result
from artdump.render.document import (
    Block,
    Branch,
    Document,
    Headline,
    Medium,
    Noun,
    Row,
    Section,
    Table,
    Treemap,
    aside,
    number,
    subject,
)
from artdump.render.presenters.retention_parts import HELD, NATIVE, heap_totals
from artdump.render.wording import (
    clipped,
    count,
    java_and_native,
    joined,
    share,
    short_name,
    size,
    size_if_any,
)

_MOST_ON_PAGE = 1500


def present(result: Result) -> Document:
    owners = _with_held(result.owners)
    if owners.empty:
        return Document(
            [Section("owners", "Owners", [heap_totals(result), "No root that was read holds anything."])]
        )
    total, native = owners.held.sum(), owners.native_bytes.sum()
    columns = [
        number("Share", "held", lambda held: share(held, total)),
        number("Java", "retained_bytes", size),
        number("Native", "native_bytes", size_if_any),
        number("Instances", "instances", only=Medium.PAGE),
        subject("Owner", _with_contents),
    ]
    treemap = owner_treemap(result.owners, "All that is held")
    blocks: list[Block] = [
        heap_totals(result),
        aside("These field paths hold the heap. Shared objects have several, so cutting one frees nothing."),
        treemap,
        Table(
            "Owner paths",
            owners,
            columns,
            noun=Noun("owner"),
            top_rows=15,
            note="Retained bytes. A row leaves out what a longer path has a row for.",
            keeps_largest=list(treemap.measures.values()),
            most_on_page=_MOST_ON_PAGE,
        ),
    ]
    first = owners.iloc[int(owners.held.argmax())]
    largest = (
        f"The largest owner, with {java_and_native(first.retained_bytes, first.native_bytes)},"
        f" or {share(first.held, total)} of what is held, is {clipped(first.path, 200)}."
    )
    return Document(
        [Section("owners", "Owners", blocks)],
        findings=[aside(largest)],
        headlines=[Headline("owners", size(native), "of native memory held")] if native else [],
    )


def owner_treemap(owners: pd.DataFrame, whole: str) -> Treemap:
    has_native = owners.native_bytes.any()
    return Treemap(
        whole,
        _with_held(owners),
        {"Java and native": "held", "Java only": "retained_bytes"} if has_native else {"Java": "held"},
        _branches,
        ARROW,
        joined("Area is retained bytes, and each byte is in one tile.", HELD, NATIVE if has_native else ""),
    )


def _with_held(owners: pd.DataFrame) -> pd.DataFrame:
    return owners.assign(held=owners.retained_bytes + owners.native_bytes)


def _branches(owner: Row) -> list[Branch]:
    # The caller of `charts.owners` may have left that column out.
    if "steps" not in owner:
        return [Branch(owner["path"], owner["path"])]
    return [
        Branch(step.text, f"{step.name} (shared)" if step.link is Link.SHARED else step.text)
        for step in steps_in(owner["steps"])
    ]


def _with_contents(owner: Row) -> str:
    path: str = owner["path"]
    if pd.isna(owner["class"]) or not owner["instances"]:
        return path
    name, instances, (*earlier, last) = (
        short_name(owner["class"]),
        count(owner["instances"]),
        steps_in(owner["steps"]),
    )
    if last.name == name and last.link is Link.ROOT and owner["instances"] == 1:
        return path
    if last.name == name and last.link is Link.SHARED and not earlier:
        return f"{instances} {path}"
    return f"{path}: {instances} objects, such as {name}" if owner["mixed"] else f"{path}: {instances} {name}"
