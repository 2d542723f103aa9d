"""The first bytes of the files that artdump reads."""

import zlib

HPROF_MAGIC = b"JAVA PROFILE "
TAILOR_MAGIC = HPROF_MAGIC + b"6.0.1"
# As Tailor packs on a device, and as its script does.
_ZLIB_MAGICS = (b"\x78\x01", b"\x78\x9c")
IMAGE_MAGIC = b"art\n"
DEX_MAGIC = b"dex\n"
ZIP_MAGICS = (b"PK\x03\x04", b"PK\x05\x06")
STREAM_MAGICS = {
    b"\x1f\x8b": "gzip",
    b"\xfd7zXZ\0": "xz",
    b"BZh": "bzip2",
    b"\x28\xb5\x2f\xfd": "zstd",
    # The skippable frame with which pzstd begins.
    b"\x50\x2a\x4d\x18": "zstd",
}

INPUT_MAGICS = (HPROF_MAGIC, IMAGE_MAGIC, DEX_MAGIC, *ZIP_MAGICS, *STREAM_MAGICS, *_ZLIB_MAGICS)


def is_tailored(head: bytes) -> bool:
    if head.startswith(_ZLIB_MAGICS):
        try:
            head = zlib.decompressobj().decompress(head, len(TAILOR_MAGIC))
        except zlib.error:
            return False
    return head.startswith(TAILOR_MAGIC)
