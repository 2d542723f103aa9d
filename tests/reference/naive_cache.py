"""Two levels of set-associative LRU cache, as lists."""

from collections import Counter, defaultdict


class Level:
    def __init__(self, size, ways, line_bytes):
        self.ways = ways
        self.set_count = size // (ways * line_bytes)
        self.sets = defaultdict(list)  # the least recently used first

    def hits(self, line):
        lines = self.sets[line % self.set_count]
        is_hit = line in lines
        if is_hit:
            lines.remove(line)
        elif len(lines) == self.ways:
            lines.pop(0)
        lines.append(line)
        return is_hit


def simulate(accesses, l1_bytes, l1_ways, l2_bytes, l2_ways, line_bytes):
    """From pairs of an address and what it is for, such as "prefetch", to the `cache` table's counts."""
    l1, l2 = Level(l1_bytes, l1_ways, line_bytes), Level(l2_bytes, l2_ways, line_bytes)
    counts, touched = Counter(), set()
    for address, use in accesses:
        line = address // line_bytes
        touched.add(line)
        counts["accesses"] += use != "prefetch"
        for name, level in (("l1_misses", l1), ("l2_misses", l2)):
            if level.hits(line):
                break
            counts[name] += use != "prefetch"
            if use in ("prefetch", "dispatch"):
                counts[f"{use}_{name}"] += 1
    counts["lines"] = len(touched)
    return counts
