"""The explorer's views. Each is the documents of some analyses."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from artdump.analyses.listing import ANALYSES
from artdump.android.native_sizes import BITMAP
from artdump.api.diffs import diff
from artdump.api.heap import Heap
from artdump.api.tables import Tables
from artdump.core.base_names import with_base_names
from artdump.core.batches import ROOT_DOMINATOR
from artdump.core.cache import Cache, once
from artdump.core.result import Result
from artdump.heap.selection import is_id
from artdump.render.document import Target
from artdump.render.html.tables import ROWS_A_PAGE
from artdump.server.offers import offered, queried
from artdump_parsers.errors import UsageError

Arguments = Mapping[str, str]
Parts = list[tuple[str, Result]]
"""Results, each with its presenter's name."""

HOME = "triage"
_KEPT_RESULTS = 32
_IN_PASSING = 10
_MOST_OBJECTS_AHEAD = 5_000_000
_FOR_THE_PAGE_ALONE = {"examples"}


class View(NamedTuple):
    title: str
    """An argument's name in braces stands for its value."""
    parts: Callable[["Explorer", Arguments, int], Parts] | None = None
    """Takes how many rows the page needs. Without it, a view is the analysis of its name."""
    tells_doubts: bool = False
    """Whether its documents say themselves what they cannot tell."""


class Explorer:
    def __init__(self, heap: Heap, baseline: Heap | None) -> None:
        self.heap, self._baseline, self.tables = heap, baseline, Tables(heap, values=True)
        self._model = heap._session.heap
        self.path = self._model.origin.path
        self.name = PurePath(self.path).name
        self.run, self.pages = lru_cache(_KEPT_RESULTS)(self._run), Cache()
        names = ["changes"] * bool(baseline) + [
            "owners",
            "objects",
            "classes",
            "threads",
            "leaks",
            "duplicates",
            "analyze",
            "sql",
        ]
        self.menu = {
            VIEWS[each].title: Target(each, {"under": ROOT_DOMINATOR} if each == "objects" else {})
            for each in names
        }

    @once
    def changes(self) -> Parts:
        return [("diff", with_base_names(diff([self._baseline, self.heap])))] if self._baseline else []

    def parts(self, view: str, arguments: Arguments, page: int) -> Parts:
        # One more than is shown tells that there are more.
        rows = (page + 1) * ROWS_A_PAGE + 1
        if compose := VIEWS[view].parts:
            return compose(self, arguments, rows)
        given = {name: arguments[name] for name in offered(ANALYSES[view]) if name in arguments}
        return [self.run(view, limit=rows, **given)]

    def work_ahead(self, render: Callable[[Target], object]) -> None:
        """While the user reads the first screen. A huge heap's memory is spent only on what is asked for."""
        if len(self._model.objects) <= _MOST_OBJECTS_AHEAD:
            for id in self.run(HOME)[1].findings.id.dropna()[:1]:
                self.parts("show", {"id": id}, 0)
            for target in self.menu.values():
                render(target)
            for path in (
                self.run("owners", limit=ROWS_A_PAGE + 1)[1].owners.dropna(subset="shared_by").path[:1]
            ):
                self.parts("objects", {"what": path}, 0)

    def has_object(self, id: str) -> bool:
        ids, wanted = self._model.objects.ids, int(id, 16)
        return wanted < 2**64 and wanted in ids[np.searchsorted(ids, np.uint64(wanted)) :][:1]

    def _run(self, name: str, **arguments: Any) -> tuple[str, Result]:
        analysis = ANALYSES[name]
        usual = {
            key: each for key, each in (analysis.on_page or {}).items() if key not in _FOR_THE_PAGE_ALONE
        }
        return name, self.heap.run(
            name, **analysis.own_arguments({**usual, "values": True, "details": True, **arguments})
        )


def _needed(arguments: Arguments, name: str) -> str:
    if not arguments.get(name):
        raise UsageError(f"this address lacks `{name}`. Start again from the menu.")
    return arguments[name]


def _an_object(explorer: Explorer, arguments: Arguments, rows: int) -> Parts:
    _, shown = first = explorer.run("show", id=_needed(arguments, "id"), limit=rows)
    id, is_bitmap = shown.object.id[0], shown.object["class"][0] == BITMAP
    _, retained = explorer.run("objects", under=id, limit=_IN_PASSING)
    return [
        *([explorer.run("thumbnails", id=id)] if is_bitmap else []),
        first,
        explorer.run("path", what=id),
        *[("objects", retained)] * bool(len(retained.objects)),
    ]


def _a_class(explorer: Explorer, arguments: Arguments, rows: int) -> Parts:
    name, (_, classes) = _needed(arguments, "name"), explorer.run("classes")
    own = classes.classes[classes.classes.name == name]
    instances = explorer.run("objects", class_name=name, limit=rows)
    holders = [explorer.run("path", what=name, limit=rows)] if len(instances[1].objects) else []
    return [*[("one_class", Result({"classes": own}))] * bool(len(own)), instances, *holders]


def _found(explorer: Explorer, arguments: Arguments, rows: int) -> Parts:
    text = _needed(arguments, "text")
    if is_id(text) and "0x" in text.lower() and explorer.has_object(text.strip().lstrip("@")):
        return _an_object(explorer, {"id": text}, rows)
    return [explorer.run("search", text=text, limit=rows)]


def _query(explorer: Explorer, arguments: Arguments, rows: int) -> Parts:
    return [queried(explorer.tables, arguments.get("query"), rows)]


def _several(*names: str) -> Callable[[Explorer, Arguments, int], Parts]:
    return lambda explorer, _arguments, _rows: [explorer.run(name) for name in names]


VIEWS = {
    HOME: View("What fills the heap", lambda explorer, *_: [*explorer.changes, explorer.run(HOME)]),
    "changes": View("Changes", lambda explorer, *_: explorer.changes),
    "owners": View("Owners"),
    "objects": View("Dominators"),
    "classes": View("Classes", _several("classes")),
    "class": View("{name}", _a_class),
    "show": View("Object {id}", _an_object),
    "threads": View("Threads"),
    "leaks": View("Leaks", _several("leaks"), tells_doubts=True),
    "duplicates": View("Waste", _several("duplicates", "bitmaps", "thumbnails"), tells_doubts=True),
    "analyze": View("Flags", _several("analyze", "cost")),
    "search": View("Search: {text}", _found),
    "sql": View("SQL", _query),
}


def title_of(view: str, arguments: Arguments) -> str:
    if view == "objects" and "what" in arguments:
        return arguments["what"]
    return VIEWS[view].title.format(**{name: arguments.get(name, "") for name in ("name", "id", "text")})
