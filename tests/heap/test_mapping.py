"""R8 and ProGuard mappings."""

import gzip

import pytest

import artdump
from artdump_parsers.mapping import read_mapping
from dumpbuilder import Dump

MAPPING = """\
# compiler: R8
com.example.Cache -> a.a:
# {"id":"sourceFile","fileName":"Cache.kt"}
    com.example.Cache sInstance -> b
      # {"id":"com.android.tools.r8.residualsignature"}
    com.example.Café[] entries -> a
    1:3:void put(int,java.lang.String):40:42 -> a
    4:4:void com.example.Helper.inlined():7:7 -> a
    4:4:void put(int,java.lang.String):43 -> a
com.example.Café -> a.b:
    int weight -> a
"""


def obfuscated(cache="a.a", item="a.b", weight_type="int", items=2):
    dump = Dump()
    held = [dump.new(dump.classes.get(item) or dump.define(item, {"a": weight_type})) for _ in range(items)]
    holder = dump.define(cache, {"a": "object"}, {"b": None})
    holder.statics["b"] = dump.new(holder, a=dump.array(item, held))
    return dump


SAVED_AS = {
    "plain": MAPPING.encode(),
    "bom": MAPPING.encode("utf-8-sig"),
    "crlf": MAPPING.replace("\n", "\r\n").encode(),
    "cr": MAPPING.replace("\n", "\r").encode(),
    "utf-16": MAPPING.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": b"\xfe\xff" + MAPPING.encode("utf-16-be"),
    "utf-16 without a mark": MAPPING.encode("utf-16-le"),
    "tabs and trailing spaces": MAPPING.replace("    ", "\t").replace("\n", "  \n\n").encode(),
    "no last newline": MAPPING.strip().encode(),
    "gzip": gzip.compress(MAPPING.encode()),
}


@pytest.mark.parametrize("saved_as", SAVED_AS)
def test_names_come_back_however_the_file_was_saved(load, tmp_path, saved_as):
    (tmp_path / "mapping.txt").write_bytes(SAVED_AS[saved_as])
    heap = load(obfuscated(items=200), mapping=tmp_path / "mapping.txt")
    assert heap.warnings == []
    assert {"com.example.Cache", "com.example.Café", "com.example.Café[]"} <= set(heap.classes().name)
    # The two fields named `a` share one string in the dump.
    assert "weight" in heap.instances("Café")
    assert "Cache.sInstance → entries → []" in heap.owners().path.tolist()


@pytest.mark.parametrize(
    "dump", [obfuscated("x.Kept", "x.Too"), obfuscated(weight_type="long"), obfuscated("a.b", "a.a")]
)
def test_another_builds_mapping_gets_a_warning(load, tmp_path, dump):
    (tmp_path / "mapping.txt").write_text(MAPPING, "utf-8")
    (warning,) = load(dump, mapping=tmp_path / "mapping.txt").warnings
    assert "another" in warning


@pytest.mark.parametrize(
    "content", [b"", b"just words\n", Dump().to_bytes()], ids=["empty", "text", "a dump"]
)
def test_what_is_no_mapping_is_refused(load, tmp_path, content):
    (tmp_path / "mapping.txt").write_bytes(content)
    with pytest.raises(artdump.InputError, match="no R8 or ProGuard mapping"):
        load(obfuscated(), mapping=tmp_path / "mapping.txt")


def test_a_diff_takes_a_mapping_for_each_side(run, tmp_path):
    old, new = (
        obfuscated().write(tmp_path / "old"),
        obfuscated("z.y", "z.z", items=300).write(tmp_path / "new"),
    )
    (tmp_path / "old.txt").write_text(MAPPING, "utf-8")
    (tmp_path / "new.txt").write_text(MAPPING.replace("a.a:", "z.y:").replace("a.b:", "z.z:"), "utf-8")
    mappings = ["--mapping", tmp_path / "old.txt", "--mapping", tmp_path / "new.txt"]
    tables = run("diff", old, new, *mappings, "--format", "json").json["tables"]
    assert [(row["path"], row["instances_delta"]) for row in tables["owners"]] == [
        ("Cache.sInstance → entries → []", 298)
    ]
    assert run("classes", old, *mappings).status == 2
    assert run("classes", old, *mappings[:2], "-o", tmp_path / "old.txt").status == 2


def test_frames(tmp_path):
    (tmp_path / "mapping.txt").write_text(MAPPING, "utf-8")
    cache = read_mapping(tmp_path / "mapping.txt").classes["a.a"]
    assert cache.frame("a", 2) == ("com.example.Cache", "put", 41)
    assert cache.frame("a", 4) == ("com.example.Helper", "inlined", 7)
    assert cache.frame("kept", 9) == ("com.example.Cache", "kept", 9)
