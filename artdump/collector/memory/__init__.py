"""The heap laid out in memory as ART has it, and a marker that runs over that memory."""
