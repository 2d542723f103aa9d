"""An offline collector: ART's marking, replayed on a dump, and the loads that it makes."""
