"""Tells which dumps are of one process. An HPROF file has no pid, and outside a phone no name either."""

import zlib
from typing import NamedTuple

import numpy as np

from artdump.android.process import is_zygote, process_name, user_of
from artdump.batch.jobs import Job
from artdump.device.sharing import differ
from artdump.heap.model import HeapModel
from artdump.heap.values import Values
from artdump_parsers.model.classes import CLASS_FIELD_PREFIX
from artdump_parsers.model.snapshot import InputKind
from artdump_parsers.model.spaces import Space

_INITIALISER = f"{CLASS_FIELD_PREFIX}clinitThreadId"


class Identity(NamedTuple):
    name: str | None
    pid: int | None
    user: int | None
    build: str | None
    is_zygote: bool
    threads: frozenset[int]
    """The ids of some of its threads. The main thread's is the pid."""
    fixed_classes: frozenset[int]
    """Before Android 8.1, which first lists those ids, the addresses of its own classes."""
    contents: tuple[int, int] | None
    """A dump's length and checksum."""
    trace: str | None

    def is_same_process(self, other: "Identity") -> bool:
        """Or the same app, captured again after a restart. The caller has checked that they share a boot."""
        if self.contents and self.contents == other.contents and not differ(self.pid, other.pid):
            return True
        if differ(self.build, other.build) or differ(self.user, other.user):
            return False
        is_namesake = self.name is not None and self.name == other.name
        if self.pid and other.pid:
            is_beside = self.trace is not None and self.trace == other.trace
            is_restart = is_namesake and None not in (self.user, other.user) and not is_beside
            return is_restart or (self.pid == other.pid and not differ(self.name, other.name))
        if self.threads and other.threads:
            return not self.threads.isdisjoint(other.threads)
        fewest = min(len(self.fixed_classes), len(other.fixed_classes))
        return is_namesake and 2 * len(self.fixed_classes & other.fixed_classes) >= fewest


def identify(job: Job, heap: HeapModel) -> Identity:
    origin, saved, values = heap.origin, job.saved, Values(heap)
    name, pid = origin.process or process_name(values), origin.pid
    if saved and saved.process:
        name, pid = saved.process, saved.pid
    data = heap.snapshot.contents.payloads(np.empty(0, np.int64)).data
    is_fixed = (
        (heap.class_spaces == Space.APP) & ~heap.classes.statics.named(_INITIALISER).any() & origin.has_values
    )
    return Identity(
        name=name,
        pid=pid,
        user=saved.user if saved and saved.user is not None else user_of(values),
        build=saved.build if saved else origin.build,
        is_zygote=is_zygote(heap, name, job.label),
        threads=_own_threads(heap) | ({pid} if pid else set()),
        fixed_classes=frozenset(heap.classes.ids[is_fixed].tolist()),
        contents=(len(data), zlib.crc32(data.data)) if origin.kind is InputKind.HPROF else None,
        trace=job.trace,
    )


def _own_threads(heap: HeapModel) -> frozenset[int]:
    """Each class keeps the id of the thread that initialised it. The zygote's did so for most shared ones."""
    statics = heap.classes.statics
    rows = np.flatnonzero(statics.named(_INITIALISER) & (heap.classes.static_values != 0))
    threads, spaces = heap.classes.static_values[rows], heap.class_spaces[statics.owners[rows]]
    shared, counts = np.unique(threads[spaces == Space.ZYGOTE], return_counts=True)
    return frozenset(
        np.setdiff1d(threads[spaces == Space.APP], shared[counts == counts.max(initial=0)]).tolist()
    )
