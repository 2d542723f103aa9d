"""Many dumps, by their causes."""

from functools import partial

from artdump.core.result import Result
from artdump.render.document import (
    Block,
    Card,
    Cards,
    Document,
    Line,
    Noun,
    Row,
    Section,
    Table,
    Trace,
    subject,
    words,
)
from artdump.render.wording import clipped, command_line, counted, joined, size


def present(result: Result) -> Document:
    kinds, total = result.clusters.kind.value_counts(), len(result.inputs)
    leaks, owners = counted(kinds.get("leak", 0), "leak"), counted(kinds.get("owner", 0), "biggest owner")
    answer = joined(
        f"Found {leaks} and {owners} in {counted(total, 'dump')}.",
        f"{counted(len(result.failures), 'input')} could not be read." if len(result.failures) else "",
    )
    blocks: list[Block] = [
        Cards(result.clusters, partial(_card, total), Noun("cluster"), top_rows=10),
        Table(
            "Left out",
            result.failures,
            [words("Left out", "file"), subject("Why", "error")],
            noun=Noun("input"),
        ),
    ]
    return Document(
        [Section("clusters", "Clusters", blocks)],
        findings=[answer],
        why_partial="some inputs could not be read whole",
    )


def _card(total: int, cluster: Row) -> Card:
    dumps = f"{cluster['dumps']:,} of {counted(total, 'dump')}"
    title = f"{cluster['cluster']}. {cluster['kind'].capitalize()} in {dumps}"
    amount = cluster["retained_bytes"] + cluster["retained_native_bytes"]
    text = f"At worst {size(amount)}: " * bool(amount) + clipped(cluster["text"], 320)
    return Card(
        title,
        cluster["key"] * (cluster["kind"] == "leak"),
        [Trace(text, [Line(command_line("artdump triage DUMP", cluster["file"]))])],
    )
