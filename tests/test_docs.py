"""The manual's examples run, and print what it says that they print."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import artdump
from artdump.cli.main import cli
from dumpbuilder import Dump
from tests.support import ROOT

PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    *sorted(ROOT.glob("docs/*.md")),
    ROOT / "sample_dumps/README.md",
]
SAMPLE = "sample_dumps/phone.hprof.xz"


def blocks(language):
    return [
        pytest.param(body, id=f"{page.name}-{number}")
        for page in PAGES
        for number, body in enumerate(
            re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
        )
    ]


@pytest.fixture(autouse=True)
def in_a_clone(tmp_path, monkeypatch):
    for folder in ("sample_dumps", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)


def needs_no_file_of_the_readers(words):
    return "sample_dumps" in " ".join(words) or (words[1] == "layout" and "--dump" not in words)


@pytest.mark.parametrize("body", blocks("console"))
def test_shown_output(run, body):
    checked = 0
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", body, re.M):
        words = shlex.split(command, comments=True)
        if words[0] == "cat":
            assert Path(words[1]).read_text("utf-8") == shown
        elif needs_no_file_of_the_readers(words):
            out = run(*words[1:]).out
            # A line of dots stands for output that is left out.
            assert all(part in out for part in re.split(r"^ *\.\.\.\n", shown, flags=re.M)), out
        checked += 1
    assert checked


def test_the_readmes_report(run):
    assert run("analyze", SAMPLE).out in (ROOT / "README.md").read_text("utf-8")


@pytest.mark.parametrize("body", blocks("sh"))
def test_commands(run, body):
    for line in body.replace("\\\n", "").splitlines():
        if line.startswith("artdump "):
            words = shlex.split(line.partition(" > ")[0], comments=True)
            if needs_no_file_of_the_readers(words):
                assert run(*words[1:]).status == 0, line
            else:
                known = {name for option in cli.commands[words[1]].params for name in option.opts}
                assert {word for word in words if word.startswith("--")} <= known, line


@pytest.mark.parametrize("body", [each for each in blocks("python") if "sample_dumps" in each.values[0]])
def test_python(body):
    exec(body, {"artdump": artdump})


def test_the_example_budgets_and_rules(run):
    rules, budgets = (
        re.findall(r"^```toml\n(.*?)^```", (ROOT / f"docs/{name}.md").read_text("utf-8"), re.S | re.M)[0]
        for name in ("leak-rules", "gate")
    )
    Path("rules.toml").write_text(rules, "utf-8")
    Path("artdump.toml").write_text(budgets, "utf-8")
    assert run("leaks", SAMPLE, "--rules", "rules.toml").status == 0
    checks = run("check", SAMPLE, "--baseline", SAMPLE, "--format", "json").json["tables"]["checks"]
    assert {check["status"] for check in checks} == {"passed", "accepted"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], (
                anchor
            )


@pytest.mark.parametrize("name", cli.commands)
def test_every_command_has_an_example_and_is_in_the_manual(run, name):
    assert f"  artdump {name}" in run(name, "--help").out.partition("Example")[2]
    assert re.search(rf"`(artdump )?{name}[ `]", (ROOT / "docs/commands.md").read_text("utf-8"))


def test_shell_completion():
    asked = {"_ARTDUMP_COMPLETE": "bash_complete", "COMP_WORDS": "artdump ow", "COMP_CWORD": "1"}
    done = subprocess.run(
        [sys.executable, "-m", "artdump"], env=os.environ | asked, capture_output=True, text=True, check=True
    )
    assert done.stdout.split() == ["plain,owners"]


def test_the_pandas_example():
    command = [sys.executable, "examples/flags_with_pandas.py", SAMPLE]
    out = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    image = artdump.load(SAMPLE).overhead().set_index("space").loc["image"]
    assert re.search(rf"^image +{image.classes} +{image.bytes} ", out, re.M)


def test_a_notebook_shows_names_as_text(load):
    dump = Dump()
    dump.root(dump.new(dump.define("<script>alert(1)</script>", statics={"big": dump.array("byte", 9999)})))
    heap = load(dump.to_bytes()[:-9])
    assert "This result is partial" in heap._repr_html_()
    shown = heap.path("*script*")._repr_html_()
    assert "&lt;script&gt;" in shown
    assert "<script>" not in shown
