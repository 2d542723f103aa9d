"""A damaged HPROF file gives what can be trusted, says where the damage is, and is never complete."""

import random

import numpy as np
import pytest

from artdump_parsers.errors import InputError
from artdump_parsers.hprof.reader import read_hprof
from artdump_parsers.hprof.records import SubTag, Tag
from artdump_parsers.io.opening import Source
from artdump_parsers.model.value_types import ValueType
from dumpbuilder import Dump, several_snapshots
from tests.parsers.hprof.test_hprof_records import node, start

CLASSES = 3


def read(data):
    return read_hprof(Source("dump", np.frombuffer(bytes(data), np.uint8)))


def nodes_of(snapshot):
    return snapshot.objects.ids[snapshot.objects.ids >= 0x1000].tolist()


class Small:
    """Five segments of two nodes each, after one with the classes."""

    def __init__(self, id_size=4):
        raw, classes = start(id_size)
        raw.segment(classes)
        self.starts, self.ends_of_nodes = [], {}
        for first in range(0x1001, 0x6001, 0x1000):
            self.starts.append(len(raw.to_bytes()))
            pair = [node(raw, first, 0x1001), node(raw, first + 8, 0x1001)]
            raw.segment(*pair)
            end = len(raw.to_bytes())
            self.ends_of_nodes |= {first: end - len(pair[1]), first + 8: end}
        raw.end()
        self.data = raw.to_bytes()

    def whole_by(self, offset):
        return [each for each, end in self.ends_of_nodes.items() if end <= offset]

    def with_bytes(self, offset, new):
        return self.data[:offset] + new + self.data[offset + len(new) :]


SMALL = Small()
ALL = SMALL.whole_by(len(SMALL.data))


@pytest.mark.parametrize("is_zero_filled", [False, True])
def test_a_cut_at_every_offset(is_zero_filled):
    # The end record's last eight bytes are zeros anyway.
    for length in range(4, len(SMALL.data) - 8 * is_zero_filled, 3 if is_zero_filled else 1):
        try:
            found = read(SMALL.data[:length].ljust(len(SMALL.data) * is_zero_filled, b"\0"))
        except InputError:
            assert length < SMALL.starts[0]
            continue
        assert nodes_of(found) == SMALL.whole_by(length), length
        (loss,) = found.losses
        assert "at byte" in loss.cause
        assert is_zero_filled or f"cut off at byte {length}" in loss.cause


@pytest.mark.parametrize("id_size", [4, 8])
@pytest.mark.parametrize("length", [1, 21, 41, 100, 2**31, 2**32 - 1])
def test_a_segment_with_a_wrong_length_is_measured(id_size, length):
    small = Small(id_size)
    found = read(small.with_bytes(small.starts[1] + 5, length.to_bytes(4)))
    assert nodes_of(found) == ALL
    assert tuple(map(str, found.losses)) == (
        f"the record at byte {small.starts[1]} states a length of {length:,}"
        f" but holds {small.starts[2] - small.starts[1] - 9} bytes, which were read",
    )


def test_a_length_that_takes_in_the_next_segment_exactly():
    length = SMALL.starts[3] - SMALL.starts[1] - 9
    found = read(SMALL.with_bytes(SMALL.starts[1] + 5, length.to_bytes(4)))
    assert (nodes_of(found), len(found.losses)) == (ALL, 1)


@pytest.mark.parametrize("length", [0, 7, 30, 5000, 2**32 - 1])
@pytest.mark.parametrize("record", [0, 1], ids=["a name", "a class load"])
def test_a_wrong_length_ahead_of_the_heap_costs_no_name(record, length):
    offset = 31 + record * len(start()[0].parts[0])
    found = read(SMALL.with_bytes(offset + 5, length.to_bytes(4)))
    assert (nodes_of(found), found.classes.names[0]) == (ALL, "java.lang.Object")
    assert f"the record at byte {offset} states" in found.losses[0].cause


@pytest.mark.parametrize("tag", [0, Tag.STRING, Tag.HEAP_DUMP, Tag.HEAP_DUMP_END, 0x77])
def test_a_segment_with_a_wrong_tag_is_not_passed_over_in_silence(tag):
    try:
        found = read(SMALL.with_bytes(SMALL.starts[2], bytes([tag])))
    except InputError as error:
        assert (tag, "no end record" in error.cause) == (Tag.HEAP_DUMP, True)  # noqa: PT017
    else:
        assert found.losses
        assert nodes_of(found) == (ALL if tag else ALL[:4] + ALL[6:])


def test_an_array_with_an_absurd_length_costs_the_rest_of_its_segment():
    raw, classes = start()
    array = raw.sub(SubTag.PRIMITIVE_ARRAY_DUMP, id=0x2000, count=2**30, type=ValueType.LONG)
    raw.segment(classes, node(raw, 0x1000), array, node(raw, 0x3000))
    offset = len(raw.to_bytes()) - 35
    raw.segment(node(raw, 0x4000))
    raw.end()
    found = read(raw.to_bytes())
    assert nodes_of(found) == [0x1000, 0x4000]
    assert tuple(map(str, found.losses)) == (
        f"lost 35 bytes of the heap to a record that overruns its segment at byte {offset}",
    )


@pytest.mark.parametrize("filler", [b"\0" * 60, b"\x77" * 60, b""], ids=["zeros", "garbage", "taken out"])
def test_records_are_found_again_after_a_hole(filler):
    first = SMALL.ends_of_nodes[0x2001]
    found = read(SMALL.data[:first] + filler + SMALL.data[first + 60 :])
    assert set(nodes_of(found)) <= set(ALL)
    assert nodes_of(found)[:3] + nodes_of(found)[-4:] == ALL[:3] + ALL[-4:]
    assert "at byte" in found.losses[0].cause


def test_a_dump_inside_an_array_is_not_taken_for_records():
    raw, classes = start()
    inner = raw.sub(SubTag.PRIMITIVE_ARRAY_DUMP, id=0x7000, type=ValueType.BYTE, data=SMALL.data)
    raw.segment(classes, node(raw, 0x8000), inner, length=2**31)
    raw.end()
    assert nodes_of(read(raw.to_bytes())) == [0x7000, 0x8000]
    raw.parts[-2:] = []
    raw.segment(classes, node(raw, 0x8000), inner)
    assert nodes_of(read(raw.to_bytes()[:-1])) == [0x8000]


@pytest.mark.parametrize("trailer", [b"\n", b"\r\n", b"\nadb: 1 file pulled, 0 skipped\n"])
def test_text_after_the_end_is_only_a_warning(trailer):
    found = read(SMALL.data + trailer)
    assert (nodes_of(found), found.losses) == (ALL, ())
    assert f"no valid record at byte {len(SMALL.data)}" in found.notices[0].cause


def test_damage_to_a_later_snapshot_is_a_loss():
    dump = Dump(android="jvm")
    both = bytearray(several_snapshots(dump, dump))
    offset = both.rindex(b"\x1c\0\0\0\0\0\0")
    both[offset : offset + 12] = b"\x77" * 12
    assert read(both).losses


def test_lost_objects_are_always_reported():
    rng = random.Random(0)
    for _ in range(50):
        offset, size = rng.randrange(SMALL.starts[0], len(SMALL.data) - 9), rng.choice([10, 25, 70])
        filler = rng.choice([b"", bytes(size), rng.randbytes(size)])
        found = read(SMALL.data[:offset] + filler + SMALL.data[offset + size :])
        assert (
            found.losses
            or len(found.objects) == CLASSES + len(ALL)
            or found.notices[0].code == "repeated_ids"
        )
        assert set(nodes_of(found)) >= set(SMALL.whole_by(offset)[:-2])


def test_very_many_faults_take_linear_time():
    raw, classes = start()
    raw.segment(classes)
    raw.segment(node(raw, 0x1000), length=2**31)
    found = read(raw.to_bytes() + raw.parts[-1] * 70_000 + b"\x2c" + bytes(8))
    assert "70,000 more faults" in found.losses[0].cause
