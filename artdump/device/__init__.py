"""Many dumps at once: a device, in which what processes share counts once, and a fleet of devices."""
