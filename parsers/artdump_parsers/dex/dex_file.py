"""One dex file's types and fields. Its code is never read."""

import zlib
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import PurePath
from typing import Any, TypeVar

import numpy as np
from construct import Struct
from numpy.typing import NDArray

from artdump_parsers import limits
from artdump_parsers.compute.columns import Bytes, Integers, Longs
from artdump_parsers.compute.structs import offset_of
from artdump_parsers.dex import records
from artdump_parsers.errors import InputError
from artdump_parsers.model.descriptors import source_name, value_type
from artdump_parsers.model.names import decode_modified_utf8
from artdump_parsers.notices import Notice, loss

T = TypeVar("T")
Selection = Integers | Sequence[int]

_CHECKSUMMED_FROM = offset_of(records.HEADER, "signature")
# The largest apps have dozens. Each may claim all the container's bytes as its tables, which are checked.
_MOST_IN_A_CONTAINER = 500
_LONGEST_LEB128 = 5
_LEB128_CONTINUES = 0x80
# The class file format's limit, which bounds the search for the end of a damaged string.
_LONGEST_NAME = 0xFFFF


def is_dex(head: bytes) -> bool:
    return head.startswith((records.MAGIC, records.COMPACT_MAGIC))


def may_hold_several(head: bytes) -> bool:
    return (_version(head) or 0) >= records.CONTAINER_VERSION


def read_dex_files(path: str, data: bytes) -> list["DexFile"]:
    """One, or all that a container holds. `path` only names the data in errors."""
    files: list[DexFile] = []
    start = 0
    while True:
        if len(files) == _MOST_IN_A_CONTAINER:
            raise _damaged(path, f"it has more than {_MOST_IN_A_CONTAINER:,} headers")
        header = _read_header(path, data, start)
        container_size = header.get("container_size", header.file_size)
        if header.get("header_offset", 0) != start:
            raise _damaged(path, "a header is not where it says it is")
        if not records.HEADER.sizeof() <= header.file_size <= container_size - start:
            raise _damaged(path, "its size is impossible")
        data = data[:container_size]
        files.append(DexFile(path, data, header))
        start += header.file_size
        # The header of a later one may be lost to a cut.
        if start == container_size or len(data) < min(
            start + records.CONTAINER_HEADER.sizeof(), container_size
        ):
            return files


def _version(head: bytes) -> int | None:
    digits, end, _ = head[len(records.MAGIC) :].partition(b"\0")
    return int(digits) if end and len(digits) == 3 and digits.isdigit() else None


def _read_header(path: str, data: bytes, start: int) -> Any:
    head = data[start : start + records.CONTAINER_HEADER.sizeof()]
    if head.startswith(records.COMPACT_MAGIC):
        advice = "Use the jar or APK that it was made from, or convert it with compact_dex_converter"
        raise InputError(path, "this is compact dex, which artdump does not read", advice)
    if not head.startswith(records.MAGIC):
        raise _damaged(path, "it has no dex header")
    layout = records.CONTAINER_HEADER if may_hold_several(head) else records.HEADER
    if len(head) < layout.sizeof():
        raise InputError(path, "the dex file is cut off in its header", "Copy the file again")
    version = _version(head)
    if version is None:
        raise _damaged(path, "its version is not a number")
    if not records.OLDEST_VERSION <= version <= records.NEWEST_VERSION:
        known = f"{records.OLDEST_VERSION:03} to {records.NEWEST_VERSION:03}"
        raise InputError(path, f"dex version {version:03} is not known", f"artdump reads versions {known}")
    header = layout.parse(head)
    if header.endian_tag != records.LITTLE_ENDIAN_TAG:
        raise _damaged(path, "it is not marked as little-endian")
    return header


def _damaged(path: str, detail: str) -> InputError:
    return InputError(path, f"the dex file is damaged: {detail}", "Copy the file again")


class DexFile:
    """An index that the file lacks raises InputError, since indexes come from an image.

    A file that is cut off is read as far as it goes, and a name past the cut raises InputError too.
    """

    def __init__(self, path: str, data: bytes, header: Any) -> None:
        self.path = path
        self._data, self._header = data, header
        self._size: int = header.get("container_size", header.file_size)
        self._string_offsets = self._table("string", header.string_ids, records.STRING_ID)["data_offset"]
        self._descriptors = self._table("type", header.type_ids, records.TYPE_ID)["descriptor"]
        self._fields = self._table("field", header.field_ids, records.FIELD_ID)
        class_defs = self._table("class", header.class_defs, records.CLASS_DEF)
        self.class_def_types: Longs = class_defs["type"].astype(np.int64)
        """The type index of each class_def."""

        for what, values, limit in (
            ("a string lies past its end", self._string_offsets, self._size),
            ("a type has no name", self._descriptors, len(self._string_offsets)),
            ("a field has no name", self._fields["name"], len(self._string_offsets)),
            ("a field has no type", self._fields["type"], self.type_count),
            ("a class has no type", self.class_def_types, self.type_count),
        ):
            if len(values) and int(values.max()) >= limit:
                raise _damaged(path, what)

    @cached_property
    def losses(self) -> list[Notice]:
        """Why its names cannot be vouched for, if they cannot."""
        if len(self._data) < self._size:
            return [loss("cut_off", f"{PurePath(self.path).name}: {self._cut}")]
        start = self._header.get("header_offset", 0)
        covered = memoryview(self._data)[start + _CHECKSUMMED_FROM : start + self._header.file_size]
        if self._header.checksum not in (0, zlib.adler32(covered)):
            cause = f"{self.path} fails its checksum, so some of the names from it may be wrong"
            return [loss("wrong_checksum", cause)]
        return []

    @property
    def _cut(self) -> str:
        return f"the dex file is cut off after {len(self._data):,} of {self._size:,} bytes"

    def _ends_early(self, detail: str) -> InputError:
        if len(self._data) < self._size:
            return InputError(self.path, self._cut, "Copy the file again")
        return _damaged(self.path, detail)

    @property
    def type_count(self) -> int:
        return len(self._descriptors)

    @property
    def field_count(self) -> int:
        return len(self._fields)

    def type_names(self, indexes: Selection) -> list[str]:
        """As Java source spells them: `int[]`, `java.util.Map$Entry`."""
        return self._decode(self._take("type", self._descriptors, indexes), source_name)

    def field_names(self, indexes: Selection) -> list[str]:
        return self._decode(self._take("field", self._fields["name"], indexes), str)

    def field_types(self, indexes: Selection) -> Bytes:
        """A `ValueType` for each."""
        types = self._take("field", self._fields["type"], indexes)
        return np.array(self._decode(self._descriptors[types], value_type), np.uint8)

    def _table(self, name: str, section: Any, record: Struct) -> NDArray[np.void]:
        if section.count == 0:
            return np.empty(0, records.row_type(record))
        if section.offset + section.count * record.sizeof() > len(self._data):
            raise self._ends_early(f"its {name} table runs past its end")
        return np.frombuffer(self._data, records.row_type(record), section.count, section.offset)

    def _take(self, noun: str, column: Integers, indexes: Selection) -> Integers:
        rows = np.asarray(indexes, np.int64)
        absent = rows[(rows < 0) | (rows >= len(column))]
        if len(absent):
            advice = "Use the files of the build that the image comes from"
            raise InputError(self.path, f"it has no {noun} number {absent[0]:,}", advice)
        return column[rows]

    def _decode(self, strings: Integers, meaning_of: Callable[[str], T | None]) -> list[T]:
        distinct, positions = np.unique(strings, return_inverse=True)
        meanings = []
        for offset in self._string_offsets[distinct].tolist():
            meaning = meaning_of(self._string_at(offset))
            if meaning is None:
                raise _damaged(self.path, "a type's name is malformed")
            meanings.append(meaning)
        return [meanings[position] for position in positions.tolist()]

    def _string_at(self, offset: int) -> str:
        # The length that comes first counts UTF-16 units, so only the closing zero tells where bytes end.
        for skipped, byte in enumerate(self._data[offset : offset + _LONGEST_LEB128], 1):
            if not byte & _LEB128_CONTINUES:
                start = offset + skipped
                end = self._data.find(0, start, start + _LONGEST_NAME + 1)
                if end >= 0:
                    limits.check_name_length(self.path, end - start)
                    return decode_modified_utf8(self._data[start:end])
                break
        raise self._ends_early("a name has no end")
