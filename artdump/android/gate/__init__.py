"""`artdump check`: budgets for a heap, and a verdict fit for CI."""
