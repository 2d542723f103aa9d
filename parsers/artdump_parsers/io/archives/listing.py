"""Lists an archive of either kind."""

from artdump_parsers.compute.columns import Bytes
from artdump_parsers.io.archives.members import SNIFF_LENGTH, Listing, is_clutter
from artdump_parsers.io.archives.tars import list_tar
from artdump_parsers.io.archives.zips import list_zip
from artdump_parsers.io.scratch import Scratch
from artdump_parsers.io.signatures import ZIP_MAGICS


def list_members(data: Bytes, scratch: Scratch) -> Listing:
    """Without folders, links and clutter."""
    is_zip = data[:SNIFF_LENGTH].tobytes().startswith(ZIP_MAGICS)
    listing = list_zip(data, scratch) if is_zip else list_tar(data)
    return listing._replace(members=[each for each in listing.members if not is_clutter(each.name)])
