"""Who holds the heap."""

from functools import cache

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
    Target,
    Treemap,
    aside,
    number,
    records_of,
    subject,
    to_owner,
)
from artdump.render.presenters.retention_parts import HELD, NATIVE, heap_totals
from artdump.render.wording import (
    count,
    joined,
    share,
    short_name,
    size,
    size_if_any,
)

_MOST_ON_PAGE = 1500
_REST = "(smaller owners)"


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
        number("Whole tile", "total_bytes", size, only=Medium.PAGE),
        number("Instances", "instances", only=Medium.PAGE),
        subject("Owner", _with_contents).leading(lambda row: _target(row["path"], row)),
    ]
    treemap = owner_treemap(result.owners, "All that is held")
    if "owner_tree" in result:
        treemap = _of_every_path(treemap, result.owner_tree)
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
            note="Retained bytes. A row leaves out what a longer path has a row for."
            " The smallest tile that has all of it, Java and native, does not.",
            keeps_largest=list(treemap.measures.values()),
            most_on_page=_MOST_ON_PAGE,
        ),
    ]
    return Document(
        [Section("owners", "Owners", blocks)],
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


def _of_every_path(of_rows: Treemap, tree: pd.DataFrame) -> Treemap:
    """A row stops at the field that a reader can act on, but a tile opens all the way."""
    amounts, parents = ["retained_bytes", "native_bytes"], tree.parent.fillna(-1).tolist()
    inner = tree.groupby("parent")[amounts].sum().reindex(tree.node, fill_value=0).to_numpy()
    rest = of_rows.rows[amounts].sum() - tree[tree.parent.isna()][amounts].sum()
    rows = tree[["node"]].assign(**dict(zip(amounts, (tree[amounts].to_numpy() - inner).T, strict=True)))
    nodes = records_of(tree)

    @cache
    def branches(place: int) -> list[Branch]:
        if place < 0:
            return []
        node = nodes[place]
        name = short_name(node["class"])
        contents = (
            "" if node["instances"] == 1 and name in node["step"] else f": {count(node['instances'])} {name}"
        )
        above = branches(parents[place])
        path = ARROW.join([*(each.name for each in above), node["step"]])
        return [*above, Branch(node["step"], node["step"] + contents, _target(path, node))]

    rows = pd.concat([rows, pd.DataFrame([{"node": -1, **rest}])], ignore_index=True)
    return of_rows._replace(
        rows=_with_held(rows), branches=lambda row: branches(row["node"]) or [Branch(_REST, _REST)]
    )


def _target(path: str, owner: Row) -> Target | None:
    return to_owner(path, owner["id"] if owner["instances"] == 1 else None)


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
