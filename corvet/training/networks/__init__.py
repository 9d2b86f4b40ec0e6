"""The networks of Corvet's own models."""
