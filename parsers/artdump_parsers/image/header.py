"""Reads an image file's header, which says where in the address space the file belongs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from construct import ConstructError

from artdump_parsers.errors import InputError
from artdump_parsers.image.damage import damaged
from artdump_parsers.image.versions import MAGIC, SIGNATURE, TOO_OLD, VERSIONS, Version
from artdump_parsers.vm.members import POINTER_SIZES

ALIGNMENTS = (4096, 16384, 65536)
_ADDRESS_SPACE = 2**32


@dataclass(frozen=True)
class Header:
    version_name: str
    fields: Any
    """As `Version.header` declares them, so some are only in some versions."""

    @property
    def version(self) -> Version:
        return VERSIONS[self.version_name]

    @cached_property
    def size(self) -> int:
        return int(self.version.header.sizeof())

    @property
    def pointer_size(self) -> int:
        return int(self.fields.pointer_size)

    @property
    def begin(self) -> int:
        return int(self.fields.image_begin)

    @property
    def end(self) -> int:
        return self.begin + int(self.fields.image_size)

    @property
    def reservation_end(self) -> int | None:
        """Where the files compiled with this one end, their code included. Only the first of them says."""
        size = self.fields.get("reservation_size")
        return self.begin + size if size else None

    @property
    def boot_end(self) -> int:
        """Where the boot images end that this one was compiled against; 0 if there are none."""
        return int(self.fields.boot_image_size and self.fields.boot_image_begin + self.fields.boot_image_size)

    @property
    def is_app(self) -> bool:
        if not self.boot_end or "reservation_size" not in self.fields:
            return bool(self.boot_end)
        # An extension of the boot image reserves room for its code, and an app image does not.
        end = self.reservation_end
        return end is not None and not self.begin <= self.fields.oat_file_begin < end

    @property
    def leads_group(self) -> bool:
        """Whether it is the first of the files that were compiled together."""
        if "component_count" in self.fields:
            return bool(self.fields.component_count)
        return bool(self.begin <= self.fields.image_roots < self.end)


def is_image(head: bytes) -> bool:
    return _version_name(head) is not None


def read_header(path: str, head: bytes) -> Header:
    name = _version_name(head)
    if name is None:
        if len(head) < SIGNATURE.sizeof() and MAGIC.startswith(head[: len(MAGIC)]):
            raise damaged(path, "it has no header")
        raise InputError(path, "this is not an ART image", "Name a `.art` file or a folder of them")
    if name not in VERSIONS:
        raise _unknown_version(path, name)
    try:
        header = Header(name, VERSIONS[name].header.parse(head))
    except ConstructError as error:
        raise damaged(path, "it ends within its header") from error
    if header.pointer_size not in POINTER_SIZES:
        raise damaged(path, f"its header gives a pointer size of {header.pointer_size}")
    is_on_page = header.begin > 0 and header.begin % min(ALIGNMENTS) == 0
    if not is_on_page or not header.begin + header.size <= header.end <= _ADDRESS_SPACE:
        raise damaged(path, f"its header gives the addresses {header.begin:#x} to {header.end:#x}")
    return header


def _version_name(head: bytes) -> str | None:
    try:
        version: bytes = SIGNATURE.parse(head).version
    except ConstructError:
        return None
    return version.decode() if version.isdigit() else None


def _unknown_version(path: str, name: str) -> InputError:
    if name in TOO_OLD:
        cause = f"this is an ART image of version {name}, from Android {TOO_OLD[name]}"
        return InputError(path, cause, "Images are read from Android 7 on; use an HPROF dump instead")
    cause = f"this is an ART image of version {name}, whose layout is not known"
    return InputError(path, cause, f"The known versions are {', '.join(VERSIONS)} (Android 7 to 16)")
