"""What programs may rely on: functions, arguments, flags, JSON tables and columns.

`public_surface.txt` only grows. A line that is gone or changed breaks somebody's program.
"""

import dataclasses
import inspect
import shutil
from pathlib import Path

import click
import pytest

import artdump
from artdump import charts, scanners
from artdump.cli.main import cli
from tests.support import SAMPLE

PINNED = set(Path(__file__).with_name("public_surface.txt").read_text().splitlines())
ACTIVITY = "0x12c847b0"
COMMAND_LINES = [
    *(f"{name} DUMP" for name in ("analyze", "bitmaps", "check", "classes", "cost", "device", "duplicates")),
    *(f"{name} DUMP" for name in ("leaks", "objects", "owners", "replay")),
    "diff DUMP DUMP",
    "diff DUMP DUMP DUMP",
    "layout Class",
    "path DUMP GalleryActivity",
    f"path DUMP {ACTIVITY} --all",
    f"show DUMP {ACTIVITY}",
]


def arguments_of(name, function):
    yield f"python {name}"
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        position = "keyword" if each.kind is each.KEYWORD_ONLY else f"position {place}"
        default = "" if each.default is each.empty else f" = {each.default!r}"
        if each.name != "self" and not each.name.startswith("_"):
            yield f"python {name}({each.name}{default}) by {position}"


def python_surface():
    modules = {"": artdump, "charts.": charts, "scanners.": scanners}
    named = {prefix + name: getattr(each, name) for prefix, each in modules.items() for name in each.__all__}
    for name, public in named.items():
        if not inspect.isclass(public):
            yield from arguments_of(name, public) if inspect.isfunction(public) else [f"python {name}"]
            continue
        yield f"python {name}"
        if public is artdump.Tables or dataclasses.is_dataclass(public):
            yield from arguments_of(name, public)
        for member, value in inspect.getmembers(public):
            if member.startswith("_") or hasattr(Exception, member):
                continue
            is_own = inspect.isfunction(value) and value.__module__.startswith("artdump")
            yield from arguments_of(f"{name}.{member}", value) if is_own else [f"python {name}.{member}"]


def command_surface():
    context = click.Context(cli)
    for name in cli.list_commands(context):
        yield f"command {name}"
        for option in cli.get_command(context, name).params:
            for flag in option.opts if isinstance(option, click.Option) else ():
                yield f"command {name} {flag}"
                yield from (f"command {name} {flag} {each}" for each in getattr(option.type, "choices", ()))


def json_surface(run, line):
    document = run(*line.replace("DUMP", "app.hprof.xz").split(), "--format", "json").json
    yield from (f"json `{line}` has {key}" for key in document)
    for table, rows in document["tables"].items():
        yield f"json `{line}` {table}"
        yield from (f"json `{line}` {table}.{column}" for column in (rows[0] if rows else ()))


def assert_is_pinned(prefix, found):
    pinned, found = {line for line in PINNED if line.startswith(prefix)}, set(found)
    assert not pinned - found, "these were promised, and are gone"
    assert not found - pinned, "add to public_surface.txt:\n" + "\n".join(sorted(found - pinned))


def test_the_library_is_as_pinned():
    assert_is_pinned("python ", python_surface())


def test_the_commands_are_as_pinned():
    assert_is_pinned("command ", command_surface())


@pytest.mark.parametrize("line", COMMAND_LINES)
def test_the_json_is_as_pinned(run, line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLE, "app.hprof.xz")
    assert_is_pinned(f"json `{line}` ", json_surface(run, line))
