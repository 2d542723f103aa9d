"""Joins scanned records to their classes, and sets the invented arrays apart."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.columns import Indexes, Longs
from artdump_parsers.hprof.class_dumps import read_classes
from artdump_parsers.hprof.contents import HprofContents
from artdump_parsers.hprof.instance_data import InstanceData
from artdump_parsers.hprof.invented import Records, set_invented_apart
from artdump_parsers.hprof.object_classes import describe_objects
from artdump_parsers.hprof.records import SubTag
from artdump_parsers.hprof.scan import Scan
from artdump_parsers.hprof.shapes import Dump
from artdump_parsers.hprof.strings import Strings
from artdump_parsers.model.classes import Classes
from artdump_parsers.model.id_index import index_ids


class Linked(NamedTuple):
    contents: HprofContents
    unreadable_objects: int


def link(path: str, dump: Dump, strings: Strings, scan: Scan) -> Linked | None:
    """The scan must be in order of id. None if it holds no class."""
    index = index_ids(scan.ids)
    rows = index.find_all(dump.member(SubTag.CLASS_DUMP, "id", scan.class_offsets))
    # A class record counts only if it was the first record with its id.
    rows = np.sort(rows[rows >= 0][scan.offsets[rows[rows >= 0]] == scan.class_offsets[rows >= 0]])
    if not len(rows):
        return None
    class_index = index_ids(scan.ids[rows])
    classes = read_classes(dump, strings, scan.offsets[rows].astype(np.int64), class_index)
    instance_data = InstanceData.of(dump, classes)
    classes, class_of, lengths, unreadable = describe_objects(
        instance_data, strings, classes, class_index, scan.offsets
    )
    classes = _with_objects(classes, rows)
    loader_ids = dump.member(SubTag.CLASS_DUMP, "loader", scan.offsets[rows])

    instance_data = instance_data.with_placeholders(classes)
    real, invented, owners, rows = set_invented_apart(
        instance_data, classes, Records(scan.ids, class_of, lengths, scan.spaces, scan.offsets), index
    )
    if len(owners):
        classes, index = _with_objects(classes, rows), index_ids(real.ids)
    classes.loaders[: len(rows)] = index.find_all(loader_ids)
    contents = HprofContents(
        path,
        dump,
        strings,
        classes,
        real.objects,
        real.offsets,
        index,
        instance_data,
        invented.objects,
        invented.offsets,
        owners,
        scan.root_offsets,
    )
    return Linked(contents, unreadable)


def overhead_lengths(contents: HprofContents) -> Longs:
    """Per class, the length of the invented array that it owns; 0 if there is none."""
    classes = contents.classes
    lengths = np.zeros(len(classes), np.int64)
    arrays = contents.invented_of(classes.objects)
    lengths[arrays >= 0] = contents.invented.lengths[arrays[arrays >= 0]]
    return lengths


def _with_objects(classes: Classes, class_objects: Indexes) -> Classes:
    objects = classes.objects.copy()
    objects[: len(class_objects)] = class_objects
    return replace(classes, objects=objects)
