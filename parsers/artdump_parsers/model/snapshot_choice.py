"""Picks one of the snapshots that a file holds of a process."""

from collections.abc import Sequence

from artdump_parsers.errors import UsageError
from artdump_parsers.notices import Notice, warning


def choose_snapshot(path: str, are_whole: Sequence[bool], wanted: int | None) -> int:
    """Its number, from 1: by default that of the last whole one."""
    if wanted is None:
        return max(
            (number for number, is_whole in enumerate(are_whole, 1) if is_whole), default=len(are_whole)
        )
    if not 1 <= wanted <= len(are_whole):
        raise UsageError(f"{path}: there is no snapshot {wanted}; choose from 1 to {len(are_whole)}.")
    return wanted


def one_of_several(number: int, count: int) -> Notice:
    return warning("several_snapshots", f"this is snapshot {number} of {count}", "--snapshot picks another")
