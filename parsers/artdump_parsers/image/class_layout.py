"""Finds out which layout of mirror::Class an image has, since one image version covers several."""

import numpy as np

from artdump_parsers.compute.columns import Counts, Indexes, round_up
from artdump_parsers.errors import InputError
from artdump_parsers.image.memory import Memory
from artdump_parsers.vm.access_flags import ACC_ABSTRACT
from artdump_parsers.vm.members import OBJECT_ALIGNMENT
from artdump_parsers.vm.releases import Release


def detect_releases(memory: Memory, class_objects: Indexes) -> tuple[Release, ...]:
    """Those of the image's version that its classes fit, oldest first."""

    def member(release: Release, name: str) -> Counts:
        return memory.heap.words_at(memory.offsets[class_objects] + release.offsetof("mirror::Class", name))

    def fit(release: Release) -> tuple[int, int]:
        sizes = member(release, "class_size_").astype(np.int64)
        fills_its_room = round_up(sizes, OBJECT_ALIGNMENT) == memory.sizes[class_objects]
        # An interface without statics is the bare struct, which tells apart layouts that differ at the end.
        return int(fills_its_room.sum()), int((sizes == release.sizeof("mirror::Class")).sum())

    header = memory.files[0].header
    candidates = header.version.releases
    fits = [fit(release) for release in candidates]
    if 2 * max(fits)[0] < len(class_objects):
        cause = f"its classes have none of the layouts known for image version {header.version_name}"
        raise InputError(memory.path, cause, "If the files are whole, they need a newer artdump")
    releases = [release for release, score in zip(candidates, fits, strict=True) if score == max(fits)]

    # Since longer bitmaps exist, the runtime fills in the bitmap of instantiable classes only.
    is_telling = member(releases[0], "access_flags_") & ACC_ABSTRACT != 0
    is_telling &= member(releases[0], "num_reference_instance_fields_") > 0
    if is_telling.any():
        has_longer = not member(releases[0], "reference_instance_offsets_")[is_telling].any()
        releases = [release for release in releases if release.overflow_bitmap == has_longer] or releases
    return tuple(releases)
