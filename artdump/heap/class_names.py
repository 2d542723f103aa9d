"""What class names tell: their package, and the part that survives from one run or build to the next."""

import re
from collections.abc import Iterable
from functools import lru_cache

from artdump_parsers.model.classes import MERGED
from artdump_parsers.model.made_up_names import scope_of
from artdump_parsers.model.value_types import PRIMITIVE_CLASS_NAMES

_GENERATED = re.compile(
    r"(?P<lambda>\$\$Lambda|\$\$ExternalSyntheticLambda|\$\$InternalSyntheticLambda)[\w$+./-]*"
    r"|(?P<proxy>\$Proxy)\d+"
)
# As D8 named lambdas before it used a suffix: the host class, then a hash.
_HASHED_LAMBDA = re.compile(r"-\$\$Lambda\$(?P<host>[\w$]+?)\$[\w-]{27}(?![\w-])")
_SHORT_NAME = re.compile(r"[a-zA-Z]{1,2}\d?(\$[a-zA-Z]{1,2}\d?)*")
_MOST_MERGED = 3


def looks_obfuscated(name: str) -> bool:
    """For the name of a class or of a field."""
    return _SHORT_NAME.fullmatch(split_name(name)[1]) is not None


def split_name(name: str) -> tuple[str, str]:
    """The package, which may be empty, and the name without it.

    An image's unnamed class is in its dex file, and keeps its whole name, since a bare number says nothing.
    """
    if scope := scope_of(name):
        return scope, name
    package, _, simple = name.rpartition(".")
    return package, simple


def package_of(name: str) -> str:
    """An array class is in its element's package."""
    element = stable_name(name).replace("[]", "")
    if element in PRIMITIVE_CLASS_NAMES:
        return "(primitive arrays)"
    return split_name(element)[0] or "(no package)"


def stable_name(name: str) -> str:
    """Without the numbers, addresses and hashes that tell generated classes apart."""
    if "$" not in name:
        return name
    name = _HASHED_LAMBDA.sub(r"\g<host>$$Lambda", name)
    return _GENERATED.sub(lambda match: "$$Lambda" if match["lambda"] else "$Proxy", name)


def unmerged_name(name: str) -> str:
    return name.partition(MERGED)[0]


def merged_name(name: str, others: Iterable[str]) -> str:
    """It stays as it is if the others read the same, as the lambdas of one class do."""
    names = sorted({simple_name(each) for each in others if stable_name(each) != stable_name(name)})
    more = [f"{len(names) - _MOST_MERGED} more"] * (len(names) > _MOST_MERGED)
    return f"{name}{MERGED}{', '.join(names[:_MOST_MERGED] + more)})" if names else name


@lru_cache(1 << 16)
def simple_name(name: str) -> str:
    """Without the package, and stable."""
    return split_name(stable_name(name))[1]


def top_level_name(name: str) -> str:
    """Of the class in whose source this one, or this lambda, was written."""
    package, simple = split_name(stable_name(unmerged_name(name)))
    return ".".join(filter(None, [package, simple[:1] + simple[1:].partition("$")[0]]))
