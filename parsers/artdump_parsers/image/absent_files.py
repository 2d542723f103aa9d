"""Says which files of a boot set are absent, as exactly as the present ones allow."""

from pathlib import PurePosixPath

import numpy as np

from artdump_parsers.compute.columns import Indexes
from artdump_parsers.image.boot_set import BootSet, Gap
from artdump_parsers.image.dex_caches import read_locations
from artdump_parsers.image.image_roots import ImageRoots
from artdump_parsers.image.memory import Memory
from artdump_parsers.image.strings import read_strings, strings_ending_with
from artdump_parsers.model.classes import DEX_CACHE, STRING, Classes
from artdump_parsers.notices import Notice, loss

_JAR = ".jar"


def describe_absent_files(
    boot: BootSet, memory: Memory, roots: ImageRoots, classes: Classes, of_objects: Indexes
) -> list[Notice]:
    if not boot.gaps:
        return []
    names = _named_by_strings(boot, memory, roots, classes, of_objects)
    first = boot.groups[0]
    if first.begin is None or first.files[0].header.boot_end:
        names.insert(0, "boot.art")
    if not names and (classes.named(DEX_CACHE) & ~classes.is_present).any():
        names.append("boot-core-libart.art")

    count = _count(boot)
    if count is None:
        cause = "the boot set lacks files"
    else:
        cause = f"the boot set lacks {count} of its {count + len(boot.files)} files"
    if names:
        cause += f"{':' if len(names) == count else ', among them'} {', '.join(names)}"
    return [loss("missing_boot_files", f"{cause} (addresses {', '.join(map(_span, boot.gaps))})")]


def _count(boot: BootSet) -> int | None:
    """None where the headers do not say."""
    gapped = [(group, gaps) for group in boot.groups if (gaps := list(group.gaps()))]
    if sum(len(gaps) for _, gaps in gapped) < len(boot.gaps) or not all(
        each.components for each, _ in gapped
    ):
        return None
    return sum((group.components or 0) - len(group.files) for group, _ in gapped)


def _span(gap: Gap) -> str:
    return f"below {gap.end:#x}" if gap.begin is None else f"{gap.begin:#x} to {gap.end:#x}"


def _named_by_strings(
    boot: BootSet, memory: Memory, roots: ImageRoots, classes: Classes, of_objects: Indexes
) -> list[str]:
    """In older versions, a group's first file holds the locations of all the group's dex caches."""
    present = set(read_locations(memory, roots.dex_caches))
    is_string = classes.named(STRING)[of_objects]
    names = set()
    position = 0
    for group in boot.groups:
        if group.leader and any(True for _ in group.gaps()):
            first, end = memory.file_starts[position : position + 2]
            strings = first + np.flatnonzero(is_string[first:end])
            for text in read_strings(memory, strings_ending_with(memory, strings, _JAR)):
                if text.startswith("/") and text not in present:
                    names.add(f"boot-{PurePosixPath(text).stem}.art")
        position += len(group.files)
    return sorted(names)
