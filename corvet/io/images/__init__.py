"""Decoding, storing and viewing radiographs."""
