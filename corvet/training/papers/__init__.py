"""The published models, as their authors describe them."""
