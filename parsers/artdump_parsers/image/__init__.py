"""ART images (`*.art`): the heaps that dex2oat writes for the runtime to map at start-up."""
