"""Tells from a dump's classes which runtime wrote it. The API level cannot: ART updates on its own."""

from dataclasses import replace

import numpy as np

from artdump_parsers.compute.columns import Longs
from artdump_parsers.hprof.class_dumps import INTERNAL_OBJECTS
from artdump_parsers.hprof.records import ANDROID_VERSION
from artdump_parsers.model.classes import CLASS, CLASS_FIELD_PREFIX, DEX_CACHE, Classes, Role
from artdump_parsers.model.snapshot import Objects, Runtime
from artdump_parsers.model.spaces import Space
from artdump_parsers.model.value_types import width_table
from artdump_parsers.vm.members import REFERENCE_SIZE
from artdump_parsers.vm.releases import Release, releases_between


def has_class_fields(classes: Classes) -> bool:
    """Whether class objects list their own fields, as `$class$` statics (ART commit 3a2c55cf84)."""
    return bool((classes.statics.roles == Role.HEADER.value).any())


def roots_every_shared_object(classes: Classes) -> bool:
    """ART commit 996f75eede began this, along with `runtimeInternalObjects`."""
    return has_class_fields(classes) or bool(classes.fields.named(INTERNAL_OBJECTS).any())


def runtime_of(version: str, classes: Classes, objects: Objects) -> Runtime:
    if (
        has_class_fields(classes)
        or classes.statics.named("$classOverhead").any()
        or (classes.fields.roles != Role.DECLARED.value).any()
        or (classes.named(DEX_CACHE) & classes.is_present).any()
        or (objects.spaces == Space.IMAGE.value).any()
    ):
        return Runtime.ART
    # hprof-conv changes the version, but leaves the invented statics.
    if version == ANDROID_VERSION or (classes.statics.roles == Role.INVENTED.value).any():
        return Runtime.DALVIK
    return Runtime.JVM


def head_slots(runtime: Runtime, classes: Classes) -> tuple[str, ...]:
    if runtime is Runtime.JVM:
        return ("classLoader", "protectionDomain", "signers", "superClass")
    listed = classes.statics.names
    return tuple(
        name for name in ("classLoader", "superClass") if not listed.equal_to(CLASS_FIELD_PREFIX + name).any()
    )


def matching_releases(classes: Classes) -> tuple[Release, ...]:
    """For a dump from ART: the releases that write such dumps and have a mirror::Class of its size."""
    if has_class_fields(classes):
        writers = releases_between("8.1")
    elif classes.statics.named("$classOverhead").any():
        # The last layout without the flags is as large as Android 8.0's; only Class's fields differ.
        lists = {
            name: len(classes.declared_fields(CLASS, name)) > 0 for name in ("accessFlags", "classFlags")
        }
        lacks_flags = lists["accessFlags"] and not lists["classFlags"]
        writers = releases_between("6", "2015-before") if lacks_flags else releases_between("2015", "8.0")
    else:
        writers = releases_between("5.0", "2015-before")
    for size in _class_struct_sizes(classes):
        if fitting := tuple(release for release in writers if release.sizeof("mirror::Class") == size):
            return fitting
    return ()


def _class_struct_sizes(classes: Classes) -> list[int]:
    """Every piece of evidence for sizeof(mirror::Class), the best first."""
    if not has_class_fields(classes):
        return [int(size) for size in classes.instance_sizes[classes.named(CLASS)]]
    statics = classes.statics
    first = statics.owners[np.argmax(statics.roles == Role.HEADER.value)]
    listed = (statics.owners == first) & (statics.roles == Role.HEADER.value)
    # A primitive class has neither tables nor statics.
    of_primitives: list[int] = classes.stored.class_sizes[classes.is_primitive].tolist()
    return [*of_primitives[:1], int(width_table(REFERENCE_SIZE)[statics.types[listed]].sum())]


def with_class_sizes_from_overhead(classes: Classes, overhead_lengths: Longs) -> Classes:
    """Up to Android 8.0, `$classOverhead` is as long as all that follows mirror::Class."""
    struct_sizes = classes.instance_sizes[classes.named(CLASS) & classes.is_present]
    if (
        has_class_fields(classes)
        or not classes.statics.named("$classOverhead").any()
        or not len(struct_sizes)
    ):
        return classes
    lists_overhead = classes.statics.count(classes.statics.roles == Role.INVENTED.value) > 0
    # `hprof-conv -z` drops the array and keeps the static.
    is_known = classes.is_present & (lists_overhead == (overhead_lengths > 0))
    sizes = np.where(is_known, struct_sizes[0] + overhead_lengths, classes.stored.class_sizes)
    return replace(classes, stored=replace(classes.stored, class_sizes=sizes))
