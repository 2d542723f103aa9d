"""Leaks grouped by cause, their paths, cuts and fingerprints."""

import pytest

import artdump
from tests.parsers.hprof.test_real_dumps import find
from tests.support.framework import App


def test_the_leaked_services_of_a_real_dump(corpus):
    result = artdump.load(find(corpus, "leak_service_binder")).leaks()
    assert result.complete
    assert sorted(result.leaks.id) == ["0xb0f83300", "0xb0fa7cb0"]
    (cause,) = result.causes.itertuples()
    assert (cause.root, result.steps.reference[0]) == ("sticky_class", "leakAllTheBinders")
    cuts = result.cuts.fillna("")
    assert cuts[["via", "root"]].to_numpy().tolist() == [
        *[["LeakyService.leakAllTheBinders → []", ""]] * 2,
        ["", "jni_global"],
    ]


def test_a_service_that_only_its_binder_holds_says_so(corpus):
    causes = artdump.load(find(corpus, "leak_service_binder_ignored")).leaks().causes
    assert causes[["id", "root"]].to_numpy().tolist() == [["0xb0f84720", "jni_global"]]
    assert "Binder" in causes.note[0]


def test_the_dialers_leak(corpus, run):
    path = find(corpus, "dialer")
    result = artdump.load(path).leaks()
    assert (result.complete, result.leaks.id.tolist()) == (True, ["0xb100ca00"])
    assert result.steps.reference[result.steps.suspect].tolist() == ["sInstance", "mContext"]
    assert "Leaks: 1." in run("analyze", path).out


def screen(app):
    """A destroyed activity with a root view and a child. Returns the activity and the child."""
    activity = app.activity(True)
    child = app.view(mContext=activity, mTag=app.dump.array("byte", 1000))
    children = app.dump.array("android.view.View", [child])
    activity["mDecor"] = child["mParent"] = app.view(
        "android.view.ViewGroup", mContext=activity, mChildren=children
    )
    return activity, child


@pytest.mark.parametrize("held", [0, 1], ids=["by the activity", "by a child view"])
def test_an_activity_with_its_views_is_one_leak(load, held):
    app = App()
    activity, child = parts = screen(app)
    app.library.register_native(child, 4096)
    app.hold(parts[held], "app.Tracker", "sLast")
    result = load(app.dump).leaks()
    decor = activity["mDecor"]
    size = sum(each.size for each in (activity, child, child["mTag"], decor, decor["mChildren"]))
    columns = ["id", "objects", "suspect", "retained_bytes", "retained_native_bytes"]
    assert result.causes[columns].to_numpy().tolist() == [[hex(activity.id), 2, "Tracker.sLast", size, 4096]]
    assert (
        result.steps.reference[result.steps.suspect].tolist() == result.cuts.reference.tolist() == ["sLast"]
    )
    assert result.leaks.fingerprint.nunique() == 1


def test_suspects_begin_at_the_last_live_object_and_every_holder_is_cut(load):
    app = App()
    activity = app.activity(True)
    application = app.new(
        "app.App", "android.app.Application", mListener=app.new("app.Main$1", **{"this$0": activity})
    )
    app.hold(application)
    app.hold(app.new("app.Far", a=app.new("app.Farther", b=app.new("app.Farthest", context=activity))))
    result = load(app.dump).leaks()
    suspects = result.steps[result.steps.suspect].groupby("leak").reference.agg(list)
    assert sorted(suspects) == [["mListener", "this$0"], ["sHeld", "a", "b", "context"]]
    assert sorted(result.cuts.reference) == ["context", "mListener"]


def fingerprints(
    load, position=0, inner="app.Main$1", bus="app.Bus", field="sListeners", queued=0, **options
):
    app = App()
    app.dump.array("byte", 64 * position)
    head = app.new("android.os.Message", next=None, obj=app.new(inner, **{"this$0": app.activity(True)}))
    for _ in range(queued):
        head = app.new("android.os.Message", next=head, obj=None)
    app.hold(app.library.array_list([None] * position + [head]), bus, field)
    return load(app.dump, **options).leaks().causes.fingerprint.tolist()


def test_a_fingerprint_survives_addresses_indexes_and_obfuscation(load, tmp_path):
    clear = fingerprints(load)
    assert fingerprints(load, position=7, inner="app.Main$4", queued=3) == clear
    assert fingerprints(load, field="sOthers") != clear
    (tmp_path / "map").write_text("app.Bus -> a.b:\n    java.util.List sListeners -> c\n")
    assert fingerprints(load, bus="a.b", field="c", mapping=tmp_path / "map") == clear
    assert fingerprints(load, bus="a.b", field="c") == fingerprints(load, bus="x.Y", field="z")


def test_one_cause_with_many_objects_and_another_beside_it(load):
    app = App()
    app.hold(app.library.array_list([app.activity(True) for _ in range(5)]))
    app.hold(app.activity(True, "app.Other"))
    result = load(app.dump).leaks()
    assert result.causes.objects.tolist() == [5, 1]
    assert result.leaks.leak.tolist() == [1] * 5 + [2]


def test_classes_that_the_user_expects_gone(run, tmp_path):
    app = App("jvm")
    kept = app.hold(app.new("app.Presenter", secret="hunter2"))
    app.new("app.Presenter", secret=None)
    path = app.dump.write(tmp_path / "app")
    assert "No leaks" in run("leaks", path).out
    done = run("leaks", path, "--expect-gone", "Presenter", "--format", "json")
    assert [row["id"] for row in done.json["tables"]["leaks"]] == [hex(kept.id)]
    assert run("leaks", path, "--expect-gone", "Presentor").status == 2


@pytest.mark.parametrize("format_name", ["text", "json", "csv", "markdown"])
def test_strings_appear_only_where_they_are_asked_for(run, tmp_path, format_name):
    app = App()
    app.hold(app.new("app.Login", one="hunter2", other="hunter2", screen=app.activity(True)))
    path = app.dump.write(tmp_path / "app")
    for command in ("analyze", "leaks", "duplicates", "bitmaps", "check", "owners", "objects"):
        done = run(command, path, "--format", format_name)
        assert done.status == (command == "check")
        assert "hunter2" not in done.out + done.err
    assert "hunter2" in run("duplicates", path, "--values", "--format", format_name).out
