"""Kernels, threads, columns and progress. Nothing here knows what a heap is."""
