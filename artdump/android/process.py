"""The name of the process that a heap belongs to. No header holds it, but the framework does."""

from artdump.heap.values import Values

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


def process_name(values: Values) -> str | None:
    for static, *fields in _PLACES:
        found = values.static_references(*static)
        for field in fields:
            found = values.references(found, *field)
        for text in values.texts(found) if len(found) else ():
            if text and text != _NOT_YET_NAMED:
                return text
    return None
