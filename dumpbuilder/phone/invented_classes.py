"""Random classes, with as many fields, statics and distinct names as a phone's."""

import random

from dumpbuilder.heap import Heap
from dumpbuilder.objects import Instance, JavaClass, Value

_WORDS = (
    "Account Action Adapter Alarm Audio Binder Buffer Cache Callback Channel Client Config Cursor Device "
    "Display Event Filter Frame Handler Input Intent Item Layout Listener Loader Manager Message Network "
    "Parser Policy Provider Query Record Request Result Sensor Service Session State Stream Task Token Window"
)
_NOUNS = _WORDS.split()
_FIELD_TYPES = {"object": 55, "int": 22, "boolean": 11, "long": 7, "float": 3, "byte": 1, "double": 1}
_STATIC_TYPES = {"int": 58, "object": 30, "long": 7, "boolean": 5}
_MAX_INHERITED_SIZE = 120


def invent_classes(
    heap: Heap, rng: random.Random, package: str, count: int, space: str, loader: Instance | None = None
) -> list[JavaClass]:
    classes: list[JavaClass] = []
    bases: list[JavaClass] = []
    for number in range(count):
        interface = rng.random() < 0.12
        abstract = not interface and rng.random() < 0.07
        field_count = 0 if interface else int(rng.expovariate(1 / 4.5))
        fields = {f"m{_phrase(rng)}": kind for kind in _types(rng, _FIELD_TYPES, field_count)}
        statics: dict[str, tuple[str, Value]] = {
            _phrase(rng, "_").upper(): (kind, None if kind == "object" else rng.randrange(2))
            for kind in _types(rng, _STATIC_TYPES, int(rng.expovariate(1 / 5)))
        }
        cls = heap.define(
            f"{package}.{rng.choice(_NOUNS).lower()}.{_phrase(rng)}{number}",
            fields,
            statics,
            extends=rng.choice(bases) if bases and not interface and rng.random() < 0.35 else None,
            loader=loader,
            space=space,
            interface=interface,
            abstract=abstract,
            virtual_methods=int(rng.expovariate(1 / 9)),
        )
        classes.append(cls)
        if not interface and cls.object_size < _MAX_INHERITED_SIZE:
            bases.append(cls)
    return classes


def _phrase(rng: random.Random, separator: str = "") -> str:
    return separator.join(rng.choices(_NOUNS, k=rng.choice((2, 3, 4, 4, 4))))


def _types(rng: random.Random, weights: dict[str, int], count: int) -> list[str]:
    return rng.choices(list(weights), list(weights.values()), k=count)
