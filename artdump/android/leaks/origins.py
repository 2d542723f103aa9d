"""Says whose bug a leak is."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from artdump.android.conventions import ACTIVITY, APPLICATION, PLATFORM
from artdump.android.heap import AndroidHeap
from artdump.android.leaks.rules import KnownLeak
from artdump.android.process import process_name, sdk_of
from artdump.heap.class_names import looks_obfuscated, split_name
from artdump_parsers.compute.columns import Bools, Indexes

# As in com.example or uk.co.example, or else the first word alone.
_MAKER = re.compile(r"((com|org|net|dev|github|gitlab|[a-z]{2})\.)*[^.]*")


class Origin(StrEnum):
    """In the order in which leaks are listed."""

    APP = "app"
    LIBRARY = "library"
    PLATFORM = "platform"


class Origins:
    def __init__(self, android: AndroidHeap, is_library: Bools, known_leaks: Sequence[KnownLeak]) -> None:
        self._android, self._is_library, classes = android, is_library, android.heap.classes
        level = sdk_of(android.heap)
        self._known = {
            name: each
            for each in known_leaks
            if level is None or level in each.api_levels
            for name in each.through
        }
        # SDKs bring activities too, but fewer.
        activities, applications = (
            Counter(
                _maker(classes.names[row])
                for row in np.flatnonzero(classes.extending(each) & ~is_library[: len(classes)])
            )
            for each in (ACTIVITY, APPLICATION)
        )
        most = max(activities.values(), default=0)
        self._makers = {*applications, *(maker for maker, count in activities.items() if count == most)}
        if process := android.heap.origin.process or process_name(android.values):
            self._makers.add(_maker(process.partition(":")[0] + "."))

    def of(self, holders: Indexes, members: Indexes, is_registered: bool) -> tuple[Origin, KnownLeak | None]:
        """From a path's suspect references. `is_registered` if the app is to remove or cancel something."""
        names, heap = self._android.names, self._android.heap
        declaring = names.declaring_classes(members)
        members, declaring = members[declaring >= 0], declaring[declaring >= 0]
        own = declaring[~self._is_library[declaring]]
        through = [heap.classes.names[row] for row in heap.objects.classes[holders[:1]].tolist()]
        through += [
            f"{names.declaring_name(each)}.{names.name(each)}" for each in np.unique(members).tolist()
        ]
        known = next(filter(None, map(self._known.get, through)), None)
        if known and not len(own):
            return Origin.PLATFORM, known
        if len(own):
            name = names.class_names[own[-1]]
            is_apps = not self._makers or _maker(name) in self._makers | {""} or looks_obfuscated(name)
            return Origin.APP if is_apps else Origin.LIBRARY, None
        if is_registered or not len(declaring):
            return Origin.APP, None
        return Origin.PLATFORM if PLATFORM.match(names.class_names[declaring[0]]) else Origin.LIBRARY, None


def _maker(class_name: str) -> str:
    found = _MAKER.match(split_name(class_name)[0])
    return found[0] if found else ""
