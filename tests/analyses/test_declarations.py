"""Every analysis gives what it declares, and one declaration is all that a new one needs."""

import inspect
import json
import pickle
import subprocess
import sys
from types import ModuleType
from typing import Annotated

import pandas as pd
import pytest

import artdump
from artdump.analyses.listing import ANALYSES
from artdump.cli.declared import command_for
from artdump.cli.main import cli
from artdump.core.batches import column_types
from artdump.core.result import batches_of
from artdump.render.document import Document, Section, Table, number, words
from artdump.session.analysis import Command, Option, analysis
from artdump.session.schemas import Schema, Unit
from dumpbuilder.perfetto import to_trace
from tests.support import SAMPLE
from tests.support.every_command import page_words
from tests.support.framework import App


def app():
    built = App("16")
    built.hold(built.activity(False))
    return built.dump


def required_arguments(heap, name):
    some_id = heap.objects(limit=1).id[0]
    return {
        "path": {"what": some_id, "all": True},
        "show": {"id": some_id},
        "search": {"text": "a"},
        "instances": {"class_name": "java.lang.Object"},
    }.get(name, {})


@pytest.fixture(scope="module", params=["leaking", "healthy", "graph"])
def heap(request, tmp_path_factory):
    if request.param == "leaking":
        return artdump.load(SAMPLE)
    path = tmp_path_factory.mktemp("declared") / "app"
    path.write_bytes(app().to_bytes() if request.param == "healthy" else to_trace(app()))
    return artdump.load(path)


@pytest.mark.parametrize("name", ANALYSES)
def test_the_columns_are_those_declared(heap, name):
    declared = {table.name: table for table in ANALYSES[name].tables}
    variants = {tuple(table.arguments.items()) for table in declared.values()}
    seen = set()
    for variant in variants:
        few_rounds = {"rounds": 6} if dict(variant).get("time") else {}
        result = heap.run(name, **required_arguments(heap, name), **dict(variant), **few_rounds)
        for table in (each for each in declared.values() if tuple(each.arguments.items()) == variant):
            if table.name in result:
                seen.add(table.name)
                found = list(column_types(next(batches_of(result, table.name))).items())
                wanted = [(column, unit.sql_type) for column, unit in table.columns.items()]
                assert (found[: len(wanted)] if name == "instances" else found) == wanted, table.name
    # Only a class without instances has that one.
    assert declared.keys() - seen <= {"class_objects"}


@pytest.mark.parametrize("name", ANALYSES)
def test_every_table_says_that_its_dump_was_cut(load, name):
    heap = load(app().to_bytes()[:-9])
    result = heap.run(name, **required_arguments(heap, name))
    assert (result.complete, result.notices[0].severity) == (False, "loss")
    for table in result.values():
        assert (table.attrs["complete"], table.attrs["notices"]) == (False, list(result.notices))
        assert "cut off" in table.attrs["warnings"][0]


def test_a_frames_notices_survive_a_filter_and_can_be_saved(load):
    owners = load(app().to_bytes()[:-9]).owners()
    assert owners.query("retained_bytes > 0").attrs["notices"][0].code == "cut_off"
    # As `to_parquet` does.
    assert json.loads(json.dumps(owners.attrs))["complete"] is False


@pytest.mark.parametrize("name", [name for name in ANALYSES if hasattr(artdump.Heap, name)])
def test_a_method_takes_its_analysis_parameters(name):
    def listed(function):
        return [
            (each.name, each.kind, each.default) for each in inspect.signature(function).parameters.values()
        ][1:]

    offered = [
        each
        for each in listed(ANALYSES[name].function)
        if ANALYSES[name].parameters[each[0]].option.is_offered
    ]
    assert listed(getattr(artdump.Heap, name)) == offered


def test_the_commands_are_made_without_numpy_or_pandas():
    script = "import sys, artdump.cli.main; print(*{'numpy', 'pandas', 'duckdb'} & set(sys.modules))"
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""
    )


@analysis(
    Schema(
        "longest", {"name": Unit.TEXT, "letters": Unit.COUNT, "secret": Unit.TEXT}, private_columns=["secret"]
    ),
    command=Command("The longest names.", ["app.hprof"]),
    on_page={},
)
def longest(
    session,
    *,
    most: Annotated[int, Option("How many.", least=1)] = 2,
    values: Annotated[bool, Option("Show secrets.")] = False,
):
    """List the classes with the longest names."""
    names = sorted(session.heap.classes.names, key=len, reverse=True)[:most]
    table = pd.DataFrame({"name": names, "letters": list(map(len, names)), "secret": "hush"})
    return session.result({"longest": table.astype({"secret": "string"})})


def present(result):
    table = Table("Longest", result.longest, [words("Name", "name"), number("Letters", "letters")])
    return Document([Section("longest", "Long names", [table])])


def test_a_declaration_a_presenter_and_a_line_make_an_analysis(run, monkeypatch, tmp_path):
    presenter = ModuleType("artdump.render.presenters.longest")
    presenter.present = present
    monkeypatch.setitem(sys.modules, presenter.__name__, presenter)
    monkeypatch.setitem(ANALYSES, "longest", longest)
    # The commands were made when the list was imported.
    monkeypatch.setitem(cli.commands, "longest", command_for(longest))
    dump, name = app(), "app." + "L" * 96
    dump.define(name)
    path = dump.write(tmp_path / "app.hprof")

    assert run("longest", path, "--most", 1).out.split() == ["Name", "Letters", name, "100"]
    assert "| Letters |" in " ".join(run("longest", path, "--format", "markdown").out.split())
    row = {"name": name, "letters": 100, "secret": None}
    assert run("longest", path, "--most", 1, "--format", "json").json["tables"] == {"longest": [row]}
    assert "hush" in run("longest", path, "--values", "--format", "csv").out
    assert run("longest", path, "--most", 0).status == 2
    assert artdump.load(path).sql("SELECT max(letters), count(secret) FROM longest").to_numpy().tolist() == [
        [100, 0]
    ]
    assert "longest.parquet" in run("export", path, "-o", tmp_path / "tables").out
    assert run("report", path, "-o", tmp_path / "page.html").status == 0
    assert f"Long names Longest Name Letters {name} 100" in page_words(tmp_path / "page.html")


def test_a_result_pickles_whatever_its_arguments_were(load):
    result = load(app()).leaks(expect_gone=(name for name in ["java.lang.String"]))
    assert pickle.loads(pickle.dumps(result)) == result


def test_a_result_made_of_a_partial_table_is_partial(load):
    result = artdump.Result({"mine": load(app().to_bytes()[:-9]).owners()})
    assert artdump.Tables(result).sql("FROM mine").attrs["complete"] is False
