"""Android gives each user and profile a range of uids, in which an app always has the same place."""

UIDS_PER_USER = 100_000
