"""Who holds what: reachability, dominators, paths, owners and diffs. It knows nothing of Android."""
