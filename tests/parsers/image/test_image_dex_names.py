"""Names from dex files that are made to fit a real image's indexes."""

import struct

import numpy as np
import pytest

from artdump_parsers.dex.library import DexLibrary
from artdump_parsers.image.reader import read_images
from artdump_parsers.model.value_types import ValueType
from dumpbuilder.dex import Dex, write_jar

IMAGE_BEGIN = 0x70287000
FINALIZER_REFERENCE = 0x70288180


class Libart:
    """The classes of core-libart in the Android 10 set, read straight from its uncompressed file."""

    def __init__(self, corpus):
        self.folder = corpus / "art-images/a10-teracube-arm64"
        self.plain = read_images(self.folder)
        self.data = (self.folder / "boot-core-libart.art").read_bytes()
        classes = self.plain.classes
        self.rows = np.flatnonzero(classes.is_present & (classes.ids >= IMAGE_BEGIN) & ~classes.is_array)

    def words(self, address, count=1):
        return struct.unpack_from(f"<{count}I", self.data, address - IMAGE_BEGIN)

    def fields(self, row, pointer_offset):
        """The dex index and the offset of each, in memory order."""
        (array,) = self.words(int(self.plain.classes.ids[row]) + pointer_offset)
        count = self.words(array)[0] if array else 0
        return sorted(
            (self.words(array + 12 + 16 * each, 2) for each in range(count)), key=lambda pair: pair[1]
        )

    def dex(self, type_shift=0, types=None):
        spelled = {ValueType.OBJECT: "object", ValueType.INT: "float", ValueType.BYTE: "boolean"} | (
            types or {}
        )
        dex, classes = Dex(), self.plain.classes
        for row in self.rows.tolist():
            definition, type_index = self.words(int(classes.ids[row]) + 80, 2)
            name = f"made.Class{row}"
            if classes.ids[row] == FINALIZER_REFERENCE:
                name = "java.lang.ref.FinalizerReference"
            dex.add_class(name, type_index=type_index + type_shift, class_def_index=definition)
            for table, pointer_offset in ((classes.fields, 40), (classes.statics, 56)):
                for field, (index, offset) in enumerate(self.fields(row, pointer_offset), table.starts[row]):
                    inferred = ValueType(table.types[field])
                    dex.add_field(name, f"at{offset}", spelled.get(inferred, inferred.java_name), index=index)
        return dex

    def read(self, jar, dex):
        return read_images(self.folder, dex=DexLibrary([write_jar(jar, dex)]))


@pytest.fixture(scope="module")
def libart(corpus):
    return Libart(corpus)


def test_classes_and_fields_take_their_names_and_types(libart, tmp_path):
    snapshot = libart.read(tmp_path / "core-libart.jar", libart.dex())
    classes, before = snapshot.classes, libart.plain.classes
    assert snapshot.notices == snapshot.losses
    kept = {classes.names[row] for row in libart.rows if classes.names[row] != f"made.Class{row}"}
    assert kept == {"java.lang.DexCache", "java.lang.ref.FinalizerReference"}
    assert any(name.startswith("made.") and name.endswith("[]") for name in classes.names)
    assert not any(name.startswith("core-libart.jar#") for name in classes.names)
    assert any(name.startswith("core-oj.jar#") for name in classes.names)

    for table, old, pointer_offset in (
        (classes.fields, before.fields, 40),
        (classes.statics, before.statics, 56),
    ):
        for row in libart.rows.tolist():
            names = [table.name(field) for field in range(*table.starts[row : row + 2])]
            assert names == [f"at{offset}" for _, offset in libart.fields(row, pointer_offset)]
        is_retyped = np.isin(old.owners, libart.rows) & (old.types == ValueType.INT)
        assert set(table.types[is_retyped]) == {ValueType.FLOAT}
        assert np.array_equal(table.is_slot, old.is_slot)
    assert np.array_equal(classes.static_values, before.static_values)


@pytest.mark.parametrize(
    "difference",
    [{"type_shift": 1}, {"types": {ValueType.OBJECT: "int"}}, {"types": {ValueType.INT: "long"}}, None],
)
def test_a_dex_file_of_another_build_is_not_used(libart, tmp_path, difference):
    snapshot = libart.read(tmp_path / "core-libart.jar", libart.dex(**difference) if difference else Dex())
    (warning,) = set(snapshot.notices) - set(libart.plain.notices)
    assert "core-libart.jar is of another build" in warning.cause
    assert snapshot.classes.names == libart.plain.classes.names


def test_unrelated_dex_files_are_pointed_out(libart, tmp_path):
    (warning,) = set(libart.read(tmp_path / "other.jar", Dex()).notices) - set(libart.plain.notices)
    assert "none of the dex files" in warning.cause
