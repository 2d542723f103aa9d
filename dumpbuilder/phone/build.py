"""Puts a phone's dump together: the boot spaces from one seed, the app space from another."""

import random
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from artdump_parsers.vm.releases import RELEASES
from dumpbuilder.dialect import Dialect
from dumpbuilder.heap import Heap
from dumpbuilder.hprof.segments import space_label
from dumpbuilder.hprof.writer import add_snapshot, start_file
from dumpbuilder.layout import OBJECT_ALIGNMENT
from dumpbuilder.library import Library
from dumpbuilder.objects import JavaClass
from dumpbuilder.phone.block_writer import BlockWriter
from dumpbuilder.phone.catalog import Catalog
from dumpbuilder.phone.invented_classes import invent_classes
from dumpbuilder.phone.links import Links
from dumpbuilder.phone.population import TEXT_POOL_SIZE, Population, populate
from dumpbuilder.phone.ragged import Ints, starts_of

PHONE_RELEASES = [name for name in RELEASES if Dialect(name).since("8.1")]

_BLOCK = 200_000
_MOST_BOOT_OBJECTS = 600_000
_YOUNG_SHARE = 0.08
_LINKABLE_PER_BLOCK = 2000


class Block(NamedTuple):
    space: str
    catalog: Catalog
    objects: Population
    ids: Ints
    links: Links


def write_phone(
    path: Path | str,
    *,
    objects: int = 2_000_000,
    classes: int = 30_000,
    seed: int = 0,
    boot_seed: int = 0,
    boot_objects: int | None = None,
    boot_classes: int | None = None,
    android: str = "14",
    leaks: int = 0,
) -> Path:
    """Writes exactly `objects` real objects, of which `classes` are classes.

    Dumps that agree in `android`, `boot_seed`, `boot_objects` and `boot_classes` have the same image and
    zygote. By default those hold four fifths of the classes, and a third of the other objects up to 600,000.
    `leaks` destroyed activities come on top, each with a share of the app's objects.
    """
    if android not in PHONE_RELEASES:
        raise ValueError(f"choose a release from {', '.join(PHONE_RELEASES)}")
    path = Path(path)
    heap = Heap(android)
    raw = start_file(heap, {})
    text_pool = np.random.default_rng(0).integers(ord("a"), ord("z") + 1, TEXT_POOL_SIZE, np.uint8)
    # Names and classes open the file, but statics can be set only once the objects have addresses.
    with tempfile.TemporaryFile(dir=path.parent) as bulk:

        def write_block(block: Block) -> None:
            label, is_shared = space_label(raw, block.space), block.space != "app"
            writer = BlockWriter(block.catalog, block.objects, block.ids, label, rooted=is_shared)
            bulk.write(writer.write(block.links, text_pool).data)

        fill_phone(heap, write_block, objects, classes, seed, boot_seed, boot_objects, boot_classes)
        if leaks:
            _leak(heap, leaks)
        add_snapshot(raw, heap, {})
        end = raw.parts.pop()
        with path.open("wb") as out:
            out.write(raw.to_bytes())
            bulk.seek(0)
            shutil.copyfileobj(bulk, out)
            out.write(end)
    return path


def fill_phone(
    heap: Heap,
    write_block: Callable[[Block], None],
    objects: int,
    classes: int,
    seed: int = 0,
    boot_seed: int = 0,
    boot_objects: int | None = None,
    boot_classes: int | None = None,
) -> None:
    """Classes and a few objects go into the heap, and all the others to `write_block`."""
    if boot_classes is None:
        boot_classes = classes * 4 // 5
    if boot_objects is None:
        boot_objects = boot_classes + min((objects - classes) // 3, _MOST_BOOT_OBJECTS)
    phone = _Phone(heap, write_block)
    phone.boot(boot_objects, boot_classes, boot_seed)
    phone.start_app(objects - boot_objects, classes - boot_classes, seed)


def _leak(heap: Heap, count: int) -> None:
    """Moves what some statics hold to destroyed activities, which a list of listeners keeps."""
    activity = heap.define("android.app.Activity", {"mDestroyed": "boolean", "mDecor": "object"})
    screen = heap.define("com.example.MainActivity", extends=activity)
    listener = heap.define("com.example.MainActivity$1", {"this$0": "object"})
    own = [cls.statics for name, cls in heap.classes.items() if name.startswith("com.example")]
    held = [(statics, name) for statics in own for name, kind in statics.types.items() if kind == "object"]
    listeners = []
    for statics, name in held[:count]:
        listeners.append(heap.new(listener))
        listeners[-1]["this$0"] = heap.new(screen, mDestroyed=True, mDecor=statics[name])
        statics[name] = None
    heap.define("com.example.Bus", statics={"sListeners": heap.array("java.lang.Object", listeners)})


class _Phone:
    def __init__(self, heap: Heap, write_block: Callable[[Block], None]) -> None:
        self._heap, self._write = heap, write_block
        self._library = Library(heap)
        self._invented: list[JavaClass] = []
        self._linkable: Ints = np.array([cls.id for cls in heap.classes.values()])

    def boot(self, objects: int, classes: int, seed: int) -> None:
        heap, rng = self._heap, random.Random(f"boot {seed}")
        heap.loader(space="zygote")  # Loads the loaders' own classes, which are boot classes.
        to_invent = classes - len(heap.classes)
        _require(to_invent, 20, "boot classes")
        image = invent_classes(heap, rng, "android", to_invent * 7 // 8, "image")
        zygote = invent_classes(heap, rng, "com.android", to_invent - len(image), "zygote")
        self._invented += image + zygote
        catalog = Catalog(heap)
        to_make = objects - len(heap.objects)
        _require(to_make, 10, "boot objects")
        self._fill("image", to_make // 2, image, catalog, rng)
        self._fill("zygote", to_make - to_make // 2, zygote, catalog, rng)

    def start_app(self, objects: int, classes: int, seed: int) -> None:
        heap, rng = self._heap, random.Random(f"app {seed}")
        made_before = len(heap.objects)
        _require(classes, 1, "app classes")
        loader = heap.loader()
        self._library.thread("main")["contextClassLoader"] = loader
        own = invent_classes(heap, rng, "com.example", classes, "app", loader)
        self._invented += own
        to_make = objects - (len(heap.objects) - made_before)
        _require(to_make, 10, "app objects")
        self._fill("app", to_make, own, Catalog(heap), rng)

    def _fill(
        self, space: str, count: int, owners: Sequence[JavaClass], catalog: Catalog, seeds: random.Random
    ) -> None:
        """Adds `count` objects, held by the statics of `owners` and by one rooted array per block."""
        rng = np.random.default_rng(seeds.getrandbits(64))
        names = ["java.lang.Object", *(cls.name for cls in self._invented if cls.instantiable)]
        plain_classes = rng.permutation([catalog.index[name] for name in names])
        statics = [(c.statics, name) for c in owners for name, t in c.statics.types.items() if t == "object"]
        blocks = -(-count // _BLOCK)
        for block in range(blocks):
            share = count // blocks + (block < count % blocks)
            tops = self._write_block(space, share - 1, plain_classes, catalog, rng).tolist()
            holders = statics[block::blocks]
            for (slots, name), top in zip(holders, tops, strict=False):
                slots[name] = top
            self._heap.root(self._heap.object_array("java.lang.Object", tops[len(holders) :], space=space))

    def _write_block(
        self, space: str, count: int, plain_classes: Ints, catalog: Catalog, rng: np.random.Generator
    ) -> Ints:
        objects = populate(catalog, rng, count, plain_classes)
        sizes = catalog.fixed_size[objects.cls] + objects.length * objects.width
        sizes += -sizes % OBJECT_ALIGNMENT
        ids = self._heap.addresses.allocate(space, int(sizes.sum())) + starts_of(sizes)
        young = count - int(count * _YOUNG_SHARE) if space == "app" else count
        links = Links(catalog, objects, ids, rng, young, self._linkable)
        self._write(Block(space, catalog, objects, ids, links))
        self._linkable = np.concatenate([self._linkable, rng.choice(ids[:young], _LINKABLE_PER_BLOCK)])
        return links.tops


def _require(available: int, least: int, what: str) -> None:
    if available < least:
        raise ValueError(f"too few {what}: at least {least - available} more are needed")
