"""Seeded random heaps, with every kind of object, class, root and space."""

import random

from dumpbuilder import ROOT_KINDS, Dump

TYPES = ("object", "object", "object", "long", "double", "int", "float", "char", "short", "boolean", "byte")
DANGLING_ID = 0x7F000008


def random_heap(seed, android="14", pointer_size=8, objects=120, classes=14):
    rng = random.Random(seed)
    dump = Dump(android=android, pointer_size=pointer_size)
    strengths = ["SoftReference", "WeakReference", "PhantomReference"]
    strengths.append("Finalizer" if android == "jvm" else "FinalizerReference")
    references = [dump.classes[f"java.lang.ref.{name}"] for name in strengths]
    loader = dump.loader()

    def space():
        return rng.choice(["app", "app", "app", "zygote", "image"])

    bases = [dump.classes["java.lang.Object"], dump.classes["java.lang.ClassLoader"], *references]
    concrete, defined = references * 2, []
    for number in range(classes):
        shape = rng.choice(["concrete"] * 4 + ["abstract", "interface"])
        # Now and then enough fields to overflow the reference bitmap.
        field_count = 0 if shape == "interface" else rng.choice([0, 0, 1, 2, 3, 5, 70])
        static_types = rng.choices(TYPES, k=rng.choice([0, 0, 1, 2, 3, 6]))
        cls = dump.define(
            f"app.C{number}",
            fields={f"f{number}_{i}": kind for i, kind in enumerate(rng.choices(TYPES, k=field_count))},
            statics={f"s{i}": (kind, None if kind == "object" else 0) for i, kind in enumerate(static_types)},
            extends=None if shape == "interface" else rng.choice(bases[:1] * 4 + bases),
            loader=rng.choice([None, loader]),
            space=space(),
            abstract=shape == "abstract",
            interface=shape == "interface",
            virtual_methods=rng.randrange(4),
        )
        defined.append(cls)
        bases += [cls] * (shape != "interface")
        concrete += [cls] * (shape == "concrete")

    instances = [dump.new(rng.choice(concrete), space=space()) for _ in range(objects * 6 // 10)]
    arrays = [
        dump.array(rng.choice(["java.lang.Object", *defined]), rng.randrange(5), space=space())
        for _ in range(objects // 10)
    ]
    leaves = [
        dump.string(rng.choice(["", "hi", "héllo", "x" * 9]), space=space()) for _ in range(objects // 6)
    ]
    leaves += [
        dump.array(rng.choice(TYPES[3:]), rng.randrange(9), space=space()) for _ in range(objects // 8)
    ]
    everything = [loader, *instances, *arrays, *leaves, *defined]
    if android not in ("jvm", "dalvik"):
        everything.append(dump.dex_cache(rng.sample(leaves, 2)))

    density = rng.choice([0.1, 0.25, 0.5])

    def target(chance):
        if rng.random() > chance:
            return None
        return DANGLING_ID if rng.random() < 0.03 else rng.choice(everything)

    for slots in [cls.statics for cls in defined] + [s for each in instances for s in each.slots.values()]:
        for name, kind in slots.types.items():
            if kind == "object":
                slots[name] = target(0.9 if name == "referent" else density / (1 + len(slots.types) // 10))
    for array in arrays:
        for index in range(array.length):
            array[index] = target(density)
    for _ in range(rng.randrange(12)):
        dump.root(target(1), rng.choice(ROOT_KINDS[:9] if android == "jvm" else ROOT_KINDS))
    return dump


def random_graph(seed, nodes, density):
    """Nodes with three references each, a few of them roots. Also returns the nodes."""
    rng = random.Random(seed)
    dump = Dump(boot_space="app")
    node = dump.define("app.Node", dict.fromkeys("abc", "object"))
    made = [dump.new(node) for _ in range(nodes)]
    for number, each in enumerate(made):
        for field in "abc":
            # Mostly near neighbours, which makes for deep dominator trees.
            reach = rng.choice([2, 3, 3, nodes])
            each[field] = made[(number + rng.randint(-1, reach)) % nodes] if rng.random() < density else None
    for each in rng.sample(made, min(nodes, rng.randint(1, 3))):
        dump.root(each)
    return dump, made
