"""Picks the one file of an archive that is to be read."""

from collections.abc import Callable, Iterable
from pathlib import PurePosixPath

from artdump_parsers.errors import CAPTURE_ONE, InputError
from artdump_parsers.io.archives.members import Listing, Member, plain_name
from artdump_parsers.io.scratch import BrokenDataError
from artdump_parsers.io.signatures import HPROF_MAGIC

_MOST_LISTED = 10
_LONGEST_LISTED = 200


def choose(
    label: str, listing: Listing, wanted: str, is_dump: Callable[[bytes], bool], can_be_named: bool
) -> tuple[Member, str]:
    """`wanted` is a path in the archive, or empty. Also returns what is left of it, for an inner archive."""
    # As when unpacking, the last of one name wins.
    members = {each.name: each for each in listing.members}
    parts = plain_name(wanted).split("/")
    for count in range(len(parts) if wanted else 0, 0, -1):
        if member := members.get("/".join(parts[:count])):
            return member, "/".join(parts[count:])
    found = [each for each in members.values() if is_dump(each.head) or _is_spoilt_dump(each)]
    what = "heap dumps" if found else "archives"
    if not found:
        _refuse_lookalike(label, members)
    found = found or [each for each in members.values() if each.may_hold_more]
    if len(found) == 1 and not wanted:
        return found[0], ""
    if not found:
        raise _nothing_in(label, listing)
    listed = ", ".join(each.name[:_LONGEST_LISTED] for each in found[:_MOST_LISTED])
    listed += f" and {len(found) - _MOST_LISTED:,} more" if found[_MOST_LISTED:] else ""
    if wanted:
        cause = f"{wanted} was not found, and {listing.loss}" if listing.loss else f"it has no {wanted}"
        raise InputError(label, cause, f"Choose from {listed}")
    example = f"{label}/{found[0].name[:_LONGEST_LISTED]}"
    advice = f"Name one, as in {example}" if can_be_named else "Save it to a file to name one"
    cause = f"this {listing.kind} archive holds {len(found):,} {what} ({listed})"
    cause += f", and {listing.loss}" if listing.loss else ""
    raise InputError(label, cause, f"{advice}, or give them all to `artdump device`")


def _is_spoilt_dump(member: Member) -> bool:
    """To pass over an empty or encrypted dump would hide it. The parser will say what is wrong."""
    is_named_so = ".hprof" in PurePosixPath(member.name.lower()).suffixes[-2:]
    return is_named_so and not member.head.startswith(HPROF_MAGIC)


def _refuse_lookalike(label: str, member_names: Iterable[str]) -> None:
    """These hold archives of their own, in which there is no dump to look for."""
    names = {PurePosixPath(name).name for name in member_names}
    if "AndroidManifest.xml" in names:
        advice = "Install and run the app, then capture a dump with `artdump capture PACKAGE`"
        raise InputError(label, "this is an app's package, not a Java heap dump", advice)
    if "main_entry.txt" in names or any(name.startswith("bugreport-") for name in names):
        raise InputError(label, "this is a bugreport, and it holds no heap dump", CAPTURE_ONE)


def _nothing_in(label: str, listing: Listing) -> InputError:
    for member in listing.members:
        try:
            if not member.head:
                next(iter(member.chunks()), None)
        except BrokenDataError as broken:
            return InputError(label, broken.cause, broken.advice)
    if listing.loss:
        return InputError(label, f"no heap dump was found, and {listing.loss}", "Copy the file again")
    return InputError(
        label, f"this {listing.kind} archive holds no heap dump", "Check that it is the right file"
    )
