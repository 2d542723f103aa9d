"""The parts of a class's name."""

import pytest

from artdump.heap.class_names import simple_name, split_name


@pytest.mark.parametrize(
    ("name", "package", "bare", "simple"),
    [
        ("java.util.Map$Entry[]", "java.util", "Map$Entry[]", "Map$Entry[]"),
        ("int[]", "", "int[]", "int[]"),
        ("a.Host$$Lambda$12", "a", "Host$$Lambda$12", "Host$$Lambda"),
        ("core.jar#12[]", "core.jar", "core.jar#12[]", "core.jar#12[]"),
        ("class@0x500", "", "class@0x500", "class@0x500"),
        ("a.Sharp#Name", "a", "Sharp#Name", "Sharp#Name"),
    ],
)
def test_a_name_is_split_at_its_package(name, package, bare, simple):
    assert (split_name(name), simple_name(name)) == ((package, bare), simple)
