"""The replay against running ARTs: what each freed, and the loads that were counted in its machine code."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import artdump
from artdump.collector import native_roots
from artdump.collector.choices import Request

# The dumper skips two retired classes, which ART's own figures include.
RETIRED = np.array([2, 248])
DISPATCH = ["class_pointer", "class_root", "class_flags", "access_flags", "component_type"]
DISPATCH += ["component_primitive_type", "reference_offsets", "length", "size"]
A11, A14 = "a11-mdarcy-arm64", "a14-redfin-arm64"


@pytest.fixture(scope="module")
def opened(corpus):
    return cache(
        lambda name: artdump.load(
            corpus / (f"running-art/{name}.hprof.xz" if "/" in name else f"art-images/{name}")
        )
    )


@pytest.fixture(scope="module")
def totals(corpus):
    return (
        pd.read_csv(corpus / "running-art/marking/totals.tsv", sep="\t")
        .set_index(["code", "heap", "kind"])
        .sort_index()
    )


@pytest.mark.parametrize(
    ("name", "freed"),
    [
        ("a11-cc/nozygote", (5419, 718496) - RETIRED),
        ("a11-cc/child1", (5215, 414432) - RETIRED),
        ("a11-cc/child2", (5265, 415232) - RETIRED),
        ("a11-cc/child3", (5198, 409448) - RETIRED),
        ("a11-cc/zygote", (149, 6808)),
        ("a14-cmc/child1", (5215, 413784) - RETIRED),
        ("a14-cmc/child2", (5265, 414584) - RETIRED),
        ("a14-cmc/child3", (5198, 408792) - RETIRED),
    ],
)
def test_a_collection_frees_what_art_freed(opened, name, freed):
    replay = opened(name).analyze(clear_soft=name.endswith("child2") or None).collection.iloc[0]
    assert [replay.garbage, replay.garbage_bytes] == list(freed)
    assert (replay.collector, replay.collector_source) == (name[4:].partition("/")[0], "addresses")


def test_art_5_frees_its_zygote_and_keeps_what_classes_hold(opened):
    heap, later = opened("a5-cms/child1"), opened("a5-cms/child1-aftergc")
    replay = heap.analyze().collection.iloc[0]
    assert (replay.collector, replay.soft_cleared) == ("cms", 50)
    assert replay.garbage == pytest.approx(5608, rel=0.001)
    assert set(heap.objects(reachability="unreachable").id).isdisjoint(later.objects().id)
    # Its methods and fields are objects, so they are not counted again.
    assert heap.loads().set_index("kind").native_roots["class"] == 0


@pytest.mark.parametrize("name", ["a11-cc/child3", "a14-cmc/child3"])
def test_a_screen_that_only_a_dead_zygote_object_holds_survives(run, corpus, opened, name):
    heap = opened(name)
    found = heap.leaks()
    assert len(found.leaks) == 4
    (cause,) = found.causes[found.causes.root == "zygote"].itertuples()
    assert "never collected" in cause.note
    assert heap.owners().path.str.startswith("(never collected: zygote) Z$Hook").any()
    text = run("path", corpus / f"running-art/{name}.hprof.xz", cause.id).out
    assert "root: the zygote, whose objects are never collected" in text


@pytest.mark.parametrize("name", ["child1-aftergc", "zygote"])
def test_a_small_heap_shows_concurrent_copying_by_its_empty_regions(opened, name):
    replay = opened(f"a11-cc/{name}").analyze().collection.iloc[0]
    assert (replay.collector, replay.collector_source) == ("cc", "addresses")


def test_an_app_image_is_what_arts_own_walk_says(corpus, opened):
    census = pd.read_csv(corpus / "running-art/a14-cmc/child1.census.tsv.xz", sep="\t")
    flagged = opened("a14-cmc/child1")._session.flagged
    addresses = census.address[census.space.str.contains("app")]
    assert list(map(hex, flagged.heap.objects.ids[flagged.app_images].tolist())) == sorted(addresses)


@pytest.mark.parametrize(
    ("code", "collector", "column"),
    [
        ("2015-before", "cms", "before"),
        ("2015-after", "cms", "after"),
        ("art11-concurrent-copying", "cc", "after"),
        ("art14-mark-compact", "cmc", "after"),
    ],
)
def test_dispatch_equals_the_machine_codes(corpus, opened, code, collector, column):
    table = pd.read_csv(corpus / "running-art/marking/dispatch.tsv", sep="\t").query("code == @code")
    loads = opened("a11-cc/child1").loads(collector=collector).set_index("kind")
    assert (loads[column] / loads.objects)[table.kind].tolist() == table.dispatch.tolist()


@pytest.mark.parametrize(
    ("code", "name", "collector"),
    [("art11-concurrent-copying", A11, "cc"), ("art14-mark-compact", A14, "cmc")],
)
def test_the_data_loads_equal_the_machine_codes(opened, totals, code, name, collector):
    counted = totals.loc[code, name]
    loads = opened(name).loads().set_index("kind").loc[counted.index]
    assert opened(name).analyze().collection.collector[0] == collector
    for ours, theirs in (("objects", "objects"), ("slots", "slots"), ("native_roots", "native")):
        assert loads[ours].tolist() == counted[theirs].tolist()
    # The harness's lock words depend on its order of scans; ours are 4 an object.
    ours = loads.after + loads.tails - 4 * loads.objects * (collector == "cc")
    assert ours.tolist() == counted[[*DISPATCH, "referent", "own_other", "other_class"]].sum(axis=1).tolist()
    # In the harness, copying tested no bit for a native root, and compacting none for a referent.
    untested = ["class", "dex_cache"] if collector == "cc" else ["weak_reference"]
    assert loads.mark_bits.drop(untested).tolist() == counted.mark_bitmap.drop(untested).tolist()
    if collector == "cmc":
        assert (
            loads.mark_bits.tolist() == totals.mark_bitmap["art14-mark-sweep", name][counted.index].tolist()
        )


def test_the_flags_save_what_they_did_in_2015s_code(opened, totals):
    replay = opened(A11).analyze(collector="cms").collection.iloc[0]
    before, after = (
        totals.loc[(f"2015-{side}-gcc-arm", A11, "all"), "class_pointer":"mark_bitmap"].sum()
        for side in ("before", "after")
    )
    # The harness gave each of 15 dex caches an array: its dispatch, slot and two mark bits. It left out
    # Object's two fields, with their marks and their array's length.
    assert (replay.loads_before, replay.loads_after) == (before - 15 * (5 + 3) + 5, after - 15 * (3 + 3) + 5)
    assert round(replay.saving, 3) == 0.082
    assert replay.saving_low == replay.saving == replay.saving_high
    assert 0.028 <= replay.saving_with_bookkeeping <= 0.037


def test_the_bookkeeping_is_near_the_machine_codes(opened, totals):
    """Its constants are those of the commonest kinds. The harness's state leaves the rest to its compiler."""
    counted = totals.loc["art14-mark-compact", A14]
    ours = opened(A14).replay(caches=None).scanners.bookkeeping[1]
    assert ours == pytest.approx(
        counted[["mark_stack", "collector", "globals", "live_words"]].sum(axis=None), rel=0.1
    )


def test_a_dumps_range_holds_the_saving_with_arts_own_methods(opened, totals):
    replay = opened("a11-cc/child1").analyze(collector="cms", clear_soft=False).collection.iloc[0]
    before, after = (
        totals.loc[(f"2015-{side}-gcc-arm", "a11-cc/child1", "all"), "class_pointer":"mark_bitmap"].sum()
        for side in ("before", "after")
    )
    assert replay.saving_low < replay.saving < replay.saving_high
    assert replay.saving == pytest.approx(1 - after / before, abs=0.001)


@pytest.mark.parametrize("name", ["a11-cc/child1-aftergc", "a14-cmc/child1-aftergc"])
def test_the_estimated_roots_of_classes_bracket_arts_census(corpus, opened, name):
    census = pd.read_csv(corpus / f"running-art/{name}.census.tsv.xz", sep="\t")
    session = opened(name)._session
    collection = session.collection(Request.of("cc", "everything", None))
    expected, fewest, most = (
        (members := native_roots.class_members(session.heap, collection, guess)).fields.sum()
        + members.methods.sum()
        for guess in native_roots.Guess
    )
    true = census.groupby("class").native_roots.sum()
    assert fewest < true["java.lang.Class"] < most
    assert expected == pytest.approx(true["java.lang.Class"], rel=0.03)
    if name.startswith("a11"):
        entries = opened(name).loads(collection="everything").set_index("kind").native_roots["dex_cache"]
        assert entries == true["java.lang.DexCache"]


def test_the_guesses_are_the_images_own_figures(corpus):
    by_dex_file = []
    for folder in corpus.glob("art-images/*/"):
        heap = artdump.load(folder)._session.heap
        classes, stored = heap.classes, heap.classes.stored
        rows = np.flatnonzero(classes.is_present & ~classes.is_array & ~classes.is_primitive)
        caches = heap.references.starts[classes.objects[rows]] + classes.head_slots.index("dexCache")
        fields = np.diff(classes.fields.starts) + np.diff(classes.statics.starts)
        table = pd.DataFrame(
            {
                "methods": stored.methods,
                "copied": np.where(
                    stored.declared_methods < 0, np.nan, stored.methods - stored.declared_methods
                ),
                "primitive": fields - classes.own_slot_counts - heap.shapes.statics.references,
            }
        ).iloc[rows]
        groups = table.groupby(heap.references.targets[caches])
        by_dex_file.append(groups.mean().assign(classes=groups.size()).query("classes >= 100"))
    means = pd.concat(by_dex_file)
    guesses = {
        "methods": native_roots.METHODS,
        "copied": native_roots.COPIED_METHODS,
        "primitive": native_roots.PRIMITIVE_FIELDS,
    }
    for column, guess in guesses.items():
        known = means.dropna(subset=column)
        measured = np.average(known[column], weights=known.classes), *known[column].quantile([0.05, 0.95])
        assert guess == pytest.approx(measured, abs=0.05)
