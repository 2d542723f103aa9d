"""One heap among the inputs, as a worker is told of it."""

from enum import Enum
from pathlib import PurePath
from typing import NamedTuple

from artdump.adb.manifest import SavedFacts
from artdump.batch.failures import Failure, Fault
from artdump.batch.files import InputFile
from artdump_parsers.errors import InputError


class Source(Enum):
    """In the order of their analysis: dumps have the names that images lack."""

    DUMP = "dump"
    BOOT_IMAGE = "boot_image"
    APP_IMAGE = "app_image"


class Job(NamedTuple):
    source: Source
    label: str
    """The input as the user knows it."""
    file: InputFile | None
    """None for a boot set."""
    boot: tuple[InputFile, ...] = ()
    """For an image, the files of its boot set."""
    trace: str | None = None
    """The label of the trace that this is one process of."""
    saved: SavedFacts | None = None

    @property
    def name(self) -> str:
        """For a notice, which a page or an export may pass on."""
        return PurePath(self.label).name

    @property
    def files(self) -> tuple[InputFile, ...]:
        return (self.file, *self.boot) if self.file else self.boot

    def failure(self, error: InputError, fault: Fault = Fault.UNREADABLE) -> Failure:
        """Its cause names the file at fault, if that is another, such as a boot file or a mapping."""
        own_names = (self.label, self.file.name, self.file.path) if self.file else (self.label,)
        if error.path in own_names:
            return Failure.of(self.label, error, fault)
        return Failure.of(error.path, error, fault).within(self.label)
