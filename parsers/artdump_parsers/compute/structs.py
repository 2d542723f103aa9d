"""Questions about Construct declarations."""

from construct import Struct


def offset_of(struct: Struct, name: str) -> int:
    """The byte offset of a member. Every member ahead of it must have a fixed size."""
    offset = 0
    for member in struct.subcons:
        if member.name == name:
            return offset
        offset += member.sizeof()
    raise KeyError(name)


def size_of(struct: Struct, name: str) -> int:
    return int(next(member for member in struct.subcons if member.name == name).sizeof())
