"""The classifier and the four numberings. Expected words are those of ART's class_flags.h."""

import pandas as pd
import pytest

from dumpbuilder import Dump

REF = "java.lang.ref"

#                                    2015   A      B           C
WORDS = {
    "app.Node":                     (0x0,   0x0,   0x0,        0x4001),
    "app.InheritsReferences":       (0x0,   0x0,   0x0,        0x4001),
    "app.Abstract":                 (0x0,   0x0,   0x0,        0x0),
    "app.Point":                    (0x1,   0x1,   0x1,        0x4002),
    "app.Interface":                (0x1,   0x1,   0x1,        0x2002),
    "app.Pair":                     (0x0,   0x800, 0x800,      0x4800),
    "java.lang.Object":             (0x1,   0x1,   0x1,        0x4002),
    "java.lang.String":             (0x5,   0x5,   0x5,        0x4006),
    "java.lang.Class":              (0x10,  0x10,  0x10,       0x4010),
    "java.lang.DexCache":           (0x0,   0x40,  0x40,       0x4040),
    "app.Loader":                   (0x20,  0x20,  0x20,       0x4020),
    "app.Soft":                     (0x40,  0x80,  0x80,       0x4080),
    "app.Weak":                     (0x80,  0x100, 0x100,      0x4100),
    "app.Finalizer":                (0x100, 0x200, 0x200,      0x4200),
    "app.Phantom":                  (0x200, 0x400, 0x400,      0x4400),
    "int":                          (0x0,   0x0,   0x0,        0x0),
    "byte[]":                       (0x1,   0x1,   0x1001,     0x5002),
    "char[]":                       (0x1,   0x1,   0x40001001, 0x40005002),
    "long[]":                       (0x1,   0x1,   0xC0001001, 0xC0005002),
    "int[][]":                      (0x8,   0x8,   0x80000008, 0x80004008),
}  # fmt: skip


def zoo(android):
    dump = Dump(android=android)
    dump.define("app.InheritsReferences", extends=dump.define("app.Node", fields={"next": "object"}))
    dump.define("app.Abstract", fields={"next": "object"}, abstract=True)
    dump.define("app.Point", fields={"x": "int"})
    dump.define("app.Interface", statics={"DEFAULT": None}, interface=True)
    record = dump.classes.get("java.lang.Record") or dump.define("java.lang.Record", abstract=True)
    dump.define("app.Pair", fields={"left": "object"}, extends=record, final=True)
    dump.define("app.Loader", extends="java.lang.ClassLoader")
    for strength in ("Soft", "Weak", "Finalizer", "Phantom"):
        dump.define(f"app.{strength}", extends=f"{REF}.{strength}Reference")
    dump.class_named("int[][]")
    return dump


@pytest.mark.parametrize(
    ("column", "android", "scheme"),
    [(0, "2015", "2015"), (1, "14", "A"), (2, "16", "B"), (3, "16-qpr2", "C")],
)
def test_each_numbering(load, column, android, scheme):
    heap = load(zoo("15"), android=android)
    words = heap.classes().set_index("name")["flags"]
    # Whether these have static references is up to the builder's library, not to this table.
    words[["java.lang.String", "java.lang.Class", "java.lang.DexCache"]] &= ~0x2000
    assert words[list(WORDS)].to_dict() == {name: row[column] for name, row in WORDS.items()}
    summary = heap.summary().iloc[0]
    assert summary.scheme == scheme
    assert summary.flags_matched == summary.flags_checked == summary.classes


def test_a_stored_word_is_compared_but_never_copied(load, run, tmp_path):
    dump = Dump()
    liar = dump.define("app.Liar", fields={"next": "object"}, stored_flags=0x1)
    heap = load(dump)
    assert heap.mismatches().to_dict("records") == [
        {"id": hex(liar.id), "name": "app.Liar", "kind": "normal", "flags": 0x0, "stored_flags": 0x1}
    ]
    summary = heap.summary().iloc[0]
    assert summary.flags_matched == summary.flags_checked - 1
    assert "0x0     0x1  app.Liar" in run("analyze", dump.write(tmp_path / "liar.hprof")).out


def test_the_stored_numbering_outranks_the_releases_usual_one(load):
    dump = zoo("16-qpr2")
    for name, cls in zoo("16").classes.items():
        dump.classes[name].stored_flags = cls.flags
    summary = load(dump).summary().iloc[0]
    assert (summary.layout, summary.scheme) == ("Android 16 QPR2", "B")
    assert summary.flags_matched == summary.classes


def test_a_word_that_needs_hidden_access_flags_is_null(load):
    dump = zoo("dalvik")
    dump.new("app.Point")
    words = load(dump, android="16-qpr2").classes().set_index("name")["flags"]
    assert words["app.Point"] == 0x4002
    assert words["app.Abstract"] is pd.NA


def test_an_array_class_needs_no_component_class(load):
    dump = Dump()
    lost = dump.define("app.Lost")
    dump.array(lost, 2)
    heap = load(dump.to_bytes(omit=[lost]))
    assert heap.classes().set_index("name").kind["app.Lost[]"] == "object_array"
    assert heap.complete
    assert "app.Lost" not in heap.classes().name.tolist()
