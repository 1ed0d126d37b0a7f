"""Many files sent together, and followed together."""
