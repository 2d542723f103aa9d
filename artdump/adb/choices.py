"""What `capture` lets a user choose. It imports nothing, so that `--help` is quick."""

BITMAP_FORMATS = ("png", "jpg", "webp")
