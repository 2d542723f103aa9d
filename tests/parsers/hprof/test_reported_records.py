"""Ids, roots and classes on which other readers have failed."""

import pytest

from artdump_parsers.hprof.records import SubTag, Tag
from dumpbuilder import RawDump
from tests.support import oddities
from tests.support.every_command import in_a_project, saved  # noqa: F401
from tests.support.oddities import AWKWARD_NAMES, NOWHERE, OBJECT, OddApp


def class_row(heap, name):
    return heap.classes().set_index("name").loc[name]


@pytest.mark.parametrize(
    ("android", "low_id", "high_id"),
    [("14", 0x7FFFFFF8, 2**31), ("jvm", 2**63 - 8, 2**63), ("jvm", 8, 2**64 - 32)],
)
def test_b12_ids_with_the_top_bit_set(load, android, low_id, high_id):
    app = OddApp(android)
    oddities.ids_across_the_sign_bit(app, low_id, high_id)
    heap = load(app)
    assert heap.instances("app.Node")[["id", "next"]].to_numpy().tolist() == [
        [hex(low_id), hex(high_id)],
        [hex(high_id), hex(low_id)],
    ]
    printed = heap.objects(class_name="Node").iloc[1]
    assert (printed.id, printed.dominator) == (hex(high_id), hex(low_id))
    assert heap.path(printed.id).steps.id.tolist()[-2:] == [hex(low_id), hex(high_id)]
    assert heap.show(str(high_id)).referrers.id.tolist() == [hex(low_id)]
    assert heap.sql(f"SELECT holder FROM refs WHERE target = '{printed.id}'").holder.tolist() == [hex(low_id)]


def test_b13_the_first_record_of_an_id_counts_once(load):
    app = OddApp()
    twice, spare = oddities.one_id_twice(app)
    heap = load(app)
    assert heap.objects(class_name="Node")[["id", "reachability"]].to_numpy().tolist() == [
        [hex(twice.id), "strong"],
        [hex(spare.id), "unreachable"],
    ]
    assert (heap.complete, heap.summary().objects[0]) == (True, len(app.dump.objects))
    assert "ignored 1 record " in heap.warnings[0]


def test_b14_the_conventions_of_a_jvm(run, load):
    app = OddApp("jvm")
    app.hold(app.dump.array("java.lang.String[]", [app.dump.array("java.lang.String", ["a"])]))
    app.hold(app.dump.array("int[]", 1))

    def name_a_frame_by_id_0(raw):
        raw.record(Tag.STACK_FRAME, id=1)
        raw.record(Tag.START_THREAD)

    app.additions.append(name_a_frame_by_id_0)
    assert b"[[Ljava/lang/String;" in app.to_bytes()
    heap = load(app)
    kinds = heap.classes().set_index("name").kind
    assert kinds[["java.lang.String[][]", "int[][]", "int[]", "java.util.HashMap$Node"]].tolist() == [
        "object_array",
        "object_array",
        "primitive_array",
        "normal",
    ]
    assert (heap.complete, heap.warnings, heap.summary().what_if[0]) == (True, [], True)
    for command in ("analyze", "classes", "cost", "replay"):
        assert "what-if" in run(command, saved(app)).out


def test_b15_what_points_nowhere_is_skipped_and_counted(run, load):
    app = OddApp()
    array, target = oddities.dangling_root_and_element(app)
    heap = load(app)
    assert heap.path(target.id).steps.reference.iloc[-2] == "[2]"
    assert heap.show(array.id).fields.value.tolist() == ["null", "(not in the input)", hex(target.id)]
    assert heap.references().query(f"holder == '{array.id:#x}'").element.tolist() == [2]
    assert hex(NOWHERE) not in set(heap.roots().id)
    done = run("analyze", saved(app))
    assert (done.status, done.err) == (0, "")
    assert "Skipped 1 root and 1 reference to objects" in " ".join(done.out.split())


@pytest.mark.parametrize("android", ["13", "16"])
def test_b16_an_array_of_a_class_that_failed_to_load(load, android):
    app = OddApp(android)
    array, element = oddities.array_of_a_class_that_failed_to_load(app)
    heap = load(app)
    found = class_row(heap, "app.Failed[]")
    assert (found.kind, found["flags"], found.shallow_bytes) == ("object_array", array.cls.flags, 16)
    assert heap.mismatches().empty
    assert heap.show(element.id).object.dominator[0] == hex(array.id)
    assert (heap.complete, heap.analyze().input.dangling_references[0]) == (True, 1)


def test_b17_a_root_on_an_unknown_thread(load):
    app = OddApp()
    target = oddities.root_on_an_unknown_thread(app)
    heap = load(app)
    found = heap.path(target.id).paths.iloc[0]
    assert (found.reachability, found.root, found.thread) == ("strong", "native_stack", "#2")
    assert heap.roots().set_index("id").thread_serial[hex(target.id)] == 2
    assert (heap.complete, heap.summary().classes[0]) == (True, len(app.dump.classes))


def test_b18_a_root_after_a_heap_switch(load):
    app = OddApp("8.0")
    activity = oddities.class_rooted_in_another_heap(app)
    assert load(app).leaks().causes[["id", "suspect", "root"]].to_numpy().tolist() == [
        [hex(activity.id), "Sticky.sActivity", "sticky_class"]
    ]


def test_b19_repeated_roots_change_nothing(load):
    once, often = OddApp("6"), OddApp("6")
    holder = oddities.repeated_roots(once, 0)
    oddities.repeated_roots(often, 197_490)
    plain, heap = load(once), load(often)
    assert heap.show(holder.id).object.roots[0] == "sticky_class, vm_internal"
    assert heap.roots().equals(plain.roots())
    assert len(heap.path(holder.id, all=True).cuts) == 2
    replays = [each.replay(caches="small") for each in (plain, heap)]
    assert [name for name in replays[0] if not replays[0][name].equals(replays[1][name])] == ["summary"]


def test_b20_two_classes_of_one_name(load):
    app = OddApp()
    held = app.node()
    dead, live = oddities.two_classes_of_one_name(app, "app.Twin", "sHeld", NOWHERE, held)
    instances = [app.dump.new(each) for each in (dead, live, live)]
    heap = load(app)
    twins = heap.classes().query("name == 'app.Twin'")
    assert dict(zip(twins.id, twins.instances, strict=True)) == {hex(dead.id): 1, hex(live.id): 2}
    assert heap.instances("Twin").id.tolist() == [hex(each.id) for each in instances]
    assert heap.path(held.id).steps.id[0] == hex(live.id)
    assert heap.show(dead.id).fields.set_index("name").value["sHeld"] == "(not in the input)"


@pytest.mark.parametrize("stale", [NOWHERE, "com.stale"])
def test_b20_the_live_class_names_the_process(run, stale):
    app = OddApp()
    oddities.two_classes_of_one_name(app, "android.os.Process", "sArgV0", stale, "com.live")
    tables = run("device", saved(app), "--workers", 1, "--format", "json").json["tables"]
    assert tables["processes"][0]["name"] == "com.live"


def test_b21_only_dumped_classes_count(load):
    raw = RawDump(8, "1.0.2")
    for id in (1, 2, 3):
        raw.load_class(id, "java/lang/Object")
    raw.heap_dump(
        raw.sub(SubTag.CLASS_DUMP, id=2), *(raw.sub(SubTag.ROOT_STICKY_CLASS, id=id) for id in (1, 2, 3))
    )
    heap = load(raw)
    assert heap.classes().query(f"name == '{OBJECT}'").id.tolist() == ["0x2"]
    result = heap.analyze()
    assert (result.complete, result.summary.classes[0], result.input.dangling_roots[0]) == (True, 1, 2)


def test_b22_an_instance_without_a_class_record(load):
    app = OddApp()
    id = oddities.instance_without_a_class(app)
    heap = load(app)
    result = heap.analyze()
    assert (result.complete, "1 object, whose references are lost" in result.warnings[0]) == (False, True)
    assert result.summary.classes[0] == result.flags.classes.sum() == len(app.dump.classes)
    assert result.flags.objects[result.flags.kind.isna()].tolist() == [1]
    assert heap.show(id).object.loc[0, ["class", "reachability"]].tolist() == ["class@0x999", "strong"]


def test_b22_classes_after_their_instances(load):
    app = OddApp()
    app.hold(app.node(app.dump.new("java.lang.Integer", value=7)))
    late, early = load(app.to_bytes(order="instances_first")), load(app)
    assert (late.complete, late.instances("Integer").value.tolist()) == (True, [7])
    assert late.objects().equals(early.objects())


@pytest.mark.parametrize("has_load_record", [False, True])
def test_b23_a_class_without_a_name(load, has_load_record):
    app = OddApp()
    activity = app.hold(app.activity(True))
    base = activity.cls.superclass
    oddities.without_a_name(app, base, has_load_record)
    heap = load(app)
    assert (heap.complete, heap.warnings) == (True, ["the dump has no name for 1 class"])
    assert heap.instances(f"class@{base.id:#x}").mDestroyed.tolist() == [True]
    # That class was Activity, so no rule sees the leak.
    assert (len(heap.leaks().leaks), heap.leaks().complete, heap.check().complete) == (0, False, False)


@pytest.mark.parametrize("android", ["14", "jvm"])
def test_b24_names_are_opaque(load, android):
    app = OddApp(android)
    holders = oddities.awkward_names(app)
    heap = load(app)
    for name, holder in zip(AWKWARD_NAMES, holders, strict=True):
        assert heap.instances(name)[["class", "target"]].to_numpy().tolist() == [
            [name, hex(holder["target"].id)]
        ]
    packages = heap.classes(by="package").set_index("package").instances
    assert (packages["(no package)"], packages["app"]) == (1, 2 + 3)


def test_b24_fields_of_one_name_are_all_kept(load):
    app = OddApp()
    class_id, held = oddities.two_statics_of_one_name(app)
    child = app.dump.new(app.cls("app.Child", app.cls("app.Parent", size="int"), size="int"), size=2)
    child["app.Parent", "size"] = 1
    heap = load(app)
    assert heap.show(class_id).fields.query("name == 'sSame'").value.tolist() == [
        hex(each.id) for each in held
    ]
    assert heap.objects(class_name="Node").dominator.tolist() == [hex(class_id)] * 2
    assert heap.show(child.id).fields[["declared_in", "name", "value"]].to_numpy().tolist() == [
        ["app.Child", "size", "2"],
        ["app.Parent", "size", "1"],
    ]
