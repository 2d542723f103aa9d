"""Large dumps shaped like a phone's. Classes come from the builder; objects are made in bulk with NumPy."""
