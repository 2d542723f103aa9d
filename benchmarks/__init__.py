"""Times whole commands beside a yardstick, in one run. See docs/performance.md."""
