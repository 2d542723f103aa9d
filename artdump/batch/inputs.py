"""Finds the dumps and images among folders, archives and files."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from artdump.adb.manifest import MANIFEST_NAME, SavedFacts, is_manifest, read_manifest
from artdump.batch.boot_sets import boot_set_for, join_boot_sets
from artdump.batch.failures import Failure
from artdump.batch.scratch import ScratchNames
from artdump_parsers.errors import InputError, UsageError, no_scratch_space
from artdump_parsers.formats import is_dump
from artdump_parsers.image.boot_set import boot_set
from artdump_parsers.image.files import ImageFile, is_named_as_image, open_image
from artdump_parsers.io import archives
from artdump_parsers.io.archives import Member
from artdump_parsers.io.archives.walking import Walk
from artdump_parsers.io.opening import peek
from artdump_parsers.io.scratch import Scratch
from artdump_parsers.io.signatures import IMAGE_MAGIC
from artdump_parsers.io.streams import is_own_stream, label_of, save_stream
from artdump_parsers.limits import LimitError
from artdump_parsers.notices import Notice, warning
from artdump_parsers.perfetto.recognition import is_trace
from artdump_parsers.perfetto.splitting import split_trace
from artdump_parsers.plurals import counted

_DUMP_SUFFIXES = frozenset({".hprof", ".art", ".pftrace", ".perfetto-trace"})


class Source(Enum):
    """In the order of their analysis: dumps have the names that images lack."""

    DUMP = "dump"
    BOOT_IMAGE = "boot_image"
    APP_IMAGE = "app_image"


class Job(NamedTuple):
    source: Source
    label: str
    """The input as the user knows it."""
    path: str
    boot: tuple[str, ...] = ()
    """For an image, the files of its boot set."""
    whole: str | None = None
    """The label of the trace that this is one process of."""
    saved: SavedFacts | None = None


@dataclass
class Inputs:
    copies: ScratchNames
    jobs: list[Job] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def with_labels(self, message: str) -> str:
        return self.copies.with_labels(message)

    def relabelled(self, failure: Failure) -> Failure:
        return failure._replace(file=self.with_labels(failure.file), cause=self.with_labels(failure.cause))

    @property
    def notices(self) -> list[Notice]:
        if not self.skipped:
            return []
        amount = counted(len(self.skipped), "file")
        return [warning("files_skipped", f"skipped {amount} with no heap in it, such as {self.skipped[0]}")]


def find_inputs(paths: Iterable[str], scratch: Path) -> Inputs:
    """Archives are unpacked into `scratch`."""
    finder = _Finder(scratch)
    for path in paths:
        finder.add_named(path)
    return finder.finish()


def devices_in(paths: Iterable[str]) -> Iterator[Path]:
    """Each subfolder, archive or dump in these folders."""
    for path in paths:
        try:
            entries = sorted(Path(path).iterdir())
        except OSError as error:
            cause = str(error.strerror).lower()
            raise InputError(
                path, cause, "Name a folder that has a subfolder or an archive for each device"
            ) from error
        for entry in entries:
            if not archives.is_clutter(entry.name) and (entry.is_dir() or _may_hold_heaps(entry)):
                if _is_image(entry, peek(entry)):
                    raise UsageError(
                        f"{entry} is an ART image, which is only a part of a device."
                        " Put each device's files in a subfolder, or leave out --fleet."
                    )
                yield entry


def _is_image(path: Path, head: bytes | None) -> bool:
    """A file that is empty, damaged or cannot be read has only its name to go by."""
    if head and (is_dump(head) or archives.is_archive(head)):
        return head.startswith(IMAGE_MAGIC)
    return is_named_as_image(path.name) and os.path.isfile(path)  # noqa: PTH113


def _may_hold_heaps(path: Path) -> bool:
    head = peek(path)
    return head is None or archives.is_archive(head) or is_dump(head) or _is_named_as_dump(path.name)


def _is_named_as_dump(name: str) -> bool:
    return not _DUMP_SUFFIXES.isdisjoint(Path(name.lower()).suffixes[-2:])


def _is_wanted_member(member: Member) -> bool:
    return is_dump(member.head) or is_manifest(member.head) or _is_named_as_dump(member.name)


class _Finder:
    def __init__(self, scratch: Path) -> None:
        self._found = Inputs(ScratchNames(scratch))
        self._seen: set[str] = set()
        self._boot_files: dict[str, list[ImageFile]] = defaultdict(list)
        self._app_images: list[ImageFile] = []
        self._image_labels: dict[str, str] = {}
        self._saved: dict[Path, SavedFacts] = {}

    def add_named(self, name: str) -> None:
        if is_own_stream(name):
            self._add_stream(name)
            return
        if not os.path.isdir(name):  # noqa: PTH112 - Path.is_dir raises where it may not look.
            self._add_file(Path(name), name, must_be_dump=True)
            if is_manifest(peek(beside := Path(name).parent / MANIFEST_NAME) or b""):
                self._add_file(beside, str(beside), must_be_dump=False)
            return

        def note(error: OSError) -> None:
            self._found.failures.append(Failure(error.filename, str(error.strerror).lower()))

        for folder, subfolders, files in os.walk(name, onerror=note, followlinks=True):
            is_new = self._is_new(Path(folder))
            subfolders[:] = sorted(each for each in subfolders if is_new and not archives.is_clutter(each))
            for path in (
                Path(folder, each) for each in sorted(files) if is_new and not archives.is_clutter(each)
            ):
                self._add_file(path, str(path), must_be_dump=_is_named_as_dump(path.name))

    def finish(self) -> Inputs:
        jobs = self._found.jobs
        jobs[:] = [job._replace(saved=self._saved.get(Path(job.label))) for job in jobs]
        self._add_image_jobs()
        # So that the result does not depend on the order in which the paths were given.
        jobs.sort(key=lambda job: (list(Source).index(job.source), job.label))
        return self._found

    def _is_new(self, path: Path) -> bool:
        real = os.path.realpath(path)
        is_new = real not in self._seen
        self._seen.add(real)
        return is_new

    def _add_file(self, path: Path, label: str, must_be_dump: bool) -> None:
        if not self._is_new(path):
            return
        head = peek(path)
        if head is not None and archives.is_archive(head):
            self._add_archive(path, label, must_be_dump)
        elif _is_image(path, head):
            self._add_image(path.absolute(), label)
        elif head is not None and is_trace(head):
            self._add_trace(path, label)
        elif head is not None and is_manifest(head):
            self._add_manifest(path, label)
        elif head is None or is_dump(head) or must_be_dump:
            # If it is no dump after all, the parser says why.
            self._found.jobs.append(Job(Source.DUMP, label, str(path.absolute())))
        else:
            self._found.skipped.append(label)

    def _add_stream(self, name: str) -> None:
        """A worker does not have this process's descriptors, so it gets a copy."""
        label = label_of(name)
        copy = self._found.copies.path_for(label)
        try:
            save_stream(name, copy)
        except InputError as error:
            self._found.failures.append(Failure.of(label, error))
            return
        self._add_file(copy, label, must_be_dump=True)

    def _add_archive(self, path: Path, label: str, must_hold_dumps: bool) -> None:
        walk, members, failures = Walk(path), 0, self._found.failures
        try:
            for name, member in walk.members():
                if _is_wanted_member(member):
                    members += 1
                    self._add_member(member, f"{label}/{name}", walk.scratch)
        except InputError as error:
            failures.append(
                Failure.of_part(label, error.cause, error.advice) if members else Failure.of(label, error)
            )
            return
        for inner, loss in walk.losses.items():
            failures.append(Failure.of_part(f"{label}/{inner}" if inner else label, str(loss)))
        if not members and not walk.losses:
            if must_hold_dumps:
                failures.append(Failure(label, "this archive holds no heap dump"))
            else:
                self._found.skipped.append(label)

    def _add_member(self, member: Member, label: str, scratch: Scratch) -> None:
        copy = self._found.copies.path_for(label)
        try:
            scratch.expect(member.size)
            loss = scratch.save(member.chunks(), copy)
        except LimitError:
            raise
        except InputError as error:
            self._found.failures.append(Failure.of(label, error))
            return
        if loss:
            self._found.failures.append(Failure.of_part(label, str(loss)))
        self._add_file(copy, label, must_be_dump=_is_named_as_dump(member.name))

    def _add_trace(self, path: Path, label: str) -> None:
        into = self._found.copies.path_for(label).parent
        try:
            into.mkdir(parents=True)
            split = split_trace(path, into)
        except OSError as error:
            self._found.failures.append(Failure.of(label, no_scratch_space(label, error)))
            return
        except InputError as error:
            self._found.failures.append(Failure.of(label, error))
            return
        self._found.failures += [Failure.of_part(label, str(loss)) for loss in split.losses]
        for pid, trace in split.traces.items():
            self._found.jobs.append(Job(Source.DUMP, f"{label} (pid {pid})", str(trace), whole=label))

    def _add_manifest(self, path: Path, label: str) -> None:
        try:
            self._saved |= {Path(label).parent / file: facts for file, facts in read_manifest(path).items()}
        except InputError as error:
            self._found.failures.append(Failure.of(label, error))

    def _add_image(self, path: Path, label: str) -> None:
        try:
            # Only the header is kept, since a mapping holds a descriptor open.
            image = open_image(path).without_data()
        except InputError as error:
            self._found.failures.append(Failure.of(label, error))
            return
        self._image_labels[image.path] = label
        (self._app_images if image.header.is_app else self._boot_files[_folder_of(label)]).append(image)

    def _add_image_jobs(self) -> None:
        """On a device, a boot set is spread over folders, and app images lie far from it."""
        found, parts = self._found, []
        for folder, files in self._boot_files.items():
            try:
                parts.append(boot_set(files))
            except InputError as error:
                found.failures.append(Failure.of(error.path, error).within(folder))
        sets = join_boot_sets(parts)
        for each in sets:
            paths = tuple(file.path for file in each.files)
            label = _folder_of(self._image_labels[paths[0]])
            found.jobs.append(Job(Source.BOOT_IMAGE, label, label, paths))
        for app in self._app_images:
            label = self._image_labels[app.path]
            if boot := boot_set_for(app, sets):
                found.jobs.append(
                    Job(Source.APP_IMAGE, label, app.path, tuple(file.path for file in boot.files))
                )
            else:
                cause = "this is an app image, and no input has its boot set"
                found.failures.append(Failure(label, cause, "Add the folder of boot.art"))


def _folder_of(label: str) -> str:
    return os.path.dirname(label) or "."  # noqa: PTH120
