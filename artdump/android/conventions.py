"""Which classes belong to the platform and to common libraries, and which of them are collections."""

import re

from artdump.retention.owners.conventions import Conventions

_PLATFORM = (
    r"(java|javax|jdk|sun|com\.sun|android(?!\.(support|arch)\.)|dalvik|libcore)\.",
    r"com\.android\.(internal|org|okhttp|icu|i18n|dex)\.",
    r"org\.(apache\.(harmony|http)|json|xml|kxml2)\.",
    r"com\.(samsung\.android\.(content|emergencymode|knox|smartclip)|lge\.systemservice|oneplus\.util)\.",
)
ACTIVITY, APPLICATION = "android.app.Activity", "android.app.Application"
PLATFORM = re.compile("|".join(_PLATFORM))

_LIBRARIES = (
    *_PLATFORM,
    r"(android|androidx|kotlin|kotlinx|okio|okhttp3|io\.reactivex|com\.bumptech\.glide)\.",
    r"com\.google\.(common|android\.material)\.",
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

_POOLS = (
    r"java\.util\.(concurrent\.(ThreadPoolExecutor|ForkJoinPool)|Timer)$",
    r"kotlinx\.coroutines\.scheduling\.CoroutineScheduler$",
)

CONVENTIONS = Conventions(*(re.compile("|".join(each)) for each in (_LIBRARIES, _COLLECTIONS, _POOLS)))
