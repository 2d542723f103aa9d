"""The heap that the specimens hold: small, but with something for every analysis to find."""

from dumpbuilder import ROOT_KINDS, Dump, Library
from dumpbuilder.layout import PRIMITIVES


def small_heap(android: str = "14", pointer_size: int = 8, id_size: int | None = None) -> Dump:
    dump = Dump(android=android, pointer_size=pointer_size, id_size=id_size)
    library, loader = Library(dump), dump.loader()
    wrapper = dump.define("android.content.ContextWrapper", {"mBase": "object"})
    activity = dump.define("android.app.Activity", {"mDestroyed": "boolean"}, extends=wrapper)
    leaked = dump.new(dump.define("app.Main", extends=activity, loader=loader), mDestroyed=True)
    bitmap_fields = {"mWidth": "int", "mHeight": "int", "mBuffer": "object", "mNativePtr": "long"}
    bitmap = dump.new(
        dump.define("android.graphics.Bitmap", bitmap_fields),
        mWidth=2,
        mHeight=2,
        mBuffer=dump.array("byte", bytes(range(16))),
    )
    dump.define("app.Listener", interface=True, loader=loader)
    fields = {"a": "object", "b": "object"} | {f"my_{name}": name for name in PRIMITIVES}
    node = dump.define("a.a", fields, {"a": None, "b": ("long", 7), "c": ("byte", 1)}, loader=loader)
    arrays = [dump.array(name, [1, 2, 3]) for name in (*PRIMITIVES, "int")]
    held = library.array_list([leaked, bitmap, "twice", "twice", "größe ✓", *arrays])
    node.statics["a"] = first = dump.new(node, a=held, b=library.hash_map([("key", "value")]))
    leaked["mBase"] = dump.new(node, a=first, b=dump.array(node, [first, None]))
    for strength in ("Soft", "Weak"):
        dump.root(dump.new(f"java.lang.ref.{strength}Reference", referent=dump.new(node)))
    library.thread("main", holding=[first])
    if dump.dialect.is_art:
        dump.root(dump.dex_cache([node, dump.string("cached")]))
    for kind in ROOT_KINDS[:8] if dump.dialect.is_jvm else ROOT_KINDS:
        dump.root(loader, kind)
    return dump


def with_native_memory(dump: Dump) -> Dump:
    """Boot classes then refer to the app's objects, as they never do in an image."""
    owner = next(each for each in dump.objects if each.cls.name == "android.graphics.Bitmap")
    thunk = dump.new("libcore.util.NativeAllocationRegistry$CleanerThunk", nativePtr=1)
    thunk["this$0"] = dump.new("libcore.util.NativeAllocationRegistry", size=4096)
    dump.classes["sun.misc.Cleaner"].statics["first"] = dump.new(
        "sun.misc.Cleaner", referent=owner, thunk=thunk
    )
    return dump
