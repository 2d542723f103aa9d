"""The tables that `sql` has, with their columns."""

import pandas as pd

from artdump.core.result import Result
from artdump.render.document import Document, Medium, Noun, Section, Table, subject, words


def present(result: Result) -> Document:
    tables = result["columns"].groupby("table", sort=False, as_index=False)["column"].agg(", ".join)
    columns = [
        words("Table", lambda row: "refs" if row["table"] == "references" else row["table"]),
        subject("Columns", "column", only=Medium.BRIEF),
        words("Columns", "column", only=Medium.PAGE),
    ]
    return Document(
        [
            Section(
                "tables",
                "Tables",
                [
                    Table(
                        "Each table", pd.DataFrame(tables), columns, noun=Noun("table"), top_rows=len(tables)
                    )
                ],
            )
        ]
    )
