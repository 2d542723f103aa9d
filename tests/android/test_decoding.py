"""Pictures of which Pillow would warn."""

import io
import warnings
import zlib

import pytest
from PIL import Image

from artdump.android.waste.decoding import decoded

pytestmark = pytest.mark.filterwarnings("error")


def encoded(encoding, **options):
    file = io.BytesIO()
    Image.new("RGB", (8, 4), "white").save(file, encoding, **options)
    return file.getvalue()


def with_empty_animation(png):
    chunk, end_of_header = b"acTL" + bytes(8), 33
    return png[:end_of_header] + (8).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) + png[end_of_header:]


@pytest.mark.parametrize("encoding", ["png", "jpeg", "webp"])
@pytest.mark.parametrize("most_pixels", [32, 31, 10])
@pytest.mark.parametrize("with_pixels", [True, False])
def test_a_picture_over_pillows_limit_is_refused(monkeypatch, encoding, most_pixels, with_pixels):
    content = encoded(encoding)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", most_pixels)
    assert (decoded(content, with_pixels) is None) == (most_pixels < 8 * 4)


@pytest.mark.parametrize(
    ("content", "does_decode"),
    [
        (with_empty_animation(encoded("png")), False),
        (encoded("jpeg", exif=b"Exif\0\0II*\0\x08\0\0\0\x05\0"), True),
    ],
    ids=["animation", "exif"],
)
def test_damaged_metadata_raises_no_warning(monkeypatch, content, does_decode):
    with pytest.warns(UserWarning, match="APNG|EXIF"):
        Image.open(io.BytesIO(content))
    with monkeypatch.context() as patched:
        patched.delattr(warnings, "catch_warnings")
        assert (decoded(content, True) is not None) == does_decode
