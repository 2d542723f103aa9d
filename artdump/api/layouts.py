"""`layout()`, which needs no heap."""

from artdump.core.result import Result
from artdump.flags.type_tables import ReleaseNames, layout_result, release_tables


def layout(
    type: str | None = None, *, android: ReleaseNames = None, pointer_size: int | None = None
) -> Result:
    """The size and members of one of ART's C++ types, or of all: tables `releases`, `types` and `fields`.

    Args:
        type: Such as "mirror::Class" or "class".
        android: A release, such as 14 (the default) or "16-qpr2", or a list of two to compare.
        pointer_size: 4 or 8 (the default).

    Raises:
        UsageError: An argument's value cannot be used.
    """
    return layout_result(release_tables(type, android, pointer_size))
