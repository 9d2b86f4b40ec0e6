"""Score a model against held-out labels."""
