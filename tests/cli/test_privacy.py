"""Nothing private comes out unasked."""

import stat
import sys
from pathlib import Path

import pytest

from artdump.render.formats import render
from tests.support.every_command import command_lines, emitted, in_a_project, own_part, saved  # noqa: F401
from tests.support.framework import App

SECRET = "hunter2"


def secretive():
    """With the secret in each place where a dump holds text, and on the way to a leak where it can be."""
    app = App()
    dump, activity = app.dump, app.activity(True)
    node = app.new("java.util.HashMap$Node", key=f"key {SECRET}", value=activity, next=None)
    holder = app.new(
        "app.Login",
        map=app.new("java.util.HashMap", table=dump.array("java.lang.Object", [node])),
        one=f"copy {SECRET}",
        other=f"copy {SECRET}",
        state=app.constant(SECRET),
        arrays=dump.array("java.lang.Object", [dump.array("byte", SECRET.encode()) for _ in range(2)]),
        chars=dump.array("java.lang.Object", [dump.array("char", list(map(ord, SECRET))) for _ in range(2)]),
        error=app.new("java.lang.OutOfMemoryError", detailMessage=SECRET),
    )
    app.hold(f"static {SECRET}")
    dump.root(app.library.thread(f"sync {SECRET}"), "thread_object", thread=7)
    dump.root(holder, "java_frame", thread=7)
    return dump


def test_no_command_shows_a_secret_or_shares_a_folder(run, emitted):  # noqa: F811
    Path("home-of-ann").mkdir()
    path = str(Path(saved(secretive(), "home-of-ann/app.hprof")).absolute())
    lines = command_lines(path, None, "MainActivity") | {"duplicates": ["duplicates", path]}
    del lines["show"]
    for name, line in lines.items():
        done = run(*line)
        presenter, result = emitted.pop()
        shown = [
            done.out,
            done.err,
            *("".join(render(presenter, result, each, None, None)) for each in ("json", "text")),
        ]
        assert (done.status, SECRET in "".join(shown)) == (name == "check", False), name
    assert SECRET not in run("check", path, "--format", "junit").out
    run("check", path, "--update")
    assert SECRET in run("path", path, "MainActivity", "--values").out

    Path("home-of-ann/bad.hprof").write_text("no dump")
    for twin in ("one", "two"):
        app = App()
        app.dump.define("android.ddm.DdmHandleAppName", statics={"mAppName": "com.twin"})
        saved(app.dump, f"home-of-ann/{twin}.hprof")
    Path("home-of-ann/m.txt").write_text("app.Other -> a:")
    mapping = ["--mapping", Path("home-of-ann/m.txt").absolute()]
    for number, source in enumerate([path, Path(path).parent]):
        run("export", source, "-o", f"out{number}", "--format", "csv", *mapping)
        run("report", source, "--baseline", source, "-o", f"{number}.html", *mapping)
    texts = [own_part(f"{number}.html") for number in range(2)]
    texts += [each.read_text("utf-8") for each in (*Path().glob("out?/*"), Path("artdump.toml"))]
    assert len(texts) > 30
    assert [each[:80] for each in texts if SECRET in each or "home-of-ann/" in each] == []


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
def test_only_its_owner_reads_a_file_with_values_and_others_keep_their_modes(run):
    path = saved(secretive())
    for name in ("plain", "duplicates"):
        Path(name).touch()
        Path(name).chmod(0o664)
    run("analyze", path, "-o", "plain")
    run("duplicates", path, "--values", "-o", "duplicates")
    run(
        "show",
        path,
        run("objects", path, "--format", "json").json["tables"]["objects"][0]["id"],
        "-o",
        "show",
    )
    run("report", path, "--values", "-o", "page")
    run("export", path, "--values", "--table", "strings", "-o", "out")
    run("sql", "out", "FROM strings", "-o", "rows")
    names = ("plain", "duplicates", "show", "page", "out/strings.parquet", "rows")
    assert [stat.S_IMODE(Path(name).stat().st_mode) for name in names] == [0o664, *[0o600] * 5]
