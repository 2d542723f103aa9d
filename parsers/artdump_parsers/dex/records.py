"""The layouts of a dex file's header and tables. All are little-endian."""

import numpy as np
from construct import Bytes, Const, Int16ul, Int32ul, Struct

MAGIC = b"dex\n"
COMPACT_MAGIC = b"cdex"
LITTLE_ENDIAN_TAG = 0x12345678
OLDEST_VERSION = 35
CONTAINER_VERSION = 41
"""From this version several dex files may share one container, from whose start their offsets count."""
NEWEST_VERSION = 41

SECTION = Struct("count" / Int32ul, "offset" / Int32ul)

HEADER = Struct(
    "magic" / Const(MAGIC),
    "version" / Bytes(4),
    "checksum" / Int32ul,
    "signature" / Bytes(20),
    "file_size" / Int32ul,
    "header_size" / Int32ul,
    "endian_tag" / Int32ul,
    "link" / SECTION,
    "map_offset" / Int32ul,
    "string_ids" / SECTION,
    "type_ids" / SECTION,
    "proto_ids" / SECTION,
    "field_ids" / SECTION,
    "method_ids" / SECTION,
    "class_defs" / SECTION,
    "data" / SECTION,
)

CONTAINER_HEADER = HEADER + Struct("container_size" / Int32ul, "header_offset" / Int32ul)

STRING_ID = Struct("data_offset" / Int32ul)
TYPE_ID = Struct("descriptor" / Int32ul)
FIELD_ID = Struct("owner" / Int16ul, "type" / Int16ul, "name" / Int32ul)
CLASS_DEF = Struct(
    "type" / Int32ul,
    "access_flags" / Int32ul,
    "superclass" / Int32ul,
    "interfaces_offset" / Int32ul,
    "source_file" / Int32ul,
    "annotations_offset" / Int32ul,
    "class_data_offset" / Int32ul,
    "static_values_offset" / Int32ul,
)


def row_type(record: Struct) -> np.dtype[np.void]:
    """For a record of unsigned integers."""
    return np.dtype([(member.name, f"<u{member.sizeof()}") for member in record.subcons])
