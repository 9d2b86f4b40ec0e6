"""The review app: a local web page on which readers label images."""
