"""Live sources, and the items that grow while they are recorded."""
