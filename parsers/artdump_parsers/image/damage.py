"""The two ways in which an image can be unusable, as errors."""

from artdump_parsers.errors import InputError


class DamagedFileError(InputError):
    """The fault is surely in this file, so the rest of its set may still be read."""


def damaged(path: str, what: str) -> InputError:
    return DamagedFileError(path, f"the image is cut off or damaged: {what}", "Copy the file again")


def mismatched(path: str, what: str) -> InputError:
    advice = "Keep only files of one device, build and architecture together"
    return InputError(path, f"the images do not belong together: {what}", advice)
