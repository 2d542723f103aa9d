"""The pictures of the largest bitmaps."""

from artdump.core.result import Result
from artdump.render.document import Document, Gallery, Picture, Section
from artdump.render.wording import rows_of, size


def present(result: Result) -> Document:
    pictures = [
        Picture(
            each.jpeg_base64,
            f"{each.width} \N{MULTIPLICATION SIGN} {each.height}, {size(each.bytes)}",
            each.id,
        )
        for each in rows_of(result.thumbnails)
    ]
    which = f"The largest {len(pictures)} that have pixels, scaled" if len(pictures) > 1 else "Scaled"
    note = f"{which} down. Grey shows through where a picture is clear."
    return Document([Section("pictures", "Pictures", [Gallery(pictures, note)])] if pictures else [])
