"""Which classes belong to the platform and to common libraries, and which of them are collections."""

import re

from artdump.retention.owners.conventions import Conventions

_LIBRARIES = (
    r"(java|javax|jdk|sun|com\.sun|android|androidx|dalvik|libcore|kotlin|kotlinx|okio|okhttp3)\.",
    r"com\.android\.(internal|org|okhttp|icu|i18n|dex)\.",
    r"com\.google\.(common|android\.material)\.",
    r"org\.(apache\.(harmony|http)|json|xml|kxml2)\.",
    r"(boolean|byte|char|short|int|long|float|double|void)(\[|$)",
)

_COLLECTIONS = (
    r"java\.util\.(concurrent\.)?(Collections\$|ImmutableCollections\$|Arrays\$)?"
    r"\w*(Map|Set|List|Queue|Deque|Collection|Vector|Stack|Hashtable|Properties|MapN|SetN|ListN|List12)(\$|$)",
    r"java\.lang\.ThreadLocal\$(ThreadLocalMap|Values)",
    r"(android\.util|androidx\.collection|android\.support\.v4\.util)\.\w*(Map|Set|SparseArray|SparseArrayCompat|LruCache)(\$|$)",
    r"kotlin\.collections\.(builders\.)?\w*(Builder|Deque)$",
    r"com\.google\.common\.collect\.",
)

CONVENTIONS = Conventions(re.compile("|".join(_LIBRARIES)), re.compile("|".join(_COLLECTIONS)))
