"""Lists an archive of either kind."""

from itertools import chain
from pathlib import PurePosixPath

from artdump_parsers.compute.columns import Bytes
from artdump_parsers.io.archives.members import SNIFF_LENGTH, Listing, Member, is_clutter
from artdump_parsers.io.archives.tars import list_tar
from artdump_parsers.io.archives.zips import list_zip
from artdump_parsers.io.scratch import Scratch
from artdump_parsers.io.signatures import ZIP_MAGICS

_BUNDLED_TRACE, _BUNDLED_PACKETS = "trace.perfetto", ("deobfuscation.pb", "symbols.pb")


def list_members(data: Bytes, scratch: Scratch) -> Listing:
    """Without folders, links and clutter."""
    is_zip = data[:SNIFF_LENGTH].tobytes().startswith(ZIP_MAGICS)
    listing = list_zip(data, scratch) if is_zip else list_tar(data)
    members = [each for each in listing.members if not is_clutter(each.name)]
    return listing._replace(members=_with_bundles_joined(members))


def _with_bundles_joined(members: list[Member]) -> list[Member]:
    """Perfetto's `bundle` keeps names and symbols beside a trace, as packets that belong at its end."""
    by_name = {each.name: each for each in members}
    for trace in (each for each in members if PurePosixPath(each.name).name == _BUNDLED_TRACE):
        names = (str(PurePosixPath(trace.name).with_name(each)) for each in _BUNDLED_PACKETS)
        if added := [by_name.pop(name) for name in names if name in by_name]:
            by_name[trace.name] = _joined([trace, *added])
    return list(by_name.values()) if len(by_name) < len({each.name for each in members}) else members


def _joined(parts: list[Member]) -> Member:
    size = sum(each.size for each in parts)
    return Member(parts[0].name, size, lambda: chain.from_iterable(each.chunks() for each in parts))
