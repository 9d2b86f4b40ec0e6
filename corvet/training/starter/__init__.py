"""Build the starter model from its labels."""
