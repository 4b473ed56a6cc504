"""Training runs and their results."""
