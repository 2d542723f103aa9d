"""Bitmaps' pictures by id, and small ones of the largest."""

import base64
import io
from itertools import islice

import numpy as np
import pandas as pd
from PIL import Image

from artdump.android.heap import AndroidHeap
from artdump.android.waste.bitmaps import bitmaps_of
from artdump.heap.selection import object_with_id
from artdump_parsers.errors import UsageError

_MOST_PICTURES = 24
_LARGEST = (160, 160)
# Both white and black icons show on it.
_BACKDROP = "#b4b8bf"
_DTYPES = {"id": "string", "width": "int64", "height": "int64", "bytes": "int64", "jpeg_base64": "string"}


def picture_of(android: AndroidHeap, id: str | int) -> Image.Image | None:
    """None if the dump lacks its pixels, or they do not decode."""
    bitmaps = bitmaps_of(android)
    rows = np.flatnonzero(bitmaps.objects == object_with_id(android.heap, id))
    if not len(rows):
        raise UsageError(f"{id} is no bitmap. `artdump bitmaps` lists them.")
    return bitmaps.picture(int(rows[0]))


def thumbnails_table(android: AndroidHeap, only: str | None) -> pd.DataFrame:
    listed = bitmaps_of(android).table()[0].dropna(subset="pixels")
    listed = listed if only is None else listed[listed.id == only]
    rows = (
        (id, picture.width, picture.height, amount, _scaled_down(picture))
        for id, amount in zip(listed.id, listed.java_bytes + listed.native_bytes, strict=True)
        if (picture := picture_of(android, id)) is not None
    )
    return pd.DataFrame(islice(rows, _MOST_PICTURES), columns=list(_DTYPES)).astype(_DTYPES)


def _scaled_down(picture: Image.Image) -> str:
    small = picture.convert("RGBA")
    small.thumbnail(_LARGEST)
    flat = Image.new("RGB", small.size, _BACKDROP)
    flat.paste(small, mask=small)
    encoded = io.BytesIO()
    flat.save(encoded, "JPEG", quality=85)
    return base64.b64encode(encoded.getvalue()).decode()
