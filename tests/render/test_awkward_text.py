"""Text from a dump, a mapping or a file's name stays text in every command and format."""

import csv
import io
import re
import tomllib
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

import artdump
from artdump.core.printable import spreadsheet_lines
from artdump.render.formats import render
from dumpbuilder.perfetto import graph_packets, process_tree
from tests.support.every_command import command_lines, emitted, in_a_project, own_part, saved  # noqa: F401
from tests.support.oddities import BITMAP, OddApp

# It has neither a space nor a colon, so that a mapping can hold it.
MARKUP = "=Q;@Q|`Q`*Q*<img>&amp;[Q](Q)'Q\",\\Q]]>\x1b[2J\x07\x7f\x9b\u202e\uffff"
AWKWARD = MARKUP + "\n#Q\r\t\u2028\0 http://Q www.Q </script>"
FILE = "- =Q|`Q`<img>'\"\x1b\n\u202e\udcff.hprof"


def awkward_app():
    app = OddApp()
    dump, name = app.dump, AWKWARD + "\ud800"
    activity = app.activity(True, name + "Activity")
    holder = dump.new(dump.define(name, {name: "object", "a": "object", "b": "object"}))
    holder[name], holder["a"] = activity, dump.new(dump.define("x.a", {"a": "object"}), a=name)
    holder["b"] = app.library.array_list([name, app.library.array_list([]), dump.array("byte", 100_000)])
    app.hold(holder, MARKUP + "Holder", MARKUP + "\nx")
    app.hold(app.new(BITMAP, mWidth=1, mHeight=1), name + "Pictures", name)
    app.hold(dump.string(name), "android.os.Process", "sArgV0")
    app.library.thread(name, holding=[dump.new(holder.cls)])
    Path(f"{FILE}.txt").write_text(
        f"{MARKUP}Clear -> x.a:\n    app.Gone {MARKUP[:12]} -> a\n{MARKUP}2 -> x.b:\n", "utf-8"
    )
    return app, holder


def assert_visible(text):
    assert {each for each in text if not each.isprintable()} <= {"\n"}
    assert not re.search("^#Q", text, re.MULTILINE)


def assert_no_formula(text):
    assert len({len(row) for row in csv.reader(io.StringIO(text))}) == 1
    for delimiter in ",;":
        cells = (cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row)
        assert [each for each in cells if re.match(r"\s*([=+@]|-\D)", each)] == []


def assert_no_markup(text):
    bare = re.sub(r"\\[^\w\s]", "", text).replace("`artdump leaks DUMP`", "")
    assert re.findall(r"<img|`Q|\*Q|\[Q|&amp|@Q|://|www\.|^[-+] ", bare, re.MULTILINE) == []
    for table in re.findall(r"(?:^\|.*\n)+", bare, re.MULTILINE):
        assert len({line.count("|") for line in table.splitlines()}) == 1


def test_every_command_in_every_format(run, emitted):  # noqa: F811
    app, holder = awkward_app()
    path = "./" + saved(app, FILE)
    lines = command_lines(path, hex(holder.id), "=Q*")
    lines["diff"][1] = saved(OddApp())
    lines["sql"][2] = "FROM refs JOIN objects ON id = target ORDER BY class"
    lines["path"].append("--values")
    lines["threads"].append("--values")
    shown = {}
    for name, line in lines.items():
        done = run(*line, "--format", "json", *["--mapping", f"./{FILE}.txt"] * (name != "layout"))
        assert (done.status, done.json["complete"]) == (name == "check", True), done.err
        presenter, result = emitted.pop()
        out = {each: "".join(render(presenter, result, each, 99, None)) for each in ("text", "markdown")}
        tables = ["".join(render(presenter, result, "csv", None, table)) for table in result]
        for text in (done.out.replace("\x7f", ""), done.err, *out.values(), *tables):
            assert_visible(text)
        for text in tables:
            assert_no_formula(text)
        assert_no_markup(out["markdown"])
        shown[name] = out["text"]
    assert [name for name, text in shown.items() if "\\x1b" not in text] == ["cost", "layout"]
    assert "in thread =Q;@Q" in shown["path"]
    assert "Clear" in shown["classes"]


def test_json_keeps_the_text_itself(run):
    app, holder = awkward_app()
    tables = run("show", saved(app), hex(holder.id), "--format", "json").json["tables"]
    assert tables["object"][0]["class"] == AWKWARD.replace("/", ".") + "\\ud800"
    assert AWKWARD + "\\ud800" in [each["name"] for each in tables["fields"]]


def test_a_traces_process_name(run):
    saved(process_tree({7: AWKWARD}) + b"".join(graph_packets(OddApp("16").dump, 7, 1, 10**6)), "trace")
    out = run("device", "trace").out
    assert_visible(out)
    assert "=Q;@Q" in out


def test_junit_and_the_budget_file(run):
    path = saved(awkward_app()[0])
    failure = ElementTree.fromstring(run("check", path, "--format", "junit").out).find(".//failure")
    assert "<img>&amp;[Q](Q)'Q\",\\Q]]>\\x1b" in failure.get("message")
    assert [run("check", path, *update).status for update in (["--update"], ["--update"], [])] == [0, 0, 0]
    text = Path("artdump.toml").read_text("utf-8")
    assert_visible(text)
    (owner,) = tomllib.loads(text)["owner"]
    assert owner == f"{MARKUP}Holder.{MARKUP}\nx"


@pytest.mark.parametrize("file_format", ["csv", "parquet"])
def test_an_export_to_an_awkward_folder(run, file_format):
    folder = './- it\'s "a b" {x,y}[1]*?$1%s\x1b\n~'
    tables = ["--table", "strings", "--table", "references", "--table", "summary"]
    done = run(
        "export",
        "./" + saved(awkward_app()[0], FILE),
        "-o",
        folder,
        "--format",
        file_format,
        "--values",
        *tables,
    )
    assert done.status == 0
    assert_visible(done.out)
    for file in Path(folder).glob("*.csv"):
        assert_visible(file.read_text("utf-8"))
        assert_no_formula(file.read_text("utf-8"))
    text = AWKWARD + "\\ud800"
    found = artdump.Tables(folder).sql("SELECT DISTINCT value FROM strings").value.tolist()
    assert found == [text]
    assert "Rename the folder" in run("sql", Path(folder).rename("a\\b*"), "FROM strings").err


def test_the_page(run):
    path = "./" + saved(awkward_app()[0], FILE)
    for arguments in (["--values", "--baseline", saved(OddApp())], ["--device"]):
        assert run("report", path, "-o", "page.html", *arguments).status == 0
        page, tags, parser = own_part("page.html"), [], HTMLParser()
        parser.handle_starttag = lambda tag, attributes, tags=tags: tags.append((tag, dict(attributes)))
        parser.feed(page)
        assert "img" not in dict(tags)
        assert page.count("</script>") == tags.count(("script", {"type": "application/json"}))
        assert_visible(page.replace("\N{NO-BREAK SPACE}", " "))
        assert "&lt;img&gt;&amp;amp;" in page


def test_what_a_spreadsheet_would_run():
    guarded = {
        "=1": "'=1",
        " +1": "' +1",
        "-1+1": "'-1+1",
        "\uff20A": "'\uff20A",
        "a;=1": "a;'=1",
        "\t=1": "\\t=1",
    }
    guarded |= {each: each for each in ("-1", "-2.5e-07", "a=1", "a;b", "")}
    assert spreadsheet_lines(list(guarded)).split("\n") == list(guarded.values())


@pytest.mark.parametrize("name", ["../up", "Objects", "nul", "com1", "a" * 300])
def test_a_table_whose_name_fits_no_file(name):
    with pytest.raises(artdump.UsageError, match=re.escape(name)):
        artdump.Tables(artdump.Result({name: pd.DataFrame({"a": [1]})})).export("out", format="csv")
    assert list(Path().iterdir()) == []
