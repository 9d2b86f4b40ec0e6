"""Inference from a released folder, without torch."""
