"""Which processes share a zygote, and what a cut dump does to the totals."""

import pytest

from dumpbuilder import Dump
from tests.support.built_device import count_of, process, size_of, survey


def survey_in_order(folder, *contents):
    for number, content in enumerate(contents):
        (folder / f"{number}.hprof").write_bytes(
            content if isinstance(content, bytes) else content.to_bytes()
        )
    return survey(folder)


def names(count, prefix="z.C"):
    return [f"{prefix}{number}" for number in range(count)]


def zygote(classes, base=0x7810_0000, objects=0, **options):
    dump = Dump(**options)
    for position, name in enumerate(classes):
        if name:
            dump.define(name, space="zygote", id=base + position * 0x1000)
    for _ in range(objects):
        dump.root(dump.array("byte", 8, space="zygote"))
    return dump


def zygote_classes(result):
    return result.groups.classes[result.groups.space == "zygote"].tolist()


@pytest.mark.parametrize("counts", [(3, 4), (8, 6), (1, 2), (0, 1), (1, 0), (8, 10, 12), (12, 8, 10)])
def test_absent_classes_do_not_split_a_zygote(tmp_path, counts):
    dumps = [zygote(names(count), objects=5 * (0 in counts)) for count in counts]
    assert zygote_classes(survey_in_order(tmp_path, *dumps)) == [max(counts)]


@pytest.mark.parametrize("other", [{"classes": names(5, "y.D")}, {"classes": names(5), "base": 0x7900_0000}])
def test_common_core_classes_do_not_outvote_conflicts(tmp_path, other):
    dumps = zygote(names(5), boot_space="zygote"), zygote(**other, boot_space="zygote")
    assert survey_in_order(tmp_path, *dumps).summary.zygotes[0] == 2


def test_a_few_conflicts_are_tolerated_and_both_classes_count(tmp_path):
    dumps = (zygote(names(197) + names(3, prefix)) for prefix in ("x.A", "x.B"))
    assert zygote_classes(survey_in_order(tmp_path, *dumps)) == [197 + 3 + 3]


def test_a_dump_is_matched_against_the_union(tmp_path):
    dumps = zygote(names(2)), zygote(names(6)), zygote([None, None, *names(6)[2:]])
    assert zygote_classes(survey_in_order(tmp_path, *dumps)) == [6]


@pytest.mark.parametrize("share", [0.7, 0.8, 0.9, 0.97])
def test_a_cut_dump_leaves_what_is_shared_to_a_whole_one(tmp_path, share):
    dump = process(nodes=3)
    whole = dump.to_bytes()
    cut = whole[: int(len(whole) * share)]
    first, last = survey_in_order(tmp_path, cut, whole), survey_in_order(tmp_path, whole, cut)
    assert all(first[name].equals(last[name]) for name in ("summary", "groups", "flags", "classes"))
    assert first.groups[["objects", "bytes"]].to_numpy().tolist() == [
        [count_of(dump, space), size_of(dump, space)] for space in ("image", "zygote")
    ]


def test_an_invented_array_alone_is_no_zygote(tmp_path):
    dump = process()
    whole = dump.to_bytes()
    first_class = min(each.id for each in dump.objects if each.space == "zygote")
    class_record = whole.index(b"\x20" + first_class.to_bytes(4, "big"))
    result = survey_in_order(tmp_path, whole[:class_record], whole)
    assert result.groups.processes.tolist() == [2, 2]
