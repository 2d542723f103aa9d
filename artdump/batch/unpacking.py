"""Turns an archive or a trace into plain files in scratch space, one for each heap. Runs in a worker."""

from pathlib import Path
from typing import NamedTuple

from artdump.adb.manifest import is_manifest
from artdump.batch.failures import Failure
from artdump.batch.recognition import is_named_as_dump
from artdump_parsers.errors import InputError, no_scratch_space
from artdump_parsers.formats import is_dump
from artdump_parsers.io.archives import Member
from artdump_parsers.io.archives.walking import Walk
from artdump_parsers.io.scratch import Scratch
from artdump_parsers.io.watching import Watch
from artdump_parsers.limits import LimitError
from artdump_parsers.perfetto.splitting import split_trace


class Copy(NamedTuple):
    label: str
    path: Path


def unpack_archive(path: Path, label: str, into: Path, _watch: Watch) -> list[Copy | Failure]:
    """Its dumps and `capture`'s manifests. Empty if it is whole and has none."""
    walk, found, has_members = Walk(path), list[Copy | Failure](), False
    try:
        for name, member in walk.members():
            if is_dump(member.head) or is_manifest(member.head) or is_named_as_dump(member.name):
                has_members = True
                found += _save(member, Copy(f"{label}/{name}", into / str(len(found))), walk.scratch)
    except InputError as error:
        if not has_members:
            raise
        return [*found, Failure.of_part(label, error.cause, error.advice)]
    losses = walk.losses.items()
    return [
        *found,
        *(Failure.of_part(f"{label}/{inner}" if inner else label, str(loss)) for inner, loss in losses),
    ]


def unpack_trace(path: Path, label: str, into: Path, _watch: Watch) -> list[Copy | Failure]:
    """A trace for each process."""
    try:
        into.mkdir(parents=True)
        split = split_trace(path, into)
    except OSError as error:
        raise no_scratch_space(label, error) from error
    return [
        *(Failure.of_part(label, str(loss)) for loss in split.losses),
        *(Copy(f"{label} (pid {pid})", trace) for pid, trace in split.traces.items()),
    ]


def _save(member: Member, copy: Copy, scratch: Scratch) -> list[Copy | Failure]:
    try:
        scratch.expect(member.size)
        loss = scratch.save(member.chunks(), copy.path)
    except LimitError:
        raise
    except InputError as error:
        return [Failure.of(copy.label, error)]
    return [Failure.of_part(copy.label, str(loss)), copy] if loss else [copy]
