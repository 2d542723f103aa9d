"""What makes one leak, what keeps its fingerprint steady, and where it is cut."""

import pytest

from tests.support.framework import App

DECOR = "com.android.internal.policy.DecorView"
MESSAGE = "android.os.Message"


def inner(app, outer, name="app.Main$1"):
    return app.new(name, **{"this$0": outer})


def fragment(app):
    return app.new("android.app.Fragment", mFragmentManager=None)


def fingerprint(load, app):
    return set(load(app.dump).leaks().causes.fingerprint)


def queue(app, targets):
    head = last = None
    for target in reversed(targets):
        head = app.new(MESSAGE, next=head, target=target)
        last = last or head
    app.hold(app.new("android.os.MessageQueue", mMessages=head, mLast=last, mQuitting=False), "app.Loop")


def running(name):
    app = App()
    app.cls("java.lang.Thread", name="object")
    worker = app.cls("app.Main$1", "java.lang.Thread", **{"this$0": "object"})
    thread = app.dump.new(worker, name=name, **{"this$0": app.activity(True)})
    app.dump.root(thread, "thread_object")
    app.hold(app.new("java.lang.ThreadGroup", threads=app.dump.array("java.lang.Thread", [thread])))
    return app


@pytest.mark.parametrize("format_name", ["text", "json", "markdown"])
def test_a_threads_name_is_private(run, tmp_path, format_name):
    path = running("OkHttp https://x.example/?token=hunter2").dump.write(tmp_path / "app")
    for command in ("leaks", "check", "analyze"):
        done = run(command, path, "--format", format_name)
        assert done.status == (command == "check")
        assert "hunter2" not in done.out + done.err


@pytest.mark.parametrize(
    ("name", "shown"), [("main", "main"), ("binder:512_3", "binder:512_3"), ("main hunter2", "app.Main$1")]
)
def test_a_thread_goes_by_a_fixed_name_or_its_class(load, name, shown):
    causes = load(running(name).dump).leaks().causes
    assert causes.thread.tolist() == [shown]
    assert ("stop the thread" in str(causes.note[0])) == (name != "main")


def test_a_running_thread_is_not_cut_from_its_group(load):
    (cut,) = load(running("worker").dump).leaks().cuts.itertuples()
    assert (cut.root, cut.fix) == ("thread_object", "stop the thread, or have it let go")


def test_a_screen_that_one_object_holds_by_three_fields_is_one_leak(load):
    app = App()
    activity, part = app.activity(True), fragment(app)
    activity["mDecor"] = decor = app.view(DECOR, mContext=activity, mTag=part)
    app.hold(app.new("app.Binding", root=decor, part=part, activity=activity), field="sBinding")
    result = load(app.dump).leaks()
    assert result.causes[["id", "objects"]].to_numpy().tolist() == [[hex(activity.id), 3]]
    assert result.cuts.reference.tolist() == ["sBinding"]


def test_a_screen_that_two_statics_hold_is_two_leaks_whose_bytes_count_once(load):
    app = App()
    activity, pixels = app.activity(True), app.dump.array("byte", 10_000)
    activity["mDecor"] = decor = app.view(DECOR, mContext=activity, mTag=pixels)
    app.hold(decor, field="sView")
    app.hold(activity, field="sActivity")
    result = load(app.dump).leaks()
    assert result.causes.retained_bytes.tolist() == [decor.size + pixels.size, activity.size]
    assert sorted(result.cuts.reference) == ["sActivity", "sView"]


def test_what_one_inner_class_captured_is_one_leak(load):
    app = App()
    app.hold(app.new("app.Main$1", **{"this$0": app.activity(True), "val$part": fragment(app)}))
    assert load(app.dump).leaks().causes.objects.tolist() == [2]


def test_leaks_are_not_joined_by_what_they_share_or_by_what_lives_on(load):
    app = App()
    first, second, third = (app.activity(True) for _ in range(3))
    app.hold(first)["mDecor"] = app.hold(second)["mDecor"] = app.dump.array("byte", 8)
    first["mBase"] = app.hold(app.new("app.Registry", screen=third))
    assert load(app.dump).leaks().causes.objects.tolist() == [1, 1, 1]


def two_statics(app, direction):
    activity = app.activity(True)
    for holder in ("app.First", "app.Second")[::direction]:
        app.hold(activity, holder)


def two_listeners(app, direction):
    activity = app.activity(True)
    listeners = [inner(app, activity, name) for name in ("app.Main$Network", "app.Main$Location")]
    app.hold(app.library.array_list(listeners[::direction]))


def first_or_last_message(app, direction):
    queue(app, [inner(app, app.activity(True)), None, None][::direction])


def head_or_tail(app, direction):
    front, back = (app.activity(True), None)[::direction]
    tail = app.new("app.Node", next=None, item=back)
    app.hold(app.new("app.Queue", head=app.new("app.Node", next=tail, item=front), tail=tail))


def tree_depth(app, direction):
    node = app.new("app.Branch", twigs=None, fruit=app.activity(True))
    for _ in range(1 + direction):
        node = app.new("app.Branch", twigs=app.library.array_list([app.new("app.Twig", on=node)]), fruit=None)
    app.hold(node)


def three_letter_class(app, direction):
    app.hold(app.activity(True), *(("abc", "a"), ("xqz", "b"))[::direction][0])


@pytest.mark.parametrize(
    "build", [two_statics, two_listeners, tree_depth, first_or_last_message, head_or_tail, three_letter_class]
)
def test_a_fingerprint_does_not_depend_on_chance(load, build):
    one, other = App(), App()
    build(one, 1)
    build(other, -1)
    assert fingerprint(load, one) == fingerprint(load, other)
    assert len(fingerprint(load, one)) == 1 + (build is two_statics)


@pytest.mark.parametrize(("made_up_classes", "leaks"), [("", 2), ("abcde", 1)])
def test_short_fields_tell_leaks_apart_unless_the_app_is_obfuscated(load, made_up_classes, leaks):
    app = App()
    loader = app.dump.loader()
    app.dump.root(loader)
    for name in made_up_classes:
        app.dump.define(f"app.{name}", loader=loader)
    app.hold(app.new("app.Pair", cb=app.activity(True), vm=app.activity(True, "app.Other")))
    assert len(load(app.dump).leaks().causes) == leaks


def test_each_message_is_cut_and_not_the_queue(load):
    app = App()
    handler = inner(app, app.activity(True))
    queue(app, [None, handler, handler, handler])
    assert load(app.dump).leaks().cuts.reference.tolist() == ["target"] * 3


def test_the_cut_is_below_what_is_meant_to_be_alive(load):
    app = App()
    activity = app.activity(True)
    root = app.view("android.view.ViewGroup", mContext=activity)
    served = app.view(mContext=activity, mParent=root)
    app.hold(app.new("android.view.inputmethod.InputMethodManager", mCurRootView=root, mServedView=served))
    assert sorted(load(app.dump).leaks().cuts.reference) == ["mCurRootView", "mServedView"]


def test_a_users_library_and_known_leak(load, tmp_path):
    app = App()
    slot = app.new("acme.bus.Slot", subscriber=inner(app, app.activity(True)))
    app.hold(app.new("acme.bus.Bus", first=slot), "app.Events")
    app.hold(app.activity(True), "android.vendor.Tracker", "sLast")
    (tmp_path / "rules.toml").write_text(
        """version = 1
        library = [{ name = "Acme", class = "acme.bus.*", fix = "call Bus.leave()" }]
        known = [{ name = "tracker", through = "android.vendor.Tracker.sLast", why = "see ticket 7" }]"""
    )
    result = load(app.dump).leaks(rules=tmp_path / "rules.toml")
    assert result.cuts.loc[0, ["via", "fix"]].tolist() == ["Events.sHeld → []", "call Bus.leave()"]
    assert (result.causes.origin.tolist(), result.causes.note[1]) == (
        ["app", "platform"],
        "a known leak: see ticket 7",
    )


@pytest.mark.parametrize(("level", "is_known"), [(25, True), (26, False)])
def test_a_known_leak_is_known_only_on_its_releases(load, level, is_known):
    app = App()
    app.dump.define("android.os.Build$VERSION", statics={"SDK_INT": ("int", level)})
    app.hold(app.new("android.os.UserManager", mContext=app.activity(True)), "android.app.Registry")
    (cause,) = load(app.dump).leaks().causes.fillna("").itertuples()
    assert (cause.origin, "known leak" in cause.note) == ("platform", is_known)


def test_a_leaked_loader_is_cut_where_an_instance_of_its_class_is_held(load):
    app = App()
    loader = app.dump.new(app.cls("app.PluginLoader", "java.lang.ClassLoader"))
    app.hold(app.dump.new(app.dump.define("plugin.Thing", loader=loader, rooted=False)), field="sThing")
    assert load(app.dump).leaks(expect_gone="PluginLoader").cuts.reference.tolist() == ["sThing"]


def wrapped_listeners(app, names):
    listeners = [inner(app, app.activity(True), f"app.{name}$1") for name in names]
    app.hold(app.library.array_list([app.new("app.Subscription", listener=each) for each in listeners]))


def listeners_of_one_screen(app, names):
    activity = app.activity(True)
    app.hold(app.library.array_list([inner(app, activity, f"app.{name}$1") for name in names]))


def suspended(app, name, caller=None):
    base = app.cls("kotlin.coroutines.jvm.internal.BaseContinuationImpl", completion="object")
    captures = {"this$0": app.activity(True)}
    return app.dump.new(
        app.cls(name, base, **dict.fromkeys(captures, "object")), completion=caller, **captures
    )


def coroutines(app, names):
    for name in names:
        waiting = suspended(app, f"app.Main$on{name}$1")
        app.hold(app.new("kotlinx.coroutines.CancellableContinuationImpl", delegate=waiting))


def thread_locals(app, names):
    entry = app.cls(
        "java.lang.ThreadLocal$ThreadLocalMap$Entry", "java.lang.ref.WeakReference", value="object"
    )
    keys = [app.hold(app.new("java.lang.ThreadLocal"), f"app.{name}") for name in names]
    entries = [app.dump.new(entry, referent=key, value=app.activity(True)) for key in keys]
    values = app.new(
        "java.lang.ThreadLocal$ThreadLocalMap", table=app.dump.array("java.lang.Object", entries)
    )
    app.dump.root(app.new("java.lang.Thread", name="worker", threadLocals=values), "thread_object")


def executors(app, names):
    for name in names:
        tasks = app.library.array_list([inner(app, app.activity(True))])
        pool = app.hold(app.new("java.util.concurrent.ThreadPoolExecutor", workQueue=tasks), f"app.{name}")
        worker = inner(app, pool, "java.util.concurrent.ThreadPoolExecutor$Worker")
        app.dump.root(app.new("java.lang.Thread", name=name, target=worker), "thread_object")


def short_classes(app, names):
    for name in names:
        app.hold(app.activity(True), f"app.{name[0]}I", "activity")


def first_and_last(app, names):
    app.dump.define(
        "app.Screens", statics={each: app.activity(True) for each in ["first", "last"][: len(names)]}
    )


@pytest.mark.parametrize(
    "build",
    [
        wrapped_listeners,
        listeners_of_one_screen,
        coroutines,
        thread_locals,
        executors,
        short_classes,
        first_and_last,
    ],
)
def test_a_second_bug_is_a_new_leak_beside_the_first(load, build):
    one, both = App(), App()
    build(one, ["Cart"])
    build(both, ["Cart", "Player"])
    first, second = fingerprint(load, one), fingerprint(load, both)
    assert (len(first), len(second), first < second) == (1, 2, True)


def test_a_coroutine_is_one_leak_wherever_it_waits(load):
    app = App()
    shallow, caller = (suspended(app, "app.Main$onCreate$1") for _ in range(2))
    for each in (shallow, suspended(app, "app.Repo$load$1", caller)):
        app.hold(app.new("kotlinx.coroutines.CancellableContinuationImpl", delegate=each))
    assert len(fingerprint(load, app)) == 1


def test_a_leak_is_the_same_whichever_live_screen_leads_to_it(load):
    found = []
    for name in ("app.Home", "app.Cart"):
        app = App()
        repo = app.new("app.Repo", listeners=app.library.array_list([inner(app, app.activity(True))]))
        app.hold(app.new(name, "android.app.Activity", repo=repo), "android.app.ActivityThread")
        found.append(fingerprint(load, app))
    assert found[0] == found[1] != set()


def test_only_a_view_binding_goes_whole(load):
    app = App()
    app.hold(app.new("app.KeyBinding", owner=app.activity(True)))
    assert load(app.dump).leaks().cuts.reference.tolist() == ["owner"]


def test_an_sdk_with_an_activity_of_its_own_is_still_a_library(load):
    app = App()
    app.activity(False, "com.github.sdk.Login")
    app.activity(False, "com.github.me.Cart")
    app.hold(app.activity(True, "com.github.me.Main"), "com.github.sdk.Tracker")
    assert load(app.dump).leaks().causes.origin.tolist() == ["library"]
