"""Writes a result's tables as they are, for programs."""

import json
from collections.abc import Iterator

import pandas as pd

from artdump.core.batches import as_batch, spans
from artdump.core.result import Result

SCHEMA = 1


def as_json(result: Result) -> Iterator[str]:
    notices = [each._asdict() for each in result.notices]
    head = {"schema": SCHEMA, "complete": result.complete, "warnings": result.warnings, "notices": notices}
    yield json.dumps(head).removesuffix("}") + ', "tables": {'
    for position, (name, table) in enumerate(result.items()):
        yield f"{',' if position else ''}\n{json.dumps(name)}: ["
        for span in spans(len(table)) if len(table) else ():
            lines = table.iloc[span].to_json(orient="records", lines=True, double_precision=12)
            yield ("," if span.start else "") + "\n" + lines.rstrip("\n").replace("\n", ",\n")
        yield "]"
    yield "}}\n"


def as_csv(result: Result) -> Iterator[str]:
    """Several tables become one, with a first column that names each row's table."""
    from artdump.store.csv_files import csv_chunks

    if len(result) == 1:
        (table,) = result.values()
    else:
        # As objects, so that the gaps do not turn integers into floats.
        stacked = pd.concat({name: table.astype(object) for name, table in result.items()}, names=["table"])
        table = stacked.reset_index(level="table")
    if not result.complete:
        # CSV has no other place for it, and a heading shows even where there are no rows.
        table = table.assign(partial_result=True)
    return map(bytes.decode, csv_chunks(as_batch(table.iloc[span]) for span in spans(len(table))))
