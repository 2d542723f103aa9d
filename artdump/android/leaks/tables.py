"""The tables of `artdump leaks`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from artdump.android.leaks.causes import Cause
from artdump.android.leaks.fixes import fixes_table
from artdump.android.leaks.inquiry import Leaks
from artdump.android.thread_names import DiscreetPathWriter
from artdump.core.frames import id_column, looked_up, nullable, text_column
from artdump.retention.levels import Level
from artdump.retention.path_tables import PathWriter
from artdump.retention.search import Search
from artdump_parsers.compute.blocks import side_by_side
from artdump_parsers.compute.columns import UNKNOWN, Indexes
from artdump_parsers.model.snapshot import RootKind
from artdump_parsers.notices import is_complete

_ONLY_A_BINDER = "held through a Binder, which another process keeps until its own collector has run"
_A_RUNNING_THREAD = "held by a running thread: stop the thread, or have it let go"
_NEVER_COLLECTED = {
    kind: f"held from an object of {space}, which is never collected although nothing refers to it"
    for kind, space in ((RootKind.ZYGOTE, "the zygote"), (RootKind.APP_IMAGE, "an app image"))
}


def count_table(leaks: Leaks) -> pd.DataFrame:
    """One row of counts. `leaks` is null if none was found, but the heap is partial or a rule cannot tell."""
    doubts = sum(outcome.doubt is not None for outcome in leaks.outcomes)
    is_sure = not doubts and is_complete(leaks.android.notices)
    return pd.DataFrame(
        {
            "leaks": nullable([len(leaks.causes) or (0 if is_sure else UNKNOWN)]),
            "objects": len(np.unique(_joined([cause.objects for cause in leaks.causes]))),
            "examined": sum(outcome.instances for outcome in leaks.outcomes),
            "undecided_rules": doubts,
        }
    )


def leak_tables(leaks: Leaks) -> dict[str, pd.DataFrame]:
    if any(outcome.leaked for outcome in leaks.outcomes):
        side_by_side(lambda: leaks.found, lambda: leaks.android.retention(Level.SOFT).weights)
    writer = path_writer(leaks)
    return {
        "leaks": _leaked_objects(leaks),
        "causes": causes_table(leaks),
        "steps": _steps(leaks, writer),
        "cuts": fixes_table(writer, leaks.found),
        "rules": rules_table(leaks),
    }


def rules_table(leaks: Leaks) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "rule": text_column(each.name for each in leaks.outcomes),
            "examined": [each.instances for each in leaks.outcomes],
            "leaked": [each.leaked for each in leaks.outcomes],
            "cannot_tell": text_column(each.doubt and str(each.doubt) for each in leaks.outcomes),
        }
    )


def causes_table(leaks: Leaks) -> pd.DataFrame:
    writer, causes = path_writer(leaks), leaks.causes
    examples = [cause.example for cause in causes]
    starts = writer.view.roots_of(_joined([each.path[:1] for each in examples]))
    suspects = (
        writer.summary_of(each.path[:end], each.slots[:end]).compact()
        if (end := np.flatnonzero(each.suspects).max(initial=-1) + 1)
        else None
        for each in examples
    )
    return pd.DataFrame(
        {
            "leak": np.arange(1, len(causes) + 1),
            "fingerprint": text_column(cause.fingerprint for cause in causes),
            **_described(leaks, _joined([cause.objects[:1] for cause in causes])),
            "objects": np.array([len(cause.objects) for cause in causes], np.int64),
            "suspect": text_column(suspects),
            **writer.root_columns(starts),
            "note": text_column(
                _note(leaks, *each) for each in zip(causes, starts.kinds.tolist(), strict=True)
            ),
            "retained_bytes": np.array([cause.java_bytes for cause in causes], np.int64),
            "retained_native_bytes": np.array([cause.native_bytes for cause in causes], np.int64),
            "origin": text_column(each.origin.value for each in examples),
        }
    )


def descriptions(leaks: Leaks) -> list[str]:
    """A few words for each cause."""
    table = causes_table(leaks)
    whose = table.origin.map({"app": "", "library": " (a library's)", "platform": " (the platform's)"})
    return (table["class"] + (", held by " + table.suspect).fillna("") + whose.astype("string")).tolist()


def path_writer(leaks: Leaks) -> PathWriter:
    # A leak's path comes with its slots, so the writer needs no search of its own.
    android = leaks.android
    view = leaks.view if leaks.found else android.view
    return DiscreetPathWriter(view, Search(view.graph, keeps_paths=False), android.names, android.values)


def _joined(parts: Sequence[Indexes]) -> Indexes:
    return np.concatenate([np.empty(0, np.int32), *parts])


def _described(leaks: Leaks, objects: Indexes) -> dict[str, object]:
    heap, rules = leaks.android.heap, leaks.book.rules
    places = leaks.verdicts.places[objects] if len(objects) else objects
    return {
        "id": id_column(heap.objects.ids[objects]),
        "class": looked_up(heap.classes.names, heap.objects.classes[objects]),
        "rule": looked_up([rule.name for rule in rules], places),
        "why": looked_up([rule.why or f"it meets the rule {rule.name}" for rule in rules], places),
    }


def _leaked_objects(leaks: Leaks) -> pd.DataFrame:
    causes = leaks.causes
    objects = _joined([cause.objects for cause in causes])
    of_cause = np.repeat(np.arange(len(causes)), [len(cause.objects) for cause in causes])
    java, native = (
        leaks.android.retention(Level.SOFT).retained_by(objects) if causes else (of_cause, of_cause)
    )
    return pd.DataFrame(
        {
            "leak": of_cause + 1,
            **_described(leaks, objects),
            "fingerprint": looked_up([cause.fingerprint for cause in causes], of_cause),
            "retained_bytes": java,
            "retained_native_bytes": native,
        }
    )


def _note(leaks: Leaks, cause: Cause, root: RootKind) -> str | None:
    assert leaks.found is not None
    cuts, example = leaks.found.cuts, cause.example
    if example.known:
        return f"a known leak: {example.known.why}"
    if cuts.is_binder[example.cut]:
        return _ONLY_A_BINDER
    return _A_RUNNING_THREAD if cuts.is_of_a_thread[cause.cuts].any() else _NEVER_COLLECTED.get(root)


def _steps(leaks: Leaks, writer: PathWriter) -> pd.DataFrame:
    examples, rules = [cause.example for cause in leaks.causes], leaks.book.rules
    paths = [each.path for each in examples]
    table = writer.steps(paths, _joined([each.slots for each in examples])).rename(columns={"path": "leak"})
    places = leaks.verdicts.places[_joined(paths)] if examples else _joined(paths)
    table["suspect"] = np.concatenate([np.empty(0, np.bool_), *(each.suspects for each in examples)])
    table["verdict"] = looked_up([rule.verdict.value for rule in rules], places)
    table["note"] = looked_up([rule.why for rule in rules], places)
    return table
