"""Recognises a file by its content and hands it to the right parser."""

import os

from artdump_parsers.errors import InputError
from artdump_parsers.hprof.reader import is_hprof, read_hprof
from artdump_parsers.opening import Source, open_source
from artdump_parsers.snapshot import Snapshot

_CAPTURE = "Capture one with `adb shell am dumpheap PACKAGE /data/local/tmp/app.hprof` and `adb pull`"

_LOOKALIKES = {
    b"\x7fELF": "a native program, library or core file",
    b"\xca\xfe\xba\xbe": "a Java class file",
    b"dex\n": "a dex file",
    b"\x89PNG": "a PNG picture",
    b"%PDF": "a PDF document",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"Rar!": "a RAR archive",
    b"Android Native Heap Dump": "a native heap dump (`am dumpheap -n`)",
    b"version https://git-lfs": "a Git LFS pointer",
}


def read_snapshot(path: str | os.PathLike[str], snapshot: int | None = None) -> Snapshot:
    source = open_source(path, is_hprof)
    if is_hprof(source.head):
        return read_hprof(source, snapshot)
    raise _not_a_dump(source)


def _not_a_dump(source: Source) -> InputError:
    head = source.head
    if not head:
        cause = "the file is empty, as a refused or unfinished capture leaves it"
        return InputError(source.path, cause, "Check that the app is debuggable, and capture it again")
    looks_like = next((what for magic, what in _LOOKALIKES.items() if head.startswith(magic)), None)
    if looks_like is None and all(byte >= 0x20 or byte in b"\t\r\n" for byte in head):
        looks_like = "text"
    cause = f"this is {looks_like}, not a Java heap dump" if looks_like else "this is not a Java heap dump"
    return InputError(source.path, cause, _CAPTURE)
