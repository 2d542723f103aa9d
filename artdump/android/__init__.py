"""What the Android framework keeps in a heap, and where."""
