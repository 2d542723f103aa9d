"""Leaks through real and rebuilt libraries, and healthy apps that look like them."""

import pytest

import artdump


@pytest.fixture(scope="module")
def leaks(cases):
    return lambda name: artdump.load(cases / f"leaks/{name}.hprof.xz").leaks()


@pytest.mark.parametrize(
    "name",
    [
        *("finalizer-zombie", "dialog-kept", "fragment-never-added-platform", "fragment-never-added-support"),
        *("webview-a", "webview-b", "lifecycle-healthy", "main-local"),
    ],
)
def test_a_healthy_app_is_clean(leaks, name):
    result = leaks(name)
    assert (len(result.causes), result.notices) == (0, ())


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("lifecycle-leaked", {"clear the field": 1}),
        ("toast", {"clear the field": 1}),
        ("animator", {"cancel the animator": 1}),
        ("mixed-list", {"clear the field": 6}),
        *((f"capture-{each}", {"remove the element": 1}) for each in ("java", "kotlin", "coroutine")),
        ("jvm-live-listener", {"remove the element": 3, "remove this observer": 1}),
        ("jvm-coroutines", {"cancel the job": 6}),
        ("jvm-rx", {"dispose of the subscription": 2}),
        ("messages-20000", {"remove the message, as with Handler.removeCallbacks()": 20_000}),
    ],
)
def test_the_fix_and_how_many_things_it_is_for(leaks, name, expected):
    result = leaks(name)
    assert result.cuts.groupby("fix").target.nunique().to_dict() == expected
    assert len(result.causes) == 1 + (name in ("jvm-live-listener", "jvm-coroutines"))


@pytest.mark.parametrize(
    "names", ["livedata-0 livedata-4", "queue17-0 queue17-3 queue17-6", "jvm-scope-1 jvm-scope-2"]
)
def test_one_bug_has_one_fingerprint(leaks, names):
    first, *others = (leaks(name).causes.fingerprint.tolist() for name in names.split())
    assert (len(first), others) == (1, [first] * len(others))


@pytest.mark.parametrize(("name", "mebibytes"), [("jvm-binding", 10), ("jvm-binding-watched", 2)])
def test_a_binding_retains_all_that_its_cut_frees(leaks, name, mebibytes):
    result = leaks(name)
    assert set(result.cuts.reference) == {"binding"}
    assert result.causes.retained_bytes.tolist() == [pytest.approx(mebibytes << 20, rel=0.01)]


def test_whose_bug_it_is(leaks):
    (known,) = leaks("new-activities").causes.itertuples()
    assert (known.origin, known.note.startswith("a known leak")) == ("platform", True)
    of_an_sdk = leaks("compose-static-node")
    assert (of_an_sdk.causes.origin.tolist(), of_an_sdk.cuts.reference.tolist()) == (
        ["library"],
        ["rootCoordinates"],
    )


def test_suspects_begin_at_a_live_composition(leaks):
    assert leaks("compose-live").steps.query("suspect").reference.tolist() == [
        "slotTable",
        "slots",
        "[1]",
        "$owner",
    ]


def test_no_leaks_path_runs_through_another(leaks):
    result = leaks("jvm-two-bugs")
    steps = result.steps[result.steps.leak == result.causes.set_index("class").leak["com.shop.CbActivity"]]
    assert "android.app.ActivityThread" in steps["class"].tolist()
    assert not steps["class"].str.contains("UploadActivity").any()
