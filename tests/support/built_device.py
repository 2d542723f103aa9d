"""Processes of a built device, whose totals can be worked out on paper."""

from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import artdump
from artdump.batch import workers
from dumpbuilder import Dump

ZYGOTE_CLASSES = 20


def process(name=None, pointer_size=8, nodes=0, classes=0, lacks=0, boot=0, android="14"):
    """Its zygote has 20 classes with an object each. Its own are `nodes` objects and `classes` classes.

    It has lost the zygote's last `lacks` objects, and `boot` moves the zygote as another boot would.
    """
    dump = Dump(android, pointer_size=pointer_size)
    namer = dump.define("android.ddm.DdmHandleAppName", statics={"mAppName": None}, space="image")
    node = dump.define("android.util.Node", fields={"next": "object"}, space="image")
    for _ in range(boot):
        dump.array("byte", 1000, space="zygote")
    preloaded = [dump.define(f"android.pre.C{number}", space="zygote") for number in range(ZYGOTE_CLASSES)]
    for cls in preloaded[: ZYGOTE_CLASSES - lacks]:
        dump.root(dump.new(cls, space="zygote"))
    namer.statics["mAppName"] = name and dump.string(name)
    for number in range(classes):
        dump.define(f"com.example.Own{number}")
    head = None
    for _ in range(nodes):
        head = dump.new(node, next=head)
    dump.root(head)
    return dump


def survey(*paths, **options):
    """Without worker processes, which take long to start."""
    with patch.object(workers, "IsolatedProcesses", ThreadPoolExecutor):
        return artdump.analyze_device(paths, workers=1, **options)


def write(folder, **dumps):
    folder.mkdir(parents=True, exist_ok=True)
    for name, dump in dumps.items():
        dump.write(folder / f"{name}.hprof")
    return folder


def size_of(dump, space):
    return sum(each.size for each in dump.objects if each.space == space)


def count_of(dump, space):
    return sum(each.space == space for each in dump.objects)
