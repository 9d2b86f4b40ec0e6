"""Plumbing that knows nothing of radiographs."""
