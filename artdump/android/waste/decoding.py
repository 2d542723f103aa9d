"""Opens the encoded pictures in a dump, without giving Pillow cause to warn.

Warnings can be caught only by changing the filters of the whole process, and so of its other threads.
`Image.open` warns of large pictures and of damaged metadata, so the formats' own classes are used.
"""

import io

from PIL import Image, WebPImagePlugin
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
# Its length, type and checksum.
_AROUND_A_CHUNK = 12


class _JpegWithoutExif(JpegImageFile):
    def getexif(self) -> Image.Exif:
        return Image.Exif()


def decoded(content: bytes, with_pixels: bool) -> Image.Image | None:
    """None if it is no whole picture, or is too large for Pillow's limit on decompression."""
    try:
        picture = _opened(content)
        if picture is None or picture.width * picture.height > (Image.MAX_IMAGE_PIXELS or float("inf")):
            return None
        if with_pixels:
            picture.load()
        else:
            _read_to_the_end(picture)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    return picture


def _opened(content: bytes) -> ImageFile | None:
    file = io.BytesIO(content)
    if content.startswith(_PNG_SIGNATURE):
        return None if _is_animated_png(content) else PngImageFile(file)
    if content.startswith(b"RIFF"):
        return WebPImagePlugin.WebPImageFile(file) if WebPImagePlugin.SUPPORTED else None
    return _JpegWithoutExif(file)


def _is_animated_png(content: bytes) -> bool:
    """Android writes none for a bitmap, and Pillow warns of a damaged one."""
    start = len(_PNG_SIGNATURE)
    while (kind := content[start + 4 : start + 8]) not in (b"", b"acTL"):
        start += _AROUND_A_CHUNK + int.from_bytes(content[start : start + 4])
    return kind == b"acTL"


def _read_to_the_end(picture: ImageFile) -> None:
    """Raises if the picture is cut off, at less cost than decoding it. Opening a WebP has checked that."""
    if picture.format == "JPEG":
        picture.draft(None, (1, 1))
        picture.load()
    else:
        picture.verify()
