"""Where the words that a scanner names lie in one release, and whether they exist."""

from artdump.collector.scanning.accessors import Holder, Word, flattened
from artdump.collector.scanning.scanner import Scanner
from artdump.flags.kinds import REFERENCE_KINDS, Kind
from artdump_parsers.errors import UsageError
from artdump_parsers.vm.mirror_class import FLAGS_MEMBER
from artdump_parsers.vm.releases import Release

_TYPES_BY_KIND = {
    Kind.STRING: "String",
    Kind.PRIMITIVE_ARRAY: "Array",
    Kind.OBJECT_ARRAY: "Array",
    Kind.CLASS: "Class",
    **dict.fromkeys(REFERENCE_KINDS, "Reference"),
}


def member_offset(word: Word, release: Release) -> int:
    types = ["Array", "String", "Reference", "Class"] if word.holder is Holder.OBJECT else ["Class"]
    for name in types:
        if word.member in (members := offsets_in(release, f"mirror::{name}")):
            return members[word.member]
    raise UsageError(
        f"a scanner loads {word.member!r}, which is no member of {' or '.join(types)} in {release.title};"
        " `artdump layout` lists them."
    )


def check_members(scanner: Scanner, release: Release) -> None:
    """So that a misspelt or impossible member is refused even when no address is needed."""
    for case in scanner._cases:
        steps = flattened([*scanner._on_mark, *case.steps])
        for word in dict.fromkeys(step for step in steps if isinstance(step, Word)):
            for kind in case.kinds:
                _check_word(word, kind, release)


def _check_word(word: Word, kind: Kind, release: Release) -> None:
    """Refuses a load that would lie outside an object of this kind, or follow a null pointer."""
    if word.holder is not Holder.GLOBAL:
        member_offset(word, release)
    own_type = _TYPES_BY_KIND.get(kind, "Object")
    objects = f"objects of the kind {kind.label!r}"
    if word.holder is Holder.OBJECT and word.member not in offsets_in(release, f"mirror::{own_type}"):
        raise UsageError(f"a scanner loads {word.member!r} from {objects}, which have no such member.")
    if word.holder is Holder.COMPONENT and own_type != "Array":
        raise UsageError(f"a scanner loads from Holder.COMPONENT for {objects}, but only arrays have one.")


def offsets_in(release: Release, type_name: str) -> dict[str, int]:
    members = {member.name: member.offset for member in release.members(type_name) if member.name}
    if type_name == "mirror::Class":
        # A release from before the flags gets them at the end.
        members.setdefault(FLAGS_MEMBER, release.sizeof(type_name))
    return members
