"""Which process a heap belongs to. No header says, but the framework does."""

import re
from pathlib import PurePath

from artdump.heap.model import HeapModel
from artdump.heap.values import Values
from artdump_parsers.compute.columns import Indexes
from artdump_parsers.vm.uids import UIDS_PER_USER

# Each is a static, then the fields that lead from it to the name.
_PLACES = [
    (
        ("android.app.ActivityThread", "sCurrentActivityThread"),
        ("android.app.ActivityThread", "mBoundApplication"),
        ("android.app.ActivityThread$AppBindData", "processName"),
    ),
    (("android.ddm.DdmHandleAppName", "sNames"), ("android.ddm.DdmHandleAppName$Names", "mAppName")),
    (("android.ddm.DdmHandleAppName", "mAppName"),),
    (("android.os.Process", "sArgV0"),),
]
_NOT_YET_NAMED = "<pre-initialized>"
# Its name for debuggers, and its package, are not what `ps` shows.
_SYSTEM_SERVER = dict.fromkeys(("system_process", "system"), "system_server")
_APPLICATION_INFO = [*_PLACES[0][:-1], ("android.app.ActivityThread$AppBindData", "appInfo")]
_ZYGOTE = re.compile(r"zygote(32|64)?")
_ZYGOTES_FILE = re.compile(rf"(^|(?<!no)-){_ZYGOTE.pattern}(-\d+)?\.")


def process_name(values: Values) -> str | None:
    for place in _PLACES:
        found = _found_at(values, *place)
        for text in values.texts(found) if len(found) else ():
            if text and text != _NOT_YET_NAMED:
                return _SYSTEM_SERVER.get(text, text)
    return None


def user_of(values: Values) -> int | None:
    uids = values.numbers(_found_at(values, *_APPLICATION_INFO), "android.content.pm.ApplicationInfo", "uid")
    return next((uid // UIDS_PER_USER for uid in uids.values[uids.is_known].tolist()), None)


def is_zygote(heap: HeapModel, name: str | None, file: str) -> bool:
    """One from which apps are forked. Where the runtime does not say, a name does."""
    says = _static_number(heap, "dalvik.system.ZygoteHooks", "inZygoteProcess")
    is_named = bool(_ZYGOTE.fullmatch(name) if name else _ZYGOTES_FILE.search(PurePath(file).name))
    return is_named if says is None or name else bool(says)


def sdk_of(heap: HeapModel) -> int | None:
    return _static_number(heap, "android.os.Build$VERSION", "SDK_INT")


def _found_at(values: Values, static: tuple[str, str], *fields: tuple[str, str]) -> Indexes:
    found = values.static_references(*static)
    for field in fields:
        found = values.references(found, *field)
    return found


def _static_number(heap: HeapModel, class_name: str, name: str) -> int | None:
    rows = heap.classes.declared_statics(class_name, name)
    known = (row for row in rows.tolist() if ~row not in heap.origin.redacted_fields)
    return next((int(heap.classes.static_values[row]) for row in known), None)
