"""What every parser produces: a snapshot, its classes and names, and notices."""
