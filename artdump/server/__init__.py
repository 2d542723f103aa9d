"""The front ends that stay running: the explorer, and tools for an assistant."""
