"""Apps put URLs and account names into threads' names, so few are shown."""

import re

import pandas as pd

from artdump.core.frames import text_column
from artdump.retention.path_tables import PathWriter
from artdump_parsers.model.snapshot import RootKind, Roots

MAIN_THREAD = "main"
FIXED_NAME = re.compile(
    rf"{MAIN_THREAD}|RenderThread|Signal Catcher|(Finalizer|FinalizerWatchdog|ReferenceQueue|HeapTask)Daemon"
    r"|Finalizer|LeakCanary-Heap-Dump"
    r"|[Bb]inder(:\d+)?_[\dA-F]{1,2}"
)


class DiscreetPathWriter(PathWriter):
    """Calls a thread by its class, unless the platform chose its name."""

    def root_columns(self, starts: Roots) -> dict[str, object]:
        columns, roots, heap = super().root_columns(starts), self.view.roots, self.view.heap
        is_thread = roots.kinds == RootKind.THREAD_OBJECT
        class_rows = heap.objects.classes[roots.objects[is_thread]]
        class_of = dict(zip(roots.threads[is_thread].tolist(), class_rows.tolist(), strict=True))
        serials = starts.threads.tolist()
        shown = (
            None
            if pd.isna(name)
            else name
            if serial not in class_of or FIXED_NAME.fullmatch(name)
            else heap.classes.names[class_of[serial]]
            for serial, name in zip(serials, pd.Series(columns["thread"]), strict=True)
        )
        return {**columns, "thread": text_column(shown)}
