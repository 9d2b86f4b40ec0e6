"""The built-in protocols, and the loader of protocol files."""
