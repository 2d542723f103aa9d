"""Where an input lacks something, no command and no format lets "nothing was found" stand bare."""

import io
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

import artdump
from artdump.render.formats import render
from dumpbuilder.perfetto import to_trace
from tests.support.every_command import command_lines, emitted, in_a_project, page_words, saved  # noqa: F401
from tests.support.oddities import BITMAP, NOWHERE, OddApp

ALL_CLEAR = re.compile(
    r"No leaks|Leaks: none|0 leaks|no bitmaps|Repeats of 0|No empty|check passed"
    r"|(?<!read), the reachable heap stayed|not collected yet|No object refers|There are no instances\."
)


def app_with_garbage(android="14"):
    app = OddApp(android)
    app.hold(app.activity(False))
    return app, hex(app.node().id)


def cut_off():
    app, garbage = app_with_garbage()
    return app.to_bytes()[:-9], garbage, "cut off"


def rootless():
    app, garbage = app_with_garbage("jvm")
    app.dump._class_roots.clear()
    app.dump.root(NOWHERE)
    return app.to_bytes(), garbage, "no roots"


@pytest.mark.parametrize("make", [cut_off, rootless])
def test_a_partial_dump_is_marked_everywhere(run, emitted, make):  # noqa: F811
    content, garbage, cause = make()
    path = saved(content)
    for name, line in command_lines(path, garbage, "app.Node").items():
        done = run(*line, "--format", "json")
        assert (name, done.status, done.json["complete"], cause in done.err) == (name, 4, False, True)
        assert cause in done.json["warnings"][0]
        presenter, result = emitted.pop()
        for format_name, table in (("text", None), ("markdown", None), ("text", next(iter(result)))):
            words = " ".join("".join(render(presenter, result, format_name, 3, table)).split())
            assert words.startswith(("PARTIAL RESULT", "### Heap check cannot tell"))
            assert not ALL_CLEAR.search(words)
        assert "".join(render(presenter, result, "csv", 0, None)).endswith(",partial_result\n")
    suite = ElementTree.fromstring(run("check", path, "--format", "junit").out)[0]
    assert suite.get("errors") == suite.get("tests")
    assert cause in suite.findall(".//error")[-1].get("message")

    done = run("export", path, "-o", "tables", "--format", "csv", "--table", "leak_count")
    manifest = json.loads(Path("tables/artdump-export.json").read_text())
    assert (done.status, done.out[:7], manifest["complete"]) == (4, "PARTIAL", False)
    done = run("sql", "tables", "SELECT leaks FROM leak_count", "--format", "json")
    assert (done.status, done.json["tables"]["rows"], cause in done.err) == (4, [{"leaks": None}], True)
    assert run("report", path, "-o", "page.html", "--baseline", path).status == 4
    assert "Partial result." in page_words("page.html")
    assert not ALL_CLEAR.search(page_words("page.html"))


def test_an_obfuscated_dump_asks_for_its_mapping(run):
    app, garbage = app_with_garbage()
    loader = app.hold(app.dump.loader())
    for name in "abcdef":
        app.dump.define(f"a.{name}", loader=loader)
    lines = command_lines(saved(app), garbage, "app.Node")
    for name in ("classes", "device", "owners", "diff", "duplicates", "sql"):
        assert "give --mapping" in run(*lines[name], "--format", "json").json["warnings"][0]

    Path("rules.toml").write_text('version = 1\n[[rule]]\nname = "session"\nclass = "app.Session"\n')
    found = artdump.load("app.hprof").leaks(expect_gone="app.N*", rules="rules.toml").rules.set_index("rule")
    assert set(found.cannot_tell[["session", "expected-gone"]]) == {"names look obfuscated; give --mapping"}

    budgets = '[class."app.MainActivity"]\ninstances = 1\n[class."app.*"]\ninstances = 1\n'
    Path("artdump.toml").write_text(f"version = 1\n{budgets}[leaks]\ncheck = false\n")
    done = run(*lines["check"], "--format", "junit")
    suite = ElementTree.fromstring(done.out)[0]
    assert (done.status, suite.get("tests"), suite.find("*[error]").get("name")) == (
        4,
        "2",
        "class app.* instances",
    )
    assert "give --mapping" in suite.find("system-err").text


def test_an_image_asks_for_its_dex_files(run, corpus):
    folder = corpus / "art-images" / "a14-redfin-arm64"
    for command in ("duplicates", "bitmaps"):
        done = run(command, folder)
        assert (done.status, ALL_CLEAR.search(done.out)) == (4, None)
        assert "give the jars with --dex" in " ".join(done.out.split())
    assert "--dex" in run("classes", folder, "--limit", 0).err
    assert "--dex" in run("objects", folder, "--class", "zzzzzzzz").err


def test_a_graph_cannot_tell_what_needs_values(run):
    app, _ = app_with_garbage("12")
    app.hold(app.new(BITMAP, mWidth=100, mHeight=100))
    for command in ("leaks", "duplicates", "bitmaps", "check"):
        done = run(command, saved(to_trace(app.dump)))
        assert (done.status, "cannot tell" in done.out.lower(), ALL_CLEAR.search(done.out)) == (4, True, None)


@pytest.mark.parametrize("encoding", ["png", "jpeg", "webp"])
def test_a_picture_that_is_cut_off_is_noticed_without_saving_it(load, encoding):
    app, encoded = OddApp("15"), io.BytesIO()
    Image.linear_gradient("L").save(encoded, encoding)
    cls = app.dump.define(BITMAP, {"mNativePtr": "long"}, {"dumpData": None})
    bitmap = app.hold(app.dump.new(cls, mNativePtr=1))
    buffers = app.dump.array("byte[]", [app.dump.array("byte", encoded.getvalue()[:-60])])
    cls.statics["dumpData"] = app.new(
        f"{BITMAP}$DumpData", count=1, natives=app.dump.array("long", [1]), buffers=buffers
    )
    assert load(app).bitmaps().warnings == [f"the pixels of the bitmap {bitmap.id:#x} do not decode"]
