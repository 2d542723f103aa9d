"""The files in a zip or tar archive, as far as it is whole."""

from artdump_parsers.io.archives.members import Listing, Member, is_archive, is_clutter, list_members

__all__ = ["Listing", "Member", "is_archive", "is_clutter", "list_members"]
