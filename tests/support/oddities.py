"""What users have found in dumps. Each function adds one oddity to an app, so that they can be mixed."""

from artdump_parsers.hprof.records import SubTag, Tag
from artdump_parsers.model.value_types import ValueType
from dumpbuilder.hprof.writer import add_snapshot, start_file
from dumpbuilder.library import HASH_MAP, LINKED_LIST, LINKED_NODE
from tests.support.framework import App

OBJECT = "java.lang.Object"
BITMAP = "android.graphics.Bitmap"
NOWHERE = 0x7F000008


class OddApp(App):
    def __init__(self, android="14"):
        super().__init__(android)
        self.omitted = []
        self.additions = []
        """Each is given the raw file, which lacks only its end record."""

    def raw(self, **options):
        options["omit"] = self.omitted
        raw = start_file(self.dump, options)
        add_snapshot(raw, self.dump, options)
        raw.parts.pop()
        for add in self.additions:
            add(raw)
        raw.parts.sort(key=lambda record: record[0] == Tag.HEAP_DUMP_SEGMENT)
        return raw

    def to_bytes(self, **options):
        raw = self.raw(**options)
        raw.end()
        return raw.to_bytes()

    def node(self, next=None, other=None, id=None):
        return self.dump.new(
            self.cls("app.Node", next="object", other="object"), next=next, other=other, id=id
        )

    def add_records(self, make):
        self.additions.append(lambda raw: raw.segment(*make(raw)))

    def raw_class(self, raw, id, **members):
        return raw.sub(SubTag.CLASS_DUMP, id=id, superclass=self.dump.classes[OBJECT].id, **members)


def ids_across_the_sign_bit(app, low_id=0x7FFFFFF8, high_id=0x80000000):
    low = app.node(id=low_id)
    low["next"] = high = app.node(low, id=high_id)
    return app.hold(low), high


def one_id_twice(app):
    """The second record refers to the spare, and the first to nothing."""
    twice, spare = app.hold(app.node()), app.node()

    def again(raw):
        data = b"".join(map(raw.records.id.build, (spare.id, 0, twice.cls.id))) + bytes(4)
        return [raw.sub(SubTag.INSTANCE_DUMP, id=twice.id, class_id=twice.cls.id, data=data)]

    app.add_records(again)
    return twice, spare


def dangling_root_and_element(app):
    app.dump.root(NOWHERE, "jni_global")
    target = app.node()
    return app.hold(app.dump.array(OBJECT, [None, NOWHERE + 8, target])), target


def array_of_a_class_that_failed_to_load(app):
    failed, element = app.dump.define("app.Failed", rooted=False), app.node()
    app.omitted.append(failed)
    return app.hold(app.dump.array(failed, [element])), element


def root_on_an_unknown_thread(app):
    app.library.thread("main")
    app.dump.root(target := app.node(), "native_stack", thread=2)
    return target


def class_rooted_in_another_heap(app):
    activity = app.activity(True)
    holder = app.dump.define("app.Sticky", statics={"sActivity": activity}, rooted=False)
    app.add_records(
        lambda raw: [
            raw.sub(SubTag.HEAP_DUMP_INFO, heap=ord("Z"), name=raw.string("zygote")),
            raw.sub(SubTag.ROOT_STICKY_CLASS, id=holder.id),
        ]
    )
    return activity


def repeated_roots(app, times):
    holder = app.dump.define("app.Rooted", statics={"sNode": app.node()})
    app.dump.root(holder, "vm_internal")
    app.add_records(lambda raw: [raw.sub(SubTag.ROOT_STICKY_CLASS, id=holder.id) * times])
    return holder


def two_classes_of_one_name(app, name, field, dead_value, live_value, fields=None):
    dead = app.dump.define(name, fields, {field: dead_value}, loader=app.dump.loader(), rooted=False)
    return dead, app.dump.define(name, fields, {field: live_value})


def load_records_without_classes(app):
    def add(raw):
        for id in (1, 3):
            raw.load_class(id, "java/lang/Object" if app.dump.dialect.is_jvm else OBJECT)
        return [raw.sub(SubTag.ROOT_STICKY_CLASS, id=id) for id in (1, 3)]

    app.add_records(add)


def instance_without_a_class(app, id=0x60000000):
    app.hold(id)
    app.add_records(lambda raw: [raw.sub(SubTag.INSTANCE_DUMP, id=id, class_id=0x999, data=bytes(12))])
    return id


def without_a_name(app, cls, has_load_record):
    def edit(raw):
        id_bytes = raw.records.id.build(cls.id)
        raw.parts[:] = [p for p in raw.parts if not (p[0] == Tag.LOAD_CLASS and p[13:].startswith(id_bytes))]
        if has_load_record:
            raw.record(Tag.LOAD_CLASS, serial=9999, id=cls.id, name=0x123456)

    app.additions.append(edit)


AWKWARD_NAMES = ("$Proxy3", "app.Main$$Lambda$1/1078694789", "app.-$$Lambda$Main$x-y_z")


def awkward_names(app):
    return [app.hold(app.new(name, target=app.node())) for name in AWKWARD_NAMES]


def two_statics_of_one_name(app, id=0x61000000):
    held = [app.node(), app.node()]

    def add(raw):
        raw.load_class(id, "app.Twice")
        statics = [{"name": raw.string("sSame"), "type": ValueType.OBJECT, "value": each.id} for each in held]
        return [
            app.raw_class(raw, id, instance_size=8, statics=statics),
            raw.sub(SubTag.ROOT_STICKY_CLASS, id=id),
        ]

    app.add_records(add)
    return id, held


def thread_whose_name_dangles(app, serial=40):
    app.dump.root(app.dump.new("java.lang.Thread", name=NOWHERE + 16), "thread_object", thread=serial)
    app.dump.root(activity := app.activity(True), "java_frame", thread=serial)
    return activity


def unusual_collections(app):
    """Each collection, and what it holds."""
    dump, held = app.dump, [app.node() for _ in range(3)]
    entry = app.new("java.util.HashMap$HashMapEntry", key="k", value=held[0], next=None)
    old_map = dump.new(HASH_MAP, table=dump.array(entry.cls, [None, entry]), size=1)
    last = dump.new(LINKED_NODE, item=held[1])
    last["prev"] = first = dump.new(LINKED_NODE, item=None, next=last)
    # A field that should hold an array holds something else.
    odd_list = dump.new("java.util.ArrayList", elementData=held[2], size=1)
    app.hold(app.new("java.util.HashSet", map=None), "app.Sets")
    app.hold(old_map, "app.Maps")
    app.hold(dump.new(LINKED_LIST, first=first, last=last, size=2), "app.Lists")
    app.hold(odd_list, "app.Odd")
    return held


def bitmaps_without_pixels(app):
    cls = app.cls(BITMAP, mWidth="int", mHeight="int", mNativePtr="long")
    live, cleaned = (app.hold(app.dump.new(cls, mWidth=100, mHeight=50)) for _ in range(2))
    app.library.register_native(live, 20_000)
    cleaner = app.library.register_native(cleaned, 20_000)
    cleaner.cls.statics["first"], cleaner["next"], cleaner["prev"] = cleaner["next"], cleaner, cleaner
    cleaner.cls.statics["first"]["prev"] = None
    app.hold(cleaner)
    return live, cleaned


def weak_short_cut(app):
    target = app.node()
    app.hold(app.dump.new(app.cls("app.Weak", "java.lang.ref.WeakReference"), referent=target), "app.Short")
    steps = [target]
    for _ in range(3):
        steps.insert(0, app.node(steps[0]))
    app.hold(steps[0], "app.Long")
    return steps


def graph_that_misleads_a_breadth_first_search(app):
    c = app.node()
    b = app.node(c)
    a, e = app.node(b, c), app.node(b)
    d = app.node(e)
    return {"r": app.hold(app.node(a, d)), "a": a, "b": b, "c": c, "d": d, "e": e}


def all_at_once():
    """A whole dump, with two leaks."""
    app = OddApp()
    for add in (
        ids_across_the_sign_bit,
        one_id_twice,
        dangling_root_and_element,
        array_of_a_class_that_failed_to_load,
        root_on_an_unknown_thread,
        class_rooted_in_another_heap,
        load_records_without_classes,
        awkward_names,
        two_statics_of_one_name,
        thread_whose_name_dangles,
        unusual_collections,
        bitmaps_without_pixels,
        weak_short_cut,
        graph_that_misleads_a_breadth_first_search,
    ):
        add(app)
    repeated_roots(app, 50)
    two_classes_of_one_name(app, "app.Twin", "sHeld", NOWHERE + 24, app.node())
    without_a_name(app, app.dump.define("app.Nameless"), has_load_record=True)
    for _ in range(2):
        app.hold(app.dump.string("half a pair: \ud83d"))
    return app
