"""What a file's name and first bytes say of it, before any parser has seen it."""

from pathlib import PurePath

from artdump_parsers.formats import is_dump
from artdump_parsers.image.files import is_named_as_image
from artdump_parsers.io.archives import is_archive
from artdump_parsers.io.signatures import IMAGE_MAGIC

_DUMP_SUFFIXES = frozenset({".hprof", ".art", ".pftrace", ".perfetto-trace"})
_PACKING_SUFFIXES = frozenset({".gz", ".xz", ".bz2", ".zst", ".zip", ".tar", ".tgz"})
_UNFINISHED_SUFFIXES = frozenset({".part", ".partial", ".crdownload"})


def is_named_as_dump(label: str) -> bool:
    """As is `app.hprof.gz`, but not `app.hprof.sha256`."""
    suffixes = [each for each in PurePath(label.lower()).suffixes if each not in _PACKING_SUFFIXES]
    return not _DUMP_SUFFIXES.isdisjoint(suffixes[-1:])


def is_unfinished(label: str) -> bool:
    """Whether it is named as a file is while a program still writes it."""
    return PurePath(label.lower()).suffix in _UNFINISHED_SUFFIXES


def is_image(label: str, head: bytes | None) -> bool:
    """A file that is empty, damaged or cannot be read has only its name to go by."""
    if head and (is_dump(head) or is_archive(head)):
        return head.startswith(IMAGE_MAGIC)
    return is_named_as_image(label)


def bare_name(label: str) -> str:
    """A file's name without its format's suffixes. The dots of a package name stay."""
    path = PurePath(label)
    while path.suffix.lower() in _DUMP_SUFFIXES | _PACKING_SUFFIXES:
        path = path.with_suffix("")
    return path.name or label
