"""What fills a heap, as a few findings: where memory piles up, then leaks and waste."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from artdump.android.heap import AndroidHeap
from artdump.android.leaks.fixes import fixes_table
from artdump.android.leaks.inquiry import Leaks
from artdump.android.leaks.tables import causes_table, path_writer
from artdump.android.piles import Pile, pile_words, piles_in, weight_of, whereabouts
from artdump.android.threads import frame_that_threw
from artdump.android.waste.duplicates import repeats_in
from artdump.android.waste.sparse_collections import sparse_collections
from artdump.core.paths import Link, Path
from artdump.heap.class_names import simple_name
from artdump.retention.levels import Level
from artdump.retention.search import Search
from artdump.retention.stacks import method_words
from artdump_parsers.model.classes import REFERENCE
from artdump_parsers.model.snapshot import RootKind
from artdump_parsers.model.spaces import Space
from artdump_parsers.plurals import counted

OWNER, LEAK, WASTE = "owner", "leak", "waste"
UNFINALIZED = "(finalizer's queue)"
_WORTH_A_MENTION, _A_CAUSE = 0.01, 0.25
_LITTLE = 4 << 20
"""No runtime's limit is as low."""
_FINALIZERS = ("java.lang.ref.Finalizer", "java.lang.ref.FinalizerReference")


class Finding(NamedTuple):
    kind: str
    subject: str
    retained_bytes: int
    retained_native_bytes: int
    id: str | None
    text: str
    command: str
    key: str
    """The same for the same cause in another dump."""


def owner_findings(android: AndroidHeap) -> list[Finding]:
    """The likeliest cause first."""
    tree = android.owners(Level.SOFT)
    piles, held = piles_in(tree), tree.java_bytes + tree.native_bytes
    backlog = list(_backlog_findings(android, held))
    found = sorted([*_pile_findings(android, piles), *backlog], key=_weight, reverse=True)
    is_explained = (
        backlog
        or held > _LITTLE
        or any(each.subject.is_own_code and weight_of(each.subject) > _A_CAUSE * held for each in piles)
    )
    return found if is_explained else [*_allocation_findings(android), *found]


def _weight(finding: Finding) -> int:
    return finding.retained_bytes + finding.retained_native_bytes


def _backlog_findings(android: AndroidHeap, held: int) -> Iterator[Finding]:
    """What waits for its finalizer has no owner, and yet is not free."""
    values, heap = android.values, android.heap
    references = values.instances_of(*_FINALIZERS)
    queued = references[values.references(references, REFERENCE, "next") >= 0]
    zombies = values.references(references, _FINALIZERS[1], "zombie")
    waiting = np.append(values.references(queued, REFERENCE, "referent"), zombies)
    if not len(waiting := waiting[waiting >= 0]):
        return
    search = Search(android.view.graph, keeps_paths=True)
    search.levels[android.ownership(Level.SOFT).levels <= Level.SOFT.value] = Level.STRONG
    search.start_from(waiting)
    java, native = (
        int(android.view.sizes[search.order].sum()),
        int(android.view.native.of(search.order).sum()),
    )
    if java + native > _A_CAUSE * held:
        commonest = np.bincount(heap.objects.classes[waiting]).argmax()
        own, name = waiting[heap.objects.classes[waiting] == commonest], heap.classes.names[commonest]
        stuck = whereabouts(android, values.instances_of("java.lang.ref.Finalizer$FinalizerThread"), "thread")
        text = f"{len(own):,} {simple_name(name)} are in the finalizer's queue."
        text += stuck if android.stacks.by_thread else ""
        id = hex(heap.objects.ids[own[0]])
        yield Finding(
            OWNER, UNFINALIZED, java, native, id, text, "artdump threads DUMP", f"{UNFINALIZED}: {name}"
        )


def _allocation_findings(android: AndroidHeap) -> Iterator[Finding]:
    if frame := frame_that_threw(android):
        method = method_words(frame)
        text = f"Little is held, so one allocation in {method} was probably too large."
        yield Finding(OWNER, f"an allocation in {method}", 0, 0, None, text, "artdump threads DUMP", method)


def _pile_findings(android: AndroidHeap, piles: list[Pile]) -> list[Finding]:
    return [
        Finding(
            OWNER,
            str(pile.subject.path),
            pile.java_bytes,
            pile.native_bytes,
            (id := hex(pile.subject.example_id)),
            pile_words(android, pile),
            "artdump threads DUMP"
            if pile.subject.step.root is RootKind.THREAD_OBJECT
            else f"artdump show DUMP {id}",
            _key_of(pile),
        )
        for pile in piles
    ]


def _key_of(pile: Pile) -> str:
    """Sharers come and go, and so does whichever of a method's locals holds the most."""
    first, *rest = pile.subject.path
    if first.link is Link.SHARED:
        first = first._replace(sharers=tuple(sorted(first.sharers)[:1]), is_widely_shared=False)
    # A path without a name of the app's says too little.
    what = "" if pile.subject.is_own_code else f": {pile.crowd.class_name}"
    if pile.subject.is_pool and what:
        return pile.subject.class_name + what
    return first.method or str(Path([first, *rest])) + what


def leak_findings(leaks: Leaks) -> Iterator[Finding]:
    fixes = fixes_table(path_writer(leaks), leaks.found).groupby("leak").fix.first()
    for cause in causes_table(leaks).to_dict("records"):
        name, others = simple_name(cause["class"]), cause["objects"] - 1
        held = "" if pd.isna(cause["suspect"]) else f" by {cause['suspect']}"
        text = f"{name} is still held{held}, although {cause['why']}"
        text += (
            f", and so {'is' if others == 1 else 'are'} {counted(others, 'other object')}." if others else "."
        )
        text += f" Fix: {fixes[cause['leak']]}." if cause["leak"] in fixes else ""
        yield Finding(
            LEAK,
            f"{cause['class']}, held{held}" if held else cause["class"],
            cause["retained_bytes"],
            cause["retained_native_bytes"],
            cause["id"],
            text,
            "artdump leaks DUMP",
            cause["fingerprint"],
        )


def waste_findings(android: AndroidHeap) -> list[Finding]:
    """One for each kind of waste, with its largest example. An app can do nothing about the zygote's."""
    found, (repeats, _) = [], repeats_in(android, Space.APP)
    collections = sparse_collections(android, Space.APP)

    def owner_of(row: Any) -> Any:
        return android.owner_names(np.array([row.owner]))[0]

    for kind, rows in repeats.groupby("kind", sort=False):
        first = rows.iloc[0]
        text = f"Repeated {kind}s, most of all {first.copies:,} copies in {owner_of(first)}."
        found.append(
            _waste(
                f"repeated {kind}s", rows.wasted_bytes.sum(), rows.wasted_native_bytes.sum(), first.id, text
            )
        )
    if len(collections):
        first = collections.iloc[0]
        example = f"{first.instances:,} {simple_name(first['class'])} in {owner_of(first)}"
        text = f"Empty and mostly empty collections, most of all {example}."
        found.append(_waste("empty collections", collections.wasted_bytes.sum(), 0, first.id, text))
    return sorted(found, key=_weight, reverse=True)


def worth_a_mention(findings: list[Finding], held: int) -> list[Finding]:
    return [each for each in findings if each.kind != WASTE or _weight(each) >= _WORTH_A_MENTION * held]


def _waste(subject: str, java: int, native: int, id: str, text: str) -> Finding:
    return Finding(WASTE, subject, int(java), int(native), id, text, "artdump duplicates DUMP", subject)


def findings_table(findings: list[Finding]) -> pd.DataFrame:
    table = pd.DataFrame(findings, columns=list(Finding._fields))
    return table.astype({name: "int64" if name.endswith("bytes") else "string" for name in Finding._fields})
