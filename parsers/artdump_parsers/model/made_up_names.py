"""What a class is called when the input has no name for it. `Classes.is_unnamed` marks such classes."""

import re

_NUMBERED = re.compile(r"(?P<scope>.*)#\d+(\[\])*", re.DOTALL)
_NUMBER_OR_ADDRESS = re.compile(r"(#\d+|(?<=^class@)0x[0-9a-f]+)(?=(\[\])*$)")


def name_by_address(address: int) -> str:
    return f"class@{address:#x}"


def name_by_number(scope: str, number: int) -> str:
    """`scope` is what numbers the class: an image's dex file, or a graph's types."""
    return f"{scope}#{number}"


def scope_of(name: str) -> str | None:
    """What `name_by_number` was given for this class, or for its element. None for any other name."""
    match = _NUMBERED.fullmatch(name) if "#" in name else None
    return match["scope"] if match else None


def without_number(name: str) -> str:
    """Drops a made-up name's number or address, which stands for another class in the next build."""
    return _NUMBER_OR_ADDRESS.sub("", name)
