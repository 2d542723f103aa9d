"""Applies the mappings that Perfetto's tools append to a trace."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import islice

from artdump_parsers import limits
from artdump_parsers.perfetto.messages import Spans, decode
from artdump_parsers.perfetto.schema import DeobfuscationMapping, ObfuscatedClass, ObfuscatedMember

_INSTALLED_APP = re.compile(r"/app/(?:~~[^/]*/)?([A-Za-z]\w*(?:\.\w+)+)-[^/]*/")


@dataclass(frozen=True)
class Renaming:
    name: str
    fields: dict[str, str]


@dataclass
class Renamings:
    class_names: list[str] = field(default_factory=list)
    fields: dict[str, dict[str, str]] = field(default_factory=dict)
    """By the obfuscated class, then field. One that R8 moved has its first class in front."""


def read_mappings(path: str, spans: Spans) -> dict[str, dict[str, Renaming]]:
    """By package, then by obfuscated class name."""
    package, listed = DeobfuscationMapping.PACKAGE_NAME, DeobfuscationMapping.OBFUSCATED_CLASSES
    mappings = decode(spans, parts=[package, listed])
    classes = decode(mappings.parts(listed), parts=list(ObfuscatedClass))
    members = decode(classes.parts(ObfuscatedClass.OBFUSCATED_MEMBERS), parts=list(ObfuscatedMember))
    clear_names = (classes, ObfuscatedClass.DEOBFUSCATED_NAME), (members, ObfuscatedMember.DEOBFUSCATED_NAME)
    limits.check_name_length(path, max(messages.longest(field) for messages, field in clear_names))
    fields = zip(
        members.texts(ObfuscatedMember.OBFUSCATED_NAME),
        members.texts(ObfuscatedMember.DEOBFUSCATED_NAME),
        strict=True,
    )
    renamings = (
        (old, Renaming(new or old, dict(islice(fields, count))))
        for old, new, count in zip(
            classes.texts(ObfuscatedClass.OBFUSCATED_NAME),
            classes.texts(ObfuscatedClass.DEOBFUSCATED_NAME),
            classes.part_counts(ObfuscatedClass.OBFUSCATED_MEMBERS).tolist(),
            strict=True,
        )
    )
    by_package: dict[str, dict[str, Renaming]] = {}
    for name, count in zip(mappings.texts(package), mappings.part_counts(listed).tolist(), strict=True):
        by_package.setdefault(name, {}).update(islice(renamings, count))
    return by_package


def rename(
    names: list[str],
    locations: list[str],
    packages: Collection[str],
    mappings: dict[str, dict[str, Renaming]],
) -> Renamings:
    """A class belongs to the package that its location names, else to one of its process's `packages`."""
    installed = {
        each: match[1] for each in dict.fromkeys(locations) if (match := _INSTALLED_APP.search(each))
    }
    # A graph without any locations gives nothing to tell packages by.
    candidates = [*packages, *installed.values(), *(() if any(locations) else mappings)]
    usual = next((mappings[each] for each in (*candidates, "") if each in mappings), {})
    # A mapping without a package is for the process's own app, and not for WebView or Play services.
    own = {*packages} & {*installed.values()} or {*installed.values()}
    mappings = dict.fromkeys(own, mappings.get("", {})) | mappings
    found = Renamings()
    for name, location in zip(names, locations, strict=True):
        mapping = mappings.get(installed[location], {}) if location in installed else usual
        element, bracket, dimensions = name.partition("[")
        renaming = mapping.get(element)
        found.class_names.append(renaming.name + bracket + dimensions if renaming else name)
        if renaming:
            found.fields[element] = renaming.fields
    return found
