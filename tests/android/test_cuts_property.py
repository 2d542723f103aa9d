"""On random apps, the reported cuts free what leaked and nothing that should live."""

import random

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.framework import App

CAPTURES = ["this$0", "val$x", "$x", "L$0", "f$0"]


def random_app(seed):
    """Live and dead screens are registered side by side. Returns what should live, and what should go."""
    app, chance = App(), random.Random(seed)
    living, dead = [], []

    def callback():
        is_dead = chance.random() < 0.4
        held = chance.choice(dead) if is_dead and dead and chance.random() < 0.3 else app.activity(is_dead)
        (dead if is_dead else living).append(held)
        for _ in range(chance.randrange(3)):
            place = chance.randrange(len(CAPTURES))
            held = app.new(f"app.Main${place}", **{CAPTURES[place]: held})
            living.extend([held] * (not is_dead))
        return held

    def chain(name, payload, items):
        head = None
        for item in items:
            living.append(head := app.new(name, next=head, **{payload: item}))
        return head

    def structure(depth):
        items = [
            structure(depth - 1) if depth and chance.random() < 0.3 else callback()
            for _ in range(chance.randint(1, 4))
        ]
        made = chance.choice(
            [
                lambda: app.library.array_list(items),
                lambda: app.library.hash_map([(str(place), each) for place, each in enumerate(items)]),
                lambda: chain("app.Node", "item", items),
                lambda: app.new(
                    "android.os.MessageQueue",
                    mMessages=chain("android.os.Message", "obj", items),
                    mQuitting=False,
                ),
                lambda: app.new("app.Repo", listener=items[0], others=app.library.array_list(items[1:])),
            ]
        )()
        living.append(made)
        return made

    for _ in range(chance.randint(1, 4)):
        app.hold(structure(2))
    return app, living, dead


@settings(max_examples=40)
@given(seed=st.integers(0, 10**6))
def test_the_cuts_free_the_leaks_and_nothing_else(load, seed):
    app, living, dead = random_app(seed)
    heap = load(app.dump)
    result = heap.leaks()
    assert set(result.leaks.id) == {hex(each.id) for each in dead}
    assert not set(result.cuts.reference) & set(CAPTURES)

    cuts, held = set(zip(result.cuts.id, result.cuts.target, strict=True)), {}
    for holder, target in heap.references()[["holder", "target"]].to_numpy().tolist():
        held.setdefault(holder, []).extend([target] * ((holder, target) not in cuts))
    reached, queue = set(), heap.roots().id.tolist()
    while queue:
        if (each := queue.pop()) not in reached:
            reached.add(each)
            queue += held.get(each, ())
    assert not reached & {hex(each.id) for each in dead}
    assert reached >= {hex(each.id) for each in living}
