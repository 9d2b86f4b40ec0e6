"""One module an annotation format."""
