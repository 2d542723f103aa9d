"""The building blocks of the runtime's types. All are little-endian."""

from enum import Enum
from typing import NamedTuple

from construct import Construct, FormatField, Struct

# Distinct objects, so that a member's kind can be told from its declaration.
HeapReference = FormatField("<", "L")
"""A compressed reference to a heap object: 4 bytes whatever the pointer size."""

WidePointer = FormatField("<", "Q")
"""A native pointer kept in a heap object: 8 bytes whatever the pointer size."""

NativePointer = {4: FormatField("<", "L"), 8: FormatField("<", "Q")}
"""A native pointer as wide as the machine's, by pointer size."""

REFERENCE_SIZE: int = HeapReference.sizeof()
OBJECT_ALIGNMENT = 8
POINTER_SIZES = tuple(NativePointer)
DEFAULT_POINTER_SIZE = 8


class MemberKind(Enum):
    REFERENCE = "reference"
    POINTER = "pointer"
    INTEGER = "integer"
    PADDING = "padding"


class Member(NamedTuple):
    name: str | None
    """None for padding."""
    offset: int
    size: int
    kind: MemberKind


def struct_of(*groups: tuple[Construct, str]) -> Struct:
    """Each group is a type and the names, separated by spaces, of consecutive members that have it."""
    return Struct(*(name / kind for kind, names in groups for name in names.split()))


def members_of(struct: Struct) -> list[Member]:
    members, offset = [], 0
    for declared in struct.subcons:
        members.append(Member(declared.name, offset, declared.sizeof(), _kind_of(declared)))
        offset += declared.sizeof()
    return members


def _kind_of(declared: Construct) -> MemberKind:
    if declared.name is None:
        return MemberKind.PADDING
    if declared.subcon is HeapReference:
        return MemberKind.REFERENCE
    is_pointer = declared.subcon in (WidePointer, *NativePointer.values())
    return MemberKind.POINTER if is_pointer else MemberKind.INTEGER
