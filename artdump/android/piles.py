"""Where memory piles up: the field or method of the app's under which a crowd of objects takes much."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from artdump.android.conventions import CONVENTIONS
from artdump.android.entries import collections_of
from artdump.android.heap import AndroidHeap
from artdump.core.paths import Link
from artdump.heap.class_names import simple_name
from artdump.retention.owners.tree import FEW, Owner, OwnerTree
from artdump.retention.stacks import frame_words, method_words
from artdump_parsers.compute.columns import Integers
from artdump_parsers.model.snapshot import RootKind
from artdump_parsers.plurals import counted

_WORTH_A_MENTION = 0.02
_MOST_OF_IT = 0.5
_FAR_MORE = 10
_MOST_WORKERS_TOLD = 2
_WORKER = "java.util.concurrent.ThreadPoolExecutor$Worker"


class Pile(NamedTuple):
    subject: Owner
    """The last step that the app's author would know."""
    crowd: Owner
    """The first that leads to many objects, or else the heaviest's last."""
    java_bytes: int
    native_bytes: int


def weight_of(owner: Owner) -> int:
    return owner.java_bytes + owner.native_bytes


def piles_in(tree: OwnerTree) -> list[Pile]:
    """The largest first. No byte is in two."""
    starts = [each for each in tree.starts if each.link is not Link.GROUP]
    least = min(
        _WORTH_A_MENTION * (tree.java_bytes + tree.native_bytes), max(map(weight_of, starts), default=0)
    )
    crowds = defaultdict(list)
    for start in (each for each in starts if weight_of(each) >= least):
        for crowd in _crowds(start, least, _few_under(start)):
            crowds[_subject_of(crowd)].append(crowd)
    piles = []
    for subject, own in crowds.items():
        nested = [
            each
            for each in crowds
            if each is not subject and next((one for one in _above(each) if one in crowds), None) is subject
        ]
        java, native = (
            subject.java_bytes - sum(each.java_bytes for each in nested),
            subject.native_bytes - sum(each.native_bytes for each in nested),
        )
        piles.append(Pile(subject, max(own, key=weight_of), java, native))
    return sorted(piles, key=lambda each: -each.java_bytes - each.native_bytes)


def _few_under(start: Owner) -> int:
    """A pool's threads are no crowd, if they hold a far larger one."""
    is_outnumbered = any(each.instances > _FAR_MORE * start.instances for each in _heaviest_below(start))
    return max(FEW, _FAR_MORE * start.instances * (_is_a_thread(start) and is_outnumbered))


def _is_a_thread(owner: Owner) -> bool:
    return owner.step.root is RootKind.THREAD_OBJECT


def _crowds(owner: Owner, least: float, few: int) -> Iterator[Owner]:
    heavy = [each for each in owner.children if weight_of(each) >= least]
    if owner.instances > few or sum(map(weight_of, heavy)) < _MOST_OF_IT * weight_of(owner):
        yield owner
    else:
        for each in heavy:
            yield from _crowds(each, least, few)


def _above(owner: Owner) -> Iterator[Owner]:
    while owner.parent:
        yield (owner := owner.parent)


def _subject_of(crowd: Owner) -> Owner:
    """Where a path enters a collection, its position is chance, and so nothing further names the bug."""
    chain = [*reversed(list(_above(crowd))), crowd]
    known = [
        each for each in chain if each.is_own_code and not each.is_capture and each.link is not Link.SHARED
    ]
    lone = [
        each
        for each in known
        if not any(one.link is Link.CONTENTS and one.is_one_class for one in _above(each))
    ]
    # Threads are known by what they hold on to: their pool, or such as their thread-locals.
    pools = [each for each in chain if each.is_pool]
    return (lone or (pools[:1] or chain[:2] if _is_a_thread(chain[0]) else chain[:1]))[-1]


def pile_words(android: AndroidHeap, pile: Pile) -> str:
    """How many of what, and where."""
    crowd, subject = pile.crowd, pile.subject
    if crowd.instances <= FEW and weight_of(crowd) < _MOST_OF_IT * weight_of(subject):
        crowd = subject
    elif (
        crowd is not subject
        and CONVENTIONS.libraries.match(crowd.class_name)
        and crowd.class_name.endswith("[]")
    ):
        # A screen says more than the arrays of its views.
        crowd = next(
            (
                each
                for each in _above(crowd)
                if _is_own_class(each) and (each is subject or subject in _above(each))
            ),
            crowd,
        )
    place, start = _place(subject), subject.link in (Link.ROOT, Link.SHARED)
    pool = next((each for each in _above(crowd) if each.is_pool), None)
    parts = [
        each
        for each in _heaviest_below(crowd)
        if each.class_name != crowd.class_name and "$$Lambda" not in each.class_name
    ]
    own = next((each for each in parts if _is_own_class(each)), None)
    if crowd.instances > FEW and pool:
        each = f", each with {_one(own)}" if own and own.instances >= crowd.instances else ""
        return f"{crowd.instances:,} tasks are queued in {place}{each}.{_workers_words(android, pool)}"
    detail = [each for each in dict.fromkeys([own, *parts[-1:]]) if each]
    mostly = f", mostly for {' with '.join(map(_counted, detail))}" if detail else ""
    if crowd is subject and start:
        return f"{place[0].upper()}{place[1:]}{mostly}."
    if crowd.class_name == "java.lang.Class" and crowd.instances > FEW:
        return f"{place} pins {crowd.instances:,} classes, with their loaders and statics."
    what = f"{_counted(crowd)}{_length_words(android, crowd)}"
    return f"{what} {'is' if crowd.instances == 1 else 'are'} in {place}{mostly}."


def _length_words(android: AndroidHeap, owner: Owner) -> str:
    (length,), (is_known,) = collections_of(android).sizes(np.array([owner.example]))
    return f" of {counted(length, 'entry', 'entries')}" if is_known and owner.instances == 1 else ""


def _is_own_class(owner: Owner) -> bool:
    return not CONVENTIONS.libraries.match(owner.class_name) and "$$Lambda" not in owner.class_name


def _heaviest_below(owner: Owner) -> Iterator[Owner]:
    whole = weight_of(owner)
    while owner.children and weight_of(owner := max(owner.children, key=weight_of)) >= _MOST_OF_IT * whole:
        yield owner


def _place(subject: Owner) -> str:
    step = subject.step
    if step.root in (RootKind.JAVA_FRAME, RootKind.JNI_LOCAL):
        where = f" of {step.method}" if step.method else ""
        return (
            f"{_one(subject)} in a local variable{where}"
            if subject.instances == 1
            else f"{_counted(subject)} in local variables{where}"
        )
    if step.root is RootKind.THREAD_OBJECT:
        return f"{subject.instances:,} running {step.name}"
    if subject.is_pool and not subject.is_own_code and _is_a_thread([subject, *_above(subject)][-1]):
        return f"{_one(subject)} that only its threads hold"
    is_counted = subject.link in (Link.SHARED, Link.ROOT)
    return f"{subject.instances:,} {subject.path}" if is_counted else str(subject.path)


def _counted(owner: Owner) -> str:
    name = simple_name(owner.class_name)
    return (
        f"{owner.instances:,} {name}" if owner.is_one_class else f"{owner.instances:,} objects such as {name}"
    )


def _one(owner: Owner) -> str:
    name = simple_name(owner.class_name)
    return f"{'an' if name[:1].upper() in 'AEIOU' else 'a'} {name}"


def _workers_words(android: AndroidHeap, pool: Owner) -> str:
    values = android.values
    workers = values.instances_of(_WORKER)
    workers = workers[values.references(workers, _WORKER, "this$0") == pool.example]
    threads = np.append(
        values.references(workers, _WORKER, "thread"),
        values.references(np.array([pool.example]), "java.util.Timer", "thread"),
    )
    return whereabouts(android, threads, "worker")


def whereabouts(android: AndroidHeap, threads: Integers, noun: str) -> str:
    roots, stacks = android.view.roots, android.stacks
    serials = np.unique(
        roots.threads[(roots.kinds == RootKind.THREAD_OBJECT) & np.isin(roots.objects, threads)]
    )
    places = Counter[str]()
    for stack in filter(None, map(stacks.by_thread.get, serials.tolist())):
        depth = next((depth for depth, each in enumerate(stack) if stacks.is_own(each)), 0)
        callee = f", in {method_words(stack[depth - 1])}" if depth else ""
        places[frame_words(stack[depth]) + callee] += 1
    if not places:
        return f" It has {counted(len(serials), noun)}."
    if len(serials) == 1:
        return f" Its {noun} is at {next(iter(places))}."
    return "".join(
        f" {count:,} of its {counted(len(serials), noun)} {'is' if count == 1 else 'are'} at {place}."
        for place, count in places.most_common(_MOST_WORKERS_TOLD)
    )
