"""Reachability and dominators straight from their definitions."""

LEVELS = ("strong", "soft", "finalizer", "weak", "phantom")


def edges_of(heap, weakest):
    """By object: the objects that it holds."""
    edges = {}
    for obj in heap.objects.values():
        held = [obj.cls.id, *obj.references]
        for each in obj.chained:
            held.remove(each)
        if obj.referent and LEVELS.index(obj.cls.kind.removesuffix("_reference")) <= LEVELS.index(weakest):
            held.append(obj.referent)
        edges[obj.id] = [each for each in held if each in heap.objects]
    return edges


def reached(edges, roots, without=None):
    seen = set(roots) - {without}
    waiting = list(seen)
    while waiting:
        for held in edges[waiting.pop()]:
            if held not in seen and held != without:
                seen.add(held)
                waiting.append(held)
    return seen


def levels_of(heap, roots):
    levels = dict.fromkeys(heap.objects, "unreachable")
    for level in reversed(LEVELS):
        levels |= dict.fromkeys(reached(edges_of(heap, level), roots), level)
    return levels


def retained_sets(edges, roots):
    """Remove each object and count again."""
    everything = reached(edges, roots)
    return {each: everything - reached(edges, roots, without=each) for each in everything}


def immediate_dominators(retained):
    """None for an object that only the roots together dominate."""
    return {
        each: min(
            (one for one in retained if one != each and each in retained[one]),
            key=lambda one: len(retained[one]),
            default=None,
        )
        for each in retained
    }
