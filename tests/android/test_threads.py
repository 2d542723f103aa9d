"""One heap, asked many things by many threads at once."""

import random
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

import artdump
from artdump.core.result import Result
from tests.support.framework import App

THREADS = 6

QUESTIONS = {
    "owners": lambda heap: heap.owners(),
    "weak owners": lambda heap: heap.owners(retain="weak"),
    "leaks": lambda heap: heap.leaks(),
    "other leaks": lambda heap: heap.leaks(expect_gone="app.Node1"),
    "path": lambda heap: heap.path("app.MainActivity", all=True),
    "objects": lambda heap: heap.objects(limit=50),
    "classes": lambda heap: heap.classes(retained=True),
    "reachability": lambda heap: heap.reachability(),
    "show": lambda heap: heap.show(heap.objects(limit=1).id[0]),
    "duplicates": lambda heap: heap.duplicates(),
    "bitmaps": lambda heap: heap.bitmaps(),
    "diff": lambda heap: artdump.diff([heap, heap]),
}


def tangled_app():
    """Its leaks have many equally short paths, and a stack holds some of it."""
    app, chance = App(), random.Random(0)
    dump = app.dump
    classes = [dump.define(f"app.Node{n}", dict.fromkeys("pqr", "object")) for n in range(5)]
    nodes = [dump.new(chance.choice(classes)) for _ in range(200)]
    bitmap = dump.define("android.graphics.Bitmap", {"mWidth": "int", "mHeight": "int", "mBuffer": "object"})
    leaves = [app.activity(True) for _ in range(6)]
    leaves += [dump.new(bitmap, mWidth=4, mHeight=4, mBuffer=dump.array("byte", 64)) for _ in range(20)]
    for node in nodes:
        for field in "pqr":
            node[field] = chance.choice(nodes + leaves)
    app.hold(dump.array("java.lang.Object", nodes[:20]))
    app.library.thread("worker", holding=nodes[-5:])
    return dump


def answer(heap, question):
    found = QUESTIONS[question](heap)
    return [table.to_csv() for table in (found.values() if isinstance(found, Result) else [found])]


@pytest.fixture
def hasty_threads():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.usefixtures("hasty_threads")
def test_answers_do_not_depend_on_what_else_was_asked(tmp_path):
    path = tangled_app().write(tmp_path / "app.hprof")
    alone = {question: answer(artdump.load(path), question) for question in QUESTIONS}
    heap, start = artdump.load(path), Barrier(THREADS)

    def ask_all(seed):
        start.wait()
        return {each: answer(heap, each) for each in random.Random(seed).sample(list(alone), len(alone))}

    with ThreadPoolExecutor(THREADS) as pool:
        assert list(pool.map(ask_all, range(THREADS))) == [alone] * THREADS
    assert len(heap.leaks().leaks) > 0
