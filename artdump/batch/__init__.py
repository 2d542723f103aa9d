"""Many dumps: finding them, and running a function on each."""
