"""Times the scanners from before and after the flags, as compiled code on the host."""
