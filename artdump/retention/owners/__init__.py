"""Field paths that hold the heap. Kernels fold objects into a tree of paths; Python names its heaviest."""
