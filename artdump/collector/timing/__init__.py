"""Times two scanners, as compiled code on the host."""
