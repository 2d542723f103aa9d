"""The first bytes of the files that artdump reads."""

HPROF_MAGIC = b"JAVA PROFILE "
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

INPUT_MAGICS = (HPROF_MAGIC, IMAGE_MAGIC, DEX_MAGIC, *ZIP_MAGICS, *STREAM_MAGICS)
