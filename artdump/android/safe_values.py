"""The few values that a redacted dump keeps: what sizes and the shipped leak rules need."""

import numpy as np

from artdump.android.heap import AndroidHeap
from artdump.android.leaks.rules import read_rules
from artdump.android.thread_names import FIXED_NAME
from artdump.heap.readable import ENUM
from artdump.retention.levels import Level
from artdump_parsers.compute.columns import Ids, Indexes
from artdump_parsers.hprof.redaction import Kept
from artdump_parsers.model.classes import CLASS, DEX_CACHE, THREAD, Role
from artdump_parsers.model.value_types import ValueType

_FIELDS = {
    # Sizes. A string's `hash` would give its text away.
    "java.lang.String": "count offset coder",
    "java.nio.Buffer": "capacity",
    "jdk.internal.vm.StackChunk": "size",
    "libcore.util.NativeAllocationRegistry": "size",
    "android.graphics.Bitmap": "mWidth mHeight mRecycled",
    # Leak rules
    "android.app.Activity": "mDestroyed",
    "android.app.Fragment": "mCalled",
    "android.support.v4.app.Fragment": "mCalled",
    "androidx.fragment.app.Fragment": "mCalled",
    "android.animation.ObjectAnimator": "mRunning mRepeatCount",
    "android.animation.ValueAnimator": "mRunning mRepeatCount",
    "android.os.MessageQueue": "mQuitting mQuiting",
    "android.view.View": "mWindowAttachCount",
    "android.view.Window": "mDestroyed",
    "androidx.compose.runtime.CompositionImpl": "disposed state",
    "androidx.lifecycle.ViewModel": "mCleared",
    "androidx.lifecycle.viewmodel.internal.ViewModelImpl": "isCleared",
    "leakcanary.KeyedWeakReference": "retainedUptimeMillis",
}
_STATICS = {"android.os.Build$VERSION": "SDK_INT", "dalvik.system.ZygoteHooks": "inZygoteProcess"}
_TEXT_BOXES = ("Byte", "Character")
_LIFECYCLE = ("INITIALIZED", "CREATED", "STARTED", "RESUMED")


def safe_values(android: AndroidHeap) -> Kept:
    heap, values, classes = android.heap, android.values, android.heap.classes
    fields, statics = classes.fields, np.zeros(len(classes.statics.types), np.bool_)
    # The runtime's own words.
    is_kept = classes.named(CLASS, DEX_CACHE)[fields.owners] & (fields.roles == Role.DECLARED.value)
    for class_name, names in _FIELDS.items():
        for name in names.split():
            is_kept[classes.declared_fields(class_name, name)] = True
    for class_name, name in _STATICS.items():
        statics[classes.declared_statics(class_name, name)] = True
    # What was zeroed once must not pass for real the second time.
    gone = np.fromiter(heap.origin.redacted_fields, np.int64)
    is_kept[gone[gone >= 0]], statics[~gone[gone < 0]] = False, False

    compared = (
        each.operand for rule in read_rules().rules for each in rule.conditions if each.test == "equals"
    )
    states = {*_LIFECYCLE, *(text for each in compared if isinstance(each, tuple) for text in each)}
    strings = np.append(
        values.references(values.instances_of(THREAD), THREAD, "name"),
        values.references(values.instances_of(ENUM), ENUM, "name"),
    )
    is_safe = [
        bool(text and (text in states or FIXED_NAME.fullmatch(text))) for text in values.texts(strings)
    ]
    strings = strings[np.array(is_safe, np.bool_)]
    found, arrays = values.characters(strings)[0], values.references(strings, "java.lang.String", "value")
    # An old string may be a part of a longer array.
    is_whole = (arrays < 0) | (heap.snapshot.contents.payloads(np.maximum(arrays, 0)).sizes == found.sizes)
    return Kept(
        is_kept & (fields.types != ValueType.OBJECT.value) & (not android.is_zeroed),
        statics,
        found.starts[is_whole],
        *_cached_boxes(android),
    )


def _cached_boxes(android: AndroidHeap) -> tuple[Indexes, Ids, Ids, Ids]:
    """A cached box's place in its cache, and so its address, is its value.

    Boxes with the same dominator are shuffled, which changes no result. Text would show through that, so the
    app's bytes and characters all become one.
    """
    values, tree = android.values, android.retention(Level.SOFT).tree
    caches, columns = [], []
    for name in (*_TEXT_BOXES, "Short", "Integer", "Long"):
        box = f"java.lang.{name}"
        statics = ((f"{box}${name}Cache", "cache"), (box, "SMALL_VALUES"), (box, "VALUES"))
        caches.append(np.concatenate([values.static_references(*each) for each in statics]))
        held = np.concatenate([caches[-1][:0], *map(values.elements, caches[-1])])
        own = np.unique(held[held >= 0])
        dominators = tree.dominators[tree.positions[own]]
        shuffled = own[np.lexsort((np.random.default_rng().random(len(own)), dominators))]
        in_app = own[:1].repeat(len(own)) if name in _TEXT_BOXES else shuffled
        columns.append(np.stack([own[np.argsort(dominators)], shuffled, in_app]))
    arrays, boxes = np.concatenate(caches), np.hstack(columns)
    old, new, in_app = (android.heap.objects.ids[each] for each in boxes[:, np.argsort(boxes[0])])
    return arrays[arrays >= 0], old, new, in_app
