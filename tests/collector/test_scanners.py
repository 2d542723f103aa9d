"""Scanners as data: the shipped ones against load sequences read from ART's source, and users' own."""

from functools import partial

import pytest

import artdump
from artdump.scanners import (
    AFTER,
    BEFORE,
    CC,
    CC_BEFORE,
    CMC,
    GET_CLASS,
    GET_CLASS_FLAGS,
    GET_LENGTH,
    GET_REFERENCE_OFFSETS,
    SIZE_OF,
    TODAY,
    VISIT_CLASS,
    VISIT_SLOTS,
    Access,
    Accessor,
    Holder,
    IfConstant,
    Inline,
    Scanner,
    Word,
)
from dumpbuilder import Dump
from tests.reference.naive_marker import SEQUENCES, merged
from tests.support import ROOT
from tests.support.random_heaps import random_heap
from tests.support.replayed import Replayed

EXAMPLES = ROOT / "examples/scanners"
CONVENTIONS = ["as_written", "merged", "distinct"]
MONITOR = Word(Holder.OBJECT, "monitor_", Access.PLAIN)


@pytest.fixture
def heap(load):
    """One object of each kind, three of `normal`; the classes are immune, but for one."""
    dump = Dump()
    dump.define("app.Node", fields={"left": "object", "right": "object"}, space="image")
    dump.define("app.Sized", fields={"size": "long"}, space="image")
    dump.define("app.Gappy", fields={"next": "object"}, extends="app.Sized", space="image")
    strengths = ("Soft", "Weak", "Finalizer", "Phantom")
    for each in [
        *(dump.new(name) for name in ("app.Node", "app.Node", "app.Gappy", "app.Sized")),
        *(dump.new(f"java.lang.ref.{strength}Reference") for strength in strengths),
        *(dump.string("hi"), dump.array("int", 3), dump.array("java.lang.Object", 2)),
        *(dump.loader(), dump.dex_cache([]), dump.define("app.Unused")),
    ]:
        dump.root(each)
    return load(dump)


def per_object(heap, scanner, **options):
    """By kind: as written, merged and distinct."""
    table = heap.replay(
        scanner=scanner, baseline=scanner, caches=None, collector="cms", **options
    ).conventions
    table = table.drop_duplicates().set_index("kind")
    assert table.objects.all()
    return {kind: (row[CONVENTIONS] / row.objects).tolist() for kind, row in table.iterrows()}


def extra_loads(heap, steps, build):
    """As written, merged and distinct: what some steps add to the scan of a string."""
    scanner = AFTER.scanning("string", [VISIT_CLASS, *steps])
    return [count - 1 for count in per_object(heap, scanner, build=build)["string"]]


@pytest.mark.parametrize(("side", "scanner"), [(0, "before"), (1, "after")])
def test_a_release_build_makes_the_loads_of_arts_source(heap, side, scanner):
    written = {kind: pair[side] for kind, pair in SEQUENCES.items()}
    assert per_object(heap, scanner) == {
        kind: [len(loads.split()), len(merged(loads)), len({load[0] for load in loads.split()})]
        for kind, loads in written.items()
    }
    not_inlined = per_object(heap, scanner, build="no-inline")
    assert {kind: counts[1] for kind, counts in not_inlined.items()} == {
        kind: len(loads.split()) for kind, loads in written.items()
    }


def test_today_also_loads_the_size(heap):
    counts = per_object(heap, "today")
    # The class pointer three times, the flags twice and the size; then the bitmap, or the length again.
    assert counts["string"] == counts["primitive_array"] == counts["no_references"] == [6, 6, 3]
    assert counts["normal"] == counts["class"] == [7, 7, 4]
    assert counts["object_array"] == [7, 7, 3]


def test_a_debug_build_loads_for_its_assertions(heap):
    before, after = (per_object(heap, scanner, build="debug") for scanner in ("before", "after"))
    # The root again; 4 for IsVariableSize; the status for the bitmap and for the access flags.
    # Only the root is read without forced inlining, so only its repeat merges.
    assert before["normal"][:2] == [8 + 1 + 4 + 2, 8 + 4 + 2]
    # IsClassClass 2, the component type, the flags; then 4 each for app.Sized and Object.
    assert after["no_references"][:2] == [3 + 4 + 2 * 4] * 2
    assert after["string"][:2] == [3 + 4] * 2


@pytest.mark.parametrize(
    ("inline", "varying", "inlined_in"),
    [
        (Inline.ALWAYS, ["mask"], {"release", "debug"}),
        (Inline.IF_NO_ASSERTIONS, [], {"release"}),
        (Inline.IF_ALL_CONSTANT, [], {"release", "debug"}),
        (Inline.IF_ALL_CONSTANT, ["shift"], set()),
        (IfConstant("mask"), ["shift"], {"release", "debug"}),
        (IfConstant("mask"), ["mask"], set()),
    ],
)
def test_repeats_merge_only_across_inlined_accessors(heap, inline, varying, inlined_in):
    call = Accessor("Get", [MONITOR], inline=inline, arguments=["mask", "shift"]).varying(*varying)
    for build in ("release", "debug", "no-inline"):
        assert extra_loads(heap, [call, call], build) == [2, 1 if build in inlined_in else 2, 1]


def test_atomic_loads_never_merge_and_nothing_merges_across_a_volatile_one(heap):
    relaxed, volatile = (Word(Holder.CLASS, "status_", each) for each in (Access.RELAXED, Access.VOLATILE))
    assert extra_loads(heap, [MONITOR, relaxed, relaxed, MONITOR], "release") == [4, 3, 2]
    assert extra_loads(heap, [MONITOR, volatile, MONITOR], "release") == [3, 3, 2]


@pytest.mark.parametrize("android", ["dalvik", "14", "jvm"])
def test_replay_counts_what_analyze_does(load, android):
    heap = load(random_heap(3, android))
    result, analyzed = heap.replay(caches=None), heap.analyze()
    assert result.loads.equals(analyzed.loads)
    before, after = analyzed.collection.loc[0, ["loads_before", "loads_after"]]
    assert result.scanners.loads.tolist() == [before, after]
    assert result.class_savings.saved.sum() == before - after
    assert result.class_savings.saved.is_monotonic_decreasing
    # A String's own flag comes with no_reference_fields.
    assert result.flag_savings.query("flag != 'string'").saved.sum() == before - after


def test_a_flag_alone_costs_every_other_object_a_load(heap):
    flags = heap.replay(caches=None, collector="cms").flag_savings.set_index("flag")
    assert flags.loc["normal"].tolist() == [3, 3 * 4, 3 * 4 - 11]
    assert flags.loc["no_reference_fields"].tolist() == [3, 5 + 2 + 2, 9 - 11]
    assert flags.loc["class"].tolist() == [1, 0, -13]


def test_the_new_flag_spares_only_the_classes_that_qualify(heap):
    result = heap.replay(scanner=EXAMPLES / "new_flag.py", caches=None)
    assert result.replay.loc[0, ["baseline", "scanner"]].tolist() == ["cmc", "new_flag"]
    assert result.class_savings.query("saved != 0")[["name", "saved"]].to_numpy().tolist() == [
        ["app.Node", 2]
    ]


def test_not_pushing_costs_two_loads_for_each_object_that_is_pushed(heap):
    scanner = AFTER.not_pushing(["no_references", "string", "primitive_array"])
    old, new = heap.replay(scanner=scanner, caches=None, collector="cms").scanners.itertuples()
    assert (old.pushed, new.pushed, new.loads - old.loads) == (14, 11, 2 * 11)


def test_the_kind_in_the_header_makes_as_many_loads(heap):
    old, new = heap.replay(scanner=EXAMPLES / "header_kind.py", caches=None).scanners.itertuples()
    assert (new.loads, new.distinct > old.distinct) == (old.loads, True)


def test_one_skip_adds_to_another(heap):
    def saved(scanner):
        return heap.replay(scanner=scanner, caches=None).class_savings.set_index("name").saved

    bitmap = partial(Scanner.skipping, step=GET_REFERENCE_OFFSETS, kinds="normal")
    size = partial(Scanner.skipping, step=SIZE_OF, kinds="normal", where=lambda cls: cls.size < 64)
    only_nodes = bitmap(CMC, where=lambda cls: cls.name == "app.Node")
    both, alone = saved(size(only_nodes)), saved(size(CMC))
    assert (both - alone)[["app.Node", "app.Gappy"]].tolist() == [2, 0]
    with pytest.raises(artdump.UsageError, match="cannot be skipped"):
        CMC.skipping(GET_CLASS_FLAGS, "normal")


@pytest.mark.parametrize(
    ("scanner", "baseline", "collector"),
    [(AFTER, "before", "cms"), ("cms", None, "cms"), ("cc-before", None, "cc"), ("after", CC_BEFORE, "cc")],
)
def test_before_and_after_are_of_the_other_scanners_collector(heap, scanner, baseline, collector):
    result = heap.replay(scanner=scanner, baseline=baseline, caches=None, collector="cmc")
    own = heap.replay(caches=None, collector=collector)
    assert sorted(result.scanners.merged) == sorted(own.scanners.merged)
    assert [notice.code for notice in result.notices] == ["collectors_differ"]


def test_ideas_are_tried_on_the_scanner_that_is_named(heap):
    ideas = heap.replay(scanner="today", suggest=True, caches=None).suggestions.set_index("idea")
    # Today the size of each of the four plain objects is one load.
    assert ideas.loads_saved["size_in_flags"] == 4
    assert "TODAY.skipping" in ideas.source["size_in_flags"]
    with pytest.raises(artdump.UsageError, match="starts from one of ART's"):
        heap.replay(scanner="before", suggest=True, caches=None)


def test_what_a_where_prints_stays_out_of_the_output(heap, capsys):
    heap.replay(scanner=AFTER.scanning("normal", [VISIT_CLASS, VISIT_SLOTS], where=print), caches=None)
    printed = capsys.readouterr()
    assert (printed.out, "app.Node" in printed.err) == ("", True)


@pytest.mark.parametrize(
    ("scanner", "expected"),
    [
        (TODAY.prefetching(True), ["today", "today, changed"]),
        (CC.prefetching(2).named("mine").prefetching(3), ["cc", "mine"]),
        (BEFORE.prefetching(False).named("mine"), ["before", "mine"]),
        (AFTER, ["before", "after"]),
        ("before", ["after", "before"]),
        ("cmc", ["before", "cmc"]),
        ("cc", ["before", "cc"]),
        ("today", ["after", "today"]),
    ],
)
def test_the_baseline_is_the_scanners_parent(heap, scanner, expected):
    result = heap.replay(scanner=scanner, caches=None)
    assert result.scanners.scanner.tolist() == expected
    if not isinstance(scanner, str) and scanner != AFTER:
        assert result.replay.saving[0] == 0


def test_not_pushing_is_charged_the_loads_that_it_takes(heap):
    leaves = ["no_references", "string", "primitive_array"]
    honest = per_object(heap, AFTER.on_marking([GET_CLASS, GET_CLASS_FLAGS]).not_pushing(leaves))
    assert per_object(heap, AFTER.not_pushing(leaves)) == honest
    assert per_object(heap, AFTER.on_marking([GET_CLASS]).not_pushing(leaves)) == honest
    # With the kind in the header, only what is not pushed needs its class so soon.
    in_header = per_object(heap, AFTER.on_marking([MONITOR]).not_pushing(leaves))
    assert (in_header["string"][1], in_header["normal"][1]) == (1 + 1, 1 + 3)
    # Mark-compact still needs the size: 8 of a string's 11 loads.
    assert per_object(heap, CMC.not_pushing(leaves))["string"][1] == 2 + 8


def test_a_prefetch_queue_has_the_length_that_is_asked_for(load):
    dump = Dump()
    for _ in range(20):
        dump.root(dump.string("hi"))
    replayed = Replayed(load(dump))
    for asked, length in ((8, 8), (True, 4), (1, 1), (0, 0), (False, 0)):
        uses = [use for _, use in replayed.accesses(AFTER.prefetching(asked))]
        assert uses[: uses.index("dispatch")].count("prefetch") == length


def test_a_where_sees_the_classs_space_size_and_bitmap(heap):
    seen = {}
    scanner = AFTER.skipping(
        GET_REFERENCE_OFFSETS,
        ["normal", "weak_reference"],
        where=lambda cls: not seen.setdefault(cls.name, cls),
    )
    result = heap.replay(scanner=scanner, caches=None, collector="cms")
    facts = {name: (cls.space, cls.is_immune, cls.size, cls.bitmap) for name, cls in seen.items()}
    assert facts["app.Gappy"] == ("image", True, 20, 0b100)
    # As ART stores it, without the referent.
    assert facts["java.lang.ref.WeakReference"] == ("image", True, 24, 0x7)
    assert [notice.code for notice in result.notices] == ["where_matches_nothing"]


def test_only_an_immune_class_may_go_unmarked(heap):
    scanner = CMC.skipping(VISIT_CLASS, "normal", where=lambda cls: cls.space == "image")
    old, new = heap.replay(scanner=scanner, caches=None).scanners.itertuples()
    # Each of the three spares the class pointer, and both ends of the immune range.
    assert (old.loads - new.loads, old.bookkeeping - new.bookkeeping) == (3, 3 * 2)
    with pytest.raises(artdump.UsageError, match=r"does not mark the class app\.Node, which is not immune"):
        heap.replay(scanner=scanner, caches=None, collection="everything")


def test_a_scanner_prints_its_loads():
    lines = str(AFTER.not_pushing("string", where=bool)).splitlines()
    assert lines[:3] == [
        "Scanner 'after', with a prefetch queue of 4",
        "on marking",
        "  2 loads: object.klass_, class.class_flags_",
    ]
    assert lines[lines.index("no_references, string, primitive_array") + 1] == (
        "  2 loads: object.klass_, (mark the class), class.class_flags_"
    )
    assert lines[lines.index("string (the classes that `where` picks)") + 1] == "  not pushed; 0 loads"


def test_suggestions_are_ranked_and_their_files_save_what_they_say(heap, tmp_path):
    result = heap.replay(suggest=True, caches="small")
    assert result.spare_bits.bit.tolist() == [1, *range(12, 32)]
    ideas = result.suggestions.set_index("idea")
    assert ideas.loads_saved.to_dict() == {
        # Three of `normal` and one without references spare SizeOf's eight loads.
        "size_in_flags": 4 * 8,
        "immune_class": 7,
        "short_bitmap": 3,
        "reference_run": 2,
        "one_reference": 1,
        # 11 are loaded twice more, and 3 spare one load of their class.
        "unpushed_leaves": -2 * 11 + 3,
    }
    assert ideas.loads_saved.is_monotonic_decreasing
    assert result.suggested_classes.query("idea == 'one_reference'").name.tolist() == ["app.Gappy"]
    for idea, row in ideas.iterrows():
        (tmp_path / f"{idea}.py").write_text(row.source)
        tried = heap.replay(scanner=tmp_path / f"{idea}.py", caches="small")
        assert -tried.scanners.loads.diff()[1] == row.loads_saved
        assert -tried.cache.l1_fetches.diff()[1] == row.l1_fetches_saved


def scanning_with(word):
    return AFTER.scanning("normal", [VISIT_CLASS, word, VISIT_SLOTS])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: AFTER.scanning("nromal", []), "no kind 'nromal'"),
        (lambda: AFTER.scanning("normal", [GET_CLASS, VISIT_CLASS]), "VISIT_SLOTS once"),
        (lambda: AFTER.scanning("normal", [VISIT_SLOTS]), "VISIT_CLASS once"),
        (lambda: AFTER.scanning("string", [VISIT_CLASS, "flags"]), "not 'flags'"),
        (lambda: AFTER.skipping(VISIT_CLASS, "normal"), "VISIT_CLASS once"),
        (lambda: AFTER.skipping(SIZE_OF, "normal"), "never takes the step SizeOf"),
        (lambda: AFTER.prefetching(65), "from 0 to 64"),
        (lambda: AFTER.prefetching(2.5), "prefetch queue"),
        (lambda: AFTER.prefetching("no"), "prefetch queue"),
        (lambda: AFTER.not_pushing("normal"), "must be pushed"),
        (lambda: AFTER.not_pushing("string", where=True), "must be a function"),
        (lambda: AFTER.on_marking([VISIT_CLASS]), "not visit"),
        (lambda: AFTER.replacing(VISIT_CLASS, GET_CLASS), "cannot be replaced"),
        (lambda: BEFORE.replacing(GET_CLASS_FLAGS, MONITOR), "never takes"),
        (lambda: Accessor("Get", [MONITOR], inline=IfConstant("mask")), "no argument 'mask'"),
        (lambda: Word("class", "status_"), "takes a Holder"),
        (lambda: AFTER.on_marking([Word(Holder.CLASS, "colour_")]), "'colour_', which is no member"),
        (lambda: AFTER.on_marking([GET_LENGTH]), "'length_' from objects of the kind 'normal'"),
        (lambda: scanning_with(Word(Holder.OBJECT, "class_flags_")), "have no such member"),
        (lambda: scanning_with(Word(Holder.COMPONENT, "class_flags_")), "only arrays have one"),
        (lambda: AFTER.not_pushing("string", where=lambda cls: cls.colour), "failed on java.lang.String"),
    ],
)
def test_a_faulty_scanner_is_refused(heap, make, message):
    with pytest.raises(artdump.UsageError, match=message):
        heap.replay(scanner=make(), caches=None)
