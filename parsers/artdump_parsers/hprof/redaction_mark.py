"""The text by which a redacted dump says which of its values are real, so that no zero passes for one."""

from collections.abc import Iterable

import numpy as np

from artdump_parsers.hprof.contents import HprofContents
from artdump_parsers.model.classes import Role
from artdump_parsers.model.value_types import ValueType

MARK_ID = 0xFFFFFFF1
"""Of its STRING record. ART counts its strings from 0x400000, and HotSpot's ids are aligned addresses."""
_OPENING = "redacted by artdump, which kept"


def mark_for(kept: Iterable[tuple[str, str]]) -> bytes:
    """Each is a class and a field."""
    return "\n".join([_OPENING, *sorted({f"{owner} {name}" for owner, name in kept})]).encode()


def redacted_fields(contents: HprofContents) -> frozenset[int] | None:
    """As `Origin` has them. None unless the dump was redacted."""
    opening, *kept = contents.strings.texts(np.array([MARK_ID], np.uint64))[0].split("\n")
    if opening != _OPENING:
        return None
    classes, found = contents.classes, set[int]()
    for fields in (classes.fields, classes.statics):
        is_gone = (fields.types != ValueType.OBJECT.value) & (fields.roles == Role.DECLARED.value)
        for owner, _, name in (each.rpartition(" ") for each in kept):
            is_gone &= ~(fields.named(name) & classes.named(owner)[fields.owners])
        rows = np.flatnonzero(is_gone)
        found.update((rows if fields is classes.fields else ~rows).tolist())
    return frozenset(found)
