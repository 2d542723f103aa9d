"""The errors that artdump raises on purpose."""

import os

AnyPath = str | os.PathLike[str]
STANDARD_INPUT = "-"

CAPTURE_ONE = "Capture one with `artdump capture PACKAGE`"
"""The advice for a file that is no heap dump."""


class ArtdumpError(Exception):
    """Base of every error that artdump raises on purpose. Its text is one line, fit to show a user."""


class UsageError(ArtdumpError, ValueError):
    """An argument has a value that cannot be used."""


class InputError(ArtdumpError):
    """A file cannot be read, or holds nothing that can be analysed."""

    def __init__(self, path: AnyPath, cause: str, advice: str) -> None:
        super().__init__(path, cause, advice)
        self.path, self.cause, self.advice = os.fspath(path), cause, advice

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}. {self.advice}."


def cause_of(error: OSError) -> str:
    return (error.strerror or str(error)).lower()


def no_scratch_space(path: AnyPath, error: OSError) -> InputError:
    # `--help` need not wait for it.
    import tempfile

    # Unset if Python found no folder that it can write in.
    folder = tempfile.tempdir
    cause = f"cannot use scratch space in {folder}: {cause_of(error)}"
    advice = "Free some space, or set TMPDIR to another folder"
    return InputError(path, cause if folder else "no temporary folder can be written", advice)
