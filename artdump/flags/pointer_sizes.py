"""The pointer size that a user asks for. It is checked before a dump is read, and pandas imported."""

from artdump.core.arguments import whole_number
from artdump_parsers.errors import UsageError
from artdump_parsers.vm.members import POINTER_SIZES


def checked_pointer_size(value: object) -> int | None:
    size = whole_number("the pointer size", value)
    if size not in (None, *POINTER_SIZES):
        raise UsageError(f"the pointer size must be 4 or 8, not {size}.")
    return size
