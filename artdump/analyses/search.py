"""Finds classes and strings by a part of their text."""

from typing import TYPE_CHECKING, Annotated

from artdump.analyses.parameters import Limit, Values
from artdump.session.analysis import Option, analysis
from artdump.session.schemas import Schema, Unit

if TYPE_CHECKING:
    from artdump.core.result import Result
    from artdump.session.session import Session

_LONGEST_TEXT = 300


@analysis(
    Schema("classes", {"name": Unit.TEXT, "instances": Unit.COUNT, "shallow_bytes": Unit.BYTES}),
    Schema("strings", {"id": Unit.ID, "value": Unit.TEXT}, is_private=True),
)
def search(
    session: "Session",
    text: Annotated[str, Option("Part of a class's name, in any case, or of a string, exactly.")],
    *,
    limit: Limit = None,
    values: Values = False,
) -> "Result":
    """Find the classes whose names contain a text, and with values, the strings that do."""
    import numpy as np
    import pandas as pd

    from artdump.core.frames import id_column, looked_up, text_column
    from artdump.heap.finding import strings_containing

    heap, lowered = session.heap, text.strip().lower()
    rows = np.flatnonzero([lowered in name.lower() for name in heap.classes.names])
    instances, sizes = (each[rows].sum(axis=1) for each in (heap.census.objects, heap.census.bytes))
    classes = pd.DataFrame(
        {"name": looked_up(heap.classes.names, rows), "instances": instances, "shallow_bytes": sizes}
    )
    strings = strings_containing(session.android.values, text)[:limit] if values else rows[:0]
    texts = (each and each[:_LONGEST_TEXT] for each in session.android.values.texts(strings))
    return session.result(
        {
            "classes": classes.sort_values(
                "shallow_bytes", ascending=False, kind="stable", ignore_index=True
            )[:limit],
            "strings": pd.DataFrame(
                {"id": id_column(heap.objects.ids[strings]), "value": text_column(texts)}
            ),
        }
    )
