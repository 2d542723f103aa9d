"""The files in a zip or tar archive, as far as it is whole."""

from artdump_parsers.io.archives.members import Member, is_archive, is_clutter

__all__ = ["Member", "is_archive", "is_clutter"]
