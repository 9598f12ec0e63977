"""Drawing that every family shares. matplotlib is imported on first use."""
