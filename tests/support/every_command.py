"""Runs each command that reads a dump."""

import html
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from artdump.batch import workers
from artdump.cli.output import Output


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    """In an empty folder, with threads for workers, since a process takes seconds to start."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(workers, "IsolatedProcesses", ThreadPoolExecutor)


@pytest.fixture
def emitted(monkeypatch):
    """Presenters and their results, so that one run of a command serves for all formats."""
    seen, emit = [], Output.emit

    def noting(output, presenter, result, *more, **keywords):
        seen.append((presenter, result))
        return emit(output, presenter, result, *more, **keywords)

    monkeypatch.setattr(Output, "emit", noting)
    return seen


def saved(content, path="app.hprof"):
    Path(path).write_bytes(content if isinstance(content, bytes) else content.to_bytes())
    return path


def command_lines(path, object_id, class_name):
    """By name. Those that take --format."""
    return {
        "analyze": ["analyze", path],
        "classes": ["classes", path, "--retained"],
        "cost": ["cost", path],
        "layout": ["layout", "class", "--dump", path],
        "replay": ["replay", path],
        "device": ["device", path, "--workers", 1],
        "objects": ["objects", path],
        "owners": ["owners", path],
        "path": ["path", path, class_name, "--all"],
        "show": ["show", path, object_id],
        "threads": ["threads", path],
        "triage": ["triage", path],
        "diff": ["diff", path, path],
        "leaks": ["leaks", path],
        "duplicates": ["duplicates", path, "--values"],
        "bitmaps": ["bitmaps", path],
        "check": ["check", path],
        "sql": [
            "sql",
            path,
            "SELECT class, sum(shallow_bytes) AS bytes FROM objects GROUP BY 1 ORDER BY 2 DESC",
        ],
    }


def run_all(run, path, object_id, class_name, format_name):
    lines = command_lines(path, object_id, class_name)
    return {name: run(*line, "--format", format_name) for name, line in lines.items()}


def own_part(page):
    """The page without its libraries."""
    return Path(page).read_text("utf-8").partition("</main>")[0]


def page_words(page):
    body = re.sub(r"<(script|style).*?</\1>", "", own_part(page), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())
