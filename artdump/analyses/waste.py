"""Repeated contents, empty collections and bitmaps."""

from typing import TYPE_CHECKING, Annotated

from artdump.analyses.parameters import InSpace, Values
from artdump.session.analysis import Command, Option, analysis
from artdump.session.schemas import Schema, Unit
from artdump_parsers.model.spaces import Space

if TYPE_CHECKING:
    from artdump.core.result import Result
    from artdump.session.session import Session


@analysis(
    Schema(
        "duplicates",
        {
            "kind": Unit.TEXT,
            "class": Unit.TEXT,
            "id": Unit.ID,
            "copies": Unit.COUNT,
            "content_bytes": Unit.BYTES,
            "wasted_bytes": Unit.BYTES,
            "wasted_native_bytes": Unit.BYTES,
            "owner": Unit.PATH,
            "owners": Unit.COUNT,
            "value": Unit.TEXT,
        },
        private_columns=["value"],
    ),
    Schema(
        "collections",
        {
            "class": Unit.TEXT,
            "state": Unit.TEXT,
            "id": Unit.ID,
            "instances": Unit.COUNT,
            "wasted_bytes": Unit.BYTES,
            "owner": Unit.PATH,
        },
    ),
    Schema(
        "uncompared_bitmaps",
        {
            "width": Unit.PIXELS,
            "height": Unit.PIXELS,
            "id": Unit.ID,
            "instances": Unit.COUNT,
            "java_bytes": Unit.BYTES,
            "native_bytes": Unit.BYTES,
            "owner": Unit.PATH,
        },
    ),
    command=Command(
        "Repeated strings, arrays and bitmaps, and empty collections.", ["app.hprof --space app --values"]
    ),
    on_page={},
)
def duplicates(session: "Session", *, space: InSpace = None, values: Values = False) -> "Result":
    """Rank repeated strings, primitive arrays and bitmaps by the bytes that they waste, and list
    collections that are empty or mostly so. Garbage is left out.
    """
    from artdump.android.gaps import cannot_tell, why_unnamed
    from artdump.android.waste.duplicates import duplicates_table, uncompared_table, why_repeats_are_unknown
    from artdump.android.waste.sparse_collections import collections_table

    android = session.android
    only = None if space is None else Space[space.upper()]
    unknown, unnamed = why_repeats_are_unknown(android), why_unnamed(session.heap)
    repeats, filled = duplicates_table(android, only, values)
    tables = {
        "duplicates": repeats,
        "collections": collections_table(android, only),
        "uncompared_bitmaps": uncompared_table(android, only),
    }
    doubts = [
        unknown,
        filled,
        unnamed and cannot_tell("all collections and bitmaps from other objects", unnamed),
    ]
    return session.result(tables, filter(None, doubts), "duplicates")


@analysis(
    Schema(
        "bitmaps",
        {
            "id": Unit.ID,
            "width": Unit.PIXELS,
            "height": Unit.PIXELS,
            "java_bytes": Unit.BYTES,
            "native_bytes": Unit.BYTES,
            "dump_bytes": Unit.BYTES,
            "pixels": Unit.TEXT,
            "space": Unit.TEXT,
            "reachability": Unit.TEXT,
            "owner": Unit.PATH,
        },
    ),
    command=Command(
        "Bitmaps with their sizes and owners, and their pictures.", ["app.hprof --save pictures"]
    ),
    on_page={},
)
def bitmaps(session: "Session") -> "Result":
    """List the bitmaps with their dimensions, bytes and owners. A dump has their pixels before Android 8,
    and from Android 15 if it was taken with `am dumpheap -b png`.
    """
    from artdump.android.waste.bitmaps import bitmaps_of

    found = bitmaps_of(session.android)
    table, undecodable = found.table()
    return session.result({"bitmaps": table}, [*undecodable, *found.doubts()], "bitmaps")


@analysis(
    Schema(
        "thumbnails",
        {
            "id": Unit.ID,
            "width": Unit.PIXELS,
            "height": Unit.PIXELS,
            "bytes": Unit.BYTES,
            "jpeg_base64": Unit.TEXT,
        },
        is_private=True,
        is_exported=False,
    ),
    on_page={},
)
def thumbnails(
    session: "Session", *, id: Annotated[str | None, Option("Only this bitmap.")] = None
) -> "Result":
    """The pictures of the largest bitmaps that have pixels, scaled down."""
    from artdump.android.waste.pictures import thumbnails_table

    return session.result({"thumbnails": thumbnails_table(session.android, id)})
