"""Tells several dumps of one process from the processes of a device."""

import os
from collections.abc import Sequence
from pathlib import Path

from artdump.android.process import process_name
from artdump.batch.folders import FileWalk
from artdump.heap.model import HeapModel
from artdump.heap.values import Values
from artdump_parsers.errors import InputError
from artdump_parsers.formats import is_dump, read_snapshot
from artdump_parsers.hprof.reader import is_hprof
from artdump_parsers.io.archives import is_archive
from artdump_parsers.io.opening import peek
from artdump_parsers.model.snapshot import Runtime


def series_in(paths: Sequence[str]) -> list[str]:
    """The dumps, the oldest first. Empty unless there are several, and all are of one process or of JVMs."""
    walk, files = FileWalk(), list[str]()
    for path in paths:
        is_folder = os.path.isdir(path)  # noqa: PTH112 - Path.is_dir raises where it may not look.
        for file in walk.files_in(path) if is_folder else [Path(path)]:
            if is_hprof(head := peek(file) or b""):
                files.append(str(file))
            elif is_dump(head) or is_archive(head) or not is_folder:
                return []
    names, times = set(), {}
    for each in files if len(files) > 1 else ():
        try:
            heap = HeapModel(read_snapshot(each))
        except InputError:
            return []
        names.add(Runtime.JVM if heap.origin.runtime is Runtime.JVM else process_name(Values(heap)))
        times[each] = heap.origin.time or 0
        if None in names or len(names) > 1:
            return []
    return sorted(times, key=times.__getitem__)
