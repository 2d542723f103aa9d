"""Each rule, with a leaking and a healthy case in each field layout."""

from functools import partial

import pytest

import artdump
from artdump.android.leaks.inquiry import find_leaks
from artdump.android.leaks.rules import Verdict, read_rules
from dumpbuilder.perfetto import to_trace
from tests.support.framework import VIEW, WRAPPER, App

DECOR = "com.android.internal.policy.DecorView"
ANDROIDX_FRAGMENT = "androidx.fragment.app.Fragment"


def something(app):
    return app.dump.new("java.lang.Object")


def service(collection):
    def make(app, is_bad):
        made = app.dump.new(app.cls("app.Sync", "android.app.Service"))
        running = [] if is_bad else [(something(app), made)]
        if collection == "HashMap":
            services = app.library.hash_map(running)
        else:
            flat = [each for pair in running for each in pair]
            services = app.new("android.util.ArrayMap", mArray=app.dump.array("java.lang.Object", flat))
        app.hold(app.new("android.app.ActivityThread", mServices=services))
        return made

    return make


def androidx_fragment(field, bad, good):
    def make(app, is_bad):
        state, has_manager, called = bad if is_bad else good
        registry = app.new("androidx.lifecycle.LifecycleRegistry", **{field: app.constant(state)})
        manager = something(app) if has_manager else None
        return app.new(
            ANDROIDX_FRAGMENT, mLifecycleRegistry=registry, mFragmentManager=manager, mCalled=called
        )

    return make


def watched(name, **healthy):
    def make(app, is_bad):
        target = something(app)
        times = {"retainedUptimeMillis": 5 if is_bad else -1} if healthy else {}
        weak = app.dump.new(
            app.cls(name, "java.lang.ref.WeakReference", **dict.fromkeys(times, "long")), **times
        )
        weak["referent"] = target if is_bad or healthy else None
        app.hold(weak)
        return target

    return make


def wrapped(app, context):
    return app.dump.new(WRAPPER, mBase=app.dump.new(WRAPPER, mBase=context))


def decor_context(app, bad):
    window = app.new("com.android.internal.policy.PhoneWindow", mContext=app.activity(bad))
    return app.new("com.android.internal.policy.DecorContext", WRAPPER, mPhoneWindow=window)


def detached(app, bad, name=VIEW, **values):
    return app.view(name, mAttachInfo=None if bad else something(app), mWindowAttachCount=1, **values)


def recomposer(app, bad):
    flow = app.new(
        "kotlinx.coroutines.flow.StateFlowImpl", _state=app.constant("ShutDown" if bad else "Idle")
    )
    return app.new("androidx.compose.runtime.Recomposer", _state=flow)


def fragment(name):
    return lambda app, bad: app.new(name, mFragmentManager=None if bad else something(app))


def fragment_view(app, bad, wrappers=()):
    """The root of some views, of which a fragment keeps a child."""
    root = detached(app, bad)
    held = detached(app, bad, mParent=root)
    for name in wrappers:
        held = app.new(name, value=held)
    base = app.cls("android.app.Fragment", mView="object", mFragmentManager="object")
    feed = app.cls("app.Feed", base, kept="object")
    app.dump.new(feed, kept=held, mView=None if bad else root, mFragmentManager=something(app))
    return root


LEAKING = {
    "activity": lambda app, bad: app.activity(bad),
    "service in an ArrayMap": service("ArrayMap"),
    "service in a HashMap": service("HashMap"),
    "fragment of the platform": fragment("android.app.Fragment"),
    "fragment of the support library": fragment("android.support.v4.app.Fragment"),
    **{
        f"androidx-fragment {case} by {field}": androidx_fragment(field, bad, good)
        for field in ("internalState", "state", "mState")
        for case, bad, good in (
            ("destroyed", ("DESTROYED", False, True), ("RESUMED", True, True)),
            ("removed, or never added", ("INITIALIZED", False, True), ("INITIALIZED", False, False)),
            ("removed, or being added", ("INITIALIZED", False, True), ("INITIALIZED", True, True)),
        )
    },
    "view-model up to 2.7": lambda app, bad: app.new("androidx.lifecycle.ViewModel", mCleared=bad),
    "view-model from 2.8": lambda app, bad: app.new(
        "androidx.lifecycle.ViewModel", impl=app.new("androidx.lifecycle.Impl", isCleared=bad)
    ),
    "root-view of an activity": lambda app, bad: app.view(mContext=wrapped(app, app.activity(bad))),
    "root-view with a DecorContext": lambda app, bad: app.view(mContext=decor_context(app, bad)),
    "root-view under a ViewRootImpl": lambda app, bad: detached(app, bad, mParent=something(app)),
    "root-view that is a DecorView": lambda app, bad: detached(app, bad, DECOR),
    "toast": lambda app, bad: app.new(
        "android.widget.Toast",
        mTN=app.new("android.widget.Toast$TN", mWM=something(app), mView=None if bad else app.view()),
    ),
    "fragment-view in a field": fragment_view,
    "fragment-view in a lazy binding": partial(
        fragment_view, wrappers=["app.FeedBinding", "kotlin.SynchronizedLazyImpl"]
    ),
    "watched by LeakCanary 1": watched("com.squareup.leakcanary.KeyedWeakReference"),
    "watched by LeakCanary 2": watched("leakcanary.KeyedWeakReference", has_time=True),
}

LABELLING = {
    "dead-context wrapper": lambda app, bad: wrapped(app, app.activity(bad)),
    "dead-context of a decor": decor_context,
    "context-impl": lambda app, bad: app.new("android.app.ContextImpl", mOuterContext=app.activity(bad)),
    "dead-view by its context": lambda app, bad: app.view(mParent=app.view(), mContext=app.activity(bad)),
    "dead-view by its window": lambda app, bad: detached(app, bad, mParent=app.view(mParent=app.view(DECOR))),
    "window": lambda app, bad: app.new("android.view.Window", mDestroyed=bad),
    "view-root without a view": lambda app, bad: app.new(
        "android.view.ViewRootImpl", mView=None if bad else app.view(), mContext=None
    ),
    "view-root of an activity": lambda app, bad: app.new(
        "android.view.ViewRootImpl", mView=app.view(), mContext=app.activity(bad)
    ),
    "message-queue": lambda app, bad: app.new("android.os.MessageQueue", mQuitting=bad),
    "message-queue with the old spelling": lambda app, bad: app.new("android.os.MessageQueue", mQuiting=bad),
    "fragment-child": lambda app, bad: detached(app, bad, mParent=fragment_view(app, bad)),
    "editor": lambda app, bad: app.new(
        "android.widget.Editor", mTextView=app.view(mParent=app.view(), mContext=app.activity(bad))
    ),
    "composition by a flag": lambda app, bad: app.new(
        "androidx.compose.runtime.CompositionImpl", disposed=bad
    ),
    "composition by a state": lambda app, bad: app.new(
        "androidx.compose.runtime.CompositionImpl", state=3 * bad
    ),
    "recomposer": recomposer,
}


def test_every_rule_has_cases():
    for verdict, cases in ((Verdict.LEAK, LEAKING), (Verdict.GONE, LABELLING)):
        assert {rule.name for rule in read_rules().rules if rule.verdict is verdict} == {
            case.split()[0] for case in cases
        }


@pytest.mark.parametrize("is_bad", [True, False], ids=["leaking", "healthy"])
@pytest.mark.parametrize("case", LEAKING)
def test_leak_rules(load, case, is_bad):
    app = App()
    made = app.hold(LEAKING[case](app, is_bad))
    result = load(app.dump).leaks()
    assert result.complete
    found = result.leaks.set_index("id").rule.to_dict()
    assert found.get(hex(made.id)) == case.split()[0] if is_bad else found == {}


@pytest.mark.parametrize("is_bad", [True, False], ids=["gone", "healthy"])
@pytest.mark.parametrize("case", LABELLING)
def test_rules_that_only_label(load, case, is_bad):
    app = App()
    made = app.hold(LABELLING[case](app, is_bad))
    heap = load(app.dump)
    assert hex(made.id) not in heap.leaks().leaks.id.tolist()
    leaks = find_leaks(heap._session.android, (), ())
    place = leaks.verdicts.places[heap._session.heap.objects.ids.tolist().index(made.id)]
    is_labelled = place >= 0 and leaks.book.rules[place].verdict is Verdict.GONE
    assert (is_labelled and leaks.book.rules[place].name) == (is_bad and case.split()[0])


def test_garbage_and_weakly_held_objects_are_no_leaks(load):
    app = App()
    app.activity(True)
    for strength in ("Soft", "Weak"):
        app.hold(app.dump.new(f"java.lang.ref.{strength}Reference", referent=app.activity(True)))
    result = load(app.dump).leaks()
    assert (result.complete, len(result.leaks), result.rules.examined.sum()) == (True, 0, 3)


@pytest.mark.parametrize(
    ("keeper", "field"), [("android.app.Dialog", "mDecor"), ("android.widget.PopupWindow", "mDecorView")]
)
def test_a_window_that_is_kept_for_reuse_is_no_leak(load, keeper, field):
    app = App()
    app.hold(app.new(keeper, **{field: detached(app, True, DECOR)}))
    assert load(app.dump).leaks().leaks.empty
    assert len(load(app.dump).leaks(expect_gone=keeper).causes) == 1


def test_a_cycle_of_wrappers_ends(load):
    app = App()
    context = app.dump.new(WRAPPER)
    context["mBase"] = wrapped(app, context)
    app.hold(app.view(mContext=context))
    assert load(app.dump).leaks().leaks.empty


def lacking_a_field():
    app = App()
    # An app's field of the same name is not the framework's.
    app.hold(app.new("app.Old", app.cls("android.app.Activity", WRAPPER), mDestroyed=True))
    return app.dump.to_bytes()


def without_an_activity_thread():
    app = App()
    app.hold(app.dump.new("android.app.Service"))
    return app.dump.to_bytes()


def as_a_trace():
    app = App("16-qpr2")
    app.hold(app.activity(False))
    return to_trace(app.dump)


def obfuscated():
    app = App()
    app.activity(False)
    loader = app.hold(app.dump.loader())
    for name in "abcdef":
        app.dump.define(f"a.{name}", loader=loader)
    return app.dump.to_bytes()


@pytest.mark.parametrize("make", [lacking_a_field, without_an_activity_thread, as_a_trace, obfuscated])
def test_what_cannot_be_told_is_never_called_clean(run, tmp_path, make):
    path = tmp_path / "app"
    path.write_bytes(make())
    done = run("leaks", path)
    assert (done.status, "Cannot tell" in done.out, "No leaks" in done.out) == (4, True, False)
    assert run("check", path).status == 4
    assert "Leaks: cannot tell" in run("analyze", path).out


def test_an_image_cannot_tell(corpus):
    assert not artdump.load(corpus / "art-images/a13-aurora-arm").leaks().complete


def test_a_users_rule(load, tmp_path):
    app = App()
    closed, _ = (app.hold(app.new("app.Session", state=app.constant(state))) for state in ("CLOSED", "OPEN"))
    rule = """version = 1
        [[rule]]
        name = "session"
        class = "app.Session"
        why = "it was closed"
        when = [{ field = "state.name", equals = "CLOSED" }]
    """
    path = tmp_path / "rules.toml"
    path.write_text(rule)
    heap = load(app.dump)
    assert heap.leaks(rules=path).leaks[["id", "why"]].to_numpy().tolist() == [
        [hex(closed.id), "it was closed"]
    ]
    for wrong, named in (("equal =", "`equal`"), ("matches =", "`CLOSED`"), ("above =", "`above`")):
        path.write_text(rule.replace("equals =", wrong))
        with pytest.raises(artdump.UsageError, match=named):
            heap.leaks(rules=path)
