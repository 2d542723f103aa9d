"""How the JDK's, Android's, AndroidX's and Kotlin's collections keep their contents in arrays."""

from typing import NamedTuple


class Backing(NamedTuple):
    """Each field is given by all the names that it has had, with | between them."""

    slots: str
    """The array of the elements or the values."""
    beside: tuple[str, ...] = ()
    """Arrays that grow with it: keys, hashes or a scatter map's metadata."""
    size: str = ""
    """The number of entries, where `slots` may be primitive."""


_SPARSE = Backing("mValues|values", ("mKeys|keys",), "mSize|size")
_ARRAY_MAP = Backing("mArray|array", ("mHashes|hashes",))
_PRIMITIVES = ("Int", "Long", "Float", "Double")
_KINDS = (*_PRIMITIVES, "Object")


def _each(names: str, backing: Backing, *packages: str) -> dict[str, Backing]:
    return {f"{package}.{name}": backing for package in packages for name in names.split()}


_ANDROIDX = "androidx.collection"
_COMPAT = (_ANDROIDX, "android.support.v4.util")
BACKINGS = {
    **_each("ArrayList Vector", Backing("elementData|array"), "java.util"),
    **_each("concurrent.ArrayBlockingQueue", Backing("items"), "java.util"),
    **_each("ArrayDeque", Backing("elements"), "java.util"),
    **_each("PriorityQueue concurrent.PriorityBlockingQueue", Backing("queue"), "java.util"),
    **_each(
        "HashMap Hashtable WeakHashMap IdentityHashMap concurrent.ConcurrentHashMap",
        Backing("table"),
        "java.util",
    ),
    **_each("ArrayMap ArraySet", _ARRAY_MAP, "android.util"),
    **_each("SimpleArrayMap ArraySet", _ARRAY_MAP, *_COMPAT),
    **_each(
        "SparseArray SparseBooleanArray SparseIntArray SparseLongArray LongSparseArray LongSparseLongArray"
        " IntArray LongArray",
        _SPARSE,
        "android.util",
    ),
    **_each("SparseArrayCompat LongSparseArray", _SPARSE, *_COMPAT),
    **_each("CircularArray", Backing("mElements|elements"), *_COMPAT),
    **_each(
        " ".join(["ScatterMap", *(f"{key}{value}Map" for key in _KINDS for value in _KINDS)]),
        Backing("values", ("keys", "metadata"), "_size"),
        _ANDROIDX,
    ),
    **_each(
        " ".join(f"{kind}Set" for kind in ("Scatter", "OrderedScatter", *_PRIMITIVES)),
        Backing("elements", ("metadata", "nodes"), "_size"),
        _ANDROIDX,
    ),
    **_each(" ".join(f"{kind}List" for kind in _KINDS), Backing("content", size="_size"), _ANDROIDX),
    **_each("MutableVector", Backing("content"), "androidx.compose.runtime.collection"),
    **_each("ArrayDeque", Backing("elementData"), "kotlin.collections"),
}
