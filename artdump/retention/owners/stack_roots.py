"""Leaves out the local variables that only happen to point at what something else holds."""

from dataclasses import replace

import numpy as np

from artdump.retention.search import Search
from artdump.retention.view import STACK_ROOTS, Retention


def without_redundant_stack_roots(retention: Retention) -> Retention:
    """Drops the stack roots whose objects other roots reach. Reachability is unchanged."""
    view, roots = retention.view, retention.view.roots
    is_local = np.isin(roots.kinds, STACK_ROOTS)
    if not is_local.any():
        return retention
    search = Search(view.graph, keeps_paths=False)
    search.start_from(roots.objects[~is_local])
    if view.immortal_as is not None:
        search.adopt(view.immortal)
    is_kept = ~is_local | np.isin(roots.objects, search.needed_roots(roots.objects[is_local]))
    if is_kept.all():
        return retention
    return Retention(replace(view, roots=roots.take(np.flatnonzero(is_kept))), retention.weakest)
