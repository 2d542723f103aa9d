"""Names and sizes as R8, HotSpot and ART really make them."""

import shutil
import subprocess

import pytest

import artdump
from dumpbuilder import Dump
from tests.parsers.hprof.test_real_dumps import find


@pytest.fixture
def case(cases):
    def load(name, mapping=None):
        (path,) = (
            each
            for each in cases.glob(f"*/{name}*")
            if each.suffix != ".map" and each.name.split(".")[0] == name
        )
        return artdump.load(path, mapping=mapping and path.with_name(mapping))

    return load


def test_narrowed_fields_fit(case):
    assert case("r8-narrowed-sdk", "r8-narrowed-sdk.map").warnings == []


def test_a_moved_static_has_its_first_name(case, tmp_path):
    heaps = [case(f"moved-static-{each}", f"moved-static-{each}.map") for each in "ab"]
    causes = [each.leaks().causes for each in heaps]
    assert causes[0].fingerprint.tolist() == causes[1].fingerprint.tolist()
    assert causes[0].suspect[0].startswith("SyncManager.sListeners")
    assert heaps[1].owners().path.str.startswith("SyncManager.sListeners").any()
    (tmp_path / "b.toml").write_text('version = 2\n[owner."com.app.SyncManager.sListeners"]\ninstances = 5')
    assert heaps[0].check(tmp_path / "b.toml").checks.set_index("check").actual["owner"] == 1


def test_a_mapping_leaves_another_loaders_classes_alone(case):
    heap = case("webview-names", "webview-names.map")
    assert heap.classes().set_index("name").instances[["a0", "com.app.Thing0"]].tolist() == [50, 0]
    assert heap.warnings == []


def test_an_app_bundle_is_a_mapping(case):
    assert case("webview-names", "app.aab").classes().name.str.startswith("com.app.Thing").sum() == 40


def test_perfettos_bundles_and_mappings_without_a_package(case):
    assert "com.app.Thing1" in set(case("bundle").classes().name)
    assert case("mapping-no-package").owners().path[0] == "Tile.sAll → [] → pixels"


def test_a_merged_class_says_so_and_answers_to_each_name(case):
    heap = case("merged-classes", "merged-classes.map")
    for name in ("Upload", "shop.Upload", "Thumbnail", "shop.Thumbnail"):
        assert heap.instances(name)["class"].value_counts().max() == 41
    assert heap.instances("Upload")["class"][0] == "shop.Thumbnail (merged with Upload)"


def test_a_frames_file_is_the_mappings(corpus):
    heap = artdump.load(find(corpus, "art16"), mapping=next(corpus.rglob("art16.map")))
    assert heap.show("0x60806b0").stack.file.tolist() == ["Main.java"]


@pytest.mark.parametrize(
    ("name", "class_name", "size"),
    [
        ("jvm-wide-class-pointers", "java.util.HashMap$Node", 32),
        ("jvm-aligned-objects", "java.lang.String", 32),
    ],
)
def test_hotspots_rarer_modes(case, name, class_name, size):
    found = case(name).instances(class_name)
    assert set(found.shallow_bytes[found["class"] == class_name]) == {size}


def test_virtual_threads_stacks(case):
    assert case("jvm-virtual-stacks").instances("StackChunk").shallow_bytes.sum() == 6_282_288


_DUMPER = """
import java.lang.management.ManagementFactory;
import javax.management.ObjectName;
class Dumper { public static void main(String[] args) throws Exception {
    Object[] kept = {new short[3], new short[9], new short[21], new Dumper[1], new Dumper[6], new Dumper()};
    var server = ManagementFactory.getPlatformMBeanServer();
    var commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
    System.out.println(server.invoke(commands, "gcClassHistogram",
        new Object[] {null}, new String[] {"[Ljava.lang.String;"}));
    ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class)
        .dumpHeap(args[0], true);
    java.lang.ref.Reference.reachabilityFence(kept);
} long a; byte b; Object c; }
"""


@pytest.mark.skipif(not shutil.which("javac"), reason="needs a JDK")
@pytest.mark.parametrize(
    "flag", ["-UseCompressedClassPointers", "-UseCompressedOops", "ObjectAlignmentInBytes=32"]
)
def test_sizes_equal_a_jvms_own_histogram(tmp_path, flag):
    (tmp_path / "Dumper.java").write_text(_DUMPER)
    command = ["java", f"-XX:{flag}", tmp_path / "Dumper.java", tmp_path / "a.hprof"]
    rows = map(
        str.split, subprocess.run(command, capture_output=True, check=True, text=True).stdout.splitlines()
    )
    theirs = {row[3]: int(row[2]) for row in rows if len(row) > 3 and row[2].isdigit()}
    ours = artdump.load(tmp_path / "a.hprof").classes().set_index("name").shallow_bytes
    assert [ours["Dumper"], ours["Dumper[]"]] == [theirs["Dumper"], theirs["[LDumper;"]]


def test_art_5s_class_objects(corpus):
    found = artdump.load(corpus / "running-art/a5-cms/child1.hprof.xz").instances("java.lang.Class")
    assert found.shallow_bytes[found.space == "image"].agg(["size", "sum"]).tolist() == [1178, 445_608]


def test_retired_twins_are_garbage_and_unchecked(case, corpus):
    result = case("graph-retired").analyze()
    assert result.summary.loc[0, ["flags_checked", "flags_matched"]].tolist() == [73, 73]
    assert result.collection.marked[0] == 94
    assert artdump.load(corpus / "running-art/perfetto/cmc-deflate.pftrace").analyze().mismatches.empty


def test_the_numbering_after_16_qpr2(case):
    result = case("record-after-16qpr2").analyze()
    assert (result.summary.scheme[0], result.mismatches.empty) == ("D", True)


def test_a_graphs_bitmap_has_dimensions(case):
    assert case("graph-bitmap").bitmaps().bitmaps.loc[0, ["width", "height"]].tolist() == [640, 480]


def test_the_system_process(cases):
    assert (
        artdump.analyze_device(cases / "inputs/system-server.hprof.xz").processes.name[0] == "system_server"
    )


@pytest.mark.parametrize("name", ["blanked-strings", "blanked-strings-stars"])
def test_filled_strings_are_no_copies(case, name):
    result = case(name).run("duplicates")
    assert (result.complete, len(result.duplicates)) == (False, 0)


@pytest.mark.parametrize(("lengths", "is_filled"), [(range(5, 12), True), ([9], False)])
@pytest.mark.parametrize("filler", ["x", "\N{CYRILLIC SMALL LETTER ZHE}"])
def test_a_few_strings_of_one_letter_are_filled_only_in_many_lengths(load, lengths, is_filled, filler):
    dump = Dump()
    dump.root(dump.array("java.lang.Object", [dump.string(filler * each) for each in [*lengths] * 30]))
    result = load(dump).run("duplicates")
    assert (result.complete, result.duplicates.copies.tolist()) == (
        (False, []) if is_filled else (True, [30])
    )


def test_bitmaps_that_lack_reuse_or_gave_up_their_pixels(case):
    (group,) = case("bitmaps-no-pixels").run("duplicates").uncompared_bitmaps.itertuples()
    assert (group.instances, group.native_bytes, group.owner) == (30, 30 << 20, "Feed.sAvatars → []")
    assert case("bitmap-reused").run("duplicates").duplicates[["kind", "copies"]].to_numpy().tolist() == [
        ["bitmap", 2]
    ]
    recycled = case("recycled-bitmap")
    assert recycled.bitmaps().bitmaps.native_bytes.sum() == 0
    assert recycled.objects(like="ahat").native_bytes.sum() >= 16_000_000


def test_cleared_collections_with_their_keys(case):
    wasted = case("cleared-collections").run("duplicates").collections.wasted_bytes
    assert 600 << 10 < wasted.sum() < 602 << 10
