"""Each thread's stack, and what it and its frames' local variables retain."""

import numpy as np
import pandas as pd

from artdump.android.heap import AndroidHeap
from artdump.android.thread_names import DiscreetPathWriter
from artdump.core.frames import id_column, looked_up, nullable, text_column
from artdump.retention.levels import Level
from artdump.retention.owners.precedence import Rank
from artdump.retention.path_tables import PathWriter
from artdump.retention.search import Search
from artdump.retention.view import TRANSIENT_ROOTS
from artdump_parsers.compute.columns import NULL, UNKNOWN, Longs
from artdump_parsers.model.snapshot import Frame, RootKind, Roots

_ERROR = "java.lang.OutOfMemoryError"


def thread_tables(android: AndroidHeap, with_names: bool) -> dict[str, pd.DataFrame]:
    """The one that threw comes first, and then the largest."""
    heap, view, stacks = android.heap, android.view, android.stacks.by_thread
    threads = view.roots.take(np.flatnonzero(view.roots.kinds == RootKind.THREAD_OBJECT))
    threads = threads.take(np.sort(np.unique(threads.objects, return_index=True)[1]))
    settled = android.settled.view.roots
    locals_ = settled.take(np.flatnonzero(np.isin(settled.kinds, TRANSIENT_ROOTS)))
    java, native = _retained(android, np.append(threads.objects, locals_.objects))
    count = len(threads.objects)
    held = pd.DataFrame(
        {
            "serial": locals_.threads,
            "depth": locals_.frames,
            "object": locals_.objects,
            "java": java[count:],
            "native": native[count:],
        }
    )
    held = held.iloc[np.argsort(-(java + native)[count:], kind="stable")]
    totals = {"object": ("object", "first"), "java": ("java", "sum"), "native": ("native", "sum")}
    by_thread = held.groupby("serial").agg(**totals).reindex(threads.threads)
    writer = (PathWriter if with_names else DiscreetPathWriter)(
        view, Search(view.graph, False), android.names, android.values
    )
    serials = threads.threads.tolist()
    table = pd.DataFrame(
        {
            "id": id_column(heap.objects.ids[threads.objects]),
            "thread": writer.root_columns(threads)["thread"],
            "class": looked_up(heap.classes.names, heap.objects.classes[threads.objects]),
            "thread_serial": threads.threads,
            "retained_bytes": java[:count] + by_thread.java.fillna(0).to_numpy(np.int64),
            "retained_native_bytes": native[:count] + by_thread.native.fillna(0).to_numpy(np.int64),
            "frames": np.array([len(stacks.get(each, ())) for each in serials], np.int64),
            "threw": np.isin(threads.threads, throwing_threads(android)),
            **_largest_locals(android, by_thread),
        }
    )
    table = table.iloc[np.lexsort((-(table.retained_bytes + table.retained_native_bytes), ~table.threw))]
    listed = [
        (id, serial, depth, frame)
        for id, serial in zip(table.id, table.thread_serial.tolist(), strict=True)
        for depth, frame in enumerate(stacks.get(serial, ()))
    ]
    places = pd.MultiIndex.from_arrays([[each[1] for each in listed], [each[2] for each in listed]])
    by_frame = held.groupby(["serial", "depth"]).agg(**totals).reindex(places)
    frames = pd.DataFrame(
        {
            "thread_id": text_column(each[0] for each in listed),
            "depth": np.array([each[2] for each in listed], np.int64),
            "method": text_column(
                f"{each.class_name}.{each.method}" if each.method else None for *_, each in listed
            ),
            "file": text_column(each.file or None for *_, each in listed),
            "line": nullable([each.line or UNKNOWN for *_, each in listed]),
            "retained_bytes": by_frame.java.fillna(0).to_numpy(np.int64),
            "retained_native_bytes": by_frame.native.fillna(0).to_numpy(np.int64),
            **_largest_locals(android, by_frame),
        }
    )
    return {"threads": table.reset_index(drop=True), "frames": frames}


def throwing_threads(android: AndroidHeap) -> list[int]:
    """By serial number. HotSpot puts the error's constructor on the stack; on ART the error is a local."""
    found = [
        serial
        for serial, stack in android.stacks.by_thread.items()
        if stack and stack[0].class_name == _ERROR
    ]
    roots: Roots = android.view.roots
    is_error = np.isin(roots.kinds, TRANSIENT_ROOTS) & android.values.is_instance(roots.objects, _ERROR)
    return found or np.unique(roots.threads[is_error & (roots.threads != UNKNOWN)]).tolist()


def frame_that_threw(android: AndroidHeap) -> Frame | None:
    """The app's innermost method on the stack of the thread that ran out of memory."""
    stacks = android.stacks
    frames = (each for serial in throwing_threads(android) for each in stacks.by_thread.get(serial, ()))
    return next(filter(stacks.is_own, frames), None)


def _retained(android: AndroidHeap, starts: Longs) -> tuple[Longs, Longs]:
    """What no static leads to. An object that several of them lead to counts for the nearest."""
    view, ranks = android.settled
    search, owners = Search(view.graph, keeps_paths=True), np.full(len(ranks), NULL, np.int32)
    search.levels[ranks < Rank.THREAD.value] = Level.STRONG
    search.start_from(starts)
    owners[starts[::-1]] = np.arange(len(starts))[::-1]
    search.pass_down(owners)
    reached = search.order
    java, native = (
        np.bincount(owners[reached], each, len(starts)).astype(np.int64)
        for each in (view.sizes[reached], view.native.of(reached))
    )
    return java, native


def _largest_locals(android: AndroidHeap, groups: pd.DataFrame) -> dict[str, object]:
    heap, objects = android.heap, groups.object.fillna(NULL).to_numpy(np.int64)
    return {
        "local": id_column(heap.objects.ids[objects] * (objects >= 0)),
        "local_class": looked_up(
            heap.classes.names, np.where(objects >= 0, heap.objects.classes[objects], NULL)
        ),
    }
