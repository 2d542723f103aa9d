"""Reads a boot image set, or an app image over its boot set, into a snapshot."""

import numpy as np

from artdump_parsers.compute.columns import NULL, UNKNOWN
from artdump_parsers.dex.library import DexLibrary
from artdump_parsers.errors import InputError
from artdump_parsers.image.absent_files import describe_absent_files
from artdump_parsers.image.checksums import failing_checksums
from artdump_parsers.image.class_names import name_classes, stored_names
from artdump_parsers.image.class_objects import ClassObjects, find_class_objects
from artdump_parsers.image.class_table import read_class_tables
from artdump_parsers.image.contents import ImageContents
from artdump_parsers.image.core_classes import name_core_classes
from artdump_parsers.image.damage import DamagedFileError
from artdump_parsers.image.dex_caches import read_dex_caches
from artdump_parsers.image.dex_names import DexNames, read_dex_names
from artdump_parsers.image.field_arrays import FieldRecords, read_field_records
from artdump_parsers.image.field_names import describe_fields, java_name, mirrored_names
from artdump_parsers.image.files import ImageFile
from artdump_parsers.image.header import is_image
from artdump_parsers.image.image_roots import ImageRoots, read_image_roots
from artdump_parsers.image.memory import load_memory
from artdump_parsers.image.object_sizes import array_lengths, check_sizes
from artdump_parsers.image.selection import Images, Selection, select_images
from artdump_parsers.limits import LimitError
from artdump_parsers.model.classes import REFERENCE, Classes, StoredFacts
from artdump_parsers.model.snapshot import InputKind, Objects, Origin, RootKind, Roots, Runtime, Snapshot
from artdump_parsers.model.spaces import Space
from artdump_parsers.model.value_types import width_table
from artdump_parsers.notices import loss
from artdump_parsers.vm.members import REFERENCE_SIZE
from artdump_parsers.vm.mirror_class import FLAGS_MEMBER

__all__ = ["is_image", "read_images"]


def read_images(path: Images, boot: Images | None = None, dex: DexLibrary | None = None) -> Snapshot:
    """`path` is a folder, a boot file or an app image; a file may be open already, as a pipe must be."""
    selection = select_images(path, boot)
    suspects = failing_checksums(selection.boot.groups, selection.app)
    try:
        return _read_selection(selection, suspects, dex)
    except LimitError:
        raise
    except InputError as error:
        if (rest := _read_without_damaged(selection, suspects, dex, error)) is None:
            raise
        return rest


def _read_without_damaged(
    selection: Selection, suspects: list[ImageFile], dex: DexLibrary | None, error: InputError
) -> Snapshot | None:
    """Leaves out one boot file after another, as long as each is known to be the one at fault."""
    while selection.may_leave_out and len(selection.boot.files) > 1:
        files = selection.boot.files
        if isinstance(error, DamagedFileError):
            culprits, cause = [file for file in files if file.path == error.path], error.cause
        else:
            culprits, cause = [file for file in files if file in suspects], "it fails its checksum"
        if not culprits:
            break
        try:
            selection = selection.without(culprits[0], cause)
        except InputError:
            break
        try:
            return _read_selection(selection, suspects, dex)
        except LimitError:
            raise
        except InputError as later:
            error = later
    return None


def _read_selection(selection: Selection, suspects: list[ImageFile], dex: DexLibrary | None) -> Snapshot:
    memory = load_memory(selection.path, selection.files)
    tables, roots = read_class_tables(memory), read_image_roots(memory)
    found = find_class_objects(memory, tables, may_lack_classes=bool(selection.boot.gaps))
    classes, fields, statics, from_dex = _read_classes(found, name_core_classes(found, roots, tables), dex)

    spaces = np.full(len(memory.sizes), Space.IMAGE, np.uint8)
    spaces[memory.file_starts[len(selection.boot.files)] :] = Space.APP
    objects = Objects(memory.index.ids, found.of_objects, array_lengths(found), spaces)
    size_warnings = check_sizes(found, objects.lengths)
    header, nothing = selection.files[0].header, np.empty(0, np.int32)
    app_table = tables[-1] if selection.app else None
    return Snapshot(
        origin=Origin(
            path=selection.path,
            kind=InputKind.IMAGE,
            format=f"ART image {header.version_name}",
            runtime=Runtime.ART,
            id_size=REFERENCE_SIZE,
            releases=found.releases,
            pointer_size=header.pointer_size,
        ),
        classes=classes,
        objects=objects,
        invented=objects.take(nothing),
        invented_owners=nothing,
        roots=_as_roots(roots),
        contents=ImageContents(memory, found.release, classes, objects, fields, statics, app_table),
        stored_sizes=memory.sizes,
        notices=(
            *selection.notices,
            *memory.losses,
            *(
                loss("wrong_checksum", f"{file.name} fails its checksum, so some of its values are wrong")
                for file in selection.files
                if file in suspects
            ),
            *describe_absent_files(selection.boot, memory, roots, classes, objects.classes),
            *size_warnings,
            *from_dex.notices,
        ),
    )


def _read_classes(
    found: ClassObjects, core: dict[int, str], dex: DexLibrary | None
) -> tuple[Classes, FieldRecords, FieldRecords, DexNames]:
    memory, release, padded = found.memory, found.release, found.padded
    known = stored_names(found) | core
    is_reference_class = np.zeros(len(found), np.bool_)
    is_reference_class[
        [row for row, name in known.items() if name == REFERENCE and row < len(found.objects)]
    ] = True
    fields, statics = read_field_records(found, is_reference_class)
    caches = read_dex_caches(found)
    from_dex = DexNames() if dex is None else read_dex_names(dex, found, caches, fields, statics)

    static_fields = describe_fields(statics, release, {}, from_dex.statics)
    value_offsets = memory.offsets[found.objects][statics.owners] + statics.offsets
    names, is_unnamed = name_classes(found, caches, known | from_dex.classes | core)
    classes = Classes(
        ids=found.ids,
        names=names,
        is_unnamed=is_unnamed,
        objects=padded(found.objects, NULL).astype(np.int32),
        superclasses=found.superclasses,
        loaders=padded(memory.find(found.member("class_loader_")), NULL).astype(np.int32),
        element_types=found.element_types,
        instance_sizes=padded(found.member("object_size_"), UNKNOWN),
        fields=describe_fields(fields, release, mirrored_names(fields, release, known), from_dex.fields),
        statics=static_fields,
        static_values=memory.heap.bits_at(value_offsets, width_table(REFERENCE_SIZE)[static_fields.types]),
        stored=StoredFacts(
            flags=padded(found.member(FLAGS_MEMBER), UNKNOWN),
            access_flags=padded(found.member("access_flags_"), UNKNOWN),
            class_sizes=padded(found.member("class_size_"), UNKNOWN),
            vtable_lengths=padded(found.vtable_lengths, UNKNOWN),
            direct_methods=padded(found.method_offset("virtual_methods_offset_"), UNKNOWN),
            declared_methods=padded(found.method_offset("copied_methods_offset_"), UNKNOWN),
            methods=padded(found.method_counts(), UNKNOWN),
        ),
        head_slots=tuple(java_name(member) for member in release.reference_members("mirror::Class")),
    )
    return classes, fields, statics, from_dex


def _as_roots(roots: ImageRoots) -> Roots:
    count = len(roots.arrays)
    kinds = np.full(count, RootKind.VM_INTERNAL, np.uint8)
    return Roots(roots.arrays, kinds, np.full(count, UNKNOWN, np.int64), np.full(count, UNKNOWN, np.int64))
