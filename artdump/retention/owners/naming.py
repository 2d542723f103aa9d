"""Names the heaviest paths of a folded heap. The smallest ones count with the paths above them."""

from collections.abc import Collection

import numpy as np

from artdump.core.paths import Link, Step
from artdump.heap.class_names import stable_name
from artdump.retention.owners import trie
from artdump.retention.owners.folded_heap import FoldedHeap
from artdump.retention.owners.sharers import Sharers, texts_of
from artdump.retention.owners.tree import FEW, Owner, OwnerTree
from artdump_parsers.compute.blocks import side_by_side
from artdump_parsers.compute.columns import Bools, Longs
from artdump_parsers.model.classes import STRING
from artdump_parsers.notices import Notice, warning

_MOST_NAMED = 5000
# Most apps have more paths than are named. That matters once those hold this share of the heap.
_WORTH_A_NOTICE = 0.05
# Among more sharers than this, no three are to blame for a crowd of strings or arrays.
_MANY_SHARERS = 12


def owner_tree(folded: FoldedHeap, wanted: Collection[str] = ()) -> OwnerTree:
    """Names the heaviest paths, and however little they hold, those `wanted`, as a user wrote them."""
    java, native = folded.bytes_by_node()
    weights = java + native
    is_named = _heaviest(weights)
    if wanted:
        _add_wanted(folded, wanted, is_named)
    kept = np.flatnonzero(is_named)[1:]
    contents, sharers = side_by_side(
        lambda: folded.contents(kept),
        lambda: Sharers(folded, kept[folded.labels[kept] >= trie.SHARED_LABEL_BASE]),
    )
    instances, examples, is_one_class = contents
    class_rows, ids = folded.view.objects.classes[examples], folded.view.objects.ids[examples]
    ways_in = sharers.ranked(dict(zip(kept.tolist(), instances.tolist(), strict=True)))

    classes, words, named = folded.view.heap.classes, folded.words, dict[int, Owner]()
    is_leaf = (classes.is_array & ~classes.is_object_array) | classes.named(STRING)
    for row, node in enumerate(kept.tolist()):
        parent, label = named.get(int(folded.parents[node])), int(folded.labels[node])
        step, is_own_code, is_generic = words.step(label), words.is_own_code(label), False
        if label >= trie.SHARED_LABEL_BASE:
            ways = ways_in.get(node, [])
            paths, is_generic = texts_of(ways), bool(folded.folding.is_generic[class_rows[row]])
            is_wide = is_generic and int(instances[row]) > FEW and len(paths) > _MANY_SHARERS
            step = Step(Link.SHARED, step.name, sharers=paths, is_widely_shared=is_wide)
            is_own_code |= not is_wide and any(way.is_own_code for way in ways[:1])
        named[node] = Owner(
            parent,
            step,
            words.key(label),
            is_own_code,
            java_bytes=int(java[node]),
            native_bytes=int(native[node]),
            instances=int(instances[row]),
            class_name=stable_name(classes.names[class_rows[row]]),
            is_one_class=bool(is_one_class[row]),
            is_leaf=bool(is_leaf[class_rows[row]]),
            node=node,
            example=int(examples[row]),
            example_id=int(ids[row]) * bool(instances[row]),
            is_pool=bool(folded.folding.is_pool[class_rows[row]]),
            is_capture=words.is_capture(label),
            is_known_by_sharers=is_generic,
        )
        if parent:
            parent.children.append(named[node])
    starts = [owner for owner in named.values() if owner.parent is None]
    notices = (*_notices_of_folding(folded, weights, is_named), *sharers.notices)
    return OwnerTree(starts, int(java[trie.ROOT]), int(native[trie.ROOT]), notices)


def _heaviest(weights: Longs) -> Bools:
    """A mask of the nodes to name. No parent is left out: it is as heavy as its child, and comes first."""
    is_named = np.zeros(len(weights), np.bool_)
    least = np.partition(weights, -_MOST_NAMED - 1)[-_MOST_NAMED - 1] if len(weights) > _MOST_NAMED else 0
    nodes = np.flatnonzero(weights >= max(least, 1))
    is_named[nodes[np.argsort(-weights[nodes], kind="stable")[: 1 + _MOST_NAMED]]] = True
    is_named[trie.ROOT] = True
    return is_named


def _add_wanted(folded: FoldedHeap, wanted: Collection[str], is_named: Bools) -> None:
    """Names each next step whose name is in one of the texts, which is more than they ask for.

    Shared objects are left alone: they have no name until their sharers are listed, so no user has seen one.
    """
    text = "\n".join(wanted)

    def is_mentioned(label: int) -> bool:
        step = folded.words.step(label)
        return any(name in text for name in (step.name, *step.aliases))

    is_open = ~is_named & (folded.labels < trie.SHARED_LABEL_BASE)
    while len(nodes := np.flatnonzero(is_open & is_named[folded.parents])):
        labels, which = np.unique(folded.labels[nodes], return_inverse=True)
        is_named[nodes] = np.array(list(map(is_mentioned, labels.tolist())))[which]
        is_open[nodes] = False


def _notices_of_folding(folded: FoldedHeap, weights: Longs, is_named: Bools) -> list[Notice]:
    tops = weights[~is_named & is_named[folded.parents]]
    if tops.sum() <= _WORTH_A_NOTICE * weights[trie.ROOT]:
        return []
    cause = (
        f"the heap has {len(weights) - 1:,} field paths, and only the {_MOST_NAMED:,} heaviest are named."
        f" The others hold {tops.sum() / weights[trie.ROOT]:.0%} of it, none over {tops.max():,} bytes,"
        " and count with shorter paths or as smaller owners"
    )
    return [warning("paths_folded", cause)]
