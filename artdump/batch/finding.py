"""Finds the dumps and images among folders, archives and files."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path

from artdump.adb.manifest import MANIFEST_NAME, SavedFacts, is_manifest, read_manifest
from artdump.batch.boot_sets import FoundImages
from artdump.batch.failures import Failure, Fault
from artdump.batch.files import InputFile
from artdump.batch.folders import FileWalk
from artdump.batch.jobs import Job, Source
from artdump.batch.recognition import bare_name, is_image, is_named_as_dump, is_unfinished
from artdump.batch.running import Runner
from artdump.batch.unpacking import Copy, unpack_archive, unpack_trace
from artdump_parsers.compute import progress
from artdump_parsers.errors import InputError, cause_of
from artdump_parsers.formats import is_dump
from artdump_parsers.io.archives import is_archive
from artdump_parsers.io.opening import peek
from artdump_parsers.io.streams import is_own_stream, label_of, save_stream
from artdump_parsers.io.watching import Watch
from artdump_parsers.notices import Notice, warning
from artdump_parsers.perfetto.recognition import is_trace
from artdump_parsers.plurals import counted


@dataclass
class Inputs:
    jobs: list[Job] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    @property
    def notices(self) -> list[Notice]:
        if not self.skipped:
            return []
        amount = counted(len(self.skipped), "file")
        return [
            warning(
                "files_skipped",
                f"skipped {amount} with no finished heap dump, such as {Path(self.skipped[0]).name}",
            )
        ]


def find_inputs(paths: Iterable[str], scratch: Path, unpacker: Runner, walk: FileWalk) -> Inputs:
    """`unpacker` copies archives and traces into `scratch`, since a process that maps one may die."""
    finder = _Finder(scratch, unpacker, walk)
    for path in paths:
        finder.add_named(path)
    return finder.finish()


class _Finder:
    def __init__(self, scratch: Path, unpacker: Runner, walk: FileWalk) -> None:
        self._scratch_paths = (scratch / str(number) for number in count())
        self._unpacker = unpacker
        self._found, self._walk, self._images = Inputs(), walk, FoundImages()
        self._saved: dict[Path, SavedFacts] = {}
        self._manifests_beside: list[Path] = []
        self._labels: list[str] = []
        self._expected: set[Path] = set()

    def add_named(self, name: str) -> None:
        if is_own_stream(name):
            self._add_stream(name)
        elif os.path.isdir(name):  # noqa: PTH112 - Path.is_dir raises where it may not look.
            for path in self._walk.files_in(name, self._note_unreadable_folder):
                self._add_file(InputFile.at(path), str(path), must_be_dump=is_named_as_dump(path.name))
        else:
            if self._walk.is_new(name):
                self._add_file(InputFile.at(name), name, must_be_dump=True)
            beside = Path(name).parent / MANIFEST_NAME
            if is_manifest(peek(beside) or b""):
                self._manifests_beside.append(beside)

    def finish(self) -> Inputs:
        found = self._found
        for path in filter(self._walk.is_new, self._manifests_beside):
            # Whoever names single dumps does not miss the others.
            self._add_file(InputFile.at(path), str(path), must_be_dump=False, wants_failures=False)
        found.jobs = [job._replace(saved=self._saved.get(Path(job.trace or job.label))) for job in found.jobs]
        seen = {bare_name(each) for each in self._labels}
        found.failures += [
            Failure(
                str(path), f"{MANIFEST_NAME} lists it, but it is not there", "Restore it, or delete its entry"
            )
            for path in sorted(self._expected)
            if bare_name(str(path)) not in seen
        ]
        for each in self._images.jobs():
            if isinstance(each, Failure):
                found.failures.append(each)
            else:
                found.jobs.append(each)
        # So that the result does not depend on the order in which the paths were given.
        found.jobs.sort(key=lambda job: (list(Source).index(job.source), job.label))
        return found

    def _note_unreadable_folder(self, error: OSError) -> None:
        self._found.failures.append(Failure(error.filename, cause_of(error)))

    def _add_stream(self, name: str) -> None:
        """A worker does not have this process's descriptors, so it gets a copy."""
        label, copy = label_of(name), next(self._scratch_paths)
        try:
            save_stream(name, copy)
        except InputError as error:
            self._found.failures.append(Failure.of(label, error))
        else:
            self._add_file(InputFile.at(copy, label), label, must_be_dump=True)

    def _add_file(self, file: InputFile, label: str, must_be_dump: bool, wants_failures: bool = True) -> None:
        head = peek(Path(file.path))
        self._labels.append(label)
        try:
            if is_unfinished(label) and not must_be_dump:
                self._found.skipped.append(label)
            elif head and is_archive(head):
                self._add_archive(file, label, must_be_dump)
            elif is_image(label, head) and os.path.isfile(file.path):  # noqa: PTH113
                self._images.add(file, label, head)
            elif head and is_trace(head):
                self._add_trace(file, label)
            elif head and is_manifest(head):
                saved = read_manifest(Path(file.path))
                self._saved |= {Path(label).parent / name: facts for name, facts in saved.dumps.items()}
                self._expected |= {Path(label).parent / name for name in saved.dumps if wants_failures}
                self._found.failures += [
                    Failure(
                        each.process,
                        f"`capture` made no whole dump of it: {each.error.rstrip('.')}",
                        fault=Fault.NOT_CAPTURED,
                    )
                    for each in saved.failures
                    if wants_failures
                ]
            elif head is None or is_dump(head) or must_be_dump:
                # If it is no dump after all, the parser says why.
                self._found.jobs.append(Job(Source.DUMP, label, file))
            else:
                self._found.skipped.append(label)
        except InputError as error:
            self._found.failures.append(Failure.of(label, error))

    def _add_archive(self, file: InputFile, label: str, must_hold_dumps: bool) -> None:
        contents = self._unpacked(unpack_archive, file, label)
        for each in contents:
            if isinstance(each, Failure):
                self._found.failures.append(each)
            else:
                self._add_file(InputFile.at(each.path, each.label), each.label, is_named_as_dump(each.label))
        if not contents and must_hold_dumps:
            self._found.failures.append(Failure(label, "this archive holds no heap dump"))
        elif not contents:
            self._found.skipped.append(label)

    def _add_trace(self, file: InputFile, label: str) -> None:
        for each in self._unpacked(unpack_trace, file, label):
            if isinstance(each, Failure):
                self._found.failures.append(each)
            else:
                copy = InputFile.at(each.path, each.label)
                self._found.jobs.append(Job(Source.DUMP, each.label, copy, trace=label))

    def _unpacked(
        self, unpack: Callable[[Path, str, Path, Watch], list[Copy | Failure]], file: InputFile, label: str
    ) -> list[Copy | Failure]:
        job = Job(Source.DUMP, label, file)
        work = partial(unpack, Path(file.path), label, next(self._scratch_paths))
        with progress.stage("Unpacking"):
            outcome = self._unpacker.finish(job, self._unpacker.start(job, work))
        return [outcome] if isinstance(outcome, Failure) else outcome
