"""HPROF, as Dalvik, ART and HotSpot write it."""
