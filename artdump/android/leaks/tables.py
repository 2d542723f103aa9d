"""The tables of `artdump leaks`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from artdump.android import gaps
from artdump.android.leaks.causes import Cause, Leaks
from artdump.android.leaks.fixes import Cutter
from artdump.android.leaks.threads import MAIN_THREAD
from artdump.core.frames import id_column, looked_up, nullable, text_column
from artdump.retention.levels import Level
from artdump.retention.path_tables import cuts_table
from artdump_parsers.compute.columns import UNKNOWN, Indexes, Longs
from artdump_parsers.model.snapshot import RootKind

# Each cut is a search of the whole heap.
_MOST_CUT = 25
_ONLY_A_BINDER = "held through a Binder, which another process keeps until its own collector has run"
_A_RUNNING_THREAD = "held by a running thread: stop the thread, or have it let go"
_NEVER_COLLECTED = {
    kind: f"held from an object of {space}, which is never collected although nothing refers to it:"
    " clear its field before dropping it"
    for kind, space in ((RootKind.ZYGOTE, "the zygote"), (RootKind.APP_IMAGE, "an app image"))
}
_ROOTS_OF_A_THREAD = (RootKind.THREAD_OBJECT, RootKind.JAVA_FRAME, RootKind.JNI_LOCAL)


def count_table(leaks: Leaks) -> pd.DataFrame:
    """One row of counts. `leaks` is null if none was found, but the heap is partial or a rule cannot tell."""
    doubts = sum(outcome.doubt is not None for outcome in leaks.outcomes)
    is_sure = not doubts and gaps.is_whole(leaks.android.heap.snapshot)
    return pd.DataFrame(
        {
            "leaks": nullable([len(leaks.causes) or (0 if is_sure else UNKNOWN)]),
            "objects": sum(len(cause.objects) for cause in leaks.causes),
            "examined": sum(outcome.instances for outcome in leaks.outcomes),
            "undecided_rules": doubts,
        }
    )


def leak_tables(leaks: Leaks, with_cuts: bool = True) -> dict[str, pd.DataFrame]:
    java, native = _freed(leaks)
    order = np.argsort(-(java + native), kind="stable")
    causes = [leaks.causes[place] for place in order]
    rules = pd.DataFrame(
        {
            "rule": text_column(each.name for each in leaks.outcomes),
            "examined": [each.instances for each in leaks.outcomes],
            "leaked": [each.leaked for each in leaks.outcomes],
            "cannot_tell": text_column(each.doubt and str(each.doubt) for each in leaks.outcomes),
        }
    )
    return {
        "leaks": _leaked_objects(leaks, causes),
        "causes": _causes(leaks, causes).assign(
            retained_bytes=java[order], retained_native_bytes=native[order]
        ),
        "steps": _steps(leaks, causes),
        "cuts": _cuts(leaks, causes[: _MOST_CUT if with_cuts else 0]),
        "rules": rules,
    }


def _joined(parts: Sequence[Indexes]) -> Indexes:
    return np.concatenate([np.empty(0, np.int32), *parts])


def _described(leaks: Leaks, objects: Indexes) -> dict[str, object]:
    heap = leaks.android.heap
    places = leaks.verdicts[objects] if len(objects) else objects
    return {
        "id": id_column(heap.objects.ids[objects]),
        "class": looked_up(heap.classes.names, heap.objects.classes[objects]),
        "rule": looked_up([rule.name for rule in leaks.rules], places),
        "why": looked_up([rule.why or f"it meets the rule {rule.name}" for rule in leaks.rules], places),
    }


def _leaked_objects(leaks: Leaks, causes: Sequence[Cause]) -> pd.DataFrame:
    objects = _joined([cause.objects for cause in causes])
    of_cause = np.repeat(np.arange(len(causes)), [len(cause.objects) for cause in causes])
    java, native = (
        leaks.android.retention(Level.SOFT).retained_by(objects) if causes else (of_cause, of_cause)
    )
    fingerprints = looked_up([cause.fingerprint for cause in causes], of_cause)
    return pd.DataFrame(
        {
            "leak": of_cause + 1,
            **_described(leaks, objects),
            "fingerprint": fingerprints,
            "retained_bytes": java,
            "retained_native_bytes": native,
        }
    )


def _causes(leaks: Leaks, causes: Sequence[Cause]) -> pd.DataFrame:
    writer = leaks.writer
    starts = _joined([cause.path[:1] for cause in causes])
    records, roots = writer.view.root_records(starts), writer.root_columns(writer.view.roots_of(starts))
    suspects = []
    for cause in causes:
        steps = np.flatnonzero(cause.suspects)
        suspects.append(
            writer.summary(cause.path[steps[-1]], leaks.search.slots[cause.path[steps[-1] + 1]]).compact()
            if len(steps)
            else None
        )
    return pd.DataFrame(
        {
            "leak": np.arange(1, len(causes) + 1),
            "fingerprint": text_column(cause.fingerprint for cause in causes),
            **_described(leaks, _joined([cause.objects[:1] for cause in causes])),
            "objects": np.array([len(cause.objects) for cause in causes], np.int64),
            "suspect": text_column(suspects),
            **roots,
            "note": text_column(
                _note(leaks, *each) for each in zip(causes, records, pd.Series(roots["thread"]), strict=True)
            ),
        }
    )


def _note(leaks: Leaks, cause: Cause, record: int, thread: object) -> str | None:
    if record < 0:
        return _NEVER_COLLECTED.get(leaks.android.view.roots_of(cause.path[:1]).kinds[0])
    if leaks.is_binder_root[record]:
        return _ONLY_A_BINDER
    is_of_a_thread = leaks.android.view.roots.kinds[record] in _ROOTS_OF_A_THREAD
    return _A_RUNNING_THREAD if is_of_a_thread and cause.suspects[0] and str(thread) != MAIN_THREAD else None


def _steps(leaks: Leaks, causes: Sequence[Cause]) -> pd.DataFrame:
    table = leaks.writer.steps([cause.path for cause in causes]).rename(columns={"path": "leak"})
    objects = _joined([cause.path for cause in causes])
    places = leaks.verdicts[objects] if causes else objects
    table["suspect"] = np.concatenate([np.empty(0, np.bool_), *(cause.suspects for cause in causes)])
    table["verdict"] = looked_up([rule.verdict.value for rule in leaks.rules], places)
    table["note"] = looked_up([rule.why for rule in leaks.rules], places)
    return table


def _freed(leaks: Leaks) -> tuple[Longs, Longs]:
    """By cause: the Java and native bytes that go if all leaks are fixed. Unlike a sum of retained sizes,
    this has what a leak's objects hold together. What two leaks hold counts for the nearer."""
    count, view = len(leaks.causes), leaks.android.view
    if not count:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    cause_of_head = np.full(len(view.objects) + 1, count, np.int32)
    for place, cause in enumerate(leaks.causes):
        cause_of_head[cause.heads] = place
    is_freed = leaks.levels_once_fixed > Level.SOFT.value
    freed = np.flatnonzero(is_freed & (leaks.search.levels <= Level.SOFT.value))
    owners = cause_of_head[leaks.heads[freed]]
    java, native = (
        np.bincount(owners, each, count + 1)[:count].astype(np.int64)
        for each in (view.sizes[freed], view.native.of(freed))
    )
    return java, native


def _cuts(leaks: Leaks, causes: Sequence[Cause]) -> pd.DataFrame:
    tables = [cuts_table(leaks.writer, None).assign(leak=0)]
    if causes:
        cutter = Cutter(leaks)
        for number, cause in enumerate(causes, 1):
            tables.append(cuts_table(leaks.writer, cutter.cut(cause)).assign(leak=number))
    table = pd.concat(tables, ignore_index=True)
    return table[["leak", *table.columns.drop("leak")]]
